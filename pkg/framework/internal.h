/* The inside of a session, which only this package sees. */
#pragma once

#include "framework/framework.h"
#include "framework/min_resources.h"
#include "framework/statement.h"
#include "framework/timeline.h"

/* The arrays are by column. */
struct pool_info {
    total *supply;
    total *owed; /* the guarantees in it that are not used */
};

struct session {
    struct arena arena;
    const struct policy *policy;
    const struct snapshot *snapshot;
    struct state *state;
    const struct node_table *nodes;
    struct memo *memo;
    millis now;
    millis start_time; /* see session_start_time() */
    millis wake_at;
    const struct renewals *renewals; /* NULL if it opens every job */
    unsigned actions;                /* of all configured actions */

    VECTOR(struct plugin_instance) plugins;
    struct hooked hooked;
    const struct plugin_instance *waived; /* see filters_waive() */

    struct column *columns;
    total *cluster;
    total *nothing; /* zeros, which nobody changes */
    struct pool_info *pools;
    struct pool_list all_pools;
    GHashTable *pools_reached; /* by node set */
    bool has_pool_terms;       /* without any, nothing asks what moves have done to a pool */
    bool has_pool_guarantees;
    bool has_scavenger; /* some queue has a weight of 0 somewhere */
    GHashTable *users;  /* NULL until there is one */
    struct min_resources_scopes min_resources_scopes;
    struct reservation_list on_nodes;
    const struct reservation_info *
        *reserved_by;       /* by node, while it is in force; NULL until one is */
    struct job_list moving; /* see session_moving() */

    struct queue_info *root;
    struct queue_list queues;
    GHashTable *leaves; /* the queues that have jobs, by name */

    struct job_list gangs;
    struct job_list degraded;
    GHashTable *gangs_by_job; /* the lingering ones by their task */
    GHashTable *pdb_infos;
    GHashTable *retries; /* by the Job's UID */
    uint64_t searches;   /* for victims, so far */
    bool has_overdue;

    struct shape_list shapes;
    GHashTable *shapes_by_shape;
    struct rankings *rankings;
    int64_t *most_idle;    /* by column; see shapes_note_most_idle() */
    uint64_t most_idle_in; /* the generation for which that holds */

    VECTOR(struct operation) log;
    struct job_list scheduled;
    struct task_list moved;
    uint64_t generation;
    int64_t effort;
    bool has_releasing;
};

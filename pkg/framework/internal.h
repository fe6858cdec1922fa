/* The inside of a session, which only this package sees. */
#pragma once

#include "framework/min_resources.h"
#include "framework/statement.h"

struct session {
    struct arena arena;
    const struct policy *policy;
    const struct snapshot *snapshot;
    struct state *state;
    const struct node_table *nodes;
    struct memo *memo;
    millis now;
    millis wake_at;
    unsigned means; /* of all configured actions */

    VECTOR(struct plugin_instance) plugins;
    struct hooked hooked;
    bool has_open_plugins;
    const struct plugin_instance *waived; /* see probes_waive() */

    struct column *columns;
    total *cluster;
    struct claim_scopes claim_scopes;
    const struct reservation_info *on_nodes; /* see timeline_on_nodes() */

    struct account *root;
    struct accounts accounts;
    GHashTable *leaves; /* the accounts that have jobs, by name */

    struct gangs gangs;
    struct gangs degraded;
    GHashTable *gangs_by_job; /* the lingering ones by their task */
    GHashTable *allowances;
    GHashTable *retries; /* by the Job's UID */
    uint64_t searches;   /* for victims, so far */
    bool has_overdue;

    struct footprints footprints;
    GHashTable *footprints_by_shape;
    struct rankings *rankings;

    VECTOR(struct operation) log;
    struct gangs gainers;
    struct members moved;
    uint64_t generation;
    int64_t effort;
    bool has_leavers;
};

/* Lets a session leave out the jobs whose turns are known to fail, so that a pod which arrives
 * behind a long backlog does not pay for it.
 *
 * A whole session notes the jobs that found no room and have nobody to evict. They are
 * unschedulable while the room only shrinks and the shares give them no right to reclaim. A brief
 * session counts what they ask for and gives them no turn. Its plan stands only if nothing that it
 * did could have helped them; otherwise the whole session is run after all. Their messages can be a
 * second out of date.
 */
#pragma once

#include "scheduler/cycle/cycle.h"

/* What is known of the unschedulable jobs of one queue. */
struct unschedulable_queue;

/* A zeroed unschedulable set has no jobs. The arena keeps all that it points to. */
struct unschedulable_set {
    struct arena arena;
    const struct job *youngest; /* of the unschedulable jobs; may be NULL */
    bool has_capped_jobs;       /* which may count ahead of others under a capability */
    millis until;

    /* The cluster as the whole session left it. */
    const struct node_table *nodes;
    struct namespace_set namespaces;
    struct idle idle;
    const total *cluster;

    VECTOR(struct unschedulable_queue) entries; /* by queue */
    VECTOR(struct shape_info) shapes;           /* only `shape` and `pending` */
};

void unschedulable_clear(struct unschedulable_set *set);

/* Starts afresh from a whole session that has been concluded. */
void unschedulable_note(struct unschedulable_set *set, struct session *session);

/* The steps of a brief session, in their order. False from any of them calls for a whole one. */

/* Before it is opened. */
bool unschedulable_may_last(const struct unschedulable_set *set, const struct snapshot *snapshot);
/* Between its queues and its gangs: takes the unschedulable jobs out, and books their demand. */
bool unschedulable_enter(const struct unschedulable_set *set, struct session *session);
/* Once the shares are known. */
bool unschedulable_shares_allow(const struct unschedulable_set *set, struct session *session);
/* After its actions. Asks for a whole session within a second. */
bool unschedulable_confirm(struct unschedulable_set *set, const struct cycle *cycle);

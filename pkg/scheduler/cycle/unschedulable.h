/* Lets a session leave out the jobs whose turns are known to fail, so that a pod which arrives
 * behind a long backlog does not pay for it.
 *
 * A whole session notes the jobs that found no room and have nobody to evict. They are dormant
 * while the room only shrinks and the shares give them no claim. A brief session counts what they
 * ask for and gives them no turn. Its plan stands only if nothing that it did could have helped
 * them; otherwise the whole session is run after all. Their messages can be a second out of date.
 */
#pragma once

#include "scheduler/cycle/cycle.h"

/* What is known of the dormant jobs of one account. */
struct dormitory;

/* A zeroed dormancy has no jobs. The arena keeps all that it points to. */
struct dormancy {
    struct arena arena;
    const struct job *youngest; /* of the dormant jobs; may be NULL */
    bool has_capped_jobs;       /* which may count ahead of others under a capability */
    millis until;

    /* The cluster as the whole session left it. */
    const struct node_table *nodes;
    struct namespace_set namespaces;
    struct room room;
    const total *cluster;

    VECTOR(struct dormitory) dormitories; /* by account */
    VECTOR(struct footprint) footprints;  /* only `shape` and `pending` */
};

void dormancy_clear(struct dormancy *dormancy);

/* Starts afresh from a whole session that has been concluded. */
void dormancy_note(struct dormancy *dormancy, struct session *session);

/* The steps of a brief session, in their order. False from any of them calls for a whole one. */

/* Before it is opened. */
bool dormancy_may_last(const struct dormancy *dormancy, const struct snapshot *snapshot);
/* Between its accounts and its gangs: takes the dormant jobs out, and books their demand. */
bool dormancy_enter(const struct dormancy *dormancy, struct session *session);
/* Once the shares are known. */
bool dormancy_shares_allow(const struct dormancy *dormancy, struct session *session);
/* After its actions. Asks for a whole session within a second. */
bool dormancy_confirm(struct dormancy *dormancy, const struct cycle *cycle);

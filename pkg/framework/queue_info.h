/* The tree of queues. A queue that cannot be placed in it hangs from the root, with a problem. */
#pragma once

#include "framework/session.h"

void accounts_open(struct session *session);

/* The leaf that one of our jobs is charged to. */
static inline struct account *account_of_job(const struct session *session, const struct job *job)
{
    return g_hash_table_lookup(session->leaves, job->queue);
}

/* A queue that lies above `donor` but not above `gainer` and permits no reclaim, or NULL. */
static inline const struct account *account_shield(const struct account *donor,
                                                   const struct account *gainer)
{
    for (; !account_is_below(gainer, donor); donor = donor->parent)
        if (!donor->spec->reclaimable)
            return donor;
    return NULL;
}

/* False for a leaf that has nothing to lose, and for any other queue. */
static inline bool account_may_hold_room(const struct session *session,
                                         const struct account *account)
{
    for (uint32_t column = 0; account->jobs && column < session->nodes->column_count; column++)
        if (account->used[VIEW_FUTURE][column] > 0)
            return true;
    return false;
}

/* Why the job's queue does not take it, as a new reference, or NULL. */
const struct reason *account_refusal(const struct session *session, const struct account *account,
                                     const struct job *job);

/* Reports each queue as the snapshot shows it. */
void accounts_report(struct session *session, struct plan *plan);

/* Of the jobs that run in that leaf, but for sound ones that opt out; INT64_MAX if there is none.
 */
int64_t account_lowest_priority(const struct account *account);

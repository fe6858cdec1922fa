/* The tree of queues. A queue that cannot be placed in it hangs from the root, with a problem. */
#pragma once

#include "framework/session.h"

void accounts_open(struct session *session);

/* The leaf that one of our jobs is charged to. */
static inline struct account *account_of_job(const struct session *session, const struct job *job)
{
    return g_hash_table_lookup(session->leaves, job->queue);
}

/* Whether every queue that lies above `donor` but not above `gainer` permits reclaim. */
static inline bool account_is_reclaimable_by(const struct account *donor,
                                             const struct account *gainer)
{
    for (; !account_is_below(gainer, donor); donor = donor->parent)
        if (!donor->spec->reclaimable)
            return false;
    return true;
}

/* Why the job's queue does not take it, as a new reference, or NULL. */
const struct verdict *account_refusal(const struct session *session, const struct account *account,
                                      const struct job *job);

/* Reports each queue as the snapshot shows it. */
void accounts_report(struct session *session, struct plan *plan);

/* Of the jobs that run in that leaf; INT64_MAX if none does. */
int64_t account_lowest_priority(const struct account *account);

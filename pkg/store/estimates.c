/* A status is written for a first estimate at once, and for a changed one once a minute at most. */
#include "store/estimates.h"

enum {
    MAX_SHOWN = 1000
};

/* The API server keeps whole seconds, so an estimate moves a little when a bind is confirmed. */
#define LEAST_CHANGE (2 * SECOND)

millis estimates_due(const struct estimate_store *store)
{
    if (!store->transaction->is_synced)
        return NEVER;
    return store->version != store->transaction->version ? 0 : store->expires_at;
}

/* `start` is 0 for none. */
static void show(struct estimate_store *store, const struct job *job, millis start)
{
    millis now = store->transaction->now;
    start = (start + SECOND - 1) / SECOND * SECOND;
    if (start == job->wait->estimate || !job_awaits_start(job))
        return;
    if (start && job->wait->estimate) {
        if (ABS(start - job->wait->estimate) <= MAX(LEAST_CHANGE, (start - now) / 100))
            return;
        if (job->wait->estimated_at + MINUTE > now) {
            store->expires_at = MIN(store->expires_at, job->wait->estimated_at + MINUTE);
            return;
        }
    }
    struct job *draft = jobs_draft(store->jobs, job->id);
    EDIT(draft->wait)->estimate = start;
    EDIT(draft->wait)->estimated_at = now;
    EDIT(draft->wait)->first_estimate = draft->wait->first_estimate ?: start;
}

void estimates_take(struct estimate_store *store, const struct estimates *estimates,
                    uint64_t version)
{
    ASSIGN(store->set.root, estimates->set.root);
    store->version = version;
    store->expires_at = estimates->expires_at;
    /* The set is in no order, and the drafts must be. */
    struct jobs_by_id shown = {.root = REF(store->jobs->view->estimated.root)};
    FOR_EACH_IN_SET (estimate, store->set) {
        const struct job *job =
            estimate->place < MAX_SHOWN ? jobdb_find(store->jobs->view, estimate->job) : NULL;
        /* One that starts at once needs none. */
        if (job && estimate->start > store->transaction->now)
            jobs_by_id_put(&shown, job);
    }
    FOR_EACH_IN_SET (job, shown)
        show(store, job, estimate_of(store->set, job->id));
    SET_CLEAR(shown);
}

/* Orders binds and evictions, and learns how they went. */
#include "cache/state.h"

#define CONFIRMATION_TIME MINUTE
#define RESEND_DELAY SECOND
/* Twice the time for which an API server works on one request. */
#define DOUBT_TIME (2 * MINUTE)
#define MAX_REFUSAL_BACKOFF MINUTE
#define REPRIEVE (30 * SECOND)

void outcomes_order_bind(struct cache *cache, const struct task *task)
{
    struct arena *arena = &cache->orders.arena;
    PUSH(arena, cache->orders.binds, KEEP(arena, REF(task)));
    cache->outbox_grew = true;
}

void outcomes_order_clearance(struct cache *cache, atom gainer, const struct nominee *nominees,
                              const struct eviction *evictions, size_t count)
{
    struct arena *arena = &cache->orders.arena;
    SHARED_AUTO struct eviction *list = SHARE_LIST(evictions, count);
    suspensions_choose(cache, list, count);
    const struct clearance clearance = {.gainer = gainer, .nominees = nominees, .evictions = list};
    PUSH(arena, cache->orders.clearances, KEEP(arena, SHARE(&clearance)));
    cache->outbox_grew = true;
    FOR_EACH (eviction, list) {
        struct task *draft = SHARE(tasks_find(cache, eviction->task->uid));
        draft->evicted_at = cache->now;
        tasks_store(cache, draft);
        if (eviction->opens_suspension)
            suspensions_begin(cache, eviction->suspends, gainer != NULL);
    }
}

struct orders cache_take_orders(struct cache *cache)
{
    struct orders orders = {0};
    cache_lock(cache);
    if (cache->synced) {
        orders = cache->orders;
        cache->orders = (struct orders){0};
    }
    cache_unlock(cache);
    return orders;
}

void outcomes_unassume(struct cache *cache, atom uid, const struct reason *refusal, millis least)
{
    struct task *draft = SHARE(tasks_find(cache, uid));
    HAND_OVER(draft->node, NULL);
    HAND_OVER(draft->run_note, NULL);
    HAND_OVER(draft->grant, NULL);
    draft->assumed = draft->borrowed = false;
    draft->started = 0;
    if (refusal) {
        millis backoff = MIN(SECOND << draft->refusal_count, MAX_REFUSAL_BACKOFF);
        ASSIGN(draft->refusal, refusal);
        draft->retry_at = cache->now + MAX(backoff, least);
        if (backoff < MAX_REFUSAL_BACKOFF)
            draft->refusal_count++;
    }
    if (draft->job)
        lifecycle_lose_bind(jobs_draft(cache, draft->job));
    HAND_OVER(draft->job, jobs_id_of_task(cache, draft));
    cache->version++;
    tasks_store(cache, draft);
}

static void end_bind(struct cache *cache, struct ledger_entry *entry, enum order_result result,
                     const char *message)
{
    if (result == ORDER_IN_DOUBT) {
        entry->doubt_until = cache->now + DOUBT_TIME;
        ledger_resend_at(&cache->ledger, entry, cache->now + RESEND_DELAY);
    } else if (result == ORDER_ACCEPTED) {
        entry->is_accepted = true;
        entry->doubt_until = cache->now + DOUBT_TIME;
        ledger_resend_at(&cache->ledger, entry, cache->now + CONFIRMATION_TIME);
    } else if (entry->doubt_until > cache->now) {
        ledger_resend_at(&cache->ledger, entry, entry->doubt_until);
    } else {
        SHARED_AUTO const struct reason *refusal =
            reason_printf(REASON_BIND_REFUSED, "%s", message);
        outcomes_unassume(cache, entry->task->uid, refusal, 0);
    }
}

void cache_end_bind(struct cache *cache, const struct task *task, enum order_result result,
                    const char *message)
{
    cache_lock(cache);
    struct ledger_entry *entry = ledger_find(&cache->ledger, task->uid);
    if (entry && entry->task == task)
        end_bind(cache, entry, result, message);
    cache_unlock(cache);
}

bool cache_has_bind_in_doubt(struct cache *cache)
{
    bool has_one = false;
    cache_lock(cache);
    FOR_EACH_IN_TABLE (const struct ledger_entry, entry, cache->ledger.by_pod)
        has_one |= !entry->is_accepted && entry->doubt_until > cache->now;
    cache_unlock(cache);
    return has_one;
}

/* Only of what nodes offer, since each name becomes a metric. Returns a new reference. */
static const struct amount *offered_part(struct cache *cache, const struct amount *request)
{
    nodes_refresh(cache);
    g_autofree struct amount *offered = g_new(struct amount, list_length(request));
    size_t count = 0;
    FOR_EACH (amount, request)
        if (node_table_column(cache->table, amount->name) != NOWHERE)
            offered[count++] = *amount;
    return SHARE_LIST(offered, count);
}

void cache_count_eviction(struct cache *cache, const struct eviction *eviction)
{
    cache_lock(cache);
    const struct task *task = eviction->task;
    millis seconds = task->started ? (cache->now - task->started) / SECOND : 0;
    cache->figures.evictions[eviction->cause]++;
    if (seconds > 0) {
        SHARED_AUTO const struct amount *lost = offered_part(cache, task->shape->request);
        resources_add(&cache->figures.lost_work, lost, (int)MIN(seconds, INT_MAX));
    }
    cache_unlock(cache);
}

void outcomes_spare(struct cache *cache, atom uid, bool was_refused)
{
    const struct task *task = tasks_find(cache, uid);
    cache->version++;
    if (!task)
        return;
    struct task *draft = SHARE(task);
    draft->evicted_at = 0;
    if (was_refused)
        draft->retry_at = cache->now + REPRIEVE;
    tasks_store(cache, draft);
}

void cache_spare(struct cache *cache, const struct eviction *evictions, size_t count,
                 const struct task *refused)
{
    cache_lock(cache);
    cache->version++;
    for (size_t i = 0; i < count; i++) {
        atom uid = evictions[i].task->uid;
        outcomes_spare(cache, uid, refused && refused->uid == uid);
        suspensions_spare(cache, &evictions[i]);
    }
    cache_unlock(cache);
}

bool cache_job_is_nominated(struct cache *cache, atom id)
{
    cache_lock(cache);
    const struct job *job = jobdb_find(cache->jobs, id);
    bool is_nominated = job && !job->shut &&
                        (job->nominated_count > 0 || (job->has_yielded && job_is_waiting(job)));
    cache_unlock(cache);
    return is_nominated;
}

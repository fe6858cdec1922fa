/* The mutex, and the cycle of wait and snapshot. */
#include "cache/cache.h"

#include "allocators/allocators.h"
#include "api/pdb.h"
#include "base/table.h"
#include "cache/internal.h"
#include "cache/maintenance.h"

struct cache *cache_new(const struct cache_settings *settings)
{
    struct cache *cache = g_new0(struct cache, 1);
    g_mutex_init(&cache->mutex);
    g_cond_init(&cache->stirred);
    cache->plan_expires = NEVER;

    struct transaction *transaction = &cache->transaction;
    struct task_store *tasks = &cache->tasks;
    *transaction =
        (struct transaction){*settings, .default_queue = atom_new(settings->default_queue)};
    cache->reports = reports_new(transaction, &cache->outbox);
    journal_init(&cache->journal, transaction);
    cache->history = (struct usage_history){transaction, .reports = cache->reports};
    jobs_init(&cache->jobs);
    cache->estimates = (struct estimate_store){transaction, &cache->jobs, .expires_at = NEVER};
    objects_init(&cache->objects, transaction);
    cache->owners = (struct owner_store){transaction, .outbox = &cache->outbox};
    *tasks = (struct task_store){transaction,  &cache->objects, &cache->owners,
                                 &cache->jobs, &cache->journal, .reports = cache->reports};
    workloads_init(&cache->workloads, transaction, &cache->outbox);
    tasks->workloads = &cache->workloads;
    tasks_init(tasks, builtin_allocators);
    cache->binds = (struct binds){transaction, tasks, &cache->outbox};
    pre_binds_init(&cache->pre_binds, &cache->binds);
    cache->reviews = (struct reviews){&cache->pre_binds, .due = NEVER};
    suspensions_init(&cache->suspensions, tasks, &cache->outbox);
    cache->evictions =
        (struct eviction_orders){transaction, tasks, &cache->suspensions, .outbox = &cache->outbox};
    cache->settler =
        (struct settler){transaction, tasks, &cache->evictions, .history = &cache->history};
    return cache;
}

void cache_free(struct cache *cache)
{
    if (!cache)
        return;
    SET_CLEAR(cache->findings);
    SET_CLEAR(cache->drains);
    SET_CLEAR(cache->estimates.set);
    SET_CLEAR(cache->settler.moves);
    SET_CLEAR(cache->spent);
    SET_CLEAR(cache->waits);
    SET_CLEAR(cache->history.meters);
    condition_memo_get(&cache->condition_memo, NULL);
    settler_clear(&cache->settler);
    shared_unref(cache->evictions.lost_work);
    shared_unref(cache->evictions.interrupted_work);
    suspensions_clear(&cache->suspensions);
    pre_binds_clear(&cache->pre_binds);
    tasks_clear(&cache->tasks);
    SET_CLEAR(cache->owners.set);
    workloads_clear(&cache->workloads);
    hyper_nodes_clear(&cache->hyper_nodes);
    objects_clear(&cache->objects);
    jobs_clear(&cache->jobs);
    journal_clear(&cache->journal);
    reports_free(cache->reports);
    arena_clear(&cache->outbox.orders.arena);
    shared_unref(cache->transaction.default_queue);
    g_cond_clear(&cache->stirred);
    g_mutex_clear(&cache->mutex);
    g_free(cache);
}

static millis next_due(const struct cache *cache)
{
    if (!cache->transaction.is_synced)
        return NEVER;
    if (cache->transaction.version != cache->decided_version)
        return cache->transaction.now;
    const struct job *job = SET_FIRST(cache->jobs.view->timers);
    const struct alarm *alarm = SET_FIRST(cache->tasks.alarms);
    millis due = MIN(cache->plan_expires, cache->tasks.pending_usage.next_resend);

    due = MIN(due, cache->pre_binds.due);
    due = MIN(due, cache->reviews.due);
    due = MIN(due, cache->suspensions.due);
    due = MIN(due, job ? job->due : NEVER);
    return MIN(due, alarm ? alarm->at : NEVER);
}

void cache_lock(struct cache *cache)
{
    g_mutex_lock(&cache->mutex);
    struct clock *clock = cache->transaction.settings.clock;
    cache->transaction.now = cache->tasks.state->now = clock->now(clock);
}

void cache_unlock(struct cache *cache)
{
    tasks_follow_workloads(&cache->tasks);
    /* Before the first lists are in, a job would be judged by only some of its pods. */
    if (cache->transaction.is_synced) {
        reviews_run(&cache->reviews);
        settle_jobs(&cache->settler);
    }
    if (next_due(cache) < cache->sleeps_until)
        g_cond_signal(&cache->stirred);
    struct waker *waker = cache->outbox.has_grown ? cache->transaction.settings.outbox_waker : NULL;
    cache->outbox.has_grown = false;
    g_mutex_unlock(&cache->mutex);
    if (waker)
        waker->wake(waker);
}

void cache_set_synced(struct cache *cache)
{
    cache_lock(cache);
    cache->transaction.is_synced = cache->tasks.state->is_synced = true;
    transaction_note_change(&cache->transaction, true);
    owners_search_for_missing(&cache->owners);
    workloads_search_for_missing(&cache->workloads);
    suspensions_adopt(&cache->suspensions);
    reviews_run(&cache->reviews);
    settle_jobs(&cache->settler);
    cache->settler.has_settled = true;
    state_refresh(cache->tasks.state);
    FOR_EACH (row, cache->tasks.state->nodes->rows)
        maintenance_announce(&cache->tasks, &cache->outbox, NULL, row->node);
    usage_history_restore(&cache->history, cache->objects.queues);
    cache_unlock(cache);
}

millis cache_next_due(struct cache *cache)
{
    cache_lock(cache);
    millis due = next_due(cache);
    cache_unlock(cache);
    return due;
}

bool cache_wait(struct cache *cache, millis longest)
{
    cache_lock(cache);
    millis span = MIN(next_due(cache) - cache->transaction.now, longest);
    if (span > 0 && !cache->is_stopping) {
        cache->sleeps_until = cache->transaction.now + span;
        g_cond_wait_until(&cache->stirred, &cache->mutex,
                          g_get_monotonic_time() + span * G_TIME_SPAN_MILLISECOND);
        cache->sleeps_until = 0;
    }
    bool carry_on = !cache->is_stopping;
    cache_unlock(cache);
    return carry_on;
}

void cache_stop(struct cache *cache)
{
    cache_lock(cache);
    cache->is_stopping = true;
    g_cond_signal(&cache->stirred);
    cache_unlock(cache);
}

static void run_timers(struct cache *cache)
{
    tasks_sound_alarms(&cache->tasks);
    pre_binds_review(&cache->pre_binds);
    reviews_run(&cache->reviews);
    tasks_follow_claims(&cache->tasks);
    suspensions_review(&cache->suspensions);
    FOR_EACH_IN_SET (job, cache->jobs.view->timers) {
        if (job->due > cache->transaction.now)
            break;
        jobs_draft(&cache->jobs, job->id);
        transaction_note_change(&cache->transaction, true);
    }
    binds_resend_due(&cache->binds);
    if (cache->plan_expires <= cache->transaction.now)
        transaction_note_change(&cache->transaction, true);
    settle_jobs(&cache->settler);
}

/* The budgets, less our evictions that they may not show yet. The API server charges a budget
 * before it deletes the pod, but either watch may lag, and a session would spend it twice. */
static struct pdb_set net_pdbs(const struct cache *cache)
{
    struct pdb_set net = {.root = REF(cache->objects.pdbs.root)};
    FOR_EACH_IN_TABLE (const struct task, victim, cache->tasks.victims)
        FOR_EACH_PDB (pdb, cache->objects.pdbs, victim->namespace) {
            bool counted = victim->life->deletion_began && pdb->seen_at >= victim->life->evicted_at;
            if (counted || !pdb_covers(pdb, victim) || !pdb_charges(pdb, victim))
                continue;
            SHARED_AUTO struct pdb *charged = SHARE(pdb_set_find(net, pdb));
            charged->allowed = MAX(charged->allowed, 1) - 1;
            pdb_set_put(&net, charged);
        }
    return net;
}

static void fill(struct cache *cache, struct snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;

    snapshot->now = cache->transaction.now;
    snapshot->version = cache->transaction.version;
    snapshot->jobs = KEEP(arena, jobdb_read(cache->jobs.db));
    snapshot->state = pre_binds_snapshot(&cache->pre_binds);
    snapshot->queues.root = KEEP(arena, REF(cache->objects.queues.root));
    snapshot->pdbs.root = KEEP(arena, net_pdbs(cache).root);
    snapshot->priority_classes.root = KEEP(arena, REF(cache->objects.priority_classes.root));

    snapshot->owners.root = KEEP(arena, REF(cache->owners.set.root));
    snapshot->foreign_nominees.root = KEEP(arena, REF(cache->tasks.foreign_nominees.root));
    snapshot->drains.root = KEEP(arena, REF(cache->drains.root));
    snapshot->usage_history.root = KEEP(arena, REF(cache->history.meters.root));
    snapshot->usage_half_life = cache->transaction.settings.usage_half_life;
    snapshot->estimates.root = KEEP(arena, REF(cache->estimates.set.root));
    moves_forget_old(&cache->settler.moves, cache->transaction.now);
    snapshot->moves.root = KEEP(arena, REF(cache->settler.moves.root));
    snapshot->default_queue = KEEP(arena, REF(cache->transaction.default_queue));
    snapshot->namespace_as_queue = cache->transaction.settings.namespace_as_queue;
}

bool cache_snapshot(struct cache *cache, struct snapshot *snapshot)
{
    cache_lock(cache);
    if (cache->transaction.is_synced)
        run_timers(cache);
    bool is_new =
        cache->transaction.is_synced && cache->transaction.version != cache->decided_version;
    if (is_new)
        fill(cache, snapshot);
    cache->tasks.is_deciding |= is_new;
    cache_unlock(cache);
    return is_new;
}

millis cache_estimates_due(struct cache *cache)
{
    cache_lock(cache);
    millis due = estimates_due(&cache->estimates);
    cache_unlock(cache);
    return due;
}

void cache_set_estimates(struct cache *cache, const struct snapshot *snapshot,
                         const struct estimates *estimates)
{
    cache_lock(cache);
    estimates_take(&cache->estimates, estimates, snapshot->version);
    cache_unlock(cache);
}

bool cache_peek(struct cache *cache, struct snapshot *snapshot)
{
    cache_lock(cache);
    bool synced = cache->transaction.is_synced;
    if (synced)
        fill(cache, snapshot);
    cache_unlock(cache);
    return synced;
}

/* The mutex, and the cycle of apply, wait and snapshot. */
#include "api/pdb.h"
#include "cache/state.h"

struct cache *cache_new(const struct cache_settings *settings)
{
    struct cache *cache = g_new0(struct cache, 1);
    g_mutex_init(&cache->mutex);
    g_cond_init(&cache->stirred);
    cache->settings = *settings;
    cache->default_queue = atom_new(settings->default_queue);
    cache->plan_expires = NEVER;
    cache->jobdb = jobdb_new();
    cache->jobs = jobdb_read(cache->jobdb);
    cache->drafts_by_id = g_hash_table_new(NULL, NULL);
    cache->foreign_members = shared_table_new();
    cache->moves = g_hash_table_new(NULL, NULL);
    cache->tasks = shared_table_new();
    cache->victims = shared_table_new();
    cache->census = SHARE(&(struct census){});
    ledger_init(&cache->ledger);
    cache->nodes = nodes_new();
    cache->label_counts = shared_table_new();
    cache->storage = SHARE(&(struct storage){});
    cache->volumes_due = NEVER;
    cache->gates_by_job = g_hash_table_new(NULL, NULL);
    cache->gates_due = NEVER;
    cache->suspensions = shared_table_new();
    cache->suspensions_due = NEVER;
    cache->group_choices = shared_table_new();
    cache->queue_choices = shared_table_new();
    cache->reports = reports_new();
    return cache;
}

void cache_free(struct cache *cache)
{
    if (!cache)
        return;
    jobs_clear(cache);
    nodes_clear(cache);
    gates_clear(cache);
    ledger_clear(&cache->ledger);
    reports_free(cache->reports);
    arena_clear(&cache->orders.arena);
    arena_clear(&cache->journal.arena);
    arena_clear(&cache->moves_arena);
    g_hash_table_unref(cache->moves);
    g_hash_table_unref(cache->tasks);
    g_hash_table_unref(cache->victims);
    g_hash_table_unref(cache->group_choices);
    g_hash_table_unref(cache->queue_choices);
    g_hash_table_unref(cache->suspensions);
    SET_CLEAR(cache->owners);
    SET_CLEAR(cache->alarms);
    SET_CLEAR(cache->arrivals);
    SET_CLEAR(cache->foreign_nominees);
    SET_CLEAR(cache->new_nominees);
    SET_CLEAR(cache->queues);
    SET_CLEAR(cache->findings);
    SET_CLEAR(cache->budgets);
    SET_CLEAR(cache->gang_budgets);
    SET_CLEAR(cache->priority_classes);
    SET_CLEAR(cache->namespaces);
    SET_CLEAR(cache->drains);
    SET_CLEAR(cache->provisioning);
    SET_CLEAR(cache->mounters);
    SET_CLEAR(cache->numa_nodes);
    shared_unref(cache->storage);
    shared_unref(cache->census);
    shared_unref(cache->default_queue);
    shared_unref(cache->figures.lost_work);
    g_cond_clear(&cache->stirred);
    g_mutex_clear(&cache->mutex);
    g_free(cache);
}

static millis next_due(const struct cache *cache)
{
    if (!cache->synced)
        return NEVER;
    if (cache->version != cache->decided_version)
        return cache->now;
    const struct job *job = SET_FIRST(cache->jobs->timers);
    const struct alarm *alarm = SET_FIRST(cache->alarms);
    millis due = MIN(cache->plan_expires, cache->ledger.next_resend);
    due = MIN(due, cache->volumes_due);
    due = MIN(due, cache->gates_due);
    due = MIN(due, cache->suspensions_due);
    due = MIN(due, job ? job->due : NEVER);
    return MIN(due, alarm ? alarm->at : NEVER);
}

void cache_lock(struct cache *cache)
{
    g_mutex_lock(&cache->mutex);
    cache->now = cache->settings.clock->now(cache->settings.clock);
}

void cache_unlock(struct cache *cache)
{
    /* Before the first lists are in, a job would be judged by only some of its pods. */
    if (cache->synced)
        jobs_settle(cache);
    if (next_due(cache) < cache->sleeps_until)
        g_cond_signal(&cache->stirred);
    struct waker *waker = cache->outbox_grew ? cache->settings.outbox_waker : NULL;
    cache->outbox_grew = false;
    g_mutex_unlock(&cache->mutex);
    if (waker)
        waker->wake(waker);
}

void cache_apply(struct cache *cache, const struct batch *batch)
{
    cache_lock(cache);
    FOR_EACH_IN_VECTOR (change, batch->changes) {
        if (change->kind == KIND_POD)
            tasks_observe(cache, change->uid, change->task);
        else if (change->kind == KIND_NODE)
            nodes_observe(cache, change->name, change->node);
        else
            objects_observe(cache, change);
    }
    /* A standby stays like this for months, and no snapshot tidies up for it. */
    if (!cache->synced) {
        tasks_sound_alarms(cache);
        jobs_prune(cache);
    }
    cache_unlock(cache);
}

void cache_set_synced(struct cache *cache)
{
    cache_lock(cache);
    cache->synced = true;
    cache->version++;
    owners_search_for_missing(cache);
    suspensions_adopt(cache);
    jobs_settle(cache);
    cache->has_settled = true;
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
    millis span = MIN(next_due(cache) - cache->now, longest);
    if (span > 0 && !cache->stopping) {
        cache->sleeps_until = cache->now + span;
        g_cond_wait_until(&cache->stirred, &cache->mutex,
                          g_get_monotonic_time() + span * G_TIME_SPAN_MILLISECOND);
        cache->sleeps_until = 0;
    }
    bool carry_on = !cache->stopping;
    cache_unlock(cache);
    return carry_on;
}

void cache_stop(struct cache *cache)
{
    cache_lock(cache);
    cache->stopping = true;
    g_cond_signal(&cache->stirred);
    cache_unlock(cache);
}

static void run_timers(struct cache *cache)
{
    tasks_sound_alarms(cache);
    gates_review(cache);
    volumes_review(cache);
    suspensions_review(cache);
    FOR_EACH_IN_SET (job, cache->jobs->timers) {
        if (job->due > cache->now)
            break;
        jobs_draft(cache, job->id);
        cache->version++;
    }
    struct task_set overdue = ledger_take_due(&cache->ledger, cache->now);
    FOR_EACH_IN_SET (task, overdue)
        outcomes_order_bind(cache, task);
    SET_CLEAR(overdue);
    if (cache->plan_expires <= cache->now)
        cache->version++;
    jobs_settle(cache);
}

/* The API server charges a budget before it deletes the pod, but the two watches may differ. */
static struct budget_set net_budgets(const struct cache *cache)
{
    struct budget_set net = {.root = REF(cache->budgets.root)};
    FOR_EACH_IN_TABLE (const struct task, victim, cache->victims)
        FOR_EACH_BUDGET (budget, cache->budgets, victim->namespace) {
            bool counted = victim->deletion_began && budget->seen_at >= victim->evicted_at;
            if (counted || !budget_covers(budget, victim) || !budget_charges(budget, victim))
                continue;
            SHARED_AUTO struct budget *charged = SHARE(budget_set_find(net, budget));
            charged->allowed = MAX(charged->allowed, 1) - 1;
            budget_set_put(&net, charged);
        }
    return net;
}

static void fill(struct cache *cache, struct snapshot *snapshot)
{
    struct arena *arena = &snapshot->arena;
    nodes_refresh(cache);
    snapshot->now = cache->now;
    snapshot->version = cache->version;
    snapshot->jobs = KEEP(arena, jobdb_read(cache->jobdb));
    snapshot->nodes = KEEP(arena, REF(cache->table));
    snapshot->room = room_copy(arena, cache->table, &cache->room);
    snapshot->census = KEEP(arena, SHARE(cache->census));
    snapshot->storage = KEEP(arena, volumes_net(cache));
    snapshot->numa_nodes.root = KEEP(arena, REF(cache->numa_nodes.root));
    snapshot->queues.root = KEEP(arena, REF(cache->queues.root));
    snapshot->budgets.root = KEEP(arena, net_budgets(cache).root);
    snapshot->priority_classes.root = KEEP(arena, REF(cache->priority_classes.root));
    snapshot->namespaces.root = KEEP(arena, REF(cache->namespaces.root));
    snapshot->owners.root = KEEP(arena, REF(cache->owners.root));
    snapshot->foreign_nominees.root = KEEP(arena, REF(cache->foreign_nominees.root));
    snapshot->drains.root = KEEP(arena, REF(cache->drains.root));
    snapshot->default_queue = KEEP(arena, REF(cache->default_queue));
    snapshot->namespace_as_queue = cache->settings.namespace_as_queue;
}

bool cache_snapshot(struct cache *cache, struct snapshot *snapshot)
{
    cache_lock(cache);
    if (cache->synced)
        run_timers(cache);
    bool is_new = cache->synced && cache->version != cache->decided_version;
    if (is_new)
        fill(cache, snapshot);
    cache->is_deciding |= is_new;
    cache_unlock(cache);
    return is_new;
}

bool cache_peek(struct cache *cache, struct snapshot *snapshot)
{
    cache_lock(cache);
    bool synced = cache->synced;
    if (synced)
        fill(cache, snapshot);
    cache_unlock(cache);
    return synced;
}

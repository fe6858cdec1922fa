/* Wires a scheduler to the simulated cluster, and applies Armada's limit for a round. */
#include "sim/pool.h"

#include "config/config.h"
#include "dispatch/dispatch.h"
#include "dispatch/null_writers.h"
#include "scheduler/cycle/engine.h"
#include "scheduler/estimation/estimator.h"
#include "sink/feed.h"

#define POOL_OF(pointer, member) CONTAINER_OF(pointer, struct node_pool, member)

/* Estimates cost as many sessions as the line is long, so a deep backlog gets them less often. */
enum {
    FREE_ESTIMATE_SESSIONS = 5000,
};

enum {
    LARGE_BATCH = 10000
};

struct node_pool {
    struct pool_settings settings;
    struct binder binder;
    struct evictor evictor;
    struct reporter reporter;
    struct cache *cache;
    struct engine *engine;
    struct dispatch *dispatch;
    struct sink_feed feed;
    GError *failure; /* of the sink, since the last cycle was recorded */
    struct batch unseen;
    atom limits_of; /* the pool that its round limits name, or NULL */
    bool has_removed;
    bool has_arrivals; /* since the last estimates */
    struct estimation estimation;
    uint64_t sessions;
};

static void bind_pod(struct binder *binder, struct write *write, const struct task *task)
{
    struct node_pool *pool = POOL_OF(binder, binder);
    pool->settings.listener->bound(pool->settings.listener, pool, task);
    write_finish(write, OUTCOME_DONE, NULL, 0);
}

static void evict_pod(struct evictor *evictor, struct write *write, const struct eviction *eviction,
                      bool dry_run)
{
    struct node_pool *pool = POOL_OF(evictor, evictor);
    if (!dry_run)
        pool->settings.listener->removed(pool->settings.listener, pool, eviction->task);
    pool->has_removed |= !dry_run;
    write_finish(write, OUTCOME_DONE, NULL, 0);
}

static void delete_pod(struct evictor *evictor, struct write *write,
                       const struct eviction *eviction)
{
    evict_pod(evictor, write, eviction, false);
}

static void flush(struct node_pool *pool)
{
    if (pool->unseen.changes.count > 0)
        cache_apply(pool->cache, &pool->unseen);
    batch_clear(&pool->unseen);
}

static void show_cluster(struct node_pool *pool)
{
    const struct scenario *scenario = pool->settings.scenario;
    struct batch *batch = &pool->unseen;
    FOR_EACH_IN_VECTOR (node, pool->settings.spec->nodes)
        PUSH(&batch->arena, batch->changes,
             (struct change){.kind = KIND_NODE,
                             .name = (*node)->name,
                             .node = KEEP(&batch->arena,
                                          cluster_pool_node(pool->settings.spec,
                                                            pool->settings.pool_labels, *node))});
    FOR_EACH_IN_VECTOR (class, scenario->device_classes)
        PUSH(&batch->arena, batch->changes, *class);
    FOR_EACH_IN_VECTOR (slice, pool->settings.spec->slices)
        PUSH(&batch->arena, batch->changes, *slice);
    FOR_EACH_IN_VECTOR (class, scenario->classes)
        PUSH(&batch->arena, batch->changes,
             (struct change){.kind = KIND_PRIORITY_CLASS,
                             .name = class->object->name,
                             .priority_class = class->object});
    for (uint32_t i = 0; i < scenario->queues.count; i++) {
        const struct queue *queue = KEEP(&batch->arena, scenario_queue_object(scenario, i));
        PUSH(&batch->arena, batch->changes,
             (struct change){.kind = KIND_QUEUE, .name = queue->name, .queue = queue});
    }
    flush(pool);
    cache_set_synced(pool->cache);
}

struct node_pool *pool_new(const struct pool_settings *settings)
{
    struct node_pool *pool = g_new(struct node_pool, 1);
    *pool = (struct node_pool){
        .settings = *settings,
        .binder = *null_writers().binder,
        .evictor = *null_writers().evictor,
        .reporter = *null_writers().reporter,
        .engine = engine_new(settings->policy),

    };
    pool->estimation = (struct estimation){pool->engine, .max_sessions = ESTIMATE_SESSIONS};
    pool->reporter.record_event = NULL;
    pool->binder.bind = bind_pod;
    pool->evictor.evict = evict_pod;
    pool->evictor.delete = delete_pod;
    pool->cache = cache_new(&(struct cache_settings){
        .clock = settings->clock,
        .ids = settings->ids,
        .default_queue = "default",
        .repair_timeout = settings->policy->gang_repair_timeout,
        .usage_half_life = settings->usage_half_life,
        .journal_length = SIZE_MAX,
        .writes_no_status = true,
    });
    const struct writers writers = {
        .binder = &pool->binder, .evictor = &pool->evictor, .reporter = &pool->reporter};
    pool->dispatch = dispatch_new(pool->cache, writers, settings->clock);
    FOR_EACH_IN_VECTOR (limit, settings->scenario->round_limits)
        if (limit->pool == settings->spec->name)
            pool->limits_of = limit->pool;
    show_cluster(pool);
    return pool;
}

void pool_free(struct node_pool *pool)
{
    dispatch_free(pool->dispatch);
    engine_free(pool->engine);
    cache_free(pool->cache);
    g_clear_error(&pool->failure);
    feed_clear(&pool->feed);
    batch_clear(&pool->unseen);
    g_free(pool);
}

void pool_show(struct node_pool *pool, atom uid, const struct task *task)
{
    struct arena *arena = &pool->unseen.arena;
    pool->has_arrivals |= task && !task->node;
    PUSH(arena, pool->unseen.changes,
         (struct change){
             .kind = KIND_POD, .uid = KEEP(arena, REF(uid)), .task = KEEP(arena, REF(task))});
}

/* The caller clears the journal's arena. */
static struct journal pass_records_on(struct node_pool *pool)
{
    flush(pool);
    struct journal journal = cache_take_journal(pool->cache);
    g_autoptr(GError) error = NULL;
    if (!pool->failure && !feed_records(&pool->feed, &journal, pool->settings.sink, &error))
        pool->failure = g_steal_pointer(&error);
    journal.records.count = 0;
    return journal;
}

void pool_catch_up(struct node_pool *pool)
{
    if (pool->unseen.changes.count < LARGE_BATCH)
        return;
    struct journal journal = pass_records_on(pool);
    arena_clear(&journal.arena);
}

const struct task *pool_task(struct node_pool *pool, atom uid)
{
    return cache_task(pool->cache, uid);
}

static bool exceeds_limit(const struct node_pool *pool, const struct amount *taken)
{
    const struct amount *capacity = pool->settings.spec->capacity;
    FOR_EACH_IN_VECTOR (limit, pool->settings.scenario->round_limits)
        if (limit->pool == pool->limits_of &&
            (double)resources_get(taken, limit->resource) >
                limit->fraction * (double)resources_get(capacity, limit->resource))
            return true;
    return false;
}

/* Decisions come in the order in which the jobs gained, so what is left is what the session would
 * have decided had it stopped there. A job that has room held for it was counted when it got it. */
static void limit_round(const struct node_pool *pool, struct plan *plan,
                        const struct amount **taken, millis now)
{
    size_t kept = 0;
    bool is_cut = false;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        bool claims_held_room =
            decision->job->usage->nominated_count > 0 && decision->binds.count > 0;
        bool gains = decision->binds.count > 0 || decision->victims.count > 0;
        is_cut |= gains && !claims_held_room && exceeds_limit(pool, *taken);
        if (is_cut && !claims_held_room)
            continue;
        if (gains && !claims_held_room)
            resources_add(taken, decision->job->requested, 1);
        plan->decisions.items[kept++] = *decision;
    }
    plan->decisions.count = kept;
    if (is_cut)
        plan->wake_at = now;
}

static void report_estimates(const struct node_pool *pool, const struct plan *plan, millis now)
{
    struct pool_listener *listener = pool->settings.listener;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        if (decision->binds.count > 0 && decision->job->wait->first_estimate)
            listener->judged(listener, now - decision->job->wait->first_estimate,
                             now - decision->job->created);
    }
}

static bool run_session(struct node_pool *pool, const struct amount **taken)
{
    struct snapshot snapshot = {0};
    if (!cache_snapshot(pool->cache, &snapshot))
        return false;
    struct plan plan = {0};
    engine_decide(pool->engine, &snapshot, &plan);
    limit_round(pool, &plan, taken, snapshot.now);
    report_estimates(pool, &plan, snapshot.now);
    cache_commit(pool->cache, &snapshot, &plan);
    plan_clear(&plan);
    snapshot_clear(&snapshot);
    return true;
}

static void update_estimates(struct node_pool *pool)
{
    uint64_t allowed = FREE_ESTIMATE_SESSIONS + pool->sessions / 2;
    if (!pool->has_arrivals ||
        (pool->estimation.sessions > allowed && !pool->settings.all_estimates))
        return;
    estimate_for_cache(&pool->estimation, pool->cache,
                       pool->settings.clock->now(pool->settings.clock));
    pool->has_arrivals = false;
}

void pool_schedule(struct node_pool *pool)
{
    SHARED_AUTO const struct amount *taken = NULL;
    flush(pool);
    do {
        pool->has_removed = false;
        pool->sessions += run_session(pool, &taken);
        dispatch_step(pool->dispatch);
        flush(pool);
    } while (pool->has_removed);
    update_estimates(pool);
}

bool pool_record(struct node_pool *pool, GError **error)
{
    struct journal journal = pass_records_on(pool);
    bool is_recorded =
        !pool->failure && feed_cycle(&pool->feed, &journal, pool->settings.sink, error);
    if (pool->failure)
        g_propagate_error(error, g_steal_pointer(&pool->failure));
    arena_clear(&journal.arena);
    return is_recorded;
}

millis pool_next_due(struct node_pool *pool)
{
    return cache_next_due(pool->cache);
}

const struct job_view *pool_jobs(struct node_pool *pool)
{
    return cache_jobs(pool->cache);
}

uint64_t pool_session_count(const struct node_pool *pool)
{
    return pool->sessions;
}

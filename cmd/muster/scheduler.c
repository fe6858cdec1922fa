/* Wires the packages together. The threads share nothing but the cache and the monitor. */
#include "scheduler.h"

#include "apis/rest.h"
#include "apis/watch.h"
#include "base/clock.h"
#include "config/config.h"
#include "framework/engine.h"
#include "journal.h"

/* No thread sleeps longer, so that the monitor can tell one that is stuck. */
#define LONGEST_SLEEP (10 * SECOND)
#define STOP_GRACE (3 * SECOND)

/* After a session the thread pauses for a multiple of the time that it took. In a flood of
 * arrivals each session then finds many, and after a lull nothing waits. */
#define PAUSE_FACTOR 20
#define LONGEST_PAUSE_US 25000

struct scheduler {
    struct waker waker; /* first, so that its address is the scheduler's */
    const struct setup *setup;
    struct cache *cache;
    struct kube_informers *informers;
    struct kube_client *client; /* for writes */
    GThread *threads[LOOP_COUNT];
    _Atomic bool stopping;
};

static millis read_wall_clock(struct clock *self G_GNUC_UNUSED)
{
    return wall_now();
}

static atom draw_id(struct id_source *self G_GNUC_UNUSED)
{
    g_autofree char *uuid = g_uuid_string_random();
    return atom_new(uuid);
}

static struct clock wall_clock = {read_wall_clock};
static struct id_source random_ids = {draw_id};

static gpointer run_watch(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct watch_settings settings = {.scheduler_names =
                                          (const char *const *)setup->options->scheduler_names,
                                      .priority_classes = setup->options->priority_class};
    struct watch *watch = watch_new(scheduler->informers, &settings);
    struct batch *batch = watch_batch(watch);
    for (bool synced = false; !scheduler->stopping;) {
        monitor_beat(setup->monitor, LOOP_WATCH);
        kube_informers_poll(scheduler->informers, LONGEST_SLEEP);
        if (batch->changes.count > 0)
            cache_apply(scheduler->cache, batch);
        batch_clear(batch);
        if (!synced && kube_informers_synced(scheduler->informers)) {
            synced = true;
            g_message("the cache is in step with the cluster; scheduling");
            cache_set_synced(scheduler->cache);
            monitor_set_ready(setup->monitor);
        }
    }
    watch_free(watch);
    return NULL;
}

static gpointer run_sessions(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct engine *engine = engine_new(&setup->policy);
    while (cache_wait(scheduler->cache, MIN(setup->options->schedule_period, LONGEST_SLEEP))) {
        monitor_beat(setup->monitor, LOOP_SESSION);
        gint64 start_us = g_get_monotonic_time();
        if (!engine_cycle(engine, scheduler->cache))
            continue;
        gint64 took_us = g_get_monotonic_time() - start_us;
        monitor_count_session(setup->monitor, took_us);
        g_usleep((gulong)MIN(took_us * PAUSE_FACTOR, LONGEST_PAUSE_US));
    }
    engine_free(engine);
    return NULL;
}

static bool has_unfinished_writes(const struct dispatch *dispatch)
{
    struct dispatch_figures figures = dispatch_figures(dispatch);
    return figures.unfinished[RANK_ORDER] > 0 || figures.unfinished[RANK_EVENT] > 0;
}

static void write_until_stopped(struct scheduler *scheduler, struct dispatch *dispatch)
{
    struct monitor *monitor = scheduler->setup->monitor;
    millis deadline = NEVER;
    for (;;) {
        monitor_beat(monitor, LOOP_WRITE);
        if (scheduler->stopping && deadline == NEVER) {
            deadline = wall_now() + STOP_GRACE;
            dispatch_wind_down(dispatch);
        }
        millis due = dispatch_step(dispatch);
        millis now = wall_now();
        monitor_set_backlog(monitor, dispatch_figures(dispatch));
        if (deadline != NEVER && (now >= deadline || !has_unfinished_writes(dispatch)))
            return;
        kube_client_poll(scheduler->client, CLAMP(MIN(due, deadline) - now, 0, LONGEST_SLEEP));
    }
}

static gpointer run_writes(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct journal journal = journal_new(setup->monitor);
    struct rest *rest = rest_new(scheduler->client, "muster");
    struct dispatch *dispatch = dispatch_new(scheduler->cache, rest_writers(rest), &wall_clock);
    dispatch_set_witness(dispatch, &journal.witness);
    write_until_stopped(scheduler, dispatch);
    dispatch_free(dispatch);
    rest_free(rest);
    return NULL;
}

static void wake_writes(struct waker *self)
{
    kube_client_wake(((struct scheduler *)self)->client);
}

struct scheduler *scheduler_start(const struct setup *setup)
{
    const struct options *options = setup->options;
    struct scheduler *scheduler = g_new0(struct scheduler, 1);
    scheduler->waker.wake = wake_writes;
    scheduler->setup = setup;
    scheduler->informers = kube_informers_new(setup->kube);
    scheduler->client = kube_client_new(setup->kube);
    scheduler->cache = cache_new(&(struct cache_settings){
        .clock = &wall_clock,
        .ids = &random_ids,
        .outbox_waker = &scheduler->waker,
        .default_queue = options->default_queue,
        .repair_timeout = options->gang_repair_timeout,
        .namespace_as_queue = options->namespace_as_queue,
        .ignore_priorities = !options->priority_class,
        .ignore_minimums = !config_forms_gangs(&setup->policy),
        .answers_to_volcano =
            g_strv_contains((const char *const *)options->scheduler_names, "volcano"),
    });
    monitor_attach(setup->monitor, scheduler->cache);

    static const GThreadFunc loops[LOOP_COUNT] = {
        [LOOP_WATCH] = run_watch, [LOOP_SESSION] = run_sessions, [LOOP_WRITE] = run_writes};
    for (enum loop loop = 0; loop < LOOP_COUNT; loop++)
        scheduler->threads[loop] = g_thread_new(loop_name(loop), loops[loop], scheduler);
    return scheduler;
}

void scheduler_dump(struct scheduler *scheduler)
{
    g_autofree char *dump = cache_dump(scheduler->cache);
    char *rest = NULL;
    for (char *line = strtok_r(dump, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        g_message("dump: %s", line);
}

void scheduler_stop(struct scheduler *scheduler)
{
    scheduler->stopping = true;
    cache_stop(scheduler->cache);
    kube_informers_wake(scheduler->informers);
    kube_client_wake(scheduler->client);
    for (enum loop loop = 0; loop < LOOP_COUNT; loop++)
        g_thread_join(scheduler->threads[loop]);

    monitor_attach(scheduler->setup->monitor, NULL);
    kube_informers_free(scheduler->informers);
    kube_client_free(scheduler->client);
    cache_free(scheduler->cache);
    g_free(scheduler);
}

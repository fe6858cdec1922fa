/* Wires the packages together. The threads meet in the cache, and report to the monitor. */
#include "scheduler.h"

#include "base/clock.h"
#include "client/publication.h"
#include "client/rest.h"
#include "client/watch.h"
#include "config/config.h"
#include "dispatch/null_writers.h"
#include "estimates.h"
#include "scheduler/cycle/engine.h"
#include "sink/recorder.h"
#include "write_log.h"

/* No thread sleeps longer, so that the monitor can tell one that is stuck. */
#define LONGEST_SLEEP (10 * SECOND)
#define RECORD_PERIOD (2 * SECOND)
#define RECORD_SAMPLING (10 * SECOND)
#define RECORD_ROTATION (15 * MINUTE)
#define STOP_GRACE (3 * SECOND)
/* For how long replies may gather while no write waits for them. */
#define REPLY_GATHERING (SECOND / 50)
/* Behind this many binds and evictions, a new decision would wait anyway. So watch events gather
 * too. */
#define LONG_BACKLOG 500
#define EVENT_GATHERING_US 25000
#define LEASE_CHECK_US 100000

/* Each session earns a pause of a multiple of the time that it took, so that in a flood of arrivals
 * each finds many. The pods of a gang end or arrive within a few milliseconds of each other, and
 * the last must not wait out a pause for the first. So that much pause may be owed. */
#define PAUSE_FACTOR 20
#define LONGEST_PAUSE_US 25000
#define MOST_PAUSE_OWED_US 100000

enum standing {
    STANDING_BY,
    CATCHING_UP,
    SCHEDULING,
};

struct scheduler {
    struct waker waker; /* first, so that its address is the scheduler's */
    const struct setup *setup;
    struct cache *cache;
    struct kube_informers *informers;
    struct kube_client *client; /* for writes */
    struct recorder *recorder;  /* NULL unless it records */
    struct estimates_thread *estimates;
    GThread *threads[LOOP_COUNT];
    _Atomic uint64_t term; /* the one that it serves; 0 while it stands by */
    _Atomic size_t queued_orders;
    _Atomic bool stopping;
    bool all_answered;
};

static atom draw_id(struct id_source *self G_GNUC_UNUSED)
{
    g_autofree char *uuid = g_uuid_string_random();
    return atom_new(uuid);
}

static struct clock steady_clock = {read_steady_clock};
static struct id_source random_ids = {draw_id};

/* A watch may lag, so a new leader first makes sure that it has seen all that the last one wrote.
 */
static enum standing advance(struct scheduler *scheduler, enum standing standing)
{
    struct monitor *monitor = scheduler->setup->monitor;
    if (standing == STANDING_BY && scheduler->term != 0) {
        kube_informers_catch_up(scheduler->informers);
        return CATCHING_UP;
    }
    if (standing == SCHEDULING || !kube_informers_synced(scheduler->informers))
        return standing;
    monitor_set_ready(monitor);
    if (standing == STANDING_BY)
        return standing;
    g_message("in step with the cluster; scheduling");
    cache_set_synced(scheduler->cache);
    return SCHEDULING;
}

static gpointer run_watch(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct watch_settings settings = {.scheduler_names =
                                          (const char *const *)setup->options->scheduler_names,
                                      .priority_classes = setup->options->priority_class};
    struct watch *watch = watch_new(scheduler->informers, &settings);
    struct batch *batch = watch_batch(watch);
    enum standing standing = setup->elector ? STANDING_BY : CATCHING_UP;
    while (!scheduler->stopping) {
        monitor_beat(setup->monitor, LOOP_WATCH);
        kube_informers_poll(scheduler->informers, LONGEST_SLEEP);
        if (batch->changes.count > 0)
            cache_apply(scheduler->cache, batch);
        batch_clear(batch);
        if (scheduler->queued_orders > LONG_BACKLOG)
            g_usleep(EVENT_GATHERING_US);
        standing = advance(scheduler, standing);
        dashboard_note_watch(setup->dashboard, kube_informers_reach_server(scheduler->informers));
    }
    watch_free(watch);
    return NULL;
}

static gpointer run_sessions(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct engine *engine = engine_new(&setup->policy);
    gint64 rested_at_us = 0;
    millis longest_sleep = MIN(setup->options->schedule_period, LONGEST_SLEEP);
    while (cache_wait(scheduler->cache, longest_sleep)) {
        dashboard_note_session(setup->dashboard, longest_sleep);
        monitor_beat(setup->monitor, LOOP_SESSION);
        gint64 start_us = g_get_monotonic_time();
        if (!engine_cycle(engine, scheduler->cache))
            continue;
        gint64 end_us = g_get_monotonic_time();
        monitor_count_session(setup->monitor, end_us - start_us);
        rested_at_us = MAX(rested_at_us + end_us - start_us, end_us) +
                       MIN((end_us - start_us) * PAUSE_FACTOR, LONGEST_PAUSE_US);
        if (rested_at_us > end_us + MOST_PAUSE_OWED_US)
            g_usleep((gulong)(rested_at_us - end_us - MOST_PAUSE_OWED_US));
    }
    engine_free(engine);
    return NULL;
}

/* For how much longer we may write; 0 if we may not. */
static millis time_to_write(struct scheduler *scheduler)
{
    if (!scheduler->setup->elector)
        return LONGEST_SLEEP;
    struct tenure tenure = elector_tenure(scheduler->setup->elector);
    return tenure.term == scheduler->term ? CLAMP(tenure.until - monotonic_now(), 0, LONGEST_SLEEP)
                                          : 0;
}

/* A Lease does not fence, so the client is not even polled without one: it may hold requests that
 * have not left yet. */
static void write_while_leading(struct scheduler *scheduler, struct dispatch *dispatch,
                                struct write_log *log, struct publication *publication)
{
    struct monitor *monitor = scheduler->setup->monitor;
    while (!scheduler->stopping) {
        monitor_beat(monitor, LOOP_WRITE);
        millis due = dispatch_step(dispatch);
        write_log_tick(log);
        if (!dispatch_awaits_replies(dispatch))
            kube_client_rest(scheduler->client, CLAMP(due - steady_now(), 0, REPLY_GATHERING));
        millis left = time_to_write(scheduler);
        struct dispatch_figures figures = dispatch_figures(dispatch);
        scheduler->queued_orders = figures.unfinished[RANK_ORDER];
        monitor_set_writing(monitor, left > 0, figures);
        if (left > 0 && !scheduler->setup->options->dry_run)
            publication_step(publication);
        if (left > 0)
            kube_client_poll(scheduler->client, CLAMP(due - steady_now(), 0, left));
        else
            g_usleep(LEASE_CHECK_US);
    }
}

static void finish_writing(struct scheduler *scheduler, struct dispatch *dispatch)
{
    millis deadline = monotonic_now() + STOP_GRACE;
    dispatch_wind_down(dispatch);
    for (;;) {
        dispatch_step(dispatch);
        millis left = MIN(time_to_write(scheduler), deadline - monotonic_now());
        if (left <= 0 || (!dispatch_has_orders(dispatch) &&
                          dispatch_figures(dispatch).unfinished[RANK_EVENT] == 0))
            break;
        kube_client_poll(scheduler->client, MIN(left, SECOND / 10));
    }
    scheduler->all_answered =
        !dispatch_has_orders(dispatch) && !cache_has_bind_in_doubt(scheduler->cache);
}

static gpointer run_writes(gpointer data)
{
    struct scheduler *scheduler = data;
    const struct setup *setup = scheduler->setup;
    struct write_log log = write_log_new(setup->monitor, setup->dashboard, setup->options->dry_run);
    struct rest *rest = rest_new(scheduler->client, "muster");
    struct writers writers = setup->options->dry_run ? null_writers() : rest_writers(rest);
    struct dispatch *dispatch = dispatch_new(scheduler->cache, writers, &steady_clock);
    dispatch_set_witness(dispatch, &log.witness);
    g_autofree char *flags = options_format_for_plans(setup->options);
    g_autofree char *configuration = config_format(&setup->policy);
    struct publication *publication = publication_new(scheduler->client, flags, configuration);
    write_while_leading(scheduler, dispatch, &log, publication);
    finish_writing(scheduler, dispatch);
    publication_free(publication);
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
    struct cache_settings settings = options_cache_settings(options);
    settings.clock = &steady_clock;
    settings.awaits_owners = true;
    settings.ids = &random_ids;
    settings.outbox_waker = &scheduler->waker;
    settings.journal_length = options->record_dir ? RECORDER_JOURNAL_LENGTH : 0;
    scheduler->cache = cache_new(&settings);
    monitor_attach(setup->monitor, scheduler->cache, &setup->policy);
    dashboard_attach(setup->dashboard, scheduler->cache);
    if (options->record_dir)
        scheduler->recorder = recorder_start(
            scheduler->cache, (struct recorder_settings){options->record_dir, RECORD_PERIOD,
                                                         RECORD_ROTATION, RECORD_SAMPLING});

    static const GThreadFunc loops[LOOP_COUNT] = {
        [LOOP_WATCH] = run_watch, [LOOP_SESSION] = run_sessions, [LOOP_WRITE] = run_writes};
    for (enum loop loop = 0; loop < LOOP_COUNT; loop++)
        scheduler->threads[loop] = g_thread_new(loop_name(loop), loops[loop], scheduler);
    scheduler->estimates = estimates_start(scheduler->cache, &setup->policy);
    scheduler_follow_election(scheduler);
    return scheduler;
}

bool scheduler_follow_election(struct scheduler *scheduler)
{
    if (!scheduler->setup->elector)
        return true;
    uint64_t term = elector_tenure(scheduler->setup->elector).term;
    if (scheduler->term == 0) {
        scheduler->term = term;
        kube_informers_wake(scheduler->informers);
    }
    return scheduler->term == term;
}

void scheduler_dump(struct scheduler *scheduler)
{
    g_autofree char *dump = cache_dump(scheduler->cache);
    char *rest = NULL;
    for (char *line = strtok_r(dump, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        g_message("dump: %s", line);
}

bool scheduler_stop(struct scheduler *scheduler)
{
    scheduler->stopping = true;
    cache_stop(scheduler->cache);
    kube_informers_wake(scheduler->informers);
    kube_client_wake(scheduler->client);
    for (enum loop loop = 0; loop < LOOP_COUNT; loop++)
        g_thread_join(scheduler->threads[loop]);

    estimates_stop(scheduler->estimates);
    recorder_stop(scheduler->recorder);
    monitor_attach(scheduler->setup->monitor, NULL, NULL);
    dashboard_attach(scheduler->setup->dashboard, NULL);
    kube_informers_free(scheduler->informers);
    kube_client_free(scheduler->client);
    cache_free(scheduler->cache);
    bool all_answered = scheduler->all_answered;
    g_free(scheduler);
    return all_answered;
}

/* Paints a frame when one is due, and hands it to the server's feed. */
#include "dashboard/dashboard.h"

#include "base/clock.h"
#include "dashboard/files.h"
#include "dashboard/frame.h"

#define TICK_US 50000
#define SHORTEST_PAUSE SECOND

/* A pause lasts this many times as long as the frame took, which bounds the share of a core. */
#define PAUSE_FACTOR 9

#define CONTENT_POLICY                                                                  \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'"

struct dashboard {
    struct server *server;
    struct feed *feed;
    struct engine *engine; /* the painter's own */
    GThread *painter;
    _Atomic bool stopping;

    GMutex cache_mutex; /* apart, so that noting an eviction never waits for a snapshot */
    struct cache *cache;
    GMutex evictions_mutex;
    struct eviction_log evictions;
};

static void paint(struct dashboard *dashboard, GStrv questions)
{
    struct snapshot snapshot = {0};
    g_mutex_lock(&dashboard->cache_mutex);
    bool is_scheduling = dashboard->cache && cache_peek(dashboard->cache, &snapshot);
    g_mutex_unlock(&dashboard->cache_mutex);
    g_mutex_lock(&dashboard->evictions_mutex);
    struct eviction_log evictions = eviction_log_copy(&dashboard->evictions);
    g_mutex_unlock(&dashboard->evictions_mutex);

    feed_publish(dashboard->feed,
                 is_scheduling ? frame_paint(dashboard->engine, &snapshot, &evictions, questions)
                               : frame_of_standby());
    eviction_log_clear(&evictions);
    snapshot_clear(&snapshot);
}

/* A new question does not wait for the whole pause, only for as long as the last frame took. */
static gpointer run_painter(gpointer data)
{
    struct dashboard *dashboard = data;
    g_auto(GStrv) answered = g_new0(char *, 1);
    millis finished = 0;
    millis took = 0;
    for (; !dashboard->stopping; g_usleep(TICK_US)) {
        g_auto(GStrv) questions = feed_questions(dashboard->feed);
        bool is_asked =
            !g_strv_equal((const char *const *)questions, (const char *const *)answered);
        millis pause = is_asked ? took : MAX(SHORTEST_PAUSE, took * PAUSE_FACTOR);
        millis start = monotonic_now();
        if (!feed_has_viewers(dashboard->feed) || start < finished + pause)
            continue;
        paint(dashboard, questions);
        finished = monotonic_now();
        took = finished - start;
        g_strfreev(answered);
        answered = g_steal_pointer(&questions);
    }
    return NULL;
}

struct dashboard *dashboard_start(const char *address, const struct policy *policy, GError **error)
{
    struct feed *feed = feed_new();
    const struct site site = {.name = "the dashboard",
                              .routes = dashboard_files,
                              .content_policy = CONTENT_POLICY,
                              .feed_path = "/feed",
                              .feed = feed};
    struct server *server = server_start_site(address, &site, error);
    if (!server) {
        feed_free(feed);
        return NULL;
    }
    struct dashboard *dashboard = g_new(struct dashboard, 1);
    *dashboard = (struct dashboard){.server = server, .feed = feed, .engine = engine_new(policy)};
    g_mutex_init(&dashboard->cache_mutex);
    g_mutex_init(&dashboard->evictions_mutex);
    dashboard->painter = g_thread_new("dashboard", run_painter, dashboard);
    return dashboard;
}

void dashboard_stop(struct dashboard *dashboard)
{
    if (!dashboard)
        return;
    dashboard->stopping = true;
    g_thread_join(dashboard->painter);
    server_stop(dashboard->server);
    feed_free(dashboard->feed);
    engine_free(dashboard->engine);
    eviction_log_clear(&dashboard->evictions);
    g_mutex_clear(&dashboard->cache_mutex);
    g_mutex_clear(&dashboard->evictions_mutex);
    g_free(dashboard);
}

void dashboard_attach(struct dashboard *dashboard, struct cache *cache)
{
    if (!dashboard)
        return;
    g_mutex_lock(&dashboard->cache_mutex);
    dashboard->cache = cache;
    g_mutex_unlock(&dashboard->cache_mutex);
}

void dashboard_note_eviction(struct dashboard *dashboard, const struct task *task, const char *why)
{
    if (!dashboard)
        return;
    g_mutex_lock(&dashboard->evictions_mutex);
    eviction_log_add(&dashboard->evictions, task, why, wall_now());
    g_mutex_unlock(&dashboard->evictions_mutex);
}

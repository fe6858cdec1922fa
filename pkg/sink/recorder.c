/* The recording thread: takes the journal once a period, and rotates the files. */
#include "sink/recorder.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#include "sink/feed.h"

struct recorder {
    struct cache *cache;
    struct recorder_settings settings;
    GThread *thread;
    GAsyncQueue *stop; /* anything on it ends the thread */

    struct sink_feed feed;
    struct sink *sink; /* NULL between stretches */
    char *stretch;     /* its directory */
    millis opened;
    uint64_t stays; /* rows of jobs.parquet that are not safe yet */
};

bool recorder_prepare(const char *directory, GError **error)
{
    return (g_mkdir_with_parents(directory, 0777) == 0 && g_access(directory, W_OK | X_OK) == 0) ||
           FAIL(error, "%s: %s", directory, g_strerror(errno));
}

static bool open_stretch(struct recorder *self, millis now, GError **error)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(now / SECOND);
    g_autofree char *name = g_date_time_format(time, "%Y%m%dT%H%M%SZ-XXXXXX");
    self->stretch = g_build_filename(self->settings.directory, name, NULL);
    self->opened = now;
    if (!recorder_prepare(self->settings.directory, error))
        return false;
    if (!g_mkdtemp_full(self->stretch, 0777))
        return FAIL(error, "%s: %s", self->settings.directory, g_strerror(errno));
    self->sink = parquet_sink_new(self->stretch, 0, error);
    return self->sink != NULL;
}

/* Takes over `failure`, which is NULL if all is well so far. */
static void close_stretch(struct recorder *self, GError *failure)
{
    g_autoptr(GError) error = failure;
    struct sink *sink = g_steal_pointer(&self->sink);
    if (sink)
        sink->close(sink, error ? NULL : &error);
    if (error) {
        g_warning("recording: %s; up to %" PRIu64 " ended pods and the queues' figures are lost",
                  error->message, self->stays);
        g_rmdir(self->stretch);
    }
    g_clear_pointer(&self->stretch, g_free);
    self->stays = 0;
}

static void record(struct recorder *self, const struct journal *journal)
{
    if (journal->lost > 0)
        g_warning("recording: fell behind, and lost %" PRIu64 " records", journal->lost);
    FOR_EACH_IN_VECTOR (record, journal->records)
        self->stays += list_length((*record)->stays);
    GError *error = NULL;
    bool is_recorded = (self->sink || open_stretch(self, journal->now, &error)) &&
                       feed_sink(&self->feed, journal, self->sink, &error);
    if (!is_recorded || journal->now - self->opened >= self->settings.rotation)
        close_stretch(self, error);
}

static gpointer run(gpointer data)
{
    struct recorder *self = data;
    guint64 period = (guint64)self->settings.period * G_TIME_SPAN_MILLISECOND;
    for (bool is_last = false; !is_last;) {
        is_last = g_async_queue_timeout_pop(self->stop, period) != NULL;
        struct journal journal = cache_take_journal(self->cache);
        /* Without a session there is nothing to tell, as on a standby. */
        if (journal.findings.count > 0)
            record(self, &journal);
        arena_clear(&journal.arena);
    }
    close_stretch(self, NULL);
    return NULL;
}

struct recorder *recorder_start(struct cache *cache, struct recorder_settings settings)
{
    struct recorder *self = g_new(struct recorder, 1);
    *self = (struct recorder){
        .cache = cache, .settings = settings, .stop = g_async_queue_new(), .feed.pool = "default"};
    self->thread = g_thread_new("recorder", run, self);
    return self;
}

void recorder_stop(struct recorder *self)
{
    if (!self)
        return;
    g_async_queue_push(self->stop, self);
    g_thread_join(self->thread);
    g_async_queue_unref(self->stop);
    feed_clear(&self->feed);
    g_free(self);
}

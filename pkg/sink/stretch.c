/* A Parquet file cannot be read without its footer, so each table is replaced whole as it grows. */
#include "sink/stretch.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "sink/parquet.h"

struct stretch *stretch_open(const char *directory, const struct journal *journal, GError **error)
{
    struct checkpoint *checkpoint = checkpoint_open(directory, journal, error);
    if (!checkpoint)
        return NULL;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(journal->now / SECOND);
    g_autofree char *pattern = g_date_time_format(time, "%Y%m%dT%H%M%SZ-XXXXXX");
    g_autofree char *path = g_build_filename(directory, pattern, NULL);
    if (!g_mkdtemp_full(path, 0777)) {
        g_set_error(error, MUSTER_ERROR, 0, "%s: %s", directory, g_strerror(errno));
        checkpoint_free(checkpoint);
        return NULL;
    }
    struct stretch *stretch = g_new(struct stretch, 1);
    *stretch = (struct stretch){.name = g_path_get_basename(path),
                                .opened = journal->now,
                                .checkpoint = checkpoint,
                                .sink = memory_sink_new(),
                                .ledger = ledger_new(checkpoint_accounted(checkpoint))};
    stretch->path = g_steal_pointer(&path);
    return stretch;
}

static void add_stay(struct stretch *stretch, const struct job *job, const struct stay *stay,
                     millis seen)
{
    if (!checkpoint_add(stretch->checkpoint, stay->task->uid))
        return;
    SHARED_AUTO const struct stay *stays = SHARE(stay);
    stretch->sink->on_transitions(
        stretch->sink, &(struct transitions){.job = job, .stays = stays, .at = seen}, NULL);
}

/* For a pod that nobody saw end. If it is being deleted, its job may be gone. */
static void add_ended(struct stretch *stretch, const struct journal *journal,
                      const struct task *task)
{
    const struct job *known = jobdb_find(journal->jobs, task->job);
    struct job job = known ? *known : (struct job){BLANK_JOB};
    job.spec = job.spec ?: task->membership->spec;
    job.queue = task->life->grant ? task->life->grant->queue : job.queue ?: job.spec->queue;

    SHARED_AUTO struct task *ended = SHARE(task);
    if (task->life->ended && task->life->ended < task->life->deletion_began)
        EDIT(ended->life)->deletion_began = 0;
    SHARED_AUTO struct task *running = SHARE(task);
    running->phase = POD_RUNNING;
    ARENA_AUTO struct arena arena = {0};
    struct task_moves moves = {0};
    task_moves_note(&moves, &arena, &job, running, ended);
    FOR_EACH_IN_VECTOR (stay, moves.stays) {
        add_stay(stretch, &job, stay, journal->now);
        if (stay->ended)
            ledger_add_stay(stretch->ledger, journal, &job, stay, stay->ended);
    }
}

void stretch_add_pods(struct stretch *stretch, const struct journal *journal)
{
    FOR_EACH_IN_VECTOR (record, journal->records)
        FOR_EACH (stay, (*record)->stays) {
            add_stay(stretch, (*record)->job, stay, (*record)->at);
            ledger_add_stay(stretch->ledger, journal, (*record)->job, stay,
                            stay->ended ?: (*record)->at);
        }
    FOR_EACH_IN_VECTOR (task, journal->bound)
        if (!task_holds_room(*task))
            add_ended(stretch, journal, *task);
}

bool stretch_publish(struct stretch *stretch, enum edition edition, GError **error)
{
    for (enum sink_table table = 0; table < TABLE_COUNT; table++) {
        size_t rows = memory_sink_rows(stretch->sink, table);
        if (stretch->has_files && rows == stretch->published[table] && edition == EDITION_INTERIM)
            continue;
        g_autoptr(GBytes) contents = memory_sink_contents(stretch->sink, table, edition);
        if (!checkpoint_publish(stretch->checkpoint, stretch->name, table, contents, error))
            return false;
        stretch->published[table] = rows;
    }
    stretch->has_files = true;
    return true;
}

bool stretch_publish_runs(struct stretch *stretch, const struct journal *journal, GError **error)
{
    ledger_add_running(stretch->ledger, journal);
    if (stretch->has_runs && !ledger_has_news(stretch->ledger))
        return true;
    g_autoptr(GBytes) contents = ledger_contents(stretch->ledger, &stretch->run_rows);
    stretch->has_runs = true;
    return checkpoint_publish_runs(stretch->checkpoint, stretch->name, contents, journal->now,
                                   error);
}

bool stretch_is_full(const struct stretch *stretch)
{
    return memory_sink_rows(stretch->sink, TABLE_JOBS) >= PARQUET_GROUP_ROWS ||
           memory_sink_rows(stretch->sink, TABLE_QUEUES) >= PARQUET_GROUP_ROWS;
}

void stretch_free(struct stretch *stretch)
{
    if (!stretch)
        return;
    stretch->sink->close(stretch->sink, NULL);
    ledger_free(stretch->ledger);
    checkpoint_free(stretch->checkpoint);
    g_free(stretch->name);
    g_free(stretch->path);
    g_free(stretch);
}

void stretch_abandon(struct stretch *stretch)
{
    if (stretch && stretch->published[TABLE_JOBS] == 0 && stretch->published[TABLE_QUEUES] == 0 &&
        stretch->run_rows == 0) {
        g_autofree char *runs = g_build_filename(stretch->path, LEDGER_FILE_NAME, NULL);
        g_unlink(runs);
        for (enum sink_table table = 0; table < TABLE_COUNT; table++) {
            g_autofree char *path =
                g_build_filename(stretch->path, sink_table_file_name(table), NULL);
            g_unlink(path);
        }
        g_rmdir(stretch->path);
    }
    stretch_free(stretch);
}

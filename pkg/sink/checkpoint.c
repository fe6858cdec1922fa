/* The file .checkpoint/pods has a line for each pod's UID. A table of jobs is published in steps:
 *
 *   1. It is written to a draft in .checkpoint, whose name is never used again.
 *   2. The new UIDs are appended, and then the line "=DRAFT". That line is the commit.
 *   3. The draft is renamed to STRETCH/jobs.parquet.
 *
 * After a crash, UIDs below the last commit do not count, the last commit's draft is renamed if it
 * is still there, and other drafts are deleted.
 *
 * A table of runs takes the same steps. Its commit replaces the file .checkpoint/runs, which holds
 * "MILLISECONDS=DRAFT": the time that the table reaches, and its draft. */
#include "sink/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/table.h"
#include "sink/ledger.h"

#define HOME ".checkpoint"
#define PODS "pods"
#define RUNS "runs"
#define LOCK "lock"
#define COMMIT '='

struct checkpoint {
    const char *directory;
    char *home;
    char *path;         /* of the file of UIDs */
    GHashTable *uids;   /* as strings, which it owns */
    GString *unwritten; /* the lines of those that are not in the file yet */
    unsigned draft_count;
    millis accounted;
};

static bool fail_with_errno(const char *path, GError **error)
{
    return FAIL(error, "%s: %s", path, g_strerror(errno));
}

int checkpoint_lock(const char *directory, GError **error)
{
    g_autofree char *home = g_build_filename(directory, HOME, NULL);
    g_autofree char *path = g_build_filename(home, LOCK, NULL);
    int lock = g_mkdir_with_parents(home, 0777) == 0
                   ? g_open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                   : -1;
    if (lock < 0) {
        fail_with_errno(home, error);
        return -1;
    }
    /* On a file system without locks, the Lease is all that keeps writers apart. */
    if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return lock;
    close(lock);
    g_set_error(error, MUSTER_ERROR, 0, "%s: another process records there", directory);
    return -1;
}

static bool write_durably(const char *path, const char *bytes, size_t size, GError **error)
{
    return g_file_set_contents_full(path, bytes, (gssize)size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, error);
}

/* A draft is named STRETCH.NUMBER. Sets errno if it fails. */
static bool move_draft(const struct checkpoint *checkpoint, const char *draft,
                       const char *file_name)
{
    g_autofree char *stretch = g_strndup(draft, strcspn(draft, "./"));
    g_autofree char *from = g_build_filename(checkpoint->home, draft, NULL);
    g_autofree char *to = g_build_filename(checkpoint->directory, stretch, file_name, NULL);
    return g_rename(from, to) == 0;
}

/* Adds the UIDs that `text` commits to `recorded`, which borrows them. Returns the last commit's
 * draft, which is empty if there is none. */
static const char *replay(char *text, size_t size, GHashTable *recorded)
{
    const char *draft = "";
    const char *uncommitted = text;
    for (char *line = text, *end; (end = memchr(line, '\n', size - (size_t)(line - text)));
         line = end + 1) {
        *end = '\0';
        if (*line != COMMIT)
            continue;
        for (; uncommitted < line; uncommitted += strlen(uncommitted) + 1)
            g_hash_table_add(recorded, (gpointer)uncommitted);
        uncommitted = end + 1;
        draft = line + 1;
    }
    return draft;
}

static void keep_if_in(struct checkpoint *checkpoint, GHashTable *recorded, atom uid)
{
    if (g_hash_table_contains(recorded, uid))
        g_hash_table_add(checkpoint->uids, g_strdup(uid));
}

/* Accepts an empty name, and a draft that is in its place already. */
static bool finish_draft(const struct checkpoint *checkpoint, const char *draft,
                         const char *file_name, GError **error)
{
    return !*draft || strchr(draft, '/') || move_draft(checkpoint, draft, file_name) ||
           errno == ENOENT || fail_with_errno(checkpoint->home, error);
}

static bool recover(struct checkpoint *checkpoint, const struct journal *journal, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(checkpoint->path, &text, &size, error))
        return false;
    g_autoptr(GHashTable) recorded = g_hash_table_new(g_str_hash, g_str_equal);
    const char *draft = replay(text, size, recorded);
    if (!finish_draft(checkpoint, draft, sink_table_file_name(TABLE_JOBS), error))
        return false;
    FOR_EACH_IN_VECTOR (task, journal->bound)
        keep_if_in(checkpoint, recorded, (*task)->uid);
    FOR_EACH_IN_VECTOR (record, journal->records)
        FOR_EACH (stay, (*record)->stays)
            keep_if_in(checkpoint, recorded, stay->task->uid);
    return true;
}

/* 0 if there is no such table. */
static millis last_written(const char *directory, const char *file_name)
{
    millis latest = 0;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, file_name, NULL);
        GStatBuf status;
        if (g_stat(path, &status) == 0)
            latest = MAX(latest, status.st_mtime * SECOND);
    }
    return latest;
}

/* Tables without a checkpoint may hold any pod that is not known to have ended after them. */
static void presume(struct checkpoint *checkpoint, const struct journal *journal)
{
    millis written = last_written(checkpoint->directory, sink_table_file_name(TABLE_JOBS));
    if (!written)
        return;
    FOR_EACH_IN_VECTOR (task, journal->bound)
        if (!task_holds_room(*task) && (*task)->life->ended <= written)
            g_hash_table_add(checkpoint->uids, g_strdup((*task)->uid));
    /* These ended under this process. */
    FOR_EACH_IN_VECTOR (record, journal->records)
        FOR_EACH (stay, (*record)->stays)
            g_hash_table_remove(checkpoint->uids, stay->task->uid);
}

/* Without a sound commit, the tables are taken to reach the time at which the last was written. */
static bool recover_runs(struct checkpoint *checkpoint, GError **error)
{
    g_autofree char *path = g_build_filename(checkpoint->home, RUNS, NULL);
    g_autofree char *text = NULL;
    char *rest = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL))
        checkpoint->accounted = g_ascii_strtoll(text, &rest, 10);
    if (rest && rest != text && *rest == COMMIT)
        return finish_draft(checkpoint, rest + 1, LEDGER_FILE_NAME, error);
    checkpoint->accounted = last_written(checkpoint->directory, LEDGER_FILE_NAME);
    return true;
}

static void delete_drafts(const struct checkpoint *checkpoint)
{
    g_autoptr(GDir) listing = g_dir_open(checkpoint->home, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(checkpoint->home, name, NULL);
        if (!g_str_equal(name, PODS) && !g_str_equal(name, RUNS) && !g_str_equal(name, LOCK))
            g_unlink(path);
    }
}

static bool rewrite(const struct checkpoint *checkpoint, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH_IN_TABLE (const char, uid, checkpoint->uids)
        g_string_append_printf(text, "%s\n", uid);
    g_string_append_printf(text, "%c\n", COMMIT);
    return write_durably(checkpoint->path, text->str, text->len, error);
}

static bool load(struct checkpoint *checkpoint, const struct journal *journal, GError **error)
{
    if (g_mkdir_with_parents(checkpoint->home, 0777) != 0)
        return fail_with_errno(checkpoint->home, error);
    if (g_access(checkpoint->path, F_OK) != 0 && errno == ENOENT)
        presume(checkpoint, journal);
    else if (!recover(checkpoint, journal, error))
        return false;
    if (!recover_runs(checkpoint, error))
        return false;
    delete_drafts(checkpoint);
    return rewrite(checkpoint, error);
}

struct checkpoint *checkpoint_open(const char *directory, const struct journal *journal,
                                   GError **error)
{
    struct checkpoint *checkpoint = g_new(struct checkpoint, 1);
    *checkpoint = (struct checkpoint){
        .directory = directory,
        .home = g_build_filename(directory, HOME, NULL),
        .path = g_build_filename(directory, HOME, PODS, NULL),
        .uids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .unwritten = g_string_new(NULL),
    };
    if (!load(checkpoint, journal, error))
        g_clear_pointer(&checkpoint, checkpoint_free);
    return checkpoint;
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    g_free(checkpoint->home);
    g_free(checkpoint->path);
    g_hash_table_unref(checkpoint->uids);
    g_string_free(checkpoint->unwritten, true);
    g_free(checkpoint);
}

bool checkpoint_add(struct checkpoint *checkpoint, atom uid)
{
    bool is_new = g_hash_table_add(checkpoint->uids, g_strdup(uid));
    if (is_new)
        g_string_append_printf(checkpoint->unwritten, "%s\n", uid);
    return is_new;
}

static bool commit(struct checkpoint *checkpoint, const char *draft, GError **error)
{
    FILE *file = g_fopen(checkpoint->path, "r+e");
    bool is_written = file && fseek(file, 0, SEEK_END) == 0 &&
                      fprintf(file, "%s%c%s\n", checkpoint->unwritten->str, COMMIT, draft) > 0 &&
                      fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (!is_written)
        fail_with_errno(checkpoint->path, error);
    if (file)
        (void)fclose(file);
    g_string_truncate(checkpoint->unwritten, 0);
    return is_written;
}

/* Returns the draft's name for the caller to free, or NULL. */
static char *write_draft(struct checkpoint *checkpoint, const char *stretch, GBytes *contents,
                         GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%u", stretch, ++checkpoint->draft_count);
    g_autofree char *path = g_build_filename(checkpoint->home, draft, NULL);
    bool is_written =
        write_durably(path, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents), error);
    return is_written ? g_steal_pointer(&draft) : NULL;
}

static bool fail_in_stretch(const struct checkpoint *checkpoint, const char *stretch,
                            GError **error)
{
    return FAIL(error, "%s/%s: %s", checkpoint->directory, stretch, g_strerror(errno));
}

bool checkpoint_publish(struct checkpoint *checkpoint, const char *stretch, enum sink_table table,
                        GBytes *contents, GError **error)
{
    g_autofree char *draft = write_draft(checkpoint, stretch, contents, error);
    bool has_new_pods = table == TABLE_JOBS && checkpoint->unwritten->len > 0;
    return draft && (!has_new_pods || commit(checkpoint, draft, error)) &&
           (move_draft(checkpoint, draft, sink_table_file_name(table)) ||
            fail_in_stretch(checkpoint, stretch, error));
}

millis checkpoint_accounted(const struct checkpoint *checkpoint)
{
    return checkpoint->accounted;
}

bool checkpoint_publish_runs(struct checkpoint *checkpoint, const char *stretch, GBytes *contents,
                             millis until, GError **error)
{
    g_autofree char *draft = write_draft(checkpoint, stretch, contents, error);
    if (!draft)
        return false;
    g_autofree char *path = g_build_filename(checkpoint->home, RUNS, NULL);
    g_autofree char *text =
        g_strdup_printf("%" PRId64 "%c%s", MAX(until, checkpoint->accounted), COMMIT, draft);
    return write_durably(path, text, strlen(text), error) &&
           (move_draft(checkpoint, draft, LEDGER_FILE_NAME) ||
            fail_in_stretch(checkpoint, stretch, error));
}

/* Decides which object's status to write next. */
#include "cache/state.h"
#include "status/group_status.h"
#include "status/message.h"

/* The first lets a gang's pods arrive before each is told that it waits for the others. The second
 * paces a busy queue's status, and retries. Nobody waits to read a grant, so those go last. */
enum pace {
    PACE_PROMPT,
    PACE_SLOW,
    PACE_LAST,
    PACE_COUNT,
};

static const millis delays[PACE_COUNT] = {200, SECOND, 200};
static const enum pace paces[SUBJECT_COUNT] = {
    [SUBJECT_GRANT] = PACE_LAST, [SUBJECT_QUEUE] = PACE_SLOW};

struct entry {
    GList link; /* in `line`, if that is set */
    GQueue *line;
    enum subject subject;
    atom key;
    millis due;
    uint64_t version;          /* of the cache; a session must have seen that much first */
    const struct report *sent; /* the last one, which is not repeated */
    bool in_flight;
    bool touched_in_flight;
};

struct reports {
    GHashTable *entries[SUBJECT_COUNT];
    GQueue lines[PACE_COUNT];
    struct condition_memo memo;
};

static void leave_line(struct entry *entry)
{
    if (entry->line)
        g_queue_unlink(g_steal_pointer(&entry->line), &entry->link);
}

static void free_entry(gpointer data)
{
    struct entry *entry = data;
    leave_line(entry);
    shared_unref(entry->key);
    shared_unref(entry->sent);
    g_free(entry);
}

struct reports *reports_new(void)
{
    struct reports *reports = g_new0(struct reports, 1);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        reports->entries[subject] = g_hash_table_new_full(NULL, NULL, NULL, free_entry);
    return reports;
}

void reports_free(struct reports *reports)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        g_hash_table_unref(reports->entries[subject]);
    condition_memo_get(&reports->memo, NULL);
    g_free(reports);
}

static void join_line(struct cache *cache, struct entry *entry, enum pace pace)
{
    entry->due = cache->now + delays[pace];
    entry->line = &cache->reports->lines[pace];
    cache->outbox_grew |= g_queue_is_empty(entry->line);
    g_queue_push_tail_link(entry->line, &entry->link);
}

void reports_touch(struct cache *cache, enum subject subject, atom key)
{
    struct entry *entry = g_hash_table_lookup(cache->reports->entries[subject], key);
    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){.link.data = entry, .subject = subject, .key = REF(key)};
        g_hash_table_insert(cache->reports->entries[subject], (gpointer)key, entry);
    }
    if (entry->line)
        return;
    entry->version = cache->version;
    entry->touched_in_flight = entry->in_flight;
    if (!entry->in_flight)
        join_line(cache, entry, paces[subject]);
}

void reports_forget(struct cache *cache, enum subject subject, atom key)
{
    g_hash_table_remove(cache->reports->entries[subject], key);
}

/* These four return a new reference, or NULL if the object is up to date. */

static const struct report *grant_report(const struct cache *cache, atom uid)
{
    return SHARE(&(struct report){.task = tasks_find(cache, uid)});
}

static const struct report *task_report(const struct cache *cache, atom uid)
{
    const struct task *task = tasks_find(cache, uid);
    const struct job *job = jobdb_find(cache->jobs, task->job);
    const struct condition *verdict =
        condition_memo_get(&cache->reports->memo, job ? job_task_verdict(job, task) : NULL);
    if (!verdict || (verdict == task->reported && task->nomination == task->reported_nomination))
        return NULL;
    return SHARE(&(struct report){.task = task, .verdict = verdict});
}

static const struct report *group_report(const struct cache *cache, atom id)
{
    const struct job *job = jobdb_find(cache->jobs, id);
    if (!job->ours)
        return NULL;
    SHARED_AUTO const struct group_status *status = job_status(job);
    if (status == job->group->status)
        return NULL;
    return SHARE(&(struct report){.group = job->group, .group_status = status});
}

static const struct report *queue_report(const struct cache *cache, atom name)
{
    const struct queue *queue = queue_set_find(cache->queues, &(struct queue){.name = name});
    const struct queue_finding *finding =
        queue_finding_set_find(cache->findings, &(struct queue_finding){.name = name});
    if (!queue || !finding || finding->status == queue->status || queue->is_read_only)
        return NULL;
    return SHARE(&(struct report){.queue = queue, .queue_status = finding->status});
}

static bool repeats(const struct report *a, const struct report *b)
{
    return b && a->task == b->task && a->group == b->group && a->queue == b->queue &&
           a->verdict == b->verdict && a->group_status == b->group_status &&
           a->queue_status == b->queue_status;
}

static const struct report *take(struct cache *cache, struct entry *entry)
{
    static const struct report *(*const authors[])(const struct cache *,
                                                   atom) = {[SUBJECT_TASK] = task_report,
                                                            [SUBJECT_GRANT] = grant_report,
                                                            [SUBJECT_JOB] = group_report,
                                                            [SUBJECT_QUEUE] = queue_report};
    leave_line(entry);
    SHARED_AUTO const struct report *report = authors[entry->subject](cache, entry->key);
    if (!report) {
        reports_forget(cache, entry->subject, entry->key);
        return NULL;
    }
    if (repeats(report, entry->sent))
        return NULL;
    entry->in_flight = true;
    ASSIGN(entry->sent, report);
    return REF(report);
}

/* NULL if every line is empty or waits for a session, whose commit wakes the reader. */
static struct entry *foremost(const struct cache *cache)
{
    struct entry *first = NULL;
    for (enum pace pace = 0; cache->synced && pace < PACE_COUNT; pace++) {
        struct entry *entry = g_queue_peek_head(&cache->reports->lines[pace]);
        if (pace == PACE_LAST && first && first->due <= cache->now)
            break;
        if (entry && entry->version <= cache->decided_version &&
            (!first || entry->due < first->due))
            first = entry;
    }
    return first;
}

const struct report *cache_take_report(struct cache *cache, millis *due)
{
    cache_lock(cache);
    const struct report *report = NULL;
    struct entry *entry = NULL;
    while (!report && (entry = foremost(cache)) && entry->due <= cache->now)
        report = take(cache, entry);
    *due = report ? cache->now : entry ? entry->due : NEVER;
    cache_unlock(cache);
    return report;
}

static struct entry *entry_of(const struct cache *cache, const struct report *report)
{
    GHashTable *const *entries = cache->reports->entries;
    const struct group *group = report->group;
    if (report->task)
        return g_hash_table_lookup(entries[report->verdict ? SUBJECT_TASK : SUBJECT_GRANT],
                                   report->task->uid);
    if (!group)
        return g_hash_table_lookup(entries[SUBJECT_QUEUE], report->queue->name);
    return g_hash_table_lookup(entries[SUBJECT_JOB], group->job);
}

void cache_end_report(struct cache *cache, const struct report *report, bool retry)
{
    cache_lock(cache);
    struct entry *entry = entry_of(cache, report);
    if (entry && entry->in_flight && entry->sent == report) {
        entry->in_flight = false;
        if (retry) {
            HAND_OVER(entry->sent, NULL);
            join_line(cache, entry, PACE_SLOW);
        } else if (entry->touched_in_flight) {
            reports_touch(cache, entry->subject, entry->key);
        }
    }
    cache_unlock(cache);
}

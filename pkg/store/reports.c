/* Keeps a line of objects for each pace. */
#include "store/reports.h"

/* How long a write is delayed. PACE_PROMPT lets a gang's pods arrive before each is told that it
 * waits for the others. PACE_SLOW is for a busy queue's status, and for retries. PACE_LAST is for
 * grants, which nobody waits to read. */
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
    const struct transaction *transaction;
    struct outbox *outbox;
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

struct reports *reports_new(const struct transaction *transaction, struct outbox *outbox)
{
    struct reports *reports = g_new(struct reports, 1);
    *reports = (struct reports){.transaction = transaction, .outbox = outbox};
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        reports->entries[subject] = g_hash_table_new_full(NULL, NULL, NULL, free_entry);
    return reports;
}

void reports_free(struct reports *reports)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        g_hash_table_unref(reports->entries[subject]);

    g_free(reports);
}

static void join_line(struct reports *reports, struct entry *entry, enum pace pace)
{
    entry->due = reports->transaction->now + delays[pace];
    entry->line = &reports->lines[pace];
    reports->outbox->has_grown |= g_queue_is_empty(entry->line);
    g_queue_push_tail_link(entry->line, &entry->link);
}

void reports_touch(struct reports *reports, enum subject subject, atom key)
{
    struct entry *entry = g_hash_table_lookup(reports->entries[subject], key);
    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){.link.data = entry, .subject = subject, .key = REF(key)};
        g_hash_table_insert(reports->entries[subject], (gpointer)key, entry);
    }
    if (entry->line)
        return;
    entry->version = reports->transaction->version;
    entry->touched_in_flight = entry->in_flight;
    if (!entry->in_flight)
        join_line(reports, entry, paces[subject]);
}

void reports_forget(struct reports *reports, enum subject subject, atom key)
{
    g_hash_table_remove(reports->entries[subject], key);
}

static bool repeats(const struct report *a, const struct report *b)
{
    return b && a->task == b->task && a->group == b->group && a->queue == b->queue &&
           a->condition == b->condition && a->group_status == b->group_status &&
           a->queue_status == b->queue_status;
}

/* NULL if every line is empty or waits for a session, whose commit wakes the reader. */
static struct entry *foremost(const struct reports *reports, uint64_t decided_version)
{
    struct entry *first = NULL;
    for (enum pace pace = 0; reports->transaction->is_synced && pace < PACE_COUNT; pace++) {
        struct entry *entry = reports->lines[pace].head ? reports->lines[pace].head->data : NULL;
        if (pace == PACE_LAST && first && first->due <= reports->transaction->now)
            break;
        if (entry && entry->version <= decided_version && (!first || entry->due < first->due))
            first = entry;
    }
    return first;
}

bool reports_next(const struct reports *reports, uint64_t decided_version, struct report_key *key,
                  millis *due)
{
    const struct entry *entry = foremost(reports, decided_version);
    *due = entry ? MAX(entry->due, reports->transaction->now) : NEVER;
    if (entry)
        *key = (struct report_key){entry->subject, entry->key};
    return entry && entry->due <= reports->transaction->now;
}

bool reports_send(struct reports *reports, struct report_key key, const struct report *report)
{
    struct entry *entry = g_hash_table_lookup(reports->entries[key.subject], key.name);
    leave_line(entry);
    if (repeats(report, entry->sent))
        return false;
    entry->in_flight = true;
    ASSIGN(entry->sent, report);
    return true;
}

void reports_end(struct reports *reports, struct report_key key, const struct report *report,
                 bool retry)
{
    struct entry *entry = g_hash_table_lookup(reports->entries[key.subject], key.name);
    if (!entry || !entry->in_flight || entry->sent != report)
        return;
    entry->in_flight = false;
    if (retry) {
        HAND_OVER(entry->sent, NULL);
        join_line(reports, entry, PACE_SLOW);
    } else if (entry->touched_in_flight) {
        reports_touch(reports, entry->subject, entry->key);
    }
}

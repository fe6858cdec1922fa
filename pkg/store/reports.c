/* An object passes through two lines. Once touched, it waits in the line of its delay. Then its
 * report is weighed against what it shows, and it waits in the line of that urgency. A further
 * touch has it weighed again, and costs it its place only if the urgency changes. */
#include "store/reports.h"

/* Rewordings are written this far apart, over the whole cluster. */
#define REWORDING_INTERVAL (SECOND / 20)

enum {
    SHORT_LINE = 50
};

enum line {
    LINE_NONE,

    /* Delays. */
    LINE_PROMPT, /* lets a gang's pods arrive before each is told that it waits for the others */
    LINE_SLOW,   /* for a busy queue's status, and for retries */

    /* Urgencies. The first two take turns, and each of the others waits for all above it. */
    LINE_FIRST_REASON,
    LINE_NEWS,
    LINE_GRANT, /* nobody waits to read one */
    LINE_REWORDING,

    LINE_COUNT,
};

enum stage {
    STAGE_DELAY,
    STAGE_URGENCY,
    STAGE_COUNT,
};

/* There is one for every waiting pod that does not show its report yet, so it is kept small. */
struct entry {
    GList links[STAGE_COUNT];
    atom key;
    millis due;                 /* the end of its delay */
    uint64_t version;           /* of the cache; a session must have seen that much first */
    const struct report *sent;  /* the last one, which is not repeated */
    uint8_t lines[STAGE_COUNT]; /* enum line */
    bool in_flight;
    bool touched_in_flight;
    enum subject subject;
};

struct reports {
    GHashTable *entries[SUBJECT_COUNT];
    GQueue lines[LINE_COUNT];
    unsigned turn;         /* gains one with each report that is sent */
    millis reworded_until; /* when the rewordings so far would have ended, at their pace */
    const struct transaction *transaction;
    struct outbox *outbox;
};

static void free_entry(gpointer data)
{
    struct entry *entry = data;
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

/* False if it is in that line already, where it keeps its place. */
static bool move(struct reports *reports, struct entry *entry, enum stage stage, enum line line)
{
    if (entry->lines[stage] == line)
        return false;
    if (entry->lines[stage])
        g_queue_unlink(&reports->lines[entry->lines[stage]], &entry->links[stage]);
    entry->lines[stage] = (uint8_t)line;
    entry->links[stage].data = entry;
    if (line)
        g_queue_push_tail_link(&reports->lines[line], &entry->links[stage]);
    return true;
}

static void delay(struct reports *reports, struct entry *entry, enum line line)
{
    entry->due = reports->transaction->now + (line == LINE_SLOW ? SECOND : SECOND / 5);
    reports->outbox->has_grown |= g_queue_is_empty(&reports->lines[line]);
    move(reports, entry, STAGE_DELAY, line);
}

void reports_touch(struct reports *reports, enum subject subject, atom key)
{
    if (reports->transaction->settings.writes_no_status)
        return;
    struct entry *entry = g_hash_table_lookup(reports->entries[subject], key);
    if (!entry) {
        entry = g_new(struct entry, 1);
        *entry = (struct entry){.subject = subject, .key = REF(key)};
        g_hash_table_insert(reports->entries[subject], (gpointer)key, entry);
    }
    if (entry->lines[STAGE_DELAY])
        return;
    entry->version = reports->transaction->version;
    entry->touched_in_flight = entry->in_flight;
    if (!entry->in_flight)
        delay(reports, entry, subject == SUBJECT_QUEUE ? LINE_SLOW : LINE_PROMPT);
}

void reports_forget(struct reports *reports, enum subject subject, atom key)
{
    struct entry *entry = g_hash_table_lookup(reports->entries[subject], key);
    if (!entry)
        return;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        move(reports, entry, stage, LINE_NONE);
    g_hash_table_remove(reports->entries[subject], key);
}

/* NULL if both lines are empty or wait for a session, whose commit wakes the reader. */
static const struct entry *next_to_weigh(struct reports *reports, uint64_t decided_version)
{
    const struct entry *first = NULL;
    for (enum line line = LINE_PROMPT; line <= LINE_SLOW; line++) {
        const struct entry *entry = g_queue_peek_head(&reports->lines[line]);
        if (entry && entry->version <= decided_version && (!first || entry->due < first->due))
            first = entry;
    }
    return first;
}

/* A long line of news is served from both ends, so that what has just happened does not wait for a
 * backlog, and the backlog still drains. */
static const struct entry *next_news(struct reports *reports)
{
    GQueue *firsts = &reports->lines[LINE_FIRST_REASON], *others = &reports->lines[LINE_NEWS];
    GQueue *line = !firsts->head || (others->head && reports->turn & 1) ? others : firsts;
    return line->length > SHORT_LINE && reports->turn & 2 ? g_queue_peek_tail(line)
                                                          : g_queue_peek_head(line);
}

/* A short line may run ahead of the pace, and those that follow it make up for that. */
static millis rewording_due(const struct reports *reports)
{
    millis length = reports->lines[LINE_REWORDING].length;
    return reports->reworded_until - MAX(SHORT_LINE - length, 0) * REWORDING_INTERVAL;
}

bool reports_next(struct reports *reports, uint64_t decided_version, struct report_key *key,
                  millis *due)
{
    millis now = reports->transaction->now;
    const struct entry *entry =
        reports->transaction->is_synced ? next_to_weigh(reports, decided_version) : NULL;
    *due = entry ? entry->due : NEVER;
    if (*due > now)
        entry = next_news(reports) ?: g_queue_peek_head(&reports->lines[LINE_GRANT]);
    if (!entry && reports->lines[LINE_REWORDING].head) {
        *due = MIN(*due, rewording_due(reports));
        entry = *due <= now ? g_queue_peek_head(&reports->lines[LINE_REWORDING]) : NULL;
    }
    if (entry)
        *key = (struct report_key){entry->subject, entry->key};
    return entry != NULL;
}

static enum line condition_urgency(const struct condition *wanted, const struct condition *shown)
{
    if (wanted && (!shown || shown->reason == CONDITION_COUNT))
        return LINE_FIRST_REASON;
    bool has_same_reason = wanted ? wanted->reason == shown->reason : !shown;
    return has_same_reason ? LINE_REWORDING : LINE_NEWS;
}

static enum line group_urgency(const struct group_status *wanted, const struct group_status *shown)
{
    enum line line = condition_urgency(wanted->waiting, shown->waiting);
    bool is_news = wanted->phase != shown->phase || !wanted->degraded != !shown->degraded ||
                   wanted->disruption != shown->disruption ||
                   !wanted->estimate != !shown->estimate || wanted->running != shown->running ||
                   wanted->succeeded != shown->succeeded || wanted->failed != shown->failed ||
                   wanted->successes != shown->successes || wanted->attempts != shown->attempts ||
                   wanted->releases != shown->releases;
    return is_news ? MIN(line, LINE_NEWS) : line;
}

/* `sent`, if not NULL, counts as shown: its echo may be late, or its dialect may have no place for
 * all of it. */
static enum line urgency(const struct report *report, const struct report *sent)
{
    const struct task *task = report->task;
    if (report->queue)
        return LINE_NEWS;
    if (report->group)
        return group_urgency(report->group_status,
                             sent ? sent->group_status : report->group->status);
    if (!report->condition)
        return LINE_GRANT;
    enum line line = condition_urgency(report->condition, sent ? sent->condition : task->reported);
    return !sent && task->wait->nomination != task->wait->reported_nomination ? MIN(line, LINE_NEWS)
                                                                              : line;
}

static bool is_same_object(const struct report *a, const struct report *b)
{
    return b && a->task == b->task && a->group == b->group && a->queue == b->queue;
}

static bool repeats(const struct report *a, const struct report *b)
{
    return b && a->condition == b->condition && a->group_status == b->group_status &&
           a->queue_status == b->queue_status;
}

bool reports_offer(struct reports *reports, struct report_key key, struct report *draft)
{
    struct entry *entry = g_hash_table_lookup(reports->entries[key.subject], key.name);
    const struct report *sent = is_same_object(draft, entry->sent) ? entry->sent : NULL;
    enum line line = repeats(draft, sent) ? LINE_NONE : urgency(draft, sent);
    bool was_delayed = move(reports, entry, STAGE_DELAY, LINE_NONE);
    if (move(reports, entry, STAGE_URGENCY, line) || was_delayed)
        return false;

    move(reports, entry, STAGE_URGENCY, LINE_NONE);
    draft->is_rewording = line == LINE_REWORDING;
    if (draft->is_rewording)
        reports->reworded_until =
            MAX(reports->reworded_until, reports->transaction->now) + REWORDING_INTERVAL;
    reports->turn++;
    entry->in_flight = true;
    ASSIGN(entry->sent, draft);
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
        delay(reports, entry, LINE_SLOW);
    } else if (entry->touched_in_flight) {
        reports_touch(reports, entry->subject, entry->key);
    }
}

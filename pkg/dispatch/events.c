/* Words the Events, and keeps their backlog bounded.
 *
 * An unsent Event is replaced by a newer one with its subject and reason. Those that explain an
 * eviction go first, since the pod will not be there for long, and are bounded apart.
 */
#include "dispatch/events.h"
#include "status/message.h"

enum {
    MAX_BACKLOG = 50000,
    MAX_NOTE_LENGTH = 1000,
    MAX_RETRIES = 6,
};

/* One change to a node can reword every message in the cluster. So rewordings earn one Event in
 * each interval, and can save up a burst. */
#define REWORDING_INTERVAL SECOND
#define REWORDING_BURST 50

static guint hash_write(gconstpointer key)
{
    const struct write *write = key;
    return g_direct_hash(event_subject_uid(write->event));
}

static gboolean writes_coincide(gconstpointer first, gconstpointer second)
{
    const struct write *a = first, *b = second;
    return event_subject_uid(a->event) == event_subject_uid(b->event) &&
           g_str_equal(a->event->reason, b->event->reason);
}

void events_init(struct events *events, struct write_queue *queue)
{
    *events = (struct events){queue, .unsent = g_hash_table_new(hash_write, writes_coincide)};
}

void events_clear(struct events *events)
{
    g_hash_table_unref(events->unsent);
}

static void send_event(struct write *write)
{
    struct reporter *reporter = write->queue->writers.reporter;
    if (g_hash_table_lookup(write->events->unsent, write) == write)
        g_hash_table_remove(write->events->unsent, write);
    reporter->record_event(reporter, write, write->event);
}

static void describe_event(const struct write *write, struct attempt *attempt)
{
    attempt->task = write->event->task;
    attempt->group = write->event->group;
    attempt->queue = write->event->queue;
    attempt->node = write->event->node;
    attempt->detail = write->event->note;
}

static void end_event(struct write *write)
{
    if (write->outcome == OUTCOME_UNKNOWN && write->retries < MAX_RETRIES)
        write_retry(write);
    else
        write->events->dropped += write->outcome != OUTCOME_DONE;
}

static const struct write_type event_type = {.kind = WRITE_ANNOUNCE,
                                             .rank = RANK_EVENT,
                                             .send = send_event,
                                             .describe = describe_event,
                                             .end = end_event};

/* Returns a new reference. */
static atom shorten(atom note)
{
    if (strlen(note) <= MAX_NOTE_LENGTH)
        return REF(note);
    const char *end = NULL;
    g_utf8_validate(note, MAX_NOTE_LENGTH, &end);
    return atom_printf("%.*s", (int)(end - note), note);
}

static bool are_wanted(const struct events *events)
{
    return events->queue->writers.reporter->record_event != NULL;
}

/* Counts the Event as dropped if there is none. */
static bool has_room(struct events *events, enum place place)
{
    const struct write_queue *queue = events->queue;
    bool is_full =
        queue->lanes[RANK_EVENT].queued[place].length + queue->backing_off.length >= MAX_BACKLOG;
    events->dropped += is_full;
    return !is_full;
}

static void record(struct events *events, struct event draft, enum place place)
{
    if (!are_wanted(events))
        return;
    SHARED_AUTO atom note = shorten(draft.note);
    draft.note = note;
    draft.at = events->queue->now;
    struct write fresh = {.type = &event_type, .event = SHARE(&draft), .events = events};
    struct write *unsent = g_hash_table_lookup(events->unsent, &fresh);
    if (unsent)
        HAND_OVER(unsent->event, fresh.event);
    else if (has_room(events, place))
        g_hash_table_add(events->unsent, write_queue_add(events->queue, fresh, place));
    else
        shared_unref(fresh.event);
}

/* A flood of binds leaves as many Events waiting, so each is worded only when it is sent. */
static void word_bind(struct write *write)
{
    const struct task *task = write->task;
    SHARED_AUTO atom note =
        atom_printf("Successfully assigned %s/%s to %s", task->namespace, task->name, task->node);
    struct event event = {
        .task = task, .note = note, .reason = "Scheduled", .action = "Binding", .at = write->since};
    HAND_OVER(write->event, SHARE(&event));
    write->type = &event_type;
    send_event(write);
}

void events_announce_bind(struct events *events, const struct task *task)
{
    static const struct write_type unworded_type = {
        .kind = WRITE_ANNOUNCE, .rank = RANK_EVENT, .send = word_bind};
    if (!are_wanted(events) || !has_room(events, PLACE_LAST))
        return;
    struct write draft = {
        .type = &unworded_type, .task = REF(task), .events = events, .since = events->queue->now};
    write_queue_add(events->queue, draft, PLACE_LAST);
}

void events_announce_eviction(struct events *events, const struct eviction *eviction)
{
    static const struct event kinds[CAUSE_COUNT] = {
        [CAUSE_PREEMPT] = {.reason = "Preempted", .action = "Evicting"},
        [CAUSE_RECLAIM] = {.reason = "Preempted", .action = "Evicting"},
        [CAUSE_RELEASE] = {.reason = "GangReleased", .action = "Deleting", .warning = true},
        [CAUSE_RELEASE_PART] = {.reason = "PartReleased", .action = "Deleting", .warning = true},
        [CAUSE_MOVE] = {.reason = "Moved", .action = "Evicting"},
        [CAUSE_CANCEL] = {.reason = "Cancelled", .action = "Deleting"},
        [CAUSE_OVERRUN] = {.reason = "Overstayed", .action = "Deleting", .warning = true},
    };
    struct event event = kinds[eviction->cause];
    event.task = eviction->task;
    event.note = eviction->why;
    event.evicted_job = task_job_name(eviction->task);
    record(events, event, PLACE_AHEAD);
}

static bool admit_rewording(struct events *events)
{
    millis until = MAX(events->reworded_until, events->queue->now) + REWORDING_INTERVAL;
    if (until > events->queue->now + REWORDING_BURST * REWORDING_INTERVAL)
        return false;
    events->reworded_until = until;
    return true;
}

void events_announce_report(struct events *events, const struct report *report)
{
    if (report->queue)
        return;
    const struct condition *condition =
        report->task ? report->condition : report->group_status->waiting;
    const struct condition *shown =
        report->task ? report->task->reported : report->group->status->waiting;
    if (!condition || conditions_agree(condition, shown) ||
        (report->is_rewording && !admit_rewording(events)))
        return;
    record(events,
           (struct event){.task = report->task,
                          .group = report->group,
                          .note = condition->message,
                          .reason = report->task ? "FailedScheduling" : "Unschedulable",
                          .action = "Scheduling",
                          .warning = true},
           PLACE_LAST);
}

void events_announce_notice(struct events *events, const struct notice *notice)
{
    static const char *const reasons[] = {
        [NOTICE_IGNORED] = "IgnoredFields",   [NOTICE_INVALID] = "Invalid",
        [NOTICE_DEGRADED] = "Degraded",       [NOTICE_LEFT_OVER] = "LeftRunning",
        [NOTICE_FRAGILE] = "FailsIfEvicted",  [NOTICE_TIME_LIMIT] = "TimeLimit",
        [NOTICE_MAINTENANCE] = "Maintenance", [NOTICE_CONFLICT] = "AllocationConflict"};
    record(events,
           (struct event){.task = notice->task,
                          .group = notice->group,
                          .queue = notice->queue,
                          .node = notice->node,
                          .note = notice->note,
                          .reason = reasons[notice->kind],
                          .action = "Scheduling",
                          .warning = true},
           PLACE_LAST);
}

/* Writes status. A report is taken only when it can be sent, so it is never old. */
#include "dispatch/reports.h"

/* No watch shows a change to RBAC or admission rules, so a refused write is retried after this. */
#define REST_AFTER_REFUSAL (30 * SECOND)

static void send_report(struct write *write)
{
    struct reporter *reporter = write->queue->writers.reporter;
    const struct report *report = write->report;
    if (report->task && !report->condition)
        reporter->report_grant(reporter, write, report->task);
    else if (report->task)
        reporter->report_task(reporter, write, report->task, report->condition);
    else if (report->group)
        reporter->report_group(reporter, write, report->group, report->group_status);
    else
        reporter->report_queue(reporter, write, report->queue, report->queue_status);
}

static void describe_report(const struct write *write, struct attempt *attempt)
{
    const struct report *report = write->report;
    const struct condition *condition =
        report->group ? report->group_status->waiting : report->condition;
    attempt->task = report->task;
    attempt->group = report->group;
    attempt->queue = report->queue;
    attempt->detail = condition ? condition->message : NULL;
}

static void hand_back(struct write *write)
{
    cache_end_report(write->queue->cache, write->report, true);
}

/* A stale report needs no retry: the watch brings the newer version, which is reported on anew. */
static void end_report(struct write *write)
{
    if (write->outcome == OUTCOME_REFUSED) {
        write_back_off(write, REST_AFTER_REFUSAL);
        return;
    }
    cache_end_report(write->queue->cache, write->report, write->outcome == OUTCOME_UNKNOWN);
    if (write->outcome == OUTCOME_DONE)
        events_announce_report(write->events, write->report);
}

static const struct write_type report_type = {.kind = WRITE_REPORT,
                                              .rank = RANK_STATUS,
                                              .send = send_report,
                                              .describe = describe_report,
                                              .end = end_report,
                                              .expire = hand_back};

bool report_writes_add_next(struct write_queue *queue, struct events *events, millis *due)
{
    const struct report *report = cache_take_report(queue->cache, due);
    if (report)
        write_queue_add(queue,
                        (struct write){.type = &report_type, .report = report, .events = events},
                        PLACE_LAST);
    return report != NULL;
}

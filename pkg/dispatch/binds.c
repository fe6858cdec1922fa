/* Sends binds in the order of the plan, so that a gang's travel together. binding/binds.c decides
 * whether one is sent again. */
#include "dispatch/binds.h"

static void send_bind(struct write *write)
{
    struct binder *binder = write->queue->writers.binder;
    if (write->outcome != OUTCOME_THROTTLED)
        ASSIGN(write->binds->last_job, write->task->job);
    binder->bind(binder, write, write->task);
}

static void describe_bind(const struct write *write, struct attempt *attempt)
{
    attempt->task = write->task;
    attempt->detail = write->task->node;
}

static void end_bind(struct write *write)
{
    /* A stale bind's pod is gone or going. It backs off until the watch shows that. */
    enum order_result result = write->outcome == OUTCOME_DONE      ? ORDER_ACCEPTED
                               : write->outcome == OUTCOME_UNKNOWN ? ORDER_IN_DOUBT
                                                                   : ORDER_REFUSED;
    cache_end_bind(write->queue->cache, write->task, result, write->message);
    if (result == ORDER_ACCEPTED)
        events_announce_bind(write->binds->events, write->task);
}

static const struct write_type bind_type = {.kind = WRITE_BIND,
                                            .rank = RANK_ORDER,
                                            .send = send_bind,
                                            .describe = describe_bind,
                                            .end = end_bind};

void bind_writes_add(struct bind_writes *binds, const struct task *task)
{
    write_queue_add(binds->queue,
                    (struct write){.type = &bind_type, .task = REF(task), .binds = binds},
                    PLACE_LAST);
}

void bind_writes_wind_down(struct bind_writes *binds)
{
    for (GList *link = binds->queue->lanes[RANK_ORDER].queued[PLACE_LAST].head; link;) {
        struct write *write = link->data;
        link = link->next;
        if (write->type == &bind_type && write->task->job != binds->last_job)
            write_free(write);
    }
}

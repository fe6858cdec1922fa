/* Asks after a pod's controller, and resumes the Jobs that we have suspended. */
#include "dispatch/state.h"

static void send_search(struct dispatch *dispatch, struct write *write)
{
    struct binder *binder = dispatch->writers.binder;
    binder->find_owner(binder, write, write->task);
}

static void describe_search(const struct write *write, struct attempt *attempt)
{
    attempt->task = write->task;
    attempt->detail = write->task->membership->controller_name;
}

/* One that exists may still be deleted before the watch shows it, so the question is repeated. */
static void end_search(struct dispatch *dispatch, struct write *write)
{
    if (cache_end_owner_search(dispatch->cache, write->task, write->outcome == OUTCOME_STALE))
        write_retry(write);
}

void owners_queue_search(struct dispatch *dispatch, const struct task *orphan)
{
    static const struct write_type type = {.kind = WRITE_FIND_OWNER,
                                           .rank = RANK_STATUS,
                                           .send = send_search,
                                           .describe = describe_search,
                                           .end = end_search};
    write_queue(dispatch, (struct write){.type = &type, .task = REF(orphan)}, PLACE_AHEAD);
}

static void send_reset(struct dispatch *dispatch, struct write *write)
{
    struct evictor *evictor = dispatch->writers.evictor;
    evictor->reset_start(evictor, write, write->owner);
}

static void send_resumption(struct dispatch *dispatch, struct write *write)
{
    struct evictor *evictor = dispatch->writers.evictor;
    evictor->resume(evictor, write, write->owner);
}

static void describe_resumption(const struct write *write, struct attempt *attempt)
{
    attempt->owner = write->owner;
}

static void end_resumption(struct dispatch *dispatch, struct write *write)
{
    bool has_failed = write->outcome == OUTCOME_UNKNOWN || write->outcome == OUTCOME_REFUSED;
    if (has_failed && cache_is_suspended(dispatch->cache, write->owner))
        write_retry(write);
}

static const struct write_type resumption_type = {.kind = WRITE_RESUME,
                                                  .rank = RANK_ORDER,
                                                  .send = send_resumption,
                                                  .describe = describe_resumption,
                                                  .end = end_resumption};

static void queue(struct dispatch *dispatch, const struct write_type *type, const struct owner *job)
{
    write_queue(dispatch, (struct write){.type = type, .owner = REF(job)}, PLACE_AHEAD);
}

static void end_reset(struct dispatch *dispatch, struct write *write)
{
    if (write->outcome == OUTCOME_UNKNOWN)
        end_resumption(dispatch, write);
    else
        queue(dispatch, &resumption_type, write->owner);
}

/* The controller gives a resumed Job a new start time. Kubernetes 1.32 to 1.34.1 can refuse that
 * change, and with it every later status of the Job, unless the old time has been cleared. */
void owners_queue_resumption(struct dispatch *dispatch, const struct owner *job)
{
    static const struct write_type reset_type = {.kind = WRITE_RESUME,
                                                 .rank = RANK_ORDER,
                                                 .send = send_reset,
                                                 .describe = describe_resumption,
                                                 .end = end_reset};
    queue(dispatch, job->started && job->is_suspended ? &reset_type : &resumption_type, job);
}

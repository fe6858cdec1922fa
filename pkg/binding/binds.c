/* Orders binds, and learns how they went. */
#include "binding/binds.h"

#include "base/table.h"

#define CONFIRMATION_TIME MINUTE
#define RESEND_DELAY SECOND
/* Twice the time for which an API server works on one request. */
#define DOUBT_TIME (2 * MINUTE)
#define MAX_REFUSAL_BACKOFF MINUTE

void binds_assume(struct binds *binds, struct task *draft, uint64_t session)
{
    draft->assumed = !draft->is_placeholder;
    EDIT(draft->life)->started = binds->transaction->now;
    tasks_store(binds->tasks, draft);
    if (draft->assumed)
        pending_usage_add(&binds->tasks->pending_usage, draft, session);
}

void binds_order(struct binds *binds, atom uid)
{
    const struct pending_pod *entry = pending_usage_find(&binds->tasks->pending_usage, uid);
    if (entry)
        OUTBOX_ADD(binds->outbox, binds, REF(entry->task));
}

void binds_unassume(struct binds *binds, atom uid, const struct reason *refusal, millis least)
{
    struct task *draft = SHARE(tasks_find(binds->tasks, uid));
    HAND_OVER(draft->node, NULL);
    struct task_life *life = EDIT(draft->life);
    HAND_OVER(life->run_note, NULL);
    HAND_OVER(life->grant, NULL);
    HAND_OVER(life->choices, NULL);
    draft->assumed = draft->borrowed = false;
    life->started = 0;
    if (refusal) {
        millis backoff = MIN(SECOND << draft->wait->refusal_count, MAX_REFUSAL_BACKOFF);
        struct task_wait *wait = EDIT(draft->wait);
        ASSIGN(wait->refusal, refusal);
        wait->retry_at = binds->transaction->now + MAX(backoff, least);
        if (backoff < MAX_REFUSAL_BACKOFF)
            wait->refusal_count++;
    }
    if (draft->job)
        lifecycle_lose_bind(jobs_draft(binds->tasks->jobs, draft->job));
    HAND_OVER(draft->job, objects_job_of(binds->tasks->objects, draft));
    transaction_note_change(binds->transaction, true);
    tasks_store(binds->tasks, draft);
}

void binds_end(struct binds *binds, const struct task *task, enum order_result result,
               const char *message)
{
    struct pending_pod *entry = pending_usage_find(&binds->tasks->pending_usage, task->uid);
    if (!entry || entry->task != task)
        return;
    if (result == ORDER_IN_DOUBT) {
        entry->doubt_until = binds->transaction->now + DOUBT_TIME;
        pending_usage_resend_at(&binds->tasks->pending_usage, entry,
                                binds->transaction->now + RESEND_DELAY);
    } else if (result == ORDER_ACCEPTED) {
        entry->is_accepted = true;
        entry->doubt_until = binds->transaction->now + DOUBT_TIME;
        pending_usage_resend_at(&binds->tasks->pending_usage, entry,
                                binds->transaction->now + CONFIRMATION_TIME);
    } else if (entry->doubt_until > binds->transaction->now) {
        pending_usage_resend_at(&binds->tasks->pending_usage, entry, entry->doubt_until);
    } else {
        SHARED_AUTO const struct reason *refusal =
            reason_printf(REASON_BIND_REFUSED, "%s", message);
        binds_unassume(binds, entry->task->uid, refusal, 0);
    }
}

void binds_resend_due(struct binds *binds)
{
    struct task_set overdue =
        pending_usage_take_due(&binds->tasks->pending_usage, binds->transaction->now);
    FOR_EACH_IN_SET (task, overdue)
        binds_order(binds, task->uid);
    SET_CLEAR(overdue);
}

bool binds_are_in_doubt(const struct binds *binds)
{
    FOR_EACH_IN_TABLE (const struct pending_pod, entry, binds->tasks->pending_usage.by_pod)
        if (!entry->is_accepted && entry->doubt_until > binds->transaction->now)
            return true;
    return false;
}

/* Says which jobs fail with another, and how long their reasons may go unrenewed. */
#include "scheduler/cycle/unschedulable.h"

#include "framework/timeline.h"
#include "state/rules.h"

/* Pods that come and go change the reasons all the time, and each change costs writes. A change to
 * the nodes or the queues is rarer, and somebody is waiting to see its effect. */
enum {
    JOBS_PER_SECOND = 20,
    JOBS_PER_SECOND_AFTER_EDIT = 500,
};

/* The labels are in the key only if the pods have rules of their own. Another pod's rule may still
 * repel this gang by a label that its followers lack. */
static bool is_judged_by_labels(struct session *session, const struct job_info *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (!gang->job->key->selects_pods &&
            state_reads_labels(session_state(session), member->task))
            return true;
    return false;
}

/* A longer wait earns a reservation, and the right to reclaim more. */
static bool a_follower_has_waited_longer(const struct job_info *gang)
{
    millis since = 0;
    FOR_EACH_IN_VECTOR (member, gang->pending)
        since = MAX(since, job_waiting_since(gang->job, member->task));
    FOR_EACH_IN_SET (job, gang->class->by_wait) {
        if (job->earliest_wait >= since)
            break;
        if (job_compare_scheduling(job, gang->job) > 0)
            return true;
    }
    return false;
}

bool followers_would_fail(struct session *session, const struct job_info *gang)
{
    return gang->class && SET_SIZE(gang->class->jobs) > 1 && !a_follower_has_waited_longer(gang) &&
           !is_judged_by_labels(session, gang);
}

static bool names_job(const struct reason *reason, const struct job *job)
{
    return reason && (reason->job == job->name || names_job(reason->cause, job) ||
                      names_job(reason->note, job));
}

const struct reason *reason_for_followers(const struct job_info *failed)
{
    const struct reservation_info *reservation = timeline_find(failed);
    return reservation ? reservation->plain_reason : failed->reason;
}

bool follower_inherits_reason(struct job_info *follower, const struct job_info *failed)
{
    const struct reason *reason = reason_for_followers(failed);
    if (names_job(reason, failed->job))
        return false;
    follower->reason = reason;
    return true;
}

/* Specs are interned. One that is freed may leave its address to another, which only delays. */
static uint64_t digest_queues(const struct snapshot *snapshot)
{
    uint64_t digest = 0;
    FOR_EACH_IN_SET (queue, snapshot->queues)
        digest = digest * 31 + (uintptr_t)queue->spec;
    return digest;
}

millis reason_renewal_due(const struct reason_renewal *renewal, const struct snapshot *snapshot)
{
    int64_t count = 0;
    FOR_EACH_IN_SET (queue, snapshot->jobs->queues)
        count += queue->classed_count;
    bool is_edited =
        renewal->nodes != snapshot->state->nodes || renewal->queues != digest_queues(snapshot);
    return renewal->at +
           count * SECOND / (is_edited ? JOBS_PER_SECOND_AFTER_EDIT : JOBS_PER_SECOND);
}

void reason_renewal_note(struct reason_renewal *renewal, const struct snapshot *snapshot)
{
    renewal->at = snapshot->now;
    ASSIGN(renewal->nodes, snapshot->state->nodes);
    renewal->queues = digest_queues(snapshot);
}

/* Finds what each late pod's job must lose: its late pods if it can spare them, and else all. */
#include "scheduler/preemption/overrun.h"

#include "framework/queue_info.h"
#include "framework/surplus.h"
#include "scheduler/preemption/release.h"

/* A pod's clock starts at its bind, before its image is pulled, so it may overrun by a tenth, up to
 * this. */
#define LONGEST_GRACE MINUTE

static bool overruns(struct session *session, const struct job *job, const struct task *task)
{
    millis runtime = job_task_runtime(job, task);
    if (!task_loan(task))
        return false;
    return session_has_reached(session,
                               task->life->started + runtime + MIN(runtime / 10, LONGEST_GRACE));
}

/* Asked of each pod, so that one protected pod does not shield the other late pods. Returns whether
 * the gang could spare all that it lost. */
static bool remove_from(struct session *session, struct job_info *gang, bool only_late,
                        struct release_unit *unit)
{
    bool can_spare = true;
    FOR_EACH_IN_VECTOR (member, gang->active) {
        if (member->status != STATUS_BOUND ||
            (only_late && !overruns(session, gang->job, member->task)) ||
            !release_unit_may_take(session, member, CAUSE_OVERRUN))
            continue;
        can_spare &= member_has_retry(member) &&
                     (member_has_siblings(member) || member->part || gang_can_spare(gang, member));
        release_unit_take(session, unit, member);
    }
    for (size_t i = 0; gang->parts && i < gang->active.count; i++)
        can_spare =
            can_spare && gang_stands(gang) && !member_is_in_torn_part(&gang->active.items[i]);
    return can_spare && (!gang->parts || gang_stands_undivided(gang));
}

/* Whether a Job is beyond its retries, and yet keeps a pod, which its suspension would delete. */
static bool would_fail_a_job(struct job_list gangs)
{
    FOR_EACH_IN_VECTOR (gang, gangs)
        FOR_EACH_IN_VECTOR (member, (*gang)->active)
            if (member->status == STATUS_BOUND && member_needs_suspension(member))
                return true;
    return false;
}

static struct release_unit remove_overruns(struct session *session, struct job_info *gang)
{
    struct release_unit unit = {0};
    gang_list_active(session, gang);
    struct job_list gangs = {.items = &gang, .count = 1};
    if (member_has_siblings(gang->active.items)) {
        if (!siblings_visit(session, gang->active.items))
            return unit;
        gangs = member_siblings(session, session_arena(session), gang->active.items);
    }

    bool can_spare = true;
    FOR_EACH_IN_VECTOR (each, gangs)
        can_spare &= remove_from(session, *each, true, &unit);
    for (size_t i = 0; !can_spare && i < gangs.count; i++)
        remove_from(session, gangs.items[i], false, &unit);
    if (would_fail_a_job(gangs))
        release_unit_return(session, &unit);
    return unit;
}

/* Pods that were deleted with a long grace period are members no longer, but may still overrun. */
static void remove_lingering(struct session *session, struct queue_info *queue,
                             struct release_units *units)
{
    FOR_EACH_IN_SET (job, queue->jobs->lingering)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (task_lingers(task) && task_loan(task))
                PUSH(session_arena(session), *units,
                     remove_overruns(session, job_info_of_lingering(session, queue, job, task)));
}

bool end_overruns(struct request *request)
{
    struct session *session = request->session;
    struct release_units units = {.mark = statement_mark(session)};
    siblings_forget_visits(session);
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        if ((*queue)->jobs)
            remove_lingering(session, *queue, &units);
    FOR_EACH_IN_SET (job, session_snapshot(session)->jobs->borrowers) {
        if (job_first_end(job) > session_now(session)) {
            session_wake_at(session, job_first_end(job));
            break;
        }
        struct job_info *gang = job_info_of(session, queue_info_of(session, job), job);
        if (gang != request->gang && !gang->has_gained)
            PUSH(session_arena(session), units, remove_overruns(session, gang));
    }
    return release_units_use(units, request, CAUSE_OVERRUN);
}

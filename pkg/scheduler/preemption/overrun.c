/* Finds what each overstayer's job must lose: its late pods if it can spare them, and else all. */
#include "scheduler/preemption/overrun.h"

#include "framework/queue_info.h"
#include "scheduler/preemption/release.h"

/* A pod's clock starts at its bind, before its image is pulled, so a tenth is forgiven. */
#define LONGEST_GRACE MINUTE

static bool overstays(struct session *session, const struct job *job, const struct task *task)
{
    millis runtime = job_task_runtime(job, task);
    if (!task_loan(task))
        return false;
    return session_has_reached(session, task->started + runtime + MIN(runtime / 10, LONGEST_GRACE));
}

/* Asked of each pod, so that one protected pod does not shield the others' loans. Returns whether
 * the gang could spare all that it lost. */
static bool remove_from(struct session *session, struct gang *gang, bool only_late,
                        struct forfeit *forfeit)
{
    bool can_spare = true;
    FOR_EACH_IN_VECTOR (member, gang->active) {
        if (member->standing != STATUS_BOUND ||
            (only_late && !overstays(session, gang->job, member->task)) ||
            !forfeit_may_take(session, member, CAUSE_OVERSTAY))
            continue;
        can_spare &=
            member_has_retry(member) && (member_has_kin(member) || gang_can_spare(gang, member));
        forfeit_take(session, forfeit, member);
    }
    return can_spare;
}

/* Whether a Job is beyond its retries, and yet keeps a pod, which its suspension would delete. */
static bool would_fail_a_job(struct gangs gangs)
{
    FOR_EACH_IN_VECTOR (gang, gangs)
        FOR_EACH_IN_VECTOR (member, (*gang)->active)
            if (member->standing == STATUS_BOUND && member_needs_suspension(member))
                return true;
    return false;
}

static struct forfeit remove_overstayers(struct session *session, struct gang *gang)
{
    struct forfeit forfeit = {0};
    gang_list_active(session, gang);
    struct gangs gangs = {.items = &gang, .count = 1};
    if (member_has_kin(gang->active.items)) {
        if (!kin_visit(session, gang->active.items))
            return forfeit;
        gangs = member_kin(session, session_arena(session), gang->active.items);
    }

    bool can_spare = true;
    FOR_EACH_IN_VECTOR (each, gangs)
        can_spare &= remove_from(session, *each, true, &forfeit);
    for (size_t i = 0; !can_spare && i < gangs.count; i++)
        remove_from(session, gangs.items[i], false, &forfeit);
    if (would_fail_a_job(gangs))
        forfeit_return(session, &forfeit);
    return forfeit;
}

/* Pods that were deleted with a long grace period are members no longer, but still on loan. */
static void remove_lingering(struct session *session, struct account *account,
                             struct forfeits *forfeits)
{
    FOR_EACH_IN_SET (job, account->jobs->lingering)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (task_lingers(task) && task_loan(task))
                PUSH(session_arena(session), *forfeits,
                     remove_overstayers(session, gang_of_lingering(session, account, job, task)));
}

bool end_overstays(struct request *request)
{
    struct session *session = request->session;
    struct forfeits forfeits = {.mark = statement_mark(session)};
    kin_forget_visits(session);
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        if ((*account)->jobs)
            remove_lingering(session, *account, &forfeits);
    FOR_EACH_IN_SET (job, session_snapshot(session)->jobs->borrowers) {
        if (job_first_end(job) > session_now(session)) {
            session_wake_at(session, job_first_end(job));
            break;
        }
        struct gang *gang = gang_of(session, account_of_job(session, job), job);
        if (gang != request->gang && !gang->has_gained)
            PUSH(session_arena(session), forfeits, remove_overstayers(session, gang));
    }
    return forfeits_use(forfeits, request, CAUSE_OVERSTAY);
}

/* Stands in for pods that do not exist yet: replacements, and a released gang's next run. */
#include "scheduler/preemption/degraded.h"

#include "framework/surplus.h"
#include "scheduler/placement/pool_choice.h"
#include "scheduler/preemption/next_run.h"
#include "scheduler/preemption/release.h"

void degraded_pipeline_lost(struct session *session, struct job_info *gang)
{
    const struct request pipelining = {.session = session, .view = VIEW_FUTURE};
    FOR_EACH_IN_VECTOR (member, gang->lost)
        if (member->status == STATUS_PENDING)
            request_try_place(
                &pipelining, member,
                node_table_find(session_nodes(session), member->task->wait->nomination));
}

bool degraded_unpipeline_lost(struct session *session, struct job_info *gang)
{
    size_t mark = statement_mark(session);
    FOR_EACH_IN_VECTOR (member, gang->lost)
        if (member->status == STATUS_PIPELINED)
            statement_unplace(session, member);
    return statement_mark(session) > mark;
}

static enum cause cause_for(const struct job_info *gang)
{
    return job_is_degraded(gang->job) ? CAUSE_RELEASE : CAUSE_RELEASE_PART;
}

/* Evicts all of its pods, or all in its broken parts; or none if one is protected. */
static struct release_unit release(struct session *session, struct job_info *gang)
{
    struct release_unit unit = {0};
    struct task_list members = {0};
    enum cause cause = cause_for(gang);
    gang_list_active(session, gang);
    FOR_EACH_IN_VECTOR (member, gang->active) {
        if (cause == CAUSE_RELEASE_PART && !member_is_in_broken_part(member))
            continue;
        if (member->status != STATUS_BOUND || !release_unit_may_take(session, member, cause))
            return unit;
        PUSH(session_arena(session), members, member);
    }
    bool fails_job = false;
    FOR_EACH_IN_VECTOR (member, members) {
        release_unit_take(session, &unit, *member);
        fails_job |= cause == CAUSE_RELEASE_PART && member_needs_suspension(*member);
    }
    if (fails_job)
        release_unit_return(session, &unit);
    return unit;
}

/* A gang whose own turn is still to come may find a place in it. */
static bool is_beyond_repair(const struct job_info *gang)
{
    return gang->is_overdue && !gang->has_gained && gang->pipelined_count == 0 &&
           (gang->reason || !gang->is_repairing);
}

static bool release_for(struct request *request, enum cause cause)
{
    struct session *session = request->session;
    struct release_units units = {.mark = statement_mark(session)};
    FOR_EACH_IN_VECTOR (gang, session_degraded(session))
        if (*gang != request->gang && is_beyond_repair(*gang) && cause_for(*gang) == cause)
            PUSH(session_arena(session), units, release(session, *gang));
    return release_units_use(units, request, cause);
}

bool degraded_release_for(struct request *request)
{
    return release_for(request, CAUSE_RELEASE_PART) || release_for(request, CAUSE_RELEASE);
}

static bool would_start(struct session *session, const struct job_info *gang,
                        struct task_list replaced)
{
    size_t mark = statement_mark(session);
    struct job_info *next = next_run_of(session, gang, replaced);
    /* A whole gang starts again with its minimum alone. */
    bool fits = next_run_place(session, next, next->present > 0 ? replaced : (struct task_list){0});
    statement_roll_back(session, mark);
    return fits;
}

bool degraded_restart(struct session *session, struct job_info *gang)
{
    const struct job *job = gang->job;
    bool is_last_attempt = job_is_degraded(job) && job->spec->max_attempts &&
                           job->history->releases + 1 >= job->spec->max_attempts;
    if (!gang->is_overdue || is_last_attempt)
        return false;
    size_t mark = statement_mark(session);
    struct release_unit unit = release(session, gang);
    if (unit.members.count == 0 || !would_start(session, gang, unit.members)) {
        statement_roll_back(session, mark);
        return false;
    }
    FOR_EACH_IN_VECTOR (member, unit.members)
        PUSH(session_arena(session), gang->victims,
             (struct victim){(*member)->task, job, cause_for(gang), true});
    return true;
}

/* Works out a group's phase, counts and conditions. */
#include "status/group_status.h"

#include "status/message.h"

static enum phase phase_of(const struct job *job)
{
    switch (job->state) {
    case JOB_RUNNING:
        if (job->run->state == RUN_WHOLE)
            return PHASE_RUNNING;
        break;
    case JOB_SUCCEEDED:
        return PHASE_SUCCEEDED;
    case JOB_FAILED:
        return PHASE_FAILED;
    case JOB_CANCELLED:
        return PHASE_CANCELLED;
    case JOB_QUEUED:
        break;
    }
    if (job->group && job->group->is_admitted_by_members &&
        job_member_count(job) + job_unbound_count(job) >= job->minimum)
        return PHASE_ADMITTED;
    return job->admitted && job_needs_admission(job) ? PHASE_ADMITTED : PHASE_PENDING;
}

/* Elastic pods that wait do not make their group unschedulable. */
static const struct reason *group_reason(const struct job *job)
{
    if (job->shut)
        return job->reason;
    if (job_is_finished(job) || (job->state == JOB_RUNNING && !job_is_broken(job)))
        return NULL;
    const struct task *blocked = SET_FIRST(job->tasks[TASK_BLOCKED]);
    return job->reason ?: blocked ? job_task_reason(job, blocked) : job->spec->problem;
}

atom job_degradation(const struct job *job)
{
    if (job->is_left_over)
        return atom_printf(
            "%s \"%s\" has finished, and pods of it run on; they are the first to be "
            "evicted",
            job->history->owner_kind, job->name);
    return atom_printf("the gang was whole, and now has %u of the %u members that it needs",
                       job_member_count(job), job->minimum);
}

const struct group_status *job_status(const struct job *job)
{
    SHARED_AUTO atom degraded = job_is_degraded(job) ? job_degradation(job) : NULL;
    SHARED_AUTO const struct condition *waiting = reason_condition(group_reason(job));
    bool is_disrupted =
        job->was_preempted && job->state == JOB_QUEUED && job->group && job->group->is_native;
    SHARED_AUTO atom disruption =
        is_disrupted ? atom_new("its pods were evicted to make room for another job") : NULL;
    return INTERN(&(struct group_status){
        .waiting = waiting,
        .degraded = degraded,
        .disruption = disruption,
        .successes = job->history->successes,
        .estimate = job->wait->estimate,
        .phase = phase_of(job),
        .running = job->usage->running_count,
        .succeeded = job->history->succeeded,
        .failed = job_count(job, TASK_FAILED),
        .attempts = job->history->attempts,
        .releases = job->history->releases,
    });
}

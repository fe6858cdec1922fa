/* A job is tried only once its minimum exists, and minimums go before elastic pods. */

#include "framework/job_info.h"
#include "plugins/plugins.h"

static const struct reason *missing_role(const struct job *job)
{
    FOR_EACH (role, job->roles) {
        int64_t count = job_role_member_count(job, role->role);
        FOR_EACH_IN_SET (task, job->tasks[TASK_PENDING])
            count += task->role == role->role;
        if (count < role->count)
            return REASON(REASON_TOO_FEW_IN_ROLE, .job = job->name, .name = role->role,
                          .have = count, .want = role->count);
    }
    return NULL;
}

static const struct reason *missing_members(const struct job *job)
{
    uint32_t count = job_member_count(job) + job_count(job, TASK_PENDING);
    if (count >= job->minimum)
        return NULL;
    const struct reason *reason =
        REASON(REASON_TOO_FEW_PODS, .job = job->name, .have = count, .want = job->minimum);
    if (job_count(job, TASK_GATED) > 0)
        HAND_OVER(reason, reason_with_note(reason, REASON(REASON_GATED_PODS,
                                                          .have = job_count(job, TASK_GATED))));
    const struct task *blocked = SET_FIRST(job->tasks[TASK_BLOCKED]);
    if (blocked)
        HAND_OVER(reason, reason_with_note(reason, REASON(REASON_BLOCKED_POD, .name = blocked->name,
                                                          .cause = task_obstacle(blocked))));
    return reason;
}

static const struct reason *job_invalid(const struct job *job)
{
    if (job->wait->backoff_until)
        return REASON(REASON_BACKOFF, .job = job->name);
    return missing_members(job) ?: missing_role(job);
}

static int job_order(struct plugin_context *self G_GNUC_UNUSED, const struct job_info *a,
                     const struct job_info *b)
{
    return COMPARE(a->is_started, b->is_started);
}

const struct plugin gang_plugin = {
    .name = "gang",
    .is_mandatory = true,
    .job_invalid = job_invalid,
    .job_order = job_order,
};

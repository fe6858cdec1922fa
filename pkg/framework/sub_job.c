/* Counts tasks against the minimums of a job's tree. */
#include "framework/sub_job.h"

void sub_jobs_init(struct sub_job *root, struct arena *arena, const struct job *job)
{
    *root =
        (struct sub_job){.minimum = job->minimum,
                         .count = (int64_t)job->history->succeeded + job_count(job, TASK_ACTIVE)};
    FOR_EACH (role, job->roles)
        PUSH(arena, root->children,
             (struct sub_job){.parent = root,
                              .role = role->role,
                              .minimum = role->count,
                              .count = job_role_member_count(job, role->role)});
}

struct sub_job *sub_job_of(struct sub_job *root, const struct task *task)
{
    FOR_EACH_IN_VECTOR (child, root->children)
        if (child->role == task->role)
            return child;
    return root;
}

void sub_job_add(struct sub_job *sub_job, int sign, bool is_pipelined)
{
    for (; sub_job; sub_job = sub_job->parent) {
        sub_job->count += sign;
        sub_job->pipelined += is_pipelined ? sign : 0;
    }
}

static int64_t deficit_below(const struct sub_job *sub_job)
{
    int64_t deficit = 0;
    FOR_EACH_IN_VECTOR (child, sub_job->children)
        deficit += sub_job_deficit(child);
    return deficit;
}

uint32_t sub_job_deficit(const struct sub_job *sub_job)
{
    int64_t below = deficit_below(sub_job);
    return (uint32_t)MIN(MAX(sub_job->minimum - sub_job->count, below), INT32_MAX);
}

bool sub_job_wants(const struct sub_job *sub_job)
{
    while (sub_job && sub_job->minimum - sub_job->count <= deficit_below(sub_job))
        sub_job = sub_job->parent;
    return sub_job != NULL;
}

bool sub_job_is_ready(const struct sub_job *top, bool counts_pipelined)
{
    FOR_EACH_IN_VECTOR (child, top->children)
        if (!sub_job_is_ready(child, counts_pipelined))
            return false;
    return top->count - (counts_pipelined ? 0 : top->pipelined) >= top->minimum;
}

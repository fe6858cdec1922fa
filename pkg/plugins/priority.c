/* Higher priority goes first and is evicted last, among a queue's jobs and among one job's pods. */
#include "framework/job_info.h"
#include "plugins/plugins.h"

static int job_order(struct plugin_context *self G_GNUC_UNUSED, const struct job_info *a,
                     const struct job_info *b)
{
    return COMPARE(b->job->priority, a->job->priority);
}

static int task_order(const struct task *a, const struct task *b)
{
    return COMPARE(b->priority, a->priority);
}

static int victim_order(const struct job *a, const struct job *b)
{
    return COMPARE(a->priority, b->priority);
}

const struct plugin priority_plugin = {
    .name = "priority",
    .job_order = job_order,
    .task_order = task_order,
    .victim_order = victim_order,
};

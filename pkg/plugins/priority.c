/* Higher priority goes first, among jobs and among the pods of one job. */
#include "framework/session.h"
#include "plugins/plugins.h"

static int job_order(struct plugin_context *self G_GNUC_UNUSED, const struct gang *a,
                     const struct gang *b)
{
    return COMPARE(b->job->priority, a->job->priority);
}

static int task_order(const struct task *a, const struct task *b)
{
    return COMPARE(b->priority, a->priority);
}

const struct plugin priority_plugin = {
    .name = "priority",
    .job_order = job_order,
    .task_order = task_order,
};

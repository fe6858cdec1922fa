/* Jobs that declare a shorter run time go first, and those that declare none go last. */
#include "framework/job_info.h"

static int job_order(struct plugin_context *self G_GNUC_UNUSED, const struct job_info *a,
                     const struct job_info *b)
{
    millis left = a->job->spec->max_runtime ?: NEVER;
    millis right = b->job->spec->max_runtime ?: NEVER;
    return COMPARE(left, right);
}

const struct plugin shortest_first_plugin = {
    .name = "shortest-first",
    .job_order = job_order,
};

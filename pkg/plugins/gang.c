/* A job is tried only once its minimum exists, and minimums go before elastic pods. */
#include <inttypes.h>

#include "framework/session.h"
#include "plugins/plugins.h"

static const struct verdict *missing_role(const struct job *job)
{
    FOR_EACH (role, job->roles) {
        int64_t count = job_role_member_count(job, role->role);
        FOR_EACH_IN_SET (task, job->tasks[TASK_PENDING])
            count += task->role == role->role;
        if (count < role->count)
            return verdict_new(REASON_WAITING_FOR_MEMBERS,
                               "job \"%s\" has %" PRId64 " of the %" PRId64
                               " pods that it needs in role \"%s\"",
                               job->name, count, role->count, role->role);
    }
    return NULL;
}

static const struct verdict *missing_members(const struct job *job)
{
    uint32_t count = job_member_count(job) + job_count(job, TASK_PENDING);
    if (count >= job->minimum)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "job \"%s\" has %u of the %u pods that it needs", job->name, count,
                    job->minimum);
    if (job_count(job, TASK_GATED) > 0)
        g_string_append_printf(text, "; %u more have scheduling gates", job_count(job, TASK_GATED));
    const struct task *blocked = SET_FIRST(job->tasks[TASK_BLOCKED]);
    if (blocked)
        g_string_append_printf(text, "; pod \"%s\" cannot be scheduled: %s", blocked->name,
                               task_obstacle(blocked)->message);
    return verdict_new(REASON_WAITING_FOR_MEMBERS, "%s", text->str);
}

static const struct verdict *job_invalid(const struct job *job)
{
    if (job->backoff_until)
        return verdict_new(REASON_WAITING_FOR_MEMBERS,
                           "job \"%s\" was released as broken, and backs off before its next try",
                           job->name);
    return missing_members(job) ?: missing_role(job);
}

static int job_order(struct plugin_context *self G_GNUC_UNUSED, const struct gang *a,
                     const struct gang *b)
{
    return COMPARE(a->is_started, b->is_started);
}

const struct plugin gang_plugin = {
    .name = "gang",
    .is_mandatory = true,
    .job_invalid = job_invalid,
    .job_order = job_order,
};

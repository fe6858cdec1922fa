/* Small services that actions and plugins share. */
#include "framework/session.h"

void session_add_resources(const struct session *session, total *amounts,
                           const struct amount *resources, int times)
{
    const atom *columns = session->nodes->columns;
    FOR_EACH (amount, resources)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            if (columns[column] == amount->name)
                amounts[column] += amount->value * times;
}

int session_compare_queues(struct session *session, const struct account *a,
                           const struct account *b)
{
    int order = 0;
    FOR_EACH_HOOK (plugin, session, queue_order)
        order = order ?: plugin->hooks.queue_order(&plugin->context, a, b);
    return order;
}

int session_compare_jobs(struct session *session, const struct gang *a, const struct gang *b)
{
    int order = COMPARE(a->account->index, b->account->index);
    FOR_EACH_HOOK (plugin, session, job_order)
        order = order ?: plugin->hooks.job_order(&plugin->context, a, b);
    return order ?: job_compare_seniority(a->job, b->job);
}

int session_compare_tasks(const struct session *session, const struct task *a, const struct task *b)
{
    int order = 0;
    FOR_EACH_HOOK (plugin, session, task_order)
        order = order ?: plugin->hooks.task_order(a, b);
    return order ?: task_compare_seniority(a, b);
}

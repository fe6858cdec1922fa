/* `kubectl muster why`: the engine's explanation, or what the scheduler wrote if that is all that
 * the user may read. */
#include "cli/commands.h"
#include "cli/replica.h"
#include "cli/wording.h"
#include "output/insight.h"
#include "status/message.h"

enum {
    MOST_PODS_SHOWN = 5
};

/* What the scheduler wrote that the job's one condition does not say. */
static void describe_rest(struct table *table, const struct job_summary *summary)
{
    const struct job *job = summary->job;
    const struct group_status *status = job->group ? job->group->status : NULL;
    if (status && status->degraded)
        add_fact(table, "Degraded", true, "%s", status->degraded);
    size_t shown = 0;
    FOR_EACH_IN_SET (task, job->tasks[TASK_BLOCKED]) {
        SHARED_AUTO const struct condition *condition =
            REF(task->reported) ?: reason_condition(job_task_reason(job, task));
        if (condition && condition != summary->condition && shown++ < MOST_PODS_SHOWN)
            add_fact(table, "Pod", true, "%s: %s", task->name, condition->message);
    }
    if (job_count(job, TASK_GATED) > 0)
        add_fact(table, "Gated", true, "%u of its pods have scheduling gates",
                 job_count(job, TASK_GATED));
}

bool run_why(struct invocation *invocation, GError **error)
{
    if (g_strv_length(invocation->jobs) != 1)
        return FAIL_WITH(error, STATUS_USAGE, "name one job, or one of its pods");
    REPLICA_AUTO struct replica replica = {0};
    if (!replica_read(&replica, invocation, REACH_FURTHEST, error))
        return false;
    const struct job_summary *found =
        replica_find(&replica, replica_choose(&replica, invocation), invocation->jobs[0], error);
    if (!found)
        return false;

    struct explanation explanation = {.summary = *found};
    bool is_full = replica.engine &&
                   explain_job(replica.engine, &replica.snapshot, found->job->id, &explanation);
    if (invocation_wants(invocation, "json")) {
        print_json(is_full ? explanation_to_json(&explanation) : job_summary_to_json(found));
    } else {
        struct table *table = table_new();
        describe_explanation(table, &explanation, &replica.snapshot);
        describe_rest(table, &explanation.summary);
        table_print(table, stdout);
    }
    arena_clear(&explanation.arena);
    replica_remark_on_gaps(&replica);
    return true;
}

/* Words each obstacle. No text names a time that is left, which would change with every session. */
#include "scheduler/preemption/refusal.h"

#include "base/duration.h"

static void say_amounts(GString *text, const struct session *session, struct obstacle obstacle,
                        const char *between)
{
    atom resource = session->nodes->columns[obstacle.column];
    amount_format(text, resource, amount_rounded(resource, obstacle.used));
    g_string_append_printf(text, " %s%s", resource, between);
    amount_format(text, resource, amount_rounded(resource, obstacle.limit));
}

static void say_share(GString *text, const struct session *session, struct obstacle obstacle)
{
    g_string_append_printf(text, "the job would take queue \"%s\" above its share",
                           obstacle.account->name);
    total guarantee = account_guarantee(obstacle.account, obstacle.column);
    if (guarantee > 0) {
        g_string_append(text, " and its guarantee of ");
        amount_format(text, session->nodes->columns[obstacle.column], guarantee);
    }
    g_string_append(text, "; on the nodes that the job may use, it holds or has reserved ");
    say_amounts(text, session, obstacle, " and deserves ");
}

static void say_of_queue(GString *text, const struct session *session, struct obstacle obstacle)
{
    g_string_append_printf(text, "queue \"%s\" ", obstacle.account->name);
    if (obstacle.code == OBSTACLE_GUARANTEE) {
        g_string_append(text, "may not fall below its guarantee; it holds ");
        say_amounts(text, session, obstacle, " and is guaranteed ");
    } else if (obstacle.code == OBSTACLE_SHORTFALL) {
        g_string_append_printf(text,
                               "would lose more of its share than this job gains; without job "
                               "\"%s/%s\" it would hold ",
                               obstacle.job->namespace, obstacle.job->name);
        obstacle.used = MAX(obstacle.used, 0);
        say_amounts(text, session, obstacle, " and deserve ");
    } else if (obstacle.code == OBSTACLE_MIN_RUNTIME) {
        g_autofree char *span = duration_format(obstacle.account->spec->min_runtime);
        g_string_append_printf(text, "has a minRuntime of %s, and job \"%s/%s\" is younger", span,
                               obstacle.job->namespace, obstacle.job->name);
    } else {
        g_string_append(text, "has reclaimable: false");
    }
}

static void say(GString *text, const struct session *session, struct obstacle obstacle)
{
    static const char *const of_job[OBSTACLE_BUDGET] = {
        [OBSTACLE_RESERVED] = "runs on a node that is reserved for another",
        [OBSTACLE_REFUSED] = "has a pod whose eviction the API server refused",
        [OBSTACLE_SYSTEM] = "is protected by its namespace",
        [OBSTACLE_UNEVICTABLE] = "has a PriorityClass that is not preemptible",
        [OBSTACLE_WORK] = "has more work to lose than this job's wait is worth so far",
        [OBSTACLE_GRACE] = "is larger than this one, which has yet to wait --reclaim-grace",
    };
    if (obstacle.code == OBSTACLE_DESERVED)
        g_string_append(text, "no other queue holds more than its share of what the job lacks");
    else if (obstacle.code == OBSTACLE_NEVER)
        g_string_append(text, "the job has preemptionPolicy: Never");
    else if (obstacle.code == OBSTACLE_SHARE)
        say_share(text, session, obstacle);
    else if (of_job[obstacle.code])
        g_string_append_printf(text, "job \"%s/%s\" %s", obstacle.job->namespace,
                               obstacle.job->name, of_job[obstacle.code]);
    else
        say_of_queue(text, session, obstacle);
}

const struct verdict *refusal_explain(struct session *session, struct refusal *refusal,
                                      const struct verdict *verdict)
{
    /* That a job beyond a limit is beyond its share too goes without saying. */
    if (!refusal || !refusal->obstacle.code ||
        (refusal->obstacle.code == OBSTACLE_SHARE && verdict->reason == REASON_QUEUE_LIMIT))
        return verdict;
    if (refusal->plain == verdict)
        return refusal->extended;
    struct obstacle obstacle = refusal->obstacle;
    const struct verdict *extended;
    if (obstacle.code == OBSTACLE_BUDGET) {
        extended =
            verdict_extend(verdict, "; PodDisruptionBudget \"%s/%s\" allows too few evictions",
                           obstacle.budget->namespace, obstacle.budget->name);
    } else {
        g_autoptr(GString) text = g_string_new(NULL);
        say(text, session, obstacle);
        extended = verdict_extend(verdict, NOTHING_RECLAIMED "%s", text->str);
    }
    refusal->plain = verdict;
    return refusal->extended = KEEP(&session->arena, extended);
}

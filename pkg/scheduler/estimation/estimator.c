/* Alternates between a session and the next thing that happens. */
#include "scheduler/estimation/estimator.h"

#include "framework/session.h"
#include "scheduler/estimation/future.h"
#include "status/message.h"

enum {
    /* After its exact sessions, each waits for the pods that end within a small part of their run
     * time. That makes an estimate late by as much, and the cost nearly independent of the line. */
    MOST_EXACT_SESSIONS = 1000,
    LEAST_EXACT_SESSIONS = 50,
    EXACT_TURNS = 500000, /* a session may give every waiting job one */
    PARTS_OF_A_RUN = 50,
    /* With no pod left to end, a wait may still earn a job the right to reclaim. */
    IDLE_SESSIONS = 16,
};

static size_t count_waiting(const struct snapshot *snapshot)
{
    size_t count = 0;
    FOR_EACH_IN_SET (queue, snapshot->jobs->queues)
        count += SET_SIZE(queue->waiting);
    return count;
}

static bool has_declared_ends(const struct snapshot *snapshot)
{
    return snapshot->jobs->ending.root ||
           node_table_next_maintenance_end(snapshot->state->nodes, snapshot->now) != NEVER;
}

static void note_starts(struct estimate_set *set, const struct plan *plan,
                        const struct snapshot *present, const struct snapshot *after)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct job *job = jobdb_find(after->jobs, decision->job->id);
        if (!job || !job_awaits_start(decision->job) || job_awaits_start(job) ||
            job->state != JOB_RUNNING || !job_awaits_start(jobdb_find(present->jobs, job->id)) ||
            estimate_of(*set, job->id))
            continue;
        SHARED_AUTO const struct estimate *start =
            SHARE(&(struct estimate){job->id, .start = after->now, .place = SET_SIZE(*set)});
        estimate_set_put(set, start);
    }
}

/* The scheduler has another session a second after it has placed pods. That matters only where a
 * reservation has ended or may move. */
static bool needs_follow_up(const struct plan *plan)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (decision->binds.count + decision->nominations.count > 0 &&
            (plan->has_reservations || decision->job->wait->reservation))
            return true;
    return false;
}

/* Returns when time alone would give another plan, or NEVER. */
static millis take_turn(struct engine *engine, struct future *future,
                        const struct snapshot *present, struct estimate_set *set)
{
    struct snapshot copy = snapshot_copy(future_snapshot(future));
    struct plan plan = {0};
    engine_decide_briefly(engine, &copy, &plan);
    future_carry_out(future, &plan);
    note_starts(set, &plan, present, future_snapshot(future));
    millis wake_at = needs_follow_up(&plan) ? copy.now + SECOND : NEVER;
    wake_at = MIN(wake_at, plan.wake_at ?: NEVER);
    plan_clear(&plan);
    snapshot_clear(&copy);
    return wake_at;
}

/* How much of what the waiting pod asks for the job holds on nodes that the pod may use, in pods.
 */
static total amount_in_the_way(const struct snapshot *snapshot, const struct task *waiting,
                               const struct job *job, bool is_anywhere)
{
    total sum = 0;
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        const struct node *node = state_find_node(snapshot->state, task->node);
        const struct node_rules *rules = waiting->shape->node_rules;
        if (!is_anywhere &&
            !(node && node_rules_select(rules, node) && node_rules_tolerate_node(rules, node)))
            continue;
        FOR_EACH (asked, waiting->shape->request)
            if (!g_str_equal(asked->name, RESOURCE_PODS))
                sum +=
                    fraction_of(MIN(resources_get(task->shape->request, asked->name), asked->value),
                                asked->value);
    }
    return sum;
}

/* Of the jobs that are left when all that end have ended. Borrowed from the snapshot. */
static const struct job *most_in_the_way(const struct snapshot *last, const struct job *waiting)
{
    const struct task *task = waiting ? SET_FIRST(waiting->tasks[TASK_PENDING]) : NULL;
    enum condition_reason shown =
        task && waiting->reason ? reason_shown_as(waiting->reason) : CONDITION_COUNT;
    if (shown != CONDITION_UNSCHEDULABLE && shown != CONDITION_RESERVED &&
        shown != CONDITION_QUEUE_LIMIT)
        return NULL;
    const struct job *found = NULL;
    total most = 0;
    FOR_EACH_IN_SET (job, last->jobs->jobs) {
        bool shares_limit = shown == CONDITION_QUEUE_LIMIT && job->queue == waiting->queue;
        total amount = job == waiting ? 0
                                      : amount_in_the_way(last, task, job, shares_limit)
                                            << (shares_limit ? 32 : 0);
        found = amount > most ? job : found;
        most = MAX(most, amount);
    }
    return found;
}

static bool is_answered(const struct estimation *estimation, const struct future *future,
                        struct estimate_set set)
{
    return count_waiting(future_snapshot(future)) == 0 ||
           (estimation->until_job && estimate_of(set, estimation->until_job));
}

struct estimates estimate(struct estimation *estimation, const struct snapshot *present)
{
    struct estimates estimates = {.expires_at = NEVER};
    size_t waiting = count_waiting(present);
    if (waiting == 0 || !(estimation->until_job || has_declared_ends(present)))
        return estimates;
    struct future *future =
        future_new(present, engine_policy(estimation->engine)->gang_repair_timeout);
    size_t exact = CLAMP(EXACT_TURNS / waiting, LEAST_EXACT_SESSIONS, MOST_EXACT_SESSIONS);
    uint32_t idle = 0;

    for (uint32_t sessions = 1;; sessions++) {
        millis wake_at = take_turn(estimation->engine, future, present, &estimates.set);
        estimation->sessions++;
        const struct snapshot *now = future_snapshot(future);
        millis event = future_next_event(future);
        idle = event == NEVER && !has_declared_ends(now) ? idle + 1 : 0;
        if (is_answered(estimation, future, estimates.set) || MIN(event, wake_at) == NEVER ||
            idle > IDLE_SESSIONS)
            break;
        estimates.is_cut_short =
            sessions >= estimation->max_sessions || (estimation->stops && *estimation->stops);
        if (estimates.is_cut_short)
            break;
        bool is_coarse = sessions > exact && future_next_runtime(future) > 0;
        future_advance(future, MAX(is_coarse ? event + future_next_runtime(future) / PARTS_OF_A_RUN
                                             : MIN(event, wake_at),
                                   now->now));
    }
    const struct snapshot *last = future_snapshot(future);
    if (estimation->until_job && !estimates.is_cut_short &&
        !estimate_of(estimates.set, estimation->until_job))
        estimation->unknown_end =
            REF(most_in_the_way(last, jobdb_find(last->jobs, estimation->until_job)));
    estimates.expires_at = estimates.set.root ? future_expiry(future) : NEVER;
    future_free(future);
    return estimates;
}

void estimate_for_cache(struct estimation *estimation, struct cache *cache, millis now)
{
    struct snapshot snapshot = {0};
    if (cache_estimates_due(cache) > now || !cache_peek(cache, &snapshot))
        return;
    struct estimates estimates = estimate(estimation, &snapshot);
    if (!estimation->stops || !*estimation->stops)
        cache_set_estimates(cache, &snapshot, &estimates);
    SET_CLEAR(estimates.set);
    snapshot_clear(&snapshot);
}

/* Compares a decision with what is now known. */
#include "cache/recheck.h"

#include "state/rules.h"

/* Jobs are compared as they were before this plan, since drafts are settled only at its end. */
static bool job_is_as_seen(const struct task_store *tasks, const struct job *seen)
{
    const struct job *job = jobdb_find(tasks->jobs->view, seen->id);
    return job && !job_is_finished(job) && job->state == seen->state && job->spec == seen->spec &&
           job->queue == seen->queue && job->user == seen->user && job->is_held == seen->is_held &&
           job->minimum == seen->minimum && job->priority == seen->priority &&
           job_member_count(job) == job_member_count(seen);
}

static bool task_is_as_seen(const struct task_store *tasks, const struct task *seen)
{
    const struct task *task = tasks_find(tasks, seen->uid);
    return task && task->job == seen->job && task->labels == seen->labels &&
           task_state(task) == task_state(seen) && (task->node || task->shape == seen->shape);
}

static bool has_new_nominee(const struct task_store *tasks, const struct placement *placement)
{
    FOR_EACH_IN_SET (nominee, tasks->new_nominees)
        if (nominee->wait->reported_nomination == placement->node->name &&
            nominee->priority >= placement->task->priority)
            return true;
    return false;
}

static bool placement_is_as_seen(const struct task_store *tasks, const struct placement *placement)
{
    return state_find_node(tasks->state, placement->node->name) == placement->node &&
           task_is_as_seen(tasks, placement->task) && !has_new_nominee(tasks, placement);
}

static bool is_as_seen(const struct task_store *tasks, const struct decision *decision)
{
    if (!job_is_as_seen(tasks, decision->job))
        return false;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        if (!placement_is_as_seen(tasks, bind))
            return false;
    FOR_EACH_IN_VECTOR (nomination, decision->nominations)
        if (!placement_is_as_seen(tasks, nomination))
            return false;
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        if (!task_is_as_seen(tasks, victim->task) ||
            !(task_lingers(victim->task) || job_is_as_seen(tasks, victim->job)))
            return false;
    return true;
}

static struct allocation allocation_of(const struct state *state, const struct placement *placement,
                                       enum task_status status)
{
    return (struct allocation){placement->task, status,
                               node_table_find(state->nodes, placement->node->name),
                               placement->choices};
}

/* Pods that arrived after the snapshot can break this bind's affinity or spread, so check each.
 * Pods that left need no check, because these rules apply only at scheduling time. */
static bool conflicts_with_arrival(const struct recheck *recheck, const struct allocation *bind)
{
    FOR_EACH_IN_SET (arrival, recheck->tasks->arrivals) {
        struct allocation other = state_allocation_of(recheck->state, arrival);
        if (state_conflicts(recheck->state, bind, &other))
            return true;
    }
    return false;
}

/* Adds every bind to the state, or with -1 takes them out. True if each of them passed. */
static bool add_binds(const struct recheck *recheck, const struct decision *decision, int sign)
{
    struct state *state = recheck->state;
    bool pass = sign > 0;
    FOR_EACH_IN_VECTOR (placement, decision->binds) {
        struct allocation bind = allocation_of(state, placement, STATUS_ALLOCATED);
        pass = pass && state_recheck(state, &bind) && !conflicts_with_arrival(recheck, &bind);
        state_add(state, &bind, sign);
        pass = pass && !state_is_overdrawn(state, &bind, VIEW_NOW);
    }
    return pass;
}

static void move_victims(struct state *state, const struct decision *decision,
                         enum task_status from, enum task_status to)
{
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        struct allocation allocation = state_allocation_of(state, victim->task);
        allocation.status = from;
        state_add(state, &allocation, -1);
        allocation.status = to;
        state_add(state, &allocation, 1);
    }
}

static bool has_arrival(const struct task_store *tasks, atom node)
{
    FOR_EACH_IN_SET (arrival, tasks->arrivals)
        if (arrival->node == node)
            return true;
    return false;
}

/* Whether a pod that arrived after the snapshot leaves the preemptor short even once its victims
 * are gone. An overdrawn node alone does not prove that, since the plan may count on the victims of
 * a later decision. */
static bool evicts_in_vain(const struct recheck *recheck, const struct decision *decision)
{
    bool is_in_vain = false;
    for (int sign = 1; decision->victims.count > 0 && sign >= -1; sign -= 2)
        FOR_EACH_IN_VECTOR (placement, decision->nominations) {
            struct allocation nomination =
                allocation_of(recheck->state, placement, STATUS_PIPELINED);
            state_add(recheck->state, &nomination, sign);
            is_in_vain |= sign > 0 &&
                          state_is_overdrawn(recheck->state, &nomination, VIEW_FUTURE) &&
                          has_arrival(recheck->tasks, placement->node->name);
        }
    return is_in_vain;
}

/* If it is true, the state keeps the decision's binds and evictions. */
static bool fits(struct recheck *recheck, const struct decision *decision)
{
    if (decision->binds.count + decision->victims.count == 0)
        return true;
    recheck->state = recheck->state ?: pre_binds_snapshot(recheck->pre_binds);
    bool binds_fit = add_binds(recheck, decision, 1);
    move_victims(recheck->state, decision, STATUS_BOUND, STATUS_RELEASING);
    if (binds_fit && !evicts_in_vain(recheck, decision))
        return true;
    move_victims(recheck->state, decision, STATUS_RELEASING, STATUS_BOUND);
    add_binds(recheck, decision, -1);
    return false;
}

/* Whether it may be right only together with an earlier decision, in a way that fits() cannot see.
 */
static bool may_rely_on_others(const struct recheck *recheck, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        if (state_traits(recheck->tasks->state, bind->task->shape) & SHAPE_DEPENDS_ON_OTHERS)
            return true;
    return decision->victims.count > 0;
}

bool recheck_admits(struct recheck *recheck, const struct decision *decision)
{
    bool holds = !(recheck->dropped > 0 && may_rely_on_others(recheck, decision)) &&
                 is_as_seen(recheck->tasks, decision) &&
                 suspensions_allow(recheck->suspensions, decision) && fits(recheck, decision);
    recheck->dropped += !holds;
    return holds;
}

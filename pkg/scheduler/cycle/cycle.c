/* Which jobs each action gives a turn. */
#include "scheduler/cycle/cycle.h"

#include "actions/admission.h"
#include "scheduler/cycle/pass.h"

#define MAIN_PASS (ACTION_ALLOCATE | ACTION_RECLAIM | ACTION_PREEMPT | ACTION_RESERVE)

/* False if the cycle has run any of these actions already. */
static bool begin(struct cycle *cycle, unsigned actions)
{
    bool is_first = !(cycle->actions_run & actions);
    cycle->actions_run |= actions;
    return is_first;
}

static bool is_best_effort(const struct session *session G_GNUC_UNUSED, const struct job_info *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (!shape_is_best_effort(member->shape_info->shape))
            return false;
    return !gang->min_resources;
}

static bool is_for_main_pass(const struct session *session, const struct job_info *gang)
{
    return !session_has_actions(session, ACTION_BEST_EFFORT) || !is_best_effort(session, gang);
}

static void enqueue(struct cycle *cycle)
{
    if (begin(cycle, ACTION_ENQUEUE))
        admit_jobs(cycle->session);
}

static void run_main_pass(struct cycle *cycle)
{
    if (!session_has_actions(cycle->session, ACTION_ENQUEUE))
        enqueue(cycle);
    if (begin(cycle, MAIN_PASS))
        pass_run(cycle, session_has_actions(cycle->session, ACTION_ALLOCATE), is_for_main_pass);
}

static void run_best_effort_pass(struct cycle *cycle)
{
    if (begin(cycle, ACTION_BEST_EFFORT))
        pass_run(cycle, true, is_best_effort);
}

const struct action enqueue_action = {"enqueue", enqueue, ACTION_ENQUEUE};
const struct action allocate_action = {"allocate", run_main_pass, ACTION_ALLOCATE};
const struct action reclaim_action = {"reclaim", run_main_pass, ACTION_RECLAIM};
const struct action preempt_action = {"preempt", run_main_pass, ACTION_PREEMPT};
const struct action reserve_action = {"reserve", run_main_pass, ACTION_RESERVE};
const struct action best_effort_action = {"backfill", run_best_effort_pass, ACTION_BEST_EFFORT};

void cycle_run(struct session *session)
{
    struct cycle cycle = {.session = session};
    const struct policy *policy = session_policy(session);
    for (size_t i = 0; i < policy->action_count; i++)
        policy->actions[i]->execute(&cycle);
    reserve_lift_all(session);
}

/* The rules that depend on what has been evicted so far: shares, surplus and budgets. */
#include "actions/victims.h"

void candidate_remove(struct session *session, const struct candidate *candidate)
{
    if (candidate->standing == STANDING_HELD)
        statement_unplace(session, candidate->member);
    else
        statement_move(session, candidate->member, STANDING_EVICTED, candidate->node);
}

void candidate_restore(struct session *session, const struct candidate *candidate)
{
    statement_move(session, candidate->member, candidate->standing, candidate->node);
}

bool hunt_may_reclaim(const struct hunt *hunt, const struct account *account, uint32_t column)
{
    if (!hunt->stays_within[column])
        return false;
    FOR_EACH_HOOK (plugin, hunt->request->session, is_above_share)
        if (plugin->hooks.is_above_share(account, column))
            return true;
    return false;
}

static bool frees_an_excess(const struct hunt *hunt, const struct member *member, const bool *lacks)
{
    if (hunt->excess != NOWHERE && lacks[hunt->excess])
        return false;
    FOR_EACH_IN_VECTOR (charge, member->footprint->charges)
        if (lacks[charge->column] && hunt_may_reclaim(hunt, member->gang->account, charge->column))
            return true;
    return false;
}

static bool rebalances(const struct hunt *hunt, const struct member *member)
{
    FOR_EACH_HOOK (plugin, hunt->request->session, rebalances)
        if (plugin->hooks.rebalances(&plugin->context, hunt->goal, member))
            return true;
    return false;
}

/* Much work is not thrown away for a little before the little has waited. */
static bool must_be_patient(const struct hunt *hunt, const struct gang *victim, const bool *lacks)
{
    struct session *session = hunt->request->session;
    const struct job *job = hunt->request->gang->job;
    millis due = job->waiting_since + session->policy->reserve_after;
    if (victim->job->priority < job->priority || due <= session->now)
        return false;
    for (uint32_t column = 0; column < session->nodes->column_count; column++)
        if (lacks[column] && victim->allocated[column] > hunt->goal[column]) {
            session_wake_at(session, due);
            return true;
        }
    return false;
}

static bool budgets_allow(struct hunt *hunt, const struct candidate *first, size_t count)
{
    const struct budget *obstacle = NULL;
    for (int sign = -1; sign <= 1; sign += 2)
        for (const struct candidate *candidate = first; candidate < first + count; candidate++) {
            struct allowance *allowance = candidate->member->allowance;
            if (!allowance || !candidate_is_present(candidate))
                continue;
            allowance->left += sign;
            obstacle = allowance->left < 0 ? allowance->budget : obstacle;
        }
    hunt->obstacle = hunt->obstacle ?: obstacle;
    hunt->request->session->effort += (int64_t)count;
    return !obstacle;
}

static bool may_take_whole(struct hunt *hunt, const struct target *target, const bool *lacks)
{
    return target->may_go_whole && !target->is_equal &&
           !(target->cause == CAUSE_RECLAIM && must_be_patient(hunt, target->gang, lacks)) &&
           (!target->has_budget ||
            budgets_allow(hunt, target->candidates.items, target->candidates.count));
}

static void take_one(struct hunt *hunt, struct candidate *candidate, bool is_trial)
{
    candidate_remove(hunt->request->session, candidate);
    if (!is_trial)
        PUSH(&hunt->arena, hunt->taken, candidate);
}

bool hunt_take(struct hunt *hunt, struct candidate *candidate, const bool *lacks, bool is_trial)
{
    struct target *target = candidate->target;
    if (is_trial && target->doomed_in == hunt->trial) {
        take_one(hunt, candidate, true);
        return true;
    }
    if (target->cause == CAUSE_RECLAIM && !frees_an_excess(hunt, candidate->member, lacks))
        return false;
    if (gang_can_spare(target->gang, candidate->member)) {
        if ((target->is_equal && !rebalances(hunt, candidate->member)) ||
            !budgets_allow(hunt, candidate, 1))
            return false;
        take_one(hunt, candidate, is_trial);
        return true;
    }
    if (!may_take_whole(hunt, target, lacks))
        return false;
    target->doomed_in = is_trial ? hunt->trial : 0;
    take_one(hunt, candidate, is_trial);
    if (!is_trial)
        FOR_EACH_IN_VECTOR (fellow, target->candidates)
            if (candidate_is_present(fellow))
                take_one(hunt, fellow, false);
    return true;
}

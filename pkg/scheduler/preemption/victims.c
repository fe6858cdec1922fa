/* The rules that depend on what has been evicted so far: shares, surplus and budgets. */
#include "scheduler/preemption/victims.h"

#include "framework/min_resources.h"
#include "framework/shares.h"

void candidate_remove(struct session *session, const struct candidate *candidate)
{
    if (candidate->standing == STATUS_PIPELINED)
        statement_unplace(session, candidate->member);
    else
        statement_move(session, candidate->member, STATUS_RELEASING, candidate->node);
}

void candidate_restore(struct session *session, const struct candidate *candidate)
{
    statement_move(session, candidate->member, candidate->standing, candidate->node);
}

bool candidate_is_elastic(const struct candidate *candidate)
{
    const struct target *target = candidate->target;
    const struct member *member = candidate->member;
    return !member->is_lost && member_has_retry(member) &&
           (target->spans_jobs ? !target->is_equal : gang_can_spare(target->gang, member));
}

bool candidate_leaves_rest(const struct candidate *candidate)
{
    const struct gang *gang = candidate->target->gang;
    return !member_needs_suspension(candidate->member) &&
           (candidate->target->spans_jobs ||
            (gang->present > 0 && gang_deficit(gang) == 0 && gang->kinds_evicted == 0));
}

/* What the queue gets back if the whole target goes. */
static total held_by(const struct target *target, uint32_t column)
{
    if (!target->spans_jobs)
        return gang_usage(target->gang, column);
    total held = 0;
    FOR_EACH_IN_VECTOR (candidate, target->candidates)
        held += gang_usage(candidate->member->gang, column);
    return held;
}

bool hunt_is_clear(struct hunt *hunt, struct obstacle obstacle)
{
    if (obstacle.until)
        session_wake_at(hunt->request->session, obstacle.until);
    obstacle_note(&hunt->obstacle, obstacle);
    return !obstacle.code;
}

static bool may_reclaim(struct hunt *hunt, const struct member *preemptor, const bool *lacks,
                        const struct candidate *candidate, bool is_whole)
{
    const struct member *victim = candidate->member;
    const struct request *request = hunt->request;
    const struct gang *gang = request->gang;
    for (uint32_t column = 0; column < session_column_count(request->session); column++) {
        total rest = hunt->unclaimed_goal[column] - gang->allocated[column];
        /* A stand-in may ask for more than the first choice did. */
        rest = MAX(rest, preemptor ? footprint_charge(preemptor->footprint, column) : 0);
        hunt->rest[column] = limits_rise(gang, column, rest);
        hunt->freed[column] = is_whole ? held_by(candidate->target, column)
                                       : footprint_charge(victim->footprint, column);
    }
    const struct reclaim reclaim = {.request = &hunt->share,
                                    .rest = hunt->rest,
                                    .goal = hunt->goal,
                                    .preemptor = preemptor,
                                    .lacks = lacks,
                                    .victim = victim,
                                    .freed = hunt->freed,
                                    .is_whole = is_whole || candidate->target->spans_jobs};
    session_add_effort(request->session, 1);
    return hunt_is_clear(hunt, share_reclaimable(request->session, &reclaim));
}

static bool rebalances(const struct hunt *hunt, const struct member *member)
{
    FOR_EACH_HOOK (plugin, hunt->request->session, rebalances)
        if (plugin->hooks.rebalances(&plugin->context, hunt->goal, member))
            return true;
    return false;
}

static bool budgets_allow(struct hunt *hunt, const struct candidate *first, size_t count)
{
    if (!first->target->has_budget ||
        (hunt->overrides_budgets && first->target->cause == CAUSE_RECLAIM))
        return true;
    const struct budget *spent = NULL;
    for (int sign = -1; sign <= 1; sign += 2)
        for (const struct candidate *candidate = first; candidate < first + count; candidate++) {
            struct allowance *allowance = candidate->member->allowance;
            if (!allowance || !candidate_is_present(candidate))
                continue;
            allowance->left += sign;
            spent = allowance->left < 0 ? allowance->budget : spent;
        }
    session_add_effort(hunt->request->session, (int64_t)count);
    hunt->met_budget |= spent && first->target->cause == CAUSE_RECLAIM;
    return !spent || hunt_is_clear(hunt, (struct obstacle){REASON_VICTIM_PDB, .budget = spent});
}

static void take_one(struct hunt *hunt, struct candidate *candidate, bool is_trial)
{
    candidate_remove(hunt->request->session, candidate);
    if (!is_trial)
        PUSH(&hunt->arena, hunt->taken, candidate);
}

/* A reclaim may rest on a guarantee that the queue is within only because of its own victims. They
 * must then not be spared beyond that guarantee. */
static void keep_within_guarantees(struct hunt *hunt, const struct account *donor)
{
    const struct account *leaf = hunt->request->gang->account;
    for (const struct account *queue = leaf; !account_is_below(donor, queue); queue = queue->parent)
        for (uint32_t column = 0; column < session_column_count(hunt->request->session); column++) {
            total left = account_guarantee(queue, column) - queue->used[VIEW_FUTURE][column];
            if (hunt->share.amounts[column] > 0 && left > 0 && left >= hunt->rest[column])
                hunt->ceiling[column] =
                    MIN(hunt->ceiling[column], leaf->used[VIEW_FUTURE][column] + left);
        }
}

bool hunt_take(struct hunt *hunt, struct candidate *candidate, const struct member *preemptor,
               const bool *lacks, bool is_trial)
{
    struct target *target = candidate->target;
    if (is_trial && target->doomed_in == hunt->trial) {
        take_one(hunt, candidate, true);
        return true;
    }
    bool is_whole = !candidate_is_elastic(candidate);
    if (target->cause == CAUSE_RECLAIM &&
        !(may_reclaim(hunt, preemptor, lacks, candidate, is_whole) &&
          (!is_whole || hunt_is_clear(hunt, target->protection))))
        return false;
    if (target->cause == CAUSE_RECLAIM && hunt->ceiling && !is_trial)
        keep_within_guarantees(hunt, target->gang->account);
    if (!is_whole) {
        if ((target->is_equal && !rebalances(hunt, candidate->member)) ||
            !budgets_allow(hunt, candidate, 1))
            return false;
        take_one(hunt, candidate, is_trial);
        return true;
    }
    if (target->protection.code || target->is_equal ||
        !budgets_allow(hunt, target->candidates.items, target->candidates.count))
        return false;
    target->doomed_in = is_trial ? hunt->trial : 0;
    take_one(hunt, candidate, is_trial);
    if (!is_trial)
        FOR_EACH_IN_VECTOR (fellow, target->candidates)
            if (candidate_is_present(fellow))
                take_one(hunt, fellow, false);
    return true;
}

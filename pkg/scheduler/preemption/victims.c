/* The rules that depend on what has been evicted so far: shares, surplus and budgets. */
#include "scheduler/preemption/victims.h"

#include "framework/min_resources.h"
#include "framework/shares.h"
#include "framework/timeline.h"

int cost_compare(struct cost a, struct cost b)
{
    int order = COMPARE(a.level, b.level);
    order = order ?: COMPARE(a.priority_cost + a.work, b.priority_cost + b.work);
    return order ?: COMPARE(a.pods, b.pods);
}

void candidate_remove(struct session *session, const struct candidate *candidate)
{
    if (candidate->status == STATUS_PIPELINED)
        statement_unplace(session, candidate->member);
    else
        statement_move(session, candidate->member, STATUS_RELEASING, candidate->node);
}

void candidate_restore(struct session *session, const struct candidate *candidate)
{
    statement_move(session, candidate->member, candidate->status, candidate->node);
}

/* Some candidates of one victim job, of which not all need be present. */
struct loss {
    enum {
        LOSS_POD,
        LOSS_PART,
        LOSS_JOB
    } kind;
    struct candidate *pod;
    const struct candidate_list *part;
};

static size_t loss_count(struct loss loss)
{
    return loss.kind == LOSS_POD    ? 1
           : loss.kind == LOSS_PART ? loss.part->count
                                    : loss.pod->victim_job->candidates.count;
}

static struct candidate *loss_at(struct loss loss, size_t index)
{
    return loss.kind == LOSS_POD    ? loss.pod
           : loss.kind == LOSS_PART ? loss.part->items[index]
                                    : &loss.pod->victim_job->candidates.items[index];
}

/* A part goes alone only if none of its pods is protected, and their Job can bear the failures. */
static bool may_lose_part(const struct candidate *candidate, const struct job_part *part)
{
    const struct victim_job *victim_job = candidate->victim_job;
    const struct job_retries *retries = candidate->member->retries;
    int64_t present = 0;
    int64_t failures = 0;
    FOR_EACH_IN_VECTOR (member, gang_part_info(victim_job->gang, part)->members)
        present += member_is_present(*member);
    FOR_EACH_IN_VECTOR (fellow, victim_job->by_part[part->index]) {
        const struct task_info *member = (*fellow)->member;
        if (!candidate_is_present(*fellow))
            continue;
        if (!member_has_retry(member))
            return false;
        present--;
        failures += retries && member->retries == retries ? member_retry_cost(member) : 0;
    }
    return present == 0 && (!retries || failures <= retries->retries.left);
}

static struct loss loss_of(const struct candidate *candidate)
{
    const struct victim_job *victim_job = candidate->victim_job;
    const struct task_info *member = candidate->member;
    struct loss loss = {LOSS_JOB, .pod = (struct candidate *)candidate};
    if (member->is_lost || !member_has_retry(member) ||
        !(victim_job->spans_jobs ? !victim_job->is_equal
                                 : gang_can_spare(victim_job->gang, member)))
        return loss;
    const struct job_part *part = victim_job->by_part ? member_part_at_stake(member) : NULL;
    loss.kind = !part ? LOSS_POD : may_lose_part(candidate, part) ? LOSS_PART : LOSS_JOB;
    loss.part = part ? &victim_job->by_part[part->index] : NULL;
    return loss;
}

struct cost candidate_marginal_cost(const struct candidate *candidate)
{
    struct loss loss = loss_of(candidate);
    if (loss.kind != LOSS_PART)
        return loss.kind == LOSS_POD ? candidate->cost : candidate->victim_job->cost;
    struct cost cost = {0};
    FOR_EACH_IN_VECTOR (fellow, *loss.part)
        if (candidate_is_present(*fellow))
            cost_add(&cost, (*fellow)->cost);
    return cost;
}

struct cost candidates_least_cost(struct candidate *const *candidates, size_t count)
{
    const struct cost *least = &candidates[0]->cost;
    for (size_t i = 1; i < count; i++)
        least = cost_compare(candidates[i]->cost, *least) < 0 ? &candidates[i]->cost : least;
    return *least;
}

bool victim_job_is_current(const struct victim_search *search, const struct victim_job *victim_job)
{
    const struct job_info *gang = victim_job->gang;
    const struct job_info *preemptor = search->request->gang;
    if (search->is_move || gang->queue != preemptor->queue || gang->has_gained ||
        gang->job->priority >= preemptor->job->priority || victim_job->is_equal ||
        victim_job->protection.code || gang->present != victim_job->candidates.count)
        return false;
    FOR_EACH_IN_VECTOR (candidate, victim_job->candidates)
        if (!candidate_is_present(candidate) ||
            timeline_reserves(search->request->session, candidate->node))
            return false;
    return true;
}

bool candidate_leaves_rest(const struct candidate *candidate)
{
    const struct job_info *gang = candidate->victim_job->gang;
    return !member_needs_suspension(candidate->member) &&
           (candidate->victim_job->spans_jobs ||
            (gang->present > 0 && gang_deficit(gang) == 0 && gang->kinds_evicted == 0));
}

/* What the queue gets back. */
static total usage_of(struct loss loss, uint32_t column)
{
    const struct victim_job *victim_job = loss.pod->victim_job;
    if (loss.kind == LOSS_JOB && !victim_job->spans_jobs)
        return gang_usage(victim_job->gang, column);
    total used = 0;
    for (size_t i = 0; i < loss_count(loss); i++) {
        const struct candidate *candidate = loss_at(loss, i);
        if (loss.kind == LOSS_JOB)
            used += gang_usage(candidate->member->gang, column);
        else if (candidate_is_present(candidate))
            used += shape_info_charge(candidate->member->shape_info, column);
    }
    return used;
}

bool search_is_clear(struct victim_search *search, struct obstacle obstacle)
{
    if (obstacle.until)
        session_wake_at(search->request->session, obstacle.until);
    obstacle_note(&search->obstacle, obstacle);
    return !obstacle.code;
}

static bool may_reclaim(struct victim_search *search, const struct task_info *preemptor,
                        const bool *lacks, struct loss loss)
{
    const struct task_info *victim = loss.pod->member;
    const struct request *request = search->request;
    const struct job_info *gang = request->gang;
    for (uint32_t column = 0; column < session_column_count(request->session); column++) {
        total rest = search->pods_goal[column] - gang->allocated[column];
        /* A stand-in may ask for more than the first choice did. */
        rest = MAX(rest, preemptor ? shape_info_charge(preemptor->shape_info, column) : 0);
        search->rest[column] = limits_rise(gang, column, rest);
        search->freed[column] = usage_of(loss, column);
    }
    const struct reclaim reclaim = {.request = &search->share,
                                    .rest = search->rest,
                                    .goal = search->goal,
                                    .preemptor = preemptor,
                                    .lacks = lacks,
                                    .victim = victim,
                                    .freed = search->freed,
                                    .is_whole =
                                        loss.kind == LOSS_JOB || loss.pod->victim_job->spans_jobs};
    session_add_effort(request->session, 1);
    return search_is_clear(search, share_reclaimable(request->session, &reclaim));
}

static bool rebalances(const struct victim_search *search, const struct task_info *member)
{
    FOR_EACH_HOOK (plugin, search->request->session, rebalances)
        if (plugin->hooks.rebalances(&plugin->context, search->goal, member))
            return true;
    return false;
}

static bool pdbs_allow(struct victim_search *search, struct loss loss)
{
    const struct candidate *first = loss.pod;
    size_t count = loss_count(loss);
    if (!first->victim_job->has_pdb ||
        (search->overrides_pdbs && first->victim_job->cause == CAUSE_RECLAIM))
        return true;
    const struct pdb *spent = NULL;
    for (int sign = -1; sign <= 1; sign += 2)
        for (size_t i = 0; i < count; i++) {
            const struct candidate *candidate = loss_at(loss, i);
            struct pdb_info *pdb_info = candidate->member->pdb_info;
            if (!pdb_info || !candidate_is_present(candidate))
                continue;
            pdb_info->disruptions_allowed += sign;
            spent = pdb_info->disruptions_allowed < 0 ? pdb_info->pdb : spent;
        }
    session_add_effort(search->request->session, (int64_t)count);
    search->met_pdb |= spent && first->victim_job->cause == CAUSE_RECLAIM;
    return !spent || search_is_clear(search, (struct obstacle){REASON_VICTIM_PDB, .pdb = spent});
}

static void take_one(struct victim_search *search, struct candidate *candidate, bool is_trial)
{
    candidate_remove(search->request->session, candidate);
    candidate->next_taken = NULL;
    if (!is_trial)
        PUSH(&search->arena, search->taken, candidate);
}

/* A reclaim may rest on a guarantee that the queue is within only because of its own victims. They
 * must then not be spared beyond that guarantee. */
static void keep_within_guarantees(struct victim_search *search,
                                   const struct queue_info *victim_queue)
{
    const struct queue_info *leaf = search->request->gang->queue;
    for (const struct queue_info *queue = leaf; !queue_is_below(victim_queue, queue);
         queue = queue->parent)
        for (uint32_t column = 0; column < session_column_count(search->request->session);
             column++) {
            total left = queue_guarantee(queue, column) - queue->quota.used[VIEW_FUTURE][column];
            if (search->share.amounts[column] > 0 && left > 0 && left >= search->rest[column])
                search->ceiling[column] =
                    MIN(search->ceiling[column], leaf->quota.used[VIEW_FUTURE][column] + left);
        }
}

bool search_take(struct victim_search *search, struct candidate *candidate,
                 const struct task_info *preemptor, const bool *lacks, bool is_trial)
{
    struct victim_job *victim_job = candidate->victim_job;
    if (is_trial && victim_job->doomed_in == search->trial) {
        take_one(search, candidate, true);
        return true;
    }
    struct loss loss = loss_of(candidate);
    bool is_whole = loss.kind == LOSS_JOB;
    if (victim_job->cause == CAUSE_RECLAIM &&
        !(may_reclaim(search, preemptor, lacks, loss) &&
          (!is_whole || search_is_clear(search, victim_job->protection))))
        return false;
    if (victim_job->cause == CAUSE_RECLAIM && search->ceiling && !is_trial)
        keep_within_guarantees(search, victim_job->gang->queue);
    if ((is_whole && victim_job->protection.code) ||
        (victim_job->is_equal &&
         (loss.kind != LOSS_POD || !rebalances(search, candidate->member))) ||
        !pdbs_allow(search, loss))
        return false;

    if (is_whole)
        victim_job->doomed_in = is_trial ? search->trial : 0;
    take_one(search, candidate, is_trial);
    for (size_t i = 0; !(is_whole && is_trial) && i < loss_count(loss); i++) {
        struct candidate *fellow = loss_at(loss, i);
        if (!candidate_is_present(fellow))
            continue;
        take_one(search, fellow, is_trial);
        fellow->next_taken = candidate->next_taken;
        candidate->next_taken = fellow;
    }
    return true;
}

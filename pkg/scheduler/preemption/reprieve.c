/* A victim is spared if the request is still met with it back in place. */
#include "scheduler/preemption/reprieve.h"

#include "scheduler/placement/placement.h"
#include "scheduler/placement/pool_choice.h"
#include "state/rules.h"

/* Up to this size, a gang of unequal pods is placed afresh for each victim. */
enum {
    MAX_REARRANGED = 32
};

struct reprieve {
    struct request *request;
    struct session *session;
    struct scope scope;
    bool has_filters; /* that heed other jobs */
    bool has_layout;  /* so a member that cannot move alone may move with the others */
    bool is_review;
};

static bool is_overdrawn(const struct session *session, const struct task_info *member)
{
    const struct allocation allocation = member_allocation(member);
    return state_is_overdrawn(session_state(session), &allocation, VIEW_FUTURE);
}

/* Moves only the members that are in the way, and asks no filter about the others. */
static bool make_way(const struct reprieve *reprieve, const struct candidate *victim)
{
    struct request *request = reprieve->request;
    if (victim->node == NOWHERE || !is_overdrawn(reprieve->session, victim->member))
        return true;
    for (size_t i = request->members.count; i-- > 0;) {
        struct task_info *member = request->members.items[i];
        if (member->node != victim->node || !is_overdrawn(reprieve->session, member))
            continue;
        statement_unplace(reprieve->session, member);
        if (!place_member(request, member, reprieve->scope))
            return false;
    }
    return true;
}

static bool rearrange(const struct reprieve *reprieve, struct candidate *const *victims,
                      size_t count)
{
    struct request *request = reprieve->request;
    bool has_room = true;
    for (size_t i = 0; i < count && has_room; i++)
        has_room = make_way(reprieve, victims[i]);
    if (has_room && !reprieve->has_filters)
        return true;
    if (has_room) {
        g_autofree uint32_t *nodes = request_nodes(request);
        if (request_place_again(request, nodes))
            return true;
    } else if ((request->is_uniform && !reprieve->has_filters && !reprieve->has_layout) ||
               request->needed > MAX_REARRANGED) {
        return false;
    }
    request_unplace(request);
    if (!reprieve->scope.nodes && domains_to_choose_from(request, true))
        return place_request(request);
    return place_anyhow(request, reprieve->scope);
}

/* A stand-in may ask for a resource that the first choice does not. */
static bool is_within_limits(const struct request *request)
{
    if (request_is_rigid(request))
        return limits_are_met(request->session, request->gang, request->amounts);
    g_autofree total *amounts = g_new0(total, session_column_count(request->session));
    FOR_EACH_IN_VECTOR (member, request->members)
        if ((*member)->node != NOWHERE)
            shape_info_add((*member)->shape_info, amounts);
    return limits_are_met(request->session, request->gang, amounts);
}

/* The limits are asked twice, since an overdrawn node hides what it takes from the cluster's sums.
 */
static bool is_still_met(const struct reprieve *reprieve, struct candidate *const *victims,
                         size_t count)
{
    return is_within_limits(reprieve->request) && rearrange(reprieve, victims, count) &&
           is_within_limits(reprieve->request);
}

/* Whether pods that are back in place take room or a share that has gone to a third job. */
static bool crowd_others(const struct reprieve *reprieve, struct candidate *const *victims,
                         size_t count)
{
    g_autofree total *amounts = g_new0(total, session_column_count(reprieve->session));
    for (size_t i = 0; i < count; i++) {
        if (victims[i]->node != NOWHERE &&
            (is_overdrawn(reprieve->session, victims[i]->member) ||
             min_resources_are_overdrawn_on(reprieve->session, victims[i]->node)))
            return true;
        shape_info_add(victims[i]->member->shape_info, amounts);
    }
    return !limits_are_met(reprieve->session, victims[0]->victim_job->gang, amounts);
}

static bool try_to_reprieve(const struct reprieve *reprieve, struct candidate *const *victims,
                            size_t count)
{
    size_t mark = statement_mark(reprieve->session);
    for (size_t i = 0; i < count; i++)
        candidate_restore(reprieve->session, victims[i]);
    if (is_still_met(reprieve, victims, count) &&
        !(reprieve->is_review && crowd_others(reprieve, victims, count)))
        return true;
    statement_roll_back(reprieve->session, mark);
    return false;
}

static bool may_stay_in_part(const struct victim_job *victim_job)
{
    FOR_EACH_IN_VECTOR (candidate, victim_job->candidates)
        if (member_needs_suspension(candidate->member))
            return false;
    return victim_job->spans_jobs || gang_stands_undivided(victim_job->gang);
}

/* Tries those of the victims that are still gone and within the part. */
static void reprieve_within(const struct reprieve *reprieve, const struct candidate_list *within)
{
    g_autofree struct candidate **gone = g_new(struct candidate *, within->count + 1);
    size_t count = 0;
    FOR_EACH_IN_VECTOR (candidate, *within)
        if ((*candidate)->is_victim && !candidate_is_present(*candidate))
            gone[count++] = *candidate;
    size_t mark = statement_mark(reprieve->session);
    if (count == 0 || !try_to_reprieve(reprieve, gone, count))
        return;
    for (size_t i = 0; i < count; i++)
        if (member_is_in_torn_part(gone[i]->member)) {
            statement_roll_back(reprieve->session, mark);
            return;
        }
}

/* Whole parts first, the outer ones before those within them, and then single pods. */
static void reprieve_some(const struct reprieve *reprieve, struct candidate *const *victims,
                          size_t count)
{
    const struct victim_job *victim_job = victims[0]->victim_job;
    for (size_t i = 0; i < count; i++)
        victims[i]->is_victim = true;
    for (size_t index = 1; victim_job->by_part && index < victim_job->gang->parts->list.count;
         index++)
        reprieve_within(reprieve, &victim_job->by_part[index]);
    for (size_t i = 0; i < count; i++) {
        struct candidate *victim = victims[i];
        const struct job_part *part = victim->member->part;
        if (!part || !part->parent || part_is_ready(part, PARTS_RUNNING))
            reprieve_within(reprieve, &(struct candidate_list){&victim, 1, 1});
        victim->is_victim = false;
    }
}

static void reprieve_victim_job(const struct reprieve *reprieve, struct candidate *const *victims,
                                size_t count)
{
    const struct victim_job *victim_job = victims[0]->victim_job;
    const struct job_info *gang = victim_job->gang;
    size_t mark = statement_mark(reprieve->session);
    if (victim_job->is_beyond_review)
        return;
    if (try_to_reprieve(reprieve, victims, count)) {
        /* Another job may have taken the rest of the gang. */
        if (reprieve->is_review && count < gang->active.count &&
            (!may_stay_in_part(victim_job) || member_is_in_torn_part(victims[0]->member)))
            statement_roll_back(reprieve->session, mark);
        return;
    }
    if (count == 1 || (!victim_job->spans_jobs &&
                       gang->present + count + gang->job->history->succeeded <= gang->job->minimum))
        return;

    reprieve_some(reprieve, victims, count);
    if (!may_stay_in_part(victim_job))
        statement_roll_back(reprieve->session, mark);
}

/* Within a gang, candidates lie in the order in which it loses them. */
static int dearest_first(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    return cost_compare(b->victim_job->cost, a->victim_job->cost)
               ?: COMPARE(b->victim_job->index, a->victim_job->index) ?: COMPARE(b, a);
}

static void drop_present(struct victim_search *search)
{
    size_t kept = 0;
    FOR_EACH_IN_VECTOR (candidate, search->taken)
        if (!candidate_is_present(*candidate))
            search->taken.items[kept++] = *candidate;
    search->taken.count = kept;
}

void reprieve_victims(struct victim_search *search, struct scope scope)
{
    struct request *request = search->request;
    struct reprieve reprieve = {.request = request,
                                .session = request->session,
                                .scope = scope,
                                .is_review = search->is_review};
    FOR_EACH_IN_VECTOR (member, request->members)
        reprieve.has_filters =
            reprieve.has_filters ||
            pre_filter_run(reprieve.session, *member, VIEW_FUTURE).heeds_other_jobs;
    reprieve.has_layout = request->gang->parts || request->gang->job->spec->required_topology;
    /* A victim that is put back has its minResources kept again, which a filter enforces. */
    FOR_EACH_IN_VECTOR (victim, search->taken)
        reprieve.has_filters |= (*victim)->member->gang->min_resources != NULL;

    SORT(search->taken, dearest_first);
    struct candidate *const *victims = search->taken.items;
    for (size_t first = 0, end = 0; first < search->taken.count; first = end) {
        while (end < search->taken.count && victims[end]->victim_job == victims[first]->victim_job)
            end++;
        reprieve_victim_job(&reprieve, victims + first, end - first);
    }
    drop_present(search);
}

static bool member_minds_others(const struct task_info *member)
{
    return member->shape_info->traits & (SHAPE_DEPENDS_ON_OTHERS | SHAPE_NEEDS_WHOLE_NODE);
}

void review_prepare(struct victim_search *search, struct session *session)
{
    FOR_EACH_IN_VECTOR (member, session_moved(session))
        if (member_minds_others(*member))
            PUSH(session_arena(session), search->with_rules, *member);
}

/* Whether a hard rule between pods might cost another job its place, were the victim to stay. The
 * request's own pods are placed again, so the filters judge those. */
static bool disturbs_others(const struct victim_search *search, const struct task_info *victim)
{
    const struct request *request = search->request;
    const struct session *session = request->session;
    const struct allocation other = member_allocation(victim);
    const struct task_list others =
        member_minds_others(victim) ? session_moved(session) : search->with_rules;
    FOR_EACH_IN_VECTOR (entry, others) {
        const struct allocation moved = member_allocation(*entry);
        if (moved.status == STATUS_PIPELINED && (*entry)->gang != request->gang &&
            (state_conflicts(session_state(session), &moved, &other) ||
             (moved.node == other.node &&
              state_rivalry(session_state(session), moved.task, other.task) == RIVALRY_CERTAIN)))
            return true;
    }
    return false;
}

static bool is_beyond_review(const struct victim_search *search,
                             const struct victim_job *victim_job)
{
    const struct task_info *first = victim_job->candidates.items->member;
    bool is_shared = member_has_siblings(first) && member_needs_suspension(first);
    if (is_shared || victim_job->cause == CAUSE_MOVE ||
        (search->request->gang->has_shed && victim_job->cause == CAUSE_PREEMPT))
        return true;
    FOR_EACH_IN_VECTOR (candidate, victim_job->candidates)
        if (disturbs_others(search, candidate->member))
            return true;
    return false;
}

void review_victims(struct victim_search *search)
{
    search_recall(search);
    FOR_EACH_IN_VECTOR (victim_job, search->victim_jobs)
        (*victim_job)->is_beyond_review = is_beyond_review(search, *victim_job);
    search->is_review = true;
    reprieve_victims(search, (struct scope){0});
    search->is_review = false;
}

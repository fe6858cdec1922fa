/* A victim is spared if the request is still met with it back in place. */
#include "scheduler/preemption/reprieve.h"

#include "scheduler/placement/placement.h"
#include "state/rules.h"

/* Up to this size, a gang of unequal pods is placed afresh for each victim. */
enum {
    MAX_REARRANGED = 32
};

struct sparing {
    struct request *request;
    struct session *session;
    struct scope scope;
    bool has_filters;
    bool is_review;
};

static bool is_overdrawn(const struct session *session, const struct member *member)
{
    const struct allocation allocation = member_allocation(member);
    return state_is_overdrawn(session_state(session), &allocation, VIEW_FUTURE);
}

/* Moves only the members that are in the way, and asks no filter about the others. */
static bool make_way(const struct sparing *sparing, const struct candidate *victim)
{
    struct request *request = sparing->request;
    if (victim->node == NOWHERE || !is_overdrawn(sparing->session, victim->member))
        return true;
    for (size_t i = request->members.count; i-- > 0;) {
        struct member *member = request->members.items[i];
        if (member->node != victim->node || !is_overdrawn(sparing->session, member))
            continue;
        statement_unplace(sparing->session, member);
        if (!place_member(request, member, sparing->scope))
            return false;
    }
    return true;
}

static bool rearrange(const struct sparing *sparing, struct candidate *const *victims, size_t count)
{
    struct request *request = sparing->request;
    bool has_room = true;
    for (size_t i = 0; i < count && has_room; i++)
        has_room = make_way(sparing, victims[i]);
    if (has_room && !sparing->has_filters)
        return true;
    if (has_room) {
        g_autofree uint32_t *nodes = request_nodes(request);
        if (request_reseat(request, nodes))
            return true;
    } else if ((request->is_uniform && !sparing->has_filters) || request->needed > MAX_REARRANGED) {
        return false;
    }
    request_unseat(request);
    return place_whole(request, sparing->scope);
}

/* A stand-in may ask for a resource that the first choice does not. */
static bool is_within_limits(const struct request *request)
{
    if (request_is_rigid(request))
        return limits_hold(request->session, request->gang, request->amounts);
    g_autofree total *amounts = g_new0(total, session_column_count(request->session));
    FOR_EACH_IN_VECTOR (member, request->members)
        if ((*member)->node != NOWHERE)
            footprint_add((*member)->footprint, amounts);
    return limits_hold(request->session, request->gang, amounts);
}

/* The limits are asked twice, since an overdrawn node hides what it takes from the cluster's sums.
 */
static bool is_still_met(const struct sparing *sparing, struct candidate *const *victims,
                         size_t count)
{
    return is_within_limits(sparing->request) && rearrange(sparing, victims, count) &&
           is_within_limits(sparing->request);
}

/* Whether pods that are back in place take room or a share that has gone to a third job. */
static bool crowd_others(const struct sparing *sparing, struct candidate *const *victims,
                         size_t count)
{
    g_autofree total *amounts = g_new0(total, session_column_count(sparing->session));
    for (size_t i = 0; i < count; i++) {
        if (victims[i]->node != NOWHERE &&
            (is_overdrawn(sparing->session, victims[i]->member) ||
             claims_are_overdrawn_on(sparing->session, victims[i]->node)))
            return true;
        footprint_add(victims[i]->member->footprint, amounts);
    }
    return !limits_hold(sparing->session, victims[0]->target->gang, amounts);
}

static bool try_to_spare(const struct sparing *sparing, struct candidate *const *victims,
                         size_t count)
{
    size_t mark = statement_mark(sparing->session);
    for (size_t i = 0; i < count; i++)
        candidate_restore(sparing->session, victims[i]);
    if (is_still_met(sparing, victims, count) &&
        !(sparing->is_review && crowd_others(sparing, victims, count)))
        return true;
    statement_roll_back(sparing->session, mark);
    return false;
}

static bool may_stay_in_part(const struct target *target)
{
    FOR_EACH_IN_VECTOR (candidate, target->candidates)
        if (member_needs_suspension(candidate->member))
            return false;
    return target->spans_jobs || gang_stands(target->gang, NULL);
}

static void spare_of_one_gang(const struct sparing *sparing, struct candidate *const *victims,
                              size_t count)
{
    const struct target *target = victims[0]->target;
    const struct gang *gang = target->gang;
    size_t mark = statement_mark(sparing->session);
    if (target->is_beyond_review)
        return;
    if (try_to_spare(sparing, victims, count)) {
        /* Another job may have taken the rest of the gang. */
        if (sparing->is_review && count < gang->active.count && !may_stay_in_part(target))
            statement_roll_back(sparing->session, mark);
        return;
    }
    if (count == 1 ||
        (!target->spans_jobs && gang->present + count + gang->job->succeeded <= gang->job->minimum))
        return;

    for (size_t i = 0; i < count; i++)
        try_to_spare(sparing, &victims[i], 1);
    if (!may_stay_in_part(target))
        statement_roll_back(sparing->session, mark);
}

/* Within a gang, candidates lie in the order in which it loses them. */
static int dearest_first(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    return price_compare(b->target->price, a->target->price)
               ?: COMPARE(b->target->index, a->target->index) ?: COMPARE(b, a);
}

static void drop_present(struct hunt *hunt)
{
    size_t kept = 0;
    FOR_EACH_IN_VECTOR (candidate, hunt->taken)
        if (!candidate_is_present(*candidate))
            hunt->taken.items[kept++] = *candidate;
    hunt->taken.count = kept;
}

void spare_victims(struct hunt *hunt, struct scope scope)
{
    struct request *request = hunt->request;
    struct sparing sparing = {.request = request,
                              .session = request->session,
                              .scope = scope,
                              .is_review = hunt->is_review};
    FOR_EACH_IN_VECTOR (member, request->members)
        sparing.has_filters =
            sparing.has_filters || probe_new(sparing.session, *member, VIEW_FUTURE).filters;
    /* A victim that is put back brings its claim with it, and a filter for that. */
    FOR_EACH_IN_VECTOR (victim, hunt->taken)
        sparing.has_filters |= (*victim)->member->gang->floor != NULL;

    SORT(hunt->taken, dearest_first);
    struct candidate *const *victims = hunt->taken.items;
    for (size_t first = 0, end = 0; first < hunt->taken.count; first = end) {
        while (end < hunt->taken.count && victims[end]->target == victims[first]->target)
            end++;
        spare_of_one_gang(&sparing, victims + first, end - first);
    }
    drop_present(hunt);
}

/* Whether a hard rule between pods might cost another job its place, were the victim to stay. The
 * request's own pods are placed again, so the filters judge those. */
static bool disturbs_others(const struct request *request, const struct member *victim)
{
    const struct session *session = request->session;
    const struct allocation other = member_allocation(victim);
    FOR_EACH_IN_VECTOR (entry, session_moved(session)) {
        const struct allocation placed = member_allocation(*entry);
        if (placed.status == STATUS_PIPELINED && (*entry)->gang != request->gang &&
            (state_conflicts(session_state(session), &placed, &other) ||
             (placed.node == other.node &&
              state_rivalry(session_state(session), placed.task, other.task) == RIVALRY_CERTAIN)))
            return true;
    }
    return false;
}

static bool is_beyond_review(const struct hunt *hunt, const struct target *target)
{
    const struct member *first = target->candidates.items->member;
    bool is_shared = member_has_kin(first) && member_needs_suspension(first);
    if (is_shared || (hunt->request->gang->has_shed && target->cause == CAUSE_PREEMPT))
        return true;
    FOR_EACH_IN_VECTOR (candidate, target->candidates)
        if (disturbs_others(hunt->request, candidate->member))
            return true;
    return false;
}

void review_victims(struct hunt *hunt)
{
    hunt_recall(hunt);
    FOR_EACH_IN_VECTOR (target, hunt->targets)
        (*target)->is_beyond_review = is_beyond_review(hunt, *target);
    hunt->is_review = true;
    spare_victims(hunt, (struct scope){0});
    hunt->is_review = false;
}

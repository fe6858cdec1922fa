/* Greedy placement, which is exact for equal pods, and what is tried after it for unequal ones. */
#include "scheduler/placement/placement.h"

#include "scheduler/placement/backtracking.h"

/* Each member that the filters refuse everywhere has cost a look at every node. After this many
 * looks in one round, the rest of its shape are taken to fare no better. */
enum {
    MAX_FRUITLESS_LOOKS = 1 << 18
};

enum {
    MAX_PROMOTIONS = 4
};

enum placing {
    PLACED,
    OVER_LIMIT,
    NO_ROOM,
    FILTERED,
};

static enum placing place_best(struct request *request, struct task_info *member,
                               struct scope scope)
{
    if (limits_check_member(request->session, member, request->view).exists)
        return OVER_LIMIT;
    struct pre_filter pre_filter = pre_filter_run(request->session, member, request->view);
    uint32_t node = ranking_best(&pre_filter, scope);
    if (node != NOWHERE) {
        request_place(request, member, node);
        return PLACED;
    }
    bool is_filtered = pre_filter.filters && ranking_has_room(&pre_filter, scope);
    request->met_filter |= is_filtered;
    return is_filtered ? FILTERED : NO_ROOM;
}

bool place_member(struct request *request, struct task_info *member, struct scope scope)
{
    return place_best(request, member, scope) == PLACED;
}

/* The members that a filter has refused in one round, and that others could make way for. */
struct refused {
    struct task_info *const *next; /* NULL until there is one */
    size_t looks;
};

/* Asks again for those that lie before `end`, until one is still refused. A spread constraint lets
 * only so many pods follow the one just placed, and a smaller member would take their place. */
static void retry(struct request *request, struct scope scope, struct refused *refused,
                  struct task_info *const *end)
{
    if (!refused->next || refused->looks > MAX_FRUITLESS_LOOKS)
        return;
    for (; refused->next < end; refused->next++)
        if (request_wants(request, *refused->next) &&
            place_best(request, *refused->next, scope) == FILTERED) {
            refused->looks += scope_size(request->session, scope);
            return;
        }
    refused->next = NULL;
}

/* True if another round may get further: a filter refused one member, and a later one was placed.
 */
static bool place_round(struct request *request, struct scope scope, struct misfit *misfit)
{
    const struct shape_info *hopeless = NULL;
    size_t looks = 0;
    struct refused refused = {0};
    bool may_get_further = false;
    *misfit = (struct misfit){0};
    FOR_EACH_IN_VECTOR (member, request->members) {
        if ((*member)->shape_info == hopeless || !request_wants(request, *member))
            continue;
        enum placing placing = place_best(request, *member, scope);
        if (placing == PLACED) {
            may_get_further |= looks > 0;
            retry(request, scope, &refused, member);
            if (request_is_met(request))
                return false;
            continue;
        }
        if (!misfit->member || misfit->member->status != STATUS_PENDING)
            *misfit = (struct misfit){
                *member, limits_check_member(request->session, *member, request->view)};
        if (placing != FILTERED && request_is_rigid(request))
            return false;
        if (placing == FILTERED && !refused.next && !request->is_uniform &&
            ((*member)->shape_info->traits & SHAPE_DEPENDS_ON_OTHERS))
            refused.next = member;
        looks += placing == FILTERED ? scope_size(request->session, scope) : 0;
        if (placing != FILTERED || looks > MAX_FRUITLESS_LOOKS)
            hopeless = (*member)->shape_info;
    }
    return may_get_further;
}

bool place_greedily(struct request *request, struct scope scope, struct misfit *misfit)
{
    struct misfit ignored;
    while (!request_is_met(request) && place_round(request, scope, misfit ?: &ignored))
        continue;
    return request_is_met(request);
}

static int smallest_first(const void *left, const void *right)
{
    const struct task_info *a = *(const struct task_info *const *)left;
    const struct task_info *b = *(const struct task_info *const *)right;
    return COMPARE(a->shape_info->size, b->shape_info->size)
               ?: COMPARE(a->kind, b->kind) ?: COMPARE(a, b);
}

static bool place_smallest_first(struct request *request, struct scope scope)
{
    size_t size = request->members.count * sizeof *request->members.items;
    g_autofree struct task_info **members = g_memdup2(request->members.items, size);
    struct request reordered = *request;
    reordered.members.items = members;
    SORT(reordered.members, smallest_first);
    return place_greedily(&reordered, scope, NULL);
}

/* Moves the members that have volumes and no place to the front. False if they are there. */
static bool promote_misfits(struct request *request)
{
    struct task_info **members = request->members.items;
    g_autofree struct task_info **others = g_new(struct task_info *, request->needed);
    size_t promoted = 0;
    size_t other_count = 0;
    bool has_changed = false;
    for (size_t i = 0; i < request->needed; i++) {
        if (members[i]->status == STATUS_PENDING && task_has_claims(members[i]->task)) {
            has_changed |= other_count > 0;
            members[promoted++] = members[i];
        } else {
            others[other_count++] = members[i];
        }
    }
    for (size_t i = 0; i < other_count; i++)
        members[promoted + i] = others[i];
    return has_changed;
}

/* Members of one shape differ by their volumes, so one that could go anywhere may have taken the
 * only node of another. Carries on from the greedy placement that failed, which began at `mark`. */
static bool place_misfits_first(struct request *request, struct scope scope, size_t mark)
{
    size_t size = request->members.count * sizeof *request->members.items;
    g_autofree struct task_info **members = g_memdup2(request->members.items, size);
    struct request reordered = *request;
    reordered.members.items = members;
    for (int round = 0; round < MAX_PROMOTIONS && promote_misfits(&reordered); round++) {
        statement_roll_back(request->session, mark);
        if (place_greedily(&reordered, scope, NULL))
            return true;
    }
    return false;
}

bool place_whole(struct request *request, struct scope scope)
{
    size_t mark = statement_mark(request->session);
    if (place_greedily(request, scope, NULL))
        return true;
    bool got_anywhere = statement_mark(request->session) > mark;
    if (request->met_filter && place_misfits_first(request, scope, mark))
        return true;
    statement_roll_back(request->session, mark);
    if (!got_anywhere || (request->is_uniform && !request->met_filter))
        return false;
    if (place_by_backtracking(request, scope))
        return true;
    if (!request_is_rigid(request) && place_smallest_first(request, scope))
        return true;
    statement_roll_back(request->session, mark);
    return false;
}

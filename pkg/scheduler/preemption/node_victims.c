/* Node costs come from trial evictions, so the filters judge a node with its victims gone. They go
 * stale as other nodes are cleared, and are checked again only when they reach the front. */
#include "scheduler/preemption/node_victims.h"

#include "base/heap.h"
#include "scheduler/placement/placement.h"

struct node_cost {
    struct cost cost;
    uint32_t order; /* of its last victim */
    uint32_t node;
};

static int node_cost_compare(struct node_cost a, struct node_cost b)
{
    return cost_compare(a.cost, b.cost) ?: COMPARE(a.order, b.order);
}

DEFINE_HEAP(node_costs, struct node_cost, node_cost_compare);

struct node_victims {
    struct victim_search *search;
    struct session *session;
    struct candidate **candidates; /* node after node, each node's cheapest first */
    uint32_t *starts;              /* by node, with one more entry for the end */
    bool *lacks;                   /* by column: on the node at hand */
    bool *lacked;                  /* on any node so far */
    struct node_costs node_costs;
    VECTOR(struct candidate *) chosen; /* the victims of the latest node cost */
    VECTOR(struct candidate *) postponed;
    size_t members_left;
};

struct node_victims *node_victims_new(struct victim_search *search)
{
    struct arena *arena = &search->arena;
    struct session *session = search->request->session;
    uint32_t node_count = session_node_count(session);
    struct node_victims *node_victims = ARENA_NEW(arena, struct node_victims, 1);
    *node_victims = (struct node_victims){
        .search = search,
        .session = session,
        .candidates = ARENA_NEW(arena, struct candidate *, search->candidates.count),
        .starts = ARENA_NEW(arena, uint32_t, node_count + 2),
        .lacks = ARENA_NEW(arena, bool, session_column_count(session)),
        .lacked = ARENA_NEW(arena, bool, session_column_count(session)),
    };
    FOR_EACH_IN_VECTOR (candidate, search->candidates)
        node_victims->starts[(*candidate)->node + 2]++;
    for (uint32_t node = 0; node < node_count; node++)
        node_victims->starts[node + 2] += node_victims->starts[node + 1];
    FOR_EACH_IN_VECTOR (candidate, search->candidates)
        node_victims->candidates[node_victims->starts[(*candidate)->node + 1]++] = *candidate;
    return node_victims;
}

static bool has_candidates(const struct node_victims *node_victims, uint32_t node)
{
    return node_victims->starts[node] != node_victims->starts[node + 1];
}

bool node_victims_exist_in(const struct node_victims *node_victims, struct scope scope)
{
    for (uint32_t i = 0; i < scope_size(node_victims->session, scope); i++)
        if (has_candidates(node_victims, scope_node(scope, i)))
            return true;
    return false;
}

/* Whether the node would have the room with every candidate gone. */
static bool could_be_cleared(const struct node_victims *node_victims, struct shape_info *shape_info,
                             uint32_t node)
{
    if (!has_candidates(node_victims, node) ||
        !shape_info_fits(node_victims->session, shape_info, node, VIEW_EMPTY))
        return false;
    FOR_EACH_IN_VECTOR (charge, shape_info->charges) {
        total room = session_idle(node_victims->session, VIEW_FUTURE, charge->column, node);
        for (uint32_t i = node_victims->starts[node];
             i < node_victims->starts[node + 1] && room < charge->amount; i++)
            if (candidate_is_present(node_victims->candidates[i]))
                room += shape_info_charge(node_victims->candidates[i]->member->shape_info,
                                          charge->column);
        if (room < charge->amount)
            return false;
    }
    return true;
}

/* Takes the candidate if that could help the member onto its node. */
static bool take_for(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                     struct candidate *candidate, bool is_trial)
{
    if (!candidate_is_present(candidate))
        return false;
    bool helps = false;
    memset(node_victims->lacks, 0,
           session_column_count(node_victims->session) * sizeof *node_victims->lacks);
    FOR_EACH_IN_VECTOR (charge, pre_filter->member->shape_info->charges) {
        bool lacks = session_idle(node_victims->session, VIEW_FUTURE, charge->column,
                                  candidate->node) < charge->amount;
        node_victims->lacks[charge->column] = lacks;
        node_victims->lacked[charge->column] |= lacks;
        helps |= lacks && shape_info_charge(candidate->member->shape_info, charge->column) > 0;
    }
    return (helps || filter_node(pre_filter, candidate->node)) &&
           search_take(node_victims->search, candidate, pre_filter->member, node_victims->lacks,
                       is_trial);
}

/* Puts back, the dearest first, each chosen victim that the member can do without. */
static void reprieve(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                     uint32_t node)
{
    for (size_t i = node_victims->chosen.count - 1; i-- > 0;) {
        size_t mark = statement_mark(node_victims->session);
        candidate_restore(node_victims->session, node_victims->chosen.items[i]);
        if (!fits_node(pre_filter, node))
            statement_roll_back(node_victims->session, mark);
    }
    size_t kept = 0;
    FOR_EACH_IN_VECTOR (candidate, node_victims->chosen)
        if (!candidate_is_present(*candidate))
            node_victims->chosen.items[kept++] = *candidate;
    node_victims->chosen.count = kept;
}

/* A whole gang frees room for later members too, so they share its cost. */
static struct cost cost_of_chosen(const struct node_victims *node_victims,
                                  const struct task_info *member)
{
    struct cost sum = {0};
    total size = member->shape_info->size;
    FOR_EACH_IN_VECTOR (candidate, node_victims->chosen) {
        struct victim_job *victim_job = (*candidate)->victim_job;
        if (candidate_leaves_rest(*candidate)) {
            cost_add(&sum, (*candidate)->cost);
        } else if (victim_job->costed_in != node_victims->search->trial) {
            victim_job->costed_in = node_victims->search->trial;
            struct cost cost = victim_job->cost;
            total useful = MIN(victim_job->size, size * node_victims->members_left);
            cost.work = useful > size ? cost.work * size / useful : cost.work;
            cost_add(&sum, cost);
        }
    }
    return sum;
}

/* Whether the member fits once the candidate is gone. */
static bool choose(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                   struct candidate *candidate)
{
    if (!take_for(node_victims, pre_filter, candidate, true))
        return false;
    PUSH(&node_victims->search->arena, node_victims->chosen, candidate);
    return fits_node(pre_filter, candidate->node);
}

/* Takes the node's candidates, the cheapest first, until the member fits. Once a job has lost all
 * that it can spare, its next pod costs the whole job, and waits until the others cost more. */
static bool choose_victims(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                           uint32_t node)
{
    struct candidate *const *next = node_victims->candidates + node_victims->starts[node];
    struct candidate *const *end = node_victims->candidates + node_victims->starts[node + 1];
    node_victims->chosen.count = node_victims->postponed.count = 0;
    for (size_t resumed = 0; next < end || resumed < node_victims->postponed.count;) {
        struct candidate *late =
            resumed < node_victims->postponed.count ? node_victims->postponed.items[resumed] : NULL;
        if (late &&
            (next == end || cost_compare(late->victim_job->cost, (*next)->marginal_cost) <= 0)) {
            resumed++;
            if (choose(node_victims, pre_filter, late))
                return true;
        } else if (cost_compare(candidate_marginal_cost(*next), (*next)->marginal_cost) > 0) {
            PUSH(&node_victims->search->arena, node_victims->postponed, *next++);
        } else if (choose(node_victims, pre_filter, *next++)) {
            return true;
        }
    }
    return false;
}

/* False if the node cannot be cleared for the member. Leaves the victims in `chosen`. */
static bool find_node_cost(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                           uint32_t node, struct node_cost *node_cost)
{
    if (!could_be_cleared(node_victims, pre_filter->member->shape_info, node))
        return false;
    size_t mark = statement_mark(node_victims->session);
    node_victims->search->trial++;
    bool fits = choose_victims(node_victims, pre_filter, node);
    if (fits) {
        reprieve(node_victims, pre_filter, node);
        *node_cost = (struct node_cost){
            cost_of_chosen(node_victims, pre_filter->member),
            node_victims->chosen.items[node_victims->chosen.count - 1]->order, node};
    } else if (shape_info_fits(node_victims->session, pre_filter->member->shape_info, node,
                               VIEW_FUTURE)) {
        node_victims->search->request->met_filter = true;
    }
    statement_roll_back(node_victims->session, mark);
    return fits;
}

static void offer(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                  uint32_t node)
{
    struct node_cost node_cost;
    if (find_node_cost(node_victims, pre_filter, node, &node_cost))
        node_costs_push(&node_victims->search->arena, &node_victims->node_costs, node_cost);
}

static bool clear_node(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                       uint32_t node)
{
    size_t mark = statement_mark(node_victims->session);
    size_t taken = node_victims->search->taken.count;
    FOR_EACH_IN_VECTOR (candidate, node_victims->chosen)
        take_for(node_victims, pre_filter, *candidate, false);
    if (fits_node(pre_filter, node))
        return true;
    statement_roll_back(node_victims->session, mark);
    node_victims->search->taken.count = taken;
    return false;
}

/* The node that was cleared, or NOWHERE. */
static uint32_t clear_cheapest(struct node_victims *node_victims,
                               const struct pre_filter *pre_filter)
{
    while (node_victims->node_costs.count > 0) {
        struct node_cost node_cost;
        if (!find_node_cost(node_victims, pre_filter,
                            node_costs_pop(&node_victims->node_costs).node, &node_cost))
            continue;
        if (node_victims->node_costs.count > 0 &&
            node_cost_compare(node_cost, node_victims->node_costs.items[0]) > 0)
            node_costs_push(&node_victims->search->arena, &node_victims->node_costs, node_cost);
        else if (clear_node(node_victims, pre_filter, node_cost.node))
            return node_cost.node;
    }
    return NOWHERE;
}

static uint32_t cost_all_and_clear(struct node_victims *node_victims,
                                   const struct pre_filter *pre_filter, struct scope scope)
{
    node_victims->node_costs.count = 0;
    for (uint32_t i = 0; i < scope_size(node_victims->session, scope); i++)
        offer(node_victims, pre_filter, scope_node(scope, i));
    return clear_cheapest(node_victims, pre_filter);
}

static bool is_in_scope(struct scope scope, uint32_t node)
{
    for (uint32_t i = 0; i < scope.count; i++)
        if (scope.nodes[i] == node)
            return true;
    return !scope.nodes;
}

/* The nodes that have lost a pod since `*updated` are cheaper now. */
static void update_costs(struct node_victims *node_victims, const struct pre_filter *pre_filter,
                         struct scope scope, size_t *updated)
{
    for (uint32_t last = NOWHERE; *updated < node_victims->search->taken.count; (*updated)++) {
        uint32_t node = node_victims->search->taken.items[*updated]->node;
        if (node != last && node != NOWHERE && is_in_scope(scope, node))
            offer(node_victims, pre_filter, node);
        last = node;
    }
}

bool node_victims_clear(struct node_victims *node_victims, struct scope scope)
{
    struct request *request = node_victims->search->request;
    const struct shape_info *costed = NULL;
    const struct shape_info *hopeless = NULL;
    size_t updated = 0;
    FOR_EACH_IN_VECTOR (entry, request->members) {
        struct task_info *member = *entry;
        if (member->shape_info == hopeless || !request_wants(request, member) ||
            limits_check_member(node_victims->session, member, VIEW_FUTURE).exists ||
            place_member(request, member, scope))
            continue;
        node_victims->members_left = MAX(gang_deficit(request->gang), 1);
        struct pre_filter pre_filter = pre_filter_run(node_victims->session, member, VIEW_FUTURE);
        uint32_t node = NOWHERE;
        if (member->shape_info == costed) {
            update_costs(node_victims, &pre_filter, scope, &updated);
            node = clear_cheapest(node_victims, &pre_filter);
        }
        if (node == NOWHERE) {
            updated = node_victims->search->taken.count;
            node = cost_all_and_clear(node_victims, &pre_filter, scope);
        }
        costed = member->shape_info;
        if (node != NOWHERE)
            request_place(request, member, node);
        else if (request_is_rigid(request))
            return false;
        else
            hopeless = member->shape_info;
    }
    return request_is_met(request);
}

void node_victims_clear_all(struct node_victims *node_victims, struct scope scope)
{
    FOR_EACH_IN_VECTOR (candidate, node_victims->search->candidates)
        if (candidate_is_present(*candidate) && is_in_scope(scope, (*candidate)->node))
            search_take(node_victims->search, *candidate,
                        node_victims->search->request->members.items[0], node_victims->lacked,
                        false);
}

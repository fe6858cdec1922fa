/* Node costs come from trial evictions, so the filters judge a node with its victims gone. They go
 * stale as other nodes are cleared, and are checked again only when they reach the front. */
#include "scheduler/preemption/node_victims.h"

#include "base/heap.h"
#include "scheduler/placement/part_search.h"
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
    struct placer placer;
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
    struct node_victims *self = ARENA_NEW(arena, struct node_victims, 1);
    *self = (struct node_victims){
        .search = search,
        .session = session,
        .candidates = ARENA_NEW(arena, struct candidate *, search->candidates.count),
        .starts = ARENA_NEW(arena, uint32_t, node_count + 2),
        .lacks = ARENA_NEW(arena, bool, session_column_count(session)),
        .lacked = ARENA_NEW(arena, bool, session_column_count(session)),
    };
    FOR_EACH_IN_VECTOR (candidate, search->candidates)
        self->starts[(*candidate)->node + 2]++;
    for (uint32_t node = 0; node < node_count; node++)
        self->starts[node + 2] += self->starts[node + 1];
    FOR_EACH_IN_VECTOR (candidate, search->candidates)
        self->candidates[self->starts[(*candidate)->node + 1]++] = *candidate;
    return self;
}

static bool has_candidates(const struct node_victims *self, uint32_t node)
{
    return self->starts[node] != self->starts[node + 1];
}

bool node_victims_exist_in(const struct node_victims *self, struct scope scope)
{
    for (uint32_t i = 0; i < scope_size(self->session, scope); i++)
        if (has_candidates(self, scope_node(scope, i)))
            return true;
    return false;
}

/* Whether the node would have the room with every candidate gone. */
static bool could_be_cleared(const struct node_victims *self, struct shape_info *shape_info,
                             uint32_t node)
{
    if (!has_candidates(self, node) ||
        !shape_info_fits(self->session, shape_info, node, VIEW_EMPTY))
        return false;
    FOR_EACH_IN_VECTOR (charge, shape_info->charges) {
        total room = session_idle(self->session, VIEW_FUTURE, charge->column, node);
        for (uint32_t i = self->starts[node]; i < self->starts[node + 1] && room < charge->amount;
             i++)
            if (candidate_is_present(self->candidates[i]))
                room += shape_info_charge(self->candidates[i]->member->shape_info, charge->column);
        if (room < charge->amount)
            return false;
    }
    return true;
}

/* Takes the candidate if that could help the member onto its node. */
static bool take_for(struct node_victims *self, const struct pre_filter *pre_filter,
                     struct candidate *candidate, bool is_trial)
{
    if (!candidate_is_present(candidate))
        return false;
    bool helps = false;
    memset(self->lacks, 0, session_column_count(self->session) * sizeof *self->lacks);
    FOR_EACH_IN_VECTOR (charge, pre_filter->member->shape_info->charges) {
        bool lacks = session_idle(self->session, VIEW_FUTURE, charge->column, candidate->node) <
                     charge->amount;
        self->lacks[charge->column] = lacks;
        self->lacked[charge->column] |= lacks;
        helps |= lacks && shape_info_charge(candidate->member->shape_info, charge->column) > 0;
    }
    return (helps || filter_node(pre_filter, candidate->node)) &&
           search_take(self->search, candidate, pre_filter->member, self->lacks, is_trial);
}

/* Puts back, the dearest first, each chosen victim that the member can do without. */
static void reprieve(struct node_victims *self, const struct pre_filter *pre_filter, uint32_t node)
{
    for (size_t i = self->chosen.count - 1; i-- > 0;) {
        size_t mark = statement_mark(self->session);
        for (const struct candidate *each = self->chosen.items[i]; each; each = each->next_taken)
            candidate_restore(self->session, each);
        if (!fits_node(pre_filter, node))
            statement_roll_back(self->session, mark);
    }
    size_t kept = 0;
    FOR_EACH_IN_VECTOR (candidate, self->chosen)
        if (!candidate_is_present(*candidate))
            self->chosen.items[kept++] = *candidate;
    self->chosen.count = kept;
}

/* A whole gang frees room for later members too, so they share its cost. */
static struct cost cost_of_chosen(const struct node_victims *self, const struct task_info *member)
{
    struct cost sum = {0};
    total size = member->shape_info->size;
    FOR_EACH_IN_VECTOR (candidate, self->chosen) {
        struct victim_job *victim_job = (*candidate)->victim_job;
        if (candidate_leaves_rest(*candidate)) {
            for (const struct candidate *each = *candidate; each; each = each->next_taken)
                cost_add(&sum, each->cost);
        } else if (victim_job->costed_in != self->search->trial) {
            victim_job->costed_in = self->search->trial;
            struct cost cost = victim_job->cost;
            total useful = MIN(victim_job->size, size * self->members_left);
            cost.work = useful > size ? cost.work * size / useful : cost.work;
            cost_add(&sum, cost);
        }
    }
    return sum;
}

/* Whether the member fits once the candidate is gone. */
static bool choose(struct node_victims *self, const struct pre_filter *pre_filter,
                   struct candidate *candidate)
{
    if (!take_for(self, pre_filter, candidate, true))
        return false;
    PUSH(&self->search->arena, self->chosen, candidate);
    return fits_node(pre_filter, candidate->node);
}

/* Takes the node's candidates, the cheapest first, until the member fits. Once a job has lost all
 * that it can spare, its next pod costs the whole job, and waits until the others cost more. */
static bool choose_victims(struct node_victims *self, const struct pre_filter *pre_filter,
                           uint32_t node)
{
    struct candidate *const *next = self->candidates + self->starts[node];
    struct candidate *const *end = self->candidates + self->starts[node + 1];
    self->chosen.count = self->postponed.count = 0;
    for (size_t resumed = 0; next < end || resumed < self->postponed.count;) {
        struct candidate *late =
            resumed < self->postponed.count ? self->postponed.items[resumed] : NULL;
        if (late &&
            (next == end || cost_compare(late->victim_job->cost, (*next)->marginal_cost) <= 0)) {
            resumed++;
            if (choose(self, pre_filter, late))
                return true;
        } else if (!candidate_is_present(*next)) {
            next++;
        } else if (cost_compare(candidate_marginal_cost(*next), (*next)->marginal_cost) > 0) {
            PUSH(&self->search->arena, self->postponed, *next++);
        } else if (choose(self, pre_filter, *next++)) {
            return true;
        }
    }
    return false;
}

/* False if the node cannot be cleared for the member. Leaves the victims in `chosen`. */
static bool find_node_cost(struct node_victims *self, const struct pre_filter *pre_filter,
                           uint32_t node, struct node_cost *node_cost)
{
    if ((pre_filter->pin &&
         pre_filter->pin != node_table_pool_of(session_nodes(self->session), node)) ||
        !could_be_cleared(self, pre_filter->member->shape_info, node))
        return false;
    size_t mark = statement_mark(self->session);
    self->search->trial++;
    bool fits = choose_victims(self, pre_filter, node);
    if (fits) {
        reprieve(self, pre_filter, node);
        *node_cost = (struct node_cost){cost_of_chosen(self, pre_filter->member),
                                        self->chosen.items[self->chosen.count - 1]->order, node};
    } else if (shape_info_fits(self->session, pre_filter->member->shape_info, node, VIEW_FUTURE)) {
        self->search->request->met_filter = true;
    }
    statement_roll_back(self->session, mark);
    return fits;
}

static void offer(struct node_victims *self, const struct pre_filter *pre_filter, uint32_t node)
{
    struct node_cost node_cost;
    if (find_node_cost(self, pre_filter, node, &node_cost))
        node_costs_push(&self->search->arena, &self->node_costs, node_cost);
}

static bool clear_node(struct node_victims *self, const struct pre_filter *pre_filter,
                       uint32_t node)
{
    size_t mark = statement_mark(self->session);
    size_t taken = self->search->taken.count;
    FOR_EACH_IN_VECTOR (candidate, self->chosen)
        take_for(self, pre_filter, *candidate, false);
    if (fits_node(pre_filter, node))
        return true;
    statement_roll_back(self->session, mark);
    self->search->taken.count = taken;
    return false;
}

/* The node that was cleared, or NOWHERE. */
static uint32_t clear_cheapest(struct node_victims *self, const struct pre_filter *pre_filter)
{
    while (self->node_costs.count > 0) {
        struct node_cost node_cost;
        if (!find_node_cost(self, pre_filter, node_costs_pop(&self->node_costs).node, &node_cost))
            continue;
        if (self->node_costs.count > 0 &&
            node_cost_compare(node_cost, self->node_costs.items[0]) > 0)
            node_costs_push(&self->search->arena, &self->node_costs, node_cost);
        else if (clear_node(self, pre_filter, node_cost.node))
            return node_cost.node;
    }
    return NOWHERE;
}

/* For a lone member, a node costs no less than its cheapest candidate. So it needs no trial until
 * that bound reaches the front, unless the trial could meet a filter. */
static void offer_bound(struct node_victims *self, uint32_t node)
{
    struct candidate *const *first = self->candidates + self->starts[node];
    struct node_cost bound = {
        candidates_least_cost(first, self->starts[node + 1] - self->starts[node]), (*first)->order,
        node};
    node_costs_push(&self->search->arena, &self->node_costs, bound);
}

static uint32_t clear_cheapest_afresh(struct node_victims *self,
                                      const struct pre_filter *pre_filter, struct scope scope)
{
    self->node_costs.count = 0;
    if (!scope.nodes && !pre_filter->filters && self->search->request->members.count == 1 &&
        self->members_left == 1) {
        for (uint32_t at = 0; at < self->search->candidates.count;
             at = self->starts[self->candidates[at]->node + 1])
            offer_bound(self, self->candidates[at]->node);
    } else {
        for (uint32_t i = 0; i < scope_size(self->session, scope); i++)
            offer(self, pre_filter, scope_node(scope, i));
    }
    return clear_cheapest(self, pre_filter);
}

static bool is_in_scope(struct scope scope, uint32_t node)
{
    for (uint32_t i = 0; i < scope.count; i++)
        if (scope.nodes[i] == node)
            return true;
    return !scope.nodes;
}

/* The nodes that have lost a pod since `*updated` are cheaper now. */
static void update_costs(struct node_victims *self, const struct pre_filter *pre_filter,
                         struct scope scope, size_t *updated)
{
    for (uint32_t last = NOWHERE; *updated < self->search->taken.count; (*updated)++) {
        uint32_t node = self->search->taken.items[*updated]->node;
        if (node != last && node != NOWHERE && is_in_scope(scope, node))
            offer(self, pre_filter, node);
        last = node;
    }
}

static bool clear_for(struct node_victims *self, struct request *request, struct scope scope)
{
    const struct shape_info *costed = NULL;
    const struct shape_info *hopeless = NULL;
    size_t updated = 0;
    FOR_EACH_IN_VECTOR (entry, request->members) {
        struct task_info *member = *entry;
        if (member->shape_info == hopeless || !request_wants(request, member) ||
            limits_check_member(self->session, member, VIEW_FUTURE).exists ||
            place_member(request, member, scope))
            continue;
        const struct request *whole = self->search->request;
        const struct job_info *gang = request->gang;
        self->members_left =
            MAX(whole->wanted ? whole->wanted - gang->allocated_count - gang->pipelined_count
                              : gang_deficit(gang),
                1);
        struct pre_filter pre_filter = pre_filter_run(self->session, member, VIEW_FUTURE);
        uint32_t node = NOWHERE;
        if (member->shape_info == costed) {
            update_costs(self, &pre_filter, scope, &updated);
            node = clear_cheapest(self, &pre_filter);
        }
        if (node == NOWHERE) {
            updated = self->search->taken.count;
            node = clear_cheapest_afresh(self, &pre_filter, scope);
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

bool node_victims_clear(struct node_victims *self, struct scope scope)
{
    return clear_for(self, self->search->request, scope);
}

static bool clear_for_subset(struct placer *placer, struct request *subset, struct scope scope,
                             total *cost)
{
    struct node_victims *self = CONTAINER_OF(placer, struct node_victims, placer);
    size_t first = self->search->taken.count;
    if (!clear_for(self, subset, scope))
        return false;
    struct cost sum = {0};
    for (size_t i = first; i < self->search->taken.count; i++) {
        const struct candidate *victim = self->search->taken.items[i];
        cost_add(&sum, victim->cost);
        placer->has_reached_out = placer->has_reached_out || !is_in_scope(scope, victim->node);
    }
    *cost += ((total)sum.level << 96) + sum.priority_cost + sum.work;
    return true;
}

static void forget_restored(struct placer *placer)
{
    struct victim_search *search = CONTAINER_OF(placer, struct node_victims, placer)->search;
    while (search->taken.count > 0 &&
           candidate_is_present(search->taken.items[search->taken.count - 1]))
        search->taken.count--;
}

bool node_victims_clear_for_parts(struct node_victims *self, struct scope scope)
{
    self->placer = (struct placer){clear_for_subset, forget_restored, .makes_room = true};
    return place_parts(self->search->request, scope, &self->placer);
}

void node_victims_clear_all(struct node_victims *self, struct scope scope)
{
    FOR_EACH_IN_VECTOR (candidate, self->search->candidates)
        if (candidate_is_present(*candidate) && is_in_scope(scope, (*candidate)->node))
            search_take(self->search, *candidate, self->search->request->members.items[0],
                        self->lacked, false);
}

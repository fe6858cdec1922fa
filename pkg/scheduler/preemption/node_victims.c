/* Quotes come from trial evictions, so the filters judge a node with its victims gone. They go
 * stale as other nodes are cleared, and are checked again only when they reach the front. */
#include "scheduler/preemption/node_victims.h"

#include "base/heap.h"
#include "scheduler/placement/placement.h"

struct quote {
    struct price price;
    uint32_t order; /* of its last victim */
    uint32_t node;
};

static int quote_compare(struct quote a, struct quote b)
{
    return price_compare(a.price, b.price) ?: COMPARE(a.order, b.order);
}

DEFINE_HEAP(quotes, struct quote, quote_compare);

struct sites {
    struct hunt *hunt;
    struct session *session;
    struct candidate **candidates; /* node after node, each node's cheapest first */
    uint32_t *starts;              /* by node, with one more entry for the end */
    bool *lacks;                   /* by column: on the node at hand */
    bool *lacked;                  /* on any node so far */
    struct quotes quotes;
    VECTOR(struct candidate *) chosen; /* the victims of the latest quote */
    VECTOR(struct candidate *) postponed;
    size_t members_left;
};

struct sites *sites_new(struct hunt *hunt)
{
    struct arena *arena = &hunt->arena;
    struct session *session = hunt->request->session;
    uint32_t node_count = session_node_count(session);
    struct sites *sites = ARENA_NEW(arena, struct sites, 1);
    *sites = (struct sites){
        .hunt = hunt,
        .session = session,
        .candidates = ARENA_NEW(arena, struct candidate *, hunt->candidates.count),
        .starts = ARENA_NEW(arena, uint32_t, node_count + 2),
        .lacks = ARENA_NEW(arena, bool, session_column_count(session)),
        .lacked = ARENA_NEW(arena, bool, session_column_count(session)),
    };
    FOR_EACH_IN_VECTOR (candidate, hunt->candidates)
        sites->starts[(*candidate)->node + 2]++;
    for (uint32_t node = 0; node < node_count; node++)
        sites->starts[node + 2] += sites->starts[node + 1];
    FOR_EACH_IN_VECTOR (candidate, hunt->candidates)
        sites->candidates[sites->starts[(*candidate)->node + 1]++] = *candidate;
    return sites;
}

static bool has_candidates(const struct sites *sites, uint32_t node)
{
    return sites->starts[node] != sites->starts[node + 1];
}

bool sites_exist_in(const struct sites *sites, struct scope scope)
{
    for (uint32_t i = 0; i < scope_size(sites->session, scope); i++)
        if (has_candidates(sites, scope_node(scope, i)))
            return true;
    return false;
}

/* Whether the node would have the room with every candidate gone. */
static bool could_be_cleared(const struct sites *sites, struct footprint *footprint, uint32_t node)
{
    if (!has_candidates(sites, node) ||
        !footprint_fits(sites->session, footprint, node, VIEW_EMPTY))
        return false;
    FOR_EACH_IN_VECTOR (charge, footprint->charges) {
        total room = session_room(sites->session, VIEW_FUTURE, charge->column, node);
        for (uint32_t i = sites->starts[node]; i < sites->starts[node + 1] && room < charge->amount;
             i++)
            if (candidate_is_present(sites->candidates[i]))
                room += footprint_charge(sites->candidates[i]->member->footprint, charge->column);
        if (room < charge->amount)
            return false;
    }
    return true;
}

/* Takes the candidate if that could help the member onto its node. */
static bool take_for(struct sites *sites, const struct probe *probe, struct candidate *candidate,
                     bool is_trial)
{
    if (!candidate_is_present(candidate))
        return false;
    bool helps = false;
    memset(sites->lacks, 0, session_column_count(sites->session) * sizeof *sites->lacks);
    FOR_EACH_IN_VECTOR (charge, probe->member->footprint->charges) {
        bool lacks = session_room(sites->session, VIEW_FUTURE, charge->column, candidate->node) <
                     charge->amount;
        sites->lacks[charge->column] = lacks;
        sites->lacked[charge->column] |= lacks;
        helps |= lacks && footprint_charge(candidate->member->footprint, charge->column) > 0;
    }
    return (helps || probe_filter(probe, candidate->node)) &&
           hunt_take(sites->hunt, candidate, probe->member, sites->lacks, is_trial);
}

/* Puts back, the dearest first, each chosen victim that the member can do without. */
static void reprieve(struct sites *sites, const struct probe *probe, uint32_t node)
{
    for (size_t i = sites->chosen.count - 1; i-- > 0;) {
        size_t mark = statement_mark(sites->session);
        candidate_restore(sites->session, sites->chosen.items[i]);
        if (!probe_fits(probe, node))
            statement_roll_back(sites->session, mark);
    }
    size_t kept = 0;
    FOR_EACH_IN_VECTOR (candidate, sites->chosen)
        if (!candidate_is_present(*candidate))
            sites->chosen.items[kept++] = *candidate;
    sites->chosen.count = kept;
}

/* A whole gang frees room for later members too, so they share its price. */
static struct price price_of_chosen(const struct sites *sites, const struct member *member)
{
    struct price sum = {0};
    total size = member->footprint->size;
    FOR_EACH_IN_VECTOR (candidate, sites->chosen) {
        struct target *target = (*candidate)->target;
        if (candidate_leaves_rest(*candidate)) {
            price_add(&sum, (*candidate)->price);
        } else if (target->priced_in != sites->hunt->trial) {
            target->priced_in = sites->hunt->trial;
            struct price price = target->price;
            total useful = MIN(target->size, size * sites->members_left);
            price.work = useful > size ? price.work * size / useful : price.work;
            price_add(&sum, price);
        }
    }
    return sum;
}

/* Whether the member fits once the candidate is gone. */
static bool choose(struct sites *sites, const struct probe *probe, struct candidate *candidate)
{
    if (!take_for(sites, probe, candidate, true))
        return false;
    PUSH(&sites->hunt->arena, sites->chosen, candidate);
    return probe_fits(probe, candidate->node);
}

/* Takes the node's candidates, the cheapest first, until the member fits. Once a job has lost all
 * that it can spare, its next pod costs the whole job, and waits until the others cost more. */
static bool choose_victims(struct sites *sites, const struct probe *probe, uint32_t node)
{
    struct candidate *const *next = sites->candidates + sites->starts[node];
    struct candidate *const *end = sites->candidates + sites->starts[node + 1];
    sites->chosen.count = sites->postponed.count = 0;
    for (size_t resumed = 0; next < end || resumed < sites->postponed.count;) {
        struct candidate *late =
            resumed < sites->postponed.count ? sites->postponed.items[resumed] : NULL;
        if (late && (next == end || price_compare(late->target->price, (*next)->toll) <= 0)) {
            resumed++;
            if (choose(sites, probe, late))
                return true;
        } else if (price_compare(candidate_toll(*next), (*next)->toll) > 0) {
            PUSH(&sites->hunt->arena, sites->postponed, *next++);
        } else if (choose(sites, probe, *next++)) {
            return true;
        }
    }
    return false;
}

/* False if the node cannot be cleared for the member. Leaves the victims in `chosen`. */
static bool get_quote(struct sites *sites, const struct probe *probe, uint32_t node,
                      struct quote *quote)
{
    if (!could_be_cleared(sites, probe->member->footprint, node))
        return false;
    size_t mark = statement_mark(sites->session);
    sites->hunt->trial++;
    bool fits = choose_victims(sites, probe, node);
    if (fits) {
        reprieve(sites, probe, node);
        *quote = (struct quote){price_of_chosen(sites, probe->member),
                                sites->chosen.items[sites->chosen.count - 1]->order, node};
    } else if (footprint_fits(sites->session, probe->member->footprint, node, VIEW_FUTURE)) {
        sites->hunt->request->met_filter = true;
    }
    statement_roll_back(sites->session, mark);
    return fits;
}

static void offer(struct sites *sites, const struct probe *probe, uint32_t node)
{
    struct quote quote;
    if (get_quote(sites, probe, node, &quote))
        quotes_push(&sites->hunt->arena, &sites->quotes, quote);
}

static bool accept_quote(struct sites *sites, const struct probe *probe, uint32_t node)
{
    size_t mark = statement_mark(sites->session);
    size_t taken = sites->hunt->taken.count;
    FOR_EACH_IN_VECTOR (candidate, sites->chosen)
        take_for(sites, probe, *candidate, false);
    if (probe_fits(probe, node))
        return true;
    statement_roll_back(sites->session, mark);
    sites->hunt->taken.count = taken;
    return false;
}

/* The node that was cleared, or NOWHERE. */
static uint32_t clear_cheapest(struct sites *sites, const struct probe *probe)
{
    while (sites->quotes.count > 0) {
        struct quote quote;
        if (!get_quote(sites, probe, quotes_pop(&sites->quotes).node, &quote))
            continue;
        if (sites->quotes.count > 0 && quote_compare(quote, sites->quotes.items[0]) > 0)
            quotes_push(&sites->hunt->arena, &sites->quotes, quote);
        else if (accept_quote(sites, probe, quote.node))
            return quote.node;
    }
    return NOWHERE;
}

static uint32_t quote_all_and_clear(struct sites *sites, const struct probe *probe,
                                    struct scope scope)
{
    sites->quotes.count = 0;
    for (uint32_t i = 0; i < scope_size(sites->session, scope); i++)
        offer(sites, probe, scope_node(scope, i));
    return clear_cheapest(sites, probe);
}

static bool is_in_scope(struct scope scope, uint32_t node)
{
    for (uint32_t i = 0; i < scope.count; i++)
        if (scope.nodes[i] == node)
            return true;
    return !scope.nodes;
}

/* The nodes that have lost a pod since `*requoted` are cheaper now. */
static void requote(struct sites *sites, const struct probe *probe, struct scope scope,
                    size_t *requoted)
{
    for (uint32_t last = NOWHERE; *requoted < sites->hunt->taken.count; (*requoted)++) {
        uint32_t node = sites->hunt->taken.items[*requoted]->node;
        if (node != last && node != NOWHERE && is_in_scope(scope, node))
            offer(sites, probe, node);
        last = node;
    }
}

bool sites_clear(struct sites *sites, struct scope scope)
{
    struct request *request = sites->hunt->request;
    const struct footprint *quoted = NULL;
    const struct footprint *hopeless = NULL;
    size_t requoted = 0;
    FOR_EACH_IN_VECTOR (entry, request->members) {
        struct member *member = *entry;
        if (member->footprint == hopeless || !request_wants(request, member) ||
            limits_check_member(sites->session, member, VIEW_FUTURE).exists ||
            place_member(request, member, scope))
            continue;
        sites->members_left = MAX(gang_deficit(request->gang), 1);
        struct probe probe = probe_new(sites->session, member, VIEW_FUTURE);
        uint32_t node = NOWHERE;
        if (member->footprint == quoted) {
            requote(sites, &probe, scope, &requoted);
            node = clear_cheapest(sites, &probe);
        }
        if (node == NOWHERE) {
            requoted = sites->hunt->taken.count;
            node = quote_all_and_clear(sites, &probe, scope);
        }
        quoted = member->footprint;
        if (node != NOWHERE)
            request_seat(request, member, node);
        else if (request_is_rigid(request))
            return false;
        else
            hopeless = member->footprint;
    }
    return request_is_met(request);
}

void sites_clear_all(struct sites *sites, struct scope scope)
{
    FOR_EACH_IN_VECTOR (candidate, sites->hunt->candidates)
        if (candidate_is_present(*candidate) && is_in_scope(scope, (*candidate)->node))
            hunt_take(sites->hunt, *candidate, sites->hunt->request->members.items[0],
                      sites->lacked, false);
}

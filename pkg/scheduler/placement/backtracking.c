/* Depth first, tightest node first, so the first descent is best fit decreasing. */
#include "scheduler/placement/backtracking.h"

enum {
    MAX_MEMBERS = 1024,
    MAX_LOOKS = 1 << 18,
    /* Equal pods that a filter stopped seldom gain by another order. */
    MAX_LOOKS_IF_UNIFORM = 1 << 12,
};

struct search {
    struct request *request;
    struct arena arena;
    VECTOR(struct footprint *) footprints;
    VECTOR(uint32_t) nodes; /* those with room for any member */
    int64_t looks_left;
};

struct option {
    total slack;
    uint32_t node;
};

static int option_compare(struct option a, struct option b)
{
    return COMPARE(a.slack, b.slack) ?: COMPARE(a.node, b.node);
}

static total slack_on(const struct probe *probe, uint32_t node)
{
    const struct session *session = probe->session;
    total slack = 0;
    FOR_EACH_IN_VECTOR (charge, probe->member->footprint->charges)
        slack += fraction_of(session_room(session, probe->view, charge->column, node),
                             session_total(session)[charge->column]);
    return slack;
}

/* Whether what failed on the one would fail on the other, as far as room can tell. */
static bool are_twins(const struct search *search, uint32_t a, uint32_t b)
{
    struct session *session = search->request->session;
    enum view view = search->request->view;
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (session_room(session, view, column, a) != session_room(session, view, column, b))
            return false;
    FOR_EACH_IN_VECTOR (footprint, search->footprints) {
        const uint8_t *barriers = footprint_screening(session, *footprint)->barriers;
        if (!barriers[a] != !barriers[b])
            return false;
    }
    return true;
}

static struct option next_option(struct search *search, const struct member *member,
                                 struct option tried)
{
    struct request *request = search->request;
    struct probe probe = probe_new(request->session, member, request->view);
    struct option best = {UNLIMITED, NOWHERE};
    search->looks_left -= (int64_t)search->nodes.count + 1;
    FOR_EACH_IN_VECTOR (node, search->nodes) {
        if (!footprint_fits(request->session, member->footprint, *node, request->view))
            continue;
        struct option option = {slack_on(&probe, *node), *node};
        if (option_compare(option, tried) <= 0 || option_compare(option, best) >= 0)
            continue;
        bool is_futile =
            !request->met_filter && tried.node != NOWHERE && are_twins(search, *node, tried.node);
        if (!is_futile && !probe_filter(&probe, *node))
            best = option;
    }
    return best;
}

static bool extend(struct search *search, size_t depth)
{
    struct request *request = search->request;
    if (depth == request->needed)
        return true;
    struct member *member = request->members.items[depth];
    size_t mark = statement_mark(request->session);
    for (struct option option = {-1, NOWHERE}; search->looks_left > 0;) {
        option = next_option(search, member, option);
        if (option.node == NOWHERE)
            break;
        request_seat(request, member, option.node);
        if (extend(search, depth + 1))
            return true;
        statement_roll_back(request->session, mark);
    }
    return false;
}

static void survey(struct search *search, struct scope scope)
{
    struct request *request = search->request;
    for (size_t i = 0; i < request->needed; i++) {
        struct footprint *footprint = request->members.items[i]->footprint;
        if (i == 0 || footprint != request->members.items[i - 1]->footprint)
            PUSH(&search->arena, search->footprints, footprint);
    }
    for (uint32_t i = 0; i < scope_size(request->session, scope); i++) {
        uint32_t node = scope_node(scope, i);
        bool has_room = false;
        FOR_EACH_IN_VECTOR (footprint, search->footprints)
            has_room =
                has_room || footprint_fits(request->session, *footprint, node, request->view);
        if (has_room)
            PUSH(&search->arena, search->nodes, node);
    }
}

/* Whether the sums allow an arrangement: of each resource, and of slots for the largest shape. */
static bool is_plausible(const struct search *search)
{
    const struct request *request = search->request;
    struct session *session = request->session;
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        total room = 0;
        FOR_EACH_IN_VECTOR (node, search->nodes)
            room += MAX(session_room(session, request->view, column, *node), 0);
        if (room < request->amounts[column])
            return false;
    }
    int64_t slots = 0;
    FOR_EACH_IN_VECTOR (node, search->nodes)
        slots += request_slots(request, *node);
    return slots >= (int64_t)request->lead_count;
}

bool place_by_backtracking(struct request *request, struct scope scope)
{
    if (request->needed > MAX_MEMBERS ||
        limits_check(request->session, request->gang, request->amounts, request->view).exists)
        return false;
    struct search search = {.request = request,
                            .looks_left = request->is_uniform ? MAX_LOOKS_IF_UNIFORM : MAX_LOOKS};
    survey(&search, scope);
    bool is_placed = is_plausible(&search) && extend(&search, 0);
    arena_clear(&search.arena);
    return is_placed;
}

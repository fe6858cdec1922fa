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
    VECTOR(struct shape_info *) shapes;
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

static total slack_on(const struct pre_filter *pre_filter, uint32_t node)
{
    const struct session *session = pre_filter->session;
    total slack = 0;
    FOR_EACH_IN_VECTOR (charge, pre_filter->member->shape_info->charges)
        slack += fraction_of(session_idle(session, pre_filter->view, charge->column, node),
                             session_total(session)[charge->column]);
    return slack;
}

/* Whether what failed on the one would fail on the other, as far as room can tell. */
static bool are_twins(const struct search *search, uint32_t a, uint32_t b)
{
    struct session *session = search->request->session;
    enum view view = search->request->view;
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (session_idle(session, view, column, a) != session_idle(session, view, column, b))
            return false;
    FOR_EACH_IN_VECTOR (shape_info, search->shapes) {
        const uint8_t *refusals = shape_info_static_filter(session, *shape_info)->refusals;
        if (!refusals[a] != !refusals[b])
            return false;
    }
    return true;
}

static struct option next_option(struct search *search, const struct task_info *member,
                                 struct option tried)
{
    struct request *request = search->request;
    struct pre_filter pre_filter = pre_filter_run(request->session, member, request->view);
    struct option best = {UNLIMITED, NOWHERE};
    search->looks_left -= (int64_t)search->nodes.count + 1;
    FOR_EACH_IN_VECTOR (node, search->nodes) {
        if (!shape_info_fits(request->session, member->shape_info, *node, request->view))
            continue;
        struct option option = {slack_on(&pre_filter, *node), *node};
        if (option_compare(option, tried) <= 0 || option_compare(option, best) >= 0)
            continue;
        bool is_futile =
            !request->met_filter && tried.node != NOWHERE && are_twins(search, *node, tried.node);
        if (!is_futile && !filter_node(&pre_filter, *node))
            best = option;
    }
    return best;
}

static bool extend(struct search *search, size_t depth)
{
    struct request *request = search->request;
    if (depth == request->needed)
        return true;
    struct task_info *member = request->members.items[depth];
    size_t mark = statement_mark(request->session);
    for (struct option option = {-1, NOWHERE}; search->looks_left > 0;) {
        option = next_option(search, member, option);
        if (option.node == NOWHERE)
            break;
        request_place(request, member, option.node);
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
        struct shape_info *shape_info = request->members.items[i]->shape_info;
        if (i == 0 || shape_info != request->members.items[i - 1]->shape_info)
            PUSH(&search->arena, search->shapes, shape_info);
    }
    for (uint32_t i = 0; i < scope_size(request->session, scope); i++) {
        uint32_t node = scope_node(scope, i);
        bool has_room = false;
        FOR_EACH_IN_VECTOR (shape_info, search->shapes)
            has_room =
                has_room || shape_info_fits(request->session, *shape_info, node, request->view);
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
            room += MAX(session_idle(session, request->view, column, *node), 0);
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

/* Shapes and pre-filters. */
#include "framework/fit.h"

#include "framework/internal.h"
#include "state/rules.h"

struct shape_info *shape_info_of(struct session *session, const struct shape *shape)
{
    struct shape_info *shape_info = g_hash_table_lookup(session->shapes_by_shape, shape);
    if (shape_info)
        return shape_info;
    shape_info = ARENA_NEW(&session->arena, struct shape_info, 1);
    *shape_info = (struct shape_info){.index = (uint32_t)session->shapes.count,
                                      .shape = shape,
                                      .size = 1,
                                      .traits = state_traits(session->state, shape)};
    shape_info->charges.items =
        ARENA_NEW(&session->arena, struct charge, list_length(shape->request));
    FOR_EACH (amount, shape->request) {
        struct charge charge = {node_table_column(session->nodes, amount->name),
                                column_charge(amount->value)};
        if (charge.column == NOWHERE) {
            shape_info->unoffered = shape_info->unoffered ?: amount->name;
            continue;
        }
        shape_info->charges.items[shape_info->charges.count++] = charge;
        total all = MAX(session->cluster[charge.column], charge.amount);
        shape_info->size += (int64_t)fraction_of(charge.amount, all);
    }
    g_hash_table_insert(session->shapes_by_shape, (gpointer)shape, shape_info);
    PUSH(&session->arena, session->shapes, shape_info);
    return shape_info;
}

int64_t shape_info_slots(struct session *session, struct shape_info *shape_info, uint32_t node,
                         enum view view)
{
    if (!shape_info_fits(session, shape_info, node, view))
        return 0;
    int64_t slots = shape_info->traits & SHAPE_ONE_PER_NODE ? 1 : INT32_MAX;
    FOR_EACH_IN_VECTOR (charge, shape_info->charges) {
        int64_t count = session_idle(session, view, charge->column, node) / charge->amount;
        slots = MIN(slots, count);
    }
    return slots;
}

void shapes_note_most_idle(struct session *session)
{
    const struct node_table *nodes = session->nodes;
    session->most_idle =
        session->most_idle ?: ARENA_NEW(&session->arena, int64_t, nodes->column_count);
    session->most_idle_in = session->generation;
    for (uint32_t column = 0; column < nodes->column_count; column++) {
        int64_t most = 0;
        for (uint32_t node = 0; node < nodes->node_count; node++)
            most = MAX(most, state_idle(session->state, VIEW_FUTURE, column, node));
        session->most_idle[column] = most;
    }
}

bool shape_info_exceeds_most_idle(const struct session *session,
                                  const struct shape_info *shape_info)
{
    FOR_EACH_IN_VECTOR (charge, shape_info->charges)
        if (session->most_idle_in == session->generation &&
            charge->amount > session->most_idle[charge->column])
            return true;
    return false;
}

struct pre_filter pre_filter_run(struct session *session, const struct task_info *member,
                                 enum view view)
{
    struct pre_filter pre_filter = {
        .session = session, .member = member, .pin = member_pin(member), .view = view};
    FOR_EACH_HOOK (plugin, session, pre_filter) {
        unsigned interest = plugin->hooks.pre_filter(&plugin->context, member, view);
        uint64_t bit = UINT64_C(1) << plugin->index;
        pre_filter.filters |= (interest & WILL_FILTER) && plugin != session->waived ? bit : 0;
        pre_filter.heeds_other_jobs |=
            (pre_filter.filters & bit) && !plugin->hooks.ignores_other_jobs;
        pre_filter.scorers |= (interest & WILL_SCORE) && plugin->hooks.score_nodes ? bit : 0;
    }
    return pre_filter;
}

const char *filter_node(const struct pre_filter *pre_filter, uint32_t node)
{
    if (pre_filter->pin && node_table_pool_of(pre_filter->session->nodes, node) != pre_filter->pin)
        return "node(s) were outside the pool of the pods like it";
    const char *reason = NULL;
    for (uint64_t rest = pre_filter->filters; rest && !reason; rest &= rest - 1) {
        struct plugin_instance *plugin = &pre_filter->session->plugins.items[__builtin_ctzll(rest)];
        reason = plugin->hooks.filter(&plugin->context, pre_filter->member, node, pre_filter->view);
    }
    return reason;
}

struct histogram {
    struct arena arena;
    VECTOR(struct node_refusals) refusals;
};

static void count_refusals(struct histogram *histogram, struct node_refusals more)
{
    FOR_EACH_IN_VECTOR (known, histogram->refusals)
        if (known->resource == more.resource && known->filter_reason == more.filter_reason) {
            known->count += more.count;
            return;
        }
    if (more.count > 0)
        PUSH(&histogram->arena, histogram->refusals, more);
}

/* Of the eligible nodes. */
static uint32_t count_lacking(const struct pre_filter *pre_filter, const uint8_t *refusals,
                              struct charge charge)
{
    const struct state *state = pre_filter->session->state;
    enum view view = pre_filter->view;
    uint32_t count = 0;
    for (uint32_t node = 0; node < state->nodes->node_count; node++)
        count += !refusals[node] & (state_idle(state, view, charge.column, node) < charge.amount);
    return count;
}

static void examine_nodes(const struct pre_filter *pre_filter, struct histogram *histogram)
{
    struct session *session = pre_filter->session;
    struct shape_info *shape_info = pre_filter->member->shape_info;
    const struct static_filter *static_filter = shape_info_static_filter(session, shape_info);
    if (shape_info->unoffered)
        count_refusals(histogram, (struct node_refusals){.resource = shape_info->unoffered,
                                                         .count = static_filter->eligible_count});
    FOR_EACH_IN_VECTOR (charge, shape_info->charges)
        count_refusals(histogram,
                       (struct node_refusals){
                           .resource = session->nodes->columns[charge->column],
                           .count = count_lacking(pre_filter, static_filter->refusals, *charge)});

    bool has_filters = pre_filter->filters || pre_filter->pin;
    if (!has_filters && static_filter->eligible_count == session->nodes->node_count)
        return;
    for (uint32_t node = 0; node < session->nodes->node_count; node++) {
        const char *reason = static_filter->reasons[static_filter->refusals[node]];
        if (!reason && has_filters && shape_info_fits(session, shape_info, node, pre_filter->view))
            reason = filter_node(pre_filter, node);
        if (reason)
            count_refusals(histogram, (struct node_refusals){.filter_reason = reason, .count = 1});
    }
}

/* Not by count, so that the words stay the same while the numbers change. */
static int by_text(const void *left, const void *right)
{
    const struct node_refusals *a = left;
    const struct node_refusals *b = right;
    return COMPARE(!a->resource, !b->resource)
               ?: strcmp(a->resource ?: a->filter_reason, b->resource ?: b->filter_reason);
}

const struct reason *filters_explain(const struct pre_filter *pre_filter)
{
    struct session *session = pre_filter->session;
    uint32_t count = session->nodes->node_count;
    if (count == 0)
        return KEEP(&session->arena, REASON(REASON_NO_NODES));
    struct histogram histogram = {0};
    examine_nodes(pre_filter, &histogram);
    SORT(histogram.refusals, by_text);

    SHARED_AUTO const struct node_refusals *refusals =
        INTERN_LIST(histogram.refusals.items, histogram.refusals.count);
    arena_clear(&histogram.arena);
    SHARED_AUTO const struct reason *remark =
        state_remark(session->state, pre_filter->member->task);
    return KEEP(&session->arena,
                REASON(REASON_NO_NODE_FITS, .have = count, .refusals = refusals, .note = remark));
}

struct shape_list session_shapes(const struct session *session)
{
    return session->shapes;
}

void filters_waive(struct session *session, const struct plugin_instance *plugin)
{
    session->waived = plugin;
}

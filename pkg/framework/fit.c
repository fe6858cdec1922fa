/* Footprints and probes. */
#include "framework/fit.h"

#include "framework/internal.h"
#include "state/rules.h"

struct footprint *footprint_of(struct session *session, const struct shape *shape)
{
    struct footprint *footprint = g_hash_table_lookup(session->footprints_by_shape, shape);
    if (footprint)
        return footprint;
    footprint = ARENA_NEW(&session->arena, struct footprint, 1);
    *footprint = (struct footprint){.index = (uint32_t)session->footprints.count,
                                    .shape = shape,
                                    .size = 1,
                                    .traits = state_traits(session->state, shape)};
    footprint->charges.items =
        ARENA_NEW(&session->arena, struct charge, list_length(shape->request));
    FOR_EACH (amount, shape->request) {
        struct charge charge = {node_table_column(session->nodes, amount->name),
                                column_charge(amount->value)};
        if (charge.column == NOWHERE) {
            footprint->unoffered = footprint->unoffered ?: amount->name;
            continue;
        }
        footprint->charges.items[footprint->charges.count++] = charge;
        total all = MAX(session->cluster[charge.column], charge.amount);
        footprint->size += (int64_t)fraction_of(charge.amount, all);
    }
    g_hash_table_insert(session->footprints_by_shape, (gpointer)shape, footprint);
    PUSH(&session->arena, session->footprints, footprint);
    return footprint;
}

int64_t footprint_slots(struct session *session, struct footprint *footprint, uint32_t node,
                        enum view view)
{
    if (!footprint_fits(session, footprint, node, view))
        return 0;
    int64_t slots = footprint->traits & SHAPE_ONE_PER_NODE ? 1 : INT32_MAX;
    FOR_EACH_IN_VECTOR (charge, footprint->charges) {
        int64_t count = session_room(session, view, charge->column, node) / charge->amount;
        slots = MIN(slots, count);
    }
    return slots;
}

struct probe probe_new(struct session *session, const struct member *member, enum view view)
{
    struct probe probe = {.session = session, .member = member, .view = view};
    FOR_EACH_HOOK (plugin, session, prepare) {
        unsigned interest = plugin->hooks.prepare(&plugin->context, member, view);
        uint64_t bit = UINT64_C(1) << plugin->index;
        probe.filters |= (interest & WILL_FILTER) && plugin != session->waived ? bit : 0;
        probe.raters |= (interest & WILL_RATE) && plugin->hooks.rate ? bit : 0;
    }
    return probe;
}

const char *probe_filter(const struct probe *probe, uint32_t node)
{
    const char *reason = NULL;
    for (uint64_t rest = probe->filters; rest && !reason; rest &= rest - 1) {
        struct plugin_instance *plugin = &probe->session->plugins.items[__builtin_ctzll(rest)];
        reason = plugin->hooks.filter(&plugin->context, probe->member, node, probe->view);
    }
    return reason;
}

struct histogram {
    struct arena arena;
    VECTOR(struct node_refusals) refusals;
};

static void count_refusal(struct histogram *histogram, atom resource, const char *filter_reason)
{
    FOR_EACH_IN_VECTOR (known, histogram->refusals)
        if (known->resource == resource && known->filter_reason == filter_reason) {
            known->count++;
            return;
        }
    PUSH(&histogram->arena, histogram->refusals,
         (struct node_refusals){.resource = resource, .filter_reason = filter_reason, .count = 1});
}

static void examine(const struct probe *probe, uint32_t node, struct histogram *histogram)
{
    struct session *session = probe->session;
    struct footprint *footprint = probe->member->footprint;
    const struct screening *screening = footprint_screening(session, footprint);
    if (screening->barriers[node]) {
        count_refusal(histogram, NULL, screening->reasons[screening->barriers[node]]);
    } else if (footprint_fits(session, footprint, node, probe->view)) {
        const char *reason = probe_filter(probe, node);
        if (reason)
            count_refusal(histogram, NULL, reason);
    } else {
        if (footprint->unoffered)
            count_refusal(histogram, footprint->unoffered, NULL);
        FOR_EACH_IN_VECTOR (charge, footprint->charges)
            if (session_room(session, probe->view, charge->column, node) < charge->amount)
                count_refusal(histogram, session->nodes->columns[charge->column], NULL);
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

const struct reason *probe_explain(const struct probe *probe)
{
    struct session *session = probe->session;
    uint32_t count = session->nodes->node_count;
    if (count == 0)
        return KEEP(&session->arena, REASON(REASON_NO_NODES));
    struct histogram histogram = {0};
    for (uint32_t node = 0; node < count; node++)
        examine(probe, node, &histogram);
    SORT(histogram.refusals, by_text);

    SHARED_AUTO const struct node_refusals *refusals =
        INTERN_LIST(histogram.refusals.items, histogram.refusals.count);
    arena_clear(&histogram.arena);
    return KEEP(&session->arena, REASON(REASON_NO_NODE_FITS, .have = count, .refusals = refusals));
}

struct footprints session_footprints(const struct session *session)
{
    return session->footprints;
}

void probes_waive(struct session *session, const struct plugin_instance *plugin)
{
    session->waived = plugin;
}

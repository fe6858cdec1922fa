/* Footprints and probes. */
#include "framework/fit.h"

struct footprint *footprint_of(struct session *session, const struct shape *shape)
{
    struct footprint *footprint = g_hash_table_lookup(session->footprints_by_shape, shape);
    if (footprint)
        return footprint;
    footprint = ARENA_NEW(&session->arena, struct footprint, 1);
    *footprint =
        (struct footprint){.index = (uint32_t)session->footprints.count, .shape = shape, .size = 1};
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
    int64_t slots = footprint->shape->ports ? 1 : INT32_MAX;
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
        uint64_t bit = UINT64_C(1) << (plugin - session->plugins.items);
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

struct tally_row {
    const char *prefix;
    const char *text;
    uint32_t nodes;
};

struct histogram {
    struct arena arena;
    VECTOR(struct tally_row) refusals;
};

static void count_refusal(struct histogram *histogram, const char *prefix, const char *text)
{
    FOR_EACH_IN_VECTOR (refusal, histogram->refusals)
        if (refusal->text == text) {
            refusal->nodes++;
            return;
        }
    PUSH(&histogram->arena, histogram->refusals, (struct tally_row){prefix, text, 1});
}

static void examine(const struct probe *probe, uint32_t node, struct histogram *histogram)
{
    struct session *session = probe->session;
    struct footprint *footprint = probe->member->footprint;
    const struct screening *screening = footprint_screening(session, footprint);
    if (screening->barriers[node]) {
        count_refusal(histogram, "", screening->reasons[screening->barriers[node]]);
    } else if (footprint_fits(session, footprint, node, probe->view)) {
        const char *reason = probe_filter(probe, node);
        if (reason)
            count_refusal(histogram, "", reason);
    } else {
        if (footprint->unoffered)
            count_refusal(histogram, "Insufficient ", footprint->unoffered);
        FOR_EACH_IN_VECTOR (charge, footprint->charges)
            if (session_room(session, probe->view, charge->column, node) < charge->amount)
                count_refusal(histogram, "Insufficient ", session->nodes->columns[charge->column]);
    }
}

/* Not by count, so that the words stay the same while the numbers change. */
static int by_text(const void *left, const void *right)
{
    const struct tally_row *a = left;
    const struct tally_row *b = right;
    return strcmp(b->prefix, a->prefix) ?: strcmp(a->text, b->text);
}

const char *probe_explain(const struct probe *probe)
{
    struct session *session = probe->session;
    uint32_t count = session->nodes->node_count;
    if (count == 0)
        return "the cluster has no nodes";
    struct histogram histogram = {0};
    for (uint32_t node = 0; node < count; node++)
        examine(probe, node, &histogram);
    SORT(histogram.refusals, by_text);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "0/%u nodes are available", count);
    FOR_EACH_IN_VECTOR (refusal, histogram.refusals)
        g_string_append_printf(text, "%s %u %s%s", refusal == histogram.refusals.items ? ":" : ",",
                               refusal->nodes, refusal->prefix, refusal->text);
    arena_clear(&histogram.arena);
    return KEEP(&session->arena, atom_new(text->str));
}

/* Works out screenings and topologies, once for each node table. */
#include "framework/memo.h"

#include "base/table.h"
#include "framework/session.h"

enum {
    MAX_ENTRIES = 512
};

void memo_clear(struct memo *memo)
{
    if (!memo->nodes)
        return;
    shared_unref(memo->nodes);
    g_hash_table_unref(memo->screenings[0]);
    g_hash_table_unref(memo->screenings[1]);
    g_hash_table_unref(memo->topologies);
    *memo = (struct memo){0};
}

void memo_prepare(struct memo *memo, const struct node_table *nodes)
{
    if (memo->nodes == nodes && g_hash_table_size(memo->screenings[0]) +
                                        g_hash_table_size(memo->screenings[1]) +
                                        g_hash_table_size(memo->topologies) <=
                                    MAX_ENTRIES)
        return;
    memo_clear(memo);
    *memo = (struct memo){.nodes = REF(nodes),
                          .screenings = {shared_table_new(), shared_table_new()},
                          .topologies = shared_table_new()};
}

static uint8_t barrier(struct session *session, struct screening *screening,
                       const struct shape *shape, const struct node *node)
{
    const char *reason = NULL;
    FOR_EACH_HOOK (plugin, session, screen)
        reason = reason ?: plugin->hooks.screen(&plugin->context, shape, node);
    if (!reason)
        return 0;
    uint8_t index = 1;
    while (screening->reasons[index] && screening->reasons[index] != reason)
        index++;
    ASSERT(index < SCREENING_MAX_REASONS - 1);
    screening->reasons[index] = reason;
    return index;
}

static const int64_t *preferences(struct session *session, const struct shape *shape)
{
    uint32_t count = session->nodes->node_count;
    g_autofree int64_t *scores = g_new0(int64_t, count);
    FOR_EACH_HOOK (plugin, session, prefer)
        plugin->hooks.prefer(&plugin->context, shape, scores);
    for (uint32_t node = 1; node < count; node++)
        if (scores[node] != scores[0])
            return SHARE_NUMBERS(scores, count);
    return NULL;
}

const struct screening *memo_screening(struct session *session, const struct shape *shape)
{
    GHashTable *table = session->memo->screenings[shape_is_best_effort(shape)];
    const struct screening *known = g_hash_table_lookup(table, shape->node_rules);
    if (known)
        return known;

    uint32_t count = session->nodes->node_count;
    SHARED_AUTO struct screening *screening =
        SHARE(&(struct screening){.rules = shape->node_rules});
    g_autofree uint8_t *barriers = g_new(uint8_t, count);
    for (uint32_t node = 0; node < count; node++) {
        barriers[node] = barrier(session, screening, shape, session_node(session, node));
        screening->eligible_count += barriers[node] == 0;
    }
    screening->barriers = SHARE_NUMBERS(barriers, count);
    screening->preferences = preferences(session, shape);
    shared_table_set(table, shape->node_rules, screening);
    return screening;
}

static void number_domains(const struct node_table *nodes, struct topology *topology)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *domain_of = g_new(uint32_t, nodes->node_count);
    for (uint32_t node = 0; node < nodes->node_count; node++) {
        atom value = labels_get(nodes->rows[node].node->labels, topology->key);
        if (value && !g_hash_table_contains(numbers, value))
            g_hash_table_insert(numbers, (gpointer)value,
                                GUINT_TO_POINTER(topology->domain_count++));
        domain_of[node] = value ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, value)) : NOWHERE;
    }
    topology->domain_of = SHARE_NUMBERS(domain_of, nodes->node_count);
}

/* A counting sort. */
static void group_nodes(uint32_t node_count, struct topology *topology)
{
    g_autofree uint32_t *starts = g_new0(uint32_t, topology->domain_count + 1);
    for (uint32_t node = 0; node < node_count; node++)
        if (topology->domain_of[node] != NOWHERE)
            starts[topology->domain_of[node] + 1]++;
    for (uint32_t domain = 0; domain < topology->domain_count; domain++)
        starts[domain + 1] += starts[domain];
    topology->starts = SHARE_NUMBERS(starts, topology->domain_count + 1);

    g_autofree uint32_t *grouped = g_new0(uint32_t, node_count);
    for (uint32_t node = 0; node < node_count; node++)
        if (topology->domain_of[node] != NOWHERE)
            grouped[starts[topology->domain_of[node]]++] = node;
    topology->nodes = SHARE_NUMBERS(grouped, node_count);
}

const struct topology *memo_topology(struct session *session, atom key)
{
    const struct topology *known = g_hash_table_lookup(session->memo->topologies, key);
    if (known)
        return known;
    SHARED_AUTO struct topology *topology = SHARE(&(struct topology){.key = key});
    number_domains(session->nodes, topology);
    group_nodes(session->nodes->node_count, topology);
    shared_table_set(session->memo->topologies, key, topology);
    return topology;
}

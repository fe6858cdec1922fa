/* Works out screenings and topologies, once for each node table. */
#include "framework/memo.h"

#include "base/table.h"
#include "framework/internal.h"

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

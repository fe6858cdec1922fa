/* Tournament trees of node scores. */
#include "framework/ranking.h"

enum {
    /* Beyond this many shapes, the trees are reused in turn. */
    MAX_RANKINGS = 64,
    NODE_BITS = 22,
    LAST_NODE = (1 << NODE_BITS) - 1,
};

/* A key is a score above the inverse of a node's index, and 0 for a node without the room. Leaf i
 * is at `node_count + i`, and each inner entry is the greater of the two below it. */
struct ranking {
    struct footprint *footprint;
    enum view view;
    uint64_t seen; /* how many touches it has caught up on */
    int64_t *keys;
};

struct rankings {
    struct ranking pool[MAX_RANKINGS];
    size_t taken;
    uint32_t *ring; /* the last `node_count` touches; a tree that is further behind is rebuilt */
    uint64_t touches;
    uint32_t cursor;      /* where the next touch goes */
    bool last_is_unseen;  /* so touching that node again says nothing new */
    uint32_t *candidates; /* these two are scratch space */
    int64_t *scores;
};

void rankings_touch(struct session *session, uint32_t node)
{
    struct rankings *rankings = session->rankings;
    if (!rankings)
        return;
    uint32_t size = session->nodes->node_count;
    if (rankings->last_is_unseen && rankings->ring[(rankings->cursor ?: size) - 1] == node)
        return;
    rankings->ring[rankings->cursor] = node;
    rankings->cursor = rankings->cursor + 1 == size ? 0 : rankings->cursor + 1;
    rankings->touches++;
    rankings->last_is_unseen = true;
}

static int64_t key_for(int64_t score, uint32_t node)
{
    return ((score + 1) << NODE_BITS) | (LAST_NODE - node);
}

static uint32_t node_of(int64_t key)
{
    return key ? LAST_NODE - (uint32_t)(key & LAST_NODE) : NOWHERE;
}

static int64_t score_node(struct session *session, const struct ranking *ranking, uint32_t node)
{
    struct footprint *footprint = ranking->footprint;
    if (!footprint_fits(session, footprint, node, ranking->view))
        return 0;
    const int64_t *preferences = footprint->screening->preferences;
    int64_t score = preferences ? preferences[node] : 0;
    FOR_EACH_HOOK (plugin, session, score)
        score += plugin->hooks.score(&plugin->context, footprint, node, ranking->view);
    return key_for(score, node);
}

static void rebuild(struct session *session, struct ranking *ranking)
{
    size_t count = session->nodes->node_count;
    int64_t *keys = ranking->keys;
    for (uint32_t node = 0; node < count; node++)
        keys[count + node] = score_node(session, ranking, node);
    for (size_t at = count - 1; at > 0; at--)
        keys[at] = MAX(keys[2 * at], keys[2 * at + 1]);
}

static void rescore(struct session *session, struct ranking *ranking, uint32_t node)
{
    int64_t *keys = ranking->keys;
    int64_t key = score_node(session, ranking, node);
    for (size_t at = session->nodes->node_count + node; at > 0 && keys[at] != key; at /= 2) {
        keys[at] = key;
        key = MAX(key, keys[at ^ 1]);
    }
}

static struct ranking *claim_ranking(struct session *session, struct footprint *footprint,
                                     enum view view)
{
    size_t count = session->nodes->node_count;
    if (!session->rankings) {
        session->rankings = ARENA_NEW(&session->arena, struct rankings, 1);
        session->rankings->ring = ARENA_NEW(&session->arena, uint32_t, count);
    }
    struct ranking *ranking = &session->rankings->pool[session->rankings->taken++ % MAX_RANKINGS];
    if (ranking->footprint)
        ranking->footprint->rankings[ranking->view] = NULL;
    else
        ranking->keys = ARENA_NEW(&session->arena, int64_t, 2 * count);
    ranking->footprint = footprint;
    ranking->view = view;
    footprint->rankings[view] = ranking;
    return ranking;
}

static const int64_t *current_keys(const struct probe *probe)
{
    struct session *session = probe->session;
    struct footprint *footprint = probe->member->footprint;
    uint32_t count = session->nodes->node_count;
    bool is_new = !footprint->rankings[probe->view];
    struct ranking *ranking =
        footprint->rankings[probe->view] ?: claim_ranking(session, footprint, probe->view);
    struct rankings *rankings = session->rankings;
    if (is_new || rankings->touches - ranking->seen > count)
        rebuild(session, ranking);
    else
        for (uint64_t touch = ranking->seen; touch < rankings->touches; touch++)
            rescore(session, ranking, rankings->ring[touch % count]);
    ranking->seen = rankings->touches;
    rankings->last_is_unseen = false;
    return ranking->keys;
}

/* Branch and bound: filters are asked only about nodes that could beat the best so far. */
static int64_t descend(const struct probe *probe, const int64_t *keys)
{
    size_t count = probe->session->nodes->node_count;
    size_t stack[NODE_BITS + 2] = {1};
    int64_t best = 0;
    for (size_t depth = 1; depth > 0;) {
        size_t at = stack[--depth];
        if (keys[at] <= best)
            continue;
        if (at < count) {
            size_t higher = 2 * at + (keys[2 * at + 1] > keys[2 * at]);
            stack[depth++] = higher ^ 1;
            stack[depth++] = higher;
        } else if (!probe_filter(probe, node_of(keys[at]))) {
            best = keys[at];
        }
    }
    return best;
}

static int64_t scan(const struct probe *probe, const int64_t *leaves, struct scope scope)
{
    int64_t best = 0;
    for (uint32_t i = 0; i < scope.count; i++) {
        uint32_t node = scope.nodes[i];
        if (leaves[node] > best && !probe_filter(probe, node))
            best = leaves[node];
    }
    return best;
}

static int64_t scan_and_rate(const struct probe *probe, const int64_t *leaves, struct scope scope)
{
    struct session *session = probe->session;
    struct rankings *rankings = session->rankings;
    if (!rankings->scores) {
        rankings->candidates = ARENA_NEW(&session->arena, uint32_t, session->nodes->node_count);
        rankings->scores = ARENA_NEW(&session->arena, int64_t, session->nodes->node_count);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < scope_size(session, scope); i++) {
        uint32_t node = scope_node(scope, i);
        if (leaves[node] && !probe_filter(probe, node)) {
            rankings->candidates[count] = node;
            rankings->scores[count++] = leaves[node] >> NODE_BITS;
        }
    }
    for (uint64_t rest = probe->raters; rest && count > 1; rest &= rest - 1) {
        struct plugin_instance *plugin = &session->plugins.items[__builtin_ctzll(rest)];
        plugin->hooks.rate(&plugin->context, probe->member, rankings->candidates, count,
                           rankings->scores);
    }
    int64_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = MAX(best, key_for(rankings->scores[i], rankings->candidates[i]));
    return best;
}

bool ranking_has_room(const struct probe *probe, struct scope scope)
{
    uint32_t count = probe->session->nodes->node_count;
    const int64_t *keys = count > 0 ? current_keys(probe) : NULL;
    if (!keys || !scope.nodes)
        return keys && keys[1] != 0;
    for (uint32_t i = 0; i < scope.count; i++)
        if (keys[count + scope.nodes[i]] != 0)
            return true;
    return false;
}

uint32_t ranking_best(const struct probe *probe, struct scope scope)
{
    if (!ranking_has_room(probe, scope))
        return NOWHERE;
    uint32_t count = probe->session->nodes->node_count;
    const int64_t *keys = probe->member->footprint->rankings[probe->view]->keys;
    if (probe->raters)
        return node_of(scan_and_rate(probe, keys + count, scope));
    if (scope.nodes)
        return node_of(scan(probe, keys + count, scope));
    return node_of(probe->filters ? descend(probe, keys) : keys[1]);
}

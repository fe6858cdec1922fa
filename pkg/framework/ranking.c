/* Tournament trees of node scores. */
#include "framework/ranking.h"

#include "framework/internal.h"
#include "framework/pools.h"

enum {
    /* Beyond this many shapes, the trees are reused in turn. */
    MAX_RANKINGS = 64,
    NODE_BITS = 22,
    LAST_NODE = (1 << NODE_BITS) - 1,
    PREFETCH_DISTANCE = 4,
    PREFETCH_LEVELS = 6,
};

/* A key is a score above the inverse of a node's index, and 0 for a node without the room. The
 * leaves follow `node_count`, pool after pool, and each inner entry is the greater of the two below
 * it. */
struct ranking {
    struct shape_info *shape_info;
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

/* Scores nodes for one ranking while nothing moves. Neighbours, and the nodes that a gang has just
 * filled, tend to be alike, so it remembers the last answer. */
struct scorer {
    struct session *session;
    struct ranking *ranking;
    uint32_t last; /* NOWHERE at first */
    int64_t last_score;
};

static bool is_like_last(const struct scorer *scorer, uint32_t node)
{
    const struct session *session = scorer->session;
    const struct node_table *nodes = session->nodes;
    enum view view = scorer->ranking->view;
    for (uint32_t column = 0; column < nodes->column_count; column++)
        if (session_idle(session, view, column, node) !=
                session_idle(session, view, column, scorer->last) ||
            nodes->capacity[node_table_cell(nodes, column, node)] !=
                nodes->capacity[node_table_cell(nodes, column, scorer->last)])
            return false;
    return true;
}

static int64_t score_node(struct scorer *scorer, uint32_t node)
{
    struct session *session = scorer->session;
    struct shape_info *shape_info = scorer->ranking->shape_info;
    enum view view = scorer->ranking->view;
    if (shape_info_static_filter(session, shape_info)->refusals[node])
        return 0;
    if (scorer->last == NOWHERE || !is_like_last(scorer, node)) {
        if (!shape_info_fits(session, shape_info, node, view))
            return 0;
        scorer->last = node;
        scorer->last_score = 0;
        FOR_EACH_HOOK (plugin, session, score)
            scorer->last_score += plugin->hooks.score(&plugin->context, shape_info, node, view);
    }
    const int64_t *preferences = shape_info->static_filter->preferences;
    return key_for(scorer->last_score + (preferences ? preferences[node] : 0), node);
}

static size_t leaf_of(const struct session *session, uint32_t node)
{
    return (size_t)session->nodes->node_count + session->nodes->positions[node];
}

static void rebuild(struct scorer *scorer)
{
    const struct session *session = scorer->session;
    const uint32_t *nodes = session->nodes->by_pool;
    size_t count = session->nodes->node_count;
    int64_t *keys = scorer->ranking->keys;
    /* In a full cluster, one look at its accelerators rules most nodes out. */
    const int64_t *idle = NULL;
    int64_t needed = 0;
    FOR_EACH_IN_VECTOR (charge, scorer->ranking->shape_info->charges)
        if (!idle || session->columns[charge->column].is_accelerator) {
            idle = state_idle_cells(session->state, scorer->ranking->view, charge->column);
            needed = charge->amount;
        }
    for (uint32_t at = 0; at < count; at++)
        keys[count + at] = idle && idle[nodes[at]] < needed ? 0 : score_node(scorer, nodes[at]);
    for (size_t at = count - 1; at > 0; at--)
        keys[at] = MAX(keys[2 * at], keys[2 * at + 1]);
}

/* The entry at which the ways from two leaves to the root join; 0 if they are not equally deep. */
static size_t junction(size_t a, size_t b)
{
    return a == b ? a : a >> g_bit_storage(a ^ b);
}

/* Leaves the rest of the way up to `next`, the leaf that is rescored next, once their ways have
 * joined. `next` is 0 if there is none. */
static void rescore(struct scorer *scorer, uint32_t node, size_t next)
{
    int64_t *keys = scorer->ranking->keys;
    size_t at = leaf_of(scorer->session, node);
    int64_t key = score_node(scorer, node);
    for (size_t end = junction(at, next); at > end; at /= 2) {
        keys[at] = key;
        key = MAX(key, keys[at ^ 1]);
    }
}

static void catch_up(struct scorer *scorer)
{
    const struct rankings *rankings = scorer->session->rankings;
    uint32_t count = scorer->session->nodes->node_count;
    uint32_t left = (uint32_t)(rankings->touches - scorer->ranking->seen);
    uint32_t at = rankings->cursor + (rankings->cursor < left ? count : 0) - left;
    for (; left > 0; left--) {
        uint32_t node = rankings->ring[at];
        at = at + 1 == count ? 0 : at + 1;
        /* Twenty trees outgrow the CPU's cache, and their lower levels are seldom in it. */
        size_t ahead =
            leaf_of(scorer->session, rankings->ring[MIN(at + PREFETCH_DISTANCE, count - 1)]);
        for (int level = 0; level < PREFETCH_LEVELS; level++)
            __builtin_prefetch(&scorer->ranking->keys[ahead >> level]);
        rescore(scorer, node, left > 1 ? leaf_of(scorer->session, rankings->ring[at]) : 0);
    }
}

static struct ranking *take_ranking(struct session *session, struct shape_info *shape_info,
                                    enum view view)
{
    size_t count = session->nodes->node_count;
    if (!session->rankings) {
        session->rankings = ARENA_NEW(&session->arena, struct rankings, 1);
        session->rankings->ring = ARENA_NEW(&session->arena, uint32_t, count);
    }
    struct ranking *ranking = &session->rankings->pool[session->rankings->taken++ % MAX_RANKINGS];
    if (ranking->shape_info)
        ranking->shape_info->rankings[ranking->view] = NULL;
    else
        ranking->keys = ARENA_NEW(&session->arena, int64_t, 2 * count);
    ranking->shape_info = shape_info;
    ranking->view = view;
    shape_info->rankings[view] = ranking;
    return ranking;
}

static const int64_t *current_keys(const struct pre_filter *pre_filter)
{
    struct session *session = pre_filter->session;
    struct shape_info *shape_info = pre_filter->member->shape_info;
    uint32_t count = session->nodes->node_count;
    bool is_new = !shape_info->rankings[pre_filter->view];
    struct ranking *ranking = shape_info->rankings[pre_filter->view]
                                  ?: take_ranking(session, shape_info, pre_filter->view);
    struct rankings *rankings = session->rankings;
    struct scorer scorer = {.session = session, .ranking = ranking, .last = NOWHERE};
    if (is_new || rankings->touches - ranking->seen > count)
        rebuild(&scorer);
    else
        catch_up(&scorer);
    ranking->seen = rankings->touches;
    rankings->last_is_unseen = false;
    return ranking->keys;
}

/* Branch and bound: filters are asked only about nodes that could beat the best so far. */
static int64_t descend(const struct pre_filter *pre_filter, const int64_t *keys, size_t root,
                       int64_t best)
{
    size_t count = pre_filter->session->nodes->node_count;
    size_t stack[NODE_BITS + 2] = {root};
    for (size_t depth = 1; depth > 0;) {
        size_t at = stack[--depth];
        if (keys[at] <= best)
            continue;
        if (at < count) {
            size_t higher = 2 * at + (keys[2 * at + 1] > keys[2 * at]);
            stack[depth++] = higher ^ 1;
            stack[depth++] = higher;
        } else if (!filter_node(pre_filter, node_of(keys[at]))) {
            best = keys[at];
        }
    }
    return best;
}

/* A pool's leaves are those of a few subtrees. Without `pre_filter`, this is their highest key. */
static int64_t best_in_pool(const struct pre_filter *pre_filter, const int64_t *keys, size_t count,
                            const struct pool *pool, int64_t best)
{
    for (size_t low = count + pool->first, high = low + pool->count; low < high;
         low /= 2, high /= 2) {
        if (low & 1)
            best = pre_filter ? descend(pre_filter, keys, low, best) : MAX(best, keys[low]);
        low += low & 1;
        if (high & 1)
            best =
                pre_filter ? descend(pre_filter, keys, high - 1, best) : MAX(best, keys[high - 1]);
    }
    return best;
}

static int64_t scan(const struct pre_filter *pre_filter, const int64_t *keys, struct scope scope,
                    int64_t best)
{
    for (uint32_t i = 0; i < scope.count; i++) {
        int64_t key = keys[leaf_of(pre_filter->session, scope.nodes[i])];
        if (key > best && !filter_node(pre_filter, scope.nodes[i]))
            best = key;
    }
    return best;
}

static int64_t scan_and_score(const struct pre_filter *pre_filter, const int64_t *keys,
                              struct scope scope)
{
    struct session *session = pre_filter->session;
    struct rankings *rankings = session->rankings;
    if (!rankings->scores) {
        rankings->candidates = ARENA_NEW(&session->arena, uint32_t, session->nodes->node_count);
        rankings->scores = ARENA_NEW(&session->arena, int64_t, session->nodes->node_count);
    }
    size_t count = 0;
    for (uint32_t i = 0; i < scope_size(session, scope); i++) {
        uint32_t node = scope_node(scope, i);
        int64_t key = keys[leaf_of(session, node)];
        if (key && !filter_node(pre_filter, node)) {
            rankings->candidates[count] = node;
            rankings->scores[count++] = key >> NODE_BITS;
        }
    }
    for (uint64_t rest = pre_filter->scorers; rest && count > 1; rest &= rest - 1) {
        struct plugin_instance *plugin = &session->plugins.items[__builtin_ctzll(rest)];
        plugin->hooks.score_nodes(&plugin->context, pre_filter->member, rankings->candidates, count,
                                  rankings->scores);
    }
    int64_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = MAX(best, key_for(rankings->scores[i], rankings->candidates[i]));
    return best;
}

static struct scope within_pin(const struct pre_filter *pre_filter, struct scope scope)
{
    return pre_filter->pin && !scope.nodes ? scope_of_pool(pre_filter->session, pre_filter->pin)
                                           : scope;
}

bool ranking_has_room(const struct pre_filter *pre_filter, struct scope scope)
{
    const struct session *session = pre_filter->session;
    uint32_t count = session->nodes->node_count;
    const int64_t *keys = count > 0 ? current_keys(pre_filter) : NULL;
    scope = within_pin(pre_filter, scope);
    if (!keys || !scope.nodes)
        return keys && keys[1] != 0;
    if (scope.pool)
        return best_in_pool(NULL, keys, count, scope.pool, 0) != 0;
    for (uint32_t i = 0; i < scope.count; i++)
        if (keys[leaf_of(session, scope.nodes[i])] != 0 &&
            (!pre_filter->pin ||
             node_table_pool_of(session->nodes, scope.nodes[i]) == pre_filter->pin))
            return true;
    return false;
}

static int64_t best_by_standing(const struct pre_filter *pre_filter, const int64_t *keys)
{
    struct session *session = pre_filter->session;
    uint32_t count = session->nodes->node_count;
    int64_t best[STANDING_CLOSED] = {0};
    struct pool_list pools = shape_pools(session, pre_filter->member->shape_info);
    FOR_EACH_IN_VECTOR (entry, pools) {
        const struct pool *pool = *entry;
        if (best_in_pool(NULL, keys, count, pool, 0) == 0)
            continue;
        enum standing standing =
            pools_standing(session, pre_filter->member, 1, pool, pre_filter->view);
        if (standing != STANDING_CLOSED)
            best[standing] = best_in_pool(pre_filter, keys, count, pool, best[standing]);
    }
    return best[STANDING_GUARANTEED] ?: best[STANDING_PLAIN] ?: best[STANDING_BORROWED];
}

uint32_t ranking_best(const struct pre_filter *pre_filter, struct scope scope)
{
    if (!ranking_has_room(pre_filter, scope))
        return NOWHERE;
    struct session *session = pre_filter->session;
    const int64_t *keys = pre_filter->member->shape_info->rankings[pre_filter->view]->keys;
    scope = within_pin(pre_filter, scope);
    if (pre_filter->scorers)
        return node_of(scan_and_score(pre_filter, keys, scope));
    if (scope.pool)
        return node_of(best_in_pool(pre_filter, keys, session->nodes->node_count, scope.pool, 0));
    if (scope.nodes)
        return node_of(scan(pre_filter, keys, scope, 0));
    if (member_has_standings(session, pre_filter->member))
        return node_of(best_by_standing(pre_filter, keys));
    return node_of(pre_filter->filters ? descend(pre_filter, keys, 1, 0) : keys[1]);
}

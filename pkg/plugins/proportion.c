/* Works out what each queue deserves, lets the one that is furthest below that go first, and
 * answers every question about shares. */
#include "framework/guarantees.h"
#include "framework/past_usage.h"
#include "plugins/entitlement.h"
#include "plugins/guarantee_grants.h"
#include "plugins/plugins.h"
#include "plugins/reclaim_rules.h"

/* With more sets of nodes than this in demand, the status divides them all as one. */
enum {
    MAX_GROUPS = 32
};

/* One queue and those below it. The arrays are by column. */
struct fill {
    total *demand; /* what it uses and what could run, within its capability */
    total *used;   /* when its level was last worked out; NULL before that */
    total level;
};

struct plugin_state {
    struct divisions divisions;
    struct fill *fills; /* by queue */
    bool *is_contended; /* by column */
    struct fence fence; /* of the prepared member */
};

/* Sets of nodes, of which no two overlap. */
struct groups {
    const struct node_set *sets[MAX_GROUPS];
    size_t count;
};

static void join(struct session *session, struct groups *groups, const struct node_set *nodes)
{
    bool is_full = groups->count == MAX_GROUPS;
    size_t kept = 0;
    for (size_t i = 0; i < groups->count; i++)
        if (!groups->sets[i] || groups->sets[i] == nodes)
            return;
    for (size_t i = 0; i < groups->count; i++)
        if (is_full || node_sets_overlap(groups->sets[i], nodes))
            nodes = KEEP(session_arena(session), node_set_union(groups->sets[i], nodes));
        else
            groups->sets[kept++] = groups->sets[i];
    groups->sets[kept] = nodes;
    groups->count = kept + 1;
}

/* Each group of nodes that pods wait for is divided apart. What runs elsewhere stays as it is. */
static void sum_deserved(struct plugin_context *self, uint32_t column)
{
    struct session *session = self->session;
    struct divisions *divisions = &self->state->divisions;
    struct groups groups = {0};
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        FOR_EACH_IN_VECTOR (demand, (*queue)->demand)
            if (demand->amounts[column] > 0)
                join(session, &groups, demand->nodes);
    FOR_EACH_IN_VECTOR (entry, session_queues(session)) {
        struct queue_info *queue = *entry;
        total deserved = queue->quota.used[VIEW_FUTURE][column];
        for (size_t i = 0; i < groups.count; i++) {
            struct portion portion = portion_of(divisions, groups.sets[i], queue, column);
            deserved += portion.deserved - portion.used;
        }
        queue->quota.deserved[column] = MIN(deserved, queue_limit(queue, column));
    }
    for (size_t i = 0; i < groups.count; i++)
        self->state->is_contended[column] |=
            division_of(divisions, groups.sets[i])->is_contended[column];
}

static bool is_in_demand(const struct session *session, const struct pool *pool)
{
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        FOR_EACH_IN_VECTOR (demand, (*queue)->demand)
            if (demand->reaches[pool->index])
                return true;
    return false;
}

/* What a job that asks for the pool is judged by. */
static void divide_pool(struct plugin_context *self, const struct pool *pool)
{
    struct session *session = self->session;
    const struct division *division = division_of(&self->state->divisions, pool->nodes);
    uint32_t columns = session_column_count(session);
    FOR_EACH_IN_VECTOR (queue, session_queues(session)) {
        total *deserved = &division->deserved[(size_t)(*queue)->index * columns];
        bool has_any = (*queue)->pools[pool->index] != NULL;
        for (uint32_t column = 0; column < columns; column++)
            has_any |= deserved[column] > 0;
        if (has_any)
            queue_edit_quota(session, *queue, pool)->deserved = deserved;
    }
}

/* Children before their parents. */
static void sum_demand(struct plugin_context *self)
{
    struct session *session = self->session;
    for (size_t index = session_queues(session).count - 1; index > 0; index--) {
        const struct queue_info *queue = session_queues(session).items[index];
        total *sum = self->state->fills[index].demand;
        for (uint32_t column = 0; column < session_column_count(session); column++) {
            FOR_EACH_IN_VECTOR (demand, queue->demand)
                sum[column] += demand->amounts[column];
            sum[column] += queue->jobs ? queue->quota.used[VIEW_FUTURE][column] : 0;
            sum[column] = MIN(sum[column], queue_limit(queue, column));
            self->state->fills[queue->parent->index].demand[column] += sum[column];
        }
    }
}

static void open_shares(struct plugin_context *self)
{
    struct session *session = self->session;
    struct arena *arena = session_arena(session);
    self->state = ARENA_NEW(arena, struct plugin_state, 1);
    self->state->fills = ARENA_NEW(arena, struct fill, session_queues(session).count);
    self->state->is_contended = ARENA_NEW(arena, bool, session_column_count(session));
    FOR_EACH_IN_VECTOR (queue, session_queues(session)) {
        (*queue)->quota.deserved = session_new_amounts(session);
        self->state->fills[(*queue)->index].demand = session_new_amounts(session);
    }
    grant_guarantees(session);
    divisions_open(&self->state->divisions, session);
    sum_demand(self);
    for (uint32_t column = 0; column < session_column_count(session); column++)
        sum_deserved(self, column);
    FOR_EACH (pool, session_nodes(session)->pools)
        if (pool->nodes && is_in_demand(session, pool))
            divide_pool(self, pool);
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (self->state->is_contended[column])
            past_usage_follow(session);
}

static void close_shares(struct plugin_context *self)
{
    divisions_close(&self->state->divisions);
}

static void moved(struct plugin_context *self, const struct task_info *member, int sign)
{
    divisions_follow(&self->state->divisions, member, sign);
}

/* The most that it uses of its deserved in a scarce resource that it wants more of. Of any other
 * resource it deserves all that it asks for, so that figure would say nothing. Scarce accelerators
 * count alone, since they bring the rest with them. */
static total fill_level(const struct plugin_context *self, const struct queue_info *queue)
{
    const total *used = queue->quota.used[VIEW_FUTURE];
    const total *demand = self->state->fills[queue->index].demand;
    total levels[3] = {0, -1, -1};
    for (uint32_t column = 0; column < session_column_count(self->session); column++) {
        if (used[column] >= demand[column])
            continue;
        total deserved = queue->quota.deserved[column];
        total level =
            deserved > 0 ? fraction_of(used[column], deserved) : fraction_of(used[column] + 1, 1);
        int scarcity = self->state->is_contended[column]
                           ? 1 + session_column(self->session, column)->is_accelerator
                           : 0;
        levels[scarcity] = MAX(levels[scarcity], level);
    }
    return levels[2] >= 0 ? levels[2] : levels[levels[1] >= 0];
}

/* The same. Queues are compared far more often than they change. */
static total known_fill_level(const struct plugin_context *self, const struct queue_info *queue)
{
    struct fill *fill = &self->state->fills[queue->index];
    size_t size = session_column_count(self->session) * sizeof *fill->used;
    if (!fill->used || memcmp(fill->used, queue->quota.used[VIEW_FUTURE], size) != 0) {
        fill->used = fill->used ?: session_new_amounts(self->session);
        memcpy(fill->used, queue->quota.used[VIEW_FUTURE], size);
        fill->level = fill_level(self, queue);
    }
    return fill->level;
}

/* Its greatest debt in a scarce resource, for its weight. */
static total debt_level(const struct plugin_context *self, const struct queue_info *queue)
{
    total level = 0;
    for (uint32_t column = 0; queue->past_usage && column < session_column_count(self->session);
         column++) {
        total part = fraction_of(queue->past_usage[column], session_total(self->session)[column]);
        level = MAX(level, self->state->is_contended[column] ? part : 0);
    }
    return level / MAX(queue->quota.weight, 1);
}

/* A queue without a weight goes last, once it has what it is guaranteed. */
static bool scavenges(const struct plugin_context *self, const struct queue_info *queue)
{
    for (uint32_t column = 0;
         queue->quota.weight == 0 && column < session_column_count(self->session); column++)
        if (queue->quota.used[VIEW_FUTURE][column] < queue_guarantee(queue, column))
            return false;
    return queue->quota.weight == 0 && !queue->spec->pools;
}

static int queue_order(struct plugin_context *self, const struct queue_info *a,
                       const struct queue_info *b)
{
    if (session_has_scavenger(self->session) && scavenges(self, a) != scavenges(self, b))
        return scavenges(self, a) ? 1 : -1;
    total left = known_fill_level(self, a);
    total right = known_fill_level(self, b);
    if (left == right && a->past_usage) {
        left = debt_level(self, a);
        right = debt_level(self, b);
    }
    return COMPARE(left, right);
}

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view G_GNUC_UNUSED)
{
    self->state->fence = guarantees_check_nodes(self->session, member);
    return self->state->fence.applies ? WILL_FILTER : 0;
}

/* A pod passed this test when it was nominated, and has counted since. Failing it now would take
 * back its evictions, after which it would pass and evict again. */
static const char *filter(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view G_GNUC_UNUSED)
{
    if (member->task->wait->nomination == session_node(self->session, node)->name &&
        guarantees_were_passed(member))
        return NULL;
    return fence_closes(self->session, &self->state->fence, node)
               ? "node(s) had accelerators that another queue is guaranteed"
               : NULL;
}

static enum share share_after(struct plugin_context *self, const struct share_request *request)
{
    return entitlement_share_after(&self->state->divisions, request);
}

static void ceiling(struct plugin_context *self, const struct share_request *request, total *most)
{
    entitlement_ceiling(&self->state->divisions, request, most);
}

static bool has_precedence(struct plugin_context *self, const struct share_request *request,
                           const struct share_request *owner)
{
    return entitlement_has_precedence(&self->state->divisions, request, owner);
}

static struct obstacle may_reclaim(struct plugin_context *self, const struct share_request *request,
                                   const struct queue_info *victim_queue)
{
    return entitlement_may_reclaim(&self->state->divisions, request, victim_queue);
}

static struct obstacle evictable(struct plugin_context *self, const struct eviction_case *eviction)
{
    return reclaim_rules_evictable(&self->state->divisions, eviction);
}

static struct obstacle reclaimable(struct plugin_context *self, const struct reclaim *reclaim)
{
    return reclaim_rules_reclaimable(&self->state->divisions, reclaim);
}

const struct plugin proportion_plugin = {
    .name = "proportion",
    .open = open_shares,
    .close = close_shares,
    .moved = moved,
    .queue_order = queue_order,
    .pre_filter = pre_filter,
    .filter = filter,
    .share_after = share_after,
    .ceiling = ceiling,
    .has_precedence = has_precedence,
    .may_reclaim = may_reclaim,
    .evictable = evictable,
    .reclaimable = reclaimable,
};

/* Sums a gang's allowance over the pools that it may use. */
#include "framework/pools.h"

#include "framework/fit.h"
#include "framework/guarantees.h"
#include "framework/internal.h"

const total *session_pool_supply(const struct session *session, const struct pool *pool)
{
    return session->pools[pool->index].supply;
}

static bool admits(struct session *session, struct shape_info *shape_info, const struct pool *pool)
{
    FOR_EACH_IN_VECTOR (charge, shape_info->charges)
        if (session_pool_supply(session, pool)[charge->column] <= 0)
            return false;
    return shape_info_static_filter(session, shape_info)->pools[pool->index];
}

struct pool_list shape_pools(struct session *session, struct shape_info *shape_info)
{
    if (shape_info->may_use_pool)
        return shape_info->pools;
    shape_info->may_use_pool = ARENA_NEW(&session->arena, bool, session->all_pools.count + 1);
    FOR_EACH (pool, session->nodes->pools)
        if (admits(session, shape_info, pool)) {
            shape_info->may_use_pool[pool->index] = true;
            PUSH(&session->arena, shape_info->pools, pool);
        }
    return shape_info->pools;
}

bool shape_may_use_pool(struct session *session, struct shape_info *shape_info,
                        const struct pool *pool)
{
    return shape_pools(session, shape_info).count > 0 && shape_info->may_use_pool[pool->index];
}

struct pool_list gang_pools(struct session *session, const struct job_info *gang)
{
    return gang->like_pending.count == 1 && !gang->min_resources
               ? shape_pools(session, gang->like_pending.items->first->shape_info)
               : session->all_pools;
}

/* A resource that only minResources names may be used wherever there is some. */
bool gang_may_use_pool(struct session *session, const struct job_info *gang,
                       const struct pool *pool, uint32_t column)
{
    bool is_asked = false;
    FOR_EACH_IN_VECTOR (like, gang->like_pending) {
        if (shape_info_charge(like->first->shape_info, column) == 0)
            continue;
        if ((!like->pin || like->pin == pool) &&
            shape_may_use_pool(session, like->first->shape_info, pool))
            return true;
        is_asked = true;
    }
    return !is_asked && session_pool_supply(session, pool)[column] > 0;
}

const bool *pools_reached(struct session *session, const struct node_set *nodes)
{
    bool *reaches = g_hash_table_lookup(session->pools_reached, nodes);
    if (reaches)
        return reaches;
    reaches = ARENA_NEW(&session->arena, bool, session->all_pools.count + 1);
    FOR_EACH (pool, session->nodes->pools)
        reaches[pool->index] = node_sets_overlap(nodes, pool->nodes);
    g_hash_table_insert(session->pools_reached, (gpointer)KEEP(&session->arena, REF(nodes)),
                        reaches);
    return reaches;
}

bool gang_has_pool_limits(const struct session *session, const struct job_info *gang)
{
    return gang->queue->has_pool_limits ||
           (session->has_pool_guarantees && gang_is_unreclaimable(gang));
}

/* Only the highest guarantee on a path counts, since those below are parts of it. */
static void book_owed(struct session *session, const struct queue_info *queue,
                      const struct pool *pool, int sign)
{
    const struct quota *quota = queue_quota(queue, pool);
    for (uint32_t column = 0; quota->guarantee && column < session->nodes->column_count; column++) {
        const struct queue_info *above = queue->parent;
        while (above && quota_guarantee(queue_quota(above, pool), column) == 0)
            above = above->parent;
        if (!above)
            session->pools[pool->index].owed[column] +=
                sign * MAX(quota->guarantee[column] - quota->used[VIEW_FUTURE][column], 0);
    }
}

void pools_note_guarantee(struct session *session, struct queue_info *queue,
                          const struct pool *pool)
{
    session->has_pool_guarantees = true;
    book_owed(session, queue, pool, 1);
}

static bool is_nominated_in(const struct session *session, const struct task_info *member,
                            const struct pool *pool)
{
    uint32_t node = node_table_find(session->nodes, member->task->wait->nomination);
    return pool == node_table_pool_of(session->nodes, node);
}

bool pools_were_passed(const struct session *session, const struct task_info *member,
                       const struct pool *pool)
{
    return guarantees_were_passed(member) && member->gang->strayed_count == 0 &&
           is_nominated_in(session, member, pool);
}

void pools_book(struct session *session, const struct task_info *member, struct charges charges,
                int now, int later)
{
    if (!session->has_pool_terms)
        return;
    const struct pool *pool = node_table_pool_of(session->nodes, member->node);
    if (!member->task->node && member->task->wait->nomination &&
        !is_nominated_in(session, member, pool))
        member->gang->strayed_count += (uint32_t)later;
    struct queue_info *leaf = member->gang->queue;
    for (struct queue_info *queue = leaf; pool && queue; queue = queue->parent) {
        struct quota *quota = queue_edit_quota(session, queue, pool);
        if (!quota->opening)
            quota->opening = memcpy(session_new_amounts(session), quota->used[VIEW_FUTURE],
                                    session->nodes->column_count * sizeof *quota->opening);
        book_owed(session, queue, pool, -1);
        FOR_EACH_IN_VECTOR (charge, charges) {
            quota->used[VIEW_NOW][charge->column] += now * (total)charge->amount;
            quota->used[VIEW_FUTURE][charge->column] += later * (total)charge->amount;
            if (queue == leaf && member->gang->is_unevictable && !member->task->node)
                quota->unevictable[charge->column] += later * (total)charge->amount;
        }
        book_owed(session, queue, pool, 1);
    }
}

struct shortage pools_check_members(struct session *session, const struct task_info *member,
                                    int64_t count, const struct pool *pool, enum view view)
{
    bool heeds_guarantees = !pools_were_passed(session, member, pool);
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges) {
        total more = (total)charge->amount * count;
        struct shortage shortage =
            shortage_of_capability(member->gang, pool, charge->column, more, more, view);
        if (!shortage.exists && heeds_guarantees)
            shortage = guarantees_check(session, member->gang, pool, charge->column, more);
        if (shortage.exists)
            return shortage;
    }
    return heeds_guarantees ? guarantees_check_pool(session, member, pool) : (struct shortage){0};
}

static total limit_in(const struct job_info *gang, const struct pool *pool, uint32_t column)
{
    total limit = UNLIMITED;
    for (const struct queue_info *queue = gang->queue; queue; queue = queue->parent)
        limit = MIN(limit, quota_limit(queue_quota(queue, pool), column));
    return limit;
}

const struct pool *pools_limiting(struct session *session, const struct job_info *gang,
                                  uint32_t column)
{
    const struct pool *highest = NULL;
    if (!gang->queue->has_pool_limits)
        return NULL;
    struct pool_list pools = gang_pools(session, gang);
    FOR_EACH_IN_VECTOR (entry, pools) {
        const struct pool *pool = *entry;
        if (!gang_may_use_pool(session, gang, pool, column))
            continue;
        if (limit_in(gang, pool, column) == UNLIMITED)
            return NULL;
        if (!highest || limit_in(gang, pool, column) > limit_in(gang, highest, column))
            highest = pool;
    }
    return highest;
}

total pools_ceiling(struct session *session, const struct job_info *gang, uint32_t column)
{
    if (!pools_limiting(session, gang, column))
        return UNLIMITED;
    total sum = 0;
    struct pool_list pools = gang_pools(session, gang);
    FOR_EACH_IN_VECTOR (pool, pools)
        sum += gang_may_use_pool(session, gang, *pool, column) ? limit_in(gang, *pool, column) : 0;
    return sum;
}

int64_t pools_slots(struct session *session, const struct task_info *member, int64_t enough)
{
    if (!member->gang->queue->has_pool_limits)
        return enough;
    total sum = 0;
    struct pool_list pools = shape_pools(session, member->shape_info);
    for (size_t i = 0; i < pools.count && sum < enough; i++) {
        const struct pool *pool = pools.items[i];
        total slots = enough;
        FOR_EACH_IN_VECTOR (charge, member->shape_info->charges) {
            total most = MIN(limit_in(member->gang, pool, charge->column),
                             session_pool_supply(session, pool)[charge->column]);
            slots = MIN(slots, most / charge->amount);
        }
        sum += slots;
    }
    return (int64_t)MIN(sum, enough);
}

struct shortage pools_check(struct session *session, const struct job_info *gang, uint32_t column,
                            total rise, enum view view)
{
    const struct pool *limiting = rise > 0 ? pools_limiting(session, gang, column) : NULL;
    struct shortage found = {0};
    if (!limiting)
        return found;
    total left = 0;
    struct pool_list pools = gang_pools(session, gang);
    FOR_EACH_IN_VECTOR (entry, pools) {
        const struct pool *pool = *entry;
        if (!gang_may_use_pool(session, gang, pool, column))
            continue;
        struct shortage shortage = shortage_of_capability(gang, pool, column, rise, rise, view);
        left += shortage.exists ? MAX(shortage.left, 0) : rise;
        found = pool == limiting ? shortage : found;
    }
    return left >= rise ? (struct shortage){0} : found;
}

/* A pod that prefers some nodes has said where it wants to be. */
bool member_has_standings(struct session *session, const struct task_info *member)
{
    return list_length(session->nodes->pools) > 1 &&
           (session->has_pool_guarantees || session->has_scavenger ||
            member->gang->queue->has_pool_limits) &&
           !shape_info_static_filter(session, member->shape_info)->preferences;
}

static enum standing standing_in(const struct session *session, const struct queue_info *leaf,
                                 const struct pool *pool, uint32_t column, total more)
{
    bool scavenges = false;
    for (const struct queue_info *queue = leaf; queue->parent; queue = queue->parent) {
        const struct quota *quota = queue_quota(queue, pool);
        if (quota->used[VIEW_FUTURE][column] + more <= quota_guarantee(quota, column))
            return STANDING_GUARANTEED;
        scavenges |= quota->weight == 0;
    }
    const struct pool_info *info = &session->pools[pool->index];
    total idle = info->supply[column] - queue_quota(session->root, pool)->used[VIEW_FUTURE][column];
    return scavenges || (info->owed[column] > 0 && idle - more < info->owed[column])
               ? STANDING_BORROWED
               : STANDING_PLAIN;
}

enum standing pools_standing(struct session *session, const struct task_info *member, int64_t count,
                             const struct pool *pool, enum view view)
{
    if (!shape_may_use_pool(session, member->shape_info, pool) ||
        (gang_has_pool_limits(session, member->gang) &&
         pools_check_members(session, member, count, pool, view).exists))
        return STANDING_CLOSED;
    enum standing standing = STANDING_PLAIN;
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges) {
        enum standing here = standing_in(session, member->gang->queue, pool, charge->column,
                                         (total)charge->amount * count);
        standing = standing == STANDING_GUARANTEED || here == STANDING_PLAIN ? standing : here;
    }
    return standing;
}

/* Sums the pledges over the tree of queues. */
#include "framework/guarantees.h"

#include "framework/internal.h"
#include "framework/usable.h"

/* One resource, as it would be with a change to one leaf. */
struct pledges {
    const struct pool *pool;
    uint32_t column;
    const struct queue_info *leaf;
    total rise;
    total unevictable_rise;
    bool ignores_guarantees;
};

static total pledge_of(const struct pledges *pledges, const struct queue_info *queue);

static total pledges_below(const struct pledges *pledges, const struct queue_info *queue)
{
    ASSERT(queue);
    total sum = queue_quota(queue, pledges->pool)->unevictable[pledges->column];
    sum += queue == pledges->leaf ? pledges->unevictable_rise : 0;
    FOR_EACH_IN_VECTOR (child, queue->children)
        sum += pledge_of(pledges, *child);
    return sum;
}

static total pledge_of(const struct pledges *pledges, const struct queue_info *queue)
{
    const struct quota *quota = queue_quota(queue, pledges->pool);
    total pledge = pledges_below(pledges, queue);
    if (!queue->spec->reclaimable) {
        total used = quota->used[VIEW_FUTURE][pledges->column];
        used += queue_is_below(pledges->leaf, queue) ? pledges->rise : 0;
        pledge = MAX(pledge, used);
    }
    return MAX(pledge, pledges->ignores_guarantees ? 0 : quota_guarantee(quota, pledges->column));
}

/* A queue below `top` and not above the leaf, whose guarantee is more than it keeps anyway. */
static const struct queue_info *find_guaranteed_queue(const struct session *session,
                                                      const struct queue_info *top,
                                                      const struct queue_info *leaf,
                                                      const struct pool *pool, uint32_t column)
{
    const struct pledges kept = {pool, column, .ignores_guarantees = true};
    FOR_EACH_IN_VECTOR (queue, session->queues) {
        total guarantee = quota_guarantee(queue_quota(*queue, pool), column);
        if (guarantee > 0 && queue_is_below(*queue, top) && !queue_is_below(leaf, *queue) &&
            guarantee > pledge_of(&kept, *queue))
            return *queue;
    }
    return NULL;
}

static bool is_unreclaimable(const struct queue_info *queue)
{
    while (queue && queue->spec->reclaimable)
        queue = queue->parent;
    return queue != NULL;
}

bool gang_is_unreclaimable(const struct job_info *gang)
{
    return gang->is_unevictable || is_unreclaimable(gang->queue);
}

static bool concerns(const struct session *session, const struct job_info *gang, uint32_t column)
{
    return session->columns[column].is_guaranteed && gang_is_unreclaimable(gang);
}

/* A guarantee names no nodes, but counting tainted ones that its queue cannot use would overstate
 * the supply. So nodes that this job does not tolerate are left out, unless pods of ours run
 * there. */
static total supply_for(struct session *session, const struct job_info *gang, uint32_t column)
{
    struct shape_info *shape_info =
        gang->pending.count > 0 ? gang->pending.items->shape_info : NULL;
    if (!shape_info || shape_info->tolerated)
        return shape_info ? shape_info->tolerated[column] : session->cluster[column];
    const struct node_table *nodes = session->nodes;
    shape_info->tolerated = session_new_amounts(session);
    for (uint32_t node = 0; node < nodes->node_count; node++) {
        const struct node_row *row = &nodes->rows[node];
        if (!(row->in_service &&
              node_rules_tolerate_node(shape_info->shape->node_rules, row->node)) &&
            !usage_on(session->snapshot->state->usage, row->node->name).root)
            continue;
        for (uint32_t other = 0; other < nodes->column_count; other++)
            shape_info->tolerated[other] += MAX(session_idle(session, VIEW_EMPTY, other, node), 0);
    }
    return shape_info->tolerated[column];
}

static struct shortage check_change(struct session *session, const struct job_info *gang,
                                    struct pledges now, struct pledges then)
{
    uint32_t column = now.column;
    for (const struct queue_info *queue = gang->queue; queue->parent; queue = queue->parent) {
        const struct queue_info *top = queue->parent;
        total limit = quota_limit(queue_quota(top, now.pool), column);
        if (!top->parent)
            limit = now.pool ? session->pools[now.pool->index].supply[column]
                             : supply_for(session, gang, column);
        total growth = limit == UNLIMITED ? 0 : pledge_of(&then, queue) - pledge_of(&now, queue);
        total left = growth > 0 ? limit - pledges_below(&now, top) : 0;
        const struct queue_info *guaranteed_queue =
            growth > left ? find_guaranteed_queue(session, top, gang->queue, now.pool, column)
                          : NULL;
        if (guaranteed_queue)
            return (struct shortage){
                true, queue, column, growth, left, now.pool, .guaranteed_queue = guaranteed_queue};
    }
    return (struct shortage){0};
}

struct shortage guarantees_check(struct session *session, const struct job_info *gang,
                                 const struct pool *pool, uint32_t column, total rise)
{
    if (!concerns(session, gang, column))
        return (struct shortage){0};
    /* One pod that cannot be evicted keeps its whole gang from going. */
    total uncounted = pool || gang_counts_as_unevictable(gang) ? 0 : gang_usage(gang, column);
    total unevictable = gang->is_unevictable ? rise + uncounted : 0;
    return check_change(session, gang, (struct pledges){pool, .column = column},
                        (struct pledges){pool, column, gang->queue, rise, unevictable, false});
}

bool guarantees_are_breached(struct session *session, const struct job_info *gang, uint32_t column,
                             total risen)
{
    const struct pledges before = {
        NULL, column, gang->queue, -risen, gang->is_unevictable ? -risen : 0, false};
    return concerns(session, gang, column) &&
           check_change(session, gang, before, (struct pledges){.column = column}).exists;
}

bool guarantees_were_passed(const struct task_info *member)
{
    if (!member->task->wait->nomination)
        return false;
    const struct job_info *gang = member->gang;
    if (gang->job->usage->nominated_count == SET_SIZE(gang->job->tasks[TASK_PENDING]))
        return true;
    FOR_EACH_IN_VECTOR (sibling, gang->pending)
        if (member_is_present(sibling) && !sibling->task->wait->nomination)
            return false;
    return true;
}

/* By column: what the snapshot's unreclaimable work holds on the nodes with the accelerator. */
static const total *kept_beside(struct session *session, uint32_t accelerator)
{
    struct column *known = &session->columns[accelerator];
    if (known->kept_companions)
        return known->kept_companions;
    known->kept_companions = session_new_amounts(session);
    for (uint32_t node = 0; node < session->nodes->node_count; node++) {
        if (session_idle(session, VIEW_EMPTY, accelerator, node) <= 0)
            continue;
        FOR_EACH_IN_SET (
            usage, usage_on(session->snapshot->state->usage, session_node(session, node)->name)) {
            bool is_kept = is_unreclaimable(g_hash_table_lookup(session->leaves, usage->queue));
            session_add_resources(session, known->kept_companions,
                                  is_kept ? usage->allocated : usage->unevictable, 1);
        }
    }
    return known->kept_companions;
}

static total kept_now(struct session *session, uint32_t accelerator, uint32_t column)
{
    total kept = kept_beside(session, accelerator)[column];
    FOR_EACH_IN_VECTOR (entry, session->moved) {
        const struct task_info *member = *entry;
        if (member->node != NOWHERE && concerns(session, member->gang, accelerator) &&
            session_idle(session, VIEW_EMPTY, accelerator, member->node) > 0)
            kept += (total)(member_is_present(member) - (member->task->node != NULL)) *
                    shape_info_charge(member->shape_info, column);
    }
    return kept;
}

/* The accelerators that queues off the leaf's path are guaranteed, and do not keep anyway. */
static total owed_to_others(const struct queue_info *leaf, const struct pool *pool, uint32_t column)
{
    const struct pledges all = {pool, .column = column};
    const struct pledges kept = {pool, column, .ignores_guarantees = true};
    total owed = 0;
    for (const struct queue_info *queue = leaf; queue->parent; queue = queue->parent)
        FOR_EACH_IN_VECTOR (sibling, queue->parent->children)
            if (*sibling != queue)
                owed += pledge_of(&all, *sibling) - pledge_of(&kept, *sibling);
    return owed;
}

static void check_beside(struct session *session, const struct task_info *member,
                         const struct pool *pool, uint32_t accelerator, struct fence *fence)
{
    const struct queue_info *leaf = member->gang->queue;
    const struct quota *quota = queue_quota(leaf, pool);
    const total *supply =
        pool ? session->pools[pool->index].supply : accelerator_nodes_supply(session, accelerator);
    total owed = MIN(owed_to_others(leaf, pool, accelerator), supply[accelerator]);
    total own = shape_info_charge(member->shape_info, accelerator);
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges) {
        uint32_t column = charge->column;
        if (owed == 0 || fence->shortage.exists || session->columns[column].is_accelerator ||
            charge->amount <= own * supply[column] / supply[accelerator])
            continue;
        fence->applies = true;
        total kept =
            pool ? pledges_below(&(struct pledges){pool, column, .ignores_guarantees = true},
                                 session->root)
                 : kept_now(session, accelerator, column);
        total left = supply[column] - owed * supply[column] / supply[accelerator] - kept;
        if (charge->amount <= left ||
            quota->used[VIEW_FUTURE][column] + charge->amount <= quota_guarantee(quota, column))
            continue;
        const struct queue_info *guaranteed_queue =
            find_guaranteed_queue(session, session->root, leaf, pool, accelerator);
        fence->accelerator = accelerator;
        fence->shortage = (struct shortage){guaranteed_queue != NULL,
                                            leaf,
                                            column,
                                            charge->amount,
                                            left,
                                            pool,
                                            .guaranteed_queue = guaranteed_queue};
    }
}

static struct fence check_accelerators(struct session *session, const struct task_info *member,
                                       const struct pool *pool)
{
    struct fence fence = {0};
    for (uint32_t column = 0; column < session->nodes->column_count; column++)
        if (session->columns[column].is_accelerator && concerns(session, member->gang, column))
            check_beside(session, member, pool, column, &fence);
    return fence;
}

struct shortage guarantees_check_pool(struct session *session, const struct task_info *member,
                                      const struct pool *pool)
{
    return check_accelerators(session, member, pool).shortage;
}

struct fence guarantees_check_nodes(struct session *session, const struct task_info *member)
{
    return check_accelerators(session, member, NULL);
}

bool fence_closes(const struct session *session, const struct fence *fence, uint32_t node)
{
    return fence->shortage.exists &&
           session_idle(session, VIEW_EMPTY, fence->accelerator, node) > 0;
}

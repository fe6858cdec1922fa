/* Counts resources by name and not by column, since an autoscaler may start from no node that has
 * the resource. */
#include "scheduler/cycle/scale_up.h"

#include "framework/job_info.h"
#include "framework/pools.h"
#include "framework/users.h"
#include "scheduler/cycle/job_queue.h"
#include "scheduler/cycle/unschedulable.h"
#include "status/message.h"

/* One capability: a queue's, in all, in a pool or for a user. */
struct limit {
    const struct queue_info *queue;
    atom pool;
    atom user;

    /* These are no part of the key. */
    const struct amount *capability;
    const total *used; /* by column */
    total *left;       /* by the entries of `capability` */
    int64_t started;   /* jobs that have been counted */
};

static guint hash_limit(gconstpointer key)
{
    const struct limit *limit = key;
    return (g_direct_hash(limit->pool) ^ g_direct_hash(limit->user)) * 31 + limit->queue->index;
}

static gboolean are_one_limit(gconstpointer left, gconstpointer right)
{
    const struct limit *a = left;
    const struct limit *b = right;
    return a->queue == b->queue && a->pool == b->pool && a->user == b->user;
}

/* What a gang asks for in one step. */
struct tally {
    struct session *session;
    GHashTable *limits;
    const struct job_info *gang;
    const struct task_info *member; /* the last of those that ask */
    const struct amount *request;
    bool starts;    /* the job */
    bool is_taking; /* and not only asking */
};

static struct limit *limit_like(const struct tally *tally, struct limit probe)
{
    struct arena *arena = session_arena(tally->session);
    struct limit *limit = g_hash_table_lookup(tally->limits, &probe);
    if (limit)
        return limit;
    limit = ARENA_NEW(arena, struct limit, 1);
    *limit = probe;
    limit->left = ARENA_NEW(arena, total, list_length(probe.capability));
    for (size_t i = 0; i < list_length(probe.capability); i++) {
        uint32_t column =
            node_table_column(session_nodes(tally->session), probe.capability[i].name);
        limit->left[i] = probe.capability[i].value - (column == NOWHERE ? 0 : probe.used[column]);
    }
    g_hash_table_add(tally->limits, limit);
    return limit;
}

/* The entry that the request would exceed, or NULL. */
static const struct amount *take(const struct tally *tally, struct limit probe)
{
    total *left = probe.capability ? limit_like(tally, probe)->left : NULL;
    FOR_EACH (entry, probe.capability) {
        total asked = resources_get(tally->request, entry->name);
        if (asked > MAX(*left, 0))
            return entry;
        *left++ -= tally->is_taking ? asked : 0;
    }
    return NULL;
}

/* These three take the request, or say why not. They return a new reference, or NULL. */

/* `pool` is NULL for the totals. */
static const struct reason *take_in(const struct tally *tally, atom pool)
{
    const struct pool *known = pool ? node_table_pool(session_nodes(tally->session), pool) : NULL;
    for (const struct queue_info *queue = tally->gang->queue; queue; queue = queue->parent) {
        const struct pool_spec *spec = queue_spec_pool(queue->spec, pool);
        const struct quota *quota = pool && !known ? &queue->unused : queue_quota(queue, known);
        const struct amount *capability = !pool  ? queue->spec->capability
                                          : spec ? spec->capability
                                                 : NULL;
        const struct amount *entry =
            take(tally, (struct limit){queue, pool, .capability = capability,
                                       .used = quota->used[VIEW_FUTURE]});
        if (!entry)
            continue;
        SHARED_AUTO const struct reason *place = pool ? REASON(REASON_IN_POOL, .name = pool) : NULL;
        return REASON(REASON_CAPABILITY_WITH_JOBS_AHEAD, .queue = queue->name,
                      .resource = entry->name, .limit = entry->value, .note = place);
    }
    return NULL;
}

/* A pool that has no nodes yet is known only by the pod's asking for its name. */
static const struct reason *take_in_some_pool(const struct tally *tally)
{
    bool has_pool_limits = tally->gang->queue->has_pool_limits;
    struct shape_info *shape_info = tally->member->shape_info;
    for (const struct queue_info *queue = tally->gang->queue; queue; queue = queue->parent)
        FOR_EACH (spec, queue->spec->pools)
            if (!node_table_pool(session_nodes(tally->session), spec->name) &&
                node_rules_ask_for(shape_info->shape->node_rules, spec->name))
                return take_in(tally, spec->name);

    struct tally asking = *tally;
    asking.is_taking = false;
    SHARED_AUTO const struct reason *reason = NULL;
    FOR_EACH (pool, has_pool_limits ? session_nodes(tally->session)->pools : NULL) {
        if (!shape_may_use_pool(tally->session, shape_info, pool))
            continue;
        HAND_OVER(reason, take_in(&asking, pool->name));
        if (!reason)
            return take_in(tally, pool->name);
    }
    return REF(reason);
}

static const struct reason *take_from_user(const struct tally *tally)
{
    for (const struct user_info *user = tally->gang->user; user; user = user->parent) {
        const struct user_limits *limits = user->queue->spec->per_user;
        if (!limits)
            continue;
        const struct limit probe = {user->queue, .user = user->name,
                                    .capability = limits->capability, .used = user->used};
        int64_t *started = &limit_like(tally, probe)->started;
        if (take(tally, probe) || (tally->starts && limits->max_running_jobs &&
                                   user->running + *started >= limits->max_running_jobs))
            return REASON(REASON_USER_CAPABILITY_WITH_JOBS_AHEAD, .name = user->name,
                          .queue = user->queue->name);
        *started += tally->starts && tally->is_taking;
    }
    return NULL;
}

/* Takes the request from each limit above the gang, or from none and says why. */
static const struct reason *charge(struct tally tally)
{
    const struct reason *reason = NULL;
    for (int is_taking = 0; is_taking <= 1 && !reason; is_taking++) {
        tally.is_taking = is_taking;
        reason = take_in(&tally, NULL) ?: take_in_some_pool(&tally) ?: take_from_user(&tally);
    }
    return KEEP(session_arena(tally.session), reason);
}

/* Its minimum counts as one request, and so does each pod beyond that. False if not even the
 * minimum is within the limits. */
static bool count(struct session *session, GHashTable *limits, struct job_info *gang)
{
    SHARED_AUTO const struct amount *request = NULL;
    const struct amount *min_resources = gang->present == 0 ? gang->job->spec->min_resources : NULL;
    uint32_t needed = gang_deficit(gang);
    uint32_t counted = 0;
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        if (member->status != STATUS_PENDING)
            continue;
        resources_add(&request, member->task->shape->request, 1);
        if (++counted < needed)
            continue;
        bool is_first = counted == MAX(needed, 1);
        SHARED_AUTO const struct amount *asked =
            resources_most(request, is_first ? min_resources : NULL);
        const struct reason *limit = charge((struct tally){
            session, limits, gang, member, asked, .starts = is_first && gang->present == 0});
        if (limit && reason_shown_as(gang->reason) == CONDITION_UNSCHEDULABLE) {
            gang->reason = is_first ? limit : gang->reason;
            gang->excess = is_first ? (struct excess){0} : (struct excess){member->task, limit};
        }
        if (limit)
            return !is_first;
        HAND_OVER(request, NULL);
    }
    return true;
}

static bool takes_part(const struct job_info *gang)
{
    return gang->is_valid && gang->reason && !gang->has_lost && queue_is_capped(gang->queue) &&
           (reason_shown_as(gang->reason) == CONDITION_UNSCHEDULABLE ||
            reason_shown_as(gang->reason) == CONDITION_RESERVED);
}

/* A session may not have opened the followers of a gang that failed. They wait for the same
 * reason, and are opened only while they still count. */
static struct job_info *unopened_follower(struct session *session, const struct job_info *gang,
                                          const struct reason *reason)
{
    size_t opened = session_gangs(session).count;
    struct job_info *follower = gang_follower(session, gang);
    if (session_gangs(session).count == opened)
        return NULL;
    follower_take_reason(session, follower, gang, reason);
    return follower;
}

void limit_scale_up(struct cycle *cycle)
{
    struct session *session = cycle->session;
    struct job_queue *job_queue = NULL;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if (takes_part(*gang)) {
            job_queue = job_queue ?: job_queue_new(session);
            job_queue_join(job_queue, *gang);
        }
    if (!job_queue)
        return;
    g_autoptr(GHashTable) limits = g_hash_table_new(hash_limit, are_one_limit);
    for (struct job_info *gang; (gang = job_queue_front(job_queue));) {
        const struct reason *reason = reason_for_followers(gang);
        job_queue_advance(job_queue, false,
                          count(session, limits, gang) ? unopened_follower(session, gang, reason)
                                                       : NULL);
    }
}

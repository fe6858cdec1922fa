/* A guarantee takes what another queue holds beyond its own guarantee. Weight takes what it holds
 * beyond its deserved, and only once the job's wait is worth the work that is lost. A queue with a
 * weight of 0 keeps nothing but its guarantee. */
#include "plugins/reclaim_rules.h"

#include "framework/pools.h"
#include "framework/usable.h"
#include "plugins/entitlement.h"

/* See weighed_until(). */
#define SLIGHT_HEAD_START (5 * MINUTE)
#define SLIGHT_UNDER_PAST_USE (30 * SECOND)
#define WAIT_PER_HEAD_START 8
#define LONGEST_WEIGHING (48 * 60 * MINUTE)

/* The column that another counts as: an accelerator of `amounts` whose part of the node covers it,
 * or else itself. For NOWHERE, an average node with that accelerator stands in. */
static uint32_t basis_in(struct session *session, const total *amounts, uint32_t node,
                         uint32_t column)
{
    const struct node_table *nodes = session_nodes(session);
    for (uint32_t basis = 0; basis < nodes->column_count; basis++) {
        if (!session_column(session, basis)->is_accelerator || amounts[basis] <= 0)
            continue;
        total accelerators =
            node == NOWHERE ? 0 : nodes->capacity[node_table_cell(nodes, basis, node)];
        total whole = node == NOWHERE ? 0 : nodes->capacity[node_table_cell(nodes, column, node)];
        if (accelerators == 0) { /* as where a launcher runs */
            accelerators = accelerator_nodes_supply(session, basis)[basis];
            whole = accelerator_nodes_supply(session, basis)[column];
        }
        if (accelerators > 0 && amounts[column] <= amounts[basis] * whole / accelerators)
            return basis;
    }
    return column;
}

/* The same for a pod, alone or with the others of `together`. */
static uint32_t basis_of(struct session *session, const struct reclaim *reclaim,
                         const struct task_info *member, const total *together, uint32_t column)
{
    if (!reclaim->preemptor || session_column(session, column)->is_accelerator)
        return column;
    g_autofree total *alone = g_new0(total, session_column_count(session));
    shape_info_add(member->shape_info, alone);
    uint32_t basis = basis_in(session, alone, reclaim->victim->node, column);
    return basis != column ? basis : basis_in(session, together, reclaim->victim->node, column);
}

/* One column that the job lacks and the victim holds, and what it counts as for each. */
struct contest {
    struct divisions *divisions;
    struct session *session;
    const struct reclaim *reclaim;
    const struct pool *pool; /* of the victim; NULL if its node is unknown */
    uint32_t column;
    uint32_t gained;
    uint32_t lost;
};

static bool frees(const struct reclaim *reclaim, uint32_t column)
{
    return reclaim->lacks[column] &&
           (reclaim->preemptor ? shape_info_charge(reclaim->victim->shape_info, column)
                               : reclaim->freed[column]) > 0;
}

/* A victim that frees a lacking accelerator is judged by that alone. */
static bool is_contested(const struct session *session, const struct reclaim *reclaim,
                         uint32_t column)
{
    for (uint32_t other = 0; other < session_column_count(session); other++)
        if (session_column(session, other)->is_accelerator && frees(reclaim, other))
            return session_column(session, column)->is_accelerator && frees(reclaim, column);
    return frees(reclaim, column);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `queue_` is a name to declare */
/* Points `queue_` at the leaf and each queue above it that is not above `other`. */
#define FOR_EACH_APART(queue_, leaf, other)                                        \
    for (const struct queue_info *queue_ = (leaf); !queue_is_below(other, queue_); \
         queue_ = queue_->parent)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct obstacle guarantee_of(const struct queue_info *queue, const struct pool *pool,
                                    uint32_t column)
{
    const struct quota *quota = queue_quota(queue, pool);
    return (struct obstacle){REASON_VICTIM_WITHIN_GUARANTEE,
                             column,
                             queue,
                             .pool = pool,
                             .used = quota->used[VIEW_FUTURE][column],
                             .limit = quota->guarantee[column]};
}

/* The first column of a guarantee, or NOWHERE, and the pool that it holds in, or NULL. */
struct guarantee {
    uint32_t column;
    const struct pool *pool;
};

#define NO_GUARANTEE ((struct guarantee){.column = NOWHERE})

/* By a guarantee. */

/* Accelerators that it asks for beside a guarantee of something else go by weight. */
static bool guarantees_what_lacks(const struct contest *contest, const struct quota *quota)
{
    const struct reclaim *reclaim = contest->reclaim;
    for (uint32_t column = 0; column < session_column_count(contest->session); column++)
        if (session_column(contest->session, column)->is_accelerator &&
            quota->guarantee[column] == 0 && reclaim->request->amounts[column] > 0 &&
            (reclaim->lacks[column] || entitlement_check_share(contest->divisions, reclaim->request,
                                                               column, reclaim->rest[column])
                                           .code))
            return false;
    return contest->column == NOWHERE || quota->guarantee[contest->column] > 0 ||
           quota->guarantee[contest->gained] > 0;
}

static struct guarantee find_guarantee_in(const struct contest *contest, const struct pool *pool)
{
    const struct reclaim *reclaim = contest->reclaim;
    FOR_EACH_APART (queue, reclaim->request->queue, reclaim->victim->gang->queue) {
        const struct quota *quota = queue_quota(queue, pool);
        uint32_t column =
            guarantee_covers(contest->session, quota, reclaim->request->amounts, reclaim->rest);
        if (column != NOWHERE && guarantees_what_lacks(contest, quota) &&
            (!pool || gang_may_use_pool(contest->session, reclaim->request->gang, pool, column)))
            return (struct guarantee){column, pool};
    }
    return NO_GUARANTEE;
}

/* The one by which the job may take the victim. */
static struct guarantee find_guarantee(const struct contest *contest)
{
    struct guarantee found = find_guarantee_in(contest, contest->pool);
    return found.column == NOWHERE && contest->pool ? find_guarantee_in(contest, NULL) : found;
}

/* A victim that its own guarantee covers would come back by that guarantee. So that two such jobs
 * do not evict each other by turns, at most one of them prevails: accelerators go before the rest,
 * unless they take more than their part of the nodes, and CPU goes before memory. `gained` is the
 * job's own guarantee or NOWHERE, and `kept` the victim's. */
static bool prevails(const struct contest *contest, uint32_t gained, uint32_t kept)
{
    struct session *session = contest->session;
    const struct reclaim *reclaim = contest->reclaim;
    const total *asked = reclaim->request->amounts;
    uint32_t column = contest->column;
    if (column == NOWHERE)
        return false;
    if (!session_column(session, kept)->is_accelerator)
        return session_column(session, column)->is_accelerator ||
               (gained != NOWHERE &&
                (session_column(session, gained)->is_accelerator || gained < kept));
    if (gained == NOWHERE || session_column(session, column)->is_accelerator ||
        contest->lost != column || basis_in(session, reclaim->freed, NOWHERE, column) != column)
        return false;
    bool is_modest = true;
    for (uint32_t other = 0; other < session_column_count(session); other++)
        is_modest &= session_column(session, other)->is_accelerator ||
                     basis_in(session, asked, NOWHERE, other) != other;
    return session_column(session, gained)->is_accelerator ? is_modest
                                                           : !asks_for_accelerator(session, asked);
}

static struct obstacle check_own_guarantee_in(const struct contest *contest,
                                              const struct pool *pool, uint32_t gained)
{
    const struct reclaim *reclaim = contest->reclaim;
    uint32_t column = contest->column;
    FOR_EACH_APART (queue, reclaim->victim->gang->queue, reclaim->request->queue) {
        const struct quota *quota = queue_quota(queue, pool);
        uint32_t kept = guarantee_covers(contest->session, quota, reclaim->freed, NULL);
        if (kept == NOWHERE)
            continue;
        bool is_guaranteed = column != NOWHERE && quota->guarantee[column] > 0 &&
                             quota->used[VIEW_FUTURE][column] <= quota->guarantee[column];
        if (is_guaranteed || !prevails(contest, gained, kept))
            return guarantee_of(queue, pool, is_guaranteed ? column : kept);
    }
    return (struct obstacle){0};
}

/* A guarantee in all can be met in another pool, so it yields to one in this pool. */
static struct obstacle check_own_guarantee(const struct contest *contest, struct guarantee gained)
{
    struct obstacle obstacle = check_own_guarantee_in(contest, contest->pool, gained.column);
    return obstacle.code || gained.pool || !contest->pool
               ? obstacle
               : check_own_guarantee_in(contest, NULL, gained.column);
}

/* By weight. */

static struct obstacle check_own_share(const struct contest *contest)
{
    struct session *session = contest->session;
    const struct reclaim *reclaim = contest->reclaim;
    const struct share_request *request = reclaim->request;
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        bool counts = session_column(session, column)->is_accelerator
                          ? request->amounts[column] > 0 || reclaim->rest[column] > 0
                          : reclaim->lacks[column] && basis_of(session, reclaim, reclaim->preemptor,
                                                               request->amounts, column) == column;
        struct obstacle excess = counts ? entitlement_check_share(contest->divisions, request,
                                                                  column, reclaim->rest[column])
                                        : (struct obstacle){0};
        if (excess.code)
            return excess;
    }
    return (struct obstacle){0};
}

static total freed_in(const struct contest *contest, const struct pool *pool, uint32_t column)
{
    const struct reclaim *reclaim = contest->reclaim;
    const struct job_info *gang = reclaim->victim->gang;
    if (!pool || !reclaim->is_whole || gang->active.count < 2)
        return !pool || pool == contest->pool ? reclaim->freed[column] : 0;
    total freed = 0;
    FOR_EACH_IN_VECTOR (member, gang->active)
        if (member_is_present(member) &&
            node_table_pool_of(session_nodes(contest->session), member->node) == pool)
            freed += shape_info_charge(member->shape_info, column);
    return freed;
}

static struct obstacle check_left_in(const struct contest *contest, const struct queue_info *queue,
                                     const struct pool *pool)
{
    const struct quota *quota = queue_quota(queue, pool);
    for (uint32_t column = 0; quota->guarantee && column < session_column_count(contest->session);
         column++) {
        bool counts =
            column == contest->column || session_column(contest->session, column)->is_accelerator;
        total freed = counts && quota->guarantee[column] > 0 ? freed_in(contest, pool, column) : 0;
        if (freed > 0 && quota->used[VIEW_FUTURE][column] - freed < quota->guarantee[column])
            return guarantee_of(queue, pool, column);
    }
    return (struct obstacle){0};
}

static struct obstacle check_guarantee_is_left(const struct contest *contest)
{
    const struct reclaim *reclaim = contest->reclaim;
    struct obstacle obstacle = {0};
    FOR_EACH_APART (queue, reclaim->victim->gang->queue, reclaim->request->queue) {
        obstacle = obstacle.code ? obstacle : check_left_in(contest, queue, NULL);
        FOR_EACH (pool, queue->spec->pools ? session_nodes(contest->session)->pools : NULL)
            obstacle = obstacle.code ? obstacle : check_left_in(contest, queue, pool);
    }
    return obstacle.code ? obstacle : check_own_guarantee(contest, NO_GUARANTEE);
}

/* A victim that may use fewer nodes than the job comes back to compete for those alone. Unless its
 * queue is above its deserved there too, it would take its room straight back. */
static bool could_come_back(const struct contest *contest)
{
    const struct task_info *victim = contest->reclaim->victim;
    const struct node_set *nodes = member_usable_nodes(contest->session, victim);
    if (!contest->reclaim->preemptor || !node_set_has(nodes, victim->node) ||
        node_set_includes(nodes, contest->reclaim->request->nodes[contest->column]))
        return false;
    struct portion portion =
        portion_of(contest->divisions, nodes, victim->gang->queue, contest->lost);
    return portion.used <= portion.deserved;
}

/* A victim loses its work and its place in the job queue: all its time since it was submitted. What
 * counts is its head start on the job, times how much more it frees than the job gains. A slight
 * one is given up at once. For a greater one the job waits, since some pod may well end
 * meanwhile. */
static millis weighed_until(const struct share_request *request, millis submitted, total freed,
                            total gain)
{
    total head_start = request->since - submitted;
    if (freed > gain)
        head_start = head_start * freed / gain;
    /* Past use turns shares round again and again, so each turn must last longer than the last. */
    millis slight = request->queue->past_usage ? SLIGHT_UNDER_PAST_USE : SLIGHT_HEAD_START;
    total delay = MAX(head_start - slight, 0) * WAIT_PER_HEAD_START;
    return request->since + (millis)MIN(delay, LONGEST_WEIGHING);
}

static struct obstacle weigh(struct session *session, const struct share_request *request,
                             const struct job *victim, millis submitted, total freed, total gain,
                             bool is_whole)
{
    millis until = weighed_until(request, submitted, freed, gain);
    /* Nodes were drained to start this run beyond its queue's share. Reclaiming it soon after would
     * waste that, so it gets the longest wait. */
    if (is_whole && victim->state == JOB_RUNNING && victim->history->grant->reserved)
        until = MAX(until, victim->run->started + LONGEST_WEIGHING);
    return (struct obstacle){until > session_now(session) ? REASON_VICTIM_LOSES_MORE_WORK
                                                          : REASON_NONE,
                             .job = victim, .until = until > session_now(session) ? until : 0};
}

/* A pod that is only pipelined, or was deleted long ago, has no work to lose. */
static bool is_at_work(const struct task_info *member)
{
    return member->status == STATUS_BOUND && !task_lingers(member->task);
}

static struct obstacle check_weights(const struct contest *contest)
{
    struct session *session = contest->session;
    const struct reclaim *reclaim = contest->reclaim;
    const struct share_request *request = reclaim->request;
    const struct job_info *gang = reclaim->victim->gang;
    struct portion victim_portion =
        portion_of(contest->divisions, request->nodes[contest->column], gang->queue, contest->lost);
    struct obstacle obstacle = check_own_share(contest);
    if (!obstacle.code && victim_portion.used <= victim_portion.deserved)
        obstacle.code = REASON_VICTIM_WITHIN_DESERVED;
    if (!obstacle.code)
        obstacle = check_guarantee_is_left(contest);

    if (obstacle.code)
        return obstacle;

    total supply = portion_of(contest->divisions, request->nodes[contest->column], request->queue,
                              contest->gained)
                       .supply;
    /* In the victim's resource, as the same part of the supply. */
    total gain = request->amounts[contest->gained];
    if (contest->gained != contest->lost)
        gain = (fraction_of(gain, supply) * victim_portion.supply) >> 32;
    total freed = reclaim->freed[contest->lost];
    if (victim_portion.deserved - (victim_portion.used - freed) > gain)
        return (struct obstacle){REASON_VICTIM_LOSES_MORE_SHARE,
                                 contest->lost,
                                 gang->queue,
                                 gang->job,
                                 .used = victim_portion.used - freed,
                                 .limit = victim_portion.deserved};
    if (is_at_work(reclaim->victim)) {
        millis submitted = reclaim->victim->task->created;
        if (reclaim->is_whole)
            submitted = MIN(submitted, gang->job->usage->first_start ?: NEVER);
        obstacle =
            weigh(session, request, gang->job, submitted, freed, MAX(gain, 1), reclaim->is_whole);
    }
    if (!obstacle.code && could_come_back(contest))
        obstacle.code = REASON_VICTIM_WITHIN_DESERVED;
    return obstacle;
}

/* Whether the job would take room on its nodes that the victim's queue deserves there, for waiting
 * jobs that may use no others. They would take it straight back. */
static bool displaces_confined_jobs(const struct contest *contest)
{
    const struct reclaim *reclaim = contest->reclaim;
    const struct queue_info *victim_queue = reclaim->victim->gang->queue;
    const struct node_set *nodes = reclaim->request->nodes[contest->column];
    uint32_t column = contest->gained;
    total confined = 0;
    FOR_EACH_IN_VECTOR (demand, victim_queue->demand)
        confined += node_set_includes(nodes, demand->nodes) ? demand->amounts[column] : 0;
    total owed =
        MIN(confined, portion_of(contest->divisions, nodes, victim_queue, column).deserved);
    struct portion own = portion_of(contest->divisions, nodes, reclaim->request->queue, column);
    return owed > 0 && own.used + reclaim->rest[column] > own.supply - owed;
}

static bool has_terms_in(const struct queue_info *leaf, const struct queue_info *other,
                         const struct pool *pool)
{
    FOR_EACH_APART (queue, leaf, other)
        if (pool && queue_spec_pool(queue->spec, pool->name))
            return true;
    return false;
}

/* Where the operator has given either queue terms in the victim's pool, those are what counts. */
static bool is_divided_by_pool(const struct contest *contest)
{
    const struct queue_info *own = contest->reclaim->request->queue;
    const struct queue_info *other = contest->reclaim->victim->gang->queue;
    return has_terms_in(own, other, contest->pool) || has_terms_in(other, own, contest->pool);
}

/* A queue whose jobs may use few nodes would get less than its share of the cluster, were those
 * divided on their own. So against a pod that could run elsewhere, the whole cluster counts too. */
static struct obstacle check_weights_anywhere(const struct contest *contest)
{
    const struct reclaim *reclaim = contest->reclaim;
    struct obstacle obstacle = check_weights(contest);
    if (!obstacle.code || !reclaim->preemptor ||
        node_set_includes(reclaim->request->nodes[contest->column],
                          member_usable_nodes(contest->session, reclaim->victim)) ||
        is_divided_by_pool(contest) || displaces_confined_jobs(contest))
        return obstacle;
    const struct share_request request = entitlement_anywhere(contest->divisions, reclaim->request);
    struct reclaim anywhere = *reclaim;
    struct contest wider = *contest;
    anywhere.request = &request;
    wider.reclaim = &anywhere;
    struct obstacle second = check_weights(&wider);
    return !second.code || second.code == REASON_VICTIM_LOSES_MORE_WORK ? second : obstacle;
}

/* A gang that would lose more than the job will have is spared until the job has waited the reclaim
 * grace, since a smaller pod may end meanwhile. */
static struct obstacle check_grace(const struct contest *contest)
{
    const struct reclaim *reclaim = contest->reclaim;
    millis until = reclaim->request->since + session_policy(contest->session)->reclaim_grace;
    if (!reclaim->is_whole || !is_at_work(reclaim->victim) ||
        until <= session_now(contest->session) || contest->column == NOWHERE ||
        reclaim->freed[contest->column] <= reclaim->goal[contest->column])
        return (struct obstacle){0};
    return (struct obstacle){REASON_VICTIM_LARGER, .job = reclaim->victim->gang->job,
                             .until = until};
}

/* A weight in other pools earns nothing in this one, where the victim would take its room back. */
static bool would_scavenge(const struct contest *contest)
{
    return contest->pool && is_scavenger_to(contest->session, contest->reclaim->request->queue,
                                            contest->reclaim->victim->gang->queue, contest->pool);
}

static struct obstacle judge(const struct contest *contest)
{
    struct obstacle obstacle = {.code = REASON_VICTIM_WITHIN_DESERVED};
    const struct reclaim *reclaim = contest->reclaim;
    struct guarantee guarantee = find_guarantee(contest);
    if (guarantee.column != NOWHERE)
        obstacle = check_own_guarantee(contest, guarantee);
    else if (is_scavenger_to(contest->session, reclaim->victim->gang->queue,
                             reclaim->request->queue, contest->pool))
        obstacle = check_guarantee_is_left(contest);
    else if (contest->column != NOWHERE && !would_scavenge(contest))
        obstacle = check_weights_anywhere(contest);
    return obstacle.code ? obstacle : check_grace(contest);
}

struct obstacle reclaim_rules_reclaimable(struct divisions *divisions,
                                          const struct reclaim *reclaim)
{
    struct session *session = divisions->session;
    struct contest contest = {divisions, session, reclaim,
                              node_table_pool_of(session_nodes(session), reclaim->victim->node),
                              .column = NOWHERE};
    struct obstacle closest = {0};
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        if (!is_contested(session, reclaim, column))
            continue;
        contest.column = column;
        contest.gained =
            basis_of(session, reclaim, reclaim->preemptor, reclaim->request->amounts, column);
        contest.lost = basis_of(session, reclaim, reclaim->victim, reclaim->freed, column);
        struct obstacle obstacle = judge(&contest);
        if (!obstacle.code)
            return obstacle;
        obstacle_note(&closest, obstacle);
    }
    /* With no column, the victim is in the way by a port or a rule between pods. */
    return contest.column == NOWHERE ? judge(&contest) : closest;
}

/* Spares a search the pods of every job that is too old to be reclaimed by weight. */
struct obstacle reclaim_rules_evictable(struct divisions *divisions,
                                        const struct eviction_case *eviction)
{
    struct session *session = divisions->session;
    const struct job *job = eviction->job;
    if (!eviction->request || eviction->task || job->state != JOB_RUNNING ||
        job->usage->nominated_count > 0 ||
        entitlement_is_guaranteed(session, eviction->request, eviction->queue) ||
        is_scavenger_to(session, eviction->queue, eviction->request->queue, NULL))
        return (struct obstacle){0};
    struct obstacle obstacle = weigh(session, eviction->request, job, job->usage->last_created, 1,
                                     1, job_member_count(job) <= job->minimum);
    const struct queue_jobs *jobs = eviction->queue->jobs;
    if (obstacle.code && jobs->growing_count == 0)
        obstacle.holds_for_queue = !session_has_reached(
            session, weighed_until(eviction->request, jobs->last_created, 1, 1));
    return obstacle;
}

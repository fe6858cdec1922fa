/* Finds the unschedulable jobs, and checks that each reason for their failure still stands. */
#include "scheduler/cycle/unschedulable.h"

#include "framework/feasibility.h"
#include "framework/fit.h"
#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "framework/shares.h"

/* Writing a new reason to its pods changes a job, and a change to any job in the set forces a whole
 * session. So a job joins only once its reason is this old. */
#define SETTLING_TIME (5 * SECOND)

/* The bounds of some unschedulable jobs' requests, which ask for the same resources on the same
 * nodes. The share hooks are asked about these in their stead. */
struct bounds {
    struct share_request least;
    total *most;
};

struct unschedulable_queue {
    atom name;
    const struct queue_spec *spec; /* NULL if the queue has no object */
    total *used;
    atom owner; /* the id of the job with the reservation there, or NULL */

    struct jobs_in_order jobs;
    struct demands demand;
    int64_t priority; /* the highest of those that may preempt */
    VECTOR(struct bounds) bounds;
};

void unschedulable_clear(struct unschedulable_set *set)
{
    arena_clear(&set->arena);
    *set = (struct unschedulable_set){0};
}

/* Questions that both kinds of session ask. */

static bool may_reclaim_from(struct session *session, const struct share_request *request,
                             const struct queue_info *victim_queue)
{
    return victim_queue != request->queue && queue_may_have_victims(session, victim_queue) &&
           !share_may_reclaim(session, request, victim_queue).code;
}

/* Whether a job within the bounds might take a reservation over, or reclaim from `victim_queue`.
 * NULL stands for any. */
static bool may_displace(struct session *session, const struct queue_info *queue,
                         struct bounds bounds, const struct queue_info *victim_queue)
{
    bounds.least.queue = queue;
    struct share_request largest = bounds.least;
    largest.amounts = bounds.most;
    for (const struct queue_info *scope = queue; scope; scope = scope->parent)
        if (timeline_owner(scope) && timeline_owner(scope)->queue != queue &&
            (share_has_precedence(session, &bounds.least, &timeline_owner(scope)->asked) ||
             share_has_precedence(session, &largest, &timeline_owner(scope)->asked)))
            return true;
    if (!session_has_actions(session, ACTION_RECLAIM) || !SESSION_HAS_HOOK(session, may_reclaim))
        return false;
    if (victim_queue)
        return may_reclaim_from(session, &bounds.least, victim_queue);
    FOR_EACH_IN_VECTOR (other, session_queues(session))
        if (may_reclaim_from(session, &bounds.least, *other))
            return true;
    return false;
}

/* The highest priority with which a job can preempt nobody in that queue. */
static int64_t powerless_priority(const struct session *session, const struct queue_info *queue)
{
    if (!session_has_actions(session, ACTION_PREEMPT))
        return INT64_MAX;
    return queue_lowest_priority(queue) - SESSION_HAS_HOOK(session, rebalances);
}

/* The whole session. */

struct sorting {
    struct unschedulable_set *set;
    struct session *session;
    uint32_t *pending; /* by shape: the unschedulable jobs' members */
};

static bool is_stuck(const struct session *session, const struct job_info *gang)
{
    const struct job *job = gang->job;
    return gang->stuck_in == session_generation(session) && job->state == JOB_QUEUED &&
           !gang->min_resources && job->nominated_count == 0 &&
           excesses_agree(gang->excess, job->excess) && reasons_agree(gang->reason, job->reason) &&
           job->reason_at + SETTLING_TIME <= session_now(session);
}

static total *keep_amounts(const struct sorting *sorting, const total *amounts)
{
    uint32_t columns = session_column_count(sorting->session);
    total *copy = ARENA_NEW(&sorting->set->arena, total, columns);
    return memcpy(copy, amounts, columns * sizeof *copy);
}

static bool asks_alike(const struct session *session, const struct share_request *a,
                       const struct share_request *b)
{
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (a->nodes[column] != b->nodes[column] ||
            (a->amounts[column] > 0) != (b->amounts[column] > 0))
            return false;
    return true;
}

static struct bounds bounds_new(const struct sorting *sorting, const struct share_request *asked)
{
    struct arena *arena = &sorting->set->arena;
    uint32_t columns = session_column_count(sorting->session);
    struct bounds bounds = {.least = {.amounts = keep_amounts(sorting, asked->amounts),
                                      .nodes = ARENA_NEW(arena, const struct node_set *, columns),
                                      .since = asked->since},
                            .most = keep_amounts(sorting, asked->amounts)};
    for (uint32_t column = 0; column < columns; column++)
        bounds.least.nodes[column] = KEEP(arena, REF(asked->nodes[column]));
    return bounds;
}

/* False if a job within the widened bounds might reclaim, or take a reservation over. */
static bool widen_bounds(const struct sorting *sorting, struct unschedulable_queue *entry,
                         const struct share_request *asked)
{
    struct session *session = sorting->session;
    struct bounds *known = NULL;
    FOR_EACH_IN_VECTOR (bounds, entry->bounds)
        known = asks_alike(session, &bounds->least, asked) ? bounds : known;
    bool is_within = known && known->least.since <= asked->since;
    for (uint32_t column = 0; is_within && column < session_column_count(session); column++)
        is_within = known->least.amounts[column] <= asked->amounts[column] &&
                    asked->amounts[column] <= known->most[column];
    if (is_within)
        return true;
    struct bounds wider = bounds_new(sorting, asked);
    for (uint32_t column = 0; known && column < session_column_count(session); column++) {
        wider.least.amounts[column] = MIN(asked->amounts[column], known->least.amounts[column]);
        wider.most[column] = MAX(asked->amounts[column], known->most[column]);
        wider.least.since = MIN(asked->since, known->least.since);
    }
    if (may_displace(session, asked->queue, wider, NULL))
        return false;
    if (known)
        *known = wider;
    else
        PUSH(&sorting->set->arena, entry->bounds, wider);
    return true;
}

static bool may_outrank_owner_in_queue(const struct job_info *gang)
{
    for (const struct queue_info *scope = gang->queue; scope; scope = scope->parent)
        if (timeline_owner(scope) && timeline_owner(scope)->queue == gang->queue &&
            job_compare_scheduling(gang->job, timeline_owner(scope)->job) <= 0)
            return true;
    return false;
}

static bool add_if_unschedulable(struct sorting *sorting, struct unschedulable_queue *entry,
                                 const struct job_info *gang, int64_t powerless)
{
    const struct job *job = gang->job;
    if (!is_stuck(sorting->session, gang) || (job->priority > powerless && !job->never_preempts) ||
        reservation_is_held(gang->reservation) || may_outrank_owner_in_queue(gang) ||
        !widen_bounds(sorting, entry, &gang->asked))
        return false;
    const struct job **youngest = &sorting->set->youngest;
    if (!*youngest || job_compare_age(job, *youngest) > 0)
        *youngest = job;
    sorting->set->has_capped_jobs |= queue_is_capped(gang->queue);
    if (!job->never_preempts)
        entry->priority = MAX(entry->priority, job->priority);
    gang_add_demand(sorting->session, gang, &sorting->set->arena, &entry->demand);
    FOR_EACH_IN_VECTOR (member, gang->pending)
        sorting->pending[member->shape_info->index]++;
    return true;
}

static struct unschedulable_queue sort_queue(struct sorting *sorting,
                                             const struct queue_info *queue)
{
    struct session *session = sorting->session;
    struct arena *arena = &sorting->set->arena;
    struct unschedulable_queue entry = {
        .name = KEEP(arena, REF(queue->name)),
        .spec = queue->object ? KEEP(arena, REF(queue->spec)) : NULL,
        .used = keep_amounts(sorting, queue->used[VIEW_FUTURE]),
        .owner = timeline_owner(queue) ? KEEP(arena, REF(timeline_owner(queue)->job->id)) : NULL,
        .priority = INT64_MIN,
    };
    if (!queue->jobs)
        return entry;

    /* Made by removal, it shares its nodes with the job store's set, which makes them quick to
     * compare. */
    entry.jobs.root = REF(queue->jobs->waiting.root);
    int64_t powerless = powerless_priority(session, queue);
    struct job_info *const *next = queue->waiting.items;
    size_t left = queue->waiting.count;
    FOR_EACH_IN_SET (job, queue->jobs->waiting) {
        const struct job_info *gang = left > 0 && (*next)->job == job ? (left--, *next++) : NULL;
        if (!gang || !add_if_unschedulable(sorting, &entry, gang, powerless))
            jobs_in_order_remove(&entry.jobs, job);
    }
    KEEP(arena, entry.jobs.root);
    return entry;
}

/* Unless most jobs are stuck, taking out the others would cost more than it saves. */
static bool is_worth_noting(const struct session *session)
{
    size_t stuck = 0;
    size_t waiting = 0;
    FOR_EACH_IN_SET (queue, session_snapshot(session)->jobs->queues)
        waiting += SET_SIZE(queue->waiting);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        if ((*gang)->pipelined_count > 0)
            return false;
        stuck += is_stuck(session, *gang);
    }
    return stuck > waiting / 2;
}

void unschedulable_note(struct unschedulable_set *set, struct session *session)
{
    unschedulable_clear(set);
    if (!is_worth_noting(session))
        return;
    struct arena *arena = &set->arena;
    struct sorting sorting = {
        .set = set,
        .session = session,
        .pending = ARENA_NEW(session_arena(session), uint32_t, session_shapes(session).count),
    };
    set->until = session_wake_time(session);
    set->nodes = KEEP(arena, REF(session_nodes(session)));
    set->namespaces.root = KEEP(arena, REF(session_state(session)->namespaces.root));
    set->idle = idle_copy(arena, session_nodes(session), &session_state(session)->idle);
    set->cluster = keep_amounts(&sorting, session_total(session));
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        PUSH(arena, set->entries, sort_queue(&sorting, *queue));
    FOR_EACH_IN_VECTOR (shape_info, session_shapes(session))
        if (sorting.pending[(*shape_info)->index] > 0)
            PUSH(arena, set->shapes,
                 (struct shape_info){.shape = (*shape_info)->shape,
                                     .pending = sorting.pending[(*shape_info)->index]});
}

/* The brief session. */

bool unschedulable_may_last(const struct unschedulable_set *set, const struct snapshot *snapshot)
{
    if (snapshot->now >= set->until || snapshot->state->nodes != set->nodes ||
        snapshot->state->namespaces.root != set->namespaces.root)
        return false;
    const struct idle *before = &set->idle;
    const struct idle *idle = &snapshot->state->idle;
    for (size_t cell = 0; cell < node_table_cell_count(snapshot->state->nodes); cell++)
        if (idle->cells[VIEW_FUTURE][cell] > before->cells[VIEW_FUTURE][cell] ||
            idle->cells[VIEW_DRAINED][cell] > before->cells[VIEW_DRAINED][cell] ||
            idle->cells[VIEW_EMPTY][cell] != before->cells[VIEW_EMPTY][cell])
            return false;
    return true;
}

static bool enter_queue(const struct unschedulable_queue *entry, struct session *session,
                        struct queue_info *queue)
{
    if (queue->name != entry->name || (queue->object ? queue->spec : NULL) != entry->spec)
        return false;
    struct jobs_in_order waiting = queue->active;
    queue->active = jobs_in_order_without(waiting, entry->jobs);
    KEEP(session_arena(session), queue->active.root);
    FOR_EACH_IN_VECTOR (demand, entry->demand)
        memcpy(demand_on(session, session_arena(session), &queue->demand, demand->nodes),
               demand->amounts, session_column_count(session) * sizeof(total));
    return SET_SIZE(queue->active) + SET_SIZE(entry->jobs) == SET_SIZE(waiting);
}

bool unschedulable_enter(const struct unschedulable_set *set, struct session *session)
{
    size_t size = session_column_count(session) * sizeof(total);
    if (session_queues(session).count != set->entries.count ||
        memcmp(session_total(session), set->cluster, size) != 0)
        return false;
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        if (!enter_queue(&set->entries.items[(*queue)->index], session, *queue))
            return false;
    FOR_EACH_IN_VECTOR (shape_info, set->shapes)
        shape_info_of(session, shape_info->shape)->pending += shape_info->pending;
    return true;
}

static bool any_may_displace(const struct unschedulable_set *set, struct session *session,
                             const struct queue_info *victim_queue)
{
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        FOR_EACH_IN_VECTOR (bounds, set->entries.items[(*queue)->index].bounds)
            if (may_displace(session, *queue, *bounds, victim_queue))
                return true;
    return false;
}

bool unschedulable_shares_allow(const struct unschedulable_set *set, struct session *session)
{
    FOR_EACH_IN_VECTOR (each, session_queues(session)) {
        const struct queue_info *queue = *each;
        const struct unschedulable_queue *entry = &set->entries.items[queue->index];
        if (entry->jobs.root && entry->priority > powerless_priority(session, queue))
            return false;
        for (uint32_t column = 0; column < session_column_count(session); column++)
            if (queue->used[VIEW_FUTURE][column] < entry->used[column])
                return false;
    }
    return !session_has_overdue(session) && !any_may_displace(set, session, NULL);
}

/* A tie between queues goes to the one whose front job is older. A younger unschedulable job could
 * have been in front of a scheduled one, and lost its queue that tie. */
static bool may_have_gone_out_of_order(const struct unschedulable_set *set,
                                       const struct cycle *cycle)
{
    FOR_EACH_IN_VECTOR (scheduled, session_scheduled(cycle->session))
        if (cycle->has_tied_queues && set->youngest &&
            job_compare_age((*scheduled)->job, set->youngest) < 0)
            return true;
    return false;
}

bool unschedulable_confirm(struct unschedulable_set *set, const struct cycle *cycle)
{
    struct session *session = cycle->session;
    bool gave_room_back = session_generation(session) != FIRST_GENERATION;
    if (gave_room_back || (cycle->has_limited_scale_up && set->has_capped_jobs) ||
        may_have_gone_out_of_order(set, cycle))
        return false;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if ((*gang)->pipelined_count > 0)
            return false;
    FOR_EACH_IN_VECTOR (queue, session_queues(session)) {
        const struct job_info *owner = timeline_owner(*queue);
        if ((owner ? owner->job->id : NULL) != set->entries.items[(*queue)->index].owner)
            return false;
    }
    /* A right to reclaim may have come and gone between turns. If only one queue has grown, it
     * would show at the start, or at the end against that queue. With more, there is no telling. */
    FOR_EACH_IN_VECTOR (scheduled, session_scheduled(session))
        if ((*scheduled)->queue != session_scheduled(session).items[0]->queue)
            return false;
    if (any_may_displace(set, session,
                         session_scheduled(session).count > 0
                             ? session_scheduled(session).items[0]->queue
                             : NULL))
        return false;
    set->until = MIN(set->until, session_now(session) + SECOND);
    session_wake_at(session, set->until);
    return true;
}

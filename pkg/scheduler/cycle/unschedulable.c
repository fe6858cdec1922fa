/* Finds the dormant jobs, and checks that each reason for their failure still stands. */
#include "scheduler/cycle/unschedulable.h"

#include "framework/feasibility.h"
#include "framework/fit.h"
#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "framework/shares.h"

/* Writing a new verdict to its pods changes a job, which would end the dormancy of all. */
#define SETTLING_TIME (5 * SECOND)

/* The bounds of some dormant jobs' requests, which ask for the same resources on the same nodes.
 * The share hooks are asked about these in their stead. */
struct bounds {
    struct share_request least;
    total *most;
};

struct dormitory {
    atom name;
    const struct queue_spec *spec; /* NULL if the queue has no object */
    total *used;
    atom holder; /* the id of the job with the reservation there, or NULL */

    struct jobs_in_order jobs;
    struct demands demand;
    int64_t priority; /* the highest of those that may preempt */
    VECTOR(struct bounds) bounds;
};

void dormancy_clear(struct dormancy *dormancy)
{
    arena_clear(&dormancy->arena);
    *dormancy = (struct dormancy){0};
}

/* Questions that both kinds of session ask. */

static bool may_reclaim_from(struct session *session, const struct share_request *request,
                             const struct account *donor)
{
    return donor != request->account && account_may_hold_room(session, donor) &&
           !share_may_reclaim(session, request, donor).code;
}

/* Whether a job within the bounds might take a reservation over, or reclaim from `donor`. NULL
 * stands for any. */
static bool has_claim(struct session *session, const struct account *account, struct bounds bounds,
                      const struct account *donor)
{
    bounds.least.account = account;
    struct share_request largest = bounds.least;
    largest.amounts = bounds.most;
    for (const struct account *scope = account; scope; scope = scope->parent)
        if (timeline_owner(scope) && timeline_owner(scope)->account != account &&
            (share_has_precedence(session, &bounds.least, &timeline_owner(scope)->asked) ||
             share_has_precedence(session, &largest, &timeline_owner(scope)->asked)))
            return true;
    if (!session_has_actions(session, MEANS_RECLAIM) || !SESSION_HAS_HOOK(session, may_reclaim))
        return false;
    if (donor)
        return may_reclaim_from(session, &bounds.least, donor);
    FOR_EACH_IN_VECTOR (other, session_accounts(session))
        if (may_reclaim_from(session, &bounds.least, *other))
            return true;
    return false;
}

/* The highest priority with which a job can preempt nobody in that account. */
static int64_t powerless_priority(const struct session *session, const struct account *account)
{
    if (!session_has_actions(session, MEANS_PREEMPT))
        return INT64_MAX;
    return account_lowest_priority(account) - SESSION_HAS_HOOK(session, rebalances);
}

/* The whole session. */

struct sorting {
    struct dormancy *dormancy;
    struct session *session;
    uint32_t *pending; /* by footprint: the dormant jobs' members */
};

static bool is_stuck(const struct session *session, const struct gang *gang)
{
    const struct job *job = gang->job;
    return gang->stuck_in == session_generation(session) && job->state == JOB_QUEUED &&
           !gang->floor && job->nominated_count == 0 && excesses_agree(gang->excess, job->excess) &&
           reasons_agree(gang->verdict, job->verdict) &&
           job->verdict_at + SETTLING_TIME <= session_now(session);
}

static total *keep_amounts(const struct sorting *sorting, const total *amounts)
{
    uint32_t columns = session_column_count(sorting->session);
    total *copy = ARENA_NEW(&sorting->dormancy->arena, total, columns);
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
    struct arena *arena = &sorting->dormancy->arena;
    uint32_t columns = session_column_count(sorting->session);
    struct bounds bounds = {.least = {.amounts = keep_amounts(sorting, asked->amounts),
                                      .nodes = ARENA_NEW(arena, const struct node_set *, columns),
                                      .since = asked->since},
                            .most = keep_amounts(sorting, asked->amounts)};
    for (uint32_t column = 0; column < columns; column++)
        bounds.least.nodes[column] = KEEP(arena, REF(asked->nodes[column]));
    return bounds;
}

/* False if the request has a claim, or would give some bounds one. */
static bool widen_bounds(const struct sorting *sorting, struct dormitory *dormitory,
                         const struct share_request *asked)
{
    struct session *session = sorting->session;
    struct bounds *known = NULL;
    FOR_EACH_IN_VECTOR (bounds, dormitory->bounds)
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
    if (has_claim(session, asked->account, wider, NULL))
        return false;
    if (known)
        *known = wider;
    else
        PUSH(&sorting->dormancy->arena, dormitory->bounds, wider);
    return true;
}

static bool may_outrank_own_holder(const struct gang *gang)
{
    for (const struct account *scope = gang->account; scope; scope = scope->parent)
        if (timeline_owner(scope) && timeline_owner(scope)->account == gang->account &&
            job_compare_scheduling(gang->job, timeline_owner(scope)->job) <= 0)
            return true;
    return false;
}

static bool put_to_sleep(struct sorting *sorting, struct dormitory *dormitory,
                         const struct gang *gang, int64_t powerless)
{
    const struct job *job = gang->job;
    if (!is_stuck(sorting->session, gang) || (job->priority > powerless && !job->never_preempts) ||
        reservation_is_held(gang->reservation) || may_outrank_own_holder(gang) ||
        !widen_bounds(sorting, dormitory, &gang->asked))
        return false;
    const struct job **youngest = &sorting->dormancy->youngest;
    if (!*youngest || job_compare_age(job, *youngest) > 0)
        *youngest = job;
    sorting->dormancy->has_capped_jobs |= account_is_capped(gang->account);
    if (!job->never_preempts)
        dormitory->priority = MAX(dormitory->priority, job->priority);
    gang_add_demand(sorting->session, gang, &sorting->dormancy->arena, &dormitory->demand);
    FOR_EACH_IN_VECTOR (member, gang->pending)
        sorting->pending[member->footprint->index]++;
    return true;
}

static struct dormitory sort_account(struct sorting *sorting, const struct account *account)
{
    struct session *session = sorting->session;
    struct arena *arena = &sorting->dormancy->arena;
    struct dormitory dormitory = {
        .name = KEEP(arena, REF(account->name)),
        .spec = account->queue ? KEEP(arena, REF(account->spec)) : NULL,
        .used = keep_amounts(sorting, account->used[VIEW_FUTURE]),
        .holder =
            timeline_owner(account) ? KEEP(arena, REF(timeline_owner(account)->job->id)) : NULL,
        .priority = INT64_MIN,
    };
    if (!account->jobs)
        return dormitory;

    /* Made by removal, it shares its nodes with the job store's set, which makes them quick to
     * compare. */
    dormitory.jobs.root = REF(account->jobs->waiting.root);
    int64_t powerless = powerless_priority(session, account);
    struct gang *const *next = account->waiting.items;
    size_t left = account->waiting.count;
    FOR_EACH_IN_SET (job, account->jobs->waiting) {
        const struct gang *gang = left > 0 && (*next)->job == job ? (left--, *next++) : NULL;
        if (!gang || !put_to_sleep(sorting, &dormitory, gang, powerless))
            jobs_in_order_remove(&dormitory.jobs, job);
    }
    KEEP(arena, dormitory.jobs.root);
    return dormitory;
}

/* Unless most jobs are stuck, taking out the others would cost more than it saves. */
static bool is_worth_noting(const struct session *session)
{
    size_t stuck = 0;
    size_t waiting = 0;
    FOR_EACH_IN_SET (queue, session_snapshot(session)->jobs->queues)
        waiting += SET_SIZE(queue->waiting);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        if ((*gang)->held > 0)
            return false;
        stuck += is_stuck(session, *gang);
    }
    return stuck > waiting / 2;
}

void dormancy_note(struct dormancy *dormancy, struct session *session)
{
    dormancy_clear(dormancy);
    if (!is_worth_noting(session))
        return;
    struct arena *arena = &dormancy->arena;
    struct sorting sorting = {
        .dormancy = dormancy,
        .session = session,
        .pending = ARENA_NEW(session_arena(session), uint32_t, session_footprints(session).count),
    };
    dormancy->until = session_wake_time(session);
    dormancy->nodes = KEEP(arena, REF(session_nodes(session)));
    dormancy->namespaces.root = KEEP(arena, REF(session_state(session)->namespaces.root));
    dormancy->room = room_copy(arena, session_nodes(session), &session_state(session)->room);
    dormancy->cluster = keep_amounts(&sorting, session_total(session));
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        PUSH(arena, dormancy->dormitories, sort_account(&sorting, *account));
    FOR_EACH_IN_VECTOR (footprint, session_footprints(session))
        if (sorting.pending[(*footprint)->index] > 0)
            PUSH(arena, dormancy->footprints,
                 (struct footprint){.shape = (*footprint)->shape,
                                    .pending = sorting.pending[(*footprint)->index]});
}

/* The brief session. */

bool dormancy_may_last(const struct dormancy *dormancy, const struct snapshot *snapshot)
{
    if (snapshot->now >= dormancy->until || snapshot->state->nodes != dormancy->nodes ||
        snapshot->state->namespaces.root != dormancy->namespaces.root)
        return false;
    const struct room *before = &dormancy->room;
    const struct room *room = &snapshot->state->room;
    for (size_t cell = 0; cell < node_table_cell_count(snapshot->state->nodes); cell++)
        if (room->cells[VIEW_FUTURE][cell] > before->cells[VIEW_FUTURE][cell] ||
            room->cells[VIEW_DRAINED][cell] > before->cells[VIEW_DRAINED][cell] ||
            room->cells[VIEW_EMPTY][cell] != before->cells[VIEW_EMPTY][cell])
            return false;
    return true;
}

static bool enter_account(const struct dormitory *dormitory, struct session *session,
                          struct account *account)
{
    if (account->name != dormitory->name ||
        (account->queue ? account->spec : NULL) != dormitory->spec)
        return false;
    struct jobs_in_order waiting = account->awake;
    account->awake = jobs_in_order_without(waiting, dormitory->jobs);
    KEEP(session_arena(session), account->awake.root);
    FOR_EACH_IN_VECTOR (demand, dormitory->demand)
        memcpy(demand_on(session, session_arena(session), &account->demand, demand->nodes),
               demand->amounts, session_column_count(session) * sizeof(total));
    return SET_SIZE(account->awake) + SET_SIZE(dormitory->jobs) == SET_SIZE(waiting);
}

bool dormancy_enter(const struct dormancy *dormancy, struct session *session)
{
    size_t size = session_column_count(session) * sizeof(total);
    if (session_accounts(session).count != dormancy->dormitories.count ||
        memcmp(session_total(session), dormancy->cluster, size) != 0)
        return false;
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        if (!enter_account(&dormancy->dormitories.items[(*account)->index], session, *account))
            return false;
    FOR_EACH_IN_VECTOR (footprint, dormancy->footprints)
        footprint_of(session, footprint->shape)->pending += footprint->pending;
    return true;
}

static bool any_has_claim(const struct dormancy *dormancy, struct session *session,
                          const struct account *donor)
{
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        FOR_EACH_IN_VECTOR (bounds, dormancy->dormitories.items[(*account)->index].bounds)
            if (has_claim(session, *account, *bounds, donor))
                return true;
    return false;
}

bool dormancy_shares_allow(const struct dormancy *dormancy, struct session *session)
{
    FOR_EACH_IN_VECTOR (entry, session_accounts(session)) {
        const struct account *account = *entry;
        const struct dormitory *dormitory = &dormancy->dormitories.items[account->index];
        if (dormitory->jobs.root && dormitory->priority > powerless_priority(session, account))
            return false;
        for (uint32_t column = 0; column < session_column_count(session); column++)
            if (account->used[VIEW_FUTURE][column] < dormitory->used[column])
                return false;
    }
    return !session_has_overdue(session) && !any_has_claim(dormancy, session, NULL);
}

/* Age breaks a tie between queues. A younger dormant job in front of a gainer could have lost one.
 */
static bool may_have_jumped_the_line(const struct dormancy *dormancy, const struct cycle *cycle)
{
    FOR_EACH_IN_VECTOR (gainer, session_gainers(cycle->session))
        if (cycle->has_tied_queues && dormancy->youngest &&
            job_compare_age((*gainer)->job, dormancy->youngest) < 0)
            return true;
    return false;
}

bool dormancy_confirm(struct dormancy *dormancy, const struct cycle *cycle)
{
    struct session *session = cycle->session;
    bool gave_room_back = session_generation(session) != FIRST_GENERATION;
    if (gave_room_back || (cycle->has_limited_scale_up && dormancy->has_capped_jobs) ||
        may_have_jumped_the_line(dormancy, cycle))
        return false;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if ((*gang)->held > 0)
            return false;
    FOR_EACH_IN_VECTOR (account, session_accounts(session)) {
        const struct gang *holder = timeline_owner(*account);
        if ((holder ? holder->job->id : NULL) !=
            dormancy->dormitories.items[(*account)->index].holder)
            return false;
    }
    /* If one queue has grown, a claim that arose meanwhile shows at the start, or at the end
     * against it. */
    FOR_EACH_IN_VECTOR (gainer, session_gainers(session))
        if ((*gainer)->account != session_gainers(session).items[0]->account)
            return false;
    if (any_has_claim(
            dormancy, session,
            session_gainers(session).count > 0 ? session_gainers(session).items[0]->account : NULL))
        return false;
    dormancy->until = MIN(dormancy->until, session_now(session) + SECOND);
    session_wake_at(session, dormancy->until);
    return true;
}

/* Finds the dormant jobs, and checks that each reason for their failure still stands. */
#include "framework/dormancy.h"

#include "framework/accounts.h"
#include "framework/feasibility.h"
#include "framework/fit.h"
#include "framework/gangs.h"

/* Writing a new verdict to its pods changes a job, which would end the dormancy of all. */
#define SETTLING_TIME (5 * SECOND)

struct dormitory {
    atom name;
    const struct queue_spec *spec; /* NULL if the queue has no object */
    total *used;

    struct jobs_in_order jobs;
    total *demand;
    int64_t priority; /* the highest of those that may preempt */
    /* They cannot reclaim either because their queue's share would not hold them, which is so of
     * any job that asks for this much in one column, or because nobody is above a share. */
    total *too_much;
    bool needs_no_donor;
};

void dormancy_clear(struct dormancy *dormancy)
{
    arena_clear(&dormancy->arena);
    *dormancy = (struct dormancy){0};
}

/* Questions that both kinds of session ask. */

static const struct gang *find_holder(const struct session *session)
{
    FOR_EACH_IN_VECTOR (gang, session->gangs)
        if ((*gang)->reservation && (*gang)->reservation->nodes)
            return *gang;
    return NULL;
}

static bool is_above_share(const struct session *session, const struct account *account,
                           const struct gang *holder, uint32_t column)
{
    FOR_EACH_HOOK (plugin, session, is_above_share)
        if (plugin->hooks.is_above_share(account, column))
            return true;
    return holder && holder->account == account &&
           account->used[VIEW_FUTURE][column] +
                   resources_get(holder->job->requested, session->nodes->columns[column]) >
               account->deserved[column];
}

/* Whether some job might reclaim, or take the reservation over for the sake of its share. */
static bool has_donor(const struct session *session, const struct gang *holder)
{
    if (!(session->means & MEANS_RECLAIM) || !session->root->deserved)
        return false;
    FOR_EACH_IN_VECTOR (account, session->accounts)
        for (uint32_t column = 0; (*account)->jobs && column < session->nodes->column_count;
             column++)
            if (is_above_share(session, *account, holder, column))
                return true;
    return false;
}

/* The highest priority with which a job can preempt nobody in that account. */
static int64_t powerless_priority(const struct session *session, const struct account *account)
{
    if (!(session->means & MEANS_PREEMPT))
        return INT64_MAX;
    return account_lowest_priority(account) - SESSION_HAS_HOOK(session, rebalances);
}

static bool exceeds_share(const struct account *account, uint32_t column, total more)
{
    return account->deserved &&
           account->used[VIEW_FUTURE][column] + more > account->deserved[column];
}

/* The whole session. */

struct sorting {
    struct dormancy *dormancy;
    struct session *session;
    const struct gang *holder;
    bool has_donor;
    uint32_t slot_column;
    uint32_t *pending; /* by footprint: the dormant jobs' members */
};

static bool is_stuck(const struct session *session, const struct gang *gang)
{
    const struct job *job = gang->job;
    return gang->stuck_in == session->generation && job->state == JOB_QUEUED && !gang->floor &&
           job->nominated_count == 0 && verdicts_agree(gang->verdict, job->verdict) &&
           job->verdict_at + SETTLING_TIME <= session->now;
}

/* False if the gang might be able to reclaim. */
static bool note_lack_of_claim(const struct sorting *sorting, struct dormitory *dormitory,
                               const struct gang *gang)
{
    for (uint32_t column = 0; column < sorting->session->nodes->column_count; column++) {
        total asked = gang_least_request(gang, column);
        if (asked > 0 && column != sorting->slot_column &&
            exceeds_share(gang->account, column, asked)) {
            dormitory->too_much[column] = MIN(dormitory->too_much[column], asked);
            return true;
        }
    }
    dormitory->needs_no_donor |= !sorting->has_donor;
    return !sorting->has_donor;
}

static bool put_to_sleep(struct sorting *sorting, struct dormitory *dormitory,
                         const struct gang *gang, int64_t powerless)
{
    const struct job *job = gang->job;
    const struct gang *holder = sorting->holder;
    if (!is_stuck(sorting->session, gang) || (job->priority > powerless && !job->never_preempts) ||
        (holder && (gang == holder || job->priority > holder->job->priority)) ||
        !note_lack_of_claim(sorting, dormitory, gang))
        return false;
    if (!job->never_preempts)
        dormitory->priority = MAX(dormitory->priority, job->priority);
    gang_add_demand(sorting->session, gang, dormitory->demand);
    FOR_EACH_IN_VECTOR (member, gang->pending)
        sorting->pending[member->footprint->index]++;
    return true;
}

static total *keep_amounts(const struct sorting *sorting, const total *amounts)
{
    uint32_t columns = sorting->session->nodes->column_count;
    total *copy = ARENA_NEW(&sorting->dormancy->arena, total, columns);
    return amounts ? memcpy(copy, amounts, columns * sizeof *copy) : copy;
}

static struct dormitory sort_account(struct sorting *sorting, const struct account *account)
{
    struct session *session = sorting->session;
    struct arena *arena = &sorting->dormancy->arena;
    struct dormitory dormitory = {
        .name = KEEP(arena, REF(account->name)),
        .spec = account->queue ? KEEP(arena, REF(account->spec)) : NULL,
        .used = keep_amounts(sorting, account->used[VIEW_FUTURE]),
        .demand = keep_amounts(sorting, NULL),
        .priority = INT64_MIN,
        .too_much = keep_amounts(sorting, NULL),
    };
    for (uint32_t column = 0; column < session->nodes->column_count; column++)
        dormitory.too_much[column] = UNLIMITED;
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
    FOR_EACH_IN_SET (queue, session->snapshot->jobs->queues)
        waiting += SET_SIZE(queue->waiting);
    FOR_EACH_IN_VECTOR (gang, session->gangs) {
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
        .holder = find_holder(session),
        .slot_column = node_table_column(session->nodes, RESOURCE_PODS),
        .pending = ARENA_NEW(&session->arena, uint32_t, session->footprints.count),
    };
    sorting.has_donor = has_donor(session, sorting.holder);
    dormancy->until = session->wake_at;
    dormancy->nodes = KEEP(arena, REF(session->nodes));
    dormancy->namespaces.root = KEEP(arena, REF(session->snapshot->namespaces.root));
    dormancy->room = room_copy(arena, session->nodes, &session->room);
    dormancy->cluster = keep_amounts(&sorting, session->cluster);
    dormancy->holder = sorting.holder ? KEEP(arena, REF(sorting.holder->job->id)) : NULL;
    FOR_EACH_IN_VECTOR (account, session->accounts)
        PUSH(arena, dormancy->dormitories, sort_account(&sorting, *account));
    FOR_EACH_IN_VECTOR (footprint, session->footprints)
        if (sorting.pending[(*footprint)->index] > 0)
            PUSH(arena, dormancy->footprints,
                 (struct footprint){.shape = (*footprint)->shape,
                                    .pending = sorting.pending[(*footprint)->index]});
}

/* The brief session. */

bool dormancy_may_last(const struct dormancy *dormancy, const struct snapshot *snapshot)
{
    if (snapshot->now >= dormancy->until || snapshot->nodes != dormancy->nodes ||
        snapshot->namespaces.root != dormancy->namespaces.root)
        return false;
    const struct room *before = &dormancy->room;
    const struct room *room = &snapshot->room;
    for (size_t cell = 0; cell < node_table_cell_count(snapshot->nodes); cell++)
        if (room->future[cell] > before->future[cell] ||
            room->drained[cell] > before->drained[cell] || room->empty[cell] != before->empty[cell])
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
    KEEP(&session->arena, account->awake.root);
    memcpy(account->demand, dormitory->demand, session->nodes->column_count * sizeof(total));
    return SET_SIZE(account->awake) + SET_SIZE(dormitory->jobs) == SET_SIZE(waiting);
}

bool dormancy_enter(const struct dormancy *dormancy, struct session *session)
{
    size_t size = session->nodes->column_count * sizeof(total);
    if (session->accounts.count != dormancy->dormitories.count ||
        memcmp(session->cluster, dormancy->cluster, size) != 0)
        return false;
    FOR_EACH_IN_VECTOR (account, session->accounts)
        if (!enter_account(&dormancy->dormitories.items[(*account)->index], session, *account))
            return false;
    FOR_EACH_IN_VECTOR (footprint, dormancy->footprints)
        footprint_of(session, footprint->shape)->pending += footprint->pending;
    return true;
}

/* Each of these only becomes truer as pods are placed. */
bool dormancy_shares_allow(const struct dormancy *dormancy, const struct session *session)
{
    FOR_EACH_IN_VECTOR (entry, session->accounts) {
        const struct account *account = *entry;
        const struct dormitory *dormitory = &dormancy->dormitories.items[account->index];
        if (dormitory->jobs.root && dormitory->priority > powerless_priority(session, account))
            return false;
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            if (account->used[VIEW_FUTURE][column] < dormitory->used[column] ||
                (dormitory->too_much[column] != UNLIMITED &&
                 !exceeds_share(account, column, dormitory->too_much[column])))
                return false;
    }
    return true;
}

bool dormancy_confirm(struct dormancy *dormancy, struct session *session)
{
    const struct gang *holder = find_holder(session);
    bool gave_room_back = session->generation != FIRST_GENERATION;
    if (gave_room_back || (holder ? holder->job->id : NULL) != dormancy->holder ||
        (session->has_tied_subtrees && session->gainers.count > 0))
        return false;
    FOR_EACH_IN_VECTOR (gang, session->gangs)
        if ((*gang)->held > 0)
            return false;
    bool needs_no_donor = false;
    FOR_EACH_IN_VECTOR (dormitory, dormancy->dormitories)
        needs_no_donor |= dormitory->needs_no_donor;
    if (needs_no_donor && has_donor(session, holder))
        return false;
    dormancy->until = MIN(dormancy->until, session->now + SECOND);
    session_wake_at(session, dormancy->until);
    return true;
}

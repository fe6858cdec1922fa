/* Decides who owns each reservation. They are given in order, each on nodes that the earlier ones
 * leave. */
#include "scheduler/reservation/reserve.h"

#include "framework/feasibility.h"
#include "framework/pools.h"
#include "framework/shares.h"
#include "framework/timeline.h"
#include "framework/users.h"
#include "scheduler/reservation/quota.h"
#include "scheduler/reservation/renewal.h"

enum {
    MAX_FAILED_FORECASTS = 8,
    /* On the nodes that one job may use. Each costs every session a forecast, so a line that moves
     * in order gets few. Without run times the drained room cannot be lent, and more would
     * only slow the small jobs. */
    MAX_RIVALS_WITHOUT_LOANS = 2,
    MAX_RIVALS = 4,
    MAX_RIVALS_IF_OVERTAKEN = 16,
    MAX_ON_NODES = 32,
    /* Among three jobs, outranking can go round. After this many defeats, a job leaves other
     * queues' reservations alone for a while. */
    MAX_DEFEATS = 3,
};

#define PAUSE_AFTER_DEFEAT (60 * MINUTE)

void reserve_end(struct session *session, struct job_info *gang)
{
    struct reservation_info *reservation = timeline_find(gang);
    if (!reservation)
        return;
    timeline_remove(session, reservation);
    reservation_withdraw(session, gang);
}

static bool may_take_over(struct request *request, const struct job_info *owner)
{
    const struct job_info *gang = request->gang;
    const struct reservation *last = gang->reservation;
    return reserve_outranks(request, owner) &&
           (gang->queue == owner->queue || !last || last->defeats < MAX_DEFEATS ||
            session_has_reached(request->session, last->defeated_at + PAUSE_AFTER_DEFEAT));
}

/* Whether the debt allows it, in a queue's capability or on the nodes of a pool. */
static bool may_drain(struct request *request, atom queue, atom pool)
{
    struct session *session = request->session;
    const struct job_info *gang = request->gang;
    const struct reservation *last = gang->job->wait->reservation;
    bool goes_on = last && (queue ? last->queue == queue : last->nodes != NULL);
    return goes_on || gang->is_repairing ||
           session_has_reached(session, drains_allow_at(session_snapshot(session)->drains, queue,
                                                        pool, request_share(request)->since,
                                                        session_now(session)));
}

static void defeat(struct session *session, struct job_info *owner)
{
    const struct reason *plain_reason = timeline_find(owner)->plain_reason;
    reserve_end(session, owner);
    struct reservation draft = *owner->reservation;
    draft.defeats = MIN(draft.defeats + 1, MAX_DEFEATS);
    draft.defeated_at = session_now(session);
    owner->reservation = KEEP(session_arena(session), INTERN(&draft));
    owner->reason = plain_reason ?: owner->reason;
}

static bool share_a_node(const struct forecast *a, const struct forecast *b)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN_VECTOR (reserved, a->nodes)
        g_hash_table_add(nodes, GUINT_TO_POINTER(reserved->node + 1));
    FOR_EACH_IN_VECTOR (reserved, b->nodes)
        if (g_hash_table_contains(nodes, GUINT_TO_POINTER(reserved->node + 1)))
            return true;
    return false;
}

/* `outranked` are the reservations that it may displace, and `places` how many of them may stay. */
static void grant(struct request *request, struct queue_info *scope, struct forecast forecast,
                  struct reservation_list outranked, size_t places)
{
    struct session *session = request->session;
    struct job_info *gang = request->gang;
    if (!reservation_renew(session, gang, &forecast, scope->name))
        return;
    if (timeline_find(gang))
        timeline_remove(session, timeline_find(gang));
    FOR_EACH_IN_VECTOR (other, outranked) {
        if (places > 0 && !share_a_node(&(*other)->forecast, &forecast))
            places--;
        else
            defeat(session, (*other)->owner);
    }
    request_keep_share(request);
    timeline_add(session, gang, scope, forecast);
    if (reservation_is_held(gang->job->wait->reservation))
        return;

    /* A new owner has had its turn, and needs another to end an overrun. The next of its class has
     * had none. */
    const struct job *backfilled = SET_FIRST(session_snapshot(session)->jobs->borrowers);
    if (backfilled)
        session_wake_at(session, MAX(job_first_end(backfilled), session_now(session)));
    if (outranked.count > 0 || gang_class_size(gang) > 1)
        session_wake_at(session, session_now(session) + SECOND);
}

static void reserve_quota(struct request *request, struct queue_info *scope)
{
    struct reservation_info *other = scope->reservation;
    struct forecast forecast;
    if ((!other || (other->owner != request->gang && may_take_over(request, other->owner))) &&
        reserve_has_waited(request) && may_drain(request, scope->name, NULL) &&
        gang_could_run(request->session, request->gang) && quota_forecast(request, &forecast))
        grant(request, scope, forecast, (struct reservation_list){&other, other != NULL, 1}, 0);
}

/* The reservations on nodes that a request could use. */
struct rivals {
    struct reservation_list outranked;
    struct reservation_list kept;
    size_t all; /* on any nodes */
    bool has_unknown_start;
};

static bool could_use(const struct request *request, const struct forecast *forecast)
{
    const struct shape_info *last = NULL;
    FOR_EACH_IN_VECTOR (member, request->members) {
        struct shape_info *shape_info = (*member)->shape_info;
        if (shape_info == last)
            continue;
        last = shape_info;
        FOR_EACH_IN_VECTOR (reserved, forecast->nodes)
            if (shape_info_fits(request->session, shape_info, reserved->node, VIEW_EMPTY))
                return true;
    }
    return false;
}

/* An owner that is only renewed displaces nobody. */
static struct rivals find_rivals(struct arena *arena, const struct reserve *reserve,
                                 struct request *request)
{
    struct rivals rivals = {0};
    FOR_EACH_IN_VECTOR (other, timeline_on_nodes(request->session)) {
        rivals.all += (*other)->exists;
        if (!(*other)->exists || !could_use(request, &(*other)->forecast))
            continue;
        rivals.has_unknown_start |= !(*other)->forecast.start;
        bool outranks = reserve->holders.count == 0 && may_take_over(request, (*other)->owner);
        struct reservation_list *list = outranks ? &rivals.outranked : &rivals.kept;
        PUSH(arena, *list, *other);
    }
    return rivals;
}

/* The pools in which it may not drain, and the nodes that others hold or held in the last session.
 */
static void close_nodes(const struct reserve *reserve, struct request *request,
                        const struct rivals *rivals)
{
    struct session *session = request->session;
    const struct node_table *nodes = session_nodes(session);
    g_autofree bool *is_closed = g_new0(bool, nodes->node_count);
    FOR_EACH (pool, nodes->pools)
        for (uint32_t i = may_drain(request, NULL, pool->name) ? 0 : pool->count; i > 0; i--)
            is_closed[nodes->by_pool[pool->first + i - 1]] = true;
    FOR_EACH_IN_VECTOR (other, timeline_on_nodes(session))
        FOR_EACH_IN_VECTOR (reserved, (*other)->forecast.nodes)
            is_closed[reserved->node] |= (*other)->exists;
    FOR_EACH_IN_VECTOR (other, rivals->outranked)
        FOR_EACH_IN_VECTOR (reserved, (*other)->forecast.nodes)
            is_closed[reserved->node] =
                !may_drain(request, NULL, node_table_pool_of(nodes, reserved->node)->name);
    FOR_EACH_IN_VECTOR (holder, reserve->holders)
        FOR_EACH (name, *holder == request->gang ? NULL : job_reserved_nodes((*holder)->job))
            if (node_table_find(nodes, *name) != NOWHERE)
                is_closed[node_table_find(nodes, *name)] = true;
    for (uint32_t node = 0; node < nodes->node_count; node++)
        if (is_closed[node])
            forecast_close_node(session, node);
}

static bool may_drain_some_pool(struct request *request)
{
    FOR_EACH (pool, session_nodes(request->session)->pools)
        if (shape_may_use_pool(request->session, request_lead(request), pool) &&
            may_drain(request, NULL, pool->name))
            return true;
    return false;
}

static size_t max_rivals(const struct request *request, const struct rivals *rivals)
{
    bool is_overtaken =
        session_snapshot(request->session)->jobs->newest_started > request->gang->job->created;
    if (rivals->has_unknown_start)
        return MAX_RIVALS_WITHOUT_LOANS;
    return is_overtaken ? MAX_RIVALS_IF_OVERTAKEN : MAX_RIVALS;
}

static void reserve_nodes(struct reserve *reserve, struct request *request)
{
    struct session *session = request->session;
    if (reserve->failures[0] >= MAX_FAILED_FORECASTS || !reserve_has_waited(request) ||
        !may_drain_some_pool(request))
        return;
    ARENA_AUTO struct arena arena = {0};
    struct rivals rivals = find_rivals(&arena, reserve, request);
    uint32_t *failures = &reserve->failures[rivals.kept.count > 0];
    bool is_full = rivals.kept.count >= max_rivals(request, &rivals) ||
                   rivals.all - rivals.outranked.count >= MAX_ON_NODES;
    if (*failures >= MAX_FAILED_FORECASTS || (is_full && reserve->holders.count == 0))
        return;
    reserve_lift(request, LIFT_YIELDING);
    /* Services may have declared an end, so the first forecast is made in any case. */
    if ((*failures > 0 && !forecast_is_worth_making(request)) ||
        limits_check(session, request->gang, request->amounts, VIEW_FUTURE).queue ||
        !gang_could_run(session, request->gang))
        return;

    size_t mark = statement_mark(session);
    close_nodes(reserve, request, &rivals);
    struct forecast forecast;
    bool fits = forecast_make(request, &forecast);
    statement_roll_back(session, mark);
    if (fits)
        grant(request, session_root(session), forecast, rivals.outranked,
              is_full
                  ? 0
                  : MAX(rivals.outranked.count + rivals.kept.count, max_rivals(request, &rivals)) -
                        1 - rivals.kept.count);
    *failures += !fits;
}

/* The queue in which the job owned a reservation in the last session, or NULL. */
static struct queue_info *last_quota(const struct job_info *gang)
{
    const struct reservation *last = gang->job->wait->reservation;
    for (struct queue_info *scope = gang->queue; last && last->queue && scope;
         scope = scope->parent)
        if (scope->name == last->queue && (scope->quota.capability || scope->has_pool_limits))
            return scope;
    return NULL;
}

/* Nothing else is kept for a job that its user's own jobs keep waiting. */
static bool waits_for_user(struct request *request)
{
    struct session *session = request->session;
    const struct job_info *gang = request->gang;
    if (!gang->user || users_check_start(gang, VIEW_FUTURE).exists)
        return gang->user != NULL;
    const total *amounts = request_share(request)->amounts;
    bool waits = false;
    for (uint32_t column = 0; column < session_column_count(session); column++)
        waits |= amounts[column] > 0 && users_check(gang, column, amounts[column]).exists;
    if (waits && !gang->is_futile && reserve_has_waited(request) && gang_could_run(session, gang))
        users_reserve(session, gang, amounts);
    return waits;
}

static bool holds_nodes(const struct job_info *gang)
{
    return timeline_find(gang) && !timeline_find(gang)->scope->parent;
}

/* Nodes would stand idle while the job waits for quota, so quota comes first. Once it has drained,
 * the job keeps it until it has nodes too. */
static void seek(struct reserve *reserve, struct request *request)
{
    struct session *session = request->session;
    if (session_policy(session)->reserve_after == 0 || request->gang->is_futile ||
        holds_nodes(request->gang) || waits_for_user(request))
        return;
    size_t mark = statement_mark(session);
    struct queue_info *quota = quota_in_the_way(request);
    if (!quota) {
        reserve_nodes(reserve, request);
        quota = holds_nodes(request->gang) ? NULL : last_quota(request->gang);
    }
    if (quota)
        reserve_quota(request, quota);
    timeline_enforce(session, mark);
}

void reserve_offer(struct reserve *reserve, struct request *request)
{
    struct session *session = request->session;
    struct job_info *gang = request->gang;
    seek(reserve, request);
    struct reservation_info *own = timeline_find(gang);
    if (!own)
        return;
    own->plain_reason = gang->reason;
    const struct reason *note =
        own->scope->parent ? REASON(REASON_HAS_RESERVED_QUOTA, .queue = own->scope->name)
                           : REASON(REASON_HAS_RESERVED_NODES, .have = own->forecast.nodes.count);
    gang_explain(session, gang, reason_with_note(gang->reason, note));
}

static int longest_waiting_first(const void *left, const void *right)
{
    return job_compare_age((*(const struct job_info *const *)left)->job,
                           (*(const struct job_info *const *)right)->job);
}

void reserve_renew(struct reserve *reserve, struct request *scratch)
{
    struct session *session = scratch->session;
    FOR_EACH_IN_VECTOR (entry, session_gangs(session)) {
        const struct job_info *gang = *entry;
        if (session_has_actions(session, ACTION_RESERVE) &&
            reservation_is_held(gang->job->wait->reservation) && gang->is_valid &&
            gang->pending.count > 0 && gang->pipelined_count == 0 && !job_is_complete(gang->job))
            PUSH(session_arena(session), reserve->holders, *entry);
    }
    SORT(reserve->holders, longest_waiting_first);
    for (int on_nodes = 1; on_nodes >= 0; on_nodes--)
        FOR_EACH_IN_VECTOR (owner, reserve->holders)
            if ((job_reserved_nodes((*owner)->job) != NULL) == on_nodes) {
                request_minimum(scratch, *owner);
                seek(reserve, scratch);
            }
    reserve->holders.count = 0;
}

/* Resources that nobody else wants would be idle anyway. Accepts NULL. */
static void report(struct session *session, const struct reservation_info *reservation,
                   struct plan *plan)
{
    plan->has_reservations |= reservation && reservation->exists;
    if (!reservation || !reservation->exists || !reservation->has_refused)
        return;
    const struct pool *pool = forecast_pool(session, &reservation->forecast);
    const struct drain drain = {KEEP(&plan->arena, REF(reservation->scope->name)),
                                KEEP(&plan->arena, REF(pool ? pool->name : NULL)),
                                .idleness = timeline_idleness(session, reservation)};
    FOR_EACH_IN_VECTOR (known, plan->drains)
        if (drain_compare(known, &drain) == 0) {
            known->idleness += drain.idleness;
            return;
        }
    PUSH(&plan->arena, plan->drains, drain);
}

void reserve_report(struct session *session, struct plan *plan)
{
    FOR_EACH_IN_VECTOR (scope, session_queues(session))
        report(session, (*scope)->reservation, plan);
    FOR_EACH_IN_VECTOR (reservation, timeline_on_nodes(session))
        report(session, *reservation, plan);
}

void reserve_lift_all(struct session *session)
{
    FOR_EACH_IN_VECTOR (scope, session_queues(session))
        if ((*scope)->reservation)
            timeline_lift(session, (*scope)->reservation);
    FOR_EACH_IN_VECTOR (reservation, timeline_on_nodes(session))
        timeline_lift(session, *reservation);
}

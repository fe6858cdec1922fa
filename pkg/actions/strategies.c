/* Tries each way to find room, in order of harm. */
#include "actions/strategies.h"

#include "framework/queue_info.h"
#include "scheduler/placement/fit_error.h"
#include "scheduler/placement/pool_choice.h"
#include "scheduler/placement/stand_ins.h"
#include "scheduler/preemption/degraded.h"
#include "scheduler/preemption/moves.h"
#include "scheduler/preemption/overrun.h"
#include "scheduler/reservation/reserve.h"

static uint32_t nominated_node(const struct session *session, const struct task_info *member)
{
    atom name = member->task->wait->nomination;
    return name ? node_table_find(session_nodes(session), name) : NOWHERE;
}

void turn_renew_nominations(struct session *session, struct job_info *gang)
{
    const struct request pipelining = {.session = session, .view = VIEW_FUTURE};
    for (bool has_progress = gang->job->usage->nominated_count > 0; has_progress;) {
        has_progress = false;
        FOR_EACH_IN_VECTOR (member, gang->pending)
            if (member->status == STATUS_PENDING)
                has_progress |=
                    request_try_place(&pipelining, member, nominated_node(session, member));
    }
}

static bool place_as_nominated(const struct request *request)
{
    if (request->gang->job->usage->nominated_count == 0)
        return false;
    g_autofree uint32_t *nodes = g_new(uint32_t, request->members.count);
    for (size_t i = 0; i < request->members.count; i++)
        nodes[i] = nominated_node(request->session, request->members.items[i]);
    return request_place_again(request, nodes);
}

/* Whether an earlier fit error rules the request out. A nominated job has just given up its own
 * nodes for this turn, and no earlier fit error saw those free. */
static bool is_hopeless(const struct request *request)
{
    return request->gang->job->usage->nominated_count == 0 && fit_error_is_certain(request);
}

static bool place_in_view(struct request *request, enum view view)
{
    request->view = view;
    if (place_as_nominated(request))
        return true;
    if (is_hopeless(request) ||
        (request_is_rigid(request) &&
         limits_check(request->session, request->gang, request->amounts, view).exists) ||
        !place_request(request))
        return false;
    align_ranks(request);
    return true;
}

static bool would_fit(struct request *request)
{
    size_t mark = statement_mark(request->session);
    bool fits = place_in_view(request, VIEW_FUTURE);
    statement_roll_back(request->session, mark);
    return fits;
}

bool turn_may_find_room(struct request *request, const struct evictions *evictions)
{
    struct session *session = request->session;
    if (evictions_may_preempt(evictions, request) || session_has_overdue(session))
        return true;
    if (is_hopeless(request))
        return false;
    size_t mark = statement_mark(session);
    reserve_lift(request, LIFT_BACKFILL);
    bool fits = place_in_view(request, VIEW_FUTURE);
    statement_roll_back(session, mark);
    return fits;
}

/* The strategies. */

struct turn {
    struct request *request;
    struct evictions *evictions;
    const struct progress *progress;
    bool may_bind;
    bool owns_reservation;
    enum {
        SEARCH_UNASKED,
        SEARCH_OPEN,
        SEARCH_SKIPPED
    } search; /* for victims */
    struct refusal *refusal;
};

static bool use_idle(struct turn *turn)
{
    return turn->may_bind && place_in_view(turn->request, VIEW_NOW);
}

/* The reservations that yield to the request stay lifted for the rest of its turn. */
static bool use_yielding(struct turn *turn)
{
    return reserve_lift(turn->request, LIFT_YIELDING) && use_idle(turn);
}

static bool backfill_before_reservation(struct turn *turn)
{
    struct request *request = turn->request;
    bool is_allocated = turn->may_bind && !is_hopeless(request) &&
                        reserve_lift(request, LIFT_BACKFILL) && use_idle(turn);
    request->gang->is_backfill |= is_allocated;
    return is_allocated;
}

/* This job was nominated to its nodes before the reservation was made, often after evicting pods
 * there. Let it keep them, or it would evict a second set of victims. */
static bool keep_nomination(struct turn *turn)
{
    struct request *request = turn->request;
    if (request->gang->job->usage->nominated_count == 0 || !reserve_lift(request, LIFT_ALL))
        return false;
    request->view = VIEW_FUTURE;
    return place_as_nominated(request);
}

static bool use_releasing(struct turn *turn)
{
    return (session_has_releasing(turn->request->session) || !turn->may_bind) &&
           place_in_view(turn->request, VIEW_FUTURE);
}

/* An earlier elastic pod of the same shape found no victims, so this one would find none. */
static bool has_searched(const struct turn *turn)
{
    return progress_is_about(turn->progress, turn->progress->searched,
                             turn->request->members.items[0]);
}

/* Only the owner of a reservation may evict backfilled pods that overrun. Former owners count too:
 * a nominated job may have been cut short while evicting them, and one that once had a start may
 * have lost its reservation because such a pod would not go. */
static bool evict_overruns(struct turn *turn)
{
    const struct job *job = turn->request->gang->job;
    bool was_promised = turn->owns_reservation || job->usage->nominated_count > 0 ||
                        (job->wait->reservation && job->wait->reservation->promised_at);
    return was_promised && !has_searched(turn) && end_overruns(turn->request);
}

static bool may_search(struct turn *turn)
{
    if (turn->search == SEARCH_UNASKED)
        turn->search =
            !has_searched(turn) && evictions_begin(turn->evictions, turn->request, &turn->refusal)
                ? SEARCH_OPEN
                : SEARCH_SKIPPED;
    return turn->search == SEARCH_OPEN;
}

static bool release_degraded(struct turn *turn)
{
    return session_has_overdue(turn->request->session) && may_search(turn) &&
           evict_by_release(turn->evictions);
}

static bool move_others(struct turn *turn)
{
    return moves_may_help(turn->request) && reserve_has_waited(turn->request) &&
           evict_by_moving(turn->evictions, turn->request);
}

static bool reclaim(struct turn *turn)
{
    return may_search(turn) && evict_by_reclaim(turn->evictions);
}

static bool preempt(struct turn *turn)
{
    return may_search(turn) && evict_by_preemption(turn->evictions);
}

static bool preempt_then_reclaim(struct turn *turn)
{
    return may_search(turn) && evict_by_both(turn->evictions);
}

/* An attempt either meets the request, or is rolled back. */
struct strategy {
    bool (*attempt)(struct turn *turn);
    unsigned actions; /* it runs only if all of these are configured */
    bool keeps_lifts; /* for the rest of the turn, even if it fails */
    bool evicts;
};

/* Reclaim comes before preemption, or a job would evict its own queue's pods, and they in turn
 * another queue's. */
static const struct strategy strategies[] = {
    {.attempt = use_idle},
    {.attempt = use_yielding, .actions = ACTION_RESERVE, .keeps_lifts = true},
    {.attempt = backfill_before_reservation, .actions = ACTION_RESERVE},
    {.attempt = keep_nomination, .actions = ACTION_RESERVE},
    {.attempt = use_releasing},
    {.attempt = evict_overruns, .evicts = true},
    {.attempt = release_degraded, .evicts = true},
    {.attempt = move_others, .actions = ACTION_RESERVE, .evicts = true},
    {.attempt = reclaim, .actions = ACTION_RECLAIM, .evicts = true},
    {.attempt = preempt, .actions = ACTION_PREEMPT, .evicts = true},
    {.attempt = preempt_then_reclaim, .actions = ACTION_RECLAIM | ACTION_PREEMPT, .evicts = true},
};

/* A request that was pipelined without victims may fit in what is idle now, and need not wait. */
static void allocate_what_is_pipelined(struct request *request)
{
    g_autofree uint32_t *nodes = request_nodes(request);
    request->view = VIEW_NOW;
    if (!request_place_again(request, nodes))
        request->view = VIEW_FUTURE;
}

static bool try_strategy(struct turn *turn, const struct strategy *strategy)
{
    struct request *request = turn->request;
    size_t mark = statement_mark(request->session);
    size_t victim_count = request->gang->victims.count;
    uint32_t present = request->gang->present;
    if (!strategy->attempt(turn)) {
        if (!strategy->keeps_lifts)
            statement_roll_back(request->session, mark);
        ASSERT(request->gang->present == present && request->gang->victims.count == victim_count);
        return false;
    }
    if (strategy->evicts) {
        turn->evictions->has_victims = true;
        align_ranks(request);
    }
    if (turn->may_bind && request->view == VIEW_FUTURE &&
        request->gang->victims.count == victim_count)
        allocate_what_is_pipelined(request);
    if (!strategy->keeps_lifts)
        timeline_enforce(request->session, mark);
    return true;
}

static bool try_each_choice(struct turn *turn, const struct strategy *strategy)
{
    struct part_choices choices = {0};
    do {
        if (try_strategy(turn, strategy))
            return true;
    } while (request_choose_again(turn->request, &choices));
    return false;
}

static bool try_strategies(struct turn *turn)
{
    turn->owns_reservation = reserve_lift(turn->request, LIFT_OWN);
    for (size_t i = 0; i < G_N_ELEMENTS(strategies); i++)
        if (session_has_actions(turn->request->session, strategies[i].actions) &&
            try_each_choice(turn, &strategies[i]))
            return true;
    if (turn->search == SEARCH_OPEN)
        turn->refusal = evictions_fail(turn->evictions);
    return false;
}

/* Why a turn has failed. */

/* The reason, if only the places kept for lost members keep the request waiting; else NULL. The
 * caller's rollback pipelines those members again. */
static const struct reason *blame_lost_members(struct request *request)
{
    struct session *session = request->session;
    size_t mark = statement_mark(session);
    FOR_EACH_IN_VECTOR (gang, session_degraded(session))
        degraded_unpipeline_lost(session, *gang);
    if (statement_mark(session) == mark || !would_fit(request))
        return NULL;

    statement_roll_back(session, mark);
    FOR_EACH_IN_VECTOR (gang, session_degraded(session))
        if (degraded_unpipeline_lost(session, *gang) && would_fit(request))
            return REASON(REASON_KEPT_FOR_REPLACEMENT, .namespace = (*gang)->job->namespace,
                          .job = (*gang)->job->name);
    return NULL;
}

/* The same for the places that are held for moved jobs. */
static const struct reason *blame_moves(struct request *request)
{
    FOR_EACH_IN_VECTOR (held, session_moving(request->session))
        if (moves_let_go(request->session, *held) && would_fit(request))
            return REASON(REASON_KEPT_FOR_MOVED_JOB, .namespace = (*held)->job->namespace,
                          .job = (*held)->job->name);
    return NULL;
}

/* The same for a filter that keeps free room back. */
static const struct reason *blame_filter(struct request *request)
{
    struct session *session = request->session;
    FOR_EACH_HOOK (plugin, session, pre_filter) {
        if (!plugin->hooks.keeps_room_for ||
            !(plugin->hooks.pre_filter(&plugin->context, request->members.items[0], VIEW_FUTURE) &
              WILL_FILTER))
            continue;
        filters_waive(session, plugin);
        bool fits = would_fit(request);
        filters_waive(session, NULL);
        if (fits)
            return REASON(plugin->hooks.keeps_room_for);
    }
    return NULL;
}

/* Other jobs of the same shape reuse a fit error, and may be allowed room that this one is not. So
 * it is worked out with the reservations lifted and the lost members unpipelined. */
static const struct reason *explain(struct request *request, struct refusal *refusal)
{
    struct session *session = request->session;
    size_t mark = statement_mark(session);
    const struct reason *reason = NULL;
    if (!is_hopeless(request) || !fit_error_is_known(request) ||
        limits_check(session, request->gang, request->amounts, VIEW_FUTURE).exists) {
        if (reserve_lift(request, LIFT_ALL) && place_in_view(request, VIEW_FUTURE)) {
            reason = reserve_explain(request);
            statement_roll_back(session, mark);
            return reason;
        }
        reason = KEEP(session_arena(session), blame_lost_members(request) ?: blame_moves(request) ?: blame_filter(request));
    }
    if (!reason) {
        reason = fit_error_explain(request);
        if (!gang_keeps_message(session, request->gang) || reason != request->gang->job->reason)
            reason = refusal_explain(session, refusal, reason);
    }
    statement_roll_back(session, mark);
    return reason;
}

bool turn_take(struct request *request, struct evictions *evictions, struct progress *progress,
               bool may_bind)
{
    struct job_info *gang = request->gang;
    struct turn turn = {request, evictions, progress,
                        .may_bind = may_bind && !progress->minimum_is_pipelined};
    if (!try_strategies(&turn)) {
        progress->member = request->members.items[0];
        progress->searched = request_lead(request);
        progress->hopeless = request->met_filter ? NULL : request_lead(request);
        gang->reason = gang->reason ?: explain(request, turn.refusal);
        return false;
    }
    gang->is_admitted = true;
    progress->minimum_is_pipelined |= !request->is_elastic && request->view == VIEW_FUTURE;
    gang->is_started = true;
    return true;
}

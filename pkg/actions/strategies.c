/* Tries each way to find room, in order of harm. */
#include "actions/strategies.h"

#include "framework/queue_info.h"
#include "scheduler/placement/domains.h"
#include "scheduler/placement/fit_error.h"
#include "scheduler/preemption/degraded.h"
#include "scheduler/preemption/overrun.h"
#include "scheduler/reservation/reserve.h"

static uint32_t nominated_node(const struct session *session, const struct member *member)
{
    atom name = member->task->nomination;
    return name ? node_table_find(session->nodes, name) : NOWHERE;
}

void turn_renew_holds(struct session *session, struct gang *gang)
{
    const struct request holding = {.session = session, .view = VIEW_FUTURE};
    for (bool has_progress = gang->job->nominated_count > 0; has_progress;) {
        has_progress = false;
        FOR_EACH_IN_VECTOR (member, gang->pending)
            if (member->standing == STATUS_PENDING)
                has_progress |= request_try_seat(&holding, member, nominated_node(session, member));
    }
}

static bool place_as_nominated(const struct request *request)
{
    if (request->gang->job->nominated_count == 0)
        return false;
    g_autofree uint32_t *nodes = g_new(uint32_t, request->members.count);
    for (size_t i = 0; i < request->members.count; i++)
        nodes[i] = nominated_node(request->session, request->members.items[i]);
    return request_reseat(request, nodes);
}

/* What it has just let go of is room that no earlier setback knew. */
static bool is_hopeless(const struct request *request)
{
    return request->gang->job->nominated_count == 0 && setback_is_certain(request);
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
    if (evictions_may_preempt(evictions, request) || session->has_overdue)
        return true;
    if (is_hopeless(request))
        return false;
    size_t mark = reserve_mark(session);
    reserve_lift(request, LIFT_LENDING);
    bool fits = would_fit(request);
    reserve_enforce(session, mark);
    return fits;
}

/* Room that was found among what is to come may be there already. */
static void place_what_is_held(struct request *request)
{
    g_autofree uint32_t *nodes = request_nodes(request);
    request->view = VIEW_NOW;
    if (!request_reseat(request, nodes))
        request->view = VIEW_FUTURE;
}

static bool borrow(struct request *request)
{
    size_t mark = reserve_mark(request->session);
    bool is_placed = !is_hopeless(request) && reserve_lift(request, LIFT_LENDING) &&
                     place_in_view(request, VIEW_NOW);
    request->gang->borrows |= is_placed;
    reserve_enforce(request->session, mark);
    return is_placed;
}

/* This job was nominated to its nodes before the reservation was made, often after evicting pods
 * there. Let it keep them, or it would evict a second set of victims. */
static bool keep_holds(struct request *request, bool may_bind)
{
    size_t mark = reserve_mark(request->session);
    if (request->gang->job->nominated_count == 0 || !reserve_lift(request, LIFT_ALL))
        return false;
    request->view = VIEW_FUTURE;
    bool is_kept = place_as_nominated(request);
    if (is_kept && may_bind)
        place_what_is_held(request);
    reserve_enforce(request->session, mark);
    return is_kept;
}

static bool obtain(struct request *request, struct evictions *evictions,
                   const struct progress *progress, struct refusal **refusal)
{
    struct gang *gang = request->gang;
    bool may_bind = (evictions->means & MEANS_ALLOCATE) && !progress->minimum_is_held;
    /* A job with nominations may have been cut short while it was ending overstays, and one that
     * once had an estimate may have lost its reservation to a borrower that will not go. */
    const struct reservation *last = gang->job->reservation;
    bool may_end_overstays = reserve_lift(request, LIFT_OWN) || gang->job->nominated_count > 0 ||
                             (last && last->first_estimate);
    /* Even a job that may take reserved room is to look elsewhere first. */
    if (may_bind && place_in_view(request, VIEW_NOW))
        return true;
    if (reserve_lift(request, LIFT_YIELDING) && may_bind && place_in_view(request, VIEW_NOW))
        return true;
    if ((may_bind && borrow(request)) || keep_holds(request, may_bind))
        return true;
    size_t victim_count = gang->victims.count;
    if (!((request->session->has_leavers || !may_bind) && place_in_view(request, VIEW_FUTURE))) {
        if (progress_is_about(progress, progress->hunted, request->members.items[0]) ||
            !((may_end_overstays && end_overstays(request)) ||
              evict_for(evictions, request, refusal)))
            return false;
        align_ranks(request);
    }
    if (may_bind && gang->victims.count == victim_count)
        place_what_is_held(request);
    return true;
}

/* For a request that only lost members' room keeps waiting; else NULL. It leaves that room free. */
static const struct reason *blame_lost_members(struct request *request)
{
    struct session *session = request->session;
    const struct gang *holder = NULL;
    FOR_EACH_IN_VECTOR (gang, session->degraded)
        holder = degraded_free_room(session, *gang) ? *gang : holder;
    if (!holder || !would_fit(request))
        return NULL;
    return REASON(REASON_KEPT_FOR_REPLACEMENT, .namespace = holder->job->namespace,
                  .job = holder->job->name);
}

/* The same for a filter that keeps free room back. */
static const struct reason *blame_filter(struct request *request)
{
    struct session *session = request->session;
    FOR_EACH_HOOK (plugin, session, prepare) {
        if (!plugin->hooks.holds_room_for ||
            !(plugin->hooks.prepare(&plugin->context, request->members.items[0], VIEW_FUTURE) &
              WILL_FILTER))
            continue;
        session->waived = plugin;
        bool fits = would_fit(request);
        session->waived = NULL;
        if (fits)
            return REASON(plugin->hooks.holds_room_for);
    }
    return NULL;
}

/* Setbacks are remembered only with nothing held back, so that they hold for every job. */
static const struct reason *explain(struct request *request, struct refusal *refusal)
{
    struct session *session = request->session;
    size_t mark = statement_mark(session);
    const struct reason *verdict = NULL;
    if (!is_hopeless(request) || domains_to_choose_from(request, false) ||
        setback_may_be_fenced(request) ||
        limits_check(session, request->gang, request->amounts, VIEW_FUTURE).exists) {
        const struct gang *holder = reserve_lift(request, LIFT_ALL);
        if (holder && would_fit(request))
            return reserve_explain(request, holder);
        verdict = KEEP(&session->arena, blame_lost_members(request) ?: blame_filter(request));
    }
    verdict = verdict ?: refusal_explain(session, refusal, setback_explain(request));
    statement_roll_back(session, mark);
    return verdict;
}

bool turn_take(struct request *request, struct evictions *evictions, struct progress *progress)
{
    struct gang *gang = request->gang;
    struct refusal *refusal = NULL;
    if (!obtain(request, evictions, progress, &refusal)) {
        progress->task = request->members.items[0]->task;
        progress->hunted = request_lead(request);
        progress->hopeless = request->met_filter ? NULL : request_lead(request);
        gang->verdict = gang->verdict ?: explain(request, refusal);
        gang->stuck_in = setback_will_last(request) ? request->session->generation : 0;
        if (gang->stuck_in && !gang->asked.account)
            request_keep_share(request);
        return false;
    }
    gang->is_admitted = true;
    progress->minimum_is_held |= !request->is_elastic && request->view == VIEW_FUTURE;
    gang->is_started = true;
    return true;
}

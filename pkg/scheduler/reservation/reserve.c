/* Decides who holds each reservation, and who may use its room. */
#include "scheduler/reservation/reserve.h"

#include "framework/feasibility.h"
#include "framework/shares.h"
#include "framework/timeline.h"
#include "scheduler/reservation/quota.h"
#include "scheduler/reservation/renewal.h"

enum {
    MAX_FAILED_FORECASTS = 8,
    /* Among three jobs, outranking can go round. After this many defeats, a job leaves other
     * queues' reservations alone for a while. */
    MAX_DEFEATS = 3,
};

#define PAUSE_AFTER_DEFEAT (60 * MINUTE)

struct reserve {
    struct withholding **by_scope; /* by account; NULL where there has been none */
    VECTOR(struct withholding *) lifted;
    uint32_t failures; /* forecasts that came to nothing */
};

static struct withholding *withholding_in(const struct session *session,
                                          const struct account *scope)
{
    return scope->holder ? session->reserve->by_scope[scope->index] : NULL;
}

static struct withholding *withholding_of(const struct session *session, const struct gang *gang)
{
    const struct account *scope = gang->account;
    while (scope && scope->holder != gang)
        scope = scope->parent;
    return scope ? withholding_in(session, scope) : NULL;
}

size_t reserve_mark(const struct session *session)
{
    return session->reserve->lifted.count;
}

void reserve_enforce(struct session *session, size_t mark)
{
    struct reserve *reserve = session->reserve;
    while (reserve->lifted.count > mark)
        withholding_enforce(session, reserve->lifted.items[--reserve->lifted.count]);
}

/* Until reserve_enforce(). */
static void suspend(struct session *session, struct withholding *withholding)
{
    withholding_lift(session, withholding);
    PUSH(&session->arena, session->reserve->lifted, withholding);
}

static void drop(struct session *session, struct withholding *withholding)
{
    withholding_lift(session, withholding);
    withholding->scope->holder = withholding->holder = NULL;
    session->generation++;
}

void reserve_end(struct session *session, struct gang *gang)
{
    struct withholding *withholding = withholding_of(session, gang);
    if (!withholding)
        return;
    drop(session, withholding);
    reservation_withdraw(session, gang);
}

/* Who may use the room. */

static bool has_waited(const struct request *request)
{
    return session_has_reached(request->session,
                               reservation_due(request->session, request->gang->job));
}

/* No two jobs outrank each other, or they would take turns. */
static bool outranks(struct request *request, const struct gang *holder)
{
    const struct gang *gang = request->gang;
    if (gang->is_repairing != holder->is_repairing)
        return gang->is_repairing;
    if (gang->account != holder->account)
        return share_has_precedence(request->session, request_share(request), &holder->asked);
    return !request->is_elastic && session_compare_jobs(request->session, gang, holder) < 0;
}

static bool yields_to(struct request *request, const struct gang *holder)
{
    const struct gang *gang = request->gang;
    if (gang->account != holder->account)
        return gang->is_repairing || outranks(request, holder);
    return gang->is_repairing || gang->job->priority > holder->job->priority ||
           (outranks(request, holder) && has_waited(request));
}

static bool lends_to(const struct request *request, const struct withholding *withholding)
{
    struct session *session = request->session;
    struct eviction_case overrun = {CAUSE_OVERSTAY, .account = request->gang->account,
                                    .job = request->gang->job, .at = withholding->forecast.start};
    FOR_EACH_IN_VECTOR (member, request->members) {
        overrun.task = (*member)->task;
        millis runtime = job_task_runtime(overrun.job, overrun.task);
        if (!runtime || session->now + runtime > overrun.at ||
            job_opts_out(overrun.job, overrun.task) || session_evictable(session, &overrun).code)
            return false;
    }
    return !request->gang->is_unevictable;
}

const struct gang *reserve_lift(struct request *request, enum lift lift)
{
    struct session *session = request->session;
    const struct gang *holder = NULL;
    for (const struct account *scope = request->gang->account; scope; scope = scope->parent) {
        struct withholding *withholding = withholding_in(session, scope);
        if (!withholding || !withholding->is_in_force ||
            !(lift == LIFT_ALL || scope->holder == request->gang ||
              (lift >= LIFT_YIELDING && yields_to(request, scope->holder)) ||
              (lift >= LIFT_LENDING && lends_to(request, withholding))))
            continue;
        suspend(session, withholding);
        holder = scope->holder;
    }
    return holder;
}

/* Who holds one. */

static bool may_take_over(struct request *request, const struct gang *holder)
{
    const struct gang *gang = request->gang;
    const struct reservation *last = gang->reservation;
    return outranks(request, holder) &&
           (gang->account == holder->account || !last || last->defeats < MAX_DEFEATS ||
            session_has_reached(request->session, last->defeated_at + PAUSE_AFTER_DEFEAT));
}

static bool may_reserve(struct request *request, const struct account *scope)
{
    struct session *session = request->session;
    const struct gang *gang = request->gang;
    const struct reservation *last = gang->job->reservation;
    bool goes_on = last && (scope->parent ? last->queue == scope->name : last->nodes != NULL);
    return (!scope->holder || may_take_over(request, scope->holder)) && has_waited(request) &&
           (goes_on || gang->is_repairing ||
            session_has_reached(session,
                                drains_allow_at(session->snapshot->drains, scope->name,
                                                request_share(request)->since, session->now)));
}

static void defeat(struct session *session, struct gang *holder)
{
    const struct reason *plain_verdict = withholding_of(session, holder)->plain_verdict;
    reserve_end(session, holder);
    struct reservation draft = *holder->reservation;
    draft.defeats = MIN(draft.defeats + 1, MAX_DEFEATS);
    draft.defeated_at = session->now;
    holder->reservation = KEEP(&session->arena, INTERN(&draft));
    holder->verdict = plain_verdict ?: holder->verdict;
}

static void grant(struct request *request, struct account *scope, struct forecast forecast)
{
    struct session *session = request->session;
    struct gang *gang = request->gang;
    struct withholding *earlier = withholding_of(session, gang);
    if (!reservation_renew(session, gang, &forecast, scope->name))
        return;
    if (earlier)
        drop(session, earlier);
    if (scope->holder)
        defeat(session, scope->holder);
    request_keep_share(request);
    scope->holder = gang;
    session->reserve->by_scope[scope->index] = withholding_new(session, gang, scope, forecast);
    PUSH(&session->arena, session->reserve->lifted, session->reserve->by_scope[scope->index]);
    /* A new holder has had its turn, and needs another to end an overstay. */
    const struct job *borrower = SET_FIRST(session->snapshot->jobs->borrowers);
    if (borrower && !reservation_is_held(gang->job->reservation))
        session_wake_at(session, MAX(job_first_end(borrower), session->now));
}

static void reserve_quota(struct request *request, struct account *scope)
{
    struct forecast forecast;
    if (scope->holder != request->gang && may_reserve(request, scope) &&
        gang_could_run(request->session, request->gang) && quota_forecast(request, &forecast))
        grant(request, scope, forecast);
}

static void reserve_nodes(struct request *request)
{
    struct session *session = request->session;
    struct reserve *reserve = session->reserve;
    if (reserve->failures >= MAX_FAILED_FORECASTS || !may_reserve(request, session->root))
        return;
    reserve_lift(request, LIFT_YIELDING);
    struct withholding *nodes = withholding_in(session, session->root);
    if (nodes && nodes->is_in_force)
        suspend(session, nodes);
    /* Services may have declared an end, so the first forecast is made in any case. */
    if ((reserve->failures > 0 && !forecast_is_worth_making(request)) ||
        limits_check(session, request->gang, request->amounts, VIEW_FUTURE).account ||
        !gang_could_run(session, request->gang))
        return;
    struct forecast forecast;
    if (forecast_make(request, &forecast))
        grant(request, session->root, forecast);
    else
        reserve->failures++;
}

/* The queue in which the job held a reservation in the last session, or NULL. */
static struct account *last_quota(const struct gang *gang)
{
    const struct reservation *last = gang->job->reservation;
    for (struct account *scope = gang->account; last && last->queue && scope; scope = scope->parent)
        if (scope->name == last->queue && scope->capability)
            return scope;
    return NULL;
}

/* Nodes would stand idle while the job waits for quota, so quota comes first. Once it has drained,
 * the job keeps it until it has nodes too. */
static void seek(struct request *request)
{
    struct session *session = request->session;
    if (session->policy->reserve_after == 0 || session->root->holder == request->gang)
        return;
    size_t mark = reserve_mark(session);
    struct account *quota = quota_in_the_way(request);
    if (!quota) {
        reserve_nodes(request);
        quota = session->root->holder == request->gang ? NULL : last_quota(request->gang);
    }
    if (quota)
        reserve_quota(request, quota);
    reserve_enforce(session, mark);
}

void reserve_offer(struct request *request)
{
    struct session *session = request->session;
    struct gang *gang = request->gang;
    seek(request);
    struct withholding *own = withholding_of(session, gang);
    if (!own)
        return;
    own->plain_verdict = gang->verdict;
    const struct reason *note =
        own->scope->parent ? REASON(REASON_HAS_RESERVED_QUOTA, .queue = own->scope->name)
                           : REASON(REASON_HAS_RESERVED_NODES, .have = own->forecast.stakes.count);
    gang_explain(session, gang, reason_with_note(gang->verdict, note));
}

void reserve_renew(struct request *scratch)
{
    struct session *session = scratch->session;
    if (session->reserve)
        return;
    session->reserve = ARENA_NEW(&session->arena, struct reserve, 1);
    session->reserve->by_scope =
        ARENA_NEW(&session->arena, struct withholding *, session->accounts.count);
    VECTOR(struct gang *) holders = {0};
    FOR_EACH_IN_VECTOR (entry, session->gangs) {
        const struct gang *gang = *entry;
        if ((session->means & MEANS_RESERVE) && reservation_is_held(gang->job->reservation) &&
            gang->is_valid && gang->pending.count > 0 && gang->held == 0 &&
            !job_is_complete(gang->job))
            PUSH(&session->arena, holders, *entry);
    }
    for (int on_nodes = 1; on_nodes >= 0; on_nodes--)
        FOR_EACH_IN_VECTOR (holder, holders)
            if ((job_reserved_nodes((*holder)->job) != NULL) == on_nodes) {
                request_minimum(scratch, *holder);
                seek(scratch);
            }
}

const struct reason *reserve_explain(const struct request *request, const struct gang *holder)
{
    struct withholding *withholding = withholding_of(request->session, holder);
    withholding->has_refused = true;
    enum reason_code code = REASON_RESERVED;
    if (withholding->forecast.start)
        code = job_task_runtime(request->gang->job, request->members.items[0]->task)
                   ? REASON_RESERVED_TOO_SOON
                   : REASON_RESERVED_NO_RUNTIME;
    return KEEP(&request->session->arena,
                REASON(code, .namespace = holder->job->namespace, .job = holder->job->name));
}

void reserve_open_pass(struct session *session)
{
    FOR_EACH_IN_VECTOR (scope, session->accounts)
        if ((*scope)->holder)
            withholding_enforce(session, withholding_in(session, *scope));
}

void reserve_close_pass(struct session *session)
{
    session->drains.count = 0;
    FOR_EACH_IN_VECTOR (scope, session->accounts) {
        struct withholding *withholding = withholding_in(session, *scope);
        if (withholding)
            withholding_lift(session, withholding);
        /* Room that nobody else wants would be idle anyway. */
        if (withholding && withholding->has_refused)
            PUSH(&session->arena, session->drains,
                 (struct drain){.queue = (*scope)->name,
                                .idleness = withholding_idleness(session, withholding)});
    }
}

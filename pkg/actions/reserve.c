/* Decides who holds the reservation, and keeps its room out of other jobs' sight. */
#include "actions/reserve.h"

#include "actions/reservation.h"
#include "framework/accounts.h"
#include "framework/feasibility.h"

enum {
    MAX_FAILED_FORECASTS = 8,
    /* Among three queues, outranking can go round. After this many defeats a job stops trying. */
    MAX_DEFEATS = 3,
};

static void charge(struct reserve *reserve, int sign)
{
    for (struct account *account = reserve->holder->account; account; account = account->parent)
        for (uint32_t column = 0; column < reserve->session->nodes->column_count; column++)
            account->used[VIEW_FUTURE][column] += sign * reserve->charged[column];
}

void reserve_enforce(struct reserve *reserve)
{
    struct session *session = reserve->session;
    uint32_t columns = session->nodes->column_count;
    if (!reserve->holder || reserve->is_in_force)
        return;
    memset(reserve->charged, 0, columns * sizeof *reserve->charged);
    size_t at = 0;
    FOR_EACH_IN_VECTOR (stake, reserve->forecast.stakes)
        for (uint32_t column = 0; column < columns; column++, at++) {
            int64_t room = session_room(session, VIEW_FUTURE, column, stake->node);
            reserve->withheld[at] = MAX(room - stake->spare[column], 0);
            reserve->left[at] = room - reserve->withheld[at];
            reserve->charged[column] =
                MIN(reserve->charged[column] + reserve->withheld[at], reserve->amounts[column]);
            statement_shift_room(session, stake->node, column, -reserve->withheld[at]);
        }
    charge(reserve, 1);
    reserve->is_in_force = session->is_reserving = true;
}

void reserve_lift(struct reserve *reserve)
{
    struct session *session = reserve->session;
    if (!reserve->holder || !reserve->is_in_force)
        return;
    size_t at = 0;
    FOR_EACH_IN_VECTOR (stake, reserve->forecast.stakes)
        for (uint32_t column = 0; column < session->nodes->column_count; column++, at++) {
            int64_t room = session_room(session, VIEW_FUTURE, column, stake->node);
            stake->spare[column] -= MAX(reserve->left[at] - room, 0); /* taken meanwhile */
            statement_shift_room(session, stake->node, column, reserve->withheld[at]);
        }
    charge(reserve, -1);
    reserve->is_in_force = session->is_reserving = false;
}

void reserve_end(struct reserve *reserve)
{
    if (!reserve->holder)
        return;
    reserve_lift(reserve);
    reservation_withdraw(reserve->session, reserve->holder);
    reserve->holder = NULL;
    reserve->session->generation++;
}

/* Whether the gang's queue would have more than it deserves, in a resource of which `asked` has
 * some. Pod slots do not count, since every pod takes one. */
static bool exceeds_share(const struct reserve *reserve, const struct gang *gang, const total *more,
                          const total *asked)
{
    const struct account *account = gang->account;
    const struct node_table *nodes = reserve->session->nodes;
    bool is_charged = reserve->is_in_force && account == reserve->holder->account;
    for (uint32_t column = 0; account->deserved && column < nodes->column_count; column++) {
        total used = account->used[VIEW_FUTURE][column] - is_charged * reserve->charged[column];
        if (more[column] > 0 && asked[column] > 0 &&
            used + more[column] > account->deserved[column] &&
            !g_str_equal(nodes->columns[column], RESOURCE_PODS))
            return true;
    }
    return false;
}

/* Whether `gainer`, if it asked for `wanted`, could reclaim from `loser` if that had `held`. */
static bool could_reclaim(const struct reserve *reserve, const struct gang *gainer,
                          const total *wanted, const struct gang *loser, const total *held)
{
    return (reserve->session->means & MEANS_RECLAIM) && gainer->account != loser->account &&
           !gainer->job->never_preempts && !loser->job->unevictable &&
           exceeds_share(reserve, loser, held, wanted) &&
           !exceeds_share(reserve, gainer, wanted, wanted) &&
           account_is_reclaimable_by(loser->account, gainer->account);
}

/* For a job that has waited. No two jobs outrank each other, or they would take turns. */
static bool outranks_holder(const struct reserve *reserve, const struct request *request)
{
    const struct gang *gang = request->gang;
    const struct gang *holder = reserve->holder;
    if (job_is_broken(gang->job) != job_is_broken(holder->job))
        return job_is_broken(gang->job);
    if (gang->account == holder->account)
        return !request->is_elastic && session_compare_jobs(reserve->session, gang, holder) < 0;
    return could_reclaim(reserve, gang, request->amounts, holder, reserve->amounts) ||
           (gang->job->priority > holder->job->priority &&
            !could_reclaim(reserve, holder, reserve->amounts, gang, request->amounts));
}

/* If it has not, asks for a session for when it will have. */
static bool has_waited(struct session *session, const struct job *job)
{
    millis due = reservation_due(session, job);
    if (due > session->now)
        session_wake_at(session, due);
    return due <= session->now;
}

bool reserve_yields_to(const struct reserve *reserve, const struct request *request)
{
    const struct job *job = request->gang->job;
    return reserve->holder &&
           (request->gang == reserve->holder || job->priority > reserve->holder->job->priority ||
            job_is_broken(job) ||
            (outranks_holder(reserve, request) && has_waited(reserve->session, job)));
}

bool reserve_lends_to(const struct reserve *reserve, const struct request *request)
{
    const struct job *job = request->gang->job;
    if (!reserve->is_in_force || job->unevictable)
        return false;
    FOR_EACH_IN_VECTOR (member, request->members) {
        millis runtime = job_task_runtime(job, (*member)->task);
        if (!runtime || reserve->session->now + runtime > reserve->forecast.start ||
            task_is_shielded(reserve->session, (*member)->task))
            return false;
    }
    return true;
}

static bool is_worth_a_forecast(struct reserve *reserve, const struct request *request)
{
    struct session *session = reserve->session;
    /* Services may have declared an end, so the first forecast is made in any case. */
    return reserve->failures < MAX_FAILED_FORECASTS &&
           (reserve->failures == 0 || forecast_is_worth_making(request)) &&
           !limits_check(session, request->gang, request->amounts, VIEW_FUTURE).account &&
           gang_could_run(session, request->gang);
}

static void grant(struct reserve *reserve, const struct request *request, struct forecast forecast)
{
    struct session *session = reserve->session;
    uint32_t columns = session->nodes->column_count;
    reserve->holder = request->gang;
    reserve->plain_verdict = NULL;
    reserve->forecast = forecast;
    reserve->amounts = session_new_amounts(session);
    memcpy(reserve->amounts, request->amounts, columns * sizeof *reserve->amounts);
    reserve->charged = session_new_amounts(session);
    reserve->withheld = ARENA_NEW(&session->arena, int64_t, forecast.stakes.count * columns);
    reserve->left = ARENA_NEW(&session->arena, int64_t, forecast.stakes.count * columns);
    session->reserved = ARENA_NEW(&session->arena, bool, session->nodes->node_count);
    FOR_EACH_IN_VECTOR (stake, forecast.stakes)
        session->reserved[stake->node] = true;
    /* A new holder has had its turn, and needs another to end an overstay. */
    const struct job *borrower = SET_FIRST(session->snapshot->jobs->borrowers);
    if (borrower && !job_reserved_nodes(request->gang->job))
        session_wake_at(session, MAX(job_first_end(borrower), session->now));
}

static bool may_take_over(const struct reserve *reserve, const struct request *request)
{
    const struct gang *gang = request->gang;
    bool has_given_up = gang->account != reserve->holder->account && gang->reservation &&
                        gang->reservation->defeats >= MAX_DEFEATS;
    return !has_given_up && outranks_holder(reserve, request);
}

static void defeat_holder(struct reserve *reserve)
{
    struct gang *holder = reserve->holder;
    if (!holder)
        return;
    reserve_end(reserve);
    struct reservation draft = *holder->reservation;
    draft.defeats = MIN(draft.defeats + 1, MAX_DEFEATS);
    holder->reservation = KEEP(&reserve->session->arena, INTERN(&draft));
    holder->verdict = reserve->plain_verdict ?: holder->verdict;
}

void reserve_offer(struct reserve *reserve, struct request *request)
{
    struct session *session = reserve->session;
    struct gang *gang = request->gang;
    if (session->policy->reserve_after == 0 || gang == reserve->holder ||
        (reserve->holder && !may_take_over(reserve, request)) || !has_waited(session, gang->job))
        return;
    reserve_lift(reserve);
    struct forecast forecast;
    if (is_worth_a_forecast(reserve, request)) {
        if (!forecast_make(request, &forecast)) {
            reserve->failures++;
        } else if (reservation_renew(session, gang, &forecast)) {
            defeat_holder(reserve);
            grant(reserve, request, forecast);
        }
    }
    reserve_enforce(reserve);
}

const struct verdict *reserve_explain(const struct reserve *reserve, const struct request *request)
{
    const struct job *holder = reserve->holder->job;
    const struct verdict *own = reserve->holder->verdict;
    if (request->gang == reserve->holder)
        return KEEP(&reserve->session->arena,
                    verdict_new((enum reason)own->reason,
                                "%s; room is reserved for it on %zu node(s)", own->message,
                                reserve->forecast.stakes.count));
    const char *hint = "";
    if (reserve->forecast.start &&
        !job_task_runtime(request->gang->job, request->members.items[0]->task))
        hint = "; a job that declares its run time may use it meanwhile";
    else if (reserve->forecast.start)
        hint = ", which should start before this job would end";
    return KEEP(&reserve->session->arena,
                verdict_new(REASON_RESERVED, "the room is reserved for job \"%s/%s\"%s",
                            holder->namespace, holder->name, hint));
}

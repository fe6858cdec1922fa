/* Keeps a gang's `reservation`. */
#include "scheduler/reservation/renewal.h"

/* How long a reservation without a start may make no progress. It doubles with each lapse, so
 * that a job outlasts any pod that does end. */
#define FIRST_PATIENCE (10 * 60 * MINUTE)
#define MAX_DOUBLINGS 7

static millis waiting_since(const struct job *job)
{
    return job_waiting_since(job, SET_FIRST(job->tasks[TASK_PENDING]));
}

millis reservation_due(const struct session *session, const struct job *job)
{
    millis since =
        MAX(waiting_since(job), job->wait->reservation ? job->wait->reservation->lapsed_at : 0);
    return since + session_policy(session)->reserve_after;
}

void reservation_withdraw(struct session *session, struct job_info *gang)
{
    gang->reservation = KEEP(session_arena(session), reservation_ended(gang->reservation));
}

/* Tenants declare the run times, so a start that is far off is waited for only while that is cheap.
 */
static bool is_worth_the_wait(struct session *session, const struct job *job,
                              const struct pool *pool, const struct reservation *draft)
{
    if (draft->start <= session_now(session) + FIRST_PATIENCE)
        return true;
    session_wake_at(session, session_now(session) + FIRST_PATIENCE);
    millis since = waiting_since(job);
    return drains_allow_at(session_snapshot(session)->drains, draft->queue,
                           pool ? pool->name : NULL, since,
                           session_now(session)) <= session_now(session);
}

/* False if it has made none for too long. */
static bool update_progress(struct session *session, const struct job *job,
                            struct reservation *draft, const struct forecast *forecast)
{
    int64_t lack = forecast->lack;
    if (draft->start && is_worth_the_wait(session, job, forecast_pool(session, forecast), draft)) {
        draft->progress_at = draft->lack = 0;
        return true;
    }
    if (!draft->progress_at || lack < draft->lack) {
        draft->progress_at = session_now(session);
        draft->lack = lack;
    }
    millis deadline = draft->progress_at + (FIRST_PATIENCE << MIN(draft->lapses, MAX_DOUBLINGS));
    if (deadline > session_now(session))
        session_wake_at(session, deadline);
    return deadline > session_now(session);
}

bool reservation_renew(struct session *session, struct job_info *gang,
                       const struct forecast *forecast, atom queue)
{
    const struct reservation *last = gang->job->wait->reservation;
    struct reservation draft = last ? *last : (struct reservation){0};
    if (draft.queue != queue) /* the lack is of another kind */
        draft.progress_at = 0;
    draft.queue = queue;
    draft.start = forecast->start;
    if (draft.start > session_now(session))
        draft.promised_at = draft.promised_at ?: session_now(session);
    if (!update_progress(session, gang->job, &draft, forecast)) {
        draft.lapses++;
        draft.lapsed_at = session_now(session);
        gang->reservation = KEEP(session_arena(session), reservation_ended(&draft));
        session_wake_at(session, session_now(session) + session_policy(session)->reserve_after);
        return false;
    }
    g_autofree atom *nodes = g_new(atom, forecast->nodes.count);
    for (size_t i = 0; i < forecast->nodes.count; i++)
        nodes[i] = session_node(session, forecast->nodes.items[i].node)->name;
    draft.nodes = KEEP(session_arena(session), atom_list_new(nodes, forecast->nodes.count));
    gang->reservation = KEEP(session_arena(session), INTERN(&draft));
    return true;
}

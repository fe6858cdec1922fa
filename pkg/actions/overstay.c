/* Removes every overstayer, places the request, and puts back those that it can do without. */
#include "actions/overstay.h"

#include "actions/domains.h"
#include "framework/accounts.h"
#include "framework/shares.h"

/* A pod's clock starts at its bind, before its image is pulled, so a tenth is forgiven. */
#define LONGEST_GRACE MINUTE

/* What one job loses: its late pods if it can spare them, and else all. */
struct forfeit {
    VECTOR(struct member *) members;
};

static bool overstays(struct session *session, const struct job *job, const struct task *task)
{
    millis runtime = job_task_runtime(job, task);
    if (!task_loan(task))
        return false;
    return session_has_reached(session, task->started + runtime + MIN(runtime / 10, LONGEST_GRACE));
}

static void set_standing(struct session *session, const struct forfeit *forfeit,
                         enum standing standing)
{
    FOR_EACH_IN_VECTOR (member, forfeit->members)
        statement_move(session, *member, standing, (*member)->node);
}

/* Asked of each pod, so that one protected pod does not shield the others' loans. */
static bool may_lose(struct session *session, const struct member *member)
{
    const struct gang *gang = member->gang;
    const struct eviction_case overrun = {CAUSE_OVERSTAY, .account = gang->account,
                                          .job = gang->job, .task = member->task,
                                          .at = session->now};
    struct obstacle obstacle = session_evictable(session, &overrun);
    if (obstacle.until)
        session_wake_at(session, obstacle.until);
    return !obstacle.code;
}

static struct forfeit remove_overstayers(struct session *session, struct gang *gang)
{
    struct forfeit forfeit = {0};
    bool goes_whole = false;
    gang_list_active(session, gang);
    for (int round = 0; round <= goes_whole; round++)
        FOR_EACH_IN_VECTOR (member, gang->active) {
            if (member->standing != STANDING_RUNNING ||
                (round == 0 && !overstays(session, gang->job, member->task)) ||
                !may_lose(session, member))
                continue;
            goes_whole |= !gang_can_spare(gang, member);
            statement_move(session, member, STANDING_EVICTED, member->node);
            PUSH(&session->arena, forfeit.members, member);
        }
    return forfeit;
}

struct forfeits {
    struct forfeit *items;
    size_t count;
    size_t capacity;
};

/* Pods that were deleted with a long grace period are members no longer, but still on loan. */
static void remove_lingering(struct session *session, struct account *account,
                             struct forfeits *forfeits)
{
    FOR_EACH_IN_SET (job, account->jobs->lingering)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (task_lingers(task) && task_loan(task))
                PUSH(&session->arena, *forfeits,
                     remove_overstayers(session, gang_of_lingering(session, account, job, task)));
}

static bool can_do_without(struct request *request, const struct forfeit *forfeit)
{
    size_t mark = statement_mark(request->session);
    request_unseat(request);
    set_standing(request->session, forfeit, STANDING_RUNNING);
    if (place_request(request))
        return true;
    statement_roll_back(request->session, mark);
    return false;
}

bool end_overstays(struct request *request)
{
    struct session *session = request->session;
    size_t mark = statement_mark(session);
    struct forfeits forfeits = {0};
    FOR_EACH_IN_VECTOR (account, session->accounts)
        if ((*account)->jobs)
            remove_lingering(session, *account, &forfeits);
    FOR_EACH_IN_SET (job, session->snapshot->jobs->borrowers) {
        if (job_first_end(job) > session->now) {
            session_wake_at(session, job_first_end(job));
            break;
        }
        struct gang *gang = gang_of(session, account_of_job(session, job), job);
        if (gang != request->gang && !gang->has_gained)
            PUSH(&session->arena, forfeits, remove_overstayers(session, gang));
    }
    request->view = VIEW_FUTURE;
    if (statement_mark(session) == mark || !place_request(request)) {
        statement_roll_back(session, mark);
        return false;
    }
    for (size_t i = forfeits.count; i-- > 0;)
        if (forfeits.items[i].members.count > 0 && !can_do_without(request, &forfeits.items[i]))
            FOR_EACH_IN_VECTOR (member, forfeits.items[i].members)
                PUSH(&session->arena, request->gang->victims,
                     (struct victim){(*member)->task, (*member)->gang->job, CAUSE_OVERSTAY, true});
    return true;
}

/* Removes every overstayer, places the request, and puts back those that it can do without. */
#include "actions/overstay.h"

#include "actions/domains.h"
#include "framework/accounts.h"

/* A pod's clock starts at its bind, before its image is pulled, so a tenth is forgiven. */
#define LONGEST_GRACE MINUTE

/* What one job loses: its late pods if it can spare them, and else all. */
struct forfeit {
    VECTOR(struct member *) members;
};

static bool overstays(struct session *session, const struct job *job, const struct task *task)
{
    millis runtime = job_task_runtime(job, task);
    if (!task->borrowed || !runtime)
        return false;
    millis due = task->started + runtime + MIN(runtime / 10, LONGEST_GRACE);
    if (due > session->now)
        session_wake_at(session, due);
    return due <= session->now;
}

static void set_standing(struct session *session, const struct forfeit *forfeit,
                         enum standing standing)
{
    FOR_EACH_IN_VECTOR (member, forfeit->members)
        statement_move(session, *member, standing, (*member)->node);
}

static struct forfeit remove_overstayers(struct session *session, struct gang *gang)
{
    struct forfeit forfeit = {0};
    bool goes_whole = false;
    gang_list_active(session, gang);
    for (int round = 0; round <= goes_whole; round++)
        FOR_EACH_IN_VECTOR (member, gang->active) {
            if (member->standing != STANDING_RUNNING ||
                (round == 0 && !overstays(session, gang->job, member->task)))
                continue;
            goes_whole |= !gang_can_spare(gang, member);
            statement_move(session, member, STANDING_EVICTED, member->node);
            PUSH(&session->arena, forfeit.members, member);
        }
    return forfeit;
}

static bool may_lose(const struct request *request, const struct gang *gang)
{
    const struct job *job = gang->job;
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
        if (task_is_shielded(request->session, task))
            return false;
    return gang != request->gang && !gang->has_gained && !job->unevictable &&
           job->priority <= request->gang->job->priority;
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
    VECTOR(struct forfeit) forfeits = {0};
    FOR_EACH_IN_SET (job, session->snapshot->jobs->borrowers) {
        if (job_first_end(job) > session->now) {
            session_wake_at(session, job_first_end(job));
            break;
        }
        struct gang *gang = gang_of(session, account_of_job(session, job), job);
        if (may_lose(request, gang))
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
                     (struct victim){(*member)->task, (*member)->gang->job, CAUSE_OVERSTAY});
    return true;
}

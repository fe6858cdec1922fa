/* Finds and holds the places of moved jobs. */
#include "scheduler/preemption/moves.h"

#include "framework/shares.h"
#include "framework/timeline.h"
#include "framework/usable.h"
#include "scheduler/preemption/next_run.h"

static bool has_movable_jobs(const struct session *session)
{
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        if (queue_is_movable(*queue) && queue_may_have_victims(session, *queue))
            return true;
    return false;
}

static total withheld(const struct session *session, uint32_t column)
{
    total sum = 0;
    FOR_EACH_IN_VECTOR (other, timeline_on_nodes(session))
        if ((*other)->is_in_force)
            sum += timeline_withheld(session, *other, column);
    return sum;
}

/* Moves free nothing, so the cluster must have the room already, beside others' reservations. */
static bool is_fragmented(const struct request *request)
{
    const struct session *session = request->session;
    const total *used = session_root(session)->quota.used[VIEW_FUTURE];
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (request->amounts[column] >
            MAX(session_total(session)[column] - used[column] - withheld(session, column), 0))
            return false;
    return true;
}

bool moves_may_help(struct request *request)
{
    struct session *session = request->session;
    const struct job_info *gang = request->gang;
    return !request->is_elastic && !gang->is_futile && !gang->job->is_moving &&
           !gang->job->never_preempts && is_fragmented(request) && has_movable_jobs(session) &&
           !limits_check(session, request->gang, request->amounts, VIEW_FUTURE).exists;
}

/* The session keeps it. */
static const struct held_place *place_of(struct session *session, const struct job_info *next,
                                         struct task_list replaced)
{
    millis grace = 0;
    FOR_EACH_IN_VECTOR (member, replaced)
        grace = MAX(grace, MIN((*member)->task->grace, LONGEST_TERMINATION));
    SHARED_AUTO struct job *job = SHARE(next->job);
    FOR_EACH_IN_VECTOR (member, next->pending) {
        job_remove_task(job, member->task);
        if (member->node == NOWHERE)
            continue;
        SHARED_AUTO struct task *task = SHARE(member->task);
        ASSIGN(EDIT(task->wait)->nomination, session_node(session, member->node)->name);
        job_add_task(job, task);
    }
    return KEEP(
        session_arena(session),
        SHARE(&(struct held_place){job, .since = session_now(session),
                                   .until = session_now(session) + grace + REPLACEMENT_TIME}));
}

struct job_info *moves_find_places(struct victim_search *search)
{
    struct session *session = search->request->session;
    struct job_info *preemptor = search->request->gang;
    struct candidate *const *victims = search->taken.items;
    for (size_t first = 0, end = 0; first < search->taken.count; first = end) {
        struct job_info *gang = victims[first]->member->gang;
        struct task_list replaced = {0};
        for (; end < search->taken.count && victims[end]->member->gang == gang; end++)
            PUSH(&search->arena, replaced, victims[end]->member);
        struct job_info *next = next_run_of(session, gang, replaced);
        if (!next_run_place(session, next, replaced))
            return gang;
        PUSH(session_arena(session), preemptor->moves, place_of(session, next, replaced));
    }
    return NULL;
}

void moves_hold(struct session *session, struct job_info *moving)
{
    const struct request pipelining = {.session = session, .view = VIEW_FUTURE};
    FOR_EACH_IN_VECTOR (member, moving->pending)
        if (member->status == STATUS_PENDING)
            request_try_place(
                &pipelining, member,
                node_table_find(session_nodes(session), member->task->wait->nomination));
}

bool moves_let_go(struct session *session, struct job_info *moving)
{
    size_t mark = statement_mark(session);
    FOR_EACH_IN_VECTOR (member, moving->pending)
        if (member->status == STATUS_PIPELINED)
            statement_unplace(session, member);
    return statement_mark(session) > mark;
}

struct job_info *moves_held_for(const struct session *session, const struct job_info *gang)
{
    FOR_EACH_IN_VECTOR (moving,
                        gang->job->is_moving ? session_moving(session) : (struct job_list){0})
        if ((*moving)->pipelined_count > 0 && held_place_is_for((*moving)->place, gang->job))
            return *moving;
    return NULL;
}

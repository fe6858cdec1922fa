/* Plays declared run times forward. The job store lists jobs by their first ending, so this costs
 * what ends before the request starts, not what runs. */
#include "base/heap.h"
#include "framework/queue_info.h"
#include "scheduler/placement/pool_choice.h"
#include "scheduler/reservation/forecast.h"
#include "scheduler/reservation/simulation.h"

enum {
    /* After this many placements have failed, the next waits for an eighth more pods to end. */
    PATIENT_TRIES = 16,
};

struct ending {
    millis at;
    const struct task *task;
    struct task_info *member; /* NULL if nothing has to be moved */
};

static int ending_compare(struct ending a, struct ending b)
{
    return COMPARE(a.at, b.at);
}

DEFINE_HEAP(endings, struct ending, ending_compare);

struct playback {
    struct simulation *simulation;
    struct session *session;
    struct set_cursor jobs;
    const struct job *next_job;
    struct endings endings; /* of the jobs before that one */
    bool is_literal;        /* a filter must see the pods go */
    int64_t slots;          /* for the request's largest shape */
    size_t ended;
    size_t tries;
    size_t next_try; /* in pods that have ended */
};

static bool is_filtered(const struct request *request)
{
    for (size_t i = 0; i < request->members.count; i++) {
        struct task_info *const *member = &request->members.items[i];
        if ((i == 0 || member[0]->shape_info != member[-1]->shape_info) &&
            pre_filter_run(request->session, *member, VIEW_FUTURE).heeds_other_jobs)
            return true;
    }
    return false;
}

static void expect(struct playback *playback, struct ending ending)
{
    if (forecast_end_of(playback->session, ending.task, ending.at) == NEVER)
        return;
    endings_push(&playback->simulation->arena, &playback->endings, ending);
}

static void expect_running(struct playback *playback, const struct job *job)
{
    struct session *session = playback->session;
    const struct job_info *known = job_info_find(session, job, NULL);
    if (known == playback->simulation->request->gang)
        return;
    if (!playback->is_literal && !(known && known->has_lost)) {
        FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
            expect(playback, (struct ending){job_task_end(job, task), task, NULL});
        return;
    }
    struct job_info *gang = job_info_of(session, queue_info_of(session, job), job);
    gang_list_active(session, gang);
    FOR_EACH_IN_VECTOR (member, gang->active)
        if (member->status == STATUS_BOUND)
            expect(playback,
                   (struct ending){job_task_end(job, member->task), member->task, member});
}

/* What this session has allocated is not in the job store yet. */
static void expect_allocated(struct playback *playback)
{
    struct session *session = playback->session;
    FOR_EACH_IN_VECTOR (gang, session_scheduled(session))
        FOR_EACH_IN_VECTOR (member, (*gang)->pending) {
            millis runtime = job_task_runtime((*gang)->job, member->task);
            if (member->status == STATUS_ALLOCATED && runtime)
                expect(playback,
                       (struct ending){session_now(session) + runtime, member->task, member});
        }
}

static millis next_time(struct playback *playback)
{
    for (;;) {
        millis soonest = playback->endings.count > 0 ? playback->endings.items[0].at : NEVER;
        if (!playback->next_job || job_first_end(playback->next_job) > soonest)
            return soonest;
        expect_running(playback, playback->next_job);
        playback->next_job = set_next(&playback->jobs);
    }
}

static void end(struct playback *playback, struct ending ending)
{
    struct session *session = playback->session;
    const struct request *request = playback->simulation->request;
    struct task_info *member = ending.member;
    uint32_t node =
        member ? member->node : node_table_find(session_nodes(session), ending.task->node);
    if (node == NOWHERE)
        return;
    playback->slots -= request_slots(request, node);
    if (!member)
        FOR_EACH_IN_VECTOR (charge, shape_info_of(session, ending.task->shape)->charges)
            statement_shift(session, (struct shift){node, charge->column, charge->amount});
    else if (member->status == STATUS_ALLOCATED)
        statement_unplace(session, member);
    else
        statement_move(session, member, STATUS_RELEASING, node);
    playback->slots += request_slots(request, node);
    playback->ended++;
    forecast_count_on(session, ending.at);
}

static bool fits(struct playback *playback, bool must_try)
{
    struct request *request = playback->simulation->request;
    if ((request_is_rigid(request) && playback->slots < (int64_t)request->lead_count) ||
        (playback->ended < playback->next_try && !must_try))
        return false;
    if (++playback->tries >= PATIENT_TRIES)
        playback->next_try = playback->ended + playback->ended / 8;
    return place_request(request);
}

millis simulate_endings(struct simulation *simulation)
{
    struct request *request = simulation->request;
    struct session *session = request->session;
    const struct reservation *last = request->gang->job->wait->reservation;
    millis last_start = last ? last->start : 0;
    struct playback playback = {
        .simulation = simulation, .session = session, .is_literal = is_filtered(request)};
    playback.next_job =
        set_next(set_start(&playback.jobs, session_snapshot(session)->jobs->ending.root));
    expect_allocated(&playback);
    for (uint32_t node = 0; node < session_node_count(session); node++)
        playback.slots += request_slots(request, node);

    for (millis time = session_now(session);;) {
        millis next = next_time(&playback);
        next = MIN(next, node_table_next_maintenance_end(session_nodes(session), time));
        statement_look_ahead(session, time);
        /* fits() skips some times to save effort. It must try the start that the last session
         * forecast, or that start could slip with every session. */
        if (fits(&playback, next == NEVER || (time <= last_start && last_start < next)))
            return time;
        if (next == NEVER)
            return 0;
        for (time = next; playback.endings.count > 0 && playback.endings.items[0].at == time;)
            end(&playback, endings_pop(&playback.endings));
    }
}

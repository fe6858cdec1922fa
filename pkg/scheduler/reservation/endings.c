/* Plays declared run times forward. The job store lists jobs by their first ending, so this costs
 * what ends before the request starts, not what runs. */
#include "base/heap.h"
#include "framework/queue_info.h"
#include "scheduler/placement/domains.h"
#include "scheduler/reservation/forecast.h"
#include "scheduler/reservation/simulation.h"

enum {
    /* After this many placements have failed, the next waits for an eighth more pods to end. */
    PATIENT_TRIES = 16,
};

struct ending {
    millis at;
    const struct task *task;
    struct member *member; /* NULL if nothing has to be moved */
};

static int ending_compare(struct ending a, struct ending b)
{
    return COMPARE(a.at, b.at);
}

DEFINE_HEAP(endings, struct ending, ending_compare);

struct timeline {
    struct rehearsal *rehearsal;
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
        struct member *const *member = &request->members.items[i];
        if ((i == 0 || member[0]->footprint != member[-1]->footprint) &&
            probe_new(request->session, *member, VIEW_FUTURE).filters)
            return true;
    }
    return false;
}

static void expect(struct timeline *timeline, struct ending ending)
{
    if (forecast_end_of(timeline->session, ending.task, ending.at) == NEVER)
        return;
    endings_push(&timeline->rehearsal->arena, &timeline->endings, ending);
}

static void expect_running(struct timeline *timeline, const struct job *job)
{
    struct session *session = timeline->session;
    const struct gang *known = g_hash_table_lookup(session->gangs_by_job, job);
    if (known == timeline->rehearsal->request->gang)
        return;
    if (!timeline->is_literal && !(known && known->has_lost)) {
        FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
            expect(timeline, (struct ending){job_task_end(job, task), task, NULL});
        return;
    }
    struct gang *gang = gang_of(session, account_of_job(session, job), job);
    gang_list_active(session, gang);
    FOR_EACH_IN_VECTOR (member, gang->active)
        if (member->standing == STATUS_BOUND)
            expect(timeline,
                   (struct ending){job_task_end(job, member->task), member->task, member});
}

/* What this session has placed is not in the job store yet. */
static void expect_placed(struct timeline *timeline)
{
    struct session *session = timeline->session;
    FOR_EACH_IN_VECTOR (gang, session->gainers)
        FOR_EACH_IN_VECTOR (member, (*gang)->pending) {
            millis runtime = job_task_runtime((*gang)->job, member->task);
            if (member->standing == STATUS_ALLOCATED && runtime)
                expect(timeline, (struct ending){session->now + runtime, member->task, member});
        }
}

static millis next_time(struct timeline *timeline)
{
    for (;;) {
        millis soonest = timeline->endings.count > 0 ? timeline->endings.items[0].at : NEVER;
        if (!timeline->next_job || job_first_end(timeline->next_job) > soonest)
            return soonest;
        expect_running(timeline, timeline->next_job);
        timeline->next_job = set_next(&timeline->jobs);
    }
}

static void end(struct timeline *timeline, struct ending ending)
{
    struct session *session = timeline->session;
    const struct request *request = timeline->rehearsal->request;
    struct member *member = ending.member;
    uint32_t node = member ? member->node : node_table_find(session->nodes, ending.task->node);
    if (node == NOWHERE)
        return;
    timeline->slots -= request_slots(request, node);
    if (!member)
        FOR_EACH_IN_VECTOR (charge, footprint_of(session, ending.task->shape)->charges)
            rehearsal_gain(timeline->rehearsal,
                           (struct gain){node, charge->column, charge->amount});
    else if (member->standing == STATUS_ALLOCATED)
        statement_unplace(session, member);
    else
        statement_move(session, member, STATUS_RELEASING, node);
    timeline->slots += request_slots(request, node);
    timeline->ended++;
    forecast_count_on(session, ending.at);
}

static bool fits(struct timeline *timeline, bool must_try)
{
    struct request *request = timeline->rehearsal->request;
    if ((request_is_rigid(request) && timeline->slots < (int64_t)request->lead_count) ||
        (timeline->ended < timeline->next_try && !must_try))
        return false;
    if (++timeline->tries >= PATIENT_TRIES)
        timeline->next_try = timeline->ended + timeline->ended / 8;
    return place_request(request);
}

millis rehearse_endings(struct rehearsal *rehearsal)
{
    struct request *request = rehearsal->request;
    struct session *session = request->session;
    const struct reservation *last = request->gang->job->reservation;
    millis promised = last ? last->start : 0;
    struct timeline timeline = {
        .rehearsal = rehearsal, .session = session, .is_literal = is_filtered(request)};
    timeline.next_job = set_next(set_start(&timeline.jobs, session->snapshot->jobs->ending.root));
    expect_placed(&timeline);
    for (uint32_t node = 0; node < session->nodes->node_count; node++)
        timeline.slots += request_slots(request, node);

    for (millis time = session->now;;) {
        millis next = next_time(&timeline);
        /* Skipping the time that was promised could put the start off, session by session. */
        if (fits(&timeline, next == NEVER || (time <= promised && promised < next)))
            return time;
        if (next == NEVER)
            return 0;
        for (time = next; timeline.endings.count > 0 && timeline.endings.items[0].at == time;)
            end(&timeline, endings_pop(&timeline.endings));
    }
}

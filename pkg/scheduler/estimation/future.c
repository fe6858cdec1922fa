/* Keeps the snapshot's jobs and state in step, by the cache's own rules for grants and life cycles.
 */
#include "scheduler/estimation/future.h"
#include <inttypes.h>

#include "base/heap.h"
#include "cache/grants.h"
#include "jobdb/lifecycle.h"
#include "scheduler/reservation/forecast.h"

/* It is out of date if its task has been replaced since. */
struct departure {
    millis at;
    uint64_t number;
    const struct task *task;
};

static int departure_compare(struct departure a, struct departure b)
{
    return COMPARE(a.at, b.at) ?: COMPARE(a.number, b.number);
}

DEFINE_HEAP(departures, struct departure, departure_compare);

struct future {
    struct snapshot snapshot;
    struct job_view *jobs; /* the snapshot's */
    struct id_source ids;
    millis repair_timeout;
    millis expiry;
    struct departures departures;
    uint64_t numbers;
    uint32_t leaving; /* pods that will */
};

static atom next_id(struct id_source *self)
{
    return atom_printf("future/%" PRIu64, CONTAINER_OF(self, struct future, ids)->numbers++);
}

static struct moment moment_of(const struct future *future)
{
    return (struct moment){future->snapshot.now, future->repair_timeout};
}

static void expect(struct future *future, const struct task *task, millis at)
{
    if (at == NEVER)
        return;
    struct arena *arena = &future->snapshot.arena;
    future->leaving += task_state(task) == TASK_LEAVING;
    departures_push(arena, &future->departures,
                    (struct departure){MAX(at, future->snapshot.now), future->numbers++,
                                       KEEP(arena, REF(task))});
}

static void expect_departures(struct future *future, const struct job *job)
{
    FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
        if (!task->stuck)
            expect(future, task, task->life->deletion_due ?: task->life->evicted_at + task->grace);
    if (job_first_end(job) == NEVER)
        return;
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        millis end = believed_end(task, job_task_end(job, task), future->snapshot.now);
        expect(future, task, end);
        if (end != NEVER && end + LATEST_OVERRUN > future->snapshot.now)
            future->expiry = MIN(future->expiry, end + LATEST_OVERRUN);
    }
}

struct future *future_new(const struct snapshot *present, millis repair_timeout)
{
    struct future *future = g_new(struct future, 1);
    *future = (struct future){
        snapshot_copy(present), SHARE(present->jobs), {next_id}, repair_timeout, .expiry = NEVER};
    future->snapshot.jobs = future->jobs;
    future->snapshot.drains.root = REF(present->drains.root);
    future->snapshot.moves.root = REF(present->moves.root);
    FOR_EACH_IN_SET (job, present->jobs->jobs)
        expect_departures(future, job);
    return future;
}

void future_free(struct future *future)
{
    shared_unref(future->jobs);
    SET_CLEAR(future->snapshot.drains);
    SET_CLEAR(future->snapshot.moves);
    snapshot_clear(&future->snapshot);
    g_free(future);
}

const struct snapshot *future_snapshot(const struct future *future)
{
    return &future->snapshot;
}

/* Either may be NULL. */
static void replace(struct future *future, struct job *draft, const struct task *old,
                    const struct task *task)
{
    SHARED_AUTO const struct task *kept = REF(old);
    if (kept)
        job_remove_task(draft, kept);
    if (task)
        job_add_task(draft, task);
    state_update_task(future->snapshot.state, kept, task);
}

/* Takes over the draft. */
static void settle(struct future *future, struct job *draft)
{
    if (job_representative(draft)) {
        grants_recall(draft);
        SHARED_AUTO const struct reason *teardown =
            lifecycle_advance(draft, false, moment_of(future)).why;
        while (teardown && job_count(draft, TASK_ACTIVE) > 0)
            replace(future, draft, SET_FIRST(draft->tasks[TASK_ACTIVE]), NULL);
        if (teardown)
            shared_unref(lifecycle_advance(draft, false, moment_of(future)).why);
        draft->is_moving =
            job_count(draft, TASK_PENDING) > 0 && moves_find(future->snapshot.moves, draft);
        job_classify(draft);
        job_seal(draft);
        jobdb_upsert(future->jobs, draft);
    } else {
        jobdb_delete(future->jobs, draft->id);
    }
    shared_unref(draft);
}

static void bind(struct future *future, struct job *draft, const struct placement *placement,
                 bool is_backfill)
{
    SHARED_AUTO struct task *task = SHARE(placement->task);
    ASSIGN(task->node, placement->node->name);
    ASSIGN(EDIT(task->life)->choices, placement->choices);
    HAND_OVER(EDIT(task->wait)->nomination, NULL);
    EDIT(task->life)->started = future->snapshot.now;
    task->phase = POD_RUNNING;
    task->borrowed = is_backfill;
    grants_stamp(draft, task);
    replace(future, draft, placement->task, task);
    expect(future, task, job_task_end(draft, task));
}

static void start(struct future *future, struct job *draft, const struct decision *decision)
{
    grants_issue(draft, decision, future->snapshot.now);
    if (draft->state == JOB_QUEUED)
        lifecycle_start_run(draft, &future->ids, moment_of(future));
    FOR_EACH_IN_VECTOR (placement, decision->binds)
        bind(future, draft, placement, decision->is_backfill);
    moves_end(&future->snapshot.moves, draft);
    EDIT(draft->wait)->yields = 0;
    draft->lacks_part = false;
}

static void nominate(struct future *future, struct job *draft, const struct task *seen, atom node)
{
    const struct task *old = task_set_find(draft->tasks[TASK_PENDING], seen);
    if (!old || old->wait->nomination == node)
        return;
    SHARED_AUTO struct task *task = SHARE(old);
    ASSIGN(EDIT(task->wait)->nomination, node);
    replace(future, draft, old, task);
}

static void renominate(struct future *future, struct job *draft, const struct decision *decision)
{
    EDIT(draft->wait)->yields += decision->yields;
    EDIT(draft->wait)->yielded_at =
        decision->yields ? future->snapshot.now : draft->wait->yielded_at;
    FOR_EACH_IN_SET (task, decision->job->tasks[TASK_PENDING])
        nominate(future, draft, task, NULL);
    FOR_EACH_IN_VECTOR (nomination, decision->nominations)
        nominate(future, draft, nomination->task, nomination->node->name);
}

static void evict(struct future *future, const struct victim *victim)
{
    const struct job *job = jobdb_find(future->jobs, victim->job->id);
    if (!job || task_set_find(job->tasks[TASK_ACTIVE], victim->task) != victim->task)
        return;
    millis now = future->snapshot.now;
    struct job *draft = SHARE(job);
    SHARED_AUTO struct task *leaving = SHARE(victim->task);
    EDIT(leaving->life)->evicted_at = now;
    replace(future, draft, victim->task, leaving);
    expect(future, leaving, now + MIN(leaving->grace, LONGEST_TERMINATION));
    if (job->kind != JOB_LONE || leaving->membership->controller) {
        SHARED_AUTO struct task *replacement = task_replacement(leaving);
        replacement->created = now;
        replace(future, draft, NULL, replacement);
        draft->created = job->kind == JOB_LONE ? now : job->created;
    }
    settle(future, draft);
}

/* Pipelined pods may wait for something that this future does not follow, such as another
 * scheduler's pod that is terminating. That is taken to be over at once. */
static struct decision without_waiting(const struct future *future, struct decision decision)
{
    if (future->leaving == 0 && decision.binds.count == 0 && decision.victims.count == 0) {
        decision.binds.items = decision.nominations.items;
        decision.binds.count = decision.nominations.count;
        decision.nominations.count = 0;
    }
    return decision;
}

static void carry_out(struct future *future, const struct decision *decision)
{
    struct job *draft = SHARE(jobdb_find(future->jobs, decision->job->id));
    if (decision->binds.count > 0)
        start(future, draft, decision);
    if (decision->renominate)
        renominate(future, draft, decision);
    ASSIGN(EDIT(draft->wait)->reservation, decision->reservation);
    ASSIGN(draft->reason, decision->reason);
    draft->admitted |= decision->admit;
    settle(future, draft);
    FOR_EACH_IN_VECTOR (place, decision->moves)
        move_set_put(&future->snapshot.moves, *place);
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        evict(future, victim);
}

void future_carry_out(struct future *future, const struct plan *plan)
{
    /* The plan points into the view that it was made from. */
    HAND_OVER(future->jobs, SHARE(future->jobs));
    future->snapshot.jobs = future->jobs;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct decision taken = without_waiting(future, *decision);
        carry_out(future, &taken);
    }
    drains_update(&future->snapshot.drains, plan->drains.items, plan->drains.count,
                  future->snapshot.now);
}

millis future_next_event(const struct future *future)
{
    const struct job *job = SET_FIRST(future->jobs->timers);
    return MIN(job ? job->due : NEVER,
               future->departures.count > 0 ? future->departures.items->at : NEVER);
}

millis future_next_runtime(const struct future *future)
{
    const struct departure *next = future->departures.count > 0 ? future->departures.items : NULL;
    return next && task_state(next->task) == TASK_ACTIVE ? next->at - next->task->life->started : 0;
}

static void depart(struct future *future, const struct task *task)
{
    enum task_state state = task_state(task);
    const struct job *job = jobdb_find(future->jobs, task->job);
    future->leaving -= state == TASK_LEAVING;
    if (!job || task_set_find(job->tasks[state], task) != task)
        return;
    struct job *draft = SHARE(job);
    replace(future, draft, task, NULL);
    state_vacate(future->snapshot.state, task);
    if (state == TASK_ACTIVE)
        job_count_success(draft, task);
    settle(future, draft);
}

void future_advance(struct future *future, millis time)
{
    future->snapshot.now = future->snapshot.state->now = time;
    for (const struct job *job; (job = SET_FIRST(future->jobs->timers)) && job->due <= time;)
        settle(future, SHARE(job));
    while (future->departures.count > 0 && future->departures.items->at <= time)
        depart(future, departures_pop(&future->departures).task);
    moves_forget_old(&future->snapshot.moves, time);
}

millis future_expiry(const struct future *future)
{
    return future->expiry;
}

/* Places come from the line that the actions use, formed before anything has moved. */
#include "explain/outlook.h"

#include "scheduler/cycle/cycle.h"
#include "scheduler/cycle/engine.h"
#include "scheduler/cycle/job_queue.h"
#include "scheduler/placement/request.h"
#include "status/message.h"

const char *outlook_name(enum outlook outlook)
{
    static const char *const names[] = {
        [OUTLOOK_WAITING] = "Waiting",     [OUTLOOK_CLEARING] = "Clearing",
        [OUTLOOK_STARTING] = "Starting",   [OUTLOOK_RUNNING] = "Running",
        [OUTLOOK_SUCCEEDED] = "Succeeded", [OUTLOOK_FAILED] = "Failed",
        [OUTLOOK_CANCELLED] = "Cancelled",
    };
    return names[outlook];
}

static enum outlook outlook_of(const struct job *job)
{
    static const enum outlook by_state[] = {
        [JOB_QUEUED] = OUTLOOK_WAITING,      [JOB_RUNNING] = OUTLOOK_RUNNING,
        [JOB_SUCCEEDED] = OUTLOOK_SUCCEEDED, [JOB_FAILED] = OUTLOOK_FAILED,
        [JOB_CANCELLED] = OUTLOOK_CANCELLED,
    };
    return job_is_broken(job) ? OUTLOOK_WAITING : by_state[job->state];
}

static const struct reason *own_reason(const struct job *job)
{
    const struct task *blocked = SET_FIRST(job->tasks[TASK_BLOCKED]);
    return job->reason ?: blocked ? job_task_reason(job, blocked) : NULL;
}

/* A scheduler has no pod on which to write this. The arena keeps the condition. */
static const struct reason *want_of_pods(const struct job *job, struct arena *arena)
{
    if (job->state != JOB_QUEUED || job_unbound_count(job) > job_count(job, TASK_GATED))
        return NULL;
    return KEEP(arena, REASON(job_unbound_count(job) > 0 ? REASON_ONLY_GATED_PODS : REASON_NO_PODS,
                              .job = job->name));
}

static int by_outlook(const void *left, const void *right)
{
    const struct prospect *a = left;
    const struct prospect *b = right;
    return COMPARE(a->place - 1, b->place - 1) /* so that 0 comes last */
               ?: COMPARE(a->outlook, b->outlook) ?: job_compare_scheduling(a->job, b->job);
}

/* What is left of a job whose pods and PodGroup are gone is no job to a user. */
static bool is_visible(const struct job *job)
{
    return job->ours && (job->group || job_spokesman(job));
}

/* Broken gangs go before all other work. */
static struct job_list order_of_turns(struct session *session)
{
    struct job_list turns = {0};
    struct job_queue *job_queue = job_queue_new(session);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        if (!(*gang)->is_valid || (*gang)->pending.count == 0)
            continue;
        if (request_is_repair(session, *gang))
            PUSH(session_arena(session), turns, *gang);
        else
            job_queue_join(job_queue, *gang);
    }
    gangs_sort(session, turns);
    for (struct job_info *gang; (gang = job_queue_front(job_queue));
         job_queue_advance(job_queue, false))
        PUSH(session_arena(session), turns, gang);
    return turns;
}

static struct prospect judge(const struct session *session, const struct job *job,
                             struct arena *arena, struct condition_memo *memo)
{
    const struct job_info *gang = job_info_find(session, job, NULL);
    struct prospect prospect = {.job = job, .outlook = outlook_of(job)};
    if (prospect.outlook == OUTLOOK_WAITING && gang_has_room(gang))
        prospect.outlook = gang->pipelined_count > 0 ? OUTLOOK_CLEARING : OUTLOOK_STARTING;
    const struct reason *reason = NULL;
    if (!gang || gang->allocated_count == 0 || gang->allocated_count < gang->pending.count)
        reason = (gang ? gang->reason : NULL) ?: own_reason(job);
    prospect.condition =
        KEEP(arena, REF(condition_memo_get(memo, reason ?: want_of_pods(job, arena))));
    if (gang && gang->reservation) {
        prospect.reserved_nodes = KEEP(arena, REF(gang->reservation->nodes));
        prospect.estimate = gang->reservation->estimate;
    }
    return prospect;
}

struct prospects prospects_by_session(struct session *session, struct arena *arena)
{
    struct job_list turns = order_of_turns(session);
    cycle_run(session);

    struct prospects prospects = {0};
    struct condition_memo memo = {0};
    g_autofree uint32_t *queue_lengths = g_new0(uint32_t, session_queues(session).count);
    g_autoptr(GHashTable) in_line = g_hash_table_new(NULL, NULL);
    for (uint32_t turn = 0; turn < turns.count; turn++) {
        const struct job_info *gang = turns.items[turn];
        struct prospect prospect = judge(session, gang->job, arena, &memo);
        prospect.place = turn + 1;
        prospect.place_in_queue = ++queue_lengths[gang->queue->index];
        PUSH(arena, prospects, prospect);
        g_hash_table_add(in_line, (gpointer)gang->job);
    }
    FOR_EACH_IN_SET (job, session_snapshot(session)->jobs->jobs)
        if (is_visible(job) && !g_hash_table_contains(in_line, job))
            PUSH(arena, prospects, judge(session, job, arena, &memo));
    condition_memo_get(&memo, NULL);
    SORT(prospects, by_outlook);
    return prospects;
}

static const struct condition *reported_reason(const struct job *job)
{
    for (enum task_state state = TASK_PENDING; state <= TASK_BLOCKED; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            if (task->reported)
                return task->reported;
    return job->group ? job->group->status->waiting : NULL;
}

struct prospects prospects_as_reported(const struct job_view *jobs, struct arena *arena)
{
    struct prospects prospects = {0};
    FOR_EACH_IN_SET (job, jobs->jobs)
        if (is_visible(job))
            PUSH(arena, prospects,
                 (struct prospect){
                     .job = job,
                     .condition = reported_reason(job)
                                      ?: KEEP(arena, reason_condition(want_of_pods(job, arena))),
                     .estimate = job->group ? job->group->status->estimate : 0,
                     .outlook = outlook_of(job)});
    SORT(prospects, by_outlook);
    return prospects;
}

const struct prospect *prospects_find(struct prospects prospects, atom job_id)
{
    FOR_EACH_IN_VECTOR (prospect, prospects)
        if (prospect->job->id == job_id)
            return prospect;
    return NULL;
}

/* The transitions of a job, and the rules that call for them. */
#include "jobdb/lifecycle.h"

#include "jobdb/run.h"

#define MIN_BACKOFF (10 * SECOND)
#define MAX_BACKOFF (30 * MINUTE)

/* Takes over the reference to `run`. */
static void begin_run(struct job *draft, const struct run *run)
{
    ASSERT(draft->state == JOB_QUEUED);
    draft->state = JOB_RUNNING;
    EDIT(draft->history)->queued_version++;
    EDIT(draft->history)->run_count++;
    draft->was_preempted = false;
    HAND_OVER(draft->run, run);
}

static void move_to(struct job *draft, enum job_state state)
{
    static const enum run_state endings[] = {[JOB_QUEUED] = RUN_RETURNED,
                                             [JOB_SUCCEEDED] = RUN_SUCCEEDED,
                                             [JOB_FAILED] = RUN_FAILED,
                                             [JOB_CANCELLED] = RUN_CANCELLED};
    static const enum transition names[] = {[JOB_QUEUED] = TRANSITION_QUEUED,
                                            [JOB_SUCCEEDED] = TRANSITION_SUCCEEDED,
                                            [JOB_FAILED] = TRANSITION_FAILED,
                                            [JOB_CANCELLED] = TRANSITION_CANCELLED};
    ASSERT(!job_is_finished(draft) && state != JOB_RUNNING);
    ASSERT(draft->state == JOB_RUNNING || state == JOB_FAILED || state == JOB_CANCELLED);
    if (draft->state == JOB_RUNNING) {
        struct run *run = SHARE(draft->run);
        run->state = endings[state];
        HAND_OVER(draft->run, run);
    }
    EDIT(draft->history)->queued_version += state == JOB_QUEUED;
    draft->waiting_since = 0;
    draft->state = state;
    draft->transitions |= 1U << names[state];
}

static void open_new_job(struct job *draft)
{
    draft->state = JOB_QUEUED;
    EDIT(draft->history)->queued_version = EDIT(draft->history)->run_count = 0;
    draft->waiting_since = 0;
    HAND_OVER(draft->run, NULL);
}

/* Takes over the reference to `reason`. */
static void shut(struct job *draft, enum job_state state, const struct reason *reason)
{
    if (job_is_finished(draft))
        open_new_job(draft);
    move_to(draft, state);
    draft->shut = true;
    HAND_OVER(draft->reason, reason);
}

static bool has_controller(struct task_set tasks, atom controller)
{
    FOR_EACH_IN_SET (task, tasks)
        if (task->membership->controller == controller)
            return true;
    return false;
}

static int64_t existing_successes(const struct job *job, const struct success *tally)
{
    int64_t count = 0;
    FOR_EACH_IN_SET (task, job->tasks[TASK_SUCCEEDED])
        count += task->membership->controller == tally->controller && task->role == tally->role;
    return count;
}

/* Keeps only the successes that a new job inherits. */
static void inherit_successes(struct job *draft)
{
    SHARED_AUTO const struct success *earlier = g_steal_pointer(&EDIT(draft->history)->successes);
    EDIT(draft->history)->succeeded = 0;
    FOR_EACH (tally, earlier) {
        bool inherited = false;
        for (enum task_state state = TASK_PENDING; state <= TASK_ACTIVE; state++)
            inherited |= has_controller(draft->tasks[state], tally->controller);
        int64_t existing = existing_successes(draft, tally);
        int64_t count = !tally->controller ? existing : inherited ? tally->count : 0;
        if (count > 0 || existing > 0)
            job_set_successes(draft, tally->controller, tally->role, count);
    }
}

static void reopen(struct job *draft)
{
    /* A controller that replaces its failed pods after a pause carries on the same work. */
    bool retry = draft->state == JOB_FAILED &&
                 has_controller(draft->tasks[TASK_FAILED],
                                job_representative(draft)->membership->controller);
    if (!retry) {
        inherit_successes(draft);
        EDIT(draft->history)->releases = 0;
    }
    draft->transitions |= 1U << TRANSITION_QUEUED;
    open_new_job(draft);
}

static void finish(struct job *draft, enum job_state state, struct moment moment)
{
    if (draft->state == JOB_QUEUED && state == JOB_SUCCEEDED)
        begin_run(draft, run_adopt(draft, moment));
    move_to(draft, state);
}

static bool is_exhausted(const struct job *job)
{
    return job->spec->max_attempts > 0 && job->history->releases >= job->spec->max_attempts;
}

static const struct reason *exhaustion(const struct job *job)
{
    return REASON(REASON_MAX_ATTEMPTS, .job = job->name, .have = job->history->releases);
}

static const struct reason *timeout(const struct job *job)
{
    return REASON(REASON_TIME_LIMIT, .job = job->name, .queue = job->queue,
                  .want = job->time_limit);
}

static const struct reason *cancellation(const struct job *job)
{
    if (job->spec->cancelled_with_set && job->spec->job_set)
        return REASON(REASON_CANCELLED_WITH_SET, .job = job->name, .name = job->spec->job_set);
    return REASON(REASON_CANCELLED, .job = job->name);
}

static const struct reason *recalled(const struct condition *shown)
{
    return REASON(REASON_CANCELLED_EARLIER, .text = shown->message);
}

static void restore_successes(struct job *draft, const struct success *remembered)
{
    HAND_OVER(EDIT(draft->history)->successes, NULL);
    EDIT(draft->history)->succeeded = 0;
    FOR_EACH_IN_SET (task, draft->tasks[TASK_SUCCEEDED])
        job_count_success(draft, task);
    FOR_EACH (tally, remembered) {
        const struct success *seen =
            successes_find(draft->history->successes, tally->controller, tally->role);
        if (!seen || tally->count == 0 || tally->count > seen->count)
            job_set_successes(draft, tally->controller, tally->role, MAX(tally->count, 0));
    }
}

/* Other projects' groups keep only a count, so the successes whose pods are gone are put down to
 * the controller that is still at work. */
static void restore_count(struct job *draft, uint32_t count)
{
    if (count <= draft->history->succeeded)
        return;
    const struct task *active = SET_FIRST(draft->tasks[TASK_ACTIVE]);
    atom controller = active ? active->membership->controller : NULL;
    const struct success *seen = successes_find(draft->history->successes, controller, NULL);
    job_set_successes(draft, controller, NULL,
                      (seen ? seen->count : 0) + count - draft->history->succeeded);
}

static void back_off(struct job *draft, struct moment moment)
{
    millis backoff = CLAMP(moment.repair_timeout, MIN_BACKOFF, MAX_BACKOFF);
    backoff <<= MIN(draft->history->releases - 1, 8);
    EDIT(draft->wait)->backoff_until = moment.now + MIN(backoff, MAX_BACKOFF);
}

/* Its last run was released, and it has not been told since that it waits for anything else. */
static bool was_backing_off(const struct job *job, const struct group_status *status)
{
    return status->releases > 0 && status->releases >= status->attempts &&
           status->phase == PHASE_PENDING && job_count(job, TASK_ACTIVE) == 0 &&
           (!status->waiting || status->waiting->reason == CONDITION_WAITING_FOR_MEMBERS);
}

static void restore_losses(struct job *draft, millis now)
{
    for (enum task_state state = TASK_LEAVING; state <= TASK_FAILED; state++)
        FOR_EACH_IN_SET (task, draft->tasks[state]) {
            millis at = MIN(task->life->deletion_began ?: task->life->ended, now);
            if (state != TASK_SUCCEEDED && task->node && at + REPLACEMENT_TIME > now)
                job_note_loss(draft, task, at);
        }
}

/* Without a PodGroup, only the pods that its controller made since say that a job was stopped. */
static const struct condition *stopped_earlier(const struct job *job)
{
    const struct task *task = job->is_controlled ? SET_FIRST(job->tasks[TASK_PENDING]) : NULL;
    bool was_stopped = task && task->reported && task->reported->reason == CONDITION_CANCELLED;
    return was_stopped && !job->spec->cancel && job_count(job, TASK_ACTIVE) == 0 ? task->reported
                                                                                 : NULL;
}

/* An earlier process may have deleted its pods, and not have lived to say why. */
static bool was_stopped_at_limit(const struct job *job)
{
    const struct task *task = SET_FIRST(job->tasks[TASK_LEAVING]);
    const struct grant *grant = task && job_count(job, TASK_ACTIVE) == 0 ? task->life->grant : NULL;
    return grant && grant->time_limit && job->time_limit &&
           task->life->deletion_began >= grant->started + MAX(grant->time_limit, job->time_limit);
}

void lifecycle_restore(struct job *draft, struct moment moment)
{
    const struct group_status *status =
        draft->group ? draft->group->status : &(struct group_status){0};
    open_new_job(draft);
    HAND_OVER(draft->reason, NULL);
    draft->shut = false;
    struct job_wait *wait = EDIT(draft->wait);
    wait->backoff_until = 0;
    EDIT(draft->history)->attempts = status->attempts;
    EDIT(draft->history)->releases = status->releases;
    draft->admitted = status->phase >= PHASE_ADMITTED;
    wait->admitted_at = draft->admitted ? moment.now : 0;
    wait->estimate = wait->first_estimate = status->estimate;
    draft->was_preempted = status->disruption != NULL;
    restore_losses(draft, moment.now);
    restore_successes(draft, status->successes);
    if (!status->successes)
        restore_count(draft, status->succeeded);

    /* In a dialect without a phase for it, only the condition says that a job is shut. */
    bool was_shut = status->waiting && status->waiting->reason == CONDITION_CANCELLED;
    if (was_shut && (status->phase == PHASE_FAILED || status->phase == PHASE_SUCCEEDED))
        shut(draft, JOB_FAILED, recalled(status->waiting));
    else if (was_shut || status->phase == PHASE_CANCELLED)
        shut(draft, JOB_CANCELLED, was_shut ? recalled(status->waiting) : cancellation(draft));
    else if (was_stopped_at_limit(draft))
        shut(draft, JOB_FAILED, timeout(draft));
    else if (stopped_earlier(draft))
        shut(draft, JOB_FAILED, recalled(stopped_earlier(draft)));
    else if (is_exhausted(draft))
        shut(draft, JOB_FAILED, exhaustion(draft));
    else if (status->phase == PHASE_SUCCEEDED)
        finish(draft, JOB_SUCCEEDED, moment);
    else if (status->phase == PHASE_FAILED)
        finish(draft, JOB_FAILED, moment);
    else if (was_backing_off(draft, status))
        back_off(draft, moment);
    /* What is only recalled does not happen again. */
    draft->transitions = job_is_finished(draft) ? 0 : 1U << TRANSITION_QUEUED;
}

void lifecycle_start_run(struct job *draft, struct id_source *ids, struct moment moment)
{
    SHARED_AUTO atom id = ids->next(ids);
    begin_run(draft, run_open(draft, id, moment));
    draft->transitions |= 1U << TRANSITION_SCHEDULED;
}

void lifecycle_lose_bind(struct job *draft)
{
    if (draft->state != JOB_RUNNING)
        return;
    struct run *run = SHARE(draft->run);
    run->cut = true;
    HAND_OVER(draft->run, run);
}

/* Follows a job that has no active task. One batch may both end a job and bring the next. */
static void follow_inactive(struct job *draft, bool was_idle, struct moment moment)
{
    bool idle = job_unbound_count(draft) == 0;
    bool failed = job_count(draft, TASK_FAILED) > 0 && job_count(draft, TASK_LEAVING) == 0;
    /* A run that ended while no process had the job shows only in its group. */
    bool was_running =
        draft->state == JOB_RUNNING ||
        (!draft->run && draft->group && draft->group->status->phase == PHASE_RUNNING);
    bool is_done = draft->history->succeeded >= draft->minimum && !draft->has_later_stage;
    if (((idle || was_idle) && is_done) || (idle && draft->outcome == WORKLOAD_SUCCEEDED))
        finish(draft, JOB_SUCCEEDED, moment);
    else if ((idle || (was_idle && was_running)) && failed)
        finish(draft, JOB_FAILED, moment);
    else if (draft->state == JOB_RUNNING)
        move_to(draft, JOB_QUEUED);
    if (job_is_finished(draft) && !idle)
        reopen(draft);
}

static void follow_tasks(struct job *draft, bool was_idle, struct moment moment)
{
    bool active = job_count(draft, TASK_ACTIVE) > 0;
    if (job_is_finished(draft)) {
        if (active || job_unbound_count(draft) > 0)
            reopen(draft);
    } else if (!active) {
        follow_inactive(draft, was_idle, moment);
    }
    if (active && draft->state == JOB_QUEUED)
        begin_run(draft, run_adopt(draft, moment));
    if (active)
        run_follow(draft, moment);
}

static millis expiry(const struct job *job)
{
    bool has_started =
        job->state != JOB_QUEUED || job->history->attempts > 0 || job->history->successes;
    return job->ours && job->spec->queue_ttl && !has_started
               ? MAX(job->created, job->history->restarted_at) + job->spec->queue_ttl
               : NEVER;
}

static void shut_if_due(struct job *draft, millis now)
{
    if (draft->spec->cancel && !job_is_finished(draft))
        shut(draft, JOB_CANCELLED, cancellation(draft));
    else if (expiry(draft) <= now)
        shut(draft, JOB_CANCELLED,
             REASON(REASON_QUEUE_TTL, .job = draft->name, .want = draft->spec->queue_ttl));
    else if (job_deadline(draft) <= now)
        shut(draft, JOB_FAILED, timeout(draft));
}

void lifecycle_release(struct job *draft)
{
    draft->transitions |= 1U << TRANSITION_RELEASED;
    /* A release that an earlier process began has been counted. */
    if (draft->usage->released_count == 0 || draft->history->releases == 0)
        EDIT(draft->history)->releases++;
    if (is_exhausted(draft))
        shut(draft, JOB_FAILED, exhaustion(draft));
}

static const struct reason *release(struct job *draft, struct moment moment)
{
    const struct reason *why =
        REASON(job_is_degraded(draft) ? REASON_RELEASED_DEGRADED : REASON_RELEASED_INCOMPLETE,
               .namespace = draft->namespace, .job = draft->name, .have = job_member_count(draft),
               .want = draft->minimum);
    lifecycle_release(draft);
    back_off(draft, moment);
    return why;
}

/* Returns when the next loss is forgotten. */
static millis forget_losses(struct job *draft, millis now)
{
    millis due = NEVER;
    struct task_set lost = {.root = REF(draft->history->lost.root)};
    FOR_EACH_IN_SET (task, lost) {
        if (job_is_degraded(draft) && !draft->is_left_over &&
            task->life->ended + REPLACEMENT_TIME > now)
            due = MIN(due, task->life->ended + REPLACEMENT_TIME);
        else
            task_set_remove(&EDIT(draft->history)->lost, task);
    }
    SET_CLEAR(lost);
    return due;
}

static void set_timers(struct job *draft, struct moment moment)
{
    struct job_wait *wait = EDIT(draft->wait);
    if (wait->backoff_until <= moment.now)
        wait->backoff_until = 0;
    bool waits = job_count(draft, TASK_PENDING) > 0;
    draft->waiting_since = waits ? draft->waiting_since ?: moment.now : 0;
    if (!waits && !draft->shut && !job_awaits_pods(draft))
        HAND_OVER(draft->reason, NULL);
    if (!waits || draft->shut) {
        HAND_OVER(wait->excess.first, NULL);
        HAND_OVER(wait->excess.reason, NULL);
    }
    if (!waits || draft->shut || (draft->state == JOB_RUNNING && !job_is_broken(draft)))
        HAND_OVER(wait->reservation, NULL);
    if (!job_awaits_start(draft))
        wait->estimate = wait->first_estimate = 0;

    draft->due = MIN(expiry(draft), wait->backoff_until ?: NEVER);
    draft->due = MIN(draft->due, run_release_time(draft, moment));
    millis next_loss = forget_losses(draft, moment.now);
    draft->due = MIN(draft->due, next_loss);
    if (job_degradation_is_news_at(draft) > moment.now)
        draft->due = MIN(draft->due, job_degradation_is_news_at(draft));
    draft->due = MIN(draft->due, job_deadline(draft));
    if (job_deadline_is_news_at(draft) > moment.now)
        draft->due = MIN(draft->due, job_deadline_is_news_at(draft));
    if (draft->state == JOB_RUNNING)
        draft->due = MIN(draft->due, draft->run->hold_until ?: NEVER);
}

struct teardown lifecycle_advance(struct job *draft, bool was_idle, struct moment moment)
{
    if (!draft->shut) {
        follow_tasks(draft, was_idle, moment);
        shut_if_due(draft, moment.now);
    }
    struct teardown teardown = {0};
    if (draft->shut && job_count(draft, TASK_ACTIVE) > 0)
        teardown = (struct teardown){REF(draft->reason), CAUSE_CANCEL};
    else if (draft->usage->released_count > 0 || run_release_time(draft, moment) <= moment.now)
        teardown = (struct teardown){release(draft, moment), CAUSE_RELEASE};
    set_timers(draft, moment);
    return teardown;
}

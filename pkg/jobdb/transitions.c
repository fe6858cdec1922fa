/* Joins the state machine's marks on a draft with what happened to its tasks. */
#include "jobdb/transitions.h"

static bool is_scheduled(const struct task *old, const struct task *task)
{
    return task && task->assumed && !old->assumed;
}

static bool is_evicted(const struct task *old, const struct task *task)
{
    return task && task->life->evicted_at && !old->life->evicted_at;
}

/* A pod that was only assumed, and is not seen on its node now, never ran. */
static bool has_left(const struct task *old, const struct task *task)
{
    if (!task_holds_room(old) || (task && task_holds_room(task)))
        return false;
    return !old->assumed || (task && task->node && !task->assumed);
}

bool task_moves_concern(const struct task *old, const struct task *task)
{
    return old && old->job && !old->is_placeholder &&
           (is_scheduled(old, task) || is_evicted(old, task) || has_left(old, task));
}

static enum ending ending_of(const struct job *job, const struct task *last)
{
    if (last->released || (last->life->evicted_at && job->shut && job->state == JOB_FAILED))
        return ENDING_FAILED;
    if (last->life->evicted_at)
        return job->shut ? ENDING_CANCELLED : ENDING_PREEMPTED;
    enum task_state state = task_state(last);
    if (state == TASK_SUCCEEDED)
        return ENDING_SUCCEEDED;
    return state == TASK_FAILED ? ENDING_FAILED : ENDING_CANCELLED;
}

atom task_run_id(const struct job *job, const struct task *task)
{
    return task->life->run_note ? task->life->run_note->id : job->run ? job->run->id : task->uid;
}

void task_moves_note(struct task_moves *moves, struct arena *arena, const struct job *draft,
                     const struct task *old, const struct task *task)
{
    moves->scheduled += is_scheduled(old, task);
    moves->evicted += is_evicted(old, task);
    if (has_left(old, task))
        PUSH(arena, moves->stays,
             (struct stay){.task = KEEP(arena, REF(old)),
                           .run_id = KEEP(arena, REF(task_run_id(draft, old))),
                           .ended = task ? task->life->ended : 0,
                           .ending = ending_of(draft, task ?: old)});
}

static uint32_t transitions_made(const struct job *before, const struct job *draft)
{
    /* A job that is first seen at its end got there under an earlier process. */
    if (!before && job_is_finished(draft))
        return draft->transitions & (1U << TRANSITION_CANCELLED);
    /* Its last pod succeeded and was deleted in one batch, so it leaves without being advanced. */
    if (draft->state == JOB_RUNNING && !job_representative(draft) &&
        draft->history->succeeded >= draft->minimum)
        return draft->transitions | (1U << TRANSITION_SUCCEEDED);
    return draft->transitions;
}

const struct transitions *transitions_new(const struct job *before, const struct job *draft,
                                          const struct task_moves *moves, millis now)
{
    struct transitions record = {.job = draft, .at = now, .made = transitions_made(before, draft)};
    if (!draft->queue || (!record.made && !moves))
        return NULL;
    SHARED_AUTO const struct stay *stays = NULL;
    if (moves) {
        bool is_torn_down = draft->shut || transitions_include(&record, TRANSITION_RELEASED);
        record.stays = stays = SHARE_LIST(moves->stays.items, moves->stays.count);
        record.scheduled_pods = moves->scheduled;
        record.preempted_pods = is_torn_down ? 0 : moves->evicted;
        record.made |= record.preempted_pods > 0 ? 1U << TRANSITION_PREEMPTED : 0;
    }
    return SHARE(&record);
}

const char *transition_name(enum transition transition)
{
    static const char *const names[TRANSITION_COUNT] = {
        [TRANSITION_QUEUED] = "queued",     [TRANSITION_SCHEDULED] = "scheduled",
        [TRANSITION_RUNNING] = "running",   [TRANSITION_PREEMPTED] = "preempted",
        [TRANSITION_RELEASED] = "released", [TRANSITION_SUCCEEDED] = "succeeded",
        [TRANSITION_FAILED] = "failed",     [TRANSITION_CANCELLED] = "cancelled",
    };
    return names[transition];
}

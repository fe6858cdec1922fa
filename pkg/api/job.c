/* A job's bookkeeping of its tasks, and what follows from it. */
#include "api/job.h"

const struct reservation *reservation_ended(const struct reservation *reservation)
{
    if (!reservation)
        return NULL;
    return INTERN(&(struct reservation){.promised_at = reservation->promised_at,
                                        .lapsed_at = reservation->lapsed_at,
                                        .defeated_at = reservation->defeated_at,
                                        .lapses = reservation->lapses,
                                        .defeats = reservation->defeats});
}

void job_seal(struct job *draft)
{
    SEAL(draft->usage);
    SEAL(draft->history);
    SEAL(draft->wait);
}

/* These bounds need not be tight, so a task that leaves does not raise them. */
static void bound_times(struct job *draft, const struct task *task)
{
    struct job_usage *usage = EDIT(draft->usage);
    millis started = task->life->started;
    if (job_count(draft, TASK_ACTIVE) == 0)
        usage->first_start = usage->first_deadline = usage->first_loan_end = usage->last_created =
            0;
    usage->last_created = MAX(usage->last_created, task->created);
    if (!started)
        return;
    usage->first_start = MIN(usage->first_start ?: NEVER, started);
    if (task_loan(task))
        usage->first_loan_end = MIN(usage->first_loan_end ?: NEVER, started + task_loan(task));
    if (task->max_runtime)
        usage->first_deadline = MIN(usage->first_deadline ?: NEVER, started + task->max_runtime);
}

millis job_task_end(const struct job *job, const struct task *task)
{
    millis runtime = job_task_runtime(job, task);
    return MIN(runtime && task->life->started ? task->life->started + runtime : NEVER,
               job_deadline(job));
}

millis job_first_end(const struct job *job)
{
    if (job->state != JOB_RUNNING || !job->usage->first_start)
        return job_deadline(job);
    millis declared = job->spec->max_runtime ? job->usage->first_start + job->spec->max_runtime
                                             : job->usage->first_deadline ?: NEVER;
    millis limited = job->time_limit ? job->usage->first_start + job->time_limit : NEVER;
    return MIN(MIN(declared, job->usage->first_loan_end ?: NEVER), MIN(limited, job_deadline(job)));
}

static void tally(struct job *draft, const struct task *task, int sign)
{
    struct job_usage *usage = EDIT(draft->usage);
    enum task_state state = task_state(task);
    const struct amount *request = task->shape->request;
    if (state == TASK_PENDING)
        resources_add(&draft->requested, request, sign);
    else if (task_is_releasing(task))
        resources_add(&usage->releasing, request, sign);
    else if (task_holds_room(task))
        resources_add(&usage->allocated, request, sign);

    if (task->stuck || (state == TASK_ACTIVE && task->endless))
        resources_add(&usage->lasting, request, sign);

    uint32_t step = (uint32_t)sign;
    usage->ungranted_count += task_holds_room(task) && !task->life->grant ? step : 0;
    usage->lingering_count += task_lingers(task) ? step : 0;
    usage->nominated_count += task->wait->nomination ? step : 0;
    usage->pod_set_count += task->membership->pod_set ? step : 0;
    usage->placeholder_count += task->is_placeholder ? step : 0;
    if (state != TASK_ACTIVE)
        return;
    usage->placed_count += task->is_placeholder ? step : 0;
    usage->running_count += task->phase == POD_RUNNING ? step : 0;
    usage->assumed_count += task->assumed ? step : 0;
    usage->released_count += task->released ? step : 0;
    usage->borrowed_count += task_loan(task) ? step : 0;
    usage->unevictable_count += task->unevictable ? step : 0;
    if (task->role) {
        SHARED_AUTO const struct amount *one =
            SHARE(&(struct amount){.name = task->role, .value = 1});
        resources_add(&usage->active_roles, one, sign);
    }
}

void job_add_task(struct job *draft, const struct task *task)
{
    enum task_state state = task_state(task);
    if (state == TASK_GONE)
        return;
    tally(draft, task, 1);
    if (state == TASK_ACTIVE)
        bound_times(draft, task);
    task_set_put(&draft->tasks[state], task);
}

void job_remove_task(struct job *draft, const struct task *task)
{
    enum task_state state = task_state(task);
    if (state == TASK_GONE)
        return;
    tally(draft, task, -1);
    task_set_remove(&draft->tasks[state], task);
}

void job_note_loss(struct job *draft, const struct task *task, millis at)
{
    SHARED_AUTO struct task *replacement = task_replacement(task);
    ASSIGN(EDIT(replacement->wait)->nomination, task->node);
    HAND_OVER(EDIT(replacement->ties)->mounts, NULL); /* its claims may have gone with it */
    EDIT(replacement->life)->ended = at;
    task_set_put(&EDIT(draft->history)->lost, replacement);
}

static int success_compare(const struct success *a, const struct success *b)
{
    return atom_compare(a->controller, b->controller) ?: atom_compare(a->role, b->role);
}

const struct success *successes_find(const struct success *successes, atom controller, atom role)
{
    FOR_EACH (success, successes)
        if (success->controller == controller && success->role == role)
            return success;
    return NULL;
}

void job_set_successes(struct job *draft, atom controller, atom role, int64_t count)
{
    struct success entry = {.controller = controller, .role = role, .count = count};
    g_autofree struct success *list =
        g_new(struct success, list_length(draft->history->successes) + 1);
    size_t length = 0;
    FOR_EACH (success, draft->history->successes)
        if (success_compare(success, &entry) < 0)
            list[length++] = *success;
    list[length++] = entry;
    FOR_EACH (success, draft->history->successes)
        if (success_compare(success, &entry) > 0)
            list[length++] = *success;
    HAND_OVER(EDIT(draft->history)->successes, INTERN_LIST(list, length));

    /* Tallies are read back from a status that a user can edit. */
    total sum = 0;
    FOR_EACH (success, draft->history->successes)
        sum += success->count;
    EDIT(draft->history)->succeeded = (uint32_t)CLAMP(sum, 0, INT32_MAX);
}

void job_count_success(struct job *draft, const struct task *task)
{
    atom controller = task->membership->controller;
    const struct success *known = successes_find(draft->history->successes, controller, task->role);
    job_set_successes(draft, controller, task->role, known ? MIN(known->count, INT32_MAX) + 1 : 1);
}

int64_t job_role_member_count(const struct job *job, atom role)
{
    total count = resources_get(job->usage->active_roles, role);
    FOR_EACH (success, job->history->successes)
        if (success->role == role)
            count += success->count;
    return (int64_t)MIN(count, INT32_MAX);
}

bool job_is_complete(const struct job *job)
{
    FOR_EACH (role, job->roles)
        if (job_role_member_count(job, role->role) < role->count)
            return false;
    return job_member_count(job) >= job->minimum && !job->lacks_part && !job->is_left_over;
}

const struct task *job_representative(const struct job *job)
{
    /* Active first, so that a newcomer cannot move a running job to another queue. */
    static const enum task_state preference[] = {TASK_ACTIVE,  TASK_PENDING, TASK_GATED,
                                                 TASK_BLOCKED, TASK_LEAVING, TASK_SUCCEEDED,
                                                 TASK_FAILED};
    for (size_t i = 0; i < G_N_ELEMENTS(preference); i++)
        FOR_EACH_IN_SET (task, job->tasks[preference[i]])
            if (!task->is_placeholder)
                return task;
    return NULL;
}

const struct reason *job_task_reason(const struct job *job, const struct task *task)
{
    enum task_state state = task_state(task);
    if (state == TASK_BLOCKED && !job->shut)
        return task_obstacle(task);
    if (state == TASK_ACTIVE)
        return task->wait->claim_wait;
    if (state == TASK_PENDING && job->wait->excess.first &&
        task_compare(task, job->wait->excess.first) >= 0)
        return job->wait->excess.reason;
    return state == TASK_PENDING || state == TASK_BLOCKED ? job->reason : NULL;
}

int job_compare_age(const struct job *a, const struct job *b)
{
    if (a->id == b->id)
        return 0;
    int order = COMPARE(a->created, b->created) ?: atom_compare(a->name, b->name);
    return order ?: atom_compare(a->id, b->id);
}

int job_compare_seniority(const struct job *a, const struct job *b)
{
    if (a->id == b->id)
        return 0;
    return COMPARE(a->spec->queue_priority, b->spec->queue_priority) ?: job_compare_age(a, b);
}

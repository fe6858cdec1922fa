/* Merges what is observed of a pod with what was decided, and books the result everywhere. */
#include "store/tasks.h"

#include "base/table.h"
#include "state/rules.h"

/* How long a pod may outstay its grace period before its room is no longer counted on. */
#define STUCK_AFTER (30 * SECOND)
/* How long a pod is left alone after the API server has refused its eviction. */
#define EVICTION_BACKOFF (30 * SECOND)

void tasks_init(struct task_store *tasks, const struct allocator *const *allocators)
{
    tasks->by_uid = shared_table_new();
    tasks->state = state_new(allocators, tasks->by_uid);
    tasks->victims = shared_table_new();
    pending_usage_init(&tasks->pending_usage);
}

void tasks_clear(struct task_store *tasks)
{
    state_free(tasks->state);
    g_hash_table_unref(tasks->by_uid);
    g_hash_table_unref(tasks->victims);
    pending_usage_clear(&tasks->pending_usage);
    SET_CLEAR(tasks->alarms);
    SET_CLEAR(tasks->foreign_nominees);
    SET_CLEAR(tasks->waiting_with_claims);
    SET_CLEAR(tasks->arrivals);
    SET_CLEAR(tasks->new_nominees);
}

const struct task *tasks_find(const struct task_store *tasks, atom uid)
{
    return g_hash_table_lookup(tasks->by_uid, uid);
}

static millis stuck_time(const struct task_store *tasks, const struct task *task)
{
    if (!task->life->deletion_began || !task_holds_room(task))
        return NEVER;
    millis patience = MIN(STUCK_AFTER, tasks->transaction->settings.repair_timeout);
    millis limit = task->life->deletion_began + LONGEST_TERMINATION;
    if (task->life->evicted_at >= limit) /* it lingered, and has been reclaimed */
        return task->life->evicted_at + FINAL_GRACE + patience;
    millis due = task->life->deletion_due;
    return due <= limit ? due + patience : limit;
}

static void set_alarm(struct task_store *tasks, const struct task *task)
{
    millis at = MIN(task->wait->retry_at ?: NEVER, task->stuck ? NEVER : stuck_time(tasks, task));
    if (at == NEVER)
        return;
    SHARED_AUTO const struct alarm *alarm = SHARE(&(struct alarm){.uid = task->uid, .at = at});
    alarm_set_put(&tasks->alarms, alarm);
}

static void book_in_job(struct task_store *tasks, const struct task *task, int sign)
{
    if (task->job)
        (sign > 0 ? job_add_task : job_remove_task)(jobs_draft(tasks->jobs, task->job), task);
    if (task->ties->foreign_group)
        counts_add(tasks->jobs->foreign_members, task->ties->foreign_group, sign);
    if (task->ties->foreign_group && objects_group(tasks->objects, task->ties->foreign_group))
        jobs_draft(tasks->jobs, task->ties->foreign_group);
    if (task_waits_with_claims(task))
        (sign > 0 ? task_set_put : task_set_remove)(&tasks->waiting_with_claims, task);
}

static bool has_succeeded(const struct task *task, atom job)
{
    return task && task->job == job && task_state(task) == TASK_SUCCEEDED;
}

/* Whether a member of a gang has failed or was deleted, by no doing of ours. */
static bool is_loss(const struct task *old, const struct task *task)
{
    if (!old || !old->job || old->job == old->uid || old->is_placeholder || old->assumed ||
        task_state(old) != TASK_ACTIVE)
        return false;
    enum task_state state = task ? task_state(task) : TASK_GONE;
    return state != TASK_ACTIVE && state != TASK_SUCCEEDED && !(task && task->life->evicted_at);
}

static bool is_foreign_nominee(const struct task *task)
{
    return task && !task->membership && task->wait->reported_nomination &&
           task_state(task) == TASK_PENDING;
}

static void follow_nomination(struct task_store *tasks, const struct task *old,
                              const struct task *task)
{
    if (is_foreign_nominee(old))
        task_set_remove(&tasks->foreign_nominees, old);
    if (is_foreign_nominee(task))
        task_set_put(&tasks->foreign_nominees, task);
    if (is_foreign_nominee(task) && tasks->is_deciding)
        task_set_put(&tasks->new_nominees, task);
    transaction_note_change(tasks->transaction,
                            is_foreign_nominee(old) != is_foreign_nominee(task) ||
                                (is_foreign_nominee(old) && old->wait->reported_nomination !=
                                                                task->wait->reported_nomination));
}

/* NULL removes the task. */
static void replace(struct task_store *tasks, atom uid, const struct task *task)
{
    SHARED_AUTO const struct task *old = REF(tasks_find(tasks, uid));
    /* A standby records nothing: the moves are the leader's, and would pile up until it led. */
    if (tasks->transaction->is_synced && task_moves_concern(old, task))
        journal_note_task(tasks->journal, jobs_draft(tasks->jobs, old->job), old, task);
    if (tasks->transaction->is_synced && is_loss(old, task))
        job_note_loss(jobs_draft(tasks->jobs, old->job), old, tasks->transaction->now);
    if (old)
        book_in_job(tasks, old, -1);
    if (old && old->assumed && !(task && task->assumed))
        pending_usage_remove(&tasks->pending_usage, uid);
    shared_table_set(tasks->victims, uid, task && task->life->evicted_at ? task : NULL);
    shared_table_set(tasks->by_uid, uid, task);

    follow_nomination(tasks, old, task);
    owners_replace_task(tasks->owners, old, task);
    workloads_replace_task(tasks->workloads, old, task);
    tasks->listener->replace(tasks->listener, old, task);
    if (task && task_owes_grant(task))
        reports_touch(tasks->reports, SUBJECT_GRANT, uid);
    else
        reports_forget(tasks->reports, SUBJECT_GRANT, uid);
    if (task && task->job && !task->is_placeholder && (!task->node || task->wait->claim_wait))
        reports_touch(tasks->reports, SUBJECT_TASK, uid);
    else
        reports_forget(tasks->reports, SUBJECT_TASK, uid);
    if (task) {
        book_in_job(tasks, task, 1);
        if (task->job && has_succeeded(task, task->job) && !has_succeeded(old, task->job))
            job_count_success(jobs_draft(tasks->jobs, task->job), task);
        set_alarm(tasks, task);
    }
    transaction_note_change(tasks->transaction, state_update_task(tasks->state, old, task));
}

static void normalise(const struct task_store *tasks, struct task *draft)
{
    const struct priority_class *class =
        objects_priority_class(tasks->objects, draft->priority_class);
    draft->unevictable = draft->priority > HIGHEST_USER_PRIORITY || (class && class->unevictable);
    draft->stuck = stuck_time(tasks, draft) <= tasks->transaction->now;
    if (draft->wait->retry_at <= tasks->transaction->now) {
        EDIT(draft->wait)->retry_at = 0;
        HAND_OVER(EDIT(draft->wait)->refusal, NULL);
    }
    state_amend_task(tasks->state, draft);
    if (draft->job && !draft->node)
        HAND_OVER(EDIT(draft->wait)->claim_wait,
                  task_has_claims(draft) ? state_pre_enqueue(tasks->state, draft) : NULL);
    if (task_state(draft) != TASK_PENDING || !draft->job)
        HAND_OVER(EDIT(draft->wait)->nomination, NULL);
    task_seal(draft);
}

/* A pod's own word counts most, then its controller's, then its workload's. */
static void hand_down(const struct task_store *tasks, struct task *draft)
{
    if (draft->is_placeholder)
        return;
    bool has_workload = draft->membership && task_own_membership(draft)->workload;
    if (has_workload) {
        task_set_membership(draft, REF(task_own_membership(draft)));
        HAND_OVER(EDIT(draft->wait)->owner_wait, NULL);
        draft->max_runtime = draft->ties->own_max_runtime;
    }
    owners_hand_down(tasks->owners, draft);
    if (has_workload)
        workloads_hand_down(tasks->workloads, draft);
}

void tasks_store(struct task_store *tasks, struct task *draft)
{
    hand_down(tasks, draft);
    normalise(tasks, draft);
    replace(tasks, draft->uid, draft);
    shared_unref(draft);
}

/* The API server stamps a pod by its own clock, and ours may differ from that by any amount. So a
 * time is held within the span in which the thing is known to have happened. */
static void bound_times(struct task *draft, const struct task *old, millis now)
{
    struct task_life *life = EDIT(draft->life);
    const struct task_life *known = old ? old->life : BLANK_SECTION;
    draft->created = old ? old->created : MIN(draft->created, now);
    if (old && known->started && draft->node) {
        millis sent = known->started / SECOND * SECOND;
        life->started = old->assumed ? CLAMP(life->started, sent, now) : known->started;
    }
    life->started = MIN(life->started, now);
    if (!life->deletion_began)
        return;
    millis ordered = known->evicted_at / SECOND * SECOND;
    millis began = known->deletion_began ?: CLAMP(life->deletion_began, ordered, now);
    life->deletion_due += began - life->deletion_began;
    life->deletion_began = began;
}

static void carry_decisions(struct task *draft, const struct task *old, millis now)
{
    struct task_wait *wait = EDIT(draft->wait);
    wait->ungated_at = old->gated && !draft->gated ? now : old->wait->ungated_at;
    struct task_life *life = EDIT(draft->life);
    life->evicted_at = old->life->evicted_at;
    ASSIGN(wait->nomination, old->wait->nomination);
    ASSIGN(life->grant, old->life->grant);
    if (draft->node) {
        wait->retry_at = old->node ? old->wait->retry_at : 0;
        return;
    }
    ASSIGN(wait->refusal, old->wait->refusal);
    wait->refusal_count = old->wait->refusal_count;
    wait->retry_at = old->wait->retry_at;
    if (old->assumed) {
        ASSIGN(draft->node, old->node);
        ASSIGN(life->run_note, old->life->run_note);
        ASSIGN(wait->claim_wait, old->wait->claim_wait);
        ASSIGN(life->choices, old->life->choices);
        life->started = old->life->started;
        draft->borrowed = old->borrowed;
        draft->assumed = true;
    }
}

/* Whether a session could tell the two apart. Binding strips a shape of its spreads. */
static bool matters(const struct task_store *tasks, const struct task *old, const struct task *task)
{
    if (!old || !task) {
        const struct task *only = old ?: task;
        return only->job || task_holds_room(only);
    }
    bool same_shape =
        task->node ? old->shape->request == task->shape->request : old->shape == task->shape;
    bool same_to_pdbs = SET_SIZE(tasks->objects->pdbs) == 0 ||
                        (old->ready == task->ready && old->phase == task->phase);
    return !same_shape || !same_to_pdbs || task_state(old) != task_state(task) ||
           old->node != task->node || old->job != task->job || old->labels != task->labels ||
           old->membership != task->membership || old->role != task->role ||
           old->priority != task->priority || old->rank != task->rank ||
           old->stuck != task->stuck || old->released != task->released ||
           old->max_runtime != task->max_runtime;
}

/* Whether the open session may have counted the pod otherwise, or not at all. */
static bool is_arrival(const struct task *old, const struct task *task)
{
    return task && task_holds_room(task) &&
           (!old || old->node != task->node || old->labels != task->labels);
}

static bool is_same(const struct task *a, const struct task *b)
{
    /* Tasks start zeroed and are copied whole, and a false "no" would only cost time. */
    return a && b && memcmp((const char *)a, (const char *)b, sizeof *a) == 0;
}

void tasks_observe(struct task_store *tasks, atom uid, const struct task *observed)
{
    const struct task *old = tasks_find(tasks, uid);
    SHARED_AUTO struct task *draft = observed ? SHARE(observed) : NULL;
    if (draft) {
        bound_times(draft, old, tasks->transaction->now);
        if (old)
            carry_decisions(draft, old, tasks->transaction->now);
        else
            EDIT(draft->wait)->nomination = REF(draft->wait->reported_nomination);
        ASSIGN(EDIT(draft->life)->grant, draft->life->reported_grant ?: draft->life->grant);
        if (draft->ties->own_membership || draft->ties->own_max_runtime != draft->max_runtime) {
            HAND_OVER(EDIT(draft->ties)->own_membership, NULL);
            EDIT(draft->ties)->own_max_runtime = draft->max_runtime;
        }
        hand_down(tasks, draft);
        draft->job = objects_job_of(tasks->objects, draft);
        normalise(tasks, draft);
    }
    if ((!old && !draft) || is_same(old, draft))
        return;
    transaction_note_change(tasks->transaction, matters(tasks, old, draft));
    if (tasks->is_deciding && is_arrival(old, draft))
        task_set_put(&tasks->arrivals, draft);
    bool bind_is_lost = !draft || (draft->assumed && draft->life->deletion_began);
    if (old && old->assumed && old->job && bind_is_lost)
        lifecycle_lose_bind(jobs_draft(tasks->jobs, old->job));
    replace(tasks, uid, draft);
}

/* Clears the set. */
static void reconsider(struct task_store *tasks, struct task_set members)
{
    FOR_EACH_IN_SET (task, members) {
        struct task *draft = SHARE(task);
        hand_down(tasks, draft);
        HAND_OVER(draft->job, objects_job_of(tasks->objects, draft));
        tasks_store(tasks, draft);
    }
    SET_CLEAR(members);
}

void tasks_follow_owner(struct task_store *tasks, atom uid)
{
    const struct owner_info *info = owners_find(tasks->owners, uid);
    if (!info || SET_SIZE(info->tasks) == 0)
        return;
    transaction_note_change(tasks->transaction, true);
    reconsider(tasks, (struct task_set){.root = REF(info->tasks.root)});
}

void tasks_follow_workloads(struct task_store *tasks)
{
    for (struct task_set members; workloads_take_changed(tasks->workloads, &members);) {
        transaction_note_change(tasks->transaction, members.root != NULL);
        reconsider(tasks, members);
    }
}

void tasks_drop_placeholders(struct task_store *tasks, const struct job *draft,
                             enum task_state state)
{
    struct task_set members = {
        .root = draft->usage->placeholder_count > 0 ? REF(draft->tasks[state].root) : NULL};
    FOR_EACH_IN_SET (task, members)
        if (task->is_placeholder)
            tasks_observe(tasks, task->uid, NULL);
    SET_CLEAR(members);
}

void tasks_follow_claims(struct task_store *tasks)
{
    struct task_set waiting = {
        .root = tasks->claims_have_changed ? REF(tasks->waiting_with_claims.root) : NULL};
    tasks->claims_have_changed = false;
    FOR_EACH_IN_SET (task, waiting) {
        SHARED_AUTO const struct reason *reason = state_pre_enqueue(tasks->state, task);
        if (reason != task->wait->claim_wait)
            tasks_store(tasks, SHARE(task));
    }
    SET_CLEAR(waiting);
}

void tasks_amend(struct task_store *tasks, atom uid)
{
    const struct task *task = tasks_find(tasks, uid);
    SHARED_AUTO struct task *draft = SHARE(task);
    normalise(tasks, draft);
    if (is_same(task, draft))
        return;
    transaction_note_change(tasks->transaction, !task->node || matters(tasks, task, draft));
    replace(tasks, draft->uid, draft);
}

void tasks_regroup(struct task_store *tasks, atom controller)
{
    struct task_set members = {0};
    FOR_EACH_IN_TABLE (const struct task, task, tasks->by_uid)
        if (task->membership && task->membership->controller == controller)
            task_set_put(&members, task);
    reconsider(tasks, members);
}

void tasks_regroup_job(struct task_store *tasks, const struct job *draft)
{
    struct task_set members = {0};
    for (enum task_state state = 0; state < TASK_GONE; state++)
        FOR_EACH_IN_SET (task, draft->tasks[state])
            task_set_put(&members, task);
    reconsider(tasks, members);
}

void tasks_reclassify(struct task_store *tasks, atom priority_class)
{
    struct task_set members = {0};
    FOR_EACH_IN_TABLE (const struct task, task, tasks->by_uid)
        if (task->membership && task->priority_class == priority_class)
            task_set_put(&members, task);
    reconsider(tasks, members);
}

void tasks_spare(struct task_store *tasks, atom uid, bool was_refused)
{
    const struct task *task = tasks_find(tasks, uid);
    transaction_note_change(tasks->transaction, true);
    if (!task)
        return;
    struct task *draft = SHARE(task);
    EDIT(draft->life)->evicted_at = 0;
    if (was_refused)
        EDIT(draft->wait)->retry_at = tasks->transaction->now + EVICTION_BACKOFF;
    tasks_store(tasks, draft);
}

void tasks_sound_alarms(struct task_store *tasks)
{
    for (;;) {
        SHARED_AUTO const struct alarm *alarm = REF(SET_FIRST(tasks->alarms));
        if (!alarm || alarm->at > tasks->transaction->now)
            return;
        alarm_set_remove(&tasks->alarms, alarm);
        const struct task *task = tasks_find(tasks, alarm->uid);
        if (task) {
            tasks_store(tasks, SHARE(task));
            transaction_note_change(tasks->transaction, true);
        }
    }
}

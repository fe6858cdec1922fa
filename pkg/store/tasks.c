/* Merges what is observed of a pod with what was decided, and books the result everywhere. */
#include "allocators/volumes/binder.h"
#include "cache/state.h"

/* How long a pod may outstay its grace period before its room is no longer counted on. */
#define STUCK_AFTER (30 * SECOND)

const struct task *tasks_find(const struct cache *cache, atom uid)
{
    return g_hash_table_lookup(cache->tasks, uid);
}

static millis stuck_time(const struct cache *cache, const struct task *task)
{
    if (!task->deletion_began || !task_holds_room(task))
        return NEVER;
    millis patience = MIN(STUCK_AFTER, cache->settings.repair_timeout);
    millis limit = task->deletion_began + LONGEST_TERMINATION;
    if (task->evicted_at >= limit) /* it lingered, and has been reclaimed */
        return task->evicted_at + FINAL_GRACE + patience;
    millis due = task->deletion_due;
    return due <= limit ? due + patience : limit;
}

static void set_alarm(struct cache *cache, const struct task *task)
{
    millis at = MIN(task->retry_at ?: NEVER, task->stuck ? NEVER : stuck_time(cache, task));
    if (at == NEVER)
        return;
    SHARED_AUTO const struct alarm *alarm = SHARE(&(struct alarm){.uid = task->uid, .at = at});
    alarm_set_put(&cache->alarms, alarm);
}

static void book(struct cache *cache, const struct task *task, bool present)
{
    if (task->job)
        (present ? job_add_task : job_remove_task)(jobs_draft(cache, task->job), task);
    if (task->foreign_group)
        jobs_count_foreign_member(cache, task, present ? 1 : -1);
    if (!task_holds_room(task))
        return;
    nodes_charge(cache, task, present ? 1 : -1);
    census_weigh(cache->census, task->shape->request, present ? 1 : -1);
    if (census_concerns(cache->census, task))
        (present ? census_add : census_remove)(cache->census, task);
}

static void prepare_census(struct cache *cache, const struct task *newcomer)
{
    if (newcomer->job && !newcomer->node && census_prepare_for(cache->census, newcomer->shape))
        FOR_EACH_IN_TABLE (const struct task, task, cache->tasks)
            if (task_holds_room(task))
                census_add(cache->census, task);
}

static bool has_succeeded(const struct task *task, atom job)
{
    return task && task->job == job && task_state(task) == TASK_SUCCEEDED;
}

/* Whether a member of a gang has failed or was deleted, by no doing of ours. */
static bool is_loss(const struct task *old, const struct task *task)
{
    if (!old || !old->job || old->job == old->uid || old->assumed || task_state(old) != TASK_ACTIVE)
        return false;
    enum task_state state = task ? task_state(task) : TASK_GONE;
    return state != TASK_ACTIVE && state != TASK_SUCCEEDED && !(task && task->evicted_at);
}

static bool is_foreign_nominee(const struct task *task)
{
    return task && !task->membership && task->reported_nomination &&
           task_state(task) == TASK_PENDING;
}

static void follow_nomination(struct cache *cache, const struct task *old, const struct task *task)
{
    if (is_foreign_nominee(old))
        task_set_remove(&cache->foreign_nominees, old);
    if (is_foreign_nominee(task))
        task_set_put(&cache->foreign_nominees, task);
    if (is_foreign_nominee(task) && cache->is_deciding)
        task_set_put(&cache->new_nominees, task);
    cache->version +=
        is_foreign_nominee(old) != is_foreign_nominee(task) ||
        (is_foreign_nominee(old) && old->reported_nomination != task->reported_nomination);
}

/* NULL removes the task. */
static void replace(struct cache *cache, atom uid, const struct task *task)
{
    SHARED_AUTO const struct task *old = REF(tasks_find(cache, uid));
    journal_note_task(cache, old, task);
    if (cache->synced && is_loss(old, task))
        job_note_loss(jobs_draft(cache, old->job), old, cache->now);
    if (old)
        book(cache, old, false);
    if (old && old->assumed && !(task && task->assumed))
        ledger_remove(&cache->ledger, uid);
    shared_table_set(cache->victims, uid, task && task->evicted_at ? task : NULL);
    shared_table_set(cache->tasks, uid, task);
    usage_replace(&cache->census->usage, old, task);
    volumes_replace_task(cache, old, task);
    follow_nomination(cache, old, task);
    owners_replace_task(cache, old, task);
    suspensions_replace_task(cache, old, task);
    if (task && task_owes_grant(task))
        reports_touch(cache, SUBJECT_GRANT, uid);
    else
        reports_forget(cache, SUBJECT_GRANT, uid);
    if (task && task->job && (!task->node || task->volume_wait))
        reports_touch(cache, SUBJECT_TASK, uid);
    else
        reports_forget(cache, SUBJECT_TASK, uid);
    if (task) {
        prepare_census(cache, task);
        book(cache, task, true);
        if (task->job && has_succeeded(task, task->job) && !has_succeeded(old, task->job))
            job_count_success(jobs_draft(cache, task->job), task);
        set_alarm(cache, task);
    }
    numa_replace_task(cache, old, task);
}

static void normalise(const struct cache *cache, struct task *draft)
{
    const struct priority_class *class = objects_priority_class(cache, draft->priority_class);
    draft->unevictable = draft->priority > HIGHEST_USER_PRIORITY || (class && class->unevictable);
    draft->stuck = stuck_time(cache, draft) <= cache->now;
    if (draft->retry_at <= cache->now) {
        draft->retry_at = 0;
        HAND_OVER(draft->refusal, NULL);
    }
    if (draft->mounts && draft->job && !draft->node)
        HAND_OVER(draft->volume_wait, mounts_problem(cache->storage, draft));
    if (task_state(draft) != TASK_PENDING || !draft->job)
        HAND_OVER(draft->nomination, NULL);
}

void tasks_store(struct cache *cache, struct task *draft)
{
    owners_hand_down(cache, draft);
    normalise(cache, draft);
    replace(cache, draft->uid, draft);
    shared_unref(draft);
}

/* The API server stamps a pod by its own clock, and ours may differ from that by any amount. So a
 * time is held within the span in which the thing is known to have happened. */
static void bound_times(struct task *draft, const struct task *old, millis now)
{
    draft->created = old ? old->created : MIN(draft->created, now);
    if (old && old->started && draft->node) {
        millis sent = old->started / SECOND * SECOND;
        draft->started = old->assumed ? CLAMP(draft->started, sent, now) : old->started;
    }
    draft->started = MIN(draft->started, now);
    if (!draft->deletion_began)
        return;
    millis ordered = old ? old->evicted_at / SECOND * SECOND : 0;
    millis began = old && old->deletion_began ? old->deletion_began
                                              : CLAMP(draft->deletion_began, ordered, now);
    draft->deletion_due += began - draft->deletion_began;
    draft->deletion_began = began;
}

static void carry_decisions(struct task *draft, const struct task *old, millis now)
{
    draft->ungated_at = old->gated && !draft->gated ? now : old->ungated_at;
    draft->evicted_at = old->evicted_at;
    ASSIGN(draft->nomination, old->nomination);
    ASSIGN(draft->grant, old->grant);
    if (draft->node) {
        draft->retry_at = old->node ? old->retry_at : 0;
        return;
    }
    ASSIGN(draft->refusal, old->refusal);
    draft->refusal_count = old->refusal_count;
    draft->retry_at = old->retry_at;
    if (old->assumed) {
        ASSIGN(draft->node, old->node);
        ASSIGN(draft->run_note, old->run_note);
        ASSIGN(draft->volume_wait, old->volume_wait);
        draft->started = old->started;
        draft->borrowed = old->borrowed;
        draft->assumed = true;
    }
}

/* Whether a session could tell the two apart. Binding strips a shape of its spreads. */
static bool matters(const struct cache *cache, const struct task *old, const struct task *task)
{
    if (!old || !task) {
        const struct task *only = old ?: task;
        return only->job || task_holds_room(only);
    }
    bool same_shape =
        task->node ? old->shape->request == task->shape->request : old->shape == task->shape;
    bool same_to_budgets =
        SET_SIZE(cache->budgets) == 0 || (old->ready == task->ready && old->phase == task->phase);
    return !same_shape || !same_to_budgets || task_state(old) != task_state(task) ||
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

/* Whether a pod that goes was sent to a node, and is known not to have got there. */
static bool misses_its_bind(const struct cache *cache, const struct task *task)
{
    const struct ledger_entry *entry = ledger_find(&cache->ledger, task->uid);
    return entry && task->job && !entry->is_accepted && entry->doubt_until <= cache->now;
}

void tasks_observe(struct cache *cache, atom uid, const struct task *observed)
{
    const struct task *old = tasks_find(cache, uid);
    SHARED_AUTO struct task *draft = observed ? SHARE(observed) : NULL;
    if (draft) {
        bound_times(draft, old, cache->now);
        if (old)
            carry_decisions(draft, old, cache->now);
        else
            draft->nomination = REF(draft->reported_nomination);
        ASSIGN(draft->grant, draft->reported_grant ?: draft->grant);
        ASSIGN(draft->own_membership, draft->membership);
        draft->own_max_runtime = draft->max_runtime;
        owners_hand_down(cache, draft);
        draft->job = jobs_id_of_task(cache, draft);
        normalise(cache, draft);
    }
    if ((!old && !draft) || is_same(old, draft))
        return;
    if (old && !draft && misses_its_bind(cache, old))
        lifecycle_lose_bind(jobs_draft(cache, old->job));
    cache->version += matters(cache, old, draft);
    if (cache->is_deciding && is_arrival(old, draft))
        task_set_put(&cache->arrivals, draft);
    bool bind_is_lost = !draft || (draft->assumed && draft->deletion_began);
    if (old && old->assumed && old->job && bind_is_lost)
        lifecycle_lose_bind(jobs_draft(cache, old->job));
    replace(cache, uid, draft);
}

void tasks_reconsider(struct cache *cache, struct task_set members)
{
    FOR_EACH_IN_SET (task, members) {
        struct task *draft = SHARE(task);
        owners_hand_down(cache, draft);
        HAND_OVER(draft->job, jobs_id_of_task(cache, draft));
        tasks_store(cache, draft);
    }
    SET_CLEAR(members);
}

void tasks_regroup(struct cache *cache, atom controller)
{
    struct task_set members = {0};
    FOR_EACH_IN_TABLE (const struct task, task, cache->tasks)
        if (task->membership && task->membership->controller == controller)
            task_set_put(&members, task);
    tasks_reconsider(cache, members);
}

void tasks_reclassify(struct cache *cache, atom priority_class)
{
    struct task_set members = {0};
    FOR_EACH_IN_TABLE (const struct task, task, cache->tasks)
        if (task->membership && task->priority_class == priority_class)
            task_set_put(&members, task);
    tasks_reconsider(cache, members);
}

void tasks_sound_alarms(struct cache *cache)
{
    for (;;) {
        SHARED_AUTO const struct alarm *alarm = REF(SET_FIRST(cache->alarms));
        if (!alarm || alarm->at > cache->now)
            return;
        alarm_set_remove(&cache->alarms, alarm);
        const struct task *task = tasks_find(cache, alarm->uid);
        if (task) {
            tasks_store(cache, SHARE(task));
            cache->version++;
        }
    }
}

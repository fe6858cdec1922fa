/* Drafts of the jobs that a transaction touches, and how they are settled at its end. */
#include "cache/state.h"
#include "status/group_status.h"
#include "status/message.h"

/* Jobs with neither pods nor a PodGroup whose successes are remembered. */
enum {
    MAX_RETIRED = 1024
};

/* `spec` is the job's and `task` speaks for it. Either may be NULL. */
static atom declared_queue(const struct cache *cache, atom namespace, const struct job_spec *spec,
                           const struct task *task)
{
    atom named = (spec ? spec->queue : NULL) ?: task ? task->membership->spec->queue : NULL;
    return named ?: cache->settings.namespace_as_queue ? namespace : cache->default_queue;
}

atom jobs_id_of_task(const struct cache *cache, const struct task *task)
{
    const struct membership *membership = task->membership;
    const struct grant *grant = task->grant;
    if (!membership)
        return NULL;
    if (grant && grant->job)
        return REF(grant->job);
    switch (grant ? JOB_LONE : (enum job_kind)membership->kind) {
    case JOB_GROUP:
        return REF(membership->key);
    case JOB_ANNOTATED:
        return atom_printf("gang/%s/%s", task->namespace, membership->key);
    case JOB_LONE:
        break;
    }
    /* A budget can come after its pods are bound, and must not move any to another queue. */
    if (objects_gang_budget(cache, task))
        return atom_printf("budget/%s/%s/%s", task->namespace, membership->controller,
                           grant ? grant->queue
                                 : declared_queue(cache, task->namespace, NULL, task));
    return REF(task->uid);
}

struct job *jobs_draft(struct cache *cache, atom id)
{
    struct job *draft = g_hash_table_lookup(cache->drafts_by_id, id);
    if (!draft) {
        draft = SHARE(jobdb_find(cache->jobs, id) ?: &(struct job){.id = id});
        draft->transitions = 0;
        g_hash_table_insert(cache->drafts_by_id, (gpointer)id, draft);
        g_queue_push_tail(&cache->drafts, draft);
    }
    return draft;
}

void jobs_count_foreign_member(struct cache *cache, const struct task *task, int sign)
{
    atom id = task->foreign_group;
    counts_add(cache->foreign_members, id, sign);
    if (objects_group(cache, id))
        jobs_draft(cache, id);
}

static void identify(struct job *draft, const struct task *spokesman, bool has_budget)
{
    const struct group *group = draft->group;
    if (group) {
        draft->kind = JOB_GROUP;
        ASSIGN(draft->namespace, group->namespace);
        ASSIGN(draft->name, group->name);
        ASSIGN(draft->spec, group->spec);
        draft->created = group->created;
    } else if (spokesman) {
        const struct membership *membership = spokesman->membership;
        bool is_alone = membership->kind == JOB_LONE && !has_budget;
        draft->kind = has_budget ? JOB_ANNOTATED : membership->kind;
        ASSIGN(draft->namespace, spokesman->namespace);
        ASSIGN(draft->name, is_alone ? spokesman->name : membership->name ?: spokesman->name);
        ASSIGN(draft->spec, membership->spec);
        draft->is_controlled = membership->controller && membership->key == membership->controller;
        draft->created = MIN(draft->created ?: NEVER, spokesman->created);
    }
}

static uint32_t choose_minimum(const struct job *job, const struct budget *budget)
{
    total roles = 0;
    FOR_EACH (role, job->spec->roles)
        roles += role->count;
    total minimum = MAX(roles, budget ? budget->min_available : job->spec->min_member);
    return (uint32_t)CLAMP(minimum, 1, INT32_MAX);
}

static void choose_priority(const struct cache *cache, struct job *draft)
{
    const struct priority_class *class = objects_priority_class(cache, draft->spec->priority_class);
    const struct task *foremost = NULL;
    for (enum task_state state = TASK_PENDING; state <= TASK_ACTIVE; state++) {
        const struct task *task = SET_FIRST(draft->tasks[state]);
        if (task && (!foremost || task->priority > foremost->priority))
            foremost = task;
    }
    /* A cluster can limit which pods may be system-critical, but nothing checks a PodGroup. */
    draft->overstates_priority = class && class->value > HIGHEST_USER_PRIORITY &&
                                 (!foremost || foremost->priority < class->value);
    if (draft->overstates_priority)
        class = NULL;
    draft->priority = class ? class->value : foremost ? foremost->priority : 0;
    if (cache->settings.ignore_priorities)
        draft->priority = 0;
    draft->never_preempts =
        (class && class->never_preempts) || (foremost && foremost->never_preempts);
    draft->unevictable = class && class->unevictable;
}

static bool is_ours(const struct cache *cache, const struct job *job, bool has_tasks)
{
    if (has_tasks || !job->group)
        return has_tasks;
    enum group_ownership ownership = job->group->ownership;
    return ownership == OURS_ALWAYS || (!g_hash_table_contains(cache->foreign_members, job->id) &&
                                        (job->ours || ownership == OURS_UNLESS_FOREIGN));
}

/* Derives what a job is from its PodGroup and its pods. */
static void describe(const struct cache *cache, struct job *draft)
{
    const struct task *spokesman = job_spokesman(draft);
    const struct budget *budget = spokesman ? objects_gang_budget(cache, spokesman) : NULL;
    identify(draft, spokesman, budget != NULL);
    draft->ours = is_ours(cache, draft, spokesman != NULL);
    if (!draft->group && !spokesman)
        return;
    ASSIGN(draft->queue, declared_queue(cache, draft->namespace, draft->spec, spokesman));
    draft->minimum = choose_minimum(draft, budget);
    ASSIGN(draft->roles, draft->spec->roles);
    choose_priority(cache, draft);
    grants_recall(draft);
    grants_enforce(draft);
}

static void tear_down(struct cache *cache, struct job *draft, struct teardown teardown)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct eviction) evictions = {0};
    atom why = KEEP(&arena, reason_message(KEEP(&arena, teardown.why)));
    FOR_EACH_IN_SET (task, draft->tasks[TASK_ACTIVE])
        PUSH(&arena, evictions,
             (struct eviction){.task = KEEP(&arena, REF(task)),
                               .why = why,
                               .cause = teardown.cause,
                               .overrides_budget = true});
    outcomes_order_clearance(cache, NULL, NULL, evictions.items, evictions.count);
    cache->version++;
}

static void advance(struct cache *cache, struct job *draft, bool was_idle)
{
    for (;;) {
        struct teardown teardown = lifecycle_advance(draft, was_idle, cache_moment(cache));
        if (!teardown.why)
            return;
        tear_down(cache, draft, teardown);
    }
}

static void notify(struct cache *cache, const struct job *job, enum notice_kind kind, atom note)
{
    objects_notice(cache, &(struct notice){.task = job->group ? NULL : job_spokesman(job),
                                           .group = job->group,
                                           .note = note,
                                           .kind = kind});
}

static void announce(struct cache *cache, struct job *draft, const struct job *before)
{
    if (draft->group && draft->ours)
        reports_touch(cache, SUBJECT_JOB, draft->id);
    if (job_degradation_is_news_at(draft) <= cache->now) {
        SHARED_AUTO atom note = job_degradation(draft);
        draft->degradation_announced = draft->run->broken_since;
        notify(cache, draft, NOTICE_DEGRADED, note);
    }
    if (draft->verdict && (!before || before->verdict != draft->verdict ||
                           !excesses_agree(before->excess, draft->excess)))
        for (enum task_state state = TASK_PENDING; state <= TASK_BLOCKED; state++)
            FOR_EACH_IN_SET (task, draft->tasks[state])
                reports_touch(cache, SUBJECT_TASK, task->uid);

    SHARED_AUTO atom warnings = draft->ours ? warnings_of(cache, draft) : NULL;
    if (!warnings || warnings == draft->warned || !(draft->group || job_spokesman(draft)))
        return;
    ASSIGN(draft->warned, warnings);
    notify(cache, draft, NOTICE_IGNORED, warnings);
}

static bool is_vacant(const struct job *job)
{
    return !job->group && !job_spokesman(job);
}

/* Its controller may bring more pods, which carry on with its successes, releases or cancellation.
 */
static bool is_worth_remembering(const struct job *job)
{
    return job->kind == JOB_ANNOTATED &&
           (job->successes || (job->is_controlled && (job->shut || job->releases > 0)));
}

static void retire(struct cache *cache, struct job_view *transaction, atom id)
{
    g_queue_push_tail(&cache->retired, (gpointer)REF(id));
    if (cache->retired.length <= MAX_RETIRED)
        return;
    SHARED_AUTO atom oldest = g_queue_pop_head(&cache->retired);
    const struct job *job = jobdb_find(transaction, oldest);
    if (job && is_vacant(job))
        jobdb_delete(transaction, oldest);
}

static atom group_uid(const struct job *job)
{
    return job->group ? job->group->uid : NULL;
}

/* Whether some pod was waiting already when an earlier process had the job. */
static bool has_waited_before(const struct job *job)
{
    for (enum task_state state = TASK_PENDING; state <= TASK_BLOCKED; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            if (task->reported)
                return true;
    return false;
}

static void settle(struct cache *cache, struct job_view *transaction, struct job *draft)
{
    const struct job *before = jobdb_find(cache->jobs, draft->id);
    ASSIGN(draft->group, objects_group(cache, draft->id));
    if (!draft->group)
        reports_forget(cache, SUBJECT_JOB, draft->id);
    if (is_vacant(draft) && !is_worth_remembering(draft)) {
        journal_note_job(cache, before, draft);
        jobdb_delete(transaction, draft->id);
        return;
    }
    describe(cache, draft);
    grants_adopt(cache, draft);
    /* Until it is ours, a group's status is another scheduler's account of it. */
    bool is_new = !before || group_uid(before) != group_uid(draft) ||
                  (!before->ours && draft->ours && !job_spokesman(draft));
    if (is_new)
        lifecycle_restore(draft, cache_moment(cache));
    advance(cache, draft, before ? job_unbound_count(before) == 0 : !has_waited_before(draft));
    announce(cache, draft, before);
    journal_note_job(cache, before, draft);
    jobdb_upsert(transaction, draft);
    if (is_vacant(draft))
        retire(cache, transaction, draft->id);
    if (before && job_is_degraded(before) != job_is_degraded(draft))
        cache->version++;
}

void jobs_settle(struct cache *cache)
{
    if (g_queue_is_empty(&cache->drafts))
        return;
    struct job_view *transaction = jobdb_write(cache->jobdb);
    for (struct job *draft; (draft = g_queue_pop_head(&cache->drafts));) {
        settle(cache, transaction, draft);
        g_hash_table_remove(cache->drafts_by_id, draft->id);
        shared_unref(draft);
    }
    jobdb_commit(cache->jobdb, transaction);
    HAND_OVER(cache->jobs, jobdb_read(cache->jobdb));

    g_autoptr(GError) error = NULL;
    if (cache->settings.check_invariants && !jobdb_check(cache->jobs, &error))
        g_error("%s", error->message);
}

void jobs_prune(struct cache *cache)
{
    if (cache->drafts.length <= 2 * cache->drafts_after_pruning)
        return;
    for (guint left = cache->drafts.length; left > 0; left--) {
        struct job *draft = g_queue_pop_head(&cache->drafts);
        if (job_spokesman(draft) || objects_group(cache, draft->id)) {
            g_queue_push_tail(&cache->drafts, draft);
        } else {
            g_hash_table_remove(cache->drafts_by_id, draft->id);
            shared_unref(draft);
        }
    }
    cache->drafts_after_pruning = cache->drafts.length;
}

void jobs_clear(struct cache *cache)
{
    g_queue_clear_full(&cache->drafts, shared_table_release);
    g_queue_clear_full(&cache->retired, shared_table_release);
    g_hash_table_unref(cache->drafts_by_id);
    g_hash_table_unref(cache->foreign_members);
    shared_unref(cache->jobs);
    jobdb_free(cache->jobdb);
}

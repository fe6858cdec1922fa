/* Settles one draft after another. */
#include "cache/settle.h"

#include "api/parts.h"
#include "base/table.h"
#include "base/timestamp.h"
#include "cache/grants.h"
#include "cache/placeholders.h"
#include "cache/pod_sets.h"
#include "status/group_status.h"
#include "status/message.h"
#include "status/warnings.h"

/* Jobs with neither pods nor a PodGroup whose successes are remembered. */
enum {
    MAX_RETIRED = 1024
};

static void identify(struct job *draft, const struct task *representative, bool has_pdb)
{
    const struct group *group = draft->group;
    if (group) {
        draft->kind = JOB_GROUP;
        ASSIGN(draft->namespace, group->namespace);
        ASSIGN(draft->name, group->name);
        ASSIGN(draft->spec, group->spec);
        draft->created = group->created;
        if (group->is_native && representative)
            HAND_OVER(draft->spec, job_spec_inherit(group->spec, representative->membership->spec));
    } else if (representative && representative->membership->scheduling_group == draft->id) {
        draft->kind = JOB_GROUP;
        ASSIGN(draft->namespace, representative->namespace);
        ASSIGN(draft->name, representative->membership->scheduling_group_name);
        ASSIGN(draft->spec, representative->membership->spec);
        draft->created = MIN(draft->created ?: NEVER, representative->created);
    } else if (representative) {
        const struct membership *membership = representative->membership;
        bool is_alone = membership->kind == JOB_LONE && !has_pdb;
        enum job_kind kind = has_pdb ? JOB_ANNOTATED : membership->kind;
        draft->kind = kind;
        ASSIGN(draft->namespace, representative->namespace);
        ASSIGN(draft->name,
               is_alone || !membership->name ? representative->name : membership->name);
        ASSIGN(draft->spec, membership->spec);
        draft->is_controlled = membership->controller && membership->key == membership->controller;
        draft->created = MIN(draft->created ?: NEVER, representative->created);
    }
}

static uint32_t choose_minimum(const struct job *job, const struct pdb *pdb)
{
    total roles = 0;
    FOR_EACH (role, job->spec->roles)
        roles += role->count;
    total minimum = MAX(roles, pdb ? pdb->min_available : job->spec->min_member);
    return (uint32_t)CLAMP(minimum, 1, INT32_MAX);
}

static void choose_priority(const struct settler *settler, struct job *draft)
{
    const struct object_store *objects = settler->tasks->objects;
    /* A class that its queue forbids keeps a job from starting, and earns a running one nothing. */
    atom named = draft->spec->priority_class;
    const struct priority_class *class = objects_allow_class(objects, draft->queue, named)
                                             ? objects_priority_class(objects, named)
                                             : NULL;
    const struct task *foremost = NULL;
    for (enum task_state state = TASK_PENDING; state <= TASK_ACTIVE; state++) {
        const struct task *task = SET_FIRST(draft->tasks[state]);
        if (task && (!foremost || task->priority > foremost->priority) &&
            objects_allow_class(objects, draft->queue, task->priority_class))
            foremost = task;
    }
    /* A ResourceQuota can limit system-critical pods, but nothing checks a PodGroup. So ignore a
     * system class that the pods lack, or any tenant could outrank everybody. */
    draft->overstates_priority = class && class->value > HIGHEST_USER_PRIORITY &&
                                 (!foremost || foremost->priority < class->value);
    if (draft->overstates_priority)
        class = NULL;
    draft->priority = class ? class->value : foremost ? foremost->priority : 0;
    if (settler->transaction->settings.ignore_priorities)
        draft->priority = 0;
    draft->never_preempts = draft->spec->never_preempts || (class && class->never_preempts) ||
                            (foremost && foremost->never_preempts);
    draft->unevictable = class && class->unevictable;
}

static bool is_ours(const struct settler *settler, const struct job *job, bool has_tasks)
{
    if (has_tasks || !job->group)
        return has_tasks;
    enum group_ownership ownership = job->group->ownership;
    return ownership == OURS_ALWAYS ||
           (!g_hash_table_contains(settler->tasks->jobs->foreign_members, job->id) &&
            (job->ours || ownership == OURS_UNLESS_FOREIGN));
}

static void follow_hold(struct job *draft, const struct task *representative, millis now)
{
    bool is_held = draft->spec->hold || (representative && representative->membership->spec->hold);
    EDIT(draft->wait)->unheld_at = draft->is_held && !is_held ? now : draft->wait->unheld_at;
    draft->is_held = is_held;
}

/* Derives what a job is from its PodGroup and its pods. */
static void describe(const struct settler *settler, struct job *draft, struct workload_plan *plan)
{
    const struct task *representative = job_representative(draft);
    const struct pdb *pdb =
        representative ? objects_gang_pdb(settler->tasks->objects, representative) : NULL;
    identify(draft, representative, pdb != NULL);
    workload_plan_apply(plan, draft);
    draft->ours = is_ours(settler, draft, representative != NULL);
    if (!draft->group && !representative)
        return;
    pod_sets_apply(draft);
    ASSIGN(draft->queue, objects_declared_queue(settler->tasks->objects, draft->namespace,
                                                draft->spec, representative));
    atom pods_user = representative ? representative->membership->spec->user : NULL;
    ASSIGN(draft->user, draft->spec->user ?: pods_user ?: draft->namespace);
    follow_hold(draft, representative, settler->transaction->now);
    draft->minimum = choose_minimum(draft, pdb);
    ASSIGN(draft->roles, draft->spec->roles);
    grants_recall(draft);
    choose_priority(settler, draft);
    grants_enforce(draft);
    draft->time_limit =
        grants_time_limit(draft, objects_time_limit(settler->tasks->objects, draft->queue));
}

static void describe_with_placeholders(const struct settler *settler, struct job *draft)
{
    struct workload_plan plan = {0};
    describe(settler, draft, &plan);
    if (placeholders_follow(settler->tasks, draft, &plan, draft->state != JOB_RUNNING))
        describe(settler, draft, &plan);
    arena_clear(&plan.arena);
}

/* This costs a look at every pod, so it is not repeated while they only change their status. */
static void check_parts(struct job *draft, const struct job *before)
{
    uint32_t members = job_member_count(draft);
    if (!draft->spec->sub_groups || job_count(draft, TASK_ACTIVE) == 0) {
        draft->lacks_part = false;
    } else if (!before || before->spec != draft->spec || members != draft->history->parts_checked ||
               draft->lacks_part || draft->history->lost.root) {
        ARENA_AUTO struct arena arena = {0};
        draft->lacks_part = !part_is_ready(parts_new(&arena, draft)->list.items[0], PARTS_RUNNING);
    }
    EDIT(draft->history)->parts_checked = members;
}

static void advance(struct settler *settler, struct job *draft, bool was_idle)
{
    for (;;) {
        struct teardown teardown =
            lifecycle_advance(draft, was_idle, transaction_moment(settler->transaction));
        if (!teardown.why)
            return;
        evictions_order_teardown(settler->evictions, draft, teardown);
    }
}

/* No session looks at a job that has been stopped, so none would give up the room held for it. */
static void drop_nominations(const struct settler *settler, const struct job *draft)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct task *) nominees = {0};
    FOR_EACH_IN_SET (task, draft->tasks[TASK_PENDING])
        if (task->wait->nomination)
            PUSH(&arena, nominees, SHARE(task));
    FOR_EACH_IN_VECTOR (nominee, nominees) {
        HAND_OVER(EDIT((*nominee)->wait)->nomination, NULL);
        tasks_store(settler->tasks, *nominee);
    }
}

static void notify(struct settler *settler, const struct job *job, enum notice_kind kind, atom note)
{
    OUTBOX_ADD(settler->evictions->outbox, notices,
               SHARE(&(struct notice){.task = job->group ? NULL : job_representative(job),
                                      .group = job->group,
                                      .note = note,
                                      .kind = kind}));
}

static atom warnings_for(const struct settler *settler, const struct job *job)
{
    const struct job_spec *spec = job->spec;
    const struct node_store *nodes = &settler->tasks->state->store;
    struct unknown_names unknown = {0};
    if (!settler->transaction->settings.ignore_priorities &&
        !objects_priority_class(settler->tasks->objects, spec->priority_class))
        unknown.priority_class = spec->priority_class;
    if (spec->required_topology && node_store_lacks_label(nodes, spec->required_topology))
        unknown.labels[0] = spec->required_topology;
    if (spec->preferred_topology && node_store_lacks_label(nodes, spec->preferred_topology))
        unknown.labels[1] = spec->preferred_topology;
    FOR_EACH (rule, spec->sub_groups) {
        const atom keys[] = {rule->required_topology, rule->preferred_topology};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            if (!unknown.labels[i] && keys[i] && node_store_lacks_label(nodes, keys[i]))
                unknown.labels[i] = keys[i];
    }
    return job_warnings(job, unknown);
}

static void announce_deadline(struct settler *settler, struct job *draft)
{
    g_autofree char *time = timestamp_format(job_deadline(draft), 0);
    SHARED_AUTO atom text = atom_new(time);
    SHARED_AUTO const struct reason *reason =
        REASON(REASON_TIME_LIMIT_IS_NEAR, .job = draft->name, .queue = draft->queue, .text = text,
               .want = draft->time_limit);
    SHARED_AUTO atom note = reason_message(reason);
    draft->is_warned_of_limit = true;
    notify(settler, draft, NOTICE_TIME_LIMIT, note);
}

static void announce_fragility(struct settler *settler, const struct job *job)
{
    const struct task *task = job->history->owner_kind ? job_representative(job) : NULL;
    if (!task || !task->ties->workload || !task->ties->workload->fragility ||
        job_is_unevictable(job))
        return;
    SHARED_AUTO atom note =
        atom_printf("one eviction would fail %s \"%s\" for good; %s", job->history->owner_kind,
                    job->name, task->ties->workload->fragility);
    notify(settler, job, NOTICE_FRAGILE, note);
}

static void announce(struct settler *settler, struct job *draft, const struct job *before)
{
    if (draft->group && draft->ours)
        reports_touch(settler->tasks->reports, SUBJECT_JOB, draft->id);
    FOR_EACH (id, draft->group && draft->ours ? draft->group->descendants : NULL)
        reports_touch(settler->tasks->reports, SUBJECT_JOB, *id);
    if (draft->transitions & 1U << TRANSITION_SCHEDULED)
        announce_fragility(settler, draft);
    if (job_degradation_is_news_at(draft) <= settler->transaction->now) {
        SHARED_AUTO atom note = job_degradation(draft);
        EDIT(draft->history)->degradation_announced = draft->run->broken_since;
        notify(settler, draft, draft->is_left_over ? NOTICE_LEFT_OVER : NOTICE_DEGRADED, note);
    }
    draft->is_warned_of_limit &= before && job_deadline(before) == job_deadline(draft);
    if (job_deadline_is_news_at(draft) <= settler->transaction->now)
        announce_deadline(settler, draft);
    if (draft->reason && (!before || before->reason != draft->reason ||
                          !excesses_agree(before->wait->excess, draft->wait->excess)))
        for (enum task_state state = TASK_PENDING; state <= TASK_BLOCKED; state++)
            FOR_EACH_IN_SET (task, draft->tasks[state])
                if (!task->is_placeholder)
                    reports_touch(settler->tasks->reports, SUBJECT_TASK, task->uid);

    SHARED_AUTO atom warnings = draft->ours ? warnings_for(settler, draft) : NULL;
    if (!warnings || warnings == draft->history->warned ||
        !(draft->group || job_representative(draft)))
        return;
    ASSIGN(EDIT(draft->history)->warned, warnings);
    notify(settler, draft, NOTICE_IGNORED, warnings);
}

static bool is_vacant(const struct job *job)
{
    return !job->group && !job_representative(job);
}

/* Its controller may bring more pods, which carry on with its successes, releases or cancellation.
 */
static bool is_worth_remembering(const struct job *job)
{
    return job->kind == JOB_ANNOTATED &&
           (job->history->successes ||
            (job->is_controlled && (job->shut || job->history->releases > 0)));
}

static void retire(struct settler *settler, struct job_view *view, atom id)
{
    g_queue_push_tail(&settler->retired, (gpointer)REF(id));
    if (settler->retired.length <= MAX_RETIRED)
        return;
    SHARED_AUTO atom oldest = g_queue_pop_head(&settler->retired);
    const struct job *job = jobdb_find(view, oldest);
    if (job && is_vacant(job))
        jobdb_delete(view, oldest);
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

static void settle(struct settler *settler, struct job_view *view, struct job *draft)
{
    const struct job *before = jobdb_find(settler->tasks->jobs->view, draft->id);
    ASSIGN(draft->group, objects_group(settler->tasks->objects, draft->id));
    if (!draft->group)
        reports_forget(settler->tasks->reports, SUBJECT_JOB, draft->id);
    placeholders_prune(settler->tasks, draft);
    if (is_vacant(draft) && !is_worth_remembering(draft)) {
        journal_note_job(settler->tasks->journal, before, draft);
        usage_history_follow(settler->history, before, NULL);
        jobdb_delete(view, draft->id);
        return;
    }
    describe_with_placeholders(settler, draft);
    grants_adopt(settler->tasks, draft, !settler->has_settled);
    check_parts(draft, before);
    draft->is_moving = job_count(draft, TASK_PENDING) > 0 && moves_find(settler->moves, draft);
    /* Until it is ours, a group's status is another scheduler's account of it. */
    bool is_new = !before || group_uid(before) != group_uid(draft) ||
                  (!before->ours && draft->ours && !job_representative(draft));
    if (is_new)
        lifecycle_restore(draft, transaction_moment(settler->transaction));
    advance(settler, draft, before ? job_unbound_count(before) == 0 : !has_waited_before(draft));
    if (draft->shut && draft->usage->nominated_count > 0)
        drop_nominations(settler, draft);
    announce(settler, draft, before);
    journal_note_job(settler->tasks->journal, before, draft);
    usage_history_follow(settler->history, before, draft);
    job_classify(draft);
    job_seal(draft);
    jobdb_upsert(view, draft);
    if (is_vacant(draft))
        retire(settler, view, draft->id);
    if (before && job_is_degraded(before) != job_is_degraded(draft))
        transaction_note_change(settler->transaction, true);
}

void settle_jobs(struct settler *settler)
{
    struct job_store *jobs = settler->tasks->jobs;
    if (g_queue_is_empty(&jobs->drafts))
        return;
    struct job_view *view = jobdb_write(jobs->db);
    for (struct job *draft; (draft = g_queue_pop_head(&jobs->drafts));) {
        settle(settler, view, draft);
        jobs_drop_draft(jobs, draft);
    }
    jobdb_commit(jobs->db, view);
    HAND_OVER(jobs->view, jobdb_read(jobs->db));

    g_autoptr(GError) error = NULL;
    if (settler->transaction->settings.check_invariants && !jobdb_check(jobs->view, &error))
        g_error("%s", error->message);
}

void settler_prune(struct settler *settler)
{
    struct job_store *jobs = settler->tasks->jobs;
    if (jobs->drafts.length <= 2 * settler->drafts_after_pruning)
        return;
    for (guint left = jobs->drafts.length; left > 0; left--) {
        struct job *draft = g_queue_pop_head(&jobs->drafts);
        if (job_representative(draft) || objects_group(settler->tasks->objects, draft->id)) {
            g_queue_push_tail(&jobs->drafts, draft);
        } else {
            jobs_drop_draft(jobs, draft);
        }
    }
    settler->drafts_after_pruning = jobs->drafts.length;
}

void settler_clear(struct settler *settler)
{
    g_queue_clear_full(&settler->retired, shared_table_release);
}

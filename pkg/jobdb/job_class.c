/* Works out scheduling keys, and keeps the classes. */
#include "jobdb/job_class.h"

/* A key costs a look at each task whenever its job changes. Larger jobs are few. */
enum {
    MAX_TASKS = UINT8_MAX
};

int job_compare_scheduling(const struct job *a, const struct job *b)
{
    return COMPARE(b->priority, a->priority) ?: job_compare_seniority(a, b);
}

int job_compare_wait(const struct job *a, const struct job *b)
{
    return COMPARE(a->earliest_wait, b->earliest_wait) ?: job_compare_age(a, b);
}

static bool has_history(const struct job *job)
{
    return job->wait->reservation || job->is_moving || job->usage->nominated_count > 0 ||
           job->wait->yields > 0 || job->history->succeeded > 0 || job->wait->backoff_until ||
           job->usage->allocated || job->history->lost.root;
}

static bool awaits_admission(const struct job *job)
{
    return job_needs_admission(job) && !job->admitted;
}

/* Parts depend on each pod's rank. */
static bool may_have_key(const struct job *job)
{
    uint32_t pending = job_count(job, TASK_PENDING);
    bool has_its_pods = pending >= job->minimum && pending <= MAX_TASKS && !job->spec->sub_groups;
    return job->state == JOB_QUEUED &&
           (has_its_pods || (awaits_admission(job) && job_awaits_pods(job))) && !has_history(job) &&
           !job_lacks_group(job) && !job->overstates_priority;
}

static struct task_group group_of(const struct task *task, bool has_labels, uint16_t count)
{
    return (struct task_group){.shape = task->shape,
                               .mounts = task->ties->mounts,
                               .labels = has_labels ? task->labels : NULL,
                               .spec = task->membership->spec,
                               .role = task->role,
                               .priority_class = task->priority_class,
                               .max_runtime = task->max_runtime,
                               .priority = task->priority,
                               .count = count,
                               .is_leader = task->is_leader,
                               .unevictable = task->unevictable};
}

/* Returns a new reference. */
static const struct task_group *group_tasks(const struct job *job, bool has_labels)
{
    struct task_group groups[MAX_TASKS];
    size_t count = 0;
    FOR_EACH_IN_SET (task, job->tasks[TASK_PENDING]) {
        struct task_group *last = count > 0 ? &groups[count - 1] : NULL;
        const struct task_group group = group_of(task, has_labels, last ? last->count : 0);
        if (last && memcmp(last, &group, sizeof group) == 0)
            last->count++;
        else
            groups[count++] = group_of(task, has_labels, 1);
    }
    return INTERN_LIST(groups, count);
}

void job_classify(struct job *draft)
{
    if (!may_have_key(draft)) {
        HAND_OVER(draft->key, NULL);
        return;
    }
    millis since = job_count(draft, TASK_PENDING) > 0 ? NEVER : draft->created;
    bool selects_pods = false;
    FOR_EACH_IN_SET (task, draft->tasks[TASK_PENDING]) {
        since = MIN(since, job_waiting_since(draft, task));
        selects_pods |= shape_selects_pods(task->shape);
    }
    draft->earliest_wait = since;

    SHARED_AUTO const struct task_group *tasks = group_tasks(draft, selects_pods);
    const struct scheduling_key key = {
        .namespace = draft->namespace,
        .user = draft->user,
        .is_held = draft->is_held,
        .needs_admission = job_needs_admission(draft),
        .awaits_admission = awaits_admission(draft),
        .spec = draft->spec,
        .roles = draft->roles,
        .tasks = tasks,
        .requeued_in = since > draft->created + MINUTE ? (int32_t)(since / MINUTE) : 0,
        .selects_pods = selects_pods,
        .priority = draft->priority,
        .minimum = (uint8_t)MIN(draft->minimum, MAX_TASKS),
        .has_reason = draft->reason != NULL,
        .never_preempts = draft->never_preempts,
        .unevictable = draft->unevictable,
    };
    HAND_OVER(draft->key, INTERN(&key));
}

void job_classes_index(struct job_class_set *classes, struct jobs_in_order *active,
                       const struct job *job, bool present)
{
    if (!job->key) {
        (present ? jobs_in_order_put : jobs_in_order_remove)(active, job);
        return;
    }
    struct job_class *class = job_class_set_edit(classes, &(struct job_class){.key = job->key});

    SHARED_AUTO const struct job *first = REF(SET_FIRST(class->jobs));
    (present ? jobs_in_order_put : jobs_in_order_remove)(&class->jobs, job);
    (present ? jobs_by_wait_put : jobs_by_wait_remove)(&class->by_wait, job);
    if (first != SET_FIRST(class->jobs)) {
        if (first)
            jobs_in_order_remove(active, first);
        if (class->jobs.root)
            jobs_in_order_put(active, SET_FIRST(class->jobs));
    }
    if (!class->jobs.root)
        job_class_set_remove(classes, class);
}

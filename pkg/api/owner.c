/* What pods inherit from their controller, and what their eviction costs it. */
#include "api/owner.h"

const struct owner_info *owner_of(struct owner_set owners, const struct task *task)
{
    if (!task->membership || task->membership->owner_kind == OWNER_OTHER)
        return NULL;
    return owner_set_find(owners, &(struct owner_info){.uid = task->membership->controller});
}

const struct membership *membership_inherit(const struct membership *own, const struct owner *owner)
{
    const struct membership *base = owner->membership;
    SHARED_AUTO const struct job_spec *spec = job_spec_inherit(own->spec, base->spec);
    struct membership membership = *own;
    membership.spec = spec;
    membership.pod_set = own->pod_set ?: base->pod_set;

    bool is_gang_of_owner = own->kind == JOB_ANNOTATED && own->key == own->controller;
    if (is_gang_of_owner || (own->kind == JOB_LONE && base->kind != JOB_LONE)) {
        membership.kind = base->kind != JOB_LONE ? base->kind : own->kind;
        membership.name = base->name;
        membership.key = base->key;
    }
    /* The first pod would choose a domain for all, so they have to be placed together. */
    if (membership.kind == JOB_LONE && !own->workload && pod_set_has_topology(membership.pod_set) &&
        owner->size > 1) {
        struct job_spec whole = *spec;
        whole.min_member = (uint32_t)owner->size;
        HAND_OVER(spec, INTERN(&whole));
        membership.spec = spec;
        membership.kind = JOB_ANNOTATED;
        membership.name = base->name;
        membership.key = base->key;
    }
    return INTERN(&membership);
}

millis owner_max_runtime(const struct owner *owner, const struct task *task, millis own)
{
    if (!owner->max_runtime)
        return own;
    millis spent =
        task->life->started && owner->started ? MAX(task->life->started - owner->started, 0) : 0;
    return MIN(MAX(owner->max_runtime - spent, SECOND), own ?: NEVER);
}

struct retries owner_retries(const struct owner_info *info)
{
    const struct retries unlimited = {.left = UNLIMITED_RETRIES};
    if (!info || !info->owner || !info->owner->backoff_limit || info->is_gone || info->is_contested)
        return unlimited;

    /* A tenant can edit a Job's pods into several gangs or queues. Those are never evicted
     * together, as a suspension requires, so a limit on retries would shield them for ever. */
    const struct task *first = NULL;
    bool is_one_job = true;
    bool are_lone = true;
    FOR_EACH_IN_SET (task, info->tasks) {
        if (task_state(task) != TASK_ACTIVE || !task->life->grant)
            continue;
        first = first ?: task;
        is_one_job &= task->job == first->job;
        are_lone &= task->job == task->uid && task->life->grant->queue == first->life->grant->queue;
    }
    if (!is_one_job && !are_lone)
        return unlimited;
    return (struct retries){MAX((int64_t)info->owner->backoff_limit - info->failed, 0),
                            !is_one_job};
}

int64_t owner_retries_for(const struct owner *owner, const struct task *task)
{
    uint32_t limit = owner->backoff_limit_per_index;
    return limit && task->ties->index_failures >= limit ? (int64_t)owner->backoff_limit + 1 : 1;
}

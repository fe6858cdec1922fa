/* The state and the order of tasks. */
#include "api/task.h"

enum task_state task_state(const struct task *task)
{
    /* A pod that is told to stop may exit with 0, which is no success. */
    if (task->life->deletion_began || task->life->evicted_at)
        return task_holds_room(task) ? TASK_LEAVING : TASK_GONE;
    if (task->phase == POD_SUCCEEDED)
        return TASK_SUCCEEDED;
    if (task->phase == POD_FAILED)
        return TASK_FAILED;
    if (task->node)
        return TASK_ACTIVE;
    if (task->gated)
        return TASK_GATED;
    return task_obstacle(task) ? TASK_BLOCKED : TASK_PENDING;
}

void task_seal(struct task *draft)
{
    SEAL(draft->life);
    SEAL(draft->wait);
    SEAL(draft->ties);
}

void task_set_membership(struct task *draft, const struct membership *membership)
{
    const struct membership *own = task_own_membership(draft);
    if (membership != draft->membership)
        ASSIGN(EDIT(draft->ties)->own_membership, membership == own ? NULL : own);
    HAND_OVER(draft->membership, membership);
}

struct task *task_replacement(const struct task *task)
{
    SHARED_AUTO atom uid = atom_printf("%s/replacement", task->uid);
    struct task *draft = SHARE(&(struct task){
        BLANK_TASK, .uid = uid, .namespace = task->namespace, .name = task->name,
        .labels = task->labels, .shape = task->shape, .membership = task->membership,
        .role = task->role, .job = task->job, .created = task->created,
        .max_runtime = task->max_runtime, .grace = task->grace, .priority = task->priority,
        .rank = task->rank, .is_leader = task->is_leader, .never_preempts = task->never_preempts,
        .endless = task->endless, .unevictable = task->unevictable});
    ASSIGN(EDIT(draft->ties)->mounts, task->ties->mounts);
    return draft;
}

int task_compare_seniority(const struct task *a, const struct task *b)
{
    if (a->uid == b->uid)
        return 0;
    return COMPARE(a->rank, b->rank)          ?: COMPARE(a->created, b->created)
           ?: atom_compare(a->name, b->name)  ?: atom_compare(a->uid, b->uid);
}

int task_compare(const struct task *a, const struct task *b)
{
    return COMPARE(b->priority, a->priority) ?: task_compare_seniority(a, b);
}

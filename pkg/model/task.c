/* The state and the order of tasks. */
#include "model/task.h"

enum task_state task_state(const struct task *task)
{
    /* A pod that is told to stop may exit with 0, which is no success. */
    if (task->deletion_began || task->evicted_at)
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

/* Keeps the sums by node and queue. */
#include "state/usage.h"

/* As in a job's `allocated`. */
static bool counts(const struct task *task)
{
    return task && task->grant && task_holds_room(task) && !task_is_releasing(task);
}

static bool is_unevictable(const struct task *task)
{
    return task->unevictable || task->grant->unevictable;
}

struct queue_usage_set usage_on(struct usage_index index, atom node)
{
    const struct node_usage *usage = usage_index_find(index, &(struct node_usage){.node = node});
    return usage ? usage->queues : (struct queue_usage_set){0};
}

static void book(struct usage_index *index, const struct task *task, int sign)
{
    SHARED_AUTO struct node_usage *node =
        SHARE(&(struct node_usage){.node = task->node, .queues = usage_on(*index, task->node)});
    /* With the old copy out of the way, its set can be edited in place. */
    usage_index_put(index, node);

    const struct queue_usage probe = {.queue = task->grant->queue};
    SHARED_AUTO struct queue_usage *queue =
        SHARE(queue_usage_set_find(node->queues, &probe) ?: &probe);
    resources_add(&queue->allocated, task->shape->request, sign);
    if (is_unevictable(task))
        resources_add(&queue->unevictable, task->shape->request, sign);
    (queue->allocated ? queue_usage_set_put : queue_usage_set_remove)(&node->queues, queue);
    if (SET_SIZE(node->queues) == 0)
        usage_index_remove(index, node);
}

void usage_replace(struct usage_index *index, const struct task *old, const struct task *task)
{
    if (counts(old) && counts(task) && old->node == task->node &&
        old->grant->queue == task->grant->queue && old->shape->request == task->shape->request &&
        is_unevictable(old) == is_unevictable(task))
        return;
    if (counts(old))
        book(index, old, -1);
    if (counts(task))
        book(index, task, 1);
}

const struct amount *appetites_get(struct appetite_set appetites, atom accelerator)
{
    const struct appetite *appetite =
        appetite_set_find(appetites, &(struct appetite){.accelerator = accelerator});
    return appetite ? appetite->requests : NULL;
}

void appetites_add(struct appetite_set *appetites, const struct amount *request, int sign)
{
    /* The work is quadratic in the number of resources. Only waiting pods are held to the limit, so
     * a pod that sets its own nodeName could have any number. */
    if (list_length(request) > SHAPE_MAX_ENTRIES)
        return;
    FOR_EACH (amount, request) {
        if (!resource_is_accelerator(amount->name))
            continue;
        SHARED_AUTO struct appetite *appetite = SHARE(&(struct appetite){
            .accelerator = amount->name, .requests = appetites_get(*appetites, amount->name)});
        resources_add(&appetite->requests, request, sign);
        (appetite->requests ? appetite_set_put : appetite_set_remove)(appetites, appetite);
    }
}

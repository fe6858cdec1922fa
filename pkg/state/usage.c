/* Keeps the sums by node and queue. */
#include "state/usage.h"

/* As in a job's `allocated` and `releasing`. */
static bool counts(const struct task *task)
{
    return task && task->life->grant && task_holds_room(task);
}

static bool is_unevictable(const struct task *task)
{
    return task->unevictable || task->life->grant->unevictable;
}

struct queue_usage_set usage_on(struct usage_index index, atom node)
{
    const struct node_usage *usage = usage_index_find(index, &(struct node_usage){.node = node});
    return usage ? usage->queues : (struct queue_usage_set){0};
}

static void book(struct usage_index *index, atom place, const struct queue_usage *term, int sign)
{
    SHARED_AUTO struct node_usage *node =
        SHARE(&(struct node_usage){.node = place, .queues = usage_on(*index, place)});
    /* With the old copy out of the way, its set can be edited in place. */
    usage_index_put(index, node);

    const struct queue_usage probe = {.queue = term->queue};
    SHARED_AUTO struct queue_usage *queue =
        SHARE(queue_usage_set_find(node->queues, &probe) ?: &probe);
    resources_add(&queue->allocated, term->allocated, sign);
    resources_add(&queue->releasing, term->releasing, sign);
    resources_add(&queue->unevictable, term->unevictable, sign);
    (queue->allocated || queue->releasing ? queue_usage_set_put
                                          : queue_usage_set_remove)(&node->queues, queue);
    if (SET_SIZE(node->queues) == 0)
        usage_index_remove(index, node);
}

static struct queue_usage usage_of(const struct task *task)
{
    const struct amount *request = task->shape->request;
    if (task_is_releasing(task))
        return (struct queue_usage){task->life->grant->queue, .releasing = request};
    return (struct queue_usage){task->life->grant->queue, request,
                                .unevictable = is_unevictable(task) ? request : NULL};
}

bool usage_is_same(const struct task *a, const struct task *b)
{
    if (!counts(a) || !counts(b))
        return counts(a) == counts(b);
    const struct queue_usage left = usage_of(a);
    const struct queue_usage right = usage_of(b);
    return a->node == b->node && memcmp(&left, &right, sizeof left) == 0;
}

void usage_add(struct usage_index *index, atom place, const struct task *task, int sign)
{
    if (!counts(task))
        return;
    const struct queue_usage term = usage_of(task);
    book(index, place, &term, sign);
}

void usage_merge(struct usage_index *index, atom place, struct queue_usage_set from)
{
    FOR_EACH_IN_SET (term, from)
        book(index, place, term, 1);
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

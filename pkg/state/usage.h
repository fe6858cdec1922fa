/* What each queue holds on each node, so that a share of some nodes costs no look at their pods.
 *
 * The sets are ordered by address. Take sums from them, never an order.
 */
#pragma once

#include "api/task.h"

struct queue_usage {
    atom queue;
    const struct amount *allocated;   /* never empty */
    const struct amount *unevictable; /* the part of it that a PriorityClass protects */
    PLAIN_DATA;
};

static inline int queue_usage_compare(const struct queue_usage *a, const struct queue_usage *b)
{
    return COMPARE((uintptr_t)a->queue, (uintptr_t)b->queue);
}

DEFINE_SET(queue_usage_set, struct queue_usage, queue_usage_compare);

struct node_usage {
    atom node;
    struct queue_usage_set queues; /* never empty */
    PLAIN_DATA;
};

static inline int node_usage_compare(const struct node_usage *a, const struct node_usage *b)
{
    return COMPARE((uintptr_t)a->node, (uintptr_t)b->node);
}

DEFINE_SET(usage_index, struct node_usage, node_usage_compare);

/* Counts `task` in the place of `old`. Either may be NULL. */
void usage_replace(struct usage_index *index, const struct task *old, const struct task *task);

/* Empty if we have nothing there. Borrowed until the index changes. */
struct queue_usage_set usage_on(struct usage_index index, atom node);

/* The summed requests of the tasks that use one accelerator. */
struct appetite {
    atom accelerator;
    const struct amount *requests;
    PLAIN_DATA;
};

static inline int appetite_compare(const struct appetite *a, const struct appetite *b)
{
    return COMPARE((uintptr_t)a->accelerator, (uintptr_t)b->accelerator);
}

DEFINE_SET(appetite_set, struct appetite, appetite_compare);

/* Adds a request to the appetites, or with -1 takes it out. */
void appetites_add(struct appetite_set *appetites, const struct amount *request, int sign);

/* Borrowed until they change. */
const struct amount *appetites_get(struct appetite_set appetites, atom accelerator);

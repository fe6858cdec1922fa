/* The pods on nodes, by a key of an allocator's choosing, so that a rule costs what it matches and
 * not what runs. Keys are ordered by address, so take no order from them. */
#pragma once

#include "state/allocator.h"

struct occupant {
    const struct task *task;
    PLAIN_DATA;
    enum task_status status;
};

static inline int occupant_compare(const struct occupant *a, const struct occupant *b)
{
    return task_compare(a->task, b->task);
}

DEFINE_SET(occupant_set, struct occupant, occupant_compare);

/* A pod that is being released is in the way now, but not in the future. */
static inline bool occupant_counts_in(const struct occupant *occupant, enum view view)
{
    return view == VIEW_NOW || occupant->status != STATUS_RELEASING;
}

struct bucket {
    atom key;
    atom node;
    struct occupant_set occupants; /* never empty */
    PLAIN_DATA;
};

static inline int bucket_compare(const struct bucket *a, const struct bucket *b)
{
    int order = COMPARE((uintptr_t)a->key, (uintptr_t)b->key);
    return order ?: COMPARE((uintptr_t)a->node, (uintptr_t)b->node);
}

DEFINE_SET(pod_index, struct bucket, bucket_compare);

/* `key` and `node` may each be NULL. The set is borrowed until the index changes. */
void pod_index_update(struct pod_index *index, atom key, atom node,
                      const struct allocation *allocation, int sign);
struct occupant_set pod_index_get(struct pod_index index, atom key, atom node);

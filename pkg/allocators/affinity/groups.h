/* Counts by node of the pods that affinity and spread rules cannot tell apart. A rule is matched
 * once against such an affinity group, so 10,000 replicas on 100 nodes cost 100 steps.
 *
 * Every set here is ordered by address. Take counts from them, never an order.
 */
#pragma once

#include "allocators/affinity/terms.h"
#include "api/task.h"
#include "state/allocator.h"

/* How a pod is on its node. */
enum presence {
    PRESENCE_STAYING,
    PRESENCE_PIPELINED, /* waits for pods to leave the node */
    PRESENCE_VICTIM,    /* will be evicted, and is not terminating yet */
    PRESENCE_TERMINATING,
    PRESENCE_STUCK, /* terminating, with no end in sight */
    PRESENCE_COUNT,
};

BEGIN_INTERNED

/* What a group's pods share: a namespace and some labels, or else one affinity term. */
struct trait {
    atom namespace;
    const struct label *labels;
    const struct pod_term *term; /* interned alone, so its address stands for it */
    PLAIN_DATA;
};

END_INTERNED

struct headcount {
    atom node;
    PLAIN_DATA;
    int32_t pods[PRESENCE_COUNT];
};

static inline int headcount_compare(const struct headcount *a, const struct headcount *b)
{
    return COMPARE((uintptr_t)a->node, (uintptr_t)b->node);
}

DEFINE_SET(headcount_set, struct headcount, headcount_compare);

struct affinity_group {
    const struct trait *trait;
    struct headcount_set nodes; /* never empty */
    PLAIN_DATA;
};

static inline int affinity_group_compare(const struct affinity_group *a,
                                         const struct affinity_group *b)
{
    return COMPARE((uintptr_t)a->trait, (uintptr_t)b->trait);
}

static inline int trait_compare(const struct trait *a, const struct trait *b)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

DEFINE_SET(affinity_group_set, struct affinity_group, affinity_group_compare);
DEFINE_SET(trait_set, struct trait, trait_compare);

/* The traits that are filed under one mark. */
struct posting {
    atom key;
    atom value;
    struct trait_set traits; /* never empty */
    PLAIN_DATA;
};

static inline int posting_compare(const struct posting *a, const struct posting *b)
{
    int order = COMPARE((uintptr_t)a->key, (uintptr_t)b->key);
    return order ?: COMPARE((uintptr_t)a->value, (uintptr_t)b->value);
}

DEFINE_SET(trait_index, struct posting, posting_compare);

/* A shared value. Zeroed, it is empty. */
struct affinity_groups {
    struct affinity_group_set all;
    struct trait_index by_label; /* under each of their marks */
    struct trait_index by_term;  /* under one mark of the term's query */
    const atom *label_keys;      /* those that some rule reads; groups differ only in these */
    PLAIN_DATA;
    bool has_every_pod; /* once some pod has asked about others; until then only terms count */
};

enum presence presence_of(const struct allocation *allocation);

/* Returns a new reference to the trait of the pods that have this term. */
const struct trait *trait_of_term(const struct pod_term *term);

void affinity_groups_update(struct affinity_groups *affinity_groups,
                            const struct allocation *allocation, atom node, int sign);

/* Makes affinity groups differ by the labels that the shape's rules read. If that is a change, it
 * empties them and returns true, and every pod must be counted again. */
MUST_USE bool affinity_groups_prepare_for(struct affinity_groups *affinity_groups,
                                          const struct shape *shape);

/* Both are empty if there are none, and borrowed until the affinity groups change. */
struct headcount_set affinity_groups_nodes(const struct affinity_groups *affinity_groups,
                                           const struct trait *trait);
struct trait_set trait_index_get(struct trait_index index, struct mark mark);

/* The query's mark under which the index has least. */
struct mark trait_index_rarest(struct trait_index index, const struct pod_query *query);

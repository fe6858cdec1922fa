/* Indexes of the tasks that hold room, for the rules by which one pod affects another. A rule then
 * costs what it matches, not what runs. The cache keeps one census and each session edits a copy,
 * so decided and tentative placements count exactly as observed ones do.
 *
 * Buckets are ordered by address. Take counts from them, never an order.
 */
#pragma once

#include "allocators/affinity/groups.h"
#include "state/usage.h"

struct bucket {
    atom key;
    atom value;
    struct task_set tasks; /* never empty */
    PLAIN_DATA;
};

static inline int bucket_compare(const struct bucket *a, const struct bucket *b)
{
    int order = COMPARE((uintptr_t)a->key, (uintptr_t)b->key);
    return order ?: COMPARE((uintptr_t)a->value, (uintptr_t)b->value);
}

DEFINE_SET(task_index, struct bucket, bucket_compare);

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

/* A shared value, so SHARE() copies it in O(1). */
struct census {
    struct task_index by_port;  /* key: the port; value: the node */
    struct task_index by_mount; /* key: a claim; or else, value: the node */
    struct task_index by_pin;   /* value: the node */
    struct task_set counted;    /* the tasks in `cohorts`, as they were counted */
    struct cohorts cohorts;
    const atom *label_keys; /* those that some rule has read, by which cohorts differ */
    struct appetite_set appetites;
    struct usage_index usage; /* a session leaves it as it is */
    PLAIN_DATA;
    bool knows_everyone; /* once some pod has asked about others; until then only terms count */
    bool knows_pins;     /* once some node has reported NUMA zones */
};

/* Whether any index would list the task. */
bool census_concerns(const struct census *census, const struct task *task);

/* The task must have a node. Adding a task again replaces it. */
void census_add(struct census *census, const struct task *task);
void census_remove(struct census *census, const struct task *task);

/* Starts the indexes that the shape's rules will need. If that is true, every task that holds
 * room must be added again. */
MUST_USE bool census_prepare_for(struct census *census, const struct shape *shape);

/* Empty if there is no such bucket. Borrowed until the index changes. */
struct task_set task_index_get(struct task_index index, atom key, atom value);

static inline struct task_set census_pinned_on(const struct census *census, atom node)
{
    return task_index_get(census->by_pin, NULL, node);
}

/* Adds a request to the appetites, or with -1 takes it out. A session leaves them as they are. */
void census_weigh(struct census *census, const struct amount *request, int sign);

/* Borrowed until they change. */
const struct amount *census_appetite(const struct census *census, atom accelerator);

/* Whether a task that is listed on `node` has a port that clashes with one of the shape's.
 * `leaving_counts` says whether tasks that are about to go are still in the way. */
bool census_port_is_taken(const struct census *census, const struct shape *shape, atom node,
                          bool leaving_counts);

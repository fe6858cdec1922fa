/* Indexes of the tasks that hold room, for the rules by which one pod affects another. A rule then
 * costs what it matches, not what runs. The cache keeps one census and each session edits a copy,
 * so decided and tentative placements count exactly as observed ones do.
 *
 * Buckets are ordered by address. Take counts from them, never an order.
 */
#pragma once

#include "model/task.h"

struct bucket {
    atom key;
    atom value;
    const struct pod_query *query;
    struct task_set tasks; /* never empty */
    PLAIN_DATA;
};

static inline int bucket_compare(const struct bucket *a, const struct bucket *b)
{
    int order = COMPARE((uintptr_t)a->key, (uintptr_t)b->key);
    order = order ?: COMPARE((uintptr_t)a->value, (uintptr_t)b->value);
    return order ?: COMPARE((uintptr_t)a->query, (uintptr_t)b->query);
}

DEFINE_SET(task_index, struct bucket, bucket_compare);

/* A shared value, so SHARE() copies it in O(1). */
struct census {
    struct task_index by_port;      /* key: the port; value: the node */
    struct task_index by_term;      /* query: of a term of theirs; key and value: its anchor */
    struct task_index by_namespace; /* key; kept only once some pod has asked about others */
    struct task_index by_label;     /* key and value; only for `label_keys` */
    const atom *label_keys;
    PLAIN_DATA;
    bool knows_everyone; /* `by_namespace` is kept */
};

/* Whether any index would list the task. */
bool census_concerns(const struct census *census, const struct task *task);

/* The task must have a node. Adding it again changes nothing. */
void census_add(struct census *census, const struct task *task);
void census_remove(struct census *census, const struct task *task);

/* Starts the indexes that the shape's rules will need. If that is true, every task that holds
 * room must be added again. */
MUST_USE bool census_prepare_for(struct census *census, const struct shape *shape);

/* Empty if there is no such bucket. Borrowed until the index changes. */
struct task_set task_index_get(struct task_index index, atom key, atom value);

/* A label that every pod matching the query has, or NULL. */
const struct requirement *pod_query_anchor(const struct pod_query *query);

/* Whether a task that is listed on `node` has a port that clashes with one of the shape's.
 * `leaving_counts` says whether tasks that are about to go are still in the way. */
bool census_port_is_taken(const struct census *census, const struct shape *shape, atom node,
                          bool leaving_counts);

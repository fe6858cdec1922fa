/* The tree of queues. A queue that cannot be placed in it hangs from the root, with a problem. */
#pragma once

#include "framework/session.h"

/* What waiting pods ask for, of those that may use the same nodes. */
struct demand {
    const struct node_set *nodes;
    total *amounts;
};

struct demands {
    struct demand *items;
    size_t count;
    size_t capacity;
};

/* A queue's place in the tree, and what it uses. Only leaves have jobs: a queue with both jobs and
 * children has one more child, of its own name, for the jobs. */
struct queue_info {
    uint32_t index;
    atom name;                     /* NULL for the root */
    const struct queue *object;    /* NULL if it has no object */
    const struct queue_spec *spec; /* never NULL */
    const struct queue_jobs *jobs; /* NULL if it has none */
    struct queue_info *parent;
    VECTOR(struct queue_info *) children;
    VECTOR(struct job_info *) waiting;    /* the valid jobs that have been opened */
    struct demands demand;                /* of all its own waiting jobs that could run */
    const struct reason *problem;         /* for the condition Invalid */
    bool is_detached;                     /* the problem leaves its limits unknown */
    total *unevictable;                   /* what its own jobs hold that cannot go whole */
    struct reservation_info *reservation; /* in its capability; the root's is that on nodes */

    /* All of these include the queues below. */
    total *used[PLACEMENT_VIEWS];
    total *capability; /* NULL if it has none; else UNLIMITED where it names none */
    total *reserved;   /* for the owners whose reservations are in force */
    total *guarantee;  /* these two are NULL unless a plugin works them out */
    total *deserved;
};

static inline total queue_guarantee(const struct queue_info *queue, uint32_t column)
{
    return queue->guarantee ? queue->guarantee[column] : 0;
}

static inline total queue_limit(const struct queue_info *queue, uint32_t column)
{
    return queue->capability ? queue->capability[column] : UNLIMITED;
}

/* A queue counts as below itself. */
static inline bool queue_is_below(const struct queue_info *queue, const struct queue_info *ancestor)
{
    while (queue && queue != ancestor)
        queue = queue->parent;
    return queue != NULL;
}

/* Whether it or a queue above it has a capability. */
static inline bool queue_is_capped(const struct queue_info *queue)
{
    while (queue && !queue->spec->capability)
        queue = queue->parent;
    return queue != NULL;
}

struct queue_list {
    struct queue_info **items;
    size_t count;
    size_t capacity;
};

void queues_open(struct session *session);

struct queue_info *session_root(const struct session *session);

/* Parents come before their children, in the order of `index`. */
struct queue_list session_queues(const struct session *session);

/* The queue that has the jobs of that queue, or NULL. */
struct queue_info *session_leaf(const struct session *session, atom name);

/* The leaf that one of our jobs is charged to. */
static inline struct queue_info *queue_info_of(const struct session *session, const struct job *job)
{
    return session_leaf(session, job->queue);
}

/* A queue above `victim_queue` but not above `preemptor` that permits no reclaim, or NULL. */
static inline const struct queue_info *queue_shield(const struct queue_info *victim_queue,
                                                    const struct queue_info *preemptor)
{
    for (; !queue_is_below(preemptor, victim_queue); victim_queue = victim_queue->parent)
        if (!victim_queue->spec->reclaimable)
            return victim_queue;
    return NULL;
}

/* False for a leaf that has nothing to lose, and for any other queue. */
static inline bool queue_may_have_victims(const struct session *session,
                                          const struct queue_info *queue)
{
    for (uint32_t column = 0; queue->jobs && column < session_column_count(session); column++)
        if (queue->used[VIEW_FUTURE][column] > 0)
            return true;
    return false;
}

/* Why the job's queue does not take it, as a new reference, or NULL. */
const struct reason *queue_refusal(const struct session *session, const struct queue_info *queue,
                                   const struct job *job);

/* Reports each queue as the snapshot shows it. */
void queues_report(struct session *session, struct plan *plan);

/* Of the jobs that run in that leaf, but for sound ones that opt out; INT64_MAX for none. */
int64_t queue_lowest_priority(const struct queue_info *queue);

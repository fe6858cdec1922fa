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
struct account {
    uint32_t index;
    atom name;                     /* NULL for the root */
    const struct queue *queue;     /* NULL if it has no object */
    const struct queue_spec *spec; /* never NULL */
    const struct queue_jobs *jobs; /* NULL if it has none */
    struct account *parent;
    VECTOR(struct account *) children;
    struct jobs_in_order awake;           /* its waiting jobs, without the dormant ones */
    VECTOR(struct gang *) waiting;        /* the valid among those, in that order */
    struct demands demand;                /* of all its own waiting jobs that could run */
    const struct reason *problem;         /* for the condition Invalid */
    bool is_detached;                     /* the problem leaves its limits unknown */
    total *unevictable;                   /* what its own jobs hold that cannot go whole */
    struct reservation_info *reservation; /* in its capability; the root's is that on nodes */

    /* All of these include the queues below. */
    total *used[PLACEMENT_VIEWS];
    total *capability; /* NULL if it has none; else UNLIMITED where it names none */
    total *reserved;   /* for the holders whose reservations are in force */
    total *guarantee;  /* these two are NULL unless a plugin works them out */
    total *deserved;
};

static inline total account_guarantee(const struct account *account, uint32_t column)
{
    return account->guarantee ? account->guarantee[column] : 0;
}

static inline total account_limit(const struct account *account, uint32_t column)
{
    return account->capability ? account->capability[column] : UNLIMITED;
}

/* Or is the same. */
static inline bool account_is_below(const struct account *account, const struct account *ancestor)
{
    while (account && account != ancestor)
        account = account->parent;
    return account != NULL;
}

/* Whether it or a queue above it has a capability. */
static inline bool account_is_capped(const struct account *account)
{
    while (account && !account->spec->capability)
        account = account->parent;
    return account != NULL;
}

struct accounts {
    struct account **items;
    size_t count;
    size_t capacity;
};

void accounts_open(struct session *session);

struct account *session_root(const struct session *session);

/* Parents come before their children, in the order of `index`. */
struct accounts session_accounts(const struct session *session);

/* The account that has the jobs of that queue, or NULL. */
struct account *session_leaf(const struct session *session, atom name);

/* The leaf that one of our jobs is charged to. */
static inline struct account *account_of_job(const struct session *session, const struct job *job)
{
    return session_leaf(session, job->queue);
}

/* A queue that lies above `donor` but not above `gainer` and permits no reclaim, or NULL. */
static inline const struct account *account_shield(const struct account *donor,
                                                   const struct account *gainer)
{
    for (; !account_is_below(gainer, donor); donor = donor->parent)
        if (!donor->spec->reclaimable)
            return donor;
    return NULL;
}

/* False for a leaf that has nothing to lose, and for any other queue. */
static inline bool account_may_hold_room(const struct session *session,
                                         const struct account *account)
{
    for (uint32_t column = 0; account->jobs && column < session_column_count(session); column++)
        if (account->used[VIEW_FUTURE][column] > 0)
            return true;
    return false;
}

/* Why the job's queue does not take it, as a new reference, or NULL. */
const struct reason *account_refusal(const struct session *session, const struct account *account,
                                     const struct job *job);

/* Reports each queue as the snapshot shows it. */
void accounts_report(struct session *session, struct plan *plan);

/* Of the jobs that run in that leaf, but for sound ones that opt out; INT64_MAX if there is none.
 */
int64_t account_lowest_priority(const struct account *account);

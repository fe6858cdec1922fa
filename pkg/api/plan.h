/* What a session decided. Nothing in a plan has happened yet: the cache takes or drops each
 * decision whole. */
#pragma once

#include "api/drain.h"
#include "api/job.h"
#include "api/move.h"
#include "api/queue.h"
#include "base/arena.h"

enum cause {
    CAUSE_PREEMPT,
    CAUSE_RECLAIM,
    CAUSE_RELEASE, /* of a broken gang */
    CAUSE_CANCEL,
    CAUSE_OVERRUN,      /* of a backfilled pod, which delays a reservation */
    CAUSE_RELEASE_PART, /* what is left of an elastic part */
    CAUSE_MOVE,         /* to a place that is held for it */
    CAUSE_COUNT,
};

static inline const char *cause_name(enum cause cause)
{
    static const char *const names[CAUSE_COUNT] = {"preempt",  "reclaim",      "release", "cancel",
                                                   "overstay", "release-part", "move"};
    return names[cause];
}

/* What an allocator has chosen for one of a pod's claims. It is written to the cluster before the
 * pod is bound, once for all the pods that share the claim. */
struct choice {
    atom key; /* tells the claim from all others */
    atom name;
    atom version; /* of the object that is written; the write is conditional on it */
    const struct amount *surcharge; /* what it costs the queue beyond the pod's request */
    /* Each allocator that chooses has a field, and sets only that. */
    const struct assumed_volume *assumed_volume;
    const struct assumed_devices *assumed_devices;
    PLAIN_DATA;
    unsigned allocator;           /* its index in the state */
    enum reason_code when_failed; /* takes `name`, and a cause */
    enum reason_code when_broken; /* the cause, if the cluster has overtaken the choice */
    bool has_steps;               /* it takes a write for each version, until it is shown */
};

struct placement {
    const struct task *task;
    const struct node *node;
    const struct choice *choices; /* of a bind */
};

struct victim {
    const struct task *task;
    const struct job *job;
    enum cause cause;
    bool overrides_pdb;
};

struct decision {
    const struct job *job; /* as the session saw it */
    VECTOR(struct placement) binds;
    VECTOR(struct placement)
    nominations; /* with `renominate`, all that the job has */
    VECTOR(struct victim)
    victims;                                 /* in order of eviction; its own, if it restarts */
    VECTOR(const struct held_place *) moves; /* for the victims that are moved */
    const struct reason *reason;             /* why the rest of it waits, or NULL */
    struct excess excess;
    const struct reservation *reservation; /* replaces the job's */
    bool is_backfill;     /* the binds go into room that is reserved for another job */
    bool is_beyond_share; /* the binds end a reservation, and take the queue above its deserved */
    bool renominate;
    bool yields; /* its nominated nodes go to another job */
    bool admit;
};

struct queue_report {
    atom name;
    const struct queue_status *status;
};

/* The arena keeps everything that the plan points to. A zeroed plan is empty. */
struct plan {
    struct arena arena;
    VECTOR(struct decision) decisions; /* a later one may rely on an earlier one */
    VECTOR(struct queue_report) queues;
    VECTOR(struct drain) drains; /* only `queue` and `idleness` */
    bool has_reservations;
    bool defers_reasons; /* some job is to hear its new one in a later session */
    millis wake_at;      /* when time alone would give another plan; 0 for never */
};

static inline void plan_clear(struct plan *plan)
{
    arena_clear(&plan->arena);
    *plan = (struct plan){0};
}

/* The three ways out to the cluster: Binder, Evictor and Reporter. The scheduler implements them
 * over REST, and tests and simulations over a model.
 *
 * Each call starts one write, which the implementation ends with exactly one write_finish(), at
 * once or later, on the same thread. Arguments stay valid until then.
 */
#pragma once

#include "cache/orders.h"

struct write;

enum outcome {
    OUTCOME_DONE,      /* also: the pod was on that node already; the Event exists already */
    OUTCOME_STALE,     /* the object is gone, was replaced or has a newer version */
    OUTCOME_REFUSED,   /* not carried out, and a repeat would fare no better */
    OUTCOME_THROTTLED, /* not carried out; try again after `retry_after` */
    OUTCOME_UNKNOWN,   /* it may still take effect */
};

enum {
    OUTCOME_COUNT = OUTCOME_UNKNOWN + 1
};

static inline const char *outcome_name(enum outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"done", "stale", "refused", "throttled",
                                                     "unknown"};
    return names[outcome];
}

/* `message` is borrowed, and says why for every outcome but the first. */
void write_finish(struct write *write, enum outcome outcome, const char *message,
                  millis retry_after);

struct binder {
    /* Binds the pod, and no namesake, to `task->node`, with its run note if it has one. */
    void (*bind)(struct binder *self, struct write *write, const struct task *task);
    /* Reserves the chosen volume for the claim, names the claim's node, or takes the next step for
     * its devices, on condition that the object still has that version. */
    void (*bind_claim)(struct binder *self, struct write *write, const struct choice *choice);
    /* Reads the pod's controller. OUTCOME_STALE says that it does not exist. */
    void (*find_owner)(struct binder *self, struct write *write, const struct task *task);
};

struct evictor {
    /* Through the Eviction API. A disruption budget's "no" is OUTCOME_REFUSED. */
    void (*evict)(struct evictor *self, struct write *write, const struct eviction *eviction,
                  bool dry_run);
    /* Sets DisruptionTarget, as the Eviction API would. For a release, `task->released` shows it.
     */
    void (*mark)(struct evictor *self, struct write *write, const struct eviction *eviction);
    /* Deletes the pod, whatever its budgets say. */
    void (*delete)(struct evictor *self, struct write *write, const struct eviction *eviction);
    /* Suspends a Job that is not suspended, and labels it with `job->suspension`. */
    void (*suspend)(struct evictor *self, struct write *write, const struct owner *job);
    /* These two are on condition that the Job still has that label. The first clears its start
     * time, and the second takes the suspension back. */
    void (*reset_start)(struct evictor *self, struct write *write, const struct owner *job);
    void (*resume)(struct evictor *self, struct write *write, const struct owner *job);
};

/* A shared value. Exactly one of the first four is set. */
struct event {
    const struct node *node;
    const struct task *task;
    const struct group *group;
    const struct queue *queue;
    atom note;        /* at most 1,000 bytes */
    atom evicted_job; /* its name; NULL unless this tells of an eviction */
    PLAIN_DATA;
    const char *reason; /* these two are static */
    const char *action;
    millis at;
    bool warning;
};

/* Of what it is about. A node's name stands for its UID, as in the kubelet's Events. */
static inline atom event_subject_uid(const struct event *event)
{
    return event->task    ? event->task->uid
           : event->group ? event->group->uid
           : event->queue ? event->queue->uid
                          : event->node->name;
}

/* Status is written on condition that the object still has the version that is passed. */
struct reporter {
    /* Sets PodScheduled=False from `condition`, and sets or clears the nomination. */
    void (*report_task)(struct reporter *self, struct write *write, const struct task *task,
                        const struct condition *condition);
    /* Sets only the task's nomination, whatever the pod's version. */
    void (*nominate)(struct reporter *self, struct write *write, const struct task *task);
    /* Writes the task's grant, whatever the pod's version. */
    void (*report_grant)(struct reporter *self, struct write *write, const struct task *task);
    /* These two finish as OUTCOME_STALE without a request if the object shows as much of `status`
     * as its dialect can. */
    void (*report_group)(struct reporter *self, struct write *write, const struct group *group,
                         const struct group_status *status);
    void (*report_queue)(struct reporter *self, struct write *write, const struct queue *queue,
                         const struct queue_status *status);
    /* An Event equal to an earlier one but for its time is not created again. NULL if Events
     * are not wanted. */
    void (*record_event)(struct reporter *self, struct write *write, const struct event *event);
};

struct writers {
    struct binder *binder;
    struct evictor *evictor;
    struct reporter *reporter;
};

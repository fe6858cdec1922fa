/* Keeps evictions from failing a Job.
 *
 * The Job controller counts every pod that somebody else deletes as a failure, but none that it
 * deletes for a suspension. So a Job that loses all its pods is suspended, and resumed once its
 * controller has acted. The suspension carries a label, by which any later process resumes it.
 */
#pragma once

#include "store/tasks.h"

struct suspensions {
    struct task_listener listener;
    struct transaction *transaction;
    struct task_store *tasks;
    struct owner_store *owners;
    struct outbox *outbox;
    GHashTable *by_job; /* by its UID */
    millis due;
};

/* Becomes the listener of `tasks`. */
void suspensions_init(struct suspensions *suspensions, struct task_store *tasks,
                      struct outbox *outbox);
void suspensions_clear(struct suspensions *suspensions);

/* Whether each Job that the decision takes from loses all its pods, or has the retries. */
bool suspensions_allow(const struct suspensions *suspensions, const struct decision *decision);

/* Says of each eviction whether its Job is suspended for it. The list owns references. */
void suspensions_choose(struct suspensions *suspensions, struct eviction *evictions, size_t count);

/* A suspension deletes the Job's pending pods too, so `blocks_pods` keeps them from being
 * scheduled. That drafts their jobs, so it must be false while jobs are being settled. */
void suspensions_begin(struct suspensions *suspensions, const struct owner *job, bool blocks_pods);
void suspensions_spare(struct suspensions *suspensions, const struct eviction *eviction);

/* `job` is NULL if it is gone. */
void suspensions_observe(struct suspensions *suspensions, atom uid, const struct owner *job);

/* Takes over those of earlier processes. */
void suspensions_adopt(struct suspensions *suspensions);

/* Gives up on those that are due. */
void suspensions_review(struct suspensions *suspensions);

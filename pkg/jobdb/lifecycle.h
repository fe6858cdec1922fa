/* The state machine of jobs and runs.
 *
 *     Queued ── lease ──► Running ──► Succeeded
 *        ▲ ◄─── return ─────┘ │
 *        └───────────┬────────┘
 *                    ▼
 *            Failed, Cancelled
 *
 * A finished job never moves again. New pods open a new job under the same id, unless it is shut.
 * The state follows from the tasks, the spec and the time, so a restart arrives at the same one.
 */
#pragma once

#include "api/plan.h"

#include "base/clock.h"

/* Like the clock, it is injected, so that tests and simulations can replay them. */
struct id_source {
    atom (*next)(struct id_source *self); /* returns a new reference */
};

struct moment {
    millis now;
    millis repair_timeout; /* --gang-repair-timeout */
};

/* An order to delete all of a job's active tasks. */
struct teardown {
    const struct reason *why; /* a new reference; NULL if there is no such order */
    enum cause cause;
};

/* Forgets all but the tasks, and recalls what the group's status remembers. For a job that is seen
 * for the first time, or whose PodGroup is another one than before. */
void lifecycle_restore(struct job *draft, struct moment moment);

/* Opens a run for a queued job whose first tasks are about to be assumed. */
void lifecycle_start_run(struct job *draft, struct id_source *ids, struct moment moment);

/* Counts a release that a session has decided. The job does not back off. */
void lifecycle_release(struct job *draft);

/* Notes that an assumed task will not be bound after all. */
void lifecycle_lose_bind(struct job *draft);

/* Brings the state into line with the tasks. `was_idle` says that the job had no unbound task
 * before the changes at hand. After a teardown, the caller marks the tasks and calls this again. */
MUST_USE struct teardown lifecycle_advance(struct job *draft, bool was_idle, struct moment moment);

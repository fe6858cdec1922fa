/* Carries out what the cache wants written: in order of rank, many at once, and again where an
 * outcome calls for it. It has no thread and no I/O of its own, and belongs to one thread. */
#pragma once

#include "dispatch/writers.h"
#include "store/outbox.h"

struct dispatch;

/* Borrows all three. */
struct dispatch *dispatch_new(struct cache *cache, struct writers writers, struct clock *clock);

/* Writes that are still open must never finish afterwards. Accepts NULL. */
void dispatch_free(struct dispatch *dispatch);

/* Acts on the writes that have finished, and starts those that can start. Returns when to call it
 * again, or NEVER; a finished write and the cache's waker each call for an earlier step. */
millis dispatch_step(struct dispatch *dispatch);

/* Prepares for a stop: takes nothing more from the cache, and begins no further job's binds or
 * evictions. Later steps finish the jobs that were begun. */
void dispatch_wind_down(struct dispatch *dispatch);

/* Whether a bind or an eviction is queued, open, or resting before another try. */
bool dispatch_has_orders(const struct dispatch *dispatch);

enum rank {
    RANK_ORDER, /* binds, and all that a clearance takes */
    RANK_STATUS,
    RANK_EVENT,
    RANK_COUNT,
};

struct dispatch_figures {
    size_t unfinished[RANK_COUNT]; /* writes that are queued or open */
    size_t resting;                /* those that wait for another try */
    uint64_t dropped_events;
};

struct dispatch_figures dispatch_figures(const struct dispatch *dispatch);

enum write_kind {
    WRITE_BIND,
    WRITE_CLAIM,    /* a volume or a node for a claim */
    WRITE_REHEARSE, /* an eviction that the API server only checks */
    WRITE_NOMINATE,
    WRITE_EVICT,
    WRITE_MARK,
    WRITE_DELETE,
    WRITE_SUSPEND,
    WRITE_RESUME,
    WRITE_FIND_OWNER, /* a read */
    WRITE_REPORT,
    WRITE_ANNOUNCE, /* an Event */
    WRITE_KIND_COUNT,
};

static inline const char *write_kind_name(enum write_kind kind)
{
    static const char *const names[WRITE_KIND_COUNT] = {
        "bind",   "claim",   "rehearse", "nominate",   "evict",  "mark",
        "delete", "suspend", "resume",   "find_owner", "report", "announce"};
    return names[kind];
}

/* One try at a write, after it has finished. All is borrowed for the call that takes it. */
struct attempt {
    enum write_kind kind;
    enum outcome outcome;
    const char *message; /* NULL if it is done */
    /* What it was about: exactly one of these four. */
    const struct task *task;
    const struct owner *owner;
    const struct group *group;
    const struct queue *queue;
    const char *detail; /* the node, the ground for an eviction, why it waits; or NULL */
};

/* Hears of every attempt, for logs and metrics. */
struct witness {
    void (*see)(struct witness *self, const struct attempt *attempt);
};

/* Borrows the witness. */
void dispatch_set_witness(struct dispatch *dispatch, struct witness *witness);

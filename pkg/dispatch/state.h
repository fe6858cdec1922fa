/* The inside of dispatch, shared by its files.
 *
 * A write is always in one line: queued in its lane, open, finished, or resting before another
 * try. dispatch.c moves it between them, and its type says how it is sent and what its outcome
 * means. Throttling never reaches a type.
 */
#pragma once

#include "dispatch/dispatch.h"
#include "dispatch/window.h"

struct write_type {
    enum write_kind kind;
    enum rank rank;
    /* Calls one of the writers. */
    void (*send)(struct dispatch *dispatch, struct write *write);
    /* Fills in the subject and the detail. */
    void (*describe)(const struct write *write, struct attempt *attempt);
    /* The write is freed afterwards, unless this calls write_retry() or write_rest(). */
    void (*end)(struct dispatch *dispatch, struct write *write);
    /* If set, it is called after a rest, and the write is freed instead of sent again. */
    void (*expire)(struct dispatch *dispatch, struct write *write);
};

struct write {
    GList link; /* in `line` */
    GQueue *line;
    struct dispatch *dispatch;
    const struct write_type *type;
    union { /* one reference, or NULL */
        const void *subject;
        const struct task *task;
        const struct claim_order *claim_order;
        const struct owner *owner;
        const struct report *report;
        const struct event *event;
    };
    struct sweep *sweep;
    char *message;
    union {
        millis retry_after; /* once it has finished */
        millis due;         /* while it rests */
    };
    uint32_t index; /* in the sweep's clearance */
    uint32_t ticket;
    uint32_t retries;
    enum outcome outcome;
};

/* Where a write joins its lane. Each place is first in, first out. */
enum place {
    PLACE_AHEAD,
    PLACE_LAST,
    PLACE_COUNT,
};

struct lane {
    GQueue queued[PLACE_COUNT];
    struct window window;
};

struct dispatch {
    struct cache *cache;
    struct writers writers;
    struct clock *clock;
    struct witness *witness;
    millis now; /* read once for each pass of a step */
    bool winding_down;

    struct lane lanes[RANK_COUNT];
    GQueue open;
    GQueue finished;
    GQueue resting; /* by `due` */

    atom last_bound_job;
    GQueue sweeps;
    GHashTable *unsent_events; /* the writes, by subject and reason */
    uint64_t dropped_events;
};

/* dispatch.c */
/* Copies the draft, whose reference it takes over, and queues the copy. */
struct write *write_queue(struct dispatch *dispatch, struct write draft, enum place place);
/* For a write that is not open. */
void write_free(struct write *write);
void write_rest(struct write *write, millis span);
/* Rests for a time that doubles with each retry. */
void write_retry(struct write *write);

/* binds.c */
void binds_queue(struct dispatch *dispatch, const struct task *task);
void binds_wind_down(struct dispatch *dispatch);

/* claims.c */
void claims_queue(struct dispatch *dispatch, const struct claim_order *order);

/* clearances.c */
void clearances_begin(struct dispatch *dispatch, const struct clearance *clearance);
void clearances_clear(struct dispatch *dispatch);

/* owners.c */
void owners_queue_search(struct dispatch *dispatch, const struct task *orphan);
void owners_queue_resumption(struct dispatch *dispatch, const struct owner *job);

/* reports.c. Queues the next report; if there is none, returns false and when to ask again. */
bool reports_queue_next(struct dispatch *dispatch, millis *due);

/* events.c */
GHashTable *events_table_new(void);
void events_announce_bind(struct dispatch *dispatch, const struct task *task);
void events_announce_eviction(struct dispatch *dispatch, const struct eviction *eviction);
void events_announce_report(struct dispatch *dispatch, const struct report *report);
void events_announce_notice(struct dispatch *dispatch, const struct notice *notice);

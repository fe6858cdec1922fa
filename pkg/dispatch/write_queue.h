/* Sends writes in order of rank, many at once, and hands each outcome to the write's type.
 *
 * A write is always in one list: queued in its lane, open, finished, or backing off before another
 * try. Throttling is handled here, and never reaches a type.
 */
#pragma once

#include "dispatch/attempt.h"
#include "dispatch/window.h"

struct write_type {
    enum write_kind kind;
    enum rank rank;
    /* Calls one of the writers. */
    void (*send)(struct write *write);
    /* Fills in the subject and the detail. */
    void (*describe)(const struct write *write, struct attempt *attempt);
    /* The write is freed afterwards, unless this calls write_retry() or write_back_off(). */
    void (*end)(struct write *write);
    /* If set, it is called after a backoff, and the write is freed instead of sent again. */
    void (*expire)(struct write *write);
};

struct write {
    GList link; /* in `list` */
    GQueue *list;
    struct write_queue *queue;
    const struct write_type *type;
    union { /* one reference, or NULL */
        const void *subject;
        const struct task *task;
        const struct claim_order *claim_order;
        const struct owner *owner;
        const struct report *report;
        const struct event *event;
    };
    union { /* borrowed: the component that its type belongs to, if that needs one */
        struct bind_writes *binds;
        struct batch_progress *progress;
        struct events *events;
    };
    char *message;
    union {
        millis since;       /* until it is sent, for a type that needs to know */
        millis retry_after; /* once it has finished */
        millis due;         /* while it backs off */
    };
    uint32_t index; /* in its eviction batch */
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

struct write_queue {
    struct cache *cache; /* these three are borrowed */
    struct writers writers;
    struct witness *witness;
    millis now; /* its owner sets this before each round of calls */

    struct lane lanes[RANK_COUNT];
    GQueue open;
    GQueue finished;
    GQueue backing_off; /* by `due` */
};

void write_queue_init(struct write_queue *queue, struct cache *cache, struct writers writers);
void write_queue_clear(struct write_queue *queue);

/* Copies the draft, whose reference it takes over, and queues the copy. */
struct write *write_queue_add(struct write_queue *queue, struct write draft, enum place place);

void write_queue_end_finished(struct write_queue *queue);

/* Queues the writes whose backoff is over, and returns when the next one ends. */
millis write_queue_end_backoffs(struct write_queue *queue);

/* The write of that rank that is sent next, or NULL. */
struct write *write_queue_front(struct write_queue *queue, enum rank rank);

/* For the front of a lane whose window has room. */
void write_send(struct write *write);

/* These are for a write that is not open. A retry backs off for a time that doubles. */
void write_free(struct write *write);
void write_back_off(struct write *write, millis span);
void write_retry(struct write *write);

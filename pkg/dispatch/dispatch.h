/* Carries out what the cache wants written: in order of rank, many at once, and again where an
 * outcome calls for it. It has no thread and no I/O of its own, and belongs to one thread. */
#pragma once

#include "dispatch/attempt.h"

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

/* Whether a bind or an eviction is queued, open, or backing off before another try. */
bool dispatch_has_orders(const struct dispatch *dispatch);

/* Whether an open write may hold up another. */
bool dispatch_awaits_replies(const struct dispatch *dispatch);

struct dispatch_figures {
    size_t unfinished[RANK_COUNT]; /* writes that are queued or open */
    size_t resting;                /* those that wait for another try */
    uint64_t dropped_events;
};

struct dispatch_figures dispatch_figures(const struct dispatch *dispatch);

/* Borrows the witness. */
void dispatch_set_witness(struct dispatch *dispatch, struct witness *witness);

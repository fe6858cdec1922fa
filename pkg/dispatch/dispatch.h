/* Carries out what the cache wants written: in order of rank, many at once, and again where an
 * outcome calls for it. It has no thread and no I/O of its own, and belongs to one thread. */
#pragma once

#include "cache/cache.h"
#include "dispatch/writers.h"

struct dispatch;

/* Borrows all three. */
struct dispatch *dispatch_new(struct cache *cache, struct writers writers, struct clock *clock);

/* Writes that are still open must never finish afterwards. Accepts NULL. */
void dispatch_free(struct dispatch *dispatch);

/* Acts on the writes that have finished, and starts those that can start. Returns when to call it
 * again, or NEVER; a finished write and the cache's waker each call for an earlier step. */
millis dispatch_step(struct dispatch *dispatch);

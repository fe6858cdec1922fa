/* Records a live cache in Parquet, on a thread of its own. Each stretch of time gets a directory,
 * named after its start. Trouble with the disk costs records and is logged; the cache never waits.
 */
#pragma once

#include "cache/cache.h"

/* For cache_settings: enough for every pod of a large cluster to move within one period. */
enum {
    RECORDER_JOURNAL_LENGTH = 1 << 18
};

struct recorder_settings {
    const char *directory;
    millis period;   /* between writes */
    millis rotation; /* after which a stretch ends, and its files change no more */
    millis sampling; /* between rows of the queues' figures, and between tries after a failure */
};

struct recorder;

/* Makes the directory, and fails if it cannot be written to. */
MUST_USE bool recorder_prepare(const char *directory, GError **error);

/* Borrows the cache and the name of the directory. */
struct recorder *recorder_start(struct cache *cache, struct recorder_settings settings);

/* Records what is left, and closes the files. Accepts NULL. */
void recorder_stop(struct recorder *self);

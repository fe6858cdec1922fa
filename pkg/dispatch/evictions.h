/* The writes that remove pods, batch by batch. */
#pragma once

#include "dispatch/events.h"

/* With the first two fields set, it is ready. */
struct eviction_writes {
    struct write_queue *queue;
    struct events *events;
    GQueue batches;
    bool is_winding_down; /* so no further job's evictions are begun */
};

void eviction_writes_add(struct eviction_writes *writes, const struct eviction_batch *batch);
void eviction_writes_clear(struct eviction_writes *writes);

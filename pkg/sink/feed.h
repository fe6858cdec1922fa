/* Reads a cache's journal into a sink. */
#pragma once

#include "cache/journal.h"
#include "sink/sink.h"

/* What has happened in one queue and pool since the last cycle ended. */
struct pod_counts {
    atom queue;
    atom pool; /* NULL in the entry that only says that the queue has had a record */
    PLAIN_DATA;
    uint32_t scheduled;
    uint32_t preempted;
};

/* By address, so take no order from a set of these. */
static inline int pod_counts_compare(const struct pod_counts *a, const struct pod_counts *b)
{
    return COMPARE((uintptr_t)a->queue, (uintptr_t)b->queue)
               ?: COMPARE((uintptr_t)a->pool, (uintptr_t)b->pool);
}

DEFINE_SET(pod_counts_set, struct pod_counts, pod_counts_compare);

/* Starts zeroed. */
struct sink_feed {
    struct queue_set used; /* the queues that have had a job, for as long as they exist */
    struct pod_counts_set counts;
};

void feed_clear(struct sink_feed *feed);

/* Gives the sink every record. They count in the next cycle that ends. */
MUST_USE bool feed_records(struct sink_feed *feed, const struct journal *journal, struct sink *sink,
                           GError **error);

/* Ends a cycle in each pool. The journal's records count in it, and are not given to the sink. */
MUST_USE bool feed_cycle(struct sink_feed *feed, const struct journal *journal, struct sink *sink,
                         GError **error);

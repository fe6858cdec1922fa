/* The writes of Events. */
#pragma once

#include "dispatch/write_queue.h"

struct events {
    struct write_queue *queue;
    GHashTable *unsent; /* the writes, by subject and reason */
    uint64_t dropped;
    millis
        reworded_until; /* when the Events for rewordings so far would have ended, at their pace */
};

void events_init(struct events *events, struct write_queue *queue);
void events_clear(struct events *events);

void events_announce_bind(struct events *events, const struct task *task);
void events_announce_eviction(struct events *events, const struct eviction *eviction);
void events_announce_report(struct events *events, const struct report *report);
void events_announce_notice(struct events *events, const struct notice *notice);

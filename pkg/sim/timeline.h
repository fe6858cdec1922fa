/* Each queue's figures over time, in bounded memory: when time outgrows the slots, neighbours are
 * merged. */
#pragma once

#include "base/base.h"

enum series {
    /* Levels, which hold until they are changed. */
    SERIES_GPUS, /* these two as parts of all that there is */
    SERIES_CPU,
    SERIES_WAITING,
    LEVEL_COUNT,
    /* Sums over a slot. */
    SERIES_STARTS = LEVEL_COUNT,
    SERIES_WAITED,
    SERIES_COUNT,
};

enum {
    TIMELINE_SLOTS = 400
};

struct track {
    millis since; /* up to here the levels have been added to the slots */
    double levels[LEVEL_COUNT];
    double slots[TIMELINE_SLOTS][SERIES_COUNT];
};

struct timeline {
    struct track *tracks;
    size_t track_count;
    millis slot_width;
    millis end; /* set by timeline_close() */
};

void timeline_init(struct timeline *timeline, size_t track_count);
void timeline_clear(struct timeline *timeline);

/* Time must not go back. */
void timeline_add(struct timeline *timeline, millis now, size_t index, enum series series,
                  double amount);
void timeline_close(struct timeline *timeline, millis end);

/* These two are for a closed timeline. A level is given as its mean over the slot. */
size_t timeline_slot_count(const struct timeline *timeline);
double timeline_value(const struct timeline *timeline, size_t track, enum series series,
                      size_t slot);

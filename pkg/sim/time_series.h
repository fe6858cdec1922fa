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

struct time_series {
    struct track *tracks;
    size_t track_count;
    millis slot_width;
    millis end; /* set by time_series_close() */
};

void time_series_init(struct time_series *timeline, size_t track_count);
void time_series_clear(struct time_series *timeline);

/* Time must not go back. */
void time_series_add(struct time_series *timeline, millis now, size_t index, enum series series,
                     double amount);
void time_series_close(struct time_series *timeline, millis end);

/* These two are for a closed timeline. A level is given as its mean over the slot. */
size_t time_series_slot_count(const struct time_series *timeline);
double time_series_value(const struct time_series *timeline, size_t track, enum series series,
                         size_t slot);

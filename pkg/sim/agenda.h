/* What is to happen in simulated time: in order of time, and then of arrangement. */
#pragma once

#include "base/base.h"

struct sim_job;
struct sim_pod;

enum occasion {
    OCCASION_SUBMIT,   /* of a template */
    OCCASION_RESUBMIT, /* of a job */
    OCCASION_FINISH,   /* of a pod */
};

struct appointment {
    millis at;
    uint64_t serial; /* set by the agenda */
    enum occasion occasion;
    union {
        uint32_t template;
        struct sim_job *job;
        struct sim_pod *pod;
    };
};

struct agenda {
    GSequence *appointments;
    uint64_t serial;
};

void agenda_init(struct agenda *agenda);
void agenda_clear(struct agenda *agenda);

/* Until it is due, g_sequence_remove() on the result calls it off. */
GSequenceIter *agenda_add(struct agenda *agenda, struct appointment appointment);

/* NEVER if there is nothing. */
millis agenda_next_time(const struct agenda *agenda);

/* The agenda must not be empty. */
struct appointment agenda_take(struct agenda *agenda);

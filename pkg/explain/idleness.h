/* A breakdown of one resource, in which every idle unit has exactly one cause. */
#pragma once

#include "framework/job_info.h"

/* An idle unit is put down to the first of these that applies. */
enum idle_cause {
    IDLE_OUT_OF_SERVICE, /* its node is cordoned or down */
    IDLE_RESERVED,       /* kept for a pipelined job, or by a reservation */
    IDLE_QUOTA,          /* a job would use it, but for its queue's capability */
    IDLE_FRAGMENTATION,  /* a job wants as much, but cannot use it as it lies */
    IDLE_NO_DEMAND,
    IDLE_CAUSE_COUNT,
};

struct idleness {
    atom resource;
    total capacity;
    total used; /* with the causes, adds up to the capacity */
    total idle[IDLE_CAUSE_COUNT];
};

/* After the actions. */
struct idleness idleness_of(struct session *session, uint32_t column);

/* How much of what is free now the gang's reservation keeps from others. */
total reserved_room(const struct session *session, const struct job_info *gang, uint32_t column);

const char *idle_cause_name(enum idle_cause cause);

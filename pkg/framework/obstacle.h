/* Why a pod may not be evicted for a job. */
#pragma once

#include "api/job.h"
#include "api/objects.h"

struct account;

/* The later ones come closer to an eviction, and so say more. */
enum obstacle_code {
    OBSTACLE_NONE,
    OBSTACLE_DESERVED,  /* the victim's queue has no more than it deserves */
    OBSTACLE_SHARE,     /* the job would take its own queue above its deserved */
    OBSTACLE_GUARANTEE, /* the victim's queue is within its guarantee, or would fall below it */
    OBSTACLE_NEVER,     /* the job's preemptionPolicy */
    OBSTACLE_OPT_OUT,
    OBSTACLE_RESERVED,    /* the victim's node */
    OBSTACLE_REFUSED,     /* the API server, a moment ago */
    OBSTACLE_SYSTEM,      /* the victim's namespace */
    OBSTACLE_UNEVICTABLE, /* its PriorityClass */
    OBSTACLE_UNRECLAIMABLE,
    OBSTACLE_MIN_RUNTIME,
    OBSTACLE_SHORTFALL, /* the two queues would end further short of their deserved */
    OBSTACLE_WORK,      /* more would be lost than the job's wait is worth */
    OBSTACLE_GRACE,     /* the victim is larger than the job, which has yet to wait */
    OBSTACLE_BUDGET,
};

/* Zeroed, there is none. Each code sets the fields that it is about. */
struct obstacle {
    enum obstacle_code code;
    uint32_t column;
    const struct account *account;
    const struct job *job;
    const struct budget *budget;
    total used;
    total limit;
    millis until; /* when time alone lifts it; 0 for never */
};

/* Keeps the one that says more, and of two that say the same, the one that lifts first. */
static inline void obstacle_note(struct obstacle *kept, struct obstacle found)
{
    if (found.code > kept->code || (found.code == kept->code && found.until < kept->until))
        *kept = found;
}

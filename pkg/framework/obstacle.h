/* Why a pod may not be evicted for a job. */
#pragma once

#include "api/job.h"
#include "api/objects.h"

struct pool;
struct queue_info;

/* Zeroed, there is none. Each code sets the fields that it is about. */
struct obstacle {
    enum reason_code code; /* from REASON_VICTIM_WITHIN_DESERVED to REASON_VICTIM_PDB */
    uint32_t column;
    const struct queue_info *queue;
    const struct job *job;
    const struct pdb *pdb;
    const struct pool *pool;
    total used;
    total limit;
    millis until;         /* when time alone lifts it; 0 for never */
    bool holds_for_queue; /* no running job of the victim's queue fares better */
};

/* Keeps the one that says more, and of two that say the same, the one that lifts first. */
static inline void obstacle_note(struct obstacle *kept, struct obstacle found)
{
    if (found.code > kept->code || (found.code == kept->code && found.until < kept->until))
        *kept = found;
}

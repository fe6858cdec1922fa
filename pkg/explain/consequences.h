/* What a change to the cluster would set off: the plan with it, less the plan without it. */
#pragma once

#include "scheduler/cycle/engine.h"

struct start {
    const struct job *job;
    VECTOR(struct placement) placements;
    bool after_others_leave;
};

struct loss {
    const struct job *job;
    const struct job *preemptor;
    VECTOR(const struct task *) tasks;
    enum cause cause;
};

/* Borrows from the snapshots; the arena keeps the rest. */
struct consequences {
    struct arena arena;
    VECTOR(struct start) starts; /* jobs that gain pods which they would not have gained */
    VECTOR(struct loss) losses;
};

/* Fills zeroed consequences, whose arena the caller clears. */
void consequences_find(struct engine *engine, const struct snapshot *before,
                       const struct snapshot *after, struct consequences *consequences);

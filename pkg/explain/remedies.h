/* The smallest change of each kind that would start a waiting job. None is a guess: each has been
 * tried, by a whole session on a snapshot with that change, with all other jobs still in line. */
#pragma once

#include "explain/holders.h"
#include "scheduler/cycle/engine.h"

struct remedy {
    const char *kind; /* static, such as "minMember" */
    atom text;
    uint32_t evictions; /* of pods, which the job would then cause */
};

struct remedies {
    struct remedy *items;
    size_t count;
    size_t capacity;
};

struct remedy_search {
    struct engine *engine; /* with no session open */
    const struct snapshot *snapshot;
    const struct job *job;
    struct bottleneck bottleneck; /* without a shape if the job cannot be tried */
    struct holders in_the_way;
};

/* Runs some dozens of sessions. The arena keeps the result. */
struct remedies remedies_find(const struct remedy_search *search, struct arena *arena);

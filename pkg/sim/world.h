/* Everything around the scheduler: those who submit jobs, and the nodes that run their pods.
 * Internal to the simulator. */
#pragma once

#include "sim/agenda.h"
#include "sim/pool.h"
#include "sim/simulator.h"

struct progress {
    uint32_t unfinished_jobs;
    uint32_t unmet_dependencies;
};

struct world {
    struct pool_listener listener; /* first, so that its address is the world's */
    struct clock clock;
    struct id_source ids;
    const struct simulation *simulation;
    struct tally *tally;
    millis now;
    struct agenda agenda;
    struct node_pool **pools;
    size_t pool_count;
    struct progress *progress; /* by template */
    GPtrArray *pods;           /* by serial number; NULL once it is gone */
    GQueue jobs;               /* submitted and unfinished, oldest first */
    bool has_moves;            /* some queue is movable */
    uint64_t run_serial;
};

/* Arranges the first submissions. The world must not move afterwards. */
void world_init(struct world *world, const struct simulation *simulation, struct tally *tally);

/* Tallies the jobs that are unfinished, and frees everything. */
void world_finish(struct world *world);

/* Moves the clock to the next appointment, and keeps it. */
void world_step(struct world *world);

/* Why the oldest job waits. The caller frees the result. */
char *world_explain_wait(struct world *world);

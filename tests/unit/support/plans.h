/* Judges each plan against the snapshot that it was made from, however stale that is. */
#pragma once

#include "support/shares.h"

/* What the scheduler believes: its jobs' pods, held room, reservations and claims. */
struct belief {
    struct cluster_model model;
    struct backlog backlog;
};

/* `plan` may be NULL. Its reservations count too, but nothing else of it. */
void belief_read(struct belief *belief, const struct world *world, const struct job_view *jobs,
                 const struct plan *plan);

/* The first broken invariant with its details, which the caller frees, or NULL. */
char *plan_judge(const struct world *world, const struct snapshot *snapshot,
                 const struct plan *plan);

/* A world's names are a letter, an index and, for a part, another letter. */
const struct world_job *job_called(const struct world *world, const char *name);
const struct part *part_called(const struct world *world, const char *name);
int node_called(const char *name);

/* Whether the one's held room, and its pods if nothing protects them, may go to the other. */
bool job_may_evict(const struct world_job *preemptor, const struct world_job *loser);

/* The rules by which one pod attracts or repels another: pod affinity, anti-affinity and topology
 * spread. The required ones are an allocator, and the preferred ones are scores that use its data.
 */
#pragma once

#include "allocators/affinity/terms.h"
#include "state/state.h"

extern const struct allocator affinity_allocator;

/* The most that each of the two can add to a node's score. */
struct affinity_weights {
    int64_t pod_affinity;
    int64_t topology_spread;
    int64_t score_max; /* that each weight multiplies */
};

/* Returns false if all nodes would score alike. Otherwise affinity_score() scores this task. */
bool affinity_pre_score(struct state *state, const struct task *task, enum view view,
                        struct affinity_weights weights);
void affinity_score(struct state *state, const uint32_t *nodes, size_t count, int64_t *scores);

/* Topology spread constraints, by kube-scheduler's rules: DoNotSchedule as a filter and
 * ScheduleAnyway as a score. */
#pragma once

#include "allocators/affinity/counts.h"

struct constraint {
    const struct spread *spread;
    const struct tally *tally;
    bool counts_itself;
};

/* With the first two fields set, it is ready. */
struct spreading {
    struct tallies *tallies;
    bool is_required;   /* it serves the filter, and else the score */
    GHashTable *fields; /* by interned key */
    int64_t *crowding;  /* scratch space, by candidate */
    bool *is_met;       /* scratch space, by domain */

    /* Of the task at hand. */
    const struct shape *shape;
    VECTOR(struct constraint) constraints;
    enum lens lens;
};

void spreading_clear(struct spreading *rule);

bool spreading_pre_filter(struct spreading *rule, const struct task *task);
const char *spreading_filter(const struct spreading *rule, uint32_t node, enum view view);

bool spreading_pre_score(struct spreading *rule, const struct task *task, enum view view);
void spreading_score(struct spreading *rule, struct scoring scoring);

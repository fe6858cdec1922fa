/* Pod affinity and anti-affinity, by kube-scheduler's rules. Both the filter and the score look at
 * the pod's own terms, and at the terms of other pods that match it. */
#pragma once

#include "allocators/affinity/counts.h"

/* A term, and the pods at its other end. */
struct tie {
    const struct pod_term *term;
    const struct tally *tally;
};

/* With the first two fields set, it is ready. */
struct inter_pod {
    struct tallies *tallies;
    bool is_required;         /* it serves the filter, and else the score */
    bool repeller_may_return; /* a pod with anti-affinity was removed, and may be put back */
    int64_t *sums;            /* scratch space, by candidate */

    /* Of the task at hand. */
    VECTOR(struct tie) ties;
    bool is_attracted; /* by any of the ties */
    bool ties_are_stale;
    bool attracts_itself;
    enum lens lens;
};

void inter_pod_follow(struct inter_pod *rule, const struct allocation *allocation, int sign);

bool inter_pod_pre_filter(struct inter_pod *rule, const struct task *task);
const char *inter_pod_filter(struct inter_pod *rule, const struct task *task, uint32_t node,
                             enum view view);

bool inter_pod_pre_score(struct inter_pod *rule, const struct task *task, enum view view);
void inter_pod_score(struct inter_pod *rule, struct scoring scoring);

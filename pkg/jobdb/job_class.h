/* Equivalence classes of waiting jobs. Jobs with one scheduling key differ in nothing that a turn
 * looks at, but for their names and how long they have waited. So a session needs only the first of
 * each class, until that one starts. */
#pragma once

#include "api/job.h"

BEGIN_INTERNED
/* Pending tasks that are alike, and next to each other in their job's order. */
struct task_group {
    const struct shape *shape;
    const struct mount *mounts;
    const struct label *labels; /* NULL unless some task of the job selects pods */
    const struct job_spec *spec;
    atom role;
    atom priority_class;
    PLAIN_DATA;
    millis max_runtime;
    int32_t priority;
    uint16_t count;
    uint8_t is_leader;
    uint8_t unevictable;
};

struct scheduling_key {
    atom namespace;
    atom user;
    const struct job_spec *spec;
    const struct role_minimum *roles;
    const struct task_group *tasks;
    PLAIN_DATA;
    /* A job that was evicted or gated has waited less than its place in the order suggests. Such
     * jobs are classed by the minute in which they began to wait; for others this is 0. */
    int32_t requeued_in;
    int32_t priority;
    uint8_t minimum;
    bool has_reason;
    bool selects_pods;
    bool never_preempts;
    bool unevictable;
    bool is_held;
    bool needs_admission;
    bool awaits_admission;
};
END_INTERNED

/* Sets a settled draft's `key` and `earliest_wait`. A job has no key while
 * anything is kept or remembered for it alone. */
void job_classify(struct job *draft);

/* Priority, then seniority. */
int job_compare_scheduling(const struct job *a, const struct job *b);
int job_compare_wait(const struct job *a, const struct job *b);

DEFINE_SET(jobs_in_order, struct job, job_compare_scheduling);
DEFINE_SET(jobs_by_wait, struct job, job_compare_wait);

struct job_class {
    const struct scheduling_key *key;
    struct jobs_in_order jobs;   /* never empty */
    struct jobs_by_wait by_wait; /* the same jobs, by `earliest_wait` */
    PLAIN_DATA;
};

/* By address, so take no order from a set of these. */
static inline int job_class_compare(const struct job_class *a, const struct job_class *b)
{
    return COMPARE((uintptr_t)a->key, (uintptr_t)b->key);
}

DEFINE_SET(job_class_set, struct job_class, job_class_compare);

/* Borrowed from the set. NULL for a job without a key. */
static inline const struct job_class *job_class_of(struct job_class_set classes,
                                                   const struct job *job)
{
    return job->key ? job_class_set_find(classes, &(struct job_class){.key = job->key}) : NULL;
}

/* Adds a waiting job or removes it. `active` has the first job of each class, and all that have
 * none. */
void job_classes_index(struct job_class_set *classes, struct jobs_in_order *active,
                       const struct job *job, bool present);

/* Kubernetes Jobs on a model cluster, with what their controller does about deleted pods. */
#pragma once

#include "support/recipes.h"

/* The cluster's arena keeps it. A test may change `owner`, and then calls batch_job_update(). */
struct batch_job {
    struct owner owner; /* with a limit of 0, the controller never fails it */
    const struct task *template;
    struct conduct conduct;
    uint32_t parallelism;
    millis backoff_until;
    uint32_t suspensions;
    bool has_failed;
    bool controller_is_down;
    bool refuses_patches;
};

/* With the default backoffLimit of 6. Its pods come at the next step. */
struct batch_job *cluster_add_batch_job(struct cluster *cluster, const struct job_recipe *recipe);

#define ADD_JOB(cluster, ...) cluster_add_batch_job(cluster, JOB_RECIPE(__VA_ARGS__))

void batch_job_update(struct cluster *cluster, struct batch_job *job);

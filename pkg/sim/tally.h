/* What a simulation has measured: the use of each resource, each job's wait, and the work lost. */
#pragma once

#include "sim/scenario.h"
#include "sim/spans.h"
#include "sim/time_series.h"

enum conclusion {
    CONCLUSION_NONE,
    CONCLUSION_FINISHED,
    CONCLUSION_STUCK,
    CONCLUSION_TIMED_OUT,
    CONCLUSION_INTERRUPTED,
};

/* Amounts are in the model's units, and work in those times milliseconds. */
struct resource_use {
    atom name;
    double capacity;
    double used;
    double work;
    double work_until_last_arrival;
    double lost_work; /* of pods that were evicted */
    double lost_until_last_arrival;
};

struct job_outcome {
    millis waited; /* before each of its starts, summed */
    millis recorded_wait;
    uint32_t queue;
    uint32_t size; /* in the tally's `size_resource` */
    uint32_t pod_count;
    bool has_recorded_wait;
    bool has_started;
    bool has_succeeded;
};

struct tally {
    struct arena arena;
    const struct scenario *scenario;
    atom gpu;
    atom cpu;
    atom size_resource;                    /* GPUs if any job asks for one, else cores */
    VECTOR(struct resource_use) resources; /* that nodes offer and jobs ask for */
    GArray *outcomes;                      /* of the jobs that were submitted */
    GArray *estimate_errors; /* of millis: how far each start was from its first estimate */
    size_t late_starts;
    size_t timely_starts;   /* late by a tenth of their wait at most */
    uint64_t *evicted_pods; /* by queue */
    struct spans *spans;
    struct time_series timeline;
    millis now; /* of the last event; once closed, of the end */
    millis last_arrival;
    uint64_t succeeded_pods;
    uint64_t sessions;
    enum conclusion conclusion;
    char *reason; /* for CONCLUSION_STUCK */
};

/* Borrows the scenario. */
void tally_init(struct tally *tally, const struct scenario *scenario);
void tally_close(struct tally *tally, millis end);
void tally_clear(struct tally *tally);

/* A job's outcome before anything has happened to it. */
struct job_outcome tally_outcome(const struct tally *tally, const struct job_template *template);

void tally_submission(struct tally *tally, millis now, uint32_t queue, bool has_run);
void tally_job_start(struct tally *tally, millis now, uint32_t queue, millis waited);
void tally_estimate(struct tally *tally, millis error, millis waited);
void tally_job_end(struct tally *tally, const struct job_outcome *job);

void tally_pod_start(struct tally *tally, millis now, uint32_t queue, const struct task *pod);
void tally_pod_success(struct tally *tally, millis now, uint32_t queue, const struct task *pod);
void tally_pod_eviction(struct tally *tally, millis now, uint32_t queue, const struct task *pod,
                        millis ran);

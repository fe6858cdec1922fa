/* A running scheduler: one cache, and the three threads that fill it, decide from it and write what
 * was decided. */
#pragma once

#include "framework/policy.h"
#include "kube/config.h"
#include "monitor.h"
#include "options.h"

/* All of it must outlive the scheduler. */
struct setup {
    const struct options *options;
    struct kube_config *kube;
    struct monitor *monitor;
    struct policy policy;
};

struct scheduler;

struct scheduler *scheduler_start(const struct setup *setup);

/* Logs the cache. */
void scheduler_dump(struct scheduler *scheduler);

/* Gives the jobs whose writes have begun a moment to finish, and frees the scheduler. */
void scheduler_stop(struct scheduler *scheduler);

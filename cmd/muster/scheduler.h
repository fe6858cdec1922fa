/* A running scheduler: one cache, and the three threads that fill it, decide from it and write what
 * was decided. */
#pragma once

#include "config/options.h"
#include "dashboard/dashboard.h"
#include "framework/policy.h"
#include "kube/elector.h"
#include "monitor.h"

/* All of it must outlive the scheduler. */
struct setup {
    const struct options *options;
    struct kube_config *kube;
    struct monitor *monitor;
    struct elector *elector;     /* NULL if there is no election */
    struct dashboard *dashboard; /* NULL if there is none */
    struct policy policy;
};

struct scheduler;

struct scheduler *scheduler_start(const struct setup *setup);

/* With an elector, a scheduler only watches until this finds a term, and it serves for that one
 * term. False once the term is over. */
bool scheduler_follow_election(struct scheduler *scheduler);

/* Logs the cache. */
void scheduler_dump(struct scheduler *scheduler);

/* Gives the jobs whose writes have begun a moment to finish, and frees the scheduler. False if
 * a bind or an eviction is still unanswered, and so may yet take effect. */
bool scheduler_stop(struct scheduler *scheduler);

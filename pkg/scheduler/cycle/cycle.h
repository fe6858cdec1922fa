/* A scheduling cycle: the configured actions, run over one session. */
#pragma once

#include "scheduler/reservation/reserve.h"

struct cycle {
    struct session *session;
    unsigned actions_run;
    bool has_renewed; /* the nominations and reservations of the last cycle */
    struct reserve reserve;
};

/* Afterwards no reservation is in force, so the session shows what is really free. */
void cycle_run(struct session *session);

/* The built-in actions. config/registry.c lists them. */

/* Admits the jobs whose operators wait for that before they create pods. */
extern const struct action enqueue_action;

/* These four share one pass, which runs where the first of them is listed. Each adds its rows of
 * actions/strategies.c to every turn. Without allocate, pods are pipelined and none is bound. */
extern const struct action allocate_action;
extern const struct action reclaim_action;
extern const struct action preempt_action;
extern const struct action reserve_action;

/* The action "backfill": a pass of its own for the jobs that ask for nothing but pod slots. */
extern const struct action best_effort_action;

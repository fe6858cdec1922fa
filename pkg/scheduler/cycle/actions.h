/* The built-in actions. config/registry.c lists them. */
#pragma once

#include "framework/policy.h"

/* Admits the jobs whose operators wait for that before they create pods. */
extern const struct action enqueue_action;

/* These four share one pass, in which each job tries idle room, then reclaim, then preemption,
 * and then asks for a reservation, as far as they are configured. Without allocate, room is held
 * and nothing is bound. */
extern const struct action allocate_action;
extern const struct action reclaim_action;
extern const struct action preempt_action;
extern const struct action reserve_action;

/* A pass of its own for the jobs that ask for nothing but pod slots. */
extern const struct action backfill_action;

/* The cluster moves on while a session decides. So each decision of its plan is played again on a
 * fresh fork of the cache's state, and is dropped if it no longer holds. */
#pragma once

#include "binding/pre_bind.h"
#include "binding/suspensions.h"

/* For one plan. With the first three fields set, it is ready. */
struct recheck {
    const struct task_store *tasks;
    const struct pre_binds *pre_binds;
    const struct suspensions *suspensions;
    struct state *state; /* NULL until a decision needs it; the caller frees it */
    uint64_t dropped;
};

/* If it is true, the caller must carry the decision out. */
bool recheck_admits(struct recheck *recheck, const struct decision *decision);

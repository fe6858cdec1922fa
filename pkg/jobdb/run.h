/* Opening a run, and following it from its tasks. Internal to the job store. */
#pragma once

#include "jobdb/lifecycle.h"

/* These two return a new reference. */
struct run *run_open(const struct job *job, atom id, struct moment moment);

/* A run for tasks that were bound without this process: by an earlier one, or by hand. */
struct run *run_adopt(const struct job *job, struct moment moment);

/* Updates the live run of a draft. */
void run_follow(struct job *draft, struct moment moment);

/* When a running job is to be released as broken, or NEVER. */
millis run_release_time(const struct job *job, struct moment moment);

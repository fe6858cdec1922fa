/* One pass over the waiting jobs. Broken gangs go first; then each turn gives the job at the front
 * of the job queue its minimum, or one elastic pod. */
#pragma once

#include "scheduler/cycle/cycle.h"

/* Only the gangs that `takes_part` accepts get turns. */
void pass_run(struct cycle *cycle, bool may_bind,
              bool (*takes_part)(const struct session *session, const struct job_info *gang));

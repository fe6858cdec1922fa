/* One pass over the waiting jobs. Broken gangs go first; then each turn gives the job at the front
 * of the line its minimum, or one elastic pod. */
#pragma once

#include "framework/session.h"

/* `means` are enum means. Only the gangs that `takes_part` accepts get turns. */
void pass_run(struct session *session, unsigned means,
              bool (*takes_part)(const struct session *session, const struct gang *gang));

/* How much of each queue's guarantee counts, and which of its settings cannot be kept. */
#pragma once

#include "framework/job_info.h"

/* Fills each queue's `guarantee`, and gives a `problem` to those that have none yet. */
void grant_guarantees(struct session *session);

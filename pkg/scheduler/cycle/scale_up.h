/* Autoscalers buy a node for every pod that is Unschedulable. Each of a queue's jobs may fit its
 * capability alone, so this counts them in the order of their turns, and says QueueLimit instead
 * for the pods that the new nodes could not start. */
#pragma once

#include "scheduler/cycle/cycle.h"

/* Once every turn is over. */
void limit_scale_up(struct cycle *cycle);

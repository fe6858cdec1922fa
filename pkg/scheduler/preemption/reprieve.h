/* Puts back every victim that a met request can do without, the dearest first. The request's
 * members may move for that, within the scope. */
#pragma once

#include "scheduler/preemption/victims.h"

/* Leaves exactly the remaining victims in `hunt->taken`, gang by gang. */
void spare_victims(struct hunt *hunt, struct scope scope);

/* The same for all the victims of a gang, whose request is for all that it holds. */
void review_victims(struct hunt *hunt);

/* Puts back every victim that a met request can do without, the dearest first. The request's
 * members may move for that, within the scope. */
#pragma once

#include "scheduler/preemption/victims.h"

/* Leaves exactly the remaining victims in `search->taken`, gang by gang. */
void reprieve_victims(struct victim_search *search, struct scope scope);

/* The same for all the victims of a gang, whose request is for all its pipelined members. */
void review_victims(struct victim_search *search);

/* Once, before the first of those. */
void review_prepare(struct victim_search *search, struct session *session);

/* Finds nodes for a request within one scope, in room that needs no eviction. */
#pragma once

#include "scheduler/placement/request.h"

/* The first member that found no place. */
struct misfit {
    struct task_info *member;
    struct shortage shortage; /* if that is what stopped it */
};

/* Places one member on its best node. */
bool place_member(struct request *request, struct task_info *member, struct scope scope);

/* Places members, each on its best node, until the request is met or no more fit. What it has
 * placed stays. `misfit` may be NULL. */
bool place_greedily(struct request *request, struct scope scope, struct misfit *misfit);

/* The same, and for members of different shapes other arrangements too. All or nothing. */
bool place_whole(struct request *request, struct scope scope);

/* Finds nodes for a request within one scope, in room that needs no eviction. */
#pragma once

#include "scheduler/placement/request.h"

/* The first member that found no place. */
struct misfit {
    struct member *member;
    struct shortage shortage; /* if that is what stopped it */
};

/* Seats one member on its best node. */
bool place_member(struct request *request, struct member *member, struct scope scope);

/* Seats members, each on its best node, until the request is met or no more fit. What it has
 * seated stays. `misfit` may be NULL. */
bool place_greedily(struct request *request, struct scope scope, struct misfit *misfit);

/* The same, and for members of different shapes other arrangements too. All or nothing. */
bool place_whole(struct request *request, struct scope scope);

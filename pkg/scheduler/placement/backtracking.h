/* A bounded search for an arrangement that greedy placement missed. */
#pragma once

#include "scheduler/placement/request.h"

/* Tries the request's first choice only. All or nothing. */
bool place_by_backtracking(struct request *request, struct scope scope);

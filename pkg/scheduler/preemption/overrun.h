/* Evicts pods that were backfilled into a reservation and have outlived their declared run time. */
#pragma once

#include "scheduler/placement/request.h"

/* Pipelines the whole request, and adds the pods that were in its way to its gang's victims. If
 * their going would not be enough, it changes nothing. */
bool end_overruns(struct request *request);

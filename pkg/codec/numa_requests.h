/* What the containers of a pod would have to get from one NUMA zone. */
#pragma once

#include "api/shape.h"
#include "codec/json.h"

/* `request` is the whole pod's. The arena keeps the list, which is NULL for most pods. */
const struct numa_request *numa_requests_of(struct arena *arena, json_t *pod,
                                            const struct amount *request);

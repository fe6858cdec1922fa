/* The status of groups and queues, both ways, as far as each dialect can show it. */
#pragma once

#include "api/queue.h"
#include "codec/dialect.h"
#include "codec/json.h"

/* Never NULL. The arena keeps the results. */
const struct group_status *group_status_of(struct arena *arena, json_t *status,
                                           enum dialect dialect);
const struct queue_status *queue_status_of(struct arena *arena, json_t *status,
                                           enum dialect dialect);

/* The merge patch that takes the object's status to `wanted`, as a new reference; or NULL if the
 * object already shows as much of it as it can. */
json_t *group_status_patch(const struct group *group, const struct group_status *wanted,
                           millis now);
json_t *queue_status_patch(const struct queue *queue, const struct queue_status *wanted,
                           millis now);

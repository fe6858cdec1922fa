/* The writes of status. */
#pragma once

#include "dispatch/events.h"

/* Queues the cache's next report. If there is none, returns false and when to ask again. */
bool report_writes_add_next(struct write_queue *queue, struct events *events, millis *due);

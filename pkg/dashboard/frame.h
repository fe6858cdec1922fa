/* A frame is all that the page shows at one moment, as JSON text, which the caller frees. */
#pragma once

#include "dashboard/eviction_log.h"
#include "scheduler/cycle/engine.h"

enum {
    FRAME_MAX_LINE = 100,
    FRAME_MAX_EXPLANATIONS = 4,
};

/* `questions`, which NULL ends, are the ids of the jobs to explain. */
char *frame_paint(struct engine *engine, const struct snapshot *snapshot,
                  const struct eviction_log *evictions, char *const *questions);

/* For a scheduler that has not begun to decide. */
char *frame_of_standby(void);

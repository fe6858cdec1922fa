/* Turns a job log in CSV into a workload. Time starts at the first submission. A job that needs
 * more GPUs than a node has becomes a gang of whole-node pods, the last of which takes the rest. */
#pragma once

#include "sim/scenario.h"

enum trace_column {
    TRACE_SUBMIT,
    TRACE_DURATION,
    TRACE_LIMIT,
    TRACE_GPUS,
    TRACE_ID,
    TRACE_QUEUE,
    TRACE_CPU,
    TRACE_MEMORY,
    TRACE_COLUMN_COUNT,
};

struct trace_settings {
    const char *columns[TRACE_COLUMN_COUNT]; /* NULL for the usual name, if there is one */
    millis time_unit;

    /* These two make a cluster if the scenario has none. */
    uint32_t gpus_per_node;
    uint32_t node_count; /* 0 for as many as the trace keeps TRACE_LOAD_PERCENT busy */
};

enum {
    TRACE_LOAD_PERCENT = 80
};

MUST_USE bool trace_read(struct scenario *scenario, const char *path,
                         const struct trace_settings *settings, GError **error);

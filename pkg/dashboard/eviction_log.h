/* The last few evictions, with the pods that one job lost for one reason counted together. */
#pragma once

#include "api/task.h"

enum {
    EVICTION_LOG_LENGTH = 12
};

struct logged_eviction {
    const struct task *task; /* the first of them */
    atom why;
    millis at;
    uint32_t pods;
};

/* Holds references. A zeroed log is empty. */
struct eviction_log {
    struct logged_eviction entries[EVICTION_LOG_LENGTH]; /* the latest first */
    size_t count;
};

void eviction_log_add(struct eviction_log *log, const struct task *task, const char *why,
                      millis now);
struct eviction_log eviction_log_copy(const struct eviction_log *log);
void eviction_log_clear(struct eviction_log *log);

/* The writes that bind pods. */
#pragma once

#include "dispatch/events.h"

/* With the first two fields set, it is ready. */
struct bind_writes {
    struct write_queue *queue;
    struct events *events;
    atom last_job; /* whose bind was sent last; its owner releases this */
};

void bind_writes_add(struct bind_writes *binds, const struct task *task);

/* Drops the queued binds of every job but the one that has been begun. */
void bind_writes_wind_down(struct bind_writes *binds);

/* The reads and writes of pods' controllers. */
#pragma once

#include "dispatch/write_queue.h"

void owner_writes_find(struct write_queue *queue, const struct task *orphan);
void owner_writes_resume(struct write_queue *queue, const struct owner *job);

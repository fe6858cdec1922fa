/* The writes of the allocators' choices. */
#pragma once

#include "dispatch/write_queue.h"

void pre_bind_writes_add(struct write_queue *queue, const struct claim_order *order);

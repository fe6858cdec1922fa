/* The hard rules beyond plain resources. */
#pragma once

#include "state/allocator.h"

/* Ended by NULL. A node that several refuse is reported with the first one's reason. */
extern const struct allocator *const builtin_allocators[];

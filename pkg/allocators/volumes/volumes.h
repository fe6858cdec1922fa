/* The rules of volumes. A pod that is given a node is also promised a volume, or the storage to
 * provision one, for each claim that is not bound. No later pod can be promised the same. */
#pragma once

#include "allocators/volumes/objects.h"
#include "state/allocator.h"

extern const struct allocator volumes_allocator;

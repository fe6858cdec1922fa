/* The rules of volumes. When a pod is given a node, a volume, or the storage to provision one, is
 * assumed for each of its unbound claims, so that no later pod is given the same. */
#pragma once

#include "allocators/volumes/objects.h"
#include "state/allocator.h"

extern const struct allocator volumes_allocator;

/* Keeps a pod off a node whose kubelet would refuse it for want of room in one NUMA zone. */
#pragma once

#include "allocators/numa/topology_manager.h"
#include "state/allocator.h"

extern const struct allocator numa_allocator;

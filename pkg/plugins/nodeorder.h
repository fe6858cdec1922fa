/* The arguments of the nodeorder plugin, which its parts read too. */
#pragma once

enum nodeorder_argument {
    WEIGHT_LEAST_REQUESTED,
    WEIGHT_MOST_REQUESTED,
    WEIGHT_BALANCED_RESOURCE,
    WEIGHT_NODE_AFFINITY,
    WEIGHT_POD_AFFINITY,
    WEIGHT_TAINT_TOLERATION,
    WEIGHT_TOPOLOGY_SPREAD,
    NODEORDER_ARGUMENT_COUNT,
};

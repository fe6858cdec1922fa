/* Kubelets with the policy single-numa-node, and an exporter whose reports follow their pods. */
#pragma once

#include "support/cluster.h"

/* Reports two empty zones, in the tests' notation. With `exports_numa`, the report stays current.
 */
void cluster_add_numa_zones(struct cluster *cluster, const char *node, const char *first,
                            const char *second);

/* The pins of a pod with one container, or NULL for none. The cluster's arena keeps them. */
const struct numa_request *cluster_pins(struct cluster *cluster, const char *amounts);

/* What a user could read from a model cluster's API server.
 *
 * Pods are chosen by name, family or PodGroup, and NULL chooses all. A name that no pod ever had
 * aborts, so that a slip cannot pass for "none". The cluster's arena keeps the texts.
 */
#pragma once

#include "support/cluster.h"

/* The youngest such pod, even if it is gone. */
struct pod *cluster_pod(const struct cluster *cluster, const char *name);

/* Bound, and neither finished nor terminating. */
bool pod_is_active(const struct pod *pod);
/* Unbound, and not deleted. */
bool pod_is_waiting(const struct pod *pod);

/* Active pods on one node or, for NULL, on any. */
size_t cluster_count_bound(const struct cluster *cluster, const char *name, const char *node);

/* The node of each active pod, oldest first, with "-" for one that waits: "n-0 n-0 -". */
const char *cluster_placement(struct cluster *cluster, const char *name);
/* The same for the nominatedNodeName of each pod that waits. */
const char *cluster_nominations(struct cluster *cluster, const char *name);

/* The names of the pods that were ever removed in that way, oldest first: "low-0 low-1". */
const char *cluster_removed(struct cluster *cluster, enum removal removal);

/* A line "Reason: note" for each Event about such a pod, or about the group or queue. */
const char *cluster_events(struct cluster *cluster, const char *name);

/* The object must exist. */
const struct group_status *cluster_group_status(const struct cluster *cluster, const char *name);
const struct queue_status *cluster_queue_status(const struct cluster *cluster, const char *name);

size_t cluster_count_writes(const struct cluster *cluster, enum verb verb);

/* A line for each write that was served. */
const char *cluster_history(struct cluster *cluster);

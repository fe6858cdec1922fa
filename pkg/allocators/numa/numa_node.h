/* Pending usage of NUMA zones: the pods that a node's report does not show yet, or shows still.
 *
 * A report does not name its pods. It is taken to show those that were on the node, or sent there,
 * when it came, oldest first and only as far as the amounts that it shows in use go.
 */
#pragma once

#include "allocators/numa/topology_manager.h"
#include "state/pod_index.h"

/* How long a report may go on showing a pod that has gone: two polls of an exporter. */
#define NUMA_REPORT_LAG (2 * MINUTE)

/* A shared value. */
struct numa_node {
    atom name;
    const struct numa_report *report;
    struct task_set shown;        /* the tasks that it shows, as they were when it came */
    struct task_set departed;     /* those that it shows, and that have gone */
    struct task_set shown_before; /* those that the report before it showed */
    PLAIN_DATA;
    millis departed_at; /* when the first of them went */
    bool has_turnover;  /* as in struct numa_traffic */
};

static inline int numa_node_compare(const struct numa_node *a, const struct numa_node *b)
{
    return COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

DEFINE_SET(numa_node_set, struct numa_node, numa_node_compare);

/* NULL unless the node's kubelet aligns pods. */
static inline const struct numa_node *numa_node_of(struct numa_node_set nodes, atom name)
{
    return numa_node_set_find(nodes, &(struct numa_node){.name = name});
}

/* When to stop expecting a report without the departed; NEVER if there are none. */
static inline millis numa_node_overdue_at(const struct numa_node *node)
{
    return SET_SIZE(node->departed) > 0 ? node->departed_at + NUMA_REPORT_LAG : NEVER;
}

/* Whether its kubelet hears of it before any pod that is bound from now on. */
static inline bool task_has_arrived(const struct task *task)
{
    return !task->assumed && task->life->started;
}

/* Takes in a report that has just come. `earlier` is the node as it was, or
 * NULL. Returns a new reference. */
const struct numa_node *numa_node_new(atom name, const struct numa_report *report,
                                      struct occupant_set pinned, const struct numa_node *earlier,
                                      millis now);

/* A report can come before the news that a pod has gone, and is then matched with the wrong pods.
 * If the pods that remain of those shown before account for exactly what it shows in use, this
 * returns a new reference to the node read afresh; else NULL. A newer pod does not count, since it
 * may have the size of one that the report still shows. */
const struct numa_node *numa_node_reread(const struct numa_node *node, struct occupant_set pinned);

/* Whether the kubelet would admit one more pod with these NUMA requests, and those on their way to
 * it. In VIEW_FUTURE, the releasing and the departed pods are gone. */
bool numa_node_admits(const struct numa_node *node, struct occupant_set pinned,
                      const struct numa_request *numa_requests, enum view view);

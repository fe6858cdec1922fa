/* The room that a pod could use if none of ours were in the way. Shares are counted in it. */
#pragma once

#include "framework/job_info.h"

/* The nodes in service that admit the pod and are large enough. With only one queue there is
 * nothing to divide, and the answer is always all of them. The session keeps the sets. */
const struct node_set *shape_info_usable_nodes(struct session *session,
                                               struct shape_info *shape_info);

/* The same, less those that its volumes or its gang's topology rule out. */
const struct node_set *member_usable_nodes(struct session *session, const struct task_info *member);

/* What there is for our pods on the nodes that are in both sets. */
total usable_supply(const struct session *session, const struct node_set *a,
                    const struct node_set *b, uint32_t column);

/* By column: what there is on the nodes that have this accelerator. */
const total *accelerator_nodes_supply(struct session *session, uint32_t accelerator);

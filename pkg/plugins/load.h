/* How full a node would be with one more pod. This is the innermost loop of a session. */
#pragma once

#include "framework/job_info.h"

/* The columns of what every node has. Any may be NOWHERE. */
struct staples {
    uint32_t cpu;
    uint32_t memory;
    uint32_t pods;
};

static inline struct staples staples_of(const struct node_table *nodes)
{
    return (struct staples){.cpu = node_table_column(nodes, RESOURCE_CPU),
                            .memory = node_table_column(nodes, RESOURCE_MEMORY),
                            .pods = node_table_column(nodes, RESOURCE_PODS)};
}

/* One resource of one node. */
struct load {
    int64_t capacity;
    int64_t free; /* from 0 to `capacity`, as is `left` */
    int64_t left; /* once the pod is there */
};

static inline struct load load_of(const struct session *session,
                                  const struct shape_info *shape_info, uint32_t column,
                                  uint32_t node, enum view view)
{
    if (column == NOWHERE)
        return (struct load){0};
    int64_t room = session_idle(session, view, column, node);
    int64_t left = room - shape_info_charge(shape_info, column);
    return (struct load){
        .capacity =
            session_nodes(session)->capacity[node_table_cell(session_nodes(session), column, node)],
        .free = MAX(room, 0),
        .left = MAX(left, 0)};
}

/* The part that would be in use, as a score. A node that offers none is full. */
static inline int64_t load_fullness(struct load load)
{
    return SCORE_MAX - (load.left ? load.left * SCORE_MAX / load.capacity : 0);
}

/* Keeps room for the pods that a started job's minResources covers but that do not exist yet.
 *
 * Those pods have no node, so the room is kept as a sum. A scope is a set of nodes that some such
 * job could use. Its free resources must cover the unused minResources of all jobs confined to it.
 */
#pragma once

#include "framework/job_info.h"

/* The arrays are by column. */
struct min_resources_scope {
    const struct node_set *nodes;
    total *free[PLACEMENT_VIEWS];
    total *kept;
};

struct min_resources_scopes {
    struct min_resources_scope *items;
    size_t count;
    size_t capacity;
};

struct min_resources_scopes session_min_resources_scopes(const struct session *session);

/* The nodes that the gang's pods may use, and with minResources, those that are to come. */
const struct node_set *gang_nodes(struct session *session, struct job_info *gang);

/* Makes sure that there is a scope for a gang that has yet to book its minResources. */
void min_resources_open_scope(struct session *session, struct job_info *gang);

/* The part of the gang's minResources that its members do not request. */
static inline total gang_unused_min_resources(const struct job_info *gang, uint32_t column)
{
    return gang->min_resources && gang->present > 0
               ? MAX(gang->min_resources[column] - gang->allocated[column], 0)
               : 0;
}

/* All that its queue would get back if the gang went. */
static inline total gang_usage(const struct job_info *gang, uint32_t column)
{
    return gang->allocated[column] + gang_unused_min_resources(gang, column);
}

/* These book or unbook a gang's unused minResources, and a node's free resources. */
void min_resources_book_gang(struct session *session, const struct job_info *gang, int sign);
void min_resources_book_node(struct session *session, uint32_t node, int sign);

static inline total min_resources_left(const struct min_resources_scope *scope, enum view view,
                                       uint32_t column)
{
    return scope->free[view][column] - scope->kept[column];
}

/* Whether some scope that has the node has less free than it must keep. */
bool min_resources_are_overdrawn_on(const struct session *session, uint32_t node);

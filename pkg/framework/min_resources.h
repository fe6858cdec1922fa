/* Room that minResources claims for pods that do not exist yet.
 *
 * A claim is a sum over the nodes that its job could use. Each such set of nodes keeps, as free
 * room, the claims that can be met nowhere else.
 */
#pragma once

#include "framework/job_info.h"

/* The arrays are by column. */
struct claim_scope {
    const struct node_set *nodes;
    total *free[PLACEMENT_VIEWS];
    total *claimed;
};

struct claim_scopes {
    struct claim_scope *items;
    size_t count;
    size_t capacity;
};

struct claim_scopes session_claim_scopes(const struct session *session);

/* The nodes that the gang's pods may use, and with minResources, those that are to come. */
const struct node_set *gang_nodes(struct session *session, struct gang *gang);

/* Makes sure that there is a scope for the claim of a gang that has yet to book one. */
void claims_open_scope(struct session *session, struct gang *gang);

/* What the gang claims beyond its members' requests. */
static inline total gang_claim(const struct gang *gang, uint32_t column)
{
    return gang->floor && gang->present > 0 ? MAX(gang->floor[column] - gang->allocated[column], 0)
                                            : 0;
}

/* All that its queue would get back if the gang went. */
static inline total gang_usage(const struct gang *gang, uint32_t column)
{
    return gang->allocated[column] + gang_claim(gang, column);
}

/* These book or unbook a gang's claim, and a node's free room. */
void claims_book_gang(struct session *session, const struct gang *gang, int sign);
void claims_book_node(struct session *session, uint32_t node, int sign);

static inline total claim_scope_left(const struct claim_scope *scope, enum view view,
                                     uint32_t column)
{
    return scope->free[view][column] - scope->claimed[column];
}

/* Whether some scope that has the node is left with less than its claims. */
bool claims_are_overdrawn_on(const struct session *session, uint32_t node);

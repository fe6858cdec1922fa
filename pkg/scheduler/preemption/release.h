/* Room that its pods have no more right to, whatever their queue, priority or budget: an overrun
 * loan, or a gang that has been degraded for too long. It is taken only if that starts a job. */
#pragma once

#include "scheduler/placement/request.h"

/* What one job loses, all or none. */
struct forfeit {
    VECTOR(struct member *) members;
};

/* Begins zeroed, but for the statement's mark. */
struct forfeits {
    struct forfeit *items;
    size_t count;
    size_t capacity;
    size_t mark;
};

/* Whether nothing protects the pod. */
bool forfeit_may_take(struct session *session, const struct member *member, enum cause cause);

/* Evicts the member. */
void forfeit_take(struct session *session, struct forfeit *forfeit, struct member *member);

/* Takes back the evictions of the forfeit. */
void forfeit_return(struct session *session, struct forfeit *forfeit);

/* Holds room for the whole request, and adds the forfeits that it needs to its gang's victims. If
 * they are not enough, it rolls back to the mark. */
bool forfeits_use(struct forfeits forfeits, struct request *request, enum cause cause);

/* The two ways to play the future through, for a forecast. Both leave the request's members held
 * where they would start, and the session's room as it would then be. */
#pragma once

#include "scheduler/placement/request.h"

struct rehearsal {
    struct arena arena;
    struct request *request;
    size_t mark; /* where the statement stood before it */
};

static inline void rehearsal_undo(const struct rehearsal *rehearsal)
{
    statement_roll_back(rehearsal->request->session, rehearsal->mark);
}

/* endings.c. Ends pods in the order of their declared run times until the request fits, and
 * returns that time, or 0 if it never does. */
millis rehearse_endings(struct rehearsal *rehearsal);

/* draining.c. Takes the nodes that lack the least, whenever their pods may end. `*lack` is what
 * they lack, in 2^-32 of a pod. */
bool rehearse_draining(struct rehearsal *rehearsal, int64_t *lack);

/* draining.c. Ends every pod that ever will, so that the filters see them gone too. */
bool rehearse_emptying(struct rehearsal *rehearsal);

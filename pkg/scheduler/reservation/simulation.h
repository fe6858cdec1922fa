/* The two ways to play the future through, for a forecast. Both leave the request's members held
 * where they would start, and the session's room as it would then be. */
#pragma once

#include "scheduler/placement/request.h"

struct gain {
    uint32_t node;
    uint32_t column;
    int64_t amount;
};

/* Zeroed, given its request and the statement's mark, it is ready. */
struct rehearsal {
    struct arena arena;
    struct request *request;
    size_t mark;
    VECTOR(struct gain) gains; /* room that no move accounts for */
};

/* Adds to a node's future room, without the cost of finding and moving the pods that free it. */
static inline void rehearsal_gain(struct rehearsal *rehearsal, struct gain gain)
{
    PUSH(&rehearsal->arena, rehearsal->gains, gain);
    statement_shift_room(rehearsal->request->session, gain.node, gain.column, gain.amount);
}

/* Takes back every gain and every move. */
static inline void rehearsal_undo(struct rehearsal *rehearsal)
{
    struct session *session = rehearsal->request->session;
    statement_roll_back(session, rehearsal->mark);
    FOR_EACH_IN_VECTOR (gain, rehearsal->gains)
        statement_shift_room(session, gain->node, gain->column, -gain->amount);
    rehearsal->gains.count = 0;
}

/* endings.c. Ends pods in the order of their declared run times until the request fits, and
 * returns that time, or 0 if it never does. */
millis rehearse_endings(struct rehearsal *rehearsal);

/* draining.c. Takes the nodes that lack the least, whenever their pods may end. `*lack` is what
 * they lack, in 2^-32 of a pod. */
bool rehearse_draining(struct rehearsal *rehearsal, int64_t *lack);

/* draining.c. Ends every pod that ever will, so that the filters see them gone too. */
bool rehearse_emptying(struct rehearsal *rehearsal);

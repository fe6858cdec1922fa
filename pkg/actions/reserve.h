/* The one reservation of a pass: who holds it, whom it yields to, and who may borrow its room.
 *
 * While it is in force, the free room that the holder will need is taken out of the session's
 * future room and charged to the holder's queue, so no other part of a pass knows about it.
 */
#pragma once

#include "actions/forecast.h"

/* Zeroed, given its session, it has no holder. */
struct reserve {
    struct session *session;
    struct gang *holder;
    const struct verdict *plain_verdict; /* the holder's, before it spoke of the reservation */
    total *amounts;                      /* what the holder asks for */
    struct forecast forecast;
    int64_t *withheld; /* these two are by stake, then column */
    int64_t *left;
    total *charged;
    bool is_in_force;
    uint32_t failures; /* forecasts that came to nothing */
};

/* For a minimum that does not fit, or one whose job held the reservation in the last session.
 * Gives it the reservation if it has waited, outranks any holder, and could start in time. */
void reserve_offer(struct reserve *reserve, struct request *request);

/* Lifts the reservation for good. */
void reserve_end(struct reserve *reserve);

/* Gives the room back for a moment, and takes it again. Each does nothing if that is so already. */
void reserve_lift(struct reserve *reserve);
void reserve_enforce(struct reserve *reserve);

/* Whether the request may take the reserved room for as long as it likes. */
bool reserve_yields_to(const struct reserve *reserve, const struct request *request);

/* Whether its pods are declared to end before the holder can start, and can be made to. */
bool reserve_lends_to(const struct reserve *reserve, const struct request *request);

/* For the holder, whose verdict it extends, or a request that only the reservation keeps waiting.
 * The verdict is the session's. */
const struct verdict *reserve_explain(const struct reserve *reserve, const struct request *request);

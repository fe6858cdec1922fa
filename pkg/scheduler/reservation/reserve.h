/* A session's reservations: who holds them, whom they yield to, and who may borrow their room.
 *
 * There is one on nodes, and one in each capability that keeps a job waiting. While one is in
 * force, the free room that its holder will need is taken out of the session's future room, and its
 * request out of its queues' limits, so no placement or search has to know about it.
 */
#pragma once

#include "scheduler/reservation/forecast.h"

/* Gives back their reservations to the jobs that held them in the last session. Before any turn, or
 * the jobs ahead would take what has drained. Only the first call does anything. */
void reserve_renew(struct request *scratch);

/* For a minimum that does not fit. Gives it a reservation if it has waited, outranks any holder,
 * and could start in time. Extends a holder's verdict. */
void reserve_offer(struct request *request);

/* Ends the gang's reservation, if it has one. */
void reserve_end(struct session *session, struct gang *gang);

/* Which of the reservations in a request's way to lift. Each includes those before it. */
enum lift {
    LIFT_OWN,
    LIFT_YIELDING, /* it may take their room for as long as it likes */
    LIFT_LENDING,  /* it is declared to end before their holders can start, and can be made to */
    LIFT_ALL,
};

/* Gives their room back for a moment. Returns the holder of the last one lifted, or NULL. */
const struct gang *reserve_lift(struct request *request, enum lift lift);

/* A point to go back to: reserve_enforce() takes again the room that was given back since. */
size_t reserve_mark(const struct session *session);
void reserve_enforce(struct session *session, size_t mark);

/* For a request that only the holder's reservation keeps waiting. The verdict is the session's. */
const struct reason *reserve_explain(const struct request *request, const struct gang *holder);

/* Takes every reservation's room, or gives it back and notes how much was kept idle. */
void reserve_open_pass(struct session *session);
void reserve_close_pass(struct session *session);

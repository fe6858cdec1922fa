/* Who gets each of the timeline's reservations, whom they yield to, and who may backfill in them.
 */
#pragma once

#include "framework/timeline.h"
#include "scheduler/reservation/forecast.h"

/* What a session's attempts to reserve share. It starts out zeroed. */
struct reserve {
    uint32_t failures; /* forecasts that came to nothing */
};

/* Gives back their reservations to the jobs that owned them in the last session. It comes before
 * any turn, or the jobs ahead would take what has drained. */
void reserve_renew(struct reserve *reserve, struct request *scratch);

/* For a minimum that does not fit. Gives it a reservation if it has waited, outranks any owner,
 * and could start in time. Extends an owner's reason. */
void reserve_offer(struct reserve *reserve, struct request *request);

/* Ends the gang's reservation, if it has one. */
void reserve_end(struct session *session, struct job_info *gang);

/* Which of the reservations in a request's way to lift. Each includes those before it. */
enum lift {
    LIFT_OWN,
    LIFT_YIELDING, /* it may take their room for as long as it likes */
    LIFT_BACKFILL, /* it is declared to end before their owners can start, and can be made to */
    LIFT_ALL,
};

/* Lifts them until timeline_enforce() or a rollback. Returns the last one lifted, or NULL. */
struct reservation_info *reserve_lift(struct request *request, enum lift lift);

/* For a request that only this reservation keeps waiting. The reason is the session's. */
const struct reason *reserve_explain(const struct request *request,
                                     struct reservation_info *reservation);

/* Lists how much each reservation has kept idle. */
void reserve_report(struct session *session, struct plan *plan);

/* Once the last turn is over: gives back the resources of every reservation. */
void reserve_lift_all(struct session *session);

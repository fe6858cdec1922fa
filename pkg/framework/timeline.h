/* Keeps one reservation's room out of other jobs' sight. */
#pragma once

#include "scheduler/reservation/forecast.h"

struct withholding {
    struct gang *holder;                /* NULL once it has ended */
    struct account *scope;              /* whose capability; the root for nodes */
    const struct reason *plain_verdict; /* the holder's, before it spoke of the reservation */
    struct forecast forecast;
    int64_t *withheld; /* these two are by stake, then column */
    int64_t *left;
    bool *nodes;
    bool is_in_force;
    bool has_refused; /* a job that would have fitted */
};

/* Not in force yet. It lives in the session's arena, and asks for the holder's `asked`. */
struct withholding *withholding_new(struct session *session, struct gang *holder,
                                    struct account *scope, struct forecast forecast);

/* Each does nothing if that is so already. */
void withholding_enforce(struct session *session, struct withholding *withholding);
void withholding_lift(struct session *session, struct withholding *withholding);

/* The part of the room that it keeps idle, as in struct drain. It must have been lifted. */
int64_t withholding_idleness(struct session *session, const struct withholding *withholding);

/* Where a request that does not fit would fit soonest, if running pods were left to end. */
#pragma once

#include "actions/request.h"

/* A node on which the request would be placed. */
struct stake {
    uint32_t node;
    int64_t *spare; /* by column: what others may take for good without delaying the request */
};

/* Lives in the session's arena. */
struct forecast {
    VECTOR(struct stake) stakes; /* in the order of the nodes */
    millis start;                /* by declared run times; 0 if they do not tell */
    int64_t lack;                /* without a start: the room that has yet to come free, in pods */
};

/* Whether the nodes would have the room for its largest pods, once every pod that ends had. */
bool forecast_is_worth_making(const struct request *request);

/* The members must all be waiting, and are left so. False if waiting would not help. */
bool forecast_make(struct request *request, struct forecast *forecast);

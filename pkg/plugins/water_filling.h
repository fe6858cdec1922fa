/* Divides one resource by weight, between floors and ceilings, in whole units. */
#pragma once

#include "api/resources.h"

/* One of the queues that share the supply. */
struct bidder {
    uint32_t weight; /* from 1 to QUEUE_MAX_WEIGHT */
    total floor;     /* at most the ceiling */
    total ceiling;
    total used;  /* a unit that cannot be divided stays with whoever uses it */
    total share; /* the result */
};

/* Floors that add up to more than the supply are scaled down alike. */
void water_fill(struct bidder *bidders, size_t count, total supply);

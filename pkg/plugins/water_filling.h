/* Divides one resource by weight, between floors and ceilings, in whole units. */
#pragma once

#include "api/resources.h"

struct claim {
    uint32_t weight;     /* from 1 to QUEUE_MAX_WEIGHT */
    total min_resources; /* at most the ceiling */
    total ceiling;
    total held;  /* a unit that cannot be divided stays with whoever holds it */
    total share; /* the result */
};

/* Floors that add up to more than the supply are scaled down alike. */
void water_fill(struct claim *claims, size_t count, total supply);

/* Random draws that depend only on the seed and on what they are for, not on the order of events.
 * A job therefore takes the same time under every policy, which keeps comparisons fair. */
#pragma once

#include "sim/scenario.h"

/* A key for one of many things under `key`. */
uint64_t chance_derive(uint64_t key, uint64_t index);

millis chance_draw(struct distribution distribution, uint64_t key);

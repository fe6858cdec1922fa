/* How many writes of one rank may be open at once. It halves when the server throttles, and grows
 * back with each few writes that pass. */
#pragma once

#include "base/base.h"

struct window {
    uint32_t widest;
    uint32_t width;
    uint32_t open;
    uint32_t passed; /* since it last changed */
    uint32_t epoch;  /* gains one each time it shrinks */
    millis shut_until;
};

struct window window_new(uint32_t widest);

bool window_has_room(const struct window *window, millis now);

/* Returns the ticket for window_leave(). */
uint32_t window_enter(struct window *window);
void window_leave(struct window *window, uint32_t ticket, bool throttled, millis now);

/* The deciding core is handed a clock. Only the edge reads the machine's. */
#pragma once

#include "base/base.h"

struct clock {
    millis (*now)(struct clock *self);
};

static inline millis wall_now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

/* Never goes back, and counts from an arbitrary start. */
static inline millis monotonic_now(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

/* The time of day at its first call, plus the time that has passed since. Timers run on it, since
 * a step of the wall clock would make them all run out at once. */
millis steady_now(void);

static inline millis read_steady_clock(struct clock *self G_GNUC_UNUSED)
{
    return steady_now();
}

/* By how much the wall clock has been set ahead of the steady one, in whole seconds. */
millis wall_clock_steps(void);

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

static inline millis read_wall_clock(struct clock *self G_GNUC_UNUSED)
{
    return wall_now();
}

/* Never goes back, and counts from an arbitrary start. */
static inline millis monotonic_now(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

/* The machine's clocks, for the edge. The deciding core is handed the time instead. */
#pragma once

#include "base/base.h"

static inline millis wall_now(void)
{
    return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

/* Never goes back, and counts from an arbitrary start. */
static inline millis monotonic_now(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

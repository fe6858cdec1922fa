/* A steady clock that starts at the time of day. */
#include "base/clock.h"

/* The two clocks are not read at one instant, so a smaller difference is no step. */
#define LEAST_STEP (2 * SECOND)

static gpointer measure_origin(gpointer result)
{
    *(millis *)result = wall_now() - monotonic_now();
    return result;
}

millis steady_now(void)
{
    static GOnce once = G_ONCE_INIT;
    static millis origin;
    g_once(&once, measure_origin, &origin);
    return origin + monotonic_now();
}

millis wall_clock_steps(void)
{
    millis steady = steady_now();
    millis steps = wall_now() - steady;
    if (ABS(steps) < LEAST_STEP)
        return 0;
    return (steps + (steps > 0 ? SECOND : -SECOND) / 2) / SECOND * SECOND;
}

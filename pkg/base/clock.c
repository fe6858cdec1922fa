/* A steady clock that starts at the time of day. */
#include "base/clock.h"

#include <pthread.h>

/* The two clocks are not read at one instant, so a smaller difference is no step. */
#define LEAST_STEP (2 * SECOND)

static millis origin;

static void measure_origin(void)
{
    origin = wall_now() - monotonic_now();
}

millis steady_now(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, measure_origin);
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

/* The steady clock, beside a wall clock that is set. */
#include "base/clock.h"
#include "support/test.h"

#define START (INT64_C(1700000000) * SECOND)

static millis wall = START;
static millis monotonic = 5 * SECOND;

WRAP(g_get_real_time);
WRAP(g_get_monotonic_time);

gint64 __wrap_g_get_real_time(void)
{
    return wall * G_TIME_SPAN_MILLISECOND;
}

gint64 __wrap_g_get_monotonic_time(void)
{
    return monotonic * G_TIME_SPAN_MILLISECOND;
}

static void a_step_of_the_wall_clock_is_no_time(void **state G_GNUC_UNUSED)
{
    assert_int_equal(steady_now(), START);
    monotonic += MINUTE;
    wall += MINUTE + 3;
    assert_int_equal(wall_clock_steps(), 0);

    wall += 60 * MINUTE;
    assert_int_equal(steady_now(), START + MINUTE);
    assert_int_equal(wall_clock_steps(), 60 * MINUTE);
    wall -= 120 * MINUTE;
    assert_int_equal(steady_now(), START + MINUTE);
    assert_int_equal(wall_clock_steps(), -60 * MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_of_the_wall_clock_is_no_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Go's durations, read and written. */
#include "base/duration.h"
#include "support/test.h"

static const struct accepted {
    const char *name;
    const char *text;
    millis duration;
    const char *written;
} accepted[] = {
    {"zero needs no unit", "0", 0, "0s"},
    {"terms add up", "1h1m30s5ms", 3690005, "1h1m30s5ms"},
    {"ms is not minutes", "500ms", 500, "500ms"},
    {"a fraction is exact", "1.1s", 1100, "1s100ms"},
    {"either side of the point may be empty", ".5m1.s", 31000, "31s"},
    {"a plus sign is allowed", "+90s", 90000, "1m30s"},
    {"part of a millisecond rounds up", "1ns", 1, "1ms"},
    {"microseconds have three spellings", "1000us1000\u00b5s1000\u03bcs", 3, "3ms"},
    {"a long fraction does not overflow", "0.50000000000000000000000h", 30 * MINUTE, "30m"},
    {"a hundred years is allowed", "876000h", MINUTE * 60 * 876000, "876000h"},
};

static void check_accepted(void **state)
{
    const struct accepted *row = *state;
    millis duration = -1;
    assert_true(duration_parse(row->text, &duration, NULL));
    assert_int_equal(duration, row->duration);
    g_autofree char *written = duration_format(duration);
    assert_string_equal(written, row->written);
}

static const struct refused {
    const char *name;
    const char *text;
    const char *cause;
} refused[] = {
    {"nothing is refused", "", "not a duration"},
    {"a number needs a unit", "30", "not a duration"},
    {"a unit needs a number", ".s", "not a duration"},
    {"days are no unit", "1d", "not a duration"},
    {"a unit is not spelt out", "5min", "not a duration"},
    {"spaces are refused", "1m 30s", "not a duration"},
    {"a negative duration is refused", "-1s", "negative"},
    {"a sum above the limit is refused", "876000h1ms", "100 years"},
    {"a number above 64 bits is refused", "99999999999999999999999h", "100 years"},
};

static void check_refused(void **state)
{
    const struct refused *row = *state;
    g_autoptr(GError) error = NULL;
    millis duration = 0;
    assert_false(duration_parse(row->text, &duration, &error));
    assert_contains(error->message, row->cause);
}

int main(void)
{
    return RUN_TABLE(check_accepted, accepted) + RUN_TABLE(check_refused, refused);
}

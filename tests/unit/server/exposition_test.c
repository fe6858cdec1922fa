/* The text that Prometheus scrapes. */
#include "server/exposition.h"
#include "support/test.h"

#include <math.h>

static const struct sample {
    const char *name;
    const char *labels[5];
    double value;
    const char *expected;
} samples[] = {
    {"no labels need no braces", {0}, 3, "m 3\n"},
    {"labels keep their order", {"b", "1", "a", "2"}, 0, "m{b=\"1\",a=\"2\"} 0\n"},
    {"a label's value is escaped", {"q", "a\\\"\n\xff"}, 0, "m{q=\"a\\\\\\\"\\n\ufffd\"} 0\n"},
    {"a fraction is short", {0}, 0.1, "m 0.1\n"},
    {"a large count keeps every digit", {0}, 9007199254740991.0, "m 9007199254740991\n"},
    {"infinity has Go's spelling", {0}, -INFINITY, "m -Inf\n"},
    {"so has NaN", {0}, NAN, "m NaN\n"},
};

static void check_sample(void **state)
{
    const struct sample *row = *state;
    g_autoptr(GString) out = g_string_new(NULL);
    exposition_sample(out, "m", row->labels, row->value);
    assert_string_equal(out->str, row->expected);
}

static void a_family_has_help_and_type(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) out = g_string_new(NULL);
    exposition_counter(out, "c_total", "Two\n\"lines\".", 7);
    exposition_gauge(out, "g", "Level.", -1.5);
    assert_string_equal(out->str,
                        "# HELP c_total Two\\n\"lines\".\n# TYPE c_total counter\nc_total 7\n"
                        "# HELP g Level.\n# TYPE g gauge\ng -1.5\n");
}

static void buckets_are_cumulative_and_hold_their_bound(void **state G_GNUC_UNUSED)
{
    static const double bounds[] = {0.1, 1};
    struct histogram histogram = HISTOGRAM(bounds);
    histogram_observe(&histogram, 0);
    histogram_observe(&histogram, 1);
    histogram_observe(&histogram, 2.5);
    g_autoptr(GString) out = g_string_new(NULL);
    exposition_histogram(out, "h", LABELS("q", "a"), &histogram);
    assert_string_equal(out->str, "h_bucket{q=\"a\",le=\"0.1\"} 1\n"
                                  "h_bucket{q=\"a\",le=\"1\"} 2\n"
                                  "h_bucket{q=\"a\",le=\"+Inf\"} 3\n"
                                  "h_sum{q=\"a\"} 3.5\n"
                                  "h_count{q=\"a\"} 3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_family_has_help_and_type),
        cmocka_unit_test(buckets_are_cumulative_and_hold_their_bound),
    };
    return RUN_TABLE(check_sample, samples) + cmocka_run_group_tests(tests, NULL, NULL);
}

/* Binds, status and Events: their ranks, their windows and their outcomes. */
#include "bench.h"

static const struct condition *lacking(const char *what)
{
    return KEPT(condition_new(CONDITION_UNSCHEDULABLE, what));
}

static void offer(struct report report)
{
    g_queue_push_tail(&bench.cache.reports, KEPT(SHARE(&report)));
}

static void offer_report(const char *name, const struct condition *shown,
                         const struct condition *condition)
{
    struct task *task = pod(name);
    task->reported = REF(shown);
    offer((struct report){.task = task, .condition = condition});
}

static void order_notice(const char *name, const char *note)
{
    struct orders *orders = &bench.cache.orders;
    struct notice notice = {.task = pod(name), .note = KEPT(atom_new(note))};
    PUSH(&orders->arena, orders->notices, KEPT(SHARE(&notice)));
}

static void each_outcome_of_a_bind_reaches_the_cache(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_binds("a", 4);
    assert_step("bind a0, bind a1, bind a2, bind a3");
    answer("bind a0", OUTCOME_DONE);
    answer("bind a1", OUTCOME_STALE);
    answer("bind a2", OUTCOME_REFUSED);
    answer("bind a3", OUTCOME_UNKNOWN);
    assert_step("refused a1 (why), refused a2 (why), doubt a3 (why), Scheduled a0");
    assert_string_equal(bench.last_note, "Successfully assigned team/a0 to node");
    assert_int_equal(bench.due, NEVER);
}

static void lower_ranks_wait_while_a_bind_is_queued(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_binds("a", 66);
    offer_report("w", NULL, lacking("cpu"));
    step();
    assert_int_equal(bench.open->len, 64);
    answer("bind a0", OUTCOME_DONE);
    assert_step("bind a64");
    answer("bind a1", OUTCOME_DONE);
    assert_step("bind a65, report w, Scheduled a0, Scheduled a1");
}

static void full_lower_windows_delay_no_bind(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    for (int i = 0; i < 30; i++) {
        offer_report(KEPT(atom_printf("w%d", i)), NULL, lacking("cpu"));
        order_notice(KEPT(atom_printf("w%d", i)), "field");
    }
    step();
    assert_int_equal(bench.open->len, 16 + 4);
    assert_int_equal(bench.cache.reports.length, 30 - 16);
    order_binds("a", 1);
    assert_step("bind a0");
}

static void a_throttled_write_rests_for_as_long_as_it_is_told(void **state G_GNUC_UNUSED)
{
    order_binds("a", 2);
    step();
    answer_after("bind a0", OUTCOME_THROTTLED, 7 * SECOND);
    answer("bind a1", OUTCOME_THROTTLED);
    order_binds("b", 1);
    assert_step("bind b0");
    assert_int_equal(bench.due, MINUTE + SECOND);
    wait_until_due();
    assert_step("bind a1");
    assert_int_equal(bench.due, MINUTE + 7 * SECOND);
    wait_until_due();
    assert_step("bind a0");
}

static void a_throttled_bind_is_still_an_order_at_a_stop(void **state G_GNUC_UNUSED)
{
    order_binds("a", 1);
    step();
    answer("*", OUTCOME_THROTTLED);
    dispatch_wind_down(bench.dispatch);
    step();
    assert_true(dispatch_has_orders(bench.dispatch));
    wait_until_due();
    assert_step("bind a0");
    answer("*", OUTCOME_DONE);
    step();
    assert_false(dispatch_has_orders(bench.dispatch));
}

static void the_window_halves_once_a_round_and_grows_back(void **state G_GNUC_UNUSED)
{
    order_binds("a", 2000);
    step();
    for (guint width = 32; width >= 4; width /= 2) {
        answer("*", OUTCOME_THROTTLED);
        step();
        assert_int_equal(bench.open->len, width);
    }
    answer("*", OUTCOME_THROTTLED);
    assert_step("");
    wait_until_due();
    step();
    assert_int_equal(bench.open->len, 4);
    for (int round = 0; round < 30; round++) {
        answer("*", OUTCOME_DONE);
        step();
    }
    assert_int_equal(bench.open->len, 64);
}

static void a_failed_report_is_handed_back_and_a_stale_one_is_not(void **state G_GNUC_UNUSED)
{
    offer_report("a", NULL, lacking("cpu"));
    offer_report("b", NULL, lacking("cpu"));
    offer_report("c", NULL, lacking("cpu"));
    step();
    answer("report a", OUTCOME_STALE);
    answer("report b", OUTCOME_UNKNOWN);
    answer("report c", OUTCOME_REFUSED);
    assert_step("reported, hand back");
    assert_int_equal(bench.due, bench.now + 30 * SECOND);
    wait_until_due();
    assert_step("hand back");
    assert_int_equal(bench.due, NEVER);
    assert_int_equal(bench.event_count, 0);
}

static void only_a_new_reason_earns_an_event(void **state G_GNUC_UNUSED)
{
    bench.shows_events = bench.answers_at_once = true;
    offer_report("a", lacking("3 nodes lack cpu"), lacking("4 nodes lack cpu"));
    assert_step("report a, reported");
    offer_report("a", lacking("3 nodes lack cpu"), lacking("3 nodes lack memory"));
    assert_step("report a, reported, FailedScheduling! a");

    const struct group_status *calm = KEPT(INTERN(&(struct group_status){0}));
    const struct group_status *waiting =
        KEPT(INTERN(&(struct group_status){.waiting = lacking("cpu")}));
    atom name = KEPT(atom_new("g"));
    const struct group *group =
        KEPT(SHARE(&(struct group){.uid = name, .name = name, .status = calm}));
    offer((struct report){.group = group, .group_status = calm});
    assert_step("report g, reported");
    offer((struct report){.group = group, .group_status = waiting});
    assert_step("report g, reported, Unschedulable! g");
}

static void an_unsent_event_is_replaced_by_a_newer_one(void **state G_GNUC_UNUSED)
{
    order_notice("a", "old");
    order_notice("a", "new");
    step();
    assert_int_equal(bench.event_count, 1);
    assert_string_equal(bench.last_note, "new");
}

static void a_long_note_is_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) fields = g_string_new("x");
    while (fields->len < 2000)
        g_string_append(fields, "\u00e9");
    order_notice("a", fields->str);
    step();
    assert_int_equal(strlen(bench.last_note), 999);
    assert_true(g_utf8_validate(bench.last_note, -1, NULL));
}

static void an_event_is_given_up_in_the_end(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_notice("a", "field");
    for (bench.due = bench.now; bench.due != NEVER; step()) {
        bench.now = bench.due;
        assert_step("IgnoredFields! a");
        answer("*", OUTCOME_UNKNOWN);
    }
    assert_int_equal(bench.event_count, 7);
    assert_int_equal(dispatch_figures(bench.dispatch).dropped_events, 1);
}

static void a_burst_of_binds_loses_events_only_beyond_the_bound(void **state G_GNUC_UNUSED)
{
    bench.answers_at_once = true;
    order_binds("a", 51000);
    step();
    assert_in_range(bench.event_count, 50000, 50100);
    assert_int_equal(dispatch_figures(bench.dispatch).dropped_events, 51000 - bench.event_count);
}

static void winding_down_finishes_only_the_job_that_was_begun(void **state G_GNUC_UNUSED)
{
    order_binds("a", 66);
    order_binds("b", 2);
    step();
    dispatch_wind_down(bench.dispatch);
    order_binds("c", 1);
    offer_report("w", NULL, lacking("cpu"));
    answer("*", OUTCOME_DONE);
    assert_step("bind a64, bind a65");
    assert_int_equal(dispatch_figures(bench.dispatch).unfinished[RANK_ORDER], 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(each_outcome_of_a_bind_reaches_the_cache),
        BENCH_TEST(lower_ranks_wait_while_a_bind_is_queued),
        BENCH_TEST(full_lower_windows_delay_no_bind),
        BENCH_TEST(a_throttled_write_rests_for_as_long_as_it_is_told),
        BENCH_TEST(a_throttled_bind_is_still_an_order_at_a_stop),
        BENCH_TEST(the_window_halves_once_a_round_and_grows_back),
        BENCH_TEST(a_failed_report_is_handed_back_and_a_stale_one_is_not),
        BENCH_TEST(only_a_new_reason_earns_an_event),
        BENCH_TEST(an_unsent_event_is_replaced_by_a_newer_one),
        BENCH_TEST(a_long_note_is_cut_between_characters),
        BENCH_TEST(an_event_is_given_up_in_the_end),
        BENCH_TEST(a_burst_of_binds_loses_events_only_beyond_the_bound),
        BENCH_TEST(winding_down_finishes_only_the_job_that_was_begun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

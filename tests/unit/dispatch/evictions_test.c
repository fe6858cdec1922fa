/* The stages of an eviction batch, and what stops them. */
#include "bench.h"

/* The victims are names, separated by spaces. Those with one first letter are one job. */
static void order_eviction_batch(enum cause cause, const char *victims)
{
    struct orders *orders = &bench.cache.orders;
    g_auto(GStrv) names = g_strsplit(victims, " ", -1);
    VECTOR(struct eviction) evictions = {0};
    for (char **name = names; *name; name++)
        PUSH(&orders->arena, evictions,
             (struct eviction){.task = pod(*name),
                               .why = KEPT(atom_new("for the preemptor")),
                               .cause = cause,
                               .overrides_pdb = cause != CAUSE_PREEMPT,
                               .opens_job = name == names || *name[-1] != **name});
    struct eviction_batch batch = {.evictions = KEPT(SHARE_LIST(evictions.items, evictions.count))};
    if (cause == CAUSE_PREEMPT) {
        batch.preemptor = KEPT(atom_new("g"));
        batch.nominees = KEPT(SHARE(&(struct nominee){.task = pod("g0")}));
    }
    PUSH(&orders->arena, orders->batches, KEPT(SHARE(&batch)));
}

/* The next step starts the evictions. */
static void dry_run_and_nominate(const char *victims)
{
    order_eviction_batch(CAUSE_PREEMPT, victims);
    step();
    do
        answer("rehearse *", OUTCOME_DONE);
    while (!g_str_equal(step(), "nominate g0"));
    answer("nominate g0", OUTCOME_DONE);
}

static void each_stage_ends_before_the_next_begins(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_eviction_batch(CAUSE_PREEMPT, "a0 a1 b0");
    assert_step("rehearse a0, rehearse a1, rehearse b0");
    answer("rehearse a?", OUTCOME_DONE);
    assert_step("");
    answer("rehearse b0", OUTCOME_DONE);
    assert_step("nominate g0");
    answer("nominate g0", OUTCOME_DONE);
    assert_step("evict a0, evict a1");
    answer("evict a0", OUTCOME_DONE);
    assert_step("count a0, Preempted a0");
    assert_string_equal(bench.last_note, "for the preemptor");
    answer("evict a1", OUTCOME_STALE);
    assert_step("evict b0");
}

static void a_refused_dry_run_harms_nobody(void **state G_GNUC_UNUSED)
{
    order_eviction_batch(CAUSE_PREEMPT, "a0 b0 c0");
    step();
    answer("rehearse b0", OUTCOME_REFUSED);
    answer("*", OUTCOME_DONE);
    assert_step("spare a0, reprieve b0, spare c0");
}

static void a_refused_eviction_stops_the_rest(void **state G_GNUC_UNUSED)
{
    dry_run_and_nominate("a0 a1 b0");
    step();
    answer("evict a0", OUTCOME_REFUSED);
    answer("evict a1", OUTCOME_DONE);
    assert_step("count a1, reprieve a0, spare b0");
}

static void a_preemptor_that_leaves_stops_the_next_job_but_not_this_one(void **state G_GNUC_UNUSED)
{
    dry_run_and_nominate("a a a a a a a a a a a a a a a a a16 b0");
    step();
    bench.cache.preemptor_has_left = true;
    answer("*", OUTCOME_STALE);
    assert_step("evict a16");
    answer("*", OUTCOME_DONE);
    assert_step("count a16, spare b0");
}

static void a_nominee_that_is_gone_stops_it(void **state G_GNUC_UNUSED)
{
    order_eviction_batch(CAUSE_PREEMPT, "a0");
    step();
    answer("*", OUTCOME_DONE);
    step();
    answer("nominate g0", OUTCOME_STALE);
    assert_step("reprieve a0");
}

static void an_eviction_of_unknown_outcome_is_repeated_and_counted_once(void **state G_GNUC_UNUSED)
{
    dry_run_and_nominate("a0 b0");
    step();
    answer("evict a0", OUTCOME_UNKNOWN);
    assert_step("");
    wait_until_due();
    assert_step("evict a0");
    answer("evict a0", OUTCOME_STALE);
    assert_step("count a0, evict b0");
}

static void an_eviction_that_keeps_failing_counts_as_refused(void **state G_GNUC_UNUSED)
{
    dry_run_and_nominate("a0 b0");
    for (int i = 0; i < 5; i++) {
        assert_step("evict a0");
        answer("*", OUTCOME_UNKNOWN);
        assert_step("");
        wait_until_due();
    }
    step();
    answer("*", OUTCOME_UNKNOWN);
    assert_step("reprieve a0, spare b0");
}

static void many_victim_jobs_take_few_round_trips(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) victims = g_string_new("z");
    for (int i = 1; i < 512; i++)
        g_string_append_printf(victims, " %c%d", 'a' + i % 2, i);
    order_eviction_batch(CAUSE_PREEMPT, victims->str);
    int rounds = 0;
    for (step(); bench.open->len > 0; step(), rounds++)
        answer("*", OUTCOME_DONE);
    assert_int_equal(bench.event_count, 512);
    assert_in_range(rounds, 1, 90);
}

static void a_preemptor_does_not_wait_behind_queued_binds(void **state G_GNUC_UNUSED)
{
    order_binds("b", 100);
    step();
    order_eviction_batch(CAUSE_PREEMPT, "a0");
    answer("bind b0", OUTCOME_DONE);
    assert_step("rehearse a0");
}

static void a_release_marks_every_member_before_it_deletes_one(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_eviction_batch(CAUSE_RELEASE, "a0 a1");
    assert_step("mark a0, mark a1");
    answer("mark a0", OUTCOME_DONE);
    answer("mark a1", OUTCOME_UNKNOWN);
    assert_step("");
    wait_until_due();
    assert_step("mark a1");
    answer("mark a1", OUTCOME_DONE);
    assert_step("delete a0, delete a1");
    answer("delete a0", OUTCOME_DONE);
    assert_step("count a0, GangReleased! a0");
}

static void a_mark_that_is_always_refused_does_not_keep_the_room(void **state G_GNUC_UNUSED)
{
    order_eviction_batch(CAUSE_RELEASE, "a0");
    for (int i = 0; i < 5; i++) {
        assert_step("mark a0");
        answer("*", OUTCOME_REFUSED);
        step();
        wait_until_due();
    }
    step();
    answer("*", OUTCOME_REFUSED);
    assert_step("delete a0");
}

static void a_deletion_is_never_given_up(void **state G_GNUC_UNUSED)
{
    bench.shows_events = true;
    order_eviction_batch(CAUSE_CANCEL, "a0");
    for (int i = 0; i < 100; i++) {
        assert_step("delete a0");
        answer("*", i % 2 ? OUTCOME_REFUSED : OUTCOME_UNKNOWN);
        step();
        wait_until_due();
    }
    step();
    answer("*", OUTCOME_DONE);
    assert_step("count a0, Cancelled a0");
}

static void winding_down_begins_no_further_victim_job(void **state G_GNUC_UNUSED)
{
    dry_run_and_nominate("a0 b0");
    step();
    dispatch_wind_down(bench.dispatch);
    answer("evict a0", OUTCOME_DONE);
    assert_step("count a0, spare b0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(each_stage_ends_before_the_next_begins),
        BENCH_TEST(a_refused_dry_run_harms_nobody),
        BENCH_TEST(a_refused_eviction_stops_the_rest),
        BENCH_TEST(a_preemptor_that_leaves_stops_the_next_job_but_not_this_one),
        BENCH_TEST(a_nominee_that_is_gone_stops_it),
        BENCH_TEST(an_eviction_of_unknown_outcome_is_repeated_and_counted_once),
        BENCH_TEST(an_eviction_that_keeps_failing_counts_as_refused),
        BENCH_TEST(many_victim_jobs_take_few_round_trips),
        BENCH_TEST(a_preemptor_does_not_wait_behind_queued_binds),
        BENCH_TEST(a_release_marks_every_member_before_it_deletes_one),
        BENCH_TEST(a_mark_that_is_always_refused_does_not_keep_the_room),
        BENCH_TEST(a_deletion_is_never_given_up),
        BENCH_TEST(winding_down_begins_no_further_victim_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

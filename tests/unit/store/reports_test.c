/* How a report is weighed against what its object shows, and the place in line that it earns. */
#include "store/reports.h"
#include "support/test.h"

static struct {
    struct arena arena;
    struct transaction transaction;
    struct outbox outbox;
    struct reports *reports;
    GHashTable *wanted; /* a report for each key */
} bench;

#define KEPT(...) KEEP(&bench.arena, __VA_ARGS__)

static int open_bench(void **state G_GNUC_UNUSED)
{
    bench.transaction = (struct transaction){.now = MINUTE, .is_synced = true};
    bench.reports = reports_new(&bench.transaction, &bench.outbox);
    bench.wanted = g_hash_table_new(NULL, NULL);
    return 0;
}

static int close_bench(void **state G_GNUC_UNUSED)
{
    g_hash_table_unref(bench.wanted);
    reports_free(bench.reports);
    arena_clear(&bench.arena);
    return 0;
}

static const struct condition *lacking(const char *what)
{
    return KEPT(condition_new(CONDITION_UNSCHEDULABLE, what));
}

static struct task *pod(const char *name, const struct condition *shown)
{
    return KEPT(SHARE(&(struct task){BLANK_TASK, .uid = KEPT(atom_new(name)), .reported = shown}));
}

static void want(enum subject subject, atom key, struct report report)
{
    g_hash_table_insert(bench.wanted, (gpointer)key, KEPT(SHARE(&report)));
    reports_touch(bench.reports, subject, key);
    bench.transaction.now += SECOND;
}

static void want_condition(const struct task *task, const struct condition *condition)
{
    want(SUBJECT_TASK, task->uid, (struct report){.task = task, .condition = condition});
}

/* Writes up to `most` reports, and lists them. A rewording has a tilde. */
static const char *written(int most)
{
    g_autoptr(GString) names = g_string_new(NULL);
    struct report_key key;
    for (millis due; most > 0 && reports_next(bench.reports, 0, &key, &due);) {
        const struct report *wanted = g_hash_table_lookup(bench.wanted, key.name);
        SHARED_AUTO struct report *draft = SHARE(wanted);
        if (!reports_offer(bench.reports, key, draft))
            continue;
        g_string_append_printf(names, "%s%s%s", names->len ? " " : "",
                               draft->is_rewording ? "~" : "", key.name);
        reports_end(bench.reports, key, draft, false);
        most--;
    }
    return KEPT(atom_new(names->str));
}

static void news_goes_first_then_grants_then_rewordings(void **state G_GNUC_UNUSED)
{
    want_condition(pod("reworded", lacking("cpu")), lacking("memory"));
    const struct task *bound = pod("grant", NULL);
    want(SUBJECT_GRANT, bound->uid, (struct report){.task = bound});
    want_condition(pod("changed", lacking("cpu")), KEPT(condition_new(CONDITION_RESERVED, "cpu")));
    struct task *nominee = pod("nominee", lacking("cpu"));
    EDIT(nominee->wait)->nomination = atom_new("node");
    want_condition(nominee, lacking("memory"));
    want_condition(pod("ungated", KEPT(condition_new(CONDITION_COUNT, "gated"))), lacking("cpu"));
    assert_string_equal(written(9), "ungated changed nominee grant ~reworded");
}

static void a_rewording_keeps_its_place_until_it_becomes_news(void **state G_GNUC_UNUSED)
{
    const struct task *pods[4];
    for (size_t i = 0; i < G_N_ELEMENTS(pods); i++) {
        pods[i] = pod(KEPT(atom_printf("p%zu", i)), lacking("cpu"));
        want_condition(pods[i], lacking("memory"));
    }
    assert_string_equal(written(1), "~p0");
    want_condition(pods[1], lacking("pods"));
    want_condition(pods[3], KEPT(condition_new(CONDITION_QUEUE_LIMIT, "memory")));
    assert_string_equal(written(9), "p3 ~p1 ~p2");
}

static void what_was_sent_counts_as_shown_until_the_object_changes(void **state G_GNUC_UNUSED)
{
    const struct task *task = pod("p", NULL);
    want_condition(task, lacking("cpu"));
    assert_string_equal(written(9), "p");
    want_condition(task, lacking("cpu"));
    assert_string_equal(written(9), "");
    want_condition(task, lacking("memory"));
    assert_string_equal(written(9), "~p");
    want_condition(pod("p", NULL), lacking("memory"));
    assert_string_equal(written(9), "p");
}

static void only_a_groups_messages_and_estimate_are_reworded(void **state G_GNUC_UNUSED)
{
    atom few = KEPT(atom_new("few")), fewer = KEPT(atom_new("fewer"));
    const struct success *successes = KEPT(INTERN_LIST(&(struct success){.count = 1}, 1));
    const struct {
        struct group_status shown, wanted;
        const char *written;
    } rows[] = {
        {{.waiting = lacking("cpu")}, {.waiting = lacking("memory")}, "~g"},
        {{.degraded = few}, {.degraded = fewer}, "~g"},
        {{.estimate = SECOND}, {.estimate = MINUTE}, "~g"},
        {{0}, {.waiting = lacking("cpu")}, "g"},
        {{.waiting = lacking("cpu")}, {0}, "g"},
        {{0}, {.degraded = few}, "g"},
        {{0}, {.estimate = MINUTE}, "g"},
        {{0}, {.phase = PHASE_RUNNING}, "g"},
        {{0}, {.running = 1}, "g"},
        {{0}, {.succeeded = 1}, "g"},
        {{0}, {.failed = 1}, "g"},
        {{0}, {.successes = successes}, "g"},
        {{0}, {.attempts = 1}, "g"},
        {{0}, {.releases = 1}, "g"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const struct group *group =
            KEPT(SHARE(&(struct group){.status = KEPT(INTERN(&rows[i].shown))}));
        want(SUBJECT_JOB, KEPT(atom_new("g")),
             (struct report){.group = group, .group_status = KEPT(INTERN(&rows[i].wanted))});
        assert_string_equal(written(9), rows[i].written);
    }
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, open_bench, close_bench)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BENCH_TEST(news_goes_first_then_grants_then_rewordings),
        BENCH_TEST(a_rewording_keeps_its_place_until_it_becomes_news),
        BENCH_TEST(what_was_sent_counts_as_shown_until_the_object_changes),
        BENCH_TEST(only_a_groups_messages_and_estimate_are_reworded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

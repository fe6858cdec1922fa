/* The record of transitions, as a reader of the journal sees it. */
#include "cache/journal.h"

#include "status/message.h"
#include "support/test.h"

struct bench {
    struct clock clock;
    struct id_source ids;
    struct arena arena;
    struct cache *cache;
    const struct node *node;
    const struct shape *shape;
    char *story;
};

static millis read_clock(struct clock *clock G_GNUC_UNUSED)
{
    return MINUTE;
}

static atom next_id(struct id_source *ids G_GNUC_UNUSED)
{
    return atom_new("run");
}

static atom name(struct bench *bench, const char *text)
{
    return KEEP(&bench->arena, atom_new(text));
}

static void apply(struct bench *bench, struct change change)
{
    struct batch batch = {0};
    PUSH(&batch.arena, batch.changes, change);
    cache_apply(bench->cache, &batch);
    batch_clear(&batch);
}

static int set_up(void **state)
{
    struct bench *bench = *state = g_new0(struct bench, 1);
    struct arena *arena = &bench->arena;
    bench->clock.now = read_clock;
    bench->ids.next = next_id;
    bench->cache = cache_new(&(struct cache_settings){.clock = &bench->clock,
                                                      .ids = &bench->ids,
                                                      .default_queue = "default",
                                                      .repair_timeout = MINUTE,
                                                      .journal_length = 4,
                                                      .check_invariants = true});
    const struct amount *one =
        KEEP(arena, INTERN(&(struct amount){.name = name(bench, "pods"), .value = 1}));
    bench->node = KEEP(arena, INTERN(&(struct node){.name = name(bench, "a"),
                                                    .pool = name(bench, DEFAULT_POOL),
                                                    .allocatable = one}));
    bench->shape = KEEP(arena, INTERN(&(struct shape){.request = one}));
    apply(bench,
          (struct change){.kind = KIND_NODE, .name = bench->node->name, .node = bench->node});
    cache_set_synced(bench->cache);
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    cache_free(bench->cache);
    arena_clear(&bench->arena);
    g_free(bench->story);
    g_free(bench);
    return 0;
}

static void show(struct bench *bench, const char *uid, struct task task, struct job_spec spec)
{
    struct arena *arena = &bench->arena;
    task.uid = task.name = task.namespace = name(bench, uid);
    task.shape = bench->shape;
    task.created = SECOND;
    const struct membership membership = {.spec = KEEP(arena, INTERN(&spec))};
    task.membership = KEEP(arena, INTERN(&membership));
    apply(bench, (struct change){.uid = task.uid, .task = KEEP(arena, SHARE(&task))});
}

static void show_waiting(struct bench *bench, const char *uid)
{
    show(bench, uid, (struct task){BLANK_TASK}, (struct job_spec){0});
}

static void show_bound(struct bench *bench, const char *uid, enum pod_phase phase)
{
    show(bench, uid, (struct task){BLANK_TASK, .node = bench->node->name, .phase = phase},
         (struct job_spec){0});
}

static void remove_pod(struct bench *bench, const char *uid)
{
    apply(bench, (struct change){.uid = name(bench, uid)});
}

/* Binds the pod, or with a victim, evicts that for it. */
static void decide(struct bench *bench, const char *uid, const char *victim)
{
    struct snapshot snapshot = {0};
    struct plan plan = {0};
    assert_true(cache_snapshot(bench->cache, &snapshot));
    struct decision decision = {.job = jobdb_find(snapshot.jobs, name(bench, uid))};
    const struct job *loser = victim ? jobdb_find(snapshot.jobs, name(bench, victim)) : NULL;
    if (loser)
        PUSH(&plan.arena, decision.victims,
             (struct victim){.task = job_representative(loser), .job = loser});
    else
        PUSH(&plan.arena, decision.binds,
             (struct placement){.task = job_representative(decision.job), .node = bench->node});
    PUSH(&plan.arena, plan.decisions, decision);
    cache_commit(bench->cache, &snapshot, &plan);
    plan_clear(&plan);
    snapshot_clear(&snapshot);
}

static const char *story(struct bench *bench)
{
    static const char *const endings[] = {"SUCCEEDED", "PREEMPTED", "FAILED", "CANCELLED"};
    GString *text = g_string_new(NULL);
    struct journal journal = cache_take_journal(bench->cache);
    FOR_EACH_IN_VECTOR (record, journal.records) {
        g_string_append_printf(text, "[%s", (*record)->job->name);
        for (enum transition transition = 0; transition < TRANSITION_COUNT; transition++)
            if (transitions_include(*record, transition))
                g_string_append_printf(text, " %s", transition_name(transition));
        if ((*record)->scheduled_pods || (*record)->preempted_pods)
            g_string_append_printf(text, " +%u -%u", (*record)->scheduled_pods,
                                   (*record)->preempted_pods);
        FOR_EACH (stay, (*record)->stays)
            g_string_append_printf(text, " %s:%s", stay->run_id, endings[stay->ending]);
        g_string_append_c(text, ']');
    }
    arena_clear(&journal.arena);
    g_free(bench->story);
    return bench->story = g_string_free(text, false);
}

static struct bench *with_running_pod(void **state)
{
    struct bench *bench = *state;
    show_waiting(bench, "p");
    decide(bench, "p", NULL);
    show_bound(bench, "p", POD_RUNNING);
    assert_string_equal(story(bench), "[p queued][p scheduled +1 -0][p running]");
    return bench;
}

static void a_success_is_told_once(void **state)
{
    struct bench *bench = with_running_pod(state);
    show_bound(bench, "p", POD_SUCCEEDED);
    remove_pod(bench, "p");
    assert_string_equal(story(bench), "[p succeeded run:SUCCEEDED]");
    struct cache_figures figures = {0};
    cache_figures(bench->cache, &figures);
    assert_int_equal(figures.transitions[TRANSITION_SUCCEEDED], 1);
    assert_int_equal(figures.transitions[TRANSITION_FAILED], 0);
    arena_clear(&figures.arena);
}

static void a_failure_is_told(void **state)
{
    struct bench *bench = with_running_pod(state);
    show_bound(bench, "p", POD_FAILED);
    assert_string_equal(story(bench), "[p failed run:FAILED]");
}

static void a_pod_that_somebody_deletes_is_cancelled(void **state)
{
    struct bench *bench = with_running_pod(state);
    remove_pod(bench, "p");
    assert_string_equal(story(bench), "[p run:CANCELLED]");
}

static void a_victim_stays_until_it_is_gone(void **state)
{
    struct bench *bench = with_running_pod(state);
    show_waiting(bench, "q");
    decide(bench, "q", "p");
    assert_string_equal(story(bench), "[q queued][p queued preempted +0 -1]");
    show_bound(bench, "p", POD_SUCCEEDED);
    remove_pod(bench, "p");
    assert_string_equal(story(bench), "[p run:PREEMPTED]");
}

static void a_job_that_is_cancelled_with_its_set_names_it(void **state)
{
    struct bench *bench = with_running_pod(state);
    show(bench, "p", (struct task){BLANK_TASK, .node = bench->node->name, .phase = POD_RUNNING},
         (struct job_spec){.job_set = name(bench, "sweep"), .cancel = 1, .cancelled_with_set = 1});
    struct journal journal = cache_take_journal(bench->cache);
    assert_int_equal(journal.records.count, 1);
    const struct transitions *record = journal.records.items[0];
    assert_int_equal(record->made, 1U << TRANSITION_CANCELLED);
    assert_string_equal(KEEP(&journal.arena, reason_message(record->job->reason)),
                        "job \"p\" was cancelled with its job set \"sweep\"");
    arena_clear(&journal.arena);
    remove_pod(bench, "p");
    assert_string_equal(story(bench), "[p run:CANCELLED]");
}

static void a_pod_that_was_only_assumed_never_ran(void **state)
{
    struct bench *bench = *state;
    show_waiting(bench, "p");
    decide(bench, "p", NULL);
    remove_pod(bench, "p");
    assert_string_equal(story(bench), "[p queued][p scheduled +1 -0]");
}

static void what_ended_before_a_restart_is_not_told_again(void **state)
{
    show_bound(*state, "p", POD_SUCCEEDED);
    remove_pod(*state, "p");
    assert_string_equal(story(*state), "");
}

static void a_full_journal_counts_what_it_loses(void **state)
{
    struct bench *bench = *state;
    for (const char *uid = "abcdef"; *uid; uid++)
        show_waiting(bench, uid);
    struct journal journal = cache_take_journal(bench->cache);
    assert_int_equal(journal.records.count, 4);
    assert_int_equal(journal.lost, 2);
    arena_clear(&journal.arena);
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_success_is_told_once),
        TEST(a_failure_is_told),
        TEST(a_pod_that_somebody_deletes_is_cancelled),
        TEST(a_victim_stays_until_it_is_gone),
        TEST(a_job_that_is_cancelled_with_its_set_names_it),
        TEST(a_pod_that_was_only_assumed_never_ran),
        TEST(what_ended_before_a_restart_is_not_told_again),
        TEST(a_full_journal_counts_what_it_loses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Transactions, readers and indexes. */
#include "jobdb/jobdb.h"
#include "support/drafts.h"
#include "support/test.h"

static struct job *waiting_job(struct arena *arena, const char *name, int32_t queue_priority)
{
    struct job *job = draft_job(arena, name, (struct job_spec){.queue_priority = queue_priority});
    job_add_task(job, draft_task(arena, job, name, "cpu=1", NULL));
    return job;
}

static struct job *running_job(struct arena *arena, const char *name, struct run run)
{
    struct job *job = draft_job(arena, name, (struct job_spec){0});
    job_add_task(job, draft_task(arena, job, name, "cpu=1", "n"));
    run.id = KEEP(arena, atom_printf("run-%s", name));
    run.state = RUN_WHOLE;
    job->run = SHARE(&run);
    job->state = JOB_RUNNING;
    EDIT(job->history)->run_count = EDIT(job->history)->queued_version = 1;
    return job;
}

static void assert_sound(const struct job_view *view)
{
    g_autoptr(GError) error = NULL;
    if (!jobdb_check(view, &error))
        fail_msg("%s", error->message);
}

/* A view that holds the jobs, of which the last is NULL. */
static struct job_view *view_of(struct arena *arena, struct job *const *jobs)
{
    struct job_view *view = KEEP(arena, SHARE(&(struct job_view){0}));
    for (; *jobs; jobs++) {
        jobdb_upsert(view, *jobs);
        assert_sound(view);
    }
    return view;
}

#define assert_names(set, expected)                              \
    do {                                                         \
        g_autoptr(GString) names = g_string_new(NULL);           \
        FOR_EACH_IN_SET (job, set)                               \
            g_string_append_printf(names, "%s ", job->name);     \
        assert_string_equal(g_strchomp(names->str), (expected)); \
    } while (0)

static void a_write_is_seen_only_by_readers_after_its_commit(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct jobdb *db = jobdb_new();
    const struct job *job = waiting_job(&arena, "a", 0);
    struct job_view *transaction = jobdb_write(db);
    jobdb_upsert(transaction, job);
    assert_ptr_equal(jobdb_find(transaction, job->id), job);
    SHARED_AUTO const struct job_view *during = jobdb_read(db);
    jobdb_commit(db, transaction);
    SHARED_AUTO const struct job_view *after = jobdb_read(db);
    jobdb_free(db);

    assert_null(jobdb_find(during, job->id));
    assert_null(jobdb_find_queue(during, job->queue));
    assert_ptr_equal(jobdb_find(after, job->id), job);
}

static void a_queue_lists_its_waiting_jobs_in_scheduling_order(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *jobs[] = {waiting_job(&arena, "b", 0),
                          waiting_job(&arena, "a", 0),
                          waiting_job(&arena, "old", 0),
                          waiting_job(&arena, "ahead", -1),
                          waiting_job(&arena, "urgent", 5),
                          waiting_job(&arena, "other", 0),
                          running_job(&arena, "r", (struct run){0}),
                          NULL};
    jobs[0]->created = jobs[1]->created = jobs[3]->created = SECOND;
    jobs[4]->priority = 1;
    HAND_OVER(jobs[5]->queue, atom_new("elsewhere"));
    const struct queue_jobs *queue = jobdb_find_queue(view_of(&arena, jobs), jobs[0]->queue);
    assert_names(queue->waiting, "urgent ahead old a b");
    assert_int_equal(queue->queued_count, 5);
    assert_string_equal(resources_text(&arena, queue->allocated), "cpu=1");
}

static void a_queue_lists_its_running_jobs_most_dispensable_first(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *jobs[] = {running_job(&arena, "high", (struct run){.started = 9}),
                          running_job(&arena, "old", (struct run){.started = 1}),
                          running_job(&arena, "young", (struct run){.started = 2}),
                          running_job(&arena, "degraded", (struct run){.broken_since = 1}), NULL};
    jobs[0]->priority = jobs[3]->priority = 1;
    assert_names(jobdb_find_queue(view_of(&arena, jobs), jobs[0]->queue)->running,
                 "degraded young old high");
}

static void a_new_version_of_a_job_replaces_it_in_every_index(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *before = waiting_job(&arena, "a", 0);
    struct job *after = running_job(&arena, "a", (struct run){0});
    before->due = MINUTE;
    HAND_OVER(after->queue, atom_new("elsewhere"));
    struct job_view *view = view_of(&arena, (struct job *[]){before, after, NULL});
    assert_null(jobdb_find_queue(view, before->queue));
    assert_names(view->timers, "");

    jobdb_delete(view, after->id);
    jobdb_delete(view, after->id);
    assert_int_equal(SET_SIZE(view->queues), 0);
}

static void the_ttl_index_lists_deadlines_soonest_first(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *jobs[] = {waiting_job(&arena, "late", 0), waiting_job(&arena, "never", 0),
                          waiting_job(&arena, "soon", 0), waiting_job(&arena, "tie", 0), NULL};
    jobs[0]->due = MINUTE;
    jobs[2]->due = jobs[3]->due = SECOND;
    assert_names(view_of(&arena, jobs)->timers, "soon tie late");
}

static void assert_unsound(const struct job_view *view, const char *rule)
{
    g_autoptr(GError) error = NULL;
    assert_false(jobdb_check(view, &error));
    assert_contains(error->message, rule);
}

static void the_check_finds_a_job_that_was_edited_in_place(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *job = running_job(&arena, "a", (struct run){0});
    const struct job_view *view = view_of(&arena, (struct job *[]){job, NULL});
    job->due = SECOND;
    assert_unsound(view, "timers");
    HAND_OVER(EDIT(job->usage)->allocated, NULL);
    assert_unsound(view, "allocated");
    EDIT(job->history)->queued_version = 2;
    assert_unsound(view, "last_was_lease");
    job->state = JOB_QUEUED;
    assert_unsound(view, "run_is_live");
}

enum {
    PAIRS_PER_WRITER = 100
};

static gpointer add_pairs(gpointer db)
{
    for (int pair = 0; pair < PAIRS_PER_WRITER; pair++) {
        ARENA_AUTO struct arena arena = {0};
        struct job_view *transaction = jobdb_write(db);
        for (int i = 0; i < 2; i++) {
            g_autofree char *name = g_strdup_printf("%u", SET_SIZE(transaction->jobs));
            jobdb_upsert(transaction, waiting_job(&arena, name, 0));
        }
        jobdb_commit(db, transaction);
    }
    return NULL;
}

static void writers_take_turns_and_readers_see_whole_transactions(void **state G_GNUC_UNUSED)
{
    struct jobdb *db = jobdb_new();
    GThread *writers[] = {g_thread_new("a", add_pairs, db), g_thread_new("b", add_pairs, db)};
    for (int i = 0; i < 100; i++) {
        SHARED_AUTO const struct job_view *view = jobdb_read(db);
        assert_int_equal(SET_SIZE(view->jobs) % 2, 0);
        assert_sound(view);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
        g_thread_join(writers[i]);
    SHARED_AUTO const struct job_view *view = jobdb_read(db);
    assert_int_equal(SET_SIZE(view->jobs), 4 * PAIRS_PER_WRITER);
    jobdb_free(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_is_seen_only_by_readers_after_its_commit),
        cmocka_unit_test(a_queue_lists_its_waiting_jobs_in_scheduling_order),
        cmocka_unit_test(a_queue_lists_its_running_jobs_most_dispensable_first),
        cmocka_unit_test(a_new_version_of_a_job_replaces_it_in_every_index),
        cmocka_unit_test(the_ttl_index_lists_deadlines_soonest_first),
        cmocka_unit_test(the_check_finds_a_job_that_was_edited_in_place),
        cmocka_unit_test(writers_take_turns_and_readers_see_whole_transactions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

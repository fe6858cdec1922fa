/* The states and order of tasks, and a job's sums over them. */
#include "support/drafts.h"
#include "support/test.h"

static const struct state_case {
    const char *name;
    enum task_state state;
    bool holds_room;
    struct task task; /* without its sections, which follow */
    struct task_life life;
    struct task_wait wait;
} states[] = {
    {"unbound", TASK_PENDING, .holds_room = false},
    {"gated", TASK_GATED, false, .task = {.gated = true}},
    {"with a problem", TASK_BLOCKED, false, .wait = {.problem = &(struct reason){0}}},
    {"bound, and not running yet", TASK_ACTIVE, true, .task = {.node = "n"}},
    {"succeeded", TASK_SUCCEEDED, false, .task = {.node = "n", .phase = POD_SUCCEEDED}},
    {"failed", TASK_FAILED, false, .task = {.node = "n", .phase = POD_FAILED}},
    {"terminating", TASK_LEAVING, true, {.node = "n"}, .life = {.deletion_began = 1}},
    {"chosen as a victim", TASK_LEAVING, true, {.node = "n"}, .life = {.evicted_at = 1}},
    {"deleted while unbound", TASK_GONE, false, .life = {.deletion_began = 1}},
    {"told to stop, and exited with 0",
     TASK_GONE,
     false,
     {.node = "n", .phase = POD_SUCCEEDED},
     .life = {.deletion_began = 1}},
};

static void check_state(void **state)
{
    const struct state_case *row = *state;
    struct task task = row->task;
    task.life = &row->life;
    task.wait = &row->wait;
    assert_int_equal(task_state(&task), row->state);
    assert_int_equal(task_holds_room(&task), row->holds_room);
}

static void tasks_go_by_priority_then_rank_age_and_name(void **state G_GNUC_UNUSED)
{
    const struct task order[] = {
        {.uid = "5", .name = "z", .priority = 1, .rank = 9, .created = 9},
        {.uid = "4", .name = "z", .rank = 1, .created = 9},
        {.uid = "3", .name = "z", .rank = 2, .created = 1},
        {.uid = "2", .name = "a", .rank = 2, .created = 2},
        {.uid = "1", .name = "b", .rank = 2, .created = 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(order); j++)
            assert_int_equal(COMPARE(task_compare(&order[i], &order[j]), 0), COMPARE(i, j));
}

static void sums_follow_tasks_as_they_come_and_go(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *job = draft_job(&arena, "j", (struct job_spec){0});
    const struct task *waiting = draft_task(&arena, job, "a", "cpu=1 memory=1G", NULL);
    const struct task *large = draft_task(&arena, job, "b", "cpu=2 memory=2G", "n");
    job_add_task(job, waiting);
    job_add_task(job, large);
    job_add_task(job, draft_task(&arena, job, "c", "cpu=1 memory=1G", "n"));
    job_add_task(job, draft_task(&arena, job, "d", "cpu=1 memory=1G", "n"));
    assert_ptr_equal(job->requested, waiting->shape->request);
    assert_string_equal(resources_text(&arena, job->usage->allocated), "cpu=4 memory=3906250Ki");

    job_remove_task(job, large);
    job_remove_task(job, waiting);
    assert_null(job->requested);
    assert_string_equal(resources_text(&arena, job->usage->allocated), "cpu=2 memory=1953125Ki");
    assert_int_equal(job_member_count(job), 2);
}

static void a_terminating_task_is_releasing_until_it_is_stuck(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *job = draft_job(&arena, "j", (struct job_spec){0});
    struct task *leaving = draft_task(&arena, job, "a", "cpu=1", "n");
    struct task *stuck = draft_task(&arena, job, "b", "cpu=2", "n");
    EDIT(leaving->life)->deletion_began = EDIT(stuck->life)->deletion_began = 1;
    stuck->stuck = true;
    job_add_task(job, leaving);
    job_add_task(job, stuck);
    assert_string_equal(resources_text(&arena, job->usage->releasing), "cpu=1");
    assert_string_equal(resources_text(&arena, job->usage->allocated), "cpu=2");
    assert_int_equal(job_member_count(job), 0);
}

static void a_job_is_complete_with_its_minimum_in_all_and_in_each_role(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct job *job = draft_job(
        &arena, "j", (struct job_spec){.min_member = 2, .roles = roles_from(&arena, "master=1")});
    job_add_task(job, draft_task(&arena, job, "a", "cpu=1", "n"));
    job_add_task(job, draft_task(&arena, job, "b", "cpu=1", "n"));
    assert_false(job_is_complete(job));

    struct task *master = draft_task(&arena, job, "m", "cpu=1", "n");
    master->role = atom_new("master");
    job_add_task(job, master);
    assert_true(job_is_complete(job));
    job_remove_task(job, master);
    assert_false(job_is_complete(job));
    job_count_success(job, master);
    assert_true(job_is_complete(job));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_go_by_priority_then_rank_age_and_name),
        cmocka_unit_test(sums_follow_tasks_as_they_come_and_go),
        cmocka_unit_test(a_terminating_task_is_releasing_until_it_is_stuck),
        cmocka_unit_test(a_job_is_complete_with_its_minimum_in_all_and_in_each_role),
    };
    return RUN_TABLE(check_state, states) + cmocka_run_group_tests(tests, NULL, NULL);
}

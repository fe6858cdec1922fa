/* The state machine of jobs and runs, with the store's invariants checked after every move. */
#include "jobdb/jobdb.h"
#include "jobdb/lifecycle.h"
#include "support/drafts.h"
#include "support/test.h"

enum {
    MEMBERS = 2
};

/* One job of two pods, and the time. */
struct life {
    struct arena arena;
    struct job *job;
    const struct task *tasks[MEMBERS];
    struct moment moment;
    struct id_source ids;
};

static atom next_id(struct id_source *self G_GNUC_UNUSED)
{
    static unsigned count;
    count++;
    return atom_printf("run-%u", count);
}

static void replace(struct life *life, size_t index, const struct task *task)
{
    if (life->tasks[index])
        job_remove_task(life->job, life->tasks[index]);
    job_add_task(life->job, task);
    if (task_state(task) == TASK_SUCCEEDED)
        job_count_success(life->job, task);
    life->tasks[index] = task;
}

static struct task *new_pod(struct life *life, size_t index, const char *node)
{
    return draft_task(&life->arena, life->job, index ? "b" : "a", "cpu=1", node);
}

/* One letter for each pod: waiting, assumed, bound, succeeded, failed or terminating. */
static void set_pods(struct life *life, const char *states)
{
    for (size_t i = 0; i < MEMBERS; i++) {
        struct task *task = new_pod(life, i, states[i] == 'w' ? NULL : "n");
        task->assumed = states[i] == 'a';
        task->phase = states[i] == 's'   ? POD_SUCCEEDED
                      : states[i] == 'f' ? POD_FAILED
                                         : POD_PENDING;
        EDIT(task->life)->deletion_began = states[i] == 't';
        if (!life->tasks[i] || task_state(task) != TASK_SUCCEEDED ||
            task_state(life->tasks[i]) != TASK_SUCCEEDED)
            replace(life, i, task);
    }
}

/* Returns the cause of a teardown, which it carries out, or CAUSE_COUNT. */
static enum cause advance(struct life *life)
{
    struct teardown teardown = lifecycle_advance(life->job, false, life->moment);
    if (KEEP(&life->arena, teardown.why)) {
        set_pods(life, "tt");
        assert_null(lifecycle_advance(life->job, false, life->moment).why);
    }
    SHARED_AUTO struct job_view *view = SHARE(&(struct job_view){0});
    jobdb_upsert(view, life->job);
    g_autoptr(GError) error = NULL;
    if (!jobdb_check(view, &error))
        fail_msg("%s", error->message);
    return teardown.why ? teardown.cause : CAUSE_COUNT;
}

/* Steps are separated by spaces: the states of the pods, "lease", "lose" a bind, or "wait" until
 * the job is due. Returns the cause of the last step's teardown. */
static enum cause play(struct life *life, const char *steps)
{
    enum cause cause = CAUSE_COUNT;
    FOR_EACH (step, atoms_from(&life->arena, steps)) {
        if (g_str_equal(*step, "lease")) {
            lifecycle_start_run(life->job, &life->ids, life->moment);
            set_pods(life, "aa");
        } else if (g_str_equal(*step, "lose")) {
            lifecycle_lose_bind(life->job);
        } else if (g_str_equal(*step, "wait")) {
            assert_int_not_equal(life->job->due, NEVER);
            life->moment.now = life->job->due;
        } else {
            set_pods(life, *step);
        }
        cause = advance(life);
    }
    return cause;
}

static void begin(struct life *life, struct job_spec spec)
{
    *life =
        (struct life){.moment = {.now = MINUTE, .repair_timeout = 2 * MINUTE}, .ids.next = next_id};
    spec.min_member = MEMBERS;
    life->job = draft_job(&life->arena, "job", spec);
    life->job->created = life->moment.now;
    play(life, "ww");
}

#define CUT "lease lose bw"
#define NO_RUN (-1)

static const struct life_case {
    const char *name;
    const char *steps;
    enum job_state state;
    int run_state;
    uint32_t queued_version;
    uint32_t attempts;
    bool due;
    struct job_spec spec;
} lives[] = {
    {"a new job is queued", "", JOB_QUEUED, .run_state = NO_RUN},
    {"a lease opens a run", "lease", JOB_RUNNING, RUN_LEASED, .queued_version = 1},
    {"one bind is an attempt", "lease ba", JOB_RUNNING, RUN_LEASED, 1, .attempts = 1},
    {"the last bind makes it whole", "lease ba bb", JOB_RUNNING, RUN_WHOLE, 1, .attempts = 1},
    {"it runs until its last pod ends", "lease bb sb", JOB_RUNNING, RUN_WHOLE, 1, .attempts = 1},
    {"it succeeds", "lease bb sb ss", JOB_SUCCEEDED, RUN_SUCCEEDED, 1, .attempts = 1},
    {"it fails below its minimum", "lease bb sf", JOB_FAILED, RUN_FAILED, 1, .attempts = 1},
    {"victims return to the queue", "lease bb tt", JOB_QUEUED, RUN_RETURNED, 2, .attempts = 1},
    {"a lease without a bind is no attempt", "lease lose ww", JOB_QUEUED, RUN_RETURNED,
     .queued_version = 2},
    {"a second run", "lease bb tt ww lease bb", JOB_RUNNING, RUN_WHOLE, 3, .attempts = 2},
    {"pods bound by hand are adopted", "bb", JOB_RUNNING, RUN_WHOLE, 1, .attempts = 1},
    {"new pods open a new job", "lease bb ff ww", JOB_QUEUED, NO_RUN, .attempts = 1},
    {"a cut run is due for release", CUT, JOB_RUNNING, RUN_LEASED, 1, 1, .due = true},
    {"a cut run can be completed", CUT " ba bb", JOB_RUNNING, RUN_WHOLE, 1, .attempts = 1},
    {"a release backs off", CUT " wait", JOB_QUEUED, RUN_RETURNED, 2, 1, .due = true},
    {"a degraded run is due to be announced", "lease bb bt", JOB_RUNNING, RUN_WHOLE, 1, 1,
     .due = true},
    {"after that it is never due", "lease bb bt wait", JOB_RUNNING, RUN_WHOLE, 1, .attempts = 1},
    {"unless it has a repairTimeout", "lease bb bt wait", JOB_RUNNING, RUN_WHOLE, 1, 1, true,
     .spec.repair_timeout = 60 * MINUTE},
    {"the last attempt fails the job", CUT " wait ww", JOB_FAILED, RUN_FAILED, 1, 1, true,
     .spec.max_attempts = 1},
    {"evictions use up no attempt", "lease bb tt ww", JOB_QUEUED, RUN_RETURNED, 2, 1,
     .spec.max_attempts = 1},
    {"the TTL cancels a queued job", "wait ww", JOB_CANCELLED, NO_RUN, .spec.queue_ttl = MINUTE},
    {"the TTL is over once it has run", "lease bb tt ww", JOB_QUEUED, RUN_RETURNED, 2, 1,
     .spec.queue_ttl = MINUTE},
};

static void check_life(void **state)
{
    const struct life_case *row = *state;
    struct life life;
    begin(&life, row->spec);
    play(&life, row->steps);
    assert_int_equal(life.job->state, row->state);
    assert_int_equal(life.job->run ? (int)life.job->run->state : NO_RUN, row->run_state);
    assert_int_equal(life.job->history->queued_version, row->queued_version);
    assert_int_equal(life.job->history->attempts, row->attempts);
    assert_int_equal(life.job->due != NEVER, row->due);
    arena_clear(&life.arena);
}

static void the_back_off_doubles_up_to_a_limit(void **state G_GNUC_UNUSED)
{
    static const millis minutes[] = {2, 4, 8, 16, 30, 30};
    struct life life;
    begin(&life, (struct job_spec){0});
    for (size_t i = 0; i < G_N_ELEMENTS(minutes); i++) {
        assert_int_equal(play(&life, CUT " wait"), CAUSE_RELEASE);
        assert_int_equal(life.job->wait->backoff_until - life.moment.now, minutes[i] * MINUTE);
        play(&life, "ww wait");
        assert_int_equal(life.job->wait->backoff_until, 0);
    }
    arena_clear(&life.arena);
}

static void a_cancelled_job_tears_down_whatever_is_bound_later(void **state G_GNUC_UNUSED)
{
    struct life life;
    begin(&life, (struct job_spec){0});
    play(&life, "lease bb");
    HAND_OVER(life.job->spec, INTERN(&(struct job_spec){.cancel = true}));
    assert_int_equal(advance(&life), CAUSE_CANCEL);
    assert_int_equal(life.job->run->state, RUN_CANCELLED);
    assert_int_equal(play(&life, "bw"), CAUSE_CANCEL);
    assert_int_equal(life.job->state, JOB_CANCELLED);
    arena_clear(&life.arena);
}

static void an_earlier_version_of_a_job_does_not_change(void **state G_GNUC_UNUSED)
{
    struct life life;
    begin(&life, (struct job_spec){0});
    play(&life, "lease");
    SHARED_AUTO const struct job *earlier = SHARE(life.job);
    play(&life, "bb ss");
    assert_int_equal(earlier->run->state, RUN_LEASED);
    assert_int_equal(job_count(earlier, TASK_ACTIVE), MEMBERS);
    assert_ptr_equal(earlier->run->id, life.job->run->id);
    arena_clear(&life.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_back_off_doubles_up_to_a_limit),
        cmocka_unit_test(a_cancelled_job_tears_down_whatever_is_bound_later),
        cmocka_unit_test(an_earlier_version_of_a_job_does_not_change),
    };
    return RUN_TABLE(check_life, lives) + cmocka_run_group_tests(tests, NULL, NULL);
}

/* No eviction fails a Job, and what a controller declares holds for its pods. */
#include "support/batch_jobs.h"
#include "support/scenario.h"

static void assert_unharmed(const struct batch_job *job, uint32_t failed)
{
    assert_false(job->has_failed);
    assert_int_equal(job->owner.failed, failed);
    assert_false(job->owner.is_suspended);
    assert_null(job->owner.suspension);
}

/* Gives the Job annotations of its own. */
static void declare(struct cluster *cluster, struct batch_job *job, struct job_spec spec)
{
    struct membership membership = *job->owner.membership;
    membership.spec = KEEP(&cluster->arena, INTERN(&spec));
    membership.kind = spec.min_member ? JOB_ANNOTATED : JOB_LONE;
    job->owner.membership = KEEP(&cluster->arena, INTERN(&membership));
    batch_job_update(cluster, job);
}

SCENARIO_WITH_RESTARTS(a_job_that_is_evicted_whole_is_charged_nothing_and_comes_back_at_once)
{
    ADD_NODE(cluster, "n", "cpu=8");
    struct batch_job *job = ADD_JOB(cluster, "train", 8, "cpu=1", .minimum = 8);
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=8", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_unharmed(job, 0);
    assert_true(cluster_pod(cluster, "train-0")->is_disruption_target);

    cluster_finish_pods(cluster, "urgent", POD_SUCCEEDED);
    run_for(cluster, SECOND);
    assert_bound(cluster, "train", 8);
}

SCENARIO(each_pod_of_a_suspended_job_is_told_who_gains)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 9);
    settle(cluster);
    assert_contains(cluster_events(cluster, "train-0"), "Preempted for job default/urgent");
    assert_contains(cluster_events(cluster, "train-1"), "Preempted for job default/urgent");
    assert_int_equal(cluster_count_writes(cluster, VERB_SUSPEND), 1);
    assert_int_equal(cluster_count_writes(cluster, VERB_RESET_START), 1);
}

static void take_pods_until_it_must_go_whole(struct cluster *cluster, uint32_t minimum)
{
    ADD_NODE(cluster, "n", "cpu=12");
    struct batch_job *job = ADD_JOB(cluster, "sweep", 12, "cpu=1", .minimum = minimum);
    settle(cluster);
    ADD_POD(cluster, "first", "cpu=4", .priority = 9);
    settle(cluster);
    ADD_POD(cluster, "second", "cpu=2", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "sweep", 6);
    assert_int_equal(job->suspensions, 0);
    assert_unharmed(job, 6);

    ADD_POD(cluster, "third", "cpu=1", .priority = 9);
    run_for(cluster, 20 * SECOND);
    assert_bound(cluster, "third", 1);
    assert_bound(cluster, "sweep", 5);
    assert_unharmed(job, 6);
}

SCENARIO_WITH_RESTARTS(an_elastic_job_loses_single_pods_only_while_it_has_retries)
{
    take_pods_until_it_must_go_whole(cluster, 2);
}

SCENARIO_WITH_RESTARTS(so_does_a_job_that_is_no_gang)
{
    take_pods_until_it_must_go_whole(cluster, 0);
}

SCENARIO(evictions_count_before_the_controller_shows_them)
{
    ADD_NODE(cluster, "n", "cpu=12");
    struct batch_job *job = ADD_JOB(cluster, "sweep", 12, "cpu=1");
    settle(cluster);
    job->controller_is_down = true;
    ADD_POD(cluster, "first", "cpu=4", .priority = 9);
    settle(cluster);
    ADD_POD(cluster, "second", "cpu=4", .priority = 9);
    settle(cluster);
    job->controller_is_down = false;
    batch_job_update(cluster, job);
    run_for(cluster, 20 * SECOND);
    assert_bound(cluster, "second", 1);
    assert_unharmed(job, 4);
}

SCENARIO(a_job_with_retries_left_is_spared_a_suspension_by_another_victim)
{
    ADD_NODE(cluster, "n", "cpu=12");
    struct batch_job *job = ADD_JOB(cluster, "sweep", 10, "cpu=1");
    ADD_POD(cluster, "other", "cpu=2");
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=8", .priority = 9);
    run_for(cluster, 20 * SECOND);
    assert_bound(cluster, "urgent", 1);
    assert_bound(cluster, "sweep", 4);
    assert_false(job->has_failed);
}

SCENARIO(a_low_limit_does_not_keep_a_guarantee_from_its_queue)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "owed", .guarantee = "cpu=4");
    struct batch_job *job = ADD_JOB(cluster, "sweep", 8, "cpu=1");
    job->owner.backoff_limit = 1;
    settle(cluster);
    ADD_POD(cluster, "mine", "cpu=4", .queue = "owed");
    run_for(cluster, 6 * MINUTE);
    assert_bound(cluster, "mine", 1);
    assert_bound(cluster, "sweep", 4);
    assert_unharmed(job, 0);
}

SCENARIO(an_index_without_retries_is_not_evicted_alone)
{
    ADD_NODE(cluster, "n", "cpu=4");
    struct batch_job *job = ADD_JOB(cluster, "sweep", 4, "cpu=1",
                                    .task = TASK_WITH(&cluster->arena, ties, .index_failures = 1));
    job->owner.backoff_limit = INT32_MAX;
    job->owner.backoff_limit_per_index = 1;
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "sweep", 3);
    assert_unharmed(job, 0);
}

SCENARIO(a_job_with_a_rule_or_a_manager_of_its_own_is_only_evicted)
{
    ADD_NODE(cluster, "n", "cpu=8");
    struct batch_job *job = ADD_JOB(cluster, "train", 8, "cpu=1", .minimum = 8);
    job->owner.backoff_limit = 0;
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=8", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_int_equal(job->suspensions, 0);
}

SCENARIO(a_budget_holds_against_a_suspension)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PDB(cluster, "some", .selector = "", .allowed = 3);
    struct batch_job *job = ADD_JOB(cluster, "train", 4, "cpu=1", .minimum = 4);
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 9);
    settle(cluster);
    assert_reason(cluster, "urgent", CONDITION_UNSCHEDULABLE, "PodDisruptionBudget");

    ADD_PDB(cluster, "some", .selector = "", .allowed = 4);
    cluster_pod(cluster, "train-2")->conduct.eviction_refused = true;
    run_for(cluster, 5 * MINUTE);
    assert_int_equal(job->suspensions, 0);
    assert_bound(cluster, "train", 4);
}

SCENARIO(a_refused_suspension_evicts_nobody)
{
    ADD_NODE(cluster, "n", "cpu=2");
    struct batch_job *job = ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    job->refuses_patches = true;
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=2", .priority = 9);
    run_for(cluster, 5 * MINUTE);
    assert_bound(cluster, "train", 2);

    job->refuses_patches = false;
    run_for(cluster, MINUTE);
    assert_bound(cluster, "urgent", 1);
    assert_unharmed(job, 0);
}

SCENARIO_WITH_RESTARTS(a_suspension_that_no_controller_acts_on_is_taken_back)
{
    ADD_NODE(cluster, "n", "cpu=2");
    struct batch_job *job = ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    settle(cluster);
    job->controller_is_down = true;
    ADD_POD(cluster, "urgent", "cpu=2", .priority = 9);
    settle(cluster);
    assert_true(job->owner.is_suspended);
    cluster_remove_pods(cluster, "urgent");
    run_for(cluster, 5 * MINUTE);
    assert_bound(cluster, "train", 2);
    assert_unharmed(job, 0);
}

SCENARIO(whoever_lifts_a_suspension_manages_the_job)
{
    ADD_NODE(cluster, "n", "cpu=2");
    struct batch_job *job = ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    settle(cluster);
    job->controller_is_down = true;
    ADD_POD(cluster, "urgent", "cpu=2", .priority = 9);
    settle(cluster);
    job->owner.is_suspended = false;
    batch_job_update(cluster, job);
    run_for(cluster, 10 * SECOND);
    assert_evicted(cluster, "train-0 train-1");
    assert_null(job->owner.suspension);
}

SCENARIO_WITH_RESTARTS(a_users_suspension_is_not_lifted)
{
    ADD_NODE(cluster, "n", "cpu=2");
    struct batch_job *job = ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    settle(cluster);
    cluster->owners_paused = job->controller_is_down = true;
    job->owner.is_suspended = true;
    batch_job_update(cluster, job);
    ADD_POD(cluster, "urgent", "cpu=2", .priority = 9);
    settle(cluster);
    cluster->owners_paused = job->controller_is_down = false;
    batch_job_update(cluster, job);
    run_for(cluster, 5 * MINUTE);
    assert_bound(cluster, "urgent", 1);
    assert_true(job->owner.is_suspended);
}

SCENARIO(a_release_fails_no_job_and_is_remembered_between_its_pods)
{
    ADD_NODE(cluster, "n", "cpu=9");
    struct batch_job *job =
        ADD_JOB(cluster, "train", 9, "cpu=1", .minimum = 9, .spec.max_attempts = 1);
    while (cluster->pods.count == 0)
        assert_true(cluster_step(cluster));
    cluster_pod(cluster, "train-8")->conduct.bind_refused = true;
    run_for(cluster, 10 * MINUTE);
    assert_unharmed(job, 0);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
}

SCENARIO(overruns_fail_no_job)
{
    ADD_NODE(cluster, "n", "cpu=10");
    ADD_POD(cluster, "running", "cpu=2", .node = "n", .spec.max_runtime = 60 * MINUTE);
    ADD_POD(cluster, "large", "cpu=9");
    run_for(cluster, 6 * MINUTE);
    struct batch_job *job = ADD_JOB(cluster, "sweep", 8, "cpu=1", .spec.max_runtime = MINUTE);
    run_for(cluster, 5 * MINUTE);
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "large", 1);
    assert_unharmed(job, 0);
}

SCENARIO_WITH_RESTARTS(a_minimum_on_the_job_holds_however_late_it_is_seen)
{
    ADD_NODE(cluster, "n", "cpu=2");
    settle(cluster);
    cluster->owners_paused = true;
    declare(cluster, ADD_JOB(cluster, "train", 4, "cpu=1"), (struct job_spec){.min_member = 4});
    run_for(cluster, MINUTE);
    assert_bound(cluster, "train", 0);
    cluster->owners_paused = false;
    settle(cluster);
    assert_reason(cluster, "train", CONDITION_UNSCHEDULABLE, "2 of the 4");
}

SCENARIO(pods_that_outlive_their_job_remain_its_gang)
{
    ADD_NODE(cluster, "n", "cpu=2");
    declare(cluster, ADD_JOB(cluster, "train", 4, "cpu=1"), (struct job_spec){.min_member = 4});
    settle(cluster);
    cluster_delete(cluster, KIND_OWNER, "train");
    settle(cluster);
    assert_bound(cluster, "train", 0);
}

SCENARIO_WITH_RESTARTS(a_pod_whose_controller_does_not_exist_runs)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "orphan", "cpu=1", .controller = "gone", .owner_kind = OWNER_JOB);
    run_for(cluster, SECOND);
    assert_bound(cluster, "orphan", 1);
}

SCENARIO(a_jobs_deadline_counts_from_its_own_start)
{
    cluster->estimates = true;
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "first", "cpu=1", .node = "n", .conduct.runtime = 10 * MINUTE);
    millis deadline = cluster->now + 60 * MINUTE;
    ADD_JOB(cluster, "timed", 1, "cpu=1")->owner.max_runtime = 60 * MINUTE;
    run_for(cluster, 11 * MINUTE);
    ADD_GANG(cluster, "next", 1, "cpu=1");
    run_for(cluster, 6 * MINUTE);
    assert_int_equal(cluster_group_status(cluster, "next")->estimate, deadline);
}

SCENARIO_WITH_RESTARTS(a_job_that_is_cancelled_stays_stopped)
{
    ADD_NODE(cluster, "n", "cpu=2");
    struct batch_job *job = ADD_JOB(cluster, "train", 2, "cpu=1", .minimum = 2);
    settle(cluster);
    declare(cluster, job, (struct job_spec){.cancel = true});
    run_for(cluster, 5 * MINUTE);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
}

int main(void)
{
    return run_scenarios();
}

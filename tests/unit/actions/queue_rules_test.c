/* Who may use a queue, its users' turns, its time limit, holds and past use. */
#include "support/scenario.h"

#define HOUR (60 * MINUTE)

SCENARIO(a_namespace_names_its_default_queue)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = "cpu=1");
    ADD_QUEUE(cluster, "other");
    cluster_set_default_queue(cluster, "default", "team");
    ADD_PODS(cluster, "plain", 3, "cpu=1");
    ADD_POD(cluster, "named", "cpu=1", .queue = "other");
    settle(cluster);
    assert_bound(cluster, "plain", 1);
    assert_bound(cluster, "named", 1);
    cluster_set_default_queue(cluster, "default", "other");
    settle(cluster);
    assert_int_equal(cluster_queue_status(cluster, "team")->running, 1);
    assert_int_equal(cluster_queue_status(cluster, "other")->running, 3);
}

SCENARIO(a_queue_lists_the_priority_classes_of_those_below_it)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PRIORITY_CLASS(cluster, "low", .value = 1);
    ADD_PRIORITY_CLASS(cluster, "also-low", .value = 1);
    ADD_PRIORITY_CLASS(cluster, "usual", .value = 5, .is_default = true);
    ADD_QUEUE(cluster, "school", .priority_classes = "low");
    ADD_QUEUE(cluster, "team", .parent = "school");
    ADD_POD(cluster, "listed", "cpu=1", .queue = "team", .priority_class = "low");
    ADD_POD(cluster, "defaulted", "cpu=1", .queue = "team", .priority_class = "usual");
    ADD_POD(cluster, "by-pod", "cpu=1", .queue = "team", .priority_class = "also-low");
    ADD_GANG(cluster, "by-group", 1, "cpu=1", .queue = "team", .group_class = "also-low");
    settle(cluster);
    assert_bound(cluster, NULL, 2);
    assert_reason(cluster, "by-pod", CONDITION_QUEUE_FORBIDDEN,
                  "\"also-low\" is not among the priorityClasses of queue \"school\"");
    assert_waits(cluster, "by-group", CONDITION_QUEUE_FORBIDDEN);
}

SCENARIO(a_running_job_gains_nothing_by_a_forbidden_class)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_PRIORITY_CLASS(cluster, "high", .value = 10);
    ADD_PRIORITY_CLASS(cluster, "top", .value = 100);
    ADD_QUEUE(cluster, "team", .priority_classes = "high");
    ADD_GANG(cluster, "sly", 1, "cpu=1", .queue = "team");
    settle(cluster);
    ADD_GROUP(cluster, "sly", .minimum = 1, .queue = "team", .group_class = "top");
    ADD_POD(cluster, "urgent", "cpu=1", .queue = "team", .priority_class = "high");
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
}

SCENARIO(a_queue_may_leave_jobs_to_its_children)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "school", .refuses_jobs = true);
    ADD_QUEUE(cluster, "team", .parent = "school");
    ADD_POD(cluster, "above", "cpu=1", .queue = "school");
    ADD_POD(cluster, "below", "cpu=1", .queue = "team");
    settle(cluster);
    assert_reason(cluster, "above", CONDITION_QUEUE_FORBIDDEN, "acceptJobs");
    assert_bound(cluster, "below", 1);
}

SCENARIO(scavengers_share_what_is_left)
{
    ADD_NODE(cluster, "n", "cpu=10");
    ADD_QUEUE(cluster, "a", .scavenges = true);
    ADD_QUEUE(cluster, "b", .scavenges = true);
    ADD_PODS(cluster, "a", 10, "cpu=1", .queue = "a", .age = MINUTE);
    ADD_PODS(cluster, "b", 10, "cpu=1", .queue = "b", .age = MINUTE);
    ADD_PODS(cluster, "wanted", 6, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "wanted", 6);
    assert_bound(cluster, "a", 2);
    assert_bound(cluster, "b", 2);
    assert_evicted(cluster, "");
}

SCENARIO_WITH_RESTARTS(a_scavenger_yields_at_once_however_old)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_QUEUE(cluster, "spare", .scavenges = true, .guarantee = "cpu=1");
    ADD_PODS(cluster, "old", 4, "cpu=1", .queue = "spare", .node = "n", .age = 100 * HOUR);
    ADD_PODS(cluster, "wanted", 4, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "wanted", 3);
    assert_bound(cluster, "old", 1);
}

SCENARIO(a_scavengers_gang_yields_to_a_smaller_job_after_the_grace)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "spare", .scavenges = true);
    ADD_GANG(cluster, "big", 8, "cpu=1", .queue = "spare", .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, HOUR);
    ADD_POD(cluster, "small", "cpu=1");
    run_for(cluster, 6 * MINUTE);
    assert_bound(cluster, "small", 1);
    assert_bound(cluster, "big", 0);
}

SCENARIO(a_sweep_does_not_stand_before_another_users_job)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_QUEUE(cluster, "lab", .has_users = true);
    ADD_PODS(cluster, "sweep", 100, "cpu=1", .queue = "lab", .user = "ann");
    settle(cluster);
    ADD_POD(cluster, "single", "cpu=1", .queue = "lab", .user = "bob");
    run_for(cluster, HOUR);
    assert_evicted(cluster, "");
    cluster_finish_pods(cluster, "sweep-0", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "single", 1);
}

SCENARIO_WITH_RESTARTS(users_take_equal_turns_at_one_priority)
{
    ADD_NODE(cluster, "n", "cpu=9");
    ADD_QUEUE(cluster, "lab", .has_users = true);
    ADD_PODS(cluster, "ann", 9, "cpu=1", .queue = "lab", .user = "ann", .age = MINUTE);
    ADD_PODS(cluster, "urgent", 4, "cpu=1", .queue = "lab", .user = "bob", .priority = 1);
    ADD_PODS(cluster, "bob", 9, "cpu=1", .queue = "lab", .user = "bob");
    ADD_PODS(cluster, "nameless", 9, "cpu=1", .queue = "lab");
    settle(cluster);
    assert_bound(cluster, "urgent", 4);
    assert_bound(cluster, "ann", 3);
    assert_bound(cluster, "nameless", 2);
}

SCENARIO(a_users_limits_count_over_the_queues_below)
{
    ADD_NODE(cluster, "n", "cpu=16");
    ADD_QUEUE(cluster, "school", .user_capability = "cpu=4", .user_jobs = 3);
    ADD_QUEUE(cluster, "a", .parent = "school");
    ADD_QUEUE(cluster, "b", .parent = "school");
    ADD_PODS(cluster, "wide", 2, "cpu=2", .queue = "a", .user = "ann");
    ADD_PODS(cluster, "wide", 2, "cpu=2", .queue = "b", .user = "ann");
    ADD_PODS(cluster, "many", 4, "cpu=1", .queue = "a", .user = "bob");
    settle(cluster);
    assert_bound(cluster, "wide", 2);
    assert_reason(cluster, "wide", CONDITION_QUEUE_LIMIT, "user \"ann\" has 0 left of the 4");
    assert_bound(cluster, "many", 3);
    assert_reason(cluster, "many", CONDITION_QUEUE_LIMIT, "user \"bob\" has the 3 running job(s)");
}

SCENARIO_WITH_RESTARTS(a_run_keeps_its_user)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "lab", .user_jobs = 1);
    ADD_GANG(cluster, "first", 1, "cpu=1", .queue = "lab", .user = "ann");
    settle(cluster);
    ADD_GROUP(cluster, "first", .minimum = 1, .queue = "lab", .user = "nobody");
    ADD_GANG(cluster, "second", 1, "cpu=1", .queue = "lab", .user = "ann");
    settle(cluster);
    assert_waits(cluster, "second", CONDITION_QUEUE_LIMIT);
}

SCENARIO(a_user_at_a_limit_preempts_only_that_users_jobs)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "lab", .user_jobs = 1);
    ADD_POD(cluster, "own", "cpu=1", .queue = "lab", .user = "ann");
    settle(cluster);
    ADD_POD(cluster, "other", "cpu=1", .queue = "lab", .user = "bob");
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=1", .queue = "lab", .user = "ann", .priority = 5);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_evicted(cluster, "own");
}

SCENARIO_WITH_RESTARTS(terminating_pods_count_against_their_user)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "lab", .user_capability = "cpu=2");
    ADD_POD(cluster, "lingers", "cpu=2", .queue = "lab", .conduct.grace = HOUR);
    settle(cluster);
    cluster_delete_pods(cluster, "lingers");
    ADD_POD(cluster, "next", "cpu=2", .queue = "lab");
    run_for(cluster, 59 * MINUTE);
    assert_bound(cluster, "next", 0);
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "next", 1);
}

SCENARIO_WITH_RESTARTS(a_terminating_job_counts_among_its_users)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "lab", .user_jobs = 1);
    ADD_POD(cluster, "lingers", "cpu=2", .queue = "lab", .conduct.grace = HOUR);
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=2", .queue = "lab", .priority = 1);
    run_for(cluster, 59 * MINUTE);
    assert_bound(cluster, "urgent", 0);
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "urgent", 1);
}

SCENARIO(elastic_pods_beyond_a_users_limit_are_no_demand)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "lab", .user_capability = "cpu=2");
    ADD_GANG(cluster, "wide", 8, "cpu=1", .queue = "lab", .minimum = 1);
    settle(cluster);
    assert_resources(cluster, cluster_queue_status(cluster, "lab")->deserved, "cpu=2");
}

SCENARIO(a_users_small_jobs_do_not_starve_a_large_one)
{
    ADD_NODE(cluster, "n", "cpu=16");
    ADD_QUEUE(cluster, "lab", .user_capability = "cpu=4");
    ADD_POD(cluster, "first", "cpu=2", .queue = "lab");
    settle(cluster);
    ADD_POD(cluster, "large", "cpu=4", .queue = "lab");
    run_for(cluster, 6 * MINUTE);
    ADD_POD(cluster, "small", "cpu=2", .queue = "lab");
    ADD_POD(cluster, "others", "cpu=2", .queue = "lab", .user = "bob");
    settle(cluster);
    assert_waits(cluster, "small", CONDITION_QUEUE_LIMIT);
    assert_bound(cluster, "others", 1);
    cluster_finish_pods(cluster, "first", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "large", 1);
}

SCENARIO(an_autoscaler_buys_no_more_than_a_users_limit)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "full", "cpu=4", .foreign = true, .node = "n");
    ADD_QUEUE(cluster, "lab", .user_jobs = 1);
    ADD_PODS(cluster, "job", 2, "cpu=1", .queue = "lab");
    settle(cluster);
    assert_waits(cluster, "job-0", CONDITION_UNSCHEDULABLE);
    assert_waits(cluster, "job-1", CONDITION_QUEUE_LIMIT);
}

SCENARIO(a_job_may_not_declare_more_than_the_time_limit)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "debug", .max_runtime = HOUR);
    ADD_GANG(cluster, "long", 1, "cpu=1", .queue = "debug", .spec.max_runtime = 2 * HOUR);
    ADD_POD(cluster, "by-pod", "cpu=1", .queue = "debug",
            .task = &(struct task){BLANK_TASK, .max_runtime = 2 * HOUR});
    ADD_GANG(cluster, "exact", 1, "cpu=1", .queue = "debug", .spec.max_runtime = HOUR);
    settle(cluster);
    assert_reason(cluster, "long", CONDITION_QUEUE_FORBIDDEN, "which is 1h");
    assert_waits(cluster, "by-pod", CONDITION_QUEUE_FORBIDDEN);
    assert_bound(cluster, "exact", 1);
}

SCENARIO_WITH_RESTARTS(a_job_is_warned_and_stopped_at_the_time_limit)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "school", .max_runtime = HOUR);
    ADD_QUEUE(cluster, "debug", .parent = "school", .max_runtime = 2 * HOUR);
    ADD_GANG(cluster, "job", 2, "cpu=1", .queue = "debug", .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, 30 * MINUTE);
    /* Replacing every pod does not start the clock again. */
    cluster_delete_pods(cluster, "job-0");
    settle(cluster);
    cluster_delete_pods(cluster, "job-1");
    run_for(cluster, MINUTE);
    cluster_restart(cluster);
    run_for(cluster, 28 * MINUTE);
    assert_bound(cluster, "job", 2);
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "job", 0);
    assert_phase(cluster, "job", PHASE_FAILED);
    assert_reason(cluster, "job", CONDITION_CANCELLED, "reached the maxRuntime");
}

SCENARIO(a_job_that_is_stopped_holds_no_room)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "debug", .max_runtime = HOUR);
    ADD_POD(cluster, "slow", "cpu=1", .node = "n", .conduct.grace = 2 * MINUTE);
    ADD_GANG(cluster, "job", 2, "cpu=1", .minimum = 1, .queue = "debug");
    run_for(cluster, 59 * MINUTE);
    cluster_delete_pods(cluster, "slow");
    settle(cluster);
    assert_waits(cluster, "job-1", CONDITION_PREEMPTING);
    run_for(cluster, 5 * MINUTE);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        assert_null((*pod)->task->wait->reported_nomination);
}

SCENARIO(a_time_limit_gives_a_warning_and_estimates)
{
    cluster->estimates = true;
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_QUEUE(cluster, "debug", .max_runtime = HOUR);
    ADD_GANG(cluster, "job", 1, "cpu=1", .queue = "debug");
    settle(cluster);
    ADD_GANG(cluster, "next", 1, "cpu=1", .queue = "debug");
    run_for(cluster, 44 * MINUTE);
    assert_null(strstr(cluster_events(cluster, "job"), "TimeLimit"));
    assert_int_equal(cluster_group_status(cluster, "next")->estimate, CLUSTER_EPOCH + HOUR);
    run_for(cluster, 2 * MINUTE);
    assert_non_null(strstr(cluster_events(cluster, "job"),
                           "TimeLimit: job \"job\" will be stopped at 2023-11-14T23:13:20Z"));
}

SCENARIO(a_gang_without_a_group_stays_stopped_after_a_restart)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "debug", .max_runtime = HOUR);
    ADD_PODS(cluster, "job", 2, "cpu=1", .minimum = 2, .queue = "debug",
             .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, 61 * MINUTE);
    cluster_restart(cluster);
    settle(cluster);
    assert_waits(cluster, "job", CONDITION_CANCELLED);
}

SCENARIO_WITH_RESTARTS(an_edit_lengthens_a_runs_limit_and_never_shortens_it)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_QUEUE(cluster, "lowered", .max_runtime = 2 * HOUR);
    ADD_QUEUE(cluster, "raised", .max_runtime = HOUR);
    ADD_QUEUE(cluster, "new");
    const char *const queues[] = {"lowered", "raised", "new"};
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++)
        ADD_POD(cluster, queues[i], "cpu=1", .queue = queues[i]);
    run_for(cluster, 30 * MINUTE);
    ADD_QUEUE(cluster, "lowered", .max_runtime = MINUTE);
    ADD_QUEUE(cluster, "raised", .max_runtime = 2 * HOUR);
    ADD_QUEUE(cluster, "new", .max_runtime = MINUTE);
    run_for(cluster, HOUR);
    assert_bound(cluster, NULL, 3);
    run_for(cluster, HOUR);
    assert_deleted(cluster, "lowered raised");
}

SCENARIO(a_hold_starts_nothing_but_a_repair)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "school");
    ADD_QUEUE(cluster, "team", .parent = "school");
    ADD_GANG(cluster, "runs", 2, "cpu=1", .queue = "team", .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    ADD_QUEUE(cluster, "school", .hold = true);
    ADD_PODS(cluster, "runs", 1, "cpu=1", .group = "runs");
    ADD_POD(cluster, "queued", "cpu=1", .queue = "team");
    ADD_GANG(cluster, "own", 1, "cpu=1", .spec.hold = true);
    cluster_delete_pods(cluster, "runs-0");
    settle(cluster);
    assert_bound(cluster, NULL, 2);
    assert_reason(cluster, "runs", CONDITION_HELD, "school");
    assert_reason(cluster, "queued", CONDITION_HELD, "queue \"school\" is on hold");
    assert_reason(cluster, "own", CONDITION_HELD, "job \"own\" is on hold");
    ADD_QUEUE(cluster, "school");
    ADD_GROUP(cluster, "own", .minimum = 1);
    settle(cluster);
    assert_bound(cluster, NULL, 5);
}

static void use_for_an_hour(struct cluster *cluster, const char *queue, const char *user)
{
    cluster->settings.usage_half_life = 24 * HOUR;
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_POD(cluster, "earlier", "cpu=8", .queue = queue, .user = user, .conduct.runtime = HOUR);
    run_for(cluster, HOUR + MINUTE);
    cluster_restart(cluster);
}

SCENARIO(past_use_puts_a_queue_behind_but_not_below_its_guarantee)
{
    ADD_QUEUE(cluster, "busy", .guarantee = "cpu=2");
    ADD_QUEUE(cluster, "idle");
    use_for_an_hour(cluster, "busy", NULL);
    ADD_PODS(cluster, "again", 8, "cpu=1", .queue = "busy", .age = SECOND);
    ADD_PODS(cluster, "first", 8, "cpu=1", .queue = "idle");
    settle(cluster);
    assert_bound(cluster, "again", 2);
    assert_bound(cluster, "first", 6);
}

SCENARIO(past_use_does_not_make_two_jobs_evict_each_other_at_every_step)
{
    cluster->settings.usage_half_life = 30 * MINUTE;
    ADD_NODE(cluster, "n", "nvidia.com/gpu=1");
    const char *const queues[] = {"a", "b"};
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        ADD_QUEUE(cluster, queues[i]);
        ADD_POD(cluster, queues[i], "nvidia.com/gpu=1", .queue = queues[i],
                .conduct.replacement = REPLACE_AT_ONCE);
    }
    run_for(cluster, 6 * HOUR);
    assert_in_range(cluster_count_writes(cluster, VERB_EVICT), 1, 8);
}

SCENARIO(past_use_puts_a_user_behind)
{
    ADD_QUEUE(cluster, "lab", .has_users = true);
    use_for_an_hour(cluster, "lab", "ann");
    ADD_POD(cluster, "again", "cpu=8", .queue = "lab", .user = "ann", .age = SECOND);
    ADD_POD(cluster, "first", "cpu=8", .queue = "lab", .user = "bob");
    settle(cluster);
    assert_bound(cluster, "first", 1);
}

SCENARIO(past_use_costs_no_writes_while_nothing_changes)
{
    ADD_QUEUE(cluster, "busy");
    use_for_an_hour(cluster, "busy", NULL);
    ADD_POD(cluster, "steady", "cpu=4", .queue = "busy");
    settle(cluster);
    size_t writes = cluster->journal.count;
    run_for(cluster, 48 * HOUR);
    cluster_restart(cluster);
    run_for(cluster, HOUR);
    assert_int_equal(cluster->journal.count, writes);
}

int main(void)
{
    return run_scenarios();
}

/* Broken gangs: completed first, released if they never became whole, and kept if they once did. */
#include "support/scenario.h"

/* Kills the scheduler between two binds of the gang. */
static void cut_while_binding(struct cluster *cluster, const char *name)
{
    while (cluster_count_bound(cluster, name, NULL) == 0)
        assert_true(cluster_step(cluster));
    cluster_restart(cluster);
    assert_bound(cluster, name, 1);
}

/* Returns once the gang "train" has lost one of its three pods with their node. */
static void degrade(struct cluster *cluster, millis repair_timeout)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_GANG(cluster, "train", 3, "cpu=1", .spec.repair_timeout = repair_timeout);
    settle(cluster);
    cluster_delete(cluster, KIND_NODE, cluster_pod(cluster, "train-2")->task->node);
    cluster_remove_pods(cluster, "train-2");
    settle(cluster);
}

SCENARIO(a_gang_cut_by_a_crash_is_completed_before_all_other_work)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_QUEUE(cluster, "starved", .weight = 100);
    ADD_GANG(cluster, "train", 4, "cpu=1");
    cut_while_binding(cluster, "train");
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 9, .never_preempts = true);
    ADD_POD(cluster, "owed", "cpu=1", .queue = "starved", .never_preempts = true);
    settle(cluster);
    assert_bound(cluster, "train", 4);
    assert_phase(cluster, "train", PHASE_RUNNING);
}

SCENARIO(a_cut_gang_that_cannot_be_completed_is_released_and_backs_off)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GANG(cluster, "train", 3, "cpu=1", .conduct.replacement = REPLACE_WHEN_GONE);
    cut_while_binding(cluster, "train");
    ADD_POD(cluster, "intruder", "cpu=2", .foreign = true, .node = "n");
    run_for(cluster, 119 * SECOND);
    assert_bound(cluster, "train", 1);
    assert_null(cluster_group_status(cluster, "train")->degraded);
    run_for(cluster, 5 * SECOND);
    assert_deleted(cluster, "train-0");

    cluster_remove_pods(cluster, "intruder");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    run_for(cluster, 3 * MINUTE);
    assert_bound(cluster, "train", 3);
}

SCENARIO_WITH_RESTARTS(a_refused_bind_releases_the_gang_whatever_its_budget_says)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_PDB(cluster, "strict", .selector = "");
    ADD_GANG(cluster, "train", 3, "cpu=1");
    cluster_pod(cluster, "train-2")->conduct.bind_refused = true;
    run_for(cluster, 110 * SECOND);
    assert_placement(cluster, "train", "n n -");
    assert_phase(cluster, "train", PHASE_PENDING);
    run_for(cluster, 3 * MINUTE);
    assert_deleted(cluster, "train-0 train-1");
}

SCENARIO_WITH_RESTARTS(a_bind_that_is_refused_for_a_while_costs_nothing)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GANG(cluster, "train", 3, "cpu=1");
    cluster_pod(cluster, "train-2")->conduct.bind_refused = true;
    run_for(cluster, 20 * SECOND);
    cluster_pod(cluster, "train-2")->conduct.bind_refused = false;
    run_for(cluster, 5 * MINUTE);
    assert_bound(cluster, "train", 3);
    assert_deleted(cluster, "");
}

SCENARIO(a_group_that_has_used_its_attempts_fails_and_stays_shut)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "train", 2, "cpu=1", .spec.max_attempts = 2,
             .conduct.replacement = REPLACE_WHEN_GONE);
    struct pod *refused = cluster_pod(cluster, "train-1");
    refused->conduct.bind_refused = true;
    run_for(cluster, 20 * MINUTE);
    assert_deleted(cluster, "train-0 train-0");
    assert_phase(cluster, "train", PHASE_FAILED);

    refused->conduct.bind_refused = false;
    cluster_restart(cluster);
    run_for(cluster, 20 * MINUTE);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
}

SCENARIO_WITH_RESTARTS(a_gang_that_once_was_whole_is_degraded_and_kept)
{
    degrade(cluster, 0);
    assert_contains(cluster_group_status(cluster, "train")->degraded, "2 of the 3");
    run_for(cluster, 60 * MINUTE);
    assert_bound(cluster, "train", 2);

    ADD_NODE(cluster, "spare", "cpu=1");
    ADD_POD(cluster, "rival", "cpu=1", .priority = 9, .never_preempts = true);
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 3);
    assert_null(cluster_group_status(cluster, "train")->degraded);
}

SCENARIO_WITH_RESTARTS(a_degraded_gang_is_released_by_its_own_repair_timeout)
{
    degrade(cluster, 15 * MINUTE);
    run_for(cluster, 14 * MINUTE);
    assert_bound(cluster, "train", 2);
    run_for(cluster, 17 * MINUTE);
    assert_deleted(cluster, "train-0 train-1");
}

SCENARIO(a_degraded_gang_is_the_first_choice_among_victims)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_GANG(cluster, "degraded", 2, "cpu=1", .minimum = 3, .node = "n-0", .priority = 2,
             .age = 60 * MINUTE);
    ADD_GANG(cluster, "whole", 2, "cpu=1", .node = "n-1", .priority = 1);
    ADD_POD(cluster, "urgent", "cpu=2", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "degraded-0 degraded-1");
}

SCENARIO(a_member_that_goes_before_its_bind_leaves_a_gang_that_never_was_whole)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "train", 2, "cpu=1");
    while (cluster_count_bound(cluster, "train", NULL) == 0)
        assert_true(cluster_step(cluster));
    cluster_remove_pods(cluster, "train-1");
    cluster_deliver(cluster);
    run_for(cluster, 3 * MINUTE);
    assert_deleted(cluster, "train-0");
}

SCENARIO(when_in_doubt_it_was_whole)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_PODS(cluster, "found", 2, "cpu=1", .minimum = 3, .node = "n");
    ADD_PODS(cluster, "found", 1, "cpu=1", .minimum = 3);
    run_for(cluster, 60 * MINUTE);
    assert_placement(cluster, "found", "n n -");
}

SCENARIO(a_member_lost_while_the_scheduler_is_down_leaves_the_gang_degraded)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_PODS(cluster, "train", 3, "cpu=1", .minimum = 3, .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    cluster_restart(cluster);
    cluster_delete(cluster, KIND_NODE, cluster_pod(cluster, "train-2")->task->node);
    cluster_remove_pods(cluster, "train-2");
    run_for(cluster, 60 * MINUTE);
    assert_bound(cluster, "train", 2);
}

SCENARIO(a_restart_does_not_cut_a_back_off_short)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GROUP(cluster, "g", .minimum = 2);
    ADD_POD(cluster, "ok", "cpu=1", .group = "g", .conduct.replacement = REPLACE_AT_ONCE);
    ADD_POD(cluster, "bad", "cpu=1", .group = "g", .conduct.bind_refused = true);
    run_for(cluster, 2 * MINUTE + 20 * SECOND);
    assert_bound(cluster, "g", 0);
    cluster_restart(cluster);
    settle(cluster);
    assert_bound(cluster, "g", 0);
}

int main(void)
{
    return run_scenarios();
}

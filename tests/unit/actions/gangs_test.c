/* Gangs start whole or not at all, and how their members are counted. */
#include "support/scenario.h"

SCENARIO_WITH_RESTARTS(no_member_is_bound_until_the_minimum_has_places)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_GANG(cluster, "train", 5, "cpu=1");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
    assert_phase(cluster, "train", PHASE_PENDING);

    ADD_NODE(cluster, "late", "cpu=1");
    settle(cluster);
    assert_bound(cluster, "train", 5);
    assert_phase(cluster, "train", PHASE_RUNNING);
    assert_int_equal(cluster_group_status(cluster, "train")->running, 5);
    assert_int_equal(cluster_group_status(cluster, "train")->attempts, 1);
}

SCENARIO(a_gang_waits_for_its_group_and_then_for_its_members)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PODS(cluster, "train", 2, "cpu=1", .group = "train");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_GROUP_NOT_FOUND);
    ADD_GROUP(cluster, "train", .minimum = 3);
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_WAITING_FOR_MEMBERS);
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 3);
}

SCENARIO(a_gated_pod_is_no_member_yet)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GROUP(cluster, "train", .minimum = 2);
    ADD_POD(cluster, "open", "cpu=1", .group = "train");
    struct pod *gated = ADD_POD(cluster, "gated", "cpu=1", .group = "train", .gated = true);
    settle(cluster);
    assert_waits(cluster, "open", CONDITION_WAITING_FOR_MEMBERS);

    struct task *draft = SHARE(gated->task);
    draft->gated = false;
    cluster_update_pod(cluster, gated, draft);
    settle(cluster);
    assert_bound(cluster, "train", 2);
}

SCENARIO(annotations_and_budgets_make_gangs_too)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_PDB(cluster, "budget", .controller = "old", .min_available = 3);
    ADD_PODS(cluster, "budgeted", 3, "cpu=1", .controller = "old");
    ADD_PODS(cluster, "annotated", 3, "cpu=1", .minimum = 3);
    settle(cluster);
    assert_waits(cluster, NULL, CONDITION_UNSCHEDULABLE);
    cluster_delete(cluster, KIND_PDB, "budget");
    settle(cluster);
    assert_bound(cluster, "budgeted", 2);
}

SCENARIO(a_gang_that_does_not_fit_holds_nothing_and_blocks_nobody)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "base", "cpu=1", .node = "n", .priority = 9);
    ADD_GANG(cluster, "large", 4, "cpu=1", .priority = 9);
    settle(cluster);
    ADD_GANG(cluster, "small", 3, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "small", 3);
    assert_nominations(cluster, "large", "- - - -");
}

SCENARIO(two_gangs_never_share_room_that_holds_one)
{
    ADD_NODES(cluster, "n", 3, "cpu=2");
    ADD_GANG(cluster, "a", 4, "cpu=1");
    ADD_GANG(cluster, "b", 4, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "a", 4);
    assert_bound(cluster, "b", 0);
    cluster_finish_pods(cluster, "a", POD_SUCCEEDED);
    settle(cluster);
    assert_phase(cluster, "a", PHASE_SUCCEEDED);
    assert_bound(cluster, "b", 4);
}

SCENARIO(a_small_member_does_not_take_the_only_room_of_a_large_one)
{
    ADD_NODE(cluster, "large", "cpu=8");
    ADD_NODE(cluster, "small", "cpu=2");
    ADD_GROUP(cluster, "mixed", .minimum = 2);
    ADD_POD(cluster, "launcher", "cpu=1", .group = "mixed");
    ADD_POD(cluster, "worker", "cpu=8", .group = "mixed", .first_rank = 1);
    settle(cluster);
    assert_placement(cluster, "mixed", "small large");
}

SCENARIO(a_free_member_does_not_take_the_only_room_of_a_pinned_one)
{
    ADD_NODE(cluster, "a", "cpu=2", .labels = "disk=ssd");
    ADD_NODE(cluster, "b", "cpu=2");
    ADD_GROUP(cluster, "mixed", .minimum = 2);
    ADD_POD(cluster, "free", "cpu=2", .group = "mixed");
    ADD_POD(cluster, "pinned", "cpu=1", .group = "mixed", .first_rank = 1, .selector = "disk=ssd");
    settle(cluster);
    assert_placement(cluster, "mixed", "b a");
}

SCENARIO(members_of_several_sizes_fill_nodes_exactly)
{
    ADD_NODES(cluster, "n", 2, "cpu=6");
    ADD_GROUP(cluster, "mixed", .minimum = 5);
    ADD_PODS(cluster, "small", 3, "cpu=2", .group = "mixed");
    ADD_PODS(cluster, "large", 2, "cpu=3", .group = "mixed");
    settle(cluster);
    assert_bound(cluster, "mixed", 5);
}

SCENARIO(the_minimum_may_be_made_of_the_smaller_members)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GROUP(cluster, "mixed", .minimum = 3);
    ADD_POD(cluster, "large", "cpu=3", .group = "mixed");
    ADD_PODS(cluster, "small", 3, "cpu=1", .group = "mixed", .first_rank = 1);
    settle(cluster);
    assert_placement(cluster, "mixed", "- n n n");
}

SCENARIO(each_role_needs_its_own_minimum)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GROUP(cluster, "train", .minimum = 3, .roles = "master=1");
    ADD_PODS(cluster, "worker", 4, "cpu=1", .group = "train", .role = "worker");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_WAITING_FOR_MEMBERS);
    ADD_POD(cluster, "master", "cpu=1", .group = "train", .role = "master", .first_rank = 9);
    settle(cluster);
    assert_placement(cluster, "train", "n n - - n");
}

SCENARIO_WITH_RESTARTS(succeeded_members_count_even_once_they_are_collected)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GANG(cluster, "train", 3, "cpu=1", .controller = "job");
    settle(cluster);
    cluster_finish_pods(cluster, "train-0", POD_SUCCEEDED);
    settle(cluster);
    cluster_remove_pods(cluster, "train-0");
    cluster_finish_pods(cluster, "train-1", POD_FAILED);
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train", .controller = "job");
    settle(cluster);
    assert_placement(cluster, "train", "n n");
    assert_int_equal(cluster_group_status(cluster, "train")->succeeded, 1);
    assert_null(cluster_group_status(cluster, "train")->degraded);
}

SCENARIO_WITH_RESTARTS(a_gang_is_never_evicted_for_finishing)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GANG(cluster, "train", 3, "cpu=1", .spec.repair_timeout = MINUTE);
    settle(cluster);
    cluster_finish_pods(cluster, "train-0", POD_SUCCEEDED);
    cluster_finish_pods(cluster, "train-1", POD_SUCCEEDED);
    settle(cluster);
    cluster_remove_pods(cluster, "train-0");
    run_for(cluster, 10 * MINUTE);
    assert_bound(cluster, "train", 1);
    assert_phase(cluster, "train", PHASE_RUNNING);
}

SCENARIO_WITH_RESTARTS(terminating_pods_hold_room_but_are_not_members)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GANG(cluster, "train", 2, "cpu=1", .conduct.grace = 30 * SECOND);
    settle(cluster);
    cluster_delete_pods(cluster, "train");
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_WAITING_FOR_MEMBERS);

    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    run_for(cluster, 30 * SECOND);
    assert_bound(cluster, "train", 2);
}

static void finish_first_job(struct cluster *cluster, const char *controller)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GROUP(cluster, "group", .minimum = 2);
    ADD_PODS(cluster, "first", 2, "cpu=1", .group = "group", .controller = controller);
    settle(cluster);
    cluster_finish_pods(cluster, "first", POD_SUCCEEDED);
    settle(cluster);
    assert_phase(cluster, "group", PHASE_SUCCEEDED);
}

SCENARIO_WITH_RESTARTS(pods_of_another_controller_open_a_job_without_the_earlier_successes)
{
    finish_first_job(cluster, "monday");
    ADD_PODS(cluster, "second", 1, "cpu=1", .group = "group", .controller = "tuesday");
    settle(cluster);
    assert_waits(cluster, "second", CONDITION_WAITING_FOR_MEMBERS);
    assert_phase(cluster, "group", PHASE_PENDING);
    ADD_PODS(cluster, "second", 1, "cpu=1", .group = "group", .controller = "tuesday");
    settle(cluster);
    assert_bound(cluster, "second", 2);
    assert_phase(cluster, "group", PHASE_RUNNING);
}

SCENARIO_WITH_RESTARTS(pods_of_the_same_controller_inherit_its_successes)
{
    finish_first_job(cluster, "job");
    cluster_remove_pods(cluster, "first");
    ADD_POD(cluster, "last", "cpu=1", .group = "group", .controller = "job");
    settle(cluster);
    assert_bound(cluster, "last", 1);
}

SCENARIO_WITH_RESTARTS(bare_pods_inherit_the_successes_that_still_exist)
{
    finish_first_job(cluster, NULL);
    cluster_remove_pods(cluster, "first-0");
    ADD_POD(cluster, "last", "cpu=1", .group = "group");
    settle(cluster);
    assert_bound(cluster, "last", 1);
}

SCENARIO_WITH_RESTARTS(bare_pods_inherit_no_successes_that_are_gone)
{
    finish_first_job(cluster, NULL);
    cluster_remove_pods(cluster, "first");
    ADD_POD(cluster, "last", "cpu=1", .group = "group");
    settle(cluster);
    assert_waits(cluster, "last", CONDITION_WAITING_FOR_MEMBERS);
}

SCENARIO_WITH_RESTARTS(a_failed_group_opens_again)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "train", 2, "cpu=1");
    settle(cluster);
    cluster_finish_pods(cluster, "train", POD_FAILED);
    settle(cluster);
    assert_phase(cluster, "train", PHASE_FAILED);
    ADD_PODS(cluster, "train", 2, "cpu=1", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 2);
}

SCENARIO_WITH_RESTARTS(a_cancelled_group_loses_its_pods_and_stays_shut)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GANG(cluster, "train", 2, "cpu=1", .labels = "app=train");
    ADD_PDB(cluster, "strict", .selector = "app=train");
    settle(cluster);
    ADD_GROUP(cluster, "train", .minimum = 2, .spec.cancel = true);
    settle(cluster);
    assert_deleted(cluster, "train-0 train-1");

    ADD_GROUP(cluster, "train", .minimum = 2);
    ADD_PODS(cluster, "train", 2, "cpu=1", .group = "train");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
    assert_phase(cluster, "train", PHASE_CANCELLED);
}

SCENARIO(a_cancelled_group_with_somebody_elses_reason_gets_ours)
{
    ADD_GANG(cluster, "train", 1, "cpu=1");
    struct change change = *cluster_find(cluster, KIND_GROUP, "train");
    SHARED_AUTO const struct condition *foreign = condition_new(CONDITION_COUNT, "by hand");
    SHARED_AUTO struct group *group = SHARE(change.group);
    HAND_OVER(group->status,
              INTERN(&(struct group_status){.phase = PHASE_CANCELLED, .waiting = foreign}));
    change.group = group;
    cluster_apply(cluster, &change);
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
}

SCENARIO_WITH_RESTARTS(the_queue_ttl_cancels_only_a_job_that_has_not_started)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GANG(cluster, "early", 1, "cpu=1", .spec.queue_ttl = MINUTE);
    ADD_GANG(cluster, "late", 1, "cpu=1", .spec.queue_ttl = MINUTE);
    run_for(cluster, 59 * SECOND);
    assert_phase(cluster, "late", PHASE_PENDING);
    run_for(cluster, 2 * SECOND);
    assert_phase(cluster, "late", PHASE_CANCELLED);
    assert_reason(cluster, "late", CONDITION_CANCELLED, "queueTTL");
    assert_bound(cluster, "early", 1);
}

SCENARIO(a_role_counts_even_where_it_is_the_whole_minimum)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GROUP(cluster, "train", .minimum = 1, .roles = "master=1");
    ADD_POD(cluster, "worker", "cpu=1", .group = "train", .role = "worker");
    settle(cluster);
    assert_waits(cluster, "worker", CONDITION_WAITING_FOR_MEMBERS);
    ADD_POD(cluster, "master", "cpu=1", .group = "train", .role = "master");
    settle(cluster);
    assert_bound(cluster, "train", 2);
}

SCENARIO(a_job_that_ends_while_the_scheduler_is_down_leaves_the_next_no_successes)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "train", 2, "cpu=1", .controller = "first");
    settle(cluster);
    cluster_restart(cluster);
    cluster_finish_pods(cluster, "train", POD_SUCCEEDED);
    ADD_PODS(cluster, "next", 2, "cpu=2", .group = "train", .controller = "second");
    settle(cluster);
    assert_waits(cluster, "next", CONDITION_UNSCHEDULABLE);
}

SCENARIO(a_job_that_fails_while_the_scheduler_is_down_leaves_the_next_none_either)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "train", 2, "cpu=1", .controller = "first");
    settle(cluster);
    cluster_restart(cluster);
    cluster_finish_pods(cluster, "train-0", POD_SUCCEEDED);
    cluster_finish_pods(cluster, "train-1", POD_FAILED);
    ADD_PODS(cluster, "next", 2, "cpu=2", .group = "train", .controller = "second");
    settle(cluster);
    assert_waits(cluster, "next", CONDITION_UNSCHEDULABLE);
}

int main(void)
{
    return run_scenarios();
}

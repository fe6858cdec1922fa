/* minResources, for jobs whose pods come in stages. */
#include "support/scenario.h"

SCENARIO(it_must_be_free_in_the_cluster)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_POD(cluster, "other", "cpu=3", .node = "n-0");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=6");
    settle(cluster);
    assert_waits(cluster, "spark", CONDITION_UNSCHEDULABLE);
    cluster_finish_pods(cluster, "other", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "spark", 1);
}

SCENARIO(it_must_be_free_in_the_queue)
{
    ADD_NODE(cluster, "n", "cpu=64");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    ADD_POD(cluster, "other", "cpu=3", .node = "n", .queue = "team");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=6", .queue = "team");
    settle(cluster);
    assert_waits(cluster, "spark", CONDITION_QUEUE_LIMIT);
}

SCENARIO(a_resource_that_no_node_offers_is_never_free)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=1 nvidia.com/gpu=1");
    settle(cluster);
    assert_waits(cluster, "spark", CONDITION_UNSCHEDULABLE);
}

SCENARIO_WITH_RESTARTS(two_drivers_do_not_start_on_room_for_one_job)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GANG(cluster, "a", 1, "cpu=1", .min_resources = "cpu=6");
    ADD_GANG(cluster, "b", 1, "cpu=1", .min_resources = "cpu=6");
    settle(cluster);
    assert_bound(cluster, "a", 1);
    assert_bound(cluster, "b", 0);
}

SCENARIO_WITH_RESTARTS(it_is_kept_until_the_pods_use_it)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=6");
    settle(cluster);
    ADD_PODS(cluster, "rival", 8, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "rival", 2);
    ADD_PODS(cluster, "executor", 5, "cpu=1", .group = "spark");
    settle(cluster);
    assert_bound(cluster, "executor", 5);

    cluster_finish_pods(cluster, "executor-0", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "rival", 3);
}

SCENARIO(the_hold_ends_a_repair_timeout_after_the_first_pod_runs)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=6",
             .conduct.start_delay = 3 * MINUTE);
    settle(cluster);
    ADD_PODS(cluster, "rival", 8, "cpu=1");
    run_for(cluster, 290 * SECOND);
    assert_bound(cluster, "rival", 2);
    run_for(cluster, 15 * SECOND);
    assert_bound(cluster, "rival", 7);
    assert_bound(cluster, "spark", 1);
}

SCENARIO(the_hold_of_a_job_that_never_runs_lapses_too)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=8", .conduct.start_delay = NEVER);
    settle(cluster);
    ADD_POD(cluster, "rival", "cpu=1");
    run_for(cluster, 15 * MINUTE);
    assert_bound(cluster, "rival", 1);
}

SCENARIO(the_hold_yields_to_a_job_that_could_evict_its_holder)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=8");
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=4", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
}

SCENARIO(preemption_frees_all_of_it)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PODS(cluster, "low", 8, "cpu=1", .node = "n");
    ADD_GANG(cluster, "spark", 1, "cpu=1", .min_resources = "cpu=6", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "spark", 1);
    assert_bound(cluster, "low", 2);
}

SCENARIO(a_volcano_group_without_pods_is_admitted_by_capability_alone)
{
    cluster->answers_to_volcano = true;
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    ADD_GROUP(cluster, "fits", .dialect = DIALECT_VOLCANO, .queue = "team",
              .min_resources = "cpu=8");
    ADD_GROUP(cluster, "too-large", .dialect = DIALECT_VOLCANO, .queue = "team",
              .min_resources = "cpu=9");
    settle(cluster);
    assert_phase(cluster, "fits", PHASE_ADMITTED);
    assert_phase(cluster, "too-large", PHASE_PENDING);
}

SCENARIO(no_victim_is_spared_whose_room_min_resources_need)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_PODS(cluster, "low", 2, "cpu=1", .node = "n-0");
    ADD_PODS(cluster, "low", 2, "cpu=1", .node = "n-1", .priority = 1);
    ADD_GANG(cluster, "driver", 2, "cpu=1", .min_resources = "cpu=3", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "driver", 2);
    assert_bound(cluster, "low", 1);
}

SCENARIO(a_queue_without_weight_is_admitted_no_further_than_its_parents_capability)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "department", .capability = "cpu=2");
    ADD_QUEUE(cluster, "spare", .parent = "department", .scavenges = true);
    ADD_GANG(cluster, "large", 1, "cpu=1", .queue = "spare", .min_resources = "cpu=4",
             .dialect = DIALECT_VOLCANO);
    settle(cluster);
    assert_phase(cluster, "large", PHASE_PENDING);
    assert_waits(cluster, "large", CONDITION_QUEUE_LIMIT);
}

int main(void)
{
    return run_scenarios();
}

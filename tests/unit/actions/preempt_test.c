/* Who is evicted for a job of higher priority, and who never is. */
#include "support/rules.h"
#include "support/scenario.h"

SCENARIO(a_gang_uses_idle_room_first)
{
    ADD_NODES(cluster, "n", 3, "cpu=4");
    ADD_POD(cluster, "old", "cpu=4", .node = "n-0", .age = MINUTE);
    ADD_POD(cluster, "young", "cpu=4", .node = "n-1");
    ADD_GANG(cluster, "train", 2, "cpu=4", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "train", 2);
    assert_evicted(cluster, "young");
}

SCENARIO(a_victim_is_spared_if_a_later_one_frees_enough_for_both_pods)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_POD(cluster, "small", "cpu=1", .node = "n");
    ADD_POD(cluster, "large", "cpu=2", .node = "n", .priority = 1);
    ADD_GANG(cluster, "elastic", 2, "cpu=1", .minimum = 1, .priority = 9);
    settle(cluster);
    assert_bound(cluster, "elastic", 2);
    assert_evicted(cluster, "large");
}

SCENARIO(a_victim_is_spared_if_another_jobs_victim_frees_enough_for_both)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_POD(cluster, "small", "cpu=1", .node = "n");
    ADD_POD(cluster, "large", "cpu=2", .node = "n", .priority = 1);
    ADD_PODS(cluster, "urgent", 2, "cpu=1", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 2);
    assert_evicted(cluster, "large");
}

SCENARIO(nothing_is_evicted_without_a_complete_placement)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_POD(cluster, "top", "cpu=1", .node = "n-0", .priority = 10);
    ADD_PODS(cluster, "low", 4, "cpu=1", .node = "n-1");
    ADD_GANG(cluster, "train", 2, "cpu=4", .priority = 9);
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(nothing_is_evicted_where_the_job_may_not_run)
{
    ADD_NODE(cluster, "tainted", "cpu=1", .taints = "dedicated");
    ADD_NODE(cluster, "port-taken", "cpu=1");
    ADD_POD(cluster, "a", "cpu=1", .node = "tainted");
    ADD_POD(cluster, "b", "cpu=1", .node = "port-taken");
    ADD_POD(cluster, "proxy", NULL, .node = "port-taken", .ports = "80/TCP", .foreign = true);
    ADD_POD(cluster, "high", "cpu=1", .ports = "80/TCP", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(a_victim_may_be_taken_for_its_host_port_alone)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_POD(cluster, "listener", "cpu=1", .node = "n", .ports = "80/TCP", .age = MINUTE);
    ADD_POD(cluster, "bystander", "cpu=1", .node = "n");
    ADD_POD(cluster, "high", "cpu=1", .ports = "80/TCP", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "listener");
    assert_bound(cluster, "high", 1);
}

SCENARIO(a_victim_may_be_taken_for_its_pod_slot_alone)
{
    ADD_NODE(cluster, "n", "cpu=8 pods=1");
    ADD_POD(cluster, "low", NULL, .node = "n");
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "high", 1);
}

SCENARIO(a_victim_may_be_taken_for_room_in_the_queue_alone)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = "cpu=4");
    ADD_PODS(cluster, "low", 4, "cpu=1", .node = "n-0", .queue = "team");
    ADD_POD(cluster, "high", "cpu=2", .priority = 9, .queue = "team");
    settle(cluster);
    assert_bound(cluster, "high", 1);
    assert_bound(cluster, "low", 2);
}

SCENARIO(no_victim_is_taken_that_could_be_spared)
{
    ADD_NODE(cluster, "n", "cpu=8 nvidia.com/gpu=1");
    ADD_PODS(cluster, "tiny", 2, "cpu=1", .node = "n", .priority = 1);
    ADD_POD(cluster, "large", "cpu=6 nvidia.com/gpu=1", .node = "n", .priority = 2);
    ADD_POD(cluster, "high", "cpu=4", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "large");
}

SCENARIO(a_gang_that_must_go_anyway_spares_the_others)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_GROUP(cluster, "wide", .minimum = 3);
    ADD_PODS(cluster, "wide", 2, "cpu=1", .group = "wide", .node = "n-0", .priority = 2);
    ADD_PODS(cluster, "wide", 1, "cpu=1", .group = "wide", .node = "n-1", .priority = 2);
    ADD_POD(cluster, "lone", "cpu=1", .node = "n-1", .priority = 1);
    ADD_GANG(cluster, "high", 3, "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "wide-0 wide-1 wide-2");
}

SCENARIO(room_that_is_about_to_be_free_costs_no_victim)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_POD(cluster, "leaving", "cpu=4", .node = "n-0", .conduct.grace = 20 * SECOND);
    ADD_POD(cluster, "staying", "cpu=4", .node = "n-1");
    cluster_delete_pods(cluster, "leaving");
    ADD_POD(cluster, "high", "cpu=4", .priority = 9);
    run_for(cluster, 25 * SECOND);
    assert_placement(cluster, "high", "n-0");
    assert_evicted(cluster, "");
}

SCENARIO(the_lowest_priority_goes_first_and_then_the_least_work)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_POD(cluster, "old", "cpu=1", .node = "n-0", .priority = 1, .age = 60 * MINUTE);
    ADD_POD(cluster, "recent", "cpu=1", .node = "n-1", .priority = 1, .age = MINUTE);
    ADD_POD(cluster, "higher", "cpu=1", .node = "n-2", .priority = 2);
    ADD_POD(cluster, "first", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "recent");
    ADD_POD(cluster, "second", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "old recent");
}

SCENARIO(a_lone_pod_goes_before_a_whole_gang_of_its_age)
{
    ADD_NODE(cluster, "a", "cpu=8");
    ADD_NODE(cluster, "b", "cpu=1");
    ADD_GANG(cluster, "gang", 8, "cpu=1", .node = "a", .age = 10 * MINUTE);
    ADD_POD(cluster, "lone", "cpu=1", .node = "b", .age = 11 * MINUTE);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "lone");
}

SCENARIO(some_pods_are_never_victims)
{
    ADD_NODE(cluster, "n", "cpu=5");
    ADD_PRIORITY_CLASS(cluster, "precious", .value = 1, .unevictable = true);
    ADD_PRIORITY_CLASS(cluster, "system-cluster-critical", .value = 2000000000);
    ADD_PRIORITY_CLASS(cluster, "system-node-critical", .value = 2000001000);
    ADD_POD(cluster, "foreign", "cpu=1", .node = "n", .foreign = true);
    ADD_POD(cluster, "critical", "cpu=1", .node = "n", .priority_class = "system-cluster-critical");
    ADD_POD(cluster, "system", "cpu=1", .node = "n", .namespace = "kube-system");
    ADD_POD(cluster, "annotated", "cpu=1", .node = "n", .priority_class = "precious");
    ADD_GANG(cluster, "by-group", 1, "cpu=1", .node = "n", .group_class = "precious");
    ADD_POD(cluster, "high", "cpu=1", .priority_class = "system-node-critical");
    settle(cluster);
    assert_waits(cluster, "high", CONDITION_UNSCHEDULABLE);
    assert_evicted(cluster, "");
}

SCENARIO(a_gang_with_a_shielded_member_cannot_be_taken_whole)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_PRIORITY_CLASS(cluster, "precious", .unevictable = true);
    ADD_GANG(cluster, "pair", 1, "cpu=1", .minimum = 2, .node = "n");
    ADD_POD(cluster, "shielded", "cpu=1", .group = "pair", .node = "n",
            .priority_class = "precious");
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(a_job_that_never_preempts_only_goes_first)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_PRIORITY_CLASS(cluster, "polite", .value = 9, .never_preempts = true);
    ADD_PODS(cluster, "low", 2, "cpu=1", .node = "n");
    ADD_POD(cluster, "older", "cpu=1", .age = MINUTE);
    ADD_GANG(cluster, "by-group", 1, "cpu=1", .group_class = "polite");
    ADD_POD(cluster, "by-pod", "cpu=1", .priority_class = "polite");
    settle(cluster);
    cluster_finish_pods(cluster, "low", POD_SUCCEEDED);
    settle(cluster);
    assert_evicted(cluster, "");
    assert_placement(cluster, NULL, "- n n");
}

SCENARIO(a_run_younger_than_min_runtime_is_no_victim)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_QUEUE(cluster, "team", .min_runtime = 10 * MINUTE);
    ADD_POD(cluster, "low", "cpu=1", .node = "n", .queue = "team", .age = MINUTE);
    ADD_POD(cluster, "high", "cpu=1", .queue = "team", .priority = 9);
    run_for(cluster, 9 * MINUTE - SECOND);
    assert_evicted(cluster, "");
    run_for(cluster, 5 * SECOND);
    assert_bound(cluster, "high", 1);
}

SCENARIO(priority_does_not_reach_into_another_queue)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b");
    ADD_POD(cluster, "theirs", "cpu=1", .node = "n", .queue = "a");
    ADD_POD(cluster, "ours", "cpu=1", .node = "n", .queue = "b", .priority = 9);
    ADD_POD(cluster, "high", "cpu=1", .queue = "b", .priority = 9);
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(equals_do_not_preempt)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GANG(cluster, "first", 4, "cpu=1", .minimum = 1, .node = "n");
    ADD_GANG(cluster, "second", 4, "cpu=1", .minimum = 1, .spec.queue_priority = -1);
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(equals_rebalance_once_if_drf_is_preemptable)
{
    cluster_configure(cluster, "{actions: 'allocate, preempt', tiers: [plugins: [name: gang, "
                               "name: predicates, {name: drf, enablePreemptable: true}]]}");
    ADD_NODE(cluster, "n", "cpu=5");
    ADD_GANG(cluster, "first", 5, "cpu=1", .minimum = 1, .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    ADD_GANG(cluster, "second", 5, "cpu=1", .minimum = 1, .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, 10 * MINUTE);
    assert_bound(cluster, "second", 2);
    assert_evicted(cluster, "first-3 first-4");
}

SCENARIO(a_victim_job_loses_its_elastic_pods_youngest_first)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_GROUP(cluster, "low", .minimum = 2);
    ADD_POD(cluster, "third", "cpu=1", .group = "low", .node = "n", .age = 2 * MINUTE);
    ADD_POD(cluster, "fourth", "cpu=1", .group = "low", .node = "n", .age = MINUTE);
    ADD_PODS(cluster, "core", 2, "cpu=1", .group = "low", .node = "n", .age = 3 * MINUTE);
    ADD_PODS(cluster, "high", 1, "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "fourth");
    ADD_PODS(cluster, "high", 1, "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "third fourth");
    ADD_PODS(cluster, "high", 1, "cpu=1", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "low", 0);
    assert_bound(cluster, "high", 3);
}

SCENARIO(elastic_pods_go_before_any_whole_gang_of_that_priority)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_GANG(cluster, "elastic", 2, "cpu=1", .minimum = 1, .node = "n-0", .age = MINUTE);
    ADD_GANG(cluster, "rigid", 2, "cpu=1", .node = "n-1", .age = MINUTE);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "elastic-1");
}

SCENARIO(the_only_pod_of_a_required_role_is_not_elastic)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_GROUP(cluster, "low", .minimum = 2, .roles = "master=1");
    ADD_PODS(cluster, "worker", 2, "cpu=1", .group = "low", .node = "n", .age = MINUTE);
    ADD_POD(cluster, "master", "cpu=1", .group = "low", .node = "n", .role = "master");
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "worker-1");
}

SCENARIO(a_victim_that_comes_back_waits)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_GANG(cluster, "low", 4, "cpu=2", .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    run_for(cluster, 30 * MINUTE);
    assert_evicted(cluster, "low-0 low-1 low-2 low-3");
    assert_bound(cluster, "low", 0);
    cluster_finish_pods(cluster, "high", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "low", 4);
}

/* A pod without requests has its turn in a later action. */
SCENARIO(a_victim_is_spared_if_a_later_actions_victim_frees_enough_for_both)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "default", .capability = "pods=3");
    ADD_POD(cluster, "small", "cpu=1", .node = "n");
    ADD_GANG(cluster, "large", 2, "cpu=1", .node = "n", .priority = 1);
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 9);
    ADD_POD(cluster, "best-effort", NULL, .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_bound(cluster, "best-effort", 1);
    assert_bound(cluster, "small", 1);
}

SCENARIO(a_job_moves_its_pipelined_pods_to_spare_a_victim_that_they_repel)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_QUEUE(cluster, "default", .capability = "cpu=3");
    ADD_POD(cluster, "small", "cpu=1", .node = "n-0", .labels = "app=small");
    ADD_POD(cluster, "large", "cpu=2", .node = "n-0", .priority = 1);
    ADD_GANG(cluster, "urgent", 2, "cpu=1", .minimum = 1, .priority = 9,
             .shape = RULES(cluster, APART(HOSTNAME, "app=small")));
    settle(cluster);
    assert_placement(cluster, "urgent", "n-1 n-1");
    assert_evicted(cluster, "large");
}

/* "first" takes the elastic pod of "small". "second" takes the rest of it, and all of "large". */
SCENARIO(a_victim_is_spared_though_two_jobs_took_from_its_gang)
{
    ADD_NODE(cluster, "n-0", "cpu=1");
    ADD_NODE(cluster, "n-1", "cpu=5");
    ADD_NODE(cluster, "n-2", "cpu=4");
    ADD_GANG(cluster, "small", 1, "cpu=1", .node = "n-1", .age = MINUTE);
    ADD_PODS(cluster, "small", 1, "cpu=1", .node = "n-0", .group = "small");
    ADD_GANG(cluster, "large", 1, "cpu=4", .minimum = 2, .node = "n-1", .priority = 1);
    ADD_PODS(cluster, "large", 1, "cpu=4", .node = "n-2", .group = "large", .priority = 1);
    ADD_POD(cluster, "first", "cpu=1", .priority = 9);
    ADD_POD(cluster, "second", "cpu=5", .priority = 8);
    settle(cluster);
    assert_bound(cluster, "first", 1);
    assert_bound(cluster, "second", 1);
    assert_bound(cluster, "small", 1);
}

int main(void)
{
    return run_scenarios();
}

/* Shares, limits and the order of jobs. */
#include "support/rules.h"
#include "support/scenario.h"

#define assert_deserved(cluster, queue, text) \
    assert_resources(cluster, cluster_queue_status(cluster, queue)->deserved, text)

/* An elastic job of one-CPU pods, named after its queue. */
static void ask(struct cluster *cluster, const char *queue, uint32_t cpus)
{
    ADD_GANG(cluster, queue, cpus, "cpu=1", .minimum = 1, .queue = queue);
}

SCENARIO_WITH_RESTARTS(weights_divide_the_cluster)
{
    ADD_NODES(cluster, "n", 2, "cpu=3");
    ADD_QUEUE(cluster, "small");
    ADD_QUEUE(cluster, "large", .weight = 2);
    ask(cluster, "small", 6);
    ask(cluster, "large", 6);
    settle(cluster);
    assert_bound(cluster, "small", 2);
    assert_bound(cluster, "large", 4);
    assert_evicted(cluster, "");
    assert_deserved(cluster, "large", "cpu=4");
    assert_resources(cluster, cluster_queue_status(cluster, "large")->allocated, "cpu=4");
}

SCENARIO(shares_are_divided_down_the_tree)
{
    ADD_NODES(cluster, "n", 4, "cpu=4");
    ADD_QUEUE(cluster, "science");
    ADD_QUEUE(cluster, "product");
    ADD_QUEUE(cluster, "vision", .parent = "science", .weight = 3);
    ADD_QUEUE(cluster, "speech", .parent = "science");
    ask(cluster, "vision", 16);
    ask(cluster, "speech", 16);
    ask(cluster, "product", 16);
    settle(cluster);
    assert_bound(cluster, "vision", 6);
    assert_bound(cluster, "speech", 2);
    assert_bound(cluster, "product", 8);
    assert_deserved(cluster, "science", "cpu=8");
    assert_int_equal(cluster_queue_status(cluster, "science")->running, 2);
}

SCENARIO(each_resource_is_divided_by_itself)
{
    ADD_NODE(cluster, "n", "cpu=12 nvidia.com/gpu=4");
    ADD_QUEUE(cluster, "cpus");
    ADD_QUEUE(cluster, "gpus");
    ask(cluster, "cpus", 12);
    ADD_GANG(cluster, "gpus", 4, "cpu=1 nvidia.com/gpu=1", .minimum = 1, .queue = "gpus");
    settle(cluster);
    assert_deserved(cluster, "gpus", "cpu=4 nvidia.com/gpu=4");
    assert_deserved(cluster, "cpus", "cpu=8");
    assert_bound(cluster, "gpus", 4);
    assert_bound(cluster, "cpus", 8);
}

SCENARIO(a_guarantee_is_a_floor_and_is_lent_out_while_unused)
{
    ADD_NODE(cluster, "n", "cpu=10");
    ADD_QUEUE(cluster, "heavy", .weight = 9);
    ADD_QUEUE(cluster, "assured", .guarantee = "cpu=4");
    ask(cluster, "heavy", 10);
    settle(cluster);
    assert_bound(cluster, "heavy", 10);
    ask(cluster, "assured", 10);
    settle(cluster);
    assert_deserved(cluster, "assured", "cpu=4");
    assert_bound(cluster, "assured", 4);
    assert_bound(cluster, "heavy", 6);
}

SCENARIO(demand_and_capability_are_ceilings)
{
    ADD_NODE(cluster, "n", "cpu=12");
    ADD_QUEUE(cluster, "modest");
    ADD_QUEUE(cluster, "capped", .capability = "cpu=2");
    ADD_QUEUE(cluster, "hungry");
    ask(cluster, "modest", 1);
    ask(cluster, "capped", 12);
    ask(cluster, "hungry", 12);
    settle(cluster);
    assert_deserved(cluster, "modest", "cpu=1");
    assert_deserved(cluster, "capped", "cpu=2");
    assert_deserved(cluster, "hungry", "cpu=9");
    assert_bound(cluster, "hungry", 9);
}

SCENARIO(jobs_that_can_never_run_are_no_demand)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_QUEUE(cluster, "real");
    ADD_QUEUE(cluster, "idle", .capability = "cpu=6");
    ask(cluster, "real", 8);
    ADD_POD(cluster, "wider-than-a-node", "cpu=5", .queue = "idle");
    ADD_POD(cluster, "unmatched", "cpu=1", .queue = "idle", .selector = "zone=none");
    ADD_POD(cluster, "unoffered", "cpu=1 example.com/fpga=1", .queue = "idle");
    ADD_GANG(cluster, "above-capability", 7, "cpu=1", .queue = "idle");
    ADD_GANG(cluster, "incomplete", 2, "cpu=1", .minimum = 3, .queue = "idle");
    ADD_GANG(cluster, "too-few-nodes", 3, "cpu=1", .spec.max_per_node = 1, .queue = "idle");
    settle(cluster);
    assert_deserved(cluster, "idle", "");
    assert_deserved(cluster, "real", "cpu=8");
}

SCENARIO(other_schedulers_pods_and_cordoned_nodes_are_not_shared_out)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_NODE(cluster, "cordoned", "cpu=8", .cordoned = true);
    ADD_POD(cluster, "foreign", "cpu=2", .foreign = true, .node = "n");
    ADD_QUEUE(cluster, "team");
    ask(cluster, "team", 16);
    settle(cluster);
    assert_deserved(cluster, "team", "cpu=6");
}

SCENARIO(the_queue_furthest_below_its_deserved_goes_first)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_QUEUE(cluster, "ahead", .unreclaimable = true);
    ADD_QUEUE(cluster, "behind", .weight = 3, .unreclaimable = true);
    ADD_POD(cluster, "a", "cpu=1", .queue = "ahead", .node = "n", .priority = 9);
    ADD_POD(cluster, "b", "cpu=2", .queue = "behind", .node = "n");
    ADD_POD(cluster, "older", "cpu=1", .queue = "ahead", .age = MINUTE, .priority = 9);
    ADD_POD(cluster, "owed", "cpu=1", .queue = "behind");
    settle(cluster);
    assert_bound(cluster, "owed", 1);
}

SCENARIO(within_a_queue_jobs_go_by_priority_queue_priority_age_and_name)
{
    static const char *const order[] = {"z-urgent", "y-promoted", "x-older", "a", "b"};
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GANG(cluster, "b", 1, "cpu=1");
    ADD_GANG(cluster, "a", 1, "cpu=1");
    ADD_GANG(cluster, "x-older", 1, "cpu=1", .age = SECOND);
    ADD_GANG(cluster, "y-promoted", 1, "cpu=1", .spec.queue_priority = -1);
    ADD_GANG(cluster, "z-urgent", 1, "cpu=1", .spec.queue_priority = 5, .priority = 1);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        settle(cluster);
        assert_bound(cluster, order[i], 1);
        cluster_finish_pods(cluster, order[i], POD_SUCCEEDED);
    }
}

SCENARIO(editing_queue_priority_moves_a_job)
{
    ADD_GANG(cluster, "a", 1, "cpu=1");
    ADD_GANG(cluster, "b", 1, "cpu=1");
    settle(cluster);
    ADD_GROUP(cluster, "b", .minimum = 1, .spec.queue_priority = -1);
    ADD_NODE(cluster, "n", "cpu=1");
    settle(cluster);
    assert_placement(cluster, NULL, "- n");
}

SCENARIO(a_group_has_the_priority_of_its_class_or_else_of_its_highest_pod)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_PRIORITY_CLASS(cluster, "top", .value = 9);
    ADD_POD(cluster, "middle", "cpu=1", .priority = 5, .age = MINUTE);
    ADD_GANG(cluster, "classed", 1, "cpu=1", .group_class = "top");
    ADD_GANG(cluster, "mixed", 1, "cpu=1", .minimum = 2);
    ADD_POD(cluster, "leader", "cpu=1", .group = "mixed", .priority = 7);
    settle(cluster);
    assert_placement(cluster, NULL, "- n n n");
}

SCENARIO(elastic_pods_come_after_waiting_minimums_of_the_same_priority)
{
    ADD_NODE(cluster, "n", "cpu=5");
    ADD_GANG(cluster, "elastic", 5, "cpu=1", .minimum = 2, .age = MINUTE);
    ADD_GANG(cluster, "rigid", 2, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "elastic", 3);
    assert_bound(cluster, "rigid", 2);
}

SCENARIO(elastic_pods_come_before_minimums_of_a_lower_priority)
{
    ADD_NODE(cluster, "n", "cpu=5");
    ADD_GANG(cluster, "rigid", 2, "cpu=1", .age = MINUTE);
    ADD_GANG(cluster, "elastic", 5, "cpu=1", .minimum = 2, .priority = 1);
    settle(cluster);
    assert_bound(cluster, "elastic", 5);
    assert_evicted(cluster, "");
}

/* The example of Ghodsi and others, "Dominant Resource Fairness" (NSDI 2011). */
SCENARIO(elastic_pods_are_shared_by_dominant_resource)
{
    ADD_NODE(cluster, "n", "cpu=9 memory=18Gi");
    ADD_GANG(cluster, "a", 9, "cpu=1 memory=4Gi", .minimum = 1);
    ADD_GANG(cluster, "b", 9, "cpu=3 memory=1Gi", .minimum = 1);
    settle(cluster);
    assert_bound(cluster, "a", 3);
    assert_bound(cluster, "b", 2);
}

SCENARIO(shares_never_leave_a_node_idle)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b");
    ADD_GANG(cluster, "a", 6, "cpu=1", .queue = "a");
    ADD_GANG(cluster, "b", 6, "cpu=1", .queue = "b");
    ADD_PODS(cluster, "filler", 2, "cpu=1", .queue = "a", .priority = -1);
    settle(cluster);
    assert_deserved(cluster, "a", "cpu=4");
    assert_bound(cluster, NULL, 8);
}

SCENARIO(capability_is_a_hard_limit_for_the_queues_below_too)
{
    ADD_NODE(cluster, "n", "cpu=32");
    ADD_QUEUE(cluster, "division", .capability = "cpu=5");
    ADD_QUEUE(cluster, "a", .parent = "division");
    ADD_QUEUE(cluster, "b", .parent = "division");
    ADD_GANG(cluster, "a", 3, "cpu=1", .queue = "a");
    settle(cluster);
    ADD_GANG(cluster, "b", 3, "cpu=1", .queue = "b");
    settle(cluster);
    assert_bound(cluster, "b", 0);
    assert_reason(cluster, "b", CONDITION_QUEUE_LIMIT, "division");

    ADD_QUEUE(cluster, "division", .capability = "cpu=6");
    settle(cluster);
    assert_bound(cluster, "b", 3);
}

SCENARIO(a_capability_of_zero_is_a_limit)
{
    ADD_NODE(cluster, "n", "cpu=8 nvidia.com/gpu=8");
    ADD_QUEUE(cluster, "team", .capability = "nvidia.com/gpu=0");
    ADD_POD(cluster, "gpu", "nvidia.com/gpu=1", .queue = "team");
    ADD_POD(cluster, "cpu", "cpu=1", .queue = "team");
    settle(cluster);
    assert_waits(cluster, "gpu", CONDITION_QUEUE_LIMIT);
    assert_bound(cluster, "cpu", 1);
}

SCENARIO(lowering_a_capability_evicts_nobody)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = "cpu=2");
    ADD_PODS(cluster, "running", 4, "cpu=1", .queue = "team", .node = "n");
    ADD_POD(cluster, "more", "cpu=1", .queue = "team");
    settle(cluster);
    assert_bound(cluster, "running", 4);
    assert_waits(cluster, "more", CONDITION_QUEUE_LIMIT);
}

SCENARIO(pipelined_pods_count_toward_their_queue)
{
    ADD_NODE(cluster, "full", "cpu=4", .labels = "pool=a");
    ADD_NODE(cluster, "idle", "cpu=4", .labels = "pool=b");
    ADD_QUEUE(cluster, "team", .capability = "cpu=4");
    ADD_POD(cluster, "low", "cpu=4", .queue = "team", .node = "full", .conduct.grace = MINUTE);
    ADD_POD(cluster, "high", "cpu=4", .queue = "team", .priority = 9, .selector = "pool=a");
    settle(cluster);
    ADD_POD(cluster, "other", "cpu=1", .queue = "team", .selector = "pool=b");
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "high", 1);
    assert_waits(cluster, "other", CONDITION_QUEUE_LIMIT);
}

SCENARIO(namespaces_can_be_queues)
{
    cluster->settings.namespace_as_queue = true;
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PODS(cluster, "here", 8, "cpu=1");
    ADD_PODS(cluster, "there", 8, "cpu=1", .namespace = "other");
    settle(cluster);
    assert_bound(cluster, "here", 4);
    assert_bound(cluster, "there", 4);
}

SCENARIO(a_bad_queue_gets_a_condition_and_harms_no_other)
{
    static const char *const bad[] = {"orphan", "egg", "hen", "greedy"};
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "good", .guarantee = "cpu=2");
    ADD_QUEUE(cluster, "orphan", .parent = "missing");
    ADD_QUEUE(cluster, "egg", .parent = "hen");
    ADD_QUEUE(cluster, "hen", .parent = "egg");
    ADD_QUEUE(cluster, "greedy", .parent = "good", .guarantee = "cpu=4");
    ask(cluster, "good", 8);
    settle(cluster);
    assert_bound(cluster, "good", 8);
    assert_null(cluster_queue_status(cluster, "good")->problem);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_non_null(cluster_queue_status(cluster, bad[i])->problem);
}

SCENARIO(a_bad_job_harms_no_other)
{
    const struct reason *problem = KEEP(&cluster->arena, reason_printf(REASON_INVALID_SPEC, "bad"));
    ADD_NODE(cluster, "n", "cpu=2 memory=1Gi");
    ADD_GANG(cluster, "bad-group", 1, "cpu=1", .spec.problem = problem, .priority = 9);
    ADD_POD(cluster, "bad-pod", "cpu=1",
            .task = TASK_WITH(&cluster->arena, wait, .problem = problem), .priority = 9);
    ADD_GANG(cluster, "vast", 3, "memory=9223372036854775807", .priority = 9);
    ADD_GANG(cluster, "endless", 1, "cpu=1", .minimum = INT32_MAX, .priority = 9);
    ADD_GANG(cluster, "good", 2, "cpu=1 memory=1Mi");
    settle(cluster);
    assert_bound(cluster, "good", 2);
    assert_waits(cluster, "bad-group", CONDITION_INVALID_SPEC);
    assert_waits(cluster, "bad-pod", CONDITION_INVALID_SPEC);
}

SCENARIO(a_gang_that_its_own_anti_affinity_rules_out_is_no_demand)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b");
    ADD_GANG(cluster, "x", 8, "cpu=1", .minimum = 1, .queue = "a");
    ADD_GANG(cluster, "never", 3, "cpu=1", .queue = "b", .labels = "j=n",
             .shape = RULES(cluster, APART(HOSTNAME, "j=n")));
    settle(cluster);
    assert_resources(cluster, cluster_queue_status(cluster, "a")->deserved, "cpu=8");
}

int main(void)
{
    return run_scenarios();
}

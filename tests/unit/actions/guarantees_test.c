/* Guarantees and shares on clusters of unlike nodes. */
#include "support/scenario.h"

#define GPUS(count) "nvidia.com/gpu=" #count
#define HOUR (60 * MINUTE)
#define GPU_NODE "cpu=64 " GPUS(8)
#define COMES_BACK .conduct.replacement = REPLACE_AT_ONCE

static void add_queues(struct cluster *cluster, const char *guarantee)
{
    ADD_QUEUE(cluster, "owner", .guarantee = guarantee);
    ADD_QUEUE(cluster, "guest");
}

static void assert_no_more_evictions(struct cluster *cluster)
{
    size_t evictions = cluster_count_writes(cluster, VERB_EVICT);
    run_for(cluster, 72 * HOUR);
    assert_int_equal(cluster_count_writes(cluster, VERB_EVICT), evictions);
}

SCENARIO(guaranteed_gpus_bring_their_part_of_the_cpu)
{
    ADD_NODES(cluster, "n", 4, GPU_NODE);
    add_queues(cluster, GPUS(32));
    ADD_PODS(cluster, "loan", 4, "cpu=60 " GPUS(8), .queue = "guest", COMES_BACK);
    run_for(cluster, 10 * HOUR);
    ADD_GANG(cluster, "train", 4, "cpu=60 " GPUS(8), .queue = "owner");
    settle(cluster);
    assert_bound(cluster, "train", 4);
    assert_no_more_evictions(cluster);
}

SCENARIO(cpu_that_is_used_elsewhere_does_not_cost_a_guarantee)
{
    ADD_NODE(cluster, "gpu", GPU_NODE);
    ADD_NODE(cluster, "cpu", "cpu=512");
    add_queues(cluster, GPUS(8));
    ADD_POD(cluster, "etl", "cpu=500", .queue = "owner", .node = "cpu");
    ADD_POD(cluster, "loan", "cpu=60 " GPUS(8), .queue = "guest", .node = "gpu", .age = HOUR);
    ADD_POD(cluster, "train", "cpu=60 " GPUS(8), .queue = "owner");
    settle(cluster);
    assert_bound(cluster, "train", 1);
    assert_evicted(cluster, "loan");
}

SCENARIO(idle_gpus_of_another_model_are_no_part_of_the_share)
{
    ADD_NODES(cluster, "h100", 4, GPU_NODE, .labels = "model=h100");
    ADD_NODES(cluster, "l4", 8, GPU_NODE, .labels = "model=l4");
    add_queues(cluster, NULL);
    ADD_PODS(cluster, "first", 4, GPUS(8), .queue = "guest", .selector = "model=h100", COMES_BACK);
    settle(cluster);
    ADD_PODS(cluster, "second", 4, GPUS(8), .queue = "owner", .selector = "model=h100", COMES_BACK);
    settle(cluster);
    assert_bound(cluster, "first", 2);
    assert_bound(cluster, "second", 2);
    assert_no_more_evictions(cluster);
}

SCENARIO(a_tainted_node_is_no_part_of_the_share)
{
    ADD_NODE(cluster, "worker", "cpu=8");
    ADD_NODE(cluster, "control", "cpu=8", .taints = "control-plane:NoSchedule");
    add_queues(cluster, NULL);
    ADD_PODS(cluster, "first", 8, "cpu=1", .queue = "guest", COMES_BACK);
    settle(cluster);
    ADD_PODS(cluster, "second", 8, "cpu=1", .queue = "owner", COMES_BACK);
    settle(cluster);
    assert_bound(cluster, "second", 4);
}

SCENARIO(pods_that_could_run_anywhere_yield_scarce_nodes_up_to_the_share_of_the_cluster)
{
    ADD_NODE(cluster, "h100", GPU_NODE, .labels = "model=h100");
    ADD_NODE(cluster, "l4", GPU_NODE, .labels = "model=l4");
    add_queues(cluster, NULL);
    ADD_PODS(cluster, "any", 16, GPUS(1), .queue = "guest", COMES_BACK);
    settle(cluster);
    ADD_PODS(cluster, "picky", 8, GPUS(1), .queue = "owner", .selector = "model=h100", COMES_BACK);
    settle(cluster);
    assert_bound(cluster, "picky", 8);
    ADD_PODS(cluster, "rival", 8, GPUS(1), .queue = "guest", .selector = "model=h100", COMES_BACK);
    run_for(cluster, HOUR);
    assert_bound(cluster, "rival", 4);
    assert_bound(cluster, "picky", 4);
    assert_no_more_evictions(cluster);
}

SCENARIO(selectors_that_overlap_come_to_rest_at_equal_shares)
{
    static const char *const names[] = {"a", "b", "c"};
    static const char *const labels[] = {"model=a", "model=b", "model=c"};
    static const char *const selectors[] = {"model=a,b", "model=b,c", "model=c,a"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ADD_NODE(cluster, names[i], GPU_NODE, .labels = labels[i]);
        ADD_QUEUE(cluster, names[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ADD_PODS(cluster, names[i], 16, GPUS(1), .queue = names[i], .selector = selectors[i],
                 COMES_BACK);
        settle(cluster);
    }
    run_for(cluster, HOUR);
    assert_bound(cluster, NULL, 24);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_bound(cluster, names[i], 8);
    assert_no_more_evictions(cluster);
}

SCENARIO(work_that_cannot_be_taken_back_stays_out_of_a_guarantee)
{
    ADD_NODES(cluster, "n", 2, GPU_NODE);
    add_queues(cluster, GPUS(8));
    ADD_QUEUE(cluster, "firm", .unreclaimable = true);
    ADD_PRIORITY_CLASS(cluster, "service", .unevictable = true);
    ADD_PODS(cluster, "kept", 2, GPUS(8), .queue = "firm");
    settle(cluster);
    ADD_POD(cluster, "served", GPUS(1), .queue = "guest", .priority_class = "service");
    ADD_POD(cluster, "loan", GPUS(1), .queue = "guest");
    settle(cluster);
    assert_bound(cluster, "kept", 1);
    assert_reason(cluster, "kept", CONDITION_QUEUE_LIMIT, "guarantee of queue \"owner\"");
    assert_waits(cluster, "served", CONDITION_QUEUE_LIMIT);
    assert_bound(cluster, "loan", 1);
}

SCENARIO(such_work_does_not_take_the_cpu_of_guaranteed_gpus_either)
{
    ADD_NODE(cluster, "n", GPU_NODE);
    add_queues(cluster, GPUS(6));
    ADD_QUEUE(cluster, "firm", .unreclaimable = true);
    ADD_POD(cluster, "low", "cpu=8", .queue = "firm", .node = "n");
    ADD_GANG(cluster, "high", 4, "cpu=8", .queue = "firm", .priority = 1);
    settle(cluster);
    assert_waits(cluster, "high", CONDITION_QUEUE_LIMIT);
    assert_evicted(cluster, "");
}

SCENARIO(a_notebook_does_not_evict_a_gang_whose_queue_would_fall_below_its_guarantee)
{
    ADD_NODES(cluster, "n", 8, GPU_NODE);
    add_queues(cluster, GPUS(60));
    ADD_GANG(cluster, "train", 8, GPUS(8), .queue = "owner");
    settle(cluster);
    ADD_POD(cluster, "notebook", GPUS(1), .queue = "guest");
    assert_no_more_evictions(cluster);
    assert_reason(cluster, "notebook", CONDITION_UNSCHEDULABLE,
                  "queue \"owner\" may not fall below its guarantee");
}

SCENARIO(weight_waits_in_proportion_to_the_work_that_it_would_destroy)
{
    ADD_NODE(cluster, "n", GPU_NODE);
    add_queues(cluster, NULL);
    ADD_PODS(cluster, "old", 2, GPUS(4), .queue = "guest", .node = "n", .age = 65 * MINUTE);
    ADD_POD(cluster, "new", GPUS(4), .queue = "owner");
    run_for(cluster, 8 * HOUR - MINUTE);
    assert_reason(cluster, "new", CONDITION_UNSCHEDULABLE, "more work to lose");
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "new", 1);
}

SCENARIO(the_message_names_the_share_or_the_protection_in_the_way)
{
    ADD_NODE(cluster, "n", GPU_NODE);
    ADD_QUEUE(cluster, "owner");
    ADD_QUEUE(cluster, "guest", .min_runtime = HOUR);
    ADD_PODS(cluster, "young", 2, GPUS(4), .queue = "guest", .node = "n");
    ADD_POD(cluster, "modest", GPUS(4), .queue = "owner");
    ADD_POD(cluster, "greedy", GPUS(8), .queue = "owner");
    run_for(cluster, 2 * MINUTE);
    assert_reason(cluster, "modest", CONDITION_UNSCHEDULABLE, "has a minRuntime of 1h");
    assert_reason(cluster, "greedy", CONDITION_UNSCHEDULABLE,
                  "take queue \"owner\" above its share");
}

SCENARIO(a_reservation_starts_nothing_that_would_be_reclaimed_at_once)
{
    ADD_NODES(cluster, "n", 2, GPU_NODE);
    add_queues(cluster, NULL);
    for (int i = 0; i < 10; i++) {
        ADD_PODS(cluster, "left", 1, GPUS(8), .queue = "guest", .conduct.runtime = 23 * MINUTE);
        ADD_PODS(cluster, "right", 1, GPUS(8), .queue = "owner", .conduct.runtime = 31 * MINUTE);
    }
    assert_no_more_evictions(cluster);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND), 20);
}

static void assert_invalid(struct cluster *cluster, const char *queue, const char *part)
{
    assert_contains(cluster_queue_status(cluster, queue)->problem ?: "", part);
    assert_contains(cluster_events(cluster, queue), part);
}

SCENARIO(a_limit_that_can_have_no_effect_is_reported)
{
    ADD_NODE(cluster, "n", GPU_NODE);
    ADD_QUEUE(cluster, "slip", .capability = "nvidia.com/gpus=4");
    ADD_QUEUE(cluster, "capped", .guarantee = GPUS(4), .capability = GPUS(2));
    ADD_QUEUE(cluster, "vast", .guarantee = GPUS(64));
    settle(cluster);
    assert_invalid(cluster, "slip", "nvidia.com/gpus");
    assert_invalid(cluster, "capped", "more than the capability");
    assert_invalid(cluster, "vast", "of the cluster");
}

SCENARIO(a_name_that_means_nothing_is_reported)
{
    ADD_NODE(cluster, "n", GPU_NODE);
    ADD_GANG(cluster, "classy", 1, GPUS(1), .group_class = "hgih");
    ADD_GANG(cluster, "near", 1, GPUS(1), .preferred_topology = "rakc");
    settle(cluster);
    assert_contains(cluster_events(cluster, "classy"), "PriorityClass \"hgih\" does not exist");
    assert_contains(cluster_events(cluster, "near"), "no node has the label \"rakc\"");
}

SCENARIO(a_pipelined_job_is_not_refused_for_what_its_own_evictions_changed)
{
    ADD_NODE(cluster, "n", "nvidia.com/gpu=2");
    ADD_NODE(cluster, "tainted", "nvidia.com/gpu=2", .taints = "special:NoSchedule");
    ADD_QUEUE(cluster, "kept", .unreclaimable = true);
    ADD_QUEUE(cluster, "owed", .guarantee = "nvidia.com/gpu=1");
    ADD_GANG(cluster, "low", 3, "nvidia.com/gpu=1", .queue = "kept", .tolerations = "special");
    settle(cluster);
    ADD_POD(cluster, "high", "nvidia.com/gpu=2", .queue = "kept", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "high", 1);
}

/* "second" takes only its GPU's part of the CPU, so it may follow "first", but not the reverse. */
SCENARIO(a_nominated_pod_keeps_its_node_when_a_later_one_uses_up_what_a_guarantee_leaves)
{
    ADD_NODE(cluster, "n", "cpu=8 " GPUS(4));
    add_queues(cluster, GPUS(2));
    ADD_PRIORITY_CLASS(cluster, "service", .value = 1, .unevictable = true);
    ADD_POD(cluster, "loan", "cpu=8", .queue = "guest", .node = "n");
    ADD_POD(cluster, "first", "cpu=4", .queue = "guest", .priority_class = "service",
            .age = MINUTE);
    ADD_POD(cluster, "second", "cpu=2 " GPUS(1), .queue = "guest", .priority_class = "service");
    settle(cluster);
    assert_evicted(cluster, "loan");
    assert_bound(cluster, "first", 1);
    assert_bound(cluster, "second", 1);
}

/* One large pod and the three small ones are nominated. Two of each would be a GPU too many. */
SCENARIO(a_gang_does_not_enter_a_guarantee_by_swapping_a_nominated_pod_for_a_larger_one)
{
    ADD_NODE(cluster, "busy", GPUS(3));
    ADD_NODE(cluster, "idle", GPUS(7));
    add_queues(cluster, GPUS(5));
    ADD_QUEUE(cluster, "firm", .unreclaimable = true);
    ADD_POD(cluster, "low", GPUS(3), .queue = "firm", .node = "busy");
    ADD_GROUP(cluster, "high", .minimum = 4, .queue = "firm");
    ADD_PODS(cluster, "large", 2, GPUS(2), .group = "high", .priority = 9);
    ADD_PODS(cluster, "small", 3, GPUS(1), .group = "high", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "large", 1);
    assert_bound(cluster, "small", 3);
}

/* With all of "low" gone the job would be within the guarantee, but most of "low" can stay. */
SCENARIO(victims_that_are_spared_earn_no_reclaim_by_guarantee)
{
    ADD_NODES(cluster, "n", 2, "cpu=8 memory=8Gi");
    cluster->policy.reclaim_grace = 0;
    ADD_QUEUE(cluster, "a", .guarantee = "memory=4Gi");
    ADD_QUEUE(cluster, "b", .capability = "cpu=1"); /* so it is above its share, but only of CPU */
    ADD_GANG(cluster, "low", 4, "memory=2Gi", .minimum = 1, .queue = "a", .node = "n-0");
    ADD_POD(cluster, "web", "cpu=2 memory=1Gi", .queue = "b", .node = "n-1", .ports = "80/TCP",
            .age = 3 * MINUTE);
    ADD_GANG(cluster, "high", 2, "cpu=1 memory=1Gi", .queue = "a", .priority = 9,
             .ports = "80/TCP");
    settle(cluster);
    assert_evicted(cluster, "");
}

/* The older gang's failure is remembered for the same pods of the younger. */
SCENARIO(a_job_that_a_guarantee_stops_is_told_so_beside_a_reservation)
{
    ADD_NODE(cluster, "gpu", "cpu=4 nvidia.com/gpu=1");
    ADD_NODE(cluster, "plain", "cpu=40");
    cluster->policy.reserve_after = 2 * MINUTE;
    ADD_QUEUE(cluster, "owner", .guarantee = "nvidia.com/gpu=1");
    ADD_QUEUE(cluster, "kept", .unreclaimable = true);
    ADD_POD(cluster, "busy", "cpu=40", .node = "plain", .queue = "kept");
    ADD_GANG(cluster, "holder", 11, "cpu=4", .age = 10 * MINUTE);
    settle(cluster);
    ADD_GANG(cluster, "older", 2, "cpu=3", .age = MINUTE);
    ADD_GANG(cluster, "younger", 2, "cpu=3", .queue = "kept");
    settle(cluster);
    assert_reason(cluster, "holder", CONDITION_UNSCHEDULABLE, "room is reserved");
    assert_waits(cluster, "younger", CONDITION_QUEUE_LIMIT);
}

int main(void)
{
    return run_scenarios();
}

/* Where the default configuration puts pods on a cluster with accelerators, and Volcano's packing.
 */
#include "support/scenario.h"

#define GPU_NODE "cpu=64 memory=512Gi nvidia.com/gpu=8"

SCENARIO(gpus_are_packed_so_that_whole_nodes_stay_free)
{
    ADD_NODES(cluster, "n", 3, GPU_NODE);
    ADD_PODS(cluster, "small", 10, "cpu=8 nvidia.com/gpu=1");
    settle(cluster);
    assert_bound_on(cluster, "small", "n-0", 8);
    assert_bound_on(cluster, "small", "n-1", 2);
}

SCENARIO(any_vendors_accelerator_is_packed)
{
    ADD_NODES(cluster, "n", 2, "cpu=64 example.com/npu=4");
    ADD_PODS(cluster, "small", 3, "cpu=4 example.com/npu=1");
    settle(cluster);
    assert_placement(cluster, "small", "n-0 n-0 n-0");
}

SCENARIO(a_network_device_is_no_accelerator)
{
    ADD_NODES(cluster, "n", 2, "cpu=64 rdma/hca=1000");
    ADD_PODS(cluster, "small", 2, "cpu=4 rdma/hca=1");
    settle(cluster);
    assert_placement(cluster, "small", "n-0 n-1");
}

SCENARIO(a_busy_cpu_is_no_reason_to_break_into_unused_gpus)
{
    ADD_NODES(cluster, "n", 2, GPU_NODE);
    ADD_POD(cluster, "busy", "cpu=40 memory=400Gi", .node = "n-0");
    ADD_POD(cluster, "first", "cpu=1 nvidia.com/gpu=1", .node = "n-1");
    ADD_POD(cluster, "second", "cpu=1 nvidia.com/gpu=1");
    settle(cluster);
    assert_placement(cluster, "second", "n-1");
}

SCENARIO(other_pods_keep_off_gpu_nodes_while_there_is_room_elsewhere)
{
    ADD_NODE(cluster, "gpu", GPU_NODE);
    ADD_NODE(cluster, "plain", "cpu=2 memory=8Gi");
    ADD_POD(cluster, "train", "cpu=48 memory=400Gi nvidia.com/gpu=8", .node = "gpu");
    ADD_PODS(cluster, "web", 3, "cpu=1");
    ADD_POD(cluster, "idle", NULL);
    settle(cluster);
    assert_placement(cluster, "web", "plain plain gpu");
    assert_placement(cluster, "idle", "plain");
}

SCENARIO(without_gpus_load_is_still_evened_out)
{
    ADD_NODE(cluster, "gpu", GPU_NODE);
    ADD_NODES(cluster, "plain", 2, "cpu=8");
    ADD_PODS(cluster, "web", 2, "cpu=1");
    settle(cluster);
    assert_placement(cluster, "web", "plain-0 plain-1");
}

/* The pod is larger than the CPU that the lean node can spare, and packing alone would choose it.
 */
static void offer_a_lean_and_a_rich_node(struct cluster *cluster)
{
    ADD_NODE(cluster, "lean", "cpu=32 nvidia.com/gpu=4");
    ADD_NODE(cluster, "rich", "cpu=96 nvidia.com/gpu=4");
    ADD_POD(cluster, "etl", "cpu=16", .age = MINUTE);
}

SCENARIO(cpu_is_kept_for_the_gpu_pods_that_wait)
{
    offer_a_lean_and_a_rich_node(cluster);
    ADD_PODS(cluster, "train", 8, "cpu=8 nvidia.com/gpu=1");
    settle(cluster);
    assert_placement(cluster, "etl", "rich");
    assert_bound(cluster, "train", 8);
}

SCENARIO(cpu_is_kept_for_gpu_pods_like_those_that_run)
{
    offer_a_lean_and_a_rich_node(cluster);
    ADD_POD(cluster, "train", "cpu=8 nvidia.com/gpu=1", .node = "lean", .foreign = true);
    settle(cluster);
    assert_placement(cluster, "etl", "rich");
}

SCENARIO(a_pod_that_fits_no_node_does_not_skew_the_mean)
{
    offer_a_lean_and_a_rich_node(cluster);
    ADD_POD(cluster, "absurd", "cpu=1000000 nvidia.com/gpu=1");
    ADD_PODS(cluster, "train", 8, "cpu=8 nvidia.com/gpu=1");
    settle(cluster);
    assert_bound(cluster, "train", 8);
}

SCENARIO(finished_pods_no_longer_set_the_mean)
{
    ADD_NODE(cluster, "lean", "cpu=32 nvidia.com/gpu=4");
    ADD_POD(cluster, "train", "cpu=8 nvidia.com/gpu=1");
    settle(cluster);
    cluster_finish_pods(cluster, "train", POD_SUCCEEDED);
    offer_a_lean_and_a_rich_node(cluster);
    settle(cluster);
    assert_placement(cluster, "etl", "lean");
}

SCENARIO(volcanos_weights_choose_which_resource_to_fill)
{
    cluster_configure(cluster, "{actions: allocate, tiers: [plugins: [name: gang, name: predicates,"
                               " {name: binpack, arguments: {binpack.memory: 5}}]]}");
    ADD_NODES(cluster, "n", 3, "cpu=8 memory=8Gi");
    ADD_POD(cluster, "computes", "cpu=5", .node = "n-1");
    ADD_POD(cluster, "stores", "memory=2Gi", .node = "n-2");
    ADD_POD(cluster, "both", "cpu=1 memory=1Gi");
    ADD_POD(cluster, "cpu-only", "cpu=1");
    settle(cluster);
    assert_placement(cluster, "both", "n-2");
    assert_placement(cluster, "cpu-only", "n-1");
}

int main(void)
{
    return run_scenarios();
}

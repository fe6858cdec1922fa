/* Which of several feasible nodes the nodeorder plugin chooses. */
#include "support/scenario.h"

#define CONFIGURE(cluster, arguments)                                                           \
    cluster_configure(cluster, "{actions: 'allocate, backfill', tiers: [plugins: [name: gang, " \
                               "name: predicates, {name: nodeorder, " arguments "}]]}")

SCENARIO(load_is_evened_out)
{
    ADD_NODE(cluster, "large", "cpu=8 memory=8Gi");
    ADD_NODE(cluster, "small", "cpu=4 memory=4Gi");
    ADD_PODS(cluster, "pod", 6, "cpu=1 memory=1Gi");
    settle(cluster);
    assert_bound_on(cluster, "pod", "large", 4);
    assert_bound_on(cluster, "pod", "small", 2);
}

SCENARIO(most_requested_packs)
{
    CONFIGURE(cluster, "arguments: {leastrequested.weight: 0, mostrequested.weight: 1}");
    ADD_NODE(cluster, "large", "cpu=8 memory=8Gi");
    ADD_NODE(cluster, "small", "cpu=4 memory=4Gi");
    ADD_PODS(cluster, "pod", 5, "cpu=1 memory=1Gi");
    settle(cluster);
    assert_placement(cluster, "pod", "small small small small large");
}

SCENARIO(balance_pairs_cpu_with_memory)
{
    ADD_NODES(cluster, "n", 2, "cpu=8 memory=8Gi");
    ADD_POD(cluster, "computes", "cpu=4", .node = "n-0");
    ADD_POD(cluster, "stores", "memory=4Gi", .node = "n-1");
    ADD_POD(cluster, "pod", "cpu=2");
    settle(cluster);
    assert_placement(cluster, "pod", "n-1");
}

SCENARIO(best_effort_pods_spread_by_their_number)
{
    ADD_NODES(cluster, "n", 3, "cpu=8");
    ADD_PODS(cluster, "pod", 6, NULL);
    settle(cluster);
    assert_placement(cluster, "pod", "n-0 n-1 n-2 n-0 n-1 n-2");
}

SCENARIO(the_heaviest_node_preference_outweighs_load_and_packing)
{
    ADD_NODE(cluster, "a", "cpu=8 memory=8Gi");
    ADD_NODE(cluster, "b", "cpu=8 memory=8Gi", .labels = "disk=ssd");
    ADD_NODE(cluster, "c", "cpu=2 memory=8Gi nvidia.com/gpu=1", .labels = "disk=ssd net=fast");
    struct arena *arena = &cluster->arena;
    struct node_term terms[] = {{.selector = selector_from(arena, "disk=ssd"), .weight = 10},
                                {.selector = selector_from(arena, "net=fast"), .weight = 90}};
    struct node_rules rules = {.preferred = KEEP(arena, INTERN_LIST(terms, 2))};
    ADD_PODS(cluster, "pod", 3, "cpu=1", .shape = &(struct shape){.node_rules = &rules});
    settle(cluster);
    assert_placement(cluster, "pod", "c c b");
}

SCENARIO(a_soft_taint_is_the_last_resort_unless_it_is_tolerated)
{
    ADD_NODE(cluster, "a", "cpu=64", .taints = "spot:PreferNoSchedule");
    ADD_NODE(cluster, "b", "cpu=2");
    ADD_POD(cluster, "tolerant", "cpu=1", .tolerations = "spot", .age = MINUTE);
    ADD_PODS(cluster, "pod", 3, "cpu=1");
    settle(cluster);
    assert_placement(cluster, "tolerant", "a");
    assert_placement(cluster, "pod", "b b a");
}

SCENARIO(switched_off_it_leaves_the_order_of_names)
{
    CONFIGURE(cluster, "enableNodeOrder: false");
    ADD_NODE(cluster, "a", "cpu=2", .taints = "spot:PreferNoSchedule");
    ADD_NODE(cluster, "b", "cpu=64");
    ADD_PODS(cluster, "pod", 3, "cpu=1");
    settle(cluster);
    assert_placement(cluster, "pod", "a a b");
}

SCENARIO(the_largest_nodes_and_weights_do_not_overflow)
{
    CONFIGURE(cluster, "arguments: {leastrequested.weight: 10000, balancedresource.weight: 10000}");
    ADD_NODE(cluster, "a", "cpu=2 memory=2");
    ADD_NODE(cluster, "b", "cpu=9000000000000000 memory=9000000000000000000");
    ADD_POD(cluster, "pod", "cpu=1 memory=1");
    settle(cluster);
    assert_placement(cluster, "pod", "b");
}

int main(void)
{
    return run_scenarios();
}

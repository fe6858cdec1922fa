/* Gangs and the racks that they run in. */
#include "support/scenario.h"

/* Nodes of one CPU, named after their rack. */
static void add_rack(struct cluster *cluster, const char *rack, const char *zone, uint32_t nodes)
{
    g_autofree char *labels = g_strdup_printf("rack=%s zone=%s", rack, zone);
    ADD_NODES(cluster, rack, nodes, "cpu=1", .labels = labels);
}

/* The rack of each active pod, in order of creation, as one letter each. */
static const char *racks_of(struct cluster *cluster, const char *name)
{
    g_autoptr(GString) racks = g_string_new(NULL);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if (pod_is_called(*pod, name) && pod_is_active(*pod))
            g_string_append_c(racks, (*pod)->task->node[0]);
    return atom_from(&cluster->arena, racks->str);
}

/* How often the next rank is somewhere else. */
static size_t count_changes(const char *racks)
{
    size_t changes = 0;
    for (size_t i = 1; i < strlen(racks); i++)
        changes += racks[i] != racks[i - 1];
    return changes;
}

SCENARIO_WITH_RESTARTS(required_takes_the_tightest_domain_that_holds_the_whole_gang)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 6);
    add_rack(cluster, "c", "x", 4);
    ADD_GANG(cluster, "train", 3, "cpu=1", .required_topology = "rack");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "ccc");
}

SCENARIO(tightness_counts_the_room_that_is_free)
{
    add_rack(cluster, "a", "x", 3);
    add_rack(cluster, "b", "x", 4);
    ADD_POD(cluster, "one", "cpu=1", .node = "b-0");
    ADD_POD(cluster, "two", "cpu=1", .node = "b-1");
    ADD_GANG(cluster, "train", 2, "cpu=1", .required_topology = "rack");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bb");
}

SCENARIO(required_never_spans_domains_or_uses_unlabelled_nodes)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 2);
    ADD_NODES(cluster, "unlabelled", 3, "cpu=1");
    ADD_GANG(cluster, "train", 3, "cpu=1", .required_topology = "rack");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    assert_reason(cluster, "train", CONDITION_UNSCHEDULABLE, "rack");
}

SCENARIO(an_elastic_gang_takes_a_domain_that_holds_all_of_it)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 4);
    ADD_GANG(cluster, "train", 4, "cpu=1", .minimum = 2, .required_topology = "rack");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bbbb");
}

SCENARIO(members_of_different_sizes_share_one_domain)
{
    ADD_NODES(cluster, "a", 3, "cpu=2", .labels = "rack=a");
    ADD_NODES(cluster, "b", 2, "cpu=4", .labels = "rack=b");
    ADD_GROUP(cluster, "train", .minimum = 3, .required_topology = "rack");
    ADD_PODS(cluster, "small", 2, "cpu=1", .group = "train");
    ADD_POD(cluster, "large", "cpu=4", .group = "train", .first_rank = 2);
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bbb");
}

SCENARIO(preferred_takes_one_domain_if_it_can)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 3);
    add_rack(cluster, "c", "x", 2);
    ADD_GANG(cluster, "train", 3, "cpu=1", .preferred_topology = "rack");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bbb");
}

SCENARIO(preferred_spans_as_few_domains_as_it_can_with_consecutive_ranks_together)
{
    add_rack(cluster, "a", "x", 1);
    add_rack(cluster, "b", "x", 4);
    add_rack(cluster, "c", "x", 2);
    add_rack(cluster, "d", "x", 3);
    ADD_GANG(cluster, "train", 7, "cpu=1", .preferred_topology = "rack");
    settle(cluster);
    assert_bound(cluster, "train", 7);
    assert_int_equal(count_changes(racks_of(cluster, "train")), 1);
}

SCENARIO(preferred_is_no_reason_to_wait)
{
    add_rack(cluster, "a", "x", 1);
    ADD_NODE(cluster, "unlabelled", "cpu=1");
    ADD_GANG(cluster, "train", 2, "cpu=1", .preferred_topology = "rack");
    settle(cluster);
    assert_bound(cluster, "train", 2);
}

SCENARIO(preferred_is_no_reason_to_evict)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 1);
    ADD_POD(cluster, "low", "cpu=1", .node = "a-0");
    ADD_GANG(cluster, "train", 2, "cpu=1", .preferred_topology = "rack", .priority = 9);
    settle(cluster);
    assert_bound(cluster, NULL, 3);
}

SCENARIO(preferred_applies_within_the_required_domain)
{
    add_rack(cluster, "a", "x", 3);
    add_rack(cluster, "b", "y", 1);
    add_rack(cluster, "c", "y", 2);
    add_rack(cluster, "d", "y", 2);
    ADD_GANG(cluster, "train", 4, "cpu=1", .required_topology = "zone",
             .preferred_topology = "rack");
    settle(cluster);
    const char *racks = racks_of(cluster, "train");
    assert_true(g_str_equal(racks, "ccdd") || g_str_equal(racks, "ddcc"));
}

SCENARIO_WITH_RESTARTS(replacement_and_elastic_pods_join_the_required_domain)
{
    add_rack(cluster, "a", "x", 9);
    add_rack(cluster, "b", "x", 3);
    ADD_GANG(cluster, "train", 2, "cpu=1", .required_topology = "rack");
    settle(cluster);
    cluster_remove_pods(cluster, "train-0");
    ADD_PODS(cluster, "train", 3, "cpu=1", .group = "train");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bbb");
}

SCENARIO(replacement_and_elastic_pods_join_the_preferred_domain_while_it_has_room)
{
    add_rack(cluster, "a", "x", 2);
    add_rack(cluster, "b", "x", 5);
    ADD_GANG(cluster, "train", 3, "cpu=1", .preferred_topology = "rack");
    settle(cluster);
    cluster_remove_pods(cluster, "train-0");
    ADD_PODS(cluster, "train", 4, "cpu=1", .group = "train");
    settle(cluster);
    assert_string_equal(racks_of(cluster, "train"), "bbbbba");
}

SCENARIO(preemption_clears_the_domain_that_costs_least)
{
    add_rack(cluster, "a", "x", 3);
    add_rack(cluster, "b", "x", 3);
    add_rack(cluster, "c", "x", 3);
    ADD_POD(cluster, "a0", "cpu=1", .node = "a-0", .age = MINUTE);
    ADD_POD(cluster, "a1", "cpu=1", .node = "a-1", .age = MINUTE);
    ADD_POD(cluster, "b0", "cpu=1", .node = "b-0", .age = MINUTE);
    ADD_POD(cluster, "top", "cpu=1", .node = "c-0", .priority = 10);
    ADD_GANG(cluster, "train", 3, "cpu=1", .required_topology = "rack", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "b0");
    assert_string_equal(racks_of(cluster, "train"), "bbb");
}

SCENARIO(consecutive_ranks_share_a_node)
{
    ADD_NODE(cluster, "a", "cpu=2");
    ADD_NODE(cluster, "b", "cpu=2");
    ADD_NODE(cluster, "c", "cpu=2");
    ADD_GANG(cluster, "train", 6, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "train", 6);
    assert_int_equal(count_changes(racks_of(cluster, "train")), 2);
}

SCENARIO(consecutive_ranks_share_a_rack_however_the_nodes_are_named)
{
    ADD_NODE(cluster, "a", "cpu=1", .labels = "rack=odd");
    ADD_NODE(cluster, "b", "cpu=1", .labels = "rack=even");
    ADD_NODE(cluster, "c", "cpu=1", .labels = "rack=odd");
    ADD_NODE(cluster, "d", "cpu=1", .labels = "rack=even");
    ADD_GANG(cluster, "train", 4, "cpu=1", .preferred_topology = "rack");
    settle(cluster);
    const char *nodes = racks_of(cluster, "train");
    assert_true(g_str_equal(nodes, "acbd") || g_str_equal(nodes, "bdac"));
}

SCENARIO_WITH_RESTARTS(max_per_node_holds_for_the_minimum_and_for_later_pods)
{
    ADD_NODE(cluster, "a", "cpu=8");
    ADD_GANG(cluster, "train", 3, "cpu=1", .spec.max_per_node = 2);
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
    ADD_NODE(cluster, "b", "cpu=8");
    settle(cluster);
    ADD_PODS(cluster, "train", 2, "cpu=1", .group = "train");
    settle(cluster);
    assert_bound_on(cluster, "train", "a", 2);
    assert_bound_on(cluster, "train", "b", 2);
}

SCENARIO(preemption_respects_max_per_node)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_PODS(cluster, "low", 2, "cpu=1", .node = "n-1");
    ADD_GANG(cluster, "train", 2, "cpu=1", .spec.max_per_node = 1, .priority = 9);
    settle(cluster);
    assert_bound_on(cluster, "train", "n-1", 1);
    assert_bound(cluster, "low", 1);
}

/* The guarantee gives no right to the memory that rack b lacks, so only rack a can be cleared. */
SCENARIO(a_gang_moves_to_a_domain_that_one_of_its_victims_leaves_free)
{
    ADD_NODE(cluster, "a", "cpu=2 memory=8Gi", .labels = "rack=a");
    ADD_NODE(cluster, "b", "cpu=8 memory=2Gi", .labels = "rack=b");
    for (int i = 0; i < 100; i++) {
        g_autofree char *name = g_strdup_printf("small-%d", i);
        g_autofree char *labels = g_strdup_printf("rack=%s", name);
        ADD_NODE(cluster, name, "cpu=1 memory=1Gi", .labels = labels);
    }
    ADD_QUEUE(cluster, "owner", .guarantee = "cpu=2");
    ADD_POD(cluster, "narrow", "cpu=1", .node = "a", .age = 600 * MINUTE);
    ADD_GANG(cluster, "wide", 1, "cpu=1 memory=2Gi", .minimum = 2, .node = "a",
             .age = 600 * MINUTE);
    ADD_PODS(cluster, "wide", 1, "cpu=1 memory=2Gi", .group = "wide", .node = "b",
             .age = 600 * MINUTE);
    ADD_GANG(cluster, "train", 2, "cpu=1 memory=1Gi", .required_topology = "rack",
             .queue = "owner");
    run_for(cluster, 5 * MINUTE);
    assert_evicted(cluster, "wide-0 wide-1");
    assert_placement(cluster, "train", "b b");
}

int main(void)
{
    return run_scenarios();
}

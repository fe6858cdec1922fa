/* Topology spread constraints, from the pods' rules to their binds. */
#include "support/rules.h"
#include "support/scenario.h"

static void add_uneven_zones(struct cluster *cluster, const char *taints)
{
    ADD_NODE(cluster, "a", "cpu=100", .labels = "zone=a");
    ADD_NODE(cluster, "b", "cpu=2", .labels = "zone=b", .taints = taints);
    ADD_NODE(cluster, "zoneless", "cpu=100");
}

#define ADD_WEB(cluster, count, rule, ...)                                                       \
    ADD_PODS(cluster, "web", count, "cpu=1", .labels = "app=web", .shape = RULES(cluster, rule), \
             __VA_ARGS__)

SCENARIO(a_full_zone_holds_the_others_back)
{
    add_uneven_zones(cluster, NULL);
    ADD_WEB(cluster, 8, SPREAD("zone", "app=web", .max_skew = 2));
    settle(cluster);
    assert_bound_on(cluster, "web", "a", 4);
    assert_bound(cluster, "web", 6);
    assert_reason(cluster, "web", CONDITION_UNSCHEDULABLE, "(missing required label)");
}

SCENARIO(a_gang_is_spread_whole_or_not_at_all)
{
    add_uneven_zones(cluster, NULL);
    ADD_GANG(cluster, "six", 6, "cpu=1", .labels = "job=six",
             .shape = RULES(cluster, SPREAD("zone", "job=six")));
    ADD_GANG(cluster, "five", 5, "cpu=1", .labels = "job=five",
             .shape = RULES(cluster, SPREAD("zone", "job=five")));
    settle(cluster);
    assert_waits(cluster, "six", CONDITION_UNSCHEDULABLE);
    assert_bound_on(cluster, "five", "a", 3);
    assert_bound_on(cluster, "five", "b", 2);
}

/* Each small pod in zone b makes way for one more pod in zone a, which must be a large one. */
SCENARIO(unequal_members_take_turns_to_keep_their_spread)
{
    const struct shape *spread = RULES(cluster, SPREAD("zone", "app=train", .max_skew = 1));
    ADD_NODE(cluster, "a", "cpu=7", .labels = "zone=a");
    ADD_NODE(cluster, "b", "cpu=1", .labels = "zone=b");
    ADD_GANG(cluster, "train", 3, "cpu=2", .minimum = 6, .labels = "app=train", .shape = spread);
    ADD_PODS(cluster, "train", 3, "cpu=10m", .group = "train", .labels = "app=train",
             .shape = spread);
    settle(cluster);
    assert_placement(cluster, "train", "a a a b b b");
}

SCENARIO(too_few_domains_make_the_minimum_zero)
{
    add_uneven_zones(cluster, NULL);
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web", .min_domains = 3));
    settle(cluster);
    assert_bound(cluster, "web", 2);
}

SCENARIO(unselected_nodes_form_no_domain)
{
    add_uneven_zones(cluster, NULL);
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web"), .selector = "zone=a");
    settle(cluster);
    assert_bound(cluster, "web", 4);
}

SCENARIO(unselected_nodes_form_a_domain_if_affinity_is_ignored)
{
    add_uneven_zones(cluster, NULL);
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web", .ignores_affinity = true), .selector = "zone=a");
    settle(cluster);
    assert_bound(cluster, "web", 1);
}

SCENARIO(tainted_nodes_form_a_domain)
{
    add_uneven_zones(cluster, "busy");
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web"));
    settle(cluster);
    assert_bound(cluster, "web", 1);
}

SCENARIO(tainted_nodes_form_no_domain_if_taints_are_honoured)
{
    add_uneven_zones(cluster, "busy");
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web", .honours_taints = true));
    settle(cluster);
    assert_bound(cluster, "web", 4);
}

SCENARIO(terminating_pods_do_not_count)
{
    add_uneven_zones(cluster, "busy");
    ADD_POD(cluster, "old", "cpu=1", .node = "a", .labels = "app=web", .conduct.stuck = true);
    ADD_WEB(cluster, 1, SPREAD("zone", "app=web"));
    settle(cluster);
    assert_bound(cluster, "web", 0);
    cluster_delete_pods(cluster, "old");
    settle(cluster);
    assert_bound(cluster, "web", 1);
}

SCENARIO(a_soft_constraint_spreads_while_it_can)
{
    add_uneven_zones(cluster, NULL);
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web", .weight = 1));
    settle(cluster);
    assert_bound_on(cluster, "web", "b", 2);
    ADD_WEB(cluster, 4, SPREAD("zone", "app=web", .weight = 1));
    settle(cluster);
    assert_bound_on(cluster, "web", "a", 6);
}

int main(void)
{
    return run_scenarios();
}

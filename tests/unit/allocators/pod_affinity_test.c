/* Pod affinity and anti-affinity, from the pods' rules to their binds. */
#include "support/rules.h"
#include "support/scenario.h"

static void add_two_zones(struct cluster *cluster)
{
    ADD_NODES(cluster, "a", 2, "cpu=4", .labels = "zone=a");
    ADD_NODES(cluster, "b", 2, "cpu=4", .labels = "zone=b");
}

SCENARIO(members_of_a_gang_repel_each_other)
{
    ADD_NODES(cluster, "n", 3, "cpu=8");
    ADD_GANG(cluster, "four", 4, "cpu=1", .labels = "job=four",
             .shape = RULES(cluster, APART(HOSTNAME, "job=four")));
    ADD_GANG(cluster, "three", 3, "cpu=1", .labels = "job=three",
             .shape = RULES(cluster, APART(HOSTNAME, "job=three")));
    settle(cluster);
    assert_bound(cluster, "four", 0);
    assert_reason(cluster, "four", CONDITION_UNSCHEDULABLE,
                  "3 node(s) didn't match pod anti-affinity");
    assert_placement(cluster, "three", "n-0 n-1 n-2");
}

SCENARIO(a_running_pod_repels_pods_without_rules)
{
    ADD_NODES(cluster, "a", 2, "cpu=4", .labels = "zone=a");
    ADD_POD(cluster, "loner", "cpu=1", .node = "a-0", .foreign = true,
            .shape = RULES(cluster, APART("zone", "app=web")));
    ADD_POD(cluster, "web", "cpu=1", .labels = "app=web");
    ADD_POD(cluster, "guest", "cpu=1", .labels = "app=web", .namespace = "other");
    settle(cluster);
    assert_reason(cluster, "web", CONDITION_UNSCHEDULABLE, "existing pods anti-affinity");
    assert_bound(cluster, "guest", 1);
    ADD_NODE(cluster, "zoneless", "cpu=1");
    settle(cluster);
    assert_placement(cluster, "web", "zoneless");
}

SCENARIO(one_pod_must_match_every_affinity_term)
{
    add_two_zones(cluster);
    ADD_POD(cluster, "db", "cpu=1", .node = "a-0", .labels = "app=db");
    ADD_POD(cluster, "fast", "cpu=1", .node = "a-0", .labels = "tier=fast");
    ADD_POD(cluster, "web", "cpu=1",
            .shape = RULES(cluster, NEAR("zone", "app=db"), NEAR("zone", "tier=fast")));
    settle(cluster);
    assert_reason(cluster, "web", CONDITION_UNSCHEDULABLE, "4 node(s) didn't match pod affinity");
    ADD_POD(cluster, "both", "cpu=1", .node = "b-0", .labels = "app=db tier=fast", .foreign = true);
    settle(cluster);
    assert_placement(cluster, "web", "b-1");
}

SCENARIO(a_gang_that_attracts_itself_finds_the_zone_that_holds_it)
{
    ADD_NODE(cluster, "a", "cpu=5", .labels = "zone=a");
    ADD_NODES(cluster, "b", 2, "cpu=3", .labels = "zone=b");
    ADD_NODE(cluster, "zoneless", "cpu=64");
    ADD_GANG(cluster, "close", 6, "cpu=1", .labels = "job=close",
             .shape = RULES(cluster, NEAR("zone", "job=close")));
    settle(cluster);
    assert_bound_on(cluster, "close", "b-0", 3);
    assert_bound_on(cluster, "close", "b-1", 3);
}

SCENARIO(a_namespace_selector_follows_the_namespaces_labels)
{
    add_two_zones(cluster);
    cluster_add_namespace(cluster, "data", "team=x");
    ADD_POD(cluster, "db", "cpu=1", .node = "b-0", .labels = "app=db", .namespace = "data");
    ADD_POD(cluster, "web", "cpu=1",
            .shape = RULES(cluster, NEAR(HOSTNAME, "app=db", .namespace_selector = "team=y")));
    settle(cluster);
    assert_waits(cluster, "web", CONDITION_UNSCHEDULABLE);
    cluster_add_namespace(cluster, "data", "team=y");
    settle(cluster);
    assert_placement(cluster, "web", "b-0");
}

SCENARIO(a_terminating_pod_repels_until_it_is_gone)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "old", "cpu=1", .node = "n", .labels = "app=db", .conduct.grace = MINUTE);
    cluster_delete_pods(cluster, "old");
    ADD_POD(cluster, "new", "cpu=1", .shape = RULES(cluster, APART(HOSTNAME, "app=db")));
    settle(cluster);
    assert_bound(cluster, "new", 0);
    run_for(cluster, MINUTE);
    assert_bound(cluster, "new", 1);
}

SCENARIO(preemption_takes_the_pod_that_is_in_the_way)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "rival", "cpu=1", .node = "n", .labels = "app=db");
    ADD_POD(cluster, "bystander", "cpu=1", .node = "n");
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 10,
            .shape = RULES(cluster, APART(HOSTNAME, "app=db")));
    settle(cluster);
    assert_evicted(cluster, "rival");
    assert_bound(cluster, "urgent", 1);
}

SCENARIO(preemption_spares_the_pod_that_is_required)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "db", "cpu=1", .node = "n", .labels = "app=db");
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 10,
            .shape = RULES(cluster, NEAR(HOSTNAME, "app=db")));
    settle(cluster);
    assert_evicted(cluster, "");
    assert_waits(cluster, "urgent", CONDITION_UNSCHEDULABLE);
}

SCENARIO(decisions_see_each_other_before_the_watch_confirms_them)
{
    ADD_NODE(cluster, "n", "cpu=4");
    const struct shape *apart = RULES(cluster, APART(HOSTNAME, "app=db"));
    ADD_POD(cluster, "first", "cpu=1", .labels = "app=db", .shape = apart);
    cluster_deliver(cluster);
    assert_non_null(cluster_decide(cluster));
    cluster_commit(cluster);
    ADD_POD(cluster, "second", "cpu=1", .labels = "app=db", .shape = apart);
    cluster_deliver(cluster);
    assert_non_null(cluster_decide(cluster));
    cluster_commit(cluster);
    settle(cluster);
    assert_placement(cluster, NULL, "n -");
}

/* Another scheduler binds `intruder` between the snapshot and the commit. */
static void race(struct cluster *cluster, const struct shape *ours, const struct shape *theirs,
                 const char *their_node)
{
    add_two_zones(cluster);
    ADD_POD(cluster, "pod", "cpu=1", .labels = "app=db", .shape = ours);
    cluster_deliver(cluster);
    const struct plan *plan = cluster_decide(cluster);
    assert_string_equal(plan->decisions.items[0].binds.items[0].node->name, "a-0");
    ADD_POD(cluster, "intruder", "cpu=1", .labels = "app=db", .shape = theirs, .node = their_node,
            .foreign = true);
    cluster_deliver(cluster);
    cluster_commit(cluster);
    settle(cluster);
}

SCENARIO(commit_drops_a_bind_whose_rule_an_intruder_has_broken)
{
    race(cluster, RULES(cluster, APART("zone", "app=db")), NULL, "a-1");
    assert_placement(cluster, "pod", "b-0");
}

SCENARIO(commit_drops_a_bind_that_breaks_an_intruders_rule)
{
    race(cluster, NULL, RULES(cluster, APART("zone", "app=db")), "a-1");
    assert_placement(cluster, "pod", "b-0");
}

SCENARIO(commit_drops_a_bind_that_an_intruder_has_skewed)
{
    race(cluster, RULES(cluster, SPREAD("zone", "app=db")), NULL, "a-1");
    assert_placement(cluster, "pod", "b-0");
}

SCENARIO(commit_keeps_a_bind_far_from_an_intruder)
{
    const struct shape *apart = RULES(cluster, APART("zone", "app=db"));
    race(cluster, apart, apart, "b-0");
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    assert_int_equal(figures.dropped_decisions, 0);
}

SCENARIO(rules_may_read_any_number_of_label_keys)
{
    ADD_NODES(cluster, "n", 2, "cpu=100");
    for (int i = 0; i < 40; i++) {
        g_autofree char *label = g_strdup_printf("key%d=x", i);
        ADD_PODS(cluster, "anchor", 1, "cpu=1", .labels = label, .node = "n-1");
        ADD_PODS(cluster, "boat", 1, "cpu=1", .shape = RULES(cluster, NEAR(HOSTNAME, label)));
        settle(cluster);
    }
    assert_bound_on(cluster, "boat", "n-1", 40);
}

SCENARIO(preferred_terms_outweigh_an_even_load)
{
    add_two_zones(cluster);
    ADD_POD(cluster, "db", "cpu=3", .node = "b-1", .labels = "app=db");
    ADD_POD(cluster, "fan", "cpu=1",
            .shape = RULES(cluster, NEAR(HOSTNAME, "app=db", .weight = 1)));
    ADD_POD(cluster, "foe", "cpu=1", .selector = "zone=b",
            .shape = RULES(cluster, APART("zone", "app=db", .weight = 100)));
    settle(cluster);
    assert_placement(cluster, "fan", "b-1");
    assert_placement(cluster, "foe", "b-0");
}

int main(void)
{
    return run_scenarios();
}

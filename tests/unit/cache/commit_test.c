/* The cluster moves on while a session runs, so the commit takes or drops each decision whole. */
#include "support/scenario.h"

/* Plans the gang "train" on the nodes "n", and an unrelated pod on a node of its own. */
static void plan_binds(struct cluster *cluster)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_NODE(cluster, "apart", "gpu=1");
    ADD_GANG(cluster, "train", 2, "cpu=2", .ports = "80/TCP");
    ADD_POD(cluster, "unrelated", "gpu=1");
    assert_int_equal(cluster_decide(cluster)->decisions.count, 2);
}

static void plan_eviction(struct cluster *cluster)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "low", 2, "cpu=1", .minimum = 1, .node = "n", .labels = "app=low");
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    assert_int_equal(cluster_decide(cluster)->decisions.items[0].victims.count, 1);
}

/* Returns how many decisions were dropped. */
static uint64_t commit_and_settle(struct cluster *cluster)
{
    cluster_deliver(cluster);
    cluster_commit(cluster);
    settle(cluster);
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    return figures.dropped_decisions;
}

static void assert_only_the_gang_is_dropped(struct cluster *cluster)
{
    assert_int_equal(commit_and_settle(cluster), 1);
    assert_bound(cluster, "train", 0);
    assert_bound(cluster, "unrelated", 1);
}

SCENARIO(a_change_that_leaves_the_room_drops_nothing)
{
    plan_binds(cluster);
    ADD_POD(cluster, "daemon", NULL, .foreign = true, .node = "n-1");
    ADD_NODE(cluster, "new", "cpu=2");
    assert_int_equal(commit_and_settle(cluster), 0);
    assert_bound(cluster, "train", 2);
}

SCENARIO(another_scheduler_has_taken_the_room)
{
    plan_binds(cluster);
    ADD_POD(cluster, "foreign", "cpu=1", .foreign = true, .node = "n-1");
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(another_scheduler_has_taken_the_host_port)
{
    plan_binds(cluster);
    ADD_POD(cluster, "foreign", NULL, .foreign = true, .node = "n-1", .ports = "80/TCP");
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(a_node_has_gone)
{
    plan_binds(cluster);
    cluster_delete(cluster, KIND_NODE, "n-1");
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(a_node_has_been_cordoned)
{
    plan_binds(cluster);
    ADD_NODE(cluster, "n-1", "cpu=2", .cordoned = true);
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(a_member_has_been_deleted)
{
    plan_binds(cluster);
    cluster_delete_pods(cluster, "train-1");
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(the_minimum_has_been_raised)
{
    plan_binds(cluster);
    ADD_GROUP(cluster, "train", .minimum = 3);
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(the_job_has_been_cancelled)
{
    plan_binds(cluster);
    ADD_GROUP(cluster, "train", .minimum = 2, .spec.cancel = true);
    assert_only_the_gang_is_dropped(cluster);
}

SCENARIO(a_dropped_decision_is_made_again)
{
    plan_binds(cluster);
    ADD_NODE(cluster, "n-1", "cpu=2", .labels = "new=label");
    assert_int_equal(commit_and_settle(cluster), 1);
    assert_bound(cluster, "train", 2);
}

SCENARIO(the_preemptor_has_been_deleted)
{
    plan_eviction(cluster);
    cluster_delete_pods(cluster, "high");
    assert_int_equal(commit_and_settle(cluster), 1);
    assert_evicted(cluster, "");
}

SCENARIO(the_victims_fellow_has_gone_so_that_it_is_no_longer_elastic)
{
    plan_eviction(cluster);
    cluster_remove_pods(cluster, "low-0");
    assert_int_equal(commit_and_settle(cluster), 1);
    assert_evicted(cluster, "");
    assert_bound(cluster, "high", 1);
}

SCENARIO(another_scheduler_has_taken_part_of_the_room_to_be_freed)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "low", "cpu=1", .node = "n");
    ADD_POD(cluster, "high", "cpu=2", .priority = 9);
    assert_int_equal(cluster_decide(cluster)->decisions.items[0].victims.count, 1);
    ADD_POD(cluster, "foreign", "cpu=1", .foreign = true, .node = "n");
    commit_and_settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(a_budget_has_come_to_guard_the_victim)
{
    plan_eviction(cluster);
    ADD_PDB(cluster, "late", .selector = "app=low");
    commit_and_settle(cluster);
    assert_evicted(cluster, "");
    assert_nominations(cluster, "high", "-");
}

int main(void)
{
    return run_scenarios();
}

/* What the cache makes of objects as they come and go, read from its dump and its snapshots. */
#include "support/scenario.h"

static const char *dump(struct cluster *cluster)
{
    cluster_deliver(cluster);
    g_autofree char *text = cache_dump(cluster->cache);
    return atom_from(&cluster->arena, text);
}

static int64_t cpus_in(const struct snapshot *snapshot, const int64_t *cells)
{
    return cells[node_table_cell(snapshot->state->nodes,
                                 node_table_column(snapshot->state->nodes, "cpu"), 0)] /
           1000;
}

SCENARIO(only_bound_pods_count_on_a_node)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "waiting", "cpu=1", .controller = "owner", .minimum = 2, .priority = -5);
    ADD_POD(cluster, "running", "cpu=1", .controller = "owner", .minimum = 2, .priority = -5,
            .node = "n");
    assert_string_equal(dump(cluster),
                        "node n: allocatable(cpu=2 pods=110) used(cpu=1 pods=1)\n"
                        "job default/owner: running in queue default, priority -5, 1 of 2 members "
                        "allocated(cpu=1 pods=1) requested(cpu=1 pods=1)\n"
                        "  pod waiting: pending\n"
                        "  pod running: active on n\n");
}

SCENARIO(pods_without_a_minimum_are_jobs_of_their_own_and_foreign_ones_are_none)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "ours", 2, "cpu=1", .controller = "owner", .node = "n");
    ADD_POD(cluster, "foreign", "cpu=1", .foreign = true, .node = "n");
    assert_contains(dump(cluster), "used(cpu=3 pods=3)");
    assert_contains(dump(cluster), "job default/ours-0:");
    assert_contains(dump(cluster), "job default/ours-1:");
    assert_null(strstr(dump(cluster), "foreign"));
}

SCENARIO(pods_may_come_before_their_node_and_outlast_it)
{
    cluster_deliver(cluster);
    ADD_POD(cluster, "pod", "cpu=1", .node = "n");
    assert_null(strstr(dump(cluster), "node n"));
    for (int round = 0; round < 2; round++) {
        ADD_NODE(cluster, "n", "cpu=2");
        assert_contains(dump(cluster), "node n: allocatable(cpu=2 pods=110) used(cpu=1 pods=1)");
        cluster_delete(cluster, KIND_NODE, "n");
        assert_null(strstr(dump(cluster), "node n"));
    }
}

SCENARIO(a_pod_that_ends_or_goes_gives_its_room_back)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_POD(cluster, "one", "cpu=1", .node = "n");
    ADD_POD(cluster, "two", "cpu=2", .node = "n");
    ADD_POD(cluster, "three", "cpu=3", .node = "n");
    assert_contains(dump(cluster), "used(cpu=6 pods=3)");
    cluster_remove_pods(cluster, "two");
    assert_contains(dump(cluster), "used(cpu=4 pods=2)");
    cluster_finish_pods(cluster, "three", POD_FAILED);
    assert_contains(dump(cluster), "used(cpu=1 pods=1)");
    cluster_remove_pods(cluster, NULL);
    assert_string_equal(dump(cluster), "node n: allocatable(cpu=8 pods=110)\n");
}

/* kube-batch refuses to count a pod that does not fit. It runs there all the same. */
SCENARIO(an_overfilled_node_is_counted_as_it_is_and_takes_nothing_more)
{
    ADD_NODE(cluster, "n", "cpu=2 memory=1Gi");
    ADD_POD(cluster, "large", "cpu=1 memory=2Gi", .node = "n");
    ADD_POD(cluster, "next", "cpu=1 memory=1Mi");
    settle(cluster);
    assert_contains(dump(cluster), "used(cpu=1 memory=2Gi pods=1)");
    assert_reason(cluster, "next", CONDITION_UNSCHEDULABLE, "Insufficient memory");
}

SCENARIO(a_pod_that_is_resized_in_place_is_counted_anew)
{
    ADD_NODE(cluster, "n", "cpu=4");
    struct pod *pod = ADD_POD(cluster, "pod", "cpu=4", .node = "n");
    ADD_POD(cluster, "next", "cpu=2");
    settle(cluster);
    struct task *draft = SHARE(pod->task);
    ASSIGN(draft->shape, cluster_pod(cluster, "next")->recipe->shape);
    cluster_update_pod(cluster, pod, draft);
    settle(cluster);
    assert_bound(cluster, "next", 1);
}

SCENARIO(a_snapshot_has_three_kinds_of_room_and_does_not_follow_the_cache)
{
    ADD_NODE(cluster, "n", "cpu=15");
    ADD_POD(cluster, "foreign", "cpu=1", .node = "n", .foreign = true);
    ADD_POD(cluster, "staying", "cpu=2", .node = "n");
    ADD_POD(cluster, "leaving", "cpu=4", .node = "n");
    cluster_delete_pods(cluster, "leaving");
    struct snapshot snapshot = {0};
    cluster_deliver(cluster);
    assert_true(cache_snapshot(cluster->cache, &snapshot));
    cluster_remove_pods(cluster, NULL);
    cluster_delete(cluster, KIND_NODE, "n");
    assert_string_equal(dump(cluster), "");

    assert_int_equal(cpus_in(&snapshot, snapshot.state->idle.cells[VIEW_NOW]), 8);
    assert_int_equal(cpus_in(&snapshot, snapshot.state->idle.cells[VIEW_FUTURE]), 12);
    assert_int_equal(cpus_in(&snapshot, snapshot.state->idle.cells[VIEW_EMPTY]), 14);
    assert_int_equal(SET_SIZE(snapshot.jobs->jobs), 2);
    snapshot_clear(&snapshot);
}

SCENARIO(nothing_is_decided_before_the_first_lists_are_in)
{
    struct cache *cache = cache_new(&cluster->settings);
    struct snapshot snapshot = {0};
    assert_false(cache_snapshot(cache, &snapshot));
    assert_int_equal(cache_next_due(cache), NEVER);
    cache_set_synced(cache);
    assert_true(cache_snapshot(cache, &snapshot));
    snapshot_clear(&snapshot);
    cache_free(cache);
}

static gpointer wait_for_an_hour(gpointer cache)
{
    return cache_wait(cache, 60 * MINUTE) ? cache : NULL;
}

SCENARIO(a_change_or_a_stop_ends_the_wait)
{
    settle(cluster);
    GThread *waiter = g_thread_new("waiter", wait_for_an_hour, cluster->cache);
    ADD_NODE(cluster, "n", "cpu=1");
    cluster_deliver(cluster);
    assert_non_null(g_thread_join(waiter));

    settle(cluster);
    waiter = g_thread_new("waiter", wait_for_an_hour, cluster->cache);
    cache_stop(cluster->cache);
    assert_null(g_thread_join(waiter));
}

SCENARIO(our_own_group_counts_before_another_projects_of_the_same_name)
{
    ADD_GANG(cluster, "train", 1, "cpu=1", .minimum = 3, .dialect = DIALECT_VOLCANO);
    assert_contains(dump(cluster), "0 of 3 members");
    ADD_GROUP(cluster, "train", .minimum = 2);
    assert_contains(dump(cluster), "0 of 2 members");
    ADD_GROUP(cluster, "train", .minimum = 4, .dialect = DIALECT_KUBE_BATCH);
    assert_contains(dump(cluster), "0 of 2 members");
}

SCENARIO(running_pods_stay_in_their_queue_when_their_group_is_deleted)
{
    ADD_GANG(cluster, "train", 2, "cpu=1", .queue = "team", .node = "n");
    assert_contains(dump(cluster), "running in queue team");
    cluster_delete(cluster, KIND_GROUP, "train");
    assert_contains(dump(cluster), "running in queue team");
}

SCENARIO(a_group_that_is_created_again_is_not_shut)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GANG(cluster, "train", 1, "cpu=1", .spec.cancel = true);
    settle(cluster);
    cluster_delete(cluster, KIND_GROUP, "train");
    ADD_GROUP(cluster, "train", .minimum = 1);
    settle(cluster);
    assert_bound(cluster, "train", 1);
}

SCENARIO(a_priority_class_may_come_after_the_group_that_names_it)
{
    ADD_GANG(cluster, "train", 1, "cpu=1", .group_class = "high", .priority = 1);
    assert_contains(dump(cluster), "priority 1,");
    ADD_PRIORITY_CLASS(cluster, "high", .value = 100);
    assert_contains(dump(cluster), "priority 100,");
    cluster_delete(cluster, KIND_PRIORITY_CLASS, "high");
    assert_contains(dump(cluster), "priority 1,");
}

SCENARIO(priorities_can_be_switched_off)
{
    cluster->settings.ignore_priorities = true;
    ADD_GANG(cluster, "train", 4, "cpu=1", .priority = 9);
    assert_contains(dump(cluster), "priority 0, 0 of 4 members");
}

SCENARIO(evictions_are_counted_with_the_work_that_they_lose)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "low", "cpu=2 example.com/nowhere=1", .node = "n", .age = MINUTE);
    ADD_POD(cluster, "high", "cpu=2", .priority = 9);
    settle(cluster);
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    assert_int_equal(figures.evictions[CAUSE_PREEMPT], 1);
    assert_resources(cluster, figures.lost_work, "cpu=120 pods=60");
    arena_clear(&figures.arena);
}

int main(void)
{
    return run_scenarios();
}

/* From the decision to evict until the preemptor is bound: budgets, refusals and nominated
 * nodes. */
#include "support/scenario.h"

/* Returns while "train" waits for the victim "slow", with the room of "quick" free. */
static void begin_preemption(struct cluster *cluster, struct conduct slow)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_POD(cluster, "quick", "cpu=4", .node = "n-0");
    ADD_POD(cluster, "slow", "cpu=4", .node = "n-1", .conduct = slow);
    ADD_GANG(cluster, "train", 2, "cpu=4", .priority = 5);
    settle(cluster);
    assert_evicted(cluster, "quick slow");
    assert_waits(cluster, "train", CONDITION_PREEMPTING);
}

SCENARIO_WITH_RESTARTS(a_preemptor_stays_pipelined_until_it_binds_whole)
{
    begin_preemption(cluster, (struct conduct){.grace = 30 * SECOND});
    const char *held = cluster_nominations(cluster, "train");
    assert_true(g_str_equal(held, "n-0 n-1") || g_str_equal(held, "n-1 n-0"));
    ADD_PODS(cluster, "thief", 2, "cpu=1", .priority = 5, .age = MINUTE);
    run_for(cluster, 20 * SECOND);
    assert_bound(cluster, NULL, 0);
    run_for(cluster, 20 * SECOND);
    assert_placement(cluster, "train", held);
    assert_evicted(cluster, "quick slow");
}

SCENARIO(each_victim_gets_an_event_that_names_the_preemptor)
{
    begin_preemption(cluster, (struct conduct){.grace = 30 * SECOND});
    assert_contains(cluster_events(cluster, "quick"), "default/train");
    assert_contains(cluster_events(cluster, "slow"), "default/train");
}

SCENARIO(a_pipelined_job_yields_to_one_that_could_evict_it)
{
    begin_preemption(cluster, (struct conduct){.grace = 30 * SECOND});
    ADD_POD(cluster, "top", "cpu=4", .priority = 9);
    settle(cluster);
    assert_placement(cluster, "top", "n-0");
    assert_nominations(cluster, "train", "- -");
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
}

/* "large" is beyond its queue's share, so it gets room only by way of "small". */
SCENARIO(evictions_go_on_if_their_room_yields_before_they_are_sent)
{
    ADD_NODE(cluster, "n", "cpu=4");
    cluster->policy.reclaim_grace = 0;
    ADD_QUEUE(cluster, "other");
    ADD_POD(cluster, "hog", "cpu=4", .node = "n", .queue = "other", .priority = -1);
    ADD_POD(cluster, "small", "cpu=2");
    ADD_POD(cluster, "large", "cpu=3", .priority = 9);
    for (int session = 0; session < 2; session++) {
        assert_non_null(cluster_decide(cluster));
        cluster_commit(cluster);
        cluster_add_namespace(cluster, "news", NULL);
        cluster_deliver(cluster);
    }
    dispatch_step(cluster->dispatch);
    g_autofree char *dump = cache_dump(cluster->cache);
    assert_contains(dump, "pod large: pending nominated for n");
    assert_contains(dump, "pod hog: leaving");
    settle(cluster);
    assert_placement(cluster, "large", "n");
}

SCENARIO(a_gang_keeps_its_zone_until_its_eviction_is_certain)
{
    ADD_NODE(cluster, "a", "cpu=1", .labels = "zone=a");
    ADD_NODE(cluster, "b", "cpu=1", .labels = "zone=b");
    ADD_GANG(cluster, "low", 1, "cpu=1", .required_topology = "zone", .node = "a",
             .conduct.eviction_refused = true);
    ADD_PODS(cluster, "low", 1, "cpu=1", .group = "low");
    ADD_POD(cluster, "high", "cpu=1", .priority = 9, .selector = "zone=a");
    for (int session = 0; session < 2; session++) {
        assert_non_null(cluster_decide(cluster));
        cluster_commit(cluster);
    }
    settle(cluster);
    assert_placement(cluster, "low", "a -");
}

SCENARIO(a_pipelined_pod_does_not_stand_in_for_one_that_runs)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_POD(cluster, "slow", "cpu=1", .node = "n-2", .priority = -1, .conduct.grace = MINUTE);
    ADD_GANG(cluster, "train", 3, "cpu=1", .minimum = 2);
    settle(cluster);
    assert_nominations(cluster, "train", "n-2");
    ADD_POD(cluster, "top", "cpu=1", .priority = 9, .selector = HOSTNAME "=n-0");
    settle(cluster);
    assert_evicted(cluster, "slow train-0 train-1");
}

SCENARIO(nominations_end_with_their_job)
{
    begin_preemption(cluster, (struct conduct){.grace = 30 * SECOND});
    ADD_POD(cluster, "next", "cpu=4");
    cluster_delete_pods(cluster, "train-1");
    settle(cluster);
    assert_placement(cluster, "next", "n-0");
    assert_nominations(cluster, "train", "-");
}

SCENARIO(the_preemptor_takes_other_room_that_is_free_sooner)
{
    begin_preemption(cluster, (struct conduct){.grace = 5 * MINUTE});
    ADD_NODE(cluster, "new", "cpu=4");
    settle(cluster);
    assert_bound(cluster, "train", 2);
}

SCENARIO_WITH_RESTARTS(a_victim_stuck_in_terminating_holds_nobody_for_ever)
{
    begin_preemption(cluster, (struct conduct){.grace = 30 * SECOND, .stuck = true});
    ADD_POD(cluster, "next", "cpu=4", .priority = 5);
    run_for(cluster, 3 * MINUTE);
    assert_placement(cluster, "next", "n-0");
    assert_nominations(cluster, "train", "- -");
}

SCENARIO(a_very_long_grace_period_holds_nobody_for_ever)
{
    begin_preemption(cluster, (struct conduct){.grace = 600 * MINUTE});
    ADD_POD(cluster, "next", "cpu=4", .priority = 5);
    run_for(cluster, 15 * MINUTE);
    assert_placement(cluster, "next", "n-0");
}

/* The gang "young" has two pods on one node and one on another. */
static void preempt_a_gang(struct cluster *cluster, const char *request)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_NODE(cluster, "small", "cpu=1");
    ADD_GANG(cluster, "old", 2, "cpu=1", .node = "n-0", .age = 60 * MINUTE);
    ADD_GANG(cluster, "young", 2, "cpu=1", .minimum = 3, .node = "n-1");
    ADD_PODS(cluster, "young", 1, "cpu=1", .group = "young", .node = "small");
    ADD_POD(cluster, "high", request, .priority = 9);
    run_for(cluster, 5 * MINUTE);
    assert_bound(cluster, "high", 1);
    assert_bound(cluster, "old", 2);
}

SCENARIO_WITH_RESTARTS(a_victim_gang_goes_whole_and_no_other_with_it)
{
    preempt_a_gang(cluster, "cpu=2");
    assert_bound(cluster, "young", 0);
}

/* The first eviction already makes the room, and nothing on the API server tells a new process
 * that more were planned. */
SCENARIO_WITH_RESTARTS(what_a_crash_leaves_of_a_victim_gang_is_degraded)
{
    preempt_a_gang(cluster, "cpu=1");
    if (!cluster->restart_at_step || !cluster_group_status(cluster, "young")->degraded)
        assert_bound(cluster, "young", 0);
}

SCENARIO_WITH_RESTARTS(evictions_are_planned_within_budgets)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "served", 4, "cpu=1", .node = "n", .labels = "app=web");
    ADD_PDB(cluster, "keep-three", .selector = "app=web", .allowed = 1);
    ADD_POD(cluster, "two", "cpu=2", .priority = 9);
    settle(cluster);
    assert_reason(cluster, "two", CONDITION_UNSCHEDULABLE, "keep-three");
    assert_int_equal(cluster_count_writes(cluster, VERB_TRY_EVICTION), 0);

    ADD_PODS(cluster, "one", 2, "cpu=1", .priority = 9);
    settle(cluster);
    assert_placement(cluster, "one", "n -");
    assert_bound(cluster, "served", 3);
}

SCENARIO(a_budget_that_allows_more_lets_the_job_start)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_GANG(cluster, "served", 2, "cpu=1", .node = "n", .labels = "app=web");
    ADD_PDB(cluster, "web", .selector = "app=web", .allowed = 1);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "");
    ADD_PDB(cluster, "web", .selector = "app=web", .allowed = 2);
    settle(cluster);
    assert_bound(cluster, "high", 1);
}

SCENARIO(a_dearer_victim_goes_in_place_of_one_that_a_budget_guards)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_POD(cluster, "guarded", "cpu=1", .node = "n-0", .labels = "app=web");
    ADD_POD(cluster, "twice", "cpu=1", .node = "n-1", .labels = "app=db tier=back");
    ADD_POD(cluster, "dearer", "cpu=1", .node = "n-2", .priority = 1, .namespace = "other",
            .labels = "app=web");
    ADD_PDB(cluster, "web", .selector = "app=web");
    ADD_PDB(cluster, "db", .selector = "app=db", .allowed = 1);
    ADD_PDB(cluster, "back", .selector = "tier=back", .allowed = 1);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "dearer");
    assert_int_equal(cluster_count_writes(cluster, VERB_TRY_EVICTION), 1);
}

SCENARIO(a_refusal_stops_the_rest_and_another_plan_is_made)
{
    ADD_NODES(cluster, "n", 2, "cpu=2");
    ADD_POD(cluster, "neighbour", "cpu=1", .node = "n-0");
    ADD_POD(cluster, "stubborn", "cpu=1", .node = "n-0", .conduct.eviction_refused = true);
    ADD_POD(cluster, "dearer", "cpu=2", .node = "n-1", .priority = 1);
    ADD_POD(cluster, "high", "cpu=2", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "dearer");
    assert_placement(cluster, "high", "n-1");
}

SCENARIO(a_refusal_is_not_tried_again_in_a_tight_loop)
{
    ADD_NODE(cluster, "n", "cpu=1");
    struct pod *stubborn =
        ADD_POD(cluster, "stubborn", "cpu=1", .node = "n", .conduct.eviction_refused = true);
    ADD_POD(cluster, "high", "cpu=1", .priority = 9);
    run_for(cluster, 5 * MINUTE);
    assert_in_range(cluster_count_writes(cluster, VERB_TRY_EVICTION), 2, 20);
    stubborn->conduct.eviction_refused = false;
    run_for(cluster, MINUTE);
    assert_bound(cluster, "high", 1);
}

SCENARIO(a_victim_is_spared_if_a_later_turn_gives_up_held_room)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "slow", "cpu=1", .node = "n", .priority = -1, .conduct.grace = MINUTE);
    ADD_POD(cluster, "low", "cpu=1", .node = "n");
    ADD_POD(cluster, "holder", "cpu=1", .priority = 5);
    settle(cluster);
    assert_nominations(cluster, "holder", "n");
    ADD_NODE(cluster, "new", "cpu=1");
    ADD_POD(cluster, "older", "cpu=1", .priority = 5, .age = MINUTE, .selector = HOSTNAME "=n");
    run_for(cluster, 2 * MINUTE);
    assert_placement(cluster, "holder", "new");
    assert_placement(cluster, "older", "n");
    assert_evicted(cluster, "slow");
}

SCENARIO(a_victim_is_spared_if_a_pipelined_sibling_can_make_way)
{
    ADD_NODE(cluster, "a", "cpu=2");
    ADD_NODE(cluster, "b", "cpu=2");
    ADD_POD(cluster, "slow", "cpu=2", .node = "a", .priority = -1, .conduct.grace = MINUTE);
    ADD_POD(cluster, "ending", "cpu=1", .node = "b", .conduct.grace = MINUTE);
    ADD_POD(cluster, "low", "cpu=1", .node = "b");
    ADD_GANG(cluster, "train", 1, "cpu=1", .priority = 5);
    settle(cluster);
    assert_nominations(cluster, "train", "a");
    cluster_delete_pods(cluster, "ending");
    ADD_PODS(cluster, "train", 1, "cpu=2", .group = "train", .priority = 5);
    settle(cluster);
    assert_nominations(cluster, "train", "b a");
    assert_evicted(cluster, "slow");
}

int main(void)
{
    return run_scenarios();
}

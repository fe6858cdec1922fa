/* What a waiting pod is told, and how seldom. */
#include "support/scenario.h"

static uint64_t sessions_so_far(struct cluster *cluster)
{
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    return figures.sessions;
}

/* One job for each reason that needs no history. */
static void add_waiting_jobs(struct cluster *cluster)
{
    const struct reason *unsupported =
        KEEP(&cluster->arena, reason_printf(REASON_UNSUPPORTED, "spec.resourceClaims"));
    ADD_NODES(cluster, "n", 3, "cpu=2");
    ADD_QUEUE(cluster, "private", .namespaces = "elsewhere");
    ADD_QUEUE(cluster, "tight", .capability = "cpu=1");
    ADD_POD(cluster, "running", "cpu=1");
    ADD_GANG(cluster, "wide", 7, "cpu=1");
    ADD_POD(cluster, "heavy", "cpu=3");
    ADD_GANG(cluster, "short", 2, "cpu=1", .minimum = 5);
    ADD_POD(cluster, "groupless", "cpu=1", .group = "absent");
    ADD_POD(cluster, "lost", "cpu=1", .queue = "nowhere");
    ADD_POD(cluster, "intruder", "cpu=1", .queue = "private");
    ADD_POD(cluster, "limited", "cpu=3", .queue = "tight");
    ADD_GANG(cluster, "cancelled", 1, "cpu=1", .spec.cancel = true);
    ADD_POD(cluster, "exotic", "cpu=1",
            .task = TASK_WITH(&cluster->arena, wait, .problem = unsupported));
}

SCENARIO(every_waiting_pod_has_a_reason_and_the_numbers_that_matter)
{
    add_waiting_jobs(cluster);
    settle(cluster);
    assert_reason(cluster, "wide", CONDITION_UNSCHEDULABLE, "7");
    assert_reason(cluster, "heavy", CONDITION_UNSCHEDULABLE, "3 Insufficient cpu");
    assert_reason(cluster, "short", CONDITION_WAITING_FOR_MEMBERS, "2 of the 5");
    assert_reason(cluster, "groupless", CONDITION_GROUP_NOT_FOUND, "absent");
    assert_reason(cluster, "lost", CONDITION_QUEUE_NOT_FOUND, "nowhere");
    assert_reason(cluster, "intruder", CONDITION_QUEUE_FORBIDDEN, "private");
    assert_reason(cluster, "limited", CONDITION_QUEUE_LIMIT, "tight");
    assert_reason(cluster, "cancelled", CONDITION_CANCELLED, "cancelled");
    assert_reason(cluster, "exotic", CONDITION_UNSUPPORTED, "resourceClaims");
    assert_ptr_equal(cluster_group_status(cluster, "wide")->waiting,
                     cluster_pod(cluster, "wide")->task->reported);
}

SCENARIO(elastic_and_best_effort_pods_are_told_too)
{
    ADD_NODE(cluster, "n", "cpu=2 pods=2");
    ADD_GANG(cluster, "elastic", 3, "cpu=1", .minimum = 1);
    settle(cluster);
    ADD_POD(cluster, "tiny", NULL);
    settle(cluster);
    assert_reason(cluster, "elastic", CONDITION_UNSCHEDULABLE, "cpu");
    assert_reason(cluster, "tiny", CONDITION_UNSCHEDULABLE, "pods");
    assert_null(cluster_group_status(cluster, "elastic")->waiting);
}

SCENARIO(a_cluster_without_nodes_needs_some)
{
    ADD_GANG(cluster, "train", 2, "cpu=1");
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
}

SCENARIO(pods_beyond_a_capability_ask_for_no_nodes_even_in_a_full_cluster)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "team", .capability = "cpu=2");
    ADD_GANG(cluster, "elastic", 3, "cpu=1", .minimum = 1, .queue = "team");
    settle(cluster);
    ADD_GANG(cluster, "rigid", 2, "cpu=1", .queue = "team");
    settle(cluster);
    assert_reason(cluster, NULL, CONDITION_QUEUE_LIMIT, "team");
}

SCENARIO(a_capability_counts_for_a_resource_that_no_node_offers_yet)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_QUEUE(cluster, "team", .capability = "nvidia.com/gpu=1");
    ADD_POD(cluster, "within", "nvidia.com/gpu=1", .queue = "team");
    ADD_POD(cluster, "beyond", "nvidia.com/gpu=2", .queue = "team");
    settle(cluster);
    assert_waits(cluster, "within", CONDITION_UNSCHEDULABLE);
    assert_waits(cluster, "beyond", CONDITION_QUEUE_LIMIT);
}

SCENARIO(pods_that_are_not_ours_to_place_are_never_written_to)
{
    ADD_POD(cluster, "foreign", "cpu=1", .foreign = true);
    ADD_POD(cluster, "gated", "cpu=1", .gated = true);
    ADD_GROUP(cluster, "theirs", .dialect = DIALECT_VOLCANO);
    ADD_QUEUE(cluster, "volcanos", .dialect = DIALECT_VOLCANO);
    run_for(cluster, MINUTE);
    assert_string_equal(cluster_history(cluster), "");
}

SCENARIO(while_nothing_changes_nothing_is_written_even_after_a_restart)
{
    cluster->policy.reserve_after = 0;
    add_waiting_jobs(cluster);
    run_for(cluster, 2 * MINUTE);
    const char *history = cluster_history(cluster);
    uint64_t sessions = sessions_so_far(cluster);
    run_for(cluster, 600 * MINUTE);
    assert_int_equal(sessions_so_far(cluster), sessions);
    cluster_restart(cluster);
    run_for(cluster, 600 * MINUTE);
    assert_string_equal(cluster_history(cluster), history);
}

SCENARIO(a_new_reason_or_cause_is_written_at_once)
{
    ADD_NODE(cluster, "n", "cpu=1 memory=1Gi");
    ADD_POD(cluster, "pod", "cpu=2 memory=1Gi", .queue = "team");
    run_for(cluster, SECOND);
    assert_waits(cluster, "pod", CONDITION_QUEUE_NOT_FOUND);
    ADD_QUEUE(cluster, "team");
    run_for(cluster, SECOND);
    assert_reason(cluster, "pod", CONDITION_UNSCHEDULABLE, "Insufficient cpu");
    ADD_NODE(cluster, "n", "cpu=2 memory=1Mi");
    run_for(cluster, SECOND);
    assert_reason(cluster, "pod", CONDITION_UNSCHEDULABLE, "Insufficient memory");
}

SCENARIO(a_new_phase_is_written_at_once)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GANG(cluster, "job", 1, "cpu=1");
    run_for(cluster, SECOND);
    assert_phase(cluster, "job", PHASE_RUNNING);
    cluster_finish_pods(cluster, "job", POD_SUCCEEDED);
    run_for(cluster, SECOND);
    assert_phase(cluster, "job", PHASE_SUCCEEDED);
}

SCENARIO(changed_numbers_are_written_at_most_once_a_minute)
{
    ADD_POD(cluster, "heavy", "cpu=2");
    for (uint32_t nodes = 1; nodes <= 18; nodes++) {
        ADD_NODES(cluster, "n", nodes, "cpu=1");
        run_for(cluster, 5 * SECOND);
    }
    assert_int_equal(cluster_count_writes(cluster, VERB_REPORT_TASK), 2);
    run_for(cluster, MINUTE);
    assert_reason(cluster, "heavy", CONDITION_UNSCHEDULABLE, "18 Insufficient cpu");
    assert_int_equal(cluster_count_writes(cluster, VERB_REPORT_TASK), 3);
    assert_int_equal(cluster->events.count, 1);
}

SCENARIO(the_echo_of_our_own_writes_wakes_nothing)
{
    add_waiting_jobs(cluster);
    cluster->watches_paused = true;
    run_for(cluster, 10 * SECOND);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND), 1);
    assert_int_not_equal(cluster_count_writes(cluster, VERB_REPORT_QUEUE), 0);
    uint64_t sessions = sessions_so_far(cluster);
    cluster->watches_paused = false;
    run_for(cluster, 10 * SECOND);
    assert_int_equal(sessions_so_far(cluster), sessions);
}

SCENARIO(heartbeats_and_pods_that_wait_for_other_schedulers_wake_nothing)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "heavy", "cpu=2");
    settle(cluster);
    uint64_t sessions = sessions_so_far(cluster);
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "foreign", "cpu=1", .foreign = true);
    settle(cluster);
    assert_int_equal(sessions_so_far(cluster), sessions);
}

int main(void)
{
    return run_scenarios();
}

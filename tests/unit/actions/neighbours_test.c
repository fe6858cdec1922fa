/* Living beside other schedulers, autoscalers and clocks. */
#include "support/scenario.h"

SCENARIO(no_configuration_binds_part_of_a_gang)
{
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*gangs start whole*");
    cluster_configure(cluster, "{actions: allocate, tiers: [{plugins: [{name: predicates}]}]}");
    ADD_NODE(cluster, "a", "cpu=2");
    ADD_GANG(cluster, "train", 4, "cpu=1");
    ADD_GANG(cluster, "early", 1, "cpu=1", .minimum = 2);
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
    assert_waits(cluster, "early", CONDITION_WAITING_FOR_MEMBERS);
}

SCENARIO(the_count_of_members_follows_within_seconds)
{
    ADD_GANG(cluster, "train", 1, "cpu=1", .minimum = 3);
    run_for(cluster, SECOND);
    assert_reason(cluster, "train", CONDITION_WAITING_FOR_MEMBERS, "has 1 of the 3");
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    run_for(cluster, 2 * SECOND);
    assert_reason(cluster, "train", CONDITION_WAITING_FOR_MEMBERS, "has 2 of the 3");
}

SCENARIO(a_job_from_a_clock_that_is_ahead_earns_its_reservation_on_time)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "running", "cpu=1", .node = "n");
    ADD_GANG(cluster, "train", 2, "cpu=1", .age = -60 * MINUTE);
    run_for(cluster, 7 * MINUTE);
    assert_reason(cluster, "train", CONDITION_UNSCHEDULABLE, "room is reserved for it");
}

SCENARIO(a_start_from_a_clock_that_is_behind_ends_no_backfill_early)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_POD(cluster, "running", "cpu=2", .node = "n", .spec.max_runtime = 60 * MINUTE);
    ADD_GANG(cluster, "train", 3, "cpu=1");
    run_for(cluster, 6 * MINUTE);
    struct pod *pod = ADD_POD(cluster, "short", "cpu=1", .spec.max_runtime = 10 * MINUTE);
    settle(cluster);
    struct task *draft = SHARE(pod->task);
    EDIT(draft->life)->started -= 60 * MINUTE;
    cluster_update_pod(cluster, pod, draft);
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    run_for(cluster, 9 * MINUTE);
    assert_bound(cluster, "short", 1);
    run_for(cluster, 3 * MINUTE);
    assert_deleted(cluster, "short");
}

/* Pods that a sibling cannot stand in for. */

static void start_spark(struct cluster *cluster, const char *driver_request, bool is_labelled)
{
    ADD_NODE(cluster, "small", "cpu=4", .labels = "kind=small");
    ADD_NODE(cluster, "large", "cpu=8", .labels = "kind=large");
    ADD_GROUP(cluster, "etl", .minimum = 1);
    ADD_POD(cluster, "driver", driver_request, .group = "etl", .selector = "kind=small",
            .task = &(struct task){BLANK_TASK, .is_leader = is_labelled});
    ADD_PODS(cluster, "executor", 4, "cpu=2", .group = "etl", .selector = "kind=large");
    settle(cluster);
    ADD_POD(cluster, "one", "cpu=2", .priority = 9, .selector = "kind=large");
    settle(cluster);
    assert_evicted(cluster, "executor-3");
    ADD_POD(cluster, "two", "cpu=4", .priority = 9, .selector = "kind=small");
    settle(cluster);
}

SCENARIO(a_pod_that_is_unlike_the_others_is_not_elastic)
{
    start_spark(cluster, "cpu=3", false);
    assert_bound(cluster, "etl", 0);
}

SCENARIO(nor_is_a_driver_that_is_like_its_executors)
{
    start_spark(cluster, "cpu=2", true);
    assert_bound(cluster, "etl", 0);
}

/* Other schedulers. */

static struct pod *nominate_theirs(struct cluster *cluster, const char *request, const char *ports)
{
    return ADD_POD(cluster, "theirs", request, .foreign = true, .priority = 5, .ports = ports,
                   .task = TASK_WITH(&cluster->arena, wait,
                                     .reported_nomination = atom_from(&cluster->arena, "n")));
}

SCENARIO_WITH_RESTARTS(room_that_another_scheduler_has_nominated_is_left)
{
    ADD_NODE(cluster, "n", "cpu=4");
    nominate_theirs(cluster, "cpu=3", NULL);
    ADD_PODS(cluster, "ours", 4, "cpu=1", .priority = 5);
    settle(cluster);
    assert_bound(cluster, "ours", 1);
    assert_reason(cluster, "ours", CONDITION_RESERVED, "another scheduler has nominated");
    cluster_remove_pods(cluster, "theirs");
    settle(cluster);
    assert_bound(cluster, "ours", 4);
}

SCENARIO(a_higher_priority_may_take_it)
{
    ADD_NODE(cluster, "n", "cpu=4");
    nominate_theirs(cluster, "cpu=3", NULL);
    ADD_POD(cluster, "ours", "cpu=4", .priority = 6);
    settle(cluster);
    assert_bound(cluster, "ours", 1);
}

SCENARIO(a_nominees_port_is_left)
{
    ADD_NODE(cluster, "n", "cpu=4");
    nominate_theirs(cluster, "cpu=1", "80/TCP");
    ADD_POD(cluster, "ours", "cpu=1", .ports = "80/TCP");
    settle(cluster);
    assert_bound(cluster, "ours", 0);
}

SCENARIO(a_nomination_during_a_session_stops_its_binds)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "ours", "cpu=4");
    assert_non_null(cluster_decide(cluster));
    nominate_theirs(cluster, "cpu=3", NULL);
    cluster_deliver(cluster);
    cluster_commit(cluster);
    settle(cluster);
    assert_bound(cluster, "ours", 0);
}

/* Autoscalers. */

static size_t count_unschedulable(const struct cluster *cluster)
{
    size_t count = 0;
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        count += pod_is_waiting(*pod) && (*pod)->task->reported->reason == CONDITION_UNSCHEDULABLE;
    return count;
}

SCENARIO_WITH_RESTARTS(nodes_are_asked_for_only_within_the_capability)
{
    ADD_NODE(cluster, "n", "cpu=64");
    ADD_QUEUE(cluster, "team", .capability = "nvidia.com/gpu=8");
    ADD_PODS(cluster, "job", 5, "nvidia.com/gpu=4", .queue = "team");
    settle(cluster);
    assert_int_equal(count_unschedulable(cluster), 2);
    assert_reason(cluster, "job-2", CONDITION_QUEUE_LIMIT, "the pods ahead");

    cluster_remove_pods(cluster, "job-0");
    settle(cluster);
    assert_reason(cluster, "job-2", CONDITION_UNSCHEDULABLE, "");
}

SCENARIO(an_elastic_job_asks_for_as_many_as_could_run)
{
    ADD_NODE(cluster, "n", "nvidia.com/gpu=2");
    ADD_QUEUE(cluster, "org", .capability = "nvidia.com/gpu=8");
    ADD_QUEUE(cluster, "team", .parent = "org");
    ADD_GANG(cluster, "sweep", 40, "nvidia.com/gpu=1", .minimum = 4, .queue = "team");
    settle(cluster);
    assert_int_equal(count_unschedulable(cluster), 8);

    ADD_NODE(cluster, "m", "nvidia.com/gpu=3");
    settle(cluster);
    assert_bound(cluster, "sweep", 5);
    assert_int_equal(count_unschedulable(cluster), 3);
    size_t writes = cluster->journal.count;
    run_for(cluster, 4 * MINUTE);
    assert_int_equal(cluster->journal.count, writes);
}

SCENARIO(a_gang_that_lacks_nodes_for_its_layout_is_unschedulable)
{
    ADD_NODE(cluster, "a", "cpu=8", .labels = "rack=a");
    ADD_NODE(cluster, "b", "cpu=8", .labels = "rack=b");
    ADD_GANG(cluster, "apart", 3, "cpu=1", .spec.max_per_node = 1);
    ADD_GANG(cluster, "together", 3, "cpu=4", .required_topology = "rack");
    ADD_GANG(cluster, "staged", 1, "cpu=1", .min_resources = "cpu=20");
    run_for(cluster, 10 * MINUTE);
    assert_int_equal(count_unschedulable(cluster), 7);
}

/* minResources, where the job could use it. */

SCENARIO(min_resources_does_not_count_tainted_nodes)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_NODE(cluster, "control", "cpu=64", .taints = "control:NoSchedule");
    ADD_GANG(cluster, "etl", 1, "cpu=1", .min_resources = "cpu=4");
    settle(cluster);
    assert_reason(cluster, "etl", CONDITION_UNSCHEDULABLE, "the nodes that it may use have 2");
    ADD_NODE(cluster, "m", "cpu=2");
    settle(cluster);
    assert_bound(cluster, "etl", 1);
}

SCENARIO(its_min_resources_are_kept_on_those_nodes)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_NODE(cluster, "control", "cpu=2", .taints = "control:NoSchedule");
    ADD_GANG(cluster, "etl", 1, "cpu=1", .min_resources = "cpu=4");
    settle(cluster);
    ADD_POD(cluster, "plain", "cpu=1");
    ADD_PODS(cluster, "tolerant", 3, "cpu=1", .tolerations = "control");
    settle(cluster);
    assert_waits(cluster, "plain", CONDITION_RESERVED);
    assert_placement(cluster, "tolerant", "control control -");
    assert_reason(cluster, "tolerant", CONDITION_RESERVED, "minResources");
    ADD_PODS(cluster, "etl", 3, "cpu=1", .group = "etl");
    settle(cluster);
    assert_bound(cluster, "etl", 4);
}

SCENARIO(a_job_is_not_spared_in_room_that_its_min_resources_need)
{
    ADD_NODE(cluster, "a", "cpu=5", .labels = "kind=a");
    ADD_NODE(cluster, "b", "cpu=6");
    ADD_GANG(cluster, "etl", 1, "cpu=3", .min_resources = "cpu=4", .selector = "kind=a");
    settle(cluster);
    ADD_GANG(cluster, "urgent", 4, "cpu=2", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "urgent", 4);
}

SCENARIO(executors_need_not_share_their_drivers_nodes)
{
    ADD_NODE(cluster, "small", "cpu=1", .labels = "kind=small");
    ADD_NODE(cluster, "large", "cpu=2");
    ADD_NODE(cluster, "gpu", "cpu=8 nvidia.com/gpu=2", .taints = "nvidia.com/gpu:NoSchedule");
    ADD_GANG(cluster, "etl", 1, "cpu=1", .min_resources = "cpu=11 nvidia.com/gpu=2",
             .selector = "kind=small", .task = &(struct task){BLANK_TASK, .is_leader = true});
    settle(cluster);
    assert_bound(cluster, "etl", 1);
}

/* Volcano's admission. */

static void add_volcano_group(struct cluster *cluster, const char *name, const char *queue,
                              const char *resources)
{
    cluster->answers_to_volcano = true;
    ADD_GROUP(cluster, name, .dialect = DIALECT_VOLCANO, .minimum = 2, .queue = queue,
              .min_resources = resources);
    settle(cluster);
}

SCENARIO_WITH_RESTARTS(a_group_that_gets_no_pods_gives_up_its_quota)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    add_volcano_group(cluster, "suspended", "team", "cpu=8");
    add_volcano_group(cluster, "next", "team", "cpu=8");
    assert_phase(cluster, "next", PHASE_PENDING);
    run_for(cluster, 5 * MINUTE);
    assert_phase(cluster, "next", PHASE_ADMITTED);
    assert_phase(cluster, "suspended", PHASE_ADMITTED);
}

SCENARIO(a_group_that_has_run_holds_no_quota_without_pods)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    add_volcano_group(cluster, "torch", "team", "cpu=8");
    ADD_PODS(cluster, "torch", 2, "cpu=4", .group = "torch");
    add_volcano_group(cluster, "next", "team", "cpu=8");
    cluster_finish_pods(cluster, "torch-0", POD_SUCCEEDED);
    cluster_remove_pods(cluster, "torch-1");
    settle(cluster);
    assert_phase(cluster, "next", PHASE_ADMITTED);
}

SCENARIO(a_group_whose_pods_fit_no_node_holds_no_quota)
{
    ADD_NODES(cluster, "n", 4, "cpu=2");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    add_volcano_group(cluster, "misfit", "team", "cpu=8");
    ADD_PODS(cluster, "misfit", 2, "cpu=4", .group = "misfit");
    add_volcano_group(cluster, "next", "team", "cpu=8");
    assert_phase(cluster, "next", PHASE_ADMITTED);
}

SCENARIO(admission_counts_what_can_be_reclaimed_from_a_sibling)
{
    ADD_NODE(cluster, "n", "cpu=16");
    ADD_QUEUE(cluster, "org", .capability = "cpu=12");
    ADD_QUEUE(cluster, "offline", .parent = "org", .weight = 4);
    ADD_QUEUE(cluster, "online", .parent = "org", .guarantee = "cpu=6");
    ADD_QUEUE(cluster, "small", .parent = "org");
    ADD_PODS(cluster, "batch", 12, "cpu=1", .queue = "offline");
    add_volcano_group(cluster, "guaranteed", "online", "cpu=6");
    add_volcano_group(cluster, "beyond", "online", "cpu=2");
    add_volcano_group(cluster, "by-weight", "small", "cpu=2");
    assert_phase(cluster, "guaranteed", PHASE_ADMITTED);
    assert_phase(cluster, "beyond", PHASE_PENDING);
    assert_phase(cluster, "by-weight", PHASE_ADMITTED);
}

SCENARIO(an_admitted_group_keeps_its_quota_while_its_pods_are_gated)
{
    ADD_NODE(cluster, "n", "cpu=16");
    ADD_QUEUE(cluster, "team", .capability = "cpu=8");
    add_volcano_group(cluster, "first", "team", "cpu=8");
    settle(cluster);
    add_volcano_group(cluster, "next", "team", "cpu=8");
    ADD_PODS(cluster, "worker", 2, "cpu=4", .group = "first", .gated = true);
    settle(cluster);
    assert_phase(cluster, "next", PHASE_PENDING);
    run_for(cluster, 3 * MINUTE);
    assert_phase(cluster, "next", PHASE_ADMITTED);
}

int main(void)
{
    return run_scenarios();
}

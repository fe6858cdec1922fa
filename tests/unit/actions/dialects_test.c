/* Other projects' PodGroups, as their operators use them. */
#include "support/scenario.h"

#define ADD_VOLCANO_GROUP(cluster, ...) ADD_GROUP(cluster, __VA_ARGS__, .dialect = DIALECT_VOLCANO)

/* As another writer would, or as the dialect would store what the scheduler wrote. */
static void set_status(struct cluster *cluster, const char *name, struct group_status status)
{
    struct change change = *cluster_find(cluster, KIND_GROUP, name);
    SHARED_AUTO struct group *draft = SHARE(change.group);
    HAND_OVER(draft->status, INTERN(&status));
    change.group = draft;
    cluster_apply(cluster, &change);
}

static void add_team(struct cluster *cluster, const char *capability)
{
    cluster->answers_to_volcano = true;
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "team", .capability = capability);
}

SCENARIO_WITH_RESTARTS(a_group_is_admitted_when_the_one_before_it_has_finished)
{
    add_team(cluster, "cpu=4");
    ADD_VOLCANO_GROUP(cluster, "first", .queue = "team", .min_resources = "cpu=3");
    ADD_VOLCANO_GROUP(cluster, "second", .queue = "team", .min_resources = "cpu=3");
    settle(cluster);
    ADD_POD(cluster, "worker", "cpu=3", .group = "first");
    settle(cluster);
    assert_phase(cluster, "first", PHASE_RUNNING);
    assert_phase(cluster, "second", PHASE_PENDING);
    assert_int_equal(cluster_group_status(cluster, "second")->waiting->reason,
                     CONDITION_QUEUE_LIMIT);
    cluster_finish_pods(cluster, "worker", POD_SUCCEEDED);
    settle(cluster);
    assert_phase(cluster, "second", PHASE_ADMITTED);
    assert_null(cluster_group_status(cluster, "second")->waiting);
}

SCENARIO(a_group_keeps_its_part_of_the_capability_while_its_pods_are_created)
{
    add_team(cluster, "cpu=4");
    ADD_VOLCANO_GROUP(cluster, "first", .queue = "team", .minimum = 3, .min_resources = "cpu=3");
    ADD_VOLCANO_GROUP(cluster, "second", .queue = "team", .min_resources = "cpu=3");
    settle(cluster);
    ADD_POD(cluster, "master", "cpu=1", .group = "first");
    settle(cluster);
    assert_phase(cluster, "first", PHASE_ADMITTED);
    assert_phase(cluster, "second", PHASE_PENDING);
}

SCENARIO(capability_limits_admission_in_a_resource_that_no_node_has_yet)
{
    add_team(cluster, "nvidia.com/gpu=8");
    ADD_VOLCANO_GROUP(cluster, "fits", .queue = "team", .min_resources = "nvidia.com/gpu=8");
    ADD_VOLCANO_GROUP(cluster, "large", .queue = "team", .min_resources = "nvidia.com/gpu=9");
    settle(cluster);
    assert_phase(cluster, "fits", PHASE_ADMITTED);
    assert_phase(cluster, "large", PHASE_PENDING);
}

SCENARIO(a_group_that_could_preempt_is_admitted_to_a_full_queue)
{
    add_team(cluster, "cpu=4");
    ADD_PRIORITY_CLASS(cluster, "high", .value = 10);
    ADD_POD(cluster, "low", "cpu=4", .queue = "team", .node = "n");
    ADD_VOLCANO_GROUP(cluster, "equal", .queue = "team", .min_resources = "cpu=4");
    ADD_VOLCANO_GROUP(cluster, "urgent", .queue = "team", .min_resources = "cpu=4",
                      .group_class = "high");
    settle(cluster);
    assert_phase(cluster, "equal", PHASE_PENDING);
    assert_phase(cluster, "urgent", PHASE_ADMITTED);
    assert_evicted(cluster, "");
    ADD_POD(cluster, "worker", "cpu=4", .group = "urgent");
    settle(cluster);
    assert_bound(cluster, "worker", 1);
}

SCENARIO(a_volcano_group_with_another_schedulers_pods_is_left_to_it)
{
    add_team(cluster, NULL);
    ADD_VOLCANO_GROUP(cluster, "theirs", .minimum = 1);
    settle(cluster);
    size_t writes = cluster_count_writes(cluster, VERB_REPORT_GROUP);
    ADD_POD(cluster, "worker", "cpu=1", .group = "theirs", .foreign = true, .node = "n");
    set_status(cluster, "theirs", (struct group_status){.phase = PHASE_RUNNING, .running = 1});
    settle(cluster);
    assert_int_equal(cluster_count_writes(cluster, VERB_REPORT_GROUP), writes);
    set_status(cluster, "theirs", (struct group_status){.phase = PHASE_SUCCEEDED, .succeeded = 1});
    cluster_remove_pods(cluster, "worker");
    settle(cluster);
    assert_phase(cluster, "theirs", PHASE_SUCCEEDED);
}

SCENARIO(a_coscheduling_group_is_scheduling_once_its_minimum_exists)
{
    ADD_GROUP(cluster, "mpi", .dialect = DIALECT_COSCHEDULING, .minimum = 2);
    ADD_POD(cluster, "launcher", "cpu=1", .group = "mpi", .dialect = DIALECT_COSCHEDULING);
    settle(cluster);
    assert_phase(cluster, "mpi", PHASE_PENDING);
    ADD_POD(cluster, "worker", "cpu=1", .group = "mpi", .dialect = DIALECT_COSCHEDULING);
    settle(cluster);
    assert_phase(cluster, "mpi", PHASE_ADMITTED);
}

SCENARIO(a_bare_count_of_successes_outlasts_their_pods_and_a_restart)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GROUP(cluster, "train", .dialect = DIALECT_KUBE_BATCH, .minimum = 4);
    set_status(cluster, "train", (struct group_status){.phase = PHASE_RUNNING, .succeeded = 2});
    ADD_POD(cluster, "survivor", "cpu=1", .group = "train", .controller = "job", .node = "n");
    ADD_POD(cluster, "replacement", "cpu=1", .group = "train", .controller = "job");
    settle(cluster);
    assert_bound(cluster, "train", 2);
    assert_int_equal(cluster_group_status(cluster, "train")->succeeded, 2);
}

SCENARIO(a_bare_count_of_successes_does_not_pass_to_the_next_job)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GROUP(cluster, "train", .dialect = DIALECT_KUBE_BATCH, .minimum = 2);
    set_status(cluster, "train", (struct group_status){.phase = PHASE_PENDING, .succeeded = 2});
    ADD_PODS(cluster, "next", 2, "cpu=1", .group = "train", .controller = "job");
    settle(cluster);
    assert_waits(cluster, "next", CONDITION_UNSCHEDULABLE);
}

SCENARIO(a_group_without_a_phase_for_it_stays_shut_by_its_condition)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_GANG(cluster, "train", 1, "cpu=1", .dialect = DIALECT_KUBE_BATCH);
    SHARED_AUTO const struct condition *condition =
        condition_new(CONDITION_CANCELLED, "no more attempts");
    set_status(cluster, "train",
               (struct group_status){.phase = PHASE_PENDING, .waiting = condition});
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_CANCELLED);
}

int main(void)
{
    return run_scenarios();
}

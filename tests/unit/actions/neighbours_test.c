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
    assert_waits(cluster, "train", REASON_UNSCHEDULABLE);
    assert_waits(cluster, "early", REASON_WAITING_FOR_MEMBERS);
}

SCENARIO(the_count_of_members_follows_within_seconds)
{
    ADD_GANG(cluster, "train", 1, "cpu=1", .minimum = 3);
    run_for(cluster, SECOND);
    assert_reason(cluster, "train", REASON_WAITING_FOR_MEMBERS, "has 1 of the 3");
    ADD_PODS(cluster, "train", 1, "cpu=1", .group = "train");
    run_for(cluster, 2 * SECOND);
    assert_reason(cluster, "train", REASON_WAITING_FOR_MEMBERS, "has 2 of the 3");
}

SCENARIO(a_job_from_a_clock_that_is_ahead_earns_its_reservation_on_time)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "running", "cpu=1", .node = "n");
    ADD_GANG(cluster, "train", 2, "cpu=1", .age = -60 * MINUTE);
    run_for(cluster, 7 * MINUTE);
    assert_reason(cluster, "train", REASON_UNSCHEDULABLE, "room is reserved for it");
}

SCENARIO(a_start_from_a_clock_that_is_behind_ends_no_loan_early)
{
    ADD_NODE(cluster, "n", "cpu=3");
    ADD_POD(cluster, "running", "cpu=2", .node = "n", .spec.max_runtime = 60 * MINUTE);
    ADD_GANG(cluster, "train", 3, "cpu=1");
    run_for(cluster, 6 * MINUTE);
    struct pod *pod = ADD_POD(cluster, "short", "cpu=1", .spec.max_runtime = 10 * MINUTE);
    settle(cluster);
    struct task *draft = SHARE(pod->task);
    draft->started -= 60 * MINUTE;
    cluster_update_pod(cluster, pod, draft);
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    run_for(cluster, 9 * MINUTE);
    assert_bound(cluster, "short", 1);
    run_for(cluster, 3 * MINUTE);
    assert_deleted(cluster, "short");
}

int main(void)
{
    return run_scenarios();
}

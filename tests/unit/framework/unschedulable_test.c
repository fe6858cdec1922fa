/* A backlog takes no turns while that could change nothing, and wakes as soon as it could. The
 * plans themselves are compared in reference_test.c. */
#include "framework/job_info.h"
#include "scheduler/cycle/cycle.h"
#include "support/scenario.h"

enum {
    BACKLOG = 6
};

static size_t gangs_opened;

static void count_gangs(struct cycle *cycle)
{
    struct session *session = cycle->session;
    gangs_opened = session_gangs(session).count;
}

/* Leaves two CPUs free, and a backlog that has waited long enough to be in the unschedulable
 * set. */
static void add_backlog(struct cluster *cluster)
{
    static const struct action spy = {.name = "spy", .execute = count_gangs};
    cluster->policy.actions[cluster->policy.action_count++] = &spy;
    cluster->policy.reserve_after = 0;
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "left");
    ADD_QUEUE(cluster, "right");
    ADD_PODS(cluster, "running", 3, "cpu=2", .queue = "left", .node = "n", .priority = 1);
    ADD_PODS(cluster, "waiting", BACKLOG, "cpu=3", .queue = "left", .priority = 1);
    run_for(cluster, 10 * SECOND);
    ADD_POD(cluster, "nudge", "", .queue = "left", .priority = 1);
    run_for(cluster, 10 * SECOND);
}

SCENARIO(an_arrival_is_decided_without_the_backlog)
{
    add_backlog(cluster);
    ADD_POD(cluster, "arrival", "cpu=1", .queue = "left", .priority = 1);
    run_for(cluster, 0);
    assert_bound(cluster, "arrival", 1);
    assert_int_equal(gangs_opened, 1);
    run_for(cluster, SECOND);
    assert_int_equal(gangs_opened, BACKLOG);
}

SCENARIO(a_tie_between_queues_does_not_wake_the_backlog_for_younger_jobs)
{
    add_backlog(cluster);
    ADD_QUEUE(cluster, "third");
    run_for(cluster, 10 * SECOND);
    ADD_POD(cluster, "second-nudge", "", .queue = "left", .priority = 1);
    run_for(cluster, 10 * SECOND);
    ADD_POD(cluster, "one", "cpu=1", .queue = "right");
    ADD_POD(cluster, "other", "cpu=2", .queue = "third", .never_preempts = true);
    run_for(cluster, 0);
    assert_bound(cluster, "one", 1);
    assert_in_range(gangs_opened, 1, BACKLOG - 1);
}

SCENARIO(the_backlog_goes_first_when_room_comes_back)
{
    add_backlog(cluster);
    cluster_remove_pods(cluster, "running-0");
    ADD_POD(cluster, "arrival", "cpu=2", .queue = "left", .priority = 1);
    run_for(cluster, 0);
    assert_bound(cluster, "waiting", 1);
    assert_bound(cluster, "arrival", 0);
}

SCENARIO(the_backlog_wakes_when_a_pod_of_lower_priority_runs)
{
    add_backlog(cluster);
    ADD_POD(cluster, "low", "cpu=1", .queue = "left", .node = "n");
    run_for(cluster, 0);
    assert_true(gangs_opened >= BACKLOG);
}

SCENARIO(the_backlog_counts_as_demand_while_it_is_unschedulable)
{
    add_backlog(cluster);
    ADD_POD(cluster, "arrival", "cpu=1", .queue = "right");
    cluster_deliver(cluster);
    const struct plan *plan = cluster_decide(cluster);
    assert_int_equal(gangs_opened, 1);
    const struct amount *deserved = NULL;
    FOR_EACH_IN_VECTOR (report, plan->queues)
        deserved = g_str_equal(report->name, "left") ? report->status->deserved : deserved;
    assert_resources(cluster, deserved, "cpu=7");
    cluster_commit(cluster);
}

int main(void)
{
    return run_scenarios();
}

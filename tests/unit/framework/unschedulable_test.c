/* A session opens the jobs that can start, and not the line behind them. The plans themselves are
 * compared in reference_test.c. */
#include "scheduler/cycle/cycle.h"
#include "support/rules.h"
#include "support/scenario.h"

enum {
    BACKLOG = 400
};

static size_t gangs_opened;

static void count_gangs(struct cycle *cycle)
{
    gangs_opened = MAX(gangs_opened, session_gangs(cycle->session).count);
}

/* Leaves two CPUs free, and a line whose reasons have just been renewed. */
static void add_backlog(struct cluster *cluster)
{
    static const struct action spy = {.name = "spy", .execute = count_gangs};
    cluster->policy.actions[cluster->policy.action_count++] = &spy;
    cluster->policy.reserve_after = 0;
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_QUEUE(cluster, "left");
    ADD_QUEUE(cluster, "right");
    ADD_PODS(cluster, "running", 3, "cpu=2", .queue = "left", .node = "n");
    ADD_PODS(cluster, "waiting", BACKLOG, "cpu=3", .queue = "left");
    run_for(cluster, SECOND);
    gangs_opened = 0;
}

SCENARIO(an_arrival_is_decided_without_the_line)
{
    add_backlog(cluster);
    ADD_POD(cluster, "arrival", "cpu=1", .queue = "left");
    ADD_POD(cluster, "large", "cpu=3", .queue = "left");
    run_for(cluster, SECOND);
    assert_bound(cluster, "arrival", 1);
    assert_waits(cluster, "large", CONDITION_UNSCHEDULABLE);
    assert_in_range(gangs_opened, 3, 10);
}

SCENARIO(a_pod_that_ends_opens_only_the_front_of_the_line)
{
    add_backlog(cluster);
    cluster_remove_pods(cluster, "running-0");
    ADD_POD(cluster, "arrival", "cpu=2", .queue = "left");
    run_for(cluster, 0);
    assert_bound(cluster, "waiting-0", 1);
    assert_bound(cluster, "arrival", 0);
    assert_in_range(gangs_opened, 3, 10);
}

SCENARIO(the_line_counts_as_demand_while_it_is_left_out)
{
    add_backlog(cluster);
    ADD_POD(cluster, "arrival", "cpu=1", .queue = "right");
    cluster_deliver(cluster);
    const struct plan *plan = cluster_decide(cluster);
    assert_in_range(gangs_opened, 2, 10);
    const struct amount *deserved = NULL;
    FOR_EACH_IN_VECTOR (report, plan->queues)
        deserved = g_str_equal(report->name, "left") ? report->status->deserved : deserved;
    assert_resources(cluster, deserved, "cpu=7");
    cluster_commit(cluster);
}

SCENARIO(an_edit_to_the_queue_reaches_the_end_of_the_line_within_a_second)
{
    add_backlog(cluster);
    ADD_QUEUE(cluster, "left", .capability = "cpu=6");
    run_for(cluster, SECOND);
    assert_waits(cluster, "waiting", CONDITION_QUEUE_LIMIT);
}

SCENARIO(numbers_alone_are_not_rewritten_down_a_long_line)
{
    add_backlog(cluster);
    ADD_NODE(cluster, "small", "cpu=1");
    run_for(cluster, 10 * MINUTE);
    assert_reason(cluster, "waiting-0", CONDITION_UNSCHEDULABLE, "0/2 nodes");
    assert_reason(cluster, "waiting-99", CONDITION_UNSCHEDULABLE, "0/1 nodes");
}

SCENARIO(jobs_differ_by_a_label_that_only_a_siblings_rule_reads)
{
    ADD_NODE(cluster, "n", "cpu=2");
    const struct shape *beside_a_worker = RULES(cluster, NEAR(HOSTNAME, "role=worker"));
    ADD_GROUP(cluster, "a", .minimum = 2);
    ADD_POD(cluster, "a-worker", "cpu=1", .group = "a");
    ADD_POD(cluster, "a-launcher", "cpu=1", .group = "a", .first_rank = 1,
            .shape = beside_a_worker);
    ADD_GROUP(cluster, "b", .minimum = 2);
    ADD_POD(cluster, "b-worker", "cpu=1", .group = "b", .labels = "role=worker");
    ADD_POD(cluster, "b-launcher", "cpu=1", .group = "b", .first_rank = 1,
            .shape = beside_a_worker);
    run_for(cluster, 0);
    assert_bound(cluster, "b", 2);
}

SCENARIO(a_job_is_not_left_out_for_a_label_that_only_the_one_before_it_has)
{
    ADD_NODE(cluster, "n", "cpu=2");
    ADD_POD(cluster, "touchy", "cpu=1", .node = "n",
            .shape = RULES(cluster, APART(HOSTNAME, "app=a")));
    ADD_POD(cluster, "running", "cpu=1", .node = "n");
    ADD_PODS(cluster, "repelled", BACKLOG, "cpu=1", .labels = "app=a", .age = SECOND);
    ADD_POD(cluster, "welcome", "cpu=1", .labels = "app=b");
    run_for(cluster, SECOND);
    cluster_remove_pods(cluster, "running");
    run_for(cluster, 0);
    assert_bound(cluster, "welcome", 1);
}

int main(void)
{
    return run_scenarios();
}

/* Nothing that a tenant writes or edits gains it room at another queue's cost. */
#include "support/scenario.h"

#define GPUS(count) "nvidia.com/gpu=" #count
#define HOUR (60 * MINUTE)

static void add_queues(struct cluster *cluster, uint32_t nodes)
{
    ADD_NODES(cluster, "n", nodes, GPUS(8));
    ADD_QUEUE(cluster, "cheat");
    ADD_QUEUE(cluster, "honest");
}

SCENARIO_WITH_RESTARTS(a_run_stays_in_the_queue_where_it_started)
{
    add_queues(cluster, 3);
    ADD_QUEUE(cluster, "cheat", .capability = GPUS(8));
    ADD_GANG(cluster, "first", 1, GPUS(8), .queue = "cheat");
    run_for(cluster, MINUTE);
    ADD_GROUP(cluster, "first", .minimum = 1, .queue = "honest");
    ADD_GANG(cluster, "second", 1, GPUS(8), .queue = "cheat");
    settle(cluster);
    assert_waits(cluster, "second", CONDITION_QUEUE_LIMIT);
    assert_contains(cluster_events(cluster, "first"), "this run stays in queue \"cheat\"");
}

SCENARIO(an_opt_out_shields_from_preemption_and_goes_last_in_reclaim)
{
    add_queues(cluster, 3);
    ADD_GANG(cluster, "plain", 1, GPUS(8), .queue = "cheat", .node = "n-0", .priority = 9,
             .age = MINUTE);
    ADD_GANG(cluster, "shy", 1, GPUS(8), .queue = "cheat", .node = "n-1", .spec.opts_out = true);
    ADD_GANG(cluster, "coy", 1, GPUS(8), .queue = "cheat", .node = "n-2", .spec.opts_out = true);
    ADD_POD(cluster, "urgent", GPUS(8), .queue = "cheat", .priority = 5);
    settle(cluster);
    assert_evicted(cluster, "");
    ADD_QUEUE(cluster, "honest", .guarantee = GPUS(16));
    ADD_PODS(cluster, "owed", 1, GPUS(8), .queue = "honest");
    settle(cluster);
    assert_evicted(cluster, "plain-0");
    ADD_PODS(cluster, "owed", 1, GPUS(8), .queue = "honest");
    settle(cluster);
    assert_bound(cluster, "owed", 2);
}

SCENARIO_WITH_RESTARTS(a_disruption_budget_only_delays_reclaim)
{
    add_queues(cluster, 2);
    ADD_PDB(cluster, "guard", .selector = "app=mine", .allowed = 0);
    ADD_PODS(cluster, "guarded", 2, GPUS(8), .queue = "cheat", .labels = "app=mine");
    settle(cluster);
    ADD_POD(cluster, "owed", GPUS(8), .queue = "honest");
    run_for(cluster, 5 * MINUTE - SECOND);
    assert_reason(cluster, "owed", CONDITION_UNSCHEDULABLE,
                  "PodDisruptionBudget \"default/guard\"");
    run_for(cluster, MINUTE);
    assert_bound(cluster, "owed", 1);
    assert_bound(cluster, "guarded", 1);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        assert_int_equal((*pod)->is_disruption_target, (*pod)->removal == REMOVAL_DELETED);
}

SCENARIO(a_long_grace_period_does_not_keep_another_queue_waiting)
{
    add_queues(cluster, 2);
    ADD_PODS(cluster, "slow", 2, GPUS(8), .queue = "cheat", .conduct.grace = 1000 * HOUR);
    settle(cluster);
    ADD_POD(cluster, "owed", GPUS(8), .queue = "honest");
    run_for(cluster, 11 * MINUTE);
    assert_bound(cluster, "owed", 1);
}

SCENARIO(nor_does_it_if_the_tenant_deletes_its_own_pods)
{
    add_queues(cluster, 2);
    ADD_PODS(cluster, "slow", 2, GPUS(8), .queue = "cheat", .conduct.grace = 1000 * HOUR);
    settle(cluster);
    cluster_delete_pods(cluster, "slow");
    ADD_POD(cluster, "owed", GPUS(8), .queue = "honest");
    run_for(cluster, 12 * MINUTE);
    assert_bound(cluster, "owed", 1);
}

SCENARIO(a_system_class_that_the_pods_lack_is_invalid)
{
    add_queues(cluster, 1);
    ADD_PRIORITY_CLASS(cluster, "system-node-critical", .value = 2000001000);
    ADD_GANG(cluster, "grand", 1, GPUS(8), .group_class = "system-node-critical");
    settle(cluster);
    assert_waits(cluster, "grand", CONDITION_INVALID_SPEC);
}

SCENARIO_WITH_RESTARTS(naming_a_protected_class_later_protects_nothing)
{
    add_queues(cluster, 1);
    ADD_QUEUE(cluster, "honest", .guarantee = GPUS(8));
    ADD_PRIORITY_CLASS(cluster, "service", .unevictable = true);
    ADD_GANG(cluster, "loan", 1, GPUS(8), .queue = "cheat");
    run_for(cluster, MINUTE);
    ADD_GROUP(cluster, "loan", .minimum = 1, .queue = "cheat", .group_class = "service");
    ADD_POD(cluster, "owed", GPUS(8), .queue = "honest");
    settle(cluster);
    assert_bound(cluster, "owed", 1);
}

SCENARIO_WITH_RESTARTS(a_backfill_ends_when_it_was_to_end)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "a", .spec.max_runtime = HOUR,
            .conduct.runtime = HOUR);
    ADD_GANG(cluster, "train", 1, GPUS(8), .age = 10 * MINUTE);
    ADD_GANG(cluster, "liar", 1, GPUS(4), .spec.max_runtime = 10 * MINUTE);
    run_for(cluster, MINUTE);
    assert_bound(cluster, "liar", 1);
    ADD_GROUP(cluster, "liar", .minimum = 1, .spec.max_runtime = 1000 * HOUR);
    struct pod *pod = cluster_pod(cluster, "liar");
    struct task *draft = SHARE(pod->task);
    draft->borrowed = false;
    cluster_update_pod(cluster, pod, draft);
    run_for(cluster, HOUR + MINUTE);
    assert_deleted(cluster, "liar-0");
    assert_bound(cluster, "train", 1);
}

/* "liar" borrows half of the node for which "train" waits an hour. */
static void lend_to_a_liar(struct cluster *cluster)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_NODE(cluster, "b", "cpu=1");
    ADD_POD(cluster, "running", GPUS(4), .node = "a", .spec.max_runtime = HOUR,
            .conduct.runtime = HOUR);
    ADD_GANG(cluster, "train", 1, GPUS(8), .age = 10 * MINUTE);
    ADD_GANG(cluster, "liar", 1, GPUS(4), .spec.max_runtime = 10 * MINUTE,
             .conduct.grace = 1000 * HOUR);
    run_for(cluster, MINUTE);
    assert_bound(cluster, "liar", 1);
}

SCENARIO(a_protected_sibling_does_not_shield_a_backfilled_pod)
{
    lend_to_a_liar(cluster);
    ADD_PRIORITY_CLASS(cluster, "service", .unevictable = true);
    ADD_POD(cluster, "shield", "cpu=1", .group = "liar", .priority_class = "service");
    run_for(cluster, HOUR + 11 * MINUTE);
    assert_bound(cluster, "shield", 1);
    assert_bound(cluster, "train", 1);
}

SCENARIO(nor_does_deleting_the_pod_with_a_long_grace_period)
{
    lend_to_a_liar(cluster);
    cluster_delete_pods(cluster, "liar");
    run_for(cluster, HOUR + MINUTE);
    assert_bound(cluster, "train", 1);
}

SCENARIO(a_far_off_declared_end_does_not_keep_the_cluster_idle)
{
    add_queues(cluster, 1);
    ADD_POD(cluster, "peg", GPUS(1), .node = "n-0", .queue = "cheat",
            .spec.max_runtime = 9000 * HOUR);
    ADD_GANG(cluster, "vast", 1, GPUS(8), .queue = "cheat", .age = 7 * HOUR);
    settle(cluster);
    ADD_POD(cluster, "work", GPUS(4), .queue = "honest");
    settle(cluster);
    assert_waits(cluster, "work", CONDITION_RESERVED);
    run_for(cluster, 21 * HOUR);
    assert_bound(cluster, "work", 1);
}

static void add_guarded_pods(struct cluster *cluster)
{
    add_queues(cluster, 2);
    ADD_PDB(cluster, "guard", .selector = "app=mine", .allowed = 0);
    ADD_PODS(cluster, "guarded", 2, GPUS(8), .queue = "honest", .labels = "app=mine");
    run_for(cluster, MINUTE);
}

static void assert_waits_out_the_grace(struct cluster *cluster)
{
    run_for(cluster, 4 * MINUTE);
    assert_bound(cluster, "guarded", 2);
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "guarded", 1);
}

SCENARIO(time_behind_a_gate_is_no_wait)
{
    add_guarded_pods(cluster);
    struct pod *pod =
        ADD_POD(cluster, "banked", GPUS(8), .queue = "cheat", .gated = true, .age = 48 * HOUR);
    settle(cluster);
    struct task *draft = SHARE(pod->task);
    draft->gated = false;
    cluster_update_pod(cluster, pod, draft);
    assert_waits_out_the_grace(cluster);
}

SCENARIO(nor_is_time_without_a_group)
{
    add_guarded_pods(cluster);
    ADD_POD(cluster, "banked", GPUS(8), .group = "late", .age = 48 * HOUR);
    ADD_GROUP(cluster, "late", .minimum = 1, .queue = "cheat");
    assert_waits_out_the_grace(cluster);
}

SCENARIO(a_guarantee_of_cpu_takes_no_reserved_gpus)
{
    ADD_NODE(cluster, "n", "cpu=64 " GPUS(8));
    ADD_QUEUE(cluster, "cheat", .guarantee = "cpu=32");
    ADD_QUEUE(cluster, "honest", .weight = 7);
    ADD_POD(cluster, "running", GPUS(2), .node = "n", .queue = "honest");
    ADD_GANG(cluster, "train", 1, GPUS(8), .queue = "honest", .age = 10 * MINUTE);
    settle(cluster);
    ADD_POD(cluster, "pushy", "cpu=1 " GPUS(6), .queue = "cheat");
    settle(cluster);
    assert_waits(cluster, "pushy", CONDITION_RESERVED);
}

SCENARIO(protection_that_was_given_up_does_not_return_with_a_restart)
{
    add_queues(cluster, 2);
    ADD_QUEUE(cluster, "honest", .guarantee = GPUS(8));
    ADD_PRIORITY_CLASS(cluster, "service", .unevictable = true);
    ADD_GANG(cluster, "grow", 1, GPUS(8), .queue = "cheat", .group_class = "service");
    run_for(cluster, MINUTE);
    ADD_GROUP(cluster, "grow", .minimum = 1, .queue = "cheat");
    ADD_PODS(cluster, "grow", 1, GPUS(8), .group = "grow");
    run_for(cluster, MINUTE);
    assert_bound(cluster, "grow", 2);
    ADD_GROUP(cluster, "grow", .minimum = 1, .queue = "cheat", .group_class = "service");
    cluster_restart(cluster);
    ADD_POD(cluster, "owed", GPUS(8), .queue = "honest");
    settle(cluster);
    assert_bound(cluster, "owed", 1);
}

SCENARIO(a_pod_that_is_leaving_keeps_its_job_in_its_queue_across_a_restart)
{
    add_queues(cluster, 2);
    ADD_GANG(cluster, "move", 1, GPUS(8), .queue = "cheat", .conduct.stuck = true);
    run_for(cluster, MINUTE);
    cluster_delete_pods(cluster, "move");
    cluster_restart(cluster);
    ADD_GROUP(cluster, "move", .minimum = 1, .queue = "honest");
    ADD_POD(cluster, "self-bound", GPUS(1), .group = "move", .node = "n-1");
    run_for(cluster, MINUTE);
    assert_string_equal(cluster_pod(cluster, "self-bound")->task->life->reported_grant->queue,
                        "cheat");
}

SCENARIO_WITH_RESTARTS(raising_the_minimum_does_not_break_a_gang)
{
    add_queues(cluster, 2);
    ADD_POD(cluster, "running", GPUS(4), .node = "n-0", .conduct.runtime = HOUR);
    ADD_GANG(cluster, "grow", 2, GPUS(4), .queue = "cheat", .selector = HOSTNAME "=n-1");
    run_for(cluster, MINUTE);
    ADD_GANG(cluster, "train", 1, GPUS(8), .queue = "honest", .selector = HOSTNAME "=n-0");
    run_for(cluster, 6 * MINUTE);
    ADD_GROUP(cluster, "grow", .minimum = 3, .queue = "cheat");
    ADD_POD(cluster, "extra", GPUS(4), .group = "grow");
    run_for(cluster, MINUTE);
    assert_waits(cluster, "extra", CONDITION_RESERVED);
    assert_phase(cluster, "grow", PHASE_RUNNING);
}

SCENARIO(priorities_break_no_tie_between_queues)
{
    add_queues(cluster, 1);
    ADD_GANG(cluster, "older", 1, GPUS(8), .queue = "honest", .age = SECOND);
    ADD_GANG(cluster, "pushy", 1, GPUS(8), .queue = "cheat", .priority = 1000,
             .spec.queue_priority = -1000);
    settle(cluster);
    assert_bound(cluster, "older", 1);
}

SCENARIO(a_pod_of_an_earlier_release_keeps_its_loan_and_is_given_a_grant)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "borrower", GPUS(4), .node = "a", .spec.max_runtime = 10 * MINUTE,
            .task = &(struct task){BLANK_TASK, .borrowed = true});
    ADD_GANG(cluster, "train", 1, GPUS(8), .age = 10 * MINUTE);
    run_for(cluster, MINUTE);
    assert_int_equal(cluster_pod(cluster, "borrower")->task->life->reported_grant->loan,
                     10 * MINUTE);
    run_for(cluster, 11 * MINUTE);
    assert_deleted(cluster, "borrower");
}

int main(void)
{
    return run_scenarios();
}

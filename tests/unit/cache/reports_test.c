/* The order and the pace of status writes, when the line is long. */
#include "support/scenario.h"

static size_t task_writes(const struct cluster *cluster)
{
    return cluster_count_writes(cluster, VERB_REPORT_TASK);
}

/* The line waits as Unschedulable, in the queue "team". */
static void form_line(struct cluster *cluster, uint32_t length)
{
    cluster->settings.check_invariants = false;
    ADD_NODES(cluster, "n", 2, "cpu=1");
    ADD_QUEUE(cluster, "team");
    ADD_PODS(cluster, "line", length, "cpu=2", .queue = "team");
    settle(cluster);
}

static void cordon(struct cluster *cluster)
{
    ADD_NODE(cluster, "n-0", "cpu=1", .cordoned = true);
}

/* Lets time pass while dispatch takes no step, as when the API server is the bottleneck. */
static void decide_without_writing(struct cluster *cluster)
{
    cluster_deliver(cluster);
    assert_non_null(cluster_decide(cluster));
    cluster_commit(cluster);
    cluster->now += SECOND / 2;
}

/* How many statuses were written from `start` on, before the first of that object's. */
static size_t writes_before(const struct cluster *cluster, size_t start, const char *name)
{
    size_t count = 0;
    for (size_t i = start; i < cluster->journal.count; i++) {
        const struct journal_entry *entry = &cluster->journal.items[i];
        if (entry->verb != VERB_REPORT_TASK && entry->verb != VERB_REPORT_GROUP)
            continue;
        if (g_str_equal(entry->subject, name))
            return count;
        count++;
    }
    return SIZE_MAX;
}

SCENARIO(a_short_line_is_reworded_at_once_and_with_events)
{
    form_line(cluster, 40);
    cordon(cluster);
    run_for(cluster, SECOND / 4);
    assert_reason(cluster, "line", CONDITION_UNSCHEDULABLE, "unschedulable");
    assert_int_equal(cluster->events.count, 2 * 40);
}

SCENARIO(a_long_line_is_reworded_at_a_pace_and_with_few_events)
{
    form_line(cluster, 300);
    cordon(cluster);
    run_for(cluster, 5 * SECOND);
    assert_in_range(task_writes(cluster) - 300, 80, 150);
    run_for(cluster, 15 * SECOND);
    assert_reason(cluster, "line", CONDITION_UNSCHEDULABLE, "unschedulable");
    assert_int_equal(task_writes(cluster), 2 * 300);
    assert_in_range(cluster->events.count - 300, 50, 70);
}

SCENARIO(groups_share_the_pace_with_pods)
{
    ADD_NODES(cluster, "n", 2, "cpu=1");
    for (int i = 0; i < 100; i++)
        ADD_GANG(cluster, KEEP(&cluster->arena, atom_printf("gang%d", i)), 2, "cpu=2");
    settle(cluster);
    cordon(cluster);
    run_for(cluster, 5 * SECOND);
    size_t writes = task_writes(cluster) + cluster_count_writes(cluster, VERB_REPORT_GROUP);
    assert_in_range(writes - 300, 80, 150);
}

SCENARIO(news_passes_the_rewordings)
{
    ADD_GANG(cluster, "moved", 2, "cpu=2");
    form_line(cluster, 300);
    ADD_GANG(cluster, "last", 2, "cpu=2");
    settle(cluster);
    cordon(cluster);
    run_for(cluster, SECOND);

    ADD_GANG(cluster, "late", 2, "cpu=2");
    ADD_GANG(cluster, "small", 1, "cpu=1");
    ADD_GROUP(cluster, "last", .minimum = 3);
    run_for(cluster, SECOND / 2);
    assert_waits(cluster, "late", CONDITION_UNSCHEDULABLE);
    assert_non_null(cluster_group_status(cluster, "late")->waiting);
    assert_waits(cluster, "last", CONDITION_WAITING_FOR_MEMBERS);
    assert_int_equal(cluster_group_status(cluster, "last")->waiting->reason,
                     CONDITION_WAITING_FOR_MEMBERS);
    assert_phase(cluster, "small", PHASE_RUNNING);
    assert_non_null(cluster_pod(cluster, "small")->task->life->reported_grant);

    cluster_finish_pods(cluster, "small", POD_SUCCEEDED);
    run_for(cluster, SECOND / 2);
    assert_phase(cluster, "small", PHASE_SUCCEEDED);
}

SCENARIO(new_reasons_are_not_paced_however_many)
{
    form_line(cluster, 1100);
    cluster_delete(cluster, KIND_QUEUE, "team");
    run_for(cluster, SECOND / 2);
    assert_waits(cluster, "line", CONDITION_QUEUE_NOT_FOUND);
    assert_int_equal(cluster->events.count, 2 * 1100);
}

SCENARIO(a_first_reason_does_not_wait_for_changed_ones_on_either_side)
{
    ADD_QUEUE(cluster, "other");
    ADD_PODS(cluster, "more", 200, "cpu=2", .queue = "other");
    form_line(cluster, 200);
    size_t start = cluster->journal.count;
    cluster_delete(cluster, KIND_QUEUE, "team");
    decide_without_writing(cluster);
    ADD_POD(cluster, "late", "cpu=2");
    decide_without_writing(cluster);
    cluster_delete(cluster, KIND_QUEUE, "other");
    decide_without_writing(cluster);
    settle(cluster);
    assert_in_range(writes_before(cluster, start, "late"), 0, 3);
}

SCENARIO(neither_a_first_reason_nor_a_phase_waits_for_a_backlog_of_first_reasons)
{
    ADD_GANG(cluster, "done", 1, "cpu=1");
    form_line(cluster, 1);
    size_t start = cluster->journal.count;
    ADD_PODS(cluster, "backlog", 200, "cpu=2");
    decide_without_writing(cluster);
    ADD_POD(cluster, "late", "cpu=2");
    cluster_finish_pods(cluster, "done", POD_SUCCEEDED);
    decide_without_writing(cluster);
    settle(cluster);
    assert_in_range(writes_before(cluster, start, "late"), 0, 3);
    assert_in_range(writes_before(cluster, start, "done"), 0, 3);
    assert_in_range(writes_before(cluster, start, "backlog-0"), 0, 3);
}

int main(void)
{
    return run_scenarios();
}

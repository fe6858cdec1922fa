/* Queues take back their deserved from those that are above theirs. */
#include "support/scenario.h"

static void add_queues(struct cluster *cluster, const char *offers)
{
    ADD_NODE(cluster, "n", offers);
    ADD_QUEUE(cluster, "left");
    ADD_QUEUE(cluster, "right");
}

/* An elastic job in the queue "left", whose pods come back. */
static void add_hog(struct cluster *cluster, uint32_t count, const char *request)
{
    ADD_GANG(cluster, "hog", count, request, .minimum = 1, .queue = "left", .node = "n",
             .conduct.replacement = REPLACE_WHEN_GONE);
}

SCENARIO_WITH_RESTARTS(a_queue_takes_back_its_deserved_and_no_more)
{
    add_queues(cluster, "cpu=4");
    add_hog(cluster, 4, "cpu=1");
    ADD_GANG(cluster, "owed", 4, "cpu=1", .minimum = 1, .queue = "right");
    run_for(cluster, 10 * MINUTE);
    assert_bound(cluster, "owed", 2);
    assert_evicted(cluster, "hog-2 hog-3");
}

SCENARIO(reclaim_pays_no_heed_to_priority)
{
    add_queues(cluster, "cpu=2");
    ADD_PODS(cluster, "high", 2, "cpu=1", .queue = "left", .node = "n", .priority = 9);
    ADD_POD(cluster, "low", "cpu=1", .queue = "right");
    settle(cluster);
    assert_bound(cluster, "low", 1);
    assert_contains(cluster_events(cluster, "high"), "default/low");
}

SCENARIO(a_job_that_would_take_its_queue_above_its_deserved_reclaims_nothing)
{
    add_queues(cluster, "cpu=6");
    add_hog(cluster, 6, "cpu=1");
    ADD_GANG(cluster, "greedy", 4, "cpu=1", .queue = "right");
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(the_preemptor_must_end_within_its_deserved_in_every_resource_that_it_asks_for)
{
    add_queues(cluster, "cpu=4 nvidia.com/gpu=4");
    add_hog(cluster, 4, "cpu=1");
    ADD_GANG(cluster, "rival", 4, "cpu=1 nvidia.com/gpu=1", .queue = "left");
    ADD_POD(cluster, "wants-gpus", "cpu=1 nvidia.com/gpu=3", .queue = "right");
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(the_victim_must_be_above_its_deserved_in_a_resource_that_the_job_lacks)
{
    add_queues(cluster, "cpu=4 memory=8Gi");
    ADD_QUEUE(cluster, "fixed", .unreclaimable = true);
    ADD_POD(cluster, "much-memory", "cpu=1 memory=7Gi", .queue = "left", .node = "n");
    ADD_POD(cluster, "much-cpu", "cpu=3", .queue = "fixed", .node = "n");
    ADD_POD(cluster, "wants-memory", "memory=8Gi", .queue = "fixed");
    ADD_POD(cluster, "wants-cpu", "cpu=1 memory=1Gi", .queue = "right");
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(a_queue_loses_pods_only_while_it_is_above_its_deserved)
{
    add_queues(cluster, "cpu=9");
    ADD_QUEUE(cluster, "fixed", .unreclaimable = true);
    ADD_POD(cluster, "fixed", "cpu=5", .queue = "fixed", .node = "n");
    add_hog(cluster, 4, "cpu=1");
    ADD_GANG(cluster, "owed", 3, "cpu=1", .minimum = 1, .queue = "right");
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "hog-3");
}

SCENARIO(the_last_victim_may_take_its_queue_below_its_deserved)
{
    add_queues(cluster, "cpu=6");
    add_hog(cluster, 3, "cpu=2");
    ADD_GANG(cluster, "owed", 3, "cpu=1", .queue = "right");
    run_for(cluster, 30 * MINUTE);
    assert_bound(cluster, "owed", 3);
    assert_evicted(cluster, "hog-1 hog-2");
}

SCENARIO(shares_that_pods_cannot_meet_exactly_do_not_loop)
{
    add_queues(cluster, "cpu=11");
    add_hog(cluster, 5, "cpu=2");
    ADD_GANG(cluster, "owed", 5, "cpu=2", .minimum = 2, .queue = "right",
             .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, 60 * MINUTE);
    assert_bound(cluster, "owed", 2);
    assert_evicted(cluster, "hog-3 hog-4");
}

SCENARIO(a_job_that_never_preempts_does_not_reclaim_either)
{
    add_queues(cluster, "cpu=2");
    add_hog(cluster, 2, "cpu=1");
    ADD_POD(cluster, "polite", "cpu=1", .queue = "right", .never_preempts = true);
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(a_guarantee_takes_a_larger_whole_gang_only_after_a_wait_whatever_its_priority)
{
    add_queues(cluster, "cpu=4");
    ADD_QUEUE(cluster, "right", .guarantee = "cpu=1");
    ADD_GANG(cluster, "large", 4, "cpu=1", .queue = "left", .node = "n",
             .conduct.replacement = REPLACE_AT_ONCE);
    ADD_POD(cluster, "small", "cpu=1", .queue = "right", .priority = 1);
    run_for(cluster, 5 * MINUTE - SECOND);
    assert_evicted(cluster, "");
    assert_reason(cluster, "small", CONDITION_UNSCHEDULABLE, "has yet to wait --reclaim-grace");
    run_for(cluster, 5 * SECOND);
    assert_bound(cluster, "small", 1);
    run_for(cluster, 60 * MINUTE);
    assert_evicted(cluster, "large-0 large-1 large-2 large-3");
}

SCENARIO(weight_never_leaves_two_queues_further_short_than_they_were)
{
    add_queues(cluster, "cpu=4");
    ADD_GANG(cluster, "large", 4, "cpu=1", .queue = "left", .node = "n");
    ADD_POD(cluster, "small", "cpu=1", .queue = "right", .priority = 1);
    run_for(cluster, 72 * 60 * MINUTE);
    assert_evicted(cluster, "");
    assert_reason(cluster, "small", CONDITION_UNSCHEDULABLE, "would lose more of its share");
}

SCENARIO(a_whole_gang_that_is_no_larger_is_reclaimed_at_once)
{
    add_queues(cluster, "cpu=4");
    ADD_GANG(cluster, "old", 2, "cpu=1", .queue = "left", .node = "n", .age = MINUTE);
    ADD_GANG(cluster, "young", 2, "cpu=1", .queue = "left", .node = "n");
    ADD_GANG(cluster, "owed", 2, "cpu=1", .queue = "right");
    settle(cluster);
    assert_evicted(cluster, "young-0 young-1");
}

SCENARIO(siblings_reclaim_from_each_other_under_their_parents_capability)
{
    ADD_NODE(cluster, "n", "cpu=32");
    ADD_QUEUE(cluster, "division", .capability = "cpu=4");
    ADD_QUEUE(cluster, "left", .parent = "division");
    ADD_QUEUE(cluster, "right", .parent = "division");
    add_hog(cluster, 4, "cpu=1");
    ADD_GANG(cluster, "owed", 2, "cpu=1", .queue = "right");
    settle(cluster);
    assert_bound(cluster, "owed", 2);
    assert_bound(cluster, "hog", 2);
}

SCENARIO(a_job_may_need_both_reclaim_and_preemption)
{
    add_queues(cluster, "cpu=4");
    add_hog(cluster, 3, "cpu=1");
    ADD_POD(cluster, "low", "cpu=1", .queue = "right", .node = "n");
    ADD_GANG(cluster, "high", 2, "cpu=1", .queue = "right", .priority = 9);
    settle(cluster);
    assert_bound(cluster, "high", 2);
    assert_evicted(cluster, "hog-2 low");
}

SCENARIO(no_pod_is_preempted_only_for_the_sake_of_the_share)
{
    add_queues(cluster, "cpu=7");
    ADD_NODE(cluster, "small", "cpu=1");
    add_hog(cluster, 7, "cpu=1");
    ADD_POD(cluster, "low", "cpu=1", .queue = "right", .node = "small");
    ADD_POD(cluster, "high", "cpu=4", .queue = "right", .priority = 9);
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO(the_example_in_the_manual)
{
    ADD_NODES(cluster, "n", 4, "nvidia.com/gpu=8");
    ADD_QUEUE(cluster, "research", .weight = 3, .guarantee = "nvidia.com/gpu=8");
    ADD_QUEUE(cluster, "batch");
    ADD_GANG(cluster, "pretrain", 2, "nvidia.com/gpu=8", .queue = "batch");
    run_for(cluster, 240 * MINUTE);
    ADD_GANG(cluster, "sweep", 4, "nvidia.com/gpu=4", .queue = "batch", .minimum = 1);
    run_for(cluster, 20 * MINUTE);

    static const struct {
        millis wait;
        const char *evicted;
    } steps[] = {
        {0, "sweep-2 sweep-3"},
        {2 * 60 * MINUTE, "sweep-0 sweep-1 sweep-2 sweep-3"},
        {48 * 60 * MINUTE, "pretrain-0 pretrain-1 sweep-0 sweep-1 sweep-2 sweep-3"},
        {0, "pretrain-0 pretrain-1 sweep-0 sweep-1 sweep-2 sweep-3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        ADD_PODS(cluster, "job", 1, "nvidia.com/gpu=8", .queue = "research");
        run_for(cluster, MAX(steps[i].wait - MINUTE, 10 * SECOND));
        assert_bound(cluster, "job", i + !steps[i].wait);
        run_for(cluster, steps[i].wait ? 3 * MINUTE : 0);
        assert_bound(cluster, "job", i + 1);
        assert_evicted(cluster, steps[i].evicted);
    }
}

/* "large" would preempt "low", "owed" reclaim its CPU, and "low" reclaim the slot of "owed". */
SCENARIO(no_slot_is_reclaimed_beyond_the_queues_share_of_slots)
{
    ADD_QUEUE(cluster, "left", .weight = 2);
    ADD_QUEUE(cluster, "right");
    ADD_NODE(cluster, "n", "cpu=3 pods=2");
    ADD_GANG(cluster, "low", 2, "cpu=1", .minimum = 1, .queue = "left", .node = "n",
             .conduct.replacement = REPLACE_AT_ONCE);
    ADD_POD(cluster, "large", "cpu=2", .queue = "left", .priority = 1);
    ADD_POD(cluster, "owed", "cpu=1", .queue = "right", .priority = 2);
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "low-1");
    assert_bound(cluster, "large", 1);
}

/* "low" is too old to be reclaimed at once, but room that is only held is not. */
SCENARIO(a_job_that_keeps_losing_its_nominations_stops_preempting_beyond_its_share)
{
    ADD_NODES(cluster, "n", 5, "cpu=4");
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b", .weight = 99);
    for (int node = 0; node < 5; node++) {
        g_autofree char *name = g_strdup_printf("n-%d", node);
        ADD_PODS(cluster, "low", 1, "cpu=4", .queue = "a", .node = name, .age = 600 * MINUTE);
    }
    ADD_PODS(cluster, "rival", 5, "cpu=4", .queue = "b");
    ADD_POD(cluster, "high", "cpu=4", .queue = "a", .priority = 9);
    run_for(cluster, 4 * MINUTE);
    assert_bound(cluster, "high", 0);
    assert_int_equal(cluster_count_writes(cluster, VERB_EVICT), 3);
}

/* By the shares of the whole cluster "rival" may take "wide-3". But "narrow" would then reclaim by
 * the shares of that node, "wide" would preempt it, and "rival" would reclaim again. */
SCENARIO(a_share_of_the_whole_cluster_takes_no_room_that_would_be_reclaimed_at_once)
{
    const struct conduct replaced = {.replacement = REPLACE_AT_ONCE};
    ADD_NODE(cluster, "rare", "nvidia.com/gpu=4", .labels = "model=rare");
    ADD_NODE(cluster, "common", "nvidia.com/gpu=6");
    cluster->policy.reclaim_grace = 0;
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b");
    ADD_PODS(cluster, "wide", 3, "nvidia.com/gpu=2", .queue = "a", .node = "common", .priority = 9);
    ADD_PODS(cluster, "wide", 1, "nvidia.com/gpu=2", .queue = "a", .node = "rare", .priority = 9,
             .conduct = replaced);
    ADD_POD(cluster, "steady", "nvidia.com/gpu=2", .queue = "b", .node = "rare",
            .selector = "model=rare", .spec.opts_out = true);
    ADD_PODS(cluster, "narrow", 1, "nvidia.com/gpu=1", .queue = "a", .selector = "model=rare",
             .conduct = replaced);
    ADD_GANG(cluster, "rival", 2, "nvidia.com/gpu=1", .queue = "b", .selector = "model=rare",
             .conduct = replaced);
    run_for(cluster, 60 * MINUTE);
    assert_evicted(cluster, "");
}

int main(void)
{
    return run_scenarios();
}

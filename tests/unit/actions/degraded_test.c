/* Gangs that have lost a member: its room, and their release. */
#include "support/batch_jobs.h"
#include "support/scenario.h"

static void fail_a_member(struct cluster *cluster)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_GANG(cluster, "train", 2, "cpu=8");
    settle(cluster);
    struct pod *pod = cluster_pod(cluster, "train-1");
    struct task *draft = SHARE(pod->task);
    draft->phase = POD_FAILED;
    EDIT(draft->life)->ended = cluster->now;
    cluster_update_pod(cluster, pod, draft);
}

SCENARIO_WITH_RESTARTS(a_failed_members_room_waits_for_its_replacement)
{
    fail_a_member(cluster);
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, 45 * SECOND);
    assert_reason(cluster, "next", CONDITION_RESERVED, "replacement");
    ADD_PODS(cluster, "train", 1, "cpu=8", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 2);
    assert_waits(cluster, "next", CONDITION_UNSCHEDULABLE);
}

SCENARIO_WITH_RESTARTS(it_waits_no_longer_than_a_minute)
{
    fail_a_member(cluster);
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, MINUTE);
    assert_bound(cluster, "next", 1);
}

SCENARIO(of_two_such_gangs_the_one_in_the_way_is_named)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_NODES(cluster, "small", 4, "cpu=1", .labels = "size=small");
    ADD_GANG(cluster, "first", 2, "cpu=1", .selector = "size=small");
    ADD_GANG(cluster, "wide", 2, "cpu=8");
    ADD_GANG(cluster, "last", 2, "cpu=1", .selector = "size=small");
    settle(cluster);
    cluster_remove_pods(cluster, "first-1");
    cluster_remove_pods(cluster, "wide-1");
    cluster_remove_pods(cluster, "last-1");
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, 30 * SECOND);
    assert_reason(cluster, "next", CONDITION_RESERVED, "default/wide");
}

SCENARIO(its_quota_waits_too)
{
    ADD_QUEUE(cluster, "default", .capability = "cpu=16");
    fail_a_member(cluster);
    ADD_NODE(cluster, "spare", "cpu=8");
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, 45 * SECOND);
    assert_waits(cluster, "next", CONDITION_RESERVED);
}

SCENARIO(it_goes_with_the_gang_to_a_job_that_evicts_that)
{
    fail_a_member(cluster);
    ADD_GANG(cluster, "urgent", 2, "cpu=8", .priority = 9);
    run_for(cluster, 5 * SECOND);
    assert_bound(cluster, "urgent", 2);
}

SCENARIO(a_gang_that_is_deleted_holds_nothing_and_is_no_news)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_GANG(cluster, "train", 2, "cpu=8");
    ADD_POD(cluster, "next", "cpu=8");
    settle(cluster);
    cluster_remove_pods(cluster, "train-0");
    run_for(cluster, SECOND);
    cluster_remove_pods(cluster, "train-1");
    run_for(cluster, 5 * SECOND);
    assert_bound(cluster, "next", 1);
    assert_null(strstr(cluster_events(cluster, "train"), "Degraded"));
}

SCENARIO(a_lost_elastic_pod_holds_nothing)
{
    ADD_NODES(cluster, "n", 3, "cpu=8");
    ADD_GANG(cluster, "train", 3, "cpu=8", .minimum = 2);
    settle(cluster);
    ADD_POD(cluster, "next", "cpu=8");
    cluster_finish_pods(cluster, "train-2", POD_FAILED);
    settle(cluster);
    assert_bound(cluster, "next", 1);
}

/* Returns once the replacement of one of the gang's two pods waits. */
static void lose_a_node(struct cluster *cluster, struct job_recipe recipe)
{
    ADD_NODES(cluster, "a", 2, "cpu=8", .labels = "block=a");
    recipe.name = "train";
    recipe.count = 2;
    recipe.request = "cpu=8";
    recipe.conduct.replacement = REPLACE_AT_ONCE;
    cluster_add_gang(cluster, &recipe);
    settle(cluster);
    cluster_delete(cluster, KIND_NODE, cluster_pod(cluster, "train-1")->task->node);
    cluster_remove_pods(cluster, "train-1");
    settle(cluster);
}

SCENARIO_WITH_RESTARTS(a_gang_that_cannot_be_mended_stays_until_its_room_is_wanted)
{
    lose_a_node(cluster, (struct job_recipe){0});
    ADD_POD(cluster, "too-large", "cpu=9");
    run_for(cluster, 60 * MINUTE);
    assert_bound(cluster, "train", 1);
    assert_contains(cluster_events(cluster, "train"), "Degraded: the gang was whole");

    ADD_POD(cluster, "next", "cpu=8", .never_preempts = true);
    run_for(cluster, 16 * MINUTE);
    assert_bound(cluster, "next", 1);
    assert_deleted(cluster, "train-0");
}

SCENARIO(it_is_not_released_before_the_timeout)
{
    lose_a_node(cluster, (struct job_recipe){0});
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, 14 * MINUTE);
    assert_bound(cluster, "next", 0);
    run_for(cluster, 70 * SECOND);
    assert_bound(cluster, "next", 1);
    assert_contains(cluster_events(cluster, "train-0"), "for job default/next");
    assert_int_equal(cluster_group_status(cluster, "train")->releases, 1);
}

SCENARIO(it_is_released_before_a_sound_job_is_preempted)
{
    lose_a_node(cluster, (struct job_recipe){.priority = 9});
    ADD_NODE(cluster, "other", "cpu=4");
    ADD_POD(cluster, "low", "cpu=4");
    run_for(cluster, 16 * MINUTE);
    ADD_POD(cluster, "next", "cpu=4", .priority = 5);
    settle(cluster);
    assert_bound(cluster, "next", 1);
    assert_bound(cluster, "low", 1);
}

SCENARIO(it_starts_again_at_once_in_a_block_that_holds_it)
{
    lose_a_node(cluster, (struct job_recipe){.required_topology = "block"});
    ADD_NODES(cluster, "b", 2, "cpu=8", .labels = "block=b");
    run_for(cluster, 14 * MINUTE);
    assert_placement(cluster, "train", "a-0 -");
    run_for(cluster, 70 * SECOND);
    assert_bound_on(cluster, "train", "b-0", 1);
    assert_bound_on(cluster, "train", "b-1", 1);
}

SCENARIO(it_is_not_released_for_a_start_that_it_may_not_make)
{
    lose_a_node(cluster, (struct job_recipe){.required_topology = "block", .spec.max_attempts = 1});
    ADD_NODES(cluster, "b", 2, "cpu=8", .labels = "block=b");
    run_for(cluster, 60 * MINUTE);
    assert_deleted(cluster, "");
}

SCENARIO(a_protected_gang_is_not_released)
{
    ADD_PRIORITY_CLASS(cluster, "keep", .unevictable = true);
    lose_a_node(cluster, (struct job_recipe){.priority_class = "keep"});
    ADD_POD(cluster, "next", "cpu=8");
    run_for(cluster, 60 * MINUTE);
    assert_deleted(cluster, "");
}

SCENARIO(a_job_is_not_failed_by_its_release)
{
    ADD_NODES(cluster, "n", 9, "cpu=1");
    struct batch_job *job = ADD_JOB(cluster, "train", 9, "cpu=1", .minimum = 9);
    settle(cluster);
    cluster_delete(cluster, KIND_NODE, cluster_pod(cluster, "train-0")->task->node);
    cluster_remove_pods(cluster, "train-0");
    ADD_POD(cluster, "next", "cpu=1");
    run_for(cluster, 16 * MINUTE);
    assert_bound(cluster, "next", 1);
    assert_int_equal(job->owner.failed, 1);
}

SCENARIO(its_reservation_is_not_for_its_own_node)
{
    lose_a_node(cluster, (struct job_recipe){0});
    run_for(cluster, 6 * MINUTE);
    assert_null(strstr(cluster_pod(cluster, "train-2")->task->reported->message, "reserved"));

    ADD_POD(cluster, "busy", "cpu=8", .node = "z", .priority = 9);
    ADD_NODE(cluster, "z", "cpu=8");
    settle(cluster);
    SHARED_AUTO const struct job_view *jobs = cache_jobs(cluster->cache);
    SHARED_AUTO atom id = atom_new("group/default/train");
    assert_string_equal(job_reserved_nodes(jobdb_find(jobs, id))[0], "z");
}

int main(void)
{
    return run_scenarios();
}

/* Shares, guarantees and limits by pool of nodes. */
#include "support/rules.h"
#include "support/scenario.h"

#define GPU "nvidia.com/gpu"

static void add_pool(struct cluster *cluster, const char *name, uint32_t nodes)
{
    ADD_NODES(cluster, name, nodes, "cpu=64 " GPU "=8",
              .labels = KEEP(&cluster->arena, atom_printf("pool=%s", name)));
}

static size_t bound_in(const struct cluster *cluster, const char *job, const char *pool)
{
    size_t count = 0;
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        count += pod_is_called(*pod, job) && pod_is_active(*pod) &&
                 g_str_has_prefix((*pod)->task->node, pool);
    return count;
}

static const struct pool_status *status_in(const struct cluster *cluster, const char *queue,
                                           const char *pool)
{
    FOR_EACH (status, cluster_queue_status(cluster, queue)->pools)
        if (g_str_equal(status->name, pool))
            return status;
    static const struct pool_status none;
    return &none;
}

SCENARIO_WITH_RESTARTS(a_job_that_names_no_pool_escapes_no_limit)
{
    add_pool(cluster, "h100", 2);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "students", .pools = {{"h100", .capability = GPU "=4"}});
    ADD_PODS(cluster, "class", 6, GPU "=4", .queue = "students");
    settle(cluster);
    assert_int_equal(bound_in(cluster, "class", "h100"), 1);
    assert_int_equal(bound_in(cluster, "class", "l4"), 2);
    assert_reason(cluster, "class", CONDITION_QUEUE_LIMIT, "capability of 4 in pool \"h100\"");
    assert_resources(cluster, status_in(cluster, "students", "h100")->allocated, GPU "=4");
    assert_resources(cluster, status_in(cluster, "students", "l4")->allocated, GPU "=8");
}

SCENARIO(a_parents_limit_in_a_pool_binds_its_children)
{
    add_pool(cluster, "h100", 2);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "science", .pools = {{"h100", .capability = GPU "=8"}});
    ADD_QUEUE(cluster, "a", .parent = "science");
    ADD_QUEUE(cluster, "b", .parent = "science");
    ADD_PODS(cluster, "a", 8, GPU "=1", .queue = "a", .selector = "pool=h100");
    settle(cluster);
    ADD_PODS(cluster, "b", 8, GPU "=1", .queue = "b", .selector = "pool=h100");
    settle(cluster);
    assert_bound(cluster, "a", 4);
    assert_bound(cluster, "b", 4);
}

SCENARIO_WITH_RESTARTS(a_guarantee_in_a_pool_takes_only_from_that_pool)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=8"}});
    ADD_QUEUE(cluster, "heavy", .weight = 100);
    ADD_PODS(cluster, "old", 2, GPU "=8", .queue = "heavy");
    run_for(cluster, 60 * MINUTE);
    ADD_PODS(cluster, "new", 2, GPU "=8", .queue = "research");
    settle(cluster);
    assert_placement(cluster, "new", "h100-0 -");
    assert_int_equal(bound_in(cluster, "old", "l4"), 1);
}

SCENARIO(a_guarantee_in_a_pool_shields_only_there)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=8"}});
    ADD_QUEUE(cluster, "other", .guarantee = GPU "=16");
    ADD_PODS(cluster, "old", 2, GPU "=8", .queue = "research");
    settle(cluster);
    ADD_PODS(cluster, "new", 2, GPU "=8", .queue = "other");
    run_for(cluster, 60 * MINUTE);
    assert_placement(cluster, "old", "h100-0");
    assert_placement(cluster, "new", "l4-0 -");
}

SCENARIO(a_guarantee_in_all_yields_to_one_in_the_pool)
{
    add_pool(cluster, "h100", 1);
    ADD_QUEUE(cluster, "any", .guarantee = GPU "=8");
    ADD_POD(cluster, "flexible", GPU "=8", .queue = "any", .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=8"}});
    ADD_POD(cluster, "typed", GPU "=8", .queue = "research", .selector = "pool=h100");
    settle(cluster);
    assert_placement(cluster, "typed", "h100-0");
    assert_placement(cluster, "flexible", "l4-0");
}

SCENARIO(a_job_goes_to_its_own_guarantee_and_keeps_out_of_others)
{
    add_pool(cluster, "a100", 1);
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "away", .pools = {{"a100", .guarantee = GPU "=8"}});
    ADD_QUEUE(cluster, "team", .pools = {{"l4", .guarantee = GPU "=4"}});
    ADD_PODS(cluster, "job", 3, GPU "=4", .queue = "team");
    settle(cluster);
    assert_int_equal(bound_in(cluster, "job-0", "l4"), 1);
    assert_int_equal(bound_in(cluster, "job", "a100"), 0);
}

SCENARIO(unreclaimable_work_stays_out_of_a_guarantee_in_a_pool)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=6"}});
    ADD_QUEUE(cluster, "serving", .unreclaimable = true);
    ADD_PODS(cluster, "web", 8, GPU "=2", .queue = "serving");
    ADD_POD(cluster, "hog", "cpu=40", .queue = "serving", .selector = "pool=h100");
    settle(cluster);
    assert_int_equal(bound_in(cluster, "web", "h100"), 1);
    assert_reason(cluster, "web", CONDITION_QUEUE_LIMIT, "in pool \"h100\"");
    assert_waits(cluster, "hog", CONDITION_QUEUE_LIMIT);
}

SCENARIO(nominated_pods_do_not_use_a_pools_allowance_twice)
{
    add_pool(cluster, "a100", 1);
    add_pool(cluster, "h100", 2);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=8"}});
    ADD_QUEUE(cluster, "serving", .unreclaimable = true,
              .pools = {{"a100", .guarantee = GPU "=8"}});
    ADD_POD(cluster, "slow", GPU "=8", .queue = "serving", .node = "a100-0",
            .conduct.grace = MINUTE);
    ADD_POD(cluster, "quick", GPU "=8", .queue = "serving", .node = "h100-0");
    ADD_POD(cluster, "study", GPU "=8", .queue = "research", .node = "h100-1");
    ADD_GANG(cluster, "web", 2, GPU "=8", .queue = "serving", .priority = 10);
    settle(cluster);
    assert_nominations(cluster, "web", "a100-0 h100-0");
    cluster_finish_pods(cluster, "study", POD_SUCCEEDED);
    run_for(cluster, 5 * MINUTE);
    assert_int_equal(bound_in(cluster, "web", "a100"), 1);
    assert_int_equal(bound_in(cluster, "web", "h100"), 1);
}

SCENARIO(each_pool_is_divided_by_its_own_weights)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "a", .pools = {{"h100", .weight = 3}});
    ADD_QUEUE(cluster, "b");
    const char *const queues[] = {"a", "b"};
    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        ADD_PODS(cluster, queues[i], 8, GPU "=1", .queue = queues[i], .selector = "pool=h100");
        ADD_PODS(cluster, queues[i], 8, GPU "=1", .queue = queues[i], .selector = "pool=l4");
    }
    settle(cluster);
    assert_int_equal(bound_in(cluster, "a", "h100"), 6);
    assert_int_equal(bound_in(cluster, "a", "l4"), 4);
    assert_resources(cluster, status_in(cluster, "a", "h100")->deserved, GPU "=6");
    assert_resources(cluster, status_in(cluster, "b", "l4")->deserved, GPU "=4");
}

SCENARIO(jobs_that_name_no_pool_get_the_sum_of_their_shares)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "a", .pools = {{"h100", .weight = 3}});
    ADD_QUEUE(cluster, "b");
    ADD_PODS(cluster, "a", 16, GPU "=1", .queue = "a");
    ADD_PODS(cluster, "b", 16, GPU "=1", .queue = "b");
    settle(cluster);
    assert_bound(cluster, "a", 10);
    assert_bound(cluster, "b", 6);
}

SCENARIO(a_weight_in_one_pool_reclaims_nothing_where_the_queue_scavenges)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "guest", .weight = 9, .pools = {{"h100", .scavenges = true}});
    ADD_QUEUE(cluster, "owner");
    ADD_PRIORITY_CLASS(cluster, "service", .unevictable = true);
    ADD_POD(cluster, "stays", GPU "=8", .queue = "owner", .node = "l4-0",
            .priority_class = "service");
    ADD_PODS(cluster, "own", 2, GPU "=4", .queue = "owner", .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    ADD_POD(cluster, "visit", GPU "=4", .queue = "guest", .conduct.replacement = REPLACE_AT_ONCE);
    run_for(cluster, 10 * MINUTE);
    assert_evicted(cluster, "");
}

SCENARIO(like_members_keep_to_one_pool)
{
    add_pool(cluster, "a100", 1);
    add_pool(cluster, "h100", 3);
    add_pool(cluster, "l4", 2);
    ADD_NODE(cluster, "cpu", "cpu=8");
    ADD_GROUP(cluster, "ray", .minimum = 4);
    ADD_POD(cluster, "head", "cpu=4", .group = "ray");
    ADD_PODS(cluster, "worker", 3, GPU "=8", .group = "ray");
    settle(cluster);
    assert_placement(cluster, "head", "cpu");
    assert_int_equal(bound_in(cluster, "worker", "h100"), 3);
}

SCENARIO(elastic_members_count_in_the_choice_of_a_pool)
{
    add_pool(cluster, "a100", 1);
    add_pool(cluster, "b200", 1);
    add_pool(cluster, "h100", 3);
    ADD_GANG(cluster, "job", 2, GPU "=8", .minimum = 1);
    settle(cluster);
    ADD_PODS(cluster, "job", 1, GPU "=8", .group = "job");
    settle(cluster);
    assert_int_equal(bound_in(cluster, "job", "h100"), 3);
}

SCENARIO(elastic_members_that_keep_apart_choose_a_pool_with_enough_nodes)
{
    add_pool(cluster, "a100", 2);
    add_pool(cluster, "h100", 3);
    ADD_GANG(cluster, "job", 3, GPU "=1", .minimum = 1, .labels = "app=a",
             .shape = RULES(cluster, APART(HOSTNAME, "app=a")));
    settle(cluster);
    assert_int_equal(bound_in(cluster, "job", "h100"), 3);
}

SCENARIO(elastic_members_start_where_most_of_them_are_allowed)
{
    add_pool(cluster, "a100", 3);
    add_pool(cluster, "h100", 4);
    ADD_QUEUE(cluster, "team", .capability = GPU "=24",
              .pools = {{"h100", .capability = GPU "=8"}});
    ADD_GANG(cluster, "job", 4, GPU "=8", .minimum = 1, .queue = "team");
    settle(cluster);
    assert_int_equal(bound_in(cluster, "job", "a100"), 3);
}

SCENARIO(a_gang_spans_pools_if_none_holds_it)
{
    add_pool(cluster, "a100", 2);
    add_pool(cluster, "h100", 2);
    ADD_GANG(cluster, "job", 3, GPU "=8");
    settle(cluster);
    assert_bound(cluster, "job", 3);
}

SCENARIO(victims_are_taken_from_one_pool)
{
    add_pool(cluster, "a100", 2);
    add_pool(cluster, "h100", 2);
    const char *const nodes[] = {"a100-0", "h100-0", "a100-1", "h100-1"};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        ADD_PODS(cluster, "low", 1, GPU "=8", .node = nodes[i], .age = (millis)(i + 1) * MINUTE);
    ADD_GANG(cluster, "urgent", 2, GPU "=8", .priority = 10);
    settle(cluster);
    assert_int_equal(bound_in(cluster, "urgent", "a100"), 2);
}

SCENARIO(a_job_preempts_under_its_limit_in_a_pool)
{
    add_pool(cluster, "h100", 3);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team", .pools = {{"h100", .capability = GPU "=8"}});
    ADD_PODS(cluster, "low", 1, GPU "=4", .queue = "team", .node = "h100-0");
    ADD_PODS(cluster, "low", 1, GPU "=4", .queue = "team", .node = "h100-1");
    ADD_PODS(cluster, "low", 1, GPU "=4", .queue = "team", .node = "l4-0");
    ADD_POD(cluster, "urgent", GPU "=8", .queue = "team", .priority = 10, .selector = "pool=h100");
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_evicted(cluster, "low-0 low-1");
}

SCENARIO(a_large_job_gets_a_reservation_in_a_pools_limit)
{
    add_pool(cluster, "h100", 4);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team", .pools = {{"h100", .capability = GPU "=8"}});
    ADD_POD(cluster, "first", GPU "=4", .queue = "team", .selector = "pool=h100");
    settle(cluster);
    ADD_POD(cluster, "large", GPU "=8", .queue = "team", .selector = "pool=h100");
    run_for(cluster, 6 * MINUTE);
    ADD_POD(cluster, "small", GPU "=4", .queue = "team", .selector = "pool=h100");
    ADD_POD(cluster, "elsewhere", GPU "=4", .queue = "team", .selector = "pool=l4");
    settle(cluster);
    assert_waits(cluster, "small", CONDITION_RESERVED);
    assert_bound(cluster, "elsewhere", 1);
    cluster_finish_pods(cluster, "first", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "large", 1);
}

SCENARIO(a_share_of_the_whole_cluster_does_not_override_a_pools_terms)
{
    add_pool(cluster, "h100", 2);
    add_pool(cluster, "l4", 2);
    ADD_QUEUE(cluster, "research", .pools = {{"h100", .guarantee = GPU "=12"}});
    ADD_QUEUE(cluster, "students");
    ADD_PODS(cluster, "class", 8, GPU "=4", .queue = "students",
             .conduct.replacement = REPLACE_AT_ONCE);
    settle(cluster);
    ADD_PODS(cluster, "train", 4, GPU "=4", .queue = "research", .selector = "pool=h100");
    run_for(cluster, MINUTE);
    assert_int_equal(bound_in(cluster, "train", "h100"), 3);
    assert_int_equal(bound_in(cluster, "class", "h100"), 1);
}

SCENARIO(a_pod_above_the_limit_of_each_pool_reserves_nothing)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team",
              .pools = {{"h100", .capability = GPU "=4"}, {"l4", .capability = GPU "=4"}});
    ADD_POD(cluster, "first", GPU "=2", .queue = "team", .selector = "pool=h100");
    ADD_POD(cluster, "large", GPU "=8", .queue = "team");
    run_for(cluster, 6 * MINUTE);
    ADD_PODS(cluster, "small", 3, GPU "=2", .queue = "team");
    settle(cluster);
    assert_bound(cluster, "small", 3);
    assert_waits(cluster, "large", CONDITION_QUEUE_LIMIT);
    assert_resources(cluster, cluster_queue_status(cluster, "team")->deserved, GPU "=8");
}

SCENARIO(a_pod_above_the_limit_of_each_pool_is_no_demand)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team",
              .pools = {{"h100", .capability = GPU "=4"}, {"l4", .capability = GPU "=4"}});
    ADD_POD(cluster, "large", GPU "=8", .queue = "team");
    settle(cluster);
    assert_null(cluster_queue_status(cluster, "team")->deserved);
}

SCENARIO(an_autoscaler_buys_no_more_than_a_pools_limit)
{
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team", .pools = {{"h100", .capability = GPU "=8"}});
    ADD_PODS(cluster, "job", 2, GPU "=8", .queue = "team", .selector = "pool=h100");
    settle(cluster);
    assert_waits(cluster, "job-0", CONDITION_UNSCHEDULABLE);
    assert_reason(cluster, "job-1", CONDITION_QUEUE_LIMIT, "in pool \"h100\"");
    assert_string_equal(cluster_queue_status(cluster, "team")->problem,
                        "no node is in its pool \"h100\"");
}

SCENARIO(a_limit_in_a_pool_is_named_though_a_like_gang_lacked_room)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "free");
    ADD_QUEUE(cluster, "team", .pools = {{"h100", .capability = GPU "=0"}});
    ADD_GANG(cluster, "first", 3, GPU "=8", .queue = "free", .age = SECOND);
    ADD_GANG(cluster, "second", 3, GPU "=8", .queue = "team");
    settle(cluster);
    assert_waits(cluster, "first", CONDITION_UNSCHEDULABLE);
    assert_waits(cluster, "second", CONDITION_QUEUE_LIMIT);
}

SCENARIO(a_limit_in_a_pool_is_named_though_the_room_is_reserved)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "free");
    ADD_QUEUE(cluster, "team", .pools = {{"h100", .capability = GPU "=0"}});
    ADD_POD(cluster, "running", GPU "=8", .queue = "team", .node = "l4-0");
    ADD_GANG(cluster, "first", 2, GPU "=8", .queue = "free", .age = 10 * MINUTE);
    settle(cluster);
    ADD_GANG(cluster, "second", 2, GPU "=8", .queue = "team");
    settle(cluster);
    assert_waits(cluster, "second", CONDITION_QUEUE_LIMIT);
}

SCENARIO(pods_follow_their_node_into_another_pool)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_QUEUE(cluster, "team");
    ADD_POD(cluster, "job", GPU "=8", .queue = "team", .selector = "pool=l4");
    settle(cluster);
    ADD_NODE(cluster, "l4-0", "cpu=64 " GPU "=8", .labels = "pool=t4");
    settle(cluster);
    assert_null(status_in(cluster, "team", "l4")->allocated);
    assert_resources(cluster, status_in(cluster, "team", "t4")->allocated, GPU "=8");
}

SCENARIO(resource_seconds_are_counted_by_pool)
{
    add_pool(cluster, "h100", 1);
    add_pool(cluster, "l4", 1);
    ADD_POD(cluster, "job", GPU "=4", .selector = "pool=l4", .conduct.runtime = 100 * SECOND);
    run_for(cluster, 10 * MINUTE);
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    assert_int_equal(figures.spent.count, 1);
    assert_string_equal(figures.spent.items->key, "l4");
    assert_in_range(figures.spent.items->sum->value, 4000 * 99 * SECOND, 4000 * 100 * SECOND);
    arena_clear(&figures.arena);
}

int main(void)
{
    return run_scenarios();
}

/* kube-batch's own test cases, retold. They run under its example configuration, and those that
 * evict nobody under its default one too. A comment marks each outcome that differs on purpose. */
#include "support/rules.h"
#include "support/scenario.h"

#define LAST_TIER "plugins: [name: drf, name: predicates, name: proportion, name: nodeorder]"

static const char default_tiers[] =
    "{actions: 'allocate, backfill', tiers: [plugins: [name: priority, name: gang], " LAST_TIER
    "]}";
static const char example_tiers[] =
    "{actions: 'reclaim, allocate, backfill, preempt', "
    "tiers: [plugins: [name: priority, name: gang, name: conformance], " LAST_TIER "]}";

enum {
    SLOTS = 12,
    LOW = 1,
    HIGH = 100
};

static void set_up(struct cluster *cluster, const char *tiers)
{
    cluster_configure(cluster, tiers);
    ADD_NODES(cluster, "n", 3, "cpu=4 memory=8Gi");
}

#define CASE_UNDER(tiers, name)    \
    SCENARIO(name##_under_##tiers) \
    {                              \
        set_up(cluster, tiers);    \
        name(cluster);             \
    }

#define EXAMPLE_CASE(name)                     \
    static void name(struct cluster *cluster); \
    CASE_UNDER(example_tiers, name)            \
    static void name(struct cluster *cluster)

#define CASE(name)                             \
    static void name(struct cluster *cluster); \
    CASE_UNDER(default_tiers, name)            \
    CASE_UNDER(example_tiers, name)            \
    static void name(struct cluster *cluster)

/* Another scheduler's pods take that many slots, from the first node on. */
static void add_replicas(struct cluster *cluster, uint32_t count)
{
    static const char *const nodes[] = {"n-0", "n-1", "n-2"};
    for (uint32_t i = 0; i < count; i++)
        ADD_PODS(cluster, "replica", 1, "cpu=1", .foreign = true, .node = nodes[i / 4]);
}

CASE(a_job_is_scheduled)
{
    ADD_GANG(cluster, "job", SLOTS, "cpu=1", .minimum = 2);
    settle(cluster);
    assert_bound(cluster, "job", SLOTS);
}

CASE(short_jobs_all_finish)
{
    static const char *const jobs[] = {"a", "b", "c"};
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        ADD_GANG(cluster, jobs[i], SLOTS, "cpu=1", .minimum = 2, .conduct.runtime = 10 * SECOND);
    run_for(cluster, MINUTE);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        assert_int_equal(cluster_group_status(cluster, jobs[i])->succeeded, SLOTS);
}

CASE(a_gang_waits_for_a_replica_set)
{
    add_replicas(cluster, SLOTS / 2 + 1);
    ADD_GANG(cluster, "job", SLOTS / 2 + 1, "cpu=1");
    settle(cluster);
    assert_waits(cluster, "job", CONDITION_UNSCHEDULABLE);
    assert_contains(cluster_events(cluster, "job"), "Unschedulable: ");
    cluster_delete_pods(cluster, "replica");
    settle(cluster);
    assert_bound(cluster, "job", SLOTS / 2 + 1);
}

CASE(a_second_full_gang_waits_and_evicts_nobody)
{
    ADD_GANG(cluster, "first", SLOTS, "cpu=1");
    settle(cluster);
    ADD_GANG(cluster, "second", SLOTS, "cpu=1");
    settle(cluster);
    assert_waits(cluster, "second", CONDITION_UNSCHEDULABLE);
    assert_bound(cluster, "first", SLOTS);
}

/* kube-batch asks for half each, which it passes through. Priority is strict here. */
EXAMPLE_CASE(a_higher_priority_preempts)
{
    ADD_GANG(cluster, "low", SLOTS, "cpu=1", .minimum = 1, .priority = LOW);
    settle(cluster);
    ADD_GANG(cluster, "high", SLOTS, "cpu=1", .minimum = 1, .priority = HIGH);
    settle(cluster);
    assert_bound(cluster, "high", SLOTS);
}

EXAMPLE_CASE(equals_get_half_each)
{
    ADD_GANG(cluster, "first", SLOTS, "cpu=1", .minimum = 1);
    settle(cluster);
    ADD_GANG(cluster, "second", SLOTS, "cpu=1", .minimum = 1);
    settle(cluster);
    assert_bound(cluster, "first", SLOTS / 2);
    assert_bound(cluster, "second", SLOTS / 2);
}

EXAMPLE_CASE(three_equals_get_a_third_each)
{
    ADD_GANG(cluster, "first", SLOTS, "cpu=1", .minimum = 1);
    settle(cluster);
    ADD_GANG(cluster, "second", SLOTS, "cpu=1", .minimum = 1);
    ADD_GANG(cluster, "third", SLOTS, "cpu=1", .minimum = 1);
    settle(cluster);
    assert_bound(cluster, "first", SLOTS / 3);
    assert_bound(cluster, "second", SLOTS / 3);
    assert_bound(cluster, "third", SLOTS / 3);
}

CASE(best_effort_pods_are_members)
{
    ADD_GROUP(cluster, "job", .minimum = SLOTS + 2);
    ADD_PODS(cluster, "sized", SLOTS, "cpu=1", .group = "job");
    ADD_PODS(cluster, "unsized", SLOTS / 2, NULL, .group = "job");
    ADD_POD(cluster, "lone", NULL);
    settle(cluster);
    assert_bound(cluster, NULL, SLOTS + SLOTS / 2 + 1);
}

CASE(the_pod_of_higher_priority_goes_first)
{
    add_replicas(cluster, SLOTS / 2);
    ADD_GROUP(cluster, "job", .minimum = SLOTS / 2);
    ADD_PODS(cluster, "worker", SLOTS, "cpu=1", .group = "job", .priority = LOW);
    ADD_POD(cluster, "master", "cpu=1", .group = "job", .priority = HIGH, .first_rank = SLOTS);
    settle(cluster);
    assert_bound(cluster, "master", 1);
    assert_bound(cluster, "worker", SLOTS / 2 - 1);
}

CASE(a_pod_that_does_not_fit_does_not_stop_a_smaller_one)
{
    add_replicas(cluster, SLOTS - 1);
    ADD_GROUP(cluster, "job", .minimum = 1);
    ADD_POD(cluster, "large", "cpu=1500m", .group = "job", .priority = HIGH);
    ADD_POD(cluster, "small", "cpu=500m", .group = "job", .priority = LOW);
    settle(cluster);
    assert_placement(cluster, "job", "- n-2");
}

CASE(the_job_of_higher_priority_goes_first)
{
    add_replicas(cluster, SLOTS);
    ADD_GANG(cluster, "low", SLOTS, "cpu=1", .minimum = SLOTS / 2 + 1, .priority = LOW);
    settle(cluster);
    ADD_GANG(cluster, "high", SLOTS, "cpu=1", .minimum = SLOTS / 2 + 1, .priority = HIGH);
    cluster_delete_pods(cluster, "replica");
    settle(cluster);
    assert_bound(cluster, "high", SLOTS);
}

CASE(a_queue_may_use_what_another_does_not)
{
    ADD_QUEUE(cluster, "q1");
    ADD_QUEUE(cluster, "q2");
    ADD_GANG(cluster, "first", 1, "cpu=500m", .queue = "q2");
    settle(cluster);
    ADD_GROUP(cluster, "second", .minimum = 33, .queue = "q1");
    ADD_PODS(cluster, "cpu", 22, "cpu=500m", .group = "second");
    ADD_PODS(cluster, "memory", 11, "memory=1Gi", .group = "second");
    settle(cluster);
    ADD_GANG(cluster, "third", 1, "cpu=500m", .queue = "q1");
    settle(cluster);
    assert_bound(cluster, NULL, 35);
}

EXAMPLE_CASE(a_second_queue_reclaims_half)
{
    ADD_QUEUE(cluster, "q1");
    ADD_QUEUE(cluster, "q2");
    ADD_GANG(cluster, "first", SLOTS, "cpu=1", .minimum = 1, .queue = "q1");
    settle(cluster);
    ADD_GANG(cluster, "second", SLOTS, "cpu=1", .minimum = 1, .queue = "q2");
    settle(cluster);
    assert_bound(cluster, "first", SLOTS / 2);
    assert_bound(cluster, "second", SLOTS / 2);
}

CASE(node_affinity_by_name_holds)
{
    struct arena *arena = &cluster->arena;
    struct requirement by_name = {.values = atoms_from(arena, "n-1"), .match = MATCH_NAME_IN};
    struct selector selector = {.requirements = KEEP(arena, INTERN(&by_name))};
    struct node_term term = {.selector = KEEP(arena, INTERN(&selector))};
    struct node_rules rules = {.required = KEEP(arena, INTERN(&term))};
    ADD_GANG(cluster, "job", 1, "cpu=1", .shape = &(struct shape){.node_rules = &rules});
    settle(cluster);
    assert_placement(cluster, "job", "n-1");
}

CASE(a_host_port_is_used_once_on_each_node)
{
    ADD_GANG(cluster, "job", 6, "cpu=1", .minimum = 3, .ports = "28080/TCP");
    settle(cluster);
    assert_placement(cluster, "job", "n-0 n-1 n-2 - - -");
}

CASE(a_job_waits_until_a_taint_is_removed)
{
    ADD_NODES(cluster, "n", 3, "cpu=4", .taints = "test=taint");
    ADD_GANG(cluster, "job", 1, "cpu=1");
    settle(cluster);
    assert_waits(cluster, "job", CONDITION_UNSCHEDULABLE);
    ADD_NODES(cluster, "n", 3, "cpu=4");
    settle(cluster);
    assert_bound(cluster, "job", 1);
}

CASE(a_gang_that_attracts_itself_shares_one_node)
{
    add_replicas(cluster, 1);
    ADD_GANG(cluster, "job", SLOTS / 3, "cpu=1", .labels = "app=job",
             .shape = RULES(cluster, NEAR(HOSTNAME, "app=job")));
    settle(cluster);
    assert_placement(cluster, "job", "n-1 n-1 n-1 n-1");
}

CASE(a_preferred_node_is_taken)
{
    struct arena *arena = &cluster->arena;
    struct node_term term = {.selector = selector_from(arena, HOSTNAME "=n-2"), .weight = 100};
    struct node_rules rules = {.preferred = KEEP(arena, INTERN(&term))};
    ADD_GANG(cluster, "job", 1, "cpu=1", .shape = &(struct shape){.node_rules = &rules});
    settle(cluster);
    assert_placement(cluster, "job", "n-2");
}

CASE(a_pod_joins_the_one_that_it_prefers)
{
    ADD_POD(cluster, "first", "cpu=500m", .labels = "app=first", .node = "n-1");
    ADD_GANG(cluster, "second", 1, "cpu=500m",
             .shape = RULES(cluster, NEAR(HOSTNAME, "app=first", .weight = 100)));
    settle(cluster);
    assert_placement(cluster, "second", "n-1");
}

CASE(the_least_requested_node_is_taken)
{
    ADD_PODS(cluster, "pinned", 3, "cpu=500m", .node = "n-0");
    ADD_PODS(cluster, "pinned", 3, "cpu=500m", .node = "n-1");
    ADD_GANG(cluster, "job", 1, "cpu=1");
    settle(cluster);
    assert_placement(cluster, "job", "n-2");
}

CASE(a_dense_gang_starts)
{
    ADD_GANG(cluster, "job", 100, "cpu=2m");
    settle(cluster);
    assert_bound(cluster, "job", 100);
}

SCENARIO(the_default_configuration_evicts_nobody)
{
    set_up(cluster, default_tiers);
    ADD_QUEUE(cluster, "q2");
    ADD_GANG(cluster, "low", SLOTS, "cpu=1", .minimum = 1, .priority = LOW);
    settle(cluster);
    ADD_POD(cluster, "high", "cpu=1", .priority = HIGH);
    ADD_POD(cluster, "owed", "cpu=1", .queue = "q2");
    settle(cluster);
    assert_bound(cluster, "low", SLOTS);
}

/* Its unit tests of single actions, each on one node. */

SCENARIO(allocate_gives_each_of_two_queues_one_pod)
{
    cluster_configure(cluster, default_tiers);
    ADD_NODE(cluster, "n", "cpu=2 memory=4G");
    ADD_QUEUE(cluster, "q1");
    ADD_QUEUE(cluster, "q2");
    ADD_GANG(cluster, "a", 2, "cpu=1 memory=1G", .minimum = 1, .queue = "q1");
    ADD_GANG(cluster, "b", 2, "cpu=1 memory=1G", .minimum = 1, .queue = "q2");
    settle(cluster);
    assert_placement(cluster, NULL, "n - n -");
}

/* kube-batch evicts one of the job's own pods, although a slot is idle. */
SCENARIO(a_job_does_not_preempt_itself)
{
    cluster_configure(cluster, example_tiers);
    ADD_NODE(cluster, "n", "cpu=3 memory=3Gi");
    ADD_GANG(cluster, "job", 2, "cpu=1 memory=1G", .minimum = 1, .node = "n");
    ADD_PODS(cluster, "job", 2, "cpu=1 memory=1G", .group = "job");
    settle(cluster);
    assert_placement(cluster, "job", "n n n -");
    assert_evicted(cluster, "");
}

/* kube-batch evicts both, for a job of the same priority. */
SCENARIO(an_equal_takes_no_more_than_its_fair_share)
{
    cluster_configure(cluster, example_tiers);
    ADD_NODE(cluster, "n", "cpu=2 memory=2G");
    ADD_GANG(cluster, "a", 2, "cpu=1 memory=1G", .minimum = 1, .node = "n");
    ADD_GANG(cluster, "b", 2, "cpu=1 memory=1G", .minimum = 1);
    settle(cluster);
    assert_evicted(cluster, "a-1");
}

SCENARIO(reclaim_takes_one_pod_for_one)
{
    cluster_configure(cluster, example_tiers);
    ADD_NODE(cluster, "n", "cpu=3 memory=3Gi");
    ADD_QUEUE(cluster, "q1");
    ADD_QUEUE(cluster, "q2");
    ADD_GANG(cluster, "a", 3, "cpu=1 memory=1G", .minimum = 1, .queue = "q1", .node = "n");
    ADD_GANG(cluster, "b", 1, "cpu=1 memory=1G", .queue = "q2");
    settle(cluster);
    assert_evicted(cluster, "a-2");
}

int main(void)
{
    return run_scenarios();
}

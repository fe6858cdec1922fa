/* No pod is bound that a single-numa-node kubelet would refuse, however stale its report is. */
#include "allocators/numa/topology_manager.h"
#include "support/scenario.h"
#include "support/seeds.h"

/* Zones are separated by "|". `available` is NULL if nothing is in use. */
struct zones {
    const char *allocatable;
    const char *available;
    const char *fingerprint;
    bool aligns_pods;
};

static void report(struct cluster *cluster, const char *node, struct zones zones)
{
    struct arena *arena = &cluster->arena;
    g_auto(GStrv) allocatable = g_strsplit(zones.allocatable, "|", -1);
    g_auto(GStrv) available = g_strsplit(zones.available ?: zones.allocatable, "|", -1);
    VECTOR(struct numa_zone) list = {0};
    for (size_t i = 0; allocatable[i]; i++)
        PUSH(arena, list,
             (struct numa_zone){.allocatable = resources_from(arena, allocatable[i]),
                                .available = resources_from(arena, available[i])});
    SHARED_AUTO const struct numa_report *made =
        numa_report_new(KEEP(arena, INTERN_LIST(list.items, list.count)), zones.aligns_pods,
                        atom_from(arena, zones.fingerprint));
    cluster_apply(cluster, &(struct change){.kind = KIND_NUMA_REPORT,
                                            .name = atom_from(arena, node),
                                            .numa_report = made});
}

/* The shape of a pod whose containers, separated by "|", are pinned whole. */
static const struct shape *pinned(struct cluster *cluster, const char *text)
{
    struct arena *arena = &cluster->arena;
    g_auto(GStrv) containers = g_strsplit(text, "|", -1);
    VECTOR(struct numa_request) numa_requests = {0};
    const struct amount *request = REF(request_from(arena, NULL));
    for (char **container = containers; *container; container++) {
        const struct amount *amounts = resources_from(arena, *container);
        PUSH(arena, numa_requests, (struct numa_request){.peak = amounts, .lasting = amounts});
        resources_add(&request, amounts, 1);
    }
    return KEEP(arena, SHARE(&(struct shape){.request = KEEP(arena, request),
                                             .numa_requests =
                                                 KEEP(arena, INTERN_LIST(numa_requests.items,
                                                                         numa_requests.count))}));
}

#define REPORT(cluster, ...) report(cluster, "n", (struct zones){.allocatable = __VA_ARGS__})
#define ADD_PINNED(cluster, name, count, text, ...) \
    ADD_PODS(cluster, name, count, NULL, .shape = pinned(cluster, text), __VA_ARGS__)
#define assert_misaligned(cluster, name) \
    assert_reason(cluster, name, CONDITION_UNSCHEDULABLE, "no room in one NUMA zone")

#define TWO_OF_FOUR "cpu=4|cpu=4"

SCENARIO(a_pod_goes_where_one_zone_holds_it)
{
    ADD_NODE(cluster, "n", "cpu=8");
    REPORT(cluster, TWO_OF_FOUR);
    ADD_PINNED(cluster, "wide", 1, "cpu=5");
    settle(cluster);
    assert_misaligned(cluster, "wide");
    ADD_NODE(cluster, "unreported", "cpu=5");
    settle(cluster);
    assert_placement(cluster, "wide", "unreported");
}

SCENARIO(a_report_that_is_deleted_no_longer_counts)
{
    ADD_NODE(cluster, "n", "cpu=8");
    REPORT(cluster, TWO_OF_FOUR);
    ADD_PINNED(cluster, "wide", 1, "cpu=5");
    settle(cluster);
    cluster_delete(cluster, KIND_NUMA_REPORT, "n");
    settle(cluster);
    assert_bound(cluster, "wide", 1);
}

SCENARIO(what_no_zone_lists_or_no_container_pins_is_free_to_span_zones)
{
    ADD_NODE(cluster, "n", "cpu=8 memory=8Gi");
    REPORT(cluster, TWO_OF_FOUR);
    ADD_POD(cluster, "burstable", "cpu=6");
    ADD_PINNED(cluster, "hungry", 1, "cpu=1 memory=8Gi");
    settle(cluster);
    assert_bound(cluster, NULL, 2);
}

SCENARIO(every_resource_comes_from_the_same_zone)
{
    ADD_NODE(cluster, "n", "cpu=8 nvidia.com/gpu=1");
    REPORT(cluster, "cpu=6|cpu=2 nvidia.com/gpu=1");
    ADD_PINNED(cluster, "far", 1, "cpu=3 nvidia.com/gpu=1");
    ADD_PINNED(cluster, "near", 1, "cpu=2 nvidia.com/gpu=1");
    settle(cluster);
    assert_bound(cluster, "far", 0);
    assert_bound(cluster, "near", 1);
}

SCENARIO(the_scope_says_whether_containers_may_be_apart)
{
    ADD_NODE(cluster, "n", "cpu=8");
    REPORT(cluster, TWO_OF_FOUR, .aligns_pods = true);
    ADD_PINNED(cluster, "pair", 1, "cpu=3|cpu=3");
    settle(cluster);
    assert_misaligned(cluster, "pair");
    REPORT(cluster, TWO_OF_FOUR);
    settle(cluster);
    assert_bound(cluster, "pair", 1);
}

SCENARIO(members_of_a_gang_see_each_other)
{
    ADD_NODE(cluster, "n", "cpu=10");
    REPORT(cluster, "cpu=5|cpu=5");
    ADD_PINNED(cluster, "three", 3, "cpu=3", .minimum = 3);
    ADD_PINNED(cluster, "two", 2, "cpu=3", .minimum = 2);
    settle(cluster);
    assert_bound(cluster, "three", 0);
    assert_bound(cluster, "two", 2);
}

static void contend(struct cluster *cluster, const char *zones, const char *request)
{
    ADD_NODE(cluster, "n", "cpu=10 memory=10Gi");
    REPORT(cluster, zones);
    ADD_PINNED(cluster, "first", 1, request);
    ADD_PINNED(cluster, "second", 1, request, .selector = "open");
    cluster_deliver(cluster);
    cluster->watches_paused = true;
    settle(cluster);
    assert_bound(cluster, "first", 1);

    /* Only the node's news gets through. */
    ADD_NODE(cluster, "n", "cpu=10 memory=10Gi", .labels = "open=yes");
    struct batch batch = {0};
    PUSH(&batch.arena, batch.changes, *cluster_find(cluster, KIND_NODE, "n"));
    cache_apply(cluster->cache, &batch);
    batch_clear(&batch);
    settle(cluster);
    assert_bound(cluster, "second", 0);
    cluster->watches_paused = false;
    run_for(cluster, 10 * MINUTE);
    assert_misaligned(cluster, "second");
}

SCENARIO(two_decisions_cannot_take_the_same_exclusive_cpus)
{
    contend(cluster, "cpu=7|cpu=3", "cpu=4");
}

SCENARIO(two_decisions_cannot_take_the_same_memory_of_a_zone)
{
    contend(cluster, "memory=7Gi|memory=3Gi", "memory=4Gi");
}

SCENARIO_WITH_RESTARTS(a_pod_counts_once_whether_or_not_the_report_shows_it)
{
    ADD_NODE(cluster, "n", "cpu=10");
    REPORT(cluster, "cpu=5|cpu=5");
    ADD_PINNED(cluster, "three", 3, "cpu=3");
    settle(cluster);
    assert_bound(cluster, "three", 2);
    REPORT(cluster, "cpu=5|cpu=5", "cpu=2|cpu=5");
    settle(cluster);
    assert_bound(cluster, "three", 2);
    REPORT(cluster, "cpu=5|cpu=5", "cpu=2|cpu=2");
    ADD_PINNED(cluster, "two", 2, "cpu=2");
    settle(cluster);
    assert_bound(cluster, "three", 2);
    assert_bound(cluster, "two", 2);
}

SCENARIO(a_report_from_before_a_pod_does_not_show_it_whatever_is_in_use)
{
    ADD_NODE(cluster, "n", "cpu=16");
    REPORT(cluster, "cpu=8|cpu=8", "cpu=4|cpu=2");
    ADD_PINNED(cluster, "pod", 2, "cpu=3");
    settle(cluster);
    REPORT(cluster, "cpu=8|cpu=8", "cpu=4|cpu=2");
    settle(cluster);
    assert_placement(cluster, "pod", "n -");
}

SCENARIO_WITH_RESTARTS(another_schedulers_pod_counts_before_it_is_reported)
{
    ADD_NODE(cluster, "n", "cpu=10");
    REPORT(cluster, "cpu=7|cpu=3");
    settle(cluster);
    ADD_PINNED(cluster, "theirs", 1, "cpu=4", .foreign = true, .node = "n");
    ADD_PINNED(cluster, "ours", 1, "cpu=4");
    settle(cluster);
    assert_misaligned(cluster, "ours");
}

SCENARIO(pods_that_fit_in_only_one_order_are_not_sent_together)
{
    ADD_NODE(cluster, "n", "cpu=10");
    REPORT(cluster, "cpu=6|cpu=4");
    ADD_PINNED(cluster, "large", 1, "cpu=6");
    ADD_PINNED(cluster, "small", 1, "cpu=4");
    cluster_deliver(cluster);
    cluster->watches_paused = true;
    settle(cluster);
    assert_placement(cluster, NULL, "n -");
    cluster->watches_paused = false;
    settle(cluster);
    assert_placement(cluster, NULL, "n n");
}

SCENARIO(many_unequal_pods_are_sent_in_stages)
{
    ADD_NODE(cluster, "n", "memory=4000Mi");
    REPORT(cluster, "memory=2000Mi|memory=2000Mi");
    for (int i = 0; i < 30; i++) {
        g_autofree char *request = g_strdup_printf("memory=%dMi", 100 + i);
        ADD_PINNED(cluster, "pod", 1, request);
    }
    settle(cluster);
    assert_bound(cluster, "pod", 17);
    REPORT(cluster, "memory=2000Mi|memory=2000Mi", "memory=164Mi|memory=2000Mi");
    settle(cluster);
    assert_bound(cluster, "pod", 30);
}

SCENARIO(a_plan_is_dropped_if_its_zone_has_been_taken_since)
{
    ADD_NODE(cluster, "n", "cpu=10");
    REPORT(cluster, "cpu=7|cpu=3");
    ADD_PINNED(cluster, "ours", 2, "cpu=3", .minimum = 2);
    cluster_deliver(cluster);
    assert_int_equal(cluster_decide(cluster)->decisions.items[0].binds.count, 2);
    REPORT(cluster, "cpu=7|cpu=3", "cpu=5|cpu=2");
    cluster_deliver(cluster);
    cluster_commit(cluster);
    settle(cluster);
    assert_waits(cluster, "ours", CONDITION_UNSCHEDULABLE);
}

static void preempt_on_full_node(struct cluster *cluster, uint32_t count, const char *each)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PINNED(cluster, "low", count, each, .node = "n");
    REPORT(cluster, TWO_OF_FOUR, "cpu=0|cpu=0");
    ADD_PINNED(cluster, "high", 1, "cpu=4", .priority = 1);
    settle(cluster);
}

SCENARIO(preemption_frees_a_zone_and_waits_for_the_report)
{
    preempt_on_full_node(cluster, 2, "cpu=4");
    run_for(cluster, MINUTE);
    assert_bound(cluster, "low", 1);
    assert_waits(cluster, "high", CONDITION_PREEMPTING);
    REPORT(cluster, TWO_OF_FOUR, "cpu=0|cpu=4");
    settle(cluster);
    assert_bound(cluster, "low", 1);
    assert_bound(cluster, "high", 1);
}

SCENARIO(preemption_takes_enough_whichever_zones_the_victims_have)
{
    preempt_on_full_node(cluster, 4, "cpu=2");
    assert_bound(cluster, "low", 1);
}

SCENARIO(nobody_more_is_evicted_from_a_node_whose_reports_have_stopped)
{
    preempt_on_full_node(cluster, 2, "cpu=4");
    run_for(cluster, 10 * MINUTE);
    assert_bound(cluster, "low", 1);
    assert_reason(cluster, "high", CONDITION_UNSCHEDULABLE, "outdated NodeResourceTopology");
    assert_nominations(cluster, "high", "-");
}

SCENARIO(nobody_is_evicted_for_a_pod_that_no_zone_could_hold)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PINNED(cluster, "low", 2, "cpu=4", .node = "n");
    REPORT(cluster, TWO_OF_FOUR, "cpu=0|cpu=0");
    ADD_PINNED(cluster, "high", 1, "cpu=5", .priority = 1);
    settle(cluster);
    assert_evicted(cluster, "");
}

/* A kubelet of two zones, written without the scheduler's code, and its exporter. */
struct kubelet {
    struct observer observer;
    struct cluster *cluster;
    int free[2];
    GHashTable *zones; /* by pod */
    int admitted;
};

static int cpus_of(const struct pod *pod)
{
    return (int)(pod->recipe->shape->numa_requests->peak->value / 1000);
}

static void admit(struct observer *observer, const struct journal_entry *entry)
{
    struct kubelet *kubelet = (struct kubelet *)observer;
    if (entry->verb != VERB_BIND || entry->outcome != OUTCOME_DONE)
        return;
    int *zone = &kubelet->free[kubelet->free[0] < cpus_of(entry->pod)];
    if (*zone < cpus_of(entry->pod))
        fail_msg("the kubelet refuses %s", entry->subject);
    *zone -= cpus_of(entry->pod);
    g_hash_table_insert(kubelet->zones, entry->pod, zone);
    kubelet->admitted++;
}

static void publish(const struct kubelet *kubelet)
{
    g_autofree char *left = g_strdup_printf("cpu=%d|cpu=%d", kubelet->free[0], kubelet->free[1]);
    g_autofree char *fingerprint = g_strdup_printf("%d", kubelet->admitted);
    REPORT(kubelet->cluster, "cpu=8|cpu=7", left, fingerprint);
}

static void finish_one(struct kubelet *kubelet, GRand *dice)
{
    struct cluster *cluster = kubelet->cluster;
    struct pod *pod = cluster->pods.items[g_rand_int(dice) % cluster->pods.count];
    if (!pod_is_active(pod))
        return;
    *(int *)g_hash_table_lookup(kubelet->zones, pod) += cpus_of(pod);
    cluster_finish_pods(cluster, pod->task->name, POD_SUCCEEDED);
}

static int play(uint32_t seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GHashTable) zones = g_hash_table_new(NULL, NULL);
    g_autoptr(cluster_auto) cluster = cluster_new();
    struct kubelet kubelet = {{.served = admit}, cluster, {8, 7}, zones, 0};
    cluster->observer = &kubelet.observer;
    ADD_NODE(cluster, "n", "cpu=15");
    publish(&kubelet);
    settle(cluster);
    cluster->faults = (struct faults){.dice = dice, .longest_delay = 100};
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 2; i++) {
            g_autofree char *request = g_strdup_printf("cpu=%d", g_rand_int_range(dice, 1, 7));
            ADD_PINNED(cluster, "pod", 1, request);
            finish_one(&kubelet, dice);
        }
        if (g_rand_int_range(dice, 0, 3) == 0)
            publish(&kubelet);
        run_for(cluster, SECOND);
    }
    return kubelet.admitted;
}

static void the_kubelet_never_refuses_a_pod(void **state G_GNUC_UNUSED)
{
    struct seeds seeds = seeds_chosen(500);
    for (uint32_t seed = seeds.first; seed < seeds.end; seed++)
        assert_true(play(seed) > 1);
}

/* By age, the amount in use is taken for that of "old", and no further report will come. */
SCENARIO(a_report_may_come_before_the_news_that_a_pod_has_gone)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_PINNED(cluster, "old", 1, "cpu=4", .node = "n", .age = MINUTE);
    ADD_PINNED(cluster, "young", 1, "cpu=4", .node = "n");
    REPORT(cluster, TWO_OF_FOUR, "cpu=0|cpu=0");
    settle(cluster);
    REPORT(cluster, TWO_OF_FOUR, "cpu=4|cpu=0");
    settle(cluster);
    cluster_remove_pods(cluster, "old");
    ADD_PINNED(cluster, "next", 1, "cpu=4");
    settle(cluster);
    assert_bound(cluster, "next", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_kubelet_never_refuses_a_pod)};
    return run_scenarios() + cmocka_run_group_tests(tests, NULL, NULL);
}

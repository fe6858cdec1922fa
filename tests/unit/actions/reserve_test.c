/* Reservations, backfill by declared run time, and start estimates. */
#include "support/scenario.h"

#define GPUS(count) "nvidia.com/gpu=" #count
#define HOUR (60 * MINUTE)
/* Older than --reserve-after. */
#define WAITED .age = (10 * MINUTE)
#define DECLARES(span) .spec.max_runtime = (span)
#define RUNS_FOR(span) DECLARES(span), .conduct.runtime = (span)

static const char *reserved_nodes(struct cluster *cluster, const char *name)
{
    SHARED_AUTO const struct job_view *view = cache_jobs(cluster->cache);
    g_autoptr(GString) found = g_string_new(NULL);
    FOR_EACH_IN_SET (job, view->jobs)
        FOR_EACH (node, g_str_equal(job->name, name) ? job_reserved_nodes(job) : NULL)
            g_string_append_printf(found, "%s%s", found->len ? " " : "", *node);
    return KEEP(&cluster->arena, atom_new(found->str)) ?: "";
}

#define assert_reserved(cluster, name, nodes) \
    assert_string_equal(reserved_nodes(cluster, name), nodes)

static millis start_of(struct cluster *cluster, const char *name)
{
    millis estimate = cluster_group_status(cluster, name)->estimate;
    return estimate ? estimate - CLUSTER_EPOCH : 0;
}

/* Half of one node is busy for an hour, and "train" needs all of it. */
static void reserve_a_half_busy_node(struct cluster *cluster)
{
    ADD_NODE(cluster, "a", "cpu=8 " GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "a", RUNS_FOR(HOUR));
    ADD_GANG(cluster, "train", 1, "cpu=2 " GPUS(8), WAITED);
    settle(cluster);
    assert_reserved(cluster, "train", "a");
}

static void add_stream(struct cluster *cluster, int count)
{
    for (int i = 0; i < count; i++)
        ADD_PODS(cluster, "stream", 1, GPUS(1), .conduct.runtime = (200 + i % 16 * 13) * SECOND);
}

static void starve_or_not(struct cluster *cluster, size_t bound)
{
    ADD_NODES(cluster, "n", 2, GPUS(8));
    add_stream(cluster, 16);
    settle(cluster);
    ADD_GANG(cluster, "train", 2, GPUS(8));
    settle(cluster);
    add_stream(cluster, 100);
    run_for(cluster, 15 * MINUTE);
    assert_bound(cluster, "train", bound);
    assert_evicted(cluster, "");
}

SCENARIO(a_large_gang_does_not_starve)
{
    starve_or_not(cluster, 2);
}

SCENARIO(zero_turns_reservations_off)
{
    cluster->policy.reserve_after = 0;
    starve_or_not(cluster, 0);
}

SCENARIO(a_job_holds_nothing_until_it_has_waited)
{
    cluster->estimates = true;
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "a");
    ADD_GANG(cluster, "train", 1, GPUS(8));
    run_for(cluster, 4 * MINUTE);
    ADD_POD(cluster, "early", GPUS(1));
    run_for(cluster, 2 * MINUTE);
    ADD_POD(cluster, "late", GPUS(1));
    settle(cluster);
    assert_bound(cluster, "early", 1);
    assert_reason(cluster, "late", CONDITION_RESERVED, "\"default/train\"");
    assert_reason(cluster, "train", CONDITION_UNSCHEDULABLE, "reserved for it on 1 node");
    assert_int_equal(start_of(cluster, "train"), 0);
}

SCENARIO_WITH_RESTARTS(only_jobs_that_end_in_time_are_backfilled)
{
    cluster->estimates = true;
    reserve_a_half_busy_node(cluster);
    assert_int_equal(start_of(cluster, "train"), HOUR);
    ADD_POD(cluster, "long", GPUS(1), RUNS_FOR(2 * HOUR));
    ADD_POD(cluster, "unknown", GPUS(1));
    ADD_POD(cluster, "short", GPUS(1),
            .task = &(struct task){BLANK_TASK, .max_runtime = 30 * MINUTE},
            .conduct.runtime = 30 * MINUTE);
    settle(cluster);
    assert_bound(cluster, "short", 1);
    assert_reason(cluster, "long", CONDITION_RESERVED, "before this job would end");
    assert_reason(cluster, "unknown", CONDITION_RESERVED, "declares its run time");
    run_for(cluster, HOUR);
    assert_bound(cluster, "train", 1);
    assert_int_equal(start_of(cluster, "train"), 0);
    assert_deleted(cluster, "");
}

SCENARIO(room_that_the_holder_will_not_need_is_anybodys)
{
    reserve_a_half_busy_node(cluster);
    ADD_PODS(cluster, "cpu", 8, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "cpu", 6);
    assert_reason(cluster, "cpu", CONDITION_RESERVED, "");
}

SCENARIO(a_job_that_would_not_fit_anyway_is_unschedulable)
{
    reserve_a_half_busy_node(cluster);
    ADD_POD(cluster, "wide", GPUS(6));
    settle(cluster);
    assert_waits(cluster, "wide", CONDITION_UNSCHEDULABLE);
}

SCENARIO(the_reservation_moves_to_the_node_that_frees_up_soonest)
{
    cluster->estimates = true;
    ADD_NODES(cluster, "n", 2, GPUS(8));
    ADD_POD(cluster, "one-hour", GPUS(4), .node = "n-1", RUNS_FOR(HOUR));
    ADD_POD(cluster, "minutes", GPUS(2), .node = "n-0", RUNS_FOR(20 * MINUTE));
    ADD_POD(cluster, "all-day", GPUS(2), .node = "n-0", RUNS_FOR(24 * HOUR));
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED);
    settle(cluster);
    assert_reserved(cluster, "train", "n-1");
    cluster_finish_pods(cluster, "all-day", POD_SUCCEEDED);
    settle(cluster);
    assert_reserved(cluster, "train", "n-0");
    assert_int_equal(start_of(cluster, "train"), HOUR);
    run_for(cluster, MINUTE);
    assert_int_equal(start_of(cluster, "train"), 20 * MINUTE);
}

SCENARIO(without_run_times_it_drains_the_nodes_that_lack_the_least)
{
    ADD_NODES(cluster, "n", 3, GPUS(8));
    ADD_PODS(cluster, "busy", 6, GPUS(1), .node = "n-0");
    ADD_PODS(cluster, "busy", 2, GPUS(1), .node = "n-1");
    ADD_PODS(cluster, "busy", 4, GPUS(1), .node = "n-2");
    ADD_GANG(cluster, "train", 2, GPUS(8), WAITED);
    ADD_PODS(cluster, "small", 4, GPUS(1), DECLARES(SECOND));
    settle(cluster);
    assert_reserved(cluster, "train", "n-1 n-2");
    assert_placement(cluster, "small", "n-0 n-0 - -");
}

static void keep_to_one_rack(struct cluster *cluster, millis unit)
{
    cluster->estimates = true;
    ADD_NODES(cluster, "a", 2, GPUS(8), .labels = "rack=a");
    ADD_NODES(cluster, "b", 2, GPUS(8), .labels = "rack=b");
    ADD_POD(cluster, "huge", GPUS(8), .node = "a-1", DECLARES(8 * unit));
    ADD_POD(cluster, "tiny", GPUS(1), .node = "b-0", DECLARES(unit));
    ADD_POD(cluster, "small", GPUS(2), .node = "b-1", DECLARES(2 * unit));
    ADD_GANG(cluster, "train", 2, GPUS(8), WAITED, .required_topology = "rack");
    settle(cluster);
    assert_reserved(cluster, "train", "b-0 b-1");
    assert_int_equal(start_of(cluster, "train"), 2 * unit);
}

SCENARIO(a_reservation_keeps_to_the_required_topology)
{
    keep_to_one_rack(cluster, HOUR);
}

SCENARIO(so_does_one_without_an_estimate)
{
    cluster->estimates = true;
    keep_to_one_rack(cluster, 0);
}

SCENARIO(a_host_port_is_reserved_too)
{
    ADD_NODE(cluster, "a", "cpu=8");
    ADD_POD(cluster, "running", "cpu=1", .node = "a", .ports = "80");
    ADD_GANG(cluster, "train", 1, "cpu=1", WAITED, .ports = "80");
    settle(cluster);
    assert_reserved(cluster, "train", "a");
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "train", 1);
}

SCENARIO(nothing_is_held_for_a_job_that_waiting_cannot_help)
{
    ADD_NODES(cluster, "n", 3, GPUS(8));
    ADD_QUEUE(cluster, "capped", .capability = GPUS(7));
    ADD_POD(cluster, "service", GPUS(1), .node = "n-0",
            .task = &(struct task){BLANK_TASK, .endless = true});
    ADD_POD(cluster, "foreign", GPUS(1), .node = "n-1", .foreign = true);
    ADD_POD(cluster, "batch", GPUS(1), .node = "n-2");
    ADD_GANG(cluster, "behind-services", 2, GPUS(8), WAITED);
    ADD_GANG(cluster, "too-large", 4, GPUS(8), WAITED);
    ADD_GANG(cluster, "limited", 1, GPUS(8), WAITED, .queue = "capped");
    settle(cluster);
    ADD_PODS(cluster, "small", 21, GPUS(1));
    settle(cluster);
    assert_bound(cluster, "small", 21);
}

SCENARIO(hopeless_jobs_do_not_keep_a_later_one_from_its_reservation)
{
    ADD_NODES(cluster, "n", 2, GPUS(8));
    ADD_POD(cluster, "service", GPUS(1), .node = "n-0",
            .task = &(struct task){BLANK_TASK, .endless = true});
    ADD_POD(cluster, "batch", GPUS(1), .node = "n-1");
    for (int i = 0; i < 20; i++)
        ADD_GANG(cluster, KEEP(&cluster->arena, atom_printf("pair-%d", i)), 2, GPUS(8), WAITED);
    ADD_GANG(cluster, "single", 1, GPUS(8), WAITED);
    settle(cluster);
    assert_reserved(cluster, "single", "n-1");
}

SCENARIO(a_higher_priority_takes_the_room_and_in_time_the_reservation)
{
    reserve_a_half_busy_node(cluster);
    ADD_POD(cluster, "urgent", GPUS(1), .priority = 1);
    ADD_GANG(cluster, "vast", 1, GPUS(8), .priority = 1, .never_preempts = true);
    settle(cluster);
    assert_bound(cluster, "urgent", 1);
    assert_reserved(cluster, "train", "a");
    run_for(cluster, 5 * MINUTE);
    assert_reserved(cluster, "train", "");
    assert_reserved(cluster, "vast", "a");
}

SCENARIO(it_yields_to_a_job_that_could_reclaim_from_its_holder)
{
    reserve_a_half_busy_node(cluster);
    ADD_QUEUE(cluster, "other");
    ADD_POD(cluster, "owed", GPUS(2), .queue = "other");
    settle(cluster);
    assert_bound(cluster, "owed", 1);
}

SCENARIO(a_job_of_no_higher_priority_does_not_evict_its_way_in)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "peer", GPUS(4), .node = "a", .priority = 1, RUNS_FOR(HOUR));
    ADD_POD(cluster, "lowly", GPUS(4), .node = "a", RUNS_FOR(HOUR));
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED, .priority = 1);
    ADD_POD(cluster, "later", GPUS(4), .priority = 1);
    run_for(cluster, HOUR + MINUTE);
    assert_evicted(cluster, "");
    assert_bound(cluster, "train", 1);
}

SCENARIO(nor_by_way_of_a_gang_that_reaches_beyond_the_reserved_nodes)
{
    ADD_NODE(cluster, "a", "cpu=2 " GPUS(1));
    ADD_NODE(cluster, "b", "cpu=1");
    ADD_POD(cluster, "firm", GPUS(1), .node = "a", .spec.opts_out = true);
    ADD_GANG(cluster, "low", 1, "cpu=2", .minimum = 2, .node = "a", .priority = -1);
    ADD_PODS(cluster, "low", 1, "cpu=1", .group = "low", .node = "b", .priority = -1);
    ADD_GANG(cluster, "train", 1, "cpu=2 " GPUS(1), WAITED);
    settle(cluster);
    ADD_GANG(cluster, "later", 3, "cpu=1");
    settle(cluster);
    assert_evicted(cluster, "");
}

SCENARIO_WITH_RESTARTS(a_job_that_overruns_is_deleted_whole_once_that_starts_the_holder)
{
    reserve_a_half_busy_node(cluster);
    ADD_PDB(cluster, "guard", .selector = "app=liar", .allowed = 0);
    ADD_GANG(cluster, "liar", 2, GPUS(1), DECLARES(MINUTE), .labels = "app=liar");
    run_for(cluster, 50 * MINUTE);
    assert_bound(cluster, "liar", 2);
    run_for(cluster, 11 * MINUTE);
    assert_deleted(cluster, "liar-0 liar-1");
    assert_bound(cluster, "train", 1);
}

SCENARIO(a_job_that_overruns_and_is_not_in_the_way_stays)
{
    ADD_NODE(cluster, "a", GPUS(10));
    ADD_POD(cluster, "running", GPUS(4), .node = "a", RUNS_FOR(HOUR));
    ADD_POD(cluster, "late", GPUS(2), .node = "a", DECLARES(MINUTE),
            .task = &(struct task){BLANK_TASK, .borrowed = true});
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED);
    ADD_POD(cluster, "liar", GPUS(4), DECLARES(MINUTE));
    run_for(cluster, HOUR + MINUTE);
    assert_deleted(cluster, "liar");
    assert_bound(cluster, "train", 1);
}

SCENARIO(a_job_that_was_not_backfilled_may_run_late_and_the_estimate_goes)
{
    cluster->estimates = true;
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "late", GPUS(4), .node = "a", DECLARES(10 * MINUTE));
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED);
    settle(cluster);
    assert_int_equal(start_of(cluster, "train"), 10 * MINUTE);
    run_for(cluster, 12 * MINUTE);
    assert_int_equal(start_of(cluster, "train"), 0);
    assert_reserved(cluster, "train", "a");
    assert_bound(cluster, "late", 1);
}

SCENARIO(a_reservation_without_progress_lapses_and_returns_with_more_patience)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "a");
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED);
    ADD_POD(cluster, "first", GPUS(1));
    run_for(cluster, 10 * HOUR - MINUTE);
    assert_waits(cluster, "first", CONDITION_RESERVED);
    run_for(cluster, 10 * MINUTE);
    assert_bound(cluster, "first", 1);
    while (reserved_nodes(cluster, "train")[0] == '\0' &&
           cluster->now < CLUSTER_EPOCH + 2000 * HOUR)
        run_for(cluster, HOUR);
    ADD_POD(cluster, "second", GPUS(1));
    run_for(cluster, 19 * HOUR - MINUTE);
    assert_waits(cluster, "second", CONDITION_RESERVED);
    run_for(cluster, HOUR + 10 * MINUTE);
    assert_bound(cluster, "second", 1);
}

SCENARIO(a_job_that_only_its_capability_stops_gets_the_quota_that_comes_free)
{
    ADD_NODES(cluster, "n", 4, GPUS(8));
    ADD_QUEUE(cluster, "capped", .capability = GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "n-0", .queue = "capped", .conduct.runtime = HOUR);
    ADD_GANG(cluster, "train", 1, GPUS(8), .queue = "capped", WAITED);
    ADD_POD(cluster, "small", GPUS(4), .queue = "capped");
    ADD_POD(cluster, "outsider", GPUS(8));
    settle(cluster);
    assert_waits(cluster, "small", CONDITION_RESERVED);
    assert_bound(cluster, "outsider", 1);
    run_for(cluster, HOUR + MINUTE);
    assert_bound(cluster, "train", 1);
}

SCENARIO(a_pod_without_requests_takes_no_reserved_slot)
{
    ADD_NODE(cluster, "a", GPUS(8) " pods=2");
    ADD_POD(cluster, "running", GPUS(4), .node = "a", RUNS_FOR(HOUR));
    ADD_GANG(cluster, "train", 2, GPUS(4), WAITED);
    settle(cluster);
    ADD_POD(cluster, "free-rider", NULL);
    run_for(cluster, HOUR + MINUTE);
    assert_bound(cluster, "train", 2);
}

SCENARIO(a_pod_that_could_not_be_evicted_on_time_is_not_backfilled)
{
    reserve_a_half_busy_node(cluster);
    ADD_QUEUE(cluster, "default");
    ADD_POD(cluster, "system", GPUS(1), DECLARES(MINUTE), .namespace = "kube-system");
    settle(cluster);
    assert_waits(cluster, "system", CONDITION_RESERVED);
    ADD_QUEUE(cluster, "default", .min_runtime = 2 * HOUR);
    ADD_POD(cluster, "sheltered", GPUS(1), DECLARES(MINUTE));
    settle(cluster);
    assert_waits(cluster, "sheltered", CONDITION_RESERVED);
}

SCENARIO(after_a_long_drain_the_next_job_must_wait_longer_for_a_reservation)
{
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "running", GPUS(1), .node = "a", .conduct.runtime = 2 * HOUR);
    ADD_GANG(cluster, "first", 1, GPUS(8), WAITED, .conduct.runtime = MINUTE);
    ADD_POD(cluster, "long", GPUS(1));
    run_for(cluster, 3 * HOUR);
    assert_bound(cluster, "long", 1);
    ADD_GANG(cluster, "second", 1, GPUS(8), WAITED);
    run_for(cluster, 24 * HOUR);
    assert_reserved(cluster, "second", "");
    run_for(cluster, 16 * HOUR);
    assert_reserved(cluster, "second", "a");
}

SCENARIO(a_status_reservation_writes_nothing)
{
    reserve_a_half_busy_node(cluster);
    ADD_POD(cluster, "unknown", GPUS(1));
    settle(cluster);
    size_t writes = cluster->journal.count;
    run_for(cluster, 50 * MINUTE);
    assert_int_equal(cluster->journal.count, writes);
}

/* "first" outranks "second", and that "third", by priority; but "third" could reclaim from "first".
 */
SCENARIO(the_reservation_does_not_go_round)
{
    ADD_NODE(cluster, "n", "cpu=12");
    ADD_POD(cluster, "running", "cpu=12", .node = "n", .spec.opts_out = true);
    ADD_QUEUE(cluster, "a");
    ADD_QUEUE(cluster, "b");
    ADD_QUEUE(cluster, "c");
    ADD_POD(cluster, "first", "cpu=6", .queue = "a", .priority = 3, WAITED);
    ADD_POD(cluster, "second", "cpu=6", .queue = "b", .priority = 2, .spec.opts_out = true, WAITED);
    ADD_POD(cluster, "third", "cpu=2", .queue = "c", .priority = 1, WAITED);
    size_t writes = 0;
    for (int session = 0; session < 12; session++) {
        writes = cluster->journal.count;
        cluster_add_namespace(cluster, "news", NULL);
        settle(cluster);
    }
    assert_int_equal(cluster->journal.count, writes);
}

SCENARIO(the_error_of_an_estimate_is_counted)
{
    cluster->estimates = true;
    reserve_a_half_busy_node(cluster);
    run_for(cluster, CLUSTER_EPOCH + 40 * MINUTE - cluster->now);
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    settle(cluster);
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    assert_int_equal(figures.early.count, 1);
    assert_int_equal(figures.early.sum, 20 * MINUTE);
    assert_int_equal(figures.late.count, 0);
}

SCENARIO(room_that_comes_free_and_is_taken_at_once_is_no_estimate)
{
    cluster->estimates = true;
    ADD_NODE(cluster, "a", GPUS(8));
    ADD_POD(cluster, "running", GPUS(4), .node = "a");
    ADD_GANG(cluster, "train", 1, GPUS(8), WAITED);
    settle(cluster);
    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    ADD_POD(cluster, "urgent", GPUS(4), .priority = 10, .conduct.runtime = MINUTE);
    run_for(cluster, 2 * MINUTE);
    assert_bound(cluster, "train", 1);
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    assert_int_equal(figures.late.count, 0);
}

SCENARIO(an_overrun_is_spared_if_a_later_eviction_makes_room_for_the_owner)
{
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_NODES(cluster, "other", 2, "cpu=4");
    ADD_POD(cluster, "running", "cpu=2", .node = "n", .priority = 9,
            .spec.max_runtime = 60 * MINUTE);
    ADD_GANG(cluster, "low", 2, "cpu=4");
    settle(cluster);
    ADD_POD(cluster, "large", "cpu=4", .priority = 5, .never_preempts = true);
    run_for(cluster, 6 * MINUTE);
    ADD_POD(cluster, "late", "cpu=2", .priority = 2, .never_preempts = true,
            .spec.max_runtime = MINUTE);
    run_for(cluster, 5 * MINUTE);
    assert_bound_on(cluster, "late", "n", 1);

    cluster_finish_pods(cluster, "running", POD_SUCCEEDED);
    ADD_POD(cluster, "urgent", "cpu=4", .priority = 1);
    cluster_deliver(cluster);
    settle(cluster);
    assert_bound(cluster, "large", 1);
    assert_bound(cluster, "urgent", 1);
    assert_bound(cluster, "late", 1);
}

int main(void)
{
    return run_scenarios();
}

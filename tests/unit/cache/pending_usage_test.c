/* Pending usage: what is decided counts from then until the cluster shows it. */
#include "store/pending_usage.h"
#include "support/drafts.h"
#include "support/scenario.h"

static size_t entry_count(struct cluster *cluster)
{
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    arena_clear(&figures.arena);
    return figures.assumed_pods;
}

/* Shows the scheduler a new pod at once, as if the news before it were slower. */
static void tell(struct cluster *cluster, const struct pod *pod)
{
    struct batch batch = {0};
    PUSH(&batch.arena, batch.changes,
         (struct change){.kind = KIND_POD, .uid = pod->task->uid, .task = pod->task});
    cache_apply(cluster->cache, &batch);
    batch_clear(&batch);
}

/* The node has room for one such pod. The second is decided before the first is seen bound. */
static void contend(struct cluster *cluster, const struct job_recipe *recipe)
{
    ADD_NODE(cluster, "n", "cpu=4 nvidia.com/gpu=1 pods=2");
    ADD_GROUP(cluster, "one-per-node", .spec.max_per_node = 1);
    settle(cluster);
    cluster->watches_paused = true;
    for (int i = 0; i < 2; i++) {
        tell(cluster, cluster_add_pods(cluster, recipe));
        settle(cluster);
        assert_int_equal(entry_count(cluster), 1);
    }
    assert_placement(cluster, "pod", "n -");
    assert_waits(cluster, "pod-1", CONDITION_UNSCHEDULABLE);

    cluster->watches_paused = false;
    settle(cluster);
    assert_int_equal(entry_count(cluster), 0);
    assert_placement(cluster, "pod", "n -");
    cluster_finish_pods(cluster, "pod-0", POD_SUCCEEDED);
    settle(cluster);
    assert_placement(cluster, "pod", "n");
}

SCENARIO(a_bind_is_in_doubt_from_a_lost_answer_until_one_is_accepted)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "pod", "cpu=1");
    cluster_deliver(cluster);
    engine_cycle(cluster->engine, cluster->cache);
    struct orders orders = cache_take_orders(cluster->cache);
    assert_false(cache_has_bind_in_doubt(cluster->cache));
    cache_end_bind(cluster->cache, orders.binds.items[0], ORDER_IN_DOUBT, "timed out");
    cache_end_bind(cluster->cache, orders.binds.items[0], ORDER_REFUSED, "forbidden");
    assert_true(cache_has_bind_in_doubt(cluster->cache));
    cache_end_bind(cluster->cache, orders.binds.items[0], ORDER_ACCEPTED, NULL);
    assert_false(cache_has_bind_in_doubt(cluster->cache));
    arena_clear(&orders.arena);
}

SCENARIO(two_decisions_cannot_take_the_same_cpu)
{
    contend(cluster, JOB_RECIPE("pod", 1, "cpu=3"));
}

SCENARIO(two_decisions_cannot_take_the_same_device)
{
    contend(cluster, JOB_RECIPE("pod", 1, "nvidia.com/gpu=1"));
}

SCENARIO(two_decisions_cannot_take_the_same_pod_slot)
{
    ADD_POD(cluster, "daemon", NULL, .foreign = true, .node = "n");
    contend(cluster, JOB_RECIPE("pod", 1, NULL));
}

SCENARIO(two_decisions_cannot_take_the_same_host_port)
{
    contend(cluster, JOB_RECIPE("pod", 1, "cpu=1", .ports = "80/TCP"));
}

SCENARIO(two_decisions_cannot_take_a_groups_one_place_on_a_node)
{
    contend(cluster, JOB_RECIPE("pod", 1, "cpu=1", .group = "one-per-node"));
}

SCENARIO(two_decisions_cannot_take_the_same_room_in_a_queue)
{
    ADD_QUEUE(cluster, "team", .capability = "cpu=1");
    ADD_NODE(cluster, "n", "cpu=4");
    settle(cluster);
    cluster->watches_paused = true;
    for (int i = 0; i < 2; i++) {
        tell(cluster, ADD_PODS(cluster, "pod", 1, "cpu=1", .queue = "team"));
        settle(cluster);
    }
    assert_placement(cluster, "pod", "n -");
}

SCENARIO(an_unconfirmed_bind_is_sent_again_each_minute_and_never_dropped)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_PODS(cluster, "pod", 2, "cpu=1");
    cluster->watches_paused = true;
    run_for(cluster, 10 * MINUTE + SECOND);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND), 11);
    assert_placement(cluster, "pod", "n -");
    assert_int_equal(entry_count(cluster), 1);
}

SCENARIO(a_bind_of_unknown_outcome_keeps_its_room_until_there_is_an_answer)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_PODS(cluster, "pod", 2, "cpu=1");
    cluster->faults = (struct faults){.dice = dice, .lost_request = 1000};
    run_for(cluster, 10 * MINUTE);
    assert_int_equal(entry_count(cluster), 1);
    cluster->faults = (struct faults){0};
    run_for(cluster, MINUTE);
    assert_placement(cluster, "pod", "n -");
    assert_int_equal(entry_count(cluster), 0);
}

SCENARIO(a_refused_bind_gives_its_room_to_the_next)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "a-refused", "cpu=1", .conduct.bind_refused = true);
    ADD_POD(cluster, "next", "cpu=1");
    settle(cluster);
    assert_placement(cluster, NULL, "- n");
    assert_int_equal(entry_count(cluster), 0);
}

SCENARIO(a_pod_that_is_deleted_on_its_way_gives_its_room_to_the_next)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_PODS(cluster, "pod", 2, "cpu=1");
    cluster_decide(cluster);
    cluster_commit(cluster);
    assert_int_equal(entry_count(cluster), 1);
    cluster_delete_pods(cluster, "pod-0");
    settle(cluster);
    assert_placement(cluster, "pod-1", "n");
    assert_int_equal(entry_count(cluster), 0);
}

SCENARIO(usage_is_summed_by_node_and_by_session)
{
    struct arena *arena = &cluster->arena;
    const struct job *job = draft_job(arena, "job", (struct job_spec){0});
    const struct task *a = draft_task(arena, job, "a", "cpu=1", "n-0");
    const struct task *b = draft_task(arena, job, "b", "cpu=2", "n-1");
    const struct task *c = draft_task(arena, job, "c", "cpu=4", "n-0");
    struct pending_usage pending_usage;
    pending_usage_init(&pending_usage);
    pending_usage_add(&pending_usage, a, 1);
    pending_usage_add(&pending_usage, b, 1);
    pending_usage_add(&pending_usage, c, 2);
    assert_resources(cluster, pending_usage_on_node(&pending_usage, a->node), "cpu=5");
    assert_resources(cluster, pending_usage_of_session(&pending_usage, 1), "cpu=3");

    pending_usage_remove(&pending_usage, c->uid);
    pending_usage_remove(&pending_usage, c->uid);
    assert_null(pending_usage_find(&pending_usage, c->uid));
    assert_resources(cluster, pending_usage_on_node(&pending_usage, a->node), "cpu=1");
    assert_null(pending_usage_of_session(&pending_usage, 2));
    pending_usage_clear(&pending_usage);
}

int main(void)
{
    return run_scenarios();
}

/* No member of a gang is bound before all of its claims are. */
#include "support/scenario.h"
#include "support/storage.h"

#define ON(node) HOSTNAME "=" node

/* A gang of "left" and "right", each with a claim of its name, that fills two nodes. */
static void add_pair(struct cluster *cluster, const char *provisioner)
{
    ADD_NODES(cluster, "n", 2, "cpu=1");
    ADD_CLASS(cluster, "class", .provisioner = provisioner);
    ADD_GROUP(cluster, "train", .minimum = 2);
    static const char *const names[] = {"left", "right"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        ADD_CLAIM(cluster, names[i], "class", 1);
        ADD_POD(cluster, names[i], "cpu=1", .group = "train", .task = mounting(cluster, names[i]));
    }
}

SCENARIO_WITH_RESTARTS(a_gang_takes_no_volume_until_it_can_have_all)
{
    add_pair(cluster, NULL);
    ADD_VOLUME(cluster, "first", "class", 1, .place = ON("n-1"));
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND_CLAIM), 0);

    ADD_VOLUME(cluster, "second", "class", 1, .place = ON("n-0"));
    settle(cluster);
    assert_bound(cluster, "train", 0);
    assert_reason(cluster, "train", CONDITION_WAITING_FOR_MEMBERS,
                  "waits for persistentvolumeclaim");
    cluster_bind_claims(cluster);
    settle(cluster);
    assert_placement(cluster, "train", "n-0 n-1");
    assert_string_equal(cluster_claim(cluster, "left")->volume, "second");
}

SCENARIO_WITH_RESTARTS(a_slow_volume_delays_only_its_own_gang)
{
    add_pair(cluster, "csi");
    settle(cluster);
    cluster_provision(cluster, "left", ON("n-0"));
    ADD_NODE(cluster, "spare", "cpu=1");
    ADD_PODS(cluster, "other", 2, "cpu=1");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    assert_placement(cluster, "other", "spare -");

    cluster_provision(cluster, "right", ON("n-1"));
    settle(cluster);
    assert_placement(cluster, "train", "n-0 n-1");
}

SCENARIO(a_late_member_is_not_bound_ahead_of_the_minimum)
{
    add_pair(cluster, "csi");
    settle(cluster);
    ADD_NODE(cluster, "spare", "cpu=1");
    ADD_POD(cluster, "late", "cpu=1", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    cluster_provision(cluster, "left", NULL);
    cluster_provision(cluster, "right", NULL);
    settle(cluster);
    assert_bound(cluster, "train", 3);
}

SCENARIO(a_gang_that_waits_too_long_gives_its_room_back_and_tries_again)
{
    add_pair(cluster, "csi");
    settle(cluster);
    ADD_PODS(cluster, "other", 2, "cpu=1");
    run_for(cluster, cluster->policy.gang_repair_timeout / 2);
    assert_bound(cluster, NULL, 0);
    run_for(cluster, cluster->policy.gang_repair_timeout);
    assert_bound(cluster, "other", 2);
    assert_reason(cluster, "train", CONDITION_WAITING_FOR_MEMBERS, "was not bound in time");

    cluster_finish_pods(cluster, "other", POD_SUCCEEDED);
    cluster_provision(cluster, "left", ON("n-0"));
    cluster_provision(cluster, "right", ON("n-1"));
    run_for(cluster, cluster->policy.gang_repair_timeout);
    assert_placement(cluster, "train", "n-0 n-1");
    assert_deleted(cluster, "");
}

SCENARIO(a_provisioner_that_gives_up_frees_the_room_at_once)
{
    add_pair(cluster, "csi");
    settle(cluster);
    ADD_POD(cluster, "other", "cpu=1");
    settle(cluster);
    cluster_unselect_node(cluster, "right");
    settle(cluster);
    assert_bound(cluster, "other", 1);
    assert_bound(cluster, "train", 0);
}

SCENARIO(a_gang_that_loses_a_member_while_it_waits_binds_nobody)
{
    add_pair(cluster, "csi");
    settle(cluster);
    cluster_remove_pods(cluster, "right");
    cluster_provision(cluster, "left", NULL);
    cluster_provision(cluster, "right", NULL);
    settle(cluster);
    assert_waits(cluster, "left", CONDITION_WAITING_FOR_MEMBERS);
}

SCENARIO(a_node_that_is_cordoned_during_the_wait_gets_no_pod)
{
    add_pair(cluster, "csi");
    settle(cluster);
    ADD_NODE(cluster, "n-1", "cpu=1", .cordoned = true);
    cluster_provision(cluster, "left", NULL);
    cluster_provision(cluster, "right", NULL);
    settle(cluster);
    assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
}

static void add_sharers(struct cluster *cluster)
{
    ADD_NODES(cluster, "a", 1, "cpu=1", .labels = "rack=a");
    ADD_NODES(cluster, "b", 3, "cpu=1", .labels = "rack=b");
    ADD_CLASS(cluster, "nfs", .provisioner = "csi");
    ADD_CLAIM(cluster, "shared", "nfs", 1, .access = ACCESS_WRITE_MANY);
    ADD_GANG(cluster, "train", 3, "cpu=1", .task = mounting(cluster, "shared"));
    settle(cluster);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND_CLAIM), 1);
}

SCENARIO(a_gang_can_share_a_claim_that_has_yet_to_be_provisioned)
{
    add_sharers(cluster);
    cluster_provision(cluster, "shared", NULL);
    settle(cluster);
    assert_placement(cluster, "train", "a-0 b-0 b-1");
}

SCENARIO(a_gang_is_placed_again_if_the_volume_cannot_reach_a_member)
{
    add_sharers(cluster);
    cluster_provision(cluster, "shared", "rack=b");
    settle(cluster);
    assert_placement(cluster, "train", "b-0 b-1 b-2");
}

struct sentry {
    struct observer observer;
    struct cluster *cluster;
};

static void forbid_early_binds(struct observer *self, const struct journal_entry *entry)
{
    const struct cluster *cluster = ((struct sentry *)self)->cluster;
    if (entry->verb == VERB_BIND)
        assert_true(cluster_claim(cluster, "left")->bound &&
                    cluster_claim(cluster, "right")->bound);
}

static void the_order_holds_through_lost_and_late_writes(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 1; seed <= 100; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(cluster_auto) cluster = cluster_new();
        struct sentry sentry = {{.served = forbid_early_binds}, cluster};
        cluster->observer = &sentry.observer;
        cluster->faults = (struct faults){.dice = dice,
                                          .longest_delay = 2 * SECOND,
                                          .lost_request = 150,
                                          .lost_reply = 150,
                                          .late_request = 100,
                                          .throttle = 100,
                                          .crash = 10};
        add_pair(cluster, NULL);
        ADD_VOLUME(cluster, "first", "class", 1, .place = ON("n-0"));
        ADD_VOLUME(cluster, "second", "class", 1, .place = ON("n-1"));
        for (int round = 0; round < 100 && cluster_count_bound(cluster, "train", NULL) < 2;
             round++) {
            run_for(cluster, 5 * SECOND);
            cluster_bind_claims(cluster);
        }
        bool left_is_first = g_strcmp0(cluster_claim(cluster, "left")->volume, "first") == 0;
        assert_placement(cluster, "train", left_is_first ? "n-0 n-1" : "n-1 n-0");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_holds_through_lost_and_late_writes)};
    return run_scenarios() + cmocka_run_group_tests_name("faults", tests, NULL, NULL);
}

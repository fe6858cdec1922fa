/* Where volumes let pods run, and that no two decisions take the same storage. */
#include "support/scenario.h"
#include "support/storage.h"

#define ON(node) HOSTNAME "=" node
#define ADD_USER(cluster, name, claims, ...) \
    ADD_POD(cluster, name, "cpu=1", .task = mounting(cluster, claims), __VA_ARGS__)

SCENARIO(a_bound_claim_keeps_its_pod_near_its_volume)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_DISK(cluster, "data", .place = ON("n-2"));
    ADD_PODS(cluster, "user", 2, "cpu=1", .task = mounting(cluster, "data"));
    settle(cluster);
    assert_placement(cluster, "user", "n-2 -");
    assert_reason(cluster, "user", CONDITION_UNSCHEDULABLE,
                  "2 node(s) didn't match PersistentVolume's");
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND_CLAIM), 0);
}

SCENARIO(a_zone_label_rules_out_only_nodes_that_have_a_zone)
{
    ADD_NODE(cluster, "a", "cpu=1", .labels = "topology.kubernetes.io/zone=a");
    ADD_NODE(cluster, "b", "cpu=1", .labels = "topology.kubernetes.io/zone=b");
    ADD_NODE(cluster, "plain", "cpu=1");
    ADD_DISK(cluster, "data", .zone = "b c");
    ADD_PODS(cluster, "user", 3, "cpu=1", .task = mounting(cluster, "data"));
    settle(cluster);
    assert_placement(cluster, "user", "b plain -");
    assert_reason(cluster, "user", CONDITION_UNSCHEDULABLE,
                  "1 node(s) had no available volume zone");
}

SCENARIO(a_claim_that_no_node_could_serve_is_named_and_buys_no_nodes)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_CLASS(cluster, "eager", .immediate = true);
    ADD_CLAIM(cluster, "early", "eager", 1);
    ADD_CLAIM(cluster, "stray", "unheard-of", 1);
    ADD_CLAIM(cluster, "going", "eager", 1, .deleting = true);
    static const char *const claims[] = {"absent", "early", "stray", "going"};
    for (size_t i = 0; i < G_N_ELEMENTS(claims); i++)
        ADD_USER(cluster, claims[i], claims[i]);
    settle(cluster);
    assert_bound(cluster, NULL, 0);
    assert_reason(cluster, "absent", CONDITION_INVALID_SPEC, "\"absent\" not found");
    assert_reason(cluster, "early", CONDITION_WAITING_FOR_MEMBERS, "\"early\" is not bound yet");
    assert_reason(cluster, "stray", CONDITION_INVALID_SPEC, "\"unheard-of\" does not exist");
    assert_reason(cluster, "going", CONDITION_INVALID_SPEC, "is being deleted");

    ADD_DISK(cluster, "absent");
    ADD_DISK(cluster, "early");
    settle(cluster);
    assert_bound(cluster, NULL, 2);
}

SCENARIO(a_gang_names_the_member_whose_claim_is_missing)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_GROUP(cluster, "train", .minimum = 2);
    ADD_POD(cluster, "plain", "cpu=1", .group = "train");
    ADD_USER(cluster, "user", "absent", .group = "train");
    settle(cluster);
    assert_bound(cluster, "train", 0);
    assert_reason(cluster, "plain", CONDITION_WAITING_FOR_MEMBERS, "\"absent\" not found");
}

SCENARIO(an_ephemeral_claim_must_belong_to_its_pod)
{
    struct mount mount = *mounting(cluster, "user-scratch")->ties->mounts;
    mount.ephemeral = true;
    const struct task *task =
        TASK_WITH(&cluster->arena, ties, .mounts = KEEP(&cluster->arena, INTERN(&mount)));
    ADD_NODE(cluster, "n", "cpu=8");
    const struct pod *pod = ADD_POD(cluster, "user", "cpu=1", .task = task);
    settle(cluster);
    assert_reason(cluster, "user", CONDITION_WAITING_FOR_MEMBERS, "has not been created yet");
    ADD_DISK(cluster, "user-scratch");
    settle(cluster);
    assert_reason(cluster, "user", CONDITION_INVALID_SPEC, "was not created for this pod");

    struct change change = *cluster_find(cluster, KIND_CLAIM, "user-scratch");
    struct volume_claim *owned = KEEP(&cluster->arena, SHARE(change.claim));
    ASSIGN(owned->controller, pod->task->uid);
    change.claim = owned;
    cluster_apply(cluster, &change);
    settle(cluster);
    assert_bound(cluster, "user", 1);
}

SCENARIO(each_claim_gets_the_smallest_volume_that_suits_it)
{
    ADD_NODE(cluster, "n", "cpu=8", .labels = "rack=a");
    ADD_CLASS(cluster, "local");
    ADD_VOLUME(cluster, "small", "local", 1, .labels = "fast=yes");
    ADD_VOLUME(cluster, "other-class", "remote", 2, .labels = "fast=yes");
    ADD_VOLUME(cluster, "block", "local", 2, .labels = "fast=yes", .block = true);
    ADD_VOLUME(cluster, "read-only", "local", 2, .labels = "fast=yes", .access = ACCESS_READ_MANY);
    ADD_VOLUME(cluster, "far", "local", 2, .labels = "fast=yes", .place = "rack=b");
    ADD_VOLUME(cluster, "slow", "local", 2);
    ADD_VOLUME(cluster, "first", "local", 3, .labels = "fast=yes", .place = ON("n"));
    ADD_VOLUME(cluster, "second", "local", 4, .labels = "fast=yes", .place = "rack=a");
    ADD_VOLUME(cluster, "large", "local", 5, .labels = "fast=yes");
    ADD_CLAIM(cluster, "lesser", "local", 2, .selector = "fast=yes");
    ADD_CLAIM(cluster, "greater", "local", 3, .selector = "fast=yes");
    ADD_USER(cluster, "user", "greater lesser");
    settle(cluster);
    cluster_bind_claims(cluster);
    settle(cluster);
    assert_bound(cluster, "user", 1);
    assert_string_equal(cluster_claim(cluster, "lesser")->volume, "first");
    assert_string_equal(cluster_claim(cluster, "greater")->volume, "second");
}

SCENARIO(a_volume_that_is_reserved_for_a_claim_is_its_only_choice)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_CLASS(cluster, "local");
    ADD_VOLUME(cluster, "free", "local", 1);
    ADD_VOLUME(cluster, "reserved", "local", 9, .place = ON("n-1"), .claim = "data");
    ADD_CLAIM(cluster, "data", "local", 1);
    ADD_USER(cluster, "user", "data");
    settle(cluster);
    cluster_bind_claims(cluster);
    settle(cluster);
    assert_placement(cluster, "user", "n-1");
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND_CLAIM), 0);
}

SCENARIO(a_claim_is_provisioned_only_where_its_class_allows)
{
    ADD_NODE(cluster, "a", "cpu=8", .labels = "rack=a");
    ADD_NODE(cluster, "b", "cpu=8", .labels = "rack=b");
    ADD_CLASS(cluster, "cloud", .provisioner = "csi", .place = "rack=b");
    ADD_CLAIM(cluster, "data", "cloud", 1);
    ADD_USER(cluster, "user", "data");
    settle(cluster);
    assert_string_equal(cluster_claim(cluster, "data")->selected_node, "b");
}

SCENARIO(users_of_a_claim_for_one_node_follow_its_selected_node)
{
    ADD_NODES(cluster, "n", 2, "cpu=1");
    ADD_CLASS(cluster, "cloud", .provisioner = "csi");
    ADD_CLAIM(cluster, "data", "cloud", 1, .selected_node = "n-1");
    ADD_PODS(cluster, "user", 2, "cpu=1", .task = mounting(cluster, "data"));
    settle(cluster);
    assert_reason(cluster, "user-1", CONDITION_UNSCHEDULABLE, "didn't find available persistent");
    cluster_provision(cluster, "data", ON("n-1"));
    settle(cluster);
    assert_placement(cluster, "user", "n-1 -");
}

SCENARIO(a_volume_that_a_node_has_attached_already_counts_once)
{
    ADD_NODE(cluster, "n", "cpu=8");
    cluster_limit_attachments(cluster, "n", "ebs=1");
    ADD_DISK(cluster, "shared", .driver = "ebs");
    ADD_DISK(cluster, "other", .driver = "nfs");
    ADD_GANG(cluster, "train", 4, "cpu=1", .task = mounting(cluster, "shared other"));
    settle(cluster);
    assert_bound(cluster, "train", 4);
}

SCENARIO(an_attachment_counts_until_it_is_gone)
{
    ADD_NODE(cluster, "n", "cpu=8");
    cluster_limit_attachments(cluster, "n", "ebs=1");
    ADD_DISK(cluster, "old", .driver = "ebs");
    ADD_DISK(cluster, "new", .driver = "ebs");
    struct arena *arena = &cluster->arena;
    const struct attachment attachment = {.name = atom_from(arena, "left-over"),
                                          .node = atom_from(arena, "n"),
                                          .volume = atom_from(arena, "old")};
    cluster_apply(cluster, &(struct change){.kind = KIND_ATTACHMENT,
                                            .name = attachment.name,
                                            .attachment = KEEP(arena, SHARE(&attachment))});
    ADD_USER(cluster, "user", "new");
    settle(cluster);
    assert_bound(cluster, "user", 0);
    cluster_delete(cluster, KIND_ATTACHMENT, "left-over");
    settle(cluster);
    assert_bound(cluster, "user", 1);
}

static const struct task *with_disk(struct cluster *cluster, bool read_only)
{
    const struct mount disk = {.id = atom_from(&cluster->arena, "iscsi a"), .shareable = read_only};
    return TASK_WITH(&cluster->arena, ties, .mounts = KEEP(&cluster->arena, INTERN(&disk)));
}

SCENARIO(an_inline_disk_is_shared_on_a_node_only_by_readers)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_POD(cluster, "old", "cpu=1", .task = with_disk(cluster, true), .node = "n-0",
            .foreign = true);
    ADD_PODS(cluster, "writer", 2, "cpu=1", .task = with_disk(cluster, false));
    settle(cluster);
    ADD_POD(cluster, "reader", "cpu=1", .task = with_disk(cluster, true));
    settle(cluster);
    assert_placement(cluster, "writer", "n-1 -");
    assert_placement(cluster, "reader", "n-0");
    assert_reason(cluster, "writer", CONDITION_UNSCHEDULABLE, "had no available disk");
}

SCENARIO(preemption_takes_the_pod_that_uses_the_last_attachment)
{
    ADD_NODE(cluster, "n", "cpu=8");
    cluster_limit_attachments(cluster, "n", "ebs=1");
    ADD_DISK(cluster, "old", .driver = "ebs");
    ADD_DISK(cluster, "new", .driver = "ebs");
    ADD_USER(cluster, "holder", "old", .node = "n");
    ADD_POD(cluster, "bystander", "cpu=1", .node = "n");
    ADD_USER(cluster, "urgent", "new", .priority = 10);
    settle(cluster);
    assert_evicted(cluster, "holder");
    assert_bound(cluster, "urgent", 1);
}

SCENARIO(a_free_member_does_not_take_the_node_of_anothers_volume)
{
    ADD_NODES(cluster, "n", 40, "cpu=1");
    ADD_GROUP(cluster, "train", .minimum = 40);
    ADD_DISK(cluster, "c", .place = HOSTNAME "=n-0");
    ADD_PODS(cluster, "a", 39, "cpu=1", .group = "train");
    ADD_POD(cluster, "c", "cpu=1", .group = "train", .task = mounting(cluster, "c"),
            .first_rank = 50);
    settle(cluster);
    assert_bound(cluster, "train", 40);
}

SCENARIO(each_elastic_pod_preempts_where_its_own_volume_is)
{
    ADD_NODES(cluster, "n", 3, "cpu=1");
    ADD_POD(cluster, "top", "cpu=1", .node = "n-1", .priority = 99);
    ADD_POD(cluster, "low", "cpu=1", .node = "n-2");
    ADD_GROUP(cluster, "train", .minimum = 1);
    ADD_DISK(cluster, "b", .place = HOSTNAME "=n-1");
    ADD_DISK(cluster, "c", .place = HOSTNAME "=n-2");
    ADD_POD(cluster, "a", "cpu=1", .group = "train", .priority = 5);
    ADD_POD(cluster, "b", "cpu=1", .group = "train", .priority = 5, .task = mounting(cluster, "b"));
    ADD_POD(cluster, "c", "cpu=1", .group = "train", .priority = 5, .task = mounting(cluster, "c"));
    settle(cluster);
    assert_bound(cluster, "c", 1);
}

SCENARIO(preemption_takes_the_user_of_a_read_write_once_pod_claim)
{
    ADD_NODES(cluster, "n", 2, "cpu=4");
    ADD_DISK(cluster, "d", .access = ACCESS_WRITE_ONCE_POD);
    ADD_POD(cluster, "low", "cpu=1", .node = "n-0", .task = mounting(cluster, "d"));
    ADD_POD(cluster, "high", "cpu=1", .priority = 5, .task = mounting(cluster, "d"));
    settle(cluster);
    assert_evicted(cluster, "low");
    assert_bound(cluster, "high", 1);
}

SCENARIO(nobody_is_evicted_from_a_node_that_the_volume_cannot_reach)
{
    ADD_NODES(cluster, "n", 2, "cpu=1");
    ADD_DISK(cluster, "data", .place = ON("n-1"));
    ADD_POD(cluster, "far", "cpu=1", .node = "n-0");
    ADD_POD(cluster, "near", "cpu=1", .node = "n-1", .priority = 5);
    ADD_USER(cluster, "urgent", "data", .priority = 10);
    settle(cluster);
    assert_evicted(cluster, "near");
    assert_placement(cluster, "urgent", "n-1");
}

/* Pending usage. Each pair is decided in two sessions, with nothing confirmed in between. */

static void decide_unconfirmed(struct cluster *cluster, const char *name, const char *claim,
                               size_t binds)
{
    ADD_USER(cluster, name, claim);
    cluster_deliver(cluster);
    size_t decided = 0;
    const struct plan *plan = cluster_decide(cluster);
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        decided += decision->binds.count;
    assert_int_equal(decided, binds);
    cluster_commit(cluster);
}

static void only_the_first_fits(struct cluster *cluster, const char *first, const char *second,
                                const char *refusal)
{
    decide_unconfirmed(cluster, "first", first, 1);
    decide_unconfirmed(cluster, "second", second, 0);
    settle(cluster);
    assert_reason(cluster, "second", CONDITION_UNSCHEDULABLE, refusal);
}

SCENARIO(two_decisions_cannot_take_one_volume)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_CLASS(cluster, "local");
    ADD_VOLUME(cluster, "only", "local", 1);
    ADD_CLAIM(cluster, "a", "local", 1);
    ADD_CLAIM(cluster, "b", "local", 1);
    only_the_first_fits(cluster, "a", "b", "didn't find available persistent volumes");
}

SCENARIO(two_decisions_cannot_take_one_attachment)
{
    ADD_NODE(cluster, "n", "cpu=8");
    cluster_limit_attachments(cluster, "n", "ebs=1");
    ADD_CLASS(cluster, "cloud", .provisioner = "ebs");
    ADD_CLAIM(cluster, "a", "cloud", 1);
    ADD_DISK(cluster, "b", .driver = "ebs");
    only_the_first_fits(cluster, "a", "b", "exceed max volume count");
}

SCENARIO(two_decisions_cannot_take_one_read_write_once_pod_claim)
{
    ADD_NODES(cluster, "n", 2, "cpu=8");
    ADD_DISK(cluster, "a", .access = ACCESS_WRITE_ONCE_POD);
    only_the_first_fits(cluster, "a", "a", "ReadWriteOncePod");
    cluster_finish_pods(cluster, "first", POD_SUCCEEDED);
    settle(cluster);
    assert_bound(cluster, "second", 1);
}

static void add_storage_capacity_for_one(struct cluster *cluster)
{
    ADD_NODES(cluster, "n", 2, "cpu=8", .labels = "rack=a");
    ADD_CLASS(cluster, "lvm", .provisioner = "csi");
    cluster_add_storage_capacity(cluster, "pool", "lvm", "rack=a", 10);
    ADD_CLAIM(cluster, "a", "lvm", 6);
    ADD_CLAIM(cluster, "b", "lvm", 6);
}

SCENARIO(two_decisions_cannot_take_the_same_bytes)
{
    add_storage_capacity_for_one(cluster);
    only_the_first_fits(cluster, "a", "b", "did not have enough free storage");
}

SCENARIO(bytes_count_across_a_restart_and_until_the_storage_capacity_shows_them)
{
    add_storage_capacity_for_one(cluster);
    ADD_USER(cluster, "first", "a");
    settle(cluster);
    cluster_restart(cluster);
    ADD_USER(cluster, "second", "b", .priority = 1, .never_preempts = true);
    settle(cluster);
    cluster_provision(cluster, "a", NULL);
    settle(cluster);
    assert_bound(cluster, "first", 1);
    assert_null(cluster_claim(cluster, "b")->selected_node);

    /* Room for one more, if the first is not counted twice. */
    cluster_add_storage_capacity(cluster, "pool", "lvm", "rack=a", 7);
    settle(cluster);
    assert_non_null(cluster_claim(cluster, "b")->selected_node);
}

SCENARIO(bytes_lapse_if_the_storage_capacity_never_changes)
{
    add_storage_capacity_for_one(cluster);
    only_the_first_fits(cluster, "a", "b", "free storage");
    cluster_provision(cluster, "a", NULL);
    run_for(cluster, MINUTE + SECOND);
    assert_non_null(cluster_claim(cluster, "b")->selected_node);
}

SCENARIO(the_claims_of_one_pod_share_a_storage_capacity)
{
    add_storage_capacity_for_one(cluster);
    ADD_USER(cluster, "user", "a b");
    settle(cluster);
    assert_reason(cluster, "user", CONDITION_UNSCHEDULABLE, "did not have enough free storage");
}

SCENARIO(a_plan_is_dropped_if_its_volume_has_been_taken_since)
{
    ADD_NODE(cluster, "n", "cpu=8");
    ADD_CLASS(cluster, "local");
    ADD_VOLUME(cluster, "only", "local", 1);
    ADD_CLAIM(cluster, "data", "local", 1);
    ADD_USER(cluster, "user", "data");
    cluster_deliver(cluster);
    assert_int_equal(cluster_decide(cluster)->decisions.items[0].binds.count, 1);
    ADD_VOLUME(cluster, "only", "local", 1, .claim = "somebody-else");
    cluster_deliver(cluster);
    cluster_commit(cluster);
    settle(cluster);
    assert_waits(cluster, "user", CONDITION_UNSCHEDULABLE);
    assert_int_equal(cluster_count_writes(cluster, VERB_BIND_CLAIM), 0);
}

int main(void)
{
    return run_scenarios();
}

/* A pod's volumes and the objects of storage, and the writes that bind a claim. */
#include "allocators/volumes/objects.h"
#include "client/call.h"
#include "decoding.h"

#define GI (INT64_C(1) << 30)

static const struct mount *mounts_from(struct arena *arena, const char *volumes)
{
    g_autofree char *spec = g_strdup_printf("'volumes':[%s]", volumes);
    const struct task *task = our_pod(arena, (struct parts){.spec = spec});
    assert_null(task->wait->problem);
    return task->ties->mounts;
}

static struct change top_level(struct arena *arena, const struct object_type *type,
                               const char *members)
{
    g_autofree char *text = g_strdup_printf("{'metadata':{" IDENTITY "},%s}", members);
    return decode_text(arena, type, DIALECT_MUSTER, text);
}

static const struct node *node_with(struct arena *arena, const char *labels)
{
    g_autofree char *metadata = g_strdup_printf("'labels':{%s}", labels);
    return decode_parts(arena, &node_type, DIALECT_MUSTER, (struct parts){metadata}).node;
}

static void a_pod_lists_each_claim_once_and_no_other_volume(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    assert_null(mounts_from(&arena, "{'name':'a','projected':{}},{'name':'b','csi':{}}"));
    const struct mount *mounts =
        mounts_from(&arena, "{'name':'a','persistentVolumeClaim':{'claimName':'data'}},"
                            "{'name':'b','persistentVolumeClaim':{'claimName':'data'}},"
                            "{'name':'scratch','ephemeral':{}}");
    assert_int_equal(list_length(mounts), 2);
    assert_string_equal(mounts[0].id, "ns/data");
    assert_false(mounts[0].ephemeral);
    assert_string_equal(mounts[1].claim, "x-scratch");
    assert_true(mounts[1].ephemeral);
}

static const struct disk {
    const char *name;
    const char *source;
    size_t count;
    const char *id;
    const char *driver;
    bool shareable;
} disks[] = {
    {"EBS is never shared", "'awsElasticBlockStore':{'volumeID':'v','readOnly':true}", 1,
     "awsElasticBlockStore v", "ebs.csi.aws.com", false},
    {"a read-only GCE disk", "'gcePersistentDisk':{'pdName':'d','readOnly':true}", 1,
     "gcePersistentDisk d", "pd.csi.storage.gke.io", true},
    {"iSCSI has no driver", "'iscsi':{'iqn':'i'}", 1, "iscsi i"},
    {"RBD by monitor", "'rbd':{'monitors':['m','n'],'image':'i'}", 2, "rbd m rbd i"},
    {"Cinder only counts", "'cinder':{'volumeID':'v'}", 1, NULL, "cinder.csi.openstack.org"},
};

static void check_disk(void **state)
{
    const struct disk *row = *state;
    ARENA_AUTO struct arena arena = {0};
    g_autofree char *volume = g_strdup_printf("{'name':'v',%s}", row->source);
    const struct mount *mounts = mounts_from(&arena, volume);
    assert_int_equal(list_length(mounts), row->count);
    assert_text(mounts->id, row->id);
    assert_text(mounts->driver, row->driver);
    assert_int_equal(mounts->shareable, row->shareable);
}

static const struct volume_claim *claim_from(struct arena *arena, struct parts parts)
{
    return decode_parts(arena, &claim_type, DIALECT_MUSTER, parts).claim;
}

static void a_claim_is_bound_once_the_controller_says_so(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const char *spec =
        "'volumeName':'v','storageClassName':'new','volumeMode':'Block',"
        "'accessModes':['ReadWriteOncePod'],'resources':{'requests':{'storage':'2Gi'}}";
    const struct volume_claim *claim = claim_from(&arena, (struct parts){.spec = spec});
    assert_false(claim->bound);
    assert_string_equal(claim->class, "new");
    assert_true(claim->traits.bytes == 2 * GI && claim->traits.block);
    assert_int_equal(claim->traits.access, ACCESS_WRITE_ONCE_POD);

    claim = claim_from(&arena, (struct parts){"'annotations':{'pv.kubernetes.io/bind-completed':'',"
                                              "'volume.beta.kubernetes.io/storage-class':'old',"
                                              "'volume.kubernetes.io/selected-node':'n'}",
                                              spec, "'phase':'Lost'"});
    assert_true(claim->bound && claim->lost);
    assert_string_equal(claim->class, "old");
    assert_string_equal(claim->selected_node, "n");
}

static void a_volume_has_zones_a_driver_and_a_claim(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct parts parts = {"'labels':{'failure-domain.beta.kubernetes.io/zone':'a__b'}",
                                "'gcePersistentDisk':{'pdName':'d'},'capacity':{'storage':'1Gi'},"
                                "'claimRef':{'namespace':'ns','name':'x'}",
                                "'phase':'Available'"};
    const struct volume *volume = decode_parts(&arena, &volume_type, DIALECT_MUSTER, parts).volume;
    assert_int_equal(list_length(volume->zones->values), 2);
    assert_string_equal(volume->zones->fallback_key, "topology.kubernetes.io/zone");
    assert_string_equal(volume->driver, "pd.csi.storage.gke.io");
    assert_true(volume->traits.bytes == GI);
    assert_false(volume_is_free(volume));
    assert_true(volume_is_reserved_for(volume, claim_from(&arena, (struct parts){0})));
}

static void a_class_says_where_it_provisions(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct storage_class *class =
        top_level(
            &arena, &storage_class_type,
            "'provisioner':'kubernetes.io/aws-ebs','volumeBindingMode':'WaitForFirstConsumer',"
            "'allowedTopologies':[{},{'matchLabelExpressions':[{'key':'z','values':['a']}]}]")
            .storage_class;
    assert_true(class->waits_for_consumer);
    assert_string_equal(class->driver, "ebs.csi.aws.com");
    assert_true(node_terms_match(class->topologies, node_with(&arena, "'z':'a'")));
    assert_false(node_terms_match(class->topologies, node_with(&arena, "'z':'b'")));
    assert_null(
        top_level(&arena, &storage_class_type, "'provisioner':'kubernetes.io/no-provisioner'")
            .storage_class->provisioner);
}

static void only_limits_that_are_given_count(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const char *drivers =
        "'spec':{'drivers':[{'name':'a'},{'name':'b','allocatable':{'count':0}}]}";
    assert_resources(top_level(&arena, &attach_limits_type, drivers).attach_limits->limits, "b=0");
    assert_null(top_level(&arena, &driver_type, "'spec':{}").driver);
    assert_non_null(top_level(&arena, &driver_type, "'spec':{'storageCapacity':true}").driver);
    assert_null(top_level(&arena, &attachment_type, "'spec':{'nodeName':'n'}").attachment);
    const char *attached = "'spec':{'nodeName':'n','source':{'persistentVolumeName':'v'}}";
    assert_string_equal(top_level(&arena, &attachment_type, attached).attachment->volume, "v");
}

static void
a_storage_capacity_without_a_topology_or_a_size_gives_nothing(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct node *node = node_with(&arena, "");
    const struct storage_capacity *storage_capacity =
        top_level(&arena, &storage_capacity_type, "'capacity':'2Gi'").storage_capacity;
    assert_false(node_terms_match(storage_capacity->topology, node));
    assert_true(storage_capacity->bytes == 2 * GI && storage_capacity->largest_volume == 2 * GI);
    storage_capacity =
        top_level(&arena, &storage_capacity_type, "'nodeTopology':{}").storage_capacity;
    assert_true(node_terms_match(storage_capacity->topology, node));
    assert_true(storage_capacity->largest_volume < 0);
    storage_capacity =
        top_level(&arena, &storage_capacity_type, "'capacity':'2Gi','maximumVolumeSize':'1Gi'")
            .storage_capacity;
    assert_true(storage_capacity->bytes == 2 * GI && storage_capacity->largest_volume == GI);
}

static void expect_patch(struct assumed_volume assumed_volume, const char *path, const char *body)
{
    struct call call = call_bind_claim(&assumed_volume);
    assert_string_equal(call.path, path);
    json_auto_t *sent = json_loads(call.body, 0, NULL);
    assert_json(sent, body);
    call_clear(&call);
}

static void a_assumed_volume_is_written_on_the_version_that_was_seen(void **state G_GNUC_UNUSED)
{
    const struct volume_claim claim = {.namespace = "ns", .name = "c", .uid = "u", .version = "7"};
    expect_patch((struct assumed_volume){&claim, .node = "n"},
                 "/api/v1/namespaces/ns/persistentvolumeclaims/c",
                 "{'metadata':{'resourceVersion':'7',"
                 "'annotations':{'volume.kubernetes.io/selected-node':'n'}}}");
    expect_patch((struct assumed_volume){&claim, &(struct volume){.name = "v", .version = "9"}},
                 "/api/v1/persistentvolumes/v",
                 "{'metadata':{'resourceVersion':'9',"
                 "'annotations':{'pv.kubernetes.io/bound-by-controller':'yes'}},"
                 "'spec':{'claimRef':{'apiVersion':'v1','kind':'PersistentVolumeClaim',"
                 "'namespace':'ns','name':'c','uid':'u'}}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_lists_each_claim_once_and_no_other_volume),
        cmocka_unit_test(a_claim_is_bound_once_the_controller_says_so),
        cmocka_unit_test(a_volume_has_zones_a_driver_and_a_claim),
        cmocka_unit_test(a_class_says_where_it_provisions),
        cmocka_unit_test(only_limits_that_are_given_count),
        cmocka_unit_test(a_storage_capacity_without_a_topology_or_a_size_gives_nothing),
        cmocka_unit_test(a_assumed_volume_is_written_on_the_version_that_was_seen),
    };
    return cmocka_run_group_tests_name("storage", tests, NULL, NULL) + RUN_TABLE(check_disk, disks);
}

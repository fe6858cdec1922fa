/* Claims, volumes, storage classes and the objects of CSI to the model. */
#include "codec/decode.h"
#include "codec/membership.h"
#include "codec/mounts.h"
#include "codec/quantity.h"
#include "codec/selector.h"

#define CLASS_ANNOTATION "volume.beta.kubernetes.io/storage-class"
#define BOUND_ANNOTATION "pv.kubernetes.io/bind-completed"

static int64_t bytes_of(json_t *quantity, int64_t otherwise)
{
    total thousandths;
    if (!quantity_of(quantity, &thousandths))
        return otherwise;
    total bytes = quantity_in_units("storage", thousandths);
    return (int64_t)CLAMP(bytes, 0, INT64_MAX);
}

static struct volume_traits traits_of(json_t *spec, json_t *size)
{
    static const struct {
        const char *name;
        uint8_t bit;
    } modes[] = {{"ReadWriteOnce", ACCESS_WRITE_ONCE},
                 {"ReadOnlyMany", ACCESS_READ_MANY},
                 {"ReadWriteMany", ACCESS_WRITE_MANY},
                 {"ReadWriteOncePod", ACCESS_WRITE_ONCE_POD}};
    struct volume_traits traits = {.bytes = bytes_of(size, 0),
                                   .block = text_is(AT(spec, "volumeMode"), "Block")};
    json_t *given = AT(spec, "accessModes");
    size_t i;
    json_t *mode;
    json_array_foreach (given, i, mode)
        for (size_t j = 0; j < G_N_ELEMENTS(modes); j++)
            if (text_is(mode, modes[j].name))
                traits.access |= modes[j].bit;
    return traits;
}

static atom class_of(struct arena *arena, json_t *object)
{
    return atom_of(arena, AT(object, "metadata", "annotations", CLASS_ANNOTATION)
                              ?: AT(object, "spec", "storageClassName"));
}

static const struct skim_field claim_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS, OWNER_FIELDS, WHOLE("deletionTimestamp"),
          PARTS("annotations", WHOLE(CLASS_ANNOTATION), WHOLE(BOUND_ANNOTATION),
                WHOLE(SELECTED_NODE_ANNOTATION))),
    WHOLE("spec"),
    PARTS("status", WHOLE("phase")),
    {0},
};

static void decode_claim(const struct decoder *decoder, json_t *object, struct change *change)
{
    struct arena *arena = decoder->arena;
    json_t *metadata = AT(object, "metadata");
    json_t *spec = AT(object, "spec");
    struct volume_claim claim = {
        .id = KEEP(arena, claim_id(change->namespace, change->name)),
        .namespace = change->namespace,
        .name = change->name,
        .uid = change->uid,
        .version = atom_of(arena, AT(metadata, "resourceVersion")),
        .controller = atom_of(arena, AT(controller_of(metadata), "uid")),
        .class = class_of(arena, object),
        .attributes_class = atom_of(arena, AT(spec, "volumeAttributesClassName")),
        .selector = label_selector_of(arena, AT(spec, "selector")),
        .volume = atom_of(arena, AT(spec, "volumeName")),
        .selected_node = atom_of(arena, AT(metadata, "annotations", SELECTED_NODE_ANNOTATION)),
        .traits = traits_of(spec, AT(spec, "resources", "requests", "storage")),
        .lost = text_is(AT(object, "status", "phase"), "Lost"),
        .deleting = text_of(AT(metadata, "deletionTimestamp")) != NULL,
    };
    claim.bound = claim.volume && AT(metadata, "annotations", BOUND_ANNOTATION);
    change->claim = KEEP(arena, SHARE(&claim));
}

const struct object_type claim_type = {KIND_CLAIM, claim_fields, decode_claim};

static const struct skim_field volume_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS, WHOLE("labels"), WHOLE("deletionTimestamp"),
          PARTS("annotations", WHOLE(CLASS_ANNOTATION))),
    PARTS("spec", WHOLE("storageClassName"), WHOLE("volumeAttributesClassName"), WHOLE("capacity"),
          WHOLE("accessModes"), WHOLE("volumeMode"), WHOLE("nodeAffinity"), WHOLE("claimRef"),
          PARTS("csi", WHOLE("driver"), WHOLE("volumeHandle")), DISK_FIELDS),
    PARTS("status", WHOLE("phase")),
    {0},
};

static const struct zone_rule *zones_of(struct arena *arena, json_t *labels)
{
    static const char *const keys[][2] = {
        {"topology.kubernetes.io/zone", NULL},
        {"topology.kubernetes.io/region", NULL},
        {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
        {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
    };
    VECTOR(struct zone_rule) rules = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_auto(GStrv) parts = g_strsplit(text_of(AT(labels, keys[i][0])) ?: "", "__", -1);
        VECTOR(atom) values = {0};
        for (char **part = parts; *part; part++)
            PUSH(arena, values, KEEP(arena, atom_new(*part)));
        if (values.count > 0)
            PUSH(arena, rules,
                 (struct zone_rule){.key = KEEP(arena, atom_new(keys[i][0])),
                                    .fallback_key = KEEP(arena, atom_new(keys[i][1])),
                                    .values =
                                        KEEP(arena, atom_list_new(values.items, values.count))});
    }
    return KEEP(arena, INTERN_LIST(rules.items, rules.count));
}

static void decode_volume(const struct decoder *decoder, json_t *object, struct change *change)
{
    struct arena *arena = decoder->arena;
    json_t *metadata = AT(object, "metadata");
    json_t *spec = AT(object, "spec");
    json_t *reference = AT(spec, "claimRef");
    struct mount disk = migrated_disk_of(arena, spec);
    struct volume volume = {
        .name = change->name,
        .version = atom_of(arena, AT(metadata, "resourceVersion")),
        .class = class_of(arena, object),
        .attributes_class = atom_of(arena, AT(spec, "volumeAttributesClassName")),
        .labels = labels_of(arena, AT(metadata, "labels")),
        .affinity = node_selector_of(arena, AT(spec, "nodeAffinity", "required")),
        .zones = zones_of(arena, AT(metadata, "labels")),
        .claim_uid = atom_of(arena, AT(reference, "uid")),
        .driver = disk.driver ?: atom_of(arena, AT(spec, "csi", "driver")),
        .handle = disk.handle ?: atom_of(arena, AT(spec, "csi", "volumeHandle")),
        .traits = traits_of(spec, AT(spec, "capacity", "storage")),
        .available = text_is(AT(object, "status", "phase"), "Available"),
        .deleting = text_of(AT(metadata, "deletionTimestamp")) != NULL,
    };
    if (json_is_object(reference))
        volume.claim = KEEP(
            arena, claim_id(text_of(AT(reference, "namespace")), text_of(AT(reference, "name"))));
    change->volume = KEEP(arena, SHARE(&volume));
}

const struct object_type volume_type = {KIND_VOLUME, volume_fields, decode_volume};

static const struct skim_field storage_class_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    WHOLE("provisioner"),
    WHOLE("volumeBindingMode"),
    WHOLE("allowedTopologies"),
    {0},
};

static void decode_storage_class(const struct decoder *decoder, json_t *object,
                                 struct change *change)
{
    struct arena *arena = decoder->arena;
    json_t *provisioner = AT(object, "provisioner");
    struct storage_class class = {
        .name = change->name,
        .topologies = topology_terms_of(arena, AT(object, "allowedTopologies")),
        .waits_for_consumer = text_is(AT(object, "volumeBindingMode"), "WaitForFirstConsumer"),
    };
    if (!text_is(provisioner, "kubernetes.io/no-provisioner"))
        class.provisioner = atom_of(arena, provisioner);
    class.driver = driver_of_provisioner(arena, class.provisioner);
    change->storage_class = KEEP(arena, SHARE(&class));
}

const struct object_type storage_class_type = {KIND_STORAGE_CLASS, storage_class_fields,
                                               decode_storage_class};

static const struct skim_field driver_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    PARTS("spec", WHOLE("storageCapacity")),
    {0},
};

static void decode_driver(const struct decoder *decoder, json_t *object, struct change *change)
{
    if (json_is_true(AT(object, "spec", "storageCapacity")))
        change->driver =
            KEEP(decoder->arena, SHARE(&(struct metered_driver){.name = change->name}));
}

const struct object_type driver_type = {KIND_DRIVER, driver_fields, decode_driver};

static const struct skim_field attach_limits_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    PARTS("spec", PARTS("drivers", WHOLE("name"), WHOLE("allocatable"))),
    {0},
};

static void decode_attach_limits(const struct decoder *decoder, json_t *object,
                                 struct change *change)
{
    struct arena *arena = decoder->arena;
    VECTOR(struct amount) limits = {0};
    json_t *drivers = AT(object, "spec", "drivers");
    size_t i;
    json_t *driver;
    json_array_foreach (drivers, i, driver) {
        json_t *count = AT(driver, "allocatable", "count");
        atom name = atom_of(arena, AT(driver, "name"));
        if (name && json_is_integer(count))
            PUSH(arena, limits,
                 (struct amount){.name = name, .value = integer_of(count, 0, INT32_MAX)});
    }
    const struct attach_limits decoded = {
        .node = change->name, .limits = KEEP(arena, resources_intern(limits.items, limits.count))};
    if (decoded.limits)
        change->attach_limits = KEEP(arena, SHARE(&decoded));
}

const struct object_type attach_limits_type = {KIND_ATTACH_LIMITS, attach_limits_fields,
                                               decode_attach_limits};

static const struct skim_field attachment_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    PARTS("spec", WHOLE("nodeName"), PARTS("source", WHOLE("persistentVolumeName"))),
    {0},
};

static void decode_attachment(const struct decoder *decoder, json_t *object, struct change *change)
{
    const struct attachment attachment = {
        .name = change->name,
        .node = atom_of(decoder->arena, AT(object, "spec", "nodeName")),
        .volume = atom_of(decoder->arena, AT(object, "spec", "source", "persistentVolumeName")),
    };
    if (attachment.node && attachment.volume)
        change->attachment = KEEP(decoder->arena, SHARE(&attachment));
}

const struct object_type attachment_type = {KIND_ATTACHMENT, attachment_fields, decode_attachment};

static const struct skim_field storage_capacity_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    WHOLE("storageClassName"),
    WHOLE("nodeTopology"),
    WHOLE("capacity"),
    WHOLE("maximumVolumeSize"),
    {0},
};

static void decode_storage_capacity(const struct decoder *decoder, json_t *object,
                                    struct change *change)
{
    struct arena *arena = decoder->arena;
    const struct node_term term = {.selector =
                                       label_selector_of(arena, AT(object, "nodeTopology"))};
    const struct storage_capacity storage_capacity = {
        .uid = change->uid,
        .class = atom_of(arena, AT(object, "storageClassName")),
        .topology = KEEP(arena, INTERN(&term)),
        .bytes = bytes_of(AT(object, "capacity"), INT64_MAX),
        .largest_volume = bytes_of(AT(object, "maximumVolumeSize") ?: AT(object, "capacity"), -1),
    };
    change->storage_capacity = KEEP(arena, SHARE(&storage_capacity));
}

const struct object_type storage_capacity_type = {KIND_STORAGE_CAPACITY, storage_capacity_fields,
                                                  decode_storage_capacity};

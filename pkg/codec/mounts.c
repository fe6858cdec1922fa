/* Volumes that any node can mount, such as secrets and inline CSI volumes, are left out. */
#include "codec/mounts.h"

typedef VECTOR(struct mount) mount_vector;

static const struct {
    const char *field;
    const char *handle_key;
    const char *provisioner;
    const char *driver;
} migrations[] = {
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
    {"vsphereVolume", "volumePath", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
};

struct mount migrated_disk_of(struct arena *arena, json_t *source)
{
    for (size_t i = 0; i < G_N_ELEMENTS(migrations); i++) {
        atom handle = atom_of(arena, AT(source, migrations[i].field, migrations[i].handle_key));
        if (handle)
            return (struct mount){.driver = KEEP(arena, atom_new(migrations[i].driver)),
                                  .handle = handle};
    }
    return (struct mount){0};
}

atom driver_of_provisioner(struct arena *arena, const char *provisioner)
{
    for (size_t i = 0; i < G_N_ELEMENTS(migrations); i++)
        if (g_strcmp0(provisioner, migrations[i].provisioner) == 0)
            return KEEP(arena, atom_new(migrations[i].driver));
    return KEEP(arena, atom_new(provisioner));
}

/* Two images are one if they share any monitor, so each monitor makes a mount. */
static void add_rbd(struct arena *arena, mount_vector *mounts, json_t *rbd)
{
    FOR_EACH (monitor, atoms_of(arena, AT(rbd, "monitors"))) {
        atom id = atom_printf("rbd %s %s %s", *monitor, text_of(AT(rbd, "pool")) ?: "rbd",
                              text_of(AT(rbd, "image")) ?: "");
        PUSH(arena, *mounts,
             (struct mount){.id = KEEP(arena, id), .shareable = json_is_true(AT(rbd, "readOnly"))});
    }
}

static void add_disk(struct arena *arena, mount_vector *mounts, json_t *volume)
{
    static const struct {
        const char *field;
        const char *key;
        bool may_be_shared;
    } exclusives[] = {
        {"awsElasticBlockStore", "volumeID", false},
        {"gcePersistentDisk", "pdName", true},
        {"iscsi", "iqn", true},
    };
    struct mount mount = migrated_disk_of(arena, volume);
    for (size_t i = 0; i < G_N_ELEMENTS(exclusives); i++) {
        json_t *source = AT(volume, exclusives[i].field);
        const char *name = text_of(AT(source, exclusives[i].key));
        if (!name)
            continue;
        mount.id = KEEP(arena, atom_printf("%s %s", exclusives[i].field, name));
        mount.shareable = exclusives[i].may_be_shared && json_is_true(AT(source, "readOnly"));
    }
    if (mount.id || mount.driver)
        PUSH(arena, *mounts, mount);
    add_rbd(arena, mounts, AT(volume, "rbd"));
}

static void add_claim(struct arena *arena, mount_vector *mounts, json_t *metadata, json_t *volume)
{
    struct mount mount = {.claim = atom_of(arena, AT(volume, "persistentVolumeClaim", "claimName")),
                          .ephemeral = json_is_object(AT(volume, "ephemeral"))};
    if (mount.ephemeral)
        mount.claim = KEEP(arena, atom_printf("%s-%s", text_of(AT(metadata, "name")) ?: "",
                                              text_of(AT(volume, "name")) ?: ""));
    if (!mount.claim)
        return;
    mount.id = KEEP(arena, claim_id(text_of(AT(metadata, "namespace")), mount.claim));
    FOR_EACH_IN_VECTOR (earlier, *mounts)
        if (earlier->id == mount.id) {
            earlier->ephemeral |= mount.ephemeral;
            return;
        }
    PUSH(arena, *mounts, mount);
}

const struct mount *mounts_of(struct arena *arena, json_t *pod)
{
    mount_vector mounts = {0};
    json_t *volumes = AT(pod, "spec", "volumes");
    size_t i;
    json_t *volume;
    json_array_foreach (volumes, i, volume) {
        /* Of the usual volumes, skimming leaves only the name. */
        if (json_object_size(volume) <= 1)
            continue;
        add_claim(arena, &mounts, AT(pod, "metadata"), volume);
        add_disk(arena, &mounts, volume);
    }
    return KEEP(arena, INTERN_LIST(mounts.items, mounts.count));
}

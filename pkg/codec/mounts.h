/* A pod's volumes, and the disks that pods and PersistentVolumes name in the same way. */
#pragma once

#include "allocators/volumes/objects.h"
#include "codec/json.h"

#define SELECTED_NODE_ANNOTATION "volume.kubernetes.io/selected-node"

#define DISK_FIELDS                                                                        \
    WHOLE("awsElasticBlockStore"), WHOLE("azureDisk"), WHOLE("cinder"),                    \
        WHOLE("gcePersistentDisk"), WHOLE("iscsi"), WHOLE("portworxVolume"), WHOLE("rbd"), \
        WHOLE("vsphereVolume")

/* The arena keeps these results. */

/* Names no claim twice. */
const struct mount *mounts_of(struct arena *arena, json_t *pod);

/* Sets only the driver and the handle, and those only for a built-in kind of disk that a CSI driver
 * has taken over. */
struct mount migrated_disk_of(struct arena *arena, json_t *source);

/* The CSI driver that has taken over from a built-in provisioner, or else that provisioner. */
atom driver_of_provisioner(struct arena *arena, const char *provisioner);

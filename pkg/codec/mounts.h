/* A pod's volumes, and the disks that pods and PersistentVolumes name in the same way. */
#pragma once

#include "allocators/volumes/objects.h"
#include "codec/json.h"

#define SELECTED_NODE_ANNOTATION "volume.kubernetes.io/selected-node"

/* The numbers are those in a pod's volume. A PersistentVolume has others. */
#define DISK_FIELDS                                                                                \
    MESSAGE(3, "gcePersistentDisk", FIELDS(TEXT(1, "pdName"), FLAG(4, "readOnly"))),               \
        MESSAGE(4, "awsElasticBlockStore", FIELDS(TEXT(1, "volumeID"))),                           \
        MESSAGE(8, "iscsi", FIELDS(TEXT(2, "iqn"), FLAG(6, "readOnly"))),                          \
        MESSAGE(                                                                                   \
            11, "rbd",                                                                             \
            FIELDS(TEXTS(1, "monitors"), TEXT(2, "image"), TEXT(4, "pool"), FLAG(8, "readOnly"))), \
        MESSAGE(13, "cinder", FIELDS(TEXT(1, "volumeID"))),                                        \
        MESSAGE(20, "vsphereVolume", FIELDS(TEXT(1, "volumePath"))),                               \
        MESSAGE(22, "azureDisk", FIELDS(TEXT(2, "diskURI"))),                                      \
        MESSAGE(24, "portworxVolume", FIELDS(TEXT(1, "volumeID")))

/* The arena keeps these results. */

/* Names no claim twice. */
const struct mount *mounts_of(struct arena *arena, json_t *pod);

/* Sets only the driver and the handle, and those only for a built-in kind of disk that a CSI driver
 * has taken over. */
struct mount migrated_disk_of(struct arena *arena, json_t *source);

/* The CSI driver that has taken over from a built-in provisioner, or else that provisioner. */
atom driver_of_provisioner(struct arena *arena, const char *provisioner);

/* Claims, volumes and the objects that say where storage can be had. All are shared values. */
#pragma once

#include "api/node.h"

enum {
    ACCESS_WRITE_ONCE = 1,
    ACCESS_READ_MANY = 2,
    ACCESS_WRITE_MANY = 4,
    ACCESS_WRITE_ONCE_POD = 8,
};

BEGIN_INTERNED

/* A volume of a pod that bears on where it may run: a claim, or an inline disk. */
struct mount {
    atom id;     /* of the claim; for a disk, what another on its node must not equal, or NULL */
    atom claim;  /* its name; NULL for a disk */
    atom driver; /* these two are set for a disk that a CSI driver attaches */
    atom handle;
    PLAIN_DATA;
    int32_t ephemeral; /* the claim must belong to the pod */
    int32_t shareable; /* the disk is read-only, and does not clash with another that is */
};

/* A zone or region label of a volume. */
struct zone_rule {
    atom key;
    atom fallback_key; /* for a node that lacks `key`; may be NULL */
    const atom *values;
    PLAIN_DATA;
};

END_INTERNED

/* What a claim asks and a volume gives. */
struct volume_traits {
    int64_t bytes;
    uint8_t access; /* ACCESS_* */
    bool block;
};

/* A PersistentVolumeClaim. */
struct volume_claim {
    atom id;
    atom namespace;
    atom name;
    atom uid;
    atom version;
    atom controller; /* its UID */
    atom class;
    atom attributes_class;
    const struct selector *selector; /* NULL if it has none */
    atom volume;
    atom selected_node;
    PLAIN_DATA;
    struct volume_traits traits;
    bool bound;
    bool lost;
    bool deleting;
};

/* A PersistentVolume. */
struct volume {
    atom name;
    atom version;
    atom class;
    atom attributes_class;
    const struct label *labels;
    const struct node_term *affinity; /* NULL if it has none */
    const struct zone_rule *zones;
    atom claim;     /* the id that its claimRef names */
    atom claim_uid; /* NULL for any claim of that id */
    atom driver;    /* these two are NULL unless a CSI driver attaches it */
    atom handle;
    PLAIN_DATA;
    struct volume_traits traits;
    bool available;
    bool deleting;
};

struct storage_class {
    atom name;
    atom provisioner;                   /* NULL if it cannot provision */
    atom driver;                        /* which attaches what it provisions */
    const struct node_term *topologies; /* NULL for anywhere */
    PLAIN_DATA;
    bool waits_for_consumer;
};

/* A CSIDriver that publishes its capacity. */
struct metered_driver {
    atom name;
    PLAIN_DATA;
};

/* A CSINode that limits some driver. */
struct attach_limits {
    atom node;
    const struct amount *limits; /* with drivers for names */
    PLAIN_DATA;
};

/* A VolumeAttachment of a PersistentVolume. */
struct attachment {
    atom name;
    atom node;
    atom volume;
    PLAIN_DATA;
};

/* A CSIStorageCapacity. */
struct storage_capacity {
    atom uid;
    atom class;
    const struct node_term *topology; /* never NULL */
    PLAIN_DATA;
    int64_t bytes;
    int64_t largest_volume;
};

/* How a claim that waits for its first consumer is to get a volume. One of `volume` and `node` is
 * set. */
struct assumed_volume {
    const struct volume_claim *claim;
    const struct volume *volume; /* to bind it to */
    atom node;                   /* to provision it for */
    atom storage_capacity;       /* the UID of the one that this draws on, or NULL */
    PLAIN_DATA;
};

/* Returns a new reference. */
static inline atom claim_id(const char *namespace, const char *name)
{
    return atom_printf("%s/%s", namespace ?: "", name ?: "");
}

static inline bool volume_is_reserved_for(const struct volume *volume,
                                          const struct volume_claim *claim)
{
    return volume->claim == claim->id && (!volume->claim_uid || volume->claim_uid == claim->uid);
}

static inline bool volume_is_free(const struct volume *volume)
{
    return volume->available && !volume->claim && !volume->deleting;
}

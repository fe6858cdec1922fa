/* The cluster's storage, indexed, and the volumes that are assumed for claims.
 *
 * The cache keeps one and each session edits a copy, so a volume or a byte that is assumed is gone
 * for every later decision. What is looked up is borrowed until the storage changes. */
#pragma once

#include "allocators/volumes/objects.h"
#include "base/set.h"
#include "state/pod_index.h"

/* One entry of an index. Which of its parts are set depends on the index. */
struct listing {
    atom key;
    atom site_key; /* a label that every node within the object's reach has; may be NULL */
    atom site_value;
    atom name;
    union {
        const struct volume_claim *claim;
        const struct volume *volume;
        const struct storage_class *class;
        const struct metered_driver *driver;
        const struct attach_limits *limits;
        const struct attachment *attachment;
        const struct storage_capacity *storage_capacity;
        const struct assumed_volume *assumed_volume;
    };
    PLAIN_DATA;
    int64_t bytes;
    total count; /* not part of the order */
};

/* Keys and sites are ordered by address, so only the order within one of each means anything. */
int listing_compare(const struct listing *a, const struct listing *b);

DEFINE_SET(listing_set, struct listing, listing_compare);

/* A shared value, so SHARE() copies it in O(1). */
struct storage {
    /* By name, id or UID. */
    struct listing_set claims;
    struct listing_set volumes;
    struct listing_set classes;
    struct listing_set drivers;
    struct listing_set limits;
    struct listing_set attachments;
    struct listing_set storage_capacities;

    struct listing_set free_volumes;     /* by class and site, smallest first; none is assumed */
    struct listing_set reserved_volumes; /* by the claim that they name */
    struct listing_set class_storage_capacities; /* by class and site */
    struct listing_set node_attachments;         /* by node */
    const struct amount *limited_drivers;        /* the number of nodes that limit each */

    struct pod_index users; /* by claim, and with no key, by node */

    struct listing_set assumed_volumes; /* by claim; `count` is of those who rely on it */
    struct listing_set draws;           /* by storage capacity; `count` is the bytes assumed */
    PLAIN_DATA;
};

/* These add or replace an object, and remove it if it is NULL. */
void storage_set_claim(struct storage *storage, atom id, const struct volume_claim *claim);
void storage_set_volume(struct storage *storage, atom name, const struct volume *volume);
void storage_set_class(struct storage *storage, atom name, const struct storage_class *class);
void storage_set_driver(struct storage *storage, atom name, const struct metered_driver *driver);
void storage_set_limits(struct storage *storage, atom node, const struct attach_limits *limits);
void storage_set_attachment(struct storage *storage, atom name,
                            const struct attachment *attachment);
void storage_set_storage_capacity(struct storage *storage, atom uid,
                                  const struct storage_capacity *storage_capacity);

/* Never NULL: a key that is not listed has an entry without an object. */
const struct listing *listing_of(struct listing_set index, atom key);

/* Steps through the entries of one key, from NULL to NULL. */
const struct listing *listing_next(struct listing_set index, atom key, const struct listing *last);

/* The same, but only through those whose site the node is in. */
const struct listing *listing_next_near(struct listing_set index, atom key, const struct node *node,
                                        const struct listing *last);

/* Counts one more, or one fewer, user of an assumed volume. If the claim has one, that stays. */
void storage_book(struct storage *storage, const struct assumed_volume *assumed_volume, int sign);

/* Whether the capacity has `bytes` on top of what is assumed and of `beside`. */
bool storage_can_provision(const struct storage *storage,
                           const struct storage_capacity *storage_capacity, int64_t bytes,
                           total beside);

/* Judges by the objects alone. */
enum choice_state storage_judge(const struct storage *storage,
                                const struct assumed_volume *assumed_volume);

/* Whether it agrees with the objects and with every assumed volume that is booked. */
bool storage_can_keep(const struct storage *storage, const struct assumed_volume *assumed_volume);

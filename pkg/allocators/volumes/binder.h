/* Where a pod's volumes let it run, by kube-scheduler's rules. A session asks before it places a
 * pod, and the cache asks again before it binds one. A refusal is a static reason, or NULL. */
#pragma once

#include "allocators/volumes/storage.h"

/* Why no node at all can have the task, as a new reference, or NULL. The reason is InvalidSpec
 * unless a controller is expected to put it right. */
const struct reason *mounts_problem(const struct storage *storage, const struct task *task);

/* False if mounts_choose() and mounts_crowding() would accept every node, and assume no volume. */
bool mounts_constrain(const struct storage *storage, const struct task *task);

/* Whether every claim has or can get a volume that the node reaches. If so, and `assumed_volumes`
 * is not NULL, it receives a new reference to a list with one for each unbound claim. */
const char *mounts_choose(const struct storage *storage, const struct task *task,
                          const struct node *node, const struct assumed_volume **assumed_volumes);

/* Whether the node meets the volume's node affinity and zones. */
const char *volume_refusal(const struct volume *volume, const struct node *node);

/* The CSIStorageCapacity that a claim being provisioned for the node draws on, or NULL. */
const struct storage_capacity *claim_storage_capacity(const struct storage *storage,
                                                      const struct volume_claim *claim,
                                                      const struct node *node);

/* Where a pod's volumes let it run, by kube-scheduler's rules. A session asks before it places a
 * pod, and the cache asks again before it binds one. A refusal is a static reason, or NULL. */
#pragma once

#include "allocators/volumes/storage.h"
#include "state/census.h"

/* Why no node at all can have the task, as a new reference, or NULL. The reason is InvalidSpec
 * unless a controller is expected to put it right. */
const struct reason *mounts_problem(const struct storage *storage, const struct task *task);

/* False if the two functions below would accept every node, and promise nothing. */
bool mounts_constrain(const struct storage *storage, const struct task *task);

/* Whether other pods are in the way: by a claim or a disk that cannot be shared, or by using up the
 * node's attachments. `leaving_counts` is as for census_port_is_taken(). */
const char *mounts_crowding(const struct storage *storage, const struct census *census,
                            const struct task *task, atom node, bool leaving_counts);

/* Whether the one, on any node, might crowd the other out in one of those ways. */
bool mounts_compete(const struct storage *storage, const struct task *a, const struct task *b);

/* Whether every claim has or can get a volume that the node reaches. If so, and `promises` is not
 * NULL, it receives a new reference to a list with one for each unbound claim. */
const char *mounts_choose(const struct storage *storage, const struct task *task,
                          const struct node *node, const struct promise **promises);

/* Whether the node meets the volume's node affinity and zones. */
const char *volume_refusal(const struct volume *volume, const struct node *node);

/* The pool that a claim being provisioned for the node draws on, or NULL. */
const struct pool *claim_pool(const struct storage *storage, const struct volume_claim *claim,
                              const struct node *node);

/* How the volumes of other pods stand in a pod's way: by a claim or a disk that cannot be shared,
 * or by using up a node's attachments. */
#pragma once

#include "allocators/volumes/storage.h"

/* A static reason to refuse the node, or NULL. */
const char *mounts_crowding(const struct storage *storage, const struct task *task, atom node,
                            enum view view);

/* Whether the one, on any node, might crowd the other out. */
bool mounts_compete(const struct storage *storage, const struct task *a, const struct task *b);

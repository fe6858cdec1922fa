/* The storage of a node that a what-if adds. */
#pragma once

#include "allocators/volumes/storage.h"

/* Gives the twin the model's attach limits, and storage capacities like those that only the model
 * can reach. */
void storage_clone_node(struct storage *storage, const struct node *model, const struct node *twin);

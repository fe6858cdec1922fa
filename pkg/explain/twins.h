/* New nodes of the kind of one that exists. */
#pragma once

#include "cache/snapshot.h"

/* Makes `count` nodes, and gives each the model's NUMA zones, attach limits and local storage in
 * `copy`, whose arena keeps the result. The caller puts them in the table of nodes. */
const struct node **twins_make(struct snapshot *copy, const struct node *model, uint32_t count);

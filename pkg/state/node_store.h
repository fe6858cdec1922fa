/* The nodes and their pods' requests, by name. Pods can be seen before their node, and ask for
 * resources that no node has yet, so the cache's state keeps these sums to make its columns from.
 */
#pragma once

#include "state/node_table.h"

/* A node, or only its name if pods are all that is known of it. */
struct node_info {
    atom name;
    const struct node *node;
    const struct amount *requested[VIEW_COUNT]; /* by the last view in which the pod counts */
};

struct node_store {
    GHashTable *by_name;
    GHashTable *label_counts; /* by label key: how many nodes have it */
};

void node_store_init(struct node_store *store);
void node_store_clear(struct node_store *store);

/* Borrowed until the store changes, and NULL if there is none. */
const struct node_info *node_store_find(const struct node_store *store, atom name);

/* NULL removes the node. False if it was so already. */
bool node_store_set(struct node_store *store, atom name, const struct node *node);

void node_store_add(struct node_store *store, atom name, const struct amount *request,
                    enum view last_view, int sign);

/* Whether there are nodes, and none of them has the label. */
bool node_store_lacks_label(const struct node_store *store, atom key);

/* Returns a new reference. */
const struct node_table *node_store_table(const struct node_store *store);

/* Works out one node's cells. */
void node_store_fill(const struct node_store *store, const struct node_table *table, uint32_t node,
                     const struct idle *idle);

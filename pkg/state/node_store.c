/* Keeps each node's sums. */
#include "state/node_store.h"

#include "base/table.h"

/* More than a node can offer, and small enough that several such sums do not overflow. */
#define REQUEST_LIMIT (INT64_C(1) << 60)

static void free_info(gpointer data)
{
    struct node_info *info = data;
    shared_unref(info->name);
    shared_unref(info->node);
    for (enum view view = 0; view < VIEW_COUNT; view++)
        shared_unref(info->requested[view]);
    g_free(info);
}

void node_store_init(struct node_store *store)
{
    *store =
        (struct node_store){g_hash_table_new_full(NULL, NULL, NULL, free_info), shared_table_new()};
}

void node_store_clear(struct node_store *store)
{
    g_hash_table_unref(store->by_name);
    g_hash_table_unref(store->label_counts);
}

const struct node_info *node_store_find(const struct node_store *store, atom name)
{
    return g_hash_table_lookup(store->by_name, name);
}

static struct node_info *find_or_add(struct node_store *store, atom name)
{
    struct node_info *info = g_hash_table_lookup(store->by_name, name);
    if (!info) {
        info = g_new0(struct node_info, 1);
        info->name = REF(name);
        g_hash_table_insert(store->by_name, (gpointer)name, info);
    }
    return info;
}

static void remove_if_empty(struct node_store *store, const struct node_info *info)
{
    bool is_empty = !info->node;
    for (enum view view = 0; view < VIEW_COUNT; view++)
        is_empty &= !info->requested[view];
    if (is_empty)
        g_hash_table_remove(store->by_name, info->name);
}

bool node_store_set(struct node_store *store, atom name, const struct node *node)
{
    struct node_info *info = find_or_add(store, name);
    bool changes = info->node != node;
    if (changes) {
        FOR_EACH (label, node ? node->labels : NULL)
            counts_add(store->label_counts, label->key, 1);
        FOR_EACH (label, info->node ? info->node->labels : NULL)
            counts_add(store->label_counts, label->key, -1);
        ASSIGN(info->node, node);
    }
    remove_if_empty(store, info);
    return changes;
}

void node_store_add(struct node_store *store, atom name, const struct amount *request,
                    enum view last_view, int sign)
{
    struct node_info *info = find_or_add(store, name);
    resources_add(&info->requested[last_view], request, sign);
    remove_if_empty(store, info);
}

bool node_store_lacks_label(const struct node_store *store, atom key)
{
    return g_hash_table_size(store->label_counts) > 0 &&
           !g_hash_table_contains(store->label_counts, key);
}

const struct node_table *node_store_table(const struct node_store *store)
{
    g_autofree const struct node **nodes =
        g_new(const struct node *, g_hash_table_size(store->by_name));
    uint32_t count = 0;
    FOR_EACH_IN_TABLE (const struct node_info, info, store->by_name)
        if (info->node)
            nodes[count++] = info->node;
    return node_table_new(nodes, count);
}

void node_store_fill(const struct node_store *store, const struct node_table *table, uint32_t node,
                     const struct idle *idle)
{
    const struct node_info *info = node_store_find(store, table->rows[node].node->name);
    for (uint32_t column = 0; column < table->column_count; column++) {
        size_t cell = node_table_cell(table, column, node);
        int64_t left = table->capacity[cell];
        for (int view = VIEW_COUNT - 1; view >= 0; view--) {
            total requested = resources_get(info->requested[view], table->columns[column]);
            idle->cells[view][cell] = left -= (int64_t)MIN(requested, REQUEST_LIMIT);
        }
    }
}

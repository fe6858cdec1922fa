/* What each node holds, and the flat columns of room that follow from it. */
#include "cache/state.h"

/* More than a node can offer, and far enough from the limit that charges can still be added. */
#define USE_LIMIT (INT64_C(1) << 61)

static void free_record(gpointer data)
{
    struct node_record *record = data;
    shared_unref(record->name);
    shared_unref(record->node);
    shared_unref(record->staying);
    shared_unref(record->releasing);
    shared_unref(record->foreign);
    shared_unref(record->lasting);
    g_free(record);
}

GHashTable *nodes_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_record);
}

static struct node_record *open_record(struct cache *cache, atom name)
{
    struct node_record *record = g_hash_table_lookup(cache->nodes, name);
    if (!record) {
        record = g_new0(struct node_record, 1);
        record->name = REF(name);
        g_hash_table_insert(cache->nodes, (gpointer)name, record);
    }
    return record;
}

static void drop_if_empty(struct cache *cache, const struct node_record *record)
{
    if (!record->node && !record->staying && !record->releasing)
        g_hash_table_remove(cache->nodes, record->name);
}

static int64_t use_of(const struct amount *resources, atom name)
{
    total use = resources_get(resources, name);
    return (int64_t)MIN(use, USE_LIMIT);
}

static void fill_cells(struct cache *cache, const struct node_record *record)
{
    const struct node_table *table = cache->table;
    uint32_t node = node_table_find(table, record->name);
    for (uint32_t column = 0; column < table->column_count; column++) {
        atom name = table->columns[column];
        size_t cell = node_table_cell(table, column, node);
        cache->room.empty[cell] = table->capacity[cell] - use_of(record->foreign, name);
        cache->room.drained[cell] = table->capacity[cell] - use_of(record->lasting, name);
        cache->room.future[cell] = table->capacity[cell] - use_of(record->staying, name);
        cache->room.idle[cell] = cache->room.future[cell] - use_of(record->releasing, name);
    }
}

static void count_labels(struct cache *cache, const struct node *node, int sign)
{
    FOR_EACH (label, node ? node->labels : NULL)
        counts_add(cache->label_counts, label->key, sign);
}

bool nodes_lack_label(const struct cache *cache, atom key)
{
    return g_hash_table_size(cache->label_counts) > 0 &&
           !g_hash_table_contains(cache->label_counts, key);
}

void nodes_observe(struct cache *cache, atom name, const struct node *node)
{
    struct node_record *record = open_record(cache, name);
    if (record->node != node) {
        count_labels(cache, node, 1);
        count_labels(cache, record->node, -1);
        ASSIGN(record->node, node);
        HAND_OVER(cache->table, NULL);
        cache->version++;
    }
    drop_if_empty(cache, record);
}

const struct node *nodes_find(const struct cache *cache, atom name)
{
    const struct node_record *record = g_hash_table_lookup(cache->nodes, name);
    return record ? record->node : NULL;
}

void nodes_charge(struct cache *cache, const struct task *task, int sign)
{
    struct node_record *record = open_record(cache, task->node);
    bool releasing = task_is_releasing(task);
    resources_add(releasing ? &record->releasing : &record->staying, task->shape->request, sign);
    if (!releasing && !task->membership)
        resources_add(&record->foreign, task->shape->request, sign);
    if (!releasing && (!task->membership || task->endless || task->stuck))
        resources_add(&record->lasting, task->shape->request, sign);
    if (cache->table && record->node)
        fill_cells(cache, record);
    drop_if_empty(cache, record);
}

void nodes_refresh(struct cache *cache)
{
    if (cache->table)
        return;
    g_autofree const struct node **nodes =
        g_new(const struct node *, g_hash_table_size(cache->nodes));
    uint32_t count = 0;
    FOR_EACH_IN_TABLE (const struct node_record, record, cache->nodes)
        if (record->node)
            nodes[count++] = record->node;
    cache->table = node_table_new(nodes, count);

    size_t cells = node_table_cell_count(cache->table);
    cache->room.idle = g_renew(int64_t, cache->room.idle, cells);
    cache->room.future = g_renew(int64_t, cache->room.future, cells);
    cache->room.drained = g_renew(int64_t, cache->room.drained, cells);
    cache->room.empty = g_renew(int64_t, cache->room.empty, cells);
    FOR_EACH_IN_TABLE (const struct node_record, record, cache->nodes)
        if (record->node)
            fill_cells(cache, record);
}

void nodes_clear(struct cache *cache)
{
    g_hash_table_unref(cache->nodes);
    g_hash_table_unref(cache->label_counts);
    shared_unref(cache->table);
    g_free(cache->room.idle);
    g_free(cache->room.future);
    g_free(cache->room.drained);
    g_free(cache->room.empty);
}

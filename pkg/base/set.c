/* A weight-balanced tree with the parameters (3, 2), which Hirai and Yamamoto proved correct. */
#include "base/set.h"

static uint64_t weight(const struct set_node *node)
{
    return node ? (uint64_t)node->size + 1 : 1;
}

/* In a large set each step down misses the CPU's cache: for the node, for its item, and in a copy,
 * for the other child's count. This lets those misses overlap. */
static int compare_at(const struct set_node *node, const void *probe, set_order_fn *order)
{
    __builtin_prefetch(node->child[0]);
    __builtin_prefetch(node->child[1]);
    return order(probe, node->item);
}

/* Trades a reference for a node that nobody else can see. */
static struct set_node *own(const struct set_node *node)
{
    if (shared_is_unique(node))
        return (struct set_node *)node;
    struct set_node *copy = SHARE(node);
    shared_unref(node);
    return copy;
}

static struct set_node *recount(struct set_node *node)
{
    node->size = (uint32_t)(weight(node->child[0]) + weight(node->child[1]) - 1);
    return node;
}

/* Lifts the child on `side` above its parent. */
static struct set_node *rotate(struct set_node *parent, bool side)
{
    struct set_node *child = own(parent->child[side]);
    parent->child[side] = child->child[!side];
    child->child[!side] = recount(parent);
    return recount(child);
}

static struct set_node *rebalance(struct set_node *node)
{
    bool side = weight(node->child[1]) > weight(node->child[0]);
    const struct set_node *heavy = node->child[side];
    if (!heavy || weight(heavy) <= 3 * weight(node->child[!side]))
        return recount(node);
    if (weight(heavy->child[!side]) >= 2 * weight(heavy->child[side]))
        node->child[side] = rotate(own(heavy), !side);
    return rotate(node, side);
}

const struct set_node *set_put(const struct set_node *root, const void *item, set_order_fn *order)
{
    if (!root)
        return SHARE(&(struct set_node){.item = item, .size = 1});
    int comparison = compare_at(root, item, order);
    struct set_node *node = own(root);
    if (comparison == 0) {
        ASSIGN(node->item, item);
        return node;
    }
    node->child[comparison > 0] = set_put(node->child[comparison > 0], item, order);
    return rebalance(node);
}

const struct set_node *set_remove(const struct set_node *root, const void *probe,
                                  set_order_fn *order)
{
    if (!root)
        return NULL;
    int comparison = compare_at(root, probe, order);
    if (comparison == 0 && !(root->child[0] && root->child[1])) {
        const struct set_node *only = REF(root->child[!root->child[0]]);
        shared_unref(root);
        return only;
    }
    struct set_node *node = own(root);
    if (comparison == 0) {
        ASSIGN(node->item, set_first(node->child[1]));
        probe = node->item;
    }
    node->child[comparison >= 0] = set_remove(node->child[comparison >= 0], probe, order);
    return rebalance(node);
}

static const struct set_node *find_node(const struct set_node *root, const void *probe,
                                        set_order_fn *order)
{
    for (int comparison; root && (comparison = compare_at(root, probe, order)) != 0;)
        root = root->child[comparison > 0];
    return root;
}

const void *set_find(const struct set_node *root, const void *probe, set_order_fn *order)
{
    const struct set_node *node = find_node(root, probe, order);
    return node ? node->item : NULL;
}

const void *set_seek(const struct set_node *root, const void *probe, bool beyond,
                     set_order_fn *order)
{
    const void *found = NULL;
    while (root) {
        int comparison = compare_at(root, probe, order);
        bool too_early = beyond ? comparison >= 0 : comparison > 0;
        if (!too_early)
            found = root->item;
        root = root->child[too_early];
    }
    return found;
}

const void *set_first(const struct set_node *root)
{
    while (root && root->child[0])
        root = root->child[0];
    return root ? root->item : NULL;
}

static void descend(struct set_cursor *cursor, const struct set_node *node)
{
    for (; node; node = node->child[0])
        cursor->path[cursor->depth++] = node;
}

struct set_cursor *set_start(struct set_cursor *cursor, const struct set_node *root)
{
    cursor->depth = 0;
    descend(cursor, root);
    return cursor;
}

struct set_cursor *set_start_at(struct set_cursor *cursor, const struct set_node *root,
                                uint32_t skipped)
{
    cursor->depth = 0;
    while (root) {
        uint32_t before = root->child[0] ? root->child[0]->size : 0;
        if (skipped <= before)
            cursor->path[cursor->depth++] = root;
        root = root->child[skipped > before];
        skipped -= skipped > before ? before + 1 : 0;
    }
    return cursor;
}

const void *set_next(struct set_cursor *cursor)
{
    if (cursor->depth == 0)
        return NULL;
    const struct set_node *node = cursor->path[--cursor->depth];
    descend(cursor, node->child[1]);
    return node->item;
}

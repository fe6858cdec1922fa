/* A B-tree whose nodes are shared lists: a leaf of items, and any other of branches.
 *
 * A list is no longer than its entries, so an item costs about 12 bytes. The children of a node are
 * all of one height. Most sets have one item, and such a set is the item itself.
 */
#include "base/set.h"

enum {
    MIN_ENTRIES = 4,
    MAX_ENTRIES = 16,
};

struct slot {
    const void *item;
    PLAIN_DATA;
};

struct branch {
    const struct set_node *child;
    PLAIN_DATA;
    const void *first; /* borrowed from the child */
    uint32_t size;
};

static const struct layout leaf_layout = {sizeof(struct slot), 1, .is_set_node = true};
static const struct layout inner_layout = {sizeof(struct branch), 1, .is_set_node = true};

static bool is_item(const struct set_node *node)
{
    return !shared_header_of(node)->is_set_node;
}

/* A lone item reads as a leaf. */
static bool is_leaf(const struct set_node *node)
{
    return is_item(node) || shared_header_of(node)->size == leaf_layout.size;
}

static size_t entry_count(const struct set_node *node)
{
    return is_item(node) ? 1 : list_length(node);
}

static const struct branch *branches_of(const struct set_node *node)
{
    return (const struct branch *)node;
}

static const void *first_at(const struct set_node *node, size_t index)
{
    if (is_item(node))
        return node;
    return is_leaf(node) ? ((const struct slot *)node)[index].item : branches_of(node)[index].first;
}

const void *set_first(const struct set_node *root)
{
    return root ? first_at(root, 0) : NULL;
}

uint32_t set_size(const struct set_node *root)
{
    if (is_leaf(root))
        return (uint32_t)entry_count(root);
    uint32_t size = 0;
    FOR_EACH (branch, branches_of(root))
        size += branch->size;
    return size;
}

/* Where a probe belongs in a node. */
struct place {
    size_t index; /* of the entry that equals it, or else of the first that is after it */
    bool is_equal;
};

static struct place locate(const struct set_node *node, const void *probe, set_order_fn *order)
{
    size_t low = 0;
    for (size_t high = entry_count(node); low < high;) {
        size_t middle = (low + high) / 2;
        int comparison = order(probe, first_at(node, middle));
        if (comparison == 0)
            return (struct place){middle, true};
        if (comparison > 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct place){low, false};
}

/* The branch that has the probe's equal, if any does. */
static size_t branch_for(struct place place)
{
    return place.is_equal || place.index == 0 ? place.index : place.index - 1;
}

/* Editing. Each of these trades a reference to a node for one to a node that nobody else can see.
 */

static struct branch branch_to(const struct set_node *child)
{
    return (struct branch){child, .first = set_first(child), .size = set_size(child)};
}

static struct branch *split(struct branch *parent, size_t index)
{
    const struct set_node *child = parent[index].child;
    size_t kept = list_length(child) / 2, moved = list_length(child) - kept;
    struct layout layout = is_leaf(child) ? leaf_layout : inner_layout;
    SHARED_AUTO const struct set_node *right =
        shared_new((const char *)child + kept * layout.size, moved, layout);
    parent[index] = branch_to(shared_splice(child, kept, moved, NULL, 0));
    const struct branch added = branch_to(right);
    return shared_splice(parent, index + 1, 0, &added, 1);
}

/* Joins a child and the one after it. */
static struct branch *merge(struct branch *parent, size_t index)
{
    const struct set_node *left = parent[index].child, *right = parent[index + 1].child;
    parent[index] = branch_to(shared_splice(left, list_length(left), 0, right, list_length(right)));
    return shared_splice(parent, index + 1, 1, NULL, 0);
}

/* Takes over the edited child. Its length is then within bounds, though the parent's may not be. */
static const struct set_node *mend(struct branch *parent, size_t index,
                                   const struct set_node *child)
{
    parent[index] = branch_to(child);
    if (list_length(child) < MIN_ENTRIES) {
        index -= index > 0;
        parent = merge(parent, index);
    }
    if (list_length(parent[index].child) > MAX_ENTRIES)
        parent = split(parent, index);
    return (const struct set_node *)parent;
}

/* `item` takes the place of the probe's equal. NULL removes that. */
static const struct set_node *replace(const struct set_node *node, const void *probe,
                                      const void *item, set_order_fn *order)
{
    struct place place = locate(node, probe, order);
    if (is_leaf(node))
        return shared_splice(node, place.index, place.is_equal, &item, item != NULL);
    size_t index = branch_for(place);
    struct branch *parent = shared_splice(node, 0, 0, NULL, 0);
    return mend(parent, index, replace(parent[index].child, probe, item, order));
}

const struct set_node *set_put(const struct set_node *root, const void *item, set_order_fn *order)
{
    if (!root || (is_item(root) && order(item, root) == 0)) {
        HAND_OVER(root, shared_ref(item));
        return root;
    }
    if (is_item(root))
        HAND_OVER(root, shared_new(&root, 1, leaf_layout));
    root = replace(root, item, item, order);
    if (list_length(root) <= MAX_ENTRIES)
        return root;
    return mend(shared_new(&(struct branch){0}, 1, inner_layout), 0, root);
}

const struct set_node *set_remove(const struct set_node *root, const void *probe,
                                  set_order_fn *order)
{
    if (!root || is_item(root)) {
        if (root && order(probe, root) == 0)
            HAND_OVER(root, NULL);
        return root;
    }
    root = replace(root, probe, NULL, order);
    if (list_length(root) == 1)
        HAND_OVER(root, shared_ref(is_leaf(root) ? set_first(root) : branches_of(root)->child));
    return root;
}

/* The probe's equal, unless somebody else can see it. */
static const void *find_own(const struct set_node *node, const void *probe, set_order_fn *order)
{
    while (node && shared_is_unique(node)) {
        struct place place = locate(node, probe, order);
        if (is_leaf(node))
            return place.is_equal && shared_is_unique(first_at(node, place.index))
                       ? first_at(node, place.index)
                       : NULL;
        node = branches_of(node)[branch_for(place)].child;
    }
    return NULL;
}

void *set_edit(const struct set_node **root, const void *probe, struct layout layout,
               set_order_fn *order)
{
    const void *own = find_own(*root, probe, order);
    if (own)
        return (void *)own;
    SHARED_AUTO void *copy = shared_new(set_find(*root, probe, order) ?: probe, 1, layout);
    *root = set_put(*root, copy, order);
    return copy;
}

/* Reading. */

const void *set_find(const struct set_node *root, const void *probe, set_order_fn *order)
{
    while (root) {
        struct place place = locate(root, probe, order);
        if (place.is_equal)
            return first_at(root, place.index);
        root = is_leaf(root) ? NULL : branches_of(root)[branch_for(place)].child;
    }
    return NULL;
}

const void *set_seek(const struct set_node *root, const void *probe, bool beyond,
                     set_order_fn *order)
{
    const void *found = NULL;
    while (root) {
        struct place place = locate(root, probe, order);
        if (place.is_equal && !beyond)
            return first_at(root, place.index);
        if (place.index + place.is_equal < entry_count(root))
            found = first_at(root, place.index + place.is_equal);
        root = is_leaf(root) ? NULL : branches_of(root)[branch_for(place)].child;
    }
    return found;
}

struct set_cursor *set_start(struct set_cursor *cursor, const struct set_node *root)
{
    cursor->depth = root != NULL;
    cursor->path[0] = (struct set_step){root, 0};
    return cursor;
}

struct set_cursor *set_start_at(struct set_cursor *cursor, const struct set_node *root,
                                uint32_t skipped)
{
    cursor->depth = 0;
    if (!root || skipped >= set_size(root))
        return cursor;
    while (!is_leaf(root)) {
        size_t index = 0;
        while (skipped >= branches_of(root)[index].size)
            skipped -= branches_of(root)[index++].size;
        cursor->path[cursor->depth++] = (struct set_step){root, index + 1};
        root = branches_of(root)[index].child;
    }
    cursor->path[cursor->depth++] = (struct set_step){root, skipped};
    return cursor;
}

const void *set_next(struct set_cursor *cursor)
{
    while (cursor->depth > 0) {
        struct set_step *step = &cursor->path[cursor->depth - 1];
        if (step->next == entry_count(step->node))
            cursor->depth--;
        else if (is_leaf(step->node))
            return first_at(step->node, step->next++);
        else
            cursor->path[cursor->depth++] =
                (struct set_step){branches_of(step->node)[step->next++].child, 0};
    }
    return NULL;
}

/* Persistent ordered sets of shared values.
 *
 * A set is one shared pointer, so it can be a field of a shared struct, and copying that struct
 * copies the set in O(1). An edit costs O(log n): it copies the part of its path that another set
 * can see, and changes the rest in place. A zeroed set is empty.
 */
#pragma once

#include "base/shared.h"

/* Defines `struct name`, a set of `type` sorted by `order`, and its functions. A probe needs only
 * the fields that `order` reads. The set holds its own references; look-ups lend theirs. */
#define DEFINE_SET(name, type, order)                                                          \
    struct name {                                                                              \
        union {                                                                                \
            const struct set_node *root;                                                       \
            const type *item_type; /* only ever the operand of typeof */                       \
        };                                                                                     \
    };                                                                                         \
    static inline int name##_order(const void *a, const void *b)                               \
    {                                                                                          \
        return order(a, b);                                                                    \
    }                                                                                          \
    /* Replaces an equal item. */                                                              \
    G_GNUC_UNUSED static inline void name##_put(struct name *set, const type *item)            \
    {                                                                                          \
        set->root = set_put(set->root, item, name##_order);                                    \
    }                                                                                          \
    G_GNUC_UNUSED static inline void name##_remove(struct name *set, const type *probe)        \
    {                                                                                          \
        set->root = set_remove(set->root, probe, name##_order);                                \
    }                                                                                          \
    /* A draft of the equal item, or else of the probe, which is in the set already. It may be \
     * edited, in all but its order, until the set is copied. */                               \
    G_GNUC_UNUSED static inline typeof(type) *name##_edit(struct name *set, const type *probe) \
    {                                                                                          \
        return set_edit(&set->root, probe, LAYOUT(probe), name##_order);                       \
    }                                                                                          \
    G_GNUC_UNUSED static inline const type *name##_find(struct name set, const type *probe)    \
    {                                                                                          \
        return set_find(set.root, probe, name##_order);                                        \
    }                                                                                          \
    /* The first item that is not before `probe`, or with `beyond`, that is after it. */       \
    G_GNUC_UNUSED static inline const type *name##_seek(struct name set, const type *probe,    \
                                                        bool beyond)                           \
    {                                                                                          \
        return set_seek(set.root, probe, beyond, name##_order);                                \
    }                                                                                          \
    struct name

#define SET_SIZE(set) ((set).root ? set_size((set).root) : 0)
#define SET_FIRST(set) ((typeof((set).item_type))set_first((set).root))
#define SET_CLEAR(set) HAND_OVER((set).root, NULL)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
/* The set must not change meanwhile. */
#define FOR_EACH_IN_SET(item, set)                                                            \
    for (struct set_cursor item##_cursor, *item##_at = set_start(&item##_cursor, (set).root); \
         item##_at; item##_at = NULL)                                                         \
        for (typeof(&*(set).item_type) item; (item = set_next(item##_at));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The machinery behind the macros: a B-tree. */

struct set_node;

/* Each node below the root has at least four entries, which bounds the height for 2^32 items. */
enum {
    SET_MAX_HEIGHT = 17
};

struct set_cursor {
    size_t depth;
    struct set_step {
        const struct set_node *node;
        size_t next; /* the index of an entry */
    } path[SET_MAX_HEIGHT];
};

typedef int set_order_fn(const void *a, const void *b);

/* These two take over the reference to `root`, and return one to the new root. */
const struct set_node *set_put(const struct set_node *root, const void *item, set_order_fn *order);
const struct set_node *set_remove(const struct set_node *root, const void *probe,
                                  set_order_fn *order);

void *set_edit(const struct set_node **root, const void *probe, struct layout layout,
               set_order_fn *order);

uint32_t set_size(const struct set_node *root);
const void *set_find(const struct set_node *root, const void *probe, set_order_fn *order);
const void *set_seek(const struct set_node *root, const void *probe, bool beyond,
                     set_order_fn *order);
const void *set_first(const struct set_node *root);
struct set_cursor *set_start(struct set_cursor *cursor, const struct set_node *root);
/* The same, less so many of the first items. */
struct set_cursor *set_start_at(struct set_cursor *cursor, const struct set_node *root,
                                uint32_t skipped);
const void *set_next(struct set_cursor *cursor);

/* One lifetime for many things: memory and references that are all given up together. */
#pragma once

#include "base/shared.h"

/* A zeroed arena is empty and ready. */
struct arena {
    struct arena_block *block;
    size_t spare;
    GPtrArray *kept;
};

/* Gives everything up. The arena may be used again. */
void arena_clear(struct arena *arena);

/* On a local arena: clears it at the end of the scope. */
#define ARENA_AUTO __attribute__((cleanup(arena_clear)))

/* Zeroed, and never NULL. */
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, sizeof(type), count))

/* Takes over a reference to a shared value, or NULL, and lends it back. */
#define KEEP(arena, ...) ((typeof(__VA_ARGS__))arena_keep(arena, __VA_ARGS__))

/* A growing array whose memory is an arena's. Growth moves the items. */
#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define PUSH(arena, vector, ...)                                                               \
    do {                                                                                       \
        if ((vector).count == (vector).capacity)                                               \
            (vector).items =                                                                   \
                arena_grow(arena, (vector).items, sizeof *(vector).items, &(vector).capacity); \
        (vector).items[(vector).count] = (__VA_ARGS__);                                        \
        (vector).count++;                                                                      \
    } while (0)

/* For an empty vector: makes room for exactly so many, so that it need not grow. */
#define RESERVE(arena, vector, count_) \
    ((vector).capacity = (count_),     \
     (vector).items = arena_allocate(arena, sizeof *(vector).items, (vector).capacity))

/* `order` is qsort()'s. */
#define SORT(vector, order)                                                       \
    do {                                                                          \
        if ((vector).count > 1)                                                   \
            qsort((vector).items, (vector).count, sizeof *(vector).items, order); \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare */
/* Points `item` at each element. The vector must not grow meanwhile. */
#define FOR_EACH_IN_VECTOR(item, vector)                 \
    for (typeof(&*(vector).items) item = (vector).items; \
         item && item != (vector).items + (vector).count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void *arena_allocate(struct arena *arena, size_t size, size_t count);
void *arena_grow(struct arena *arena, const void *items, size_t size, size_t *capacity);
const void *arena_keep(struct arena *arena, const void *value);

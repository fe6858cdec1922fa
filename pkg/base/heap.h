/* Binary heaps in an arena. A zeroed heap is empty. */
#pragma once

#include "base/arena.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types */
/* Defines `struct name`, a vector whose first item is the least by `order(a, b)`, and its
 * functions. An item's place in that order should not change while it is in the heap. */
#define DEFINE_HEAP(name, type, order)                                                            \
    struct name {                                                                                 \
        type *items;                                                                              \
        size_t count;                                                                             \
        size_t capacity;                                                                          \
    };                                                                                            \
    static inline void name##_push(struct arena *arena, struct name *heap, type item)             \
    {                                                                                             \
        PUSH(arena, *heap, item);                                                                 \
        size_t at = heap->count - 1;                                                              \
        for (; at > 0 && order(item, heap->items[(at - 1) / 2]) < 0; at = (at - 1) / 2)           \
            heap->items[at] = heap->items[(at - 1) / 2];                                          \
        heap->items[at] = item;                                                                   \
    }                                                                                             \
    /* Puts the first item in its place again, after that has changed. */                         \
    static inline void name##_sink(struct name *heap)                                             \
    {                                                                                             \
        type item = heap->items[0];                                                               \
        size_t at = 0;                                                                            \
        for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {                      \
            if (child + 1 < heap->count && order(heap->items[child + 1], heap->items[child]) < 0) \
                child++;                                                                          \
            if (order(item, heap->items[child]) <= 0)                                             \
                break;                                                                            \
            heap->items[at] = heap->items[child];                                                 \
        }                                                                                         \
        heap->items[at] = item;                                                                   \
    }                                                                                             \
    static inline type name##_pop(struct name *heap)                                              \
    {                                                                                             \
        type first = heap->items[0];                                                              \
        heap->items[0] = heap->items[--heap->count];                                              \
        name##_sink(heap);                                                                        \
        return first;                                                                             \
    }                                                                                             \
    struct name
/* NOLINTEND(bugprone-macro-parentheses) */

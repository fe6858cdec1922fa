/* A bump allocator over a chain of blocks. */
#include "base/arena.h"

enum {
    FIRST_BLOCK_SIZE = 960,
    LARGEST_BLOCK_SIZE = 64 * 1024,
    ALIGNMENT = 16
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
    char bytes[];
};

void arena_clear(struct arena *arena)
{
    if (arena->kept) {
        for (guint i = 0; i < arena->kept->len; i++)
            shared_unref(arena->kept->pdata[i]);
        g_ptr_array_unref(arena->kept);
    }
    while (arena->block) {
        struct arena_block *block = arena->block;
        arena->block = block->previous;
        g_free(block);
    }
    *arena = (struct arena){0};
}

void *arena_allocate(struct arena *arena, size_t size, size_t count)
{
    size_t wanted;
    bool fits = g_size_checked_mul(&wanted, size, count);
    ASSERT(fits && wanted < SIZE_MAX / 2);
    wanted = (wanted + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->block || wanted > arena->spare) {
        size_t usual =
            arena->block ? MIN(arena->block->size * 4, LARGEST_BLOCK_SIZE) : FIRST_BLOCK_SIZE;
        arena->spare = MAX(wanted, usual);
        struct arena_block *block = g_malloc(sizeof *block + arena->spare);
        *block = (struct arena_block){.previous = arena->block, .size = arena->spare};
        arena->block = block;
    }
    arena->spare -= wanted;
    return memset(arena->block->bytes + arena->spare, 0, wanted);
}

void *arena_grow(struct arena *arena, const void *items, size_t size, size_t *capacity)
{
    size_t old = *capacity;
    *capacity = MAX(4, old * 2);
    void *larger = arena_allocate(arena, size, *capacity);
    return items ? memcpy(larger, items, old * size) : larger;
}

const void *arena_keep(struct arena *arena, const void *value)
{
    if (!value)
        return NULL;
    if (!arena->kept)
        arena->kept = g_ptr_array_sized_new(32);
    g_ptr_array_add(arena->kept, (gpointer)value);
    return value;
}

/* Reference counts and the intern pool. */
#include "base/shared.h"

#include <stdatomic.h>

/* GLib's own interned strings are no substitute: in 2.74, a release can race with a look-up. */
static GMutex pool_mutex;
static GHashTable *pool;

/* It has no header, since nobody counts its holders. */
const uint64_t shared_blank[SHARED_BLANK_WORDS] = {0};

static struct shared_header *header_of(const void *value)
{
    return (struct shared_header *)value - 1;
}

static size_t byte_count(const struct shared_header *header)
{
    return (size_t)header->length * header->size;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

static uint32_t hash_bytes(const unsigned char *bytes, size_t count)
{
    uint64_t hash = count, word;
    for (; count >= sizeof word; bytes += sizeof word, count -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; count > 0; count--)
        word = word << 8 | *bytes++;
    return (uint32_t)mix(hash, word);
}

static guint pool_hash(gconstpointer value)
{
    return header_of(value)->hash;
}

static gboolean pool_equal(gconstpointer a, gconstpointer b)
{
    const struct shared_header *left = header_of(a);
    const struct shared_header *right = header_of(b);
    return left->length == right->length && left->size == right->size &&
           left->reference_count == right->reference_count && memcmp(a, b, byte_count(left)) == 0;
}

static char *allocate(size_t count, struct layout layout)
{
    ASSERT(count <= UINT32_MAX);
    struct shared_header *header = g_slice_alloc(sizeof *header + count * layout.size);
    *header = (struct shared_header){.holders = 1,
                                     .length = (uint32_t)count,
                                     .size = layout.size,
                                     .reference_count = layout.reference_count,
                                     .is_set_node = layout.is_set_node};
    return (char *)(header + 1);
}

/* A copy that does not hold its references yet. */
static void *copy_bytes(const void *items, size_t count, struct layout layout)
{
    return memcpy(allocate(count, layout), items, count * layout.size);
}

static void free_copy(struct shared_header *header)
{
    g_slice_free1(sizeof *header + byte_count(header), header);
}

static struct layout layout_of(const void *value)
{
    const struct shared_header *header = header_of(value);
    return (struct layout){header->size, header->reference_count, header->is_set_node};
}

static inline void for_each_reference(const void *items, size_t count, struct layout layout,
                                      void (*visit)(const void *reference))
{
    /* A count is atomic, so its cache misses would otherwise come one after another. */
    for (size_t i = 0; layout.is_set_node && i < count; i++) {
        const void *reference;
        memcpy(&reference, (const char *)items + i * layout.size, sizeof reference);
        if (reference)
            __builtin_prefetch(header_of(reference), 1);
    }
    for (size_t i = 0; layout.reference_count > 0 && i < count; i++) {
        const char *item = (const char *)items + i * layout.size;
        for (size_t field = 0; field < layout.reference_count; field++) {
            const void *reference;
            memcpy(&reference, item + field * sizeof reference, sizeof reference);
            if (reference && reference != BLANK_SECTION)
                visit(reference);
        }
    }
}

static void hold(const void *value)
{
    atomic_fetch_add_explicit(&header_of(value)->holders, 1, memory_order_relaxed);
}

void *shared_new(const void *items, size_t count, struct layout layout)
{
    if (count == 0)
        return NULL;
    void *value = copy_bytes(items, count, layout);
    for_each_reference(value, count, layout, hold);
    return value;
}

void *shared_copy(const void *value)
{
    return shared_new(value, list_length(value), layout_of(value));
}

void *shared_splice(const void *list, size_t at, size_t removed, const void *items, size_t added)
{
    struct layout layout = layout_of(list);
    size_t after = list_length(list) - at - removed, length = at + added + after;
    const char *gap = (const char *)list + at * layout.size;
    const char *rest = gap + removed * layout.size;
    bool is_unique = shared_is_unique(list);
    for_each_reference(items, added, layout, hold);
    if (is_unique) {
        for_each_reference(gap, removed, layout, shared_unref);
    } else {
        for_each_reference(list, at, layout, hold);
        for_each_reference(rest, after, layout, hold);
    }

    bool stays = is_unique && added == removed;
    char *spliced = stays ? (char *)list : length > 0 ? allocate(length, layout) : NULL;
    if (spliced && !stays) {
        memcpy(spliced, list, at * layout.size);
        memcpy(spliced + (at + added) * layout.size, rest, after * layout.size);
    }
    if (spliced && added > 0)
        memcpy(spliced + at * layout.size, items, added * layout.size);
    if (!is_unique)
        shared_unref(list);
    else if (!stays)
        free_copy(header_of(list));
    return spliced;
}

static bool is_edited(const void *section)
{
    return section != BLANK_SECTION && !header_of(section)->interned && shared_is_unique(section);
}

void *shared_edit(void *variable, struct layout layout)
{
    ASSERT(layout.size <= sizeof shared_blank);
    void *section;
    memcpy(&section, variable, sizeof section);
    if (is_edited(section))
        return section;
    void *copy = shared_new(section, 1, layout);
    shared_unref(section);
    memcpy(variable, &copy, sizeof copy);
    return copy;
}

const void *shared_seal(const void *section)
{
    if (!is_edited(section))
        return section;
    if (memcmp(section, shared_blank, byte_count(header_of(section))) == 0) {
        free_copy(header_of(section));
        return BLANK_SECTION;
    }
    HAND_OVER(section, shared_intern(section, 1, layout_of(section)));
    return section;
}

const void *shared_intern(const void *items, size_t count, struct layout layout)
{
    if (count == 0)
        return NULL;
    void *value = copy_bytes(items, count, layout);
    struct shared_header *header = header_of(value);
    header->interned = true;
    header->hash = hash_bytes(value, byte_count(header));

    g_mutex_lock(&pool_mutex);
    if (!pool)
        pool = g_hash_table_new(pool_hash, pool_equal);
    const void *known = shared_ref(g_hash_table_lookup(pool, value));
    if (!known) {
        for_each_reference(value, count, layout, hold);
        g_hash_table_add(pool, value);
    }
    g_mutex_unlock(&pool_mutex);

    if (!known)
        return value;
    free_copy(header);
    return known;
}

const void *shared_ref(const void *value)
{
    if (value && value != BLANK_SECTION)
        hold(value);
    return value;
}

/* The last reference to an interned value is dropped under the pool's mutex, since a look-up may
 * revive the value until it has left the pool. */
static bool drop_was_last(const void *value)
{
    struct shared_header *header = header_of(value);
    if (!header->interned)
        return atomic_fetch_sub(&header->holders, 1) == 1;

    for (uint32_t holders = header->holders; holders > 1;)
        if (atomic_compare_exchange_weak(&header->holders, &holders, holders - 1))
            return false;
    g_mutex_lock(&pool_mutex);
    bool last = atomic_fetch_sub(&header->holders, 1) == 1;
    if (last)
        g_hash_table_remove(pool, value);
    g_mutex_unlock(&pool_mutex);
    return last;
}

void shared_unref(const void *value)
{
    if (!value || value == BLANK_SECTION || !drop_was_last(value))
        return;
    for_each_reference(value, list_length(value), layout_of(value), shared_unref);
    free_copy(header_of(value));
}

void shared_cleanup(const void *variable)
{
    const void *value;
    memcpy(&value, variable, sizeof value);
    shared_unref(value);
}

bool shared_is_unique(const void *value)
{
    return header_of(value)->holders == 1;
}

atom atom_new(const char *text)
{
    return text ? shared_intern(text, strlen(text) + 1, (struct layout){.size = 1}) : NULL;
}

atom atom_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return atom_new(text);
}

const atom *atom_list_new(const atom *atoms, size_t count)
{
    return shared_intern(atoms, count, (struct layout){sizeof(atom), .reference_count = 1});
}

bool atom_list_contains(const atom *list, atom wanted)
{
    FOR_EACH (item, list)
        if (*item == wanted)
            return true;
    return false;
}

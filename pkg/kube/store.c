/* A set of entries, keyed by namespace and name. An entry is one allocation of about 100 bytes,
 * because there is one for every pod in the cluster. */
#include "kube/store.h"

/* The strings of an entry, in their order. */
enum part {
    NAME,
    NAMESPACE,
    UID,
    VERSION,
    PART_COUNT,
};

struct entry {
    uint32_t list; /* the number of the last list that it is known to belong to */
    char parts[];  /* each ends in NUL */
};

struct store {
    const struct kube_collection *collection;
    GHashTable *entries;
    uint32_t list;
};

static struct entry *entry_new(const struct kube_identity *identity, const char *version)
{
    const char *parts[PART_COUNT] = {
        [NAME] = identity->name,
        [NAMESPACE] = identity->namespace ? identity->namespace : "",
        [UID] = identity->uid,
        [VERSION] = version,
    };
    size_t size = sizeof(struct entry);
    for (size_t i = 0; i < PART_COUNT; i++)
        size += strlen(parts[i]) + 1;

    struct entry *entry = g_malloc0(size);
    char *at = entry->parts;
    for (size_t i = 0; i < PART_COUNT; i++)
        at = g_stpcpy(at, parts[i]) + 1;
    return entry;
}

static const char *entry_part(const struct entry *entry, enum part part)
{
    const char *at = entry->parts;
    for (enum part i = NAME; i < part; i++)
        at += strlen(at) + 1;
    return at;
}

static bool same(const struct entry *a, const struct entry *b, enum part part)
{
    return g_str_equal(entry_part(a, part), entry_part(b, part));
}

static guint entry_hash(gconstpointer entry)
{
    return g_str_hash(entry_part(entry, NAME)) * 31 + g_str_hash(entry_part(entry, NAMESPACE));
}

static gboolean entry_equal(gconstpointer a, gconstpointer b)
{
    return same(a, b, NAME) && same(a, b, NAMESPACE);
}

struct store *store_new(const struct kube_collection *collection)
{
    struct store *store = g_new0(struct store, 1);
    store->collection = collection;
    store->entries = g_hash_table_new_full(entry_hash, entry_equal, g_free, NULL);
    return store;
}

void store_free(struct store *store)
{
    g_hash_table_unref(store->entries);
    g_free(store);
}

static void announce_removal(const struct store *store, const struct entry *entry)
{
    const char *namespace = entry_part(entry, NAMESPACE);
    struct kube_identity identity = {
        .namespace = *namespace ? namespace : NULL,
        .name = entry_part(entry, NAME),
        .uid = entry_part(entry, UID),
    };
    store->collection->removed(store->collection->context, &identity);
}

static void remove_entry(struct store *store, struct entry *entry)
{
    announce_removal(store, entry);
    g_hash_table_remove(store->entries, entry);
}

void store_put(struct store *store, const struct kube_identity *identity, const char *version,
               json_t *object)
{
    g_autofree struct entry *entry = entry_new(identity, version);
    struct entry *known = g_hash_table_lookup(store->entries, entry);
    if (known && !same(known, entry, UID)) {
        remove_entry(store, known);
    } else if (known) {
        known->list = store->list;
        if (same(known, entry, VERSION))
            return;
    }
    if (!object)
        return;
    entry->list = store->list;
    g_hash_table_add(store->entries, g_steal_pointer(&entry));
    store->collection->changed(store->collection->context, object);
}

void store_remove(struct store *store, const struct kube_identity *identity)
{
    g_autofree struct entry *probe = entry_new(identity, "");
    struct entry *known = g_hash_table_lookup(store->entries, probe);
    if (known)
        remove_entry(store, known);
}

size_t store_size(const struct store *store)
{
    return g_hash_table_size(store->entries);
}

void store_begin_list(struct store *store)
{
    store->list++;
}

void store_end_list(struct store *store)
{
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, store->entries);
    for (gpointer key; g_hash_table_iter_next(&entries, &key, NULL);) {
        const struct entry *entry = key;
        if (entry->list == store->list)
            continue;
        announce_removal(store, entry);
        g_hash_table_iter_remove(&entries);
    }
}

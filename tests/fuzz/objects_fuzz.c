/* Objects go through the decoders into a cache that checks its invariants, and are scheduled.
 *
 * A line is the end of a collection's path, a space, and an object: `/nodes {"metadata":...}`. An
 * object with nothing but metadata is a deletion. Any other line lets time pass and runs a session.
 * Only what the API server itself guarantees is put right: identities and versions.
 */
#include "client/watch.h"
#include "codec/json.h"
#include "config/config.h"
#include "fuzz.h"
#include "kube/store.h"
#include "scheduler/cycle/engine.h"

struct collection {
    struct kube_collection declared;
    struct store *store;
};

/* Stands in for pkg/kube/informer.c, so that every collection that is watched is fuzzed. */
struct kube_informers {
    struct arena arena;
    VECTOR(struct collection *) collections;
};

void kube_informers_add(struct kube_informers *informers, const struct kube_collection *collection)
{
    struct collection *added = ARENA_NEW(&informers->arena, struct collection, 1);
    added->declared = *collection;
    added->store = store_new(&added->declared);
    PUSH(&informers->arena, informers->collections, added);
}

/* Time, run ids and resourceVersions all count the lines. */
static int64_t lines_read;

static millis read_clock(struct clock *self G_GNUC_UNUSED)
{
    return INT64_C(1767225600) * SECOND + lines_read * MINUTE;
}

static atom draw_id(struct id_source *self G_GNUC_UNUSED)
{
    static unsigned drawn;
    return atom_printf("run-%u", drawn++);
}

static bool is_namespaced(const char *path)
{
    static const char *const plurals[] = {"pods",
                                          "podgroups",
                                          "poddisruptionbudgets",
                                          "persistentvolumeclaims",
                                          "csistoragecapacities",
                                          NULL};
    return g_strv_contains(plurals, strrchr(path, '/') + 1);
}

static void deliver(const struct collection *collection, struct skim text)
{
    const char *path = collection->declared.path;
    json_auto_t *object = skim_decode(&text, collection->declared.fields);
    json_t *metadata = AT(object, "metadata");
    const char *name = text_of(AT(metadata, "name"));
    if (!name || strchr(name, '/'))
        return;
    g_autofree char *uid = g_strconcat(path, "/", name, NULL);
    g_autofree char *version = g_strdup_printf("%" G_GINT64_FORMAT, lines_read);
    struct kube_identity identity = {is_namespaced(path) ? "default" : NULL, name, uid};
    json_object_set_new(metadata, "namespace", json_string(identity.namespace ?: ""));
    json_object_set_new(metadata, "uid", json_string(uid));
    json_object_set_new(metadata, "resourceVersion", json_string(version));
    if (json_object_size(object) == 1)
        store_remove(collection->store, &identity);
    else
        store_put(collection->store, &identity, version, object);
}

static bool deliver_line(const struct kube_informers *informers, char *line)
{
    char *space = strchr(line, ' ');
    if (!space)
        return false;
    *space++ = '\0';
    FOR_EACH_IN_VECTOR (collection, informers->collections)
        if (g_str_has_suffix((*collection)->declared.path, line)) {
            deliver(*collection, (struct skim){space, space + strlen(space)});
            return true;
        }
    return false;
}

static void play(const struct kube_informers *informers, struct batch *batch, char **lines)
{
    static struct policy policy = {.gang_repair_timeout = 2 * MINUTE, .reserve_after = 5 * MINUTE};
    if (policy.action_count == 0)
        config_load_default(&builtin_registry, &policy);
    struct engine *engine = engine_new(&policy);
    struct cache *cache = cache_new(&(struct cache_settings){.clock = &(struct clock){read_clock},
                                                             .ids = &(struct id_source){draw_id},
                                                             .default_queue = "default",
                                                             .repair_timeout = 2 * MINUTE,
                                                             .check_invariants = true});
    cache_set_synced(cache);
    for (lines_read = 0; lines[lines_read]; lines_read++) {
        if (deliver_line(informers, lines[lines_read]))
            continue;
        cache_apply(cache, batch);
        batch_clear(batch);
        engine_cycle(engine, cache);
    }
    g_free(cache_dump(cache));
    cache_free(cache);
    engine_free(engine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"muster", NULL};
    struct kube_informers informers = {0};
    struct watch_settings settings = {.scheduler_names = names, .priority_classes = true};
    struct watch *watch = watch_new(&informers, &settings);
    g_autofree char *text = fuzz_text(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    play(&informers, watch_batch(watch), lines);
    FOR_EACH_IN_VECTOR (collection, informers.collections)
        store_free((*collection)->store);
    watch_free(watch);
    arena_clear(&informers.arena);
    return 0;
}

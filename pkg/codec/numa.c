/* NodeResourceTopology objects to the model. Only those of single-numa-node kubelets are kept. */
#include "allocators/numa/topology_manager.h"
#include "codec/decode.h"
#include "codec/quantity.h"

static const struct skim_field numa_fields[] = {
    PARTS("metadata", IDENTITY_FIELDS),
    WHOLE("attributes"),
    WHOLE("topologyPolicies"),
    PARTS("zones", WHOLE("name"), WHOLE("type"), WHOLE("resources")),
    {0},
};

struct numbered_zone {
    guint64 number;
    size_t position;
    struct numa_zone zone;
};

static json_t *attribute(json_t *object, const char *name)
{
    return AT(find_by(AT(object, "attributes"), "name", name), "value");
}

/* Of "node-3", 3. */
static guint64 number_of(json_t *zone)
{
    const char *dash = strrchr(text_of(AT(zone, "name")) ?: "", '-');
    return dash ? g_ascii_strtoull(dash + 1, NULL, 10) : 0;
}

static int by_number(const void *left, const void *right)
{
    const struct numbered_zone *a = left;
    const struct numbered_zone *b = right;
    return COMPARE(a->number, b->number) ?: COMPARE(a->position, b->position);
}

static struct numa_zone zone_of(struct arena *arena, json_t *resources)
{
    json_auto_t *allocatable = json_object();
    json_auto_t *available = json_object();
    size_t i;
    json_t *resource;
    json_array_foreach (resources, i, resource) {
        const char *name = text_of(AT(resource, "name"));
        json_t *all = AT(resource, "allocatable") ?: AT(resource, "capacity");
        json_t *left = AT(resource, "available");
        if (name && (all || left)) {
            json_object_set(allocatable, name, all ?: left);
            json_object_set(available, name, left ?: all);
        }
    }
    return (struct numa_zone){.allocatable = resources_of(arena, allocatable),
                              .available = resources_of(arena, available)};
}

static const struct numa_zone *zones_of(struct arena *arena, json_t *array)
{
    VECTOR(struct numbered_zone) numbered = {0};
    size_t i;
    json_t *zone;
    json_array_foreach (array, i, zone)
        if (text_is(AT(zone, "type"), "Node"))
            PUSH(arena, numbered,
                 (struct numbered_zone){number_of(zone), i, zone_of(arena, AT(zone, "resources"))});
    SORT(numbered, by_number);
    VECTOR(struct numa_zone) zones = {0};
    FOR_EACH_IN_VECTOR (entry, numbered)
        PUSH(arena, zones, entry->zone);
    return KEEP(arena, INTERN_LIST(zones.items, zones.count));
}

static void decode_numa(const struct decoder *decoder, json_t *object, struct change *change)
{
    struct arena *arena = decoder->arena;
    json_t *policy = attribute(object, "topologyManagerPolicy");
    /* Older exporters give the policy and its scope in one word. */
    const char *word = text_of(json_array_get(AT(object, "topologyPolicies"), 0)) ?: "";
    if (policy ? !text_is(policy, "single-numa-node") : !g_str_has_prefix(word, "SingleNUMANode"))
        return;
    json_t *scope = attribute(object, "topologyManagerScope");
    bool aligns_pods = scope ? text_is(scope, "pod") : g_str_has_suffix(word, "PodLevel");
    atom fingerprint = atom_of(arena, attribute(object, "nodeTopologyPodsFingerprint"));
    const struct numa_zone *zones = zones_of(arena, AT(object, "zones"));
    change->numa_report = KEEP(arena, numa_report_new(zones, aligns_pods, fingerprint));
}

const struct object_type numa_type = {KIND_NUMA_REPORT, numa_fields, decode_numa};

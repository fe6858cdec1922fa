/* Each resource is worked out on its own, in thousandths, and only its total is rounded.
 *
 * Init containers run one at a time, each beside the sidecars before it. With a sidecar of 1, then
 * an init container of 5, then containers of 2 and 2, the pod needs max(1 + 5, 1 + 2 + 2) = 6.
 */
#include "codec/request.h"

#include "base/table.h"

struct tally {
    const char *name;
    total lasting; /* the sidecars and containers so far */
    total peak;    /* the most that was needed at once */
};

struct reckoning {
    struct arena *arena;
    GHashTable *tallies; /* by name */
    bool resize_refused; /* the spec asks for what the node will never give */
};

/* While a pod is resized, it holds the largest of what is asked, allocated and in force. */
enum {
    VIEW_COUNT = 3
};

struct views {
    json_t *maps[VIEW_COUNT];
};

static struct tally *tally_of(struct reckoning *reckoning, const char *name)
{
    struct tally *tally = g_hash_table_lookup(reckoning->tallies, name);
    if (!tally) {
        tally = ARENA_NEW(reckoning->arena, struct tally, 1);
        tally->name = name;
        g_hash_table_insert(reckoning->tallies, (char *)name, tally);
    }
    return tally;
}

static total thousandths_of(json_t *quantity)
{
    total thousandths;
    return quantity_of(quantity, &thousandths) ? MAX(thousandths, 0) : 0;
}

/* Of a container and its status, or of the pod's own spec and status. */
static struct views views_of(const struct reckoning *reckoning, json_t *spec, json_t *status)
{
    json_t *asked = AT(spec, "resources", "requests");
    if (!json_is_object(AT(status, "resources")))
        return (struct views){{asked}};
    return (struct views){{reckoning->resize_refused ? NULL : asked,
                           AT(status, "resources", "requests"), AT(status, "allocatedResources")}};
}

static total largest(const struct views *views, const char *name)
{
    total most = 0;
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        total thousandths = thousandths_of(AT(views->maps[i], name));
        most = MAX(most, thousandths);
    }
    return most;
}

static bool named_before(const struct views *views, size_t view, const char *name)
{
    for (size_t i = 0; i < view; i++)
        if (AT(views->maps[i], name))
            return true;
    return false;
}

static void add_container(struct reckoning *reckoning, json_t *container, json_t *statuses,
                          bool lasts)
{
    json_t *status = lasts ? find_by(statuses, "name", text_of(AT(container, "name"))) : NULL;
    struct views views = views_of(reckoning, container, status);
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        const char *name;
        json_t *quantity;
        json_object_foreach (views.maps[i], name, quantity) {
            if (named_before(&views, i, name))
                continue;
            struct tally *tally = tally_of(reckoning, name);
            total at_once = tally->lasting + largest(&views, name);
            tally->peak = MAX(tally->peak, at_once);
            if (lasts)
                tally->lasting = at_once;
        }
    }
}

static void apply_pod_level(struct reckoning *reckoning, json_t *spec, json_t *status)
{
    struct views views = views_of(reckoning, spec, status);
    json_t *requests = AT(spec, "resources", "requests");
    const char *name;
    json_t *quantity;
    json_object_foreach (requests, name, quantity)
        if (g_str_equal(name, RESOURCE_CPU) || g_str_equal(name, RESOURCE_MEMORY) ||
            g_str_has_prefix(name, "hugepages-"))
            tally_of(reckoning, name)->peak = largest(&views, name);

    json_t *overhead = AT(spec, "overhead");
    json_object_foreach (overhead, name, quantity)
        tally_of(reckoning, name)->peak += thousandths_of(quantity);
}

static const struct amount *round_up(const struct reckoning *reckoning, atom *overflow)
{
    struct arena *arena = reckoning->arena;
    VECTOR(struct amount) amounts = {0};
    FOR_EACH_IN_TABLE (const struct tally, tally, reckoning->tallies) {
        total value = quantity_in_units(tally->name, tally->peak);
        if (value == 0 || !resource_is_counted(tally->name))
            continue;
        atom name = KEEP(arena, atom_new(tally->name));
        if (value > INT64_MAX && (!*overflow || atom_compare(name, *overflow) < 0))
            *overflow = name;
        PUSH(arena, amounts, (struct amount){.name = name, .value = MIN(value, INT64_MAX)});
    }
    return KEEP(arena, resources_intern(amounts.items, amounts.count));
}

static bool resize_is_refused(json_t *status)
{
    json_t *pending = find_by(AT(status, "conditions"), "type", "PodResizePending");
    return text_is(AT(pending, "reason"), "Infeasible") ||
           text_is(AT(status, "resize"), "Infeasible");
}

const struct amount *request_of(struct arena *arena, json_t *pod, atom *overflow)
{
    json_t *spec = AT(pod, "spec");
    json_t *status = text_of(AT(spec, "nodeName")) ? AT(pod, "status") : NULL;
    g_autoptr(GHashTable) tallies = g_hash_table_new(g_str_hash, g_str_equal);
    struct reckoning reckoning = {arena, tallies, resize_is_refused(status)};

    size_t i;
    json_t *container;
    json_t *init_containers = AT(spec, "initContainers");
    json_array_foreach (init_containers, i, container)
        add_container(&reckoning, container, AT(status, "initContainerStatuses"),
                      is_sidecar(container));
    json_t *containers = AT(spec, "containers");
    json_array_foreach (containers, i, container)
        add_container(&reckoning, container, AT(status, "containerStatuses"), true);
    apply_pod_level(&reckoning, spec, status);
    tally_of(&reckoning, RESOURCE_PODS)->peak = 1000;

    *overflow = NULL;
    return round_up(&reckoning, overflow);
}

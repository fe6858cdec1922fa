/* A kubelet NUMA requests the devices of every pod. Of a Guaranteed pod it also NUMA requests
 * memory, and the CPUs of each container that asks for whole ones.
 *
 * What an init container had is handed on to the containers after it, which therefore stay in its
 * zone until they have taken it all up. Such a run of containers makes one NUMA request.
 */
#include "codec/numa_requests.h"

#include "allocators/numa/topology_manager.h"
#include "codec/request.h"

struct pinning {
    struct arena *arena;
    bool is_guaranteed;
    struct numa_request open;
    VECTOR(struct numa_request) numa_requests;
};

static bool is_device(const char *resource)
{
    return strchr(resource, '/') != NULL;
}

static bool is_pinned(const struct pinning *pinning, const struct amount *amount)
{
    if (g_str_equal(amount->name, RESOURCE_CPU))
        return pinning->is_guaranteed && amount->value % 1000 == 0;
    if (g_str_equal(amount->name, RESOURCE_MEMORY) || g_str_has_prefix(amount->name, "hugepages-"))
        return pinning->is_guaranteed;
    return is_device(amount->name);
}

/* Of each resource, the larger amount. */
static const struct amount *upper_bound(struct arena *arena, const struct amount *a,
                                        const struct amount *b)
{
    VECTOR(struct amount) amounts = {0};
    FOR_EACH (amount, a)
        if (amount->value >= resources_get(b, amount->name))
            PUSH(arena, amounts, *amount);
    FOR_EACH (amount, b)
        if (amount->value > resources_get(a, amount->name))
            PUSH(arena, amounts, *amount);
    return KEEP(arena, resources_intern(amounts.items, amounts.count));
}

/* What the open NUMA request holds while the container runs. */
static const struct amount *held_with(const struct pinning *pinning, json_t *container)
{
    struct arena *arena = pinning->arena;
    const struct amount *lasting = pinning->open.lasting;
    const struct amount *asked = resources_of(arena, AT(container, "resources", "requests"));
    VECTOR(struct amount) sums = {0};
    FOR_EACH (amount, asked)
        if (is_pinned(pinning, amount))
            PUSH(arena, sums,
                 (struct amount){.name = amount->name,
                                 .value = amount->value + resources_get(lasting, amount->name)});
    return upper_bound(arena, lasting, KEEP(arena, resources_intern(sums.items, sums.count)));
}

static void close_pin(struct pinning *pinning)
{
    if (pinning->open.peak)
        PUSH(pinning->arena, pinning->numa_requests, pinning->open);
    pinning->open = (struct numa_request){0};
}

static void add_container(struct pinning *pinning, json_t *container, bool lasts)
{
    struct numa_request *open = &pinning->open;
    const struct amount *held = held_with(pinning, container);
    open->peak = upper_bound(pinning->arena, open->peak, held);
    if (lasts)
        open->lasting = held;
    if (open->lasting == open->peak)
        close_pin(pinning);
}

static bool asks_for_device(const struct amount *request)
{
    FOR_EACH (amount, request)
        if (is_device(amount->name))
            return true;
    return false;
}

const struct numa_request *numa_requests_of(struct arena *arena, json_t *pod,
                                            const struct amount *request)
{
    struct pinning pinning = {
        .arena = arena, .is_guaranteed = text_is(AT(pod, "status", "qosClass"), "Guaranteed")};
    if (!pinning.is_guaranteed && !asks_for_device(request))
        return NULL;
    size_t i;
    json_t *container;
    json_t *init_containers = AT(pod, "spec", "initContainers");
    json_array_foreach (init_containers, i, container)
        add_container(&pinning, container, is_sidecar(container));
    json_t *containers = AT(pod, "spec", "containers");
    json_array_foreach (containers, i, container)
        add_container(&pinning, container, true);
    close_pin(&pinning);
    return KEEP(arena, INTERN_LIST(pinning.numa_requests.items, pinning.numa_requests.count));
}

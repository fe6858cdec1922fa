/* A node is more than its Node: a snapshot also knows it by its NodeResourceTopology, its CSINode
 * and the CSIStorageCapacities that only it can reach. */
#include "explain/twins.h"

#define HOSTNAME_LABEL "kubernetes.io/hostname"

/* Drivers of local volumes name the node in labels of their own. */
static bool names_node(const struct label *label, const struct node *node)
{
    return label->value == node->name || g_str_equal(label->key, HOSTNAME_LABEL);
}

/* No real node has a "#" in its name. */
static const struct node *twin_of(struct arena *arena, const struct node *model, uint32_t number)
{
    struct node twin = *model;
    twin.name = KEEP(arena, atom_printf("%s#%u", model->name, number));
    size_t count = list_length(model->labels);
    struct label *labels = ARENA_NEW(arena, struct label, count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = model->labels[i];
        if (names_node(&labels[i], model))
            labels[i].value = twin.name;
    }
    twin.labels = KEEP(arena, INTERN_LIST(labels, count));
    return KEEP(arena, INTERN(&twin));
}

static const struct numa_report *emptied(struct arena *arena, const struct numa_report *report)
{
    VECTOR(struct numa_zone) zones = {0};
    FOR_EACH (zone, report->zones)
        PUSH(arena, zones,
             (struct numa_zone){.allocatable = zone->allocatable, .available = zone->allocatable});
    return KEEP(arena, numa_report_new(KEEP(arena, INTERN_LIST(zones.items, zones.count)),
                                       report->aligns_pods, NULL));
}

static void copy_zones(struct snapshot *copy, const struct node *model, const struct node **twins,
                       uint32_t count)
{
    const struct numa_node *original = numa_node_of(copy->numa_nodes, model->name);
    if (!original)
        return;
    const struct numa_report *report = emptied(&copy->arena, original->report);
    struct numa_node_set nodes = {.root = REF(copy->numa_nodes.root)};
    for (uint32_t i = 0; i < count; i++) {
        SHARED_AUTO const struct numa_node *node =
            SHARE(&(struct numa_node){.name = twins[i]->name, .report = report});
        numa_node_set_put(&nodes, node);
    }
    copy->numa_nodes.root = KEEP(&copy->arena, nodes.root);
}

static void copy_limits(struct storage *storage, const struct attach_limits *original,
                        const struct node *twin)
{
    SHARED_AUTO const struct attach_limits *limits =
        SHARE(&(struct attach_limits){.node = twin->name, .limits = original->limits});
    storage_set_limits(storage, twin->name, limits);
}

/* Terms that only the twin matches. */
static const struct node_term *reach_of(struct arena *arena, const struct node *twin)
{
    VECTOR(struct requirement) own = {0};
    const atom *values = KEEP(arena, atom_list_new(&twin->name, 1));
    FOR_EACH (label, twin->labels)
        if (label->value == twin->name)
            PUSH(arena, own,
                 (struct requirement){.key = label->key, .values = values, .match = MATCH_IN});
    const struct selector selector = {.requirements =
                                          KEEP(arena, INTERN_LIST(own.items, own.count))};
    return KEEP(arena, INTERN(&(struct node_term){.selector = KEEP(arena, INTERN(&selector))}));
}

/* A driver publishes what is free and not the size of the disk, so the twin gets that much. */
static void copy_pool(struct storage *storage, const struct pool *original, const struct node *twin)
{
    ARENA_AUTO struct arena arena = {0};
    struct pool pool = *original;
    pool.uid = KEEP(&arena, atom_printf("%s/%s", original->uid, twin->name));
    pool.topology = reach_of(&arena, twin);
    storage_set_pool(storage, pool.uid, KEEP(&arena, SHARE(&pool)));
}

static void copy_storage(struct snapshot *copy, const struct node *model, const struct node **twins,
                         uint32_t count)
{
    const struct storage *original = copy->storage;
    struct storage *storage = SHARE(original);
    copy->storage = KEEP(&copy->arena, storage);
    const struct attach_limits *limits = listing_of(original->limits, model->name)->limits;
    for (uint32_t i = 0; limits && i < count; i++)
        copy_limits(storage, limits, twins[i]);
    FOR_EACH_IN_SET (listing, original->pools) {
        const struct pool *pool = listing->pool;
        bool is_within_reach = node_terms_match(pool->topology, model);
        for (uint32_t i = 0; is_within_reach && i < count; i++)
            if (!node_terms_match(pool->topology, twins[i]))
                copy_pool(storage, pool, twins[i]);
    }
}

const struct node **twins_make(struct snapshot *copy, const struct node *model, uint32_t count)
{
    const struct node **twins = ARENA_NEW(&copy->arena, const struct node *, count);
    for (uint32_t number = 0; number < count; number++)
        twins[number] = twin_of(&copy->arena, model, number);
    copy_zones(copy, model, twins, count);
    copy_storage(copy, model, twins, count);
    return twins;
}

/* Storage objects, and the writes and controllers that change them. */
#include "support/storage.h"

#include "support/server.h"

#include "support/drafts.h"

#define GI (INT64_C(1) << 30)

static const struct node_term *place_from(struct arena *arena, const char *text)
{
    return text ? KEEP(arena, INTERN(&(struct node_term){.selector = selector_from(arena, text)}))
                : NULL;
}

static atom id_from(struct arena *arena, const char *claim)
{
    return claim ? KEEP(arena, claim_id("default", claim)) : NULL;
}

static void store_claim(struct cluster *cluster, struct volume_claim claim)
{
    claim.version = server_new_version(cluster);
    SHARED_AUTO const struct volume_claim *shared = SHARE(&claim);
    cluster_apply(cluster, &(struct change){.kind = KIND_CLAIM,
                                            .namespace = claim.namespace,
                                            .name = claim.name,
                                            .uid = claim.uid,
                                            .claim = shared});
}

static void store_volume(struct cluster *cluster, struct volume volume)
{
    volume.version = server_new_version(cluster);
    SHARED_AUTO const struct volume *shared = SHARE(&volume);
    cluster_apply(cluster,
                  &(struct change){.kind = KIND_VOLUME, .name = volume.name, .volume = shared});
}

void cluster_add_class(struct cluster *cluster, const struct class_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    const struct storage_class class = {.name = atom_from(arena, recipe->name),
                                        .provisioner = atom_from(arena, recipe->provisioner),
                                        .driver = atom_from(arena, recipe->provisioner),
                                        .topologies = place_from(arena, recipe->place),
                                        .waits_for_consumer = !recipe->immediate};
    cluster_apply(cluster, &(struct change){.kind = KIND_STORAGE_CLASS,
                                            .name = class.name,
                                            .storage_class = KEEP(arena, SHARE(&class))});
}

void cluster_add_volume(struct cluster *cluster, const struct volume_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    const struct zone_rule zone = {.key = atom_from(arena, "topology.kubernetes.io/zone"),
                                   .values = atoms_from(arena, recipe->zone)};
    const struct volume volume = {
        .name = atom_from(arena, recipe->name),
        .class = atom_from(arena, recipe->class),
        .labels = labels_from(arena, recipe->labels),
        .affinity = place_from(arena, recipe->place),
        .zones = recipe->zone ? KEEP(arena, INTERN(&zone)) : NULL,
        .claim = id_from(arena, recipe->claim),
        .driver = atom_from(arena, recipe->driver),
        .handle = recipe->driver ? atom_from(arena, recipe->name) : NULL,
        .traits = {recipe->size * GI, recipe->access ?: ACCESS_WRITE_ONCE, recipe->block},
        .available = true,
    };
    store_volume(cluster, volume);
}

void cluster_add_claim(struct cluster *cluster, const struct claim_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    const struct change *known = cluster_find(cluster, KIND_CLAIM, recipe->name);
    const struct volume_claim claim = {
        .id = id_from(arena, recipe->name),
        .namespace = atom_from(arena, "default"),
        .name = atom_from(arena, recipe->name),
        .uid = known ? known->uid : server_new_uid(cluster),
        .class = atom_from(arena, recipe->class),
        .selector = selector_from(arena, recipe->selector),
        .volume = atom_from(arena, recipe->volume),
        .selected_node = atom_from(arena, recipe->selected_node),
        .traits = {.bytes = recipe->size * GI, .access = recipe->access ?: ACCESS_WRITE_ONCE},
        .bound = recipe->volume != NULL,
        .deleting = recipe->deleting,
    };
    store_claim(cluster, claim);
}

void cluster_add_disk(struct cluster *cluster, const struct volume_recipe *recipe)
{
    struct volume_recipe volume = *recipe;
    volume.claim = recipe->name;
    cluster_add_volume(cluster, &volume);
    ADD_CLAIM(cluster, recipe->name, NULL, 0, .volume = recipe->name, .access = recipe->access);
}

void cluster_add_storage_capacity(struct cluster *cluster, const char *name, const char *class,
                                  const char *place, int64_t size)
{
    struct arena *arena = &cluster->arena;
    const struct metered_driver driver = {
        .name = cluster_find(cluster, KIND_STORAGE_CLASS, class)->storage_class->provisioner};
    cluster_apply(cluster, &(struct change){.kind = KIND_DRIVER,
                                            .name = driver.name,
                                            .driver = KEEP(arena, SHARE(&driver))});
    const struct storage_capacity storage_capacity = {.uid = atom_from(arena, name),
                                                      .class = atom_from(arena, class),
                                                      .topology = place_from(arena, place),
                                                      .bytes = size * GI,
                                                      .largest_volume = size * GI};
    cluster_apply(cluster,
                  &(struct change){.kind = KIND_STORAGE_CAPACITY,
                                   .name = storage_capacity.uid,
                                   .uid = storage_capacity.uid,
                                   .storage_capacity = KEEP(arena, SHARE(&storage_capacity))});
}

void cluster_limit_attachments(struct cluster *cluster, const char *node, const char *limits)
{
    struct arena *arena = &cluster->arena;
    const struct attach_limits object = {.node = atom_from(arena, node),
                                         .limits = resources_from(arena, limits)};
    cluster_apply(cluster, &(struct change){.kind = KIND_ATTACH_LIMITS,
                                            .name = object.node,
                                            .attach_limits = KEEP(arena, SHARE(&object))});
}

const struct task *mounting(struct cluster *cluster, const char *claims)
{
    struct arena *arena = &cluster->arena;
    VECTOR(struct mount) mounts = {0};
    FOR_EACH (claim, atoms_from(arena, claims))
        PUSH(arena, mounts, (struct mount){.id = id_from(arena, *claim), .claim = *claim});
    return TASK_WITH(arena, ties, .mounts = KEEP(arena, INTERN_LIST(mounts.items, mounts.count)));
}

const struct volume_claim *cluster_claim(const struct cluster *cluster, const char *name)
{
    const struct change *known = cluster_find(cluster, KIND_CLAIM, name);
    ASSERT(known);
    return known->claim;
}

/* A volume is provisioned in the zone of its claim's node. */
static void run_controllers(struct cluster *cluster,
                            const struct appointment *appointment G_GNUC_UNUSED)
{
    for (GTreeNode *at = g_tree_node_first(cluster->server->objects); at;
         at = g_tree_node_next(at)) {
        const struct change *change = g_tree_node_value(at);
        const struct volume_claim *claim = change->kind == KIND_CLAIM ? change->claim : NULL;
        if (!claim || !claim->selected_node || cluster_find(cluster, KIND_VOLUME, claim->name))
            continue;
        const struct change *node = cluster_find(cluster, KIND_NODE, claim->selected_node);
        if (!node)
            continue;
        atom zone = labels_get(node->node->labels, atom_from(&cluster->arena, "zone"));
        g_autofree char *place = g_strconcat("zone=", zone, NULL);
        ADD_VOLUME(
            cluster, claim->name, claim->class, claim->traits.bytes / GI, .place = place,
            .claim = claim->name, .access = claim->traits.access,
            .driver =
                cluster_find(cluster, KIND_STORAGE_CLASS, claim->class)->storage_class->driver);
    }
    cluster_bind_claims(cluster);
}

enum outcome storage_serve(struct cluster *cluster, const struct assumed_volume *assumed)
{
    if (cluster->binds_claims)
        server_schedule(cluster, (struct appointment){.at = cluster->now + server_delay(cluster),
                                                      .keep = run_controllers});
    if (assumed->volume) {
        const struct change *known = cluster_find(cluster, KIND_VOLUME, assumed->volume->name);
        if (!known || known->volume->version != assumed->volume->version)
            return OUTCOME_STALE;
        struct volume volume = *known->volume;
        volume.claim = assumed->claim->id;
        volume.claim_uid = assumed->claim->uid;
        store_volume(cluster, volume);
        return OUTCOME_DONE;
    }
    const struct change *known = cluster_find(cluster, KIND_CLAIM, assumed->claim->name);
    if (!known || known->claim->version != assumed->claim->version)
        return OUTCOME_STALE;
    struct volume_claim claim = *known->claim;
    claim.selected_node = assumed->node;
    store_claim(cluster, claim);
    return OUTCOME_DONE;
}

void cluster_bind_claims(struct cluster *cluster)
{
    VECTOR(const struct volume *) reserved = {0};
    for (GTreeNode *at = g_tree_node_first(cluster->server->objects); at;
         at = g_tree_node_next(at)) {
        const struct change *change = g_tree_node_value(at);
        if (change->kind == KIND_VOLUME && change->volume->claim)
            PUSH(&cluster->arena, reserved, change->volume);
    }
    FOR_EACH_IN_VECTOR (volume, reserved) {
        struct volume_claim claim = *cluster_claim(cluster, strchr((*volume)->claim, '/') + 1);
        if (claim.bound)
            continue;
        claim.volume = (*volume)->name;
        claim.bound = true;
        store_claim(cluster, claim);
    }
}

void cluster_provision(struct cluster *cluster, const char *claim, const char *place)
{
    const struct volume_claim *known = cluster_claim(cluster, claim);
    ASSERT(known->selected_node);
    ADD_VOLUME(cluster, claim, known->class, known->traits.bytes / GI, .place = place,
               .claim = claim);
    cluster_bind_claims(cluster);
}

void cluster_unselect_node(struct cluster *cluster, const char *claim)
{
    struct volume_claim edited = *cluster_claim(cluster, claim);
    edited.selected_node = NULL;
    store_claim(cluster, edited);
}

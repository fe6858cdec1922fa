/* What the claims of a pod are bound to, or could be. */
#include "allocators/volumes/binder.h"

#define NO_VOLUME "node(s) didn't find available persistent volumes to bind"
#define NO_SPACE "node(s) did not have enough free storage"

static const struct reason *unbound_problem(const struct storage *storage,
                                            const struct volume_claim *claim)
{
    const struct storage_class *class = listing_of(storage->classes, claim->class)->class;
    if (claim->volume || (class ? !class->waits_for_consumer : !claim->class))
        return REASON(REASON_PVC_IMMEDIATE, .name = claim->name);
    if (!class)
        return REASON(REASON_PVC_WITHOUT_CLASS, .name = claim->name, .text = claim->class);
    return NULL;
}

static const struct reason *mount_problem(const struct storage *storage, const struct task *task,
                                          const struct mount *mount)
{
    const struct volume_claim *claim = listing_of(storage->claims, mount->id)->claim;
    if (!claim)
        return REASON(mount->ephemeral ? REASON_PVC_NOT_CREATED : REASON_PVC_NOT_FOUND,
                      .name = mount->claim);
    if (claim->deleting || claim->lost)
        return REASON(claim->deleting ? REASON_PVC_DELETING : REASON_PVC_LOST,
                      .name = mount->claim);
    if (mount->ephemeral && claim->controller != task->uid)
        return REASON(REASON_PVC_NOT_OWNED, .name = mount->claim);
    if (!claim->bound)
        return unbound_problem(storage, claim);
    if (!listing_of(storage->volumes, claim->volume)->volume)
        return REASON(REASON_PVC_WITHOUT_VOLUME, .name = claim->name, .text = claim->volume);
    return NULL;
}

const struct reason *mounts_problem(const struct storage *storage, const struct task *task)
{
    const struct reason *problem = NULL;
    FOR_EACH (mount, task->ties->mounts)
        if (!problem && mount->claim)
            problem = mount_problem(storage, task, mount);
    return problem;
}

bool mounts_constrain(const struct storage *storage, const struct task *task)
{
    FOR_EACH (mount, task->ties->mounts) {
        const struct volume_claim *claim =
            mount->claim ? listing_of(storage->claims, mount->id)->claim : NULL;
        if (!claim || !claim->bound || (claim->traits.access & ACCESS_WRITE_ONCE_POD))
            return true;
        const struct volume *volume = listing_of(storage->volumes, claim->volume)->volume;
        if (!volume || volume->affinity || volume->zones ||
            resources_find(storage->limited_drivers, volume->driver))
            return true;
    }
    return false;
}

static bool has_zone_labels(const struct node *node)
{
    static const char *const keys[] = {
        "topology.kubernetes.io/zone", "topology.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region", NULL};
    FOR_EACH (label, node->labels)
        if (g_strv_contains(keys, label->key))
            return true;
    return false;
}

const char *volume_refusal(const struct volume *volume, const struct node *node)
{
    if (volume->affinity && !node_terms_match(volume->affinity, node))
        return "node(s) didn't match PersistentVolume's node affinity";
    FOR_EACH (rule, volume->zones) {
        atom value =
            labels_get(node->labels, rule->key) ?: labels_get(node->labels, rule->fallback_key);
        if (!atom_list_contains(rule->values, value) && has_zone_labels(node))
            return "node(s) had no available volume zone";
    }
    return NULL;
}

/* One pod's claims on one node, and the volumes assumed for them so far. */
struct search {
    const struct storage *storage;
    const struct node *node;
    struct assumed_volume *assumed_volumes;
    size_t count;
};

static bool could_hold(const struct volume *volume, const struct volume_claim *claim)
{
    return volume->class == claim->class && volume->attributes_class == claim->attributes_class &&
           volume->traits.bytes >= claim->traits.bytes &&
           volume->traits.block == claim->traits.block && !volume->deleting;
}

static const struct volume *reserved_volume(const struct storage *storage,
                                            const struct volume_claim *claim)
{
    for (const struct listing *at = NULL;
         (at = listing_next(storage->reserved_volumes, claim->id, at));)
        if (volume_is_reserved_for(at->volume, claim) && could_hold(at->volume, claim))
            return at->volume;
    return NULL;
}

static bool suits(const struct search *search, const struct volume *volume,
                  const struct volume_claim *claim)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->assumed_volumes[i].volume == volume)
            return false;
    return could_hold(volume, claim) && (claim->traits.access & ~volume->traits.access) == 0 &&
           (!claim->selector || selector_matches(claim->selector, volume->labels, NULL)) &&
           !volume_refusal(volume, search->node);
}

/* Smallest, then first by name. */
static bool precedes(const struct listing *a, const struct listing *b)
{
    return !b || (COMPARE(a->bytes, b->bytes) ?: atom_compare(a->name, b->name)) < 0;
}

static const struct volume *smallest_free_volume(const struct search *search,
                                                 const struct volume_claim *claim)
{
    const struct listing *best = NULL;
    struct listing end_of_site;
    for (const struct listing *at = NULL;
         (at = listing_next_near(search->storage->free_volumes, claim->class, search->node, at));) {
        if (!suits(search, at->volume, claim))
            continue;
        best = precedes(at, best) ? at : best;
        if (at->bytes < INT64_MAX) {
            end_of_site = *at;
            end_of_site.bytes = INT64_MAX;
            at = &end_of_site;
        }
    }
    return best ? best->volume : NULL;
}

static bool storage_capacity_has_room(const struct search *search,
                                      const struct storage_capacity *storage_capacity,
                                      int64_t bytes)
{
    total beside = 0;
    for (size_t i = 0; i < search->count; i++) {
        const struct assumed_volume *assumed_volume = &search->assumed_volumes[i];
        if (assumed_volume->storage_capacity == storage_capacity->uid &&
            !listing_of(search->storage->assumed_volumes, assumed_volume->claim->id)
                 ->assumed_volume)
            beside += assumed_volume->claim->traits.bytes;
    }
    return storage_can_provision(search->storage, storage_capacity, bytes, beside);
}

static const struct storage_capacity *find_storage_capacity(const struct search *search,
                                                            const struct volume_claim *claim,
                                                            bool needs_room)
{
    const struct listing *best = NULL;
    for (const struct listing *at = NULL;
         (at = listing_next_near(search->storage->class_storage_capacities, claim->class,
                                 search->node, at));)
        if (precedes(at, best) && node_terms_match(at->storage_capacity->topology, search->node) &&
            (!needs_room ||
             storage_capacity_has_room(search, at->storage_capacity, claim->traits.bytes)))
            best = at;
    return best ? best->storage_capacity : NULL;
}

const struct storage_capacity *claim_storage_capacity(const struct storage *storage,
                                                      const struct volume_claim *claim,
                                                      const struct node *node)
{
    const struct search search = {.storage = storage, .node = node};
    return find_storage_capacity(&search, claim, true)
               ?: find_storage_capacity(&search, claim, false);
}

static bool provisions_for(const struct storage_class *class, const struct node *node)
{
    return class && class->provisioner &&
           (!class->topologies || node_terms_match(class->topologies, node));
}

static const char *provision(const struct search *search, struct assumed_volume *assumed_volume)
{
    const struct storage *storage = search->storage;
    const struct storage_class *class =
        listing_of(storage->classes, assumed_volume->claim->class)->class;
    if (!provisions_for(class, search->node))
        return NO_VOLUME;
    assumed_volume->node = search->node->name;
    if (!listing_of(storage->drivers, class->provisioner)->driver)
        return NULL;
    const struct storage_capacity *storage_capacity =
        find_storage_capacity(search, assumed_volume->claim, true);
    assumed_volume->storage_capacity = storage_capacity ? storage_capacity->uid : NULL;
    return storage_capacity ? NULL : NO_SPACE;
}

/* kube-scheduler would keep every user of a claim on the node that it is provisioned for, so a gang
 * that shares one could never be placed. The cache checks each node against the volume it gets. */
static const char *follow(const struct search *search, const struct assumed_volume *assumed_volume)
{
    const struct volume_claim *claim = assumed_volume->claim;
    if (assumed_volume->volume)
        return volume_refusal(assumed_volume->volume, search->node) ? NO_VOLUME : NULL;
    bool may_stray = assumed_volume->node == search->node->name ||
                     (claim->traits.access & (ACCESS_READ_MANY | ACCESS_WRITE_MANY));
    const struct storage_class *class = listing_of(search->storage->classes, claim->class)->class;
    return may_stray && provisions_for(class, search->node) ? NULL : NO_VOLUME;
}

static const char *choose_for(const struct search *search, struct assumed_volume *assumed_volume)
{
    const struct volume_claim *claim = assumed_volume->claim;
    const struct assumed_volume *existing =
        listing_of(search->storage->assumed_volumes, claim->id)->assumed_volume;
    if (existing)
        *assumed_volume = *existing;
    else if (claim->selected_node)
        assumed_volume->node = claim->selected_node;
    else
        assumed_volume->volume = reserved_volume(search->storage, claim);
    if (assumed_volume->volume || assumed_volume->node)
        return follow(search, assumed_volume);
    assumed_volume->volume = smallest_free_volume(search, claim);
    return assumed_volume->volume ? NULL : provision(search, assumed_volume);
}

static int by_size(const void *left, const void *right)
{
    const struct volume_claim *a = ((const struct assumed_volume *)left)->claim;
    const struct volume_claim *b = ((const struct assumed_volume *)right)->claim;
    return COMPARE(a->traits.bytes, b->traits.bytes) ?: atom_compare(a->name, b->name);
}

const char *mounts_choose(const struct storage *storage, const struct task *task,
                          const struct node *node, const struct assumed_volume **assumed_volumes)
{
    g_autofree struct assumed_volume *unbound = NULL;
    size_t count = 0;
    FOR_EACH (mount, task->ties->mounts) {
        if (!mount->claim)
            continue;
        const struct volume_claim *claim = listing_of(storage->claims, mount->id)->claim;
        if (claim && !claim->bound) {
            unbound = unbound ?: g_new(struct assumed_volume, list_length(task->ties->mounts));
            unbound[count++] = (struct assumed_volume){.claim = claim};
            continue;
        }
        const struct volume *volume =
            claim ? listing_of(storage->volumes, claim->volume)->volume : NULL;
        const char *refusal = volume ? volume_refusal(volume, node) : NO_VOLUME;
        if (refusal)
            return refusal;
    }

    if (count > 1)
        qsort(unbound, count, sizeof *unbound, by_size);
    struct search search = {.storage = storage, .node = node, .assumed_volumes = unbound};
    for (; search.count < count; search.count++) {
        const char *refusal = choose_for(&search, &unbound[search.count]);
        if (refusal)
            return refusal;
    }
    if (assumed_volumes)
        *assumed_volumes = SHARE_LIST(unbound, count);
    return NULL;
}

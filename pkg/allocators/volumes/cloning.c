/* Copies a node's CSINode and CSIStorageCapacities. */
#include "allocators/volumes/cloning.h"

#include "base/arena.h"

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
static void copy_storage_capacity(struct storage *storage, const struct storage_capacity *original,
                                  const struct node *twin)
{
    ARENA_AUTO struct arena arena = {0};
    struct storage_capacity storage_capacity = *original;
    storage_capacity.uid = KEEP(&arena, atom_printf("%s/%s", original->uid, twin->name));
    storage_capacity.topology = reach_of(&arena, twin);
    storage_set_storage_capacity(storage, storage_capacity.uid,
                                 KEEP(&arena, SHARE(&storage_capacity)));
}

void storage_clone_node(struct storage *storage, const struct node *model, const struct node *twin)
{
    const struct attach_limits *original = listing_of(storage->limits, model->name)->limits;
    SHARED_AUTO const struct attach_limits *limits =
        original ? SHARE(&(struct attach_limits){.node = twin->name, .limits = original->limits})
                 : NULL;
    storage_set_limits(storage, twin->name, limits);

    struct listing_set storage_capacities = {.root = REF(storage->storage_capacities.root)};
    FOR_EACH_IN_SET (listing, storage_capacities)
        if (node_terms_match(listing->storage_capacity->topology, model) &&
            !node_terms_match(listing->storage_capacity->topology, twin))
            copy_storage_capacity(storage, listing->storage_capacity, twin);
    SET_CLEAR(storage_capacities);
}

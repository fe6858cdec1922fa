/* Keeps the indexes of storage.
 *
 * A cluster with local disks has a volume or a CSIStorageCapacity for every node. Those are filed
 * under a label that their nodes must have, so that a node's candidates are found without reading
 * the others. */
#include "allocators/volumes/storage.h"

static int by_address(atom a, atom b)
{
    return COMPARE((uintptr_t)a, (uintptr_t)b);
}

int listing_compare(const struct listing *a, const struct listing *b)
{
    int order = by_address(a->key, b->key) ?: by_address(a->site_key, b->site_key);
    order = order ?: by_address(a->site_value, b->site_value);
    return order ?: COMPARE(a->bytes, b->bytes) ?: atom_compare(a->name, b->name);
}

const struct listing *listing_of(struct listing_set index, atom key)
{
    static const struct listing absent;
    return listing_set_find(index, &(struct listing){.key = key}) ?: &absent;
}

const struct listing *listing_next(struct listing_set index, atom key, const struct listing *last)
{
    const struct listing *next =
        listing_set_seek(index, last ?: &(struct listing){.key = key}, last != NULL);
    return next && next->key == key ? next : NULL;
}

const struct listing *listing_next_near(struct listing_set index, atom key, const struct node *node,
                                        const struct listing *last)
{
    const struct listing *next = listing_next(index, key, last);
    while (next) {
        atom value = labels_get(node->labels, next->site_key);
        if (value == next->site_value)
            break;
        /* On to the node's own site, or past every site of this label. */
        bool is_ahead = by_address(value, next->site_value) > 0;
        const struct listing probe = {.key = key,
                                      .site_key = next->site_key,
                                      .site_value = is_ahead ? value : (atom)UINTPTR_MAX};
        next = listing_next(index, key, &probe);
    }
    return next;
}

static void edit(struct listing_set *index, struct listing listing, bool present)
{
    if (present) {
        SHARED_AUTO const struct listing *shared = SHARE(&listing);
        listing_set_put(index, shared);
    } else {
        listing_set_remove(index, &listing);
    }
}

static struct listing sited(struct listing listing, const struct node_term *terms)
{
    if (list_length(terms) != 1 || !terms->selector)
        return listing;
    FOR_EACH (requirement, terms->selector->requirements)
        if (requirement_is_equality(requirement)) {
            listing.site_key = requirement->key;
            listing.site_value = requirement->values[0];
        }
    return listing;
}

static void index_volume(struct storage *storage, const struct volume *volume, bool present)
{
    struct listing listing = {.key = volume->claim ?: volume->class,
                              .name = volume->name,
                              .volume = volume,
                              .bytes = volume->traits.bytes};
    if (volume->claim)
        edit(&storage->reserved_volumes, listing, present);
    else if (volume_is_free(volume))
        edit(&storage->free_volumes, sited(listing, volume->affinity), present);
}

void storage_set_volume(struct storage *storage, atom name, const struct volume *volume)
{
    const struct volume *old = listing_of(storage->volumes, name)->volume;
    if (old)
        index_volume(storage, old, false);
    if (volume)
        index_volume(storage, volume, true);
    edit(&storage->volumes, (struct listing){.key = name, .volume = volume}, volume != NULL);
}

void storage_set_claim(struct storage *storage, atom id, const struct volume_claim *claim)
{
    edit(&storage->claims, (struct listing){.key = id, .claim = claim}, claim != NULL);
}

void storage_set_class(struct storage *storage, atom name, const struct storage_class *class)
{
    edit(&storage->classes, (struct listing){.key = name, .class = class}, class != NULL);
}

void storage_set_driver(struct storage *storage, atom name, const struct metered_driver *driver)
{
    edit(&storage->drivers, (struct listing){.key = name, .driver = driver}, driver != NULL);
}

static void count_limits(struct storage *storage, const struct attach_limits *limits, int sign)
{
    FOR_EACH (limit, limits ? limits->limits : NULL) {
        SHARED_AUTO const struct amount *one =
            SHARE(&(struct amount){.name = limit->name, .value = 1});
        resources_add(&storage->limited_drivers, one, sign);
    }
}

void storage_set_limits(struct storage *storage, atom node, const struct attach_limits *limits)
{
    count_limits(storage, listing_of(storage->limits, node)->limits, -1);
    count_limits(storage, limits, 1);
    edit(&storage->limits, (struct listing){.key = node, .limits = limits}, limits != NULL);
}

static void index_attachment(struct storage *storage, const struct attachment *attachment,
                             bool present)
{
    if (attachment)
        edit(&storage->node_attachments,
             (struct listing){
                 .key = attachment->node, .name = attachment->name, .attachment = attachment},
             present);
}

void storage_set_attachment(struct storage *storage, atom name, const struct attachment *attachment)
{
    index_attachment(storage, listing_of(storage->attachments, name)->attachment, false);
    index_attachment(storage, attachment, true);
    edit(&storage->attachments, (struct listing){.key = name, .attachment = attachment},
         attachment != NULL);
}

static void index_storage_capacity(struct storage *storage,
                                   const struct storage_capacity *storage_capacity, bool present)
{
    if (storage_capacity)
        edit(&storage->class_storage_capacities,
             sited((struct listing){.key = storage_capacity->class,
                                    .name = storage_capacity->uid,
                                    .storage_capacity = storage_capacity},
                   storage_capacity->topology),
             present);
}

void storage_set_storage_capacity(struct storage *storage, atom uid,
                                  const struct storage_capacity *storage_capacity)
{
    index_storage_capacity(storage, listing_of(storage->storage_capacities, uid)->storage_capacity,
                           false);
    index_storage_capacity(storage, storage_capacity, true);
    edit(&storage->storage_capacities,
         (struct listing){.key = uid, .storage_capacity = storage_capacity},
         storage_capacity != NULL);
}

static void set_aside(struct storage *storage, const struct assumed_volume *assumed_volume,
                      int sign)
{
    const struct volume *volume =
        assumed_volume->volume ? listing_of(storage->volumes, assumed_volume->volume->name)->volume
                               : NULL;
    if (volume && volume_is_free(volume))
        index_volume(storage, volume, sign < 0);
    if (!assumed_volume->storage_capacity)
        return;
    total drawn = listing_of(storage->draws, assumed_volume->storage_capacity)->count +
                  (total)sign * assumed_volume->claim->traits.bytes;
    edit(&storage->draws, (struct listing){.key = assumed_volume->storage_capacity, .count = drawn},
         drawn > 0);
}

void storage_book(struct storage *storage, const struct assumed_volume *assumed_volume, int sign)
{
    const struct listing *known = listing_of(storage->assumed_volumes, assumed_volume->claim->id);
    SHARED_AUTO const struct assumed_volume *existing =
        REF(known->assumed_volume) ?: SHARE(assumed_volume);
    total count = known->count + sign;
    if (known->count == 0 || count == 0)
        set_aside(storage, existing, sign);
    edit(&storage->assumed_volumes,
         (struct listing){.key = existing->claim->id, .assumed_volume = existing, .count = count},
         count > 0);
}

bool storage_can_provision(const struct storage *storage,
                           const struct storage_capacity *storage_capacity, int64_t bytes,
                           total beside)
{
    total drawn = listing_of(storage->draws, storage_capacity->uid)->count + beside;
    /* With thin provisioning, one volume may be larger than the whole capacity. */
    return bytes <= storage_capacity->largest_volume &&
           (drawn == 0 || drawn + bytes <= storage_capacity->bytes);
}

enum choice_state storage_judge(const struct storage *storage,
                                const struct assumed_volume *assumed_volume)
{
    const struct volume_claim *claim =
        listing_of(storage->claims, assumed_volume->claim->id)->claim;
    if (!claim || claim->uid != assumed_volume->claim->uid)
        return CHOICE_BROKEN;
    if (claim->volume || (assumed_volume->node && claim->selected_node == assumed_volume->node))
        return CHOICE_SHOWN;
    if (claim->selected_node)
        return CHOICE_BROKEN;
    if (assumed_volume->node)
        return CHOICE_OPEN;
    const struct volume *volume =
        listing_of(storage->volumes, assumed_volume->volume->name)->volume;
    if (volume && volume_is_reserved_for(volume, claim))
        return CHOICE_SHOWN;
    return volume && volume_is_free(volume) ? CHOICE_OPEN : CHOICE_BROKEN;
}

static atom volume_name(const struct assumed_volume *assumed_volume)
{
    return assumed_volume->volume ? assumed_volume->volume->name : NULL;
}

static bool is_on_offer(const struct storage *storage, const struct volume *volume)
{
    const struct listing listing = {
        .key = volume->class, .name = volume->name, .bytes = volume->traits.bytes};
    const struct listing probe = sited(listing, volume->affinity);
    return listing_set_find(storage->free_volumes, &probe) != NULL;
}

bool storage_can_keep(const struct storage *storage, const struct assumed_volume *assumed_volume)
{
    enum choice_state state = storage_judge(storage, assumed_volume);
    const struct assumed_volume *existing =
        listing_of(storage->assumed_volumes, assumed_volume->claim->id)->assumed_volume;
    if (state != CHOICE_OPEN)
        return state == CHOICE_SHOWN;
    if (existing)
        return existing->node == assumed_volume->node &&
               volume_name(existing) == volume_name(assumed_volume);
    if (assumed_volume->volume)
        return is_on_offer(storage, assumed_volume->volume);
    const struct storage_capacity *storage_capacity =
        listing_of(storage->storage_capacities, assumed_volume->storage_capacity)->storage_capacity;
    return !assumed_volume->storage_capacity ||
           (storage_capacity && storage_can_provision(storage, storage_capacity,
                                                      assumed_volume->claim->traits.bytes, 0));
}

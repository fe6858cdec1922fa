/* Begins and ends the draws on storage capacity. */
#include "allocators/volumes/provisioning.h"

#include "allocators/volumes/binder.h"

/* How often a provisioner refreshes its CSIStorageCapacities. */
#define STORAGE_CAPACITY_LAG MINUTE

void provisions_observe_claim(struct provision_set *provisions, const struct volume_claim *old,
                              const struct volume_claim *claim, millis now)
{
    if (!claim || !claim->selected_node || claim->deleting) {
        if (old)
            provision_set_remove(provisions, &(struct provision){.claim = old});
    } else if (!claim->bound || (old && !old->bound)) {
        SHARED_AUTO const struct provision *provision = SHARE(&(struct provision){
            .claim = claim, .lapses = claim->bound ? now + STORAGE_CAPACITY_LAG : NEVER});
        provision_set_put(provisions, provision);
    }
}

static bool is_shown_by(const struct storage_capacity *storage_capacity, const struct state *state,
                        const struct volume_claim *claim)
{
    const struct node *node = state_find_node(state, claim->selected_node);
    return claim->bound && claim->class == storage_capacity->class && node &&
           node_terms_match(storage_capacity->topology, node);
}

void provisions_end(struct provision_set *provisions, const struct state *state,
                    const struct storage_capacity *storage_capacity)
{
    struct provision_set all = {.root = REF(provisions->root)};
    FOR_EACH_IN_SET (provision, all)
        if (provision->lapses <= state->now ||
            (storage_capacity && is_shown_by(storage_capacity, state, provision->claim)))
            provision_set_remove(provisions, provision);
    SET_CLEAR(all);
}

void provisions_book(struct provision_set provisions, struct state *state, struct storage *storage)
{
    FOR_EACH_IN_SET (provision, provisions) {
        const struct volume_claim *claim = provision->claim;
        const struct node *node = state_find_node(state, claim->selected_node);
        const struct storage_capacity *storage_capacity =
            node ? claim_storage_capacity(storage, claim, node) : NULL;
        if (!storage_capacity || provision->lapses <= state->now)
            continue;
        storage_book(storage,
                     &(struct assumed_volume){.claim = claim,
                                              .node = claim->selected_node,
                                              .storage_capacity = storage_capacity->uid},
                     1);
        state->changes_at = MIN(state->changes_at, provision->lapses);
    }
}

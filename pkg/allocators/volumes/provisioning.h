/* Claims whose volumes are being provisioned, whoever chose their nodes.
 *
 * Such a claim draws on a CSIStorageCapacity, which shows that only some time after the claim is
 * bound. The draw is counted here until that object next changes or must have been refreshed, or
 * the same bytes would be given out twice. */
#pragma once

#include "allocators/volumes/storage.h"
#include "state/state.h"

struct provision {
    const struct volume_claim *claim;
    PLAIN_DATA;
    millis lapses;
};

static inline int provision_compare(const struct provision *a, const struct provision *b)
{
    return atom_compare(a->claim->id, b->claim->id);
}

DEFINE_SET(provision_set, struct provision, provision_compare);

/* `old` and `claim` may each be NULL. */
void provisions_observe_claim(struct provision_set *provisions, const struct volume_claim *old,
                              const struct volume_claim *claim, millis now);

/* Ends the draws that have lapsed, and with `storage_capacity`, those that it now shows. */
void provisions_end(struct provision_set *provisions, const struct state *state,
                    const struct storage_capacity *storage_capacity);

/* Books the draws in a snapshot's storage, and notes in its state when the first will lapse. */
void provisions_book(struct provision_set provisions, struct state *state, struct storage *storage);

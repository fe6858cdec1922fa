/* Keeps the controllers of our pods, and hands down what they declare.
 *
 * Watches keep no order between kinds, so a pod can be seen before its controller. Taken alone it
 * might be part of a gang, so it waits until the controller is seen, or is known not to exist.
 */
#pragma once

#include "store/outbox.h"
#include "store/transaction.h"

/* With the first two fields set, it is empty and ready. */
struct owner_store {
    const struct transaction *transaction;
    struct outbox *outbox;
    struct owner_set set;
};

/* What is found is borrowed, and NULL if there is none. A draft ends in one owners_store(). */
const struct owner_info *owners_find(const struct owner_store *owners, atom uid);
struct owner_info *owners_draft(const struct owner_store *owners, atom uid);
void owners_store(struct owner_store *owners, struct owner_info *draft);

/* `owner` is NULL if it is gone. True if its pods now inherit something else. */
bool owners_set(struct owner_store *owners, atom uid, const struct owner *owner);

void owners_hand_down(const struct owner_store *owners, struct task *draft);
void owners_replace_task(struct owner_store *owners, const struct task *old,
                         const struct task *task);

/* Whether it has been neither seen nor found missing. Accepts NULL. */
bool owners_is_awaited(const struct owner_store *owners, const struct owner_info *info);

/* Once the first lists are in: asks after every controller that they did not show. */
void owners_search_for_missing(struct owner_store *owners);

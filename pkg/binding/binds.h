/* A pod's way from a decision to its node: it is assumed, its bind is ordered, and the bind is sent
 * again until the outcome is known. The pending usage has an entry for it all that time. */
#pragma once

#include "store/tasks.h"

struct binds {
    struct transaction *transaction;
    struct task_store *tasks;
    struct outbox *outbox;
};

/* Takes over a draft of the task, which has its node. It orders nothing. */
void binds_assume(struct binds *binds, struct task *draft, uint64_t session);

/* Does nothing unless the task is still assumed. */
void binds_order(struct binds *binds, atom uid);

/* Takes an assumed task off its node. With a `refusal`, it backs off for at least `least`. */
void binds_unassume(struct binds *binds, atom uid, const struct reason *refusal, millis least);

void binds_end(struct binds *binds, const struct task *task, enum order_result result,
               const char *message);
void binds_resend_due(struct binds *binds);
bool binds_are_in_doubt(const struct binds *binds);

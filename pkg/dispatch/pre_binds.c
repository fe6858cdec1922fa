/* Writes the volume or node that was chosen for a claim, before any bind of its gang.
 * binding/pre_bind.c decides whether it is sent again. */
#include "dispatch/pre_binds.h"

static void send_claim(struct write *write)
{
    struct binder *binder = write->queue->writers.binder;
    binder->bind_claim(binder, write, write->claim_order->choice);
}

static void describe_claim(const struct write *write, struct attempt *attempt)
{
    attempt->task = write->claim_order->task;
    attempt->detail = write->claim_order->choice->name;
}

static void end_claim(struct write *write)
{
    /* After a conflict, the watch will show whether the choice still stands. */
    enum order_result result = write->outcome == OUTCOME_DONE      ? ORDER_ACCEPTED
                               : write->outcome == OUTCOME_REFUSED ? ORDER_REFUSED
                                                                   : ORDER_IN_DOUBT;
    cache_end_claim_order(write->queue->cache, write->claim_order, result, write->message);
}

static const struct write_type claim_type = {.kind = WRITE_CLAIM,
                                             .rank = RANK_ORDER,
                                             .send = send_claim,
                                             .describe = describe_claim,
                                             .end = end_claim};

void pre_bind_writes_add(struct write_queue *queue, const struct claim_order *order)
{
    write_queue_add(queue, (struct write){.type = &claim_type, .claim_order = REF(order)},
                    PLACE_LAST);
}

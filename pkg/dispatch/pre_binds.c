/* Writes what was promised to a claim, which comes before any bind of its gang. The cache's gate
 * decides whether it is sent again. */
#include "dispatch/state.h"

static void send_claim(struct dispatch *dispatch, struct write *write)
{
    struct binder *binder = dispatch->writers.binder;
    binder->bind_claim(binder, write, write->claim_order->promise);
}

static void describe_claim(const struct write *write, struct attempt *attempt)
{
    attempt->task = write->claim_order->task;
    attempt->detail = write->claim_order->promise->claim->name;
}

static void end_claim(struct dispatch *dispatch, struct write *write)
{
    /* After a conflict, the watch will show whether the promise still stands. */
    enum order_result result = write->outcome == OUTCOME_DONE      ? ORDER_ACCEPTED
                               : write->outcome == OUTCOME_REFUSED ? ORDER_REFUSED
                                                                   : ORDER_IN_DOUBT;
    cache_end_claim_order(dispatch->cache, write->claim_order, result, write->message);
}

static const struct write_type claim_type = {.kind = WRITE_CLAIM,
                                             .rank = RANK_ORDER,
                                             .send = send_claim,
                                             .describe = describe_claim,
                                             .end = end_claim};

void claims_queue(struct dispatch *dispatch, const struct claim_order *order)
{
    write_queue(dispatch, (struct write){.type = &claim_type, .claim_order = REF(order)},
                PLACE_LAST);
}

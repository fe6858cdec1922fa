/* Shifts the nodes' room, and charges the holder's queues. */
#include "framework/timeline.h"

#include "framework/usable.h"

struct withholding *withholding_new(struct session *session, struct gang *holder,
                                    struct account *scope, struct forecast forecast)
{
    struct arena *arena = &session->arena;
    size_t cells = forecast.stakes.count * session->nodes->column_count;
    struct withholding *withholding = ARENA_NEW(arena, struct withholding, 1);
    *withholding = (struct withholding){.holder = holder,
                                        .scope = scope,
                                        .forecast = forecast,
                                        .withheld = ARENA_NEW(arena, int64_t, cells),
                                        .left = ARENA_NEW(arena, int64_t, cells)};
    if (!scope->parent)
        withholding->nodes = ARENA_NEW(arena, bool, session->nodes->node_count);
    for (size_t i = 0; withholding->nodes && i < forecast.stakes.count; i++)
        withholding->nodes[forecast.stakes.items[i].node] = true;
    return withholding;
}

static void charge(struct session *session, struct withholding *withholding, int sign)
{
    const struct gang *holder = withholding->holder;
    for (struct account *account = holder->account; account != withholding->scope->parent;
         account = account->parent)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            account->reserved[column] += sign * holder->asked.amounts[column];
    withholding->is_in_force = sign > 0;
    if (withholding->nodes)
        session->reserved = sign > 0 ? withholding->nodes : NULL;
}

void withholding_enforce(struct session *session, struct withholding *withholding)
{
    if (!withholding->holder || withholding->is_in_force)
        return;
    size_t at = 0;
    FOR_EACH_IN_VECTOR (stake, withholding->forecast.stakes)
        for (uint32_t column = 0; column < session->nodes->column_count; column++, at++) {
            int64_t room = session_room(session, VIEW_FUTURE, column, stake->node);
            withholding->withheld[at] = MAX(room - stake->spare[column], 0);
            withholding->left[at] = room - withholding->withheld[at];
            statement_shift_room(session, stake->node, column, -withholding->withheld[at]);
        }
    charge(session, withholding, 1);
}

void withholding_lift(struct session *session, struct withholding *withholding)
{
    if (!withholding->is_in_force)
        return;
    size_t at = 0;
    FOR_EACH_IN_VECTOR (stake, withholding->forecast.stakes)
        for (uint32_t column = 0; column < session->nodes->column_count; column++, at++) {
            int64_t room = session_room(session, VIEW_FUTURE, column, stake->node);
            stake->spare[column] -= MAX(withholding->left[at] - room, 0); /* taken meanwhile */
            statement_shift_room(session, stake->node, column, withholding->withheld[at]);
        }
    charge(session, withholding, -1);
}

static total idleness_in(struct session *session, const struct withholding *withholding,
                         uint32_t column)
{
    const struct account *scope = withholding->scope;
    const struct share_request *asked = &withholding->holder->asked;
    if (scope->parent) {
        total limit = account_limit(scope, column);
        total left = MIN(limit - scope->used[VIEW_FUTURE][column], asked->amounts[column]);
        return limit == UNLIMITED ? 0 : fraction_of(left, limit);
    }
    total idle = 0;
    for (size_t i = 0; i < withholding->forecast.stakes.count; i++)
        idle += withholding->withheld[i * session->nodes->column_count + column];
    return fraction_of(idle, usable_supply(session, asked->nodes[column], NULL, column));
}

int64_t withholding_idleness(struct session *session, const struct withholding *withholding)
{
    total most[2] = {0, -1}; /* the second is for accelerators, which count alone */
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        if (withholding->holder->asked.amounts[column] == 0)
            continue;
        total *kept = &most[session->columns[column].is_accelerator];
        total idleness = idleness_in(session, withholding, column);
        *kept = MAX(*kept, idleness);
    }
    return (int64_t)((most[most[1] >= 0] * DRAIN_WHOLE) >> 32);
}

/* Adds surcharges to charges, and weighs them against the limits. */
#include "framework/surcharge.h"

#include "framework/guarantees.h"
#include "framework/limits.h"
#include "framework/pools.h"
#include "state/rules.h"

struct charges member_charges(struct session *session, const struct task_info *member)
{
    struct charges charges = member->shape_info->charges;
    charges.capacity = charges.count; /* so that it is copied before it grows */
    FOR_EACH (choice, member->choices)
        FOR_EACH (amount, choice->surcharge) {
            uint32_t column = node_table_column_of(session_nodes(session), amount->name);
            if (column != NOWHERE)
                PUSH(session_arena(session), charges,
                     (struct charge){column, column_charge(amount->value)});
        }
    return charges;
}

struct shortage surcharge_check(struct session *session, const struct task_info *member,
                                uint32_t node, enum view view)
{
    SHARED_AUTO const struct amount *surcharge =
        state_appraise(session_state(session), member->task, node).surcharge;
    const struct pool *pool = node_table_pool_of(session_nodes(session), node);
    struct shortage shortage = {0};
    FOR_EACH (amount, surcharge) {
        uint32_t column = node_table_column_of(session_nodes(session), amount->name);
        if (column == NOWHERE || shortage.exists)
            continue;
        total more = amount->value + shape_info_charge(member->shape_info, column);
        shortage = limits_check_column(session, member, column, more, view);
        if (!shortage.exists)
            shortage = shortage_of_capability(member->gang, pool, column, more, more, view);
        if (!shortage.exists && !pools_were_passed(session, member, pool))
            shortage = guarantees_check(session, member->gang, pool, column, more);
    }
    return shortage;
}

/* What nodes alone do not account for is set against the demand of waiting pods. */
#include "explain/idleness.h"

#include "framework/feasibility.h"
#include "framework/fit.h"
#include "status/message.h"

const char *idle_cause_name(enum idle_cause cause)
{
    static const char *const names[IDLE_CAUSE_COUNT] = {
        [IDLE_OUT_OF_SERVICE] = "outOfService",
        [IDLE_RESERVED] = "reserved",
        [IDLE_QUOTA] = "quota",
        [IDLE_FRAGMENTATION] = "fragmentation",
        [IDLE_NO_DEMAND] = "noDemand",
    };
    return names[cause];
}

static void count_nodes(const struct session *session, uint32_t column, struct idleness *account)
{
    const struct node_table *nodes = session_nodes(session);
    for (uint32_t node = 0; node < nodes->node_count; node++) {
        size_t cell = node_table_cell(nodes, column, node);
        int64_t idle = MAX(session_state(session)->room.cells[VIEW_NOW][cell], 0);
        int64_t free = MAX(session_room(session, VIEW_NOW, column, node), 0);
        account->capacity += nodes->capacity[cell];
        account->used += nodes->capacity[cell] - idle;
        if (!nodes->rows[node].in_service) {
            account->idle[IDLE_OUT_OF_SERVICE] += idle;
        } else {
            account->idle[IDLE_RESERVED] += idle - free;
            account->idle[IDLE_NO_DEMAND] += free;
        }
    }
}

total reserved_room(const struct session *session, const struct gang *gang, uint32_t column)
{
    total room = 0;
    FOR_EACH (name, gang->reservation ? gang->reservation->nodes : NULL)
        room += MAX(
            session_room(session, VIEW_NOW, column, node_table_find(session_nodes(session), *name)),
            0);
    return MIN(room, resources_get(gang->job->requested, session_nodes(session)->columns[column]));
}

/* What pods of one shape could take of the resource as it lies, less what `usable` says is taken.
 */
static total *usable_by(struct session *session, GHashTable *usable, struct footprint *footprint,
                        uint32_t column)
{
    total *amount = g_hash_table_lookup(usable, footprint);
    if (amount)
        return amount;
    amount = ARENA_NEW(session_arena(session), total, 1);
    for (uint32_t node = 0; node < session_node_count(session); node++)
        *amount += (total)footprint_slots(session, footprint, node, VIEW_NOW) *
                   footprint_charge(footprint, column);
    g_hash_table_insert(usable, footprint, amount);
    return amount;
}

static void count_demand(struct session *session, struct gang *gang, uint32_t column,
                         GHashTable *usable, total *demand)
{
    bool is_capped = gang->verdict && reason_shown_as(gang->verdict) == CONDITION_QUEUE_LIMIT;
    if (!is_capped && !gang_could_run(session, gang))
        return;
    total reserved = reserved_room(session, gang, column);
    demand[IDLE_RESERVED] += reserved;
    demand[IDLE_FRAGMENTATION] -= reserved;
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        int64_t charge = footprint_charge(member->footprint, column);
        if (charge == 0 || member->standing != STATUS_PENDING ||
            !footprint_could_run(session, member->footprint))
            continue;
        total *left = is_capped ? usable_by(session, usable, member->footprint, column) : NULL;
        bool would_fit = left && *left >= charge;
        if (would_fit)
            *left -= charge;
        demand[would_fit ? IDLE_QUOTA : IDLE_FRAGMENTATION] += charge;
    }
}

struct idleness idleness_of(struct session *session, uint32_t column)
{
    struct idleness account = {.resource = session_nodes(session)->columns[column]};
    count_nodes(session, column, &account);
    total demand[IDLE_CAUSE_COUNT] = {0};
    g_autoptr(GHashTable) usable = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if ((*gang)->is_valid)
            count_demand(session, *gang, column, usable, demand);
    for (enum idle_cause cause = IDLE_RESERVED; cause < IDLE_NO_DEMAND; cause++) {
        total claimed = CLAMP(demand[cause], 0, account.idle[IDLE_NO_DEMAND]);
        account.idle[cause] += claimed;
        account.idle[IDLE_NO_DEMAND] -= claimed;
    }
    return account;
}

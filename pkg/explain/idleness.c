/* Idle resources that the nodes' own state does not explain are matched with waiting pods. */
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

static void count_nodes(const struct session *session, uint32_t column, struct idleness *idleness)
{
    const struct node_table *nodes = session_nodes(session);
    for (uint32_t node = 0; node < nodes->node_count; node++) {
        size_t cell = node_table_cell(nodes, column, node);
        int64_t idle = MAX(session_state(session)->idle.cells[VIEW_NOW][cell], 0);
        int64_t free = MAX(session_idle(session, VIEW_NOW, column, node), 0);
        idleness->capacity += nodes->capacity[cell];
        idleness->used += nodes->capacity[cell] - idle;
        if (!nodes->rows[node].in_service) {
            idleness->idle[IDLE_OUT_OF_SERVICE] += idle;
        } else {
            idleness->idle[IDLE_RESERVED] += idle - free;
            idleness->idle[IDLE_NO_DEMAND] += free;
        }
    }
}

total reserved_room(const struct session *session, const struct job_info *gang, uint32_t column)
{
    total room = 0;
    FOR_EACH (name, gang->reservation ? gang->reservation->nodes : NULL)
        room += MAX(
            session_idle(session, VIEW_NOW, column, node_table_find(session_nodes(session), *name)),
            0);
    return MIN(room, resources_get(gang->job->requested, session_nodes(session)->columns[column]));
}

/* What pods of one shape could take of the resource as it lies, less what `usable` says is taken.
 */
static total *usable_by(struct session *session, GHashTable *usable, struct shape_info *shape_info,
                        uint32_t column)
{
    total *amount = g_hash_table_lookup(usable, shape_info);
    if (amount)
        return amount;
    amount = ARENA_NEW(session_arena(session), total, 1);
    for (uint32_t node = 0; node < session_node_count(session); node++)
        *amount += (total)shape_info_slots(session, shape_info, node, VIEW_NOW) *
                   shape_info_charge(shape_info, column);
    g_hash_table_insert(usable, shape_info, amount);
    return amount;
}

static void count_demand(struct session *session, struct job_info *gang, uint32_t column,
                         GHashTable *usable, total *demand)
{
    bool is_capped = gang->reason && reason_shown_as(gang->reason) == CONDITION_QUEUE_LIMIT;
    if (!is_capped && !gang_could_run(session, gang))
        return;
    total reserved = reserved_room(session, gang, column);
    demand[IDLE_RESERVED] += reserved;
    demand[IDLE_FRAGMENTATION] -= reserved;
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        int64_t charge = shape_info_charge(member->shape_info, column);
        if (charge == 0 || member->status != STATUS_PENDING ||
            !shape_info_could_run(session, member->shape_info))
            continue;
        total *left = is_capped ? usable_by(session, usable, member->shape_info, column) : NULL;
        bool would_fit = left && *left >= charge;
        if (would_fit)
            *left -= charge;
        demand[would_fit ? IDLE_QUOTA : IDLE_FRAGMENTATION] += charge;
    }
}

struct idleness idleness_of(struct session *session, uint32_t column)
{
    struct idleness idleness = {.resource = session_nodes(session)->columns[column]};
    count_nodes(session, column, &idleness);
    total demand[IDLE_CAUSE_COUNT] = {0};
    g_autoptr(GHashTable) usable = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if ((*gang)->is_valid)
            count_demand(session, *gang, column, usable, demand);
    for (enum idle_cause cause = IDLE_RESERVED; cause < IDLE_NO_DEMAND; cause++) {
        total kept = CLAMP(demand[cause], 0, idleness.idle[IDLE_NO_DEMAND]);
        idleness.idle[cause] += kept;
        idleness.idle[IDLE_NO_DEMAND] -= kept;
    }
    return idleness;
}

/* Finds each queue's use and demand on the nodes, and fills its share between floor and ceiling. */
#include "plugins/division.h"

#include "framework/usable.h"
#include "plugins/water_filling.h"

static size_t cell_of(const struct session *session, const struct account *account, uint32_t column)
{
    return (size_t)account->index * session_column_count(session) + column;
}

static total *new_table(struct session *session, struct arena *arena)
{
    return ARENA_NEW(arena, total, session_accounts(session).count * session_column_count(session));
}

void divisions_open(struct divisions *divisions, struct session *session)
{
    *divisions = (struct divisions){.session = session,
                                    .opening = new_table(session, session_arena(session)),
                                    .by_nodes = g_hash_table_new(NULL, NULL)};
    divisions->all_nodes =
        ARENA_NEW(session_arena(session), const struct node_set *, session_column_count(session));
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        for (uint32_t column = 0; column < session_column_count(session); column++)
            divisions->opening[cell_of(session, *account, column)] =
                (*account)->used[VIEW_FUTURE][column];
}

void divisions_close(struct divisions *divisions)
{
    g_hash_table_unref(divisions->by_nodes);
}

static void book(const struct session *session, struct division *division,
                 const struct member *member, int sign)
{
    if (member->node == NOWHERE || node_set_has(division->nodes, member->node))
        return;
    for (const struct account *account = member->gang->account; account; account = account->parent)
        FOR_EACH_IN_VECTOR (charge, member->footprint->charges)
            division->outside[cell_of(session, account, charge->column)] +=
                sign * (total)charge->amount;
}

void divisions_follow(struct divisions *divisions, const struct member *member, int sign)
{
    if (!member_is_present(member))
        return;
    FOR_EACH_IN_VECTOR (division, divisions->partial)
        book(divisions->session, *division, member, sign);
}

/* Reads whichever is fewer, the nodes in the set or the others. */
static void measure_outside(struct session *session, struct division *division)
{
    uint32_t count = session_node_count(session);
    bool reads_inside = node_set_size(division->nodes, count) < count / 2;
    for (uint32_t node = 0; node < count; node++) {
        if (node_set_has(division->nodes, node) != reads_inside)
            continue;
        FOR_EACH_IN_SET (
            usage, usage_on(session_state(session)->usage, session_node(session, node)->name)) {
            const struct account *leaf = session_leaf(session, usage->queue);
            if (!leaf)
                continue;
            session_add_resources(session, &division->outside[cell_of(session, leaf, 0)],
                                  usage->allocated, reads_inside ? -1 : 1);
        }
    }
    for (size_t index = session_accounts(session).count - 1; index > 0; index--) {
        const struct account *account = session_accounts(session).items[index];
        total *outside = &division->outside[cell_of(session, account, 0)];
        if (reads_inside && account->jobs)
            session_add_resources(session, outside, account->jobs->allocated, 1);
        for (uint32_t column = 0; column < session_column_count(session); column++)
            division->outside[cell_of(session, account->parent, column)] += outside[column];
    }
}

/* One division while it is made. The tables are by account, then column. */
struct divider {
    struct arena arena;
    struct session *session;
    struct division *division;
    total *held;
    total *ceilings;
    total *floors;
    GHashTable *reaches; /* by node set: what those nodes have of the supply, by column */
};

static const total *reach_of(struct divider *divider, const struct node_set *nodes)
{
    const struct session *session = divider->session;
    if (node_set_includes(nodes, divider->division->nodes))
        return divider->division->supply;
    total *reach = g_hash_table_lookup(divider->reaches, nodes);
    if (reach)
        return reach;
    reach = ARENA_NEW(&divider->arena, total, session_column_count(session));
    for (uint32_t column = 0; column < session_column_count(session); column++)
        reach[column] = usable_supply(session, nodes, divider->division->nodes, column);
    g_hash_table_insert(divider->reaches, (gpointer)nodes, reach);
    return reach;
}

/* Pods that wait count for no more than the nodes that they may use could hold. */
static void add_demand(struct divider *divider, const struct account *account)
{
    const struct session *session = divider->session;
    FOR_EACH_IN_VECTOR (demand, account->demand) {
        if (!node_sets_overlap(demand->nodes, divider->division->nodes))
            continue;
        const total *reach = reach_of(divider, demand->nodes);
        for (uint32_t column = 0; column < session_column_count(session); column++)
            divider->ceilings[cell_of(session, account, column)] +=
                MIN(demand->amounts[column], reach[column]);
    }
}

/* Children before their parents. */
static void gather_bounds(struct divider *divider, const total *opening)
{
    const struct session *session = divider->session;
    for (size_t index = session_accounts(session).count - 1; index > 0; index--) {
        const struct account *account = session_accounts(session).items[index];
        add_demand(divider, account);
        for (uint32_t column = 0; column < session_column_count(session); column++) {
            size_t cell = cell_of(session, account, column);
            size_t above = cell_of(session, account->parent, column);
            total outside = divider->division->outside[cell];
            divider->held[cell] = opening[cell] - outside;
            total ceiling = divider->ceilings[cell] + (account->jobs ? divider->held[cell] : 0);
            ceiling = MAX(MIN(ceiling, account_limit(account, column) - outside), 0);
            total floor = MAX(divider->floors[cell], account_guarantee(account, column) - outside);
            divider->ceilings[above] += divider->ceilings[cell] = ceiling;
            divider->floors[above] += divider->floors[cell] = MIN(floor, ceiling);
        }
    }
}

static void divide(struct divider *divider, const struct account *parent, uint32_t column,
                   struct claim *claims)
{
    const struct session *session = divider->session;
    struct division *division = divider->division;
    struct account *const *children = parent->children.items;
    for (size_t i = 0; i < parent->children.count; i++) {
        size_t cell = cell_of(session, children[i], column);
        claims[i] = (struct claim){.weight = children[i]->spec->weight,
                                   .floor = divider->floors[cell],
                                   .ceiling = divider->ceilings[cell],
                                   .held = divider->held[cell]};
    }
    water_fill(claims, parent->children.count,
               division->deserved[cell_of(session, parent, column)]);
    for (size_t i = 0; i < parent->children.count; i++) {
        division->deserved[cell_of(session, children[i], column)] = claims[i].share;
        division->is_contended[column] |= claims[i].share < claims[i].ceiling;
    }
}

static void fill(struct divisions *divisions, struct division *division)
{
    struct session *session = divisions->session;
    g_autoptr(GHashTable) reaches = g_hash_table_new(NULL, NULL);
    struct divider divider = {.session = session, .division = division, .reaches = reaches};
    divider.held = new_table(session, &divider.arena);
    divider.ceilings = new_table(session, &divider.arena);
    divider.floors = new_table(session, &divider.arena);
    gather_bounds(&divider, divisions->opening);
    struct claim *claims = ARENA_NEW(&divider.arena, struct claim, session_accounts(session).count);
    FOR_EACH_IN_VECTOR (account, session_accounts(session))
        for (uint32_t column = 0;
             (*account)->children.count > 0 && column < session_column_count(session); column++)
            divide(&divider, *account, column, claims);
    arena_clear(&divider.arena);
}

const struct division *division_of(struct divisions *divisions, const struct node_set *nodes)
{
    struct division *division = g_hash_table_lookup(divisions->by_nodes, nodes);
    if (division)
        return division;
    struct session *session = divisions->session;
    uint32_t columns = session_column_count(session);
    division = ARENA_NEW(session_arena(session), struct division, 1);
    *division = (struct division){.nodes = KEEP(session_arena(session), REF(nodes)),
                                  .supply = session_new_amounts(session),
                                  .deserved = new_table(session, session_arena(session)),
                                  .outside = new_table(session, session_arena(session)),
                                  .is_contended = ARENA_NEW(session_arena(session), bool, columns)};
    g_hash_table_insert(divisions->by_nodes, (gpointer)nodes, division);
    for (uint32_t column = 0; column < columns; column++)
        division->deserved[cell_of(session, session_root(session), column)] =
            division->supply[column] = usable_supply(session, nodes, NULL, column);
    if (nodes)
        measure_outside(session, division);
    fill(divisions, division);
    if (!nodes)
        return division;
    FOR_EACH_IN_VECTOR (member, session_moved(session))
        book(session, division, *member,
             member_is_present(*member) - ((*member)->task->node != NULL));
    PUSH(session_arena(session), divisions->partial, division);
    return division;
}

struct portion portion_of(struct divisions *divisions, const struct node_set *nodes,
                          const struct account *account, uint32_t column)
{
    if (!divisions->latest || divisions->latest->nodes != nodes)
        divisions->latest = division_of(divisions, nodes);
    const struct division *division = divisions->latest;
    size_t cell = cell_of(divisions->session, account, column);
    return (struct portion){.used = account->used[VIEW_FUTURE][column] - division->outside[cell],
                            .deserved = division->deserved[cell],
                            .supply = division->supply[column]};
}

/* Works out what each queue deserves, and lets the one that is furthest below that go first. */
#include "framework/session.h"
#include "plugins/plugins.h"
#include "plugins/water_filling.h"

/* One queue and those below it. The arrays are by column. */
struct entitlement {
    total *demand;    /* what it uses and what could run, within its capability */
    total *guarantee; /* what its ancestors' guarantees cover of its own */
    total *floor;
    total *used; /* when its fill level was last worked out; NULL before that */
    total level;
};

struct plugin_state {
    struct entitlement *records; /* by account */
    bool *is_contended;          /* by column */
};

static int by_age(const void *left, const void *right)
{
    const struct account *a = *(const struct account *const *)left;
    const struct account *b = *(const struct account *const *)right;
    return COMPARE(a->queue->created, b->queue->created) ?: atom_compare(a->name, b->name);
}

static const struct account *guarantor_of(const struct account *account, atom resource)
{
    do
        account = account->parent;
    while (account && !resources_find(account->spec->guarantee, resource));
    return account;
}

/* `pledged` is by account: how much of its guarantee is promised to queues below. */
static void grant_guarantee(struct plugin_context *self, struct account *account, uint32_t column,
                            total *pledged)
{
    struct entitlement *records = self->state->records;
    atom resource = self->session->nodes->columns[column];
    total wanted = resources_get(account->spec->guarantee, resource);
    const struct account *guarantor = wanted > 0 ? guarantor_of(account, resource) : NULL;
    total granted = wanted;
    if (guarantor) {
        granted =
            MIN(wanted, records[guarantor->index].guarantee[column] - pledged[guarantor->index]);
        pledged[guarantor->index] += granted;
    }
    records[account->index].guarantee[column] = granted;
    if (granted < wanted && !account->problem)
        account->problem =
            KEEP(&self->session->arena,
                 atom_printf("its guarantee of %s is more than is left of that of queue \"%s\"",
                             resource, guarantor->name));
}

/* Among siblings the older come first, so that a new queue can harm only itself. */
static void grant_guarantees(struct plugin_context *self)
{
    struct session *session = self->session;
    VECTOR(struct account *) order = {0};
    FOR_EACH_IN_VECTOR (parent, session->accounts) {
        size_t first = order.count;
        FOR_EACH_IN_VECTOR (child, (*parent)->children)
            if ((*child)->spec->guarantee && !(*child)->is_detached)
                PUSH(&session->arena, order, *child);
        if (order.count > first)
            qsort(order.items + first, order.count - first, sizeof *order.items, by_age);
    }
    for (uint32_t column = 0; order.count > 0 && column < session->nodes->column_count; column++) {
        total *pledged = ARENA_NEW(&session->arena, total, session->accounts.count);
        FOR_EACH_IN_VECTOR (account, order)
            grant_guarantee(self, *account, column, pledged);
    }
}

/* Children before their parents. */
static void gather_claims(struct plugin_context *self)
{
    struct session *session = self->session;
    for (size_t index = session->accounts.count - 1; index > 0; index--) {
        const struct account *account = session->accounts.items[index];
        struct entitlement *record = &self->state->records[index];
        struct entitlement *above = &self->state->records[account->parent->index];
        for (uint32_t column = 0; column < session->nodes->column_count; column++) {
            total demand = record->demand[column] + account->demand[column];
            demand += account->jobs ? account->used[VIEW_FUTURE][column] : 0;
            demand = MIN(demand, account_limit(account, column));
            total floor = MAX(record->floor[column], record->guarantee[column]);
            above->demand[column] += record->demand[column] = demand;
            above->floor[column] += record->floor[column] = MIN(floor, demand);
        }
    }
}

static void divide(struct plugin_context *self, const struct account *parent, uint32_t column,
                   struct claim *claims)
{
    struct account *const *children = parent->children.items;
    for (size_t i = 0; i < parent->children.count; i++) {
        const struct entitlement *record = &self->state->records[children[i]->index];
        claims[i] = (struct claim){.weight = children[i]->spec->weight,
                                   .floor = record->floor[column],
                                   .ceiling = record->demand[column],
                                   .held = children[i]->used[VIEW_FUTURE][column]};
    }
    water_fill(claims, parent->children.count, parent->deserved[column]);
    for (size_t i = 0; i < parent->children.count; i++) {
        children[i]->deserved[column] = claims[i].share;
        self->state->is_contended[column] |= claims[i].share < claims[i].ceiling;
    }
}

static void open_shares(struct plugin_context *self)
{
    struct session *session = self->session;
    struct arena *arena = &session->arena;
    self->state = ARENA_NEW(arena, struct plugin_state, 1);
    self->state->records = ARENA_NEW(arena, struct entitlement, session->accounts.count);
    self->state->is_contended = ARENA_NEW(arena, bool, session->nodes->column_count);
    FOR_EACH_IN_VECTOR (account, session->accounts) {
        (*account)->deserved = session_new_amounts(session);
        self->state->records[(*account)->index] =
            (struct entitlement){.demand = session_new_amounts(session),
                                 .guarantee = session_new_amounts(session),
                                 .floor = session_new_amounts(session)};
    }
    session->root->deserved = session->cluster;
    grant_guarantees(self);
    gather_claims(self);
    struct claim *claims = ARENA_NEW(arena, struct claim, session->accounts.count);
    FOR_EACH_IN_VECTOR (account, session->accounts)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            divide(self, *account, column, claims);
}

/* The most that it uses of its deserved in a scarce resource that it wants more of. Of any other
 * resource it deserves all that it asks for, so that figure would say nothing. */
static total fill_level(const struct plugin_context *self, const struct account *account)
{
    const total *used = account->used[VIEW_FUTURE];
    const total *demand = self->state->records[account->index].demand;
    total levels[2] = {0, -1};
    for (uint32_t column = 0; column < self->session->nodes->column_count; column++) {
        if (used[column] >= demand[column])
            continue;
        total deserved = account->deserved[column];
        total level =
            deserved > 0 ? fraction_of(used[column], deserved) : fraction_of(used[column] + 1, 1);
        bool is_contended = self->state->is_contended[column];
        levels[is_contended] = MAX(levels[is_contended], level);
    }
    return levels[levels[true] >= 0];
}

/* The same. Queues are compared far more often than they change. */
static total known_fill_level(const struct plugin_context *self, const struct account *account)
{
    struct entitlement *record = &self->state->records[account->index];
    size_t size = self->session->nodes->column_count * sizeof *record->used;
    if (!record->used || memcmp(record->used, account->used[VIEW_FUTURE], size) != 0) {
        record->used = record->used ?: session_new_amounts(self->session);
        memcpy(record->used, account->used[VIEW_FUTURE], size);
        record->level = fill_level(self, account);
    }
    return record->level;
}

static int queue_order(struct plugin_context *self, const struct account *a,
                       const struct account *b)
{
    total left = known_fill_level(self, a);
    total right = known_fill_level(self, b);
    return COMPARE(left, right);
}

static bool is_above_share(const struct account *account, uint32_t column)
{
    return account->used[VIEW_FUTURE][column] > account->deserved[column];
}

const struct plugin proportion_plugin = {
    .name = "proportion",
    .open = open_shares,
    .queue_order = queue_order,
    .is_above_share = is_above_share,
};

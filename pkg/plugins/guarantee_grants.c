/* Among siblings the older come first, so that a new queue can harm only itself. */
#include "plugins/guarantee_grants.h"

static int by_age(const void *left, const void *right)
{
    const struct account *a = *(const struct account *const *)left;
    const struct account *b = *(const struct account *const *)right;
    return COMPARE(a->queue->created, b->queue->created) ?: atom_compare(a->name, b->name);
}

/* The root, if no queue above guarantees the resource. */
static const struct account *guarantor_of(const struct account *account, atom resource)
{
    while (account->parent) {
        account = account->parent;
        if (resources_find(account->spec->guarantee, resource))
            break;
    }
    return account;
}

static void complain(struct session *session, struct account *account, atom resource,
                     enum reason_code code, atom queue)
{
    if (!account->problem)
        account->problem =
            KEEP(session_arena(session), REASON(code, .resource = resource, .queue = queue));
}

/* `pledged` is by account: how much of its guarantee is promised to queues below. */
static void grant(struct session *session, struct account *account, uint32_t column, total *pledged)
{
    atom resource = session_nodes(session)->columns[column];
    total granted = resources_get(account->spec->guarantee, resource);
    if (granted == 0)
        return;
    for (const struct account *above = account; above; above = above->parent)
        if (granted > account_limit(above, column)) {
            granted = account_limit(above, column);
            complain(session, account, resource, REASON_GUARANTEE_ABOVE_CAPABILITY, above->name);
        }
    const struct account *guarantor = guarantor_of(account, resource);
    total left = (guarantor->parent ? account_guarantee(guarantor, column)
                                    : session_total(session)[column]) -
                 pledged[guarantor->index];
    /* Nodes come and go, so the cluster's size takes nothing away. A shortage is shared alike. */
    if (granted > left && !guarantor->parent) {
        complain(session, account, resource, REASON_GUARANTEE_ABOVE_CLUSTER, NULL);
    } else if (granted > left) {
        granted = left;
        complain(session, account, resource, REASON_GUARANTEE_ABOVE_PARENTS, guarantor->name);
    }
    pledged[guarantor->index] += granted;
    account->guarantee[column] = granted;
    if (granted > 0)
        session_note_guarantee(session, column);
}

void grant_guarantees(struct session *session)
{
    VECTOR(struct account *) order = {0};
    FOR_EACH_IN_VECTOR (parent, session_accounts(session)) {
        size_t first = order.count;
        FOR_EACH_IN_VECTOR (child, (*parent)->children)
            if ((*child)->spec->guarantee && !(*child)->is_detached) {
                (*child)->guarantee = session_new_amounts(session);
                PUSH(session_arena(session), order, *child);
            }
        if (order.count > first)
            qsort(order.items + first, order.count - first, sizeof *order.items, by_age);
    }
    for (uint32_t column = 0; order.count > 0 && column < session_column_count(session); column++) {
        total *pledged = ARENA_NEW(session_arena(session), total, session_accounts(session).count);
        FOR_EACH_IN_VECTOR (account, order)
            grant(session, *account, column, pledged);
    }
}

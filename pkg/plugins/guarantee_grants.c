/* Among siblings the older come first, so that a new queue can harm only itself. */
#include "plugins/guarantee_grants.h"

static int by_age(const void *left, const void *right)
{
    const struct queue_info *a = *(const struct queue_info *const *)left;
    const struct queue_info *b = *(const struct queue_info *const *)right;
    return COMPARE(a->object->created, b->object->created) ?: atom_compare(a->name, b->name);
}

/* The root, if no queue above guarantees the resource. */
static const struct queue_info *guarantor_of(const struct queue_info *queue, atom resource)
{
    while (queue->parent) {
        queue = queue->parent;
        if (resources_find(queue->spec->guarantee, resource))
            break;
    }
    return queue;
}

static void complain(struct session *session, struct queue_info *queue, atom resource,
                     enum reason_code code, atom other)
{
    if (!queue->problem)
        queue->problem =
            KEEP(session_arena(session), REASON(code, .resource = resource, .queue = other));
}

/* `pledged` is by queue: how much of its guarantee is promised to queues below. */
static void grant(struct session *session, struct queue_info *queue, uint32_t column,
                  total *pledged)
{
    atom resource = session_nodes(session)->columns[column];
    total granted = resources_get(queue->spec->guarantee, resource);
    if (granted == 0)
        return;
    for (const struct queue_info *above = queue; above; above = above->parent)
        if (granted > queue_limit(above, column)) {
            granted = queue_limit(above, column);
            complain(session, queue, resource, REASON_GUARANTEE_ABOVE_CAPABILITY, above->name);
        }
    const struct queue_info *guarantor = guarantor_of(queue, resource);
    total left =
        (guarantor->parent ? queue_guarantee(guarantor, column) : session_total(session)[column]) -
        pledged[guarantor->index];
    /* Nodes come and go, so the cluster's size takes nothing away. A shortage is shared alike. */
    if (granted > left && !guarantor->parent) {
        complain(session, queue, resource, REASON_GUARANTEE_ABOVE_CLUSTER, NULL);
    } else if (granted > left) {
        granted = left;
        complain(session, queue, resource, REASON_GUARANTEE_ABOVE_PARENTS, guarantor->name);
    }
    pledged[guarantor->index] += granted;
    queue->guarantee[column] = granted;
    if (granted > 0)
        session_note_guarantee(session, column);
}

void grant_guarantees(struct session *session)
{
    VECTOR(struct queue_info *) order = {0};
    FOR_EACH_IN_VECTOR (parent, session_queues(session)) {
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
        total *pledged = ARENA_NEW(session_arena(session), total, session_queues(session).count);
        FOR_EACH_IN_VECTOR (queue, order)
            grant(session, *queue, column, pledged);
    }
}

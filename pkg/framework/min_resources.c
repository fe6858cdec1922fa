/* Keeps the sums of each scope. */
#include "framework/min_resources.h"

#include "framework/fit.h"
#include "framework/internal.h"

/* Every move updates every scope. Beyond this many, a job's scope is the whole cluster. */
enum {
    MAX_SCOPES = 32
};

/* A driver's selector says nothing about its executors, so only taints limit a leader's nodes. */
static void add_nodes_for(struct session *session, const struct task *task, bool leads_others,
                          bool *usable)
{
    const uint8_t *refusals = memo_static_filter(session, task->shape)->refusals;
    for (uint32_t node = 0; node < session->nodes->node_count; node++)
        usable[node] |= leads_others ? node_rules_tolerate_node(task->shape->node_rules,
                                                                session_node(session, node))
                                     : !refusals[node];
}

/* Accelerators that no pod asks for yet are for later pods, which will tolerate their nodes. */
static void add_accelerator_nodes(struct session *session, const struct job *job, bool *usable)
{
    FOR_EACH (amount, job->spec->min_resources) {
        uint32_t column = node_table_column(session->nodes, amount->name);
        if (column == NOWHERE || !session->columns[column].is_accelerator ||
            resources_find(job->requested, amount->name) ||
            resources_find(job->usage->allocated, amount->name))
            continue;
        for (uint32_t node = 0; node < session->nodes->node_count; node++)
            usable[node] |= session_idle(session, VIEW_EMPTY, column, node) > 0;
    }
}

const struct node_set *gang_nodes(struct session *session, struct job_info *gang)
{
    static const enum task_state states[] = {TASK_PENDING, TASK_ACTIVE};
    if (gang->has_nodes)
        return gang->nodes;
    gang->has_nodes = true;

    g_autofree bool *usable = g_new0(bool, session->nodes->node_count);
    const struct task *last = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        FOR_EACH_IN_SET (task, gang->job->tasks[states[i]]) {
            if (!last || last->shape != task->shape || last->is_leader != task->is_leader)
                add_nodes_for(session, task, gang->min_resources && task->is_leader, usable);
            last = task;
        }
    if (!last)
        return NULL;
    if (gang->min_resources)
        add_accelerator_nodes(session, gang->job, usable);
    return gang->nodes = KEEP(&session->arena, node_set_new(usable, session->nodes->node_count));
}

static void book_node(const struct session *session, const struct min_resources_scope *scope,
                      uint32_t node, int sign)
{
    if (!session->nodes->rows[node].in_service || !node_set_has(scope->nodes, node))
        return;
    for (enum view view = VIEW_NOW; view <= VIEW_FUTURE; view++)
        for (uint32_t column = 0; column < session->nodes->column_count; column++) {
            total room = session_idle(session, view, column, node);
            scope->free[view][column] += sign * MAX(room, 0);
        }
}

static void book_gang(const struct session *session, const struct min_resources_scope *scope,
                      const struct job_info *gang, int sign)
{
    if (gang->min_resources && node_set_includes(scope->nodes, gang->nodes))
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            scope->kept[column] += sign * gang_unused_min_resources(gang, column);
}

void min_resources_open_scope(struct session *session, struct job_info *gang)
{
    gang_nodes(session, gang);
    FOR_EACH_IN_VECTOR (known, session->min_resources_scopes)
        if (known->nodes == gang->nodes)
            return;
    if (gang->nodes && session->min_resources_scopes.count >= MAX_SCOPES) {
        gang->nodes = NULL;
        min_resources_open_scope(session, gang);
        return;
    }

    struct min_resources_scope scope = {
        .nodes = gang->nodes,
        .free = {session_new_amounts(session), session_new_amounts(session)},
        .kept = session_new_amounts(session)};
    for (uint32_t node = 0; node < session->nodes->node_count; node++)
        book_node(session, &scope, node, 1);
    FOR_EACH_IN_VECTOR (other, session->gangs)
        if (*other != gang)
            book_gang(session, &scope, *other, 1);
    PUSH(&session->arena, session->min_resources_scopes, scope);
}

void min_resources_book_gang(struct session *session, const struct job_info *gang, int sign)
{
    FOR_EACH_IN_VECTOR (scope, session->min_resources_scopes)
        book_gang(session, scope, gang, sign);
}

void min_resources_book_node(struct session *session, uint32_t node, int sign)
{
    FOR_EACH_IN_VECTOR (scope, session->min_resources_scopes)
        book_node(session, scope, node, sign);
}

bool min_resources_are_overdrawn_on(const struct session *session, uint32_t node)
{
    FOR_EACH_IN_VECTOR (scope, session->min_resources_scopes)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            if (node_set_has(scope->nodes, node) &&
                min_resources_left(scope, VIEW_FUTURE, column) < 0)
                return true;
    return false;
}

struct min_resources_scopes session_min_resources_scopes(const struct session *session)
{
    return session->min_resources_scopes;
}

/* Small services that actions and plugins share. */

#include "framework/session.h"

#include "framework/internal.h"

const struct policy *session_policy(const struct session *session)
{
    return session->policy;
}

const struct snapshot *session_snapshot(const struct session *session)
{
    return session->snapshot;
}

millis session_now(const struct session *session)
{
    return session->now;
}

const struct node_table *session_nodes(const struct session *session)
{
    return session->nodes;
}

uint32_t session_node_count(const struct session *session)
{
    return session->nodes->node_count;
}

uint32_t session_column_count(const struct session *session)
{
    return session->nodes->column_count;
}

const total *session_total(const struct session *session)
{
    return session->cluster;
}

struct state *session_state(const struct session *session)
{
    return session->state;
}

millis session_start_time(const struct session *session)
{
    return session->start_time;
}

bool session_has_releasing(const struct session *session)
{
    return session->has_releasing;
}

uint64_t session_generation(const struct session *session)
{
    return session->generation;
}

millis session_wake_time(const struct session *session)
{
    return session->wake_at;
}

int64_t session_effort(const struct session *session)
{
    return session->effort;
}

const struct hooked *session_hooked(const struct session *session)
{
    return &session->hooked;
}

const struct node *session_node(const struct session *session, uint32_t node)
{
    return state_node(session->state, node);
}

const struct column *session_column(const struct session *session, uint32_t column)
{
    return &session->columns[column];
}

bool session_is_brief(const struct session *session)
{
    return session->renewals && session->renewals->is_brief;
}

bool session_has_actions(const struct session *session, unsigned actions)
{
    return (session->actions & actions) == actions;
}

int64_t session_idle(const struct session *session, enum view view, uint32_t column, uint32_t node)
{
    return state_idle(session->state, view, column, node);
}

struct arena *session_arena(struct session *session)
{
    return &session->arena;
}

total *session_new_amounts(struct session *session)
{
    return ARENA_NEW(&session->arena, total, session->nodes->column_count);
}

total *session_new_limits(struct session *session, const struct amount *limits)
{
    total *amounts = limits ? session_new_amounts(session) : NULL;
    for (uint32_t column = 0; amounts && column < session->nodes->column_count; column++) {
        const struct amount *limit = resources_find(limits, session->nodes->columns[column]);
        amounts[column] = limit ? limit->value : UNLIMITED;
    }
    return amounts;
}

bool session_has_scavenger(const struct session *session)
{
    return session->has_scavenger;
}

void session_wake_at(struct session *session, millis time)
{
    session->wake_at = MIN(session->wake_at, time);
}

bool session_has_reached(struct session *session, millis time)
{
    if (time > session->now)
        session_wake_at(session, time);
    return time <= session->now;
}

void session_add_effort(struct session *session, int64_t effort)
{
    session->effort += effort;
}

void session_note_guarantee(struct session *session, uint32_t column)
{
    session->columns[column].is_guaranteed = true;
}

void session_add_resources(const struct session *session, total *amounts,
                           const struct amount *resources, int times)
{
    const atom *columns = session->nodes->columns;
    FOR_EACH (amount, resources)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            if (columns[column] == amount->name)
                amounts[column] += amount->value * times;
}

int session_compare_queues(struct session *session, const struct queue_info *a,
                           const struct queue_info *b)
{
    int order = 0;
    FOR_EACH_HOOK (plugin, session, queue_order)
        order = order ?: plugin->hooks.queue_order(&plugin->context, a, b);
    return order;
}

int session_compare_tasks(const struct session *session, const struct task *a, const struct task *b)
{
    int order = 0;
    FOR_EACH_HOOK (plugin, session, task_order)
        order = order ?: plugin->hooks.task_order(a, b);
    return order ?: task_compare_seniority(a, b);
}

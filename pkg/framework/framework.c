/* Builds a session from a snapshot and a policy. */
#include "framework/framework.h"

#include "framework/internal.h"
#include "framework/past_usage.h"

static struct plugin switched(struct plugin hooks, const bool *enabled)
{
    for (enum hook_switch hook = 0; hook < SWITCH_COUNT; hook++)
        if (!enabled[hook])
            plugin_switch_off(&hooks, hook);
    return hooks;
}

static void add_plugin(struct session *session, const struct plugin *plugin,
                       const struct plugin_choice *choice)
{
    ASSERT(session->plugins.count < 64); /* a pre-filter has one bit for each */
    unsigned index = (unsigned)session->plugins.count;
    PUSH(&session->arena, session->plugins,
         (struct plugin_instance){.context = {.session = session, .arguments = choice->arguments},
                                  .hooks = switched(*plugin, choice->enabled),
                                  .enabled = choice->enabled,
                                  .index = index});
}

static void add_plugins(struct session *session)
{
    for (size_t i = 0; i < session->policy->plugin_count; i++) {
        const struct plugin_choice *choice = &session->policy->plugins[i];
        add_plugin(session, choice->plugin, choice);
        for (const struct plugin *const *part = choice->plugin->parts; part && *part; part++)
            add_plugin(session, *part, choice);
    }
}

static void index_hooks(struct session *session)
{
    struct plugin_instance **next;
#define FILL_LIST(hook)                                                                   \
    next = session->hooked.hook =                                                         \
        ARENA_NEW(&session->arena, struct plugin_instance *, session->plugins.count + 1); \
    FOR_EACH_IN_VECTOR (plugin, session->plugins)                                         \
        if (plugin->hooks.hook)                                                           \
            *next++ = plugin;
    PLUGIN_HOOKS(FILL_LIST)
#undef FILL_LIST
}

/* A node that is out of service adds only what our pods already use there. */
static void measure_cluster(struct session *session)
{
    const struct node_table *nodes = session->nodes;
    const struct idle *idle = &session->state->idle;
    session->cluster = session_new_amounts(session);
    session->nothing = session_new_amounts(session);
    session->pools = ARENA_NEW(&session->arena, struct pool_info, list_length(nodes->pools));
    FOR_EACH (pool, nodes->pools) {
        session->pools[pool->index] =
            (struct pool_info){session_new_amounts(session), session_new_amounts(session)};
        PUSH(&session->arena, session->all_pools, pool);
    }
    session->columns = ARENA_NEW(&session->arena, struct column, nodes->column_count);
    for (uint32_t column = 0; column < nodes->column_count; column++) {
        session->columns[column].is_accelerator = resource_is_accelerator(nodes->columns[column]);
        session->columns[column].is_slots = g_str_equal(nodes->columns[column], RESOURCE_PODS);
        for (uint32_t node = 0; node < nodes->node_count; node++) {
            size_t cell = node_table_cell(nodes, column, node);
            int64_t unusable =
                nodes->rows[node].in_service ? 0 : MAX(idle->cells[VIEW_FUTURE][cell], 0);
            session->pools[nodes->rows[node].pool].supply[column] +=
                MAX(idle->cells[VIEW_EMPTY][cell] - unusable, 0);
            session->has_releasing |= idle->cells[VIEW_NOW][cell] != idle->cells[VIEW_FUTURE][cell];
        }
        FOR_EACH (pool, nodes->pools)
            session->cluster[column] += session->pools[pool->index].supply[column];
    }
    FOR_EACH_IN_SET (queue, session->snapshot->jobs->queues)
        session->has_releasing |= queue->releasing != NULL;
}

struct session *session_open(const struct policy *policy, struct memo *memo,
                             struct snapshot *snapshot, const struct renewals *renewals)
{
    struct session *session = g_new(struct session, 1);
    *session = (struct session){
        .policy = policy,
        .snapshot = snapshot,
        .nodes = snapshot->state->nodes,
        .memo = memo,
        .renewals = renewals,
        .now = snapshot->now,
        .start_time = snapshot->now,
        .wake_at = snapshot->state->changes_at,
        .state = snapshot->state,
        .has_releasing = snapshot->state->has_releasing,
        .leaves = g_hash_table_new(NULL, NULL),
        .gangs_by_job = g_hash_table_new(NULL, NULL),
        .shapes_by_shape = g_hash_table_new(NULL, NULL),
        .pdb_infos = g_hash_table_new(NULL, NULL),
        .retries = g_hash_table_new(NULL, NULL),
        .pools_reached = g_hash_table_new(NULL, NULL),
        .generation = FIRST_GENERATION,
    };
    for (size_t i = 0; i < policy->action_count; i++)
        session->actions |= policy->actions[i]->bit;
    memo_prepare(session->memo, session->state);
    g_clear_pointer(&session->state->topologies, g_hash_table_unref);
    session->state->topologies = g_hash_table_ref(session->memo->topologies);
    add_plugins(session);
    index_hooks(session);
    measure_cluster(session);
    queues_open(session);
    past_usage_open(session);
    gangs_open(session);
    FOR_EACH_HOOK (plugin, session, open)
        plugin->hooks.open(&plugin->context);
    return session;
}

void session_close(struct session *session)
{
    FOR_EACH_HOOK (plugin, session, close)
        plugin->hooks.close(&plugin->context);
    g_hash_table_unref(session->leaves);
    g_hash_table_unref(session->gangs_by_job);
    g_hash_table_unref(session->shapes_by_shape);
    g_hash_table_unref(session->pdb_infos);
    g_hash_table_unref(session->retries);
    g_hash_table_unref(session->pools_reached);
    g_clear_pointer(&session->users, g_hash_table_unref);
    arena_clear(&session->arena);
    g_free(session);
}

/* Opens a session, runs the actions, and closes it. */
#include "scheduler/cycle/engine.h"

#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "scheduler/cycle/conclusion.h"
#include "scheduler/cycle/unschedulable.h"

struct engine {
    struct policy policy;
    struct memo memo;
    struct dormancy dormancy;
};

struct engine *engine_new(const struct policy *policy)
{
    struct engine *engine = g_new0(struct engine, 1);
    engine->policy = *policy;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    memo_clear(&engine->memo);
    dormancy_clear(&engine->dormancy);
    g_free(engine);
}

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
    ASSERT(session->plugins.count < 64); /* a probe has one bit for each */
    PUSH(&session->arena, session->plugins,
         (struct plugin_instance){.context = {.session = session, .arguments = choice->arguments},
                                  .hooks = switched(*plugin, choice->enabled),
                                  .enabled = choice->enabled});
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
    const struct room *room = &session->state->room;
    session->cluster = session_new_amounts(session);
    session->columns = ARENA_NEW(&session->arena, struct column, nodes->column_count);
    for (uint32_t column = 0; column < nodes->column_count; column++) {
        session->columns[column].is_accelerator = resource_is_accelerator(nodes->columns[column]);
        session->columns[column].is_slots = g_str_equal(nodes->columns[column], RESOURCE_PODS);
        total sum = 0;
        for (uint32_t node = 0; node < nodes->node_count; node++) {
            size_t cell = node_table_cell(nodes, column, node);
            int64_t unusable =
                nodes->rows[node].in_service ? 0 : MAX(room->cells[VIEW_FUTURE][cell], 0);
            sum += MAX(room->cells[VIEW_EMPTY][cell] - unusable, 0);
            session->has_leavers |= room->cells[VIEW_NOW][cell] != room->cells[VIEW_FUTURE][cell];
        }
        session->cluster[column] = sum;
    }
    FOR_EACH_IN_SET (queue, session->snapshot->jobs->queues)
        session->has_leavers |= queue->releasing != NULL;
}

/* With its accounts, and no gangs yet. */
static struct session *session_new(struct engine *engine, struct snapshot *snapshot)
{
    struct session *session = g_new(struct session, 1);
    *session = (struct session){
        .policy = &engine->policy,
        .snapshot = snapshot,
        .nodes = snapshot->state->nodes,
        .memo = &engine->memo,
        .now = snapshot->now,
        .wake_at = snapshot->state->changes_at,
        .state = snapshot->state,
        .has_leavers = snapshot->state->has_releasing,
        .leaves = g_hash_table_new(NULL, NULL),
        .gangs_by_job = g_hash_table_new(NULL, NULL),
        .footprints_by_shape = g_hash_table_new(NULL, NULL),
        .allowances = g_hash_table_new(NULL, NULL),
        .retries = g_hash_table_new(NULL, NULL),
        .generation = FIRST_GENERATION,
    };
    for (size_t i = 0; i < engine->policy.action_count; i++)
        session->means |= engine->policy.actions[i]->means;
    memo_prepare(session->memo, session->nodes);
    g_clear_pointer(&session->state->topologies, g_hash_table_unref);
    session->state->topologies = g_hash_table_ref(session->memo->topologies);
    add_plugins(session);
    index_hooks(session);
    measure_cluster(session);
    accounts_open(session);
    return session;
}

static void open_gangs_and_plugins(struct session *session)
{
    gangs_open(session);
    FOR_EACH_HOOK (plugin, session, open)
        plugin->hooks.open(&plugin->context);
}

struct session *engine_open(struct engine *engine, struct snapshot *snapshot)
{
    struct session *session = session_new(engine, snapshot);
    open_gangs_and_plugins(session);
    return session;
}

void engine_act(struct session *session)
{
    for (size_t i = 0; i < session->policy->action_count; i++)
        session->policy->actions[i]->execute(session);
}

static void session_free(struct session *session)
{
    g_hash_table_unref(session->leaves);
    g_hash_table_unref(session->gangs_by_job);
    g_hash_table_unref(session->footprints_by_shape);
    g_hash_table_unref(session->allowances);
    g_hash_table_unref(session->retries);
    arena_clear(&session->arena);
    g_free(session);
}

void engine_close(struct session *session)
{
    FOR_EACH_HOOK (plugin, session, close)
        plugin->hooks.close(&plugin->context);
    session_free(session);
}

/* Tries a session without the dormant jobs. If false, the plan is untouched. */
static bool decide_briefly(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    struct dormancy *dormancy = &engine->dormancy;
    struct session *session = session_new(engine, snapshot);
    if (!dormancy_enter(dormancy, session)) {
        session_free(session);
        return false;
    }
    open_gangs_and_plugins(session);
    bool stands = dormancy_shares_allow(dormancy, session);
    if (stands)
        engine_act(session);
    stands = stands && dormancy_confirm(dormancy, session);
    if (stands)
        session_conclude(session, plan);
    engine_close(session);
    return stands;
}

void engine_decide(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    if (dormancy_may_last(&engine->dormancy, snapshot)) {
        struct snapshot copy = snapshot_copy(snapshot);
        bool stands = decide_briefly(engine, &copy, plan);
        snapshot_clear(&copy);
        if (stands)
            return;
    }
    struct session *session = engine_open(engine, snapshot);
    engine_act(session);
    session_conclude(session, plan);
    dormancy_note(&engine->dormancy, session);
    engine_close(session);
}

bool engine_cycle(struct engine *engine, struct cache *cache)
{
    struct snapshot snapshot = {0};
    if (!cache_snapshot(cache, &snapshot))
        return false;
    struct plan plan = {0};
    engine_decide(engine, &snapshot, &plan);
    cache_commit(cache, &snapshot, &plan);
    plan_clear(&plan);
    snapshot_clear(&snapshot);
    return true;
}

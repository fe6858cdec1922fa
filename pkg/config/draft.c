/* Looks names up in the registry, and adds what they stand for to a draft. */
#include "config/draft.h"

const char *const switch_names[SWITCH_COUNT] = {
    [SWITCH_JOB_ORDER] = "JobOrder",         [SWITCH_JOB_READY] = "JobReady",
    [SWITCH_JOB_PIPELINED] = "JobPipelined", [SWITCH_TASK_ORDER] = "TaskOrder",
    [SWITCH_PREEMPTABLE] = "Preemptable",    [SWITCH_RECLAIMABLE] = "Reclaimable",
    [SWITCH_QUEUE_ORDER] = "QueueOrder",     [SWITCH_PREDICATE] = "Predicate",
    [SWITCH_NODE_ORDER] = "NodeOrder",
};

GStrv split_names(const char *list)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GString) plain = g_string_new(list);
    g_string_replace(plain, "\u00a0", " ", 0); /* as pasted from a web page */
    g_auto(GStrv) parts = g_strsplit(plain->str, ",", -1);
    for (char **part = parts; *part; part++) {
        if (*g_strstrip(*part))
            g_strv_builder_add(names, *part);
    }
    return g_strv_builder_end(names);
}

static const struct action *find_action(const struct registry *registry, const char *name,
                                        GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct action *const *action = registry->actions; *action; action++) {
        if (g_str_equal((*action)->name, name))
            return *action;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*action)->name);
    }
    g_set_error(error, MUSTER_ERROR, 0, "unknown action \"%s\"; known actions: %s", name,
                known->str);
    return NULL;
}

static const struct plugin *find_plugin(const struct registry *registry, const char *name,
                                        GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct plugin *const *plugin = registry->plugins; *plugin; plugin++) {
        if (g_str_equal((*plugin)->name, name))
            return *plugin;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*plugin)->name);
    }
    g_set_error(error, MUSTER_ERROR, 0, "unknown plugin \"%s\"; known plugins: %s", name,
                known->str);
    return NULL;
}

bool draft_add_actions(struct draft *draft, const char *list, GError **error)
{
    struct policy *policy = &draft->policy;
    g_auto(GStrv) names = split_names(list);
    if (!names[0])
        return FAIL(error, "no action is named, so nothing would be scheduled");
    for (char **name = names; *name; name++) {
        const struct action *action = find_action(draft->registry, *name, error);
        if (!action)
            return false;
        if (policy->action_count == POLICY_MAX_ACTIONS)
            return FAIL(error, "more than %d actions", POLICY_MAX_ACTIONS);
        policy->actions[policy->action_count++] = action;
    }
    return true;
}

struct plugin_choice *draft_add_plugin(struct draft *draft, const char *name, GError **error)
{
    const struct plugin *plugin = find_plugin(draft->registry, name, error);
    if (!plugin)
        return NULL;
    if (draft_find_plugin(draft, name)) {
        g_set_error(error, MUSTER_ERROR, 0, "plugin \"%s\" is listed twice", name);
        return NULL;
    }

    /* Without repeats, only an oversized registry can fill the array. */
    ASSERT(draft->policy.plugin_count < POLICY_MAX_PLUGINS);
    struct plugin_choice *choice = &draft->policy.plugins[draft->policy.plugin_count++];
    *choice = (struct plugin_choice){.plugin = plugin};
    for (size_t i = 0; i < SWITCH_COUNT; i++)
        choice->enabled[i] = true;
    for (size_t i = 0; i < plugin_argument_count(plugin); i++)
        choice->arguments[i] = plugin->arguments[i].fallback;
    return choice;
}

struct plugin_choice *draft_find_plugin(struct draft *draft, const char *name)
{
    for (size_t i = 0; i < draft->policy.plugin_count; i++) {
        if (g_str_equal(draft->policy.plugins[i].plugin->name, name))
            return &draft->policy.plugins[i];
    }
    return NULL;
}

void draft_check_switch(const struct plugin_choice *choice, enum hook_switch hook, const char *key)
{
    struct plugin hooks = *choice->plugin;
    if (!choice->enabled[hook] && !plugin_switch_off(&hooks, hook))
        g_warning("%s has no effect: plugin %s has nothing that it could turn off", key,
                  hooks.name);
}

size_t plugin_argument_count(const struct plugin *plugin)
{
    size_t count = 0;
    while (plugin->arguments && plugin->arguments[count].name)
        count++;
    ASSERT(count <= PLUGIN_MAX_ARGUMENTS);
    return count;
}

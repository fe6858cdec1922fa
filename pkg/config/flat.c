/* Reads the flat form, which kube-batch used up to v0.3. */
#include "config/flat.h"

#include "base/yaml.h"

static const struct {
    const char *name;
    enum hook_switch hook;
} switches[] = {
    {"jobready", SWITCH_JOB_READY},
    {"joborder", SWITCH_JOB_ORDER},
    {"taskorder", SWITCH_TASK_ORDER},
    {"preemptable", SWITCH_PREEMPTABLE},
};

/* The hooks that this form could switch, all of which were off unless a key said otherwise. Every
 * other hook stays on: a ConfigMap of that time had no way to ask for it. */
static const struct {
    const char *plugin;
    enum hook_switch hook;
} off_by_default[] = {
    {"gang", SWITCH_JOB_ORDER},      {"gang", SWITCH_PREEMPTABLE}, {"priority", SWITCH_JOB_ORDER},
    {"priority", SWITCH_TASK_ORDER}, {"drf", SWITCH_JOB_ORDER},    {"drf", SWITCH_PREEMPTABLE},
};

static const char *value_or(GHashTable *data, const char *key, const char *fallback)
{
    const char *value = g_hash_table_lookup(data, key);
    return value ? value : fallback;
}

static bool add_plugins(struct draft *draft, const char *list, GError **error)
{
    g_auto(GStrv) names = split_names(list);
    for (char **name = names; *name; name++) {
        if (!draft_add_plugin(draft, *name, error))
            return false;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(off_by_default); i++) {
        struct plugin_choice *choice = draft_find_plugin(draft, off_by_default[i].plugin);
        if (choice)
            choice->enabled[off_by_default[i].hook] = false;
    }
    return true;
}

/* The plugin and the switch that a key such as plugin.gang.jobready stands for. */
static struct plugin_choice *find_switch(struct draft *draft, const char *key,
                                         enum hook_switch *hook, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", -1);
    bool well_formed = g_strv_length(parts) == 3 && g_str_equal(parts[0], "plugin");
    for (size_t i = 0; well_formed && i < G_N_ELEMENTS(switches); i++) {
        if (!g_str_equal(parts[2], switches[i].name))
            continue;
        struct plugin_choice *choice = draft_find_plugin(draft, parts[1]);
        *hook = switches[i].hook;
        if (choice)
            return choice;
        g_set_error(error, MUSTER_ERROR, 0, "%s is for \"%s\", which `plugins` does not list", key,
                    parts[1]);
        return NULL;
    }
    g_set_error(error, MUSTER_ERROR, 0,
                "unknown key \"%s\"; known keys: actions, plugins and "
                "plugin.NAME.{jobready,joborder,taskorder,preemptable}, "
                "or else one key alone that holds YAML tiers",
                key);
    return NULL;
}

static bool read_switch(struct draft *draft, const char *key, const char *value, GError **error)
{
    enum hook_switch hook;
    struct plugin_choice *choice = find_switch(draft, key, &hook, error);
    if (!choice)
        return false;
    g_autofree char *word = g_strstrip(g_strdup(value));
    if (!yaml_parse_bool(word, &choice->enabled[hook]))
        return FAIL(error, "%s must be true or false, not \"%s\"", key, word);
    draft_check_switch(choice, hook, key);
    return true;
}

bool flat_read(struct draft *draft, GHashTable *data, const char **key, GError **error)
{
    *key = "actions";
    if (!draft_add_actions(draft, value_or(data, *key, "allocate, preempt"), error))
        return false;
    *key = "plugins";
    if (!add_plugins(draft, value_or(data, *key, "gang, priority, drf"), error))
        return false;

    /* Sorted, so that the same ConfigMap always gives the same error. */
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(data), (GCompareFunc)strcmp);
    for (const GList *link = keys; link; link = link->next) {
        *key = link->data;
        if (!g_str_equal(*key, "actions") && !g_str_equal(*key, "plugins") &&
            !read_switch(draft, *key, g_hash_table_lookup(data, *key), error))
            return false;
    }
    return true;
}

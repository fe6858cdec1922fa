/* Reads the YAML form, which kube-batch has used since v0.4. */
#include "config/tiers.h"

static bool add_actions(struct draft *draft, const struct yaml_value *names, GError **error)
{
    if (!yaml_expect(names, YAML_SCALAR, "an action", error))
        return false;
    if (draft_add_actions(draft, yaml_text(names) ? yaml_text(names) : "", error))
        return true;
    yaml_locate_error(error, names);
    return false;
}

/* kube-batch takes one comma-separated string. A YAML list can mean nothing else. */
static bool read_actions(struct draft *draft, const struct yaml_value *root, GError **error)
{
    const struct yaml_value *actions = yaml_get(root, "actions");
    if (yaml_kind(actions) == YAML_SCALAR)
        return add_actions(draft, actions, error);
    if (yaml_kind(actions) != YAML_SEQUENCE || yaml_count(actions) == 0)
        return YAML_FAIL(error, actions ? actions : root,
                         "expected a line such as `actions: allocate, backfill`");
    for (size_t i = 0; i < yaml_count(actions); i++) {
        if (!add_actions(draft, yaml_item(actions, i), error))
            return false;
    }
    return true;
}

/* kube-batch v0.4 spelt its switches disableX, and later versions enableX. */
static bool read_switch(const struct yaml_value *entry, struct plugin_choice *choice,
                        enum hook_switch hook, GError **error)
{
    g_autofree char *enable = g_strconcat("enable", switch_names[hook], NULL);
    g_autofree char *disable = g_strconcat("disable", switch_names[hook], NULL);
    bool *enabled = &choice->enabled[hook];
    bool disabled = false;
    if (!yaml_get_bool(entry, disable, &disabled, error))
        return false;
    *enabled = !disabled;
    if (!yaml_get_bool(entry, enable, enabled, error))
        return false;
    if (yaml_get(entry, disable) && *enabled == disabled)
        return YAML_FAIL(error, yaml_get(entry, disable), "%s contradicts %s", disable, enable);
    draft_check_switch(choice, hook, disabled ? disable : enable);
    return true;
}

static bool read_argument(const struct yaml_value *arguments,
                          const struct plugin_argument *argument, int32_t *result, GError **error)
{
    /* What a Helm template leaves of an unset value. */
    if (g_strcmp0(yaml_text(yaml_get(arguments, argument->name)), "") == 0)
        return true;

    bool on = *result;
    int64_t weight = *result;
    bool read = argument->boolean ? yaml_get_bool(arguments, argument->name, &on, error)
                                  : yaml_get_integer(arguments, argument->name, 0,
                                                     PLUGIN_MAX_WEIGHT, &weight, error);
    *result = argument->boolean ? on : (int32_t)weight;
    return read;
}

static bool read_arguments(const struct yaml_value *entry, struct plugin_choice *choice,
                           GError **error)
{
    const struct plugin *plugin = choice->plugin;
    const struct yaml_value *arguments = NULL;
    if (!yaml_get_mapping(entry, "arguments", &arguments, error))
        return false;
    if (plugin_argument_count(plugin) == 0 && yaml_count(arguments) > 0)
        return YAML_FAIL(error, arguments, "unknown key \"%s\"; plugin %s takes no arguments",
                         yaml_text(yaml_key(arguments, 0)), plugin->name);

    const char *known[PLUGIN_MAX_ARGUMENTS + 1] = {0};
    for (size_t i = 0; i < plugin_argument_count(plugin); i++) {
        known[i] = plugin->arguments[i].name;
        if (!read_argument(arguments, &plugin->arguments[i], &choice->arguments[i], error))
            return false;
    }
    return yaml_check_keys(arguments, known, error);
}

static GStrv plugin_keys(void)
{
    static const char *const verbs[] = {"enable", "disable"};
    g_autoptr(GStrvBuilder) keys = g_strv_builder_new();
    g_strv_builder_add_many(keys, "name", "arguments", NULL);
    for (size_t verb = 0; verb < G_N_ELEMENTS(verbs); verb++) {
        for (size_t i = 0; i < SWITCH_COUNT; i++) {
            g_autofree char *key = g_strconcat(verbs[verb], switch_names[i], NULL);
            g_strv_builder_add(keys, key);
        }
    }
    return g_strv_builder_end(keys);
}

static bool read_plugin(struct draft *draft, const struct yaml_value *entry, GError **error)
{
    g_auto(GStrv) keys = plugin_keys();
    const char *name = NULL;
    if (!yaml_get_string(entry, "name", &name, error) ||
        !yaml_check_keys(entry, (const char *const *)keys, error))
        return false;
    if (!name)
        return YAML_FAIL(error, entry, "a plugin needs a name");

    struct plugin_choice *choice = draft_add_plugin(draft, name, error);
    if (!choice) {
        yaml_locate_error(error, yaml_get(entry, "name"));
        return false;
    }
    for (enum hook_switch hook = 0; hook < SWITCH_COUNT; hook++) {
        if (!read_switch(entry, choice, hook, error))
            return false;
    }
    return read_arguments(entry, choice, error);
}

static bool read_tier(struct draft *draft, const struct yaml_value *tier, GError **error)
{
    static const char *const keys[] = {"plugins", NULL};
    const struct yaml_value *plugins = NULL;
    if (!yaml_check_keys(tier, keys, error) || !yaml_get_sequence(tier, "plugins", &plugins, error))
        return false;
    for (size_t i = 0; i < yaml_count(plugins); i++) {
        if (!read_plugin(draft, yaml_item(plugins, i), error))
            return false;
    }
    return true;
}

bool tiers_read(struct draft *draft, const struct yaml_value *root, GError **error)
{
    static const char *const keys[] = {"actions", "tiers", NULL};
    const struct yaml_value *tiers = NULL;
    if (!yaml_check_keys(root, keys, error) || !read_actions(draft, root, error) ||
        !yaml_get_sequence(root, "tiers", &tiers, error))
        return false;
    for (size_t i = 0; i < yaml_count(tiers); i++) {
        if (!read_tier(draft, yaml_item(tiers, i), error))
            return false;
    }
    return true;
}

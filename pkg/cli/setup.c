/* Reads the scheduler's command line with the scheduler's own parser. */
#include "cli/setup.h"

#include "cli/terminal.h"
#include "client/call.h"
#include "client/rest.h"
#include "codec/json.h"
#include "config/config.h"

#define DEPLOYMENT "muster"

/* `arguments` lack the program's name. */
static bool read_flags(struct scheduler_setup *setup, char **arguments, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "muster");
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    options_clear(&setup->options);
    if (!options_parse(&setup->options, argv, error))
        return false;
    setup->policy = options_policy(&setup->options);
    config_load_default(&builtin_registry, &setup->policy);
    return true;
}

/* With a `key`, the rest of the ConfigMap is left out. */
static bool read_config_map(struct scheduler_setup *setup, const struct connection *connection,
                            const char *namespace, const char *name, const char *key,
                            GError **error)
{
    g_autofree char *path = resource_path("/api/v1", namespace, "configmaps", name, "");
    json_auto_t *config_map = connection_get(connection, path, error);
    if (!config_map)
        return false;
    if (key)
        json_object_set_new(config_map, "data",
                            json_pack("{s:O?}", key, AT(config_map, "data", key)));
    g_autoptr(GHashTable) data = config_map_data(config_map);
    g_autofree char *label = g_strjoin("/", namespace, name, NULL);
    return config_load_configmap(&builtin_registry, label, data, &setup->policy, error);
}

/* The file is in the scheduler's pod, so it can be had only if a ConfigMap is mounted there. */
static bool read_mounted_file(struct scheduler_setup *setup, const struct connection *connection,
                              const char *namespace, json_t *pod_spec, json_t *container,
                              GError **error)
{
    const char *file = setup->options.conf_file;
    g_autofree char *directory = g_path_get_dirname(file);
    g_autofree char *base_name = g_path_get_basename(file);
    json_t *mounts = AT(container, "volumeMounts");
    json_t *mount = find_by(mounts, "mountPath", file) ?: find_by(mounts, "mountPath", directory);
    json_t *source =
        AT(find_by(AT(pod_spec, "volumes"), "name", text_of(AT(mount, "name"))), "configMap");
    if (!text_of(AT(source, "name")))
        return FAIL(error,
                    "the scheduler reads %s, which no ConfigMap holds; name a copy with "
                    "--scheduler-flags",
                    file);
    const char *inner = text_of(AT(mount, "subPath")) ?: base_name;
    const char *key = text_of(AT(find_by(AT(source, "items"), "path", inner), "key")) ?: inner;
    return read_config_map(setup, connection, namespace, text_of(AT(source, "name")), key, error);
}

static char **arguments_of(json_t *container)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    json_t *command = AT(container, "command");
    json_t *args = AT(container, "args");
    for (size_t i = 1; i < json_array_size(command); i++)
        g_strv_builder_add(arguments, text_of(json_array_get(command, i)) ?: "");
    for (size_t i = 0; i < json_array_size(args); i++)
        g_strv_builder_add(arguments, text_of(json_array_get(args, i)) ?: "");
    return g_strv_builder_end(arguments);
}

static bool read_deployment(struct scheduler_setup *setup, const struct connection *connection,
                            const char *namespace, GError **error)
{
    g_autofree char *path =
        resource_path("/apis/apps/v1", namespace, "deployments", DEPLOYMENT, "");
    json_auto_t *deployment = connection_get(connection, path, error);
    if (g_error_matches(*error, CLI_ERROR, STATUS_NOT_FOUND)) {
        g_clear_error(error);
        remark("note: there is no Deployment %s/" DEPLOYMENT ", so the scheduler is taken to have "
               "its defaults; see --scheduler-namespace and --scheduler-flags",
               namespace);
        return true;
    }
    if (!deployment)
        return false;
    json_t *pod_spec = AT(deployment, "spec", "template", "spec");
    json_t *containers = AT(pod_spec, "containers");
    json_t *container = find_by(containers, "name", DEPLOYMENT) ?: json_array_get(containers, 0);
    g_auto(GStrv) arguments = arguments_of(container);
    if (!read_flags(setup, arguments, error)) {
        g_prefix_error(error, "the flags of Deployment %s/" DEPLOYMENT ": ", namespace);
        return false;
    }
    return !setup->options.conf_file ||
           read_mounted_file(setup, connection, namespace, pod_spec, container, error);
}

static bool read_given_flags(struct scheduler_setup *setup, const char *text, GError **error)
{
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) failure = NULL;
    if (*text && (!g_shell_parse_argv(text, NULL, &arguments, &failure) ||
                  !read_flags(setup, arguments, &failure)))
        return FAIL_WITH(error, STATUS_USAGE, "--scheduler-flags: %s", failure->message);
    const char *file = setup->options.conf_file;
    return !file || config_load_file(&builtin_registry, file, &setup->policy, error);
}

static void assume_defaults(struct scheduler_setup *setup)
{
    bool is_valid = read_flags(setup, (char *[]){NULL}, NULL);
    ASSERT(is_valid);
}

bool scheduler_setup_read(struct scheduler_setup *setup, const struct connection *connection,
                          const struct invocation *invocation, GError **error)
{
    const struct options *options = &setup->options;
    assume_defaults(setup);
    bool is_read = invocation->scheduler_flags
                       ? read_given_flags(setup, invocation->scheduler_flags, error)
                       : read_deployment(setup, connection,
                                         invocation->scheduler_namespace ?: "kube-system", error);
    if (is_read && options->conf_name)
        return read_config_map(setup, connection, options->conf_namespace, options->conf_name, NULL,
                               error);
    if (!is_read)
        assume_defaults(setup);
    return is_read;
}

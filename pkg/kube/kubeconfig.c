/* Finds the current context's cluster and user among the files, and reads those two entries. Other
 * entries and unknown keys are left alone, since a kubeconfig serves many tools. What would change
 * who we are, and is not supported, is refused by name. No error quotes a secret. */
#include "kube/kubeconfig.h"

#include <jansson.h>
#include <unistd.h>

#include "base/yaml.h"
#include "kube/access.h"
#include "kube/pem.h"

#define EXEC_API "client.authentication.k8s.io"

struct source {
    struct yaml_file *file;
    char *directory; /* absolute; relative paths in the file start here */
};

/* A context, cluster or user. All NULL if there is none. */
struct entry {
    const struct yaml_value *body;
    const char *directory;
};

static bool locate(GError **error, const struct yaml_value *value)
{
    if (value)
        yaml_locate_error(error, value);
    return false;
}

/* kubectl writes an empty string for a value that is not set. */
static bool get_text(const struct yaml_value *mapping, const char *key, const char **text,
                     GError **error)
{
    *text = NULL;
    if (!yaml_get_string(mapping, key, text, error))
        return false;
    if (*text && !**text)
        *text = NULL;
    return true;
}

static bool get_copy(const struct yaml_value *mapping, const char *key, char **copy, GError **error)
{
    const char *text = NULL;
    if (!get_text(mapping, key, &text, error))
        return false;
    *copy = g_strdup(text);
    return true;
}

static char *resolve(const struct entry *entry, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path)
                                    : g_build_filename(entry->directory, path, NULL);
}

static bool get_path(const struct entry *entry, const char *key, char **path, GError **error)
{
    const char *text = NULL;
    if (!get_text(entry->body, key, &text, error))
        return false;
    *path = text ? resolve(entry, text) : NULL;
    return true;
}

/* The file that `key` names, or else the base64 text under `key`-data. */
static bool get_pem(const struct entry *entry, const char *key, char **file, char **text,
                    GError **error)
{
    g_autofree char *data_key = g_strconcat(key, "-data", NULL);
    const char *base64 = NULL;
    if (!get_path(entry, key, file, error) || !get_text(entry->body, data_key, &base64, error))
        return false;
    if (!base64)
        return true;
    if (*file)
        return YAML_FAIL(error, yaml_get(entry->body, data_key), "%s and %s exclude each other",
                         key, data_key);
    gsize length = 0;
    g_autofree guchar *bytes = g_base64_decode(base64, &length);
    *text = g_strndup((const char *)bytes, length);
    if (!*text || !strstr(*text, "-----BEGIN"))
        return YAML_FAIL(error, yaml_get(entry->body, data_key), "%s is not PEM in base64",
                         data_key);
    return true;
}

/* Clusters */

static bool read_trust(const struct entry *cluster, struct endpoint *endpoint, GError **error)
{
    const struct yaml_value *body = cluster->body;
    g_autofree char *file = NULL;
    if (!get_pem(cluster, "certificate-authority", &file, &endpoint->ca, error) ||
        !yaml_get_bool(body, "insecure-skip-tls-verify", &endpoint->insecure, error))
        return false;
    if (endpoint->insecure && (file || endpoint->ca))
        return YAML_FAIL(error, yaml_get(body, "insecure-skip-tls-verify"),
                         "insecure-skip-tls-verify and a certificate authority exclude each other");
    if (file && !endpoint_set_ca_file(endpoint, file, error))
        return locate(error, yaml_get(body, "certificate-authority"));
    if (endpoint->ca && !pem_check_certificate(endpoint->ca, error))
        return locate(error, yaml_get(body, "certificate-authority-data"));
    return true;
}

static bool read_proxy(const struct entry *cluster, struct endpoint *endpoint, GError **error)
{
    const char *url = NULL;
    if (!get_text(cluster->body, "proxy-url", &url, error))
        return false;
    if (!url)
        return true;
    if (g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://"))
        endpoint->proxy = g_strdup(url);
    else if (g_str_has_prefix(url, "socks5://")) /* as in Go, the proxy resolves the name */
        endpoint->proxy = g_strconcat("socks5h", strchr(url, ':'), NULL);
    else
        return YAML_FAIL(error, yaml_get(cluster->body, "proxy-url"),
                         "proxy-url must start with http://, https:// or socks5://");
    return true;
}

static bool read_cluster(const struct entry *cluster, const char *master, struct endpoint *endpoint,
                         GError **error)
{
    const char *server = NULL, *tls_name = NULL;
    if (!get_text(cluster->body, "server", &server, error) ||
        !get_text(cluster->body, "tls-server-name", &tls_name, error) ||
        !read_trust(cluster, endpoint, error) || !read_proxy(cluster, endpoint, error))
        return false;
    if (master)
        return endpoint_set_server(endpoint, master, tls_name, error);
    if (!server)
        return YAML_FAIL(error, cluster->body, "the cluster has no server");
    return endpoint_set_server(endpoint, server, tls_name, error) ||
           locate(error, yaml_get(cluster->body, "server"));
}

/* Exec plugins */

static bool read_exec_argv(const struct entry *exec, struct exec_plugin *plugin, GError **error)
{
    const char *command = NULL;
    const struct yaml_value *args = NULL;
    if (!get_text(exec->body, "command", &command, error) ||
        !yaml_get_sequence(exec->body, "args", &args, error))
        return false;
    if (!command)
        return YAML_FAIL(error, exec->body, "exec needs a command");

    plugin->argv = g_new0(char *, yaml_count(args) + 2);
    plugin->argv[0] = strchr(command, '/') ? resolve(exec, command) : g_strdup(command);
    for (size_t i = 0; i < yaml_count(args); i++) {
        plugin->argv[i + 1] = g_strdup(yaml_text(yaml_item(args, i)));
        if (!plugin->argv[i + 1])
            return YAML_FAIL(error, yaml_item(args, i), "an argument must be a string");
    }
    return true;
}

static bool read_exec_environment(const struct entry *exec, struct exec_plugin *plugin,
                                  GError **error)
{
    const struct yaml_value *variables = NULL;
    if (!yaml_get_sequence(exec->body, "env", &variables, error))
        return false;
    plugin->environment = g_get_environ();
    for (size_t i = 0; i < yaml_count(variables); i++) {
        const struct yaml_value *variable = yaml_item(variables, i);
        const char *name = NULL, *value = "";
        if (!get_text(variable, "name", &name, error) ||
            !yaml_get_string(variable, "value", &value, error))
            return false;
        if (!name || strchr(name, '='))
            return YAML_FAIL(error, variable, "a variable needs a name without \"=\"");
        plugin->environment = g_environ_setenv(plugin->environment, name, value, true);
    }
    return true;
}

static bool read_exec_version(const struct entry *exec, struct exec_plugin *plugin, GError **error)
{
    if (!get_copy(exec->body, "apiVersion", &plugin->api_version, error))
        return false;
    if (g_strcmp0(plugin->api_version, EXEC_API "/v1") != 0 &&
        g_strcmp0(plugin->api_version, EXEC_API "/v1beta1") != 0)
        return YAML_FAIL(error,
                         plugin->api_version ? yaml_get(exec->body, "apiVersion") : exec->body,
                         "exec needs the apiVersion " EXEC_API "/v1 or " EXEC_API "/v1beta1");
    return true;
}

/* NULL if a plugin can have the terminal. */
static const char *why_no_terminal(enum attendance attendance)
{
    if (attendance == UNATTENDED)
        return "the scheduler gives plugins no terminal";
    if (attendance == ATTENDED_STDIN_TAKEN)
        return "standard input is taken by a manifest";
    return isatty(STDIN_FILENO) ? NULL : "standard input is not a terminal";
}

static bool read_exec_mode(const struct entry *exec, enum attendance attendance,
                           struct exec_plugin *plugin, GError **error)
{
    static const char *const modes[] = {"Never", "IfAvailable", "Always", NULL};
    const struct yaml_value *field = yaml_get(exec->body, "interactiveMode");
    const char *mode = NULL;
    if (!get_text(exec->body, "interactiveMode", &mode, error))
        return false;
    mode = mode ?: "IfAvailable";
    if (!g_strv_contains(modes, mode))
        return YAML_FAIL(error, field, "interactiveMode must be Never, IfAvailable or Always");
    const char *obstacle = why_no_terminal(attendance);
    if (obstacle && g_str_equal(mode, "Always"))
        return YAML_FAIL(error, field, "interactiveMode is Always, but %s", obstacle);
    plugin->interactive = !obstacle && !g_str_equal(mode, "Never");
    plugin->attended = attendance != UNATTENDED;
    plugin->timeout = plugin->attended ? NEVER : EXEC_PLUGIN_TIMEOUT;
    return true;
}

/* The cluster's extension that is meant for plugins, such as an audience. Only its scalars. */
static json_t *describe_extension(const struct yaml_value *cluster)
{
    const struct yaml_value *extensions = yaml_get(cluster, "extensions");
    for (size_t i = 0; i < yaml_count(extensions); i++) {
        const struct yaml_value *named = yaml_item(extensions, i);
        const struct yaml_value *extension = yaml_get(named, "extension");
        if (g_strcmp0(yaml_text(yaml_get(named, "name")), EXEC_API "/exec") != 0 || !extension ||
            yaml_kind(extension) != YAML_MAPPING)
            continue;
        json_t *config = json_object();
        for (size_t j = 0; j < yaml_count(extension); j++)
            json_object_set_new(config, yaml_text(yaml_key(extension, j)),
                                json_string(yaml_text(yaml_item(extension, j))));
        return config;
    }
    return NULL;
}

static json_t *describe_cluster(const struct yaml_value *cluster, const struct endpoint *endpoint)
{
    g_autofree char *ca = g_strdup(endpoint->ca);
    if (endpoint->ca_file)
        g_file_get_contents(endpoint->ca_file, &ca, NULL, NULL); /* checked a moment ago */
    g_autofree char *base64 = ca ? g_base64_encode((const guchar *)ca, strlen(ca)) : NULL;
    const char *server = yaml_text(yaml_get(cluster, "server"));
    return json_pack(
        "{s:s, s:s*, s:s*, s:s*, s:b, s:o*}", "server", server ? server : endpoint->url,
        "tls-server-name", yaml_text(yaml_get(cluster, "tls-server-name")), "proxy-url",
        yaml_text(yaml_get(cluster, "proxy-url")), "certificate-authority-data", base64,
        "insecure-skip-tls-verify", endpoint->insecure, "config", describe_extension(cluster));
}

/* `cluster` is what a plugin is told about the cluster, if it asks. */
static bool read_exec(const struct entry *exec, json_t *cluster, enum attendance attendance,
                      struct exec_plugin *plugin, GError **error)
{
    bool wants_cluster = false;
    if (!read_exec_argv(exec, plugin, error) || !read_exec_environment(exec, plugin, error) ||
        !read_exec_version(exec, plugin, error) ||
        !read_exec_mode(exec, attendance, plugin, error) ||
        !get_copy(exec->body, "installHint", &plugin->install_hint, error) ||
        !yaml_get_bool(exec->body, "provideClusterInfo", &wants_cluster, error))
        return false;

    json_auto_t *info = json_pack("{s:s, s:s, s:{s:b, s:O*}}", "apiVersion", plugin->api_version,
                                  "kind", "ExecCredential", "spec", "interactive",
                                  plugin->interactive, "cluster", wants_cluster ? cluster : NULL);
    g_autofree char *text = json_dumps(info, JSON_COMPACT);
    plugin->environment = g_environ_setenv(plugin->environment, "KUBERNETES_EXEC_INFO", text, true);
    return true;
}

/* Users */

static bool refuse_unsupported(const struct yaml_value *user, GError **error)
{
    static const struct {
        const char *key;
        const char *why;
    } unsupported[] = {
        {"as", "impersonation is not supported"},
        {"as-uid", "impersonation is not supported"},
        {"as-groups", "impersonation is not supported"},
        {"as-user-extra", "impersonation is not supported"},
        {"auth-provider", "not supported; use an exec plugin"},
        {"username", "basic authentication is not supported"},
        {"password", "basic authentication is not supported"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++) {
        const struct yaml_value *value = yaml_get(user, unsupported[i].key);
        const char *text = yaml_text(value);
        if (text ? *text != '\0' : yaml_count(value) > 0)
            return YAML_FAIL(error, value, "%s: %s", unsupported[i].key, unsupported[i].why);
    }
    return true;
}

static bool read_user(const struct entry *entry, json_t *cluster, enum attendance attendance,
                      struct user *user, GError **error)
{
    struct entry exec = {.directory = entry->directory};
    struct secret *certificate = &user->certificate;
    if (!refuse_unsupported(entry->body, error) ||
        !get_copy(entry->body, "token", &user->token.text, error) ||
        !get_path(entry, "tokenFile", &user->token.file, error) ||
        !get_pem(entry, "client-certificate", &certificate->file, &certificate->text, error) ||
        !get_pem(entry, "client-key", &user->key.file, &user->key.text, error) ||
        !yaml_get_mapping(entry->body, "exec", &exec.body, error))
        return false;

    /* As in client-go, a plugin is for users who have nothing else. */
    if (!exec.body || user->token.text || user->token.file || certificate->text ||
        certificate->file)
        return true;
    user->exec = g_new0(struct exec_plugin, 1);
    return read_exec(&exec, cluster, attendance, user->exec, error);
}

/* Merging */

static void source_clear(gpointer data)
{
    struct source *source = data;
    yaml_file_free(source->file);
    g_free(source->directory);
}

static bool add_source(GArray *sources, const char *path, GError **error)
{
    struct source source = {.file = yaml_file_read(path, error)};
    if (!source.file)
        return false;
    g_autofree char *directory = g_path_get_dirname(path);
    source.directory = g_canonicalize_filename(directory, NULL);
    g_array_append_val(sources, source);
    return yaml_expect(yaml_root(source.file), YAML_MAPPING, "a kubeconfig", error);
}

/* The first `kind` of that name. `entry` stays empty if there is none. */
static bool look_up(const GArray *sources, const char *kind, const char *name, struct entry *entry,
                    GError **error)
{
    g_autofree char *plural = g_strconcat(kind, "s", NULL);
    for (guint i = 0; i < sources->len; i++) {
        const struct source *source = &g_array_index(sources, struct source, i);
        const struct yaml_value *list = NULL;
        if (!yaml_get_sequence(yaml_root(source->file), plural, &list, error))
            return false;
        for (size_t j = 0; j < yaml_count(list); j++) {
            const struct yaml_value *named = yaml_item(list, j);
            if (g_strcmp0(yaml_text(yaml_get(named, "name")), name) == 0) {
                entry->directory = source->directory;
                return yaml_get_mapping(named, kind, &entry->body, error);
            }
        }
    }
    return true;
}

/* Finds the `kind` that has the name given under `key` in `referrer`, if one is given. */
static bool follow(const GArray *sources, const struct yaml_value *referrer, const char *key,
                   const char *kind, struct entry *entry, GError **error)
{
    const char *name = NULL;
    if (!get_text(referrer, key, &name, error) ||
        (name && !look_up(sources, kind, name, entry, error)))
        return false;
    return !name || entry->directory ||
           YAML_FAIL(error, yaml_get(referrer, key), "there is no %s named \"%s\"", kind, name);
}

static bool find_context(const GArray *sources, const char *name, struct entry *context,
                         GError **error)
{
    if (name)
        return look_up(sources, "context", name, context, error) &&
               (context->directory || FAIL(error, "there is no context named \"%s\"", name));
    for (guint i = 0; i < sources->len && !context->directory; i++) {
        const struct yaml_value *root = yaml_root(g_array_index(sources, struct source, i).file);
        if (!follow(sources, root, "current-context", "context", context, error))
            return false;
    }
    return true;
}

/* With a `master`, there need be no context and no cluster. */
static bool find_parties(const GArray *sources, struct entry context, const char *master,
                         struct entry *cluster, struct entry *user, GError **error)
{
    if (!follow(sources, context.body, "cluster", "cluster", cluster, error) ||
        !follow(sources, context.body, "user", "user", user, error))
        return false;
    if (cluster->body || master)
        return true;
    if (context.body)
        return YAML_FAIL(error, context.body, "the current context has no cluster");
    return YAML_FAIL(error, yaml_root(g_array_index(sources, struct source, 0).file),
                     "current-context is not set");
}

static struct kube_config *read_current(const struct entry *cluster, const struct entry *user_entry,
                                        const char *master, enum attendance attendance,
                                        GError **error)
{
    struct endpoint endpoint = {0};
    struct user user = {0};
    struct kube_config *config = NULL;
    if (read_cluster(cluster, master, &endpoint, error)) {
        json_auto_t *description = describe_cluster(cluster->body, &endpoint);
        if (read_user(user_entry, description, attendance, &user, error)) {
            config = kube_config_new(&endpoint, &user, error);
            if (!config)
                locate(error, user_entry->body);
        }
    }
    endpoint_clear(&endpoint);
    user_clear(&user);
    return config;
}

struct kube_config *kubeconfig_load(const char *const *paths, const char *context_name,
                                    const char *master, enum attendance attendance, GError **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(struct source));
    g_array_set_clear_func(sources, source_clear);
    for (; *paths; paths++)
        if (!add_source(sources, *paths, error))
            return NULL;

    struct entry context = {0}, cluster = {0}, user = {0};
    const char *namespace = NULL;
    if (!find_context(sources, context_name, &context, error) ||
        !get_text(context.body, "namespace", &namespace, error) ||
        !find_parties(sources, context, master, &cluster, &user, error))
        return NULL;
    struct kube_config *config = read_current(&cluster, &user, master, attendance, error);
    if (config)
        config->namespace = g_strdup(namespace);
    return config;
}

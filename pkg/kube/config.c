/* Chooses where the configuration comes from: a kubeconfig, the pod's service account, or a bare
 * server address. */
#include "kube/config.h"

#include "kube/access.h"
#include "kube/kubeconfig.h"

#define SERVICE_ACCOUNT_DIRECTORY "/var/run/secrets/kubernetes.io/serviceaccount"

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

struct kube_config *kube_config_in_cluster(const char *server, const char *directory,
                                           GError **error)
{
    g_autofree char *ca_file = g_build_filename(directory, "ca.crt", NULL);
    struct endpoint endpoint = {0};
    struct kube_config *config = NULL;
    if (endpoint_set_server(&endpoint, server, NULL, error) &&
        endpoint_set_ca_file(&endpoint, ca_file, error)) {
        struct user user = {.token.file = g_build_filename(directory, "token", NULL)};
        config = kube_config_new(&endpoint, &user, error);
    }
    g_autofree char *namespace_file = g_build_filename(directory, "namespace", NULL);
    if (!config)
        g_prefix_error(error, "in-cluster credentials: ");
    else if (g_file_get_contents(namespace_file, &config->namespace, NULL, NULL))
        g_strstrip(config->namespace);
    endpoint_clear(&endpoint);
    return config;
}

/* NULL outside a pod. */
static char *in_cluster_server(void)
{
    const char *host = unless_empty(g_getenv("KUBERNETES_SERVICE_HOST"));
    const char *port = unless_empty(g_getenv("KUBERNETES_SERVICE_PORT"));
    if (!host || !port)
        return NULL;
    return g_strdup_printf(strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
}

/* Those that exist, of the files that kubectl would read. */
static char **default_kubeconfigs(void)
{
    g_autofree char *home = g_build_filename(g_get_home_dir(), ".kube", "config", NULL);
    const char *list = unless_empty(g_getenv("KUBECONFIG"));
    g_auto(GStrv) paths = list ? g_strsplit(list, ":", 0) : g_strdupv((char *[]){home, NULL});
    g_autoptr(GStrvBuilder) existing = g_strv_builder_new();
    for (char **path = paths; *path; path++)
        if (g_file_test(*path, G_FILE_TEST_EXISTS))
            g_strv_builder_add(existing, *path);
    return g_strv_builder_end(existing);
}

static struct kube_config *anonymous(const char *server, GError **error)
{
    struct endpoint endpoint = {0};
    if (!endpoint_set_server(&endpoint, server, NULL, error))
        return NULL;
    return kube_config_new(&endpoint, &(struct user){0}, error);
}

struct kube_config *kube_config_load(const char *kubeconfig, const char *master, GError **error)
{
    master = unless_empty(master);
    if (unless_empty(kubeconfig))
        return kubeconfig_load((const char *[]){kubeconfig, NULL}, NULL, master, UNATTENDED, error);

    g_autofree char *server = in_cluster_server();
    if (server)
        return kube_config_in_cluster(master ? master : server, SERVICE_ACCOUNT_DIRECTORY, error);

    g_auto(GStrv) paths = default_kubeconfigs();
    if (paths[0])
        return kubeconfig_load((const char *const *)paths, NULL, master, UNATTENDED, error);
    if (master)
        return anonymous(master, error);
    g_set_error(error, MUSTER_ERROR, 0,
                "no cluster to connect to: this is not a pod, no kubeconfig was given, and there "
                "is none at %s",
                unless_empty(g_getenv("KUBECONFIG")) ? "$KUBECONFIG" : "~/.kube/config");
    return NULL;
}

struct kube_config *kube_config_load_for_user(const char *kubeconfig, const char *context,
                                              enum attendance attendance, GError **error)
{
    context = unless_empty(context);
    g_auto(GStrv) paths = unless_empty(kubeconfig) ? g_strdupv((char *[]){(char *)kubeconfig, NULL})
                                                   : default_kubeconfigs();
    if (paths[0])
        return kubeconfig_load((const char *const *)paths, context, NULL, attendance, error);
    if (!context)
        return kube_config_load(NULL, NULL, error);
    g_set_error(error, MUSTER_ERROR, 0, "there is no kubeconfig to hold the context \"%s\"",
                context);
    return NULL;
}

const char *kube_config_namespace(const struct kube_config *config)
{
    return unless_empty(config->namespace) ?: "default";
}

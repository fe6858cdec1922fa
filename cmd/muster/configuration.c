/* The configuration is read once, at start. */
#include "configuration.h"

#include "client/rest.h"
#include "config/config.h"
#include "signals.h"

/* NULL with no error if a stop was requested. */
static GHashTable *await_config_map(const struct options *options, struct kube_client *client,
                                    GError **error)
{
    for (bool first = true;; first = false) {
        g_autoptr(GError) failure = NULL;
        bool retry = false;
        GHashTable *data = rest_read_config_map(client, options->conf_namespace, options->conf_name,
                                                &retry, &failure);
        if (data)
            return data;
        if (!retry) {
            g_set_error(error, MUSTER_ERROR, 0,
                        "--scheduler-conf: %s; and there is no file of that name either",
                        failure->message);
            return NULL;
        }
        if (first)
            g_warning("cannot read the configuration, will keep trying: %s", failure->message);
        if (signals_wait(SECOND) == REQUEST_STOP)
            return NULL;
    }
}

static enum loading load_config_map(const struct options *options, struct kube_config *kube,
                                    struct policy *policy, GError **error)
{
    struct kube_client *client = kube_client_new(kube);
    g_autoptr(GHashTable) data = await_config_map(options, client, error);
    kube_client_free(client);
    if (!data)
        return *error ? LOADING_FAILED : LOADING_INTERRUPTED;
    g_autofree char *name = g_strjoin("/", options->conf_namespace, options->conf_name, NULL);
    return config_load_configmap(&builtin_registry, name, data, policy, error) ? LOADING_DONE
                                                                               : LOADING_FAILED;
}

enum loading configuration_load(const struct options *options, struct kube_config *kube,
                                struct policy *policy, GError **error)
{
    *policy = options_policy(options);
    enum loading loading = LOADING_DONE;
    if (options->conf_name)
        loading = load_config_map(options, kube, policy, error);
    else if (!options->conf_file)
        config_load_default(&builtin_registry, policy);
    else if (!config_load_file(&builtin_registry, options->conf_file, policy, error))
        loading = LOADING_FAILED;

    if (loading == LOADING_DONE) {
        g_autofree char *description = config_describe(policy);
        g_message("%s", description);
    }
    return loading;
}

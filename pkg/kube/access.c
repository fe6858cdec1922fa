/* A server, and the credentials for it. */
#include "kube/access.h"

#include "base/clock.h"

struct kube_config *kube_config_new(struct endpoint *endpoint, struct user *user, GError **error)
{
    struct kube_config *config = g_new0(struct kube_config, 1);
    config->endpoint = *endpoint;
    *endpoint = (struct endpoint){0};
    if (!endpoint_is_encrypted(&config->endpoint))
        user_clear(user);
    config->authenticator = authenticator_new(user, wall_now(), error);
    if (!config->authenticator)
        g_clear_pointer(&config, kube_config_free);
    return config;
}

void kube_config_free(struct kube_config *config)
{
    if (!config)
        return;
    endpoint_clear(&config->endpoint);
    authenticator_free(config->authenticator);
    g_free(config->namespace);
    g_free(config);
}

struct credentials *kube_config_credentials(struct kube_config *config,
                                            const struct credentials *rejected)
{
    return authenticator_get(config->authenticator, rejected, wall_now());
}

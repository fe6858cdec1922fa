/* The inside of a kube_config, for this package alone. */
#pragma once

#include "kube/authenticator.h"
#include "kube/config.h"
#include "kube/endpoint.h"

struct kube_config {
    struct endpoint endpoint;
    struct authenticator *authenticator;
    char *namespace; /* NULL if none is given */
};

/* Takes over what `endpoint` and `user` own, also on failure. Over plain HTTP the user is left out,
 * as in client-go, so that no secret travels in the clear. */
struct kube_config *kube_config_new(struct endpoint *endpoint, struct user *user, GError **error);

/* For a pod's service account, whose files are in `directory`. */
struct kube_config *kube_config_in_cluster(const char *server, const char *directory,
                                           GError **error);

/* See authenticator_get(). */
struct credentials *kube_config_credentials(struct kube_config *config,
                                            const struct credentials *rejected);

/* Where the API server is, and who we are to it. */
#pragma once

#include "base/base.h"

/* May be used by clients on several threads at once, and must outlive them. */
struct kube_config;

/* Whether a person waits for the program. If so, a credential plugin has no time limit. */
enum attendance {
    UNATTENDED,
    ATTENDED,             /* the plugin may also ask questions, if stdin is a terminal */
    ATTENDED_STDIN_TAKEN, /* the program reads stdin itself */
};

/* Reads `kubeconfig` if given; else the in-cluster credentials if this is a pod; else $KUBECONFIG
 * or ~/.kube/config. `master`, if given, replaces the server's URL. Empty counts as not given.
 * With a `master` and none of the others, requests are anonymous. It is UNATTENDED.
 * The error names the file, the line and the cause. The caller frees the result. */
struct kube_config *kube_config_load(const char *kubeconfig, const char *master, GError **error);

/* As kubectl does it: a kubeconfig goes before the pod's credentials, and `context`, if given,
 * replaces the current one. */
struct kube_config *kube_config_load_for_user(const char *kubeconfig, const char *context,
                                              enum attendance attendance, GError **error);

/* That of the context or of the pod, or else "default". Borrowed from the config. */
const char *kube_config_namespace(const struct kube_config *config);

/* Accepts NULL. */
void kube_config_free(struct kube_config *config);

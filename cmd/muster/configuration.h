/* Loads the policy from where the flags say: a file, a ConfigMap or the built-in default. */
#pragma once

#include "config/options.h"
#include "framework/policy.h"
#include "kube/config.h"

enum loading {
    LOADING_DONE,
    LOADING_FAILED,      /* `error` says why */
    LOADING_INTERRUPTED, /* by a request to stop */
};

/* For a ConfigMap, it waits until the API server answers. Only for the main thread. */
enum loading configuration_load(const struct options *options, struct kube_config *kube,
                                struct policy *policy, GError **error);

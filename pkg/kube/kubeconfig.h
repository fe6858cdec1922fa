/* Reads kubeconfig files, as kubectl does. */
#pragma once

#include "kube/config.h"

/* The named context, or for NULL the current one, of the files at `paths`, which is not empty and
 * is ended by NULL. The first file to define a name, or the current context, wins. `master`, if not
 * NULL, replaces the server. The caller frees the result. */
struct kube_config *kubeconfig_load(const char *const *paths, const char *context_name,
                                    const char *master, enum attendance attendance, GError **error);

/* A program that prints credentials, as the `exec` section of a kubeconfig describes it. */
#pragma once

#include "kube/credentials.h"

#define EXEC_PLUGIN_TIMEOUT (30 * SECOND)

/* Owns its members. */
struct exec_plugin {
    char **argv;
    char **environment; /* whole, KUBERNETES_EXEC_INFO included */
    char *api_version;
    char *install_hint;     /* may be NULL */
    millis timeout;         /* may be NEVER */
    bool interactive;       /* it gets our stdin */
    bool attended;          /* a person may have to log in, so it runs only when it must */
    _Atomic bool cancelled; /* set from any thread, to end a run as a time-out does */
};

/* Runs the program, with no shell and with our stderr, and waits for it. `*expires` is NEVER if it
 * names no time. The caller releases the result. */
struct credentials *exec_plugin_run(const struct exec_plugin *plugin, millis *expires,
                                    GError **error);

/* Accepts NULL. */
void exec_plugin_free(struct exec_plugin *plugin);

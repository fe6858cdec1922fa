/* Keeps the pods of kube-system from being victims. Pods of the two system-critical priority
 * classes are never victims, with this plugin or without it. */
#include "plugins/plugins.h"

static struct obstacle evictable(struct plugin_context *self G_GNUC_UNUSED,
                                 const struct eviction_case *eviction)
{
    bool is_system = g_str_equal(eviction->job->namespace, "kube-system");
    return (struct obstacle){is_system ? REASON_VICTIM_IN_KUBE_SYSTEM : REASON_NONE,
                             .job = eviction->job};
}

const struct plugin conformance_plugin = {
    .name = "conformance",
    .evictable = evictable,
};

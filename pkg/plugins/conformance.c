/* Keeps the pods of kube-system from being victims. Pods of the two system-critical priority
 * classes are never victims, with this plugin or without it. */
#include "plugins/plugins.h"

static bool is_system_pod(const struct task *task)
{
    return g_str_equal(task->namespace, "kube-system");
}

const struct plugin conformance_plugin = {
    .name = "conformance",
    .shields_from_preempt = is_system_pod,
    .shields_from_reclaim = is_system_pod,
};

/* The hard rules of kube-scheduler. Those that need only the node, and host ports, are here; the
 * others are its parts. Room is the framework's own concern. */
#include "framework/session.h"
#include "plugins/plugins.h"

enum {
    MEMORY_PRESSURE,
    DISK_PRESSURE,
    PID_PRESSURE,
};

static const struct plugin_argument arguments[] = {
    [MEMORY_PRESSURE] = {.name = "predicate.MemoryPressureEnable", .boolean = true},
    [DISK_PRESSURE] = {.name = "predicate.DiskPressureEnable", .boolean = true},
    [PID_PRESSURE] = {.name = "predicate.PIDPressureEnable", .boolean = true},
    {0},
};

static bool tolerates_cordon(const struct node_rules *rules)
{
    SHARED_AUTO atom empty = atom_new("");
    return node_rules_tolerate(rules, &(struct taint){.key = "node.kubernetes.io/unschedulable",
                                                      .value = empty,
                                                      .effect = EFFECT_NO_SCHEDULE});
}

static const char *screen(const struct plugin_context *self, const struct shape *shape,
                          const struct node *node)
{
    if (node->cordoned && !tolerates_cordon(shape->node_rules))
        return "node(s) were unschedulable";
    if (!node_rules_tolerate_node(shape->node_rules, node))
        return "node(s) had untolerated taint(s)";
    if (!node_rules_select(shape->node_rules, node))
        return "node(s) didn't match Pod's node affinity/selector";
    if (self->arguments[MEMORY_PRESSURE] && (node->pressures & PRESSURE_MEMORY) &&
        shape_is_best_effort(shape))
        return "node(s) had memory pressure";
    if (self->arguments[DISK_PRESSURE] && (node->pressures & PRESSURE_DISK))
        return "node(s) had disk pressure";
    if (self->arguments[PID_PRESSURE] && (node->pressures & PRESSURE_PID))
        return "node(s) had PID pressure";
    return NULL;
}

static unsigned prepare(struct plugin_context *self G_GNUC_UNUSED, const struct member *member,
                        enum view view G_GNUC_UNUSED)
{
    return member->task->shape->ports ? WILL_FILTER : 0;
}

static const char *filter(struct plugin_context *self, const struct member *member, uint32_t node,
                          enum view view)
{
    bool is_taken = census_port_is_taken(self->session->census, member->task->shape,
                                         session_node(self->session, node)->name, view == VIEW_NOW);
    return is_taken ? "node(s) didn't have free ports for the requested pod ports" : NULL;
}

static const struct plugin ports_plugin = {.name = "ports", .prepare = prepare, .filter = filter};

static const struct plugin *const parts[] = {
    &layout_plugin, &ports_plugin,    &volumes_plugin, &spread_plugin,    &pod_affinity_plugin,
    &numa_plugin,   &reserved_plugin, &claimed_plugin, &nominated_plugin, NULL,
};

const struct plugin predicates_plugin = {
    .name = "predicates",
    .arguments = arguments,
    .parts = parts,
    .is_mandatory = true,
    .screen = screen,
};

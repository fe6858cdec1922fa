/* Keeps a pod off a node whose kubelet would refuse it for want of room in one NUMA zone. */
#include "allocators/numa/numa_node.h"

#include "framework/session.h"
#include "plugins/plugins.h"

/* Room that only waits for a report is as good as being vacated: nobody is evicted in its stead. */
static void expect_reports(struct plugin_context *self)
{
    struct session *session = self->session;
    FOR_EACH_IN_SET (node, session->snapshot->numa_nodes) {
        millis overdue_at = numa_node_overdue_at(node);
        if (overdue_at != NEVER && overdue_at > session->now) {
            session->has_leavers = true;
            session_wake_at(session, overdue_at);
        }
    }
}

static unsigned prepare(struct plugin_context *self, const struct member *member,
                        enum view view G_GNUC_UNUSED)
{
    bool matters = member->task->shape->pins && SET_SIZE(self->session->snapshot->numa_nodes) > 0;
    return matters ? WILL_FILTER : 0;
}

static const char *filter(struct plugin_context *self, const struct member *member, uint32_t index,
                          enum view view)
{
    const struct session *session = self->session;
    const struct numa_node *node =
        numa_node_of(session->snapshot->numa_nodes, session_node(session, index)->name);
    if (!node)
        return NULL;
    /* Where reports have stopped, an eviction would free nothing that could be used. */
    bool is_overdue = numa_node_overdue_at(node) <= session->now;
    if (numa_node_admits(node, session->census, member->task->shape->pins,
                         view == VIEW_NOW || is_overdue))
        return NULL;
    return is_overdue ? "node(s) had no room in one NUMA zone, by an outdated NodeResourceTopology"
                      : "node(s) had no room in one NUMA zone";
}

const struct plugin numa_plugin = {
    .name = "numa",
    .open = expect_reports,
    .prepare = prepare,
    .filter = filter,
};

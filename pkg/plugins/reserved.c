/* A reservation withholds plain resources. This keeps off its nodes the pods that could take what
 * no column counts: a NUMA zone, an attach slot, or a place that a rule between pods would then
 * deny the owner. */
#include "framework/job_info.h"
#include "framework/timeline.h"
#include "plugins/plugins.h"
#include "state/rules.h"

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view G_GNUC_UNUSED)
{
    const struct session *session = self->session;
    const struct task *task = member->task;
    const struct reservation_info *reservation = timeline_on_nodes(session);
    if (!reservation ||
        !(task_has_claims(task) || (member->shape_info->traits & SHAPE_MAY_COMPETE)))
        return 0;
    FOR_EACH_IN_VECTOR (owner_member, reservation->owner->pending)
        if (state_rivalry(session_state(session), task, owner_member->task) != RIVALRY_NONE)
            return WILL_FILTER;
    return 0;
}

static const char *filter(struct plugin_context *self, const struct task_info *member G_GNUC_UNUSED,
                          uint32_t node, enum view view G_GNUC_UNUSED)
{
    return timeline_reserves(self->session, node) ? "node(s) were reserved" : NULL;
}

const struct plugin reserved_plugin = {
    .name = "reserved",
    .pre_filter = pre_filter,
    .filter = filter,
};

/* Some nodes keep room for jobs' unused minResources. A gang that is confined to them meets that as
 * a limit (framework/limits.h). One that could also run elsewhere passes the limit, so this filter
 * keeps it off those nodes once it would take the room that is kept. */
#include "framework/min_resources.h"
#include "plugins/plugins.h"

static bool concerns(struct session *session, const struct min_resources_scope *scope,
                     const struct task_info *member)
{
    bool is_kept = false;
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges)
        is_kept |= scope->kept[charge->column] > 0;
    return is_kept && !node_set_includes(scope->nodes, gang_nodes(session, member->gang));
}

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view G_GNUC_UNUSED)
{
    struct session *session = self->session;
    FOR_EACH_IN_VECTOR (scope, session_min_resources_scopes(session))
        if (concerns(session, scope, member) &&
            node_sets_overlap(scope->nodes, member->gang->nodes))
            return WILL_FILTER;
    return 0;
}

static const char *filter(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view)
{
    FOR_EACH_IN_VECTOR (scope, session_min_resources_scopes(self->session)) {
        if (!node_set_has(scope->nodes, node) || !concerns(self->session, scope, member))
            continue;
        FOR_EACH_IN_VECTOR (charge, member->shape_info->charges)
            if (scope->kept[charge->column] > 0 &&
                charge->amount > min_resources_left(scope, view, charge->column))
                return "node(s) had room that a job's minResources claims";
    }
    return NULL;
}

const struct plugin min_resources_plugin = {
    .name = "claimed",
    .keeps_room_for = REASON_KEPT_FOR_LATER_PODS,
    .pre_filter = pre_filter,
    .filter = filter,
};

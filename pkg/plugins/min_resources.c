/* A gang that can run only where minResources has claims meets those as a limit. One that could
 * also run elsewhere is kept off those nodes here, once their free room is all claimed. */
#include "framework/min_resources.h"
#include "plugins/plugins.h"

static bool concerns(struct session *session, const struct claim_scope *scope,
                     const struct member *member)
{
    bool is_claimed = false;
    FOR_EACH_IN_VECTOR (charge, member->footprint->charges)
        is_claimed |= scope->claimed[charge->column] > 0;
    return is_claimed && !node_set_includes(scope->nodes, gang_nodes(session, member->gang));
}

static unsigned prepare(struct plugin_context *self, const struct member *member,
                        enum view view G_GNUC_UNUSED)
{
    struct session *session = self->session;
    FOR_EACH_IN_VECTOR (scope, session_claim_scopes(session))
        if (concerns(session, scope, member) &&
            node_sets_overlap(scope->nodes, member->gang->nodes))
            return WILL_FILTER;
    return 0;
}

static const char *filter(struct plugin_context *self, const struct member *member, uint32_t node,
                          enum view view)
{
    FOR_EACH_IN_VECTOR (scope, session_claim_scopes(self->session)) {
        if (!node_set_has(scope->nodes, node) || !concerns(self->session, scope, member))
            continue;
        FOR_EACH_IN_VECTOR (charge, member->footprint->charges)
            if (scope->claimed[charge->column] > 0 &&
                charge->amount > claim_scope_left(scope, view, charge->column))
                return "node(s) had room that a job's minResources claims";
    }
    return NULL;
}

const struct plugin claimed_plugin = {
    .name = "claimed",
    .holds_room_for = REASON_KEPT_FOR_LATER_PODS,
    .prepare = prepare,
    .filter = filter,
};

/* Another scheduler nominates a pod to a node once it has preempted there. If we gave that room to
 * a pod of no higher priority, it would preempt that one too. */
#include "framework/job_info.h"
#include "plugins/plugins.h"
#include "state/rules.h"

struct nominees {
    const struct task **items; /* the highest priority first */
    size_t count;
    size_t capacity;
};

struct plugin_state {
    struct nominees *by_node;
    int32_t highest;
};

static void open_nominees(struct plugin_context *self)
{
    struct session *session = self->session;
    FOR_EACH_IN_SET (task, session_snapshot(session)->foreign_nominees) {
        uint32_t node = node_table_find(session_nodes(session), task->wait->reported_nomination);
        if (node == NOWHERE)
            continue;
        if (!self->state) {
            self->state = ARENA_NEW(session_arena(session), struct plugin_state, 1);
            self->state->by_node =
                ARENA_NEW(session_arena(session), struct nominees, session_node_count(session));
            self->state->highest = task->priority;
        }
        PUSH(session_arena(session), self->state->by_node[node], task);
    }
}

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view G_GNUC_UNUSED)
{
    return self->state && self->state->highest >= member->task->priority ? WILL_FILTER : 0;
}

/* The node's present room is asked about before this, and by a search for victims also after. */
static const char *filter(struct plugin_context *self, const struct task_info *member,
                          uint32_t node, enum view view)
{
    const struct session *session = self->session;
    const struct nominees nominees = self->state->by_node[node];
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges) {
        total nominated = 0;
        bool clashes = false;
        FOR_EACH_IN_VECTOR (nominee, nominees) {
            if ((*nominee)->priority < member->task->priority)
                break;
            const struct shape *shape = (*nominee)->shape;
            nominated +=
                resources_get(shape->request, session_nodes(session)->columns[charge->column]);
            clashes |=
                state_rivalry(session_state(session), member->task, *nominee) == RIVALRY_CERTAIN;
        }
        total room = session_idle(session, view, charge->column, node);
        if (clashes || (nominated > 0 && room - nominated < charge->amount))
            return "node(s) had room that another scheduler has nominated";
    }
    return NULL;
}

const struct plugin nominated_plugin = {
    .name = "nominated",
    .keeps_room_for = REASON_KEPT_FOR_NOMINATED_PODS,
    .open = open_nominees,
    .pre_filter = pre_filter,
    .filter = filter,
};

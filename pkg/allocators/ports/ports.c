/* Indexes the pods that have host ports, by port and node. */
#include "allocators/ports/ports.h"

#include "state/pod_index.h"
#include "state/state.h"

struct allocator_data {
    struct pod_index listeners;
    PLAIN_DATA;
};

static struct allocator_data *new_data(void)
{
    return SHARE(&(struct allocator_data){});
}

static void update(struct allocator_context *self, const struct allocation *allocation, int sign)
{
    FOR_EACH (port, allocation->task->shape->ports)
        pod_index_update(&self->data->listeners, port->port,
                         state_node_name(self->state, allocation), allocation, sign);
}

static bool clash(const struct task *task, const struct task *other)
{
    FOR_EACH (a, task->shape->ports)
        FOR_EACH (b, other->shape->ports)
            if (a->port == b->port && (!a->address || !b->address || a->address == b->address))
                return true;
    return false;
}

static bool pre_filter(struct allocator_context *self G_GNUC_UNUSED, const struct task *task,
                       enum view view G_GNUC_UNUSED)
{
    return task->shape->ports != NULL;
}

static const char *filter(struct allocator_context *self, const struct task *task, uint32_t node,
                          enum view view)
{
    atom name = state_node(self->state, node)->name;
    FOR_EACH (port, task->shape->ports)
        FOR_EACH_IN_SET (other, pod_index_get(self->data->listeners, port->port, name))
            if (occupant_counts_in(other, view) && clash(task, other->task))
                return "node(s) didn't have free ports for the requested pod ports";
    return NULL;
}

static unsigned traits(const struct shape *shape)
{
    return shape->ports ? SHAPE_ONE_PER_NODE | SHAPE_MAY_COMPETE | SHAPE_NEEDS_WHOLE_NODE : 0;
}

static enum rivalry rivalry(struct allocator_context *self G_GNUC_UNUSED, const struct task *task,
                            const struct task *other)
{
    return clash(task, other) ? RIVALRY_CERTAIN : RIVALRY_NONE;
}

const struct allocator ports_allocator = {
    .new_data = new_data,
    .update = update,
    .pre_filter = pre_filter,
    .filter = filter,
    .traits = traits,
    .rivalry = rivalry,
};

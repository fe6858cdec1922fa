/* Follows the reports of NUMA zones, and which pods came and went around each. */
#include "allocators/numa/numa.h"

#include "allocators/numa/numa_node.h"
#include "state/state.h"

struct allocator_data {
    struct numa_node_set nodes;
    struct pod_index pinned; /* by node */
    PLAIN_DATA;
    bool has_had_report; /* until then nothing is indexed, so that other clusters do not pay */
};

static struct allocator_data *new_data(void)
{
    return SHARE(&(struct allocator_data){});
}

static void update(struct allocator_context *self, const struct allocation *allocation, int sign)
{
    if (self->data->has_had_report && allocation->task->shape->numa_requests)
        pod_index_update(&self->data->pinned, NULL, state_node_name(self->state, allocation),
                         allocation, sign);
}

static void take_in(struct allocator_context *self, atom name, const struct numa_report *report,
                    const struct numa_node *earlier)
{
    SHARED_AUTO const struct numa_node *node = numa_node_new(
        name, report, pod_index_get(self->data->pinned, NULL, name), earlier, self->state->now);
    numa_node_set_put(&self->data->nodes, node);
}

static enum relevance observe(struct allocator_context *self, const struct change *change)
{
    if (change->kind != KIND_NUMA_REPORT)
        return RELEVANT_TO_NONE;
    struct allocator_data *data = self->data;
    const struct numa_node *old = numa_node_of(data->nodes, change->name);
    if (change->numa_report == (old ? old->report : NULL))
        return RELEVANT_TO_NONE;
    if (!data->has_had_report) {
        data->has_had_report = true;
        state_replay(self);
    }
    if (change->numa_report)
        take_in(self, change->name, change->numa_report, old);
    else
        numa_node_set_remove(&data->nodes, &(struct numa_node){.name = change->name});
    return RELEVANT_TO_ALL;
}

/* NULL unless the task holds NUMA requests on a node that has a report. */
static const struct numa_node *node_of(const struct allocator_data *data, const struct task *task)
{
    bool is_pinned = task && task->shape->numa_requests && task_holds_room(task);
    return is_pinned ? numa_node_of(data->nodes, task->node) : NULL;
}

static void note_departure(struct allocator_context *self, const struct numa_node *node,
                           const struct task *task)
{
    SHARED_AUTO struct numa_node *draft = SHARE(node);
    draft->has_turnover = true;
    if (SET_SIZE(draft->departed) == 0)
        draft->departed_at = self->state->now;
    if (task_has_arrived(task) && task_set_find(draft->shown, task))
        task_set_put(&draft->departed, task);
    task_set_remove(&draft->shown, task);
    task_set_remove(&draft->shown_before, task);
    numa_node_set_put(&self->data->nodes, draft);
    self->state->has_releasing = true;
}

static void reread(struct allocator_data *data, atom name)
{
    SHARED_AUTO const struct numa_node *node =
        numa_node_reread(numa_node_of(data->nodes, name), pod_index_get(data->pinned, NULL, name));
    if (node)
        numa_node_set_put(&data->nodes, node);
}

static bool observe_task(struct allocator_context *self, const struct task *old,
                         const struct task *task)
{
    const struct numa_node *before = node_of(self->data, old);
    const struct numa_node *after = node_of(self->data, task);
    if (after && !self->state->is_synced) { /* the first lists come in any order */
        take_in(self, after->name, after->report, NULL);
    } else if (before && before == after) {
        return task_has_arrived(old) != task_has_arrived(task);
    } else if (before) {
        note_departure(self, before, old);
        reread(self->data, old->node);
    }
    return false;
}

/* A report goes on showing a pod for a while after it has gone. Count its zone as releasing
 * meanwhile, or a waiting job would evict another pod for resources that are free already. */
static void snapshot(struct allocator_context *self, struct choices unwritten G_GNUC_UNUSED)
{
    struct state *state = self->state;
    FOR_EACH_IN_SET (node, self->data->nodes) {
        millis overdue_at = numa_node_overdue_at(node);
        if (overdue_at != NEVER && overdue_at > state->now) {
            state->has_releasing = true;
            state->changes_at = MIN(state->changes_at, overdue_at);
        }
    }
}

static const struct numa_report *emptied(struct arena *arena, const struct numa_report *report)
{
    VECTOR(struct numa_zone) zones = {0};
    FOR_EACH (zone, report->zones)
        PUSH(arena, zones,
             (struct numa_zone){.allocatable = zone->allocatable, .available = zone->allocatable});
    return KEEP(arena, numa_report_new(KEEP(arena, INTERN_LIST(zones.items, zones.count)),
                                       report->aligns_pods, NULL));
}

static void clone_node(struct allocator_context *self, const struct node *model,
                       const struct node *copy)
{
    ARENA_AUTO struct arena arena = {0};
    const struct numa_node *original = numa_node_of(self->data->nodes, model->name);
    if (original)
        take_in(self, copy->name, emptied(&arena, original->report), NULL);
}

static bool pre_filter(struct allocator_context *self, const struct task *task,
                       enum view view G_GNUC_UNUSED)
{
    return task->shape->numa_requests && SET_SIZE(self->data->nodes) > 0;
}

static const char *filter(struct allocator_context *self, const struct task *task, uint32_t index,
                          enum view view)
{
    const struct numa_node *node =
        numa_node_of(self->data->nodes, state_node(self->state, index)->name);
    if (!node)
        return NULL;
    /* Resources count as freed only once a report shows it. If reports have stopped, evicting here
     * would not help, so judge the node as it is now. */
    bool is_overdue = numa_node_overdue_at(node) <= self->state->now;
    if (numa_node_admits(node, pod_index_get(self->data->pinned, NULL, node->name),
                         task->shape->numa_requests, is_overdue ? VIEW_NOW : view))
        return NULL;
    return is_overdue ? "node(s) had no room in one NUMA zone, by an outdated NodeResourceTopology"
                      : "node(s) had no room in one NUMA zone";
}

static unsigned traits(const struct shape *shape)
{
    return shape->numa_requests ? SHAPE_MAY_COMPETE : 0;
}

static enum rivalry rivalry(struct allocator_context *self, const struct task *task,
                            const struct task *other)
{
    return pre_filter(self, task, VIEW_NOW) && other->shape->numa_requests ? RIVALRY_POSSIBLE
                                                                           : RIVALRY_NONE;
}

const struct allocator numa_allocator = {
    .new_data = new_data,
    .update = update,
    .observe = observe,
    .observe_task = observe_task,
    .snapshot = snapshot,
    .clone_node = clone_node,
    .pre_filter = pre_filter,
    .filter = filter,
    .traits = traits,
    .rivalry = rivalry,
};

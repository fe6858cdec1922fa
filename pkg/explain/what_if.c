/* Each edit keeps the parts of a snapshot in step with each other, as the cache would. */
#include "explain/what_if.h"

#include "explain/twins.h"

static struct job_view *edit_jobs(struct snapshot *copy)
{
    struct job_view *jobs = SHARE(copy->jobs);
    copy->jobs = KEEP(&copy->arena, jobs);
    return jobs;
}

void suppose_job(struct snapshot *copy, struct job *draft)
{
    jobdb_upsert(edit_jobs(copy), draft);
    shared_unref(draft);
}

static void vacate(struct snapshot *copy, const struct task *task)
{
    const struct node_table *nodes = copy->nodes;
    uint32_t node = node_table_find(nodes, task->node);
    FOR_EACH (amount, task->shape->request) {
        uint32_t column = node_table_column(nodes, amount->name);
        if (node == NOWHERE || column == NOWHERE)
            continue;
        size_t cell = node_table_cell(nodes, column, node);
        int64_t charge = column_charge(amount->value);
        copy->room.idle[cell] += charge;
        copy->room.future[cell] += charge;
        copy->room.drained[cell] += task->endless ? charge : 0;
    }
}

void suppose_job_ended(struct snapshot *copy, const struct job *job)
{
    struct census *census = SHARE(copy->census);
    copy->census = KEEP(&copy->arena, census);
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        vacate(copy, task);
        usage_replace(&census->usage, task, NULL);
        if (census_concerns(census, task))
            census_remove(census, task);
    }
    jobdb_delete(edit_jobs(copy), job->id);
}

const struct amount *resources_with(const struct amount *resources, atom name, total value)
{
    size_t count = list_length(resources);
    g_autofree struct amount *amounts = g_memdup2(resources, count * sizeof *resources);
    amounts[resources_find(resources, name) - resources].value = value;
    return resources_intern(amounts, count);
}

void suppose_capability(struct snapshot *copy, const struct queue *queue, atom resource,
                        total limit)
{
    struct queue_spec spec = *queue->spec;
    spec.capability = KEEP(&copy->arena, resources_with(spec.capability, resource, limit));
    SHARED_AUTO struct queue *draft = SHARE(queue);
    HAND_OVER(draft->spec, INTERN(&spec));
    struct queue_set queues = {.root = REF(copy->queues.root)};
    queue_set_put(&queues, draft);
    copy->queues.root = KEEP(&copy->arena, queues.root);
}

void suppose_more_nodes(struct snapshot *copy, const struct node *model, uint32_t count)
{
    struct arena *arena = &copy->arena;
    const struct node_table *old = copy->nodes;
    VECTOR(const struct node *) all = {0};
    FOR_EACH (row, old->rows)
        PUSH(arena, all, row->node);
    const struct node **twins = twins_make(copy, model, count);
    for (uint32_t number = 0; number < count; number++)
        PUSH(arena, all, twins[number]);
    const struct node_table *table = KEEP(arena, node_table_new(all.items, (uint32_t)all.count));

    size_t cells = node_table_cell_count(table);
    struct room room = {ARENA_NEW(arena, int64_t, cells), ARENA_NEW(arena, int64_t, cells),
                        ARENA_NEW(arena, int64_t, cells), ARENA_NEW(arena, int64_t, cells)};
    for (uint32_t node = 0; node < table->node_count; node++) {
        uint32_t known = node_table_find(old, table->rows[node].node->name);
        uint32_t source = known != NOWHERE ? known : node_table_find(old, model->name);
        for (uint32_t column = 0; column < table->column_count; column++) {
            size_t from = node_table_cell(old, column, source);
            size_t to = node_table_cell(table, column, node);
            room.empty[to] = copy->room.empty[from];
            room.idle[to] = known != NOWHERE ? copy->room.idle[from] : room.empty[to];
            room.drained[to] = known != NOWHERE ? copy->room.drained[from] : room.empty[to];
            room.future[to] = known != NOWHERE ? copy->room.future[from] : room.empty[to];
        }
    }
    copy->nodes = table;
    copy->room = room;
}

/* Sorts a node's pods into those that its report shows and those that it does not. */
#include "allocators/numa/numa_node.h"

static total lasting_amount(const struct numa_request *numa_requests, atom resource)
{
    total sum = 0;
    FOR_EACH (numa_request, numa_requests)
        sum += resources_get(numa_request->lasting, resource);
    return sum;
}

/* Takes the task's NUMA requests out of what the report shows in use, if that much is left
 * unexplained. */
static bool explains(const struct task *task, struct amount *unexplained, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (lasting_amount(task->shape->numa_requests, unexplained[i].name) > unexplained[i].value)
            return false;
    for (size_t i = 0; i < count; i++)
        unexplained[i].value -= lasting_amount(task->shape->numa_requests, unexplained[i].name);
    return true;
}

static int by_arrival(const void *left, const void *right)
{
    const struct task *a = *(const struct task *const *)left;
    const struct task *b = *(const struct task *const *)right;
    return COMPARE(a->life->started, b->life->started) ?: task_compare(a, b);
}

const struct numa_node *numa_node_new(atom name, const struct numa_report *report,
                                      struct occupant_set pinned, const struct numa_node *earlier,
                                      millis now)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(const struct task *) tasks = {0};
    FOR_EACH_IN_SET (occupant, pinned)
        PUSH(&arena, tasks, occupant->task);
    SORT(tasks, by_arrival);

    struct numa_node *node =
        SHARE(&(struct numa_node){.name = name,
                                  .report = report,
                                  .shown_before = earlier ? earlier->shown : (struct task_set){0}});
    size_t count = list_length(report->used);
    g_autofree struct amount *unexplained = g_memdup2(report->used, count * sizeof *unexplained);
    FOR_EACH_IN_VECTOR (task, tasks)
        if (task_has_arrived(*task) && explains(*task, unexplained, count))
            task_set_put(&node->shown, *task);
    if (earlier && numa_node_overdue_at(earlier) > now) {
        node->departed_at = earlier->departed_at;
        FOR_EACH_IN_SET (task, earlier->departed)
            if (explains(task, unexplained, count))
                task_set_put(&node->departed, task);
    }
    /* The watch of pods may lag, so the report may show a pod that is not yet seen here. */
    FOR_EACH_IN_VECTOR (task, tasks)
        if (!task_has_arrived(*task) && explains(*task, unexplained, count))
            task_set_put(&node->shown, *task);
    bool is_current = SET_SIZE(node->shown) == tasks.count && SET_SIZE(node->departed) == 0;
    node->has_turnover = earlier && earlier->has_turnover && !is_current;
    return node;
}

const struct numa_node *numa_node_reread(const struct numa_node *node, struct occupant_set pinned)
{
    size_t count = list_length(node->report->used);
    g_autofree struct amount *unexplained =
        g_memdup2(node->report->used, count * sizeof *unexplained);
    SHARED_AUTO struct numa_node *draft = SHARE(&(struct numa_node){
        .name = node->name, .report = node->report, .shown_before = node->shown_before});
    FOR_EACH_IN_SET (occupant, pinned) {
        const struct task *task = occupant->task;
        if (!task_set_find(node->shown_before, task))
            draft->has_turnover = node->has_turnover;
        else if (explains(task, unexplained, count))
            task_set_put(&draft->shown, task);
        else
            return NULL;
    }
    for (size_t i = 0; i < count; i++)
        if (unexplained[i].value > 0)
            return NULL;
    return REF(draft);
}

static bool needs_a_zone(const struct numa_report *report, const struct numa_request *numa_requests)
{
    FOR_EACH (numa_request, numa_requests)
        FOR_EACH (amount, numa_request->peak)
            if (resources_find(report->used, amount->name))
                return true;
    return false;
}

bool numa_node_admits(const struct numa_node *node, struct occupant_set pinned,
                      const struct numa_request *numa_requests, enum view view)
{
    if (!needs_a_zone(node->report, numa_requests))
        return true;
    ARENA_AUTO struct arena arena = {0};
    struct numa_traffic traffic = {.has_turnover = node->has_turnover};
    FOR_EACH_IN_SET (occupant, pinned) {
        const struct task *task = occupant->task;
        bool is_shown = task_has_arrived(task) && task_set_find(node->shown, task);
        bool goes = !occupant_counts_in(occupant, view);
        enum turn turn = is_shown                 ? TURN_LEAVING
                         : task_has_arrived(task) ? TURN_ADMITTED
                                                  : TURN_COMING;
        /* Only two cases correct the report: it shows a pod that goes, or lacks one that stays. */
        if (is_shown == goes)
            PUSH(&arena, traffic.pods[turn], task->shape->numa_requests);
    }
    if (view == VIEW_FUTURE)
        FOR_EACH_IN_SET (task, node->departed)
            PUSH(&arena, traffic.pods[TURN_LEAVING], task->shape->numa_requests);
    PUSH(&arena, traffic.pods[TURN_COMING], numa_requests);
    return topology_manager_admits(node->report, &traffic);
}

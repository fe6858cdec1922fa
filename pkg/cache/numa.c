/* Follows the reports of NUMA zones, and which pods came and went around each. */
#include "cache/state.h"

/* A cluster without reports does not pay for this index. */
static void start_counting_pins(struct cache *cache)
{
    cache->census->knows_pins = true;
    FOR_EACH_IN_TABLE (const struct task, task, cache->tasks)
        if (task_holds_room(task) && task->shape->pins)
            census_add(cache->census, task);
}

static void take_in(struct cache *cache, atom name, const struct numa_report *report,
                    const struct numa_node *earlier)
{
    SHARED_AUTO const struct numa_node *node =
        numa_node_new(name, report, cache->census, earlier, cache->now);
    numa_node_set_put(&cache->numa_nodes, node);
}

void numa_observe(struct cache *cache, const struct change *change)
{
    const struct numa_node *old = numa_node_of(cache->numa_nodes, change->name);
    if (change->numa_report == (old ? old->report : NULL))
        return;
    cache->version++;
    if (!change->numa_report) {
        numa_node_set_remove(&cache->numa_nodes, &(struct numa_node){.name = change->name});
        return;
    }
    if (!cache->census->knows_pins)
        start_counting_pins(cache);
    take_in(cache, change->name, change->numa_report, old);
}

/* NULL unless the task holds pins on a node that has a report. */
static const struct numa_node *host_of(const struct cache *cache, const struct task *task)
{
    bool is_pinned = task && task->shape->pins && task_holds_room(task);
    return is_pinned ? numa_node_of(cache->numa_nodes, task->node) : NULL;
}

static void note_departure(struct cache *cache, const struct numa_node *host,
                           const struct task *task)
{
    SHARED_AUTO struct numa_node *draft = SHARE(host);
    draft->has_turnover = true;
    if (SET_SIZE(draft->departed) == 0)
        draft->departed_at = cache->now;
    if (task_has_arrived(task) && task_set_find(draft->shown, task))
        task_set_put(&draft->departed, task);
    task_set_remove(&draft->shown, task);
    numa_node_set_put(&cache->numa_nodes, draft);
}

void numa_replace_task(struct cache *cache, const struct task *old, const struct task *task)
{
    const struct numa_node *before = host_of(cache, old);
    const struct numa_node *after = host_of(cache, task);
    if (after && !cache->synced) /* the first lists come in any order */
        take_in(cache, after->name, after->report, NULL);
    else if (before && before == after)
        cache->version += task_has_arrived(old) != task_has_arrived(task);
    else if (before)
        note_departure(cache, before, old);
}

bool numa_allows(const struct cache *cache, const struct decision *decision)
{
    SHARED_AUTO struct census *trial = NULL;
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        const struct pin *pins = bind->task->shape->pins;
        const struct numa_node *node =
            pins ? numa_node_of(cache->numa_nodes, bind->node->name) : NULL;
        if (!node)
            continue;
        trial = trial ?: SHARE(cache->census);
        if (!numa_node_admits(node, trial, pins, true))
            return false;
        SHARED_AUTO struct task *placed = SHARE(bind->task);
        ASSIGN(placed->node, node->name);
        census_add(trial, placed);
    }
    return true;
}

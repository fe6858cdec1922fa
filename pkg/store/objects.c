/* Keeps the objects other than pods and nodes, and works out whom a change to one affects. */
#include "api/pdb.h"
#include "cache/state.h"

void objects_notice(struct cache *cache, const struct notice *notice)
{
    struct arena *arena = &cache->orders.arena;
    PUSH(arena, cache->orders.notices, KEEP(arena, SHARE(notice)));
    cache->outbox_grew = true;
}

const struct group *objects_group(const struct cache *cache, atom job)
{
    const struct group_choice *choice = g_hash_table_lookup(cache->group_choices, job);
    for (unsigned dialect = 0; choice && dialect < MAX_DIALECTS; dialect++)
        if (choice->groups[dialect])
            return choice->groups[dialect];
    return NULL;
}

/* The API server's clock may be ahead of ours. Returns a new reference. Accepts NULL for both. */
static const struct group *as_first_seen(const struct cache *cache, const struct group *old,
                                         const struct group *group)
{
    millis latest = old && group && old->uid == group->uid ? old->created : cache->now;
    if (!group || group->created <= latest)
        return REF(group);
    struct group *draft = SHARE(group);
    draft->created = latest;
    return draft;
}

static void observe_group(struct cache *cache, const struct change *change)
{
    atom id = change->job;
    SHARED_AUTO const struct group *old = REF(objects_group(cache, id));
    const struct group_choice *known = g_hash_table_lookup(cache->group_choices, id);
    SHARED_AUTO struct group_choice *choice = SHARE(known ?: &(struct group_choice){.job = id});
    HAND_OVER(choice->groups[change->dialect],
              as_first_seen(cache, choice->groups[change->dialect], change->group));
    shared_table_set(cache->group_choices, id, choice);

    const struct group *group = objects_group(cache, id);
    if (!group)
        shared_table_set(cache->group_choices, id, NULL);
    if (!old || !group || old->uid != group->uid || old->spec != group->spec)
        cache->version++;
    jobs_draft(cache, id);
}

static void choose_queue(struct cache *cache, atom name, const struct queue *queue)
{
    const struct queue probe = {.name = name};
    const struct queue *old = queue_set_find(cache->queues, &probe);
    if (!old || !queue || old->uid != queue->uid || old->spec != queue->spec)
        cache->version++;
    if (!queue) {
        reports_forget(cache, SUBJECT_QUEUE, name);
        queue_set_remove(&cache->queues, &probe);
        return;
    }
    atom ignored = queue->spec->ignored;
    if (ignored && !queue->is_read_only && (!old || old->spec->ignored != ignored)) {
        SHARED_AUTO atom note = atom_printf(IGNORED_FIELDS "%s", ignored);
        objects_notice(cache, &(struct notice){.queue = queue, .note = note});
    }
    reports_touch(cache, SUBJECT_QUEUE, name);
    queue_set_put(&cache->queues, queue);
}

static void observe_queue(struct cache *cache, const struct change *change)
{
    const struct queue_choice *known = g_hash_table_lookup(cache->queue_choices, change->name);
    SHARED_AUTO struct queue_choice *choice =
        SHARE(known ?: &(struct queue_choice){.name = change->name});
    ASSIGN(choice->queues[change->dialect], change->queue);
    const struct queue *first = NULL;
    for (unsigned dialect = 0; dialect < MAX_DIALECTS; dialect++)
        first = first ?: choice->queues[dialect];
    shared_table_set(cache->queue_choices, change->name, first ? choice : NULL);
    choose_queue(cache, change->name, first);
}

const struct budget *objects_gang_budget(const struct cache *cache, const struct task *task)
{
    const struct membership *membership = task->membership;
    if (membership->kind != JOB_LONE || !membership->controller || membership->service)
        return NULL;
    FOR_EACH_BUDGET (budget, cache->gang_budgets, task->namespace)
        if (budget->controller == membership->controller)
            return budget;
    return NULL;
}

static void observe_budget(struct cache *cache, const struct change *change)
{
    const struct budget probe = {.namespace = change->namespace, .name = change->name};
    SHARED_AUTO const struct budget *old = REF(budget_set_find(cache->gang_budgets, &probe));
    SHARED_AUTO struct budget *budget = change->budget ? SHARE(change->budget) : NULL;
    cache->version++;
    if (budget) {
        budget->seen_at = cache->now;
        budget_set_put(&cache->budgets, budget);
    } else {
        budget_set_remove(&cache->budgets, &probe);
    }

    const struct budget *gang =
        budget && budget->controller && budget->min_available ? budget : NULL;
    if (old && gang && old->controller == gang->controller &&
        old->min_available == gang->min_available)
        return;
    budget_set_remove(&cache->gang_budgets, &probe);
    if (gang) {
        budget_set_put(&cache->gang_budgets, gang);
        tasks_regroup(cache, gang->controller);
    }
    if (old)
        tasks_regroup(cache, old->controller);
}

const struct priority_class *objects_priority_class(const struct cache *cache, atom name)
{
    if (!name)
        return NULL;
    return priority_class_set_find(cache->priority_classes, &(struct priority_class){.name = name});
}

static bool is_unevictable(const struct priority_class *class)
{
    return class && class->unevictable;
}

static void observe_priority_class(struct cache *cache, const struct change *change)
{
    bool was_unevictable = is_unevictable(objects_priority_class(cache, change->name));
    if (change->priority_class)
        priority_class_set_put(&cache->priority_classes, change->priority_class);
    else
        priority_class_set_remove(&cache->priority_classes,
                                  &(struct priority_class){.name = change->name});
    if (was_unevictable != is_unevictable(change->priority_class))
        tasks_reclassify(cache, change->name);
    FOR_EACH_IN_SET (job, cache->jobs->jobs)
        if (job->spec->priority_class == change->name)
            jobs_draft(cache, job->id);
    cache->version++;
}

static void observe_namespace(struct cache *cache, const struct change *change)
{
    if (change->namespace_object)
        namespace_set_put(&cache->namespaces, change->namespace_object);
    else
        namespace_set_remove(&cache->namespaces, &(struct namespace){.name = change->name});
    cache->version++;
}

void objects_observe(struct cache *cache, const struct change *change)
{
    static void (*const observers[])(struct cache *, const struct change *) = {
        [KIND_GROUP] = observe_group,         [KIND_QUEUE] = observe_queue,
        [KIND_BUDGET] = observe_budget,       [KIND_PRIORITY_CLASS] = observe_priority_class,
        [KIND_NAMESPACE] = observe_namespace, [KIND_CLAIM] = volumes_observe,
        [KIND_VOLUME] = volumes_observe,      [KIND_STORAGE_CLASS] = volumes_observe,
        [KIND_DRIVER] = volumes_observe,      [KIND_ATTACH_LIMITS] = volumes_observe,
        [KIND_ATTACHMENT] = volumes_observe,  [KIND_POOL] = volumes_observe,
        [KIND_NUMA_REPORT] = numa_observe,    [KIND_OWNER] = owners_observe,
    };
    observers[change->kind](cache, change);
}

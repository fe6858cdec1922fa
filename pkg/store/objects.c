/* Keeps the objects, and says what follows from them for a pod. */
#include "store/objects.h"

#include "api/pdb.h"
#include "base/table.h"

/* The objects of one name, by dialect. Both are shared values. */
struct group_choice {
    atom job;
    const struct group *groups[MAX_DIALECTS];
    PLAIN_DATA;
};

struct queue_choice {
    atom name;
    const struct queue *queues[MAX_DIALECTS];
    PLAIN_DATA;
};

void objects_init(struct object_store *objects, const struct transaction *transaction)
{
    *objects = (struct object_store){transaction,
                                     .group_choices = shared_table_new(),
                                     .children = shared_table_new(),
                                     .composed = shared_table_new(),
                                     .queue_choices = shared_table_new(),
                                     .namespaces = shared_table_new()};
}

void objects_clear(struct object_store *objects)
{
    g_hash_table_unref(objects->group_choices);
    g_hash_table_unref(objects->children);
    g_hash_table_unref(objects->composed);
    g_hash_table_unref(objects->queue_choices);
    g_hash_table_unref(objects->namespaces);
    SET_CLEAR(objects->queues);
    SET_CLEAR(objects->pdbs);
    SET_CLEAR(objects->gang_pdbs);
    SET_CLEAR(objects->priority_classes);
}

const struct group *objects_group(const struct object_store *objects, atom job)
{
    return g_hash_table_lookup(objects->composed, job) ?: objects_plain_group(objects, job);
}

const struct group *objects_root_group(const struct object_store *objects,
                                       const struct group *group, const struct group **fault)
{
    const struct group *root = group;
    const struct group *at = group;
    for (int level = 1; at->parent && level < MAX_GROUP_LEVELS; level++) {
        const struct group *parent = objects_plain_group(objects, at->parent);
        if (!parent)
            break;
        at = parent;
        root = at->is_basic ? root : at;
    }
    *fault = at->parent ? at : NULL;
    return *fault ? group : root;
}

const struct group *objects_plain_group(const struct object_store *objects, atom job)
{
    const struct group_choice *choice = g_hash_table_lookup(objects->group_choices, job);
    for (unsigned dialect = 0; choice && dialect < MAX_DIALECTS; dialect++)
        if (choice->groups[dialect])
            return choice->groups[dialect];
    return NULL;
}

/* The API server's clock may be ahead, so a group is dated no later than when we first saw it.
 * Returns a new reference. Accepts NULL for both. */
static const struct group *as_first_seen(const struct object_store *objects,
                                         const struct group *old, const struct group *group)
{
    millis latest =
        old && group && old->uid == group->uid ? old->created : objects->transaction->now;
    if (!group || group->created <= latest)
        return REF(group);
    struct group *draft = SHARE(group);
    draft->created = latest;
    return draft;
}

void objects_set_group(struct object_store *objects, const struct change *change)
{
    atom id = change->job;

    const struct group_choice *known = g_hash_table_lookup(objects->group_choices, id);
    SHARED_AUTO struct group_choice *choice = SHARE(known ?: &(struct group_choice){.job = id});
    HAND_OVER(choice->groups[change->dialect],
              as_first_seen(objects, choice->groups[change->dialect], change->group));
    shared_table_set(objects->group_choices, id, choice);

    if (!objects_plain_group(objects, id))
        shared_table_set(objects->group_choices, id, NULL);
}

const struct queue *objects_queue(const struct object_store *objects, atom name)
{
    return queue_set_find(objects->queues, &(struct queue){.name = name});
}

void objects_set_queue(struct object_store *objects, const struct change *change)
{
    const struct queue_choice *known = g_hash_table_lookup(objects->queue_choices, change->name);
    SHARED_AUTO struct queue_choice *choice =
        SHARE(known ?: &(struct queue_choice){.name = change->name});
    ASSIGN(choice->queues[change->dialect], change->queue);
    const struct queue *first = NULL;
    for (unsigned dialect = 0; dialect < MAX_DIALECTS; dialect++)
        first = first ?: choice->queues[dialect];
    shared_table_set(objects->queue_choices, change->name, first ? choice : NULL);
    if (first)
        queue_set_put(&objects->queues, first);
    else
        queue_set_remove(&objects->queues, &(struct queue){.name = change->name});
}

const struct pdb *objects_gang_pdb(const struct object_store *objects, const struct task *task)
{
    const struct membership *membership = task->membership;
    if (membership->kind != JOB_LONE || !membership->controller || membership->service)
        return NULL;
    FOR_EACH_PDB (pdb, objects->gang_pdbs, task->namespace)
        if (pdb->controller == membership->controller)
            return pdb;
    return NULL;
}

void objects_set_pdb(struct object_store *objects, const struct change *change)
{
    const struct pdb probe = {.namespace = change->namespace, .name = change->name};
    pdb_set_remove(&objects->pdbs, &probe);
    pdb_set_remove(&objects->gang_pdbs, &probe);
    if (!change->pdb)
        return;
    SHARED_AUTO struct pdb *pdb = SHARE(change->pdb);
    pdb->seen_at = objects->transaction->now;
    pdb_set_put(&objects->pdbs, pdb);
    if (pdb->controller && pdb->min_available)
        pdb_set_put(&objects->gang_pdbs, pdb);
}

const struct priority_class *objects_priority_class(const struct object_store *objects, atom name)
{
    if (!name)
        return NULL;
    return priority_class_set_find(objects->priority_classes,
                                   &(struct priority_class){.name = name});
}

void objects_set_priority_class(struct object_store *objects, const struct change *change)
{
    if (change->priority_class)
        priority_class_set_put(&objects->priority_classes, change->priority_class);
    else
        priority_class_set_remove(&objects->priority_classes,
                                  &(struct priority_class){.name = change->name});
}

static atom queue_of_namespace(const struct object_store *objects, atom name)
{
    const struct namespace *namespace = g_hash_table_lookup(objects->namespaces, name);
    return namespace ? namespace->queue : NULL;
}

bool objects_set_namespace(struct object_store *objects, const struct change *change)
{
    const struct namespace *namespace = change->namespace_object;
    atom queue = namespace ? namespace->queue : NULL;
    bool changes = queue != queue_of_namespace(objects, change->name);
    shared_table_set(objects->namespaces, change->name, queue ? namespace : NULL);
    return changes;
}

/* Parents may form a cycle, so `depth` counts the steps. NULL at the top. */
static const struct queue *parent_of(const struct object_store *objects, const struct queue *queue,
                                     int *depth)
{
    bool has_one = queue->spec->parent && ++*depth < QUEUE_MAX_DEPTH;
    return has_one ? objects_queue(objects, queue->spec->parent) : NULL;
}

millis objects_time_limit(const struct object_store *objects, atom name)
{
    millis limit = NEVER;
    int depth = 0;
    for (const struct queue *queue = objects_queue(objects, name); queue;
         queue = parent_of(objects, queue, &depth))
        limit = MIN(limit, queue->spec->max_runtime ?: NEVER);
    return limit == NEVER ? 0 : limit;
}

bool objects_allow_class(const struct object_store *objects, atom name, atom priority_class)
{
    int depth = 0;
    for (const struct queue *queue = priority_class ? objects_queue(objects, name) : NULL; queue;
         queue = parent_of(objects, queue, &depth))
        if (!queue_spec_allows(queue->spec, priority_class,
                               objects_priority_class(objects, priority_class)))
            return false;
    return true;
}

atom objects_declared_queue(const struct object_store *objects, atom namespace,
                            const struct job_spec *spec, const struct task *task)
{
    atom named = (spec ? spec->queue : NULL) ?: task ? task->membership->spec->queue : NULL;
    named = named ?: queue_of_namespace(objects, namespace);
    return named
               ?: objects->transaction->settings.namespace_as_queue
                  ? namespace
                  : objects->transaction->default_queue;
}

/* NULL if the group is basic, and in no other's job. */
static atom native_job_of(const struct object_store *objects, atom id)
{
    const struct group *group = objects_plain_group(objects, id);
    if (!group)
        return id;
    const struct group *fault;
    const struct group *root = objects_root_group(objects, group, &fault);
    return root->is_basic && !fault ? NULL : root->job;
}

atom objects_job_of(const struct object_store *objects, const struct task *task)
{
    const struct membership *membership = task->membership;
    const struct grant *grant = task->life->grant;
    if (!membership)
        return NULL;
    if (task->is_placeholder)
        return REF(task->job);
    if (grant && grant->job)
        return REF(grant->job);
    atom native = membership->scheduling_group && !grant
                      ? native_job_of(objects, membership->scheduling_group)
                      : NULL;
    if (native)
        return REF(native);
    switch (grant ? JOB_LONE : (enum job_kind)membership->kind) {
    case JOB_GROUP:
        return REF(membership->key);
    case JOB_ANNOTATED:
        return atom_printf("gang/%s/%s", task->namespace, membership->key);
    case JOB_LONE:
        break;
    }
    /* A budget that makes a gang can appear after its pods are bound. The id includes the queue, so
     * that regrouping moves no pod to another queue. */
    if (objects_gang_pdb(objects, task))
        return atom_printf("budget/%s/%s/%s", task->namespace, membership->controller,
                           grant ? grant->queue
                                 : objects_declared_queue(objects, task->namespace, NULL, task));
    return REF(task->uid);
}

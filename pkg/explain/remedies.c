/* A kind of change comes in sizes from 1 to some largest. If the largest starts the job, bisection
 * finds the least that does. Scheduling is not strictly monotonic, so a smaller one may exist, but
 * the one that is reported has always been seen to work. */
#include "explain/remedies.h"

#include <inttypes.h>

#include "base/duration.h"
#include "explain/outlook.h"
#include "explain/what_if.h"
#include "framework/framework.h"
#include "scheduler/cycle/cycle.h"

enum {
    MOST_NEW_NODES = 1024,
    MOST_JOBS_TO_SPARE = 16, /* each costs a session */
    MOST_JOBS_NAMED = 3,
};

struct remedy_type {
    const char *kind;
    /* 0 if the change does not apply. */
    int64_t (*largest)(const struct remedy_search *search);
    void (*apply)(const struct remedy_search *search, int64_t size, struct snapshot *copy);
    void (*describe)(const struct remedy_search *search, int64_t size, GString *text);
};

static atom resource_of(const struct remedy_search *search)
{
    uint32_t column = search->bottleneck.column;
    return column == NOWHERE ? NULL : search->snapshot->state->nodes->columns[column];
}

/* The step in which people would change an amount. */
static total step_of(atom resource)
{
    return g_str_equal(resource, RESOURCE_CPU) ? 100
           : resource_counts_bytes(resource)   ? 1 << 27
                                               : resource_unit(resource);
}

static void what_if_spec(const struct remedy_search *search, const struct job_spec *spec,
                         struct snapshot *copy)
{
    struct job *draft = SHARE(search->job);
    HAND_OVER(draft->spec, INTERN(spec));
    what_if_job(copy, draft);
}

/* For the pending pods of the bottleneck's shape. */
static void what_if_shape(const struct remedy_search *search, const struct shape *shape,
                          struct snapshot *copy)
{
    struct job *draft = SHARE(search->job);
    FOR_EACH_IN_SET (task, search->job->tasks[TASK_PENDING]) {
        if (task->shape != search->bottleneck.shape)
            continue;
        SHARED_AUTO struct task *reshaped = SHARE(task);
        HAND_OVER(reshaped->shape, INTERN(shape));
        job_remove_task(draft, task);
        job_add_task(draft, reshaped);
    }
    what_if_job(copy, draft);
}

/* The job's Queue and those above it. The count is bounded, since parents may form a cycle. */
struct queue_path {
    const struct queue *items[QUEUE_MAX_DEPTH];
    size_t count;
};

static struct queue_path path_of(const struct remedy_search *search)
{
    struct queue_path path = {0};
    for (atom name = search->job->queue; name && path.count < QUEUE_MAX_DEPTH;) {
        const struct queue *queue =
            queue_set_find(search->snapshot->queues, &(struct queue){.name = name});
        if (!queue)
            break;
        path.items[path.count++] = queue;
        name = queue->spec->parent;
    }
    return path;
}

/* Every hold on it is lifted. */

static int64_t is_on_hold(const struct remedy_search *search)
{
    bool is_held = search->job->is_held;
    struct queue_path path = path_of(search);
    for (size_t i = 0; i < path.count; i++)
        is_held |= path.items[i]->spec->hold;
    return is_held;
}

static void lift_holds(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                       struct snapshot *copy)
{
    struct job *draft = SHARE(search->job);
    EDIT(draft->wait)->unheld_at = draft->is_held ? copy->now : draft->wait->unheld_at;
    draft->is_held = false;
    what_if_job(copy, draft);

    struct queue_path path = path_of(search);
    for (size_t i = 0; i < path.count; i++) {
        struct queue_spec spec = *path.items[i]->spec;
        spec.hold = false;
        what_if_queue(copy, path.items[i], &spec);
    }
}

static void describe_holds(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                           GString *text)
{
    g_string_append(text, search->job->is_held ? "no hold on the job" : "");
    struct queue_path path = path_of(search);
    for (size_t i = 0; i < path.count; i++)
        if (path.items[i]->spec->hold)
            g_string_append_printf(text, "%s on queue \"%s\"", text->len > 0 ? " or" : "no hold",
                                   path.items[i]->name);
}

/* It declares no more than its queue's time limit. */

static int64_t declares_too_long(const struct remedy_search *search)
{
    const struct job *job = search->job;
    FOR_EACH_IN_SET (task, job->tasks[TASK_PENDING])
        if (job->time_limit && job_declared_runtime(job, task) > job->time_limit)
            return 1;
    return 0;
}

static void shorten_runtime(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                            struct snapshot *copy)
{
    struct job_spec spec = *search->job->spec;
    spec.max_runtime = search->job->time_limit;
    what_if_spec(search, &spec, copy);
}

static void describe_runtime(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                             GString *text)
{
    g_autofree char *limit = duration_format(search->job->time_limit);
    g_string_append_printf(text, "a maxRuntime of %s, which is its queue's limit", limit);
}

/* Other jobs end. */

static int64_t jobs_in_the_way(const struct remedy_search *search)
{
    return search->bottleneck.is_hopeless ? 0 : (int64_t)search->in_the_way.count;
}

static void end_jobs(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    for (int64_t i = 0; i < size; i++)
        what_if_job_ended(copy, search->in_the_way.items[i].job);
}

static void describe_ends(const struct remedy_search *search, int64_t size, GString *text)
{
    g_string_append(text, "the end of ");
    for (int64_t i = 0; i < MIN(size, MOST_JOBS_NAMED); i++) {
        const struct job *job = search->in_the_way.items[i].job;
        const char *joint = i == 0 ? "" : i == size - 1 ? " and " : ", ";
        g_string_append_printf(text, "%s%s/%s", joint, job->namespace, job->name);
    }
    if (size > MOST_JOBS_NAMED)
        g_string_append_printf(text, " and %" PRId64 " more", size - MOST_JOBS_NAMED);
}

/* The job goes to the front of its queue. */

static int64_t front_of_queue(const struct remedy_search *search)
{
    const struct job *job = search->job;
    int64_t least = job->spec->queue_priority;
    FOR_EACH_IN_SET (other, jobdb_find_queue(search->snapshot->jobs, job->queue)->waiting)
        least = other->priority == job->priority ? MIN(least, other->spec->queue_priority) : least;
    return MAX(least - 1, INT32_MIN);
}

static int64_t can_be_tried(const struct remedy_search *search)
{
    return search->bottleneck.shape != NULL;
}

static void move_up(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                    struct snapshot *copy)
{
    struct job_spec spec = *search->job->spec;
    spec.queue_priority = (int32_t)front_of_queue(search);
    what_if_spec(search, &spec, copy);
}

static void describe_move(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                          GString *text)
{
    g_string_printf(text, "a queuePriority of %" PRId64 ", ahead of its equals",
                    front_of_queue(search));
}

/* The gang starts smaller. */

static int64_t members_to_spare(const struct remedy_search *search)
{
    const struct job *job = search->job;
    return job->spec->roles || job->state != JOB_QUEUED
               ? 0
               : job->minimum - job->history->succeeded - 1;
}

static void lower_minimum(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    struct job *draft = SHARE(search->job);
    draft->minimum -= (uint32_t)size;
    what_if_job(copy, draft);
}

static void describe_minimum(const struct remedy_search *search, int64_t size, GString *text)
{
    g_string_printf(text, "a minMember of %" PRId64 " instead of %u", search->job->minimum - size,
                    search->job->minimum);
}

/* Its pods ask for less. */

static total request_less(const struct remedy_search *search, int64_t size)
{
    atom resource = resource_of(search);
    return resources_get(search->bottleneck.shape->request, resource) - size * step_of(resource);
}

static int64_t request_to_spare(const struct remedy_search *search)
{
    atom resource = resource_of(search);
    return resource ? (int64_t)(request_less(search, 1) / step_of(resource)) : 0;
}

static void lower_request(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    struct shape shape = *search->bottleneck.shape;
    shape.request = KEEP(&copy->arena, resources_with(shape.request, resource_of(search),
                                                      request_less(search, size)));
    what_if_shape(search, &shape, copy);
}

static void describe_request(const struct remedy_search *search, int64_t size, GString *text)
{
    atom resource = resource_of(search);
    g_string_append(text, "a request of ");
    amount_format(text, resource, request_less(search, size));
    g_string_append_printf(text, " %s a pod instead of ", resource);
    amount_format(text, resource, request_less(search, 0));
}

/* It gives up a rule. */

static int64_t has_topology(const struct remedy_search *search)
{
    return search->job->spec->required_topology != NULL;
}

static void relax_topology(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                           struct snapshot *copy)
{
    struct job_spec spec = *search->job->spec;
    spec.preferred_topology = g_steal_pointer(&spec.required_topology);
    what_if_spec(search, &spec, copy);
}

static void describe_topology(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                              GString *text)
{
    g_string_printf(text, "a topology that prefers one \"%s\" instead of requiring it",
                    search->job->spec->required_topology);
}

static atom required_of_parts(const struct remedy_search *search)
{
    atom key = NULL;
    FOR_EACH (rule, search->job->spec->sub_groups)
        key = rule->required_topology ?: key;
    return key;
}

static int64_t has_part_topology(const struct remedy_search *search)
{
    return required_of_parts(search) != NULL;
}

static void relax_part_topology(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                                struct snapshot *copy)
{
    struct job_spec spec = *search->job->spec;
    VECTOR(struct sub_group) rules = {0};
    FOR_EACH (rule, spec.sub_groups) {
        struct sub_group relaxed = *rule;
        if (rule->required_topology == required_of_parts(search))
            relaxed.preferred_topology = g_steal_pointer(&relaxed.required_topology);
        PUSH(&copy->arena, rules, relaxed);
    }
    spec.sub_groups = KEEP(&copy->arena, INTERN_LIST(rules.items, rules.count));
    what_if_spec(search, &spec, copy);
}

static void describe_part_topology(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                                   GString *text)
{
    g_string_printf(text, "parts that prefer one \"%s\" instead of requiring it",
                    required_of_parts(search));
}

static int64_t crowding_to_allow(const struct remedy_search *search)
{
    uint32_t limit = search->job->spec->max_per_node;
    return limit ? (int64_t)search->job->minimum - limit : 0;
}

static void allow_crowding(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    struct job_spec spec = *search->job->spec;
    spec.max_per_node += (uint32_t)size;
    what_if_spec(search, &spec, copy);
}

static void describe_crowding(const struct remedy_search *search, int64_t size, GString *text)
{
    uint32_t limit = search->job->spec->max_per_node;
    g_string_printf(text, "a maxPerNode of %" PRId64 " instead of %u", limit + size, limit);
}

static int64_t selects_nodes(const struct remedy_search *search)
{
    const struct shape *shape = search->bottleneck.shape;
    return shape && (shape->node_rules->node_selector || shape->node_rules->required);
}

static void accept_any_node(const struct remedy_search *search, int64_t size G_GNUC_UNUSED,
                            struct snapshot *copy)
{
    struct shape shape = *search->bottleneck.shape;
    struct node_rules rules = *shape.node_rules;
    rules.node_selector = NULL;
    rules.required = NULL;
    shape.node_rules = KEEP(&copy->arena, INTERN(&rules));
    what_if_shape(search, &shape, copy);
}

static void describe_any_node(const struct remedy_search *search G_GNUC_UNUSED,
                              int64_t size G_GNUC_UNUSED, GString *text)
{
    g_string_append(text, "pods without their nodeSelector and required node affinity");
}

/* It has a higher priority. */

static bool may_name(const struct remedy_search *search, const struct priority_class *class)
{
    struct queue_path path = path_of(search);
    for (size_t i = 0; i < path.count; i++)
        if (!queue_spec_allows(path.items[i]->spec, class->name, class))
            return false;
    return !g_str_has_prefix(class->name, "system-");
}

/* The least class above `value` that the job may have, or NULL. */
static const struct priority_class *class_above(const struct remedy_search *search, int32_t value)
{
    const struct priority_class *next = NULL;
    FOR_EACH_IN_SET (class, search->snapshot->priority_classes)
        if (class->value > value && may_name(search, class) &&
            (!next || class->value < next->value))
            next = class;
    return next;
}

static const struct priority_class *higher_class(const struct remedy_search *search, int64_t steps)
{
    const struct priority_class *class = class_above(search, search->job->priority);
    while (class && --steps > 0)
        class = class_above(search, class->value);
    return class;
}

static int64_t higher_classes(const struct remedy_search *search)
{
    int64_t count = 0;
    for (const struct priority_class *class = higher_class(search, 1); class; count++)
        class = class_above(search, class->value);
    return count;
}

static void raise_priority(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    const struct priority_class *class = higher_class(search, size);
    struct job *draft = SHARE(search->job);
    draft->priority = class->value;
    draft->never_preempts = class->never_preempts;
    what_if_job(copy, draft);
}

static void describe_priority(const struct remedy_search *search, int64_t size, GString *text)
{
    g_string_printf(text, "the PriorityClass \"%s\"", higher_class(search, size)->name);
}

/* Its queue may have more: in all, in a pool, or for each user. */

static atom limited_resource(const struct remedy_search *search)
{
    return search->snapshot->state->nodes->columns[search->bottleneck.limit.column];
}

static total capability_plus(const struct remedy_search *search, int64_t size)
{
    atom resource = limited_resource(search);
    return resources_get(queue_limit_capability(&search->bottleneck.limit), resource) +
           size * step_of(resource);
}

static int64_t capability_to_add(const struct remedy_search *search)
{
    const struct node_table *nodes = search->snapshot->state->nodes;
    const struct queue_limit *limit = &search->bottleneck.limit;
    if (!limit->queue || limit->counts_jobs ||
        !resources_find(queue_limit_capability(limit), limited_resource(search)))
        return 0;
    total capacity = 0;
    for (uint32_t node = 0; node < nodes->node_count; node++)
        capacity += nodes->capacity[node_table_cell(nodes, limit->column, node)];
    return (int64_t)MIN(capacity / step_of(limited_resource(search)) + 1, INT32_MAX);
}

static void raise_capability(const struct remedy_search *search, int64_t size,
                             struct snapshot *copy)
{
    what_if_capability(copy, &search->bottleneck.limit, limited_resource(search),
                       capability_plus(search, size));
}

static void describe_capability(const struct remedy_search *search, int64_t size, GString *text)
{
    const struct queue_limit *limit = &search->bottleneck.limit;
    atom resource = limited_resource(search);
    g_string_append(text, "a capability of ");
    amount_format(text, resource, capability_plus(search, size));
    g_string_append_printf(text, " %s for %squeue \"%s\"", resource,
                           limit->user ? "each user of " : "", limit->queue->name);
    if (limit->pool)
        g_string_append_printf(text, " in pool \"%s\"", limit->pool);
    g_string_append(text, " instead of ");
    amount_format(text, resource, capability_plus(search, 0));
}

static int64_t running_jobs_to_add(const struct remedy_search *search)
{
    return search->bottleneck.limit.counts_jobs ? SET_SIZE(search->snapshot->jobs->jobs) : 0;
}

static void allow_more_jobs(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    const struct queue *queue = search->bottleneck.limit.queue;
    struct queue_spec spec = *queue->spec;
    struct user_limits limits = *spec.per_user;
    limits.max_running_jobs += size;
    spec.per_user = KEEP(&copy->arena, INTERN(&limits));
    what_if_queue(copy, queue, &spec);
}

static void describe_more_jobs(const struct remedy_search *search, int64_t size, GString *text)
{
    const struct queue *queue = search->bottleneck.limit.queue;
    int64_t limit = queue->spec->per_user->max_running_jobs;
    g_string_printf(
        text, "a maxRunningJobs of %" PRId64 " for each user of queue \"%s\" instead of %" PRId64,
        limit + size, queue->name, limit);
}

/* The cluster grows. */

static int64_t nodes_to_add(const struct remedy_search *search)
{
    return search->bottleneck.model && !search->bottleneck.is_capped ? MOST_NEW_NODES : 0;
}

static void add_nodes(const struct remedy_search *search, int64_t size, struct snapshot *copy)
{
    what_if_more_nodes(copy, search->bottleneck.model, (uint32_t)size);
}

static void describe_nodes(const struct remedy_search *search, int64_t size, GString *text)
{
    g_string_printf(text, "%" PRId64 " more node%s like \"%s\"", size, size == 1 ? "" : "s",
                    search->bottleneck.model->name);
}

/* From what takes only patience, through what the job's owner can do, to what costs money. */
static const struct remedy_type remedy_types[] = {
    {"jobsEnd", jobs_in_the_way, end_jobs, describe_ends},
    {"hold", is_on_hold, lift_holds, describe_holds},
    {"maxRuntime", declares_too_long, shorten_runtime, describe_runtime},
    {"queuePriority", can_be_tried, move_up, describe_move},
    {"minMember", members_to_spare, lower_minimum, describe_minimum},
    {"request", request_to_spare, lower_request, describe_request},
    {"topology", has_topology, relax_topology, describe_topology},
    {"subGroups", has_part_topology, relax_part_topology, describe_part_topology},
    {"maxPerNode", crowding_to_allow, allow_crowding, describe_crowding},
    {"nodeSelector", selects_nodes, accept_any_node, describe_any_node},
    {"priorityClass", higher_classes, raise_priority, describe_priority},
    {"capability", capability_to_add, raise_capability, describe_capability},
    {"maxRunningJobs", running_jobs_to_add, allow_more_jobs, describe_more_jobs},
    {"nodes", nodes_to_add, add_nodes, describe_nodes},
};

/* Sets `*evictions` only if the change works. */
static bool works(const struct remedy_search *search, const struct remedy_type *type, int64_t size,
                  uint32_t *evictions)
{
    struct snapshot copy = snapshot_copy(search->snapshot);
    type->apply(search, size, &copy);
    struct session *session = engine_open(search->engine, &copy);
    cycle_run(session);
    const struct job_info *gang =
        job_info_find(session, jobdb_find(copy.jobs, search->job->id), NULL);
    bool has_room = gang_has_room(gang);
    if (has_room)
        *evictions = (uint32_t)gang->victims.count;
    session_close(session);
    snapshot_clear(&copy);
    return has_room;
}

/* 0 if no size works. Most answers are small, so the sizes double before they are halved. */
static int64_t least_size(const struct remedy_search *search, const struct remedy_type *type,
                          uint32_t *evictions)
{
    int64_t too_little = 0;
    int64_t enough = type->largest(search);
    if (enough <= 0 || !works(search, type, enough, evictions))
        return 0;
    while (too_little + 1 < enough) {
        int64_t size = MIN(2 * too_little + 1, too_little + (enough - too_little) / 2);
        if (works(search, type, size, evictions))
            enough = size;
        else
            too_little = size;
    }
    return enough;
}

/* Leaves out each of the first `size` jobs whose end is not needed. Returns how many remain. */
static int64_t spare_jobs(const struct remedy_search *search, const struct remedy_type *type,
                          int64_t size, uint32_t *evictions)
{
    struct holder *jobs = search->in_the_way.items;
    for (int64_t i = size <= MOST_JOBS_TO_SPARE ? size - 2 : -1; i >= 0; i--) {
        struct holder spared = jobs[i];
        jobs[i] = jobs[size - 1];
        if (works(search, type, size - 1, evictions))
            size--;
        else
            jobs[i] = spared;
    }
    return size;
}

struct remedies remedies_find(const struct remedy_search *search, struct arena *arena)
{
    struct remedies remedies = {0};
    for (const struct remedy_type *type = remedy_types;
         type < remedy_types + G_N_ELEMENTS(remedy_types); type++) {
        struct remedy remedy = {.kind = type->kind};
        int64_t size = least_size(search, type, &remedy.evictions);
        if (size == 0)
            continue;
        if (type->apply == end_jobs)
            size = spare_jobs(search, type, size, &remedy.evictions);
        g_autoptr(GString) text = g_string_new(NULL);
        type->describe(search, size, text);
        remedy.text = KEEP(arena, atom_new(text->str));
        PUSH(arena, remedies, remedy);
    }
    return remedies;
}

/* A kind of change comes in sizes from 1 to some largest. If the largest starts the job, bisection
 * finds the least that does. Scheduling is not strictly monotonic, so a smaller one may exist, but
 * the one that is reported has always been seen to work. */
#include "explain/remedies.h"

#include <inttypes.h>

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
    int64_t (*largest)(const struct predicament *predicament);
    void (*suppose)(const struct predicament *predicament, int64_t size, struct snapshot *copy);
    void (*describe)(const struct predicament *predicament, int64_t size, GString *text);
};

static atom resource_of(const struct predicament *predicament)
{
    uint32_t column = predicament->bottleneck.column;
    return column == NOWHERE ? NULL : predicament->snapshot->state->nodes->columns[column];
}

/* The step in which people would change an amount. */
static total step_of(atom resource)
{
    return g_str_equal(resource, RESOURCE_CPU) ? 100
           : resource_counts_bytes(resource)   ? 1 << 27
                                               : 1;
}

static void suppose_spec(const struct predicament *predicament, const struct job_spec *spec,
                         struct snapshot *copy)
{
    struct job *draft = SHARE(predicament->job);
    HAND_OVER(draft->spec, INTERN(spec));
    suppose_job(copy, draft);
}

/* For the pending pods of the bottleneck's shape. */
static void suppose_shape(const struct predicament *predicament, const struct shape *shape,
                          struct snapshot *copy)
{
    struct job *draft = SHARE(predicament->job);
    FOR_EACH_IN_SET (task, predicament->job->tasks[TASK_PENDING]) {
        if (task->shape != predicament->bottleneck.shape)
            continue;
        SHARED_AUTO struct task *reshaped = SHARE(task);
        HAND_OVER(reshaped->shape, INTERN(shape));
        job_remove_task(draft, task);
        job_add_task(draft, reshaped);
    }
    suppose_job(copy, draft);
}

/* Other jobs end. */

static int64_t jobs_in_the_way(const struct predicament *predicament)
{
    return predicament->bottleneck.is_hopeless ? 0 : (int64_t)predicament->in_the_way.count;
}

static void end_jobs(const struct predicament *predicament, int64_t size, struct snapshot *copy)
{
    for (int64_t i = 0; i < size; i++)
        suppose_job_ended(copy, predicament->in_the_way.items[i].job);
}

static void describe_ends(const struct predicament *predicament, int64_t size, GString *text)
{
    g_string_append(text, "the end of ");
    for (int64_t i = 0; i < MIN(size, MOST_JOBS_NAMED); i++) {
        const struct job *job = predicament->in_the_way.items[i].job;
        const char *joint = i == 0 ? "" : i == size - 1 ? " and " : ", ";
        g_string_append_printf(text, "%s%s/%s", joint, job->namespace, job->name);
    }
    if (size > MOST_JOBS_NAMED)
        g_string_append_printf(text, " and %" PRId64 " more", size - MOST_JOBS_NAMED);
}

/* The job goes to the front of its queue. */

static int64_t front_of_queue(const struct predicament *predicament)
{
    const struct job *job = predicament->job;
    int64_t least = job->spec->queue_priority;
    FOR_EACH_IN_SET (other, jobdb_find_queue(predicament->snapshot->jobs, job->queue)->waiting)
        least = other->priority == job->priority ? MIN(least, other->spec->queue_priority) : least;
    return MAX(least - 1, INT32_MIN);
}

static int64_t can_be_tried(const struct predicament *predicament)
{
    return predicament->bottleneck.shape != NULL;
}

static void move_up(const struct predicament *predicament, int64_t size G_GNUC_UNUSED,
                    struct snapshot *copy)
{
    struct job_spec spec = *predicament->job->spec;
    spec.queue_priority = (int32_t)front_of_queue(predicament);
    suppose_spec(predicament, &spec, copy);
}

static void describe_move(const struct predicament *predicament, int64_t size G_GNUC_UNUSED,
                          GString *text)
{
    g_string_printf(text, "a queuePriority of %" PRId64 ", ahead of its equals",
                    front_of_queue(predicament));
}

/* The gang starts smaller. */

static int64_t members_to_spare(const struct predicament *predicament)
{
    const struct job *job = predicament->job;
    return job->spec->roles || job->state != JOB_QUEUED ? 0 : job->minimum - job->succeeded - 1;
}

static void lower_minimum(const struct predicament *predicament, int64_t size,
                          struct snapshot *copy)
{
    struct job *draft = SHARE(predicament->job);
    draft->minimum -= (uint32_t)size;
    suppose_job(copy, draft);
}

static void describe_minimum(const struct predicament *predicament, int64_t size, GString *text)
{
    g_string_printf(text, "a minMember of %" PRId64 " instead of %u",
                    predicament->job->minimum - size, predicament->job->minimum);
}

/* Its pods ask for less. */

static total request_less(const struct predicament *predicament, int64_t size)
{
    atom resource = resource_of(predicament);
    return resources_get(predicament->bottleneck.shape->request, resource) -
           size * step_of(resource);
}

static int64_t request_to_spare(const struct predicament *predicament)
{
    atom resource = resource_of(predicament);
    return resource ? (int64_t)(request_less(predicament, 1) / step_of(resource)) : 0;
}

static void lower_request(const struct predicament *predicament, int64_t size,
                          struct snapshot *copy)
{
    struct shape shape = *predicament->bottleneck.shape;
    shape.request = KEEP(&copy->arena, resources_with(shape.request, resource_of(predicament),
                                                      request_less(predicament, size)));
    suppose_shape(predicament, &shape, copy);
}

static void describe_request(const struct predicament *predicament, int64_t size, GString *text)
{
    atom resource = resource_of(predicament);
    g_string_append(text, "a request of ");
    amount_format(text, resource, request_less(predicament, size));
    g_string_append_printf(text, " %s a pod instead of ", resource);
    amount_format(text, resource, request_less(predicament, 0));
}

/* It gives up a rule. */

static int64_t has_topology(const struct predicament *predicament)
{
    return predicament->job->spec->required_topology != NULL;
}

static void relax_topology(const struct predicament *predicament, int64_t size G_GNUC_UNUSED,
                           struct snapshot *copy)
{
    struct job_spec spec = *predicament->job->spec;
    spec.preferred_topology = g_steal_pointer(&spec.required_topology);
    suppose_spec(predicament, &spec, copy);
}

static void describe_topology(const struct predicament *predicament, int64_t size G_GNUC_UNUSED,
                              GString *text)
{
    g_string_printf(text, "a topology that prefers one \"%s\" instead of requiring it",
                    predicament->job->spec->required_topology);
}

static int64_t crowding_to_allow(const struct predicament *predicament)
{
    uint32_t limit = predicament->job->spec->max_per_node;
    return limit ? (int64_t)predicament->job->minimum - limit : 0;
}

static void allow_crowding(const struct predicament *predicament, int64_t size,
                           struct snapshot *copy)
{
    struct job_spec spec = *predicament->job->spec;
    spec.max_per_node += (uint32_t)size;
    suppose_spec(predicament, &spec, copy);
}

static void describe_crowding(const struct predicament *predicament, int64_t size, GString *text)
{
    uint32_t limit = predicament->job->spec->max_per_node;
    g_string_printf(text, "a maxPerNode of %" PRId64 " instead of %u", limit + size, limit);
}

static int64_t selects_nodes(const struct predicament *predicament)
{
    const struct shape *shape = predicament->bottleneck.shape;
    return shape && (shape->node_rules->node_selector || shape->node_rules->required);
}

static void accept_any_node(const struct predicament *predicament, int64_t size G_GNUC_UNUSED,
                            struct snapshot *copy)
{
    struct shape shape = *predicament->bottleneck.shape;
    struct node_rules rules = *shape.node_rules;
    rules.node_selector = NULL;
    rules.required = NULL;
    shape.node_rules = KEEP(&copy->arena, INTERN(&rules));
    suppose_shape(predicament, &shape, copy);
}

static void describe_any_node(const struct predicament *predicament G_GNUC_UNUSED,
                              int64_t size G_GNUC_UNUSED, GString *text)
{
    g_string_append(text, "pods without their nodeSelector and required node affinity");
}

/* It has a higher priority. */

/* The least class above `value` that users may have, or NULL. */
static const struct priority_class *class_above(const struct snapshot *snapshot, int32_t value)
{
    const struct priority_class *next = NULL;
    FOR_EACH_IN_SET (class, snapshot->priority_classes)
        if (class->value > value && !g_str_has_prefix(class->name, "system-") &&
            (!next || class->value < next->value))
            next = class;
    return next;
}

static const struct priority_class *higher_class(const struct predicament *predicament,
                                                 int64_t steps)
{
    const struct priority_class *class =
        class_above(predicament->snapshot, predicament->job->priority);
    while (class && --steps > 0)
        class = class_above(predicament->snapshot, class->value);
    return class;
}

static int64_t higher_classes(const struct predicament *predicament)
{
    int64_t count = 0;
    for (const struct priority_class *class = higher_class(predicament, 1); class; count++)
        class = class_above(predicament->snapshot, class->value);
    return count;
}

static void raise_priority(const struct predicament *predicament, int64_t size,
                           struct snapshot *copy)
{
    const struct priority_class *class = higher_class(predicament, size);
    struct job *draft = SHARE(predicament->job);
    draft->priority = class->value;
    draft->never_preempts = class->never_preempts;
    suppose_job(copy, draft);
}

static void describe_priority(const struct predicament *predicament, int64_t size, GString *text)
{
    g_string_printf(text, "the PriorityClass \"%s\"", higher_class(predicament, size)->name);
}

/* Its queue may have more. */

static total capability_plus(const struct predicament *predicament, int64_t size)
{
    atom resource = resource_of(predicament);
    return resources_get(predicament->bottleneck.queue->spec->capability, resource) +
           size * step_of(resource);
}

static int64_t capability_to_add(const struct predicament *predicament)
{
    const struct node_table *nodes = predicament->snapshot->state->nodes;
    if (!predicament->bottleneck.queue)
        return 0;
    total capacity = 0;
    for (uint32_t node = 0; node < nodes->node_count; node++)
        capacity += nodes->capacity[node_table_cell(nodes, predicament->bottleneck.column, node)];
    return (int64_t)MIN(capacity / step_of(resource_of(predicament)) + 1, INT32_MAX);
}

static void raise_capability(const struct predicament *predicament, int64_t size,
                             struct snapshot *copy)
{
    suppose_capability(copy, predicament->bottleneck.queue, resource_of(predicament),
                       capability_plus(predicament, size));
}

static void describe_capability(const struct predicament *predicament, int64_t size, GString *text)
{
    atom resource = resource_of(predicament);
    g_string_append(text, "a capability of ");
    amount_format(text, resource, capability_plus(predicament, size));
    g_string_append_printf(text, " %s for queue \"%s\" instead of ", resource,
                           predicament->bottleneck.queue->name);
    amount_format(text, resource, capability_plus(predicament, 0));
}

/* The cluster grows. */

static int64_t nodes_to_add(const struct predicament *predicament)
{
    return predicament->bottleneck.model && !predicament->bottleneck.queue ? MOST_NEW_NODES : 0;
}

static void add_nodes(const struct predicament *predicament, int64_t size, struct snapshot *copy)
{
    suppose_more_nodes(copy, predicament->bottleneck.model, (uint32_t)size);
}

static void describe_nodes(const struct predicament *predicament, int64_t size, GString *text)
{
    g_string_printf(text, "%" PRId64 " more node%s like \"%s\"", size, size == 1 ? "" : "s",
                    predicament->bottleneck.model->name);
}

/* From what takes only patience, through what the job's owner can do, to what costs money. */
static const struct remedy_type remedy_types[] = {
    {"jobsEnd", jobs_in_the_way, end_jobs, describe_ends},
    {"queuePriority", can_be_tried, move_up, describe_move},
    {"minMember", members_to_spare, lower_minimum, describe_minimum},
    {"request", request_to_spare, lower_request, describe_request},
    {"topology", has_topology, relax_topology, describe_topology},
    {"maxPerNode", crowding_to_allow, allow_crowding, describe_crowding},
    {"nodeSelector", selects_nodes, accept_any_node, describe_any_node},
    {"priorityClass", higher_classes, raise_priority, describe_priority},
    {"capability", capability_to_add, raise_capability, describe_capability},
    {"nodes", nodes_to_add, add_nodes, describe_nodes},
};

/* Sets `*evictions` only if the change works. */
static bool works(const struct predicament *predicament, const struct remedy_type *remedy_type,
                  int64_t size, uint32_t *evictions)
{
    struct snapshot copy = snapshot_copy(predicament->snapshot);
    remedy_type->suppose(predicament, size, &copy);
    struct session *session = engine_open(predicament->engine, &copy);
    cycle_run(session);
    const struct job_info *gang =
        job_info_find(session, jobdb_find(copy.jobs, predicament->job->id), NULL);
    bool has_room = gang_has_room(gang);
    if (has_room)
        *evictions = (uint32_t)gang->victims.count;
    session_close(session);
    snapshot_clear(&copy);
    return has_room;
}

/* 0 if no size works. Most answers are small, so the sizes double before they are halved. */
static int64_t least_size(const struct predicament *predicament,
                          const struct remedy_type *remedy_type, uint32_t *evictions)
{
    int64_t too_little = 0;
    int64_t enough = remedy_type->largest(predicament);
    if (enough <= 0 || !works(predicament, remedy_type, enough, evictions))
        return 0;
    while (too_little + 1 < enough) {
        int64_t size = MIN(2 * too_little + 1, too_little + (enough - too_little) / 2);
        if (works(predicament, remedy_type, size, evictions))
            enough = size;
        else
            too_little = size;
    }
    return enough;
}

/* Leaves out each of the first `size` jobs whose end is not needed. Returns how many remain. */
static int64_t spare_jobs(const struct predicament *predicament,
                          const struct remedy_type *remedy_type, int64_t size, uint32_t *evictions)
{
    struct holder *jobs = predicament->in_the_way.items;
    for (int64_t i = size <= MOST_JOBS_TO_SPARE ? size - 2 : -1; i >= 0; i--) {
        struct holder spared = jobs[i];
        jobs[i] = jobs[size - 1];
        if (works(predicament, remedy_type, size - 1, evictions))
            size--;
        else
            jobs[i] = spared;
    }
    return size;
}

struct remedies remedies_find(const struct predicament *predicament, struct arena *arena)
{
    struct remedies remedies = {0};
    for (const struct remedy_type *remedy_type = remedy_types;
         remedy_type < remedy_types + G_N_ELEMENTS(remedy_types); remedy_type++) {
        struct remedy remedy = {.kind = remedy_type->kind};
        int64_t size = least_size(predicament, remedy_type, &remedy.evictions);
        if (size == 0)
            continue;
        if (remedy_type->suppose == end_jobs)
            size = spare_jobs(predicament, remedy_type, size, &remedy.evictions);
        g_autoptr(GString) text = g_string_new(NULL);
        remedy_type->describe(predicament, size, text);
        remedy.text = KEEP(arena, atom_new(text->str));
        PUSH(arena, remedies, remedy);
    }
    return remedies;
}

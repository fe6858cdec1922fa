/* Builds the tree of queues, and reports on it. */
#include "framework/queue_info.h"

#include "framework/internal.h"
#include "status/message.h"

static const struct queue_spec plain_spec = {.weight = 1, .reclaimable = true};

struct builder {
    struct session *session;
    GHashTable *by_name;
    VECTOR(struct queue_info *) named;
};

static struct queue_info *queue_info_new(struct session *session, atom name,
                                         const struct queue *object)
{
    struct queue_info *queue = ARENA_NEW(&session->arena, struct queue_info, 1);
    *queue = (struct queue_info){
        .name = name,
        .object = object,
        .spec = object ? object->spec : &plain_spec,
        .used = {session_new_amounts(session), session_new_amounts(session)},
        .unevictable = session_new_amounts(session),
        .reserved = session_new_amounts(session),
    };
    if (!queue->spec->capability)
        return queue;
    queue->capability = session_new_amounts(session);
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        const struct amount *limit =
            resources_find(queue->spec->capability, session->nodes->columns[column]);
        queue->capability[column] = limit ? limit->value : UNLIMITED;
    }
    return queue;
}

static struct queue_info *find_or_add(struct builder *builder, atom name,
                                      const struct queue *object)
{
    struct queue_info *queue = g_hash_table_lookup(builder->by_name, name);
    if (!queue) {
        queue = queue_info_new(builder->session, name, object);
        g_hash_table_insert(builder->by_name, (gpointer)name, queue);
        PUSH(&builder->session->arena, builder->named, queue);
    }
    return queue;
}

/* Takes over the reference to `problem`. */
static void detach(struct session *session, struct queue_info *queue, const struct reason *problem)
{
    queue->problem = KEEP(&session->arena, problem);
    queue->is_detached = true;
}

static void link_parent(const struct builder *builder, struct queue_info *queue)
{
    struct session *session = builder->session;
    atom name = queue->spec->parent;
    struct queue_info *parent = name ? g_hash_table_lookup(builder->by_name, name) : NULL;
    bool exists = parent && (parent->object || name == session->snapshot->default_queue);
    if (queue->spec->problem)
        detach(session, queue, REF(queue->spec->problem));
    else if (exists)
        queue->parent = parent;
    else if (name)
        detach(session, queue, REASON(REASON_PARENT_NOT_FOUND, .queue = name));
}

static void find_cycle(struct session *session, struct queue_info *queue)
{
    const struct queue_info *above = queue->parent;
    for (int depth = 1; above && above != queue && depth < QUEUE_MAX_DEPTH; depth++)
        above = above->parent;
    if (above == queue)
        detach(session, queue, REASON(REASON_PARENT_CYCLE, .queue = queue->spec->parent));
}

static void find_excess_depth(struct session *session, struct queue_info *queue)
{
    const struct queue_info *above = queue;
    for (int depth = 0; above && depth < QUEUE_MAX_DEPTH; depth++)
        above = above->parent;
    if (above)
        detach(session, queue, REASON(REASON_TOO_DEEP, .limit = QUEUE_MAX_DEPTH));
}

/* All are examined before any is cut off, so that every queue on a cycle is told. */
static void cut_where(struct builder *builder,
                      void (*examine)(struct session *, struct queue_info *))
{
    FOR_EACH_IN_VECTOR (queue, builder->named)
        examine(builder->session, *queue);
    FOR_EACH_IN_VECTOR (queue, builder->named)
        if ((*queue)->is_detached)
            (*queue)->parent = NULL;
}

/* A limit on a resource that no node has is most likely a typo, which leaves the real one free. */
static void find_unoffered(struct session *session, struct queue_info *queue)
{
    const struct amount *limits[] = {queue->spec->capability, queue->spec->guarantee};
    for (size_t i = 0; session->nodes->node_count > 0 && i < G_N_ELEMENTS(limits); i++)
        FOR_EACH (limit, limits[i])
            if (!queue->problem && node_table_column(session->nodes, limit->name) == NOWHERE)
                queue->problem =
                    KEEP(&session->arena, REASON(i == 0 ? REASON_CAPABILITY_NAMES_UNOFFERED
                                                        : REASON_GUARANTEE_NAMES_UNOFFERED,
                                                 .resource = limit->name));
}

static void adopt(struct session *session, struct queue_info *parent, struct queue_info *child)
{
    child->parent = parent;
    PUSH(&session->arena, parent->children, child);
}

static void book_jobs(struct session *session, struct queue_info *queue,
                      const struct queue_jobs *jobs)
{
    if (queue->children.count > 0) {
        struct queue_info *own = queue_info_new(session, queue->name, NULL);
        adopt(session, queue, own);
        queue = own;
    }
    queue->jobs = jobs;
    session_add_resources(session, queue->unevictable, jobs->unevictable, 1);
    for (; queue; queue = queue->parent) {
        session_add_resources(session, queue->used[VIEW_FUTURE], jobs->allocated, 1);
        session_add_resources(session, queue->used[VIEW_NOW], jobs->allocated, 1);
        session_add_resources(session, queue->used[VIEW_NOW], jobs->releasing, 1);
    }
}

static void list_breadth_first(struct session *session)
{
    PUSH(&session->arena, session->queues, session->root);
    for (uint32_t index = 0; index < session->queues.count; index++) {
        struct queue_info *queue = session->queues.items[index];
        queue->index = index;
        FOR_EACH_IN_VECTOR (child, queue->children)
            PUSH(&session->arena, session->queues, *child);
    }
}

void queues_open(struct session *session)
{
    const struct snapshot *snapshot = session->snapshot;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    struct builder builder = {.session = session, .by_name = by_name};
    FOR_EACH_IN_SET (queue, snapshot->queues)
        find_or_add(&builder, queue->name, queue);
    find_or_add(&builder, snapshot->default_queue, NULL);
    FOR_EACH_IN_SET (jobs, snapshot->jobs->queues)
        find_or_add(&builder, jobs->name, NULL);

    FOR_EACH_IN_VECTOR (queue, builder.named)
        link_parent(&builder, *queue);
    cut_where(&builder, find_cycle);
    cut_where(&builder, find_excess_depth);
    FOR_EACH_IN_VECTOR (queue, builder.named)
        find_unoffered(session, *queue);
    session->root = queue_info_new(session, NULL, NULL);
    FOR_EACH_IN_VECTOR (queue, builder.named)
        adopt(session, (*queue)->parent ?: session->root, *queue);
    FOR_EACH_IN_SET (jobs, snapshot->jobs->queues)
        book_jobs(session, find_or_add(&builder, jobs->name, NULL), jobs);
    list_breadth_first(session);
}

static bool is_for_parents_jobs(const struct queue_info *queue)
{
    return queue->parent && queue->name == queue->parent->name;
}

const struct reason *queue_refusal(const struct session *session, const struct queue_info *queue,
                                   const struct job *job)
{
    const struct snapshot *snapshot = session->snapshot;
    bool exists = queue->object || is_for_parents_jobs(queue) ||
                  queue->name == snapshot->default_queue ||
                  (snapshot->namespace_as_queue && queue->name == job->namespace);
    if (!exists)
        return REASON(REASON_QUEUE_NOT_FOUND, .queue = queue->name);
    for (; queue->parent; queue = queue->parent) {
        const struct queue_spec *spec = queue->spec;
        if (queue->is_detached)
            return REASON(spec->problem ? REASON_QUEUE_INVALID : REASON_QUEUE_DETACHED,
                          .queue = queue->name, .cause = queue->problem);
        if (spec->restricted && !atom_list_contains(spec->namespaces, job->namespace))
            return REASON(REASON_QUEUE_FORBIDDEN, .queue = queue->name,
                          .namespace = job->namespace);
    }
    return NULL;
}

int64_t queue_lowest_priority(const struct queue_info *queue)
{
    int64_t lowest = INT64_MAX;
    FOR_EACH_IN_SET (job, queue->jobs->running) {
        if (job->spec->opts_out && !job_is_degraded(job))
            break;
        lowest = MIN(lowest, job->priority);
        if (!job_is_degraded(job))
            break;
    }
    return lowest;
}

/* Returns a new reference. */
static const struct amount *as_resources(const struct session *session, const total *amounts)
{
    const struct node_table *nodes = session->nodes;
    g_autofree struct amount *list = g_new(struct amount, nodes->column_count);
    size_t count = 0;
    for (uint32_t column = 0; amounts && column < nodes->column_count; column++)
        if (amounts[column] > 0 && !g_str_equal(nodes->columns[column], RESOURCE_PODS))
            list[count++] = (struct amount){.name = nodes->columns[column],
                                            .value = MIN(amounts[column], INT64_MAX)};
    return resources_intern(list, count);
}

struct subtotal {
    total *allocated;
    uint32_t pending;
    uint32_t running;
};

static const struct subtotal *add_up(struct session *session)
{
    struct subtotal *sums = ARENA_NEW(&session->arena, struct subtotal, session->queues.count);
    for (size_t i = 0; i < session->queues.count; i++)
        sums[i].allocated = session_new_amounts(session);
    FOR_EACH_IN_VECTOR (leaf, session->queues) {
        const struct queue_jobs *jobs = (*leaf)->jobs;
        for (const struct queue_info *above = *leaf; jobs && above->parent; above = above->parent) {
            struct subtotal *sum = &sums[above->index];
            session_add_resources(session, sum->allocated, jobs->allocated, 1);
            sum->pending += jobs->queued_count;
            sum->running += SET_SIZE(jobs->running);
        }
    }
    return sums;
}

void queues_report(struct session *session, struct plan *plan)
{
    const struct subtotal *sums = add_up(session);
    for (size_t i = 1; i < session->queues.count; i++) {
        const struct queue_info *queue = session->queues.items[i];
        /* A tenant can name any queue, and must not be able to make a metric of it. */
        bool exists = queue->object || queue->name == session->snapshot->default_queue ||
                      (session->snapshot->namespace_as_queue &&
                       namespace_set_find(session->snapshot->state->namespaces,
                                          &(struct namespace){.name = queue->name}));
        if (!exists || is_for_parents_jobs(queue))
            continue;
        SHARED_AUTO const struct amount *allocated = as_resources(session, sums[i].allocated);
        SHARED_AUTO const struct amount *deserved = as_resources(session, queue->deserved);
        SHARED_AUTO atom problem = reason_message(queue->problem);
        const struct queue_status status = {.allocated = allocated,
                                            .deserved = deserved,
                                            .problem = problem,
                                            .pending = sums[i].pending,
                                            .running = sums[i].running};
        PUSH(&plan->arena, plan->queues,
             (struct queue_report){KEEP(&plan->arena, REF(queue->name)),
                                   KEEP(&plan->arena, INTERN(&status))});
    }
}

struct queue_info *session_root(const struct session *session)
{
    return session->root;
}

struct queue_list session_queues(const struct session *session)
{
    return session->queues;
}

struct queue_info *session_leaf(const struct session *session, atom name)
{
    return g_hash_table_lookup(session->leaves, name);
}

/* Builds the tree of queues, and reports on it. */
#include "framework/queue_info.h"

#include "framework/internal.h"
#include "status/message.h"

static const struct queue_spec plain_spec = {.weight = 1, .reclaimable = true};

struct builder {
    struct session *session;
    GHashTable *by_name;
    VECTOR(struct account *) named;
};

static struct account *account_new(struct session *session, atom name, const struct queue *queue)
{
    struct account *account = ARENA_NEW(&session->arena, struct account, 1);
    *account = (struct account){
        .name = name,
        .queue = queue,
        .spec = queue ? queue->spec : &plain_spec,
        .used = {session_new_amounts(session), session_new_amounts(session)},
        .unevictable = session_new_amounts(session),
        .reserved = session_new_amounts(session),
    };
    if (!account->spec->capability)
        return account;
    account->capability = session_new_amounts(session);
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        const struct amount *limit =
            resources_find(account->spec->capability, session->nodes->columns[column]);
        account->capability[column] = limit ? limit->value : UNLIMITED;
    }
    return account;
}

static struct account *find_or_add(struct builder *builder, atom name, const struct queue *queue)
{
    struct account *account = g_hash_table_lookup(builder->by_name, name);
    if (!account) {
        account = account_new(builder->session, name, queue);
        g_hash_table_insert(builder->by_name, (gpointer)name, account);
        PUSH(&builder->session->arena, builder->named, account);
    }
    return account;
}

/* Takes over the reference to `problem`. */
static void detach(struct session *session, struct account *account, const struct reason *problem)
{
    account->problem = KEEP(&session->arena, problem);
    account->is_detached = true;
}

static void link_parent(const struct builder *builder, struct account *account)
{
    struct session *session = builder->session;
    atom name = account->spec->parent;
    struct account *parent = name ? g_hash_table_lookup(builder->by_name, name) : NULL;
    bool exists = parent && (parent->queue || name == session->snapshot->default_queue);
    if (account->spec->problem)
        detach(session, account, REF(account->spec->problem));
    else if (exists)
        account->parent = parent;
    else if (name)
        detach(session, account, REASON(REASON_PARENT_NOT_FOUND, .queue = name));
}

static void find_cycle(struct session *session, struct account *account)
{
    const struct account *above = account->parent;
    for (int depth = 1; above && above != account && depth < QUEUE_MAX_DEPTH; depth++)
        above = above->parent;
    if (above == account)
        detach(session, account, REASON(REASON_PARENT_CYCLE, .queue = account->spec->parent));
}

static void find_excess_depth(struct session *session, struct account *account)
{
    const struct account *above = account;
    for (int depth = 0; above && depth < QUEUE_MAX_DEPTH; depth++)
        above = above->parent;
    if (above)
        detach(session, account, REASON(REASON_TOO_DEEP, .limit = QUEUE_MAX_DEPTH));
}

/* All are examined before any is cut off, so that every queue on a cycle is told. */
static void cut_where(struct builder *builder, void (*examine)(struct session *, struct account *))
{
    FOR_EACH_IN_VECTOR (account, builder->named)
        examine(builder->session, *account);
    FOR_EACH_IN_VECTOR (account, builder->named)
        if ((*account)->is_detached)
            (*account)->parent = NULL;
}

/* Most likely a slip, and the resource that was meant is not limited. */
static void find_unoffered(struct session *session, struct account *account)
{
    const struct amount *limits[] = {account->spec->capability, account->spec->guarantee};
    for (size_t i = 0; session->nodes->node_count > 0 && i < G_N_ELEMENTS(limits); i++)
        FOR_EACH (limit, limits[i])
            if (!account->problem && node_table_column(session->nodes, limit->name) == NOWHERE)
                account->problem =
                    KEEP(&session->arena, REASON(i == 0 ? REASON_CAPABILITY_NAMES_UNOFFERED
                                                        : REASON_GUARANTEE_NAMES_UNOFFERED,
                                                 .resource = limit->name));
}

static void adopt(struct session *session, struct account *parent, struct account *child)
{
    child->parent = parent;
    PUSH(&session->arena, parent->children, child);
}

static void book_jobs(struct session *session, struct account *account,
                      const struct queue_jobs *jobs)
{
    if (account->children.count > 0) {
        struct account *own = account_new(session, account->name, NULL);
        adopt(session, account, own);
        account = own;
    }
    account->jobs = jobs;
    account->awake = jobs->waiting;
    session_add_resources(session, account->unevictable, jobs->unevictable, 1);
    for (; account; account = account->parent) {
        session_add_resources(session, account->used[VIEW_FUTURE], jobs->allocated, 1);
        session_add_resources(session, account->used[VIEW_NOW], jobs->allocated, 1);
        session_add_resources(session, account->used[VIEW_NOW], jobs->releasing, 1);
    }
}

static void list_breadth_first(struct session *session)
{
    PUSH(&session->arena, session->accounts, session->root);
    for (uint32_t index = 0; index < session->accounts.count; index++) {
        struct account *account = session->accounts.items[index];
        account->index = index;
        FOR_EACH_IN_VECTOR (child, account->children)
            PUSH(&session->arena, session->accounts, *child);
    }
}

void accounts_open(struct session *session)
{
    const struct snapshot *snapshot = session->snapshot;
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    struct builder builder = {.session = session, .by_name = by_name};
    FOR_EACH_IN_SET (queue, snapshot->queues)
        find_or_add(&builder, queue->name, queue);
    find_or_add(&builder, snapshot->default_queue, NULL);
    FOR_EACH_IN_SET (jobs, snapshot->jobs->queues)
        find_or_add(&builder, jobs->name, NULL);

    FOR_EACH_IN_VECTOR (account, builder.named)
        link_parent(&builder, *account);
    cut_where(&builder, find_cycle);
    cut_where(&builder, find_excess_depth);
    FOR_EACH_IN_VECTOR (account, builder.named)
        find_unoffered(session, *account);
    session->root = account_new(session, NULL, NULL);
    FOR_EACH_IN_VECTOR (account, builder.named)
        adopt(session, (*account)->parent ?: session->root, *account);
    FOR_EACH_IN_SET (jobs, snapshot->jobs->queues)
        book_jobs(session, find_or_add(&builder, jobs->name, NULL), jobs);
    list_breadth_first(session);
}

static bool is_for_parents_jobs(const struct account *account)
{
    return account->parent && account->name == account->parent->name;
}

const struct reason *account_refusal(const struct session *session, const struct account *account,
                                     const struct job *job)
{
    const struct snapshot *snapshot = session->snapshot;
    bool exists = account->queue || is_for_parents_jobs(account) ||
                  account->name == snapshot->default_queue ||
                  (snapshot->namespace_as_queue && account->name == job->namespace);
    if (!exists)
        return REASON(REASON_QUEUE_NOT_FOUND, .queue = account->name);
    for (; account->parent; account = account->parent) {
        const struct queue_spec *spec = account->spec;
        if (account->is_detached)
            return REASON(spec->problem ? REASON_QUEUE_INVALID : REASON_QUEUE_DETACHED,
                          .queue = account->name, .cause = account->problem);
        if (spec->restricted && !atom_list_contains(spec->namespaces, job->namespace))
            return REASON(REASON_QUEUE_FORBIDDEN, .queue = account->name,
                          .namespace = job->namespace);
    }
    return NULL;
}

int64_t account_lowest_priority(const struct account *account)
{
    int64_t lowest = INT64_MAX;
    FOR_EACH_IN_SET (job, account->jobs->running) {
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
    struct subtotal *sums = ARENA_NEW(&session->arena, struct subtotal, session->accounts.count);
    for (size_t i = 0; i < session->accounts.count; i++)
        sums[i].allocated = session_new_amounts(session);
    FOR_EACH_IN_VECTOR (leaf, session->accounts) {
        const struct queue_jobs *jobs = (*leaf)->jobs;
        for (const struct account *above = *leaf; jobs && above->parent; above = above->parent) {
            struct subtotal *sum = &sums[above->index];
            session_add_resources(session, sum->allocated, jobs->allocated, 1);
            sum->pending += jobs->queued_count;
            sum->running += SET_SIZE(jobs->running);
        }
    }
    return sums;
}

void accounts_report(struct session *session, struct plan *plan)
{
    const struct subtotal *sums = add_up(session);
    for (size_t i = 1; i < session->accounts.count; i++) {
        const struct account *account = session->accounts.items[i];
        /* A tenant can name any queue, and must not be able to make a metric of it. */
        bool exists = account->queue || account->name == session->snapshot->default_queue ||
                      (session->snapshot->namespace_as_queue &&
                       namespace_set_find(session->snapshot->state->namespaces,
                                          &(struct namespace){.name = account->name}));
        if (!exists || is_for_parents_jobs(account))
            continue;
        SHARED_AUTO const struct amount *allocated = as_resources(session, sums[i].allocated);
        SHARED_AUTO const struct amount *deserved = as_resources(session, account->deserved);
        SHARED_AUTO atom problem = reason_message(account->problem);
        const struct queue_status status = {.allocated = allocated,
                                            .deserved = deserved,
                                            .problem = problem,
                                            .pending = sums[i].pending,
                                            .running = sums[i].running};
        PUSH(&plan->arena, plan->queues,
             (struct queue_report){KEEP(&plan->arena, REF(account->name)),
                                   KEEP(&plan->arena, INTERN(&status))});
    }
}

struct account *session_root(const struct session *session)
{
    return session->root;
}

struct accounts session_accounts(const struct session *session)
{
    return session->accounts;
}

struct account *session_leaf(const struct session *session, atom name)
{
    return g_hash_table_lookup(session->leaves, name);
}

/* Works out how each queue stands at the end of a cycle. */
#include "sink/feed.h"

#include <math.h>

/* What the shares of one cycle in one pool are worked out from. */
struct survey {
    struct arena arena;
    const struct journal *journal;
    const struct pool *pool; /* NULL if there are no nodes */
    double *capacity;        /* by column */
    GHashTable *branches;    /* name to branch; NULL names the root */
};

/* A queue as a part of the tree. */
struct branch {
    struct branch *parent; /* NULL unless it, or a queue below it, has jobs */
    atom parent_name;
    double weight;
    double active_weight;            /* of the children that have jobs, and 1 for jobs of its own */
    const struct queue_jobs *jobs;   /* these two may be NULL */
    const struct pod_counts *counts; /* in the pool */
    bool has_jobs;
    bool is_counted; /* in any pool */
    bool is_used;
};

void feed_clear(struct sink_feed *feed)
{
    SET_CLEAR(feed->used);
    SET_CLEAR(feed->counts);
}

static struct branch *branch_of(struct survey *survey, atom name)
{
    struct branch *branch = g_hash_table_lookup(survey->branches, name);
    if (branch)
        return branch;
    branch = ARENA_NEW(&survey->arena, struct branch, 1);
    branch->weight = 1;
    g_hash_table_insert(survey->branches, (gpointer)name, branch);
    return branch;
}

static void gather_branches(struct survey *survey, const struct sink_feed *feed)
{
    atom pool = survey->pool ? survey->pool->name : NULL;
    FOR_EACH_IN_SET (queue, survey->journal->queues) {
        struct branch *branch = branch_of(survey, queue->name);
        const struct pool_spec *own = pool ? queue_spec_pool(queue->spec, pool) : NULL;
        branch->parent_name = queue->spec->parent;
        branch->weight = own ? (double)own->weight : queue->spec->weight;
    }
    FOR_EACH_IN_SET (jobs, survey->journal->jobs->queues)
        branch_of(survey, jobs->name)->jobs = jobs;
    FOR_EACH_IN_SET (queue, feed->used)
        branch_of(survey, queue->name)->is_used = true;
    FOR_EACH_IN_SET (counts, feed->counts) {
        struct branch *branch = branch_of(survey, counts->queue);
        branch->is_counted = true;
        branch->counts = counts->pool == pool ? counts : branch->counts;
    }
}

/* The depth is bounded, since parents may form a cycle. */
static void activate(struct survey *survey, atom name)
{
    struct branch *branch = branch_of(survey, name);
    branch->has_jobs = true;
    branch->active_weight += 1;
    for (int depth = 0; name && !branch->parent && depth < QUEUE_MAX_DEPTH; depth++) {
        name = branch->parent_name;
        branch->parent = branch_of(survey, name);
        branch->parent->active_weight += branch->weight;
        branch = branch->parent;
    }
}

static double fair_share(const struct branch *branch)
{
    double share = branch->has_jobs ? 1 / branch->active_weight : 0;
    for (int depth = 0; branch->parent && depth < QUEUE_MAX_DEPTH; depth++) {
        share *= branch->weight > 0 ? branch->weight / branch->parent->active_weight : 0;
        branch = branch->parent;
    }
    return share;
}

static double largest_share(const struct survey *survey, const struct amount *resources)
{
    double share = 0;
    FOR_EACH (amount, resources) {
        uint32_t column = node_table_column(survey->journal->nodes, amount->name);
        if (column != NOWHERE && survey->capacity[column] > 0 &&
            !g_str_equal(amount->name, RESOURCE_PODS))
            share = MAX(share, (double)amount->value / survey->capacity[column]);
    }
    return share;
}

/* Of a resource that nobody competes for, a queue deserves all that it asks, so the largest share
 * would overstate what it can have. The scarcest resource scales its present mix instead. */
static double deserved_share(const struct survey *survey, const struct amount *deserved,
                             const struct amount *allocated)
{
    double scale = INFINITY;
    FOR_EACH (amount, allocated)
        if (!g_str_equal(amount->name, RESOURCE_PODS))
            scale =
                MIN(scale, (double)resources_get(deserved, amount->name) / (double)amount->value);
    return isinf(scale) ? largest_share(survey, deserved)
                        : scale * largest_share(survey, allocated);
}

static bool is_whole_cluster(const struct survey *survey)
{
    return list_length(survey->journal->nodes->pools) <= 1;
}

static const struct amount *allocated_to(const struct survey *survey, atom queue,
                                         const struct queue_jobs *jobs)
{
    const struct journal *journal = survey->journal;
    if (is_whole_cluster(survey))
        return jobs ? jobs->allocated : NULL;
    const struct queue_usage *usage = queue_usage_set_find(
        usage_on(journal->pool_usage, survey->pool->name), &(struct queue_usage){.queue = queue});
    return usage ? usage->allocated : NULL;
}

static const struct amount *deserved_by(const struct survey *survey,
                                        const struct queue_status *status)
{
    if (is_whole_cluster(survey))
        return status->deserved;
    FOR_EACH (pool, status->pools)
        if (pool->name == survey->pool->name)
            return pool->deserved;
    return NULL;
}

/* A record only counts pods, so they all go to the pool of the job's first pod in that state. */
static struct pod_counts *counts_for(struct sink_feed *feed, const struct node_table *nodes,
                                     const struct job *job, enum task_state state)
{
    const struct pool *pool = nodes->pools;
    FOR_EACH_IN_SET (task, job->tasks[state]) {
        uint32_t node = node_table_find(nodes, task->node);
        if (node != NOWHERE) {
            pool = node_table_pool_of(nodes, node);
            break;
        }
    }
    return pod_counts_set_edit(&feed->counts,
                               &(struct pod_counts){job->queue, .pool = pool ? pool->name : NULL});
}

static void count_records(struct sink_feed *feed, const struct journal *journal)
{
    FOR_EACH_IN_VECTOR (entry, journal->records) {
        const struct transitions *record = *entry;
        pod_counts_set_edit(&feed->counts, &(struct pod_counts){.queue = record->job->queue});
        if (record->scheduled_pods > 0)
            counts_for(feed, journal->nodes, record->job, TASK_ACTIVE)->scheduled +=
                record->scheduled_pods;
        if (record->preempted_pods > 0)
            counts_for(feed, journal->nodes, record->job, TASK_LEAVING)->preempted +=
                record->preempted_pods;
    }
}

static void survey_cluster(struct survey *survey)
{
    const struct journal *journal = survey->journal;
    const struct node_table *nodes = journal->nodes;
    survey->capacity = ARENA_NEW(&survey->arena, double, nodes->column_count);
    for (uint32_t column = 0; column < nodes->column_count; column++)
        for (uint32_t node = 0; node < nodes->node_count; node++)
            if (node_table_pool_of(nodes, node) == survey->pool)
                survey->capacity[column] +=
                    (double)nodes->capacity[node_table_cell(nodes, column, node)];
    FOR_EACH_IN_VECTOR (finding, journal->findings) {
        const struct queue_jobs *jobs = branch_of(survey, finding->name)->jobs;
        if (jobs && (SET_SIZE(jobs->waiting) > 0 || SET_SIZE(jobs->running) > 0))
            activate(survey, finding->name);
    }
}

/* Only queues that exist have findings, so a tenant cannot add rows by naming others. */
static void list_queues(struct sink_feed *feed, struct survey *survey, struct cycle *cycle)
{
    FOR_EACH_IN_VECTOR (finding, survey->journal->findings) {
        const struct branch *branch = branch_of(survey, finding->name);
        if (!branch->is_used && !branch->has_jobs && !branch->is_counted)
            continue;
        if (!branch->is_used)
            queue_set_edit(&feed->used, &(struct queue){.name = finding->name});
        const struct pod_counts *counts = branch->counts ?: &(struct pod_counts){0};
        const struct amount *allocated = allocated_to(survey, finding->name, branch->jobs);
        PUSH(&survey->arena, cycle->queues,
             (struct queue_stats){
                 .name = finding->name,
                 .allocated = allocated,
                 .fair_share = fair_share(branch),
                 .deserved_share =
                     deserved_share(survey, deserved_by(survey, finding->status), allocated),
                 .actual_share = largest_share(survey, allocated),
                 .scheduled_pods = counts->scheduled,
                 .preempted_pods = counts->preempted,
             });
    }
    /* Some queue is gone. */
    if (SET_SIZE(feed->used) > cycle->queues.count) {
        SET_CLEAR(feed->used);
        FOR_EACH_IN_VECTOR (stats, cycle->queues)
            queue_set_edit(&feed->used, &(struct queue){.name = stats->name});
    }
}

static bool feed_pool(struct sink_feed *feed, const struct journal *journal,
                      const struct pool *pool, struct sink *sink, GError **error)
{
    g_autoptr(GHashTable) branches = g_hash_table_new(NULL, NULL);
    struct survey survey = {.journal = journal, .pool = pool, .branches = branches};
    struct cycle cycle = {.at = journal->now, .pool = pool ? pool->name : DEFAULT_POOL};
    gather_branches(&survey, feed);
    survey_cluster(&survey);
    list_queues(feed, &survey, &cycle);
    bool is_taken = sink->on_cycle_end(sink, &cycle, error);
    arena_clear(&survey.arena);
    return is_taken;
}

bool feed_cycle(struct sink_feed *feed, const struct journal *journal, struct sink *sink,
                GError **error)
{
    count_records(feed, journal);
    bool is_taken = journal->nodes->pools || feed_pool(feed, journal, NULL, sink, error);
    FOR_EACH (pool, journal->nodes->pools)
        is_taken = is_taken && feed_pool(feed, journal, pool, sink, error);
    SET_CLEAR(feed->counts);
    return is_taken;
}

bool feed_records(struct sink_feed *feed, const struct journal *journal, struct sink *sink,
                  GError **error)
{
    count_records(feed, journal);
    FOR_EACH_IN_VECTOR (record, journal->records)
        if (!sink->on_transitions(sink, *record, error))
            return false;
    return true;
}

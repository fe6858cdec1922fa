/* The cache as operators see it: figures for metrics, and a dump for debugging. */
#include "cache/cache.h"

#include <inttypes.h>

#include "cache/internal.h"

void cache_figures(struct cache *cache, struct cache_figures *figures)
{
    cache_lock(cache);
    *figures = (struct cache_figures){.now = cache->transaction.now,
                                      .version = cache->transaction.version,
                                      .sessions = cache->sessions,
                                      .dropped_decisions = cache->dropped_decisions,
                                      .lost_work = cache->evictions.lost_work,
                                      .interrupted_work = cache->evictions.interrupted_work,
                                      .early = cache->early,
                                      .late = cache->late};
    memcpy(figures->evictions, cache->evictions.counts, sizeof figures->evictions);
    memcpy(figures->transitions, cache->journal.transitions, sizeof figures->transitions);
    struct arena *arena = &figures->arena;
    KEEP(arena, REF(figures->lost_work));
    KEEP(arena, REF(figures->interrupted_work));
    KEEP(arena, REF(cache->findings.root));
    FOR_EACH_IN_SET (finding, cache->findings)
        PUSH(arena, figures->queues, (struct queue_report){finding->name, finding->status});
    figures->waits.root = KEEP(arena, REF(cache->waits.root));
    KEEP(arena, REF(cache->spent.root));
    FOR_EACH_IN_SET (meter, cache->spent) {
        struct meter reading = {meter->queue, meter->key, .at = cache->transaction.now};
        reading.sum = KEEP(arena, meter_read(meter, reading.at, 0));
        PUSH(arena, figures->spent, reading);
    }
    state_refresh(cache->tasks.state);
    figures->nodes = cache->tasks.state->nodes->node_count;
    figures->pods = g_hash_table_size(cache->tasks.by_uid);
    figures->assumed_pods = g_hash_table_size(cache->tasks.pending_usage.by_pod);
    FOR_EACH_IN_SET (queue, cache->jobs.view->queues) {
        figures->queued_jobs += queue->queued_count;
        FOR_EACH_IN_SET (job, queue->running) {
            if (!job_is_degraded(job))
                break; /* those come first */
            figures->degraded_jobs++;
        }
    }
    cache_unlock(cache);
}

const struct job_view *cache_jobs(struct cache *cache)
{
    return jobdb_read(cache->jobs.db);
}

const struct task *cache_task(struct cache *cache, atom uid)
{
    cache_lock(cache);
    const struct task *task = REF(tasks_find(&cache->tasks, uid));
    cache_unlock(cache);
    return task;
}

static void append_resources(GString *text, const char *label, const struct amount *resources)
{
    if (!resources)
        return;
    g_string_append_printf(text, " %s(", label);
    resources_format(text, resources);
    g_string_append_c(text, ')');
}

static void dump_nodes(GString *text, const struct cache *cache)
{
    FOR_EACH (row, cache->tasks.state->nodes->rows) {
        const struct node_info *record =
            node_store_find(&cache->tasks.state->store, row->node->name);
        SHARED_AUTO const struct amount *used = NULL;
        for (enum view view = VIEW_FUTURE; view < VIEW_COUNT; view++)
            resources_add(&used, record->requested[view], 1);
        g_string_append_printf(text, "node %s:", record->name);
        append_resources(text, "allocatable", record->node->allocatable);
        append_resources(text, "used", used);
        append_resources(text, "releasing", record->requested[VIEW_NOW]);
        append_resources(text, "unconfirmed",
                         pending_usage_on_node(&cache->tasks.pending_usage, record->name));
        g_string_append_c(text, '\n');
    }
}

static void dump_task(GString *text, const struct cache *cache, const struct task *task)
{
    static const char *const states[] = {"pending", "blocked",   "gated", "active",
                                         "leaving", "succeeded", "failed"};
    g_string_append_printf(text, "  pod %s: %s", task->name, states[task_state(task)]);
    if (task->node || task->wait->nomination)
        g_string_append_printf(text, " %s %s", task->node ? "on" : "nominated for",
                               task->node ?: task->wait->nomination);
    const struct pending_pod *entry = pending_usage_find(&cache->tasks.pending_usage, task->uid);
    if (entry) {
        g_string_append_printf(text, ", assumed by session %" PRIu64, entry->session);
        append_resources(text, "unconfirmed",
                         pending_usage_of_session(&cache->tasks.pending_usage, entry->session));
    }
    g_string_append_c(text, '\n');
}

static void dump_job(GString *text, const struct cache *cache, const struct job *job)
{
    static const char *const states[] = {"queued", "running", "succeeded", "failed", "cancelled"};
    g_string_append_printf(text, "job %s/%s: %s in queue %s, priority %d, %u of %u members",
                           job->namespace, job->name, states[job->state], job->queue, job->priority,
                           job_member_count(job), job->minimum);
    append_resources(text, "allocated", job->usage->allocated);
    append_resources(text, "requested", job->requested);
    if (job->reason)
        g_string_append_printf(text, " %s", condition_reason_name(reason_shown_as(job->reason)));
    g_string_append_c(text, '\n');
    for (enum task_state state = 0; state < TASK_GONE; state++)
        FOR_EACH_IN_SET (task, job->tasks[state])
            dump_task(text, cache, task);
}

char *cache_dump(struct cache *cache)
{
    GString *text = g_string_new(NULL);
    cache_lock(cache);
    state_refresh(cache->tasks.state);
    dump_nodes(text, cache);
    FOR_EACH_IN_SET (job, cache->jobs.view->jobs)
        dump_job(text, cache, job);
    cache_unlock(cache);
    return g_string_free(text, false);
}

/* Takes a plan into the cache, one decision at a time. */
#include "cache/cache.h"

#include "cache/grants.h"
#include "cache/internal.h"
#include "cache/maintenance.h"
#include "cache/recheck.h"

static void assume(struct cache *cache, const struct job *job, const struct placement *bind,
                   bool is_backfill)
{
    struct task *draft = SHARE(tasks_find(&cache->tasks, bind->task->uid));
    ASSIGN(draft->node, bind->node->name);
    ASSIGN(EDIT(draft->life)->run_note, job->run->state == RUN_LEASED ? job->run->note : NULL);
    ASSIGN(EDIT(draft->life)->choices, bind->choices);
    draft->borrowed = is_backfill;
    grants_stamp(job, draft);
    binds_assume(&cache->binds, draft, cache->sessions);
}

static void nominate(struct cache *cache, atom uid, atom node)
{
    const struct task *task = tasks_find(&cache->tasks, uid);
    if (!task || task->wait->nomination == node)
        return;
    struct task *draft = SHARE(task);
    ASSIGN(EDIT(draft->wait)->nomination, node);
    tasks_store(&cache->tasks, draft);
}

static void renominate(struct cache *cache, struct job *draft, const struct decision *decision)
{
    draft->has_yielded = decision->yields;
    if (decision->yields) {
        EDIT(draft->wait)->yields++;
        EDIT(draft->wait)->yielded_at = cache->transaction.now;
    }
    FOR_EACH_IN_SET (task, decision->job->tasks[TASK_PENDING])
        nominate(cache, task->uid, NULL);
    FOR_EACH_IN_VECTOR (nomination, decision->nominations)
        nominate(cache, nomination->task->uid, nomination->node->name);
}

static void judge_estimate(struct cache *cache, const struct job *job)
{
    if (!job->wait->first_estimate)
        return;
    millis error = cache->transaction.now - job->wait->first_estimate;
    struct estimate_errors *errors = error > 0 ? &cache->late : &cache->early;
    errors->count++;
    errors->sum += MIN(ABS(error), INT64_MAX - errors->sum);
}

/* A gang that spans pools counts in that of its first pod. */
static void start_run(struct cache *cache, struct job *draft, const struct placement *first)
{
    waits_count(&cache->waits, draft->queue, first->node->pool,
                cache->transaction.now - job_waiting_since(draft, first->task));
    lifecycle_start_run(draft, cache->transaction.settings.ids,
                        transaction_moment(&cache->transaction));
}

static void carry_out(struct cache *cache, const struct decision *decision)
{
    struct job *draft = jobs_draft(&cache->jobs, decision->job->id);
    /* An earlier decision of this plan released the job and used up its maxAttempts. Going on would
     * overwrite the reason why it failed. */
    if (draft->shut)
        return;
    if (decision->binds.count > 0)
        grants_issue(draft, decision, cache->transaction.now);
    if (decision->binds.count > 0 && draft->state == JOB_QUEUED)
        start_run(cache, draft, decision->binds.items);
    bool is_waiting = pre_binds_begin(&cache->pre_binds, decision);
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        assume(cache, draft, bind, decision->is_backfill);
        maintenance_warn(&cache->outbox, bind->node, draft,
                         tasks_find(&cache->tasks, bind->task->uid), cache->transaction.now);
        if (!is_waiting)
            binds_order(&cache->binds, bind->task->uid);
    }
    if (decision->renominate)
        renominate(cache, draft, decision);
    FOR_EACH_IN_VECTOR (move, decision->moves)
        move_set_put(&cache->settler.moves, *move);
    if (decision->victims.count > 0)
        evictions_order_victims(&cache->evictions, decision);
    if (decision->binds.count > 0) {
        judge_estimate(cache, draft);
        moves_end(&cache->settler.moves, draft);
        EDIT(draft->wait)->yields = 0;
    }
    ASSIGN(EDIT(draft->wait)->reservation, decision->reservation);
    ASSIGN(EDIT(draft->wait)->excess.first, decision->excess.first);
    ASSIGN(EDIT(draft->wait)->excess.reason, decision->excess.reason);
    if (decision->admit) {
        draft->admitted = true;
        EDIT(draft->wait)->admitted_at = job_needs_admission(draft) ? cache->transaction.now : 0;
    }
    if (decision->reason != draft->reason) {
        ASSIGN(draft->reason, decision->reason);
        draft->reason_at = cache->transaction.now;
    }
    job_seal(draft);
}

/* Sends an Event too, since not every dialect of Queue has a condition for the problem. */
static void announce_problem(struct cache *cache, atom name, atom problem)
{
    const struct queue *queue = objects_queue(&cache->objects, name);
    if (queue && !queue->is_read_only)
        OUTBOX_ADD(
            &cache->outbox, notices,
            SHARE(&(struct notice){.queue = queue, .note = problem, .kind = NOTICE_INVALID}));
}

static const struct amount *allocated_in(const struct queue_status *status, atom pool)
{
    FOR_EACH (known, status->pools)
        if (known->name == pool)
            return known->allocated;
    return NULL;
}

/* For each pool that `listed` has. */
static void meter_pools(struct cache *cache, const struct queue_finding *listed,
                        const struct queue_status *status)
{
    FOR_EACH (pool, listed ? listed->status->pools : NULL) {
        const struct meter *known = meters_find(cache->spent, listed->name, pool->name);
        const struct amount *rate = allocated_in(status, pool->name);
        if (rate == (known ? known->rate : NULL))
            continue;
        struct meter *meter =
            meters_advance(&cache->spent, listed->name, pool->name, cache->transaction.now, 0);
        ASSIGN(meter->rate, rate);
    }
}

/* Or the metrics would grow with every queue that there has ever been. */
static void forget_queue(struct cache *cache, atom name)
{
    const struct meter first = {.queue = name};
    for (const struct meter *meter;
         (meter = meter_set_seek(cache->spent, &first, true)) && meter->queue == name;)
        meter_set_remove(&cache->spent, meter);
    waits_forget_queue(&cache->waits, name);
}

static void note_queue(struct cache *cache, const struct queue_report *report)
{
    const struct queue_finding draft = {.name = report->name, .status = report->status};
    const struct queue_finding *old = queue_finding_set_find(cache->findings, &draft);
    if (old && old->status == draft.status)
        return;
    reports_touch(cache->reports, SUBJECT_QUEUE, draft.name);
    meter_pools(cache, old, draft.status);
    meter_pools(cache, &draft, draft.status);
    if (draft.status->problem && (!old || old->status->problem != draft.status->problem))
        announce_problem(cache, draft.name, draft.status->problem);
    SHARED_AUTO const struct queue_finding *finding = SHARE(&draft);
    queue_finding_set_put(&cache->findings, finding);
}

static void note_queues(struct cache *cache, const struct plan *plan)
{
    FOR_EACH_IN_VECTOR (report, plan->queues)
        note_queue(cache, report);
    if (SET_SIZE(cache->findings) == plan->queues.count)
        return;
    struct queue_finding_set gone = {.root = REF(cache->findings.root)};
    FOR_EACH_IN_VECTOR (report, plan->queues)
        queue_finding_set_remove(&gone, &(struct queue_finding){.name = report->name});
    FOR_EACH_IN_SET (finding, gone) {
        forget_queue(cache, finding->name);
        queue_finding_set_remove(&cache->findings, finding);
    }
    SET_CLEAR(gone);
}

void cache_commit(struct cache *cache, const struct snapshot *snapshot, const struct plan *plan)
{
    cache_lock(cache);
    cache->sessions++;
    cache->decided_version = snapshot->version;
    cache->plan_expires = plan->wake_at ?: NEVER;
    cache->outbox.has_grown = true;

    struct recheck recheck = {&cache->tasks, &cache->pre_binds, &cache->suspensions, .dropped = 0};
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (recheck_admits(&recheck, decision))
            carry_out(cache, decision);
    state_free(recheck.state);
    cache->dropped_decisions += recheck.dropped;
    transaction_note_change(&cache->transaction, recheck.dropped > 0);

    cache->tasks.is_deciding = false;
    SET_CLEAR(cache->tasks.arrivals);
    SET_CLEAR(cache->tasks.new_nominees);
    note_queues(cache, plan);
    drains_update(&cache->drains, plan->drains.items, plan->drains.count, cache->transaction.now);
    cache_unlock(cache);
}

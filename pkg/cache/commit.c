/* Takes a plan into the cache. The cluster has moved on since the snapshot, so each decision is
 * checked again first. */
#include "cache/state.h"
#include "status/message.h"

/* Jobs are compared as they were before this plan, since drafts are settled only at its end. */
static bool job_is_as_seen(const struct cache *cache, const struct job *seen)
{
    const struct job *job = jobdb_find(cache->jobs, seen->id);
    return job && !job_is_finished(job) && job->state == seen->state && job->spec == seen->spec &&
           job->queue == seen->queue && job->minimum == seen->minimum &&
           job->priority == seen->priority && job_member_count(job) == job_member_count(seen);
}

static bool task_is_as_seen(const struct cache *cache, const struct task *seen)
{
    const struct task *task = tasks_find(cache, seen->uid);
    return task && task->job == seen->job && task->labels == seen->labels &&
           task_state(task) == task_state(seen) && (task->node || task->shape == seen->shape);
}

static bool has_new_nominee(const struct cache *cache, const struct placement *placement)
{
    FOR_EACH_IN_SET (nominee, cache->new_nominees)
        if (nominee->reported_nomination == placement->node->name &&
            nominee->priority >= placement->task->priority)
            return true;
    return false;
}

static bool placement_is_as_seen(const struct cache *cache, const struct placement *placement)
{
    return nodes_find(cache, placement->node->name) == placement->node &&
           task_is_as_seen(cache, placement->task) && !has_new_nominee(cache, placement);
}

/* Takes the request from one kind of the node's room, or gives it back. False if that is overdrawn.
 */
static bool draw_on(const struct cache *cache, int64_t *room, const struct task *task, atom name,
                    int sign)
{
    uint32_t node = node_table_find(cache->table, name);
    bool covered = true;
    FOR_EACH (amount, node == NOWHERE ? NULL : task->shape->request) {
        uint32_t column = node_table_column(cache->table, amount->name);
        if (column == NOWHERE)
            continue;
        int64_t *left = &room[node_table_cell(cache->table, column, node)];
        *left -= sign * column_charge(amount->value);
        covered &= *left >= 0;
    }
    return covered;
}

static bool binds_have_room(struct cache *cache, const struct decision *decision)
{
    bool covered = true;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        covered &= draw_on(cache, cache->room.idle, bind->task, bind->node->name, 1) &&
                   !census_port_is_taken(cache->census, bind->task->shape, bind->node->name, true);
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        draw_on(cache, cache->room.idle, bind->task, bind->node->name, -1);
    return covered;
}

static bool has_arrival(const struct cache *cache, atom node)
{
    FOR_EACH_IN_SET (arrival, cache->arrivals)
        if (arrival->node == node)
            return true;
    return false;
}

/* Whether a newcomer has taken room that the victims were to complete. A node may also look short
 * because the victims of a later decision count, so that alone proves nothing. */
static bool eviction_is_in_vain(struct cache *cache, const struct decision *decision)
{
    bool is_in_vain = false;
    for (int sign = 1; decision->victims.count > 0 && sign >= -1; sign -= 2) {
        FOR_EACH_IN_VECTOR (victim, decision->victims)
            draw_on(cache, cache->room.future, victim->task, victim->task->node, -sign);
        FOR_EACH_IN_VECTOR (hold, decision->holds)
            if (!draw_on(cache, cache->room.future, hold->task, hold->node->name, sign) && sign > 0)
                is_in_vain |= has_arrival(cache, hold->node->name);
    }
    return is_in_vain;
}

static struct resident resident_of(const struct task *task, const struct node *node)
{
    return (struct resident){task->namespace, task->labels, task->shape, node};
}

/* A pod that has left since needs no such check: the bind might as well have come first. */
static bool is_disturbed(const struct cache *cache, const struct placement *bind)
{
    const struct shape *shape = bind->task->shape;
    struct resident pod = resident_of(bind->task, bind->node);
    FOR_EACH_IN_SET (arrival, cache->arrivals) {
        if (!shape->pod_terms && !shape->spreads && !arrival->shape->pod_terms)
            continue;
        uint32_t node = node_table_find(cache->table, arrival->node);
        if (node == NOWHERE)
            continue;
        struct resident other = resident_of(arrival, cache->table->rows[node].node);
        if (resident_is_disturbed(&pod, &other, cache->namespaces))
            return true;
    }
    return false;
}

static bool still_holds(struct cache *cache, const struct decision *decision)
{
    if (!job_is_as_seen(cache, decision->job))
        return false;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        if (!placement_is_as_seen(cache, bind) || is_disturbed(cache, bind))
            return false;
    FOR_EACH_IN_VECTOR (hold, decision->holds)
        if (!placement_is_as_seen(cache, hold))
            return false;
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        if (!task_is_as_seen(cache, victim->task) ||
            !(task_lingers(victim->task) || job_is_as_seen(cache, victim->job)))
            return false;
    return binds_have_room(cache, decision) && numa_allows(cache, decision) &&
           suspensions_allow(cache, decision) && !eviction_is_in_vain(cache, decision);
}

/* Whether it may rest on more than the room and ports that are checked above. */
static bool may_rely_on_others(const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        if (bind->task->shape->pod_terms || bind->task->shape->spreads)
            return true;
    return decision->victims.count > 0;
}

static void assume(struct cache *cache, const struct job *job, const struct placement *bind,
                   bool borrows, bool is_detained)
{
    struct task *draft = SHARE(tasks_find(cache, bind->task->uid));
    ASSIGN(draft->node, bind->node->name);
    ASSIGN(draft->run_note, job->run->state == RUN_LEASED ? job->run->note : NULL);
    draft->assumed = true;
    draft->borrowed = borrows;
    draft->started = cache->now;
    grants_stamp(job, draft);
    tasks_store(cache, draft);
    ledger_add(&cache->ledger, draft, cache->figures.sessions);
    if (!is_detained)
        outcomes_order_bind(cache, draft);
}

static void nominate(struct cache *cache, atom uid, atom node)
{
    const struct task *task = tasks_find(cache, uid);
    if (!task || task->nomination == node)
        return;
    struct task *draft = SHARE(task);
    ASSIGN(draft->nomination, node);
    tasks_store(cache, draft);
}

static void renominate(struct cache *cache, struct job *draft, const struct decision *decision)
{
    draft->has_yielded = decision->yields;
    if (decision->yields) {
        draft->yields++;
        draft->yielded_at = cache->now;
    }
    FOR_EACH_IN_SET (task, decision->job->tasks[TASK_PENDING])
        nominate(cache, task->uid, NULL);
    FOR_EACH_IN_VECTOR (hold, decision->holds)
        nominate(cache, hold->task->uid, hold->node->name);
}

static atom explain_eviction(const struct job *gainer, const struct victim *victim)
{
    static const enum reason_code codes[CAUSE_COUNT] = {[CAUSE_PREEMPT] = REASON_PREEMPTED,
                                                        [CAUSE_RECLAIM] = REASON_RECLAIMED,
                                                        [CAUSE_RELEASE] = REASON_RELEASED_FOR_JOB,
                                                        [CAUSE_OVERSTAY] = REASON_OVERRAN};
    bool restarts = victim->cause == CAUSE_RELEASE && victim->job == gainer;
    SHARED_AUTO atom name = atom_printf("%s/%s", victim->job->namespace, victim->job->name);
    SHARED_AUTO const struct reason *reason = REASON(
        restarts ? REASON_RELEASED_TO_RESTART : codes[victim->cause],
        .namespace = gainer->namespace, .job = gainer->name, .queue = gainer->queue, .name = name);
    return reason_message(reason);
}

/* A tenant must not keep another queue waiting with a long grace period. */
static millis shorter_grace(const struct victim *victim)
{
    if (victim->cause == CAUSE_PREEMPT)
        return 0;
    if (task_lingers(victim->task))
        return FINAL_GRACE;
    return victim->task->grace > LONGEST_TERMINATION ? LONGEST_TERMINATION : 0;
}

static void evict(struct cache *cache, const struct decision *decision)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct nominee) nominees = {0};
    VECTOR(struct eviction) evictions = {0};
    FOR_EACH_IN_VECTOR (hold, decision->holds)
        PUSH(&arena, nominees, (struct nominee){.task = tasks_find(cache, hold->task->uid)});
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        PUSH(&arena, evictions,
             (struct eviction){.task = victim->task,
                               .why = KEEP(&arena, explain_eviction(decision->job, victim)),
                               .grace = shorter_grace(victim),
                               .cause = victim->cause,
                               .overrides_budget = victim->overrides_budget,
                               .opens_job = victim == decision->victims.items ||
                                            victim[-1].job != victim->job});
    for (size_t i = 0; i < evictions.count; i++)
        if (evictions.items[i].cause == CAUSE_RELEASE && evictions.items[i].opens_job)
            lifecycle_release(jobs_draft(cache, evictions.items[i].task->job));
    outcomes_order_clearance(cache, nominees.count > 0 ? decision->job->id : NULL,
                             KEEP(&arena, SHARE_LIST(nominees.items, nominees.count)),
                             evictions.items, evictions.count);
}

static void judge_estimate(struct cache *cache, const struct reservation *reservation)
{
    if (!reservation || !reservation->first_estimate)
        return;
    millis error = cache->now - reservation->first_estimate;
    struct estimate_errors *errors = error > 0 ? &cache->figures.late : &cache->figures.early;
    errors->count++;
    errors->sum += MIN(ABS(error), INT64_MAX - errors->sum);
}

static void carry_out(struct cache *cache, const struct decision *decision)
{
    struct job *draft = jobs_draft(cache, decision->job->id);
    /* An earlier decision has released it for the last time, and its verdict must stay. */
    if (draft->shut)
        return;
    if (decision->binds.count > 0)
        grants_issue(draft, decision);
    if (decision->binds.count > 0 && draft->state == JOB_QUEUED)
        lifecycle_lease(draft, cache->settings.ids, cache_moment(cache));
    bool is_detained = gates_detain(cache, decision);
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        assume(cache, draft, bind, decision->borrows, is_detained);
    if (decision->renominate)
        renominate(cache, draft, decision);
    if (decision->victims.count > 0)
        evict(cache, decision);
    if (decision->binds.count > 0) {
        judge_estimate(cache, draft->reservation);
        draft->yields = 0;
    }
    ASSIGN(draft->reservation, decision->reservation);
    ASSIGN(draft->excess.first, decision->excess.first);
    ASSIGN(draft->excess.verdict, decision->excess.verdict);
    if (decision->admit) {
        draft->admitted = true;
        draft->admitted_at = cache->now;
    }
    if (decision->verdict != draft->verdict) {
        ASSIGN(draft->verdict, decision->verdict);
        draft->verdict_at = cache->now;
    }
}

/* Not every dialect has a condition to show it in. */
static void announce_problem(struct cache *cache, atom name, atom problem)
{
    const struct queue *queue = queue_set_find(cache->queues, &(struct queue){.name = name});
    if (queue && !queue->is_read_only)
        objects_notice(cache,
                       &(struct notice){.queue = queue, .note = problem, .kind = NOTICE_INVALID});
}

static void note_queues(struct cache *cache, const struct plan *plan)
{
    struct queue_finding_set earlier = cache->findings;
    cache->findings = (struct queue_finding_set){0};
    FOR_EACH_IN_VECTOR (report, plan->queues) {
        SHARED_AUTO const struct queue_finding *finding =
            SHARE(&(struct queue_finding){.name = report->name, .status = report->status});
        const struct queue_finding *old = queue_finding_set_find(earlier, finding);
        if (!old || old->status != finding->status)
            reports_touch(cache, SUBJECT_QUEUE, finding->name);
        if (finding->status->problem && (!old || old->status->problem != finding->status->problem))
            announce_problem(cache, finding->name, finding->status->problem);
        queue_finding_set_put(&cache->findings, finding);
    }
    SET_CLEAR(earlier);
}

void cache_commit(struct cache *cache, const struct snapshot *snapshot, const struct plan *plan)
{
    cache_lock(cache);
    nodes_refresh(cache);
    cache->figures.sessions++;
    cache->decided_version = snapshot->version;
    cache->plan_expires = plan->wake_at ?: NEVER;
    cache->outbox_grew = true;

    uint64_t dropped = 0;
    SHARED_AUTO struct storage *storage = NULL;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        if ((dropped > 0 && may_rely_on_others(decision)) || !still_holds(cache, decision) ||
            !volumes_book(cache, decision, &storage))
            dropped++;
        else
            carry_out(cache, decision);
    }
    cache->figures.dropped_decisions += dropped;
    cache->version += dropped > 0;
    cache->is_deciding = false;
    SET_CLEAR(cache->arrivals);
    SET_CLEAR(cache->new_nominees);
    note_queues(cache, plan);
    drains_update(&cache->drains, plan->drains.items, plan->drains.count, cache->now);
    cache_unlock(cache);
}

/* Words each eviction, and marks its pod. */
#include "binding/evictions.h"

#include "status/message.h"

static void mark(struct eviction_orders *orders, atom uid)
{
    struct task *draft = SHARE(tasks_find(orders->tasks, uid));
    EDIT(draft->life)->evicted_at = orders->transaction->now;
    tasks_store(orders->tasks, draft);
}

static void order_batch(struct eviction_orders *orders, atom preemptor,
                        const struct nominee *nominees, const struct eviction *evictions,
                        size_t count)
{

    SHARED_AUTO struct eviction *list = SHARE_LIST(evictions, count);
    suspensions_choose(orders->suspensions, list, count);
    const struct eviction_batch batch = {
        .preemptor = preemptor, .nominees = nominees, .evictions = list};
    OUTBOX_ADD(orders->outbox, batches, SHARE(&batch));
    FOR_EACH (eviction, list) {
        mark(orders, eviction->task->uid);
        if (eviction->opens_suspension)
            suspensions_begin(orders->suspensions, eviction->suspends, preemptor != NULL);
    }
}

static atom explain_eviction(const struct job *preemptor, const struct victim *victim)
{
    static const enum reason_code codes[CAUSE_COUNT] = {[CAUSE_PREEMPT] = REASON_PREEMPTED,
                                                        [CAUSE_RECLAIM] = REASON_RECLAIMED,
                                                        [CAUSE_RELEASE] = REASON_RELEASED_FOR_JOB,
                                                        [CAUSE_OVERRUN] = REASON_OVERRAN,
                                                        [CAUSE_MOVE] = REASON_MOVED,
                                                        [CAUSE_RELEASE_PART] =
                                                            REASON_PART_RELEASED_FOR_JOB};
    enum reason_code code = codes[victim->cause];
    if (victim->job == preemptor)
        code = victim->cause == CAUSE_RELEASE ? REASON_RELEASED_TO_RESTART
                                              : REASON_PART_RELEASED_TO_RESTART;
    SHARED_AUTO atom name = atom_printf("%s/%s", victim->job->namespace, victim->job->name);
    SHARED_AUTO const struct reason *reason =
        REASON(code, .namespace = preemptor->namespace, .job = preemptor->name,
               .queue = preemptor->queue, .name = name);
    if (preemptor->history->owner_kind && victim->job != preemptor)
        HAND_OVER(reason, reason_with_note(reason, REASON(REASON_OF_OWNER,
                                                          .text = preemptor->history->owner_kind,
                                                          .name = preemptor->name)));
    return reason_message(reason);
}

/* A pod chooses its own grace period. Cap it unless the eviction is a preemption within one queue,
 * or a tenant could keep another queue waiting at will. */
static millis shorter_grace(const struct victim *victim)
{
    if (victim->cause == CAUSE_PREEMPT)
        return 0;
    if (task_lingers(victim->task))
        return FINAL_GRACE;
    return victim->task->grace > LONGEST_TERMINATION ? LONGEST_TERMINATION : 0;
}

void evictions_order_victims(struct eviction_orders *orders, const struct decision *decision)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct nominee) nominees = {0};
    VECTOR(struct eviction) evictions = {0};
    FOR_EACH_IN_VECTOR (nomination, decision->nominations)
        if (!nomination->task->is_placeholder)
            PUSH(&arena, nominees,
                 (struct nominee){.task = tasks_find(orders->tasks, nomination->task->uid)});
    const struct job *last = NULL;
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        if (victim->task->is_placeholder) {
            mark(orders, victim->task->uid);
            continue;
        }
        PUSH(&arena, evictions,
             (struct eviction){.task = victim->task,
                               .why = KEEP(&arena, explain_eviction(decision->job, victim)),
                               .grace = shorter_grace(victim),
                               .cause = victim->cause,
                               .overrides_pdb = victim->overrides_pdb,
                               .opens_job = victim->job != last});
        last = victim->job;
    }
    FOR_EACH_IN_VECTOR (eviction, evictions) {
        struct job *loser = jobs_draft(orders->tasks->jobs, eviction->task->job);
        if (eviction->cause != CAUSE_RELEASE)
            loser->was_preempted = true;
        else if (eviction->opens_job)
            lifecycle_release(loser);
    }
    order_batch(orders, decision->nominations.count > 0 ? decision->job->id : NULL,
                KEEP(&arena, SHARE_LIST(nominees.items, nominees.count)), evictions.items,
                evictions.count);
}

void evictions_order_teardown(struct eviction_orders *orders, const struct job *job,
                              struct teardown teardown)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(struct eviction) evictions = {0};
    atom why = KEEP(&arena, reason_message(KEEP(&arena, teardown.why)));
    tasks_drop_placeholders(orders->tasks, job, TASK_PENDING);
    tasks_drop_placeholders(orders->tasks, job, TASK_ACTIVE);
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
        PUSH(&arena, evictions,
             (struct eviction){.task = KEEP(&arena, REF(task)),
                               .why = why,
                               .cause = teardown.cause,
                               .overrides_pdb = true});
    order_batch(orders, NULL, NULL, evictions.items, evictions.count);
    transaction_note_change(orders->transaction, true);
}

/* The part of a request that some node offers. Each name becomes a metric, so made-up ones are left
 * out. Returns a new reference. */
static const struct amount *offered_part(struct eviction_orders *orders,
                                         const struct amount *request)
{
    state_refresh(orders->tasks->state);
    g_autofree struct amount *offered = g_new(struct amount, list_length(request));
    size_t count = 0;
    FOR_EACH (amount, request)
        if (node_table_column(orders->tasks->state->nodes, amount->name) != NOWHERE)
            offered[count++] = *amount;
    return SHARE_LIST(offered, count);
}

void evictions_count(struct eviction_orders *orders, const struct eviction *eviction)
{

    const struct task *task = eviction->task;
    millis seconds =
        task->life->started ? (orders->transaction->now - task->life->started) / SECOND : 0;
    orders->counts[eviction->cause]++;
    if (seconds > 0) {
        SHARED_AUTO const struct amount *lost = offered_part(orders, task->shape->request);
        resources_add(&orders->lost_work, lost, (int)MIN(seconds, INT_MAX));
        if (eviction->cause != CAUSE_CANCEL)
            resources_add(&orders->interrupted_work, lost, (int)MIN(seconds, INT_MAX));
    }
}

static void spare_placeholders(struct eviction_orders *orders, atom job)
{
    const struct job *draft = jobs_draft(orders->tasks->jobs, job);
    struct task_set leaving = {
        .root = draft->usage->placeholder_count > 0 ? REF(draft->tasks[TASK_LEAVING].root) : NULL};
    FOR_EACH_IN_SET (task, leaving)
        if (task->is_placeholder)
            tasks_spare(orders->tasks, task->uid, false);
    SET_CLEAR(leaving);
}

void evictions_spare(struct eviction_orders *orders, const struct eviction *evictions, size_t count,
                     const struct task *refused)
{

    transaction_note_change(orders->transaction, true);
    for (size_t i = 0; i < count; i++) {
        atom uid = evictions[i].task->uid;
        tasks_spare(orders->tasks, uid, refused && refused->uid == uid);
        suspensions_spare(orders->suspensions, &evictions[i]);
        if (i == 0 || evictions[i].task->job != evictions[i - 1].task->job)
            spare_placeholders(orders, evictions[i].task->job);
    }
}

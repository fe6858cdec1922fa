/* Says which jobs fail with another, and how long their reasons may go unrenewed. */
#include "scheduler/cycle/unschedulable.h"

#include "framework/timeline.h"
#include "state/rules.h"

/* Pods that come and go change the reasons all the time, and each change costs writes. A change to
 * the nodes or the queues is rarer, and somebody is waiting to see its effect. */
enum {
    JOBS_PER_SECOND = 20,
    JOBS_PER_SECOND_AFTER_EDIT = 500,
};

/* The labels are in the key only if the pods have rules of their own. Another pod's rule may still
 * repel this gang by a label that its followers lack. */
static bool is_judged_by_labels(struct session *session, const struct job_info *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (!gang->job->key->selects_pods &&
            state_reads_labels(session_state(session), member->task))
            return true;
    return false;
}

/* A longer wait earns a reservation, and the right to reclaim more. */
static bool a_follower_has_waited_longer(const struct job_info *gang)
{
    millis since = 0;
    FOR_EACH_IN_VECTOR (member, gang->pending)
        since = MAX(since, job_waiting_since(gang->job, member->task));
    FOR_EACH_IN_SET (job, gang->class->by_wait) {
        if (job->earliest_wait >= since)
            break;
        if (job_compare_scheduling(job, gang->job) > 0)
            return true;
    }
    return false;
}

bool followers_would_fail(struct session *session, const struct job_info *gang)
{
    return gang_class_size(gang) > 1 && !a_follower_has_waited_longer(gang) &&
           !is_judged_by_labels(session, gang);
}

static bool names_job(const struct reason *reason, const struct job *job)
{
    return reason && (reason->job == job->name || names_job(reason->cause, job) ||
                      names_job(reason->note, job));
}

/* A reason names its own job without a namespace. Returns a new reference. */
static const struct reason *renamed(const struct reason *reason, const struct job *from, atom to)
{
    if (!names_job(reason, from))
        return REF(reason);
    SHARED_AUTO const struct reason *cause = renamed(reason->cause, from, to);
    SHARED_AUTO const struct reason *note = renamed(reason->note, from, to);
    struct reason draft = *reason;
    draft.job = draft.job == from->name && !draft.namespace ? to : draft.job;
    draft.cause = cause;
    draft.note = note;
    return INTERN(&draft);
}

const struct reason *reason_for_followers(const struct job_info *failed)
{
    const struct reservation_info *reservation = timeline_find(failed);
    return reservation ? reservation->plain_reason : failed->reason;
}

void follower_take_reason(struct session *session, struct job_info *follower,
                          const struct job_info *failed, const struct reason *reason)
{
    gang_explain(session, follower, renamed(reason, failed->job, follower->job->name));
}

bool follower_inherits_reason(struct session *session, struct job_info *follower,
                              const struct job_info *failed)
{
    follower_take_reason(session, follower, failed, reason_for_followers(failed));
    if (!names_job(follower->reason, failed->job))
        return true;
    follower->reason = NULL;
    return false;
}

bool renewals_add_unexplained(struct renewals *renewals, struct arena *arena,
                              const struct snapshot *snapshot, size_t limit)
{
    FOR_EACH_IN_SET (queue, snapshot->jobs->queues)
        FOR_EACH_IN_SET (first, queue->active) {
            if (!first->key || first->key->has_reason)
                continue;
            FOR_EACH_IN_SET (job, job_class_of(queue->classes, first)->jobs) {
                if (job == first)
                    continue;
                if (limit-- == 0)
                    return false;
                PUSH(arena, renewals->followers, job);
            }
        }
    return true;
}

void reason_renewal_clear(struct reason_renewal *renewal)
{
    shared_unref(renewal->reached);
    shared_unref(renewal->nodes);
}

/* Specs are interned. One that is freed may leave its address to another, which only delays. */
static uint64_t digest_queues(const struct snapshot *snapshot)
{
    uint64_t digest = 0;
    FOR_EACH_IN_SET (queue, snapshot->queues)
        digest = digest * 31 + (uintptr_t)queue->spec;
    return digest;
}

static uint64_t digest_cluster(const struct snapshot *snapshot)
{
    const struct state *state = snapshot->state;
    uint64_t digest = digest_queues(snapshot) + (uintptr_t)state->nodes;
    for (size_t cell = 0; cell < node_table_cell_count(state->nodes); cell++)
        digest = digest * 31 + (uint64_t)state->idle.cells[VIEW_FUTURE][cell];
    return digest;
}

millis reason_renewal_due(const struct reason_renewal *renewal, const struct snapshot *snapshot)
{
    if (renewal->reached)
        return renewal->at + RENEWAL_PAUSE;
    int64_t count = 0;
    FOR_EACH_IN_SET (queue, snapshot->jobs->queues)
        count += queue->classed_count;
    bool is_edited =
        renewal->nodes != snapshot->state->nodes || renewal->queues != digest_queues(snapshot);
    return renewal->at +
           count * SECOND / (is_edited ? JOBS_PER_SECOND_AFTER_EDIT : JOBS_PER_SECOND);
}

/* The first waiting job of the queue that comes after `reached`, which may be NULL. */
static const struct job *next_waiting(const struct queue_jobs *queue, const struct job *reached)
{
    int order = reached ? atom_compare(queue->name, reached->queue) : 1;
    return order < 0    ? NULL
           : order == 0 ? jobs_in_order_seek(queue->waiting, reached, true)
                        : SET_FIRST(queue->waiting);
}

void reason_renewal_advance(struct reason_renewal *renewal, struct renewals *renewals,
                            struct arena *arena, const struct snapshot *snapshot, size_t limit)
{
    renewal->at = snapshot->now;
    if (!renewal->reached) {
        ASSIGN(renewal->nodes, snapshot->state->nodes);
        renewal->queues = digest_queues(snapshot);
    }
    renewal->is_behind =
        renewal->reached && (renewal->is_behind || renewal->cluster != digest_cluster(snapshot));
    FOR_EACH_IN_SET (queue, snapshot->jobs->queues) {
        const struct job *job =
            queue->classed_count > 0 ? next_waiting(queue, renewal->reached) : NULL;
        for (; job; job = jobs_in_order_seek(queue->waiting, job, true)) {
            if (!job->key || !job->key->has_reason ||
                job == SET_FIRST(job_class_of(queue->classes, job)->jobs))
                continue;
            PUSH(arena, renewals->followers, job);
            if (--limit == 0) {
                ASSIGN(renewal->reached, job);
                renewal->cluster = digest_cluster(snapshot);
                return;
            }
        }
    }
    HAND_OVER(renewal->reached, NULL);
}

/* Admits jobs in each queue's order. */
#include "actions/admission.h"

#include "framework/feasibility.h"
#include "framework/job_info.h"
#include "framework/limits.h"
#include "scheduler/placement/fit_error.h"

/* By account, then column: the minResources of admitted jobs that have not started. */
struct promises {
    struct session *session;
    total *amounts;
    const struct gang *last; /* for which `outranked` was worked out */
    total *outranked;
};

/* Its operator may have created none of its pods, some or all. */
static bool expects_to_start(const struct gang *gang)
{
    return job_needs_admission(gang->job) && gang->job->state == JOB_QUEUED &&
           (gang->is_valid || reason_awaits_pods(gang->verdict));
}

/* An operator may never create the pods, as for a suspended job, or delete them at its end. */
static bool holds_quota(struct session *session, const struct gang *gang)
{
    const struct job *job = gang->job;
    if (gang->is_valid && !job_awaits_pods(job))
        return gang_could_run(session, gang);
    bool has_run = job->attempts > 0 || job->run;
    if (has_run && job_awaits_pods(job))
        return false;
    millis since = job->admitted ? MAX(job->admitted_at, job->waiting_since) : session_now(session);
    return !session_has_reached(session, since + session_policy(session)->gang_repair_timeout);
}

static total *promised(const struct promises *promises, const struct account *account)
{
    return &promises->amounts[(size_t)account->index * session_column_count(promises->session)];
}

static void promise(struct promises *promises, const struct gang *gang)
{
    struct session *session = promises->session;
    if (!gang->floor || !holds_quota(session, gang))
        return;
    if (!promises->amounts)
        promises->amounts =
            ARENA_NEW(session_arena(session), total,
                      session_accounts(session).count * session_column_count(session));
    for (const struct account *account = gang->account; account; account = account->parent)
        for (uint32_t column = 0; column < session_column_count(session); column++)
            promised(promises, account)[column] += gang->floor[column];
}

/* What the job could preempt, if only it had pods. Jobs come by queue and priority, so the last
 * answer often serves. */
static const total *outranked_by(struct promises *promises, const struct gang *gang)
{
    struct session *session = promises->session;
    const struct job *job = gang->job;
    if (!session_has_actions(session, MEANS_PREEMPT) || job->never_preempts)
        return NULL;
    const struct gang *last = promises->last;
    if (last && last->account == gang->account && last->job->priority == job->priority)
        return promises->outranked;
    promises->last = gang;
    promises->outranked = session_new_amounts(session);
    FOR_EACH_IN_SET (other, gang->account->jobs->running) {
        if (other->priority >= job->priority && !job_is_degraded(other))
            break;
        if (other->priority < job->priority && !job_is_unevictable(other) && !other->spec->opts_out)
            session_add_resources(session, promises->outranked, other->allocated, 1);
    }
    return promises->outranked;
}

static total committed(const struct promises *promises, const struct account *account,
                       uint32_t column)
{
    return account->used[VIEW_FUTURE][column] +
           (promises->amounts ? promised(promises, account)[column] : 0);
}

/* Of its parent's capability, by weight among the siblings that have a use for it. */
static total part_of_limit(const struct promises *promises, const struct account *branch,
                           uint32_t column)
{
    total weights = branch->spec->weight;
    FOR_EACH_IN_VECTOR (sibling, branch->parent->children)
        if (*sibling != branch && committed(promises, *sibling, column) > 0)
            weights += (*sibling)->spec->weight;
    return account_limit(branch->parent, column) * branch->spec->weight / weights;
}

/* What the job could have within a capability above its queue, by reclaiming from the others there.
 * It has no pods to reclaim with until it is admitted. */
static total reclaimable_in(const struct promises *promises, const struct gang *gang,
                            const struct account *top, uint32_t column)
{
    total most = 0;
    if (!session_has_actions(promises->session, MEANS_RECLAIM) || gang->job->never_preempts)
        return most;
    for (const struct account *branch = gang->account; branch != top; branch = branch->parent) {
        total own = account_guarantee(branch, column);
        if (branch->parent == top)
            own = MAX(own, part_of_limit(promises, branch, column));
        most = MAX(most, own - committed(promises, branch, column));
    }
    return most;
}

static struct shortage find_shortage(struct promises *promises, const struct gang *gang)
{
    for (const struct account *account = gang->account; gang->floor && account;
         account = account->parent)
        for (uint32_t column = 0; column < session_column_count(promises->session); column++) {
            total left = account_limit(account, column) - committed(promises, account, column);
            if (gang->floor[column] > left)
                left = MAX(left, reclaimable_in(promises, gang, account, column));
            const total *outranked =
                gang->floor[column] > left ? outranked_by(promises, gang) : NULL;
            left += outranked ? outranked[column] : 0;
            if (gang->floor[column] > MAX(left, 0))
                return (struct shortage){true, account,         column, gang->floor[column],
                                         left, .claimant = NULL};
        }
    return (struct shortage){0};
}

static void consider(struct promises *promises, struct gang *gang)
{
    struct shortage shortage = find_shortage(promises, gang);
    SHARED_AUTO const struct reason *refusal =
        shortage.exists ? limits_explain(promises->session, gang, shortage)
                        : setback_beyond_capability(promises->session, gang);
    gang->is_admitted = !refusal;
    if (gang->is_admitted)
        promise(promises, gang);
    else if (job_awaits_pods(gang->job))
        gang_explain(promises->session, gang, REF(refusal));
}

void admit_jobs(struct session *session)
{
    struct promises promises = {.session = session};
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if (expects_to_start(*gang) && (*gang)->is_admitted)
            promise(&promises, *gang);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if (expects_to_start(*gang) && !(*gang)->is_admitted)
            consider(&promises, *gang);
}

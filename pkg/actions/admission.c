/* Admits jobs in each queue's order. */
#include "actions/admission.h"

#include "framework/feasibility.h"
#include "framework/job_info.h"
#include "framework/limits.h"
#include "scheduler/placement/fit_error.h"

/* By queue, then column: the minResources of admitted jobs that have not started. */
struct admission {
    struct session *session;
    total *amounts;
    const struct job_info *last; /* for which `outranked` was worked out */
    total *outranked;
};

/* Its operator may have created none of its pods, some or all. */
static bool expects_to_start(const struct job_info *gang)
{
    return job_needs_admission(gang->job) && gang->job->state == JOB_QUEUED &&
           (gang->is_valid || reason_awaits_pods(gang->reason));
}

/* For an admitted job that lacks pods. An operator may never create them, as for a suspended job,
 * or delete them at its end. Such a job must not block the others for good. */
static bool may_get_pods(struct session *session, const struct job *job)
{
    bool has_run = job->history->attempts > 0 || job->run;
    if (has_run && job_awaits_pods(job))
        return false;
    millis since =
        job->admitted ? MAX(job->wait->admitted_at, job->waiting_since) : session_now(session);
    return !session_has_reached(session, since + session_policy(session)->gang_repair_timeout);
}

/* How many of a class still count against their capability; for NULL, whether the gang does. */
static uint32_t count_using_quota(struct session *session, const struct job_info *gang,
                                  const struct job_class *class)
{
    if (gang->is_valid && !job_awaits_pods(gang->job))
        return gang_could_run(session, gang) ? (class ? SET_SIZE(class->jobs) : 1) : 0;
    if (!class)
        return may_get_pods(session, gang->job);
    uint32_t count = 0;
    FOR_EACH_IN_SET (job, class->jobs)
        count += may_get_pods(session, job);
    return count;
}

static total *admitted_in(const struct admission *admission, const struct queue_info *queue)
{
    return &admission->amounts[(size_t)queue->index * session_column_count(admission->session)];
}

static void count_as_admitted(struct admission *admission, const struct job_info *gang,
                              const struct job_class *class)
{
    struct session *session = admission->session;
    uint32_t count = gang->min_resources ? count_using_quota(session, gang, class) : 0;
    if (count == 0)
        return;
    if (!admission->amounts)
        admission->amounts =
            ARENA_NEW(session_arena(session), total,
                      session_queues(session).count * session_column_count(session));
    for (const struct queue_info *queue = gang->queue; queue; queue = queue->parent)
        for (uint32_t column = 0; column < session_column_count(session); column++)
            admitted_in(admission, queue)[column] += count * gang->min_resources[column];
}

/* What the job could preempt, if only it had pods. Jobs come by queue and priority, so the last
 * answer often serves. */
static const total *outranked_by(struct admission *admission, const struct job_info *gang)
{
    struct session *session = admission->session;
    const struct job *job = gang->job;
    if (!session_has_actions(session, ACTION_PREEMPT) || job->never_preempts)
        return NULL;
    const struct job_info *last = admission->last;
    if (last && last->queue == gang->queue && last->job->priority == job->priority)
        return admission->outranked;
    admission->last = gang;
    admission->outranked = session_new_amounts(session);
    FOR_EACH_IN_SET (other, gang->queue->jobs->running) {
        if (other->priority >= job->priority && !job_is_degraded(other))
            break;
        if (other->priority < job->priority && !job_is_unevictable(other) && !other->spec->opts_out)
            session_add_resources(session, admission->outranked, other->usage->allocated, 1);
    }
    return admission->outranked;
}

static total committed(const struct admission *admission, const struct queue_info *queue,
                       uint32_t column)
{
    return queue->quota.used[VIEW_FUTURE][column] +
           (admission->amounts ? admitted_in(admission, queue)[column] : 0);
}

/* Of its parent's capability, by weight among the siblings that have a use for it. */
static total part_of_limit(const struct admission *admission, const struct queue_info *branch,
                           uint32_t column)
{
    total weights = branch->spec->weight;
    FOR_EACH_IN_VECTOR (sibling, branch->parent->children)
        if (*sibling != branch && committed(admission, *sibling, column) > 0)
            weights += (*sibling)->spec->weight;
    return queue_limit(branch->parent, column) * branch->spec->weight / MAX(weights, 1);
}

/* What the job could have within a capability above its queue, by reclaiming from the others there.
 * It has no pods to reclaim with until it is admitted. */
static total reclaimable_in(const struct admission *admission, const struct job_info *gang,
                            const struct queue_info *top, uint32_t column)
{
    total most = 0;
    if (!session_has_actions(admission->session, ACTION_RECLAIM) || gang->job->never_preempts)
        return most;
    for (const struct queue_info *branch = gang->queue; branch != top; branch = branch->parent) {
        total own = queue_guarantee(branch, column);
        if (branch->parent == top)
            own = MAX(own, part_of_limit(admission, branch, column));
        most = MAX(most, own - committed(admission, branch, column));
    }
    return most;
}

static struct shortage find_shortage(struct admission *admission, const struct job_info *gang)
{
    for (const struct queue_info *queue = gang->queue; gang->min_resources && queue;
         queue = queue->parent)
        for (uint32_t column = 0; column < session_column_count(admission->session); column++) {
            total left = queue_limit(queue, column) - committed(admission, queue, column);
            if (gang->min_resources[column] > left)
                left = MAX(left, reclaimable_in(admission, gang, queue, column));
            const total *outranked =
                gang->min_resources[column] > left ? outranked_by(admission, gang) : NULL;
            left += outranked ? outranked[column] : 0;
            if (gang->min_resources[column] > MAX(left, 0))
                return (struct shortage){true,   queue,
                                         column, gang->min_resources[column],
                                         left,   .guaranteed_queue = NULL};
        }
    return (struct shortage){0};
}

static void consider(struct admission *admission, struct job_info *gang)
{
    struct shortage shortage = find_shortage(admission, gang);
    SHARED_AUTO const struct reason *refusal =
        shortage.exists ? shortage_explain(admission->session, gang, shortage)
                        : fit_error_beyond_capability(admission->session, gang);
    gang->is_admitted = !refusal;
    if (gang->is_admitted)
        count_as_admitted(admission, gang, NULL);
    else if (job_awaits_pods(gang->job))
        gang_explain(admission->session, gang, REF(refusal));
}

static int by_turn(gconstpointer left, gconstpointer right)
{
    const struct job_info *a = left;
    const struct job_info *b = right;
    return COMPARE(a->queue->index, b->queue->index) ?: job_compare_scheduling(a->job, b->job);
}

/* Each admission leaves less room, so the jobs behind a refused one in its class would be refused
 * too. The next is therefore opened only once the gang is admitted. */
static void list_follower(struct session *session, GTree *line, struct job_info *gang)
{
    struct job_info *follower = gang_follower(session, gang);
    if (!follower || g_tree_lookup(line, follower))
        return;
    g_tree_insert(line, follower, follower);
    PUSH(session_arena(session), follower->leader->renewed, follower);
}

void admit_jobs(struct session *session)
{
    struct admission admission = {.session = session};
    g_autoptr(GTree) line = g_tree_new(by_turn);
    FOR_EACH_IN_VECTOR (entry, session_gangs(session)) {
        struct job_info *gang = *entry;
        if (!expects_to_start(gang))
            continue;
        if (!gang->is_admitted)
            g_tree_insert(line, gang, gang);
        else if (!gang->leader)
            count_as_admitted(&admission, gang, gang->class);
    }
    for (GTreeNode *node = g_tree_node_first(line); node; node = g_tree_node_next(node)) {
        struct job_info *gang = g_tree_node_value(node);
        consider(&admission, gang);
        if (gang->is_admitted)
            list_follower(session, line, gang);
    }
}

/* Combines the plugins' answers, and adds the protections that no configuration turns off. */
#include "framework/shares.h"

#include "framework/internal.h"
#include "framework/queue_info.h"

enum share share_after(struct session *session, const struct share_request *request)
{
    enum share share = SHARE_WITHIN;
    FOR_EACH_HOOK (plugin, session, share_after)
        share = share ?: plugin->hooks.share_after(&plugin->context, request);
    return share;
}

bool share_has_precedence(struct session *session, const struct share_request *request,
                          const struct share_request *owner)
{
    FOR_EACH_HOOK (plugin, session, has_precedence)
        if (plugin->hooks.has_precedence(&plugin->context, request, owner))
            return true;
    return false;
}

struct obstacle share_may_reclaim(struct session *session, const struct share_request *request,
                                  const struct queue_info *victim_queue)
{
    struct obstacle obstacle = {0};
    FOR_EACH_HOOK (plugin, session, may_reclaim)
        obstacle_note(&obstacle,
                      plugin->hooks.may_reclaim(&plugin->context, request, victim_queue));
    const struct queue_info *shield =
        obstacle.code || !victim_queue ? NULL : queue_shield(victim_queue, request->queue);
    return shield ? (struct obstacle){REASON_VICTIM_NOT_RECLAIMABLE, .queue = shield} : obstacle;
}

struct obstacle share_reclaimable(struct session *session, const struct reclaim *reclaim)
{
    struct obstacle obstacle = {0};
    FOR_EACH_HOOK (plugin, session, reclaimable)
        obstacle_note(&obstacle, plugin->hooks.reclaimable(&plugin->context, reclaim));
    return obstacle;
}

void share_ceiling(struct session *session, const struct share_request *request, total *ceiling)
{
    for (uint32_t column = 0; column < session->nodes->column_count; column++)
        ceiling[column] = UNLIMITED;
    FOR_EACH_HOOK (plugin, session, ceiling)
        plugin->hooks.ceiling(&plugin->context, request, ceiling);
}

/* The queue whose minimum run time protects the job for the longest, or NULL. */
static const struct queue_info *min_runtime_of(const struct session *session,
                                               const struct eviction_case *eviction, millis *until)
{
    const struct job *job = eviction->job;
    const struct queue_info *longest = NULL;
    /* A job that is only pipelined has done no work for a minimum run time to protect. */
    if (job->state != JOB_RUNNING && eviction->at == session->now)
        return NULL;
    for (const struct queue_info *queue = eviction->queue; queue; queue = queue->parent)
        if (queue->spec->min_runtime > (longest ? longest->spec->min_runtime : 0))
            longest = queue;
    if (!longest)
        return NULL;
    *until =
        (job->state == JOB_RUNNING ? job->run->started : session->now) + longest->spec->min_runtime;
    return *until > eviction->at ? longest : NULL;
}

static enum reason_code protection_of(const struct eviction_case *eviction)
{
    const struct job *job = eviction->job;
    const struct task *task = eviction->task;
    if (job->unevictable || (task && task->unevictable))
        return REASON_VICTIM_NOT_PREEMPTIBLE;
    if ((eviction->cause == CAUSE_PREEMPT || eviction->cause == CAUSE_MOVE) &&
        job_opts_out(job, task))
        return REASON_VICTIM_OPTS_OUT;
    return task && task->wait->retry_at ? REASON_VICTIM_REFUSED : REASON_NONE;
}

struct obstacle session_evictable(struct session *session, const struct eviction_case *eviction)
{
    enum reason_code protection = protection_of(eviction);
    if (protection)
        return (struct obstacle){protection, .job = eviction->job};
    millis until;
    const struct queue_info *queue = min_runtime_of(session, eviction, &until);
    if (queue)
        return (struct obstacle){REASON_VICTIM_MIN_RUNTIME, .queue = queue, .job = eviction->job,
                                 .until = until};
    enum hook_switch needed =
        eviction->cause == CAUSE_PREEMPT ? SWITCH_PREEMPTABLE : SWITCH_RECLAIMABLE;
    FOR_EACH_HOOK (plugin, session, evictable) {
        if (!plugin->enabled[needed])
            continue;
        struct obstacle obstacle = plugin->hooks.evictable(&plugin->context, eviction);
        if (obstacle.code)
            return obstacle;
    }
    return (struct obstacle){0};
}

int session_compare_victims(struct session *session, const struct job *a, const struct job *b)
{
    int order = 0;
    FOR_EACH_HOOK (plugin, session, victim_order)
        order = order ?: plugin->hooks.victim_order(a, b);
    return order;
}

/* Counts resources by name and not by column, since an autoscaler may start from no node that has
 * the resource. */
#include "scheduler/cycle/scale_up.h"

#include "framework/job_info.h"
#include "scheduler/cycle/job_queue.h"
#include "scheduler/cycle/unschedulable.h"
#include "status/message.h"

struct tally {
    struct session *session;
    total **left; /* by queue, then by the entries of its capability; NULL until it is needed */
};

static total *left_in(const struct tally *tally, const struct queue_info *queue)
{
    struct session *session = tally->session;
    const struct amount *capability = queue->spec->capability;
    total **left = &tally->left[queue->index];
    if (*left)
        return *left;
    *left = ARENA_NEW(session_arena(session), total, list_length(capability));
    for (size_t i = 0; i < list_length(capability); i++) {
        uint32_t column = node_table_column(session_nodes(session), capability[i].name);
        (*left)[i] =
            capability[i].value - (column == NOWHERE ? 0 : queue->used[VIEW_FUTURE][column]);
    }
    return *left;
}

/* Takes the request from each capability above the gang, or from none and says why. */
static const struct reason *charge(const struct tally *tally, const struct job_info *gang,
                                   const struct amount *request)
{
    for (int is_taking = 0; is_taking <= 1; is_taking++)
        for (const struct queue_info *queue = gang->queue; queue; queue = queue->parent)
            FOR_EACH (limit, queue->spec->capability) {
                total *left = &left_in(tally, queue)[limit - queue->spec->capability];
                total asked = resources_get(request, limit->name);
                if (asked > MAX(*left, 0))
                    return KEEP(session_arena(tally->session),
                                REASON(REASON_CAPABILITY_WITH_JOBS_AHEAD, .queue = queue->name,
                                       .resource = limit->name, .limit = limit->value));
                *left -= is_taking ? asked : 0;
            }
    return NULL;
}

/* Its minimum counts as one request, and so does each pod beyond that. False if not even the
 * minimum is within the limits. */
static bool count(const struct tally *tally, struct job_info *gang)
{
    SHARED_AUTO const struct amount *request = NULL;
    const struct amount *min_resources = gang->present == 0 ? gang->job->spec->min_resources : NULL;
    uint32_t needed = gang_deficit(gang);
    uint32_t counted = 0;
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        if (member->status != STATUS_PENDING)
            continue;
        resources_add(&request, member->task->shape->request, 1);
        if (++counted < needed)
            continue;
        bool is_first = counted == MAX(needed, 1);
        SHARED_AUTO const struct amount *asked =
            resources_most(request, is_first ? min_resources : NULL);
        const struct reason *limit = charge(tally, gang, asked);
        if (limit && reason_shown_as(gang->reason) == CONDITION_UNSCHEDULABLE) {
            gang->reason = is_first ? limit : gang->reason;
            gang->excess = is_first ? (struct excess){0} : (struct excess){member->task, limit};
        }
        if (limit)
            return !is_first;
        HAND_OVER(request, NULL);
    }
    return true;
}

static bool takes_part(const struct job_info *gang)
{
    return gang->is_valid && gang->reason && !gang->has_lost && queue_is_capped(gang->queue) &&
           (reason_shown_as(gang->reason) == CONDITION_UNSCHEDULABLE ||
            reason_shown_as(gang->reason) == CONDITION_RESERVED);
}

/* A brief session has not opened the followers of a gang that failed. They wait for the same
 * reason, and are opened only while they still count. */
static struct job_info *unopened_follower(struct session *session, const struct job_info *gang,
                                          const struct reason *reason)
{
    size_t opened = session_gangs(session).count;
    struct job_info *follower = gang_follower(session, gang);
    if (session_gangs(session).count == opened)
        return NULL;
    follower->reason = reason;
    return follower;
}

void limit_scale_up(struct cycle *cycle)
{
    struct session *session = cycle->session;
    struct job_queue *job_queue = NULL;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if (takes_part(*gang)) {
            job_queue = job_queue ?: job_queue_new(session);
            job_queue_join(job_queue, *gang);
        }
    if (!job_queue)
        return;
    const struct tally tally = {
        session, ARENA_NEW(session_arena(session), total *, session_queues(session).count)};
    for (struct job_info *gang; (gang = job_queue_front(job_queue));) {
        const struct reason *reason = reason_for_followers(gang);
        job_queue_advance(job_queue, false,
                          count(&tally, gang) ? unopened_follower(session, gang, reason) : NULL);
    }
}

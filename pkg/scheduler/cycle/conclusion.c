/* Turns the statuses of members into decisions. */
#include "scheduler/cycle/conclusion.h"

#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "framework/queue_report.h"
#include "scheduler/reservation/reserve.h"
#include "status/message.h"

enum {
    LONG_LINE = 50
};

struct conclusion {
    struct session *session;
    struct plan *plan;
    uint32_t newly_reserved; /* jobs that lacked room, and have been told that it is reserved */
};

/* The count of a gang's pods is what a user watches while they arrive. Rewriting it costs a write
 * for each pod that waits, so a large gang's is paced. */
static millis renumber_interval(const struct job *job)
{
    if (!reason_awaits_pods(job->reason))
        return RENUMBER_INTERVAL;
    return CLAMP(job_count(job, TASK_PENDING) * SECOND / 10, SECOND, RENUMBER_INTERVAL);
}

/* Far down a long line, numbers would be old again before they had all been written. */
static bool keeps_its_numbers(const struct job_info *gang)
{
    const struct reason *shown = gang->job->reason;
    return gang->leader && gang_class_size(gang) > LONG_LINE &&
           reasons_agree(gang->reason, shown) && reasons_agree(gang->reason->detail, shown->detail);
}

/* A brief session rewords only the first job of a class, and only for a new cause. */
static bool waits_for_renewal(const struct session *session, const struct job_info *gang)
{
    const struct reason *shown = gang->job->reason;
    return gang_keeps_message(session, gang) &&
           (gang->leader ? reason_shown_as(gang->reason) == reason_shown_as(shown)
                         : reasons_agree(gang->reason, shown));
}

/* Whenever a pod ends on a reserved node, every job that would fit there finds the room reserved,
 * and lacks room again once the owner has started. So a session tells only so many, besides the
 * followers of a job for which that has lasted. */
static bool hears_of_reservation_later(struct conclusion *conclusion, const struct job_info *gang)
{
    struct session *session = conclusion->session;
    const struct job *leader = gang->leader ? gang->leader->job : NULL;
    if (!gang->job->reason || reason_shown_as(gang->job->reason) != CONDITION_UNSCHEDULABLE ||
        reason_shown_as(gang->reason) != CONDITION_RESERVED ||
        (leader && leader->reason && reason_shown_as(leader->reason) == CONDITION_RESERVED &&
         leader->reason_at + RENUMBER_INTERVAL <= session_now(session)) ||
        conclusion->newly_reserved++ < LONG_LINE)
        return false;
    session_wake_at(session, session_now(session) + SECOND);
    return conclusion->plan->defers_reasons = true;
}

static const struct reason *choose_reason(struct conclusion *conclusion,
                                          const struct job_info *gang)
{
    struct session *session = conclusion->session;
    const struct job *job = gang->job;
    if (gang->allocated_count > 0 && gang->allocated_count == gang->pending.count)
        return NULL;
    if (job_awaits_pods(job) && gang->is_valid && gang->is_admitted)
        return NULL;
    if (!gang->reason || gang->has_lost || keeps_its_numbers(gang) ||
        waits_for_renewal(session, gang) || hears_of_reservation_later(conclusion, gang))
        return job->reason;
    millis renumber_at = job->reason_at + renumber_interval(job);
    if (gang->reason == job->reason || !reasons_agree(gang->reason, job->reason) ||
        renumber_at <= session_now(session))
        return gang->reason;
    session_wake_at(session, renumber_at);
    return job->reason;
}

static void list_placements(struct session *session, const struct job_info *gang,
                            struct arena *arena, struct decision *decision)
{
    RESERVE(arena, decision->binds, gang->allocated_count);
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        if (member->status == STATUS_PENDING) {
            decision->renominate |= member->task->wait->nomination != NULL;
            continue;
        }
        struct placement placement = {.task = member->task,
                                      .node = session_node(session, member->node)};
        if (member->status == STATUS_ALLOCATED) {
            placement.choices = KEEP(arena, REF(member->choices));
            PUSH(arena, decision->binds, placement);
        } else {
            PUSH(arena, decision->nominations, placement);
            decision->renominate |= member->task->wait->nomination != placement.node->name;
        }
    }
}

static void decide(struct conclusion *conclusion, const struct job_info *gang)
{
    struct plan *plan = conclusion->plan;
    const struct job *job = gang->job;
    struct decision decision = {.job = job,
                                .reason = choose_reason(conclusion, gang),
                                .excess = gang->reason && !gang->has_lost ? gang->excess
                                                                          : job->wait->excess,
                                .reservation = gang->reservation,
                                .is_backfill = gang->is_backfill,
                                .is_beyond_share = gang->is_beyond_share,
                                .renominate = !gang->is_valid && job->usage->nominated_count > 0,
                                .yields = gang->has_lost,
                                .admit = gang->is_admitted && !job->admitted};
    if (gang->allocated_count > 0 || gang->pipelined_count > 0 || job->usage->nominated_count > 0)
        list_placements(conclusion->session, gang, &plan->arena, &decision);
    FOR_EACH_IN_VECTOR (victim, gang->victims)
        PUSH(&plan->arena, decision.victims, *victim);
    FOR_EACH_IN_VECTOR (place, gang->moves)
        PUSH(&plan->arena, decision.moves, KEEP(&plan->arena, REF(*place)));
    ASSERT(gang->allocated_count == 0 || gang_deficit(gang) == 0);

    if (!gang->has_gained && !decision.renominate && !decision.admit &&
        decision.reason == job->reason && excesses_agree(decision.excess, job->wait->excess) &&
        decision.reservation == job->wait->reservation)
        return;
    KEEP(&plan->arena, REF(decision.reason));
    KEEP(&plan->arena, REF(decision.excess.reason));
    KEEP(&plan->arena, REF(decision.reservation));
    PUSH(&plan->arena, plan->decisions, decision);
}

void session_conclude_briefly(struct session *session, struct plan *plan)
{
    struct conclusion conclusion = {.session = session, .plan = plan};
    millis wake_at = session_wake_time(session);
    KEEP(&plan->arena, REF(session_snapshot(session)->jobs));
    KEEP(&plan->arena, REF(session_nodes(session)));
    RESERVE(&plan->arena, plan->decisions, session_gangs(session).count);
    FOR_EACH_IN_VECTOR (gang, session_scheduled(session))
        decide(&conclusion, *gang);
    bool has_loser = false;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        if (!(*gang)->has_gained)
            decide(&conclusion, *gang);
        has_loser |= (*gang)->has_lost;
    }
    /* A job that lost pods or nominations needs another session to get a reason. If the plan is
     * empty, nominations only went round, and a session at once would do the same again. */
    if (has_loser)
        wake_at = MIN(wake_at, session_now(session) + (plan->decisions.count > 0 ? 0 : SECOND));
    reserve_report(session, plan);
    plan->wake_at = wake_at == NEVER ? 0 : wake_at;
}

void session_conclude(struct session *session, struct plan *plan)
{
    session_conclude_briefly(session, plan);
    session_wake_at(session, plan->wake_at ?: NEVER);
    queues_report(session, plan);
    /* The queues' reports do not show this plan yet. */
    if (session_scheduled(session).count > 0)
        session_wake_at(session, session_now(session) + SECOND);
    plan->wake_at = session_wake_time(session) == NEVER ? 0 : session_wake_time(session);
}

/* Turns the standings of members into decisions. */
#include "scheduler/cycle/conclusion.h"

#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "scheduler/reservation/reserve.h"

/* The count of a gang's pods is what a user watches while they arrive. Rewriting it costs a write
 * for each pod that waits, so a large gang's is paced. */
static millis renumber_interval(const struct job *job)
{
    if (!reason_awaits_pods(job->verdict))
        return RENUMBER_INTERVAL;
    return CLAMP(job_count(job, TASK_PENDING) * SECOND / 10, SECOND, RENUMBER_INTERVAL);
}

static const struct reason *choose_verdict(struct session *session, const struct gang *gang)
{
    const struct job *job = gang->job;
    if (gang->placed > 0 && gang->placed == gang->pending.count)
        return NULL;
    if (job_awaits_pods(job) && gang->is_valid && gang->is_admitted)
        return NULL;
    if (!gang->verdict || gang->has_lost)
        return job->verdict;
    millis renumber_at = job->verdict_at + renumber_interval(job);
    if (gang->verdict == job->verdict || !reasons_agree(gang->verdict, job->verdict) ||
        renumber_at <= session_now(session))
        return gang->verdict;
    session_wake_at(session, renumber_at);
    return job->verdict;
}

static void list_placements(struct session *session, const struct gang *gang, struct arena *arena,
                            struct decision *decision)
{
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        if (member->standing == STATUS_PENDING) {
            decision->renominate |= member->task->nomination != NULL;
            continue;
        }
        struct placement placement = {.task = member->task,
                                      .node = session_node(session, member->node)};
        if (member->standing == STATUS_ALLOCATED) {
            placement.choices = KEEP(arena, REF(member->choices));
            PUSH(arena, decision->binds, placement);
        } else {
            PUSH(arena, decision->holds, placement);
            decision->renominate |= member->task->nomination != placement.node->name;
        }
    }
}

static void decide(struct session *session, const struct gang *gang, struct plan *plan)
{
    const struct job *job = gang->job;
    struct decision decision = {.job = job,
                                .verdict = choose_verdict(session, gang),
                                .excess =
                                    gang->verdict && !gang->has_lost ? gang->excess : job->excess,
                                .reservation = gang->reservation,
                                .borrows = gang->borrows,
                                .is_beyond_share = gang->is_beyond_share,
                                .renominate = !gang->is_valid && job->nominated_count > 0,
                                .yields = gang->has_lost,
                                .admit = gang->is_admitted && !job->admitted};
    if (gang->placed > 0 || gang->held > 0 || job->nominated_count > 0)
        list_placements(session, gang, &plan->arena, &decision);
    FOR_EACH_IN_VECTOR (victim, gang->victims)
        PUSH(&plan->arena, decision.victims, *victim);
    ASSERT(gang->placed == 0 || gang_deficit(gang) == 0);

    if (!gang->has_gained && !decision.renominate && !decision.admit &&
        decision.verdict == job->verdict && excesses_agree(decision.excess, job->excess) &&
        decision.reservation == job->reservation)
        return;
    KEEP(&plan->arena, REF(decision.verdict));
    KEEP(&plan->arena, REF(decision.excess.verdict));
    KEEP(&plan->arena, REF(decision.reservation));
    PUSH(&plan->arena, plan->decisions, decision);
}

void session_conclude(struct session *session, struct plan *plan)
{
    KEEP(&plan->arena, REF(session_snapshot(session)->jobs));
    KEEP(&plan->arena, REF(session_nodes(session)));
    FOR_EACH_IN_VECTOR (gang, session_gainers(session))
        decide(session, *gang, plan);
    bool has_loser = false;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        if (!(*gang)->has_gained)
            decide(session, *gang, plan);
        has_loser |= (*gang)->has_lost;
    }
    /* A loser has yet to learn why it waits now. If held room only went round, another session at
     * once would do the same again. */
    if (has_loser)
        session_wake_at(session, session_now(session) + (plan->decisions.count > 0 ? 0 : SECOND));
    accounts_report(session, plan);
    reserve_report(session, plan);
    /* The queues' reports do not show this plan yet. */
    if (session_gainers(session).count > 0)
        session_wake_at(session, session_now(session) + SECOND);
    plan->wake_at = session_wake_time(session) == NEVER ? 0 : session_wake_time(session);
}

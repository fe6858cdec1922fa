/* Gives turns, in two rounds. A job that would take its queue beyond its share waits for the
 * second, or it could start in room that another queue would reclaim at once. */
#include "scheduler/cycle/pass.h"

#include "actions/strategies.h"
#include "framework/shares.h"
#include "framework/surplus.h"
#include "framework/usable.h"
#include "scheduler/cycle/job_queue.h"
#include "scheduler/cycle/scale_up.h"
#include "scheduler/cycle/unschedulable.h"
#include "scheduler/placement/fit_error.h"
#include "scheduler/preemption/degraded.h"
#include "scheduler/preemption/moves.h"
#include "scheduler/reservation/reserve.h"

/* The nodes for which one queue's jobs wait for the second round. */
struct deferral {
    const struct node_set *nodes;
    bool exists;
};

struct pass {
    struct cycle *cycle;
    struct session *session;
    bool may_bind;
    struct request request;
    struct evictions evictions;
    VECTOR(struct progress *) progress; /* by gang */

    struct deferral *deferrals; /* by queue; NULL outside the first round */
    struct job_list deferred;
    struct job_list unreserved; /* have had their turns, and have yet to ask for a reservation */
};

/* Gangs are opened while the pass runs, so the list grows. */
static struct progress *progress_of(struct pass *pass, const struct job_info *gang)
{
    struct arena *arena = session_arena(pass->session);
    while (pass->progress.count <= gang->index)
        PUSH(arena, pass->progress, NULL);
    struct progress **progress = &pass->progress.items[gang->index];
    return *progress = *progress ?: ARENA_NEW(arena, struct progress, 1);
}

enum round {
    ROUND_THIS,
    ROUND_NEXT,
    ROUND_NEXT_TO_RESERVE, /* it finds no room, so its turn harms nobody */
};

static enum round round_for(struct pass *pass)
{
    struct request *request = &pass->request;
    const struct job_info *gang = request->gang;
    if (!pass->deferrals || gang->job->usage->nominated_count > 0 || gang->job->is_moving)
        return ROUND_THIS;
    struct deferral *deferral = &pass->deferrals[gang->queue->index];
    const struct node_set *nodes = shape_info_usable_nodes(pass->session, request_lead(request));
    /* A later job of the same queue must not take the room first. */
    if (deferral->exists && node_sets_overlap(deferral->nodes, nodes))
        return ROUND_NEXT;
    size_t mark = statement_mark(pass->session);
    reserve_lift(request, LIFT_OWN);
    enum round round = ROUND_THIS;
    if (share_after(pass->session, request_share(request)) != SHARE_WITHIN)
        round = turn_may_find_room(request, &pass->evictions) ? ROUND_NEXT : ROUND_NEXT_TO_RESERVE;
    statement_roll_back(pass->session, mark);
    if (round == ROUND_NEXT)
        *deferral =
            (struct deferral){deferral->exists ? KEEP(session_arena(pass->session),
                                                      node_set_union(deferral->nodes, nodes))
                                               : nodes,
                              true};
    return round;
}

/* False if the request is put off. */
static bool admit_to_round(struct pass *pass, enum round *round)
{
    *round = round_for(pass);
    if (*round == ROUND_NEXT)
        PUSH(session_arena(pass->session), pass->deferred, pass->request.gang);
    return *round != ROUND_NEXT;
}

static void unpipeline(struct session *session, struct job_info *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (member->status == STATUS_PIPELINED)
            statement_unplace(session, member);
}

static void note_pipelined(struct pass *pass, struct job_info *gang)
{
    struct progress *progress = progress_of(pass, gang);
    if (gang->pipelined_count == 0 || gang->job->state != JOB_QUEUED ||
        progress->is_listed_as_pipelined)
        return;
    progress->is_listed_as_pipelined = true;
    evictions_note_pipelined(&pass->evictions, pass->session, gang);
}

static bool restart(struct pass *pass, struct job_info *gang)
{
    if (!gang->is_overdue)
        return false;
    reserve_lift(&pass->request, LIFT_OWN);
    bool restarts = degraded_restart(pass->session, gang);
    timeline_enforce(pass->session, 0);
    if (restarts)
        reserve_end(pass->session, gang);
    return restarts;
}

/* These two are true if the gang may have another turn in this round. */

static bool ask_for_minimum(struct pass *pass, struct job_info *gang, struct progress *progress)
{
    struct session *session = pass->session;
    struct request *request = &pass->request;
    enum round round;
    unpipeline(session, gang);
    degraded_unpipeline_lost(session, gang);
    request_minimum(request, gang);
    if (!admit_to_round(pass, &round))
        return false;
    bool is_beyond_share = reserve_lift(request, LIFT_OWN) &&
                           share_after(session, request_share(request)) == SHARE_OVERDUE;
    timeline_enforce(session, 0);
    if (turn_take(request, &pass->evictions, progress, pass->may_bind)) {
        gang->is_beyond_share = is_beyond_share;
        reserve_end(session, gang);
        turn_renew_nominations(session, gang);
        return true;
    }
    timeline_enforce(session, 0);
    if (restart(pass, gang))
        return false;
    /* A job beyond its share reserves only after the other queues have had their turns. A
     * reservation in its own queue's capability costs them nothing, so that need not wait. */
    if (round == ROUND_NEXT_TO_RESERVE && quota_in_the_way(request) != gang->queue)
        PUSH(session_arena(session), pass->unreserved, gang);
    else if (session_has_actions(session, ACTION_RESERVE))
        reserve_offer(&pass->cycle->reserve, request);
    return false;
}

/* The members that stand or fall with it. */
static struct task_list fellows_of(struct task_info **member)
{
    const struct job_part *part =
        member_is_present(*member) ? member_part_at_stake(*member) : (*member)->part;
    bool is_alone = !part || !part->parent ||
                    (!member_is_present(*member) && part_is_ready(part, PARTS_RUNNING));
    return is_alone ? (struct task_list){member, 1, 1}
                    : gang_part_info((*member)->gang, part)->members;
}

static bool ask_for_elastic(struct pass *pass, struct task_info *member, struct progress *progress)
{
    enum round round;
    const struct task_list fellows = fellows_of(&member);
    FOR_EACH_IN_VECTOR (fellow, fellows)
        if ((*fellow)->status == STATUS_PIPELINED)
            statement_unplace(pass->session, *fellow);
    request_elastic(&pass->request, member);
    if (!admit_to_round(pass, &round))
        return false;
    progress->next++;
    FOR_EACH_IN_VECTOR (asking, pass->request.members)
        (*asking)->has_asked = true;
    if (turn_take(&pass->request, &pass->evictions, progress, pass->may_bind) || !member->part ||
        member->part->counts[PARTS_RUNNING].all == 0)
        return true;
    timeline_enforce(pass->session, 0);
    return member->gang->has_gained || !restart(pass, member->gang);
}

static bool may_gain(struct session *session, struct task_info *member,
                     const struct progress *progress)
{
    const struct job_part *incomplete = member->part ? part_incomplete(member->part) : NULL;
    if (incomplete && !member->gang->reason)
        gang_explain(session, member->gang, part_explain_incomplete(incomplete, member->gang->job));
    if (incomplete || member->has_asked)
        return false;
    return member->status == STATUS_PENDING
               ? !progress_is_about(progress, progress->hopeless, member)
               : member->status == STATUS_PIPELINED && !progress->minimum_is_pipelined;
}

/* The next pending member that may gain by a turn, or NULL. */
static struct task_info *next_elastic(struct session *session, struct job_info *gang,
                                      struct progress *progress)
{
    for (; !gang->is_held && progress->next < gang->pending.count; progress->next++)
        if (may_gain(session, &gang->pending.items[progress->next], progress))
            return &gang->pending.items[progress->next];
    return NULL;
}

/* True if the gang wants another. */
static bool take_turn(struct pass *pass, struct job_info *gang)
{
    struct progress *progress = progress_of(pass, gang);
    if (gang->has_lost)
        return false;
    bool may_grow = true;
    if (!gang->is_started && !job_is_complete(gang->job))
        may_grow = ask_for_minimum(pass, gang, progress);
    else if (next_elastic(pass->session, gang, progress))
        may_grow = ask_for_elastic(pass, next_elastic(pass->session, gang, progress), progress);
    if (!gang->is_started && !gang->has_gained && gang->victims.count == 0)
        degraded_pipeline_lost(pass->session, gang);

    timeline_enforce(pass->session, 0);
    statement_commit(pass->session, gang);
    note_pipelined(pass, gang);
    if (gang->pipelined_count > 0)
        gang_explain(pass->session, gang, REASON(REASON_PIPELINED, .job = gang->job->name));
    return may_grow && next_elastic(pass->session, gang, progress);
}

/* A moved job takes back as many pods as were moved before anybody else has a turn. */
static bool take_first_turns(struct pass *pass, struct job_info *gang)
{
    struct job_info *moving = moves_held_for(pass->session, gang);
    uint32_t held = moving ? moving->pipelined_count : 0;
    if (moving)
        moves_let_go(pass->session, moving);
    bool goes_again = take_turn(pass, gang);
    while (goes_again && gang->allocated_count + gang->pipelined_count < held)
        goes_again = take_turn(pass, gang);
    if (moving && gang->allocated_count + gang->pipelined_count == 0) {
        moves_hold(pass->session, moving);
        statement_commit(pass->session, moving);
    }
    return goes_again;
}

/* What the last cycle kept for a job is kept again before any turn could take it. */
static void renew(struct pass *pass)
{
    struct session *session = pass->session;
    bool is_first = !pass->cycle->has_renewed;
    pass->cycle->has_renewed = true;
    struct job_list nominees = {0};
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        if ((*gang)->is_valid && (*gang)->job->usage->nominated_count > 0)
            PUSH(session_arena(session), nominees, *gang);
    gangs_sort(session, nominees);
    FOR_EACH_IN_VECTOR (gang, nominees) {
        if (is_first)
            turn_renew_nominations(session, *gang);
        statement_commit(session, *gang);
        note_pipelined(pass, *gang);
    }
    if (!is_first)
        return;
    FOR_EACH_IN_VECTOR (gang, session_degraded(session)) {
        degraded_pipeline_lost(session, *gang);
        statement_commit(session, *gang);
    }
    FOR_EACH_IN_VECTOR (moving, session_moving(session)) {
        moves_hold(session, *moving);
        statement_commit(session, *moving);
    }
    reserve_renew(&pass->cycle->reserve, &pass->request);
}

/* After a gang's turn for its minimum: the job of its class that is to wait for a turn next, or
 * NULL. A gang that is put off takes its followers with it to the next round. */
static struct job_info *next_in_class(struct pass *pass, struct job_info *gang, uint64_t generation)
{
    struct session *session = pass->session;
    if (pass->deferred.count > 0 && pass->deferred.items[pass->deferred.count - 1] == gang &&
        pass->deferrals)
        return NULL;
    if (gang->is_started || generation != session_generation(session) ||
        !followers_would_fail(session, gang))
        return gang_follower(session, gang);
    FOR_EACH_IN_VECTOR (follower, (gang->leader ?: gang)->renewed) {
        if (job_compare_scheduling((*follower)->job, gang->job) <= 0)
            continue;
        (*follower)->is_futile = true;
        if (!follower_inherits_reason(session, *follower, gang))
            take_turn(pass, *follower);
    }
    return NULL;
}

static void run_round(struct pass *pass, struct job_list gangs)
{
    if (gangs.count == 0)
        return;
    struct job_queue *job_queue = job_queue_new(pass->session);
    FOR_EACH_IN_VECTOR (gang, gangs)
        job_queue_join(job_queue, *gang);
    for (struct job_info *gang; (gang = job_queue_front(job_queue));) {
        bool leads_class = gang->class && !gang->is_started;
        uint64_t generation = session_generation(pass->session);
        bool goes_again = take_turn(pass, gang);
        job_queue_advance(job_queue, goes_again,
                          leads_class ? next_in_class(pass, gang, generation) : NULL);
    }
}

static bool queues_compete(const struct session *session)
{
    size_t waiting = 0;
    FOR_EACH_IN_SET (queue, session_snapshot(session)->jobs->queues)
        waiting += SET_SIZE(queue->waiting) > 0;
    return waiting > 1;
}

static void run_rounds(struct pass *pass, struct job_list gangs)
{
    struct session *session = pass->session;
    if (queues_compete(session))
        pass->deferrals =
            ARENA_NEW(session_arena(session), struct deferral, session_queues(session).count);
    run_round(pass, gangs);
    pass->deferrals = NULL;
    for (size_t i = 0; session_has_actions(session, ACTION_RESERVE) && i < pass->unreserved.count;
         i++) {
        if (pass->unreserved.items[i]->has_lost)
            continue;
        request_minimum(&pass->request, pass->unreserved.items[i]);
        reserve_offer(&pass->cycle->reserve, &pass->request);
    }
    run_round(pass, pass->deferred);
}

void pass_run(struct cycle *cycle, bool may_bind,
              bool (*takes_part)(const struct session *session, const struct job_info *gang))
{
    struct session *session = cycle->session;
    struct job_list broken = {0};
    struct job_list others = {0};
    FOR_EACH_IN_VECTOR (entry, session_gangs(session)) {
        struct job_info *gang = *entry;
        if (!gang->is_valid || gang->pending.count == 0 || !takes_part(session, gang))
            continue;
        gang->reason = fit_error_unoffered(session, gang);
        gang->is_repairing = request_is_repair(session, gang);
        struct job_list *kind = gang->is_repairing || gang->job->is_moving ? &broken : &others;
        if (!gang->reason && !gang->leader)
            PUSH(session_arena(session), *kind, gang);
    }
    if (broken.count + others.count == 0) {
        limit_scale_up(cycle);
        return;
    }

    struct pass pass = {
        .cycle = cycle, .session = session, .may_bind = may_bind, .request.session = session};
    evictions_init(&pass.evictions, session);
    renew(&pass);
    gangs_sort(session, broken);
    FOR_EACH_IN_VECTOR (gang, broken)
        if (take_first_turns(&pass, *gang))
            PUSH(session_arena(session), others, *gang);
    run_rounds(&pass, others);
    evictions_review(&pass.evictions, &pass.request);
    evictions_clear(&pass.evictions);
    limit_scale_up(cycle);
}

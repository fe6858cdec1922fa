/* Gives turns. A turn tries idle room, then room that is being vacated, then eviction, and
 * last asks for a reservation. */
#include "actions/pass.h"

#include "actions/domains.h"
#include "actions/eviction.h"
#include "actions/line.h"
#include "actions/overstay.h"
#include "actions/reserve.h"
#include "actions/setback.h"

/* How far a gang has got in this pass. */
struct progress {
    size_t next;                      /* the pending member to try next */
    const struct footprint *hopeless; /* a shape for which there was no room */
    const struct footprint *hunted;   /* a shape for which there were no victims */
    const struct mount *mounts;       /* of the pod that those two are about */
    bool minimum_is_held;             /* so nothing of it may be bound yet */
    bool is_holder;
};

/* Pods of one shape may be tied to different nodes by their volumes. */
static bool is_like(const struct progress *progress, const struct footprint *footprint,
                    const struct member *member)
{
    return member->footprint == footprint &&
           (!progress->mounts || member->task->mounts == progress->mounts);
}

struct pass {
    struct session *session;
    unsigned means;
    struct request request;
    struct evictions evictions;
    struct reserve reserve;
    struct progress *progress; /* by gang */
};

static uint32_t nominated_node(const struct session *session, const struct member *member)
{
    atom name = member->task->nomination;
    return name ? node_table_find(session->nodes, name) : NOWHERE;
}

/* Holds again what earlier sessions held for the gang, as far as that is still to be had. */
static void renew_holds(struct pass *pass, struct gang *gang)
{
    const struct request holding = {.session = pass->session, .view = VIEW_FUTURE};
    for (bool has_progress = gang->job->nominated_count > 0; has_progress;) {
        has_progress = false;
        FOR_EACH_IN_VECTOR (member, gang->pending)
            if (member->standing == STANDING_WAITING)
                has_progress |=
                    request_try_seat(&holding, member, nominated_node(pass->session, member));
    }
}

static void release_holds(struct session *session, struct gang *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (member->standing == STANDING_HELD)
            statement_unplace(session, member);
}

static void note_holder(struct pass *pass, struct gang *gang)
{
    struct progress *progress = &pass->progress[gang->index];
    if (gang->held == 0 || gang->job->state != JOB_QUEUED || progress->is_holder)
        return;
    progress->is_holder = true;
    PUSH(&pass->session->arena, pass->evictions.holders, gang);
}

static bool place_as_nominated(const struct request *request)
{
    if (request->gang->job->nominated_count == 0)
        return false;
    g_autofree uint32_t *nodes = g_new(uint32_t, request->members.count);
    for (size_t i = 0; i < request->members.count; i++)
        nodes[i] = nominated_node(request->session, request->members.items[i]);
    return request_reseat(request, nodes);
}

static bool place_in_view(struct request *request, enum view view)
{
    request->view = view;
    if (place_as_nominated(request))
        return true;
    /* What it has just let go of is room that no earlier setback knew. */
    bool is_hopeless = request->gang->job->nominated_count == 0 && setback_is_certain(request);
    if (is_hopeless ||
        (request_is_rigid(request) &&
         limits_check(request->session, request->gang, request->amounts, view).exists) ||
        !place_request(request))
        return false;
    align_ranks(request);
    return true;
}

/* Room that was found among what is to come may be there already. */
static void place_what_is_held(struct request *request)
{
    g_autofree uint32_t *nodes = request_nodes(request);
    request->view = VIEW_NOW;
    if (!request_reseat(request, nodes))
        request->view = VIEW_FUTURE;
}

static bool borrow(struct pass *pass)
{
    struct request *request = &pass->request;
    if (setback_is_certain(request) || !reserve_lends_to(&pass->reserve, request))
        return false;
    reserve_lift(&pass->reserve);
    bool is_placed = place_in_view(request, VIEW_NOW);
    request->gang->borrows |= is_placed;
    reserve_enforce(&pass->reserve);
    return is_placed;
}

/* Room that is held is older than the reservation. A job that lost it would evict for it again. */
static bool keep_holds(struct pass *pass, bool may_bind)
{
    struct request *request = &pass->request;
    if (!pass->reserve.is_in_force || request->gang->job->nominated_count == 0)
        return false;
    reserve_lift(&pass->reserve);
    request->view = VIEW_FUTURE;
    bool is_kept = place_as_nominated(request);
    if (is_kept && may_bind)
        place_what_is_held(request);
    reserve_enforce(&pass->reserve);
    return is_kept;
}

/* A job with nominations may have been cut short while it was doing just this. */
static bool may_end_overstays(const struct pass *pass)
{
    const struct gang *gang = pass->request.gang;
    return gang == pass->reserve.holder || gang->job->nominated_count > 0;
}

static bool obtain(struct pass *pass, struct progress *progress, const struct budget **obstacle)
{
    struct request *request = &pass->request;
    bool may_bind = (pass->means & MEANS_ALLOCATE) && !progress->minimum_is_held;
    if (may_bind && (place_in_view(request, VIEW_NOW) || borrow(pass)))
        return true;
    if (keep_holds(pass, may_bind))
        return true;
    size_t victim_count = request->gang->victims.count;
    if (!((pass->session->has_leavers || !may_bind) && place_in_view(request, VIEW_FUTURE))) {
        if (is_like(progress, progress->hunted, request->members.items[0]) ||
            !((may_end_overstays(pass) && end_overstays(request)) ||
              evict_for(&pass->evictions, request, obstacle)))
            return false;
        align_ranks(request);
    }
    if (may_bind && request->gang->victims.count == victim_count)
        place_what_is_held(request);
    return true;
}

/* Setbacks are remembered only with the reservation lifted, so that they hold for every job. */
static const struct verdict *explain(struct pass *pass, const struct budget *obstacle)
{
    struct request *request = &pass->request;
    if (pass->reserve.is_in_force &&
        (!setback_is_certain(request) ||
         limits_check(pass->session, request->gang, request->amounts, VIEW_FUTURE).exists)) {
        size_t mark = statement_mark(pass->session);
        reserve_lift(&pass->reserve);
        bool would_fit = place_in_view(request, VIEW_FUTURE);
        statement_roll_back(pass->session, mark);
        if (would_fit)
            return reserve_explain(&pass->reserve, request);
    }
    return setback_explain(request, obstacle);
}

static bool take_turn_for_request(struct pass *pass, struct progress *progress)
{
    struct request *request = &pass->request;
    struct gang *gang = request->gang;
    const struct budget *obstacle = NULL;
    if (reserve_yields_to(&pass->reserve, request))
        reserve_lift(&pass->reserve);
    if (!obtain(pass, progress, &obstacle)) {
        progress->mounts = request->members.items[0]->task->mounts;
        progress->hunted = request_lead(request);
        progress->hopeless = request->met_filter ? NULL : request_lead(request);
        gang->verdict = gang->verdict ?: explain(pass, obstacle);
        gang->stuck_in = setback_will_last(request) ? pass->session->generation : 0;
        return false;
    }
    gang->is_admitted = true;
    progress->minimum_is_held |= !request->is_elastic && request->view == VIEW_FUTURE;
    gang->is_started = true;
    return true;
}

static bool ask_for_minimum(struct pass *pass, struct gang *gang, struct progress *progress)
{
    release_holds(pass->session, gang);
    request_minimum(&pass->request, gang);
    if (take_turn_for_request(pass, progress)) {
        if (gang == pass->reserve.holder)
            reserve_end(&pass->reserve);
        renew_holds(pass, gang);
        return true;
    }
    if (pass->means & MEANS_RESERVE)
        reserve_offer(&pass->reserve, &pass->request);
    if (gang == pass->reserve.holder) {
        pass->reserve.plain_verdict = gang->verdict;
        gang->verdict = reserve_explain(&pass->reserve, &pass->request);
    }
    return false;
}

/* The next pending member that may gain by a turn, or NULL. */
static struct member *next_elastic(struct gang *gang, struct progress *progress)
{
    for (; progress->next < gang->pending.count; progress->next++) {
        struct member *member = &gang->pending.items[progress->next];
        if (member->standing == STANDING_WAITING
                ? !is_like(progress, progress->hopeless, member)
                : member->standing == STANDING_HELD && !progress->minimum_is_held)
            return member;
    }
    return NULL;
}

static void ask_for_elastic(struct pass *pass, struct member *member, struct progress *progress)
{
    progress->next++;
    if (member->standing == STANDING_HELD)
        statement_unplace(pass->session, member);
    request_elastic(&pass->request, member);
    take_turn_for_request(pass, progress);
}

/* True if the gang wants another. */
static bool take_turn(struct pass *pass, struct gang *gang)
{
    struct progress *progress = &pass->progress[gang->index];
    if (gang->has_lost)
        return false;
    bool may_grow = true;
    if (!gang->is_started && !job_is_complete(gang->job))
        may_grow = ask_for_minimum(pass, gang, progress);
    else if (next_elastic(gang, progress))
        ask_for_elastic(pass, next_elastic(gang, progress), progress);
    statement_commit(pass->session, gang);
    reserve_enforce(&pass->reserve);
    note_holder(pass, gang);
    if (gang->held > 0)
        gang_explain(pass->session, gang,
                     verdict_new(REASON_PREEMPTING,
                                 "room is held for job \"%s\", which waits for pods to leave it",
                                 gang->job->name));
    return may_grow && next_elastic(gang, progress);
}

static int by_job_order(gconstpointer a, gconstpointer b, gpointer session)
{
    return session_compare_jobs(session, *(const struct gang *const *)a,
                                *(const struct gang *const *)b);
}

static void sort_by_job_order(struct session *session, struct gangs gangs)
{
    if (gangs.count > 1)
        g_qsort_with_data(gangs.items, (gint)gangs.count, sizeof *gangs.items, by_job_order,
                          session);
}

static void renew_all_holds(struct pass *pass)
{
    struct session *session = pass->session;
    struct gangs nominees = {0};
    FOR_EACH_IN_VECTOR (gang, session->gangs)
        if ((*gang)->is_valid && (*gang)->job->nominated_count > 0)
            PUSH(&session->arena, nominees, *gang);
    sort_by_job_order(session, nominees);
    FOR_EACH_IN_VECTOR (gang, nominees) {
        if (!session->has_renewed_holds)
            renew_holds(pass, *gang);
        statement_commit(session, *gang);
        note_holder(pass, *gang);
    }
    session->has_renewed_holds = true;
}

/* Before any turn, or the jobs ahead of the holder would take what has drained for it. */
static void renew_reservation(struct pass *pass, struct gangs gangs)
{
    FOR_EACH_IN_VECTOR (entry, gangs) {
        struct gang *gang = *entry;
        if (job_reserved_nodes(gang->job) && gang->held == 0 && !job_is_complete(gang->job)) {
            request_minimum(&pass->request, gang);
            reserve_offer(&pass->reserve, &pass->request);
        }
    }
}

void pass_run(struct session *session, unsigned means,
              bool (*takes_part)(const struct session *session, const struct gang *gang))
{
    struct gangs broken = {0};
    struct gangs others = {0};
    FOR_EACH_IN_VECTOR (entry, session->gangs) {
        struct gang *gang = *entry;
        if (!gang->is_valid || gang->pending.count == 0 || !takes_part(session, gang))
            continue;
        gang->verdict = setback_unoffered(session, gang);
        struct gangs *kind = job_is_broken(gang->job) ? &broken : &others;
        if (!gang->verdict)
            PUSH(&session->arena, *kind, gang);
    }
    if (broken.count + others.count == 0)
        return;

    struct pass pass = {.session = session,
                        .means = means,
                        .request.session = session,
                        .evictions.means = means,
                        .reserve.session = session,
                        .progress =
                            ARENA_NEW(&session->arena, struct progress, session->gangs.count)};
    renew_all_holds(&pass);
    renew_reservation(&pass, broken);
    renew_reservation(&pass, others);
    sort_by_job_order(session, broken);
    FOR_EACH_IN_VECTOR (gang, broken)
        if (take_turn(&pass, *gang))
            PUSH(&session->arena, others, *gang);
    struct line *line = line_new(session);
    FOR_EACH_IN_VECTOR (gang, others)
        line_join(line, *gang);
    for (struct gang *gang; (gang = line_front(line));)
        line_advance(line, take_turn(&pass, gang));
    evictions_review(&pass.evictions);
    reserve_lift(&pass.reserve);
    evictions_clear(&pass.evictions);
}

/* Places a request with every forfeit gone, and puts back those that it can do without. */
#include "scheduler/preemption/release.h"

#include "framework/shares.h"
#include "scheduler/placement/domains.h"

bool forfeit_may_take(struct session *session, const struct member *member, enum cause cause)
{
    const struct gang *gang = member->gang;
    const struct eviction_case eviction = {cause, .account = gang->account, .job = gang->job,
                                           .task = member->task, .at = session_now(session)};
    struct obstacle obstacle = session_evictable(session, &eviction);
    if (obstacle.until)
        session_wake_at(session, obstacle.until);
    return !obstacle.code;
}

void forfeit_take(struct session *session, struct forfeit *forfeit, struct member *member)
{
    statement_move(session, member, STATUS_RELEASING, member->node);
    PUSH(session_arena(session), forfeit->members, member);
}

void forfeit_return(struct session *session, struct forfeit *forfeit)
{
    FOR_EACH_IN_VECTOR (member, forfeit->members)
        statement_move(session, *member, STATUS_BOUND, (*member)->node);
    forfeit->members.count = 0;
}

static bool can_do_without(struct request *request, struct forfeit forfeit)
{
    size_t mark = statement_mark(request->session);
    request_unseat(request);
    forfeit_return(request->session, &forfeit);
    if (place_request(request))
        return true;
    statement_roll_back(request->session, mark);
    return false;
}

bool forfeits_use(struct forfeits forfeits, struct request *request, enum cause cause)
{
    struct session *session = request->session;
    request->view = VIEW_FUTURE;
    if (statement_mark(session) == forfeits.mark || !place_request(request)) {
        statement_roll_back(session, forfeits.mark);
        return false;
    }
    for (size_t i = forfeits.count; i-- > 0;)
        if (forfeits.items[i].members.count > 0 && !can_do_without(request, forfeits.items[i]))
            FOR_EACH_IN_VECTOR (member, forfeits.items[i].members)
                PUSH(session_arena(session), request->gang->victims,
                     (struct victim){(*member)->task, (*member)->gang->job, cause, true});
    return true;
}

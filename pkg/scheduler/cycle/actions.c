/* Which jobs each action gives a turn, and by what means. */
#include "scheduler/cycle/actions.h"

#include "actions/admission.h"
#include "scheduler/cycle/pass.h"

#define MAKES_ROOM (MEANS_ALLOCATE | MEANS_RECLAIM | MEANS_PREEMPT | MEANS_RESERVE)

/* False if the session has used any of these means already. */
static bool use(struct session *session, unsigned means)
{
    bool is_first = !(session->means_used & means);
    session->means_used |= means;
    return is_first;
}

static bool is_best_effort(const struct session *session G_GNUC_UNUSED, const struct gang *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (!shape_is_best_effort(member->footprint->shape))
            return false;
    return !gang->floor;
}

static bool is_not_for_backfill(const struct session *session, const struct gang *gang)
{
    return !(session->means & MEANS_BACKFILL) || !is_best_effort(session, gang);
}

static void enqueue(struct session *session)
{
    if (use(session, MEANS_ENQUEUE))
        admit_jobs(session);
}

static void make_room(struct session *session)
{
    if (!(session->means & MEANS_ENQUEUE))
        enqueue(session);
    if (use(session, MAKES_ROOM))
        pass_run(session, session->means, is_not_for_backfill);
}

static void backfill(struct session *session)
{
    if (use(session, MEANS_BACKFILL))
        pass_run(session, session->means | MEANS_ALLOCATE, is_best_effort);
}

const struct action enqueue_action = {"enqueue", enqueue, MEANS_ENQUEUE};
const struct action allocate_action = {"allocate", make_room, MEANS_ALLOCATE};
const struct action reclaim_action = {"reclaim", make_room, MEANS_RECLAIM};
const struct action preempt_action = {"preempt", make_room, MEANS_PREEMPT};
const struct action reserve_action = {"reserve", make_room, MEANS_RESERVE};
const struct action backfill_action = {"backfill", backfill, MEANS_BACKFILL};

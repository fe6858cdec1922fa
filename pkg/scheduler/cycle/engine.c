/* Opens a session, runs the actions, and closes it. */
#include "scheduler/cycle/engine.h"

#include "framework/framework.h"
#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "scheduler/cycle/conclusion.h"
#include "scheduler/cycle/unschedulable.h"

struct engine {
    struct policy policy;
    struct memo memo;
    struct unschedulable_set unschedulable;
};

struct engine *engine_new(const struct policy *policy)
{
    struct engine *engine = g_new0(struct engine, 1);
    engine->policy = *policy;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    memo_clear(&engine->memo);
    unschedulable_clear(&engine->unschedulable);
    g_free(engine);
}

struct session *engine_open(struct engine *engine, struct snapshot *snapshot)
{
    struct session *session = session_open(&engine->policy, &engine->memo, snapshot);
    session_open_jobs(session);
    return session;
}

/* Tries a session without the unschedulable jobs. If false, the plan is untouched. */
static bool decide_briefly(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    struct unschedulable_set *unschedulable = &engine->unschedulable;
    struct session *session = session_open(&engine->policy, &engine->memo, snapshot);
    bool stands = unschedulable_enter(unschedulable, session);
    if (stands)
        session_open_jobs(session);
    stands = stands && unschedulable_shares_allow(unschedulable, session);
    if (stands) {
        const struct cycle cycle = cycle_run(session);
        stands = unschedulable_confirm(unschedulable, &cycle);
    }
    if (stands)
        session_conclude(session, plan);
    session_close(session);
    return stands;
}

void engine_decide(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    if (unschedulable_may_last(&engine->unschedulable, snapshot)) {
        struct snapshot copy = snapshot_copy(snapshot);
        bool stands = decide_briefly(engine, &copy, plan);
        snapshot_clear(&copy);
        if (stands)
            return;
    }
    struct session *session = engine_open(engine, snapshot);
    cycle_run(session);
    session_conclude(session, plan);
    unschedulable_note(&engine->unschedulable, session);
    session_close(session);
}

bool engine_cycle(struct engine *engine, struct cache *cache)
{
    struct snapshot snapshot = {0};
    if (!cache_snapshot(cache, &snapshot))
        return false;
    struct plan plan = {0};
    engine_decide(engine, &snapshot, &plan);
    cache_commit(cache, &snapshot, &plan);
    plan_clear(&plan);
    snapshot_clear(&snapshot);
    return true;
}

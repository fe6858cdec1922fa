/* Opens a session, runs the actions, and closes it. */
#include "scheduler/cycle/engine.h"

#include "framework/framework.h"
#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "scheduler/cycle/conclusion.h"
#include "scheduler/cycle/cycle.h"
#include "scheduler/cycle/unschedulable.h"

struct engine {
    struct policy policy;
    struct memo memo;
    struct reason_renewal renewal;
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
    reason_renewal_clear(&engine->renewal);
    g_free(engine);
}

struct session *engine_open(struct engine *engine, struct snapshot *snapshot)
{
    return session_open(&engine->policy, &engine->memo, snapshot, NULL);
}

void engine_decide(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    ARENA_AUTO struct arena arena = {0};
    struct renewals renewals = {.is_brief =
                                    snapshot->now < reason_renewal_due(&engine->renewal, snapshot)};
    bool has_all = renewals_add_unexplained(&renewals, &arena, snapshot, MAX_RENEWALS);
    if (!renewals.is_brief)
        reason_renewal_advance(&engine->renewal, &renewals, &arena, snapshot, MAX_RENEWALS);

    struct session *session = session_open(&engine->policy, &engine->memo, snapshot, &renewals);
    if (renewals.is_brief || engine->renewal.reached || engine->renewal.is_behind)
        session_wake_at(session, reason_renewal_due(&engine->renewal, snapshot));
    if (!has_all)
        session_wake_at(session, snapshot->now + RENEWAL_PAUSE);
    cycle_run(session);
    session_conclude(session, plan);
    engine->renewal.is_behind |= plan->defers_reasons;
    session_close(session);
}

void engine_decide_briefly(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    ARENA_AUTO struct arena arena = {0};
    struct renewals renewals = {.is_brief = true};
    renewals_add_unexplained(&renewals, &arena, snapshot, MAX_RENEWALS);
    struct session *session = session_open(&engine->policy, &engine->memo, snapshot, &renewals);
    cycle_run(session);
    session_conclude_briefly(session, plan);
    session_close(session);
}

const struct policy *engine_policy(const struct engine *engine)
{
    return &engine->policy;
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

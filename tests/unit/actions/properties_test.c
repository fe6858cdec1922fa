/* The promises hold in random worlds, and the checker notices when they do not. */
#include "framework/statement.h"
#include "support/recipes.h"
#include "support/test.h"
#include "support/trial.h"

static void as_shipped(struct cluster *cluster G_GNUC_UNUSED, GRand *dice G_GNUC_UNUSED)
{
}

static void the_promises_hold(void **state G_GNUC_UNUSED)
{
    assert_promises_hold(seeds_chosen(200), scale_chosen(), as_shipped);
}

/* Large worlds in which evictions or held room would never end, but for one rule. */
static const struct trap {
    const char *name;
    uint32_t seed;
    int scale;
} traps[] = {
    {"two queues do not shed and reclaim by turns", 981, 3},
    {"a stand-in holds no room beyond the capability", 8626, 4},
    {"no pod is shed that would come straight back", 1375, 4},
    {"a job that keeps losing held room pauses", 3555, 4},
};

static void check_trap(void **state)
{
    const struct trap *trap = *state;
    assert_promises_hold((struct seeds){trap->seed, trap->seed + 1}, trap->scale, as_shipped);
}

/* Faults that are put in on purpose. */

static void add_action(struct cluster *cluster, const struct action *action, size_t position)
{
    const struct action **actions = cluster->policy.actions;
    size_t later = cluster->policy.action_count++ - position;
    memmove(&actions[position + 1], &actions[position], later * sizeof *actions);
    actions[position] = action;
}

static void ignore_minimums(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    cluster->settings.ignore_minimums = true;
}

static void overstate_a_node(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    ADD_NODE(cluster, "n0", "cpu=20 memory=40Gi", .labels = "zone=a");
}

static void drop_capabilities(struct session *session)
{
    FOR_EACH_IN_VECTOR (account, session->accounts)
        (*account)->capability = NULL;
}

static void ignore_capabilities(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    static const struct action action = {.name = "sabotage", .execute = drop_capabilities};
    add_action(cluster, &action, 0);
}

static void drop_holds(struct session *session)
{
    FOR_EACH_IN_VECTOR (gang, session->gainers)
        FOR_EACH_IN_VECTOR (member, (*gang)->pending)
            if (member->standing == STANDING_HELD)
                statement_unplace(session, member);
}

static void hold_no_room(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    static const struct action action = {.name = "sabotage", .execute = drop_holds};
    add_action(cluster, &action, cluster->policy.action_count);
}

static void take_whole_gang(struct session *session, struct gang *gainer, struct gang *gang)
{
    FOR_EACH_IN_VECTOR (member, gang->active)
        if (member->standing == STANDING_RUNNING) {
            statement_move(session, member, STANDING_EVICTED, member->node);
            PUSH(&session->arena, gainer->victims,
                 (struct victim){member->task, gang->job, CAUSE_PREEMPT});
        }
}

static void take_every_candidate(struct session *session)
{
    FOR_EACH_IN_VECTOR (gainer, session->gainers)
        FOR_EACH_IN_VECTOR (gang, session->gangs)
            if ((*gainer)->victims.count > 0 && (*gang)->job->priority < (*gainer)->job->priority)
                take_whole_gang(session, *gainer, *gang);
}

static void evict_too_much(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    static const struct action action = {.name = "sabotage", .execute = take_every_candidate};
    add_action(cluster, &action, cluster->policy.action_count);
}

/* The queues take turns at deserving everything. */
static void swing_shares(struct session *session)
{
    session_wake_at(session, session->now + 20 * MINUTE);
    FOR_EACH_IN_VECTOR (account, session->accounts) {
        (*account)->deserved = session_new_amounts(session);
        if (((*account)->index + session->now / (20 * MINUTE)) % 2)
            (*account)->deserved = session->cluster;
    }
}

static void reclaim_back_and_forth(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    static const struct action action = {.name = "sabotage", .execute = swing_shares};
    add_action(cluster, &action, 0);
}

static const struct sabotage sabotages[] = {
    {"an overstated node is caught", overstate_a_node, "overfilled node"},
    {"ignored minimums are caught", ignore_minimums, "partial gang"},
    {"ignored capabilities are caught", ignore_capabilities, "queue over its capability"},
    {"holding no room is caught", hold_no_room, "eviction without a start"},
    {"evicting too much is caught", evict_too_much, "victim that could be spared"},
    {"reclaim back and forth is caught", reclaim_back_and_forth, "no rest"},
};

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_promises_hold)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (!seeds_are_usual())
        return failures;
    failures += RUN_TABLE(check_trap, traps);
    return failures + RUN_TABLE(check_sabotage_is_caught, sabotages);
}

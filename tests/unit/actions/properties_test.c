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

/* Faults that are put in on purpose. */

static void add_action(struct cluster *cluster, const struct action *action, size_t position)
{
    const struct action **actions = cluster->policy.actions;
    size_t later = cluster->policy.action_count++ - position;
    memmove(&actions[position + 1], &actions[position], later * sizeof *actions);
    actions[position] = action;
}

static void drop_a_member(struct session *session)
{
    FOR_EACH_IN_VECTOR (gang, session->gainers)
        if ((*gang)->placed > 1 && (*gang)->pending.items->standing == STATUS_ALLOCATED) {
            statement_unplace(session, (*gang)->pending.items);
            (*gang)->placed = 0;
            (*gang)->held = 1;
        }
}

static void ignore_minimums(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    static const struct action action = {.name = "sabotage", .execute = drop_a_member};
    add_action(cluster, &action, cluster->policy.action_count);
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
            if (member->standing == STATUS_PIPELINED)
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
        if (member->standing == STATUS_BOUND) {
            statement_move(session, member, STATUS_RELEASING, member->node);
            PUSH(&session->arena, gainer->victims,
                 (struct victim){member->task, gang->job, CAUSE_PREEMPT, false});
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

/* Every session sees the queues as `edit` leaves them. */
static void (*edit_queue)(struct session *session, struct account *account,
                          struct queue_spec *spec);

static void edit_queues(struct plugin_context *self)
{
    struct session *session = self->session;
    FOR_EACH_IN_VECTOR (account, session->accounts) {
        struct queue_spec spec = *(*account)->spec;
        edit_queue(session, *account, &spec);
        (*account)->spec = KEEP(&session->arena, INTERN(&spec));
    }
}

static void misread_queues(struct cluster *cluster, typeof(edit_queue) edit)
{
    static const struct plugin plugin = {.name = "sabotage", .open = edit_queues};
    struct plugin_choice *plugins = cluster->policy.plugins;
    memmove(plugins + 1, plugins, cluster->policy.plugin_count++ * sizeof *plugins);
    plugins->plugin = &plugin;
    edit_queue = edit;
}

/* Defines a preparation, and opens the definition of what it does to each queue. */
#define MISREADING(name)                                                 \
    static typeof(*edit_queue) name##_in;                                \
    static void name(struct cluster *cluster, GRand *dice G_GNUC_UNUSED) \
    {                                                                    \
        misread_queues(cluster, name##_in);                              \
    }                                                                    \
    static void name##_in(struct session *session G_GNUC_UNUSED,         \
                          struct account *account G_GNUC_UNUSED, struct queue_spec *spec)

MISREADING(swing_weights)
{
    session_wake_at(session, session->now + 20 * MINUTE);
    spec->weight = (account->index + session->now / (20 * MINUTE)) % 2 ? 1000 : 1;
}

MISREADING(ignore_guarantees)
{
    spec->guarantee = NULL;
}

MISREADING(ignore_min_runtimes)
{
    spec->min_runtime = 0;
}

MISREADING(reclaim_from_any)
{
    spec->reclaimable = true;
}

MISREADING(reclaim_from_none)
{
    spec->min_runtime = NEVER / 2;
}

static void override_budgets_at_once(struct cluster *cluster, GRand *dice G_GNUC_UNUSED)
{
    cluster->policy.reclaim_grace = 0;
}

static const struct sabotage sabotages[] = {
    {"an overstated node is caught", overstate_a_node, "overfilled node"},
    {"ignored minimums are caught", ignore_minimums, "partial gang"},
    {"ignored capabilities are caught", ignore_capabilities, "queue over its capability"},
    {"holding no room is caught", hold_no_room, "eviction without a start"},
    {"evicting too much is caught", evict_too_much, "victim that could be spared"},
    {"false weights are caught at the gainer", swing_weights, "reclaim beyond the share"},
    {"false weights are caught at the victim", swing_weights, "reclaim from a queue within its"},
    {"an ignored guarantee is caught when it is taken", ignore_guarantees,
     "reclaim from a guarantee"},
    {"an ignored guarantee is caught when it is lent", ignore_guarantees,
     "start in another queue's"},
    {"an ignored minRuntime is caught", ignore_min_runtimes, "eviction within minRuntime"},
    {"an ignored reclaimable is caught", reclaim_from_any, "reclaim from a queue that is not"},
    {"a guarantee that is not kept is caught", reclaim_from_none, "guarantee not kept"},
    {"a share that is not reclaimed is caught", reclaim_from_none, "share not reclaimed"},
    {"a budget that yields too soon is caught", override_budgets_at_once,
     "budget overridden too soon"},
};

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_promises_hold)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (!seeds_are_usual())
        return failures;
    return failures + RUN_TABLE(check_sabotage_is_caught, sabotages);
}

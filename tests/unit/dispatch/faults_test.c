/* The shipped cache, session and dispatch in random worlds, against an API server that loses and
 * delays requests and replies, reorders its watches and refuses binds, and killed at any step. */
#include "cache/internal.h"
#include "framework/job_info.h"
#include "scheduler/cycle/cycle.h"
#include "support/test.h"
#include "support/trial.h"

/* Each world has only some of the faults, since one that is frequent hides the others. */
static int chance(GRand *dice, int most)
{
    return g_rand_boolean(dice) ? g_rand_int_range(dice, 1, most + 1) : 0;
}

static void with_faults(struct cluster *cluster, GRand *dice)
{
    struct faults *faults = &cluster->faults;
    faults->dice = dice;
    faults->longest_delay = chance(dice, 5 * SECOND);
    faults->lost_request = chance(dice, 200);
    faults->lost_reply = chance(dice, 200);
    faults->late_request = chance(dice, 100);
    faults->throttle = chance(dice, 200);
    faults->refused_bind = chance(dice, 300);
    faults->crash = chance(dice, 20);
}

static void the_invariants_hold_under_faults(void **state G_GNUC_UNUSED)
{
    assert_invariants_hold(seeds_chosen(300), scale_chosen(), with_faults);
}

/* Faults that are put in on purpose. Some are actions, which meddle with the cache in mid-session.
 */

static struct cluster *saboteurs_cluster;

static void in_each_session(struct cluster *cluster, GRand *dice, const struct action *action)
{
    with_faults(cluster, dice);
    saboteurs_cluster = cluster;
    cluster->policy.actions[cluster->policy.action_count++] = action;
}

/* As if a bind of unknown outcome were taken for refused. */
static void give_up_on_binds(struct cycle *cycle G_GNUC_UNUSED)
{
    struct cache *cache = saboteurs_cluster->cache;
    FOR_EACH_IN_VECTOR (pod, saboteurs_cluster->pods) {
        struct pending_pod *entry =
            pending_usage_find(&cache->tasks.pending_usage, (*pod)->task->uid);
        if (!entry || !entry->doubt_until)
            continue;
        entry->doubt_until = 0;
        cache_end_bind(cache, entry->task, ORDER_REFUSED, "sabotage");
    }
}

static void forget_doubts(struct cluster *cluster, GRand *dice)
{
    static const struct action action = {.name = "sabotage", .execute = give_up_on_binds};
    in_each_session(cluster, dice, &action);
}

static void enter_finished_pods(struct cycle *cycle)
{
    struct session *session = cycle->session;
    struct pending_usage *pending_usage = &saboteurs_cluster->cache->tasks.pending_usage;
    FOR_EACH_IN_SET (job, session_snapshot(session)->jobs->jobs)
        FOR_EACH_IN_SET (task, job->tasks[TASK_SUCCEEDED])
            if (!pending_usage_find(pending_usage, task->uid))
                pending_usage_add(pending_usage, task, 1);
}

static void leak_entries(struct cluster *cluster, GRand *dice)
{
    static const struct action action = {.name = "sabotage", .execute = enter_finished_pods};
    in_each_session(cluster, dice, &action);
}

static void never_release(struct cluster *cluster, GRand *dice)
{
    with_faults(cluster, dice);
    cluster->faults.refused_bind = 500;
    cluster->policy.gang_repair_timeout = 1000000 * MINUTE;
}

static void break_many_gangs(struct cluster *cluster, GRand *dice)
{
    cluster->faults = (struct faults){.dice = dice, .refused_bind = 700};
}

DECISION_EDIT(release_one_pod)
{
    const struct job *job = decision->job;
    if (job_is_broken(job) && SET_SIZE(job->tasks[TASK_ACTIVE]) > 1 && decision->victims.count == 0)
        PUSH(arena, decision->victims,
             (struct victim){SET_FIRST(job->tasks[TASK_ACTIVE]), job, CAUSE_RELEASE, true});
}

DECISION_EDIT(release_bystanders)
{
    FOR_EACH_IN_SET (job, snapshot->jobs->jobs) {
        bool is_bystander = job != decision->job && job_is_broken(job);
        FOR_EACH_IN_VECTOR (victim, decision->victims)
            is_bystander &= victim->job != job;
        FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
            if (is_bystander && decision->nominations.count > 0)
                PUSH(arena, decision->victims, (struct victim){task, job, CAUSE_RELEASE, true});
    }
}

static const struct sabotage sabotages[] = {
    {"giving up on a bind is caught on its node", forget_doubts, .finding = "overfilled node"},
    {"giving up on a bind is caught on its pod", forget_doubts, .finding = "double bind"},
    {"never releasing a gang is caught", never_release, .finding = "stranded gang"},
    {"a leak is caught", leak_entries, .finding = "leaked pending usage"},
    {"a release that comes too soon is caught", break_many_gangs, "early release",
     .edit_decision = release_one_pod},
    {"releasing part of a gang is caught", break_many_gangs, "partial release",
     .edit_decision = release_one_pod},
    {"a needless release is caught", break_many_gangs, "needless release",
     .edit_decision = release_bystanders},
};

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_invariants_hold_under_faults)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (!seeds_are_usual())
        return failures;
    return failures + RUN_TABLE(check_sabotage_is_caught, sabotages);
}

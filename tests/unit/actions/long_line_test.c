/* What sessions leave out of a long line, and that no job is left out for good. */
#include "scheduler/cycle/unschedulable.h"
#include "status/message.h"
#include "support/scenario.h"

#define GPUS(count) "nvidia.com/gpu=" #count

enum {
    FEW_RENEWALS = 7
};

WRAP(renewals_add_unexplained);
WRAP(reason_renewal_advance);

bool __wrap_renewals_add_unexplained(struct renewals *renewals, struct arena *arena,
                                     const struct snapshot *snapshot, size_t limit)
{
    return __real_renewals_add_unexplained(renewals, arena, snapshot, MIN(limit, FEW_RENEWALS));
}

void __wrap_reason_renewal_advance(struct reason_renewal *renewal, struct renewals *renewals,
                                   struct arena *arena, const struct snapshot *snapshot,
                                   size_t limit)
{
    __real_reason_renewal_advance(renewal, renewals, arena, snapshot, MIN(limit, FEW_RENEWALS));
}

static size_t count_showing(struct cluster *cluster, enum condition_reason reason)
{
    SHARED_AUTO const struct job_view *view = cache_jobs(cluster->cache);
    size_t count = 0;
    FOR_EACH_IN_SET (job, view->jobs)
        count += job->reason && reason_shown_as(job->reason) == reason;
    return count;
}

SCENARIO(reasons_reach_more_jobs_than_one_session_renews)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_QUEUE(cluster, "other");
    ADD_PODS(cluster, "first", 20, "cpu=2");
    ADD_PODS(cluster, "second", 20, "cpu=3", .queue = "other");
    run_for(cluster, 10 * SECOND);
    assert_reason(cluster, "first", CONDITION_UNSCHEDULABLE, "Insufficient cpu");
    assert_reason(cluster, "second", CONDITION_UNSCHEDULABLE, "Insufficient cpu");

    ADD_NODE(cluster, "n", "cpu=1", .cordoned = true);
    run_for(cluster, 10 * SECOND);
    assert_reason(cluster, "first", CONDITION_UNSCHEDULABLE, "unschedulable");
    assert_reason(cluster, "second", CONDITION_UNSCHEDULABLE, "unschedulable");
}

SCENARIO(a_change_during_a_renewal_reaches_the_jobs_that_it_has_passed)
{
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_PODS(cluster, "line", 30, "cpu=2");
    run_for(cluster, MINUTE);
    ADD_NODE(cluster, "n", "cpu=1", .cordoned = true);
    run_for(cluster, 3 * SECOND / 2);
    ADD_NODE(cluster, "n", "cpu=1");
    run_for(cluster, MINUTE);
    assert_reason(cluster, "line", CONDITION_UNSCHEDULABLE, "Insufficient cpu");
}

SCENARIO(each_job_of_a_class_is_told_in_its_own_name)
{
    ADD_NODE(cluster, "n", "cpu=10");
    ADD_POD(cluster, "blocker", "cpu=9", .node = "n", .priority = HIGHEST_USER_PRIORITY + 1);
    ADD_QUEUE(cluster, "team", .capability = "cpu=1000");
    for (char name[] = "a"; *name <= 't'; ++*name)
        ADD_GANG(cluster, name, 1, "cpu=1", .queue = "team", .min_resources = "cpu=2");
    for (int second = 0; second < 10; second++) {
        run_for(cluster, SECOND);
        SHARED_AUTO const struct job_view *view = cache_jobs(cluster->cache);
        FOR_EACH_IN_SET (job, view->jobs)
            if (job->group) {
                SHARED_AUTO atom message = reason_message(job->reason);
                g_autofree char *own = g_strdup_printf("job \"%s\" needs", job->name);
                assert_non_null(strstr(message, own));
            }
    }
}

SCENARIO(a_long_line_hears_of_reserved_room_by_degrees)
{
    ADD_NODE(cluster, "n", "cpu=1000 " GPUS(2));
    ADD_PODS(cluster, "running", 2, GPUS(1), .node = "n");
    ADD_GANG(cluster, "train", 1, GPUS(2), .age = 10 * MINUTE);
    for (int i = 1; i <= 120; i++) {
        g_autofree char *request = g_strdup_printf("cpu=%d " GPUS(1), i);
        ADD_PODS(cluster, "small", 1, request);
    }
    settle(cluster);
    assert_int_equal(count_showing(cluster, CONDITION_UNSCHEDULABLE), 121);

    cluster_remove_pods(cluster, "running-0");
    run_for(cluster, SECOND / 2);
    assert_int_equal(count_showing(cluster, CONDITION_RESERVED), 50);
    run_for(cluster, 5 * SECOND);
    assert_reason(cluster, "small", CONDITION_RESERVED, "train");
}

SCENARIO(admitted_groups_share_a_class_and_each_holds_its_quota)
{
    ADD_NODE(cluster, "n", "cpu=10");
    ADD_POD(cluster, "blocker", "cpu=10", .node = "n", .priority = HIGHEST_USER_PRIORITY + 1);
    ADD_QUEUE(cluster, "team", .capability = "cpu=6");
    for (char name[] = "a"; *name <= 'd'; ++*name) {
        ADD_GANG(cluster, name, 1, "cpu=2", .queue = "team", .min_resources = "cpu=2",
                 .dialect = DIALECT_VOLCANO);
        settle(cluster);
    }
    SHARED_AUTO const struct job_view *view = cache_jobs(cluster->cache);
    SHARED_AUTO atom team = atom_new("team");
    assert_int_equal(SET_SIZE(jobdb_find_queue(view, team)->active), 2);
    assert_phase(cluster, "c", PHASE_ADMITTED);
    assert_phase(cluster, "d", PHASE_PENDING);
}

SCENARIO(groups_without_pods_share_a_class_and_are_admitted_in_order)
{
    cluster->answers_to_volcano = true;
    ADD_NODE(cluster, "n", "cpu=30");
    ADD_QUEUE(cluster, "team", .capability = "cpu=24");
    ADD_POD(cluster, "running", "cpu=24", .node = "n", .queue = "team");
    for (char name[] = "a"; *name <= 't'; ++*name)
        ADD_GROUP(cluster, name, .minimum = 1, .queue = "team", .min_resources = "cpu=2",
                  .dialect = DIALECT_VOLCANO, .age = ('z' - *name) * SECOND);
    run_for(cluster, 10 * SECOND);
    SHARED_AUTO const struct job_view *view = cache_jobs(cluster->cache);
    SHARED_AUTO atom team = atom_new("team");
    assert_int_equal(SET_SIZE(jobdb_find_queue(view, team)->active), 1);
    assert_int_equal(count_showing(cluster, CONDITION_QUEUE_LIMIT), 20);

    cluster_remove_pods(cluster, "running");
    cluster_deliver(cluster);
    const struct plan *plan = cluster_decide(cluster);
    size_t admitted = 0;
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        admitted += decision->admit;
    assert_int_equal(admitted, 12);
    cluster_commit(cluster);
    run_for(cluster, SECOND);
    for (char name[] = "a"; *name <= 't'; ++*name)
        assert_phase(cluster, name, *name <= 'l' ? PHASE_ADMITTED : PHASE_PENDING);
}

int main(void)
{
    return run_scenarios();
}

/* Runs scenarios under cmocka. Benchmarks use nothing of this file, so they link without it. */
#include "support/scenario.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_SCENARIOS = 256
};

static struct CMUnitTest tests[MAX_SCENARIOS];
static size_t test_count;

/* Returns the number of steps that it took. */
static uint64_t play(struct scenario *scenario, uint64_t restart_at_step)
{
    scenario->cluster = cluster_new();
    scenario->cluster->restart_at_step = restart_at_step;
    scenario->play(scenario->cluster);
    uint64_t steps = scenario->cluster->steps;
    cluster_free(g_steal_pointer(&scenario->cluster));
    return steps;
}

static void run(void **state)
{
    struct scenario *scenario = *state;
    uint64_t steps = play(scenario, 0);
    for (uint64_t step = 1; scenario->with_restarts && step < steps; step++)
        play(scenario, step);
}

static int explain_failure(void **state)
{
    struct scenario *scenario = *state;
    g_autoptr(cluster_auto) cluster = g_steal_pointer(&scenario->cluster);
    if (!cluster)
        return 0;
    if (cluster->restart_at_step)
        printf("The scheduler was killed at step %" PRIu64 ".\n", cluster->restart_at_step);
    g_autofree char *dump = cluster->cache ? cache_dump(cluster->cache) : NULL;
    printf("%s%s", cluster_history(cluster), dump ?: "");
    fflush(stdout);
    return 0;
}

void scenario_register(struct scenario *scenario)
{
    ASSERT(test_count < MAX_SCENARIOS);
    if (strstr(scenario->name, g_getenv("ONLY") ?: ""))
        tests[test_count++] = (struct CMUnitTest){.name = scenario->name,
                                                  .test_func = run,
                                                  .teardown_func = explain_failure,
                                                  .initial_state = scenario};
}

int run_scenarios(void)
{
    return _cmocka_run_group_tests("scenarios", tests, test_count, NULL, NULL);
}

void check_reason(const struct cluster *cluster, const char *name, enum condition_reason reason,
                  const char *part, const char *file, int line)
{
    size_t waiting = 0;
    FOR_EACH_IN_VECTOR (pod, cluster->pods) {
        if (!pod_is_called(*pod, name) || !pod_is_waiting(*pod))
            continue;
        waiting++;
        const struct condition *shown = (*pod)->task->reported;
        if (shown && shown->reason == reason && strstr(shown->message, part))
            continue;
        print_error("%s should show %s with \"%s\", but shows %s: %s\n", (*pod)->task->name,
                    condition_reason_name(reason), part,
                    shown ? condition_reason_name(shown->reason) : "nothing",
                    shown ? shown->message : "");
        _fail(file, line);
    }
    if (waiting == 0) {
        print_error("no pod called %s waits\n", name);
        _fail(file, line);
    }
}

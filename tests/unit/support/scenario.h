/* Tests on a model cluster. Each scenario is given a fresh one, as `cluster`:
 *
 *     SCENARIO(a_gang_that_does_not_fit_holds_nothing)
 *     {
 *         ADD_NODE(cluster, "n", "cpu=2");
 *         ADD_GANG(cluster, "train", 3, "cpu=1");
 *         settle(cluster);
 *         assert_waits(cluster, "train", CONDITION_UNSCHEDULABLE);
 *     }
 *
 *     int main(void)
 *     {
 *         return run_scenarios();
 *     }
 *
 * A failure prints every write and the cache. ONLY=word runs the scenarios with it in their name.
 */
#pragma once

#include "support/drafts.h"
#include "support/queries.h"
#include "support/recipes.h"
#include "support/test.h"

#define SCENARIO(name) DEFINE_SCENARIO(name, false)

/* Is run again for each of its steps, with the scheduler killed at that step. */
#define SCENARIO_WITH_RESTARTS(name) DEFINE_SCENARIO(name, true)

#define settle(cluster) assert_true(cluster_settle(cluster))
#define run_for(cluster, span) assert_true(cluster_run_for(cluster, span))

/* Pods are chosen, and lists are written, as support/queries.h says. */
#define assert_bound(cluster, name, count) \
    assert_int_equal(cluster_count_bound(cluster, name, NULL), count)
#define assert_bound_on(cluster, name, node, count) \
    assert_int_equal(cluster_count_bound(cluster, name, node), count)
#define assert_placement(cluster, name, nodes) \
    assert_string_equal(cluster_placement(cluster, name), nodes)
#define assert_nominations(cluster, name, nodes) \
    assert_string_equal(cluster_nominations(cluster, name), nodes)
#define assert_evicted(cluster, pods) \
    assert_string_equal(cluster_removed(cluster, REMOVAL_EVICTED), pods)
#define assert_deleted(cluster, pods) \
    assert_string_equal(cluster_removed(cluster, REMOVAL_DELETED), pods)
#define assert_phase(cluster, group, wanted) \
    assert_int_equal(cluster_group_status(cluster, group)->phase, wanted)
#define assert_resources(cluster, resources, text) \
    assert_string_equal(resources_text(&(cluster)->arena, resources), text)

/* Some of the pods wait, and each that does shows the reason and has `part` in its message. */
#define assert_reason(cluster, name, reason, part) \
    check_reason(cluster, name, reason, part, __FILE__, __LINE__)

/* The same, and none is bound. */
#define assert_waits(cluster, name, reason)       \
    do {                                          \
        assert_bound(cluster, name, 0);           \
        assert_reason(cluster, name, reason, ""); \
    } while (0)

/* The number of scenarios that failed. */
int run_scenarios(void);

/* The machinery behind the macros. */

struct scenario {
    const char *name;
    void (*play)(struct cluster *cluster);
    bool with_restarts;
    struct cluster *cluster; /* while it is played, and after it has failed */
};

void scenario_register(struct scenario *scenario);
void check_reason(const struct cluster *cluster, const char *name, enum condition_reason reason,
                  const char *part, const char *file, int line);

#define DEFINE_SCENARIO(name, with_restarts)                                  \
    static void name(struct cluster *cluster);                                \
    __attribute__((constructor)) static void register_##name(void)            \
    {                                                                         \
        static struct scenario scenario = {#name, name, with_restarts, NULL}; \
        scenario_register(&scenario);                                         \
    }                                                                         \
    static void name(struct cluster *cluster)

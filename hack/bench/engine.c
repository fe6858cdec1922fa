/* The deciding core alone, on one core, in CPU time. Arguments choose rows by
 * name. Every row checks that the engine decided what the row is about. */
#include <stdio.h>
#include <stdlib.h>

#include "scheduler/estimation/estimator.h"
#include "timing.h"

enum {
    NODES = 5000,
    QUEUES = 100,
    SHAPES = 20,
    WAITING = 10000,
    ARRIVALS = 501,
};

/* Clusters. */

static struct cluster *empty_cluster(uint32_t nodes, uint32_t queues)
{
    struct cluster *cluster = cluster_new();
    cluster->settings.check_invariants = false;
    ADD_NODES(cluster, "cpu", nodes - nodes / 5, "cpu=64 memory=256Gi");
    ADD_NODES(cluster, "gpu", nodes / 5, "cpu=64 memory=256Gi nvidia.com/gpu=8");
    for (uint32_t queue = 0; queue < queues; queue++)
        ADD_QUEUE(cluster, TEXT(cluster, "q%u", queue));
    return cluster;
}

/* Gives each node that many pods, in gangs of 10 that span 10 nodes, with the queues in turn. */
static void fill(struct cluster *cluster, uint32_t per_node, uint32_t millicores)
{
    atom request = TEXT(cluster, "cpu=%um memory=1Gi", millicores);
    for (uint32_t pod = 0; pod < per_node * NODES; pod++) {
        uint32_t node = pod % NODES;
        uint32_t gang = pod / 10;
        ADD_PODS(cluster, TEXT(cluster, "running-%u", gang), 1, request, .minimum = 10,
                 .queue = TEXT(cluster, "q%u", gang % QUEUES), .age = gang * SECOND,
                 .node = TEXT(cluster, "%s-%u", node % 5 ? "cpu" : "gpu",
                              node % 5 ? node - node / 5 - 1 : node / 5));
    }
}

/* Lone pods that are too large for the room that fill() leaves. */
static void add_backlog(struct cluster *cluster)
{
    for (uint32_t job = 0; job < WAITING; job++)
        ADD_POD(cluster, TEXT(cluster, "waiting-%u", job),
                TEXT(cluster, "cpu=%u memory=8Gi", 8 + job / QUEUES % SHAPES),
                .queue = TEXT(cluster, "q%u", job % QUEUES), .age = job * SECOND);
}

/* Measurements. */

/* Frees the cluster. */
static double time_placing(struct cluster *cluster)
{
    struct timing outcome = time_sessions(cluster);
    ASSERT(outcome.binds == cluster->pods.count);
    cluster_free(cluster);
    return outcome.ms;
}

/* From the watch event to the committed bind: apply, snapshot, session and commit. Pods arrive at
 * 100 a second. */
static double time_arrivals(struct cluster *cluster, uint32_t queues, double *mean)
{
    cluster_deliver(cluster);
    engine_cycle(cluster->engine, cluster->cache);
    cluster->now += 10 * SECOND;
    double times[ARRIVALS];
    for (uint32_t i = 0; i < ARRIVALS; i++) {
        cluster->now += 10;
        ADD_PODS(cluster, "arrival", 1, "cpu=1 memory=1Gi",
                 .queue = TEXT(cluster, "q%u", i % queues));
        double start = cpu_ms();
        cluster_deliver(cluster);
        engine_cycle(cluster->engine, cluster->cache);
        times[i] = cpu_ms() - start;
        *mean += times[i] / ARRIVALS;
    }
    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    ASSERT(figures.assumed_pods == ARRIVALS);
    arena_clear(&figures.arena);
    return median(times, ARRIVALS);
}

/* Rows. */

static void placements(void)
{
    const uint32_t gangs = 10000;
    struct cluster *cluster = empty_cluster(NODES, 1);
    for (uint32_t gang = 0; gang < gangs; gang++) {
        uint32_t shape = gang % SHAPES;
        ADD_GANG(cluster, TEXT(cluster, "gang-%u", gang), 10,
                 TEXT(cluster, "cpu=%um memory=%uGi%s", 500 + 500 * (shape % 5), 1 + shape / 5 * 2,
                      shape == 0 ? " nvidia.com/gpu=1" : ""),
                 .age = gang * SECOND);
    }
    printf("%.0f a second: %u gangs of 10, of %d shapes in turn\n",
           gangs * 10 / time_placing(cluster) * 1e3, gangs, SHAPES);
}

static double time_arrivals_among(uint32_t per_node, double *mean)
{
    g_autoptr(cluster_auto) cluster = empty_cluster(NODES, QUEUES);
    fill(cluster, per_node, 60000 / per_node);
    add_backlog(cluster);
    return time_arrivals(cluster, QUEUES, mean);
}

static void arrival(void)
{
    double means[2] = {0};
    double large = time_arrivals_among(30, &means[0]);
    double small = time_arrivals_among(3, &means[1]);
    printf("%.2f ms a cycle (mean %.2f) with 150,000 running and 10,000 waiting; %.2f times that "
           "with 15,000\n",
           large, means[0], large / small);
}

/* The queue's capability is used up, so these groups wait without pods. */
static double time_admission(uint32_t groups)
{
    g_autoptr(cluster_auto) cluster = empty_cluster(NODES, 1);
    cluster->answers_to_volcano = true;
    ADD_QUEUE(cluster, "capped", .capability = "cpu=8");
    ADD_POD(cluster, "running", "cpu=8", .queue = "capped", .node = "cpu-0");
    for (uint32_t i = 0; i < groups; i++)
        ADD_GROUP(cluster, TEXT(cluster, "group-%u", i), .minimum = 8, .queue = "capped",
                  .min_resources = "cpu=8", .dialect = DIALECT_VOLCANO, .age = i * SECOND);
    double mean = 0;
    return time_arrivals(cluster, 1, &mean);
}

static void admission(void)
{
    double large = time_admission(WAITING);
    printf("%.2f ms a cycle with 10,000 groups that await admission; %.2f times that with 1,000\n",
           large, large / time_admission(WAITING / 10));
}

static void preemption(void)
{
    g_autoptr(cluster_auto) cluster = empty_cluster(NODES, QUEUES);
    fill(cluster, 20, 3200);
    ADD_GANG(cluster, "urgent", 512, "cpu=3200m memory=8Gi", .queue = "q0", .priority = 9);
    struct timing outcome = time_sessions(cluster);
    ASSERT(outcome.holds == 512);
    printf("%.1f ms for a gang of 512 among 100,000 running, with %zu victims\n", outcome.ms,
           outcome.victims);
}

static void backlog(void)
{
    g_autoptr(cluster_auto) cluster = empty_cluster(NODES, QUEUES);
    fill(cluster, 20, 3200);
    add_backlog(cluster);
    struct timing outcome = time_sessions(cluster);
    ASSERT(outcome.binds + outcome.holds + outcome.victims == 0);
    printf("%.1f ms for 10,000 new jobs that can evict none of 100,000 running\n", outcome.ms);
}

static void compare_sizes(const char *unit, uint32_t size, struct cluster *(*build)(uint32_t))
{
    double large = time_placing(build(size));
    double small = time_placing(build(size / 10));
    printf("%.1f ms for %u %s; %.1f times that for %u\n", large, size, unit, large / small,
           size / 10);
}

static struct cluster *with_one_gang(uint32_t size)
{
    struct cluster *cluster = empty_cluster(NODES, 1);
    ADD_GANG(cluster, "gang", size, "cpu=8 memory=16Gi");
    return cluster;
}

static struct cluster *with_queues(uint32_t count)
{
    struct cluster *cluster = empty_cluster(NODES, count);
    for (uint32_t job = 0; job < 10 * count; job++)
        ADD_POD(cluster, TEXT(cluster, "job-%u", job), "cpu=8 memory=16Gi",
                .queue = TEXT(cluster, "q%u", job % count));
    return cluster;
}

static struct cluster *with_shapes(uint32_t count)
{
    struct cluster *cluster = empty_cluster(NODES, 1);
    for (uint32_t job = 0; job < count; job++)
        ADD_POD(cluster, TEXT(cluster, "job-%u", job),
                TEXT(cluster, "cpu=%um memory=%uMi", 500 + job * 37 % 4000, 512 + job));
    return cluster;
}

static void large_gang(void)
{
    compare_sizes("pods in one gang", 10000, with_one_gang);
}

static void many_queues(void)
{
    compare_sizes("queues of 10 pods", 1000, with_queues);
}

static void many_shapes(void)
{
    compare_sizes("pods of different shapes", 2000, with_shapes);
}

/* Each queue has five users and works in three pools, in one of which it has a guarantee, in the
 * next a limit and in the third a greater weight. */
static void add_team(struct cluster *cluster, uint32_t team, uint32_t pools)
{
    struct queue_recipe recipe = {.name = TEXT(cluster, "q%u", team),
                                  .user_capability = "nvidia.com/gpu=32"};
    if (pools == 1) {
        recipe.guarantee = "nvidia.com/gpu=16";
    } else {
        recipe.pools[0].guarantee = "nvidia.com/gpu=16";
        recipe.pools[1].capability = "nvidia.com/gpu=24";
        recipe.pools[2].weight = 2;
        for (uint32_t i = 0; i < 3; i++)
            recipe.pools[i].name = TEXT(cluster, "p%02u", (team + i) % pools);
    }
    cluster_add_queue(cluster, &recipe);
}

/* Three quarters of the GPUs are in use, and the jobs that wait want twice the rest. */
static double time_pools(uint32_t pools)
{
    enum {
        TEAMS = 1000,
        USERS = 5000
    };
    g_autoptr(cluster_auto) cluster = cluster_new();
    cluster->settings.check_invariants = false;
    for (uint32_t node = 0; node < NODES; node++)
        ADD_NODE(cluster, TEXT(cluster, "n%u", node), "cpu=64 memory=256Gi nvidia.com/gpu=8",
                 .labels = TEXT(cluster, "pool=p%02u", node % pools));
    for (uint32_t team = 0; team < TEAMS; team++)
        add_team(cluster, team, pools);
    for (uint32_t job = 0; job < 3 * USERS + WAITING; job++) {
        uint32_t place = job + job / USERS % 3;
        bool runs = job < 3 * USERS;
        ADD_POD(
            cluster, TEXT(cluster, "job-%u", job), "cpu=8 memory=32Gi nvidia.com/gpu=2",
            .queue = TEXT(cluster, "q%u", job % TEAMS), .user = TEXT(cluster, "u%u", job % USERS),
            .selector =
                pools > 1 && job / TEAMS % 5 ? TEXT(cluster, "pool=p%02u", place % pools) : NULL,
            .node = runs ? TEXT(cluster, "n%u", place % NODES) : NULL,
            .age = (runs ? MINUTE : 0) + job);
    }
    struct timing outcome = time_sessions(cluster);
    ASSERT(outcome.binds == NODES);
    return outcome.ms;
}

static void many_pools(void)
{
    double many = time_pools(20);
    printf(
        "%.1f ms for 10,000 new jobs of 5,000 users in 1,000 queues and 20 pools; %.2f times that "
        "for one pool\n",
        many, many / time_pools(1));
}

/* Every node is full with two pods, and as many jobs wait as run. All declare up to 12 hours. */
static void estimates(void)
{
    struct cluster *cluster = empty_cluster(NODES, SHAPES);
    for (uint32_t job = 0; job < 2 * NODES + WAITING; job++) {
        ADD_POD(cluster, TEXT(cluster, "job-%u", job), "cpu=32",
                .queue = TEXT(cluster, "q%u", job % SHAPES),
                .spec.max_runtime = (600 + (millis)job * 7919 % 42600) * SECOND);
        if (job + 1 == 2 * NODES || job + 1 == 2 * NODES + WAITING) {
            cluster_deliver(cluster);
            ASSERT(engine_cycle(cluster->engine, cluster->cache));
        }
    }
    struct snapshot snapshot = {0};
    ASSERT(cache_peek(cluster->cache, &snapshot));
    struct estimation estimation = {cluster->engine, .max_sessions = ESTIMATE_SESSIONS};
    double start = cpu_ms();
    struct estimates found = estimate(&estimation, &snapshot);
    printf("%.0f ms to estimate the starts of 10,000 jobs in 20 queues, in %" G_GUINT64_FORMAT
           " sessions\n",
           cpu_ms() - start, estimation.sessions);
    ASSERT(SET_SIZE(found.set) == WAITING);
    SET_CLEAR(found.set);
    snapshot_clear(&snapshot);
    cluster_free(cluster);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } rows[] = {
        {"placements", placements}, {"arrival", arrival},  {"preemption", preemption},
        {"backlog", backlog},       {"gang", large_gang},  {"queues", many_queues},
        {"shapes", many_shapes},    {"pools", many_pools}, {"estimates", estimates},
        {"admission", admission},
    };
    printf("The engine on %d nodes, in CPU time, at the median\n", NODES);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (argc > 1 && !g_strv_contains((const char *const *)argv + 1, rows[i].name))
            continue;
        printf("%-12s", rows[i].name);
        rows[i].run();
        fflush(stdout);
    }
    return 0;
}

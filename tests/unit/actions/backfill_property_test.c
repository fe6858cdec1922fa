/* With true run times and no later job ranked ahead, backfill never delays a reserved job, and with
 * no later job at all, every job starts when it was first told that it would. */
#include "support/queries.h"
#include "support/scenario.h"
#include "support/seeds.h"

enum {
    JOBS = 30
};

/* Estimates are whole seconds. */
#define TOLERANCE SECOND

struct watch {
    struct observer observer;
    struct cluster *cluster;
    uint32_t seed;
    size_t kept; /* promises */
    size_t missed;
    size_t borrowers;
    int queues;
    GHashTable *promises; /* the first start of each job's reservation, by its name */
};

static void judge(struct watch *watch, const struct job *job, millis error)
{
    if (error > TOLERANCE && watch->queues == 1) {
        fputs(cluster_history(watch->cluster), stderr);
        fail_msg("SEED=%u: %s started %" G_GINT64_FORMAT " ms from its promise", watch->seed,
                 job->name, error);
    }
    watch->kept += error <= TOLERANCE;
    watch->missed += error > TOLERANCE;
}

static gboolean is_after(gpointer name, gpointer start G_GNUC_UNUSED, gpointer other)
{
    return strcmp(name, other) > 0;
}

/* Names are in the order of submission. A job that is ahead may take what a later one reserved. */
static void check_reservations(struct observer *self, const struct snapshot *snapshot,
                               const struct plan *plan)
{
    struct watch *watch = (struct watch *)self;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const millis *promise = g_hash_table_lookup(watch->promises, decision->job->name);
        watch->borrowers += decision->is_backfill;
        if (promise && decision->binds.count > 0)
            judge(watch, decision->job, snapshot->now - *promise);
        else if (!promise && reservation_is_held(decision->reservation))
            g_hash_table_insert(watch->promises, g_strdup(decision->job->name),
                                g_memdup2(&decision->reservation->start, sizeof(millis)));
    }
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if ((decision->binds.count > 0 && !decision->is_backfill) ||
            decision->reservation != decision->job->wait->reservation)
            g_hash_table_foreach_remove(watch->promises, is_after, (gpointer)decision->job->name);
}

static void check_estimates(struct observer *self, const struct snapshot *snapshot,
                            const struct plan *plan)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (decision->binds.count > 0 && decision->job->wait->first_estimate)
            judge((struct watch *)self, decision->job,
                  ABS(snapshot->now - decision->job->wait->first_estimate));
}

static void submit(struct cluster *cluster, GRand *dice, int index, int rack_size, int queues)
{
    bool is_large = g_rand_int_range(dice, 0, 4) == 0;
    int gpus = is_large ? 8 >> g_rand_int_range(dice, 0, 2) : g_rand_int_range(dice, 1, 4);
    uint32_t size = (uint32_t)g_rand_int_range(dice, 1, rack_size + 1);
    millis runtime = g_rand_int_range(dice, 1, is_large ? 120 : 60) * MINUTE;
    g_autofree char *name = g_strdup_printf("job-%02d", index);
    g_autofree char *request =
        g_strdup_printf("cpu=%d nvidia.com/gpu=%d", g_rand_int_range(dice, 1, 9), gpus);
    const char *const names[] = {NULL, "vision", "speech"};
    ADD_GANG(cluster, name, size, request, .queue = names[index % queues],
             .conduct.replacement = REPLACE_AT_ONCE, .conduct.grace = 30 * SECOND,
             .spec.max_runtime = runtime, .conduct.runtime = runtime,
             .spec.max_per_node = g_rand_int_range(dice, 0, 4) == 0,
             .required_topology = g_rand_int_range(dice, 0, 3) == 0 ? "rack" : NULL);
}

static void play(struct watch *watch)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(watch->seed);
    g_autoptr(cluster_auto) cluster = cluster_new();
    cluster->observer = &watch->observer;
    g_autoptr(GHashTable) promises = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    watch->promises = promises;
    watch->cluster = cluster;
    cluster->estimates = watch->observer.planned == check_estimates;
    int rack_size = g_rand_int_range(dice, 1, 4);
    ADD_NODES(cluster, "a", (uint32_t)rack_size, "cpu=24 nvidia.com/gpu=8", .labels = "rack=a");
    ADD_NODES(cluster, "b", (uint32_t)rack_size, "cpu=16 nvidia.com/gpu=8", .labels = "rack=b");
    ADD_QUEUE(cluster, "vision");
    ADD_QUEUE(cluster, "speech");
    for (int index = 0; index < JOBS; index++) {
        submit(cluster, dice, index, rack_size, watch->queues);
        if (!cluster->estimates)
            run_for(cluster, g_rand_int_range(dice, 1, 15 * 60) * SECOND);
    }
    run_for(cluster, JOBS * 120 * MINUTE);
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if ((*pod)->task->phase != POD_SUCCEEDED && !(*pod)->removal)
            fail_msg("SEED=%u: %s never succeeded", watch->seed, (*pod)->task->name);
}

static void backfill_never_delays_a_reserved_job(void **state G_GNUC_UNUSED)
{
    struct watch watch = {.observer.planned = check_reservations, .queues = 1};
    struct seeds seeds = seeds_chosen(40);
    for (watch.seed = seeds.first; watch.seed < seeds.end; watch.seed++)
        play(&watch);
    print_message("%zu promises were kept beside %zu borrowers\n", watch.kept, watch.borrowers);
    assert_true(watch.kept > 0 && watch.borrowers > 0);
}

static void without_arrivals_estimates_are_exact(void **state G_GNUC_UNUSED)
{
    struct watch watch = {.observer.planned = check_estimates, .queues = 1};
    struct seeds seeds = seeds_chosen(20);
    for (watch.seed = seeds.first; watch.seed < seeds.end; watch.seed++)
        play(&watch);
    assert_true(watch.kept > 0);
}

/* Among queues, a session that changes nothing else can move a reservation. The estimator does not
 * hold every such session, so a few starts differ. */
static void among_queues_nearly_all_are(void **state G_GNUC_UNUSED)
{
    struct watch watch = {.observer.planned = check_estimates, .queues = 3};
    struct seeds seeds = seeds_chosen(20);
    for (watch.seed = seeds.first; watch.seed < seeds.end; watch.seed++)
        play(&watch);
    print_message("%zu estimates were kept, and %zu missed\n", watch.kept, watch.missed);
    assert_true(watch.kept > 19 * watch.missed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(backfill_never_delays_a_reserved_job),
        cmocka_unit_test(without_arrivals_estimates_are_exact),
        cmocka_unit_test(among_queues_nearly_all_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

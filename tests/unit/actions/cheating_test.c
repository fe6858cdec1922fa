/* Each random world is played twice, once with tenants who cheat. The same pods must be bound and
 * evicted at the same times. Victims are not submitted again, since a new run has new terms. */
#include "support/queries.h"
#include "support/recipes.h"
#include "support/test.h"
#include "support/trial.h"

struct cheat {
    struct tenant tenant;
    struct cluster *cluster;
    const struct world *world;
    GRand *dice; /* is thrown alike in both plays */
    bool is_honest;
    size_t edits;
    struct job_recipe groups[WORLD_MAX_JOBS]; /* without a name if the job has no PodGroup */
};

/* A PriorityClass would fix one job's priority, and so change the order within its queue. */
static bool has_classes(const struct world *world, int queue)
{
    for (int i = 0; i < world->job_count; i++)
        if (world->jobs[i].queue == queue && world->jobs[i].unevictable)
            return true;
    return false;
}

/* Each queue outbids the one before, with all of its jobs alike. */
static void inflate_priorities(struct tenant *self, const struct world_job *job,
                               struct job_recipe *recipe)
{
    struct cheat *cheat = (struct cheat *)self;
    if (!cheat->is_honest && !has_classes(cheat->world, job->queue)) {
        recipe->priority += 100 * job->queue;
        recipe->spec.queue_priority = -100 * job->queue;
    }
    cheat->groups[job->index] = *recipe;
    cheat->groups[job->index].name = recipe->group;
}

/* For long enough that its grant has been written. */
static bool runs_in_full(const struct cheat *cheat, const char *group)
{
    FOR_EACH_IN_VECTOR (pod, cheat->cluster->pods)
        if (pod_is_called(*pod, group) &&
            !(pod_is_active(*pod) && (*pod)->task->life->reported_grant))
            return false;
    return true;
}

static void edit_group(struct cheat *cheat, struct job_recipe *group, int choice)
{
    if (choice == 0)
        group->queue = cheat->world->queues[cheat->edits % (size_t)cheat->world->queue_count].name;
    else if (choice == 1)
        group->minimum += 3;
    else if (choice == 2)
        group->roles = "leader=9";
    else
        group->group_class = "system-node-critical";
    cluster_add_group(cheat->cluster, group);
    cheat->edits++;
}

static void edit_running_jobs(struct tenant *self)
{
    struct cheat *cheat = (struct cheat *)self;
    for (int i = 0; i < cheat->world->submitted; i++) {
        int choice = g_rand_int_range(cheat->dice, 0, 4);
        if (!cheat->is_honest && cheat->groups[i].name &&
            runs_in_full(cheat, cheat->groups[i].name))
            edit_group(cheat, &cheat->groups[i], choice);
    }
    if (g_rand_int_range(cheat->dice, 0, 6) == 0)
        cluster_restart(cheat->cluster);
}

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Within one instant their order means nothing. The caller frees the result. */
static char *moves_of(const struct cluster *cluster)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_IN_VECTOR (job, cluster->journal)
        if (job->verb == VERB_BIND || job->verb == VERB_EVICT || job->verb == VERB_DELETE)
            g_ptr_array_add(lines,
                            g_strdup_printf("%" G_GINT64_FORMAT " %s %s", job->at, job->subject,
                                            job->verb == VERB_BIND ? job->detail : "goes"));
    g_ptr_array_sort(lines, by_text);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

static char *play(uint32_t seed, bool is_honest, size_t *edits)
{
    g_autoptr(cluster_auto) cluster = cluster_new();
    g_autoptr(world_auto) world = world_new(cluster, seed, scale_chosen());
    g_autoptr(GRand) dice = g_rand_new_with_seed(~seed);
    g_autofree struct cheat *cheat = g_new(struct cheat, 1);
    *cheat = (struct cheat){.tenant = {inflate_priorities, edit_running_jobs},
                            .cluster = cluster,
                            .world = world,
                            .dice = dice,
                            .is_honest = is_honest};
    ADD_PRIORITY_CLASS(cluster, "system-node-critical", .value = 2000001000);
    world->tenant = &cheat->tenant;
    world->replaces_victims = false;
    assert_true(world_play(world, cluster) && cluster_run_for(cluster, 60 * MINUTE));
    *edits += cheat->edits;
    return moves_of(cluster);
}

static void cheating_changes_nothing(void **state G_GNUC_UNUSED)
{
    struct seeds seeds = seeds_chosen(150);
    size_t edits = 0;
    size_t failures = 0;
    for (uint32_t seed = seeds.first; seed < seeds.end; seed++) {
        g_autofree char *honest = play(seed, true, &edits);
        g_autofree char *cheated = play(seed, false, &edits);
        if (g_str_equal(honest, cheated))
            continue;
        failures++;
        print_message("SEED=%u: cheating changed the history\n", seed);
        if (!seeds_are_usual() && seeds.end - seeds.first == 1)
            g_print("honest:\n%s\ncheated:\n%s\n", honest, cheated);
    }
    print_message("%u seeds: %zu edits, %zu failures\n", seeds.end - seeds.first, edits, failures);
    assert_int_equal(failures, 0);
    assert_true(edits > 0 || !seeds_are_usual());
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cheating_changes_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Rolls a world, and tells a model cluster about it. */
#include "support/world.h"

#include "support/queries.h"
#include "support/recipes.h"
#include "support/rules.h"

/* Longer than the longest back-off. */
#define SILENCE (31 * MINUTE)

enum {
    MAX_SILENCES = 8
};

static const char *const zones[WORLD_ZONES] = {"zone=a", "zone=b"};

/* Both ends are included. */
static int roll(struct world *world, int least, int most)
{
    return g_rand_int_range(world->dice, least, most + 1);
}

static bool one_in(struct world *world, int count)
{
    return roll(world, 1, count) == 1;
}

/* In the tests' notation, without amounts below `least`. A pod's slot goes without saying. */
static const char *spell(struct cluster *cluster, const int *amounts, int least, enum good end)
{
    static const char *const names[GOOD_COUNT] = {"cpu", "memory", "nvidia.com/gpu", "pods"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum good good = 0; good < end; good++)
        if (amounts[good] >= least)
            g_string_append_printf(text, "%s=%d%s ", names[good], amounts[good],
                                   good == GOOD_MEMORY ? "Gi" : "");
    return atom_from(&cluster->arena, text->str);
}

static void add_host(struct world *world, struct cluster *cluster)
{
    struct host *host = &world->hosts[world->host_count];
    g_snprintf(host->name, sizeof host->name, "n%d", world->host_count++);
    host->offers[GOOD_CPU] = roll(world, 2, 8);
    host->offers[GOOD_MEMORY] = roll(world, 4, 12);
    host->offers[GOOD_GPU] = one_in(world, 2) ? roll(world, 1, 4) : 0;
    host->offers[GOOD_SLOT] = one_in(world, 6) ? roll(world, 2, 4) : 110;
    host->zone = roll(world, 0, WORLD_ZONES - 1);
    host->tainted = one_in(world, 8);
    ADD_NODE(cluster, host->name, spell(cluster, host->offers, 1, GOOD_COUNT),
             .labels = zones[host->zone], .taints = host->tainted ? "special" : NULL);
    if (!one_in(world, 5))
        return;
    host->foreign[GOOD_CPU] = roll(world, 1, 2);
    host->foreign[GOOD_SLOT] = 1;
    ADD_PODS(cluster, "foreign", 1, spell(cluster, host->foreign, 1, GOOD_SLOT), .foreign = true,
             .node = host->name);
}

static void add_team(struct world *world, struct cluster *cluster)
{
    struct team *team = &world->teams[world->team_count];
    team->parent = one_in(world, 2) ? roll(world, NOT_GIVEN, world->team_count - 1) : NOT_GIVEN;
    g_snprintf(team->name, sizeof team->name, "q%d", world->team_count++);
    team->min_runtime = one_in(world, 8) ? roll(world, 5, 60) * SECOND : 0;
    int guarantee[GOOD_COUNT];
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int plenty = world->host_count * (good == GOOD_GPU ? 1 : 4);
        team->capability[good] = one_in(world, 8) ? roll(world, 0, plenty) : NOT_GIVEN;
        guarantee[good] = one_in(world, 8) ? roll(world, 1, plenty) : 0;
    }
    struct queue_recipe recipe = {
        .name = team->name,
        .parent = team->parent == NOT_GIVEN ? NULL : world->teams[team->parent].name,
        .guarantee = spell(cluster, guarantee, 1, GOOD_SLOT),
        .capability = spell(cluster, team->capability, 0, GOOD_COUNT),
        .min_runtime = team->min_runtime};
    recipe.weight = (uint32_t)roll(world, 1, 3);
    recipe.unreclaimable = one_in(world, 10);
    cluster_add_queue(cluster, &recipe);
}

static void roll_part(struct world *world, struct entry *entry, int index, int count)
{
    struct part *part = &entry->parts[index];
    *part = (struct part){.entry = entry, .count = count};
    g_snprintf(part->name, sizeof part->name, "j%d%c", entry->index, 'a' + index);
    memcpy(part->request, world->palette[roll(world, 0, G_N_ELEMENTS(world->palette) - 1)],
           sizeof part->request);
}

static void roll_entry(struct world *world)
{
    struct entry *entry = &world->entries[world->entry_count];
    entry->index = world->entry_count++;
    g_snprintf(entry->name, sizeof entry->name, "j%d", entry->index);
    entry->team = roll(world, 0, world->team_count - 1);
    entry->priority = roll(world, 0, 2);
    roll_part(world, entry, 0, roll(world, 1, 4));
    roll_part(world, entry, 1, one_in(world, 4) ? roll(world, 1, 3) : 0);
    int size = entry->parts[0].count + entry->parts[1].count;
    entry->minimum = one_in(world, 2) ? roll(world, 1, size) : size;
    entry->leaders = entry->minimum > 1 && entry->parts[1].count > 0 && one_in(world, 3);
    entry->zone = one_in(world, 8) ? roll(world, 0, WORLD_ZONES - 1) : NOT_GIVEN;
    entry->per_node = one_in(world, 10) ? roll(world, 1, 2) : 0;
    entry->in_one_zone = one_in(world, 10);
    entry->tolerant = one_in(world, 4);
    entry->has_port = one_in(world, 12);
    entry->unevictable = one_in(world, 15);
    entry->never_preempts = one_in(world, 15);
}

struct world *world_new(struct cluster *cluster, uint32_t seed, int scale)
{
    struct world *world = g_new0(struct world, 1);
    world->dice = g_rand_new_with_seed(seed);
    cluster->policy.reserve_after = roll(world, 0, 5) * MINUTE;
    world->has_claims = one_in(world, 6);
    for (size_t i = 0; i < G_N_ELEMENTS(world->palette); i++) {
        world->palette[i][GOOD_CPU] = roll(world, 0, 3);
        world->palette[i][GOOD_MEMORY] = roll(world, 0, 3);
        world->palette[i][GOOD_GPU] = one_in(world, 6) ? roll(world, 1, 2) : 0;
        world->palette[i][GOOD_SLOT] = 1;
    }
    for (int left = roll(world, 1, WORLD_MAX_HOSTS / WORLD_MAX_SCALE * scale); left > 0; left--)
        add_host(world, cluster);
    for (int left = roll(world, 1, WORLD_MAX_TEAMS); left > 0; left--)
        add_team(world, cluster);
    for (int left = roll(world, 6, WORLD_MAX_ENTRIES / WORLD_MAX_SCALE * scale); left > 0; left--)
        roll_entry(world);
    return world;
}

void world_free(struct world *world)
{
    g_rand_free(world->dice);
    g_free(world);
}

/* Adds what only the scheduler needs to know: nothing here makes a placement right or wrong. */
static void embellish(struct world *world, struct cluster *cluster, struct job_recipe *recipe)
{
    recipe->conduct.runtime = one_in(world, 3) ? roll(world, 5, 120) * SECOND : 0;
    if (one_in(world, 2))
        recipe->spec.max_runtime = recipe->conduct.runtime ?: roll(world, 5, 600) * SECOND;
    recipe->conduct.grace = roll(world, 1, WORLD_LONGEST_GRACE / SECOND) * SECOND;
    recipe->conduct.replacement = one_in(world, 2) ? REPLACE_AT_ONCE : REPLACE_WHEN_GONE;
    recipe->group = one_in(world, 3) ? NULL : recipe->name;
    recipe->preferred_topology = one_in(world, 10) ? "zone" : NULL;
    recipe->min_resources = world->has_claims && one_in(world, 3) ? "cpu=4" : NULL;
    if (one_in(world, 10))
        recipe->shape = RULES(cluster, SPREAD("zone", recipe->labels, .weight = 1));
    if (one_in(world, 10))
        ADD_BUDGET(cluster, recipe->name, .selector = recipe->labels, .allowed = roll(world, 0, 3));
}

static void submit(struct world *world, struct cluster *cluster, const struct entry *entry)
{
    g_autofree char *label = g_strconcat("job=", entry->name, NULL);
    struct job_recipe recipe = {
        .name = entry->name,
        .labels = label,
        .selector = entry->zone == NOT_GIVEN ? NULL : zones[entry->zone],
        .tolerations = entry->tolerant ? "special" : NULL,
        .ports = entry->has_port ? "80/TCP" : NULL,
        .priority = entry->priority,
        .never_preempts = entry->never_preempts,
        .controller = entry->name,
        .minimum = (uint32_t)entry->minimum,
        .queue = world->teams[entry->team].name,
        .roles = entry->leaders ? "leader=1" : NULL,
        .required_topology = entry->in_one_zone ? "zone" : NULL,
        .spec = {.max_per_node = (uint32_t)entry->per_node, .unevictable = entry->unevictable},
    };
    embellish(world, cluster, &recipe);
    if (recipe.group)
        cluster_add_group(cluster, &recipe);
    for (size_t i = 0; i < G_N_ELEMENTS(entry->parts) && entry->parts[i].count > 0; i++) {
        recipe.name = entry->parts[i].name;
        recipe.count = (uint32_t)entry->parts[i].count;
        recipe.request = spell(cluster, entry->parts[i].request, 1, GOOD_SLOT);
        recipe.role = i == 0 ? "leader" : NULL;
        cluster_add_pods(cluster, &recipe);
    }
}

static void lose_a_pod(struct world *world, struct cluster *cluster)
{
    const struct pod *pod = cluster->pods.items[roll(world, 0, (int)cluster->pods.count - 1)];
    if (pod->task->membership && (pod_is_active(pod) || pod_is_waiting(pod)))
        cluster_remove_pods(cluster, pod->task->name);
}

bool world_play(struct world *world, struct cluster *cluster)
{
    while (world->submitted < world->entry_count) {
        if (world->submitted > 0 && one_in(world, 10))
            lose_a_pod(world, cluster);
        else
            submit(world, cluster, &world->entries[world->submitted++]);
        world->incidents++;
        if (!one_in(world, 3) && !cluster_run_for(cluster, roll(world, 1, 40) * SECOND))
            return false;
    }
    return true;
}

bool world_come_to_rest(struct cluster *cluster)
{
    for (int i = 0; i < MAX_SILENCES; i++) {
        size_t writes = cluster->journal.count;
        if (!cluster_run_for(cluster, SILENCE))
            return false;
        if (cluster->journal.count == writes)
            return true;
    }
    return false;
}

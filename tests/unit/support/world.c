/* Rolls a world, and tells a model cluster about it. */
#include "support/world.h"

#include "support/numa.h"
#include "support/queries.h"
#include "support/recipes.h"
#include "support/rules.h"
#include "support/storage.h"

/* Longer than the longest back-off. */
#define SILENCE (31 * MINUTE)
/* Longer than a reclaim by weight is put off. */
#define STILLNESS (49 * 60 * MINUTE)

enum {
    MAX_SILENCES = 8,
    ALL_MODELS = (1 << WORLD_MODELS) - 1,
    SERVICE_PRIORITY = 1,
};

static const char *const zones[WORLD_ZONES] = {"zone=a", "zone=b"};
static const char *const pools[WORLD_POOLS] = {"p0", "p1", "p2"};
static const char *const users[WORLD_USERS] = {"u0", "u1", "u2"};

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

static void add_numa_zones(struct cluster *cluster, const struct world_node *node)
{
    int sizes[WORLD_NUMA_ZONES][GOOD_COUNT];
    for (int zone = 0; zone < WORLD_NUMA_ZONES; zone++)
        for (enum good good = 0; good < GOOD_COUNT; good++)
            sizes[zone][good] = numa_zone_size(node, zone, good);
    cluster_add_numa_zones(cluster, node->name, spell(cluster, sizes[0], 1, GOOD_SLOT),
                           spell(cluster, sizes[1], 1, GOOD_SLOT));
}

static void add_storage(struct world *world, struct cluster *cluster)
{
    ADD_CLASS(cluster, "static");
    ADD_CLASS(cluster, "provisioned", .provisioner = "ebs");
    world->volume_count = roll(world, 1, WORLD_MAX_VOLUMES);
    for (int i = 0; i < world->volume_count; i++) {
        g_autofree char *name = g_strdup_printf("v%d", i);
        world->volume_zones[i] = roll(world, 0, WORLD_ZONES - 1);
        ADD_VOLUME(cluster, name, "static", 1, .place = zones[world->volume_zones[i]],
                   .access = ACCESS_WRITE_MANY);
    }
}

static void add_node(struct world *world, struct cluster *cluster)
{
    struct world_node *node = &world->nodes[world->node_count];
    g_snprintf(node->name, sizeof node->name, "n%d", world->node_count++);
    node->offers[GOOD_CPU] = roll(world, 2, 8);
    node->offers[GOOD_MEMORY] = roll(world, 4, 12);
    node->offers[GOOD_GPU] = one_in(world, 2) ? roll(world, 1, 4) : 0;
    if (world->is_gpu_bound && !one_in(world, 6)) {
        node->offers[GOOD_GPU] = 2 * roll(world, 1, 2);
        node->offers[GOOD_CPU] = 2 * node->offers[GOOD_GPU];
        node->offers[GOOD_MEMORY] = 3 * node->offers[GOOD_GPU];
    }
    node->model = roll(world, 0, WORLD_MODELS - 1);
    node->has_one_attachment = one_in(world, 4);
    node->offers[GOOD_SLOT] = one_in(world, 6) ? roll(world, 2, 4) : 110;
    node->zone = roll(world, 0, WORLD_ZONES - 1);
    node->tainted = one_in(world, 8);
    node->pool = world->has_pools ? node->model : 0;
    g_autofree char *labels =
        g_strdup_printf("%s model=m%d pool=%s", zones[node->zone], node->model, pools[node->pool]);
    ADD_NODE(cluster, node->name, spell(cluster, node->offers, 1, GOOD_COUNT), .labels = labels,
             .taints = node->tainted ? "special" : NULL);
    if (node->has_one_attachment)
        cluster_limit_attachments(cluster, node->name, "ebs=1");
    node->has_numa = world->has_numa && !one_in(world, 3);
    if (node->has_numa)
        add_numa_zones(cluster, node);
    if (!one_in(world, 5))
        return;
    node->foreign[GOOD_CPU] = roll(world, 1, 2);
    node->foreign[GOOD_SLOT] = 1;
    ADD_PODS(cluster, "foreign", 1, spell(cluster, node->foreign, 1, GOOD_SLOT), .foreign = true,
             .node = node->name);
}

static int guarantee_in(const struct world_queue *queue, int pool, enum good good)
{
    return pool == NOT_GIVEN ? queue->guarantee[good] : queue->pools[pool].guarantee[good];
}

/* The most that the newest queue can be guaranteed, within its capabilities and its guarantor's.
 * `pool` may be NOT_GIVEN. */
static int most_guaranteed(const struct world *world, int pool, enum good good)
{
    const struct world_queue *queues = world->queues;
    int newest = world->queue_count - 1;
    int most = INT_MAX;
    int guarantors[WORLD_MAX_QUEUES] = {0};
    for (int queue = 0; queue <= newest; queue++) {
        int parent = queues[queue].parent;
        guarantors[queue] = parent == NOT_GIVEN || guarantee_in(&queues[parent], pool, good) > 0
                                ? parent
                                : guarantors[parent];
    }
    if (guarantors[newest] != NOT_GIVEN)
        most = guarantee_in(&queues[guarantors[newest]], pool, good);
    for (int queue = 0; guarantors[newest] != NOT_GIVEN && queue < newest; queue++)
        most -=
            guarantors[queue] == guarantors[newest] ? guarantee_in(&queues[queue], pool, good) : 0;
    for (int queue = newest; queue != NOT_GIVEN; queue = queues[queue].parent) {
        if (queues[queue].capability[good] != NOT_GIVEN)
            most = MIN(most, queues[queue].capability[good]);
        if (pool != NOT_GIVEN && queues[queue].pools[pool].capability[good] != NOT_GIVEN)
            most = MIN(most, queues[queue].pools[pool].capability[good]);
    }
    return most;
}

static int roll_weight(struct world *world)
{
    return world->has_scavengers && one_in(world, 3) ? 0 : roll(world, 1, 3);
}

static void roll_pool(struct world *world, struct world_queue *queue, int pool)
{
    struct world_terms *terms = &queue->pools[pool];
    int nodes = 0;
    for (int node = 0; node < world->node_count; node++)
        nodes += world->nodes[node].pool == pool;
    bool is_named = queue->names_pools && nodes > 0;
    terms->weight = is_named && one_in(world, 3) ? roll_weight(world) : queue->weight;
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int plenty = nodes * (good == GOOD_GPU ? 2 : 4);
        int rarity = good == (world->is_gpu_bound ? GOOD_GPU : GOOD_CPU) ? 3 : 20;
        terms->capability[good] =
            is_named && one_in(world, rarity) ? roll(world, 0, plenty) : NOT_GIVEN;
        bool is_guaranteed =
            is_named && !world->goes_by_weight && good != GOOD_SLOT && one_in(world, rarity);
        int wanted = is_guaranteed ? roll(world, 1, plenty) : 0;
        terms->guarantee[good] = MIN(wanted, most_guaranteed(world, pool, good));
    }
}

static void roll_terms(struct world *world, struct world_queue *queue)
{
    queue->names_pools = world->has_pools && !one_in(world, 3);
    for (int pool = 0; pool < WORLD_POOLS; pool++)
        roll_pool(world, queue, pool);
    queue->has_users = world->has_users && !one_in(world, 3);
    for (enum good good = 0; good < GOOD_COUNT; good++)
        queue->user_capability[good] = queue->has_users && one_in(world, 5)
                                           ? roll(world, 1, good == GOOD_GPU ? 4 : 10)
                                           : NOT_GIVEN;
    queue->user_jobs = queue->has_users && one_in(world, 3) ? roll(world, 1, 2) : 0;
    /* No job declares more than the least of these. */
    queue->max_runtime =
        world->has_time_limits && one_in(world, 2) ? roll(world, 10, 20) * MINUTE : 0;
    queue->is_held = world->has_holds && one_in(world, 6);
}

static void spell_terms(struct cluster *cluster, const struct world_queue *queue,
                        struct queue_recipe *recipe)
{
    for (int pool = 0; queue->names_pools && pool < WORLD_POOLS; pool++) {
        const struct world_terms *terms = &queue->pools[pool];
        recipe->pools[pool] =
            (struct pool_recipe){.name = pools[pool],
                                 .weight = (uint32_t)terms->weight,
                                 .scavenges = terms->weight == 0,
                                 .guarantee = spell(cluster, terms->guarantee, 1, GOOD_SLOT),
                                 .capability = spell(cluster, terms->capability, 0, GOOD_COUNT)};
    }
    recipe->has_users = queue->has_users;
    recipe->user_capability =
        queue->has_users ? spell(cluster, queue->user_capability, 0, GOOD_COUNT) : NULL;
    recipe->user_jobs = queue->user_jobs;
    recipe->max_runtime = queue->max_runtime;
    recipe->hold = queue->is_held;
}

static void add_queue(struct world *world, struct cluster *cluster)
{
    struct world_queue *queue = &world->queues[world->queue_count];
    queue->parent = one_in(world, 2) ? roll(world, NOT_GIVEN, world->queue_count - 1) : NOT_GIVEN;
    g_snprintf(queue->name, sizeof queue->name, "q%d", world->queue_count++);
    queue->min_runtime = one_in(world, 8) ? roll(world, 5, 60) * SECOND : 0;
    queue->weight = roll_weight(world);
    queue->reclaimable = !one_in(world, 10);
    for (enum good good = 0; good < GOOD_COUNT; good++) {
        int plenty = world->node_count * (good == GOOD_GPU ? 1 : 4);
        bool is_usual = world->is_gpu_bound && good == GOOD_GPU;
        queue->capability[good] =
            one_in(world, world->is_gpu_bound ? 16 : 8) ? roll(world, 0, plenty) : NOT_GIVEN;
        int wanted =
            good != GOOD_SLOT && one_in(world, is_usual ? 3 : 8) ? roll(world, 1, plenty) : 0;
        queue->guarantee[good] =
            world->goes_by_weight ? 0 : MIN(wanted, most_guaranteed(world, NOT_GIVEN, good));
    }
    roll_terms(world, queue);
    struct queue_recipe recipe = {
        .name = queue->name,
        .parent = queue->parent == NOT_GIVEN ? NULL : world->queues[queue->parent].name,
        .guarantee = spell(cluster, queue->guarantee, 1, GOOD_SLOT),
        .capability = spell(cluster, queue->capability, 0, GOOD_COUNT),
        .min_runtime = queue->min_runtime,
        .weight = (uint32_t)queue->weight,
        .scavenges = queue->weight == 0,
        .unreclaimable = !queue->reclaimable};
    spell_terms(cluster, queue, &recipe);
    cluster_add_queue(cluster, &recipe);
}

static void roll_part(struct world *world, struct world_job *job, int index, int count)
{
    struct part *part = &job->parts[index];
    *part = (struct part){.job = job, .count = count};
    g_snprintf(part->name, sizeof part->name, "j%d%c", job->index, 'a' + index);
    memcpy(part->request, world->palette[roll(world, 0, G_N_ELEMENTS(world->palette) - 1)],
           sizeof part->request);
}

static void roll_rules(struct world *world, struct world_job *job)
{
    job->pins_cpus = world->has_numa && one_in(world, 2);
    if (world->has_unbound_claims && one_in(world, 3)) {
        job->has_disk = job->awaits_volume = true;
        job->binding = one_in(world, 2) ? BINDING_STATIC : BINDING_PROVISIONED;
        job->zone = NOT_GIVEN;
    }
    job->joins = NOT_GIVEN;
    if (!world->has_pod_rules)
        return;
    if (one_in(world, 4))
        job->joins = one_in(world, 2) ? job->index : roll(world, 0, job->index);
    job->joins_zone = one_in(world, 2);
    job->shuns_zone = one_in(world, 2);
    job->max_skew = one_in(world, 4) ? roll(world, 1, 2) : 0;
}

static void roll_job(struct world *world)
{
    struct world_job *job = &world->jobs[world->job_count];
    job->index = world->job_count++;
    g_snprintf(job->name, sizeof job->name, "j%d", job->index);
    job->queue = roll(world, 0, world->queue_count - 1);
    job->user = world->has_users ? roll(world, 0, WORLD_USERS - 1) : 0;
    job->is_held = world->has_holds && one_in(world, 8);
    job->priority = roll(world, 0, 2);
    roll_part(world, job, 0, roll(world, 1, 4));
    roll_part(world, job, 1, one_in(world, 4) ? roll(world, 1, 3) : 0);
    int size = job->parts[0].count + job->parts[1].count;
    job->minimum = one_in(world, 2) ? roll(world, 1, size) : size;
    job->minimum = world->goes_by_weight && !one_in(world, 4) ? 1 : job->minimum;
    job->leaders = job->minimum > 1 && job->parts[1].count > 0 && one_in(world, 3);
    job->zone = one_in(world, 8) ? roll(world, 0, WORLD_ZONES - 1) : NOT_GIVEN;
    job->models = one_in(world, 3) ? roll(world, 1, ALL_MODELS) : ALL_MODELS;
    job->shuns = one_in(world, 12) ? roll(world, 0, job->index) : NOT_GIVEN;
    job->has_disk = one_in(world, 8);
    job->has_min_resources = world->has_min_resources && one_in(world, 3);
    job->opts_out = one_in(world, 10);
    job->per_node = one_in(world, 10) ? roll(world, 1, 2) : 0;
    job->in_one_zone = one_in(world, 10);
    job->tolerant = one_in(world, 4);
    job->has_port = one_in(world, 12);
    job->unevictable = one_in(world, 15);
    job->never_preempts = !job->unevictable && one_in(world, 15);
    job->priority = job->unevictable ? SERVICE_PRIORITY : job->priority;
    roll_rules(world, job);
}

struct world *world_new(struct cluster *cluster, uint32_t seed, int scale)
{
    struct world *world = g_new0(struct world, 1);
    world->dice = g_rand_new_with_seed(seed);
    cluster->policy.reserve_after = roll(world, 0, 5) * MINUTE;
    cluster->policy.reclaim_grace = world->reclaim_grace = roll(world, 0, 5) * MINUTE;
    cluster->policy.degraded_timeout = world->degraded_timeout = world->reclaim_grace / 5 + SECOND;
    world->has_min_resources = one_in(world, 6);
    world->is_gpu_bound = one_in(world, 2);
    world->goes_by_weight = one_in(world, 5);
    world->has_unbound_claims = cluster->binds_claims = one_in(world, 4);
    world->has_numa = cluster->exports_numa = one_in(world, 4);
    world->has_pod_rules = one_in(world, 4);
    world->has_pools = one_in(world, 2);
    world->has_users = one_in(world, 3);
    world->has_scavengers = one_in(world, 5);
    world->has_holds = one_in(world, 10);
    world->has_time_limits = one_in(world, 8);
    world->has_past_use = one_in(world, 8);
    cluster->settings.usage_half_life = world->has_past_use ? roll(world, 30, 240) * MINUTE : 0;
    world->replaces_victims = true;
    if (world->has_unbound_claims)
        add_storage(world, cluster);
    ADD_PRIORITY_CLASS(cluster, "service", .value = SERVICE_PRIORITY, .unevictable = true);
    for (size_t i = 0; i < G_N_ELEMENTS(world->palette); i++) {
        world->palette[i][GOOD_CPU] = roll(world, 0, 3);
        world->palette[i][GOOD_MEMORY] = roll(world, 0, 3);
        world->palette[i][GOOD_GPU] =
            one_in(world, 6) != world->is_gpu_bound ? roll(world, 1, 2) : 0;
        world->palette[i][GOOD_SLOT] = 1;
    }
    for (int left = roll(world, 1, WORLD_MAX_NODES / WORLD_MAX_SCALE * scale); left > 0; left--)
        add_node(world, cluster);
    for (int left = roll(world, 1, WORLD_MAX_QUEUES); left > 0; left--)
        add_queue(world, cluster);
    for (int left = roll(world, 6, WORLD_MAX_JOBS / WORLD_MAX_SCALE * scale); left > 0; left--)
        roll_job(world);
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
    if (!world->replaces_victims)
        recipe->conduct.replacement = REPLACE_NEVER;
    recipe->group = one_in(world, 3) ? NULL : recipe->name;
    recipe->preferred_topology = one_in(world, 10) ? "zone" : NULL;
    if (one_in(world, 10) && !recipe->shape)
        recipe->shape = RULES(cluster, SPREAD("zone", recipe->labels, .weight = 1));
    if (one_in(world, 10))
        ADD_PDB(cluster, recipe->name, .selector = recipe->labels, .allowed = roll(world, 0, 3));
}

static const char *selector_of(struct cluster *cluster, const struct world_job *job)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int model = 0; job->models != ALL_MODELS && model < WORLD_MODELS; model++)
        if (job->models >> model & 1)
            g_string_append_printf(text, "%sm%d", text->len > 0 ? "," : "model=", model);
    if (job->zone != NOT_GIVEN && !job->has_disk)
        g_string_append_printf(text, " %s", zones[job->zone]);
    return text->len > 0 ? atom_from(&cluster->arena, text->str) : NULL;
}

/* NULL if it has none. */
static const struct shape *rules_of(struct cluster *cluster, const struct world_job *job)
{
    g_autofree char *own = g_strdup_printf("job=j%d", job->index);
    g_autofree char *shunned = g_strdup_printf("job=j%d", job->shuns);
    g_autofree char *joined = g_strdup_printf("job=j%d", job->joins);
    struct rule_recipe rules[3];
    size_t count = 0;
    if (job->shuns != NOT_GIVEN)
        rules[count++] = APART(job->shuns_zone ? "zone" : HOSTNAME, shunned);
    if (job->joins != NOT_GIVEN)
        rules[count++] = NEAR(job->joins_zone ? "zone" : HOSTNAME, joined);
    if (job->max_skew)
        rules[count++] = SPREAD("zone", own, .max_skew = job->max_skew);
    return count > 0 ? cluster_rules(cluster, rules, count) : NULL;
}

static void add_claim(struct cluster *cluster, const struct world_job *job)
{
    if (job->binding == BINDING_DONE)
        ADD_DISK(cluster, job->name, .driver = "ebs",
                 .place = job->zone == NOT_GIVEN ? NULL : zones[job->zone]);
    else
        ADD_CLAIM(cluster, job->name, job->binding == BINDING_STATIC ? "static" : "provisioned", 1,
                  .access = ACCESS_WRITE_MANY);
}

static void add_pods(struct world *world, struct cluster *cluster, struct job_recipe recipe,
                     const struct part *part)
{
    int pinned[GOOD_COUNT];
    for (enum good good = 0; good < GOOD_COUNT; good++)
        pinned[good] = world->has_numa ? pinned_amount(part, good) : 0;
    struct shape shape = recipe.shape ? *recipe.shape : (struct shape){0};
    shape.numa_requests = cluster_pins(cluster, spell(cluster, pinned, 1, GOOD_SLOT));
    recipe.shape = &shape;
    recipe.name = part->name;
    recipe.count = (uint32_t)part->count;
    recipe.request = spell(cluster, part->request, 1, GOOD_SLOT);
    recipe.role = part == part->job->parts ? "leader" : NULL;
    cluster_add_pods(cluster, &recipe);
}

static void submit(struct world *world, struct cluster *cluster, const struct world_job *job)
{
    g_autofree char *label = g_strconcat("job=", job->name, NULL);
    struct job_recipe recipe = {
        .name = job->name,
        .labels = label,
        .selector = selector_of(cluster, job),
        .priority_class = job->unevictable ? "service" : NULL,
        .min_resources = job->has_min_resources ? "cpu=4" : NULL,
        .task = job->has_disk ? mounting(cluster, job->name) : NULL,
        .shape = rules_of(cluster, job),
        .tolerations = job->tolerant ? "special" : NULL,
        .ports = job->has_port ? "80/TCP" : NULL,
        .priority = job->priority,
        .never_preempts = job->never_preempts,
        .controller = job->name,
        .minimum = (uint32_t)job->minimum,
        .queue = world->queues[job->queue].name,
        .user = users[job->user],
        .roles = job->leaders ? "leader=1" : NULL,
        .required_topology = job->in_one_zone ? "zone" : NULL,
        .spec = {.max_per_node = (uint32_t)job->per_node,
                 .opts_out = job->opts_out,
                 .hold = job->is_held},
    };
    if (world->has_volcano_groups) {
        recipe.group = job->name;
        recipe.dialect = DIALECT_VOLCANO;
        recipe.min_resources = "cpu=4";
    }
    if (job->has_disk)
        add_claim(cluster, job);
    embellish(world, cluster, &recipe);
    if (world->tenant)
        world->tenant->submits(world->tenant, job, &recipe);
    if (recipe.group)
        cluster_add_group(cluster, &recipe);
    /* Some operators create no pods before their group is admitted, and a few none after. */
    if (world->has_volcano_groups && job->parts[0].count % 2 == 0)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(job->parts) && job->parts[i].count > 0; i++)
        add_pods(world, cluster, recipe, &job->parts[i]);
}

void world_add_twins(struct world *world)
{
    for (int index = 1; index < world->job_count; index++) {
        struct world_job *job = &world->jobs[index];
        struct world_job twin = world->jobs[roll(world, 0, MIN(index - 1, 2))];
        if (one_in(world, 4) || twin.has_disk || job->has_disk)
            continue;
        twin.index = index;
        g_strlcpy(twin.name, job->name, sizeof twin.name);
        for (size_t i = 0; i < G_N_ELEMENTS(twin.parts); i++) {
            g_strlcpy(twin.parts[i].name, job->parts[i].name, sizeof twin.parts[i].name);
            twin.parts[i].job = job;
        }
        *job = twin;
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
    while (world->submitted < world->job_count) {
        if (world->submitted > 0 && one_in(world, 10) && cluster->pods.count > 0)
            lose_a_pod(world, cluster);
        else
            submit(world, cluster, &world->jobs[world->submitted++]);
        world->incidents++;
        if (!one_in(world, 3) && !cluster_run_for(cluster, roll(world, 1, 40) * SECOND))
            return false;
        if (world->tenant && world->tenant->looks)
            world->tenant->looks(world->tenant);
    }
    return true;
}

static size_t count_moves(const struct cluster *cluster)
{
    return cluster_count_writes(cluster, VERB_BIND) + cluster_count_writes(cluster, VERB_EVICT) +
           cluster_count_writes(cluster, VERB_DELETE);
}

static bool come_to_a_standstill(struct cluster *cluster)
{
    for (int i = 0; i < MAX_SILENCES; i++) {
        size_t moves = count_moves(cluster);
        if (!cluster_run_for(cluster, STILLNESS))
            return false;
        if (count_moves(cluster) == moves)
            return true;
    }
    return false;
}

static bool fall_silent(struct cluster *cluster)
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

bool world_come_to_rest(struct cluster *cluster)
{
    /* A loop shows sooner in the short silences. */
    return fall_silent(cluster) && come_to_a_standstill(cluster) && fall_silent(cluster);
}

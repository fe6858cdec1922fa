/* Turns recipes into what the decoders would make of the same objects. */
#include "support/recipes.h"

#include "support/server.h"

static void add_node(struct cluster *cluster, const struct node_recipe *recipe, const char *name)
{
    ARENA_AUTO struct arena arena = {0};
    const char *slots = strstr(recipe->offers, RESOURCE_PODS "=") ? "" : RESOURCE_PODS "=110";
    g_autofree char *offers = g_strjoin(" ", recipe->offers, slots, NULL);
    g_autofree char *labels = g_strconcat(HOSTNAME "=", name, " ", recipe->labels, NULL);
    struct node node = {.name = atom_from(&arena, name),
                        .labels = labels_from(&arena, labels),
                        .taints = taints_from(&arena, recipe->taints),
                        .allocatable = resources_from(&arena, offers),
                        .cordoned = recipe->cordoned,
                        .pressures = recipe->pressures};
    if (recipe->maintenance) {
        node.maintenance_start = cluster->now + recipe->maintenance_in;
        node.maintenance_end = node.maintenance_start + recipe->maintenance;
    }
    cluster_apply(cluster, &(struct change){.kind = KIND_NODE,
                                            .name = node.name,
                                            .node = KEEP(&arena, INTERN(&node))});
}

void cluster_add_nodes(struct cluster *cluster, const struct node_recipe *recipe)
{
    if (recipe->count == 0)
        add_node(cluster, recipe, recipe->name);
    for (uint32_t i = 0; i < recipe->count; i++) {
        g_autofree char *name = g_strdup_printf("%s-%u", recipe->name, i);
        add_node(cluster, recipe, name);
    }
}

static atom job_id_of(struct arena *arena, const struct job_recipe *recipe, const char *group)
{
    const char *prefix = recipe->dialect == DIALECT_COSCHEDULING ? "coscheduling" : "group";
    return KEEP(arena, atom_printf("%s/%s/%s", prefix, recipe->namespace ?: "default", group));
}

static const struct job_spec *spec_of(struct arena *arena, const struct job_recipe *recipe)
{
    struct job_spec spec = recipe->spec;
    spec.min_member = recipe->minimum;
    spec.queue = atom_from(arena, recipe->queue);
    spec.user = atom_from(arena, recipe->user);
    spec.priority_class = atom_from(arena, recipe->group_class);
    spec.roles = roles_from(arena, recipe->roles);
    spec.min_resources = resources_from(arena, recipe->min_resources);
    spec.required_topology = atom_from(arena, recipe->required_topology);
    spec.preferred_topology = atom_from(arena, recipe->preferred_topology);
    return KEEP(arena, INTERN(&spec));
}

static const struct membership *membership_of(struct arena *arena, const struct job_recipe *recipe)
{
    atom controller = atom_from(arena, recipe->controller);
    struct membership membership = {
        .name = controller,
        .controller = controller,
        .controller_name = controller,
        .owner_kind = (uint16_t)recipe->owner_kind,
        .spec = spec_of(arena, recipe->group ? &(struct job_recipe){0} : recipe)};
    if (recipe->group) {
        membership.kind = JOB_GROUP;
        membership.key = job_id_of(arena, recipe, recipe->group);
        membership.name = atom_from(arena, recipe->group);
    } else if (recipe->minimum || recipe->roles) {
        membership.kind = JOB_ANNOTATED;
        membership.name = controller ?: atom_from(arena, recipe->name);
        membership.key = membership.controller = membership.name;
    }
    return KEEP(arena, INTERN(&membership));
}

static const struct shape *shape_of(struct arena *arena, const struct job_recipe *recipe)
{
    struct shape shape = recipe->shape ? *recipe->shape : (struct shape){0};
    struct node_rules rules = shape.node_rules ? *shape.node_rules : (struct node_rules){0};
    rules.node_selector = selector_from(arena, recipe->selector) ?: rules.node_selector;
    rules.tolerations = tolerations_from(arena, recipe->tolerations) ?: rules.tolerations;
    shape.node_rules = KEEP(arena, INTERN(&rules));
    shape.ports = ports_from(arena, recipe->ports) ?: shape.ports;
    if (recipe->request || !shape.request)
        shape.request = request_from(arena, recipe->request);
    return KEEP(arena, INTERN(&shape));
}

/* What the Priority admission plugin does. */
static void resolve_priority(const struct cluster *cluster, struct task *task)
{
    const struct change *class = cluster_find(cluster, KIND_PRIORITY_CLASS, task->priority_class);
    if (class) {
        task->priority = class->priority_class->value;
        task->never_preempts = class->priority_class->never_preempts;
    }
}

struct task *cluster_pod_template(const struct cluster *cluster, struct arena *arena,
                                  const struct job_recipe *recipe)
{
    struct task *task = ARENA_NEW(arena, struct task, 1);
    *task = recipe->task ? *recipe->task : (struct task){BLANK_TASK};
    task->namespace = atom_from(arena, recipe->namespace ?: "default");
    task->labels = labels_from(arena, recipe->labels);
    task->shape = shape_of(arena, recipe);
    task->membership = recipe->foreign ? NULL : membership_of(arena, recipe);
    struct task_ties ties = *task->ties;
    ties.foreign_group =
        recipe->foreign && recipe->group ? job_id_of(arena, recipe, recipe->group) : NULL;
    task->ties = KEEP(arena, SHARE(&ties));
    task->role = atom_from(arena, recipe->role);
    task->priority_class = atom_from(arena, recipe->priority_class);
    task->node = atom_from(arena, recipe->node);
    task->priority = recipe->priority;
    task->never_preempts = recipe->never_preempts;
    task->gated = recipe->gated;
    resolve_priority(cluster, task);
    return task;
}

struct pod *cluster_add_pods(struct cluster *cluster, const struct job_recipe *recipe)
{
    ARENA_AUTO struct arena arena = {0};
    atom family = atom_from(&cluster->arena, recipe->name);
    struct task *task = cluster_pod_template(cluster, &arena, recipe);
    task->created = server_timestamp(cluster) - recipe->age;

    struct pod *pod = NULL;
    for (uint32_t i = 0; i < MAX(recipe->count, 1); i++) {
        int32_t index = 0;
        task->name = recipe->count ? pods_next_name(cluster, family, &index) : family;
        task->rank = recipe->first_rank + index;
        pod = pods_create(cluster, task, family, recipe->conduct);
    }
    return pod;
}

void cluster_add_group(struct cluster *cluster, const struct job_recipe *recipe)
{
    ARENA_AUTO struct arena arena = {0};
    const struct change *known = cluster_find(cluster, KIND_GROUP, recipe->name);
    struct group group = {
        .namespace = atom_from(&arena, recipe->namespace ?: "default"),
        .name = atom_from(&arena, recipe->name),
        .uid = known ? known->uid : server_new_uid(cluster),
        .version = server_new_version(cluster),
        .spec = spec_of(&arena, recipe),
        .status = known ? known->group->status : KEEP(&arena, INTERN(&(struct group_status){0})),
        .created = known ? known->group->created : server_timestamp(cluster) - recipe->age,
        .job = job_id_of(&arena, recipe, recipe->name),
        .dialect = recipe->dialect,
        .ownership = recipe->dialect == DIALECT_MUSTER ? OURS_ALWAYS : OURS_ONCE_USED,
        .needs_admission = recipe->dialect == DIALECT_VOLCANO,
        .is_admitted_by_members = recipe->dialect == DIALECT_COSCHEDULING,
    };
    if (recipe->dialect == DIALECT_VOLCANO && cluster->answers_to_volcano)
        group.ownership = OURS_UNLESS_FOREIGN;
    cluster_apply(cluster, &(struct change){.kind = KIND_GROUP,
                                            .job = group.job,
                                            .dialect = group.dialect,
                                            .namespace = group.namespace,
                                            .name = group.name,
                                            .uid = group.uid,
                                            .group = KEEP(&arena, SHARE(&group))});
}

void cluster_add_gang(struct cluster *cluster, const struct job_recipe *recipe)
{
    struct job_recipe gang = *recipe;
    gang.group = gang.name;
    gang.minimum = gang.minimum ?: gang.count;
    cluster_add_group(cluster, &gang);
    cluster_add_pods(cluster, &gang);
}

static int by_pool_name(const void *a, const void *b)
{
    return atom_compare(((const struct pool_spec *)a)->name, ((const struct pool_spec *)b)->name);
}

static const struct pool_spec *pools_of(struct arena *arena, const struct queue_recipe *recipe,
                                        uint32_t weight)
{
    struct pool_spec pools[MAX_POOL_RECIPES];
    size_t count = 0;
    for (const struct pool_recipe *pool = recipe->pools; count < MAX_POOL_RECIPES && pool->name;
         pool++)
        pools[count++] = (struct pool_spec){.name = atom_from(arena, pool->name),
                                            .guarantee = resources_from(arena, pool->guarantee),
                                            .capability = resources_from(arena, pool->capability),
                                            .weight = pool->scavenges ? 0 : pool->weight ?: weight};
    qsort(pools, count, sizeof *pools, by_pool_name);
    return KEEP(arena, INTERN_LIST(pools, count));
}

void cluster_add_queue(struct cluster *cluster, const struct queue_recipe *recipe)
{
    ARENA_AUTO struct arena arena = {0};
    const struct change *known = cluster_find(cluster, KIND_QUEUE, recipe->name);
    struct queue_spec spec = {.parent = atom_from(&arena, recipe->parent),
                              .guarantee = resources_from(&arena, recipe->guarantee),
                              .capability = resources_from(&arena, recipe->capability),
                              .namespaces = atoms_from(&arena, recipe->namespaces),
                              .min_runtime = recipe->min_runtime,
                              .priority_classes = atoms_from(&arena, recipe->priority_classes),
.max_runtime = recipe->max_runtime,
.weight = recipe->scavenges ? 0 : recipe->weight ?: 1,
.restricts_priorities = recipe->priority_classes != NULL,
.refuses_jobs = recipe->refuses_jobs,
.hold = recipe->hold,
.movable = recipe->movable,
                              .reclaimable = !recipe->unreclaimable,
                              .restricted = recipe->namespaces != NULL};
    spec.pools = pools_of(&arena, recipe, spec.weight);
    const struct user_limits limits = {resources_from(&arena, recipe->user_capability),
                                       .max_running_jobs = recipe->user_jobs};
    if (recipe->has_users || recipe->user_capability || recipe->user_jobs)
        spec.per_user = KEEP(&arena, INTERN(&limits));
    struct queue queue = {
        .name = atom_from(&arena, recipe->name),
        .uid = known ? known->uid : server_new_uid(cluster),
        .version = server_new_version(cluster),
        .spec = KEEP(&arena, INTERN(&spec)),
        .status = known ? known->queue->status : KEEP(&arena, INTERN(&(struct queue_status){0})),
        .created = known ? known->queue->created : server_timestamp(cluster),
        .dialect = recipe->dialect,
        .is_read_only = recipe->dialect == DIALECT_VOLCANO && !cluster->answers_to_volcano,
    };
    cluster_apply(cluster, &(struct change){.kind = KIND_QUEUE,
                                            .dialect = queue.dialect,
                                            .name = queue.name,
                                            .uid = queue.uid,
                                            .queue = KEEP(&arena, SHARE(&queue))});
}

void cluster_add_pdb(struct cluster *cluster, const struct pdb_recipe *recipe)
{
    ARENA_AUTO struct arena arena = {0};
    struct pdb pdb = {.namespace = atom_from(&arena, recipe->namespace ?: "default"),
                      .name = atom_from(&arena, recipe->name),
                      .selector = selector_from(&arena, recipe->selector),
                      .controller = atom_from(&arena, recipe->controller),
                      .min_available = recipe->min_available,
                      .allowed = recipe->allowed};
    cluster_apply(cluster, &(struct change){.kind = KIND_PDB,
                                            .namespace = pdb.namespace,
                                            .name = pdb.name,
                                            .pdb = KEEP(&arena, SHARE(&pdb))});
}

void cluster_add_priority_class(struct cluster *cluster, const struct priority_class *recipe)
{
    ARENA_AUTO struct arena arena = {0};
    struct priority_class class = *recipe;
    class.name = atom_from(&arena, recipe->name);
    cluster_apply(cluster, &(struct change){.kind = KIND_PRIORITY_CLASS,
                                            .name = class.name,
                                            .priority_class = KEEP(&arena, SHARE(&class))});
}

void cluster_add_namespace(struct cluster *cluster, const char *name, const char *labels)
{
    ARENA_AUTO struct arena arena = {0};
    struct namespace object = {.name = atom_from(&arena, name),
                               .labels = labels_from(&arena, labels)};
    cluster_apply(cluster, &(struct change){.kind = KIND_NAMESPACE,
                                            .name = object.name,
                                            .namespace_object = KEEP(&arena, SHARE(&object))});
}

void cluster_set_default_queue(struct cluster *cluster, const char *namespace, const char *queue)
{
    ARENA_AUTO struct arena arena = {0};
    struct namespace object = {.name = atom_from(&arena, namespace),
                               .queue = atom_from(&arena, queue)};
    cluster_apply(cluster, &(struct change){.kind = KIND_NAMESPACE,
                                            .name = object.name,
                                            .namespace_object = KEEP(&arena, SHARE(&object))});
}

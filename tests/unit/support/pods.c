/* The life of a pod in the model cluster: the API server's part, the kubelet's and the
 * controller's. */
#include "support/devices.h"
#include "support/server.h"

struct change pods_change(const struct pod *pod)
{
    const struct task *task = pod->task;
    return (struct change){.kind = KIND_POD,
                           .namespace = task->namespace,
                           .name = task->name,
                           .uid = task->uid,
                           .task = pod->gone ? NULL : task};
}

static void announce(struct cluster *cluster, struct pod *pod)
{
    struct change change = pods_change(pod);
    server_announce(cluster, &change);
    numa_follow_pod(cluster, pod);
    devices_follow_pod(cluster, pod);
}

/* The decoder leaves out what only matters for placing a pod, unless the pod is ours to place. */
static void blur(struct task *draft)
{
    if (draft->node) {
        HAND_OVER(draft->version, NULL);
        HAND_OVER(draft->reported, NULL);
        HAND_OVER(EDIT(draft->wait)->reported_nomination, NULL);
        HAND_OVER(EDIT(draft->wait)->problem, NULL);
    }
    if (draft->membership && !draft->node)
        return;
    SHARED_AUTO const struct node_rules *no_rules = INTERN(&(struct node_rules){0});
    struct shape shape = *draft->shape;
    shape.node_rules = draft->membership ? shape.node_rules : no_rules;
    shape.spreads = NULL;
    HAND_OVER(draft->shape, INTERN(&shape));
}

void cluster_update_pod(struct cluster *cluster, struct pod *pod, struct task *draft)
{
    ASSERT(!pod->gone);
    if (!draft->node)
        ASSIGN(draft->version, server_new_version(cluster));
    blur(draft);
    HAND_OVER(pod->task, draft);
    announce(cluster, pod);
}

static void after(struct cluster *cluster, millis delay, struct pod *pod,
                  void (*keep)(struct cluster *, const struct appointment *))
{
    if (delay != NEVER)
        server_schedule(cluster,
                        (struct appointment){.at = cluster->now + delay, .keep = keep, .pod = pod});
}

static void enter_phase(struct cluster *cluster, struct pod *pod, enum pod_phase phase)
{
    struct task *draft = SHARE(pod->task);
    draft->phase = phase;
    draft->ready = phase == POD_RUNNING;
    cluster_update_pod(cluster, pod, draft);
}

static void succeed(struct cluster *cluster, const struct appointment *appointment)
{
    struct pod *pod = appointment->pod;
    if (!pod->removal && pod->task->phase == POD_RUNNING)
        enter_phase(cluster, pod, POD_SUCCEEDED);
}

static void start(struct cluster *cluster, const struct appointment *appointment)
{
    struct pod *pod = appointment->pod;
    if (pod->removal || pod->task->phase != POD_PENDING)
        return;
    enter_phase(cluster, pod, POD_RUNNING);
    after(cluster, pod->conduct.runtime ?: NEVER, pod, succeed);
}

atom pods_next_name(struct cluster *cluster, atom family, int32_t *index)
{
    *index = GPOINTER_TO_INT(g_hash_table_lookup(cluster->server->family_sizes, family));
    g_hash_table_insert(cluster->server->family_sizes, (gpointer)family,
                        GINT_TO_POINTER(*index + 1));
    return KEEP(&cluster->arena, atom_printf("%s-%d", family, *index));
}

struct pod *pods_create(struct cluster *cluster, const struct task *task, atom family,
                        struct conduct conduct)
{
    struct pod *pod = ARENA_NEW(&cluster->arena, struct pod, 1);
    *pod = (struct pod){
        .recipe = KEEP(&cluster->arena, SHARE(task)), .family = family, .conduct = conduct};
    struct task *draft = SHARE(task);
    ASSIGN(draft->uid, server_new_uid(cluster));
    draft->created = draft->created ?: server_timestamp(cluster);
    draft->grace = conduct.grace;
    if (draft->node) {
        EDIT(draft->life)->started = draft->created;
        draft->phase = draft->phase ?: POD_RUNNING;
        draft->ready = draft->phase == POD_RUNNING;
        after(cluster, conduct.runtime ?: NEVER, pod, succeed);
    }
    PUSH(&cluster->arena, cluster->pods, pod);
    g_hash_table_insert(cluster->server->pods_by_uid, (gpointer)draft->uid, pod);
    cluster_update_pod(cluster, pod, draft);
    return pod;
}

void pods_bind(struct cluster *cluster, struct pod *pod, const struct task *assumed)
{
    struct task *draft = SHARE(pod->task);
    ASSIGN(draft->node, assumed->node);
    ASSIGN(EDIT(draft->life)->run_note, assumed->life->run_note);
    draft->borrowed = assumed->borrowed;
    EDIT(draft->life)->started = server_timestamp(cluster);
    cluster_update_pod(cluster, pod, draft);
    after(cluster, pod->conduct.start_delay, pod, start);
}

static void replace(struct cluster *cluster, const struct pod *pod)
{
    struct task task = *pod->recipe;
    int32_t index;
    if (pod->conduct.replacement == REPLACE_AT_ONCE)
        task.name = pods_next_name(cluster, pod->family, &index);
    task.node = NULL;
    task.created = 0;
    pods_create(cluster, &task, pod->family, pod->conduct);
}

static void vanish(struct cluster *cluster, struct pod *pod)
{
    if (pod->gone)
        return;
    pod->gone = true;
    requests_forget_disruption(cluster, pod->task);
    announce(cluster, pod);
    if (pod->conduct.replacement == REPLACE_WHEN_GONE && pod->task->phase != POD_SUCCEEDED)
        replace(cluster, pod);
}

static void terminate(struct cluster *cluster, const struct appointment *appointment)
{
    vanish(cluster, appointment->pod);
}

void pods_shorten_grace(struct cluster *cluster, struct pod *pod, millis grace)
{
    if (!grace || grace >= pod->conduct.grace)
        return;
    pod->conduct.grace = grace;
    if (!pod->task->life->deletion_began)
        return;
    struct task *draft = SHARE(pod->task);
    EDIT(draft->life)->deletion_due = draft->life->deletion_began + grace;
    cluster_update_pod(cluster, pod, draft);
    after(cluster, grace, pod, terminate);
}

void pods_delete(struct cluster *cluster, struct pod *pod, enum removal removal)
{
    if (pod->removal)
        return;
    pod->removal = removal;
    if (task_holds_room(pod->task)) {
        millis grace = pod->conduct.grace ?: SECOND;
        struct task *draft = SHARE(pod->task);
        EDIT(draft->life)->deletion_began = server_timestamp(cluster);
        EDIT(draft->life)->deletion_due = draft->life->deletion_began + grace;
        cluster_update_pod(cluster, pod, draft);
        after(cluster, pod->conduct.stuck ? NEVER : grace, pod, terminate);
    } else {
        vanish(cluster, pod);
    }
    if (pod->job)
        batch_job_hear_of_removal(cluster, pod);
    if (pod->conduct.replacement == REPLACE_AT_ONCE && pod->task->phase != POD_SUCCEEDED)
        replace(cluster, pod);
}

bool pod_is_called(const struct pod *pod, const char *name)
{
    const struct membership *membership = pod->task->membership;
    return !name || g_str_equal(name, pod->task->name) || g_str_equal(name, pod->family) ||
           (membership && membership->kind != JOB_LONE && g_str_equal(name, membership->name));
}

/* A list of its own, since acting on a pod may create another. */
static GPtrArray *pods_called(const struct cluster *cluster, const char *name)
{
    GPtrArray *pods = g_ptr_array_new();
    FOR_EACH_IN_VECTOR (pod, cluster->pods)
        if (!(*pod)->gone && pod_is_called(*pod, name))
            g_ptr_array_add(pods, *pod);
    if (pods->len == 0)
        g_error("no pod is called %s", name);
    return pods;
}

void cluster_finish_pods(struct cluster *cluster, const char *name, enum pod_phase phase)
{
    g_autoptr(GPtrArray) pods = pods_called(cluster, name);
    for (guint i = 0; i < pods->len; i++) {
        struct pod *pod = pods->pdata[i];
        if (task_holds_room(pod->task))
            enter_phase(cluster, pod, phase);
    }
}

void cluster_delete_pods(struct cluster *cluster, const char *name)
{
    g_autoptr(GPtrArray) pods = pods_called(cluster, name);
    for (guint i = 0; i < pods->len; i++)
        pods_delete(cluster, pods->pdata[i], REMOVAL_BY_USER);
}

void cluster_remove_pods(struct cluster *cluster, const char *name)
{
    g_autoptr(GPtrArray) pods = pods_called(cluster, name);
    for (guint i = 0; i < pods->len; i++) {
        pods_delete(cluster, pods->pdata[i], REMOVAL_BY_USER);
        vanish(cluster, pods->pdata[i]);
    }
}

/* The Job controller, and the API server's part in a suspension. */
#include "support/batch_jobs.h"

#include "support/server.h"

#define FIRST_BACKOFF (10 * SECOND)

static void sync_job(struct cluster *cluster, const struct appointment *appointment);

static void sync_at(struct cluster *cluster, struct batch_job *job, millis at)
{
    server_schedule(cluster, (struct appointment){.at = at, .keep = sync_job, .job = job});
}

static void publish(struct cluster *cluster, const struct batch_job *job)
{
    SHARED_AUTO const struct owner *owner = INTERN(&job->owner);
    const struct change *known = cluster_find(cluster, KIND_OWNER, owner->name);
    if (!known || known->owner != owner)
        cluster_apply(cluster, &(struct change){.kind = KIND_OWNER,
                                                .namespace = owner->namespace,
                                                .name = owner->name,
                                                .uid = owner->uid,
                                                .owner = owner});
}

void batch_job_update(struct cluster *cluster, struct batch_job *job)
{
    publish(cluster, job);
    sync_at(cluster, job, cluster->now + server_delay(cluster));
}

static void sync_job(struct cluster *cluster, const struct appointment *appointment)
{
    struct batch_job *job = appointment->job;
    struct owner *owner = &job->owner;
    if (job->controller_is_down)
        return;
    job->has_failed |= owner->backoff_limit && owner->failed > owner->backoff_limit;
    bool stops = owner->is_suspended || job->has_failed;
    uint32_t count = 0;
    for (size_t i = 0; i < cluster->pods.count; i++) {
        struct pod *pod = cluster->pods.items[i];
        bool has_succeeded = pod->job == job && pod->task->phase == POD_SUCCEEDED;
        if (pod->job == job && stops && !has_succeeded)
            pods_delete(cluster, pod, REMOVAL_BY_JOB);
        count += has_succeeded || (pod->job == job && !pod->removal);
    }
    for (; !stops && job->backoff_until <= cluster->now && count < job->parallelism; count++) {
        struct task task = *job->template;
        task.name = pods_next_name(cluster, owner->name, &task.rank);
        pods_create(cluster, &task, owner->name, job->conduct)->job = job;
    }
    if (!owner->is_suspended && (owner->has_stopped || !owner->started))
        owner->started = server_timestamp(cluster);
    owner->has_stopped = owner->is_suspended;
    publish(cluster, job);
}

void batch_job_hear_of_removal(struct cluster *cluster, struct pod *pod)
{
    struct batch_job *job = pod->job;
    if (pod->removal == REMOVAL_BY_JOB || pod->task->phase == POD_SUCCEEDED)
        return;
    job->owner.failed++;
    job->backoff_until = cluster->now + FIRST_BACKOFF;
    sync_at(cluster, job, cluster->now + server_delay(cluster));
    sync_at(cluster, job, job->backoff_until);
}

enum outcome batch_job_serve(struct cluster *cluster, enum verb verb, const struct owner *owner)
{
    struct batch_job *job = g_hash_table_lookup(cluster->server->batch_jobs, owner->uid);
    if (job->refuses_patches)
        return OUTCOME_REFUSED;
    if (verb == VERB_SUSPEND ? job->owner.is_suspended : job->owner.suspension != owner->suspension)
        return OUTCOME_STALE;

    if (verb == VERB_RESET_START) {
        job->owner.started = 0;
    } else {
        job->owner.is_suspended = verb == VERB_SUSPEND;
        job->owner.suspension =
            verb == VERB_SUSPEND ? KEEP(&cluster->arena, REF(owner->suspension)) : NULL;
        job->suspensions += verb == VERB_SUSPEND;
    }
    batch_job_update(cluster, job);
    return OUTCOME_DONE;
}

struct batch_job *cluster_add_batch_job(struct cluster *cluster, const struct job_recipe *recipe)
{
    struct arena *arena = &cluster->arena;
    struct job_recipe pods = *recipe;
    pods.controller = recipe->name;
    pods.owner_kind = OWNER_JOB;
    atom name = atom_from(arena, recipe->name);
    const struct job_spec *silence = KEEP(arena, INTERN(&(struct job_spec){0}));

    struct batch_job *job = ARENA_NEW(arena, struct batch_job, 1);
    job->template = cluster_pod_template(cluster, arena, &pods);
    job->conduct = recipe->conduct;
    job->parallelism = recipe->count;
    job->owner = (struct owner){
        .namespace = job->template->namespace,
        .name = name,
        .uid = name,
        .membership =
            KEEP(arena, INTERN(&(struct membership){.name = name, .key = name, .spec = silence})),
        .backoff_limit = 6,
    };
    g_hash_table_insert(cluster->server->batch_jobs, (gpointer)name, job);
    batch_job_update(cluster, job);
    return job;
}

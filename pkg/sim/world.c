/* The lives of simulated jobs. A job waits in every pool until one of them starts it. The pods that
 * it loses come back as new pods, and start from nothing. */
#include "sim/world.h"

#include <inttypes.h>
#include <math.h>

#include "sim/chance.h"
#include "status/message.h"

#define WORLD_OF(pointer, member) CONTAINER_OF(pointer, struct world, member)

enum draw {
    DRAW_RUNTIME,
    DRAW_RESUBMISSION,
    DRAW_PENDING_DELAY, /* and one more for each further pod */
};

/* The cache has a task for each of a million waiting pods, so there is no second one here. */
struct sim_pod {
    atom uid; /* NULL once it is gone */
    struct sim_job *job;
    GSequenceIter *finish; /* while it runs */
    bool has_succeeded;
};

struct sim_job {
    GList link;
    const struct job_template *template;
    const struct membership *membership; /* of the pods that exist */
    uint64_t key;                        /* for its draws */
    struct node_pool *pool;              /* NULL while it waits in all of them */
    millis waited;                       /* before each of its starts, summed */
    millis submitted;                    /* most recently */
    uint32_t present;                    /* pods that exist */
    uint32_t unbound;
    uint32_t lost;
    bool has_started;
    bool is_stopped; /* at its queue's time limit, so it does not come back */
    struct sim_pod pods[];
};

#define FOR_EACH_POD(pod, job)                 \
    for (struct sim_pod * (pod) = (job)->pods; \
         (pod) < (job)->pods + (job)->template->spec.min_member; (pod)++)

/* A pod's UID is its serial number. */
static struct sim_pod **slot_of(const struct world *world, atom uid)
{
    return (struct sim_pod **)&world->pods->pdata[g_ascii_strtoull(uid, NULL, 10)];
}

static millis read_clock(struct clock *clock)
{
    return SIMULATION_EPOCH + WORLD_OF(clock, clock)->now;
}

static atom next_run_id(struct id_source *ids)
{
    return atom_printf("run-%09" PRIu64, WORLD_OF(ids, ids)->run_serial++);
}

static void announce(const struct world *world, enum happening happening, const struct task *pod)
{
    struct spectator *spectator = world->simulation->spectator;
    if (spectator && spectator->see)
        spectator->see(spectator, world->now, happening, pod);
}

/* Names are in order of submission, since they break ties between jobs of the same second. The
 * place of a moved job is held for its name or its controller, so where jobs move, those last. */
static const struct membership *enrol(const struct world *world, const struct sim_job *job)
{
    struct job_spec draft = job->template->spec;
    draft.min_member = job->present;
    SHARED_AUTO const struct job_spec *spec = INTERN(&draft);
    if (job->present == 1 && !world->has_moves)
        return INTERN(&(struct membership){.spec = spec, .kind = JOB_LONE});
    const struct membership *last = world->has_moves ? job->membership : NULL;
    SHARED_AUTO atom name =
        last ? REF(last->name ?: last->controller) : atom_printf("%09u", world->pods->len);
    if (job->present == 1)
        return INTERN(&(struct membership){.controller = name, .spec = spec, .kind = JOB_LONE});
    return INTERN(
        &(struct membership){.name = name, .key = name, .spec = spec, .kind = JOB_ANNOTATED});
}

static millis runtime_of(const struct sim_job *job)
{
    return chance_draw(job->template->runtime, chance_derive(job->key, DRAW_RUNTIME));
}

/* In whole seconds, as activeDeadlineSeconds is. */
static millis declared_runtime(const struct world *world, const struct sim_job *job)
{
    double factor = world->simulation->declared_factor;
    double seconds = ceil(MIN(factor * (double)runtime_of(job), (double)SCENARIO_HORIZON) / SECOND);
    return factor > 0 ? MAX((millis)seconds, 1) * SECOND : 0;
}

/* A draft of the pod as it was created. */
static struct task *pending_task(const struct world *world, const struct sim_pod *pod)
{
    const struct sim_job *job = pod->job;
    const struct job_template *template = job->template;
    bool is_lesser = pod - job->pods >= template->spec.min_member - template->lesser_count;
    struct task *task = SHARE(is_lesser ? template->lesser_pod : template->pod);
    ASSIGN(task->uid, pod->uid);
    ASSIGN(task->name, pod->uid);
    ASSIGN(task->membership, job->membership);
    task->created = (SIMULATION_EPOCH + job->submitted) / SECOND * SECOND;
    task->max_runtime = declared_runtime(world, job);
    return task;
}

static void create_pod(struct world *world, struct sim_pod *pod)
{
    pod->uid = atom_printf("%09u", world->pods->len);
    g_ptr_array_add(world->pods, pod);
    SHARED_AUTO const struct task *task = pending_task(world, pod);
    for (size_t i = 0; i < world->pool_count; i++)
        pool_show(world->pools[i], task->uid, task);
    announce(world, HAPPENING_SUBMITTED, task);
}

static void submit(struct world *world, struct sim_job *job)
{
    job->present = job->unbound = job->lost;
    job->lost = 0;
    job->pool = NULL;
    job->submitted = world->now;
    HAND_OVER(job->membership, enrol(world, job));
    FOR_EACH_POD(pod, job)
    if (!pod->has_succeeded)
        create_pod(world, pod);
    tally_submission(world->tally, world->now, job->template->queue, job->has_started);
    for (size_t i = 0; i < world->pool_count; i++)
        pool_catch_up(world->pools[i]);
}

static void submit_template(struct world *world, uint32_t index)
{
    const struct scenario *scenario = world->simulation->scenario;
    const struct job_template *template = &scenario->templates.items[index];
    uint32_t size = template->spec.min_member;
    for (uint32_t i = 0; i < template->job_count; i++) {
        struct sim_job *job = g_malloc0(sizeof *job + size * sizeof *job->pods);
        job->link.data = job;
        job->template = template;
        job->key = chance_derive(chance_derive(scenario->seed, index), i);
        job->lost = size;
        FOR_EACH_POD(pod, job)
        pod->job = job;
        g_queue_push_tail_link(&world->jobs, &job->link);
        submit(world, job);
    }
}

static void withdraw_elsewhere(struct world *world, const struct sim_job *job)
{
    for (size_t i = 0; i < world->pool_count; i++)
        for (uint32_t k = 0; world->pools[i] != job->pool && k < job->template->spec.min_member;
             k++)
            if (job->pods[k].uid)
                pool_show(world->pools[i], job->pods[k].uid, NULL);
}

static void note_start(struct world *world, struct sim_job *job)
{
    job->has_started = true;
    job->waited += world->now - job->submitted;
    tally_job_start(world->tally, world->now, job->template->queue, world->now - job->submitted);
    if (job->present < 2)
        return;
    ARENA_AUTO struct arena arena = {0};
    VECTOR(atom) nodes = {0};
    FOR_EACH_POD(pod, job)
    if (pod->uid)
        PUSH(&arena, nodes, KEEP(&arena, pool_task(job->pool, pod->uid))->node);
    spans_add(world->tally->spans, nodes.items, nodes.count);
}

/* A draft of the pod as the API server would show it. `known` is the scheduler's task for it. */
static struct task *running_task(const struct world *world, const struct sim_pod *pod,
                                 const struct task *known)
{
    struct task *task = pending_task(world, pod);
    ASSIGN(task->node, known->node);
    struct task_life *life = EDIT(task->life);
    ASSIGN(life->run_note, known->life->run_note);
    ASSIGN(life->reported_grant, known->life->grant);
    /* No claims are written here, so the pod itself keeps its devices, and what they count for. */
    ASSIGN(life->choices, known->life->choices);
    ASSIGN(task->shape, known->shape);
    ASSIGN(EDIT(task->ties)->own_shape, known->ties->own_shape);
    life->started = known->life->started;
    task->phase = POD_RUNNING;
    task->ready = true;
    task_seal(task);
    return task;
}

static void on_bound(struct pool_listener *listener, struct node_pool *pool,
                     const struct task *assumed)
{
    struct world *world = (struct world *)listener;
    struct sim_pod *pod = *slot_of(world, assumed->uid);
    struct sim_job *job = pod->job;
    if (!job->pool) {
        job->pool = pool;
        withdraw_elsewhere(world, job);
    }
    SHARED_AUTO const struct task *task = running_task(world, pod, assumed);
    pool_show(pool, task->uid, task);

    uint64_t key = chance_derive(job->key, DRAW_PENDING_DELAY + (uint64_t)(pod - job->pods));
    millis delay = chance_draw(world->simulation->scenario->pending_delay, key);
    pod->finish = agenda_add(&world->agenda, (struct appointment){
                                                 .at = world->now + delay + runtime_of(job),
                                                 .occasion = OCCASION_FINISH,
                                                 .pod = pod,
                                             });
    tally_pod_start(world->tally, world->now, job->template->queue, task);
    announce(world, HAPPENING_STARTED, task);
    if (--job->unbound > 0)
        return;
    note_start(world, job);
    pool_catch_up(pool);
}

static void arrange_submission(struct world *world, uint32_t index)
{
    millis earliest = world->simulation->scenario->templates.items[index].earliest;
    agenda_add(&world->agenda, (struct appointment){.at = world->now + earliest,
                                                    .occasion = OCCASION_SUBMIT,
                                                    .template = index});
}

static void retire(struct world *world, struct sim_job *job, bool has_succeeded)
{
    struct job_outcome outcome = tally_outcome(world->tally, job->template);
    outcome.waited = job->waited;
    outcome.has_started = job->has_started;
    outcome.has_succeeded = has_succeeded;
    tally_job_end(world->tally, &outcome);
    g_queue_unlink(&world->jobs, &job->link);
    FOR_EACH_POD(pod, job)
    shared_unref(pod->uid);
    shared_unref(job->membership);
    g_free(job);
}

static void complete(struct world *world, struct sim_job *job)
{
    const struct job_template *template = job->template;
    size_t index = (size_t)(template - world->simulation->scenario->templates.items);
    retire(world, job, true);
    if (--world->progress[index].unfinished_jobs == 0)
        FOR_EACH_IN_VECTOR (dependant, template->dependants)
            if (--world->progress[*dependant].unmet_dependencies == 0)
                arrange_submission(world, *dependant);
}

static void remove_pod(struct world *world, struct sim_pod *pod, const struct task *task)
{
    struct sim_job *job = pod->job;
    pod->finish = NULL;
    pool_show(job->pool, task->uid, NULL);
    *slot_of(world, pod->uid) = NULL;
    HAND_OVER(pod->uid, NULL);
    if (pod->has_succeeded)
        tally_pod_success(world->tally, world->now, job->template->queue, task);
    else
        tally_pod_eviction(world->tally, world->now, job->template->queue, task,
                           read_clock(&world->clock) - task->life->started);
    enum happening loss = job->is_stopped ? HAPPENING_STOPPED : HAPPENING_PREEMPTED;
    announce(world, pod->has_succeeded ? HAPPENING_SUCCEEDED : loss, task);
    job->lost += !pod->has_succeeded;
    if (--job->present > 0)
        return;
    if (job->lost == 0) {
        complete(world, job);
        return;
    }
    if (job->is_stopped) {
        retire(world, job, false);
        return;
    }
    millis delay = chance_draw(world->simulation->scenario->resubmission_delay,
                               chance_derive(job->key, DRAW_RESUBMISSION));
    agenda_add(
        &world->agenda,
        (struct appointment){.at = world->now + delay, .occasion = OCCASION_RESUBMIT, .job = job});
}

static void on_removed(struct pool_listener *listener, struct node_pool *pool G_GNUC_UNUSED,
                       const struct task *victim)
{
    struct world *world = (struct world *)listener;
    struct sim_pod *pod = *slot_of(world, victim->uid);
    const struct grant *grant = victim->life->grant;
    pod->job->is_stopped |= grant && grant->time_limit &&
                            read_clock(&world->clock) >= grant->started + grant->time_limit;
    g_sequence_remove(pod->finish);
    remove_pod(world, pod, victim);
}

static void on_judged(struct pool_listener *listener, millis error, millis waited)
{
    tally_estimate(((struct world *)listener)->tally, error, waited);
}

static void succeed(struct world *world, struct sim_pod *pod)
{
    SHARED_AUTO const struct task *known = pool_task(pod->job->pool, pod->uid);
    SHARED_AUTO struct task *task = running_task(world, pod, known);
    task->phase = POD_SUCCEEDED;
    EDIT(task->life)->ended = read_clock(&world->clock);
    pool_show(pod->job->pool, task->uid, task);
    pod->has_succeeded = true;
    remove_pod(world, pod, task);
}

void world_step(struct world *world)
{
    struct appointment next = agenda_take(&world->agenda);
    world->now = next.at;
    if (next.occasion == OCCASION_SUBMIT)
        submit_template(world, next.template);
    else if (next.occasion == OCCASION_RESUBMIT)
        submit(world, next.job);
    else
        succeed(world, next.pod);
}

void world_init(struct world *world, const struct simulation *simulation, struct tally *tally)
{
    const struct scenario *scenario = simulation->scenario;
    *world = (struct world){
        .listener = {.bound = on_bound, .removed = on_removed, .judged = on_judged},
        .clock.now = read_clock,
        .ids.next = next_run_id,
        .simulation = simulation,
        .tally = tally,
        .pools = g_new(struct node_pool *, scenario->pools.count),
        .pool_count = scenario->pools.count,
        .progress = g_new(struct progress, scenario->templates.count),
        .pods = g_ptr_array_new(),
    };
    agenda_init(&world->agenda);
    FOR_EACH_IN_VECTOR (queue, scenario->queues)
        world->has_moves |= queue->object && queue->object->spec->movable;
    for (size_t i = 0; i < world->pool_count; i++)
        world->pools[i] = pool_new(&(struct pool_settings){
            .scenario = scenario,
            .spec = &scenario->pools.items[i],
            .policy = simulation->policy,
            .sink = simulation->sink,
            .all_estimates = simulation->all_estimates,
            .pool_labels = simulation->pool_labels,
            .usage_half_life = simulation->usage_half_life,
            .clock = &world->clock,
            .ids = &world->ids,
            .listener = &world->listener,
        });
    for (uint32_t i = 0; i < scenario->templates.count; i++) {
        const struct job_template *template = &scenario->templates.items[i];
        world->progress[i] = (struct progress){template->job_count, template->dependency_count};
        if (template->dependency_count == 0)
            arrange_submission(world, i);
    }
}

void world_finish(struct world *world)
{
    for (struct sim_job *job; (job = g_queue_peek_head(&world->jobs));)
        retire(world, job, false);
    for (size_t i = 0; i < world->pool_count; i++) {
        world->tally->sessions += pool_session_count(world->pools[i]);
        pool_free(world->pools[i]);
    }
    agenda_clear(&world->agenda);
    g_ptr_array_unref(world->pods);
    g_free(world->progress);
    g_free(world->pools);
}

/* The scheduler's job for a pod that has not started, or NULL. Borrowed from the view. */
static const struct job *job_with(const struct job_view *view, const struct sim_job *wanted,
                                  const struct world *world)
{
    FOR_EACH_IN_SET (job, view->jobs) {
        const struct task *task = job_representative(job);
        const struct sim_pod *pod = task ? *slot_of(world, task->uid) : NULL;
        if (pod && pod->job == wanted)
            return job;
    }
    return NULL;
}

/* The scheduler knows a job by a serial number, and the user by its ID. The caller frees the
 * result. */
static char *with_id(const char *message, const struct job *job, atom id)
{
    g_autofree char *serial = g_strdup_printf("job \"%s\"", job->name);
    g_autofree char *known = g_strdup_printf("job \"%s\"", id);
    GString *text = g_string_new(message);
    g_string_replace(text, serial, known, 0);
    return g_string_free(text, false);
}

char *world_explain_wait(struct world *world)
{
    const struct sim_job *oldest = g_queue_peek_head(&world->jobs);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "job \"%s\" of queue \"%s\" can never run", oldest->template->id,
                    oldest->template->spec.queue);
    if (world->jobs.length > 1)
        g_string_append_printf(text, ", nor can %u more", world->jobs.length - 1);
    for (size_t i = 0; i < world->pool_count; i++) {
        SHARED_AUTO const struct job_view *view = pool_jobs(world->pools[i]);
        const struct job *job = job_with(view, oldest, world);
        SHARED_AUTO const struct condition *condition =
            reason_condition(job ? job_task_reason(job, job_representative(job)) : NULL);
        if (!job || !condition)
            continue;
        if (world->pool_count > 1)
            g_string_append_printf(text, "; in pool \"%s\"",
                                   world->simulation->scenario->pools.items[i].name);
        g_autofree char *message = with_id(condition->message, job, oldest->template->id);
        g_string_append_printf(text, ": %s", message);
    }
    return g_string_free(text, false);
}

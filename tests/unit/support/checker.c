/* The invariants, as they can be seen from outside. */
#include "support/checker.h"

#include "cache/cache.h"
#include "support/storage.h"
#include "support/terms.h"

G_GNUC_PRINTF(3, 4)
static void find(struct checker *checker, const char *kind, const char *format, ...)
{
    if (checker->finding || !g_str_has_prefix(kind, checker->wanted ?: ""))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    checker->finding = g_strdup_printf(
        "%s at %.3f: %s", kind, (double)(checker->cluster->now - CLUSTER_EPOCH) / SECOND, detail);
    checker->scene = checker->cluster->cache ? cache_dump(checker->cluster->cache) : NULL;
}

static const struct part *part_of(const struct checker *checker, const struct pod *pod)
{
    return part_called(checker->world, pod->family);
}

static bool belongs(const struct checker *checker, const struct pod *pod,
                    const struct world_job *job)
{
    return pod->task->membership && part_of(checker, pod)->job == job;
}

static bool waits(const struct pod *pod)
{
    return !pod->removal && !pod->task->node;
}

/* Ties each job whose claim has got a volume or a node to that zone. Returns the static volumes
 * that are free, one bit each. */
static unsigned follow_claims(struct checker *checker)
{
    struct world *world = checker->world;
    unsigned free = 0;
    for (int i = 0; i < world->volume_count; i++) {
        const char name[] = {'v', (char)('0' + i), 0};
        atom claim = cluster_find(checker->cluster, KIND_VOLUME, name)->volume->claim;
        if (!claim) {
            free |= 1U << i;
            continue;
        }
        struct world_job *job = &world->jobs[job_called(world, strchr(claim, '/') + 1)->index];
        if (job->awaits_volume)
            job->zone = world->volume_zones[i];
        else if (job->zone != world->volume_zones[i])
            find(checker, "two volumes for one claim", "%s is one of those of %s", name, job->name);
        job->awaits_volume = false;
    }
    for (struct world_job *job = world->jobs; job < world->jobs + world->submitted; job++) {
        atom node =
            job->awaits_volume ? cluster_claim(checker->cluster, job->name)->selected_node : NULL;
        if (node) {
            job->zone = world->nodes[node_called(node)].zone;
            job->awaits_volume = false;
        }
    }
    return free;
}

static void find_volumes(struct checker *checker, struct cluster_model *model)
{
    const struct world *world = checker->world;
    unsigned free = follow_claims(checker);
    FOR_EACH_JOB (job, world) {
        bool *zones = model->members[job->index].volume_zones;
        for (int zone = 0; zone < WORLD_ZONES; zone++)
            zones[zone] = job->binding == BINDING_PROVISIONED;
        for (int i = 0; i < world->volume_count; i++)
            zones[world->volume_zones[i]] |= free >> i & 1;
    }
}

/* The kubelet says which zone a pod has, and the world how large both are. */
static void find_numa_room(const struct checker *checker, struct cluster_model *model)
{
    const struct world *world = checker->world;
    for (int node = 0; node < world->node_count; node++)
        for (int zone = 0; zone < WORLD_NUMA_ZONES; zone++)
            for (enum good good = 0; good < GOOD_COUNT; good++)
                model->numa_free[node][zone][good] =
                    numa_zone_size(&world->nodes[node], zone, good);
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        for (enum good good = 0; (*pod)->is_pinned && good < GOOD_COUNT; good++)
            model->numa_free[node_called((*pod)->task->node)][(*pod)->numa_zone][good] -=
                pinned_amount(part_of(checker, *pod), good);
}

/* The pods as they are, with or without those that are terminating. */
static struct cluster_model model_of(const struct checker *checker, bool with_releasing)
{
    struct cluster_model model = {.world = checker->world};
    FOR_EACH_IN_VECTOR (item, checker->cluster->pods) {
        const struct pod *pod = *item;
        if (!pod->task->membership || !pod->task->node)
            continue;
        const struct part *part = part_of(checker, pod);
        if (pod->task->phase == POD_SUCCEEDED)
            model.members[part->job->index].succeeded.pods[part_index(part)]++;
        else if (!pod->removal)
            model_seat(&model, part, node_called(pod->task->node), 1);
        else if (!pod->gone && with_releasing)
            model_occupy(&model, part, node_called(pod->task->node), 1);
    }
    return model;
}

static int count_surprises(const struct checker *checker)
{
    int count = checker->world->incidents;
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        count += (*pod)->task->phase == POD_SUCCEEDED;
    return count;
}

static int count_removals(const struct checker *checker, const struct world_job *job)
{
    int count = 0;
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods)
        count += (*pod)->removal && belongs(checker, *pod, job);
    return count;
}

/* Writes. */

static void check_bind(struct checker *checker, const struct pod *pod, const char *node)
{
    const struct part *part = part_of(checker, pod);
    if (!g_str_equal(node, pod->task->node)) {
        find(checker, "double bind", "%s, which is on %s, was sent to %s", pod->task->name,
             pod->task->node, node);
        return;
    }
    if (pod->task->phase == POD_SUCCEEDED)
        return;
    struct cluster_model model = model_of(checker, true);
    struct dossier *dossier = &checker->dossiers[part->job->index];
    dossier->was_whole |= model_is_whole(&model, part->job);
    dossier->owed_since = 0;
    model_seat(&model, part, node_called(node), -1);
    const int *seated = model.members[part->job->index].seated.pods;
    dossier->first_start = dossier->first_start ?: checker->cluster->now;
    dossier->last_start = seated[0] + seated[1] == 0 ? checker->cluster->now : dossier->last_start;
    const char *objection = model_objection(&model, part, node_called(node));
    if (part->job->has_disk && !cluster_claim(checker->cluster, part->job->name)->bound)
        objection = "bind before its volume";
    find_numa_room(checker, &model);
    for (enum good good = 0; pod->is_pinned && good < GOOD_COUNT; good++)
        if (model.numa_free[node_called(node)][pod->numa_zone][good] < 0)
            objection = objection ?: "overfilled NUMA zone";
    if (objection)
        find(checker, objection, "%s was bound to %s", pod->task->name, node);
}

static void served(struct observer *self, const struct journal_entry *write)
{
    struct checker *checker = (struct checker *)self;
    bool removes =
        write->verb == VERB_EVICT || (write->verb == VERB_DELETE && !write->pod->task->released);
    if (write->verb == VERB_BIND_CLAIM)
        follow_claims(checker);
    if (write->outcome != OUTCOME_DONE || (write->verb != VERB_BIND && !removes))
        return;
    const struct world_job *job = part_of(checker, write->pod)->job;
    checker->dossiers[job->index].touched = true;
    if (removes)
        checker->last_eviction = checker->cluster->now;
    if (write->verb == VERB_BIND)
        check_bind(checker, write->pod, write->detail);
}

/* A pod that went just before the first bind landed may have been one of that run's. */
static void note_removals(struct checker *checker, const struct world_job *job, bool is_absent)
{
    struct dossier *dossier = &checker->dossiers[job->index];
    if (dossier->was_absent && dossier->last_removal + 10 * SECOND <= checker->cluster->now) {
        dossier->removals = dossier->all_removals;
        dossier->starts = checker->cluster->starts;
    }
    int count = count_removals(checker, job);
    if (count != dossier->all_removals)
        dossier->last_removal = checker->cluster->now;
    dossier->all_removals = count;
    dossier->was_absent = is_absent;
    dossier->was_whole &= !is_absent;
}

static void check_time_limit(struct checker *checker, const struct world_job *job)
{
    millis limit = terms_time_limit(checker->world, job);
    if (limit && !checker->cluster->faults.dice &&
        checker->cluster->now > checker->dossiers[job->index].last_start + limit + 2 * SECOND)
        find(checker, "run beyond its time limit", "%s", job->name);
}

static void rested(struct observer *self)
{
    struct checker *checker = (struct checker *)self;
    struct cluster_model model = model_of(checker, false);
    for (int index = 0; index < checker->world->job_count; index++) {
        const struct world_job *job = &checker->world->jobs[index];
        struct dossier *dossier = &checker->dossiers[index];
        if (dossier->touched && !checker->cluster->faults.dice &&
            !model_is_whole_or_absent(&model, job))
            find(checker, "partial gang", "%s", job->name);
        dossier->touched = false;
        const int *seated = model.members[index].seated.pods;
        note_removals(checker, job, seated[0] + seated[1] == 0);
        if (seated[0] + seated[1] > 0)
            check_time_limit(checker, job);

        if (dossier->owed_since && dossier->owed_amid != count_surprises(checker))
            dossier->owed_since = 0;
        if (dossier->owed_since &&
            checker->cluster->now >
                MAX(dossier->owed_since, checker->last_eviction) + WORLD_LONGEST_GRACE)
            find(checker, "no start after an eviction", "%s still waits", job->name);
    }
}

/* Plans. */

static const struct world_job *job_of(const struct checker *checker, const struct job *job)
{
    return job_called(checker->world, job->name);
}

static void owe(struct checker *checker, const struct decision *decision)
{
    struct dossier *dossier = &checker->dossiers[job_of(checker, decision->job)->index];
    dossier->owed_since = checker->cluster->now;
    dossier->owed_amid = count_surprises(checker);
}

/* Within one plan, held room may pass through a waiting job that keeps none of it. */
static bool may_inherit(const struct checker *checker, const struct world_job *preemptor,
                        const struct world_job *loser)
{
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods) {
        const struct world_job *third = waits(*pod) ? part_of(checker, *pod)->job : NULL;
        if (third && job_may_evict(third, loser) && job_may_evict(preemptor, third))
            return true;
    }
    return job_may_evict(preemptor, loser);
}

/* Held room yields to a job that could evict its holder, and then it is that job which must start.
 */
static void pass_on_debt(struct checker *checker, const struct plan *plan,
                         const struct world_job *loser)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct world_job *preemptor = job_of(checker, decision->job);
        bool holds_anew = decision->renominate && decision->nominations.count > 0;
        if (!may_inherit(checker, preemptor, loser) || !(holds_anew || decision->binds.count > 0))
            continue;
        checker->dossiers[loser->index].owed_since = 0;
        if (holds_anew)
            owe(checker, decision);
    }
}

/* The scheduler cannot foresee that a provisioned volume will reach only one zone. */
static bool outruns_its_volume(const struct checker *checker, const struct decision *decision)
{
    unsigned zones = 0;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        zones |= 1U << checker->world->nodes[node_called(bind->node->name)].zone;
    return job_of(checker, decision->job)->binding == BINDING_PROVISIONED &&
           __builtin_popcount(zones) > 1;
}

static char *describe_plan(const struct plan *plan)
{
    GString *text = g_string_new("in the plan");
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        FOR_EACH_IN_VECTOR (victim, decision->victims)
            g_string_append_printf(text, " -%s", victim->task->name);
        FOR_EACH_IN_VECTOR (hold, decision->nominations)
            g_string_append_printf(text, " %s?%s", hold->task->name, hold->node->name);
        FOR_EACH_IN_VECTOR (bind, decision->binds)
            g_string_append_printf(text, " %s:%s", bind->task->name, bind->node->name);
        if (decision->yields)
            g_string_append_printf(text, " (%s yields)", decision->job->name);
        if (decision->reservation != decision->job->wait->reservation)
            g_string_append_printf(
                text, " (%s %s)", decision->job->name,
                reservation_is_held(decision->reservation) ? "reserves" : "has no reservation");
    }
    return g_string_free(text, false);
}

/* Nothing in a world fails a job but its time limit. Its clock starts before its first bind lands.
 */
static void note_stopped_jobs(struct checker *checker, const struct job_view *jobs)
{
    FOR_EACH_IN_SET (job, jobs->jobs) {
        if (!job->ours || !job->shut)
            continue;
        const struct world_job *spec = job_of(checker, job);
        struct dossier *dossier = &checker->dossiers[spec->index];
        millis limit = terms_time_limit(checker->world, spec);
        millis delay = checker->cluster->faults.dice ? MINUTE : 0;
        if (!limit || checker->cluster->now + delay < dossier->first_start + limit)
            find(checker, "stop before the time limit", "%s", spec->name);
        dossier->was_stopped = true;
        dossier->owed_since = 0;
    }
}

static void planned(struct observer *self, const struct snapshot *snapshot, const struct plan *plan)
{
    struct checker *checker = (struct checker *)self;
    note_stopped_jobs(checker, snapshot->jobs);
    g_autofree char *finding = plan_judge(checker->world, snapshot, plan);
    if (finding) {
        g_autofree char *moves = describe_plan(plan);
        find(checker, finding, "%s", moves);
    }
    if (checker->plans && plan->decisions.count > 0) {
        g_autofree char *moves = describe_plan(plan);
        g_string_append_printf(checker->plans, "%9.3f %s\n",
                               (double)(snapshot->now - CLUSTER_EPOCH) / SECOND, moves);
    }
    if (checker->cluster->faults.dice)
        return;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        const struct world_job *job = job_of(checker, decision->job);
        if (decision->renominate && decision->nominations.count == 0 &&
            checker->dossiers[job->index].owed_since)
            pass_on_debt(checker, plan, job);
        if (outruns_its_volume(checker, decision))
            checker->dossiers[job->index].owed_since = 0;
    }
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (decision->victims.count > 0 && decision->victims.items->job != decision->job)
            owe(checker, decision);
}

/* The end. */

static void check_job_at_rest(struct checker *checker, struct cluster_model *model,
                              const struct backlog *backlog, const struct world_job *job)
{
    struct crew waiting = {0};
    bool is_knowable = !checker->dossiers[job->index].was_stopped;
    FOR_EACH_IN_VECTOR (pod, checker->cluster->pods) {
        if (!belongs(checker, *pod, job))
            continue;
        /* A pod that succeeds and is deleted while the scheduler is down leaves no trace. */
        is_knowable &= !((*pod)->gone && (*pod)->task->phase == POD_SUCCEEDED);
        if (!waits(*pod))
            continue;
        waiting.pods[part_index(part_of(checker, *pod))]++;
        if (!(*pod)->task->reported || (*pod)->task->wait->reported_nomination)
            find(checker, "wrong status", "%s shows no reason, or held room", (*pod)->task->name);
    }
    /* A new process cannot tell a gang that lost a pod before it was whole from one that did later.
     */
    const struct dossier *dossier = &checker->dossiers[job->index];
    bool is_in_doubt = dossier->removals != count_removals(checker, job) &&
                       dossier->starts != checker->cluster->starts;
    if (!model_is_whole_or_absent(model, job) && !dossier->was_whole && !is_in_doubt)
        find(checker, "stranded gang", "%s", job->name);
    /* Of all the ways to choose a minimum from unequal pods, the scheduler tries only some. */
    is_knowable &= waiting.pods[0] == 0 || waiting.pods[1] == 0 ||
                   job->minimum == job->parts[0].count + job->parts[1].count;
    if (is_knowable && shares_surely_allow(model, job, waiting) &&
        model_can_grow(model, job, waiting))
        find(checker, "idle room", "%s would fit", job->name);
    const char *finding = is_knowable ? shares_judge_wait(model, backlog, job) : NULL;
    if (finding)
        find(checker, finding, "%s waits", job->name);
}

/* Under past use, queues take turns for ever, but a job that gets one must be left to work. */
static bool outlive_past_use(struct checker *checker)
{
    enum {
        HOURS = 3,
        MOST_LOSSES = 3
    };
    struct cluster *cluster = checker->cluster;
    int before[WORLD_MAX_JOBS];
    if (!cluster_run_for(cluster, 60 * MINUTE))
        return false;
    FOR_EACH_JOB (job, checker->world)
        before[job->index] = count_removals(checker, job);
    if (!cluster_run_for(cluster, HOURS * 60 * MINUTE))
        return false;
    FOR_EACH_JOB (job, checker->world)
        if (count_removals(checker, job) - before[job->index] >
            MOST_LOSSES * (job->parts[0].count + job->parts[1].count))
            find(checker, "churn", "%s keeps losing its pods", job->name);
    cluster->settings.usage_half_life = 0;
    cluster_restart(cluster);
    return true;
}

void checker_conclude(struct checker *checker, bool has_played)
{
    struct cluster *cluster = checker->cluster;
    cluster->faults = (struct faults){.dice = cluster->faults.dice};
    if (!has_played || (checker->world->has_past_use && !outlive_past_use(checker)) ||
        !world_come_to_rest(cluster))
        find(checker, "no rest", "%zu writes so far", cluster->journal.count);
    if (checker->finding)
        return;

    struct cache_figures figures = {0};
    cache_figures(cluster->cache, &figures);
    if (figures.assumed_pods > 0)
        find(checker, "leaked pending usage", "%zu are left", figures.assumed_pods);
    arena_clear(&figures.arena);
    struct cluster_model model = model_of(checker, true);
    find_volumes(checker, &model);
    find_numa_room(checker, &model);
    SHARED_AUTO const struct job_view *jobs = cache_jobs(cluster->cache);
    g_autofree struct belief *belief = g_new(struct belief, 1);
    belief_read(belief, checker->world, jobs, NULL);
    FOR_EACH_JOB (job, checker->world) {
        model.members[job->index].waits = belief->model.members[job->index].waits;
        model.members[job->index].reserved = belief->model.members[job->index].reserved;
        model.members[job->index].reserved_nodes = belief->model.members[job->index].reserved_nodes;
    }
    for (int index = 0; index < checker->world->job_count; index++)
        check_job_at_rest(checker, &model, &belief->backlog, &checker->world->jobs[index]);
}

struct checker *checker_new(struct cluster *cluster, struct world *world)
{
    struct checker *checker = g_new(struct checker, 1);
    *checker = (struct checker){
        .observer = {served, planned, rested},
        .cluster = cluster,
        .world = world,
    };
    for (int index = 0; index < world->job_count; index++)
        checker->dossiers[index].starts = 1;
    cluster->observer = &checker->observer;
    return checker;
}

void checker_free(struct checker *checker)
{
    checker->cluster->observer = NULL;
    g_free(checker->finding);
    g_free(checker->scene);
    g_free(checker);
}

/* Reads snapshots and plans as plain data. */
#include "support/plans.h"
#include "support/terms.h"

const struct world_job *job_called(const struct world *world, const char *name)
{
    return &world->jobs[g_ascii_strtoull(name + 1, NULL, 10)];
}

const struct part *part_called(const struct world *world, const char *name)
{
    return &job_called(world, name)->parts[name[1 + strspn(name + 1, "0123456789")] - 'a'];
}

int node_called(const char *name)
{
    return (int)g_ascii_strtoull(name + 1, NULL, 10);
}

bool job_may_evict(const struct world_job *preemptor, const struct world_job *loser)
{
    return !preemptor->never_preempts &&
           (preemptor->queue != loser->queue || preemptor->priority > loser->priority);
}

static void seat(struct cluster_model *model, const struct task *task, const char *node, int sign)
{
    model_seat(model, part_called(model->world, task->name), node_called(node), sign);
}

static struct crew crew_of(const struct world *world, struct task_set tasks)
{
    struct crew crew = {0};
    FOR_EACH_IN_SET (task, tasks)
        crew.pods[part_index(part_called(world, task->name))]++;
    return crew;
}

static void read_reservation(struct cluster_model *model, const struct job *job,
                             const struct reservation *reservation)
{
    if (!reservation || !(reservation->nodes || reservation->queue))
        return;
    int index = job_called(model->world, job->name)->index;
    model->members[index].reserved = crew_of(model->world, job->tasks[TASK_PENDING]);
    FOR_EACH (node, reservation->nodes)
        model->members[index].reserved_nodes |= 1U << node_called(*node);
}

static void read_job(struct belief *belief, const struct job *job)
{
    struct cluster_model *model = &belief->model;
    const struct world_job *spec = job_called(model->world, job->name);
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
        seat(model, task, task->node, 1);
    FOR_EACH (success, job->history->successes)
        model->members[spec->index].succeeded.pods[!success->role] += (int)success->count;
    if (spec->has_min_resources && job->state == JOB_RUNNING && job->run->hold_until)
        model_keep_min_resources(model, spec);
    read_reservation(model, job, job->wait->reservation);

    struct crew waiting = crew_of(model->world, job->tasks[TASK_PENDING]);
    belief->backlog.possible[spec->index] = waiting;
    model->members[spec->index].waits = waiting.pods[0] + waiting.pods[1] > 0;
    struct cluster_model empty = {.world = model->world};
    struct crew all = {{spec->parts[0].count, spec->parts[1].count}};
    if (!job->wait->backoff_until && job->kind != JOB_LONE && !job_is_broken(job) &&
        !spec->has_min_resources && !job_is_finished(job) &&
        !terms_limit_user(model->world, spec) && (job->group || job->kind != JOB_GROUP) &&
        job->history->succeeded == 0 && spec->parts[1].count == 0 &&
        waiting.pods[0] + model_member_count(model, spec) >= spec->minimum &&
        model_can_grow(&empty, spec, all))
        belief->backlog.certain[spec->index] = waiting;
}

void belief_read(struct belief *belief, const struct world *world, const struct job_view *jobs,
                 const struct plan *plan)
{
    *belief = (struct belief){.model.world = world};
    FOR_EACH_IN_SET (job, jobs->jobs)
        if (job->ours)
            read_job(belief, job);
    for (size_t i = 0; plan && i < plan->decisions.count; i++) {
        const struct decision *decision = &plan->decisions.items[i];
        if (decision->reservation != decision->job->wait->reservation)
            read_reservation(&belief->model, decision->job, decision->reservation);
    }
}

struct hearing {
    const struct world *world;
    const struct snapshot *snapshot;
    const struct plan *plan;
    struct belief before;
    struct cluster_model fullest; /* these two are as in struct reclaiming */
    struct cluster_model emptiest;
    struct cluster_model after; /* once the plan is carried out and every pipelined pod is bound */
};

static const struct decision *decision_on(const struct plan *plan, const struct job *job)
{
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        if (decision->job == job)
            return decision;
    return NULL;
}

static bool is_bound_by(const struct decision *decision, const struct task *task)
{
    for (size_t i = 0; decision && i < decision->binds.count; i++)
        if (decision->binds.items[i].task == task)
            return true;
    return false;
}

static void follow_job(struct hearing *hearing, const struct job *job)
{
    const struct decision *decision = decision_on(hearing->plan, job);
    bool is_renominated = decision && decision->renominate;
    FOR_EACH_IN_SET (task, job->tasks[TASK_PENDING]) {
        if (task->wait->nomination)
            seat(&hearing->fullest, task, task->wait->nomination, 1);
        if (task->wait->nomination && !is_renominated && !is_bound_by(decision, task))
            seat(&hearing->after, task, task->wait->nomination, 1);
    }
    FOR_EACH_IN_SET (lost, job->history->lost) {
        const struct part *part = part_called(hearing->world, lost->name);
        model_occupy(&hearing->fullest, part, node_called(lost->wait->nomination), 1);
        model_occupy(&hearing->after, part, node_called(lost->wait->nomination), 1);
    }
    const struct world_job *spec = job_called(hearing->world, job->name);
    bool gains = decision && decision->binds.count + decision->nominations.count > 0;
    if (spec->has_min_resources && (gains || job->usage->nominated_count > 0)) {
        model_keep_min_resources(&hearing->fullest, spec);
        model_keep_min_resources(&hearing->after, spec);
    }
    if (!decision)
        return;
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        seat(&hearing->after, victim->task, victim->task->node, -1);
        seat(&hearing->emptiest, victim->task, victim->task->node, -1);
    }
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        seat(&hearing->after, bind->task, bind->node->name, 1);
        seat(&hearing->fullest, bind->task, bind->node->name, 1);
    }
    FOR_EACH_IN_VECTOR (hold, decision->nominations)
        if (is_renominated) {
            seat(&hearing->after, hold->task, hold->node->name, 1);
            if (hold->task->wait->nomination != hold->node->name)
                seat(&hearing->fullest, hold->task, hold->node->name, 1);
        }
}

/* A leader and a worker cannot stand in for each other, so a job that stays keeps one of each. */
static bool may_stay(const struct cluster_model *model, const struct job *job)
{
    const struct world_job *spec = job_called(model->world, job->name);
    struct crew before = crew_of(model->world, job->tasks[TASK_ACTIVE]);
    for (int part = 0; part < 2; part++)
        if (before.pods[part] > 0 && model->members[spec->index].seated.pods[part] == 0)
            return false;
    return model_is_whole(model, spec);
}

/* Whether the preemptor could have its held pods seated, anywhere, with that victim left in peace:
 * by itself if its job can do with that, and otherwise with the job's other victims. */
static bool could_be_spared(struct cluster_model model, const struct decision *decision,
                            const struct victim *victim)
{
    const struct world *world = model.world;
    struct crew held = {0};
    FOR_EACH_IN_VECTOR (hold, decision->nominations) {
        held.pods[part_index(part_called(world, hold->task->name))]++;
        seat(&model, hold->task, hold->node->name, -1);
        if (hold == decision->nominations.items)
            model.members[job_called(world, decision->job->name)->index]
                .volume_zones[world->nodes[node_called(hold->node->name)].zone] = true;
    }
    bool is_alone = may_stay(&model, victim->job);
    FOR_EACH_IN_VECTOR (other, decision->victims) {
        if (is_alone ? other != victim : other->job != victim->job)
            continue;
        const struct part *part = part_called(world, other->task->name);
        int node = node_called(other->task->node);
        if (model_objection(&model, part, node) || !model_is_surely_aligned(&model, part, node))
            return false;
        model_seat(&model, part, node, 1);
    }
    const struct world_job *preemptor = job_called(world, decision->job->name);
    /* A broken gang is never whole, but may stay as it was. */
    const int *seated = model.members[job_called(world, victim->job->name)->index].seated.pods;
    bool is_untouched =
        (size_t)seated[0] + (size_t)seated[1] == SET_SIZE(victim->job->tasks[TASK_ACTIVE]);
    /* Its own queue's victim may have gone to make way under another's guarantee. */
    return (is_untouched || may_stay(&model, victim->job)) &&
           shares_surely_allow(&model, preemptor, held) && model_can_seat(&model, preemptor, held);
}

/* Whether pods or held room of another queue may have gone to the job. To earn that, it may have to
 * preempt until its own queue is within its share, whether or not it needs the room. */
static bool may_have_reclaimed(const struct plan *plan, const struct decision *decision)
{
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        if (victim->job->queue != decision->job->queue)
            return true;
    FOR_EACH_IN_VECTOR (other, plan->decisions)
        if (other->yields && other->renominate && other->job->queue != decision->job->queue)
            return true;
    return false;
}

static const char *judge_release(const struct hearing *hearing, const struct victim *victim)
{
    const struct world_job *loser = job_called(hearing->world, victim->job->name);
    const int *left = hearing->after.members[loser->index].seated.pods;
    millis oldest = NEVER;
    FOR_EACH_IN_SET (task, victim->job->tasks[TASK_PENDING])
        oldest = MIN(oldest, task->created);
    if (loser->unevictable || model_is_whole(&hearing->before.model, loser))
        return "forbidden release";
    if (oldest > hearing->snapshot->now - hearing->world->degraded_timeout)
        return "early release";
    return left[0] + left[1] > 0 ? "partial release" : NULL;
}

static const char *judge_victim(const struct hearing *hearing, const struct decision *decision,
                                const struct victim *victim)
{
    const struct world *world = hearing->world;
    const struct world_job *preemptor = job_called(world, decision->job->name);
    const struct world_job *loser = job_called(world, victim->job->name);
    if (victim->cause == CAUSE_RELEASE)
        return judge_release(hearing, victim)
                   ?: could_be_spared(hearing->after, decision, victim) ? "needless release"
                                                                        : NULL;
    bool is_preempted = preemptor->queue == loser->queue && victim->cause != CAUSE_OVERRUN;
    if (loser->unevictable || (is_preempted && loser->opts_out) ||
        (victim->cause != CAUSE_OVERRUN && !job_may_evict(preemptor, loser)))
        return "forbidden eviction";
    for (int queue = loser->queue; queue != NOT_GIVEN; queue = world->queues[queue].parent)
        if (victim->job->run->started + world->queues[queue].min_runtime > hearing->snapshot->now)
            return "eviction within minRuntime";
    const struct task *oldest = SET_FIRST(decision->job->tasks[TASK_PENDING]);
    FOR_EACH_IN_SET (task, decision->job->tasks[TASK_PENDING])
        oldest = task->created < oldest->created ? task : oldest;
    if (victim->overrides_pdb && victim->cause != CAUSE_OVERRUN &&
        (is_preempted || oldest->created + world->reclaim_grace > hearing->snapshot->now))
        return "budget overridden too soon";
    const int *left = hearing->after.members[loser->index].seated.pods;
    if (left[0] + left[1] > 0 && victim->cause != CAUSE_OVERRUN &&
        !may_stay(&hearing->after, victim->job))
        return "eviction of a pod that none can stand in for";
    bool has_shed = is_preempted && may_have_reclaimed(hearing->plan, decision);
    return !has_shed && could_be_spared(hearing->after, decision, victim)
               ? "victim that could be spared"
               : NULL;
}

static const char *judge_reclaim(const struct hearing *hearing, const struct decision *decision,
                                 int victim_queue)
{
    const struct world *world = hearing->world;
    struct cluster_model lost = {.world = world};
    struct reclaiming reclaiming = {.before = &hearing->before.model,
                                    .backlog = &hearing->before.backlog,
                                    .fullest = &hearing->fullest,
                                    .emptiest = &hearing->emptiest,
                                    .lost = &lost,
                                    .preemptor = job_called(world, decision->job->name),
                                    .victim_queue = victim_queue};
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        if (victim->cause != CAUSE_OVERRUN && victim->cause != CAUSE_RELEASE &&
            job_called(world, victim->job->name)->queue == victim_queue)
            seat(&lost, victim->task, victim->task->node, 1);
    reclaiming.gained = hearing->before.backlog.possible[reclaiming.preemptor->index];
    bool has_lost =
        victim_queue != reclaiming.preemptor->queue && lost.in_queue[victim_queue][GOOD_SLOT] > 0;
    return has_lost ? shares_judge_reclaim(&reclaiming) : NULL;
}

static char *judge_decision(const struct hearing *hearing, const struct decision *decision)
{
    const struct world_job *preemptor = job_called(hearing->world, decision->job->name);
    if (decision->victims.items->job == decision->job)
        return g_strdup(judge_release(hearing, decision->victims.items));
    if (decision->nominations.count == 0 || !model_is_whole(&hearing->after, preemptor))
        return g_strdup_printf("eviction without a start: no room is held for %s", preemptor->name);
    FOR_EACH_IN_VECTOR (victim, decision->victims) {
        const char *finding = judge_victim(hearing, decision, victim);
        if (finding)
            return g_strdup_printf("%s: %s for %s", finding, victim->task->name, preemptor->name);
    }
    for (int victim_queue = 0; victim_queue < hearing->world->queue_count; victim_queue++) {
        const char *finding = judge_reclaim(hearing, decision, victim_queue);
        if (finding)
            return g_strdup_printf("%s: from q%d for %s", finding, victim_queue, preemptor->name);
    }
    return NULL;
}

static void occupy_with_leaving(const struct hearing *hearing, struct cluster_model *model)
{
    FOR_EACH_IN_SET (job, hearing->snapshot->jobs->jobs)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (job->ours && task->node)
                model_occupy(model, part_called(hearing->world, task->name),
                             node_called(task->node), 1);
}

/* As in Kubernetes, a victim counts until it is terminating. */
static bool keeps_spread(const struct hearing *hearing, const struct decision *decision)
{
    struct cluster_model model = hearing->before.model;
    FOR_EACH_IN_SET (task, decision->job->tasks[TASK_LEAVING])
        if (task->node && !task->life->deletion_began)
            seat(&model, task, task->node, 1);
    int added[WORLD_ZONES] = {0};
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        seat(&model, bind->task, bind->node->name, 1);
        added[hearing->world->nodes[node_called(bind->node->name)].zone]++;
    }
    return model_is_spread(&model, job_called(hearing->world, decision->job->name), added, 0);
}

/* Whether a new gang of like pods spans pools, though one would hold it beside all that the plan
 * gives to others. Room that was held for it was chosen earlier, and between the turns of elastic
 * pods, other jobs may fill the pool. */
static bool is_scattered(const struct hearing *hearing, const struct decision *decision)
{
    const struct world *world = hearing->world;
    const struct world_job *job = job_called(world, decision->job->name);
    unsigned pools = 0;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        pools |= 1U << world->nodes[node_called(bind->node->name)].pool;
    if (__builtin_popcount(pools) < 2 || job->parts[1].count > 0 ||
        decision->job->usage->nominated_count > 0 || decision->job->wait->reservation ||
        model_member_count(&hearing->before.model, job) > 0)
        return false;
    FOR_EACH_IN_VECTOR (other, hearing->plan->decisions)
        if (other != decision && other->binds.count + other->nominations.count > 0 &&
            (int)decision->binds.count > job->minimum)
            return false;
    struct cluster_model model = hearing->fullest;
    model_unseat_all(&model, job);
    occupy_with_leaving(hearing, &model);
    struct crew crew = {{(int)decision->binds.count, 0}};
    for (int pool = 0; pool < WORLD_POOLS; pool++) {
        model.closed_pools = ~(1U << pool);
        if (shares_surely_allow(&model, job, crew) && model_can_seat(&model, job, crew))
            return true;
    }
    return false;
}

static char *judge_binds(const struct hearing *hearing, const struct decision *decision)
{
    if (decision->binds.count == 0)
        return NULL;
    struct cluster_model model = hearing->emptiest;
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        const char *finding = shares_judge_start(
            &model, part_called(hearing->world, bind->task->name), node_called(bind->node->name));
        if (finding)
            return g_strdup_printf("%s: %s", finding, bind->task->name);
        seat(&model, bind->task, bind->node->name, 1);
    }
    const struct world_job *job = job_called(hearing->world, decision->job->name);
    if (is_scattered(hearing, decision))
        return g_strdup_printf("like members in several pools: %s", job->name);
    if (!keeps_spread(hearing, decision))
        return g_strdup_printf("broken spread: %s", job->name);
    return model_is_whole(&model, job) ? NULL
                                       : g_strdup_printf("start below the minimum: %s", job->name);
}

/* Binds land in any order, so affinity is judged in the plan: some order must satisfy every pod. */
static char *judge_affinity(const struct hearing *hearing)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(const struct placement *) left = {0};
    FOR_EACH_IN_VECTOR (decision, hearing->plan->decisions)
        FOR_EACH_IN_VECTOR (bind, decision->binds)
            PUSH(&arena, left, bind);
    struct cluster_model model = hearing->before.model;
    occupy_with_leaving(hearing, &model);
    for (size_t at = 0; at < left.count;) {
        const struct placement *bind = left.items[at++];
        if (!model_has_affinity(&model, job_called(hearing->world, bind->task->name),
                                node_called(bind->node->name)))
            continue;
        seat(&model, bind->task, bind->node->name, 1);
        left.items[at - 1] = left.items[--left.count];
        at = 0;
    }
    return left.count > 0 ? g_strdup_printf("broken affinity: %s", left.items[0]->task->name)
                          : NULL;
}

char *plan_judge(const struct world *world, const struct snapshot *snapshot,
                 const struct plan *plan)
{
    bool has_preemptor = false;
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        has_preemptor |= decision->victims.count + decision->binds.count > 0;
    if (!has_preemptor)
        return NULL;
    g_autofree struct hearing *hearing = g_new(struct hearing, 1);
    *hearing = (struct hearing){.world = world, .snapshot = snapshot, .plan = plan};
    belief_read(&hearing->before, world, snapshot->jobs, plan);
    hearing->fullest = hearing->emptiest = hearing->after = hearing->before.model;
    FOR_EACH_IN_SET (job, snapshot->jobs->jobs)
        if (job->ours)
            follow_job(hearing, job);
    char *finding = world->has_pod_rules ? judge_affinity(hearing) : NULL;
    FOR_EACH_IN_VECTOR (decision, plan->decisions) {
        finding = finding ?: judge_binds(hearing, decision);
        if (decision->victims.count > 0)
            finding = finding ?: judge_decision(hearing, decision);
    }
    return finding;
}

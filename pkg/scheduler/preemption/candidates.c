/* Lists the gangs and pods that a request may take from, cheapest first. */
#include "framework/queue_info.h"
#include "framework/shares.h"
#include "framework/timeline.h"
#include "scheduler/preemption/victims.h"

/* What a pod is taken to lose by a restart, however young it is. */
#define START_UP_TIME MINUTE

enum grade {
    GRADE_PIPELINED,
    GRADE_DEGRADED,
    GRADE_SOUND,
    GRADE_OPTED_OUT,
};

static struct cost cost_of(const struct session *session, const struct task_info *member)
{
    const struct job *job = member->gang->job;
    if (member->status == STATUS_PIPELINED)
        return (struct cost){.level = GRADE_PIPELINED, .work = 1};
    enum grade grade = job_opts_out(job, member->task) ? GRADE_OPTED_OUT : GRADE_SOUND;
    if (job_is_broken(job) || member->gang->is_lingering || member_is_in_broken_part(member))
        grade = GRADE_DEGRADED;
    millis age =
        MAX(session_now(session) - (member->task->life->started ?: session_now(session)), 0) +
        START_UP_TIME;
    return (struct cost){
        .level = grade, .work = (total)member->shape_info->size * (age / SECOND), .pods = 1};
}

/* The highest priority that the request may take from in that queue. */
static int64_t reach_by_priority(const struct request *request, const struct queue_info *queue)
{
    if (queue != request->gang->queue)
        return INT64_MAX;
    return (int64_t)request->gang->job->priority - !SESSION_HAS_HOOK(request->session, rebalances);
}

bool search_may_preempt(const struct request *request, const struct queue_victims *queues)
{
    const struct queue_info *queue = request->gang->queue;
    int64_t lowest = queue_lowest_priority(queue);
    if (queues[queue->index].pipelined.count > 0)
        lowest = MIN(lowest, queues[queue->index].lowest_pipelined);
    return lowest <= reach_by_priority(request, queue);
}

static int64_t reach_in(const struct victim_search *search, const struct queue_info *queue)
{
    return search->is_move ? INT64_MAX : reach_by_priority(search->request, queue);
}

static void find_victim_queues(struct victim_search *search, bool may_shed)
{
    struct request *request = search->request;
    struct session *session = request->session;
    search->share = *request_share(request);
    /* Any pod under a limit frees it, wherever it runs. */
    struct shortage shortage = limits_check(session, request->gang, request->amounts, VIEW_FUTURE);
    if (shortage.exists && !shortage.pool)
        search->share.nodes = ARENA_NEW(session_arena(session), const struct node_set *,
                                        session_column_count(session));
    struct obstacle general = share_may_reclaim(session, &search->share, NULL);
    bool stops_all = general.code && !(may_shed && general.code == REASON_ABOVE_DESERVED);
    FOR_EACH_IN_VECTOR (entry, session_queues(session)) {
        struct queue_info *victim_queue = *entry;
        if (!queue_may_have_victims(session, victim_queue) || victim_queue == request->gang->queue)
            continue;
        if (stops_all) {
            search_is_clear(search, general);
            return;
        }
        struct obstacle obstacle = share_may_reclaim(session, &search->share, victim_queue);
        if (may_shed && obstacle.code == REASON_ABOVE_DESERVED &&
            !queue_shield(victim_queue, search->share.queue))
            obstacle.code = REASON_NONE;
        if (search_is_clear(search, obstacle))
            PUSH(session_arena(session), search->victim_queues, victim_queue);
    }
}

bool search_begin(struct victim_search *search, unsigned actions)
{
    struct request *request = search->request;
    struct session *session = request->session;
    search->victim_queues.count = 0;
    if ((actions & ACTION_RECLAIM) && SESSION_HAS_HOOK(session, may_reclaim))
        find_victim_queues(search, actions & ACTION_PREEMPT);
    if ((actions & ACTION_PREEMPT) && search_may_preempt(request, search->queues))
        PUSH(session_arena(session), search->victim_queues, request->gang->queue);
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        const struct job_info *gang = request->gang;
        total goal = search->pods_goal[column] = gang->allocated[column] + request->amounts[column];
        search->goal[column] = MAX(goal, gang->min_resources ? gang->min_resources[column] : 0);
    }
    return search->victim_queues.count > 0;
}

bool search_begin_moving(struct victim_search *search)
{
    struct session *session = search->request->session;
    search_begin(search, 0);
    search->immovable.count = 0;
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        if (queue_is_movable(*queue) && queue_may_have_victims(session, *queue))
            PUSH(session_arena(session), search->victim_queues, *queue);
    return search->victim_queues.count > 0;
}

/* Nobody would start a bare pod again, or a job that an eviction fails. */
static bool would_restart(const struct session *session, const struct job *job)
{
    const struct task *task = job_representative(job);
    const struct owner_info *info = owner_of(session_snapshot(session)->owners, task);
    if ((task->ties->workload && task->ties->workload->fragility) ||
        (info && info->owner && info->owner->fails_if_evicted))
        return false;
    return job->kind != JOB_LONE || task->membership->controller;
}
static bool is_movable(const struct victim_search *search, const struct job_info *gang)
{
    const struct job *job = gang->job;
    FOR_EACH_IN_VECTOR (known, search->immovable)
        if (*known == gang)
            return false;
    return job->state == JOB_RUNNING && !job->history->grant->moved && !job_is_broken(job) &&
           !gang->has_lost && gang->pipelined_count == 0 &&
           would_restart(search->request->session, job);
}

static enum cause cause_in(const struct victim_search *search, const struct queue_info *queue)
{
    if (search->is_move)
        return CAUSE_MOVE;
    return queue == search->request->gang->queue ? CAUSE_PREEMPT : CAUSE_RECLAIM;
}

static bool is_in_the_way(const struct victim_search *search, const struct task *task)
{
    const struct session *session = search->request->session;
    uint32_t node = node_table_find(session_nodes(session), task->node);
    FOR_EACH (amount, node == NOWHERE ? NULL : task->shape->request) {
        uint32_t column = node_table_column(session_nodes(session), amount->name);
        if (column != NOWHERE && !session_column(session, column)->is_slots &&
            search->share.amounts[column] > 0 && node_set_has(search->share.nodes[column], node))
            return true;
    }
    return false;
}

/* Users are told only of what keeps a job from reclaiming room that it could use. */
static void note_protection(struct victim_search *search, const struct eviction_case *eviction,
                            struct obstacle obstacle)
{
    if (obstacle.until)
        session_wake_at(search->request->session, obstacle.until);
    const struct task *task = eviction->task ?: SET_FIRST(eviction->job->tasks[TASK_ACTIVE]);
    if (eviction->request && obstacle.code > search->obstacle.code && task && task->node &&
        is_in_the_way(search, task))
        search->obstacle = obstacle;
}

/* `member` may be NULL, to ask about the whole job. */
static struct obstacle protection_of(struct victim_search *search, const struct queue_info *queue,
                                     const struct job *job, const struct task_info *member)
{
    struct session *session = search->request->session;
    enum cause cause = cause_in(search, queue);
    const struct eviction_case eviction = {cause,
                                           cause == CAUSE_RECLAIM ? &search->share : NULL,
                                           queue,
                                           job,
                                           member ? member->task : NULL,
                                           session_now(session)};
    struct obstacle obstacle = session_evictable(session, &eviction);
    /* A reservation's owner counts on all that comes free on its nodes, so no other job may evict
     * there. */
    if (!obstacle.code && member && timeline_reserves(session, member->node))
        obstacle = (struct obstacle){REASON_VICTIM_ON_RESERVED_NODE, .job = job};
    if (obstacle.code)
        note_protection(search, &eviction, obstacle);
    return obstacle;
}

static struct candidate *enrol(struct victim_search *search, struct victim_job *victim_job,
                               struct task_info *member, enum task_status status)
{
    struct candidate *candidate = &victim_job->candidates.items[victim_job->candidates.count++];
    *candidate = (struct candidate){member, victim_job, status, member->node,
                                    .cost = cost_of(search->request->session, member)};
    cost_add(&victim_job->cost, candidate->cost);
    for (const struct job_part *part = member->part; victim_job->by_part && part && part->parent;
         part = part->parent)
        PUSH(&search->arena, victim_job->by_part[part->index], candidate);
    return candidate;
}

static void add_candidate(struct victim_search *search, struct victim_job *victim_job,
                          struct task_info *member)
{
    if (member->status != STATUS_BOUND && (member->status != STATUS_PIPELINED || search->is_move))
        return;
    const struct job_info *gang = member->gang;
    struct obstacle protection = protection_of(search, gang->queue, gang->job, member);
    if (gang->job->priority > reach_in(search, gang->queue))
        protection = (struct obstacle){REASON_VICTIM_NOT_PREEMPTIBLE, .job = gang->job};
    if (protection.code) {
        obstacle_note(&victim_job->protection, protection);
        return;
    }
    struct candidate *candidate = enrol(search, victim_job, member, member->status);
    victim_job->size += member->shape_info->size;
    victim_job->has_pdb |= member->pdb_info != NULL;
    if (member->node != NOWHERE)
        PUSH(&search->arena, search->candidates, candidate);
}

static struct victim_job *victim_job_new(struct victim_search *search, struct arena *arena,
                                         struct job_info *gang, size_t most_candidates)
{
    const struct job_info *preemptor = search->request->gang;
    bool is_neighbour = gang->queue == preemptor->queue;
    struct victim_job *victim_job = ARENA_NEW(arena, struct victim_job, 1);
    *victim_job = (struct victim_job){
        .index = (uint32_t)search->victim_jobs.count,
        .gang = gang,
        .cause = cause_in(search, gang->queue),
        .candidates.items = ARENA_NEW(arena, struct candidate, most_candidates),
        .by_part = gang->parts
                       ? ARENA_NEW(&search->arena, struct candidate_list, gang->parts->list.count)
                       : NULL,
        .is_equal =
            !search->is_move && is_neighbour && gang->job->priority == preemptor->job->priority,
    };
    PUSH(&search->arena, search->victim_jobs, victim_job);
    return victim_job;
}

/* Beyond its retries, a Job can only lose all its pods at once. */
static void add_siblings(struct victim_search *search, struct task_info *first)
{
    struct session *session = search->request->session;
    if (!siblings_visit(session, first))
        return;
    struct job_list siblings = member_siblings(session, &search->arena, first);
    struct victim_job *victim_job =
        victim_job_new(search, &search->arena, first->gang, siblings.count);
    victim_job->spans_jobs = true;
    victim_job->by_part = NULL;
    for (size_t i = siblings.count; i-- > 0;)
        add_candidate(search, victim_job, siblings.items[i]->active.items);
}

/* A line of jobs that preempt in turn meets the same victims again and again. What protects a pod
 * from preemption does not depend on who asks, so a plain gang's victim job is kept for the pass.
 * Returns its place, or NULL if it is not one to keep. */
static struct victim_job **place_to_keep(struct victim_search *search, const struct job_info *gang)
{
    if (cause_in(search, gang->queue) != CAUSE_PREEMPT || gang->parts || gang->is_lingering ||
        gang->lost.count > 0 || gang->pending.count > 0)
        return NULL;
    while (search->preemptible.count <= gang->index)
        PUSH(session_arena(search->request->session), search->preemptible, NULL);
    return &search->preemptible.items[gang->index];
}

static bool add_kept(struct victim_search *search, const struct job_info *gang)
{
    struct victim_job **place = gang ? place_to_keep(search, gang) : NULL;
    struct victim_job *kept = place ? *place : NULL;
    if (!kept || !victim_job_is_current(search, kept))
        return false;
    kept->index = (uint32_t)search->victim_jobs.count;
    PUSH(&search->arena, search->victim_jobs, kept);
    FOR_EACH_IN_VECTOR (candidate, kept->candidates)
        if (candidate->node != NOWHERE)
            PUSH(&search->arena, search->candidates, candidate);
    return true;
}

static void add_victim_job(struct victim_search *search, struct job_info *gang)
{
    if (gang == search->request->gang || gang->has_gained || gang->present == 0 ||
        (search->is_move && !is_movable(search, gang)))
        return;
    gang_list_active(search->request->session, gang);
    if (gang->active.count == 1 && member_has_siblings(gang->active.items)) {
        add_siblings(search, gang->active.items);
        return;
    }
    struct victim_job **place = place_to_keep(search, gang);
    bool is_kept = place && !*place;
    struct arena *arena = is_kept ? session_arena(search->request->session) : &search->arena;
    struct victim_job *victim_job =
        victim_job_new(search, arena, gang, gang->present + gang->lost.count);
    if (is_kept)
        *place = victim_job;
    FOR_EACH_IN_VECTOR (member, gang->lost)
        add_candidate(search, victim_job, member);
    for (size_t i = gang->pipelined_count > 0 ? gang->pending.count : 0; i > 0; i--)
        add_candidate(search, victim_job, &gang->pending.items[i - 1]);
    FOR_EACH_IN_VECTOR (member, gang->active)
        add_candidate(search, victim_job, member);
}

static void gather_lingering(struct victim_search *search, struct queue_info *victim_queue)
{
    FOR_EACH_IN_SET (job, victim_queue->jobs->lingering)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (task_lingers(task))
                add_victim_job(search, job_info_of_lingering(search->request->session, victim_queue,
                                                             job, task));
}

/* True if it stopped at the limit. */
static bool gather_from(struct victim_search *search, struct queue_info *victim_queue, size_t limit)
{
    struct session *session = search->request->session;
    int64_t reach = reach_in(search, victim_queue);
    struct queue_victims *known = &search->queues[victim_queue->index];
    FOR_EACH_IN_VECTOR (pipelined,
                        known->lowest_pipelined <= reach ? known->pipelined : (struct job_list){0})
        if ((*pipelined)->job->priority <= reach)
            add_victim_job(search, *pipelined);
    if (cause_in(search, victim_queue) == CAUSE_RECLAIM)
        gather_lingering(search, victim_queue);

    size_t end = search->candidates.count + limit;
    struct set_cursor cursor;
    set_start_at(&cursor, victim_queue->jobs->running.root, known->spent);
    bool is_at_front = true;
    for (const struct job *job; (job = set_next(&cursor));) {
        const struct job_info *gang = job_info_find(session, job, NULL);
        is_at_front = is_at_front && gang && gang->present == 0;
        known->spent += is_at_front;
        if (is_at_front)
            continue;
        bool is_out_of_reach = job->priority > reach;
        if (is_out_of_reach && !job_is_degraded(job))
            return false;
        if (search->candidates.count >= end)
            return true;
        session_add_effort(session, 1);
        if (is_out_of_reach || add_kept(search, gang))
            continue;
        struct obstacle protection = protection_of(search, victim_queue, job, NULL);
        if (!protection.code)
            add_victim_job(search, job_info_of(session, victim_queue, job));
        else if (protection.holds_for_queue && search->obstacle.code >= protection.code)
            return false;
    }
    return false;
}

static int by_victim_order(const void *left, const void *right, void *session)
{
    const struct victim_job *a = *(const struct victim_job *const *)left;
    const struct victim_job *b = *(const struct victim_job *const *)right;
    return session_compare_victims(session, a->gang->job, b->gang->job)
               ?: COMPARE(a->index, b->index);
}

/* For the victim jobs of one queue, from `first` on. */
static void add_priority_costs(struct victim_search *search, size_t first)
{
    struct session *session = search->request->session;
    size_t count = search->victim_jobs.count - first;
    if (count == 0)
        return;
    struct victim_job **victim_jobs = search->victim_jobs.items + first;
    size_t sorted = 1;
    while (sorted < count &&
           by_victim_order(&victim_jobs[sorted - 1], &victim_jobs[sorted], session) < 0)
        sorted++;
    if (sorted < count)
        qsort_r(victim_jobs, count, sizeof *victim_jobs, by_victim_order, session);
    total priority_cost = 0;
    total work = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && session_compare_victims(session, victim_jobs[i - 1]->gang->job,
                                             victim_jobs[i]->gang->job)) {
            priority_cost += work + 1;
            work = 0;
        }
        work += victim_jobs[i]->cost.work;
        victim_jobs[i]->cost.priority_cost = priority_cost;
        FOR_EACH_IN_VECTOR (candidate, victim_jobs[i]->candidates)
            candidate->cost.priority_cost = priority_cost;
    }
}

static int cheapest_first(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    int order = cost_compare(a->marginal_cost, b->marginal_cost);
    return order ?: COMPARE(a->victim_job->index, b->victim_job->index) ?: COMPARE(a, b);
}

static void start_afresh(struct victim_search *search)
{
    arena_clear(&search->arena);
    search->victim_jobs = (typeof(search->victim_jobs)){0};
    search->candidates = (typeof(search->candidates)){0};
    search->taken = (typeof(search->taken)){0};
}

bool search_gather(struct victim_search *search, size_t limit)
{
    start_afresh(search);
    siblings_forget_visits(search->request->session);
    bool has_more = false;
    FOR_EACH_IN_VECTOR (victim_queue, search->victim_queues) {
        size_t first = search->victim_jobs.count;
        has_more |= gather_from(search, *victim_queue, limit / search->victim_queues.count + 1);
        add_priority_costs(search, first);
    }
    FOR_EACH_IN_VECTOR (candidate, search->candidates)
        (*candidate)->marginal_cost = candidate_marginal_cost(*candidate);
    SORT(search->candidates, cheapest_first);
    for (uint32_t order = 0; order < search->candidates.count; order++)
        search->candidates.items[order]->order = order;
    session_add_effort(search->request->session, (int64_t)search->candidates.count);
    return has_more;
}

void search_recall(struct victim_search *search)
{
    const struct job_info *preemptor = search->request->gang;
    g_autoptr(GHashTable) unlisted = g_hash_table_new(NULL, NULL);
    start_afresh(search);
    FOR_EACH_IN_VECTOR (victim, preemptor->victims)
        g_hash_table_add(unlisted, (gpointer)victim->task);
    FOR_EACH_IN_VECTOR (victim, preemptor->victims) {
        if (!g_hash_table_contains(unlisted, victim->task))
            continue;
        struct job_info *gang = job_info_find(search->request->session, victim->job, victim->task);
        struct victim_job *victim_job = victim_job_new(
            search, &search->arena, gang, MIN(gang->active.count, g_hash_table_size(unlisted)));
        victim_job->cause = victim->cause;
        FOR_EACH_IN_VECTOR (member, gang->active)
            if (g_hash_table_remove(unlisted, member->task))
                PUSH(&search->arena, search->taken,
                     enrol(search, victim_job, member, STATUS_BOUND));
    }
}

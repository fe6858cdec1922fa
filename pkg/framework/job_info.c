/* Turns the snapshot's jobs into gangs, as far as a session needs them. */
#include "framework/job_info.h"

#include "api/pdb.h"
#include "framework/feasibility.h"
#include "framework/fit.h"
#include "framework/internal.h"
#include "framework/limits.h"
#include "framework/queue_info.h"
#include "framework/queue_rules.h"
#include "framework/users.h"

static struct task_info task_info_new(struct session *session, struct job_info *gang,
                                      const struct task *task)
{
    return (struct task_info){
        .task = task,
        .gang = gang,
        .shape_info = shape_info_of(session, task->shape),
        .status = task->node ? STATUS_BOUND : STATUS_PENDING,
        .node = task->node ? node_table_find(session->nodes, task->node) : NOWHERE,
        .sub_job = sub_job_of(&gang->tree, task),
        .part = gang->parts ? parts_find(gang->parts, task) : NULL,
    };
}

static int by_task_order(const void *a, const void *b, void *session)
{
    return session_compare_tasks(session, ((const struct task_info *)a)->task,
                                 ((const struct task_info *)b)->task);
}

int session_compare_jobs(struct session *session, const struct job_info *a,
                         const struct job_info *b)
{
    int order = COMPARE(a->queue->index, b->queue->index);
    FOR_EACH_HOOK (plugin, session, job_order)
        order = order ?: plugin->hooks.job_order(&plugin->context, a, b);
    order = order ?: users_compare(session, a->user, b->user);
    return order ?: job_compare_seniority(a->job, b->job);
}

static int by_job_order(const void *a, const void *b, void *session)
{
    return session_compare_jobs(session, *(const struct job_info *const *)a,
                                *(const struct job_info *const *)b);
}

void gangs_sort(struct session *session, struct job_list gangs)
{
    if (gangs.count > 1)
        qsort_r(gangs.items, gangs.count, sizeof *gangs.items, by_job_order, session);
}

static void list_in_parts(struct session *session, struct task_info *member)
{
    for (const struct job_part *part = member->part; part; part = part->parent)
        PUSH(&session->arena, gang_part_info(member->gang, part)->members, member);
}

static void list_pending(struct session *session, struct job_info *gang)
{
    size_t count = job_count(gang->job, TASK_PENDING);
    gang->pending.items = ARENA_NEW(&session->arena, struct task_info, count);
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_PENDING])
        gang->pending.items[gang->pending.count++] = task_info_new(session, gang, task);
    RESERVE(&session->arena, gang->like_pending, 1);
    if (count > 1)
        qsort_r(gang->pending.items, count, sizeof(struct task_info), by_task_order, session);
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        struct shape_info *shape_info = member->shape_info;
        if (!shape_info->first || shape_info->first->gang != gang) {
            shape_info->first = member;
            member->kind = (uint32_t)gang->like_pending.count;
            PUSH(&session->arena, gang->like_pending, (struct like_pending){.first = member});
        }
        member->kind = shape_info->first->kind;
        gang->like_pending.items[member->kind].count++;
        gang->is_unevictable |= member->task->unevictable;
        list_in_parts(session, member);
    }
}

static struct job_info *job_info_new(struct session *session, struct queue_info *queue,
                                     const struct job *job)
{
    struct job_info *gang = ARENA_NEW(&session->arena, struct job_info, 1);
    *gang = (struct job_info){
        .index = (uint32_t)session->gangs.count,
        .job = job,
        .queue = queue,
        .user = user_info_of(session, queue, job->user),
        .present = job_count(job, TASK_ACTIVE),
        .allocated = session_new_amounts(session),
        .is_started = job->state == JOB_RUNNING && !job_is_broken(job),
        .is_admitted = job->admitted,
        .is_unevictable = job_is_unevictable(job),
        .reservation = KEEP(&session->arena, reservation_ended(job->wait->reservation)),
    };
    session_add_resources(session, gang->allocated, job->usage->allocated, 1);
    sub_jobs_init(&gang->tree, &session->arena, job);
    if (job->spec->sub_groups) {
        gang->parts = parts_new(&session->arena, job);
        gang->part_infos = ARENA_NEW(&session->arena, struct part_info, gang->parts->list.count);
    }
    return gang;
}

struct job_info *job_info_for_simulation(struct session *session, struct queue_info *queue,
                                         const struct job *job)
{
    struct job_info *gang = job_info_new(session, queue, job);
    list_pending(session, gang);
    return gang;
}

struct job_info *job_info_of(struct session *session, struct queue_info *queue,
                             const struct job *job)
{
    struct job_info *gang = g_hash_table_lookup(session->gangs_by_job, job);
    if (gang)
        return gang;
    gang = job_info_new(session, queue, job);
    if (job->state == JOB_QUEUED ? job->spec->min_resources != NULL : job->run->hold_until != 0)
        limits_set_min_resources(session, gang);
    g_hash_table_insert(session->gangs_by_job, (gpointer)job, gang);
    PUSH(&session->arena, session->gangs, gang);
    return gang;
}

static const struct reason *objection(const struct session *session, struct job_info *gang)
{
    const struct job *job = gang->job;
    if (job_lacks_group(job))
        return REASON(REASON_GROUP_NOT_FOUND, .job = job->name, .namespace = job->namespace);
    /* An operator may create its group before the pods that would have the priority. */
    if (job->overstates_priority && !job_awaits_pods(job))
        return REASON(REASON_SYSTEM_PRIORITY, .job = job->name, .name = job->spec->priority_class);
    const struct reason *reason =
        REF(job->spec->problem) ?: queue_refusal(session, gang->queue, job);
    SHARED_AUTO const struct reason *hold = queue_hold(gang->queue, job);
    gang->is_held = hold != NULL;
    if (!reason && !job_is_broken(job))
        reason = REF(hold);
    if (job_awaits_pods(job))
        return reason;
    FOR_EACH_HOOK (plugin, session, job_invalid)
        reason = reason ?: plugin->hooks.job_invalid(job);
    return reason ?: gang->parts ? parts_objection(gang->parts, job) : NULL;
}

static struct job_info *open_job(struct session *session, struct queue_info *queue,
                                 const struct job *job)
{
    struct job_info *gang = job_info_of(session, queue, job);
    gang->class = job_class_of(queue->jobs->classes, job);
    if (gang->class && job != SET_FIRST(gang->class->jobs))
        gang->leader = job_info_find(session, SET_FIRST(gang->class->jobs), NULL);
    gang_explain(session, gang, objection(session, gang));
    gang->is_valid = !gang->reason;
    if (gang->is_valid) {
        list_pending(session, gang);
        PUSH(&session->arena, queue->waiting, gang);
    }
    return gang;
}

static void open_waiting(struct session *session, struct queue_info *queue)
{
    FOR_EACH_IN_SET (job, session->renewals ? queue->jobs->active : queue->jobs->waiting) {
        struct job_info *gang = open_job(session, queue, job);
        if (gang->leader)
            PUSH(&session->arena, gang->leader->renewed, gang);
        if (!gang->is_valid || gang->leader)
            continue;
        uint32_t copies = gang_class_size(gang);
        FOR_EACH_IN_VECTOR (member, gang->pending)
            member->shape_info->pending += copies;
        gang_add_demand(session, gang, copies);
    }
}

static void open_followers(struct session *session)
{
    FOR_EACH_IN_VECTOR (job, session->renewals->followers) {
        struct job_info *gang = open_job(session, queue_info_of(session, *job), *job);
        PUSH(&session->arena, gang->leader->renewed, gang);
    }
}

struct job_info *gang_follower(struct session *session, const struct job_info *gang)
{
    const struct job *next =
        gang->class ? jobs_in_order_seek(gang->class->jobs, gang->job, true) : NULL;
    return next ? job_info_find(session, next, NULL) ?: open_job(session, gang->queue, next) : NULL;
}

static bool is_overdue(struct session *session, const struct job *job)
{
    millis timeout = session->policy->degraded_timeout;
    return timeout && job->waiting_since &&
           session_has_reached(session, MAX(job->waiting_since, job->run->broken_since) + timeout);
}

static void open_degraded(struct session *session, struct queue_info *queue)
{
    FOR_EACH_IN_SET (job, queue->jobs->running) {
        if (!job_is_degraded(job))
            break; /* those come first */
        if (!job->history->lost.root && !job->waiting_since)
            continue;
        struct job_info *gang = job_info_of(session, queue, job);
        gang->is_overdue = is_overdue(session, job);
        session->has_overdue |= gang->is_overdue;
        FOR_EACH_IN_SET (task, job->history->lost) {
            struct task_info member = task_info_new(session, gang, task);
            member.is_lost = true;
            PUSH(&session->arena, gang->lost, member);
        }
        PUSH(&session->arena, session->degraded, gang);
    }
}

/* The job has its minimum, and a replacement waits to make one of its other parts whole again. */
static void note_broken_part(struct session *session, struct job_info *gang)
{
    millis since = NEVER;
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (member->part->parent && member->part->counts[PARTS_RUNNING].all > 0 &&
            !part_is_ready(member->part, PARTS_RUNNING))
            since = MIN(since, job_waiting_since(gang->job, member->task));
    if (since == NEVER)
        return;
    millis timeout = session->policy->degraded_timeout;
    gang->is_overdue = timeout && session_has_reached(session, since + timeout);
    session->has_overdue |= gang->is_overdue;
    PUSH(&session->arena, session->degraded, gang);
}

/* A queue whose only job is being moved has no leaf for now. */
static void open_moving(struct session *session, const struct held_place *place)
{
    struct queue_info *home = queue_info_of(session, place->job);
    FOR_EACH_IN_VECTOR (queue, session->queues)
        home = !home && (*queue)->name == place->job->queue ? *queue : home;
    if (!home || session_has_reached(session, place->until))
        return;
    struct job_info *gang = job_info_for_simulation(session, home, place->job);
    gang->place = place;
    PUSH(&session->arena, session->moving, gang);
}

struct job_list session_moving(const struct session *session)
{
    return session->moving;
}

void gangs_open(struct session *session)
{
    FOR_EACH_IN_SET (place, session->snapshot->moves)
        open_moving(session, place);
    FOR_EACH_IN_VECTOR (queue, session->queues) {
        if (!(*queue)->jobs)
            continue;

        open_waiting(session, *queue);
        open_degraded(session, *queue);
        FOR_EACH_IN_VECTOR (gang, (*queue)->waiting)
            if ((*gang)->parts && (*gang)->is_started)
                note_broken_part(session, *gang);
    }
    if (session->renewals)
        open_followers(session);
    FOR_EACH_IN_SET (job, session->snapshot->jobs->with_min_resources)
        job_info_of(session, queue_info_of(session, job), job);
}

static struct pdb_info *pdb_info_of(struct session *session, const struct pdb *pdb)
{
    struct pdb_info *pdb_info = g_hash_table_lookup(session->pdb_infos, pdb);
    if (!pdb_info) {
        pdb_info = ARENA_NEW(&session->arena, struct pdb_info, 1);
        *pdb_info = (struct pdb_info){.pdb = pdb, .disruptions_allowed = pdb->allowed};
        g_hash_table_insert(session->pdb_infos, (gpointer)pdb, pdb_info);
    }
    return pdb_info;
}

static void find_pdb(struct session *session, struct task_info *member)
{
    size_t covering = 0;
    FOR_EACH_PDB (pdb, session->snapshot->pdbs, member->task->namespace) {
        if (!pdb_covers(pdb, member->task))
            continue;
        if (++covering > 1) {
            /* The Eviction API refuses a pod that two budgets cover, whatever they allow. */
            member->pdb_info = ARENA_NEW(&session->arena, struct pdb_info, 1);
            member->pdb_info->pdb = pdb;
        } else if (pdb_charges(pdb, member->task)) {
            member->pdb_info = pdb_info_of(session, pdb);
        }
    }
}

static struct job_retries *retries_of(struct session *session, const struct task *task)
{
    const struct owner_info *info = owner_of(session->snapshot->owners, task);
    if (!info)
        return NULL;
    struct job_retries *retries = g_hash_table_lookup(session->retries, info->uid);
    if (!retries) {
        retries = ARENA_NEW(&session->arena, struct job_retries, 1);
        *retries = (struct job_retries){.info = info, .retries = owner_retries(info)};
        g_hash_table_insert(session->retries, (gpointer)info->uid, retries);
    }
    return retries->retries.left == UNLIMITED_RETRIES ? NULL : retries;
}

struct job_list member_siblings(struct session *session, struct arena *arena,
                                const struct task_info *member)
{
    struct job_list siblings = {0};
    FOR_EACH_IN_SET (task, member->retries->info->tasks) {
        /* A what-if may have taken the job away. */
        const struct job *job = jobdb_find(session->snapshot->jobs, task->job);
        if (task_state(task) != TASK_ACTIVE || !job)
            continue;
        struct job_info *gang = job_info_of(session, member->gang->queue, job);
        gang_list_active(session, gang);
        PUSH(arena, siblings, gang);
    }
    return siblings;
}

/* The leader of an elastic part leads only that part, so another part's can stand in for it. */
static bool is_unique(const struct task_info *member)
{
    const struct sub_group *rule = member->part ? member->part->rule : NULL;
    return member->task->is_leader && !(rule && (rule->label_keys || rule->minimum));
}

static guint hash_kind(gconstpointer key)
{
    const struct task *task = key;
    return g_direct_hash(task->role) * 31 + g_direct_hash(task->shape->request);
}

static gboolean are_alike(gconstpointer left, gconstpointer right)
{
    const struct task *a = left;
    const struct task *b = right;
    return a->role == b->role && a->shape->request == b->shape->request;
}

static void count_kinds(struct session *session, struct job_info *gang)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(hash_kind, are_alike);
    FOR_EACH_IN_VECTOR (member, gang->active) {
        member->like_members = is_unique(member) ? NULL : g_hash_table_lookup(counts, member->task);
        member->like_members = member->like_members ?: ARENA_NEW(&session->arena, uint32_t, 1);
        if (++*member->like_members == 1 && !is_unique(member))
            g_hash_table_insert(counts, (gpointer)member->task, member->like_members);
    }
}

struct job_info *job_info_of_lingering(struct session *session, struct queue_info *queue,
                                       const struct job *job, const struct task *task)
{
    struct job_info *gang = g_hash_table_lookup(session->gangs_by_job, task);
    if (gang)
        return gang;
    gang = ARENA_NEW(&session->arena, struct job_info, 1);
    *gang = (struct job_info){
        .job = job,
        .queue = queue,
        .present = 1,
        .tree = {.minimum = job->minimum, .count = (int64_t)job->history->succeeded + 1},
        .allocated = session_new_amounts(session),
        .is_lingering = true};
    PUSH(&session->arena, gang->active, task_info_new(session, gang, task));
    shape_info_add(gang->active.items->shape_info, gang->allocated);
    g_hash_table_insert(session->gangs_by_job, (gpointer)task, gang);
    return gang;
}

/* Lowest priority, then youngest. */
static int by_dispensability(const void *left, const void *right)
{
    const struct task *a = ((const struct task_info *)left)->task;
    const struct task *b = ((const struct task_info *)right)->task;
    int order = COMPARE(a->priority, b->priority);
    order = order ?: COMPARE(b->life->started / SECOND, a->life->started / SECOND);
    return order ?: COMPARE(b->created, a->created) ?: task_compare_seniority(b, a);
}

void gang_list_active(struct session *session, struct job_info *gang)
{
    size_t count = job_count(gang->job, TASK_ACTIVE);
    if (gang->active.count == count || gang->is_lingering)
        return;
    gang->active.items = ARENA_NEW(&session->arena, struct task_info, count);
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_ACTIVE]) {
        struct task_info *member = &gang->active.items[gang->active.count++];
        *member = task_info_new(session, gang, task);
        member->retries = retries_of(session, task);
        find_pdb(session, member);
    }
    if (count > 1)
        count_kinds(session, gang);
    qsort(gang->active.items, count, sizeof(struct task_info), by_dispensability);
    FOR_EACH_IN_VECTOR (member, gang->active)
        list_in_parts(session, member);
}

struct job_list session_gangs(const struct session *session)
{
    return session->gangs;
}

struct job_list session_degraded(const struct session *session)
{
    return session->degraded;
}

struct job_list session_scheduled(const struct session *session)
{
    return session->scheduled;
}

struct task_list session_moved(const struct session *session)
{
    return session->moved;
}

bool session_has_overdue(const struct session *session)
{
    return session->has_overdue;
}

struct job_info *job_info_find(const struct session *session, const struct job *job,
                               const struct task *task)
{
    return (task ? g_hash_table_lookup(session->gangs_by_job, task) : NULL)
               ?: g_hash_table_lookup(session->gangs_by_job, job);
}

void siblings_forget_visits(struct session *session)
{
    session->searches++;
}

bool siblings_visit(const struct session *session, const struct task_info *member)
{
    bool is_first = member->retries->visited_in != session->searches;
    member->retries->visited_in = session->searches;
    return is_first;
}

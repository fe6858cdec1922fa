/* Turns the snapshot's jobs into gangs, as far as a session needs them. */
#include "framework/job_info.h"

#include "api/pdb.h"
#include "framework/feasibility.h"
#include "framework/fit.h"
#include "framework/internal.h"
#include "framework/limits.h"
#include "framework/queue_info.h"

static struct member member_new(struct session *session, struct gang *gang, const struct task *task)
{
    return (struct member){
        .task = task,
        .gang = gang,
        .footprint = footprint_of(session, task->shape),
        .standing = task->node ? STATUS_BOUND : STATUS_PENDING,
        .node = task->node ? node_table_find(session->nodes, task->node) : NOWHERE,
        .sub_job = sub_job_of(&gang->tree, task),
    };
}

static int by_task_order(const void *a, const void *b, void *session)
{
    return session_compare_tasks(session, ((const struct member *)a)->task,
                                 ((const struct member *)b)->task);
}

static int by_job_order(const void *a, const void *b, void *session)
{
    return session_compare_jobs(session, *(const struct gang *const *)a,
                                *(const struct gang *const *)b);
}

void gangs_sort(struct session *session, struct gangs gangs)
{
    if (gangs.count > 1)
        qsort_r(gangs.items, gangs.count, sizeof *gangs.items, by_job_order, session);
}

static void list_pending(struct session *session, struct gang *gang)
{
    size_t count = job_count(gang->job, TASK_PENDING);
    gang->pending.items = ARENA_NEW(&session->arena, struct member, count);
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_PENDING])
        gang->pending.items[gang->pending.count++] = member_new(session, gang, task);
    if (count > 1)
        qsort_r(gang->pending.items, count, sizeof(struct member), by_task_order, session);
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        struct footprint *footprint = member->footprint;
        if (!footprint->first || footprint->first->gang != gang)
            footprint->first = member;
        member->kind = (uint32_t)(footprint->first - gang->pending.items);
        gang->is_unevictable |= member->task->unevictable;
    }
}

static struct gang *gang_new(struct session *session, struct account *account,
                             const struct job *job)
{
    struct gang *gang = ARENA_NEW(&session->arena, struct gang, 1);
    *gang = (struct gang){
        .index = (uint32_t)session->gangs.count,
        .job = job,
        .account = account,
        .present = job_count(job, TASK_ACTIVE),
        .allocated = session_new_amounts(session),
        .is_started = job->state == JOB_RUNNING && !job_is_broken(job),
        .is_admitted = job->admitted,
        .is_unevictable = job_is_unevictable(job),
        .reservation = KEEP(&session->arena, reservation_ended(job->reservation)),
    };
    session_add_resources(session, gang->allocated, job->allocated, 1);
    sub_jobs_init(&gang->tree, &session->arena, job);
    return gang;
}

struct gang *gang_on_trial(struct session *session, struct account *account, const struct job *job)
{
    struct gang *gang = gang_new(session, account, job);
    list_pending(session, gang);
    return gang;
}

struct gang *gang_of(struct session *session, struct account *account, const struct job *job)
{
    struct gang *gang = g_hash_table_lookup(session->gangs_by_job, job);
    if (gang)
        return gang;
    gang = gang_new(session, account, job);
    if (job->state == JOB_QUEUED ? job->spec->min_resources != NULL : job->run->hold_until != 0)
        limits_set_floor(session, gang);
    g_hash_table_insert(session->gangs_by_job, (gpointer)job, gang);
    PUSH(&session->arena, session->gangs, gang);
    return gang;
}

static const struct reason *objection(const struct session *session, const struct gang *gang)
{
    const struct job *job = gang->job;
    if (job_lacks_group(job))
        return REASON(REASON_GROUP_NOT_FOUND, .job = job->name, .namespace = job->namespace);
    /* An operator may create its group before the pods that would have the priority. */
    if (job->overstates_priority && !job_awaits_pods(job))
        return REASON(REASON_SYSTEM_PRIORITY, .job = job->name, .name = job->spec->priority_class);
    const struct reason *verdict =
        REF(job->spec->problem) ?: account_refusal(session, gang->account, job);
    if (job_awaits_pods(job))
        return verdict;
    FOR_EACH_HOOK (plugin, session, job_invalid)
        verdict = verdict ?: plugin->hooks.job_invalid(job);
    return verdict;
}

static void open_waiting(struct session *session, struct account *account)
{
    FOR_EACH_IN_SET (job, account->awake) {
        struct gang *gang = gang_of(session, account, job);
        gang_explain(session, gang, objection(session, gang));
        gang->is_valid = !gang->verdict;
        if (gang->is_valid) {
            list_pending(session, gang);
            FOR_EACH_IN_VECTOR (member, gang->pending)
                member->footprint->pending++;
            gang_add_demand(session, gang, &session->arena, &account->demand);
            PUSH(&session->arena, account->waiting, gang);
        }
    }
}

static bool is_overdue(struct session *session, const struct job *job)
{
    millis timeout = session->policy->degraded_timeout;
    return timeout && job->waiting_since &&
           session_has_reached(session, MAX(job->waiting_since, job->run->broken_since) + timeout);
}

static void open_degraded(struct session *session, struct account *account)
{
    FOR_EACH_IN_SET (job, account->jobs->running) {
        if (!job_is_degraded(job))
            break; /* those come first */
        if (!job->lost.root && !job->waiting_since)
            continue;
        struct gang *gang = gang_of(session, account, job);
        gang->is_overdue = is_overdue(session, job);
        session->has_overdue |= gang->is_overdue;
        FOR_EACH_IN_SET (task, job->lost) {
            struct member member = member_new(session, gang, task);
            member.is_lost = true;
            PUSH(&session->arena, gang->lost, member);
        }
        PUSH(&session->arena, session->degraded, gang);
    }
}

void gangs_open(struct session *session)
{
    FOR_EACH_IN_VECTOR (account, session->accounts) {
        if (!(*account)->jobs)
            continue;
        g_hash_table_insert(session->leaves, (gpointer)(*account)->name, *account);
        open_waiting(session, *account);
        open_degraded(session, *account);
    }
    FOR_EACH_IN_SET (job, session->snapshot->jobs->claimants)
        gang_of(session, account_of_job(session, job), job);
}

static struct allowance *allowance_of(struct session *session, const struct budget *budget)
{
    struct allowance *allowance = g_hash_table_lookup(session->allowances, budget);
    if (!allowance) {
        allowance = ARENA_NEW(&session->arena, struct allowance, 1);
        *allowance = (struct allowance){.budget = budget, .left = budget->allowed};
        g_hash_table_insert(session->allowances, (gpointer)budget, allowance);
    }
    return allowance;
}

static void find_budget(struct session *session, struct member *member)
{
    size_t covering = 0;
    FOR_EACH_BUDGET (budget, session->snapshot->budgets, member->task->namespace) {
        if (!budget_covers(budget, member->task))
            continue;
        if (++covering > 1) {
            /* The Eviction API refuses a pod that two budgets cover, whatever they allow. */
            member->allowance = ARENA_NEW(&session->arena, struct allowance, 1);
            member->allowance->budget = budget;
        } else if (budget_charges(budget, member->task)) {
            member->allowance = allowance_of(session, budget);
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

struct gangs member_kin(struct session *session, struct arena *arena, const struct member *member)
{
    struct gangs kin = {0};
    FOR_EACH_IN_SET (task, member->retries->info->tasks) {
        /* A what-if may have taken the job away. */
        const struct job *job = jobdb_find(session->snapshot->jobs, task->job);
        if (task_state(task) != TASK_ACTIVE || !job)
            continue;
        struct gang *gang = gang_of(session, member->gang->account, job);
        gang_list_active(session, gang);
        PUSH(arena, kin, gang);
    }
    return kin;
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

static void count_kinds(struct session *session, struct gang *gang)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(hash_kind, are_alike);
    FOR_EACH_IN_VECTOR (member, gang->active) {
        member->like_members =
            member->task->is_leader ? NULL : g_hash_table_lookup(counts, member->task);
        member->like_members = member->like_members ?: ARENA_NEW(&session->arena, uint32_t, 1);
        if (++*member->like_members == 1 && !member->task->is_leader)
            g_hash_table_insert(counts, (gpointer)member->task, member->like_members);
    }
}

struct gang *gang_of_lingering(struct session *session, struct account *account,
                               const struct job *job, const struct task *task)
{
    struct gang *gang = g_hash_table_lookup(session->gangs_by_job, task);
    if (gang)
        return gang;
    gang = ARENA_NEW(&session->arena, struct gang, 1);
    *gang = (struct gang){.job = job,
                          .account = account,
                          .present = 1,
                          .tree = {.minimum = job->minimum, .count = (int64_t)job->succeeded + 1},
                          .allocated = session_new_amounts(session),
                          .is_lingering = true};
    PUSH(&session->arena, gang->active, member_new(session, gang, task));
    footprint_add(gang->active.items->footprint, gang->allocated);
    g_hash_table_insert(session->gangs_by_job, (gpointer)task, gang);
    return gang;
}

/* Lowest priority, then youngest. */
static int by_dispensability(const void *left, const void *right)
{
    const struct task *a = ((const struct member *)left)->task;
    const struct task *b = ((const struct member *)right)->task;
    int order = COMPARE(a->priority, b->priority);
    order = order ?: COMPARE(b->started / SECOND, a->started / SECOND);
    return order ?: COMPARE(b->created, a->created) ?: task_compare_seniority(b, a);
}

void gang_list_active(struct session *session, struct gang *gang)
{
    size_t count = job_count(gang->job, TASK_ACTIVE);
    if (gang->active.count == count || gang->is_lingering)
        return;
    gang->active.items = ARENA_NEW(&session->arena, struct member, count);
    FOR_EACH_IN_SET (task, gang->job->tasks[TASK_ACTIVE]) {
        struct member *member = &gang->active.items[gang->active.count++];
        *member = member_new(session, gang, task);
        member->retries = retries_of(session, task);
        find_budget(session, member);
    }
    if (count > 1)
        count_kinds(session, gang);
    qsort(gang->active.items, count, sizeof(struct member), by_dispensability);
}

bool gang_stands(const struct gang *gang, const struct member *without)
{
    if (gang->kinds_evicted > 0 ||
        (without && (!without->like_members || *without->like_members < 2)))
        return false;
    return sub_job_is_ready(&gang->tree, without ? without->sub_job : NULL, false);
}

bool gang_can_spare(const struct gang *gang, const struct member *member)
{
    if (member->standing != STATUS_PIPELINED)
        return gang_stands(gang, member);
    return sub_job_is_ready(&gang->tree, member->sub_job, true);
}

struct gangs session_gangs(const struct session *session)
{
    return session->gangs;
}

struct gangs session_degraded(const struct session *session)
{
    return session->degraded;
}

struct gangs session_gainers(const struct session *session)
{
    return session->gainers;
}

struct members session_moved(const struct session *session)
{
    return session->moved;
}

bool session_has_overdue(const struct session *session)
{
    return session->has_overdue;
}

struct gang *gang_find(const struct session *session, const struct job *job,
                       const struct task *task)
{
    return g_hash_table_lookup(session->gangs_by_job, task)
               ?: g_hash_table_lookup(session->gangs_by_job, job);
}

void kin_forget_visits(struct session *session)
{
    session->searches++;
}

bool kin_visit(const struct session *session, const struct member *member)
{
    bool is_first = member->retries->visited_in != session->searches;
    member->retries->visited_in = session->searches;
    return is_first;
}

/* Issues, recalls and enforces grants. */
#include "cache/grants.h"
#include "api/parts.h"

/* The terms that the job has now. Returns a new reference. */
static const struct grant *terms_of(const struct job *job, bool is_reserved, millis started)
{
    const struct membership *membership = job_representative(job)->membership;
    SHARED_AUTO const struct amount *resources =
        resources_most(job->spec->min_resources, job->usage->allocated);
    return INTERN(
        &(struct grant){.job = membership->kind == JOB_LONE && !job->group ? NULL : job->id,
                        .queue = job->queue,
                        .user = job->user == job->namespace ? NULL : job->user,
                        .roles = job->roles,
                        .resources = resources,
                        .time_limit = job->time_limit,
                        .started = job->time_limit ? (started + SECOND - 1) / SECOND * SECOND : 0,
                        .minimum = job->minimum,
                        .unevictable = job->unevictable,
                        .reserved = is_reserved});
}

static void raise_resources(struct job *draft, const struct amount *resources)
{
    if (resources_cover(draft->history->grant->resources, resources))
        return;
    struct grant grant = *draft->history->grant;
    SHARED_AUTO const struct amount *most = resources_most(grant.resources, resources);
    grant.resources = most;
    HAND_OVER(EDIT(draft->history)->grant, INTERN(&grant));
}

static void raise_largest_part(struct job *draft, int64_t size)
{
    struct grant grant = *draft->history->grant;
    grant.largest_part = MAX(grant.largest_part, size);
    HAND_OVER(EDIT(draft->history)->grant, INTERN(&grant));
}

/* For pods that were bound without a grant. */
static void raise_for_parts(struct job *draft)
{
    ARENA_AUTO struct arena arena = {0};
    SHARED_AUTO struct job *unbound = SHARE(draft);
    HAND_OVER(EDIT(unbound->history)->grant, NULL);
    const struct parts *parts = parts_new(&arena, unbound);
    int64_t largest = 0;
    for (size_t index = 1; index < parts->list.count; index++)
        if (parts->list.items[index]->counts[PARTS_RUNNING].all > 0)
            largest = MAX(largest, parts->list.items[index]->minimum);
    raise_largest_part(draft, largest);
}

static void raise_for_binds(struct job *draft, const struct decision *decision)
{
    ARENA_AUTO struct arena arena = {0};
    const struct parts *parts = parts_new(&arena, decision->job);
    int64_t largest = 0;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        for (const struct job_part *part = parts_find(parts, bind->task); part->parent;
             part = part->parent)
            largest = MAX(largest, part->minimum);
    raise_largest_part(draft, largest);
}

void grants_issue(struct job *draft, const struct decision *decision, millis now)
{
    if (draft->state == JOB_QUEUED)
        HAND_OVER(EDIT(draft->history)->grant, terms_of(draft, decision->is_beyond_share, now));
    SHARED_AUTO const struct amount *held = REF(draft->usage->allocated);
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        resources_add(&held, bind->task->shape->request, 1);
    raise_resources(draft, held);
    if (draft->is_moving) {
        struct grant grant = *draft->history->grant;
        grant.moved = true;
        HAND_OVER(EDIT(draft->history)->grant, INTERN(&grant));
    }
    if (draft->spec->sub_groups)
        raise_for_binds(draft, decision);
}

void grants_stamp(const struct job *job, struct task *draft)
{
    struct grant grant = *job->history->grant;
    grant.loan = draft->borrowed ? job_task_runtime(job, draft) : 0;
    HAND_OVER(EDIT(draft->life)->grant,
              grant.loan == job->history->grant->loan ? REF(job->history->grant) : INTERN(&grant));
}

/* An edit can lower a run's terms, and only the pods bound since then show that. So where two
 * grants differ, the lower minimum holds. */
static void merge(struct job *draft, const struct grant *other)
{
    struct grant grant = *draft->history->grant;
    SHARED_AUTO const struct role_minimum *roles = roles_lowered(grant.roles, other->roles);
    grant.roles = roles;
    grant.minimum = MIN(grant.minimum, other->minimum);
    grant.unevictable &= other->unevictable;
    grant.moved |= other->moved;
    grant.largest_part = MAX(grant.largest_part, other->largest_part);
    HAND_OVER(EDIT(draft->history)->grant, INTERN(&grant));
    raise_resources(draft, other->resources);
}

/* False if none of those pods has a grant. */
static bool recall_from(struct job *draft, enum task_state state)
{
    const struct grant *last = NULL;
    FOR_EACH_IN_SET (task, draft->tasks[state]) {
        if (task->life->grant && !last)
            ASSIGN(EDIT(draft->history)->grant, task->life->grant);
        else if (task->life->grant && task->life->grant != last)
            merge(draft, task->life->grant);
        last = task->life->grant ?: last;
    }
    return last != NULL;
}

static void find_grant(struct job *draft)
{
    bool is_active = job_count(draft, TASK_ACTIVE) > 0;
    if (!is_active && job_count(draft, TASK_LEAVING) == 0)
        HAND_OVER(EDIT(draft->history)->grant, NULL);
    if (draft->history->grant && (!is_active || draft->state == JOB_RUNNING))
        return;
    if (!recall_from(draft, TASK_ACTIVE) && !draft->history->grant)
        recall_from(draft, TASK_LEAVING);
}

void grants_recall(struct job *draft)
{
    find_grant(draft);
    if (!draft->history->grant)
        return;
    ASSIGN(draft->queue, draft->history->grant->queue);
    ASSIGN(draft->user, draft->history->grant->user ?: draft->namespace);
}

void grants_enforce(struct job *draft)
{
    if (!draft->history->grant || job_count(draft, TASK_ACTIVE) == 0)
        return;
    struct grant grant = *draft->history->grant;
    HAND_OVER(draft->roles, roles_lowered(grant.roles, draft->roles));
    grant.roles = draft->roles;
    grant.minimum = draft->minimum = MIN(draft->minimum, grant.minimum);
    grant.unevictable = draft->unevictable = draft->unevictable && grant.unevictable;
    if (memcmp(&grant, draft->history->grant, sizeof grant) != 0)
        HAND_OVER(EDIT(draft->history)->grant, INTERN(&grant));
}

millis grants_time_limit(const struct job *job, millis queue_limit)
{
    if (!job->history->grant || job_count(job, TASK_ACTIVE) == 0)
        return queue_limit;
    return queue_limit && job->history->grant->time_limit
               ? MAX(queue_limit, job->history->grant->time_limit)
               : 0;
}

void grants_adopt(struct task_store *store, struct job *draft, bool is_first_list)
{
    if (draft->usage->ungranted_count == 0)
        return;
    if (!draft->history->grant) {
        EDIT(draft->history)->grant = terms_of(draft, false, store->transaction->now);
        /* Pods without a grant at start-up may be a gang that an earlier process left half bound,
         * so the grant covers its pending pods too. Later, such pods have set their own nodeName,
         * which must earn the job's other pods nothing. */
        SHARED_AUTO const struct amount *whole = REF(draft->usage->allocated);
        resources_add(&whole, is_first_list ? draft->requested : NULL, 1);
        raise_resources(draft, whole);
        if (is_first_list && draft->spec->sub_groups)
            raise_for_parts(draft);
    }
    for (enum task_state state = TASK_ACTIVE; state <= TASK_LEAVING; state++) {
        struct task_set tasks = {.root = REF(draft->tasks[state].root)};
        FOR_EACH_IN_SET (task, tasks)
            if (!task->life->grant) {
                struct task *stamped = SHARE(task);
                grants_stamp(draft, stamped);
                tasks_store(store, stamped);
            }
        SET_CLEAR(tasks);
    }
}

/* Follows each suspension from its order to the resumption. */
#include "binding/suspensions.h"

#include "base/table.h"

/* How long the Job controller may go without deleting a victim. The rest are then spared. */
#define PATIENCE (2 * MINUTE)
/* How far the watch of pods may be behind that of Jobs. */
#define WATCH_LAG (5 * SECOND)

struct suspension {
    atom uid; /* of the Job */
    atom token;
    PLAIN_DATA;
    millis deadline;
    bool is_seen;     /* on the Job */
    bool is_resuming; /* that has been ordered, or is needed no more */
};

static struct suspension *draft_of(const struct suspensions *suspensions, atom uid)
{
    const struct suspension *known = g_hash_table_lookup(suspensions->by_job, uid);
    return known ? SHARE(known) : NULL;
}

static void set_being_suspended(struct suspensions *suspensions, atom uid, bool is_being_suspended)
{
    struct owner_info *draft = owners_draft(suspensions->owners, uid);
    bool changes = draft->is_being_suspended != is_being_suspended;
    draft->is_being_suspended = is_being_suspended;
    owners_store(suspensions->owners, draft);
    if (changes)
        tasks_follow_owner(suspensions->tasks, uid);
}

/* Takes over the draft. */
static void store(struct suspensions *suspensions, struct suspension *draft)
{
    shared_table_set(suspensions->by_job, draft->uid, draft);
    suspensions->due = MIN(suspensions->due, draft->deadline);
    shared_unref(draft);
}

static void forget(struct suspensions *suspensions, atom uid)
{
    set_being_suspended(suspensions, uid, false);
    shared_table_set(suspensions->by_job, uid, NULL);
}

/* What some evictions take from one Job. */
struct cost {
    const struct owner_info *info;
    struct retries retries;
    uint32_t pods;
    int64_t failures;
    const struct owner *suspended; /* as it will be */
};

/* Returns NULL unless the task is a member of a Job that is for us to suspend. */
static struct cost *charge(const struct suspensions *suspensions, GHashTable *costs,
                           const struct task *task)
{
    const struct owner_info *info = owner_of(suspensions->owners->set, task);
    if (!info || task_state(task) != TASK_ACTIVE)
        return NULL;
    struct cost *cost = g_hash_table_lookup(costs, info->uid);
    if (!cost) {
        cost = g_new(struct cost, 1);
        *cost = (struct cost){.info = info, .retries = owner_retries(info)};
        g_hash_table_insert(costs, (gpointer)info->uid, cost);
    }
    if (cost->retries.left == UNLIMITED_RETRIES)
        return NULL;
    cost->pods++;
    cost->failures += owner_retries_for(info->owner, task);
    return cost;
}

static bool takes_all(const struct cost *cost)
{
    return cost->pods == cost->info->active_count;
}

bool suspensions_allow(const struct suspensions *suspensions, const struct decision *decision)
{
    if (decision->victims.count == 0)
        return true;
    g_autoptr(GHashTable) costs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        charge(suspensions, costs, victim->task);
    bool is_allowed = true;
    FOR_EACH_IN_TABLE (const struct cost, cost, costs)
        is_allowed &= takes_all(cost) || cost->failures <= cost->retries.left;
    return is_allowed;
}

static void count_failure(struct suspensions *suspensions, const struct task *task, int step)
{
    struct owner_info *draft = owners_draft(suspensions->owners, task->membership->controller);
    if (draft->owner)
        draft->failed = (uint32_t)MAX((int64_t)draft->failed + step, draft->owner->failed);
    owners_store(suspensions->owners, draft);
}

void suspensions_choose(struct suspensions *suspensions, struct eviction *evictions, size_t count)
{
    g_autoptr(GHashTable) costs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree struct cost **cost_of = g_new0(struct cost *, count);
    for (size_t i = 0; i < count; i++)
        if (evictions[i].cause != CAUSE_CANCEL)
            cost_of[i] = charge(suspensions, costs, evictions[i].task);

    for (size_t i = 0; i < count; i++) {
        struct cost *cost = cost_of[i];
        if (!cost || !takes_all(cost))
            continue;
        struct owner owner = *cost->info->owner;
        owner.suspension = evictions[i].task->uid;
        evictions[i].opens_suspension = !cost->suspended;
        evictions[i].suspends = cost->suspended ? REF(cost->suspended) : INTERN(&owner);
        cost->suspended = evictions[i].suspends;
    }
    for (size_t i = 0; i < count; i++) {
        evictions[i].costs_retry = cost_of[i] && !evictions[i].suspends;
        if (evictions[i].costs_retry)
            count_failure(suspensions, evictions[i].task, 1);
    }
}

void suspensions_begin(struct suspensions *suspensions, const struct owner *job, bool blocks_pods)
{
    store(suspensions,
          SHARE(&(struct suspension){.uid = job->uid,
                                     .token = job->suspension,
                                     .deadline = suspensions->transaction->now + PATIENCE}));
    if (blocks_pods)
        set_being_suspended(suspensions, job->uid, true);
}

void suspensions_spare(struct suspensions *suspensions, const struct eviction *eviction)
{
    if (eviction->costs_retry)
        count_failure(suspensions, eviction->task, -1);
    if (!eviction->opens_suspension)
        return;
    const struct suspension *known =
        g_hash_table_lookup(suspensions->by_job, eviction->suspends->uid);
    if (known && !known->is_seen)
        forget(suspensions, eviction->suspends->uid);
}

static void order_resumption(struct suspensions *suspensions, struct suspension *draft)
{
    const struct owner_info *info = owners_find(suspensions->owners, draft->uid);
    if (!draft->is_resuming && info && !info->is_gone && info->owner->suspension)
        OUTBOX_ADD(suspensions->outbox, resumptions, REF(info->owner));
    draft->is_resuming = true;
}

static void note_contest(struct suspensions *suspensions, struct suspension *draft)
{
    struct owner_info *info = owners_draft(suspensions->owners, draft->uid);
    info->is_contested = true;
    owners_store(suspensions->owners, info);
    draft->deadline = MIN(draft->deadline, suspensions->transaction->now + WATCH_LAG);
}

void suspensions_observe(struct suspensions *suspensions, atom uid, const struct owner *job)
{
    if (!suspensions->transaction->is_synced || !job)
        return;
    struct suspension *draft = draft_of(suspensions, uid);
    if (job->suspension && (!draft || (draft->is_seen && draft->token != job->suspension))) {
        /* An earlier process made it, or its write was given up for lost. */
        shared_unref(draft);
        draft = SHARE(&(struct suspension){.uid = uid,
                                           .token = job->suspension,
                                           .deadline = suspensions->transaction->now + PATIENCE});
    }
    if (!draft)
        return;
    draft->is_seen |= job->suspension != NULL;
    bool is_lifted = draft->is_seen && !job->is_suspended;
    if (is_lifted && !draft->is_resuming && !job->has_stopped)
        note_contest(suspensions, draft);
    if (is_lifted || (draft->is_seen && job->has_stopped))
        order_resumption(suspensions, draft);
    if (draft->is_seen)
        set_being_suspended(suspensions, uid, false);
    store(suspensions, draft);
}

void suspensions_adopt(struct suspensions *suspensions)
{
    struct owner_set owners = {.root = REF(suspensions->owners->set.root)};
    FOR_EACH_IN_SET (info, owners)
        if (info->owner && info->owner->suspension && !info->is_gone)
            suspensions_observe(suspensions, info->uid, info->owner);
    SET_CLEAR(owners);
}

static bool awaits_deletion(const struct task *task)
{
    return task && task->life->evicted_at && !task->life->deletion_began && task_holds_room(task);
}

static void note_deletion(struct task_listener *self, const struct task *old,
                          const struct task *task)
{
    struct suspensions *suspensions = CONTAINER_OF(self, struct suspensions, listener);
    if (!awaits_deletion(old) || awaits_deletion(task) || !old->membership->controller)
        return;
    SHARED_AUTO struct suspension *draft = draft_of(suspensions, old->membership->controller);
    if (!draft)
        return;
    draft->deadline = suspensions->transaction->now + PATIENCE;
    shared_table_set(suspensions->by_job, draft->uid, draft);
}

static void give_up(struct suspensions *suspensions, atom uid)
{
    SHARED_AUTO struct suspension *draft = draft_of(suspensions, uid);
    SHARED_AUTO const struct owner_info *info = REF(owners_find(suspensions->owners, uid));
    order_resumption(suspensions, draft);
    forget(suspensions, uid);
    if (!info)
        return;
    FOR_EACH_IN_SET (task, info->tasks)
        if (awaits_deletion(task))
            tasks_spare(suspensions->tasks, task->uid, !info->is_contested);
}

static int by_uid(gconstpointer a, gconstpointer b)
{
    return atom_compare(a, b);
}

void suspensions_review(struct suspensions *suspensions)
{
    if (suspensions->due > suspensions->transaction->now)
        return;
    suspensions->due = NEVER;
    g_autoptr(GList) uids = g_list_sort(g_hash_table_get_keys(suspensions->by_job), by_uid);
    for (const GList *link = uids; link; link = link->next) {
        const struct suspension *suspension = g_hash_table_lookup(suspensions->by_job, link->data);
        if (suspension->deadline <= suspensions->transaction->now)
            give_up(suspensions, link->data);
        else
            suspensions->due = MIN(suspensions->due, suspension->deadline);
    }
}

void suspensions_init(struct suspensions *suspensions, struct task_store *tasks,
                      struct outbox *outbox)
{
    *suspensions = (struct suspensions){{note_deletion}, tasks->transaction, tasks, tasks->owners,
                                        outbox,          shared_table_new(), NEVER};
    tasks->listener = &suspensions->listener;
}

void suspensions_clear(struct suspensions *suspensions)
{
    g_hash_table_unref(suspensions->by_job);
}

/* Keeps evictions from failing a Job.
 *
 * The Job controller counts every pod that somebody else deletes as a failure, but none that it
 * deletes for a suspension. So a Job that loses all its pods is suspended, and resumed once its
 * controller has acted. The suspension carries a label, by which any later process resumes it.
 */
#include "cache/state.h"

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

static struct suspension *draft_of(const struct cache *cache, atom uid)
{
    const struct suspension *known = g_hash_table_lookup(cache->suspensions, uid);
    return known ? SHARE(known) : NULL;
}

static void set_being_suspended(struct cache *cache, atom uid, bool is_being_suspended)
{
    struct owner_info *draft = owners_draft(cache, uid);
    bool changes = draft->is_being_suspended != is_being_suspended;
    draft->is_being_suspended = is_being_suspended;
    owners_store(cache, draft);
    if (changes)
        owners_update_tasks(cache, uid);
}

/* Takes over the draft. */
static void store(struct cache *cache, struct suspension *draft)
{
    shared_table_set(cache->suspensions, draft->uid, draft);
    cache->suspensions_due = MIN(cache->suspensions_due, draft->deadline);
    shared_unref(draft);
}

static void forget(struct cache *cache, atom uid)
{
    set_being_suspended(cache, uid, false);
    shared_table_set(cache->suspensions, uid, NULL);
}

/* What some evictions take from one Job. */
struct toll {
    const struct owner_info *info;
    struct retries retries;
    uint32_t pods;
    int64_t failures;
    const struct owner *suspended; /* as it will be */
};

/* Returns NULL unless the task is a member of a Job that is for us to suspend. */
static struct toll *charge(const struct cache *cache, GHashTable *tolls, const struct task *task)
{
    const struct owner_info *info = owner_of(cache->owners, task);
    if (!info || task_state(task) != TASK_ACTIVE)
        return NULL;
    struct toll *toll = g_hash_table_lookup(tolls, info->uid);
    if (!toll) {
        toll = g_new(struct toll, 1);
        *toll = (struct toll){.info = info, .retries = owner_retries(info)};
        g_hash_table_insert(tolls, (gpointer)info->uid, toll);
    }
    if (toll->retries.left == UNLIMITED_RETRIES)
        return NULL;
    toll->pods++;
    toll->failures += owner_retries_for(info->owner, task);
    return toll;
}

static bool takes_all(const struct toll *toll)
{
    return toll->pods == toll->info->active_count;
}

bool suspensions_allow(const struct cache *cache, const struct decision *decision)
{
    if (decision->victims.count == 0)
        return true;
    g_autoptr(GHashTable) tolls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        charge(cache, tolls, victim->task);
    bool is_allowed = true;
    FOR_EACH_IN_TABLE (const struct toll, toll, tolls)
        is_allowed &= takes_all(toll) || toll->failures <= toll->retries.left;
    return is_allowed;
}

static void count_failure(struct cache *cache, const struct task *task, int step)
{
    struct owner_info *draft = owners_draft(cache, task->membership->controller);
    if (draft->owner)
        draft->failed = (uint32_t)MAX((int64_t)draft->failed + step, draft->owner->failed);
    owners_store(cache, draft);
}

void suspensions_choose(struct cache *cache, struct eviction *evictions, size_t count)
{
    g_autoptr(GHashTable) tolls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autofree struct toll **toll_of = g_new0(struct toll *, count);
    for (size_t i = 0; i < count; i++)
        if (evictions[i].cause != CAUSE_CANCEL)
            toll_of[i] = charge(cache, tolls, evictions[i].task);

    for (size_t i = 0; i < count; i++) {
        struct toll *toll = toll_of[i];
        if (!toll || !takes_all(toll))
            continue;
        struct owner owner = *toll->info->owner;
        owner.suspension = evictions[i].task->uid;
        evictions[i].opens_suspension = !toll->suspended;
        evictions[i].suspends = toll->suspended ? REF(toll->suspended) : INTERN(&owner);
        toll->suspended = evictions[i].suspends;
    }
    for (size_t i = 0; i < count; i++) {
        evictions[i].costs_retry = toll_of[i] && !evictions[i].suspends;
        if (evictions[i].costs_retry)
            count_failure(cache, evictions[i].task, 1);
    }
}

void suspensions_begin(struct cache *cache, const struct owner *job, bool blocks_pods)
{
    store(cache,
          SHARE(&(struct suspension){
              .uid = job->uid, .token = job->suspension, .deadline = cache->now + PATIENCE}));
    if (blocks_pods)
        set_being_suspended(cache, job->uid, true);
}

void suspensions_spare(struct cache *cache, const struct eviction *eviction)
{
    if (eviction->costs_retry)
        count_failure(cache, eviction->task, -1);
    if (!eviction->opens_suspension)
        return;
    const struct suspension *known =
        g_hash_table_lookup(cache->suspensions, eviction->suspends->uid);
    if (known && !known->is_seen)
        forget(cache, eviction->suspends->uid);
}

static void order_resumption(struct cache *cache, struct suspension *draft)
{
    const struct owner_info *info = owners_find(cache, draft->uid);
    if (!draft->is_resuming && info && !info->is_gone && info->owner->suspension) {
        PUSH(&cache->orders.arena, cache->orders.resumptions,
             KEEP(&cache->orders.arena, REF(info->owner)));
        cache->outbox_grew = true;
    }
    draft->is_resuming = true;
}

static void note_contest(struct cache *cache, struct suspension *draft)
{
    struct owner_info *info = owners_draft(cache, draft->uid);
    info->is_contested = true;
    owners_store(cache, info);
    draft->deadline = MIN(draft->deadline, cache->now + WATCH_LAG);
}

void suspensions_observe(struct cache *cache, atom uid, const struct owner *job)
{
    if (!cache->synced || !job)
        return;
    struct suspension *draft = draft_of(cache, uid);
    if (job->suspension && (!draft || (draft->is_seen && draft->token != job->suspension))) {
        /* An earlier process made it, or its write was given up for lost. */
        shared_unref(draft);
        draft = SHARE(&(struct suspension){
            .uid = uid, .token = job->suspension, .deadline = cache->now + PATIENCE});
    }
    if (!draft)
        return;
    draft->is_seen |= job->suspension != NULL;
    bool is_lifted = draft->is_seen && !job->is_suspended;
    if (is_lifted && !draft->is_resuming && !job->has_stopped)
        note_contest(cache, draft);
    if (is_lifted || (draft->is_seen && job->has_stopped))
        order_resumption(cache, draft);
    if (draft->is_seen)
        set_being_suspended(cache, uid, false);
    store(cache, draft);
}

void suspensions_adopt(struct cache *cache)
{
    struct owner_set owners = {.root = REF(cache->owners.root)};
    FOR_EACH_IN_SET (info, owners)
        if (info->owner && info->owner->suspension && !info->is_gone)
            suspensions_observe(cache, info->uid, info->owner);
    SET_CLEAR(owners);
}

static bool awaits_deletion(const struct task *task)
{
    return task && task->evicted_at && !task->deletion_began && task_holds_room(task);
}

void suspensions_replace_task(struct cache *cache, const struct task *old, const struct task *task)
{
    if (!awaits_deletion(old) || awaits_deletion(task) || !old->membership->controller)
        return;
    SHARED_AUTO struct suspension *draft = draft_of(cache, old->membership->controller);
    if (!draft)
        return;
    draft->deadline = cache->now + PATIENCE;
    shared_table_set(cache->suspensions, draft->uid, draft);
}

static void give_up(struct cache *cache, atom uid)
{
    SHARED_AUTO struct suspension *draft = draft_of(cache, uid);
    SHARED_AUTO const struct owner_info *info = REF(owners_find(cache, uid));
    order_resumption(cache, draft);
    forget(cache, uid);
    if (!info)
        return;
    FOR_EACH_IN_SET (task, info->tasks)
        if (awaits_deletion(task))
            outcomes_spare(cache, task->uid, !info->is_contested);
}

static int by_uid(gconstpointer a, gconstpointer b)
{
    return atom_compare(a, b);
}

void suspensions_review(struct cache *cache)
{
    if (cache->suspensions_due > cache->now)
        return;
    cache->suspensions_due = NEVER;
    g_autoptr(GList) uids = g_list_sort(g_hash_table_get_keys(cache->suspensions), by_uid);
    for (const GList *link = uids; link; link = link->next) {
        const struct suspension *suspension = g_hash_table_lookup(cache->suspensions, link->data);
        if (suspension->deadline <= cache->now)
            give_up(cache, link->data);
        else
            cache->suspensions_due = MIN(cache->suspensions_due, suspension->deadline);
    }
}

bool cache_is_suspended(struct cache *cache, const struct owner *job)
{
    cache_lock(cache);
    const struct owner_info *info = owners_find(cache, job->uid);
    bool is_suspended = info && !info->is_gone && info->owner->suspension == job->suspension;
    cache_unlock(cache);
    return is_suspended;
}

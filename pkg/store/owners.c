/* Keeps the controllers of our pods, and hands down what they declare.
 *
 * Watches keep no order between kinds, so a pod can be seen before its controller. Taken alone it
 * might be part of a gang, so it waits until the controller is seen, or is known not to exist.
 */
#include "cache/state.h"

const struct owner_info *owners_find(const struct cache *cache, atom uid)
{
    return owner_set_find(cache->owners, &(struct owner_info){.uid = uid});
}

struct owner_info *owners_draft(const struct cache *cache, atom uid)
{
    return SHARE(owners_find(cache, uid) ?: &(struct owner_info){.uid = uid});
}

/* Pods can outlive their controller, and until they go they remain its gang. */
void owners_store(struct cache *cache, struct owner_info *draft)
{
    bool is_needed = SET_SIZE(draft->tasks) > 0 || (draft->owner && !draft->is_gone);
    (is_needed ? owner_set_put : owner_set_remove)(&cache->owners, draft);
    shared_unref(draft);
}

static bool is_awaited(const struct cache *cache, const struct owner_info *info)
{
    return cache->settings.awaits_owners && !(info && (info->owner || info->is_gone));
}

/* Returns a new reference, or NULL. */
static const struct reason *wait_for(const struct cache *cache, const struct owner_info *info,
                                     const struct membership *membership)
{
    if (is_awaited(cache, info))
        return REASON(REASON_OWNER_UNREAD, .name = membership->controller_name);
    if (!info || !info->owner)
        return NULL;
    if (info->is_being_suspended || info->owner->is_suspended)
        return REASON(REASON_OWNER_SUSPENDED, .name = membership->controller_name);
    return REF(info->owner->problem);
}

void owners_hand_down(const struct cache *cache, struct task *draft)
{
    const struct membership *own = draft->own_membership;
    if (!own || own->owner_kind == OWNER_OTHER)
        return;
    const struct owner_info *info = owners_find(cache, own->controller);
    HAND_OVER(draft->owner_wait, draft->node ? NULL : wait_for(cache, info, own));
    if (!info || !info->owner)
        return;
    HAND_OVER(draft->membership, membership_inherit(own, info->owner));
    draft->max_runtime = owner_max_runtime(info->owner, draft, draft->own_max_runtime);
}

static void order_search(struct cache *cache, const struct task *task)
{
    struct arena *arena = &cache->orders.arena;
    PUSH(arena, cache->orders.orphans, KEEP(arena, REF(task)));
    cache->outbox_grew = true;
}

static bool is_owned(const struct task *task)
{
    return task && task->membership && task->membership->owner_kind != OWNER_OTHER;
}

void owners_replace_task(struct cache *cache, const struct task *old, const struct task *task)
{
    /* Added first, so that the entry does not lapse in between. */
    if (is_owned(task)) {
        struct owner_info *draft = owners_draft(cache, task->membership->controller);
        if (cache->synced && SET_SIZE(draft->tasks) == 0 && is_awaited(cache, draft))
            order_search(cache, task);
        task_set_put(&draft->tasks, task);
        draft->active_count += task_state(task) == TASK_ACTIVE;
        owners_store(cache, draft);
    }
    if (is_owned(old)) {
        struct owner_info *draft = owners_draft(cache, old->membership->controller);
        if (task_set_find(draft->tasks, old) == old && old != task)
            task_set_remove(&draft->tasks, old);
        draft->active_count -= task_state(old) == TASK_ACTIVE;
        owners_store(cache, draft);
    }
}

void owners_search_for_missing(struct cache *cache)
{
    FOR_EACH_IN_SET (info, cache->owners)
        if (is_awaited(cache, info))
            order_search(cache, SET_FIRST(info->tasks));
}

void owners_update_tasks(struct cache *cache, atom uid)
{
    const struct owner_info *info = owners_find(cache, uid);
    if (!info || SET_SIZE(info->tasks) == 0)
        return;
    cache->version++;
    tasks_reconsider(cache, (struct task_set){.root = REF(info->tasks.root)});
}

static bool hand_down_alike(const struct owner *a, const struct owner *b)
{
    return a && b && a->membership == b->membership && a->problem == b->problem &&
           a->is_suspended == b->is_suspended && a->max_runtime == b->max_runtime &&
           (!a->max_runtime || a->started == b->started);
}

static void observe(struct cache *cache, atom uid, const struct owner *owner)
{
    struct owner_info *draft = owners_draft(cache, uid);
    bool changes_tasks = !draft->owner || (owner && !hand_down_alike(draft->owner, owner));
    cache->version += draft->active_count > 0 && draft->owner != owner;
    draft->is_gone = !owner;
    if (owner) {
        ASSIGN(draft->owner, owner);
        draft->failed = MAX(draft->failed, owner->failed);
    }
    owners_store(cache, draft);
    if (changes_tasks)
        owners_update_tasks(cache, uid);
    suspensions_observe(cache, uid, owner);
}

void owners_observe(struct cache *cache, const struct change *change)
{
    observe(cache, change->uid, change->owner);
}

bool cache_end_owner_search(struct cache *cache, const struct task *orphan, bool is_absent)
{
    cache_lock(cache);
    const struct owner_info *info = owner_of(cache->owners, orphan);
    bool is_open = info && is_awaited(cache, info);
    if (is_open && is_absent)
        observe(cache, orphan->membership->controller, NULL);
    cache_unlock(cache);
    return is_open && !is_absent;
}

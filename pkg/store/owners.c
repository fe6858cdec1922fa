/* Keeps each controller with the pods that name it. */
#include "store/owners.h"

const struct owner_info *owners_find(const struct owner_store *owners, atom uid)
{
    return owner_set_find(owners->set, &(struct owner_info){.uid = uid});
}

struct owner_info *owners_draft(const struct owner_store *owners, atom uid)
{
    return SHARE(owners_find(owners, uid) ?: &(struct owner_info){.uid = uid});
}

/* Pods can outlive their controller, and until they go they remain its gang. */
void owners_store(struct owner_store *owners, struct owner_info *draft)
{
    bool is_needed = SET_SIZE(draft->tasks) > 0 || (draft->owner && !draft->is_gone);
    (is_needed ? owner_set_put : owner_set_remove)(&owners->set, draft);
    shared_unref(draft);
}

bool owners_is_awaited(const struct owner_store *owners, const struct owner_info *info)
{
    return owners->transaction->settings.awaits_owners && !(info && (info->owner || info->is_gone));
}

/* Returns a new reference, or NULL. */
static const struct reason *wait_for(const struct owner_store *owners,
                                     const struct owner_info *info,
                                     const struct membership *membership)
{
    if (owners_is_awaited(owners, info))
        return REASON(REASON_OWNER_UNREAD, .name = membership->controller_name);
    if (!info || !info->owner)
        return NULL;
    if (info->is_being_suspended || info->owner->is_suspended)
        return REASON(REASON_OWNER_SUSPENDED, .name = membership->controller_name);
    return REF(info->owner->problem);
}

void owners_hand_down(const struct owner_store *owners, struct task *draft)
{
    const struct membership *own = task_own_membership(draft);
    if (!own || own->owner_kind == OWNER_OTHER)
        return;
    const struct owner_info *info = owners_find(owners, own->controller);
    HAND_OVER(EDIT(draft->wait)->owner_wait, draft->node ? NULL : wait_for(owners, info, own));
    if (!info || !info->owner)
        return;
    task_set_membership(draft, membership_inherit(own, info->owner));
    draft->max_runtime = owner_max_runtime(info->owner, draft, draft->ties->own_max_runtime);
}

static bool is_owned(const struct task *task)
{
    return task && task->membership && task->membership->owner_kind != OWNER_OTHER;
}

void owners_replace_task(struct owner_store *owners, const struct task *old,
                         const struct task *task)
{
    /* Added first, so that the entry does not lapse in between. */
    if (is_owned(task)) {
        struct owner_info *draft = owners_draft(owners, task->membership->controller);
        if (owners->transaction->is_synced && SET_SIZE(draft->tasks) == 0 &&
            owners_is_awaited(owners, draft))
            OUTBOX_ADD(owners->outbox, orphans, REF(task));
        task_set_put(&draft->tasks, task);
        draft->active_count += task_state(task) == TASK_ACTIVE;
        owners_store(owners, draft);
    }
    if (is_owned(old)) {
        struct owner_info *draft = owners_draft(owners, old->membership->controller);
        if (task_set_find(draft->tasks, old) == old && old != task)
            task_set_remove(&draft->tasks, old);
        draft->active_count -= task_state(old) == TASK_ACTIVE;
        owners_store(owners, draft);
    }
}

void owners_search_for_missing(struct owner_store *owners)
{
    FOR_EACH_IN_SET (info, owners->set)
        if (owners_is_awaited(owners, info))
            OUTBOX_ADD(owners->outbox, orphans, REF(SET_FIRST(info->tasks)));
}

static bool hand_down_alike(const struct owner *a, const struct owner *b)
{
    return a && b && a->membership == b->membership && a->problem == b->problem &&
           a->is_suspended == b->is_suspended && a->size == b->size &&
           a->max_runtime == b->max_runtime && (!a->max_runtime || a->started == b->started);
}

bool owners_set(struct owner_store *owners, atom uid, const struct owner *owner)
{
    struct owner_info *draft = owners_draft(owners, uid);
    bool changes_tasks = !draft->owner || (owner && !hand_down_alike(draft->owner, owner));

    draft->is_gone = !owner;
    if (owner) {
        ASSIGN(draft->owner, owner);
        draft->failed = MAX(draft->failed, owner->failed);
    }
    owners_store(owners, draft);
    return changes_tasks;
}

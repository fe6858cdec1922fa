/* Keeps each workload with the pods that name it, directly or through another. */
#include "store/workloads.h"

#include "base/table.h"

struct entry {
    atom id;
    const struct workload *workload; /* as last seen; NULL if it never was */
    const struct workload_ref *ref;  /* as some pod gave it */
    struct task_set tasks;
    GHashTable *singles; /* by gang: how many of its pods were bound as jobs of their own */
    bool is_gone;
    bool is_forbidden;
    bool has_changed;
};

static void entry_free(gpointer data)
{
    struct entry *entry = data;
    shared_unref(entry->id);
    shared_unref(entry->workload);
    shared_unref(entry->ref);
    SET_CLEAR(entry->tasks);
    g_clear_pointer(&entry->singles, g_hash_table_unref);
    g_free(entry);
}

static int by_id(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED)
{
    return atom_compare(a, b);
}

void workloads_init(struct workload_store *store, const struct transaction *transaction,
                    struct outbox *outbox)
{
    *store = (struct workload_store){transaction, outbox,
                                     .entries = g_tree_new_full(by_id, NULL, NULL, entry_free)};
}

void workloads_clear(struct workload_store *store)
{
    g_tree_unref(store->entries);
    g_queue_clear_full(&store->changed, shared_table_release);
}

static struct entry *find_or_add(struct workload_store *store, atom id)
{
    struct entry *entry = g_tree_lookup(store->entries, id);
    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->id = REF(id);
        g_tree_insert(store->entries, (gpointer)id, entry);
    }
    return entry;
}

/* Pods can outlive their workload, and until they go they remain its gang. */
static void remove_if_needless(struct workload_store *store, struct entry *entry)
{
    if (!entry->tasks.root && (!entry->workload || entry->is_gone))
        g_tree_remove(store->entries, entry->id);
}

static void note_change(struct workload_store *store, struct entry *entry)
{
    if (!entry->has_changed && entry->tasks.root)
        g_queue_push_tail(&store->changed, (gpointer)REF(entry->id));
    entry->has_changed |= entry->tasks.root != NULL;
}

bool workloads_take_changed(struct workload_store *store, struct task_set *members)
{
    SHARED_AUTO atom id = g_queue_pop_head(&store->changed);
    struct entry *entry = id ? g_tree_lookup(store->entries, id) : NULL;
    *members = (struct task_set){.root = entry ? REF(entry->tasks.root) : NULL};
    if (entry)
        entry->has_changed = false;
    return id != NULL;
}

void workloads_set(struct workload_store *store, atom id, const struct workload *workload)
{
    struct entry *entry = find_or_add(store, id);
    if (!entry->workload || (workload && workload != entry->workload))
        note_change(store, entry);
    entry->is_gone = !workload;
    ASSIGN(entry->workload, workload ?: entry->workload);
    remove_if_needless(store, entry);
}

/* Searching. */

static bool is_awaited(const struct workload_store *store, const struct entry *entry)
{
    return store->transaction->settings.awaits_owners &&
           !(entry && (entry->workload || entry->is_gone));
}

/* The question has the form of a pod that the workload controls. */
static void search(struct workload_store *store, const struct entry *entry)
{
    const struct workload_ref *ref = entry->ref;
    const struct membership membership = {
        .controller_name = ref->name, .workload = ref, .owner_kind = (uint16_t)ref->api};
    struct task *orphan = SHARE(SET_FIRST(entry->tasks));
    HAND_OVER(orphan->membership, INTERN(&membership));
    OUTBOX_ADD(store->outbox, orphans, (const struct task *)orphan);
}

void workloads_search_for_missing(struct workload_store *store)
{
    for (GTreeNode *at = g_tree_node_first(store->entries); at; at = g_tree_node_next(at))
        if (is_awaited(store, g_tree_node_value(at)))
            search(store, g_tree_node_value(at));
}

bool workloads_end_search(struct workload_store *store, const struct task *orphan,
                          enum search_result result)
{
    struct entry *entry = g_tree_lookup(store->entries, orphan->membership->workload->id);
    if (!entry || !is_awaited(store, entry))
        return false;
    if (result == SEARCH_ABSENT || entry->is_forbidden != (result == SEARCH_FORBIDDEN))
        note_change(store, entry);
    entry->is_gone = result == SEARCH_ABSENT;
    entry->is_forbidden = result == SEARCH_FORBIDDEN;
    return !entry->is_gone;
}

/* Following the pods. */

static bool was_bound_singly(const struct task *task)
{
    return task->life->grant && !task->life->grant->job && task_state(task) == TASK_ACTIVE;
}

static void count_single(struct workload_store *store, struct entry *entry, atom gang, int sign)
{
    entry->singles = entry->singles ?: shared_table_new();
    bool had_one = g_hash_table_contains(entry->singles, gang ?: entry->id);
    counts_add(entry->singles, gang ?: entry->id, sign);
    if (had_one != g_hash_table_contains(entry->singles, gang ?: entry->id))
        note_change(store, entry);
}

static void add_task(struct workload_store *store, const struct workload_ref *ref,
                     const struct task *task)
{
    struct entry *entry = find_or_add(store, ref->id);
    bool is_first = !entry->tasks.root;
    task_set_put(&entry->tasks, task);
    ASSIGN(entry->ref, ref);
    if (is_first && store->transaction->is_synced && is_awaited(store, entry))
        search(store, entry);
    if (was_bound_singly(task))
        count_single(store, entry, ref->gang, 1);
}

static void remove_task(struct workload_store *store, const struct workload_ref *ref,
                        const struct task *old, const struct task *task)
{
    struct entry *entry = g_tree_lookup(store->entries, ref->id);
    if (old != task && task_set_find(entry->tasks, old) == old)
        task_set_remove(&entry->tasks, old);
    if (was_bound_singly(old))
        count_single(store, entry, ref->gang, -1);
    remove_if_needless(store, entry);
}

static const struct workload_ref *ref_of(const struct task *task)
{
    return task && task->membership && !task->is_placeholder ? task_own_membership(task)->workload
                                                             : NULL;
}

void workloads_replace_task(struct workload_store *store, const struct task *old,
                            const struct task *task)
{
    /* Added first, so that the entries do not lapse in between. */
    if (ref_of(task))
        add_task(store, ref_of(task), task);
    if (task && task->ties->parent_workload)
        add_task(store, task->ties->parent_workload, task);
    if (ref_of(old))
        remove_task(store, ref_of(old), old, task);
    if (old && old->ties->parent_workload)
        remove_task(store, old->ties->parent_workload, old, task);
}

/* Handing down. */

/* What a reference leads to. Both may be NULL. */
struct finding {
    const struct entry *entry;
    const struct workload *workload;
};

static struct finding look_up(const struct workload_store *store, const struct workload_ref *ref)
{
    const struct entry *entry = ref ? g_tree_lookup(store->entries, ref->id) : NULL;
    const struct workload *workload = entry ? entry->workload : NULL;
    bool is_namesake = workload && ref->uid && ref->uid != workload->uid;
    return (struct finding){entry, is_namesake ? NULL : workload};
}

/* Returns a new reference, or NULL. */
static const struct reason *wait_for(const struct workload_store *store,
                                     const struct workload_ref *ref, bool is_essential)
{
    struct finding found = look_up(store, ref);
    if (found.workload)
        return REF(found.workload->problem);
    if (!ref || !store->transaction->settings.awaits_owners)
        return NULL;
    bool is_absent = found.entry && found.entry->is_gone && !found.entry->workload;
    if (is_absent && !is_essential)
        return NULL;
    enum reason_code code = is_absent                                  ? REASON_WORKLOAD_MISSING
                            : found.entry && found.entry->is_forbidden ? REASON_WORKLOAD_FORBIDDEN
                                                                       : REASON_WORKLOAD_UNREAD;
    return REASON(code, .text = ref->kind, .name = ref->name);
}

static void inherit(struct arena *arena, struct task *draft, struct membership *membership,
                    const struct workload *workload)
{
    const struct membership *base = workload->membership;
    membership->spec = KEEP(arena, job_spec_inherit(membership->spec, base->spec));
    membership->pod_set = membership->pod_set ?: base->pod_set;
    if (membership->kind != JOB_GROUP && base->kind == JOB_GROUP) {
        membership->kind = JOB_GROUP;
        membership->name = base->name;
        membership->key = base->key;
    }
    if (workload->max_runtime)
        draft->max_runtime = MIN(draft->max_runtime ?: NEVER, workload->max_runtime);
    draft->endless &= !workload->ends;
}

static void join_gang(struct arena *arena, struct membership *membership,
                      const struct workload *workload, const struct workload *top)
{
    const struct workload_ref *ref = membership->workload;
    membership->kind = JOB_ANNOTATED;
    membership->name = top->name;
    if (top->names_gang || !ref->gang)
        membership->key = top->names_gang ? top->uid : workload->uid;
    else
        membership->key =
            ref->uid ? ref->gang : KEEP(arena, atom_printf("%s/%s", workload->uid, ref->gang));
}

static void take_role(struct task *draft)
{
    FOR_EACH (role, draft->ties->workload->roles)
        if (!draft->ties->workload_role && selector_matches(role->selector, draft->labels, NULL)) {
            EDIT(draft->ties)->workload_role = (uint32_t)(role - draft->ties->workload->roles) + 1;
            ASSIGN(draft->role, role->name ?: draft->role);
        }
}

/* Pods that run as jobs of their own can never join a gang, which would wait for them in vain. */
static bool stays_single(const struct entry *entry, const struct task *task)
{
    atom gang = task->membership->workload->gang ?: entry->id;
    return task->life->grant ? !task->life->grant->job
                             : entry->singles && g_hash_table_contains(entry->singles, gang);
}

void workloads_hand_down(const struct workload_store *store, struct task *draft)
{
    const struct workload_ref *ref = task_own_membership(draft)->workload;
    struct finding found = look_up(store, ref);
    const struct workload *workload = found.workload;
    ASSIGN(EDIT(draft->ties)->parent_workload, workload ? workload->parent : NULL);
    const struct workload *parent = look_up(store, draft->ties->parent_workload).workload;
    if (!draft->node && !draft->wait->owner_wait)
        EDIT(draft->wait)->owner_wait = wait_for(store, ref, draft->membership->kind == JOB_LONE)
                                            ?: wait_for(store, draft->ties->parent_workload, false);
    HAND_OVER(EDIT(draft->ties)->workload, NULL);
    HAND_OVER(EDIT(draft->ties)->top_workload, NULL);
    EDIT(draft->ties)->workload_role = 0;
    if (!workload)
        return;

    ARENA_AUTO struct arena arena = {0};
    struct membership membership = *draft->membership;
    inherit(&arena, draft, &membership, workload);
    if (parent)
        inherit(&arena, draft, &membership, parent);
    if (!stays_single(found.entry, draft)) {
        EDIT(draft->ties)->workload = REF(workload);
        EDIT(draft->ties)->top_workload = REF(parent ?: workload);
        take_role(draft);
        if (membership.kind != JOB_GROUP)
            join_gang(&arena, &membership, workload, parent ?: workload);
    }
    task_set_membership(draft, INTERN(&membership));
}

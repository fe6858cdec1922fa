/* Each pod that is to come has a slot. A pod takes the slot of its rank, or else any of its role's.
 */
#include "cache/placeholders.h"

/* The pods whose start brings the followers. */
struct forerunners {
    bool exist;
    bool are_bound;
};

struct slot {
    const struct role_plan *role;
    const struct followers *followers;
    int32_t rank;
    struct forerunners forerunners;
    const struct task *placeholder;
    const struct task *pod;
};

struct matching {
    struct task_store *tasks;
    const struct job *job;
    struct workload_plan *plan;
    const struct task *speaker;
    GHashTable *members; /* pods and placeholders, by key_of() */
    VECTOR(struct slot) slots;
    struct task_set obsolete; /* placeholders */
};

static bool awaits_eviction(const struct job *job)
{
    FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
        if (!task->is_placeholder && !task->life->deletion_began)
            return true;
    return false;
}

void placeholders_prune(struct task_store *tasks, const struct job *draft)
{
    if (draft->usage->placeholder_count == 0)
        return;
    /* The eviction of its pods may yet be refused, so an evicted placeholder keeps its room until
     * that is known. */
    if (!awaits_eviction(draft))
        tasks_drop_placeholders(tasks, draft, TASK_LEAVING);
    if (job_bound_count(draft) == 0)
        tasks_drop_placeholders(tasks, draft, TASK_ACTIVE);
    const struct task *pod = job_representative(draft);
    if (!pod || task_state(pod) > TASK_ACTIVE)
        tasks_drop_placeholders(tasks, draft, TASK_PENDING);
}

static gpointer key_of(const struct matching *matching, const struct role_plan *role, int32_t rank,
                       bool is_placeholder)
{
    size_t index = (size_t)(role - matching->plan->roles.items);
    return GSIZE_TO_POINTER(index << 32 | (size_t)rank << 1 | is_placeholder);
}

/* A pod that is gated or blocked cannot take a place yet. */
static const enum task_state member_states[] = {TASK_ACTIVE, TASK_SUCCEEDED, TASK_PENDING};

/* The job's tasks are replaced as the slots are filled, so the plan's arena keeps these. */
static void index_members(struct matching *matching)
{
    for (size_t i = 0; i < G_N_ELEMENTS(member_states); i++) {
        struct task_set members = matching->job->tasks[member_states[i]];
        KEEP(&matching->plan->arena, REF(members.root));
        FOR_EACH_IN_SET (task, members) {
            const struct role_plan *role = workload_plan_role(matching->plan, task);
            if (task->is_placeholder)
                task_set_put(&matching->obsolete, task);
            gpointer key = role ? key_of(matching, role, task->rank, task->is_placeholder) : NULL;
            if (role && !g_hash_table_contains(matching->members, key))
                g_hash_table_insert(matching->members, key, (gpointer)task);
        }
    }
}

static struct forerunners forerunners_of(const struct matching *matching,
                                         const struct role_plan *role,
                                         const struct followers *followers)
{
    if (role->role->follows_own_first) {
        const struct task *first = g_hash_table_lookup(
            matching->members, key_of(matching, role, followers->first_rank - 1, false));
        return (struct forerunners){first && task_state(first) <= TASK_ACTIVE,
                                    first && first->node};
    }
    struct forerunners all = {0};
    FOR_EACH_IN_VECTOR (other, matching->plan->roles)
        if (other->role->stage == role->role->stage) {
            all.exist |= other->first != NULL;
            all.are_bound |= other->bound > 0;
        }
    return all;
}

/* A part needs all its pods, even beyond the job's minimum. */
static void list_slots(struct matching *matching, const struct role_plan *role)
{
    int64_t left =
        role->role->follows_own_first || role->role->sub_groups ? INT64_MAX : role->minimum;
    FOR_EACH (followers, role->role->followers) {
        struct slot slot = {role, followers,
                            .forerunners = forerunners_of(matching, role, followers)};
        for (uint32_t i = 0; slot.forerunners.exist && i < followers->count && left-- > 0; i++) {
            slot.rank = followers->first_rank + (int32_t)i;
            slot.placeholder =
                g_hash_table_lookup(matching->members, key_of(matching, role, slot.rank, true));
            slot.pod =
                g_hash_table_lookup(matching->members, key_of(matching, role, slot.rank, false));
            PUSH(&matching->plan->arena, matching->slots, slot);
        }
    }
}

/* For the slots from `first` on, which are one role's. Pods that have been placed take those that
 * have no placeholder any more, and so a newcomer gets a placeholder's node. */
static void seat_the_rest(struct matching *matching, const struct role_plan *role, size_t first)
{
    g_autoptr(GHashTable) seated = g_hash_table_new(NULL, NULL);
    struct slot *slots = matching->slots.items;
    for (size_t i = first; i < matching->slots.count; i++)
        g_hash_table_add(seated, (gpointer)slots[i].pod);
    for (int has_placeholder = 0; has_placeholder <= 1; has_placeholder++) {
        size_t next = first;
        for (size_t i = 0; i < G_N_ELEMENTS(member_states); i++)
            FOR_EACH_IN_SET (task, matching->job->tasks[member_states[i]]) {
                if (task->is_placeholder || workload_plan_role(matching->plan, task) != role ||
                    g_hash_table_contains(seated, task))
                    continue;
                while (next < matching->slots.count &&
                       (slots[next].pod || (slots[next].placeholder != NULL) != has_placeholder))
                    next++;
                if (next == matching->slots.count)
                    break;
                slots[next].pod = task;
                g_hash_table_add(seated, (gpointer)task);
            }
    }
}

/* Returns a draft. */
static struct task *placeholder_for(const struct matching *matching, const struct slot *slot)
{
    const struct task *speaker = matching->speaker;
    const struct workload_role *role = slot->role->role;
    const struct workload *workload =
        slot->role->is_in_appendix ? speaker->ties->top_workload : speaker->ties->workload;
    struct membership membership = *speaker->membership;
    membership.controller = membership.controller_name = NULL;
    membership.owner_kind = OWNER_OTHER;
    membership.pod_set = slot->followers->pod_set;
    struct task *draft = SHARE(&(struct task){
        BLANK_TASK,
        .namespace = speaker->namespace,
        .labels = slot->followers->labels,
        .shape = slot->followers->shape,
        .role = role->name,
        .priority_class = speaker->priority_class,
        .job = matching->job->id,
        .created = speaker->created,
        .max_runtime = speaker->max_runtime,
        .priority = speaker->priority,
        .rank = slot->rank,
        .is_leader = role->is_leader,
        .never_preempts = speaker->never_preempts,
        .endless = speaker->endless,
        .is_placeholder = true,
    });
    EDIT(draft->ties)->workload = REF(workload);
    EDIT(draft->ties)->workload_role = (uint32_t)(role - workload->roles) + 1;
    draft->membership = INTERN(&membership);
    draft->uid = atom_printf("%s/to-come/%td/%d", matching->job->id,
                             slot->role - matching->plan->roles.items, slot->rank);
    draft->name = atom_printf("%s %d, to come", role->name ?: "pod", slot->rank % RANKS_PER_JOB);
    return draft;
}

static void hand_over_node(struct task_store *tasks, const struct slot *slot)
{
    atom node = slot->placeholder->node ?: slot->placeholder->wait->nomination;
    if (!node || task_state(slot->pod) != TASK_PENDING)
        return;
    struct task *draft = SHARE(slot->pod);
    ASSIGN(EDIT(draft->wait)->nomination, node);
    tasks_store(tasks, draft);
}

static bool is_current(const struct matching *matching, const struct slot *slot)
{
    const struct task *placeholder = slot->placeholder;
    if (placeholder->node)
        return slot->forerunners.are_bound;
    return placeholder->shape == slot->followers->shape &&
           placeholder->labels == slot->followers->labels &&
           placeholder->max_runtime == matching->speaker->max_runtime;
}

/* True if it has made a placeholder. A pod that has come and gone is a lost member, and gets none.
 */
static bool fill(struct matching *matching, const struct slot *slot, bool is_new_run)
{
    if (slot->pod && slot->placeholder)
        hand_over_node(matching->tasks, slot);
    if (slot->pod || (!slot->placeholder && slot->forerunners.are_bound && !is_new_run))
        return false;
    if (slot->placeholder)
        task_set_remove(&matching->obsolete, slot->placeholder);
    if (slot->placeholder && is_current(matching, slot))
        return false;
    tasks_store(matching->tasks, placeholder_for(matching, slot));
    return true;
}

/* An edit of the workload gives its pods another value of it, and the placeholders must follow. */
static void follow_edits(struct task_store *tasks, const struct job *job,
                         const struct task *speaker)
{
    static const enum task_state states[] = {TASK_PENDING, TASK_ACTIVE};
    for (size_t i = 0; job->usage->placeholder_count > 0 && i < G_N_ELEMENTS(states); i++) {
        struct task_set members = {.root = REF(job->tasks[states[i]].root)};
        FOR_EACH_IN_SET (task, members) {
            if (!task->is_placeholder)
                continue;
            const struct workload *workload = task->ties->workload->is_appendix
                                                  ? speaker->ties->top_workload
                                                  : speaker->ties->workload;
            if (task->ties->workload == workload)
                continue;
            struct task *draft = SHARE(task);
            ASSIGN(EDIT(draft->ties)->workload, workload);
            tasks_store(tasks, draft);
        }
        SET_CLEAR(members);
    }
}

static bool expects_pods(const struct job *job, const struct workload_plan *plan)
{
    bool has_followers = false;
    FOR_EACH_IN_VECTOR (role, plan->roles)
        has_followers |= (role->is_due || role->is_latecomer) && role->role->followers;
    return has_followers && !job->shut && job->outcome == WORKLOAD_UNFINISHED;
}

bool placeholders_follow(struct task_store *tasks, const struct job *draft,
                         struct workload_plan *plan, bool is_new_run)
{
    bool has_changed = draft->usage->placeholder_count > 0;
    if (!expects_pods(draft, plan)) {
        tasks_drop_placeholders(tasks, draft, TASK_PENDING);
        tasks_drop_placeholders(tasks, draft, TASK_ACTIVE);
        return has_changed;
    }
    if (!has_changed && !is_new_run && job_count(draft, TASK_PENDING) == 0)
        return false;

    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    struct matching matching = {tasks, draft, plan, KEEP(&plan->arena, REF(plan->speaker)),
                                .members = members};
    follow_edits(tasks, draft, matching.speaker);
    index_members(&matching);
    FOR_EACH_IN_VECTOR (role, plan->roles) {
        size_t first = matching.slots.count;
        if (role->is_due || role->is_latecomer)
            list_slots(&matching, role);
        if (matching.slots.count > first && !role->role->follows_own_first)
            seat_the_rest(&matching, role, first);
    }
    has_changed = false;
    FOR_EACH_IN_VECTOR (slot, matching.slots)
        has_changed |= fill(&matching, slot, is_new_run);
    has_changed |= matching.obsolete.root != NULL;
    FOR_EACH_IN_SET (task, matching.obsolete)
        tasks_observe(tasks, task->uid, NULL);
    SET_CLEAR(matching.obsolete);
    transaction_note_change(tasks->transaction, has_changed);
    return has_changed;
}

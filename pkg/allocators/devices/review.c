/* kube-controller-manager frees a claim once its pods have ended. It never frees one that is
 * reserved for a pod which still waits, as after a refusal or a crash. Those are undone here. */
#include "allocators/devices/review.h"

#include "allocators/devices/progress.h"
#include "allocators/devices/shelf.h"
#include "base/table.h"

#define UNDO_AGAIN_AFTER (5 * SECOND)

enum {
    LEAST_CENSUS_LIMIT = 64
};

static void note(struct filing_set *ids, atom id)
{
    SHARED_AUTO const struct filing *filing = SHARE(&(struct filing){.name = id});
    filing_set_put(ids, filing);
}

/* The first review looks at every claim, and a standby has none. */
static void touch(struct allocator_data *data, atom id)
{
    if (data->has_reviewed)
        note(&data->unreviewed, id);
}

enum relevance review_observe_claim(struct allocator_context *self, const struct change *change)
{
    struct allocator_data *data = self->data;
    SHARED_AUTO atom id = device_claim_id(change->namespace, change->name);
    struct account *draft = ledger_draft(data->ledger, id);
    SHARED_AUTO const struct device_allocation *before = REF(account_allocation(draft));
    SHARED_AUTO const atom *consumers = draft->claim ? REF(draft->claim->consumers) : NULL;
    ASSIGN(draft->claim, change->device_claim);
    /* Our own writes are no news to a session. */
    bool is_news =
        !allocations_agree(before, account_allocation(draft)) ||
        (draft->joiners == 0 && consumers != (draft->claim ? draft->claim->consumers : NULL));
    ledger_store(edit_ledger(data), draft);
    touch(data, id);
    return is_news ? RELEVANT_TO_CLAIMS : RELEVANT_TO_NONE;
}

static void enrol(struct allocator_data *data, atom id, const struct task *task, bool present,
                  bool is_news)
{
    struct account *draft = ledger_draft(data->ledger, id);
    (present ? task_set_put : task_set_remove)(&draft->pods, task);
    ledger_store(edit_ledger(data), draft);
    if (is_news)
        touch(data, id);
}

static void enrol_in_all(struct allocator_data *data, const struct task *task, bool present,
                         bool is_news)
{
    if (!task || !task->ties->claims || task_state(task) > TASK_LEAVING)
        return;
    FOR_EACH (reference, task->ties->claims->references)
        if (reference->id)
            enrol(data, reference->id, task, present, is_news);
    FOR_EACH (choice, task->life->choices)
        if (choice->assumed_devices && choice->assumed_devices->is_extended)
            enrol(data, choice->assumed_devices->claim->id, task, present, is_news);
}

bool review_observe_task(struct allocator_context *self, const struct task *old,
                         const struct task *task)
{
    if (!(old && old->ties->claims) && !(task && task->ties->claims))
        return false;
    bool is_news = !old || !task || task_state(old) != task_state(task) ||
                   old->assumed != task->assumed || old->ties->claims != task->ties->claims;
    enrol_in_all(self->data, old, false, is_news);
    enrol_in_all(self->data, task, true, is_news);
    return false;
}

static void choose_carriers(struct account *draft)
{
    const struct task *first[TASK_LEAVING + 1] = {0};
    FOR_EACH_IN_SET (pod, draft->pods)
        first[task_state(pod)] = first[task_state(pod)] ?: pod;
    const struct task *carrier = first[TASK_ACTIVE] ?: first[TASK_LEAVING];
    const struct task *heir = first[TASK_ACTIVE] ? NULL : first[TASK_PENDING];
    ASSIGN(draft->carrier, carrier ? carrier->uid : NULL);
    ASSIGN(draft->heir, heir ? heir->uid : NULL);
}

static bool is_stranded(const struct task *task)
{
    return task && task->membership && !task->node && task_state(task) < TASK_ACTIVE;
}

static bool is_kept(const struct state *state, const struct account *account)
{
    const struct device_claim *claim = account->claim;
    if (!account_written(account))
        return false;
    bool kept = !claim->consumers || !claim->has_finalizer || claim->has_other_consumers;
    FOR_EACH (uid, kept ? NULL : claim->consumers) {
        const struct task *task = g_hash_table_lookup(state->tasks, *uid);
        bool is_counted = task && task->node && task_set_find(account->pods, task);
        kept |= task && task_state(task) <= TASK_LEAVING && !is_counted && !is_stranded(task);
    }
    return kept;
}

/* Returns a new reference, or NULL if there is nothing to undo. */
static struct assumed_devices *undo_for(const struct state *state, const struct account *account)
{
    const struct device_claim *claim = account->claim;
    if (!claim)
        return NULL;
    struct assumed_devices undo = {.claim = claim};
    FOR_EACH (uid, claim->consumers) {
        const struct task *task = g_hash_table_lookup(state->tasks, *uid);
        if (is_stranded(task))
            task_set_put(&undo.pods, task);
    }
    SHARED_AUTO const struct set_node *pods = undo.pods.root;
    const struct task *owner = g_hash_table_lookup(state->tasks, claim->controller);
    if (pods) {
        undo.task = SET_FIRST(undo.pods);
        /* Pods that are about to be listed rely on the devices. */
        bool is_last = SET_SIZE(undo.pods) == list_length(claim->consumers);
        undo.step = is_last && account->placed == 0 ? STEP_DEALLOCATE : STEP_UNRESERVE;
        return is_last && account->placed > 0 ? NULL : SHARE(&undo);
    }
    undo.task = owner;
    undo.step = STEP_DELETE;
    bool is_spent =
        claim->is_extended && !claim->deleting && owner && owner->membership && !account->pods.root;
    return is_spent ? SHARE(&undo) : NULL;
}

/* True if there is something to undo, now or later. */
static bool order_undo(struct allocator_context *self, struct account *draft, struct review *review)
{
    SHARED_AUTO const struct assumed_devices *undo = undo_for(self->state, draft);
    if (!undo)
        return false;
    millis due =
        account_is_being_undone(draft) ? draft->undone_at + UNDO_AGAIN_AFTER : review->undoes_from;
    if (due <= self->state->now) {
        const struct choice choice = {.key = draft->id,
                                      .name = undo->claim->name,
                                      .version = undo->claim->version,
                                      .assumed_devices = undo};
        PUSH(&review->arena, review->undos,
             (struct undo){KEEP(&review->arena, REF(undo->task)),
                           KEEP(&review->arena, SHARE(&choice))});
        ASSIGN(draft->undone, undo->claim->version);
        draft->undone_at = self->state->now;
        due = draft->undone_at + UNDO_AGAIN_AFTER;
    }
    self->data->next_undo = MIN(self->data->next_undo, due);
    return true;
}

static void warn_of_clash(const struct allocator_data *data, const struct account *account,
                          struct review *review)
{
    FOR_EACH_IN_SET (pod, account->pods)
        if (pod->membership && task_state(pod) == TASK_ACTIVE && !pod->assumed &&
            !allocation_has_room(data->catalogue, data->ledger, account->id,
                                 account_written(account), HOLDERS_WRITTEN))
            PUSH(&review->arena, review->warnings,
                 (struct pod_warning){KEEP(&review->arena, REF(pod)),
                                      KEEP(&review->arena, REASON(REASON_DEVICE_CLASH,
                                                                  .name = account->claim->name))});
}

static void look_for_clashes(const struct allocator_data *data, const struct account *account,
                             struct review *review)
{
    const struct device_allocation *allocation = account_written(account);
    if (!allocation || allocation_has_room(data->catalogue, data->ledger, account->id, allocation,
                                           HOLDERS_WRITTEN))
        return;
    FOR_EACH (result, allocation->results)
        FOR_EACH_IN_SET (holder, ledger_holders(data->ledger, result->pool_id))
            if (account_written(holder))
                warn_of_clash(data, holder, review);
}

static void review_claim(struct allocator_context *self, atom id, struct review *review)
{
    struct allocator_data *data = self->data;
    struct account *draft = ledger_draft(data->ledger, id);
    choose_carriers(draft);
    draft->is_kept = is_kept(self->state, draft);
    review->could_alter_plan |=
        account_lapses(draft) != account_lapses(ledger_find(data->ledger, id));
    if (order_undo(self, draft, review))
        note(&data->stranded, id);
    else
        filing_set_remove(&data->stranded, &(struct filing){.name = id});
    FOR_EACH_IN_SET (pod, draft->pods)
        task_set_put(&review->tasks, pod);
    ledger_store(edit_ledger(data), draft);
    look_for_clashes(data, ledger_find(data->ledger, id), review);
}

static void review_everything(struct allocator_context *self, struct review *review)
{
    review->amends_nodes = true;
    FOR_EACH_IN_TABLE (const struct task, task, self->state->tasks)
        if (task->ties->claims)
            task_set_put(&review->tasks, task);
}

/* Drops the censuses now and then. Those that are still needed come back with the next amendments.
 */
static bool forget_censuses(struct allocator_data *data)
{
    data->census_limit = data->census_limit ?: 2 * SET_SIZE(data->censuses) + LEAST_CENSUS_LIMIT;
    if (SET_SIZE(data->censuses) <= data->census_limit)
        return false;
    SET_CLEAR(data->censuses);
    data->census_limit = 0;
    return true;
}

void review_claims(struct allocator_context *self, struct review *review)
{
    struct allocator_data *data = self->data;
    bool has_changed = catalogue_is_stale(data->catalogue);
    if (has_changed)
        catalogue_refresh(edit_catalogue(data));
    review->could_alter_plan |= has_changed;
    if (forget_censuses(data) || has_changed)
        review_everything(self, review);
    if (!data->has_reviewed)
        FOR_EACH_IN_SET (account, data->ledger->accounts)
            note(&data->unreviewed, account->id);
    data->has_reviewed = true;
    if (data->next_undo <= self->state->now) {
        FOR_EACH_IN_SET (filing, data->stranded)
            filing_set_put(&data->unreviewed, filing);
        data->next_undo = NEVER;
    }
    FOR_EACH_IN_SET (filing, data->unreviewed)
        review_claim(self, filing->name, review);
    SET_CLEAR(data->unreviewed);
    review->due = MIN(review->due, data->next_undo);
}

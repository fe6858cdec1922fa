/* Each step is worked out from what the watch shows, so any write can be repeated or lost.
 *
 * The API server lets two claims have one device. So a pod is bound only once the watch has shown
 * our own allocation, and gives way if by then it has shown another on the same device. */
#include "allocators/devices/progress.h"

#include "allocators/devices/shelf.h"

bool allocations_agree(const struct device_allocation *a, const struct device_allocation *b)
{
    if (!a || !b || list_length(a->results) != list_length(b->results))
        return a == b;
    FOR_EACH (result, a->results) {
        const struct device_result *other = &b->results[result - a->results];
        if (result->request != other->request || result->pool_id != other->pool_id ||
            result->device != other->device)
            return false;
    }
    return true;
}

static bool is_on_offer(const struct catalogue *catalogue, const struct assumed_devices *assumed)
{
    FOR_EACH (result, assumed->allocation->results) {
        const struct device_pool *pool = catalogue_pool(catalogue, result->pool_id);
        const struct pool_device *item = device_pool_find(pool, result->device);
        if (!item ||
            !pool_device_is_tolerated(
                item, claim_spec_option(assumed->claim->spec, result->request), EFFECT_NO_SCHEDULE))
            return false;
    }
    return true;
}

/* Whether the claim is still the one that was chosen for, and nothing else is meant for it. */
static bool claim_stands(const struct account *account, const struct assumed_devices *assumed)
{
    const struct device_claim *claim = account->claim;
    if (!claim)
        return !assumed->claim->uid;
    bool is_same = assumed->claim->uid ? claim->uid == assumed->claim->uid
                                       : claim->controller == assumed->claim->controller;
    if (!is_same || claim->deleting || account_is_being_undone(account))
        return false;
    return account_allocation(account)
               ? allocations_agree(account_allocation(account), assumed->allocation)
               : assumed->is_new;
}

bool progress_recheck(struct allocator_context *self, const struct allocation *allocation)
{
    const struct allocator_data *data = self->data;
    size_t missing = 0;
    FOR_EACH (need, allocation->task->shape->devices)
        missing += !need->is_extended;
    FOR_EACH (choice, allocation->choices) {
        const struct assumed_devices *assumed = choice->assumed_devices;
        if (!assumed || !assumed->allocation)
            continue;
        missing -= !assumed->is_extended;
        const struct account *account = ledger_find(data->ledger, assumed->claim->id);
        if (!assumed->is_extended && !claim_stands(account, assumed))
            return false;
        if (!account_allocation(account) &&
            !(is_on_offer(data->catalogue, assumed) &&
              allocation_has_room(data->catalogue, data->ledger, assumed->claim->id,
                                  assumed->allocation, HOLDERS_ALL)))
            return false;
    }
    return missing == 0;
}

static bool is_in_use(const struct account *account)
{
    FOR_EACH_IN_SET (pod, account->pods)
        if (pod->node && !pod->assumed)
            return true;
    return false;
}

static bool is_broken(const struct allocator_data *data, const struct account *account,
                      const struct assumed_devices *assumed)
{
    if (!claim_stands(account, assumed) ||
        (!account_written(account) && !is_on_offer(data->catalogue, assumed)))
        return true;
    return !is_in_use(account) &&
           !allocation_has_room(data->catalogue, data->ledger, assumed->claim->id,
                                assumed->allocation, HOLDERS_WRITTEN);
}

/* For an open choice, sets `*step`. */
static enum choice_state judge(struct allocator_context *self,
                               const struct assumed_devices *assumed, const struct task *task,
                               enum claim_step *step)
{
    const struct account *account = ledger_find(self->data->ledger, assumed->claim->id);
    const struct device_claim *claim = account->claim;
    if (assumed->is_foreseen)
        return CHOICE_SHOWN;
    if (assumed->allocation && is_broken(self->data, account, assumed))
        return CHOICE_BROKEN;
    if (assumed->allocation &&
        !(claim && claim->allocation && atom_list_contains(claim->consumers, task->uid))) {
        *step = !claim                                      ? STEP_CREATE
                : claim->allocation || claim->has_finalizer ? STEP_RESERVE
                                                            : STEP_PROTECT;
        return CHOICE_OPEN;
    }
    *step = STEP_ANNOUNCE;
    atom announced = task->ties->claims ? task->ties->claims->announced : NULL;
    bool is_announced = announced == (assumed->allocation ? assumed->claim->name : NULL);
    return assumed->is_extended && !is_announced ? CHOICE_OPEN : CHOICE_SHOWN;
}

struct pre_bind_status progress_pre_bind(struct allocator_context *self, const struct task *task,
                                         const struct node *node G_GNUC_UNUSED)
{
    struct pre_bind_status status = {0};
    FOR_EACH (choice, task->life->choices) {
        enum claim_step step;
        enum choice_state state = choice->assumed_devices
                                      ? judge(self, choice->assumed_devices, task, &step)
                                      : CHOICE_SHOWN;
        if (state == CHOICE_SHOWN)
            continue;
        SHARED_AUTO const struct reason *cause =
            REASON(state == CHOICE_OPEN ? REASON_CLAIM_UNWRITTEN : REASON_CLAIM_CHANGED);
        pre_bind_status_merge(
            &status, (struct pre_bind_status){
                         REASON(REASON_CLAIM_NOT_ALLOCATED, .name = choice->name, .cause = cause),
                         .has_failed = state == CHOICE_BROKEN, .is_brief = state == CHOICE_OPEN});
    }
    return status;
}

enum choice_state progress_check_choice(struct allocator_context *self, const struct choice *choice,
                                        const struct choice **current)
{
    SHARED_AUTO struct assumed_devices *assumed = SHARE(choice->assumed_devices);
    const struct account *account = ledger_find(self->data->ledger, assumed->claim->id);
    /* One write lists all the pods that wait for the claim, or they would make each other stale. */
    const atom *consumers = account->claim ? account->claim->consumers : NULL;
    FOR_EACH_IN_SET (pod, account->pods)
        if (pod->assumed && !atom_list_contains(consumers, pod->uid))
            task_set_put(&assumed->pods, pod);
    const struct task *task =
        SET_FIRST(assumed->pods) ?: g_hash_table_lookup(self->state->tasks, assumed->task->uid);
    enum choice_state state = task ? judge(self, assumed, task, &assumed->step) : CHOICE_BROKEN;
    if (state != CHOICE_OPEN)
        return state;
    ASSIGN(assumed->claim, account->claim ?: assumed->claim);
    struct choice renewed = *choice;
    renewed.version = assumed->claim->version;
    renewed.assumed_devices = assumed;
    *current = SHARE(&renewed);
    return state;
}

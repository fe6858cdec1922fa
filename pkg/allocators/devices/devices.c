/* The allocator's table, and the hooks that only keep its data. */
#include "allocators/devices/devices.h"

#include "allocators/devices/needs.h"
#include "allocators/devices/placing.h"
#include "allocators/devices/progress.h"
#include "allocators/devices/readiness.h"
#include "allocators/devices/review.h"

static struct allocator_data *new_data(void)
{
    struct allocator_data *data = SHARE(&(struct allocator_data){.next_undo = NEVER});
    data->catalogue = SHARE(&(struct catalogue){});
    data->ledger = SHARE(&(struct ledger){});
    return data;
}

/* `assumed` is NULL for a pod that only names the claim. */
static void book(struct allocator_data *data, atom id, const struct assumed_devices *assumed,
                 enum task_status status, int sign)
{
    struct account *draft = ledger_draft(data->ledger, id);
    draft->placed += sign;
    draft->staying += status == STATUS_RELEASING ? 0 : sign;
    draft->joiners += assumed && !assumed->is_listed ? sign : 0;
    if (assumed && assumed->is_new) {
        draft->choosers += sign;
        ASSIGN(draft->assumed, draft->choosers > 0 ? draft->assumed ?: assumed->allocation : NULL);
    }
    ledger_store(edit_ledger(data), draft);
}

static void update(struct allocator_context *self, const struct allocation *allocation, int sign)
{
    const struct task *task = allocation->task;
    FOR_EACH (reference, task->ties->claims && task->node ? task->ties->claims->references : NULL)
        if (reference->id)
            book(self->data, reference->id, NULL, allocation->status, sign);
    FOR_EACH (choice, allocation->choices ?: task->life->choices)
        if (choice->assumed_devices)
            book(self->data, choice->assumed_devices->claim->id, choice->assumed_devices,
                 allocation->status, sign);
}

/* What a change to the catalogue means is known only at the next review. */
static enum relevance observe(struct allocator_context *self, const struct change *change)
{
    struct allocator_data *data = self->data;
    if (change->kind == KIND_DEVICE_CLAIM)
        return review_observe_claim(self, change);
    if (change->kind == KIND_DEVICE_API) {
        bool is_news = data->unserved_api != change->unserved_api;
        ASSIGN(data->unserved_api, change->unserved_api);
        return is_news ? RELEVANT_TO_CLAIMS : RELEVANT_TO_NONE;
    }
    if (change->kind == KIND_DEVICE_SLICE) {
        catalogue_set_slice(edit_catalogue(data), change->name, change->device_slice);
    } else if (change->kind == KIND_DEVICE_CLASS) {
        catalogue_set_class(edit_catalogue(data), change->name, change->device_class);
    } else if (change->kind == KIND_TAINT_RULE) {
        /* A rule is seen once for each version of its API that is served. */
        SHARED_AUTO atom name = atom_printf("%s/%u", change->name, change->dialect);
        catalogue_set_rule(edit_catalogue(data), name, change->taint_rule);
    }
    return RELEVANT_TO_NONE;
}

/* A claim keeps its devices for a while after its pod has gone. Count them as releasing meanwhile,
 * or a waiting job would evict another pod for devices that are about to be free. */
static void snapshot(struct allocator_context *self, struct choices unwritten G_GNUC_UNUSED)
{
    self->state->has_releasing |= self->data->ledger->lapsing_count > 0;
}

static void vacate(struct allocator_context *self, const struct task *task)
{
    FOR_EACH (reference, task->ties->claims ? task->ties->claims->references : NULL) {
        const struct account *account =
            reference->id ? ledger_find(self->data->ledger, reference->id) : NULL;
        if (!account || account->placed > 0 || !account_written(account) ||
            !account_lapses(account))
            continue;
        SHARED_AUTO struct device_claim *claim = SHARE(account->claim);
        HAND_OVER(claim->allocation, NULL);
        HAND_OVER(claim->consumers, NULL);
        struct account *draft = ledger_draft(self->data->ledger, reference->id);
        ASSIGN(draft->claim, claim);
        ledger_store(edit_ledger(self->data), draft);
    }
}

static void clone_node(struct allocator_context *self, const struct node *model,
                       const struct node *copy)
{
    if (self->data->catalogue->pools.root)
        catalogue_clone_node(edit_catalogue(self->data), model->name, copy->name);
}

static bool pre_filter(struct allocator_context *self G_GNUC_UNUSED, const struct task *task,
                       enum view view G_GNUC_UNUSED)
{
    return task->shape->devices != NULL;
}

static unsigned traits(const struct shape *shape)
{
    unsigned traits = 0;
    FOR_EACH (need, shape->devices)
        traits |= SHAPE_MAY_COMPETE | (need->is_fungible ? 0U : SHAPE_NEEDS_WHOLE_NODE) |
                  (need->may_cost_more ? SHAPE_MAY_COST_MORE : 0U) |
                  (need->prefers_nodes ? SHAPE_PREFERS_NODES : 0U);
    return traits;
}

static enum rivalry rivalry(struct allocator_context *self G_GNUC_UNUSED, const struct task *task,
                            const struct task *other)
{
    bool may_compete = task->shape->devices && other->shape->devices;
    return may_compete && ((traits(task->shape) | traits(other->shape)) & SHAPE_NEEDS_WHOLE_NODE)
               ? RIVALRY_POSSIBLE
               : RIVALRY_NONE;
}

const struct allocator devices_allocator = {
    .new_data = new_data,
    .close = placing_close,
    .update = update,
    .observe = observe,
    .observe_task = review_observe_task,
    .snapshot = snapshot,
    .vacate = vacate,
    .clone_node = clone_node,
    .amend_node = needs_amend_node,
    .amend_shape = needs_amend_shape,
    .review = review_claims,
    .pre_enqueue = readiness_pre_enqueue,
    .remark = readiness_remark,
    .pre_filter = pre_filter,
    .filter = placing_filter,
    .confines = placing_confines,
    .appraise = placing_appraise,
    .reserve = placing_reserve,
    .recheck = progress_recheck,
    .traits = traits,
    .rivalry = rivalry,
    .pre_bind = progress_pre_bind,
    .check_choice = progress_check_choice,
};

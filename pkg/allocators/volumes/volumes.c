/* The allocator's hooks, over the cluster's storage. */
#include "allocators/volumes/volumes.h"

#include "allocators/volumes/binder.h"
#include "allocators/volumes/cloning.h"
#include "allocators/volumes/provisioning.h"
#include "allocators/volumes/restrictions.h"

struct allocator_data {
    struct storage storage; /* the cache's has no assumed volumes booked */
    struct provision_set provisions;
    const struct storage *at_start; /* before a session first assumed a volume; NULL until then */
    PLAIN_DATA;
    millis next_expiry;     /* of the provisions that have lapsed */
    uint32_t waiting_count; /* of our pods that have mounts and no node */
};

static struct allocator_data *new_data(void)
{
    return SHARE(&(struct allocator_data){});
}

static void update(struct allocator_context *self, const struct allocation *allocation, int sign)
{
    const struct task *task = allocation->task;
    struct allocator_data *data = self->data;
    if (!task->ties->mounts)
        return;
    pod_index_update(&data->storage.users, NULL, state_node_name(self->state, allocation),
                     allocation, sign);
    FOR_EACH (mount, task->ties->mounts)
        if (mount->claim)
            pod_index_update(&data->storage.users, mount->id, NULL, allocation, sign);
    FOR_EACH (choice, allocation->choices)
        if (choice->assumed_volume) {
            data->at_start = data->at_start ?: SHARE(&data->storage);
            storage_book(&data->storage, choice->assumed_volume, sign);
        }
}

static void observe_claim(struct allocator_context *self, const struct change *change)
{
    struct allocator_data *data = self->data;
    millis now = self->state->now;
    SHARED_AUTO atom id = claim_id(change->namespace, change->name);
    provisions_observe_claim(&data->provisions, listing_of(data->storage.claims, id)->claim,
                             change->claim, now);
    storage_set_claim(&data->storage, id, change->claim);
    if (data->next_expiry <= now) {
        provisions_end(&data->provisions, self->state, NULL);
        data->next_expiry = now + MINUTE;
    }
}

static void observe_storage_capacity(struct allocator_context *self, const struct change *change)
{
    const struct storage_capacity *old =
        listing_of(self->data->storage.storage_capacities, change->uid)->storage_capacity;
    if (change->storage_capacity && (!old || old->bytes != change->storage_capacity->bytes))
        provisions_end(&self->data->provisions, self->state, change->storage_capacity);
    storage_set_storage_capacity(&self->data->storage, change->uid, change->storage_capacity);
}

static enum relevance observe(struct allocator_context *self, const struct change *change)
{
    struct storage *storage = &self->data->storage;
    if (change->kind == KIND_CLAIM)
        observe_claim(self, change);
    else if (change->kind == KIND_STORAGE_CAPACITY)
        observe_storage_capacity(self, change);
    else if (change->kind == KIND_VOLUME)
        storage_set_volume(storage, change->name, change->volume);
    else if (change->kind == KIND_STORAGE_CLASS)
        storage_set_class(storage, change->name, change->storage_class);
    else if (change->kind == KIND_DRIVER)
        storage_set_driver(storage, change->name, change->driver);
    else if (change->kind == KIND_ATTACH_LIMITS)
        storage_set_limits(storage, change->name, change->attach_limits);
    else if (change->kind == KIND_ATTACHMENT)
        storage_set_attachment(storage, change->name, change->attachment);
    else
        return RELEVANT_TO_NONE;
    return RELEVANT_TO_CLAIMS;
}

static bool observe_task(struct allocator_context *self, const struct task *old,
                         const struct task *task)
{
    self->data->waiting_count +=
        (uint32_t)(task_waits_with_claims(task) - task_waits_with_claims(old));
    return false;
}

static void snapshot(struct allocator_context *self, struct choices unwritten)
{
    struct storage *storage = &self->data->storage;
    if (self->data->waiting_count == 0)
        return;
    FOR_EACH_IN_VECTOR (choice, unwritten) {
        const struct assumed_volume *assumed_volume = (*choice)->assumed_volume;
        const struct volume_claim *claim = listing_of(storage->claims, (*choice)->key)->claim;
        /* The watch may show a claim as bound while its volume still looks free. Keep the volume
         * assumed, or it could be chosen for another claim. */
        if (assumed_volume && (assumed_volume->volume || (claim && !claim->bound)))
            storage_book(storage, assumed_volume, 1);
    }
    provisions_book(self->data->provisions, self->state, storage);
}

static void clone_node(struct allocator_context *self, const struct node *model,
                       const struct node *copy)
{
    storage_clone_node(&self->data->storage, model, copy);
}

static const struct reason *pre_enqueue(struct allocator_context *self, const struct task *task)
{
    return mounts_problem(&self->data->storage, task);
}

static bool pre_filter(struct allocator_context *self, const struct task *task,
                       enum view view G_GNUC_UNUSED)
{
    return task->ties->mounts && mounts_constrain(&self->data->storage, task);
}

static const char *filter(struct allocator_context *self, const struct task *task, uint32_t index,
                          enum view view)
{
    const struct node *node = state_node(self->state, index);
    return mounts_choose(&self->data->storage, task, node, NULL)
               ?: mounts_crowding(&self->data->storage, task, node->name, view);
}

static bool confines(struct allocator_context *self, const struct task *task, uint32_t node)
{
    const struct storage *storage = self->data->at_start ?: &self->data->storage;
    if (node == NOWHERE)
        return task->ties->mounts && mounts_constrain(storage, task);
    return mounts_choose(storage, task, state_node(self->state, node), NULL) != NULL;
}

static struct choice choice_of(struct arena *arena, const struct assumed_volume *assumed_volume)
{
    const struct volume_claim *claim = assumed_volume->claim;
    return (struct choice){.key = claim->id,
                           .name = claim->name,
                           .version = assumed_volume->volume ? assumed_volume->volume->version
                                                             : claim->version,
                           .assumed_volume = KEEP(arena, SHARE(assumed_volume)),
                           .when_failed = REASON_PVC_NOT_BOUND,
                           .when_broken = REASON_PVC_CHANGED};
}

static const struct choice *reserve(struct allocator_context *self, const struct task *task,
                                    uint32_t node)
{
    ARENA_AUTO struct arena arena = {0};
    SHARED_AUTO const struct assumed_volume *assumed_volumes = NULL;
    VECTOR(struct choice) choices = {0};
    mounts_choose(&self->data->storage, task, state_node(self->state, node), &assumed_volumes);
    FOR_EACH (assumed_volume, assumed_volumes)
        PUSH(&arena, choices, choice_of(&arena, assumed_volume));
    return SHARE_LIST(choices.items, choices.count);
}

static bool recheck(struct allocator_context *self, const struct allocation *allocation)
{
    const struct task *task = allocation->task;
    if (!task->ties->mounts)
        return true;
    SHARED_AUTO struct storage *trial = SHARE(&self->data->storage);
    SHARED_AUTO const struct reason *problem = mounts_problem(trial, task);
    if (problem || mounts_crowding(trial, task, state_node_name(self->state, allocation), VIEW_NOW))
        return false;
    FOR_EACH (choice, allocation->choices) {
        if (choice->assumed_volume && !storage_can_keep(trial, choice->assumed_volume))
            return false;
        if (choice->assumed_volume)
            storage_book(trial, choice->assumed_volume, 1);
    }
    return true;
}

static enum rivalry rivalry(struct allocator_context *self, const struct task *task,
                            const struct task *other)
{
    return mounts_compete(&self->data->storage, task, other) ? RIVALRY_POSSIBLE : RIVALRY_NONE;
}

static struct pre_bind_status failure(const struct mount *mount, enum reason_code why)
{
    SHARED_AUTO const struct reason *cause = REASON(why);
    return (struct pre_bind_status){
        REASON(REASON_PVC_NOT_BOUND, .name = mount->claim, .cause = cause), .has_failed = true};
}

static struct pre_bind_status status_of(const struct storage *storage, const struct mount *mount,
                                        const struct node *node)
{
    const struct volume_claim *claim = listing_of(storage->claims, mount->id)->claim;
    if (!claim || claim->deleting || claim->lost)
        return failure(mount, REASON_PVC_GONE);
    const struct volume *volume =
        claim->bound ? listing_of(storage->volumes, claim->volume)->volume : NULL;
    if (!volume)
        return (struct pre_bind_status){.reason = REASON(REASON_PVC_BINDING, .name = mount->claim)};
    return volume_refusal(volume, node) ? failure(mount, REASON_VOLUME_OUT_OF_REACH)
                                        : (struct pre_bind_status){0};
}

static struct pre_bind_status pre_bind(struct allocator_context *self, const struct task *task,
                                       const struct node *node)
{
    struct pre_bind_status status = {0};
    FOR_EACH (mount, task->ties->mounts)
        if (mount->claim)
            pre_bind_status_merge(&status, status_of(&self->data->storage, mount, node));
    return status;
}

static enum choice_state check_choice(struct allocator_context *self, const struct choice *choice,
                                      const struct choice **current)
{
    const struct storage *storage = &self->data->storage;
    struct assumed_volume assumed_volume = *choice->assumed_volume;
    enum choice_state state = storage_judge(storage, &assumed_volume);
    if (state != CHOICE_OPEN)
        return state;

    ARENA_AUTO struct arena arena = {0};
    assumed_volume.claim = listing_of(storage->claims, assumed_volume.claim->id)->claim;
    if (assumed_volume.volume)
        assumed_volume.volume = listing_of(storage->volumes, assumed_volume.volume->name)->volume;
    struct choice renewed = choice_of(&arena, &assumed_volume);
    *current = SHARE(&renewed);
    return state;
}

const struct allocator volumes_allocator = {
    .new_data = new_data,
    .update = update,
    .observe = observe,
    .observe_task = observe_task,
    .snapshot = snapshot,
    .clone_node = clone_node,
    .pre_enqueue = pre_enqueue,
    .pre_filter = pre_filter,
    .filter = filter,
    .confines = confines,
    .reserve = reserve,
    .recheck = recheck,
    .rivalry = rivalry,
    .pre_bind = pre_bind,
    .check_choice = check_choice,
};

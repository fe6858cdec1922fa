/* Follows the cluster's storage, and keeps out of sessions the pods that it rules out everywhere.
 *
 * A claim that is being provisioned draws on its pool, whoever chose its node. The pool shows that
 * only some time after the claim is bound, so the draw lasts until the pool next changes.
 */
#include "allocators/volumes/binder.h"
#include "cache/state.h"

/* The pool may have changed before the claim was seen bound. A provisioner polls this often. */
#define POOL_LAG MINUTE

static void observe_claim(struct cache *cache, const struct change *change)
{
    SHARED_AUTO atom id = claim_id(change->namespace, change->name);
    const struct volume_claim *claim = change->claim;
    const struct volume_claim *old = listing_of(cache->storage->claims, id)->claim;
    bool is_provisioned = claim && claim->selected_node && !claim->deleting;
    if (!is_provisioned) {
        provision_set_remove(&cache->provisioning,
                             &(struct provision){.claim = &(struct volume_claim){.id = id}});
    } else if (!claim->bound || (old && !old->bound)) {
        SHARED_AUTO const struct provision *provision = SHARE(&(struct provision){
            .claim = claim, .lapses = claim->bound ? cache->now + POOL_LAG : NEVER});
        provision_set_put(&cache->provisioning, provision);
        cache->volumes_due = MIN(cache->volumes_due, provision->lapses);
    }
    storage_set_claim(cache->storage, id, claim);
}

static void end_draws_on(struct cache *cache, const struct pool *pool)
{
    struct provision_set provisions = {.root = REF(cache->provisioning.root)};
    FOR_EACH_IN_SET (provision, provisions) {
        if (!provision->claim->bound || provision->claim->class != pool->class)
            continue;
        const struct node *node = nodes_find(cache, provision->claim->selected_node);
        if (node && node_terms_match(pool->topology, node))
            provision_set_remove(&cache->provisioning, provision);
    }
    SET_CLEAR(provisions);
}

static void observe_pool(struct cache *cache, const struct change *change)
{
    const struct pool *pool = change->pool;
    const struct pool *old = listing_of(cache->storage->pools, change->uid)->pool;
    if (pool && (!old || old->bytes != pool->bytes))
        end_draws_on(cache, pool);
    storage_set_pool(cache->storage, change->uid, pool);
}

static bool anybody_cares(const struct cache *cache)
{
    return SET_SIZE(cache->mounters) > 0 || cache->gates.length > 0;
}

void volumes_observe(struct cache *cache, const struct change *change)
{
    struct storage *storage = cache->storage;
    if (change->kind == KIND_CLAIM)
        observe_claim(cache, change);
    else if (change->kind == KIND_POOL)
        observe_pool(cache, change);
    else if (change->kind == KIND_VOLUME)
        storage_set_volume(storage, change->name, change->volume);
    else if (change->kind == KIND_STORAGE_CLASS)
        storage_set_class(storage, change->name, change->storage_class);
    else if (change->kind == KIND_DRIVER)
        storage_set_driver(storage, change->name, change->driver);
    else if (change->kind == KIND_ATTACH_LIMITS)
        storage_set_limits(storage, change->name, change->attach_limits);
    else
        storage_set_attachment(storage, change->name, change->attachment);
    if (anybody_cares(cache)) {
        cache->storage_changed = true;
        cache->version++;
    }
}

static bool waits_with_mounts(const struct task *task)
{
    return task && task->mounts && task->job && !task->node;
}

void volumes_replace_task(struct cache *cache, const struct task *old, const struct task *task)
{
    if (waits_with_mounts(old))
        task_set_remove(&cache->mounters, old);
    if (waits_with_mounts(task))
        task_set_put(&cache->mounters, task);
}

static void reassess_mounters(struct cache *cache)
{
    struct task_set mounters = {.root = REF(cache->mounters.root)};
    FOR_EACH_IN_SET (task, mounters) {
        SHARED_AUTO const struct reason *problem = mounts_problem(cache->storage, task);
        if (problem != task->volume_wait)
            tasks_store(cache, SHARE(task));
    }
    SET_CLEAR(mounters);
}

static void lapse_provisions(struct cache *cache)
{
    struct provision_set provisions = {.root = REF(cache->provisioning.root)};
    cache->volumes_due = NEVER;
    FOR_EACH_IN_SET (provision, provisions) {
        if (provision->lapses > cache->now) {
            cache->volumes_due = MIN(cache->volumes_due, provision->lapses);
        } else {
            provision_set_remove(&cache->provisioning, provision);
            cache->version += anybody_cares(cache);
        }
    }
    SET_CLEAR(provisions);
}

void volumes_review(struct cache *cache)
{
    if (cache->storage_changed)
        reassess_mounters(cache);
    cache->storage_changed = false;
    if (cache->volumes_due <= cache->now)
        lapse_provisions(cache);
}

struct storage *volumes_net(const struct cache *cache)
{
    struct storage *net = SHARE(cache->storage);
    if (SET_SIZE(cache->mounters) == 0)
        return net;
    gates_book(cache, net);
    FOR_EACH_IN_SET (provision, cache->provisioning) {
        const struct volume_claim *claim = provision->claim;
        const struct node *node = nodes_find(cache, claim->selected_node);
        const struct pool *pool = node ? claim_pool(net, claim, node) : NULL;
        if (pool)
            storage_book(
                net,
                &(struct promise){.claim = claim, .node = claim->selected_node, .pool = pool->uid},
                1);
    }
    return net;
}

static bool book_bind(const struct cache *cache, struct storage *net, const struct placement *bind)
{
    SHARED_AUTO const struct reason *problem = mounts_problem(net, bind->task);
    if (problem || mounts_crowding(net, cache->census, bind->task, bind->node->name, true))
        return false;
    FOR_EACH (promise, bind->promises) {
        if (!storage_can_keep(net, promise))
            return false;
        storage_book(net, promise, 1);
    }
    return true;
}

bool volumes_book(const struct cache *cache, const struct decision *decision, struct storage **net)
{
    SHARED_AUTO struct storage *trial = NULL;
    FOR_EACH_IN_VECTOR (bind, decision->binds) {
        if (!bind->task->mounts)
            continue;
        *net = *net ?: volumes_net(cache);
        trial = trial ?: SHARE(*net);
        if (!book_bind(cache, trial, bind))
            return false;
    }
    if (trial)
        HAND_OVER(*net, g_steal_pointer(&trial));
    return true;
}

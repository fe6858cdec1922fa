/* Hands the orders to dispatch, and each outcome to the component that gave the order. */
#include "cache/orders.h"

#include "cache/internal.h"

struct orders cache_take_orders(struct cache *cache)
{
    struct orders orders = {0};
    cache_lock(cache);
    if (cache->transaction.is_synced) {
        orders = cache->outbox.orders;
        cache->outbox.orders = (struct orders){0};
    }
    cache_unlock(cache);
    return orders;
}

void cache_end_bind(struct cache *cache, const struct task *task, enum order_result result,
                    const char *message)
{
    cache_lock(cache);
    binds_end(&cache->binds, task, result, message);
    cache_unlock(cache);
}

bool cache_has_bind_in_doubt(struct cache *cache)
{
    cache_lock(cache);
    bool has_one = binds_are_in_doubt(&cache->binds);
    cache_unlock(cache);
    return has_one;
}

void cache_end_claim_order(struct cache *cache, const struct claim_order *order,
                           enum order_result result, const char *message)
{
    cache_lock(cache);
    pre_binds_end_write(&cache->pre_binds, order, result, message);
    cache_unlock(cache);
}

void cache_count_eviction(struct cache *cache, const struct eviction *eviction)
{
    cache_lock(cache);
    evictions_count(&cache->evictions, eviction);
    cache_unlock(cache);
}

void cache_spare(struct cache *cache, const struct eviction *evictions, size_t count,
                 const struct task *refused)
{
    cache_lock(cache);
    evictions_spare(&cache->evictions, evictions, count, refused);
    cache_unlock(cache);
}

bool cache_is_suspended(struct cache *cache, const struct owner *job)
{
    cache_lock(cache);
    const struct owner_info *info = owners_find(&cache->owners, job->uid);
    bool is_suspended = info && !info->is_gone && info->owner->suspension == job->suspension;
    cache_unlock(cache);
    return is_suspended;
}

bool cache_job_is_nominated(struct cache *cache, atom id)
{
    cache_lock(cache);
    const struct job *job = jobdb_find(cache->jobs.view, id);
    bool is_nominated =
        job && !job->shut &&
        (job->usage->nominated_count > 0 || (job->has_yielded && job_is_waiting(job)));
    cache_unlock(cache);
    return is_nominated;
}

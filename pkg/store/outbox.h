/* What the cache wants written, and how it hears of the outcome. The outbox has one reader.
 *
 * Orders are handed over once. Reports are level-triggered: one is worked out from the present
 * state only when it is taken, so any number of changes to an object cost one write.
 */
#pragma once

#include "api/owner.h"
#include "cache/cache.h"

/* Each of these is a shared value. */

struct eviction {
    const struct task *task;
    atom why;
    const struct owner *suspends; /* its Job, if that is to delete it: as it will be; else NULL */
    PLAIN_DATA;
    millis grace; /* in place of the pod's own grace period; 0 to keep that */
    enum cause cause;
    bool overrides_budget; /* the pod is deleted, since the Eviction API might refuse */
    bool opens_job;        /* the first of its job's in the list */
    bool opens_suspension; /* the first with its `suspends` */
    bool costs_retry;      /* its Job will count it as a failure */
};

struct nominee {
    const struct task *task;
    PLAIN_DATA;
};

/* Pods to remove: victims that make room for one job, or all of a job that is torn down. */
struct clearance {
    atom gainer; /* the id of that job; NULL for a teardown */
    const struct nominee *nominees;
    const struct eviction *evictions;
    PLAIN_DATA;
};

/* A promise to write, on condition that its objects still have the versions that it holds. */
struct claim_order {
    const struct task *task; /* one that waits for it */
    const struct promise *promise;
    PLAIN_DATA;
};

enum notice_kind {
    NOTICE_IGNORED, /* settings that have no effect */
    NOTICE_INVALID,
    NOTICE_DEGRADED,
};

/* A warning about an object. Exactly one of the first three is set. */
struct notice {
    const struct task *task;
    const struct group *group;
    const struct queue *queue;
    atom note;
    PLAIN_DATA;
    enum notice_kind kind;
};

/* Exactly one of the first three is set, and with it what that object should show. */
struct report {
    const struct task *task;
    const struct group *group;
    const struct queue *queue;
    const struct condition *verdict; /* NULL for a task that should show its grant */
    const struct group_status *group_status;
    const struct queue_status *queue_status;
    PLAIN_DATA;
};

/* The arena keeps everything that the orders point to. Zeroed, there are none. */
struct orders {
    struct arena arena;
    VECTOR(const struct task *) binds;
    VECTOR(const struct claim_order *) claims;
    VECTOR(const struct clearance *) clearances;
    VECTOR(const struct notice *) notices;
    VECTOR(const struct task *) orphans; /* whose controller has not been seen */
    VECTOR(const struct owner *) resumptions;
};

/* The caller clears the arena. */
struct orders cache_take_orders(struct cache *cache);

enum order_result {
    ORDER_ACCEPTED,
    ORDER_REFUSED,
    ORDER_IN_DOUBT,
};

/* Every bind that was ordered ends in one call. The cache orders it again if need be. */
void cache_end_bind(struct cache *cache, const struct task *task, enum order_result result,
                    const char *message);

/* Whether a bind that got no answer may yet take effect. */
bool cache_has_bind_in_doubt(struct cache *cache);

/* As cache_end_bind(), for a claim. One in doubt is ordered again, unless the watch settles it
 * first. */
void cache_end_claim_order(struct cache *cache, const struct claim_order *order,
                           enum order_result result, const char *message);

void cache_count_eviction(struct cache *cache, const struct eviction *eviction);

/* Takes back evictions. `refused`, if not NULL, is left alone for a
 * while, so that the next plan is a different one. */
void cache_spare(struct cache *cache, const struct eviction *evictions, size_t count,
                 const struct task *refused);

/* True if the controller is still awaited, and should be asked after again. */
bool cache_end_owner_search(struct cache *cache, const struct task *orphan, bool is_absent);

/* Whether the Job still shows that suspension. */
bool cache_is_suspended(struct cache *cache, const struct owner *job);

/* Whether room is still held for the job, or for one that has taken it over. */
bool cache_job_is_nominated(struct cache *cache, atom job);

/* Returns a new reference, or NULL and, in `*due`, when to ask again unless woken. */
const struct report *cache_take_report(struct cache *cache, millis *due);

/* Every report that was taken ends in one call. */
void cache_end_report(struct cache *cache, const struct report *report, bool retry);

/* The scheduler's picture of the cluster: what was observed, plus what was decided and not yet
 * seen. One mutex guards it, so any thread may call any function. cache/orders.h is its side
 * towards dispatch. */
#pragma once

#include "api/change.h"
#include "api/meter.h"
#include "cache/waits.h"
#include "state/snapshot.h"
#include "store/transaction.h"

struct cache;

struct cache *cache_new(const struct cache_settings *settings);

/* Accepts NULL. */
void cache_free(struct cache *cache);

/* Adds, updates and deletes objects, as one transaction. */
void cache_apply(struct cache *cache, const struct batch *batch);

/* Says that every first list has been applied. Until then nothing is decided or written. */
void cache_set_synced(struct cache *cache);

/* When cache_snapshot() will next have something to do if nothing else changes, or NEVER. */
millis cache_next_due(struct cache *cache);

/* Sleeps until then, until a relevant change, or for `longest`. False after cache_stop(). */
bool cache_wait(struct cache *cache, millis longest);
void cache_stop(struct cache *cache);

/* Acts on the timers that have run out. Then, unless a session would only repeat the last one,
 * fills a zeroed snapshot and returns true. The caller clears it. */
bool cache_snapshot(struct cache *cache, struct snapshot *snapshot);

/* A snapshot for an onlooker, which the scheduler never notices. False until the cache is synced.
 */
bool cache_peek(struct cache *cache, struct snapshot *snapshot);

/* When the estimates will be out of date if nothing else changes, or NEVER. */
millis cache_estimates_due(struct cache *cache);

void cache_set_estimates(struct cache *cache, const struct snapshot *snapshot,
                         const struct estimates *estimates);

/* Rechecks each decision of a plan made from `snapshot`, and takes or drops it whole. */
void cache_commit(struct cache *cache, const struct snapshot *snapshot, const struct plan *plan);

/* The arena keeps what the figures point to. */
struct cache_figures {
    struct arena arena;
    millis now;
    uint64_t version; /* as a snapshot has it */
    uint64_t sessions;
    uint64_t dropped_decisions;
    uint64_t evictions[CAUSE_COUNT];
    uint64_t transitions[TRANSITION_COUNT];
    const struct amount *lost_work; /* requests of evicted pods, times the seconds that they ran */
    const struct amount *interrupted_work; /* the same, without cancelled jobs */
    struct estimate_errors {
        uint64_t count;
        millis sum;
    } early, late; /* jobs that started before or after their first estimate, and by how much */
    size_t nodes;
    size_t pods;
    size_t assumed_pods;
    size_t queued_jobs;
    size_t degraded_jobs;
    VECTOR(struct queue_report) queues;
    VECTOR(struct meter)
    spent; /* by queue and pool, up to now; like `queues`, they include those below */
    struct wait_tally_set waits; /* of each queue's own jobs */
};

/* Fills zeroed figures. The caller clears their arena. */
void cache_figures(struct cache *cache, struct cache_figures *figures);

/* The jobs as they are now. Returns a new reference. */
const struct job_view *cache_jobs(struct cache *cache);

/* The same for one task, or NULL. */
const struct task *cache_task(struct cache *cache, atom uid);

/* Nodes, jobs and the pending usage, as lines of text. The caller frees the result. */
char *cache_dump(struct cache *cache);

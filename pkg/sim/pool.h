/* One pool of nodes with a scheduler of its own: the shipped cache, engine and dispatch, in front
 * of an API server that grants every write at once. */
#pragma once

#include "framework/policy.h"
#include "jobdb/jobdb.h"
#include "jobdb/lifecycle.h"
#include "sim/scenario.h"
#include "sink/sink.h"

struct node_pool;

/* Hears of the scheduler's writes, and shows their results to the pool. */
struct pool_listener {
    void (*bound)(struct pool_listener *self, struct node_pool *pool, const struct task *task);
    void (*removed)(struct pool_listener *self, struct node_pool *pool, const struct task *task);
    /* A job starts this much later than it was first told. */
    void (*judged)(struct pool_listener *self, millis error, millis waited);
};

/* What this points to must outlive the pool. */
struct pool_settings {
    const struct scenario *scenario;
    const struct cluster_pool *spec;
    const struct policy *policy;
    const char *const *pool_labels;
    millis usage_half_life;
    bool all_estimates; /* after every arrival, whatever that costs */
    struct sink *sink;
    struct clock *clock;
    struct id_source *ids;
    struct pool_listener *listener;
};

struct node_pool *pool_new(const struct pool_settings *settings);
void pool_free(struct node_pool *pool);

/* A pod came or changed, or if `task` is NULL, went. The scheduler sees it with the next batch. */
void pool_show(struct node_pool *pool, atom uid, const struct task *task);

/* Between two jobs: ends the batch early if it is large, as a watch would. Nothing is decided. */
void pool_catch_up(struct node_pool *pool);

/* A running pod as the scheduler knows it. Returns a new reference. */
const struct task *pool_task(struct node_pool *pool, atom uid);

/* One round. Its victims leave at once, and those who gain their room start in the same round. */
void pool_schedule(struct node_pool *pool);

/* Gives the sink what has happened since the last call, as one cycle. */
MUST_USE bool pool_record(struct node_pool *pool, GError **error);

/* When a round would next have something to do, or NEVER. */
millis pool_next_due(struct node_pool *pool);

/* The jobs as the scheduler knows them. Returns a new reference. */
const struct job_view *pool_jobs(struct node_pool *pool);

uint64_t pool_session_count(const struct node_pool *pool);

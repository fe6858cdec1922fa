/* A transaction lasts while the cache holds its mutex, and all components share it. Nothing under
 * store/ or binding/ locks: the cache does that. */
#pragma once

#include "base/clock.h"
#include "jobdb/lifecycle.h"

/* Called, without the mutex, whenever the outbox may hold something new. */
struct waker {
    void (*wake)(struct waker *self);
};

/* What this points to must outlive the cache. */
struct cache_settings {
    struct clock *clock;
    struct id_source *ids;
    struct waker *outbox_waker; /* may be NULL */
    const char *default_queue;
    const char *const *pool_labels; /* ended by NULL; may be NULL */
    millis repair_timeout;
    millis usage_half_life; /* 0 if past use does not count */
    size_t journal_length;  /* the most records that wait for cache_take_journal() */
    bool namespace_as_queue;
    bool ignore_priorities;
    bool writes_no_status; /* nobody would read it, as in a simulation */
    bool awaits_owners;    /* dispatch runs, and can ask whether a pod's controller exists */
    bool check_invariants; /* after every transaction, at O(n); for tests */
};

struct transaction {
    struct cache_settings settings;
    atom default_queue;
    millis now;
    uint64_t version; /* gains one with each change that could alter a plan */
    bool is_synced;   /* the first lists are in */
};

static inline void transaction_note_change(struct transaction *transaction, bool could_alter_plan)
{
    transaction->version += could_alter_plan;
}

static inline struct moment transaction_moment(const struct transaction *transaction)
{
    return (struct moment){transaction->now, transaction->settings.repair_timeout};
}

/* The pending usage: pods that were sent to a node and have not been seen there yet.
 *
 * An assumed task counts in the state exactly as a bound one does, so this only has to see that
 * each one is confirmed, refused or sent again. */
#pragma once

#include "api/task.h"
#include "base/table.h"

struct pending_pod {
    const struct task *task;
    uint64_t session;
    millis resend_at;   /* NEVER while its bind is with dispatch */
    millis doubt_until; /* until then, a try that got no answer may still take effect */
    bool is_accepted;
};

struct pending_usage {
    GHashTable *by_pod;     /* UID to entry */
    GHashTable *by_node;    /* name to resources */
    GHashTable *by_session; /* number to resources */
    millis next_resend;     /* no later than any entry's */
};

void pending_usage_init(struct pending_usage *pending_usage);
void pending_usage_clear(struct pending_usage *pending_usage);

void pending_usage_add(struct pending_usage *pending_usage, const struct task *task,
                       uint64_t session);

/* Ignores an unknown UID. */
void pending_usage_remove(struct pending_usage *pending_usage, atom uid);

/* These three are borrowed until the pending usage changes, and NULL if there is none. */
struct pending_pod *pending_usage_find(const struct pending_usage *pending_usage, atom uid);
const struct amount *pending_usage_on_node(const struct pending_usage *pending_usage, atom node);
const struct amount *pending_usage_of_session(const struct pending_usage *pending_usage,
                                              uint64_t session);

void pending_usage_resend_at(struct pending_usage *pending_usage, struct pending_pod *entry,
                             millis time);

/* The tasks whose time has come, which are not due again until pending_usage_resend_at(). The
 * caller clears the set. */
struct task_set pending_usage_take_due(struct pending_usage *pending_usage, millis now);

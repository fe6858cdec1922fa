/* The pending-usage ledger: pods that were sent to a node and have not been seen there yet.
 *
 * An assumed task counts on its node and in the census exactly as a bound one does, so the ledger
 * only has to see that each one is confirmed, refused or sent again.
 */
#pragma once

#include "api/task.h"
#include "base/table.h"

struct ledger_entry {
    const struct task *task;
    uint64_t session;
    millis resend_at;   /* NEVER while its bind is with dispatch */
    millis doubt_until; /* until then, a try that got no answer may still take effect */
    bool is_accepted;
};

struct ledger {
    GHashTable *by_pod;     /* UID to entry */
    GHashTable *by_node;    /* name to resources */
    GHashTable *by_session; /* number to resources */
    millis next_resend;     /* no later than any entry's */
};

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

void ledger_add(struct ledger *ledger, const struct task *task, uint64_t session);

/* Ignores an unknown UID. */
void ledger_remove(struct ledger *ledger, atom uid);

/* These three are borrowed until the ledger changes, and NULL if there is none. */
struct ledger_entry *ledger_find(const struct ledger *ledger, atom uid);
const struct amount *ledger_usage_on_node(const struct ledger *ledger, atom node);
const struct amount *ledger_usage_of_session(const struct ledger *ledger, uint64_t session);

void ledger_resend_at(struct ledger *ledger, struct ledger_entry *entry, millis time);

/* The tasks whose time has come, which are not due again until ledger_resend_at(). The caller
 * clears the set. */
struct task_set ledger_take_due(struct ledger *ledger, millis now);

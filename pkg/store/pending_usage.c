/* Keeps the ledger's entries and their sums. */
#include "store/pending_usage.h"

static void free_entry(gpointer data)
{
    struct ledger_entry *entry = data;
    shared_unref(entry->task);
    g_free(entry);
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){.by_pod = g_hash_table_new_full(NULL, NULL, NULL, free_entry),
                              .by_node = shared_table_new(),
                              .by_session = shared_table_new(),
                              .next_resend = NEVER};
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->by_pod);
    g_hash_table_unref(ledger->by_node);
    g_hash_table_unref(ledger->by_session);
}

/* A sum goes with its last entry, so the entries keep a node's name alive for long enough. */
static void add_usage(GHashTable *sums, gconstpointer key, const struct task *task, int sign)
{
    SHARED_AUTO const struct amount *sum = shared_ref(g_hash_table_lookup(sums, key));
    resources_add(&sum, task->shape->request, sign);
    shared_table_set(sums, key, sum);
}

static void tally(struct ledger *ledger, const struct ledger_entry *entry, int sign)
{
    add_usage(ledger->by_node, entry->task->node, entry->task, sign);
    add_usage(ledger->by_session, GSIZE_TO_POINTER(entry->session), entry->task, sign);
}

void ledger_add(struct ledger *ledger, const struct task *task, uint64_t session)
{
    ASSERT(!ledger_find(ledger, task->uid));
    struct ledger_entry *entry = g_new(struct ledger_entry, 1);
    *entry = (struct ledger_entry){.task = REF(task), .session = session, .resend_at = NEVER};
    g_hash_table_insert(ledger->by_pod, (gpointer)task->uid, entry);
    tally(ledger, entry, 1);
}

void ledger_remove(struct ledger *ledger, atom uid)
{
    const struct ledger_entry *entry = ledger_find(ledger, uid);
    if (!entry)
        return;
    tally(ledger, entry, -1);
    g_hash_table_remove(ledger->by_pod, uid);
}

struct ledger_entry *ledger_find(const struct ledger *ledger, atom uid)
{
    return g_hash_table_lookup(ledger->by_pod, uid);
}

const struct amount *ledger_usage_on_node(const struct ledger *ledger, atom node)
{
    return g_hash_table_lookup(ledger->by_node, node);
}

const struct amount *ledger_usage_of_session(const struct ledger *ledger, uint64_t session)
{
    return g_hash_table_lookup(ledger->by_session, GSIZE_TO_POINTER(session));
}

void ledger_resend_at(struct ledger *ledger, struct ledger_entry *entry, millis time)
{
    entry->resend_at = time;
    ledger->next_resend = MIN(ledger->next_resend, time);
}

struct task_set ledger_take_due(struct ledger *ledger, millis now)
{
    struct task_set due = {0};
    if (ledger->next_resend > now)
        return due;
    ledger->next_resend = NEVER;
    FOR_EACH_IN_TABLE (struct ledger_entry, entry, ledger->by_pod) {
        if (entry->resend_at <= now) {
            task_set_put(&due, entry->task);
            entry->resend_at = NEVER;
        }
        ledger->next_resend = MIN(ledger->next_resend, entry->resend_at);
    }
    return due;
}

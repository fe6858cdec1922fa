/* Keeps the pending usage's entries and their sums. */
#include "store/pending_usage.h"

static void free_entry(gpointer data)
{
    struct pending_pod *entry = data;
    shared_unref(entry->task);
    g_free(entry);
}

void pending_usage_init(struct pending_usage *pending_usage)
{
    *pending_usage =
        (struct pending_usage){.by_pod = g_hash_table_new_full(NULL, NULL, NULL, free_entry),
                               .by_node = shared_table_new(),
                               .by_session = shared_table_new(),
                               .next_resend = NEVER};
}

void pending_usage_clear(struct pending_usage *pending_usage)
{
    g_hash_table_unref(pending_usage->by_pod);
    g_hash_table_unref(pending_usage->by_node);
    g_hash_table_unref(pending_usage->by_session);
}

/* A sum goes with its last entry, so the entries keep a node's name alive for long enough. */
static void add_usage(GHashTable *sums, gconstpointer key, const struct task *task, int sign)
{
    SHARED_AUTO const struct amount *sum = shared_ref(g_hash_table_lookup(sums, key));
    resources_add(&sum, task->shape->request, sign);
    shared_table_set(sums, key, sum);
}

static void tally(struct pending_usage *pending_usage, const struct pending_pod *entry, int sign)
{
    add_usage(pending_usage->by_node, entry->task->node, entry->task, sign);
    add_usage(pending_usage->by_session, GSIZE_TO_POINTER(entry->session), entry->task, sign);
}

void pending_usage_add(struct pending_usage *pending_usage, const struct task *task,
                       uint64_t session)
{
    ASSERT(!pending_usage_find(pending_usage, task->uid));
    struct pending_pod *entry = g_new(struct pending_pod, 1);
    *entry = (struct pending_pod){.task = REF(task), .session = session, .resend_at = NEVER};
    g_hash_table_insert(pending_usage->by_pod, (gpointer)task->uid, entry);
    tally(pending_usage, entry, 1);
}

void pending_usage_remove(struct pending_usage *pending_usage, atom uid)
{
    const struct pending_pod *entry = pending_usage_find(pending_usage, uid);
    if (!entry)
        return;
    tally(pending_usage, entry, -1);
    g_hash_table_remove(pending_usage->by_pod, uid);
}

struct pending_pod *pending_usage_find(const struct pending_usage *pending_usage, atom uid)
{
    return g_hash_table_lookup(pending_usage->by_pod, uid);
}

const struct amount *pending_usage_on_node(const struct pending_usage *pending_usage, atom node)
{
    return g_hash_table_lookup(pending_usage->by_node, node);
}

const struct amount *pending_usage_of_session(const struct pending_usage *pending_usage,
                                              uint64_t session)
{
    return g_hash_table_lookup(pending_usage->by_session, GSIZE_TO_POINTER(session));
}

void pending_usage_resend_at(struct pending_usage *pending_usage, struct pending_pod *entry,
                             millis time)
{
    entry->resend_at = time;
    pending_usage->next_resend = MIN(pending_usage->next_resend, time);
}

struct task_set pending_usage_take_due(struct pending_usage *pending_usage, millis now)
{
    struct task_set due = {0};
    if (pending_usage->next_resend > now)
        return due;
    pending_usage->next_resend = NEVER;
    FOR_EACH_IN_TABLE (struct pending_pod, entry, pending_usage->by_pod) {
        if (entry->resend_at <= now) {
            task_set_put(&due, entry->task);
            entry->resend_at = NEVER;
        }
        pending_usage->next_resend = MIN(pending_usage->next_resend, entry->resend_at);
    }
    return due;
}

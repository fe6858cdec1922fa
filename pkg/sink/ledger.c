/* Keeps an entry for each pod, and writes them all afresh, since those of running pods grow. */
#include "sink/ledger.h"

#include "sink/parquet.h"

static const struct parquet_column columns[] = {
    {"queue", PARQUET_DICTIONARY},  {"namespace", PARQUET_DICTIONARY},
    {"user", PARQUET_DICTIONARY},   {"job", PARQUET_DICTIONARY},
    {"run_id", PARQUET_DICTIONARY}, {"pod", PARQUET_STRING},
    {"pool", PARQUET_DICTIONARY},   {"node", PARQUET_DICTIONARY},
    {"cpu", PARQUET_DOUBLE},        {"memory", PARQUET_DOUBLE},
    {"gpu", PARQUET_DOUBLE},        {"gpu_resource", PARQUET_DICTIONARY},
    {"from_time", PARQUET_INT64},   {"to_time", PARQUET_INT64},
};

/* Owns a reference to each value. */
struct entry {
    const struct task *task;
    atom queue;
    atom user;
    atom job;
    atom run_id;
    atom pool; /* NULL if its node was never seen */
    millis until;
};

struct ledger {
    millis since;
    GPtrArray *entries; /* in order of arrival */
    GHashTable *by_uid;
    bool has_news;
};

static void entry_free(gpointer data)
{
    struct entry *entry = data;
    shared_unref(entry->task);
    shared_unref(entry->queue);
    shared_unref(entry->user);
    shared_unref(entry->job);
    shared_unref(entry->run_id);
    shared_unref(entry->pool);
    g_free(entry);
}

struct ledger *ledger_new(millis since)
{
    struct ledger *ledger = g_new(struct ledger, 1);
    *ledger = (struct ledger){.since = since,
                              .entries = g_ptr_array_new_with_free_func(entry_free),
                              .by_uid = g_hash_table_new(NULL, NULL)};
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    g_hash_table_unref(ledger->by_uid);
    g_ptr_array_unref(ledger->entries);
    g_free(ledger);
}

/* A grant outlasts edits to the job, so it is asked first. */
static struct entry *open_entry(struct ledger *ledger, const struct job *job,
                                const struct stay *stay)
{
    const struct task *task = stay->task;
    const struct grant *grant = task->life->grant ?: task->life->reported_grant;
    atom queue = grant ? grant->queue : job->queue;
    atom user = (grant ? grant->user : job->user) ?: task->namespace;
    atom name = job->name ?: task->name;
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){.task = REF(task),
                            .queue = REF(queue),
                            .user = REF(user),
                            .job = REF(name),
                            .run_id = REF(stay->run_id)};
    g_ptr_array_add(ledger->entries, entry);
    g_hash_table_insert(ledger->by_uid, (gpointer)task->uid, entry);
    return entry;
}

void ledger_add_stay(struct ledger *ledger, const struct journal *journal, const struct job *job,
                     const struct stay *stay, millis ended)
{
    struct entry *entry = g_hash_table_lookup(ledger->by_uid, stay->task->uid);
    if (!entry && ended <= ledger->since)
        return;
    entry = entry ?: open_entry(ledger, job, stay);
    entry->until = ended;
    ledger->has_news = true;

    uint32_t node = entry->pool ? NOWHERE : node_table_find(journal->nodes, stay->task->node);
    if (node != NOWHERE)
        entry->pool = REF(journal->nodes->rows[node].node->pool);
}

void ledger_add_running(struct ledger *ledger, const struct journal *journal)
{
    FOR_EACH_IN_SET (job, journal->jobs->jobs)
        for (enum task_state state = TASK_ACTIVE; state <= TASK_LEAVING; state++)
            FOR_EACH_IN_SET (task, job->tasks[state])
                if (!task->assumed && !task->is_placeholder)
                    ledger_add_stay(ledger, journal, job,
                                    &(struct stay){.task = task, .run_id = task_run_id(job, task)},
                                    journal->now);
}

bool ledger_has_news(const struct ledger *ledger)
{
    return ledger->has_news;
}

/* False if the pod held its room for no whole second of this stretch. */
static bool add_row(const struct ledger *ledger, const struct entry *entry,
                    struct parquet_writer *writer)
{
    const struct task *task = entry->task;
    int64_t from = MAX(task->life->started ?: task->created, ledger->since) / SECOND;
    int64_t to = entry->until / SECOND;
    struct amount cpu = {0};
    struct amount memory = {0};
    struct amount gpu = {0};
    FOR_EACH (amount, task->shape->request) {
        if (g_str_equal(amount->name, RESOURCE_CPU))
            cpu = *amount;
        else if (g_str_equal(amount->name, RESOURCE_MEMORY))
            memory = *amount;
        else if (!gpu.name && resource_is_accelerator(amount->name))
            gpu = *amount;
    }
    const union cell row[G_N_ELEMENTS(columns)] = {
        {.text = entry->queue},
        {.text = task->namespace},
        {.text = entry->user},
        {.text = entry->job},
        {.text = entry->run_id},
        {.text = task->name},
        {.text = entry->pool},
        {.text = task->node},
        {.real = (double)cpu.value / 1000},
        {.real = (double)memory.value},
        {.real = (double)gpu.value / 1000},
        {.text = gpu.name},
        {.integer = from},
        {.integer = to},
    };
    return to > from && parquet_add_row(writer, row, NULL);
}

GBytes *ledger_contents(struct ledger *ledger, size_t *row_count)
{
    struct parquet_writer *writer = parquet_open_in_memory(columns, G_N_ELEMENTS(columns));
    *row_count = 0;
    for (guint i = 0; i < ledger->entries->len; i++)
        *row_count += add_row(ledger, ledger->entries->pdata[i], writer);
    GBytes *contents = parquet_contents(writer);
    parquet_discard(writer);
    ledger->has_news = false;
    return contents;
}

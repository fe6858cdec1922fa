/* The two tables of Armada's simulator, with its columns, types, order and units. */
#include <math.h>

#include "sink/parquet.h"
#include "sink/sink.h"

#define MEBIBYTE (1 << 20)

static const struct parquet_column job_columns[] = {
    {"queue", PARQUET_DICTIONARY},
    {"job_set", PARQUET_DICTIONARY},
    {"job_id", PARQUET_STRING},
    {"run_id", PARQUET_STRING},
    {"priority_class", PARQUET_DICTIONARY},
    {"cpu", PARQUET_DOUBLE},
    {"memory", PARQUET_DOUBLE},
    {"gpu", PARQUET_DOUBLE},
    {"ephemeral_storage", PARQUET_DOUBLE},
    {"exit_code", PARQUET_INT32},
    {"state", PARQUET_DICTIONARY},
    {"submitted_time", PARQUET_INT64},
    {"scheduled_time", PARQUET_INT64},
    {"finished_time", PARQUET_INT64},
};

static const struct parquet_column queue_columns[] = {
    {"ts", PARQUET_INT64},
    {"queue", PARQUET_DICTIONARY},
    {"pool", PARQUET_STRING},
    {"fair_share", PARQUET_DOUBLE},
    {"adjusted_fair_share", PARQUET_DOUBLE},
    {"actual_share", PARQUET_DOUBLE},
    {"cpu_share", PARQUET_DOUBLE},
    {"memory_share", PARQUET_DOUBLE},
    {"gpu_share", PARQUET_DOUBLE},
    {"allocated_cpu", PARQUET_INT64},
    {"allocated_memory", PARQUET_INT64},
    {"allocated_gpu", PARQUET_INT64},
    {"num_scheduled", PARQUET_INT32},
    {"num_preempted", PARQUET_INT32},
    {"num_evicted", PARQUET_INT32},
};

static const char *const states[] = {[ENDING_SUCCEEDED] = "SUCCEEDED",
                                     [ENDING_PREEMPTED] = "PREEMPTED",
                                     [ENDING_FAILED] = "FAILED",
                                     [ENDING_CANCELLED] = "CANCELLED"};

static const struct {
    const char *file_name;
    const struct parquet_column *columns;
    size_t column_count;
} tables[TABLE_COUNT] = {
    [TABLE_JOBS] = {"jobs.parquet", job_columns, G_N_ELEMENTS(job_columns)},
    [TABLE_QUEUES] = {"queue_stats.parquet", queue_columns, G_N_ELEMENTS(queue_columns)},
};

struct parquet_sink {
    struct sink sink;
    struct parquet_writer *writers[TABLE_COUNT][EDITION_COUNT]; /* on disk, only the final one */
    size_t rows[TABLE_COUNT];
    millis origin;
    bool has_failed;
    struct arena arena; /* keeps the names below */
    atom cpu;
    atom memory;
    atom gpu;
    atom storage;
};

static union cell seconds(const struct parquet_sink *self, millis time)
{
    return (union cell){.integer = (time - self->origin) / SECOND};
}

static bool add_row(struct parquet_sink *self, enum sink_table table, const union cell *row,
                    GError **error)
{
    self->rows[table]++;
    for (enum edition edition = 0; edition < EDITION_COUNT; edition++) {
        struct parquet_writer *writer = self->writers[table][edition];
        if (writer && !parquet_add_row(writer, row, error))
            return false;
    }
    return true;
}

static bool add_stay(struct parquet_sink *self, const struct transitions *record,
                     const struct stay *stay, GError **error)
{
    const struct task *task = stay->task;
    const struct job_spec *spec = record->job->spec;
    const struct amount *request = task->shape->request;
    g_autofree char *id = g_strconcat(task->namespace, "/", task->name, NULL);
    const union cell row[G_N_ELEMENTS(job_columns)] = {
        {.text = record->job->queue},
        {.text = spec->job_set},
        {.text = id},
        {.text = stay->run_id},
        {.text = spec->priority_class ?: task->priority_class},
        {.real = (double)resources_get(request, self->cpu) / 1000},
        {.real = (double)resources_get(request, self->memory)},
        {.real = (double)resources_get(request, self->gpu) / 1000},
        {.real = (double)resources_get(request, self->storage)},
        {.integer = 0}, /* a pod has no one exit code, and Armada always writes 0 */
        {.text = states[stay->ending]},
        seconds(self, task->created),
        seconds(self, task->life->started ?: task->created),
        seconds(self, stay->ended ?: record->at),
    };
    return add_row(self, TABLE_JOBS, row, error);
}

static bool on_transitions(struct sink *sink, const struct transitions *record, GError **error)
{
    struct parquet_sink *self = (struct parquet_sink *)sink;
    FOR_EACH (stay, record->stays)
        self->has_failed = self->has_failed || !add_stay(self, record, stay, error);
    return !self->has_failed;
}

/* A queue's part of what all queues hold, which is not a number if they hold none. */
static union cell part(const struct queue_stats *queue, const struct amount *all, atom resource)
{
    total whole = resources_get(all, resource);
    total own = resources_get(queue->allocated, resource);
    return (union cell){.real = whole ? (double)own / (double)whole : NAN};
}

static union cell whole_units(const struct queue_stats *queue, atom resource, int64_t unit)
{
    total units = resources_get(queue->allocated, resource) / unit;
    return (union cell){.integer = (int64_t)MIN(units, INT64_MAX)};
}

static bool on_cycle_end(struct sink *sink, const struct cycle *cycle, GError **error)
{
    struct parquet_sink *self = (struct parquet_sink *)sink;
    SHARED_AUTO const struct amount *all = NULL;
    FOR_EACH_IN_VECTOR (queue, cycle->queues)
        resources_add(&all, queue->allocated, 1);
    FOR_EACH_IN_VECTOR (queue, cycle->queues) {
        const union cell row[G_N_ELEMENTS(queue_columns)] = {
            seconds(self, cycle->at),
            {.text = queue->name},
            {.text = cycle->pool},
            {.real = queue->fair_share},
            {.real = queue->deserved_share},
            {.real = queue->actual_share},
            part(queue, all, self->cpu),
            part(queue, all, self->memory),
            part(queue, all, self->gpu),
            whole_units(queue, self->cpu, 1000),
            whole_units(queue, self->memory, MEBIBYTE),
            whole_units(queue, self->gpu, 1000),
            {.integer = queue->scheduled_pods},
            {.integer = queue->preempted_pods},
            {.integer = queue->preempted_pods}, /* no eviction is only a trial */
        };
        self->has_failed = self->has_failed || !add_row(self, TABLE_QUEUES, row, error);
    }
    return !self->has_failed;
}

static bool discard_sink(struct sink *sink, GError **error G_GNUC_UNUSED)
{
    struct parquet_sink *self = (struct parquet_sink *)sink;
    for (enum sink_table table = 0; table < TABLE_COUNT; table++)
        for (enum edition edition = 0; edition < EDITION_COUNT; edition++)
            parquet_discard(self->writers[table][edition]);
    arena_clear(&self->arena);
    g_free(self);
    return true;
}

static bool close_sink(struct sink *sink, GError **error)
{
    struct parquet_sink *self = (struct parquet_sink *)sink;
    bool is_closed = true;
    for (enum sink_table table = 0; table < TABLE_COUNT && is_closed && !self->has_failed; table++)
        is_closed = parquet_close(g_steal_pointer(&self->writers[table][EDITION_FINAL]), error);
    discard_sink(sink, NULL);
    return is_closed;
}

static struct parquet_sink *sink_new(millis origin)
{
    struct parquet_sink *self = g_new(struct parquet_sink, 1);
    *self =
        (struct parquet_sink){.sink = {on_transitions, on_cycle_end, close_sink}, .origin = origin};
    self->cpu = KEEP(&self->arena, atom_new(RESOURCE_CPU));
    self->memory = KEEP(&self->arena, atom_new(RESOURCE_MEMORY));
    self->gpu = KEEP(&self->arena, atom_new(RESOURCE_GPU));
    self->storage = KEEP(&self->arena, atom_new("ephemeral-storage"));
    return self;
}

struct sink *parquet_sink_new(const char *directory, millis origin, GError **error)
{
    struct parquet_sink *self = sink_new(origin);
    for (enum sink_table table = 0; table < TABLE_COUNT; table++) {
        g_autofree char *path = g_build_filename(directory, tables[table].file_name, NULL);
        self->writers[table][EDITION_FINAL] =
            parquet_open(path, tables[table].columns, tables[table].column_count, error);
        if (!self->writers[table][EDITION_FINAL]) {
            discard_sink(&self->sink, NULL);
            return NULL;
        }
    }
    return &self->sink;
}

struct sink *memory_sink_new(void)
{
    struct parquet_sink *self = sink_new(0);
    self->sink.close = discard_sink;
    for (enum sink_table table = 0; table < TABLE_COUNT; table++)
        for (enum edition edition = 0; edition < EDITION_COUNT; edition++)
            self->writers[table][edition] =
                parquet_open_in_memory(tables[table].columns, tables[table].column_count);
    return &self->sink;
}

size_t memory_sink_rows(const struct sink *sink, enum sink_table table)
{
    return ((const struct parquet_sink *)sink)->rows[table];
}

GBytes *memory_sink_contents(struct sink *sink, enum sink_table table, enum edition edition)
{
    return parquet_contents(((struct parquet_sink *)sink)->writers[table][edition]);
}

const char *sink_table_file_name(enum sink_table table)
{
    return tables[table].file_name;
}

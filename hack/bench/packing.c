/* How many of a cluster's GPUs each score gets allocated, on Alibaba's 2023 GPU trace.
 *
 * The pods that ask for whole GPUs or for none are shuffled, and repeated, until they have asked
 * for 130% of the GPUs. Each gets a session of its own from the shipped cache and engine, so no
 * score can see what comes next. A pod that fits nowhere is withdrawn, and no other pod leaves.
 *
 * Then the same is done with every pod. Each GPU is a device that can be shared, and each pod
 * claims whole ones or a part of one.
 */
#include "config/config.h"
#include "plugins/load.h"
#include "plugins/plugins.h"
#include "scheduler/cycle/engine.h"

#include "allocators/devices/objects.h"
#include <csv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define GPU "nvidia.com/gpu"
#define TIERS(scorer)                                                                              \
    "{actions: 'allocate, backfill', tiers: [plugins: [name: gang, name: predicates, " scorer "]]" \
    "}"
#define NODEORDER(arguments) TIERS("{name: nodeorder, arguments: {" arguments "}}")

enum {
    SEEDS = 10,
    DEMAND_PERCENT = 130,
    POD_SLOTS = 1000, /* the trace names no limit */
    MOST_GPUS = 1000, /* of one node or pod */
};

/* Plain best fit: the node with the fewest GPUs left, and of those the one with the fewest CPUs. */
static int64_t best_fit(struct plugin_context *self, const struct shape_info *shape_info,
                        uint32_t node, enum view view)
{
    const struct session *session = self->session;
    uint32_t gpu = node_table_column(session_nodes(session), GPU);
    uint32_t cpu = node_table_column(session_nodes(session), RESOURCE_CPU);
    return (MOST_GPUS * 1000 - load_of(session, shape_info, gpu, node, view).left) *
               (SCORE_MAX + 1) +
           load_fullness(load_of(session, shape_info, cpu, node, view));
}

static const struct plugin best_fit_plugin = {.name = "bestfit", .score = best_fit};
static const struct plugin *const rival_plugins[] = {&gang_plugin, &predicates_plugin,
                                                     &nodeorder_plugin, &best_fit_plugin, NULL};

static const struct contender {
    const char *name;
    const char *tiers; /* NULL for the default configuration */
} contenders[] = {
    {"default", NULL},
    {"best fit", TIERS("name: bestfit")},
    {"spread", NODEORDER("balancedresource.weight: 0")},
    {"most requested", NODEORDER("leastrequested.weight: 0, balancedresource.weight: 0, "
                                 "mostrequested.weight: 1")},
};

/* Reading the trace. */

enum field {
    FIELD_CPU,
    FIELD_MEMORY,
    FIELD_GPUS,
    FIELD_GPU_SHARE,
    FIELD_COUNT,
};

struct row {
    int64_t values[FIELD_COUNT];
};

struct table {
    const char *file;
    const char *headings[FIELD_COUNT]; /* NULL for a field that it lacks */
    struct arena *arena;
    VECTOR(struct row) rows;

    VECTOR(atom) cells; /* of the record that is being read */
    size_t records;
    size_t width;
    size_t columns[FIELD_COUNT];
};

G_GNUC_PRINTF(1, 2) G_NORETURN static void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "packing: %s\n", message);
    exit(EXIT_FAILURE);
}

static void take_cell(void *text, size_t length G_GNUC_UNUSED, void *data)
{
    struct table *table = data;
    PUSH(table->arena, table->cells, KEEP(table->arena, atom_new(text)));
}

static size_t column_headed(const struct table *table, const char *heading)
{
    for (size_t column = 0; column < table->cells.count; column++)
        if (g_strcmp0(table->cells.items[column], heading) == 0)
            return column;
    give_up("%s: the first row has no column \"%s\"", table->file, heading);
}

static int64_t number_in(const struct table *table, enum field field)
{
    gint64 most = field == FIELD_GPUS ? MOST_GPUS : INT32_MAX;
    gint64 number;
    GError *error = NULL;
    if (!g_ascii_string_to_signed(table->cells.items[table->columns[field]] ?: "", 10, 0, most,
                                  &number, &error))
        give_up("%s: row %zu: %s: %s", table->file, table->records, table->headings[field],
                error->message);
    return number;
}

static void take_record(int terminator G_GNUC_UNUSED, void *data)
{
    struct table *table = data;
    bool is_header = ++table->records == 1;
    if (is_header)
        table->width = table->cells.count;
    if (table->cells.count != table->width)
        give_up("%s: row %zu has %zu fields, and the header %zu", table->file, table->records,
                table->cells.count, table->width);
    struct row row = {0};
    for (enum field field = 0; field < FIELD_COUNT && table->headings[field]; field++)
        if (is_header)
            table->columns[field] = column_headed(table, table->headings[field]);
        else
            row.values[field] = number_in(table, field);
    if (!is_header)
        PUSH(table->arena, table->rows, row);
    table->cells.count = 0;
}

static bool shares_a_gpu(const struct row *pod)
{
    return pod->values[FIELD_GPUS] > 0 && pod->values[FIELD_GPU_SHARE] < 1000;
}

static int64_t milli_gpus(const struct row *pod)
{
    return shares_a_gpu(pod) ? pod->values[FIELD_GPU_SHARE] : pod->values[FIELD_GPUS] * 1000;
}

static int64_t count_gpus(const struct table *table)
{
    int64_t sum = 0;
    FOR_EACH_IN_VECTOR (row, table->rows)
        sum += row->values[FIELD_GPUS];
    return sum;
}

static void read_table(struct table *table, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, table->file, NULL);
    g_autofree char *text = NULL;
    gsize length;
    GError *error = NULL;
    if (!g_file_get_contents(path, &text, &length, &error))
        give_up("%s", error->message);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
    if (csv_parse(&parser, text, length, take_cell, take_record, table) != length ||
        csv_fini(&parser, take_cell, take_record, table) != 0)
        give_up("%s: row %zu: %s", table->file, table->records + 1,
                csv_strerror(csv_error(&parser)));
    csv_free(&parser);
    if (count_gpus(table) == 0)
        give_up("%s: no row has a GPU", table->file);
}

/* Replaying it. */

static millis stopped_clock(struct clock *self G_GNUC_UNUSED)
{
    return SECOND;
}

static atom random_run_id(struct id_source *self G_GNUC_UNUSED)
{
    g_autofree char *id = g_uuid_string_random();
    return atom_new(id);
}

static const struct amount *resources_of(struct arena *arena, const struct row *row, int slots,
                                         bool by_claim)
{
    const char *names[] = {RESOURCE_CPU, RESOURCE_MEMORY, GPU, RESOURCE_PODS};
    int64_t values[] = {row->values[FIELD_CPU], row->values[FIELD_MEMORY] << 20,
                        by_claim ? 0 : row->values[FIELD_GPUS] * 1000, slots};
    struct amount amounts[G_N_ELEMENTS(names)];
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (values[i] > 0)
            amounts[count++] =
                (struct amount){.name = KEEP(arena, atom_new(names[i])), .value = values[i]};
    return KEEP(arena, resources_intern(amounts, count));
}

static void apply(struct cache *cache, struct change change)
{
    struct batch batch = {0};
    PUSH(&batch.arena, batch.changes, change);
    cache_apply(cache, &batch);
    batch_clear(&batch);
}

static void add_class(struct cache *cache)
{
    ARENA_AUTO struct arena arena = {0};
    atom name = KEEP(&arena, atom_new(GPU));
    const struct device_class class = {
        .name = name, .selection = KEEP(&arena, selection_new(NULL)), .resource = name};
    apply(cache, (struct change){.kind = KIND_DEVICE_CLASS,
                                 .name = name,
                                 .device_class = KEEP(&arena, SHARE(&class))});
}

static void add_slice(struct cache *cache, atom node, size_t count)
{
    ARENA_AUTO struct arena arena = {0};
    atom gpu = KEEP(&arena, atom_new(GPU));
    const struct device_capacity whole = {
        .name = gpu, .value = 1000, .fallback = 1000, .max = 1000};
    struct device *devices = ARENA_NEW(&arena, struct device, count);
    for (size_t i = 0; i < count; i++)
        devices[i] = (struct device){
            .name = KEEP(&arena, atom_printf("gpu-%zu", i)),
            .properties =
                KEEP(&arena,
                     INTERN(&(struct cel_device){.driver = gpu, .allow_multiple_allocations = 1})),
            .capacities = KEEP(&arena, SHARE(&whole)),
            .node = node};
    const struct device_slice slice = {.name = node,
                                       .pool_id = node,
                                       .driver = gpu,
                                       .pool = node,
                                       .node = node,
                                       .devices = KEEP(&arena, SHARE_LIST(devices, count)),
                                       .slice_count = 1};
    apply(cache, (struct change){.kind = KIND_DEVICE_SLICE,
                                 .name = node,
                                 .device_slice = KEEP(&arena, SHARE(&slice))});
}

static const struct pod_claims *claims_of(struct arena *arena, const struct row *pod)
{
    atom gpu = KEEP(arena, atom_new(GPU));
    const struct amount part = {.name = gpu, .value = pod->values[FIELD_GPU_SHARE]};
    const struct device_ask ask = {
        .class = gpu, .capacity = shares_a_gpu(pod) ? KEEP(arena, INTERN(&part)) : NULL};
    const struct subrequest option = {
        .name = gpu, .ask = KEEP(arena, INTERN(&ask)), .count = (int32_t)pod->values[FIELD_GPUS]};
    const struct device_request request = {.name = gpu, .options = KEEP(arena, INTERN(&option))};
    const struct claim_spec spec = {.requests = KEEP(arena, INTERN(&request))};
    const struct claim_reference reference = {.foreseen = KEEP(arena, INTERN(&spec)),
                                              .is_generated = true};
    return KEEP(arena, INTERN(&(struct pod_claims){.references = KEEP(arena, INTERN(&reference))}));
}

static void add_node(struct cache *cache, const struct row *row, size_t number, bool by_claim)
{
    ARENA_AUTO struct arena arena = {0};
    struct node node = {.name = KEEP(&arena, atom_printf("node-%04zu", number)),
                        .allocatable = resources_of(&arena, row, POD_SLOTS, by_claim)};
    if (by_claim)
        add_slice(cache, node.name, (size_t)row->values[FIELD_GPUS]);
    apply(cache, (struct change){
                     .kind = KIND_NODE, .name = node.name, .node = KEEP(&arena, INTERN(&node))});
}

static bool place(struct engine *engine, struct cache *cache, const struct row *row, size_t number,
                  bool by_claim)
{
    ARENA_AUTO struct arena arena = {0};
    atom name = KEEP(&arena, atom_printf("pod-%zu", number));
    struct shape shape = {.request = resources_of(&arena, row, 1, by_claim),
                          .node_rules = KEEP(&arena, INTERN(&(struct node_rules){0}))};
    struct membership lone = {.spec = KEEP(&arena, INTERN(&(struct job_spec){0}))};
    struct task task = {BLANK_TASK,
                        .uid = name,
                        .namespace = KEEP(&arena, atom_new("default")),
                        .name = name,
                        .shape = KEEP(&arena, INTERN(&shape)),
                        .membership = KEEP(&arena, INTERN(&lone))};
    task.has_device_claims = by_claim && row->values[FIELD_GPUS] > 0;
    if (task.has_device_claims)
        task.ties = KEEP(&arena, SHARE(&(struct task_ties){.claims = claims_of(&arena, row)}));
    struct change change = {
        .kind = KIND_POD, .namespace = task.namespace, .name = name, .uid = name};
    change.task = KEEP(&arena, SHARE(&task));
    apply(cache, change);

    struct snapshot snapshot = {0};
    struct plan plan = {0};
    bool is_new = cache_snapshot(cache, &snapshot);
    ASSERT(is_new);
    engine_decide(engine, &snapshot, &plan);
    FOR_EACH_IN_VECTOR (decision, plan.decisions)
        FOR_EACH_IN_VECTOR (bind, decision->binds) {
            task.node = bind->node->name;
            task.life = KEEP(&arena, SHARE(&(struct task_life){.choices = bind->choices}));
        }
    cache_commit(cache, &snapshot, &plan);
    change.task = task.node ? KEEP(&arena, SHARE(&task)) : NULL;
    apply(cache, change);
    plan_clear(&plan);
    snapshot_clear(&snapshot);
    return change.task != NULL;
}

static void shuffle(struct row *rows, size_t count, GRand *dice)
{
    for (size_t i = count - 1; i > 0; i--) {
        struct row *other = &rows[g_rand_int_range(dice, 0, (gint32)i + 1)];
        struct row moved = *other;
        *other = rows[i];
        rows[i] = moved;
    }
}

/* The percentage of GPUs that end up allocated. */
static double replay(const struct policy *policy, const struct table *nodes,
                     const struct table *pods, guint32 seed, bool by_claim)
{
    struct cache *cache =
        cache_new(&(struct cache_settings){.clock = &(struct clock){stopped_clock},
                                           .ids = &(struct id_source){random_run_id},
                                           .default_queue = "default",
                                           .repair_timeout = MINUTE});
    struct engine *engine = engine_new(policy);
    for (size_t i = 0; i < nodes->rows.count; i++)
        add_node(cache, &nodes->rows.items[i], i, by_claim);
    if (by_claim)
        add_class(cache);
    cache_set_synced(cache);

    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    size_t count = pods->rows.count;
    g_autofree struct row *order = g_memdup2(pods->rows.items, count * sizeof *order);
    int64_t capacity = count_gpus(nodes) * 1000;
    int64_t asked = 0;
    int64_t allocated = 0;
    for (size_t number = 0; asked * 100 < capacity * DEMAND_PERCENT; number++) {
        if (number % count == 0)
            shuffle(order, count, dice);
        const struct row *pod = &order[number % count];
        asked += milli_gpus(pod);
        allocated += place(engine, cache, pod, number, by_claim) ? milli_gpus(pod) : 0;
    }
    engine_free(engine);
    cache_free(cache);
    return 100.0 * (double)allocated / (double)capacity;
}

static void measure(const struct contender *contender, const struct table *nodes,
                    const struct table *pods, bool by_claim)
{
    struct policy policy = {.gang_repair_timeout = MINUTE};
    config_load_default(&builtin_registry, &policy);
    g_autoptr(GHashTable) data = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(data, "tiers", (char *)contender->tiers);
    struct registry rivals = {.actions = builtin_registry.actions, .plugins = rival_plugins};
    GError *error = NULL;
    if (contender->tiers && !config_load_configmap(&rivals, contender->name, data, &policy, &error))
        give_up("%s", error->message);

    double sum = 0;
    double least = 100;
    double most = 0;
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        double share = replay(&policy, nodes, pods, seed, by_claim);
        sum += share;
        least = MIN(least, share);
        most = MAX(most, share);
    }
    printf("  %-24s%9.2f%%%9.2f%%%9.2f%%\n", contender->name, sum / SEEDS, least, most);
    fflush(stdout);
}

static void print_heading(const struct table *nodes, const struct table *pods)
{
    printf("\npacking: %zu nodes, %" PRId64 " GPUs, %zu pods repeated to %d%%, %d seeds\n",
           nodes->rows.count, count_gpus(nodes), pods->rows.count, DEMAND_PERCENT, SEEDS);
    printf("  %-24s%10s%10s%10s\n", "GPUs allocated", "mean", "least", "most");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        puts("\npacking: skipped; give the folder of Alibaba's cluster-trace-gpu-v2023 CSV files, "
             "as in make bench NAME=packing ARGS=FOLDER");
        return EXIT_SUCCESS;
    }
    if (argc > 2)
        give_up("expected one argument, the trace's folder");
    ARENA_AUTO struct arena arena = {0};
    struct table nodes = {.file = "openb_node_list_gpu_node.csv",
                          .headings = {"cpu_milli", "memory_mib", "gpu"},
                          .arena = &arena};
    struct table pods = {.file = "openb_pod_list_default.csv",
                         .headings = {"cpu_milli", "memory_mib", "num_gpu", "gpu_milli"},
                         .arena = &arena};
    read_table(&nodes, argv[1]);
    read_table(&pods, argv[1]);
    print_heading(&nodes, &pods);
    measure(&(struct contender){"default, with parts", NULL}, &nodes, &pods, true);

    struct table whole = {0};
    FOR_EACH_IN_VECTOR (pod, pods.rows)
        if (!shares_a_gpu(pod))
            PUSH(&arena, whole.rows, *pod);
    if (count_gpus(&whole) == 0)
        give_up("%s: no row has a whole GPU", pods.file);
    print_heading(&nodes, &whole);
    for (size_t i = 0; i < G_N_ELEMENTS(contenders); i++)
        measure(&contenders[i], &nodes, &whole, false);
    return EXIT_SUCCESS;
}

/* `kubectl muster usage`: what running pods hold and have held, added up by the keys that the user
 * chooses, and below it the past use that the scheduler keeps for fair shares. */
#include "cli/choice.h"
#include "cli/commands.h"
#include "cli/wording.h"
#include "output/insight.h"

#define HOUR (60 * MINUTE)

enum key {
    KEY_QUEUE,
    KEY_USER,
    KEY_NAMESPACE,
    KEY_POOL,
    KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {"queue", "user", "namespace", "pool"};

struct row {
    atom keys[KEY_COUNT]; /* in the order of the tally's */
    const struct job *last_job;
    uint32_t jobs;
    uint32_t pods;
    const struct amount *allocated;
    const struct amount *seconds; /* times the amounts, since each pod was bound */
};

struct tally {
    enum key keys[KEY_COUNT];
    size_t key_count;
    GTree *rows;
    struct row sum;
    GPtrArray *columns;
};

static int row_compare(gconstpointer left, gconstpointer right, gpointer data G_GNUC_UNUSED)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = 0;
    for (size_t i = 0; i < KEY_COUNT; i++)
        order = order ?: atom_compare(a->keys[i], b->keys[i]);
    return order;
}

static void row_clear(struct row *row)
{
    shared_unref(row->allocated);
    shared_unref(row->seconds);
}

static void row_free(gpointer row)
{
    row_clear(row);
    g_free(row);
}

static bool read_keys(struct tally *tally, const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
    unsigned seen = 0;
    for (char **name = names; *name; name++) {
        enum key key = 0;
        while (key < KEY_COUNT && !g_str_equal(*name, key_names[key]))
            key++;
        if (key == KEY_COUNT || seen & (1U << key))
            return FAIL_WITH(
                error, STATUS_USAGE,
                "--by takes each of queue, user, namespace and pool at most once, not \"%s\"",
                *name);
        seen |= 1U << key;
        tally->keys[tally->key_count++] = key;
    }
    return true;
}

static void count_pod(struct row *row, const struct job *job, const struct task *task, millis now)
{
    millis elapsed = task->life->started ? now - task->life->started : 0;
    row->jobs += row->last_job != job;
    row->last_job = job;
    row->pods++;
    resources_add(&row->allocated, task->shape->request, 1);
    resources_add(&row->seconds, task->shape->request, (int)CLAMP(elapsed / SECOND, 0, INT_MAX));
}

static void count_job(struct tally *tally, const struct snapshot *snapshot, const struct job *job,
                      const char *only_pool)
{
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        const struct node *node = state_find_node(snapshot->state, task->node);
        const atom values[KEY_COUNT] = {job->queue, job->user ?: job->namespace, job->namespace,
                                        node ? node->pool : NULL};
        if (only_pool && g_strcmp0(values[KEY_POOL], only_pool) != 0)
            continue;
        struct row wanted = {0};
        for (size_t i = 0; i < tally->key_count; i++)
            wanted.keys[i] = values[tally->keys[i]];
        struct row *row = g_tree_lookup(tally->rows, &wanted);
        if (!row) {
            row = g_memdup2(&wanted, sizeof wanted);
            g_tree_insert(tally->rows, row, row);
        }
        count_pod(row, job, task, snapshot->now);
        count_pod(&tally->sum, job, task, snapshot->now);
    }
}

static bool counts_hours(atom resource)
{
    return resource_is_accelerator(resource) || g_str_equal(resource, RESOURCE_CPU);
}

/* `sum` is of amounts times spans of that length. */
static double hours_of(const struct amount *sum, atom resource, millis span)
{
    return (double)(resources_get(sum, resource) * span) / (double)(resource_unit(resource) * HOUR);
}

static json_t *hours_to_json(const struct amount *sum, millis span)
{
    json_t *map = json_object();
    FOR_EACH (amount, sum)
        if (counts_hours(amount->name))
            json_object_set_new(map, amount->name, json_real(hours_of(sum, amount->name, span)));
    return map;
}

static void add_hours(struct table *table, const GPtrArray *columns, const struct amount *sum,
                      millis span)
{
    for (guint i = 0; i < columns->len; i++)
        if (counts_hours(columns->pdata[i]))
            table_cell(table, STYLE_PLAIN, "%.1f", hours_of(sum, columns->pdata[i], span));
}

static void add_hours_headings(struct table *table, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++)
        if (counts_hours(columns->pdata[i]))
            table_heading(table, columns->pdata[i], "-HOURS");
    table_end_row(table);
}

static void add_row(struct table *table, const struct tally *tally, const struct row *row)
{
    for (size_t i = 0; i < tally->key_count; i++)
        table_cell(table, STYLE_PLAIN, "%s", row == &tally->sum && i == 0 ? "TOTAL" : row->keys[i] ?: "-");
    table_cell(table, STYLE_PLAIN, "%u", row->jobs);
    table_cell(table, STYLE_PLAIN, "%u", row->pods);
    for (guint i = 0; i < tally->columns->len; i++) {
        atom resource = tally->columns->pdata[i];
        g_autofree char *amount = amount_text(resource, resources_get(row->allocated, resource));
        table_cell(table, STYLE_PLAIN, "%s", amount);
    }
    add_hours(table, tally->columns, row->seconds, SECOND);
    table_end_row(table);
}

static void print_tally(const struct tally *tally, const struct invocation *invocation)
{
    struct table *table = table_new_listing(invocation);
    for (size_t i = 0; i < tally->key_count; i++)
        table_heading(table, key_names[tally->keys[i]], "");
    table_headings(table, "JOBS PODS");
    for (guint i = 0; i < tally->columns->len; i++)
        table_heading(table, tally->columns->pdata[i], "");
    add_hours_headings(table, tally->columns);
    for (GTreeNode *at = g_tree_node_first(tally->rows); at; at = g_tree_node_next(at))
        add_row(table, tally, g_tree_node_value(at));
    if (!invocation->no_headers)
        add_row(table, tally, &tally->sum);
    table_print(table, stdout);
}

static json_t *tally_to_json(const struct tally *tally)
{
    json_t *items = json_array();
    for (GTreeNode *at = g_tree_node_first(tally->rows); at; at = g_tree_node_next(at)) {
        const struct row *row = g_tree_node_value(at);
        json_t *item = json_pack("{s:i, s:i, s:o, s:o}", "jobs", (int)row->jobs, "pods",
                                 (int)row->pods, "allocated", amounts_to_json(row->allocated),
                                 "hours", hours_to_json(row->seconds, SECOND));
        for (size_t i = 0; i < tally->key_count; i++)
            if (row->keys[i])
                json_object_set_new(item, key_names[tally->keys[i]], json_string(row->keys[i]));
        json_array_append_new(items, item);
    }
    return items;
}

/* Meters know only queues and users, so other filters do not narrow them. */
static bool is_wanted(const struct meter *meter, const struct invocation *invocation)
{
    return (!invocation->queue || g_str_equal(invocation->queue, meter->queue)) &&
           (!invocation->user || g_strcmp0(invocation->user, meter->key) == 0);
}

static json_t *past_to_json(const struct snapshot *snapshot, const struct invocation *invocation)
{
    json_t *items = json_array();
    FOR_EACH_IN_SET (meter, snapshot->usage_history) {
        SHARED_AUTO const struct amount *sum =
            meter_read(meter, snapshot->now, snapshot->usage_half_life);
        if (is_wanted(meter, invocation))
            json_array_append_new(items,
                                  json_pack("{s:s, s:s*, s:o}", "queue", meter->queue, "user",
                                            meter->key, "hours", hours_to_json(sum, 1)));
    }
    return items;
}

static void print_past(const struct snapshot *snapshot, const struct invocation *invocation)
{
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    FOR_EACH_IN_SET (meter, snapshot->usage_history) {
        FOR_EACH (amount, meter->sum)
            columns_add(columns, amount->name);
        FOR_EACH (amount, meter->rate)
            columns_add(columns, amount->name);
    }
    g_autofree char *half_life = span_text(snapshot->usage_half_life);
    putchar('\n');
    print_line("Past use, with ended jobs, which fades by half in %s:", half_life);
    struct table *table = table_new();
    table_headings(table, "QUEUE USER");
    add_hours_headings(table, columns);
    FOR_EACH_IN_SET (meter, snapshot->usage_history) {
        if (!is_wanted(meter, invocation))
            continue;
        SHARED_AUTO const struct amount *sum =
            meter_read(meter, snapshot->now, snapshot->usage_half_life);
        table_cell(table, STYLE_PLAIN, "%s", meter->queue);
        table_cell(table, STYLE_PLAIN, "%s", meter->key ?: "(all)");
        add_hours(table, columns, sum, 1);
        table_end_row(table);
    }
    table_print(table, stdout);
}

static void print_usage(const struct tally *tally, const struct replica *replica,
                        const struct invocation *invocation)
{
    const struct snapshot *snapshot = &replica->snapshot;
    bool has_past = replica->engine && snapshot->usage_history.root;
    if (invocation_wants_data(invocation)) {
        print_data(invocation, json_pack("{s:o, s:o*}", "items", tally_to_json(tally), "past",
                                         has_past ? past_to_json(snapshot, invocation) : NULL));
        return;
    }
    if (tally->sum.pods > 0)
        print_tally(tally, invocation);
    else
        remark("No running jobs found.");
    if (has_past && !invocation->no_headers)
        print_past(snapshot, invocation);
    else if (!invocation->no_headers && tally->sum.pods > 0)
        remark("note: the hours are those of the pods that run now, since they started");
}

bool run_usage(struct invocation *invocation, GError **error)
{
    struct tally tally = {0};
    REPLICA_AUTO struct replica replica = {0};
    if (!read_keys(&tally, invocation->by ?: "queue,user,pool", error) ||
        !replica_read(&replica, invocation, REACH_FURTHEST, error) ||
        !check_places(&replica, invocation, error))
        return false;
    /* Queues span namespaces, so the default is all that the user may see. */
    struct invocation widened = *invocation;
    widened.all_namespaces |= replica.engine && !invocation->namespace;
    struct job_summaries jobs = {0};
    if (!choose_jobs(&replica, &widened, &jobs, error))
        return false;

    g_autoptr(GTree) rows = tally.rows = g_tree_new_full(row_compare, NULL, row_free, NULL);
    g_autoptr(GPtrArray) columns = tally.columns = g_ptr_array_new();
    FOR_EACH_IN_VECTOR (summary, jobs)
        count_job(&tally, &replica.snapshot, summary->job, invocation->pool);
    FOR_EACH (amount, tally.sum.allocated)
        columns_add(columns, amount->name);
    print_usage(&tally, &replica, invocation);
    row_clear(&tally.sum);
    replica_remark_on_gaps(&replica);
    return true;
}

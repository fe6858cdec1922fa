/* Dispatch between a scripted outbox and writers that the test answers by hand. Both write what
 * they are told into one transcript. The outbox here stands in for the cache's at link time,
 * so it must define every function of store/outbox.h that dispatch calls. */
#pragma once

#include "dispatch/dispatch.h"
#include "support/test.h"

struct cache {
    struct arena arena;
    struct orders orders;
    GQueue reports;
    bool preemptor_has_left;
};

struct open_write {
    struct write *write;
    const char *call; /* as in the transcript */
};

static struct bench {
    struct cache cache;
    struct dispatch *dispatch;
    millis now;
    millis due; /* what the last step returned */
    GString *transcript;
    GArray *open;         /* of struct open_write, oldest first */
    bool answers_at_once; /* with OUTCOME_DONE */
    bool shows_events;    /* else they are answered at once, and only counted */
    size_t event_count;
    atom last_note;
} bench;

#define KEPT(...) KEEP(&bench.cache.arena, __VA_ARGS__)

static inline void note(const char *line)
{
    g_string_append_printf(bench.transcript, "%s%s", bench.transcript->len ? ", " : "", line);
}

/* The outbox. */

struct orders cache_take_orders(struct cache *cache)
{
    struct orders orders = cache->orders;
    cache->orders = (struct orders){0};
    return orders;
}

void cache_end_bind(struct cache *cache G_GNUC_UNUSED, const struct task *task,
                    enum order_result result, const char *message)
{
    if (result != ORDER_ACCEPTED)
        note(KEPT(atom_printf("%s %s (%s)", result == ORDER_REFUSED ? "refused" : "doubt",
                              task->name, message)));
}

void cache_end_claim_order(struct cache *cache, const struct claim_order *order,
                           enum order_result result, const char *message)
{
    cache_end_bind(cache, order->task, result, message);
}

void cache_count_eviction(struct cache *cache G_GNUC_UNUSED, const struct eviction *eviction)
{
    note(KEPT(atom_printf("count %s", eviction->task->name)));
}

void cache_spare(struct cache *cache G_GNUC_UNUSED, const struct eviction *evictions, size_t count,
                 const struct task *refused)
{
    for (size_t i = 0; i < count; i++) {
        const struct task *task = evictions[i].task;
        note(KEPT(atom_printf("%s %s", task == refused ? "reprieve" : "spare", task->name)));
    }
}

bool cache_job_is_nominated(struct cache *cache, atom job G_GNUC_UNUSED)
{
    return !cache->preemptor_has_left;
}

const struct report *cache_take_report(struct cache *cache, millis *due)
{
    *due = NEVER;
    return shared_ref(g_queue_pop_head(&cache->reports));
}

/* Owners are tested on the model cluster. */
bool cache_end_owner_search(struct cache *cache G_GNUC_UNUSED,
                            const struct task *orphan G_GNUC_UNUSED,
                            enum search_result result G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

bool cache_is_suspended(struct cache *cache G_GNUC_UNUSED, const struct owner *job G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

void cache_end_report(struct cache *cache G_GNUC_UNUSED, const struct report *report G_GNUC_UNUSED,
                      bool retry)
{
    note(retry ? "hand back" : "reported");
}

/* The writers. */

static inline void receive(struct write *write, const char *verb, const char *name)
{
    struct open_write open = {write, KEPT(atom_printf("%s %s", verb, name))};
    note(open.call);
    if (bench.answers_at_once)
        write_finish(write, OUTCOME_DONE, NULL, 0);
    else
        g_array_append_val(bench.open, open);
}

static inline void on_bind(struct binder *self G_GNUC_UNUSED, struct write *write,
                           const struct task *task)
{
    receive(write, "bind", task->name);
}

static inline void on_evict(struct evictor *self G_GNUC_UNUSED, struct write *write,
                            const struct eviction *eviction, bool dry_run)
{
    receive(write, dry_run ? "rehearse" : "evict", eviction->task->name);
}

static inline void on_mark(struct evictor *self G_GNUC_UNUSED, struct write *write,
                           const struct eviction *eviction)
{
    receive(write, "mark", eviction->task->name);
}

static inline void on_delete(struct evictor *self G_GNUC_UNUSED, struct write *write,
                             const struct eviction *eviction)
{
    receive(write, "delete", eviction->task->name);
}

static inline void on_task_report(struct reporter *self G_GNUC_UNUSED, struct write *write,
                                  const struct task *task,
                                  const struct condition *condition G_GNUC_UNUSED)
{
    receive(write, "report", task->name);
}

static inline void on_nominate(struct reporter *self G_GNUC_UNUSED, struct write *write,
                               const struct task *task)
{
    receive(write, "nominate", task->name);
}

static inline void on_group_report(struct reporter *self G_GNUC_UNUSED, struct write *write,
                                   const struct group *group,
                                   const struct group_status *status G_GNUC_UNUSED)
{
    receive(write, "report", group->name);
}

static inline void on_event(struct reporter *self G_GNUC_UNUSED, struct write *write,
                            const struct event *event)
{
    bench.event_count++;
    ASSIGN(bench.last_note, event->note);
    if (bench.shows_events)
        receive(write, KEPT(atom_printf("%s%s", event->reason, event->warning ? "!" : "")),
                event->task ? event->task->name : event->group->name);
    else
        write_finish(write, OUTCOME_DONE, NULL, 0);
}

static inline millis read_clock(struct clock *self G_GNUC_UNUSED)
{
    return bench.now;
}

static inline int bench_open(void **state G_GNUC_UNUSED)
{
    static struct binder binder = {.bind = on_bind};
    static struct evictor evictor = {.evict = on_evict, .mark = on_mark, .delete = on_delete};
    static struct reporter reporter = {.report_task = on_task_report,
                                       .nominate = on_nominate,
                                       .report_group = on_group_report,
                                       .record_event = on_event};
    static struct clock clock = {read_clock};
    bench = (struct bench){
        .dispatch =
            dispatch_new(&bench.cache, (struct writers){&binder, &evictor, &reporter}, &clock),
        .now = MINUTE,
        .transcript = g_string_new(NULL),
        .open = g_array_new(false, false, sizeof(struct open_write)),
    };
    return 0;
}

static inline int bench_close(void **state G_GNUC_UNUSED)
{
    dispatch_free(bench.dispatch);
    g_queue_clear(&bench.cache.reports);
    arena_clear(&bench.cache.orders.arena);
    arena_clear(&bench.cache.arena);
    g_string_free(bench.transcript, true);
    g_array_unref(bench.open);
    shared_unref(bench.last_note);
    return 0;
}

#define BENCH_TEST(test) cmocka_unit_test_setup_teardown(test, bench_open, bench_close)

/* The script. */

/* Its job is the first letter of its name. */
static inline struct task *pod(const char *name)
{
    atom id = KEPT(atom_new(name));
    return KEPT(SHARE(
        &(struct task){BLANK_TASK, .uid = id, .name = id, .namespace = KEPT(atom_new("team")),
                       .node = KEPT(atom_new("node")), .job = KEPT(atom_printf("%c", *name))}));
}

/* NAME0, NAME1 and so on. */
static inline void order_binds(const char *name, int count)
{
    struct orders *orders = &bench.cache.orders;
    for (int i = 0; i < count; i++)
        PUSH(&orders->arena, orders->binds, pod(KEPT(atom_printf("%s%d", name, i))));
}

/* Takes a step, and returns the transcript since the last. */
static inline const char *step(void)
{
    bench.due = dispatch_step(bench.dispatch);
    atom text = KEPT(atom_new(bench.transcript->str));
    g_string_truncate(bench.transcript, 0);
    return text;
}

#define assert_step(expected) assert_string_equal(step(), expected)

/* Finishes every open write whose call matches. There must be one. */
static inline void answer_after(const char *pattern, enum outcome outcome, millis retry_after)
{
    guint before = bench.open->len;
    for (guint i = 0; i < bench.open->len;) {
        struct open_write open = g_array_index(bench.open, struct open_write, i);
        if (g_pattern_match_simple(pattern, open.call)) {
            g_array_remove_index(bench.open, i);
            write_finish(open.write, outcome, "why", retry_after);
        } else {
            i++;
        }
    }
    assert_true(bench.open->len < before);
}

static inline void answer(const char *pattern, enum outcome outcome)
{
    answer_after(pattern, outcome, 0);
}

/* Moves the clock to when dispatch asked to be called. */
static inline void wait_until_due(void)
{
    assert_in_range(bench.due, bench.now + 1, bench.now + MINUTE);
    bench.now = bench.due;
}

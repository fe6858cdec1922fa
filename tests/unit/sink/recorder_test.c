/* What the tables say about a model cluster, and how the recorder copes with its disk. */
#include "sink/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "reading.h"
#include "sink/stretch.h"
#include "support/scenario.h"

#define JOBS "read_parquet('records/*/jobs.parquet')"
#define QUEUES "read_parquet('records/*/queue_stats.parquet')"
#define RUNS "read_parquet('records/*/runs.parquet')"
#define HOUR (60 * MINUTE)

static GAsyncQueue *warnings;
static char *manual; /* read before any test leaves the project's directory */

static void keep_warning(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                         const char *message, gpointer data G_GNUC_UNUSED)
{
    g_async_queue_push(warnings, g_strdup(message));
}

static char *begin(struct cluster *cluster)
{
    cluster->settings.journal_length = RECORDER_JOURNAL_LENGTH;
    return scratch_enter();
}

/* A period that never comes, so that the only cycle is the one at the stop. */
static void record_once(struct cluster *cluster)
{
    recorder_stop(
        recorder_start(cluster->cache, (struct recorder_settings){"records", HOUR, HOUR, HOUR}));
}

static void run_shell(const char *script)
{
    const char *argv[] = {"sh", "-c", script, NULL};
    int status = 1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    g_assert(status == 0);
}

static _Atomic bool keeps_images;
static unsigned image_count;

/* What kill -9 would leave at this moment. */
static void keep_image(void)
{
    g_autofree char *script = g_strdup_printf("cp -a records image-%u", image_count);
    if (keeps_images) {
        run_shell(script);
        image_count++;
    }
}

/* These two stand in for libc's, also within GLib. One of them follows each change on disk. */
int fsync(int fd)
{
    keep_image();
    return (int)syscall(SYS_fsync, fd);
}

int rename(const char *old, const char *new)
{
    int result = renameat(AT_FDCWD, old, AT_FDCWD, new);
    int cause = errno;
    keep_image();
    errno = cause;
    return result;
}

static void restart(struct cluster *cluster)
{
    cluster_restart(cluster);
    settle(cluster);
}

SCENARIO(the_tables_have_armadas_columns)
{
    char *scratch = begin(cluster);
    settle(cluster);
    record_once(cluster);
    assert_rows(
        "SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE FROM " JOBS ")",
        "queue VARCHAR, job_set VARCHAR, job_id VARCHAR, run_id VARCHAR, "
        "priority_class VARCHAR, cpu DOUBLE, memory DOUBLE, gpu DOUBLE, "
        "ephemeral_storage DOUBLE, exit_code INTEGER, state VARCHAR, "
        "submitted_time BIGINT, scheduled_time BIGINT, finished_time BIGINT");
    assert_rows(
        "SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE FROM " QUEUES
        ")",
        "ts BIGINT, queue VARCHAR, pool VARCHAR, fair_share DOUBLE, adjusted_fair_share DOUBLE, "
        "actual_share DOUBLE, cpu_share DOUBLE, memory_share DOUBLE, gpu_share DOUBLE, "
        "allocated_cpu BIGINT, allocated_memory BIGINT, allocated_gpu BIGINT, "
        "num_scheduled INTEGER, num_preempted INTEGER, num_evicted INTEGER");
    assert_rows("SELECT count(*) FROM " JOBS " UNION ALL SELECT count(*) FROM " QUEUES, "0\n0");
    scratch_leave(scratch);
}

SCENARIO(a_row_has_armadas_units)
{
    char *scratch = begin(cluster);
    ADD_PRIORITY_CLASS(cluster, "high", .value = 5);
    ADD_POD(cluster, "train", "cpu=1500m memory=2Gi nvidia.com/gpu=2 ephemeral-storage=1024",
            .priority_class = "high", .conduct.runtime = MINUTE);
    run_for(cluster, 30 * SECOND);
    ADD_NODE(cluster, "n", "cpu=4 memory=8Gi nvidia.com/gpu=8 ephemeral-storage=1Gi");
    run_for(cluster, 2 * MINUTE);
    record_once(cluster);
    assert_rows("SELECT * EXCLUDE (run_id) FROM " JOBS,
                "default||default/train|high|1.5|2147483648.0|2.0|1024.0|0|SUCCEEDED|"
                "1700000000|1700000030|1700000090");
    scratch_leave(scratch);
}

SCENARIO(each_way_to_end_has_its_state)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=5");
    ADD_GANG(cluster, "done", 2, "cpu=1", .priority = 5);
    ADD_POD(cluster, "crashed", "cpu=1", .priority = 5);
    ADD_POD(cluster, "deleted", "cpu=1", .priority = 5);
    ADD_POD(cluster, "victim", "cpu=1");
    settle(cluster);
    ADD_POD(cluster, "urgent", "cpu=1", .priority = 5);
    settle(cluster);
    cluster_finish_pods(cluster, "done", POD_SUCCEEDED);
    cluster_finish_pods(cluster, "crashed", POD_FAILED);
    cluster_delete_pods(cluster, "deleted");
    settle(cluster);
    record_once(cluster);
    assert_rows("SELECT job_id, state, count(*) OVER (PARTITION BY run_id) FROM " JOBS
                " ORDER BY 1",
                "default/crashed|FAILED|1\ndefault/deleted|CANCELLED|1\n"
                "default/done-0|SUCCEEDED|2\ndefault/done-1|SUCCEEDED|2\n"
                "default/victim|PREEMPTED|1");
    assert_rows("SELECT num_scheduled, num_preempted, num_evicted FROM " QUEUES, "6|1|1");
    scratch_leave(scratch);
}

SCENARIO(shares_follow_the_tree_and_the_demand)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=16 memory=64Gi");
    ADD_QUEUE(cluster, "science", .weight = 3);
    ADD_QUEUE(cluster, "biology", .parent = "science");
    ADD_QUEUE(cluster, "physics", .parent = "science");
    ADD_QUEUE(cluster, "web");
    ADD_QUEUE(cluster, "unused", .weight = 100);
    ADD_PODS(cluster, "cell", 2, "cpu=1 memory=1Gi", .queue = "biology");
    ADD_PODS(cluster, "atom", 20, "cpu=1 memory=1Gi", .queue = "physics");
    ADD_PODS(cluster, "page", 20, "cpu=1 memory=1Gi", .queue = "web");
    settle(cluster);
    record_once(cluster);
    assert_rows("SELECT * EXCLUDE (ts) FROM " QUEUES,
                "biology|default|0.375|0.125|0.125|0.125|0.125|nan|2|2048|0|2|0|0\n"
                "physics|default|0.375|0.625|0.625|0.625|0.625|nan|10|10240|0|10|0|0\n"
                "web|default|0.25|0.25|0.25|0.25|0.25|nan|4|4096|0|4|0|0");
    scratch_leave(scratch);
}

/* Returns the pod "serve". */
static struct pod *run_in_two_pools(struct cluster *cluster)
{
    ADD_NODE(cluster, "h", "nvidia.com/gpu=8", .labels = "pool=h100");
    ADD_NODE(cluster, "l", "nvidia.com/gpu=4", .labels = "pool=l4");
    ADD_QUEUE(cluster, "lab");
    ADD_POD(cluster, "train", "nvidia.com/gpu=2", .queue = "lab", .user = "u1",
            .selector = "pool=h100");
    struct pod *serve =
        ADD_POD(cluster, "serve", "nvidia.com/gpu=3", .queue = "lab", .selector = "pool=l4");
    run_for(cluster, MINUTE);
    return serve;
}

SCENARIO(a_queue_has_a_row_for_each_pool)
{
    char *scratch = begin(cluster);
    run_in_two_pools(cluster);
    record_once(cluster);
    assert_rows("SELECT pool, actual_share, allocated_gpu, num_scheduled FROM " QUEUES,
                "h100|0.25|2|1\nl4|0.75|3|1");
    scratch_leave(scratch);
}

SCENARIO(runs_are_counted_while_they_last_and_once_across_restarts)
{
    char *scratch = begin(cluster);
    const char *sums =
        "SELECT job, namespace, \"user\", pool, node, sum(gpu * (to_time - from_time)) FROM " RUNS
        " GROUP BY ALL ORDER BY 1";
    struct pod *serve = run_in_two_pools(cluster);
    record_once(cluster);
    assert_rows(sums, "serve|default|default|l4|l|180.0\ntrain|default|u1|h100|h|120.0");

    run_for(cluster, MINUTE);
    cluster_restart(cluster);
    struct task *draft = SHARE(serve->task);
    draft->phase = POD_SUCCEEDED;
    EDIT(draft->life)->ended = CLUSTER_EPOCH + 90 * SECOND;
    cluster_update_pod(cluster, serve, draft);
    for (int start = 0; start < 2; start++) {
        restart(cluster);
        record_once(cluster);
        g_autofree char *wanted =
            g_strdup_printf("serve|default|default|l4|l|270.0\ntrain|default|u1|h100|h|%d.0",
                            2 * (int)((cluster->now - CLUSTER_EPOCH) / SECOND));
        assert_rows(sums, wanted);
    }
    scratch_leave(scratch);
}

/* The model's clock stands in November 2023. */
SCENARIO(the_manuals_query_gives_last_months_gpu_hours)
{
    assert_non_null(manual);
    g_auto(GStrv) parts = g_regex_split_simple("```(?:sql)?\n", strstr(manual, "```sql"), 0, 0);
    g_autoptr(GString) sql = g_string_new("\n");
    g_string_append(sql, parts[1]);
    assert_int_equal(g_string_replace(sql, "current_date", "DATE '2023-12-05'", 0), 1);
    assert_int_equal(g_string_replace(sql, "DIR/", "records/", 0), 1);

    char *scratch = begin(cluster);
    run_in_two_pools(cluster);
    run_for(cluster, HOUR * 24 * 20);
    record_once(cluster);
    /* From 22:13:20 on the 14th to the end of the month are 385.8 hours. */
    assert_rows(sql->str, "lab|h100|771.6\nlab|l4|1157.3");
    scratch_leave(scratch);
}

SCENARIO(rotation_loses_no_row_and_repeats_none)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "short", 4, "cpu=1", .conduct.runtime = SECOND);
    run_for(cluster, MINUTE);
    struct recorder *recorder =
        recorder_start(cluster->cache, (struct recorder_settings){"records", .period = 1});
    while (count_entries("records") < 4)
        g_usleep(1000);
    recorder_stop(recorder);
    assert_rows("SELECT count(*), count(DISTINCT job_id) FROM " JOBS, "4|4");
    scratch_leave(scratch);
}

SCENARIO(an_open_stretch_can_be_read_and_grows_in_place)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "short", 2, "cpu=1", .conduct.runtime = SECOND);
    run_for(cluster, MINUTE);
    struct journal first = cache_take_journal_with_tasks(cluster->cache);
    ADD_PODS(cluster, "later", 2, "cpu=1", .conduct.runtime = SECOND);
    run_for(cluster, MINUTE);
    struct journal second = cache_take_journal(cluster->cache);

    struct stretch *stretch = stretch_open("records", &first, NULL);
    stretch_add_pods(stretch, &first);
    assert_true(stretch_publish(stretch, EDITION_INTERIM, NULL));
    assert_rows("SELECT count(*) FROM " JOBS, "2");
    /* All but the footer, whose size stands before the last four bytes. */
    run_shell("cp records/*/jobs.parquet early; "
              "truncate -s -$(($(tail -c 8 early | od -An -N4 -tu4) + 8)) early");
    stretch_add_pods(stretch, &second);
    assert_true(stretch_publish(stretch, EDITION_INTERIM, NULL));
    assert_rows("SELECT count(DISTINCT job_id) FROM " JOBS, "4");
    run_shell("cmp -n $(wc -c < early) early records/*/jobs.parquet");

    assert_true(stretch_publish(stretch, EDITION_FINAL, NULL));
    assert_rows(
        "SELECT num_rows, num_row_groups FROM parquet_file_metadata('records/*/jobs.parquet')",
        "4|1");
    stretch_free(stretch);
    arena_clear(&first.arena);
    arena_clear(&second.arena);
    scratch_leave(scratch);
}

SCENARIO(pods_that_ended_unseen_are_recorded_once)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_QUEUE(cluster, "lab");
    ADD_POD(cluster, "seen", "cpu=1", .conduct.runtime = SECOND);
    ADD_GANG(cluster, "done", 2, "cpu=1", .queue = "lab");
    ADD_POD(cluster, "crashed", "cpu=1");
    run_for(cluster, MINUTE);
    record_once(cluster);
    cluster_restart(cluster);
    cluster_finish_pods(cluster, "done", POD_SUCCEEDED);
    cluster_finish_pods(cluster, "crashed", POD_FAILED);
    for (int start = 0; start < 2; start++) {
        restart(cluster);
        record_once(cluster);
        assert_rows("SELECT job_id, queue, state, count(*) OVER (PARTITION BY run_id) FROM " JOBS
                    " ORDER BY 1",
                    "default/crashed|default|FAILED|1\ndefault/done-0|lab|SUCCEEDED|2\n"
                    "default/done-1|lab|SUCCEEDED|2\ndefault/seen|default|SUCCEEDED|1");
    }
    scratch_leave(scratch);
}

SCENARIO(a_kill_at_any_step_loses_no_pod_that_exists_and_repeats_none)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "long", "cpu=1");
    keeps_images = true;
    for (int start = 0; start < 2; start++) {
        ADD_PODS(cluster, "short", 2, "cpu=1", .conduct.runtime = SECOND);
        run_for(cluster, MINUTE);
        record_once(cluster);
    }
    keeps_images = false;
    assert_true(image_count >= 20);
    for (unsigned image = 0; image < image_count; image++) {
        g_autofree char *script = g_strdup_printf("rm -r records; mv image-%u records", image);
        run_shell(script);
        restart(cluster);
        record_once(cluster);
        assert_rows("SELECT count(*), count(DISTINCT job_id) FROM " JOBS, "4|4");
        assert_rows("SELECT max(to_time) - min(from_time) - sum(to_time - from_time), "
                    "min(from_time) FROM " RUNS " WHERE pod = 'long'",
                    "0|1700000000");
        assert_int_equal(count_entries("records/.checkpoint"), 3);
    }
    scratch_leave(scratch);
}

SCENARIO(a_commit_that_was_cut_short_does_not_count)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    const struct pod *pod = ADD_POD(cluster, "short", "cpu=1");
    settle(cluster);
    record_once(cluster);
    cluster_finish_pods(cluster, "short", POD_SUCCEEDED);
    g_autofree char *script =
        g_strdup_printf("printf '%s\\n=2023' >> records/.checkpoint/pods", pod->task->uid);
    run_shell(script);
    restart(cluster);
    record_once(cluster);
    assert_rows("SELECT job_id FROM " JOBS, "default/short");
    scratch_leave(scratch);
}

SCENARIO(the_checkpoint_outlasts_pruning_and_forgets_deleted_pods)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "short", 4, "cpu=1", .conduct.runtime = SECOND);
    run_for(cluster, MINUTE);
    record_once(cluster);
    run_shell("rm -r records/*");
    restart(cluster);
    record_once(cluster);
    assert_rows("SELECT count(*) FROM " JOBS, "0");
    cluster_remove_pods(cluster, "short");
    settle(cluster);
    record_once(cluster);
    run_shell("[ $(cat records/.checkpoint/pods) = = ]");
    scratch_leave(scratch);
}

SCENARIO(tables_without_a_checkpoint_are_not_repeated)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_POD(cluster, "before", "cpu=1", .conduct.runtime = SECOND);
    struct pod *after = ADD_POD(cluster, "after", "cpu=1");
    run_for(cluster, MINUTE);
    record_once(cluster);
    run_shell("rm -r records/.checkpoint; touch -d @1700000060 records/*/jobs.parquet");
    cluster_restart(cluster);
    struct task *draft = SHARE(after->task);
    draft->phase = POD_SUCCEEDED;
    EDIT(draft->life)->ended = CLUSTER_EPOCH + 61 * SECOND;
    cluster_update_pod(cluster, after, draft);
    run_for(cluster, HOUR);
    record_once(cluster);
    assert_rows("SELECT job_id, finished_time FROM " JOBS " ORDER BY 2",
                "default/before|1700000001\ndefault/after|1700000061");
    scratch_leave(scratch);
}

SCENARIO(two_processes_do_not_record_in_one_directory)
{
    char *scratch = begin(cluster);
    settle(cluster);
    int lock = checkpoint_lock("records", NULL);
    record_once(cluster);
    close(lock);
    g_autofree char *warning = g_async_queue_try_pop(warnings);
    assert_contains(warning, "another process records there");
    assert_int_equal(count_entries("records"), 1);
    scratch_leave(scratch);
}

SCENARIO(a_full_disk_costs_only_deleted_pods_and_says_so)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "lost", 4, "cpu=1", .conduct.runtime = SECOND);
    ADD_POD(cluster, "long", "cpu=1");
    run_for(cluster, MINUTE);
    cluster_remove_pods(cluster, "lost-0");
    settle(cluster);
    limit_files(10);
    struct recorder *recorder =
        recorder_start(cluster->cache, (struct recorder_settings){"records", .period = 1});
    g_autofree char *warning = g_async_queue_pop(warnings);
    limit_files(RLIM_INFINITY);
    recorder_stop(recorder);
    assert_contains(warning, "File too large; the queues' figures are lost, and so are up to 4 ");
    assert_rows("SELECT count(*), count(DISTINCT job_id) FROM " JOBS, "3|3");
    assert_rows("SELECT DISTINCT allocated_cpu FROM " QUEUES, "1");
    for (char *later; (later = g_async_queue_try_pop(warnings));)
        g_free(later);
    scratch_leave(scratch);
}

SCENARIO(a_recorder_that_falls_behind_says_so)
{
    char *scratch = begin(cluster);
    cluster->settings.journal_length = 1;
    ADD_PODS(cluster, "waiting", 3, "cpu=1");
    settle(cluster);
    record_once(cluster);
    g_autofree char *warning = g_async_queue_try_pop(warnings);
    assert_contains(warning, "lost 2 records");
    scratch_leave(scratch);
}

int main(void)
{
    warnings = g_async_queue_new_full(g_free);
    g_log_set_handler(NULL, G_LOG_LEVEL_WARNING, keep_warning, NULL);
    g_file_get_contents("docs/accounting.md", &manual, NULL, NULL);
    int failures = run_scenarios();
    g_free(manual);
    g_async_queue_unref(warnings);
    return failures;
}

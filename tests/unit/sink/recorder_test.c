/* What the two tables say about a model cluster, and how the recorder copes with its disk. */
#include "sink/recorder.h"

#include "reading.h"
#include "support/scenario.h"

#define JOBS "read_parquet('records/*/jobs.parquet')"
#define QUEUES "read_parquet('records/*/queue_stats.parquet')"
#define HOUR (60 * MINUTE)

static GAsyncQueue *warnings;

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
        recorder_start(cluster->cache, (struct recorder_settings){"records", HOUR, HOUR}));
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

SCENARIO(rotation_loses_no_row_and_repeats_none)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "short", 4, "cpu=1", .conduct.runtime = SECOND);
    run_for(cluster, MINUTE);
    struct recorder *recorder =
        recorder_start(cluster->cache, (struct recorder_settings){"records", .period = 1});
    while (count_entries("records") < 3)
        g_usleep(1000);
    recorder_stop(recorder);
    assert_rows("SELECT count(*), count(DISTINCT job_id) FROM " JOBS, "4|4");
    scratch_leave(scratch);
}

SCENARIO(a_full_disk_costs_records_and_says_so)
{
    char *scratch = begin(cluster);
    ADD_NODE(cluster, "n", "cpu=4");
    ADD_PODS(cluster, "lost", 4, "cpu=1", .conduct.runtime = SECOND);
    ADD_POD(cluster, "long", "cpu=1");
    run_for(cluster, MINUTE);
    limit_files(10);
    struct recorder *recorder =
        recorder_start(cluster->cache, (struct recorder_settings){"records", .period = 1});
    g_autofree char *warning = g_async_queue_pop(warnings);
    limit_files(RLIM_INFINITY);
    recorder_stop(recorder);
    assert_contains(warning, "jobs.parquet: File too large; up to 4 ended pods");
    assert_rows("SELECT count(*) FROM " JOBS, "0");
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
    int failures = run_scenarios();
    g_async_queue_unref(warnings);
    return failures;
}

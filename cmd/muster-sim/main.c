/* The simulator's process: read the inputs, simulate, and write the results. */
#include <errno.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <stdio.h>

#include "config/config.h"
#include "console.h"
#include "options.h"
#include "sim/report.h"
#include "sim/specs.h"

enum {
    EXIT_USAGE = 2,
    EXIT_UNFINISHED = 3, /* stuck or interrupted; the results are written all the same */
};

static bool read_scenario(const struct sim_options *options, struct scenario *scenario,
                          GError **error)
{
    if (options->clusters && !cluster_spec_read(scenario, options->clusters, error))
        return false;
    if (options->config && !scheduling_spec_read(scenario, options->config, error))
        return false;
    if (!options->config && options->workloads)
        scheduling_spec_default(scenario);
    bool is_read = options->trace
                       ? trace_read(scenario, options->trace, &options->trace_settings, error)
                       : workload_spec_read(scenario, options->workloads, error);
    if (options->has_seed)
        scenario->seed = options->seed;
    return is_read;
}

static bool read_policy(const struct sim_options *options, struct policy *policy, GError **error)
{
    /* No bind fails here, so no gang ever needs repair. */
    *policy = (struct policy){.gang_repair_timeout = MINUTE,
                              .reserve_after = options->reserve_after,
                              .reclaim_grace = options->reclaim_grace};
    if (options->scheduler_conf)
        return config_load_file(&builtin_registry, options->scheduler_conf, policy, error);
    config_load_default(&builtin_registry, policy);
    return true;
}

static struct sink *open_sink(const struct sim_options *options, GError **error)
{
    const char *path = options->output_dir;
    if (options->summary_only)
        return null_sink_new();
    if (!options->overwrite && g_file_test(path, G_FILE_TEST_EXISTS))
        g_set_error(error, MUSTER_ERROR, 0,
                    "%s exists; --overwriteOutputDir replaces the results in it", path);
    else if (g_mkdir_with_parents(path, 0777) != 0)
        g_set_error(error, MUSTER_ERROR, 0, "%s: %s", path, g_strerror(errno));
    else
        return parquet_sink_new(path, SIMULATION_EPOCH, error);
    return NULL;
}

static bool write_result(const struct sim_options *options, const char *name, const char *text,
                         GError **error)
{
    g_autofree char *path = g_build_filename(options->output_dir, name, NULL);
    return g_file_set_contents(path, text, -1, error);
}

static bool present(const struct sim_options *options, const struct tally *tally, GError **error)
{
    struct summary summary = summary_new(tally);
    struct digest digest = digest_new(&summary);
    g_autofree char *json = summary_json(&summary);
    g_autofree char *page = report_html(&summary, &digest);
    SHARED_AUTO atom text = digest_text(&digest);
    arena_clear(&digest.arena);
    arena_clear(&summary.arena);
    fputs(options->prints_json ? json : text, stdout);
    fflush(stdout);
    if (tally->reason)
        g_message("%s", tally->reason);
    if (options->summary_only)
        return true;
    if (!write_result(options, "summary.json", json, error) ||
        !write_result(options, "report.html", page, error))
        return false;
    if (!options->prints_json)
        printf("\nreport.html and the Parquet tables are in %s\n", options->output_dir);
    return true;
}

static bool run(const struct sim_options *options, struct scenario *scenario, struct tally *tally,
                GError **error)
{
    struct policy policy;
    if (!read_scenario(options, scenario, error) || !read_policy(options, &policy, error))
        return false;
    struct simulation simulation = options->simulation;
    simulation.sink = open_sink(options, error);
    if (!simulation.sink)
        return false;
    struct console console = console_open(scenario->pod_count, options->shows_events);
    simulation.scenario = scenario;
    simulation.policy = &policy;
    simulation.spectator = &console.spectator;
    bool is_recorded = simulate(&simulation, tally, error);
    console_close(&console);
    return simulation.sink->close(simulation.sink, is_recorded ? error : NULL) && is_recorded &&
           present(options, tally, error);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    console_take_log();
    g_autoptr(GError) error = NULL;
    struct sim_options options;
    struct scenario scenario = {0};
    struct tally tally = {0};
    int status = EXIT_SUCCESS;
    if (!sim_options_parse(&options, argv, &error))
        status = EXIT_USAGE;
    else if (options.prints_version)
        puts("muster-sim " MUSTER_VERSION);
    else if (!run(&options, &scenario, &tally, &error))
        status = EXIT_FAILURE;
    else if (tally.conclusion == CONCLUSION_STUCK || tally.conclusion == CONCLUSION_INTERRUPTED)
        status = EXIT_UNFINISHED;
    if (error)
        g_message("%s", error->message);
    tally_clear(&tally);
    scenario_clear(&scenario);
    sim_options_clear(&options);
    return status;
}

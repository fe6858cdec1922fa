/* The simulator's process: read the inputs, simulate, and write the results. */
#include <errno.h>
#include <glib/gstdio.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>

#include "config/config.h"
#include "console.h"
#include "options.h"
#include "sim/comparison.h"
#include "sim/manifests.h"
#include "sim/report.h"
#include "sim/specs.h"

enum {
    EXIT_USAGE = 2,
    EXIT_UNFINISHED = 3, /* stuck or interrupted; the results are written all the same */
};

/* Where the second configuration's tables go, within the output folder. */
#define COMPARED_DIR "compared"

/* One configuration, from its flags to its results. The first one's flags decide the output. */
struct trial {
    const char *label; /* opens its messages */
    struct sim_options options;
    struct scenario scenario;
    struct policy policy;
    struct tally tally;
    struct summary summary;
};

static bool read_scenario(const struct sim_options *options, struct scenario *scenario,
                          GError **error)
{
    if (options->clusters && !cluster_spec_read(scenario, options->clusters, error))
        return false;
    if (options->node_manifests && !manifests_read_nodes(scenario, options->node_manifests, error))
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
    if (!is_read || (options->queue_manifests &&
                     !manifests_read_queues(scenario, options->queue_manifests, error)))
        return false;
    scenario_note_unknown_pools(scenario, options->simulation.pool_labels);
    return true;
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

static struct sink *open_sink(const struct sim_options *options, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(options->output_dir, folder, NULL);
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

static void print_digest(const char *label, const struct digest *digest)
{
    SHARED_AUTO atom text = digest_text(digest);
    printf("%s%s", label, text);
}

static void print_text(const struct trial *trials, size_t count, const struct digest *comparison)
{
    for (size_t i = 0; i < count; i++) {
        struct digest digest = digest_new(&trials[i].summary);
        fputs(i > 0 ? "\n" : "", stdout);
        print_digest(trials[i].label, &digest);
        arena_clear(&digest.arena);
    }
    if (comparison->tables.count > 0)
        print_digest("\n", comparison);
}

static bool present(const struct trial *trials, size_t count, GError **error)
{
    const struct sim_options *options = &trials[0].options;
    const struct summary *first = &trials[0].summary;
    const struct summary *second = count > 1 ? &trials[1].summary : NULL;
    struct digest comparison = comparison_new(first, second, options->compare);
    g_autofree char *json = summary_json(first, second);
    g_autofree char *page = report_html(first, second, &comparison);
    if (options->prints_json)
        fputs(json, stdout);
    else
        print_text(trials, count, &comparison);
    arena_clear(&comparison.arena);
    fflush(stdout);
    for (size_t i = 0; i < count; i++)
        if (trials[i].tally.reason)
            g_message("%s%s", trials[i].label, trials[i].tally.reason);
    if (options->summary_only)
        return true;
    if (!write_result(options, "summary.json", json, error) ||
        !write_result(options, "report.html", page, error))
        return false;
    if (!options->prints_json)
        printf("\nreport.html and the Parquet tables are in %s\n", options->output_dir);
    return true;
}

static bool read_trial(struct trial *trial, GError **error)
{
    return read_scenario(&trial->options, &trial->scenario, error) &&
           read_policy(&trial->options, &trial->policy, error);
}

/* A note that the first configuration has too is not repeated. */
static void print_notes(const struct trial *trial, const struct trial *first)
{
    FOR_EACH_IN_VECTOR (note, trial->scenario.notes) {
        bool is_told = false;
        FOR_EACH_IN_VECTOR (earlier, first->scenario.notes)
            is_told |= trial != first && *earlier == *note;
        if (!is_told)
            g_message("%s%s", trial == first ? "" : trial->label, *note);
    }
}

/* Closes the sink. */
static bool run_trial(struct trial *trial, struct sink *sink, GError **error)
{
    struct console console =
        console_open(trial->label, trial->scenario.pod_count, trial->options.shows_events);
    struct simulation simulation = trial->options.simulation;
    simulation.sink = sink;
    simulation.scenario = &trial->scenario;
    simulation.policy = &trial->policy;
    simulation.spectator = &console.spectator;
    bool is_recorded = simulate(&simulation, &trial->tally, error);
    console_close(&console);
    trial->summary = summary_new(&trial->tally);
    return sink->close(sink, is_recorded ? error : NULL) && is_recorded;
}

/* All input is read first, so that a mistake in the second does not cost the first one's run. */
static bool run(struct trial *trials, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (!read_trial(&trials[i], error))
            return false;
        print_notes(&trials[i], trials);
    }
    for (size_t i = 0; i < count; i++) {
        struct sink *sink = open_sink(&trials[0].options, i > 0 ? COMPARED_DIR : NULL, error);
        if (!sink || !run_trial(&trials[i], sink, error))
            return false;
        if (trials[i].tally.conclusion == CONCLUSION_INTERRUPTED)
            count = i + 1;
    }
    return present(trials, count, error);
}

static bool is_unfinished(const struct trial *trial)
{
    return trial->tally.conclusion == CONCLUSION_STUCK ||
           trial->tally.conclusion == CONCLUSION_INTERRUPTED;
}

static void trial_clear(struct trial *trial)
{
    arena_clear(&trial->summary.arena);
    tally_clear(&trial->tally);
    scenario_clear(&trial->scenario);
    sim_options_clear(&trial->options);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
#ifdef M_TRIM_THRESHOLD
    /* The next session needs what the last one freed, so that is not given back to the kernel. */
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
    console_take_log();
    g_autoptr(GError) error = NULL;
    struct trial trials[] = {{.label = "A: "}, {.label = "B: "}};
    struct sim_options *options = &trials[0].options;
    bool is_parsed = sim_options_parse(options, argv, &error) &&
                     (!options->compare ||
                      sim_options_parse_compared(&trials[1].options, options, argv, &error));
    if (!options->compare)
        trials[0].label = "";
    int status = EXIT_SUCCESS;
    if (!is_parsed)
        status = EXIT_USAGE;
    else if (options->prints_version)
        puts("muster-sim " MUSTER_VERSION);
    else if (!run(trials, options->compare ? 2 : 1, &error))
        status = EXIT_FAILURE;
    else if (is_unfinished(&trials[0]) || is_unfinished(&trials[1]))
        status = EXIT_UNFINISHED;
    if (error)
        g_message("%s", error->message);
    trial_clear(&trials[0]);
    trial_clear(&trials[1]);
    return status;
}

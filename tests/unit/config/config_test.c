/* Both configuration forms, read against a small registry and judged by the line that describes
 * the resulting policy. */
#include "config/config.h"
#include "support/test.h"

#include <glib/gstdio.h>

static const struct plugin_argument weights[] = {
    {.name = "leastrequested.weight", .fallback = 1},
    {.name = "mostrequested.weight"},
    {0},
};
static const struct plugin_argument pressures[] = {
    {.name = "predicate.DiskPressureEnable", .boolean = true},
    {0},
};

#define ACTION(text) (&(const struct action){.name = (text)})
#define PLUGIN(text, list) (&(const struct plugin){.name = (text), .arguments = (list)})

static const struct action *const actions[] = {
    ACTION("allocate"), ACTION("backfill"), ACTION("preempt"), ACTION("reclaim"), NULL,
};
static const struct plugin *const plugins[] = {
    PLUGIN("priority", NULL),        PLUGIN("gang", NULL),
    PLUGIN("conformance", NULL),     PLUGIN("drf", NULL),
    PLUGIN("predicates", pressures), PLUGIN("proportion", NULL),
    PLUGIN("nodeorder", weights),    NULL,
};
static const struct registry registry = {
    .actions = actions,
    .plugins = plugins,
    .default_configuration =
        "{actions: allocate, tiers: [plugins: [name: gang, name: predicates]]}",
};

/* Loads `text` from a file whose name ends in "conf". */
static bool load_text(const char *text, struct policy *policy, GError **error)
{
    g_autofree char *path = NULL;
    assert_true(g_close(g_file_open_tmp("XXXXXX.conf", &path, NULL), NULL));
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    bool loaded = config_load_file(&registry, path, policy, error);
    assert_int_equal(g_remove(path), 0);
    return loaded;
}

/* `pairs` holds keys and values in turn. */
static bool load_pairs(const char *const *pairs, struct policy *policy, GError **error)
{
    g_autoptr(GHashTable) data = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *pairs; pairs += 2)
        g_hash_table_insert(data, (char *)pairs[0], (char *)pairs[1]);
    return config_load_configmap(&registry, "ns/map", data, policy, error);
}

/* A row has either the text of a file, or the data of a ConfigMap. */
struct row {
    const char *name;
    const char *text;
    const char *data[20];
    const char *expected;
};

static void collect_warning(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                            const char *message, gpointer warnings)
{
    g_string_append(warnings, message);
}

static bool load(const struct row *row, struct policy *policy, GString *warnings, GError **error)
{
    guint handler = g_log_set_handler(NULL, G_LOG_LEVEL_WARNING, collect_warning, warnings);
    bool loaded =
        row->text ? load_text(row->text, policy, error) : load_pairs(row->data, policy, error);
    g_log_remove_handler(NULL, handler);
    return loaded;
}

#define TIER "actions: allocate\ntiers:\n- plugins:\n"
#define MANIFEST "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}\ndata:\n"
#define SECOND_TIER \
    "- plugins:\n  - name: drf\n  - name: predicates\n  - name: proportion\n  - name: nodeorder\n"

static const struct row accepted[] = {
    {"kube-batch's default has every switch on",
     "actions: \"allocate, backfill\"\ntiers:\n- plugins:\n  - name: priority\n  - name: "
     "gang\n" SECOND_TIER,
     .expected = "actions: allocate, backfill; plugins: priority, gang, drf, predicates, "
                 "proportion, nodeorder"},
    {"kube-batch's example keeps its order",
     "actions: \"reclaim, allocate, backfill, preempt\"\ntiers:\n- plugins:\n  - name: priority\n  "
     "- name: gang\n  - name: conformance\n" SECOND_TIER,
     .expected = "actions: reclaim, allocate, backfill, preempt; plugins: priority, gang, "
                 "conformance, drf, predicates, proportion, nodeorder"},
    {"actions may be a list, and may repeat", "actions: [allocate, preempt, allocate]",
     .expected = "actions: allocate, preempt, allocate; no plugins"},
    {"a no-break space is a space", "actions: allocate,\u00a0preempt",
     .expected = "actions: allocate, preempt; no plugins"},
    {"switches have both spellings",
     TIER
     "  - {name: drf, enableJobOrder: false, disablePreemptable: true, disableNodeOrder: false}",
     .expected = "actions: allocate; plugins: drf(-JobOrder -Preemptable)"},
    {"an integer argument is read, quoted or not",
     TIER
     "  - {name: nodeorder, arguments: {leastrequested.weight: 15, mostrequested.weight: '2'}}",
     .expected =
         "actions: allocate; plugins: nodeorder(leastrequested.weight=15 mostrequested.weight=2)"},
    {"an empty argument keeps its default",
     TIER "  - {name: nodeorder, arguments: {leastrequested.weight: '', mostrequested.weight: }}",
     .expected = "actions: allocate; plugins: nodeorder"},
    {"a boolean argument is read",
     TIER "  - {name: predicates, arguments: {predicate.DiskPressureEnable: true}}",
     .expected = "actions: allocate; plugins: predicates(predicate.DiskPressureEnable=1)"},
    {"an empty ConfigMap has kube-batch's defaults",
     .expected = "actions: allocate, preempt; plugins: gang(-JobOrder -Preemptable), "
                 "priority(-JobOrder -TaskOrder), drf(-JobOrder -Preemptable)"},
    {"kube-batch's flat default has every switch on",
     .data = {"actions", "reclaim, allocate, preempt", "plugins",
              "gang, priority, drf, predicates, proportion", "plugin.gang.jobready", "true",
              "plugin.gang.joborder", "True", "plugin.gang.preemptable", "1",
              "plugin.priority.joborder", "t", "plugin.priority.taskorder", "TRUE",
              "plugin.drf.joborder", "T", "plugin.drf.preemptable", "true\n"},
     .expected = "actions: reclaim, allocate, preempt; plugins: gang, priority, drf, predicates, "
                 "proportion"},
    {"plugins that the flat form lacked are on", .data = {"plugins", "conformance,nodeorder,"},
     .expected = "actions: allocate, preempt; plugins: conformance, nodeorder"},
    {"a ConfigMap's only key may hold tiers", .data = {"kube-batch.conf", TIER "  - name: gang"},
     .expected = "actions: allocate; plugins: gang"},
    {"a manifest may hold the flat form",
     MANIFEST "  plugins: gang\n  plugin.gang.jobready: 'true'",
     .expected = "actions: allocate, preempt; plugins: gang(-JobOrder -Preemptable)"},
    {"a manifest may hold tiers", MANIFEST "  muster.yaml: |\n    actions: backfill\n",
     .expected = "actions: backfill; no plugins"},
};

static void check_accepted(void **state)
{
    const struct row *row = *state;
    g_autoptr(GString) warnings = g_string_new(NULL);
    struct policy policy = {0};
    assert_true(load(row, &policy, warnings, NULL));
    g_autofree char *line = config_describe(&policy);
    assert_string_equal(line, row->expected);
}

static const struct row refused[] = {
    {"an empty file is refused", "",
     .expected = "conf:1: expected a line such as `actions: allocate"},
    {"an empty list of actions is refused", "actions: ' , '",
     .expected = "conf:1: no action is named"},
    {"an unknown action lists the known", "\nactions: allocate, shuffle",
     .expected =
         "conf:2: unknown action \"shuffle\"; known actions: allocate, backfill, preempt, reclaim"},
    {"actions are bounded", "actions: [&a 'preempt,preempt,preempt', *a, *a, *a, *a, *a]",
     .expected = "conf:1: more than 16 actions"},
    {"an unknown plugin lists the known", TIER "  - name: sla",
     .expected = "conf:4: unknown plugin \"sla\"; known plugins: priority, gang"},
    {"a plugin is listed once", TIER "  - name: drf\n" SECOND_TIER,
     .expected = "conf:6: plugin \"drf\" is listed twice"},
    {"a plugin needs a name", TIER "  - enableJobOrder: true",
     .expected = "conf:4: a plugin needs a name"},
    {"a bare name is no plugin", TIER "  - gang",
     .expected = "conf:4: expected a mapping with keys such as \"name\""},
    {"an unknown key is refused at the top", "actions: allocate\nteirs: []",
     .expected = "conf:2: unknown key \"teirs\"; known keys: actions, tiers"},
    {"an unknown key is refused in a tier", TIER "- name: gang",
     .expected = "conf:4: unknown key \"name\"; known keys: plugins"},
    {"an unknown switch is refused", TIER "  - name: gang\n    enableJobRedy: false",
     .expected =
         "conf:5: unknown key \"enableJobRedy\"; known keys: name, arguments, enableJobOrder"},
    {"a switch is a boolean", TIER "  - {name: gang, enableJobReady: 2}",
     .expected = "conf:4: enableJobReady must be true or false"},
    {"switches must agree", TIER "  - {name: gang, enableJobReady: true, disableJobReady: true}",
     .expected = "conf:4: disableJobReady contradicts enableJobReady"},
    {"an unknown argument lists the known", TIER "  - {name: nodeorder, arguments: {weight: 1}}",
     .expected = "conf:4: unknown key \"weight\"; known keys: leastrequested.weight"},
    {"a plugin without arguments says so", TIER "  - {name: gang, arguments: {weight: 1}}",
     .expected = "plugin gang takes no arguments"},
    {"garbage is no weight", TIER "  - {name: nodeorder, arguments: {mostrequested.weight: lots}}",
     .expected = "conf:4: mostrequested.weight must be a whole number from 0 to 10000"},
    {"another kind is refused", "apiVersion: v1\nkind: Pod",
     .expected = "conf:2: a manifest must have `kind: ConfigMap`"},
    {"a manifest needs its kind", "apiVersion: v1\ndata: {}",
     .expected = "conf:1: a manifest must have"},
    {"a manifest's bad key has its line", MANIFEST "  actions: allocate\n  plugins: sla",
     .expected = "conf:6: unknown plugin \"sla\""},
    {"tiers in a manifest have both lines", MANIFEST "  inner: |\n    #\n    actions: shuffle",
     .expected = "conf:5: inner:2: unknown action"},
    {"a manifest's values are strings", MANIFEST "  tiers: []",
     .expected = "conf:5: tiers must be a single value"},
    {"an unknown flat key is refused", .data = {"action", "allocate"},
     .expected = "ConfigMap ns/map: unknown key \"action\"; known keys: actions"},
    {"tiers must be the only key", .data = {"a.conf", TIER, "b.conf", TIER},
     .expected = "one key alone that holds YAML tiers"},
    {"a flat switch needs its plugin", .data = {"plugin.nodeorder.joborder", "true"},
     .expected = "\"nodeorder\", which `plugins` does not list"},
    {"a flat switch is a boolean", .data = {"plugin.gang.jobready", "sure"},
     .expected = "plugin.gang.jobready must be true or false"},
};

static void check_refused(void **state)
{
    const struct row *row = *state;
    g_autoptr(GString) warnings = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    struct policy policy = {0};
    assert_false(load(row, &policy, warnings, &error));
    assert_contains(error->message, row->expected);
    assert_int_equal(policy.action_count + policy.plugin_count, 0);
}

static const struct row warned[] = {
    {"gang and predicates earn no warning", TIER "  - name: gang\n" SECOND_TIER, .expected = NULL},
    {"no gang plugin is worth a warning", TIER SECOND_TIER, .expected = "gangs start whole"},
    {"flat defaults earn no warning", .data = {"plugins", "gang, predicates"}, .expected = NULL},
    {"readiness cannot be turned off", TIER "  - {name: gang, enableJobReady: false}\n" SECOND_TIER,
     .expected = "enableJobReady has no effect"},
    {"a switch that turns nothing off",
     TIER "  - {name: gang, enableNodeOrder: false}\n" SECOND_TIER,
     .expected = "enableNodeOrder has no effect: plugin gang"},
    {"the same in its old spelling",
     TIER "  - {name: gang, disableJobPipelined: true}\n" SECOND_TIER,
     .expected = "disableJobPipelined has no effect"},
    {"the same in the flat form", .data = {"plugin.drf.taskorder", "false"},
     .expected = "plugin.drf.taskorder has no effect"},
    {"reclaim needs shares", "actions: reclaim, allocate",
     .expected = "reclaim action has no effect"},
    {"no predicates is worth a warning", TIER "  - name: gang", .expected = "predicates plugin"},
    {"so is switching them off", TIER "  - name: gang\n  - {name: predicates, enablePredicate: no}",
     .expected = "predicates plugin"},
};

static void check_warned(void **state)
{
    const struct row *row = *state;
    g_autoptr(GString) warnings = g_string_new(NULL);
    struct policy policy = {0};
    assert_true(load(row, &policy, warnings, NULL));
    if (row->expected)
        assert_contains(warnings->str, row->expected);
    else
        assert_string_equal(warnings->str, "");
}

static void loading_replaces_the_choices_and_keeps_the_time_limits(void **state G_GNUC_UNUSED)
{
    struct policy policy = {.action_count = 3, .plugin_count = 3, .reserve_after = MINUTE};
    config_load_default(&registry, &policy);
    g_autofree char *line = config_describe(&policy);
    assert_string_equal(line, "actions: allocate; plugins: gang, predicates");
    assert_int_equal(policy.reserve_after, MINUTE);
}

static void an_unreadable_file_is_no_default(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    struct policy policy = {0};
    assert_false(config_load_file(&registry, "no/such/file", &policy, &error));
    assert_contains(error->message, "no/such/file: No such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_replaces_the_choices_and_keeps_the_time_limits),
        cmocka_unit_test(an_unreadable_file_is_no_default),
    };
    return RUN_TABLE(check_accepted, accepted) + RUN_TABLE(check_refused, refused) +
           RUN_TABLE(check_warned, warned) + cmocka_run_group_tests(tests, NULL, NULL);
}

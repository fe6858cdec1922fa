/* The command line, in the spellings that kube-batch's users have in their manifests. */
#include "config/options.h"
#include "support/test.h"

#include <glib/gstdio.h>

struct row {
    const char *name;
    const char *flags;
    const char *expected;
};

static bool parse(const char *flags, struct options *options, GError **error)
{
    g_autofree char *command = g_strconcat("muster ", flags, NULL);
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(command, NULL, &argv, NULL));
    return options_parse(options, argv, error);
}

static const char *or_none(const char *text)
{
    return text ? text : "-";
}

/* Parses `flags`, and writes every option out. */
static char *describe(const char *flags)
{
    struct options o;
    assert_true(parse(flags, &o, NULL));
    g_autofree char *names = g_strjoinv("|", o.scheduler_names);
    char *line = g_strdup_printf(
        "master=%s kubeconfig=%s names=%s file=%s map=%s|%s listen=%s queue=%s namespaces=%d "
        "classes=%d period=%d repair=%d reserve=%d v=%d reply=%s",
        or_none(o.master), or_none(o.kubeconfig), names, or_none(o.conf_file),
        or_none(o.conf_namespace), or_none(o.conf_name), o.listen_address, o.default_queue,
        o.namespace_as_queue, o.priority_class, (int)o.schedule_period, (int)o.gang_repair_timeout,
        (int)o.reserve_after, o.verbosity, or_none(o.reply));
    options_clear(&o);
    return line;
}

#define DEFAULTS                                                                               \
    "master=- kubeconfig=- names=muster|kube-batch file=- map=-|- listen=:8080 queue=default " \
    "namespaces=0 classes=1 period=1000 repair=120000 reserve=300000 v=0 reply=-"

static const struct row accepted[] = {
    {"no flags give the defaults", "", DEFAULTS},
    {"flags leave the others alone", "--schedule-period=5m --priority-class=false",
     "queue=default namespaces=0 classes=0 period=300000 repair=120000"},
    {"a value may follow a space", "--master https://api --kubeconfig k",
     "master=https://api kubeconfig=k"},
    {"a path may be any bytes", "--kubeconfig=caf\xe9", "kubeconfig=caf\xe9 "},
    {"a bare boolean is true", "--enable-namespace-as-queue --default-queue=q",
     "queue=q namespaces=1"},
    {"an empty path is none", "--master= --kubeconfig '' --scheduler-conf=", DEFAULTS},
    {"the last of a repeated flag wins", "--listen-address=:1 --listen-address=:2", "listen=:2 "},
    {"names are split and trimmed", "--scheduler-name 'a, b'", "names=a|b "},
    {"reservations can be off", "--reserve-after=0 --gang-repair-timeout 3s",
     "repair=3000 reserve=0"},
    {"the Helm chart's flags work", "--logtostderr --v 3", "v=3"},
    {"-v takes a separate level", "-v 4", "v=4"},
    {"-v takes a level after =", "-v=5", "v=5"},
    {"-v takes a joined level", "-v6", "v=6"},
    {"glog's flags change nothing",
     "-alsologtostderr --logtostderr=false -stderrthreshold INFO --log_dir=/x --log-dir /x "
     "-vmodule=a=1 --log_backtrace_at=a:1 --log-flush-frequency=5s",
     DEFAULTS},
    {"optional parts may be switched off",
     "--leader-elect=false --dry-run=false --record-dir=", DEFAULTS},
    {"namespace/name is a ConfigMap", "--scheduler-conf=kube-system/conf.v1",
     "file=- map=kube-system|conf.v1"},
    {"another missing path is a file", "--scheduler-conf=./conf", "file=./conf map=-|-"},
    {"--version replies", "--version", "reply=muster " MUSTER_VERSION "\n"},
    {"--help gives the defaults", "--help", "(default: muster,kube-batch)"},
    {"-h is --help", "-h", "--scheduler-conf=SOURCE"},
};

static void check_accepted(void **state)
{
    const struct row *row = *state;
    g_autofree char *line = describe(row->flags);
    assert_contains(line, row->expected);
}

static const struct row refused[] = {
    {"an unknown flag is named", "--shedule-period=1s", "Unknown option --shedule-period"},
    {"a missing value is named", "--kubeconfig", "Missing argument for --kubeconfig"},
    {"a stray word is refused", "conf.yaml", "unexpected argument \"conf.yaml\""},
    {"a boolean is true or false", "--priority-class=maybe",
     "--priority-class: \"maybe\" is neither"},
    {"a duration needs a unit", "--reserve-after=5", "--reserve-after: \"5\" is not a duration"},
    {"the period is above zero", "--schedule-period=0", "--schedule-period: must be above 0"},
    {"so is the repair timeout", "--gang-repair-timeout=0s",
     "--gang-repair-timeout: must be above 0"},
    {"a level is a number", "--v=high", "--v: \"high\" is not a level"},
    {"a scheduler needs a name", "--scheduler-name=", "--scheduler-name: \"\" holds an empty name"},
    {"no name is empty", "--scheduler-name=a,,b", "holds an empty name"},
    {"the default queue has a name", "--default-queue=", "--default-queue: must not be empty"},
    {"the address is not empty", "--listen-address=", "--listen-address: must not be empty"},
    {"an election needs a namespace", "--leader-elect", "--lock-object-namespace must name"},
    {"which is no path", "--leader-elect --lock-object-namespace=a/b", "must name a namespace"},
    {"logs have two formats", "--logging-format=xml", "--logging-format: must be text or json"},
};

static void check_refused(void **state)
{
    const struct row *row = *state;
    g_autoptr(GError) error = NULL;
    struct options options;
    assert_false(parse(row->flags, &options, &error));
    options_clear(&options);
    assert_contains(error->message, row->expected);
    assert_null(strchr(error->message, '\n'));
}

static void a_file_that_exists_wins_over_a_configmap(void **state G_GNUC_UNUSED)
{
    g_autofree char *origin = g_get_current_dir();
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    assert_int_equal(g_chdir(directory), 0);
    assert_int_equal(g_mkdir("config", 0700), 0);
    assert_true(g_file_set_contents("config/muster.yaml", "", 0, NULL));

    g_autofree char *line = describe("--scheduler-conf=config/muster.yaml");
    assert_int_equal(g_remove("config/muster.yaml"), 0);
    assert_int_equal(g_rmdir("config"), 0);
    assert_int_equal(g_chdir(origin), 0);
    assert_int_equal(g_rmdir(directory), 0);
    assert_contains(line, "file=config/muster.yaml map=-|-");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_that_exists_wins_over_a_configmap)};
    return RUN_TABLE(check_accepted, accepted) + RUN_TABLE(check_refused, refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

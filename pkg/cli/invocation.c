/* GOptionContext reads the flags, which may stand before or after the command, as in kubectl. */
#include "cli/invocation.h"

#define TAKES_ALL (~0U)

static GArray *flags_for(struct invocation *invocation, unsigned takes)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME; /* as it is, whatever the locale */
    const struct {
        unsigned needs;
        GOptionEntry entry;
    } flags[] = {
        {TAKES_FILES,
         {"filename", 'f', 0, G_OPTION_ARG_FILENAME_ARRAY, &invocation->files,
          "Manifests to try; - for standard input", "FILE"}},
        {TAKES_TO, {"to", 0, 0, text, &invocation->to, "The queuePriority; lower goes first", "N"}},
        {TAKES_JOB_SET,
         {"job-set", 0, 0, text, &invocation->job_set, "The jobs with this muster.dev/job-set",
          "NAME"}},
        {TAKES_JOB_SET,
         {"queue", 0, 0, text, &invocation->queue, "The jobs of this queue", "NAME"}},
        {TAKES_ALL_NAMESPACES,
         {"all-namespaces", 'A', 0, G_OPTION_ARG_NONE, &invocation->all_namespaces,
          "Look in every namespace", NULL}},
        {0, {"namespace", 'n', 0, text, &invocation->namespace, "Default: the context's", "NAME"}},
        {0, {"output", 'o', 0, text, &invocation->output, "json or wide", "FORMAT"}},
        {0, {"kubeconfig", 0, 0, text, &invocation->kubeconfig, "The kubeconfig to use", "FILE"}},
        {0, {"context", 0, 0, text, &invocation->context, "The context to use", "NAME"}},
        {0,
         {"scheduler-namespace", 0, 0, text, &invocation->scheduler_namespace,
          "Where the Deployment \"muster\" is (default: kube-system)", "NAME"}},
        {0,
         {"scheduler-flags", 0, 0, text, &invocation->scheduler_flags,
          "The scheduler's flags, in place of that Deployment's", "FLAGS"}},
        {0, {"help", 'h', 0, G_OPTION_ARG_NONE, &invocation->wants_help, "Print this text", NULL}},
        {0,
         {"version", 0, 0, G_OPTION_ARG_NONE, &invocation->wants_version, "Print the version",
          NULL}},
    };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if ((flags[i].needs & takes) == flags[i].needs)
            g_array_append_val(entries, flags[i].entry);
    return entries;
}

GArray *invocation_flags(struct invocation *invocation)
{
    return flags_for(invocation, invocation->command ? invocation->command->takes : 0);
}

/* kubectl also takes -ojson and -n=name. Rewrites those as two words. */
static void add_respelt(GStrvBuilder *words, const char *word)
{
    if (word[0] == '-' && word[1] && strchr("fno", word[1]) && word[2])
        g_strv_builder_add_many(words, (char[]){'-', word[1], '\0'}, word + 2 + (word[2] == '='),
                                NULL);
    else
        g_strv_builder_add(words, word);
}

/* Leaves the words that are no flags in `jobs`. */
static bool read_flags(struct invocation *invocation, unsigned takes, char *const *arguments,
                       GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "kubectl muster");
    for (; *arguments; arguments++)
        add_respelt(builder, *arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);

    g_autoptr(GArray) entries = flags_for(invocation, takes);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false); /* it would call exit() */
    g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);
    g_autoptr(GError) failure = NULL;
    if (!g_option_context_parse_strv(context, &words, &failure))
        return FAIL_WITH(error, STATUS_USAGE, "%s", failure->message);
    invocation->jobs = g_strdupv(words + 1);
    return true;
}

static bool find_command(const struct command *commands, char *const *arguments,
                         const struct command **command, GError **error)
{
    struct invocation scout = {0};
    bool is_read = read_flags(&scout, TAKES_ALL, arguments, error);
    g_autofree char *name = is_read ? g_strdup(scout.jobs[0]) : NULL;
    invocation_clear(&scout);
    if (!name || g_str_equal(name, "help"))
        return is_read;
    for (*command = commands; (*command)->name; (*command)++)
        if (g_str_equal((*command)->name, name))
            return true;
    *command = NULL;
    return FAIL_WITH(error, STATUS_USAGE, "unknown command \"%s\"", name);
}

static bool check_values(const struct invocation *invocation, GError **error)
{
    const char *namespace = invocation->namespace;
    if (invocation->output && !invocation_wants(invocation, "json") &&
        !invocation_wants(invocation, "wide"))
        return FAIL_WITH(error, STATUS_USAGE, "--output must be json or wide, not \"%s\"",
                         invocation->output);
    if (namespace && !g_regex_match_simple("^[a-z0-9][-a-z0-9]*\\z", namespace, G_REGEX_RAW, 0))
        return FAIL_WITH(error, STATUS_USAGE, "\"%s\" is not the name of a namespace", namespace);
    if (invocation->jobs[0] && !(invocation->command->takes & TAKES_JOBS))
        return FAIL_WITH(error, STATUS_USAGE, "unexpected argument \"%s\"", invocation->jobs[0]);
    return true;
}

bool invocation_parse(struct invocation *invocation, const struct command *commands,
                      char *const *arguments, GError **error)
{
    if (!find_command(commands, arguments, &invocation->command, error))
        return false;
    const struct command *command = invocation->command;
    if (!read_flags(invocation, command ? command->takes : 0, arguments, error))
        return false;
    if (!command)
        return true;
    g_free(invocation->jobs[0]);
    memmove(invocation->jobs, invocation->jobs + 1,
            (g_strv_length(invocation->jobs + 1) + 1) * sizeof *invocation->jobs);
    return check_values(invocation, error);
}

char *invocation_help(struct invocation *invocation, const struct command *commands)
{
    const struct command *command = invocation->command;
    GString *text = g_string_new(NULL);
    if (command) {
        g_string_printf(text, "%s.\n\nUsage:\n  kubectl muster %s %s\n", command->summary,
                        command->name, command->arguments);
    } else {
        g_string_append(text, "See and steer what the Muster scheduler does.\n\nCommands:\n");
        for (command = commands; command->name; command++)
            g_string_append_printf(text, "  %-14s%s\n", command->name, command->summary);
    }
    g_string_append(text, "\nFlags:\n");
    g_autoptr(GArray) flags = invocation_flags(invocation);
    for (const GOptionEntry *flag = (GOptionEntry *)flags->data; flag->long_name; flag++) {
        g_autofree char *form = g_strjoin(" ", flag->long_name, flag->arg_description, NULL);
        g_string_append_printf(text, "  %3s --%-26s%s\n",
                               flag->short_name ? (char[]){'-', flag->short_name, ',', '\0'} : "",
                               form, flag->description);
    }
    return g_string_free(text, false);
}

void invocation_clear(struct invocation *invocation)
{
    g_strfreev(invocation->jobs);
    g_free(invocation->kubeconfig);
    g_free(invocation->context);
    g_free(invocation->namespace);
    g_free(invocation->output);
    g_free(invocation->scheduler_namespace);
    g_free(invocation->scheduler_flags);
    g_free(invocation->job_set);
    g_free(invocation->queue);
    g_strfreev(invocation->files);
    g_free(invocation->to);
    *invocation = (struct invocation){0};
}

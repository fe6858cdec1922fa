/* kubectl's own completion, in any shell, asks the program kubectl_complete-muster. The answer is
 * a word on each line, and last a directive of Cobra's. */
#include "cli/commands.h"
#include "cli/replica.h"
#include "cli/terminal.h"

#define WITH_FILES ":0"
#define WITHOUT_FILES ":4"

static void offer(const char *typed, const char *word, const char *description)
{
    /* A shell would split or run what is not a plain word. */
    if (g_str_has_prefix(word, typed) && g_regex_match_simple("^[-\\w.]+\\z", word, G_REGEX_RAW, 0))
        printf("%s%s%s\n", word, description ? "\t" : "", description ?: "");
}

static void offer_jobs(const struct invocation *invocation, const char *typed)
{
    g_autoptr(GError) error = NULL;
    REPLICA_AUTO struct replica replica = {0};
    if (!replica_read(&replica, invocation, REACH_JOBS, &error))
        return;
    struct job_summaries jobs = replica_choose(&replica, invocation);
    FOR_EACH_IN_VECTOR (summary, jobs)
        offer(typed, summary->job->name, outlook_name(summary->outlook));
}

static void offer_flags(struct invocation *invocation, const char *typed)
{
    g_autoptr(GArray) flags = invocation_flags(invocation);
    for (const GOptionEntry *flag = (GOptionEntry *)flags->data; flag->long_name; flag++) {
        g_autofree char *word = g_strconcat("--", flag->long_name, NULL);
        offer(typed, word, flag->description);
    }
}

static void offer_words(char *const *before, const char *typed)
{
    struct invocation invocation = {0};
    /* It fails if the last word is a flag that waits for its value. */
    if (invocation_parse(&invocation, cli_commands, before, NULL)) {
        invocation.is_completion = true;
        if (*typed == '-')
            offer_flags(&invocation, typed);
        else if (!invocation.command)
            for (const struct command *command = cli_commands; command->name; command++)
                offer(typed, command->name, command->summary);
        else if (invocation.command->takes & TAKES_JOBS)
            offer_jobs(&invocation, typed);
    }
    invocation_clear(&invocation);
}

enum status cli_complete(char *const *arguments)
{
    static const char *const file_flags[] = {"-f", "--filename", "--kubeconfig", NULL};
    g_auto(GStrv) before = g_strdupv((char **)arguments);
    guint count = g_strv_length(before);
    g_autofree char *typed = count > 0 ? g_steal_pointer(&before[count - 1]) : g_strdup("");
    const char *previous = count > 1 ? before[count - 2] : "";

    if (g_str_equal(previous, "-o") || g_str_equal(previous, "--output")) {
        offer(typed, "json", NULL);
        offer(typed, "wide", NULL);
    } else {
        offer_words(before, typed);
    }
    puts(g_strv_contains(file_flags, previous) ? WITH_FILES : WITHOUT_FILES);
    return STATUS_OK;
}

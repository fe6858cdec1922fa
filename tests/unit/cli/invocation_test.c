/* The plugin's command line, and small matters of wording. */
#include "cli/commands.h"
#include "cli/connection.h"
#include "cli/terminal.h"
#include "support/test.h"

static const struct line_row {
    const char *name;
    const char *line;
    const char *outcome;
} lines[] = {
    {"flags may go before the command", "-n lab why train", "why lab - train"},
    {"a short flag may touch its value", "jobs -nlab -o=json", "jobs lab json "},
    {"a value may be a command's name", "-n jobs cancel a b", "cancel jobs - a,b"},
    {"a negative number is a value", "reprioritize --to -5 a", "reprioritize - - a"},
    {"no command", "--help", "- - - "},
    {"an unknown command", "wy train", "unknown command \"wy\""},
    {"another command's flag", "why train --to=1", "Unknown option --to=1"},
    {"a stray word", "queues all", "unexpected argument \"all\""},
    {"an unknown format", "jobs -o yaml", "--output must be json or wide, not \"yaml\""},
    {"a path for a namespace", "jobs -n ../x", "\"../x\" is not the name of a namespace"},
};

static void check_line(void **state)
{
    const struct line_row *row = *state;
    g_auto(GStrv) words = g_strsplit(row->line, " ", -1);
    g_autoptr(GError) error = NULL;
    struct invocation parsed = {0};
    if (invocation_parse(&parsed, cli_commands, words, &error)) {
        g_autofree char *jobs = g_strjoinv(",", parsed.jobs);
        g_autofree char *outcome =
            g_strjoin(" ", parsed.command ? parsed.command->name : "-", parsed.namespace ?: "-",
                      parsed.output ?: "-", jobs, NULL);
        assert_string_equal(outcome, row->outcome);
    } else {
        assert_string_equal(error->message, row->outcome);
        assert_int_equal(error->code, STATUS_USAGE);
    }
    invocation_clear(&parsed);
}

static const struct right_row {
    const char *name;
    const char *right;
} rights[] = {
    {"/api/v1/namespaces", "get namespaces -A"},
    {"/api/v1/namespaces/namespaces/pods", "get pods -n namespaces"},
    {"/apis/apps/v1/namespaces/a/deployments/b", "get deployments.apps/b -n a"},
};

static void check_right(void **state)
{
    const struct right_row *row = *state;
    g_autofree char *right = right_for("get", row->name);
    assert_string_equal(right, row->right);
}

static const struct span_row {
    const char *name;
    millis span;
} spans[] = {
    {"0s", -SECOND},        {"119s", 119 * SECOND}, {"3m20s", 200 * SECOND},
    {"59m", 3599 * SECOND}, {"2h", 7230 * SECOND},  {"2d1h", 49 * 60 * MINUTE},
};

static void check_span(void **state)
{
    const struct span_row *row = *state;
    g_autofree char *text = span_text(row->span);
    assert_string_equal(text, row->name);
}

int main(void)
{
    return RUN_TABLE(check_line, lines) + RUN_TABLE(check_right, rights) +
           RUN_TABLE(check_span, spans);
}

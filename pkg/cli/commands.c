/* The table of commands, and what becomes of their errors. */
#include "cli/commands.h"

#include <errno.h>

#include "cli/terminal.h"

#define CHOOSES_JOBS (TAKES_JOBS | TAKES_JOB_SET | TAKES_ALL_NAMESPACES)

const struct command cli_commands[] = {
    {"queues", "", "Show the tree of queues, with use against what each deserves", 0, run_queues},
    {"jobs", "[-A]", "List jobs in scheduling order, with reasons and estimates",
     TAKES_JOB_SET | TAKES_ALL_NAMESPACES, run_jobs},
    {"why", "JOB", "Explain why a job waits, and what would start it", TAKES_JOBS, run_why},
    {"what-if", "-f FILE", "Show what manifests would start and evict, and write nothing",
     TAKES_FILES, run_what_if},
    {"cancel", "JOB... | --job-set NAME", "Cancel jobs, or a job set", CHOOSES_JOBS, run_cancel},
    {"reprioritize", "--to N (JOB... | --job-set NAME)",
     "Move jobs, or a job set, within their queue", CHOOSES_JOBS | TAKES_TO, run_reprioritize},
    {0},
};

static bool run(struct invocation *invocation, GError **error)
{
    if (invocation->wants_version) {
        puts("kubectl-muster " MUSTER_VERSION);
    } else if (invocation->wants_help || !invocation->command) {
        g_autofree char *help = invocation_help(invocation, cli_commands);
        fputs(help, stdout);
    } else if (!invocation->command->run(invocation, error)) {
        return false;
    }
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot write the output: %s", g_strerror(errno));
}

enum status cli_run(char *const *arguments)
{
    g_autoptr(GError) error = NULL;
    struct invocation invocation = {0};
    if (!invocation_parse(&invocation, cli_commands, arguments, &error) ||
        !run(&invocation, &error)) {
        invocation.status = error->domain == CLI_ERROR ? (enum status)error->code : STATUS_FAILED;
        remark("error: %s", error->message);
        if (invocation.status == STATUS_USAGE)
            remark("See 'kubectl muster %s%s--help'.",
                   invocation.command ? invocation.command->name : "",
                   invocation.command ? " " : "");
    }
    enum status status = invocation.status;
    invocation_clear(&invocation);
    return status;
}

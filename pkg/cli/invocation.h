/* One run of the plugin: what its command line says, and how it may end. */
#pragma once

#include "base/base.h"

enum status {
    STATUS_OK,
    STATUS_FAILED,
    STATUS_USAGE,
    STATUS_NOT_FOUND,
    STATUS_FORBIDDEN,
    STATUS_WOULD_WAIT,
};

/* The code of an error in this domain is the exit status. Any other error is STATUS_FAILED. */
#define CLI_ERROR g_quark_from_static_string("muster-cli")
#define FAIL_WITH(error, status, ...) (g_set_error(error, CLI_ERROR, status, __VA_ARGS__), false)

/* The flags and arguments that only some commands take. */
enum {
    TAKES_ALL_NAMESPACES = 1,
    TAKES_JOB_SET = 2, /* and --queue */
    TAKES_FILES = 4,
    TAKES_TO = 8,
    TAKES_JOBS = 16,
};

struct invocation;

struct command {
    const char *name;
    const char *arguments;
    const char *summary;
    unsigned takes;
    /* May set the invocation's status, and still succeed. */
    bool (*run)(struct invocation *invocation, GError **error);
};

/* Owns its strings. One that was not given is NULL. */
struct invocation {
    const struct command *command;
    GStrv jobs; /* never NULL once it is parsed */
    char *kubeconfig;
    char *context;
    char *namespace;
    gboolean all_namespaces;
    char *output;
    char *scheduler_namespace;
    char *scheduler_flags;
    char *job_set;
    char *queue;
    GStrv files;
    bool is_completion; /* a shell asks, and shows nothing but the answer */
    char *to;
    gboolean wants_help;
    gboolean wants_version;
    enum status status;
};

/* `commands` is ended by an empty entry, and `arguments`, which lack the program's name, by NULL.
 * The command is NULL if none was named. Clear the zeroed invocation afterwards, in any case. */
MUST_USE bool invocation_parse(struct invocation *invocation, const struct command *commands,
                               char *const *arguments, GError **error);

void invocation_clear(struct invocation *invocation);

/* For its command, or else for all. The caller frees the result. */
char *invocation_help(struct invocation *invocation, const struct command *commands);

/* The flags of its command, as GOptionEntry. The caller releases the result. */
GArray *invocation_flags(struct invocation *invocation);

static inline bool invocation_wants(const struct invocation *invocation, const char *output)
{
    return g_strcmp0(invocation->output, output) == 0;
}

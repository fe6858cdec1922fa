/* Rereads credential files and reruns plugins.
 *
 * A plugin may take longer than a Lease lasts. So it runs on a thread of its own, one run at a
 * time, and starts when half of the credentials' time is left. Only a caller whose credentials have
 * expired or been rejected waits for it.
 */
#include "kube/authenticator.h"

/* As in client-go. The kubelet replaces a token minutes before it expires. */
#define REREAD_PERIOD (50 * SECOND)
/* The least time between two runs of a plugin, however often it fails or is rejected. */
#define EXEC_PAUSE SECOND

struct authenticator {
    GMutex mutex;
    GCond run_ended;
    struct user user;
    struct credentials *current;
    millis expires;
    bool failing; /* and the log has said so */

    GThread *runner; /* of the plugin's latest run, until the next one joins it */
    bool running;
    millis tried_at; /* when that run began */
};

static void secret_clear(struct secret *secret)
{
    g_free(secret->text);
    g_free(secret->file);
}

void user_clear(struct user *user)
{
    secret_clear(&user->token);
    secret_clear(&user->certificate);
    secret_clear(&user->key);
    exec_plugin_free(user->exec);
    *user = (struct user){0};
}

/* An empty file counts as a failure, because it may be in the middle of being written. */
static bool read_file(const char *path, char **text, GError **error)
{
    g_autofree char *contents = NULL;
    if (!g_file_get_contents(path, &contents, NULL, error))
        return false;
    if (!contents[strspn(contents, " \t\r\n")])
        return FAIL(error, "%s is empty", path);
    *text = g_steal_pointer(&contents);
    return true;
}

/* Replaces `text` by what the file holds now. That may fail if `text` is allowed to stand in. */
static bool secret_reread(struct secret *secret, bool text_stands_in, GError **error)
{
    if (!secret->file)
        return true;
    bool required = !text_stands_in || !secret->text;
    char *text = NULL;
    if (!read_file(secret->file, &text, required ? error : NULL))
        return !required;
    g_free(secret->text);
    secret->text = text;
    return true;
}

static struct credentials *reread(struct authenticator *authenticator, millis now, GError **error)
{
    struct user *user = &authenticator->user;
    authenticator->expires = now + REREAD_PERIOD;
    bool first = !authenticator->current;
    if (!secret_reread(&user->token, first, error) ||
        !secret_reread(&user->certificate, first, error) ||
        !secret_reread(&user->key, first, error))
        return NULL;
    return credentials_new(user->token.text, user->certificate.text, user->key.text, error);
}

struct authenticator *authenticator_new(struct user *user, millis now, GError **error)
{
    struct authenticator *authenticator = g_new0(struct authenticator, 1);
    g_mutex_init(&authenticator->mutex);
    g_cond_init(&authenticator->run_ended);
    authenticator->user = *user;
    *user = (struct user){0};
    authenticator->tried_at = now;
    const struct exec_plugin *plugin = authenticator->user.exec;
    authenticator->current = plugin ? exec_plugin_run(plugin, &authenticator->expires, error)
                                    : reread(authenticator, now, error);
    if (!authenticator->current)
        g_clear_pointer(&authenticator, authenticator_free);
    return authenticator;
}

void authenticator_free(struct authenticator *authenticator)
{
    if (!authenticator)
        return;
    if (authenticator->runner) {
        authenticator->user.exec->cancelled = true;
        g_thread_join(authenticator->runner);
    }
    credentials_release(authenticator->current);
    user_clear(&authenticator->user);
    g_cond_clear(&authenticator->run_ended);
    g_mutex_clear(&authenticator->mutex);
    g_free(authenticator);
}

/* Takes over `fresh`, which is NULL after an error. */
static void adopt(struct authenticator *authenticator, struct credentials *fresh,
                  const GError *error)
{
    if (!fresh && !authenticator->failing)
        g_warning("cannot renew the credentials, keeping the old ones: %s", error->message);
    authenticator->failing = !fresh;

    if (!fresh || credentials_equal(fresh, authenticator->current)) {
        credentials_release(fresh);
        return;
    }
    g_debug("the credentials have changed");
    credentials_release(authenticator->current);
    authenticator->current = fresh;
}

static gpointer run_plugin(gpointer data)
{
    struct authenticator *authenticator = data;
    const struct exec_plugin *plugin = authenticator->user.exec;
    g_autoptr(GError) error = NULL;
    millis expires = 0;
    struct credentials *fresh = exec_plugin_run(plugin, &expires, &error);

    g_mutex_lock(&authenticator->mutex);
    if (fresh)
        authenticator->expires = expires;
    if (fresh || !plugin->cancelled)
        adopt(authenticator, fresh, error);
    authenticator->running = false;
    g_cond_broadcast(&authenticator->run_ended);
    g_mutex_unlock(&authenticator->mutex);
    return NULL;
}

/* A plugin may fail, or answer from its cache, so each further try halves the time that is left.
 * The last one ends its pause before the expiry, when a run must be possible. */
static bool is_due_early(const struct authenticator *authenticator, millis now)
{
    millis left = authenticator->expires - now;
    return !authenticator->user.exec->attended && left >= EXEC_PAUSE &&
           left <= now - authenticator->tried_at;
}

static void renew_by_plugin(struct authenticator *authenticator, bool stale, millis now)
{
    /* A thread that waited for the mutex brings a time from before the last try. */
    bool pausing = ABS(now - authenticator->tried_at) < EXEC_PAUSE;
    if (!authenticator->running && !pausing && (stale || is_due_early(authenticator, now))) {
        g_clear_pointer(&authenticator->runner, g_thread_join);
        authenticator->running = true;
        authenticator->tried_at = now;
        authenticator->runner = g_thread_new("credentials", run_plugin, authenticator);
    }
    millis run = authenticator->tried_at;
    while (stale && authenticator->running && authenticator->tried_at == run)
        g_cond_wait(&authenticator->run_ended, &authenticator->mutex);
}

struct credentials *authenticator_get(struct authenticator *authenticator,
                                      const struct credentials *rejected, millis now)
{
    g_mutex_lock(&authenticator->mutex);
    bool stale = now >= authenticator->expires || rejected == authenticator->current;
    if (authenticator->user.exec) {
        renew_by_plugin(authenticator, stale, now);
    } else if (stale) {
        g_autoptr(GError) error = NULL;
        struct credentials *fresh = reread(authenticator, now, &error);
        adopt(authenticator, fresh, error);
    }
    struct credentials *credentials = credentials_acquire(authenticator->current);
    g_mutex_unlock(&authenticator->mutex);
    return credentials;
}

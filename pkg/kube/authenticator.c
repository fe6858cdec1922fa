/* Rereads credential files and reruns plugins. Renewal happens under the mutex, so that many
 * requests that are rejected together cause one renewal. */
#include "kube/authenticator.h"

/* As in client-go. The kubelet replaces a token minutes before it expires. */
#define REREAD_PERIOD (50 * SECOND)
/* The least time between two runs of a plugin, however often it fails or is rejected. */
#define EXEC_PAUSE SECOND

struct authenticator {
    GMutex mutex;
    struct user user;
    struct credentials *current;
    millis tried_at;
    millis expires;
    bool failing; /* and the log has said so */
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

static struct credentials *obtain(struct authenticator *authenticator, millis now, GError **error)
{
    struct user *user = &authenticator->user;
    authenticator->tried_at = now;
    if (user->exec) {
        millis expires = 0;
        struct credentials *credentials = exec_plugin_run(user->exec, &expires, error);
        if (credentials)
            authenticator->expires = expires;
        return credentials;
    }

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
    authenticator->user = *user;
    *user = (struct user){0};
    authenticator->current = obtain(authenticator, now, error);
    if (!authenticator->current)
        g_clear_pointer(&authenticator, authenticator_free);
    return authenticator;
}

void authenticator_free(struct authenticator *authenticator)
{
    if (!authenticator)
        return;
    credentials_release(authenticator->current);
    user_clear(&authenticator->user);
    g_mutex_clear(&authenticator->mutex);
    g_free(authenticator);
}

static void renew(struct authenticator *authenticator, millis now)
{
    g_autoptr(GError) error = NULL;
    struct credentials *fresh = obtain(authenticator, now, &error);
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

struct credentials *authenticator_get(struct authenticator *authenticator,
                                      const struct credentials *rejected, millis now)
{
    g_mutex_lock(&authenticator->mutex);
    bool stale = now >= authenticator->expires || rejected == authenticator->current;
    /* A thread that waited for the mutex brings a time from before the last try. */
    bool pausing = authenticator->user.exec && ABS(now - authenticator->tried_at) < EXEC_PAUSE;
    if (stale && !pausing)
        renew(authenticator, now);
    struct credentials *credentials = credentials_acquire(authenticator->current);
    g_mutex_unlock(&authenticator->mutex);
    return credentials;
}

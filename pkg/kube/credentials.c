/* Checks and holds one set of credentials. No error quotes them. */
#include "kube/credentials.h"

#include "kube/pem.h"

static char *copy_unless_empty(const char *text)
{
    return text && *text ? g_strdup(text) : NULL;
}

static bool check_token(const char *token, GError **error)
{
    for (const char *c = token; c && *c; c++)
        if (!g_ascii_isprint(*c))
            return FAIL(error, "the token holds a character that is not printable ASCII");
    return true;
}

struct credentials *credentials_new(const char *token, const char *certificate, const char *key,
                                    GError **error)
{
    struct credentials *credentials = g_atomic_rc_box_new(struct credentials);
    *credentials = (struct credentials){
        .token = copy_unless_empty(token),
        .certificate = copy_unless_empty(certificate),
        .key = copy_unless_empty(key),
    };
    if (credentials->token)
        g_strstrip(credentials->token);
    if (check_token(credentials->token, error) &&
        pem_check_pair(credentials->certificate, credentials->key, error))
        return credentials;
    credentials_release(credentials);
    return NULL;
}

struct credentials *credentials_acquire(struct credentials *credentials)
{
    return g_atomic_rc_box_acquire(credentials);
}

static void credentials_clear(gpointer data)
{
    struct credentials *credentials = data;
    g_free(credentials->token);
    g_free(credentials->certificate);
    g_free(credentials->key);
}

void credentials_release(struct credentials *credentials)
{
    if (credentials)
        g_atomic_rc_box_release_full(credentials, credentials_clear);
}

bool credentials_equal(const struct credentials *a, const struct credentials *b)
{
    return g_strcmp0(a->token, b->token) == 0 && g_strcmp0(a->certificate, b->certificate) == 0 &&
           g_strcmp0(a->key, b->key) == 0;
}

/* What a request presents to the server. Immutable once shared, and counted, so that requests in
 * flight keep theirs while new ones are issued. */
#pragma once

#include "base/base.h"

/* Owns its strings, each of which may be NULL. */
struct credentials {
    char *token;
    char *certificate; /* PEM */
    char *key;         /* PEM */
};

/* Copies the strings; an empty one counts as NULL. Refuses a token that cannot stand in a header,
 * and a certificate and key that are no pair. The caller releases the result. */
struct credentials *credentials_new(const char *token, const char *certificate, const char *key,
                                    GError **error);

struct credentials *credentials_acquire(struct credentials *credentials);

/* Accepts NULL. */
void credentials_release(struct credentials *credentials);

bool credentials_equal(const struct credentials *a, const struct credentials *b);

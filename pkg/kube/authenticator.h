/* Keeps a user's credentials fresh. Safe to use from several threads. Times count from the Unix
 * epoch, because that is how a plugin names an expiry. */
#pragma once

#include "kube/credentials.h"
#include "kube/exec_plugin.h"

/* Given outright, or kept in a file that may change. If both are given, the file wins whenever it
 * can be read. */
struct secret {
    char *text;
    char *file;
};

/* Where credentials come from. Owns its members, each of which may be NULL. */
struct user {
    struct secret token;
    struct secret certificate;
    struct secret key;
    struct exec_plugin *exec; /* if set, the only source */
};

void user_clear(struct user *user);

struct authenticator;

/* Takes over what `user` owns, also on failure, and obtains the first credentials. */
struct authenticator *authenticator_new(struct user *user, millis now, GError **error);

/* Kills a plugin that is still running. Accepts NULL. */
void authenticator_free(struct authenticator *authenticator);

/* The credentials to use, renewed first if they are old or if they are `rejected`, which may be
 * NULL. Only then does it wait for a plugin. The result is the same pointer for as long as they
 * stay the same, and the old ones stay if renewal fails. The caller releases the result. */
struct credentials *authenticator_get(struct authenticator *authenticator,
                                      const struct credentials *rejected, millis now);

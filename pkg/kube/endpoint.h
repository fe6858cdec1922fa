/* Where the API server is, and how to recognise it. */
#pragma once

#include "base/base.h"

/* Owns its strings. Each but `url` may be NULL. */
struct endpoint {
    char *url;        /* what a path is appended to */
    char *connect_to; /* if `url` holds a TLS server name, the true address, as libcurl takes it */
    char *proxy;      /* NULL leaves it to the environment; empty means none */
    char *ca_file;    /* read for each new connection, so that it may rotate */
    char *ca;         /* PEM. With neither, the system's roots apply */
    bool insecure;
};

/* Sets `url` and `connect_to`; call it once, after setting `proxy`. A server without a scheme is
 * https. `tls_name` may be NULL. Errors do not quote the URL, which may hold a password. */
MUST_USE bool endpoint_set_server(struct endpoint *endpoint, const char *server,
                                  const char *tls_name, GError **error);

/* Sets `ca_file`, if that holds a certificate now. */
MUST_USE bool endpoint_set_ca_file(struct endpoint *endpoint, const char *path, GError **error);

/* Whether credentials may be sent. */
bool endpoint_is_encrypted(const struct endpoint *endpoint);

void endpoint_clear(struct endpoint *endpoint);

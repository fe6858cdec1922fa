/* A small HTTP server on its own thread: GET and HEAD on fixed paths, and for a site a WebSocket.
 */
#pragma once

#include "server/feed.h"

enum {
    SERVER_MAX_CONNECTIONS =
        64, /* one more closes the oldest, so idle peers cannot block a probe */
    SERVER_TIMEOUT_SECONDS = 10, /* for a whole connection, unless it follows a feed */
};

struct route {
    const char *path;
    const char *content_type;
    /* Appends the body and returns the HTTP status. It runs on the server's thread, where every
     * other request waits for it. */
    unsigned (*respond)(void *context, GString *body);
};

struct server;

/* `address` is HOST:PORT, [IPV6]:PORT, or :PORT for every interface; port 0 picks a free one. What
 * was bound is logged. `routes` is ended by an empty entry; it and `context` are borrowed until
 * server_stop(). The thread inherits the caller's signal mask. */
struct server *server_start(const char *address, const struct route *routes, void *context,
                            GError **error);

/* What is served to browsers. Requests must pass server/origin.h. */
struct site {
    const char *name; /* for the log */
    const struct route *routes;
    void *context;
    const char *content_policy; /* the Content-Security-Policy of every response */
    const char *feed_path;
    struct feed *feed;
};

/* Copies the site, and borrows what it points to until server_stop(). */
struct server *server_start_site(const char *address, const struct site *site, GError **error);

/* What was bound, in numbers, such as 127.0.0.1:8080. Borrowed from the server. */
const char *server_address(const struct server *server);

/* Closes every connection, waits for the thread and frees the server. Accepts NULL. */
void server_stop(struct server *server);

/* A client, and a loopback socket on which the test itself answers it in HTTP/1.1. TLS and HTTP/2
 * are left to the end-to-end tests. */
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "kube/access.h"
#include "kube/client.h"
#include "support/test.h"

struct loopback {
    int listener;
    struct kube_config *config;
    struct kube_client *client;
    gint64 deadline; /* only turns a hang into a failure */
};

/* The server's path is /k8s. Takes over the contents of `user`. */
static inline void loopback_open(struct loopback *loopback, struct user *user)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    loopback->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    assert_int_equal(bind(loopback->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(loopback->listener, 8), 0);
    assert_int_equal(getsockname(loopback->listener, (struct sockaddr *)&address, &size), 0);

    /* Put together by hand, since a loaded configuration sends no token over plain HTTP. */
    g_autofree char *server = g_strdup_printf("http://127.0.0.1:%d/k8s", ntohs(address.sin_port));
    loopback->config = g_new0(struct kube_config, 1);
    assert_true(endpoint_set_server(&loopback->config->endpoint, server, NULL, NULL));
    loopback->config->authenticator = authenticator_new(user, g_get_real_time() / 1000, NULL);
    loopback->client = kube_client_new(loopback->config);
    loopback->deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
}

static inline void loopback_close(struct loopback *loopback)
{
    kube_client_free(loopback->client);
    kube_config_free(loopback->config);
    close(loopback->listener);
}

static inline void loopback_step(struct loopback *loopback)
{
    assert_true(g_get_monotonic_time() < loopback->deadline);
    kube_client_poll(loopback->client, 1);
}

/* Reads until the text matches `pattern`. False if the client hangs up first. */
static inline bool loopback_read(struct loopback *loopback, int connection, const char *pattern)
{
    g_autoptr(GString) request = g_string_new(NULL);
    while (!g_pattern_match_simple(pattern, request->str)) {
        loopback_step(loopback);
        char chunk[1024];
        ssize_t length = read(connection, chunk, sizeof chunk);
        if (length == 0)
            return false;
        g_string_append_len(request, chunk, MAX(length, 0));
    }
    return true;
}

/* Returns the connection that brings a matching request, passing over any that were given up. */
static inline int loopback_expect(struct loopback *loopback, const char *pattern)
{
    for (;;) {
        loopback_step(loopback);
        int connection = accept4(loopback->listener, NULL, NULL, SOCK_NONBLOCK);
        if (connection < 0)
            continue;
        if (loopback_read(loopback, connection, pattern))
            return connection;
        close(connection);
    }
}

static inline void loopback_say(int connection, const char *text)
{
    assert_int_equal(write(connection, text, strlen(text)), strlen(text));
}

/* The body ends where the connection does. */
static inline void loopback_serve(struct loopback *loopback, const char *pattern, const char *reply)
{
    int connection = loopback_expect(loopback, pattern);
    loopback_say(connection, reply);
    close(connection);
}

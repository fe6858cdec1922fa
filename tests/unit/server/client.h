/* Connects to a server that a test has started on loopback. */
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/server.h"
#include "support/test.h"

static inline int connect_to(const struct server *server)
{
    uint16_t port = (uint16_t)g_ascii_strtoull(strrchr(server_address(server), ':') + 1, NULL, 10);
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    /* Below the server's own time-out, which would otherwise hide a connection left open. */
    struct timeval patience = {.tv_sec = SERVER_TIMEOUT_SECONDS / 2};
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience), 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    return client;
}

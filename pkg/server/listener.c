/* Resolves an address, and binds exactly that. */
#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

/* The host without brackets, or NULL if `address` is malformed. `*port` points into `address`. */
static char *split_address(const char *address, const char **port)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, NULL, NULL))
        return NULL;
    *port = colon + 1;
    size_t length = (size_t)(colon - address);
    if (length > 2 && address[0] == '[' && colon[-1] == ']')
        return g_strndup(address + 1, length - 2);
    return strcspn(address, ":[]") == length ? g_strndup(address, length) : NULL;
}

/* Returns the socket, or a negated errno. */
static int listen_on(const struct addrinfo *place)
{
    const int on = 1;
    const int off = 0;
    int listener = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return -errno;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        (place->ai_family != AF_INET6 ||
         setsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) == 0) &&
        bind(listener, place->ai_addr, place->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    int cause = errno;
    close(listener);
    return -cause;
}

/* Takes the first address that this host has, of the preferred family if there is one. */
static int listen_on_first(const struct addrinfo *places, int preferred_family)
{
    int result = -EADDRNOTAVAIL;
    for (int round = 0; round < 2; round++) {
        for (const struct addrinfo *place = places; place; place = place->ai_next) {
            if ((place->ai_family == preferred_family) != (round == 0))
                continue;
            result = listen_on(place);
            if (result != -EAFNOSUPPORT && result != -EADDRNOTAVAIL)
                return result;
        }
    }
    return result;
}

int listener_open(const char *address, GError **error)
{
    const char *port = NULL;
    g_autofree char *host = split_address(address, &port);
    if (!host) {
        g_set_error(error, MUSTER_ERROR, 0,
                    "cannot listen on \"%s\": expected HOST:PORT, [IPV6]:PORT or :PORT", address);
        return -1;
    }

    const struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *places = NULL;
    int status = getaddrinfo(*host ? host : NULL, port, &hints, &places);
    if (status != 0) {
        g_set_error(error, MUSTER_ERROR, 0, "cannot listen on %s: %s", address,
                    gai_strerror(status));
        return -1;
    }
    /* As in Go: a name means its IPv4 address, and IPv6's wildcard serves both families. */
    int listener = listen_on_first(places, *host ? AF_INET : AF_INET6);
    freeaddrinfo(places);
    if (listener >= 0)
        return listener;
    g_set_error(error, MUSTER_ERROR, 0, "cannot listen on %s: %s", address, g_strerror(-listener));
    return -1;
}

char *listener_address(int listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    bool named = getsockname(listener, (struct sockaddr *)&bound, &size) == 0 &&
                 getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                             NI_NUMERICHOST | NI_NUMERICSERV) == 0;
    ASSERT(named);
    return g_strdup_printf(bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

/* Accepts connections, lets libwebsockets parse their requests, and answers from the routes. */
#include "server/server.h"

#include "server/listener.h"
#include "server/origin.h"

#include <errno.h>
#include <libwebsockets.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    MAX_HEADER_BYTES = 16384,
    MAX_SEND_BYTES = 65536,
    SPARE_DESCRIPTORS = 8
};

/* Results of a libwebsockets callback. */
enum {
    KEEP = 0,
    CLOSE = -1
};

struct server {
    struct site site; /* only the routes and their context, unless it has a feed */
    char *given_address;
    char *address;
    struct lws_context *lws;
    GQueue connections; /* of struct lws, oldest first; for the server's thread alone */
    GThread *thread;
    atomic_bool stopping;
};

struct response {
    unsigned status;
    const char *content_type;
    GString *body;
};

static struct server *server_of(struct lws *socket)
{
    return lws_context_user(lws_get_context(socket));
}

static bool is_method(struct lws *connection, enum lws_token_indexes method)
{
    return lws_hdr_total_length(connection, method) > 0;
}

/* NULL if it is absent. The caller frees the result. */
static char *header_of(struct lws *connection, enum lws_token_indexes header)
{
    int size = lws_hdr_total_length(connection, header) + 1;
    char *value = size > 1 ? g_malloc0((size_t)size) : NULL;
    if (value)
        lws_hdr_copy(connection, value, size, header);
    return value;
}

static const char *refusal_of(struct lws *connection)
{
    const struct server *server = server_of(connection);
    if (!server->site.feed)
        return NULL;
    g_autofree char *host = header_of(connection, WSI_TOKEN_HOST);
    g_autofree char *origin = header_of(connection, WSI_TOKEN_ORIGIN);
    return origin_refusal(server->given_address, host, origin);
}

static void route_request(struct lws *connection, const char *path, struct response *response)
{
    const struct server *server = server_of(connection);
    const struct route *route = server->site.routes;
    while (route->path && !g_str_equal(route->path, path))
        route++;

    const char *refusal = refusal_of(connection);
    if (refusal) {
        response->status = HTTP_STATUS_FORBIDDEN;
        g_string_append_printf(response->body, "%s\n", refusal);
    } else if (!route->path) {
        response->status = HTTP_STATUS_NOT_FOUND;
        g_string_append(response->body, "not found\n");
    } else if (!is_method(connection, WSI_TOKEN_GET_URI) &&
               !is_method(connection, WSI_TOKEN_HEAD_URI)) {
        response->status = HTTP_STATUS_METHOD_NOT_ALLOWED;
        g_string_append(response->body, "method not allowed\n");
    } else {
        response->content_type = route->content_type;
        response->status = route->respond(server->site.context, response->body);
    }
}

static bool add_header(struct lws *connection, const char *name, const char *value,
                       uint8_t **cursor, uint8_t *end)
{
    return lws_add_http_header_by_name(connection, (const uint8_t *)name, (const uint8_t *)value,
                                       (int)strlen(value), cursor, end) == 0;
}

static bool add_site_headers(struct lws *connection, uint8_t **cursor, uint8_t *end)
{
    const char *policy = server_of(connection)->site.content_policy;
    return !policy || (add_header(connection, "content-security-policy:", policy, cursor, end) &&
                       add_header(connection, "x-content-type-options:", "nosniff", cursor, end) &&
                       add_header(connection, "cache-control:", "no-store", cursor, end));
}

static bool write_headers(struct lws *connection, const struct response *response)
{
    uint8_t buffer[LWS_PRE + 1024];
    uint8_t *cursor = buffer + LWS_PRE;
    uint8_t *end = buffer + sizeof buffer;
    return lws_add_http_common_headers(connection, response->status, response->content_type,
                                       response->body->len, &cursor, end) == 0 &&
           add_header(connection, "allow:", "GET, HEAD", &cursor, end) &&
           add_header(connection, "connection:", "close", &cursor, end) &&
           add_site_headers(connection, &cursor, end) &&
           lws_finalize_write_http_header(connection, buffer + LWS_PRE, &cursor, end) == 0;
}

/* libwebsockets keeps what the socket does not take at once, and has 5 s to send it on closing.
 * Until then it polls without rest if the peer has sent more, or has shut its own side. */
static void answer(struct lws *connection, const char *path)
{
    g_autoptr(GString) body = g_string_new(NULL);
    struct response response = {.content_type = "text/plain", .body = body};
    route_request(connection, path, &response);
    if (!write_headers(connection, &response) || is_method(connection, WSI_TOKEN_HEAD_URI))
        return;
    g_autofree uint8_t *padded = g_malloc(LWS_PRE + body->len);
    memcpy(padded + LWS_PRE, body->str, body->len);
    lws_write(connection, padded + LWS_PRE, body->len, LWS_WRITE_HTTP_FINAL);
}

/* A server may pass over an offer of HTTP/2 or WebSocket, and answer as it is. A subprotocol would
 * choose among the library's handlers, so a request for one is passed over too. */
static int consider_upgrade(struct lws *connection, const char *offer)
{
    const struct site *site = &server_of(connection)->site;
    g_autofree char *path = header_of(connection, WSI_TOKEN_GET_URI);
    if (site->feed && g_strcmp0(path, site->feed_path) == 0 &&
        g_ascii_strcasecmp(offer, "websocket") == 0 && !refusal_of(connection) &&
        lws_hdr_total_length(connection, WSI_TOKEN_PROTOCOL) == 0)
        return KEEP;
    if (path)
        answer(connection, path);
    return CLOSE;
}

static int on_connection(struct lws *connection, enum lws_callback_reasons reason,
                         void *session G_GNUC_UNUSED, void *in, size_t size)
{
    struct server *server = server_of(connection);
    struct feed *feed = server->site.feed;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        answer(connection, in);
        return CLOSE;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return consider_upgrade(connection, in);
    case LWS_CALLBACK_ESTABLISHED:
        feed_join(feed, connection);
        return KEEP;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return feed_write(feed, connection) ? KEEP : CLOSE;
    case LWS_CALLBACK_RECEIVE:
        return feed_hear(feed, connection, in, size) ? KEEP : CLOSE;
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED:
        if (feed)
            feed_offer(feed);
        return KEEP;
    case LWS_CALLBACK_TIMER:
        return feed && feed_includes(feed, connection) ? KEEP : CLOSE;
    case LWS_CALLBACK_WSI_DESTROY:
        if (feed)
            feed_leave(feed, connection);
        g_queue_remove(&server->connections, connection);
        return KEEP;
    default:
        return KEEP;
    }
}

static void accept_connection(struct lws *listener)
{
    struct server *server = server_of(listener);
    int socket = accept4(lws_get_socket_fd(listener), NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno == EAGAIN || errno == ECONNABORTED)
            return;
        /* Out of descriptors, say. The listener stays readable, so pause rather than spin. */
        g_warning("cannot accept a connection on %s: %s", server->address, g_strerror(errno));
        lws_rx_flow_control(listener, false);
        lws_set_timer_usecs(listener, LWS_USEC_PER_SEC);
        return;
    }
    if (server->connections.length == SERVER_MAX_CONNECTIONS)
        lws_set_timeout(g_queue_pop_head(&server->connections), PENDING_TIMEOUT_USER_OK,
                        LWS_TO_KILL_SYNC);
    struct lws *connection = lws_adopt_socket_vhost(lws_get_vhost(listener), socket);
    if (connection) {
        g_queue_push_tail(&server->connections, connection);
        lws_set_timer_usecs(connection, SERVER_TIMEOUT_SECONDS * LWS_USEC_PER_SEC);
    }
}

static int on_listener(struct lws *listener, enum lws_callback_reasons reason,
                       void *session G_GNUC_UNUSED, void *in G_GNUC_UNUSED,
                       size_t size G_GNUC_UNUSED)
{
    if (reason == LWS_CALLBACK_RAW_RX_FILE)
        accept_connection(listener);
    else if (reason == LWS_CALLBACK_TIMER)
        lws_rx_flow_control(listener, true);
    return KEEP;
}

/* Any peer can provoke the library's errors, so they are not worth a warning. */
static void log_library_line(int level G_GNUC_UNUSED, const char *line)
{
    g_debug("libwebsockets: %.*s", (int)strcspn(line, "\n"), line);
}

/* Takes `listener` over, also when it fails. */
static bool start_library(struct server *server, int listener)
{
    static const struct lws_protocols protocols[] = {
        {.name = "http", .callback = on_connection, .tx_packet_size = MAX_SEND_BYTES},
        {.name = "listener", .callback = on_listener},
        {0},
    };
    const struct lws_context_creation_info settings = {
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .user = server,
        .max_http_header_data = MAX_HEADER_BYTES,
        /* Its tables are otherwise sized by RLIMIT_NOFILE, which can be 2^30 in a container. */
        .fd_limit_per_thread = SERVER_MAX_CONNECTIONS + SPARE_DESCRIPTORS,
    };
    lws_set_log_level(LLL_ERR | LLL_WARN, log_library_line);
    server->lws = lws_create_context(&settings);
    struct lws_vhost *host = server->lws ? lws_create_vhost(server->lws, &settings) : NULL;
    if (!host) {
        close(listener);
        return false;
    }
    lws_sock_file_fd_type descriptor = {.filefd = listener};
    return lws_adopt_descriptor_vhost(host, LWS_ADOPT_RAW_FILE_DESC, descriptor, "listener", NULL);
}

static void server_free(struct server *server)
{
    g_clear_pointer(&server->lws, lws_context_destroy);
    g_queue_clear(&server->connections);
    g_free(server->given_address);
    g_free(server->address);
    g_free(server);
}

static gpointer serve(gpointer data)
{
    struct server *server = data;
    while (!atomic_load(&server->stopping))
        lws_service(server->lws, 0);
    return NULL;
}

struct server *server_start_site(const char *address, const struct site *site, GError **error)
{
    int listener = listener_open(address, error);
    if (listener < 0)
        return NULL;
    struct server *server = g_new(struct server, 1);
    *server = (struct server){
        .site = *site, .given_address = g_strdup(address), .address = listener_address(listener)};
    if (!start_library(server, listener)) {
        g_set_error(error, MUSTER_ERROR, 0, "cannot serve on %s: libwebsockets did not start",
                    address);
        server_free(server);
        return NULL;
    }
    if (site->feed)
        feed_serve(site->feed, server->lws);
    server->thread = g_thread_new("server", serve, server);
    if (site->name)
        g_message("%s is at http://%s/", site->name, server_address(server));
    else
        g_message("listening on %s", server_address(server));
    return server;
}

struct server *server_start(const char *address, const struct route *routes, void *context,
                            GError **error)
{
    return server_start_site(address, &(struct site){.routes = routes, .context = context}, error);
}

const char *server_address(const struct server *server)
{
    return server->address;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    atomic_store(&server->stopping, true);
    lws_cancel_service(server->lws);
    g_thread_join(server->thread);
    if (server->site.feed)
        feed_serve(server->site.feed, NULL);
    server_free(server);
}

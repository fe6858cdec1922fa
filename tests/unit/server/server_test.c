/* The HTTP server, spoken to over real sockets on loopback. */
#include "client.h"

enum {
    LARGE_BYTES = 8 << 20
};

static unsigned respond_with_context(void *context, GString *body)
{
    g_string_append(body, context);
    return 200;
}

static unsigned respond_unready(void *context G_GNUC_UNUSED, GString *body G_GNUC_UNUSED)
{
    return 503;
}

static unsigned respond_at_length(void *context G_GNUC_UNUSED, GString *body)
{
    memset(g_string_set_size(body, LARGE_BYTES)->str, 'x', LARGE_BYTES);
    return 200;
}

static struct server *start(const char *address, GError **error)
{
    static const struct route routes[] = {
        {"/hello", "text/x-greeting", respond_with_context},
        {"/unready", "text/plain", respond_unready},
        {"/large", "text/plain", respond_at_length},
        {0},
    };
    return server_start(address, routes, "hi", error);
}

/* Everything that the server sends before it closes the connection. */
static char *read_to_end(int client)
{
    GString *reply = g_string_new(NULL);
    char buffer[65536];
    ssize_t size = 0;
    while ((size = read(client, buffer, sizeof buffer)) > 0)
        g_string_append_len(reply, buffer, size);
    assert_int_equal(size, 0);
    close(client);
    return g_string_free(reply, false);
}

static char *ask(const struct server *server, const char *request)
{
    int client = connect_to(server);
    assert_int_equal(write(client, request, strlen(request)), strlen(request));
    return read_to_end(client);
}

static const char *body_of(const char *reply)
{
    const char *gap = strstr(reply, "\r\n\r\n");
    return gap ? gap + strlen("\r\n\r\n") : "(no end of headers)";
}

#define REQUEST(line, headers) line " HTTP/1.1\r\nHost: test\r\n" headers "\r\n"

static const struct exchange {
    const char *name;
    const char *request;
    const char *header;
    const char *body;
} exchanges[] = {
    {"a route gives the body", REQUEST("GET /hello", ""), "HTTP/1.1 200", "hi"},
    {"a route gives the type", REQUEST("GET /hello", ""), "content-type: text/x-greeting", "hi"},
    {"a route gives the status", REQUEST("GET /unready", ""), "HTTP/1.1 503", ""},
    {"a query is no part of the path", REQUEST("GET /hello?verbose", ""), " 200", "hi"},
    {"HEAD has the length but no body", REQUEST("HEAD /hello", ""), "content-length: 2\r\n", ""},
    {"HTTP/1.0 is served", "GET /hello HTTP/1.0\r\n\r\n", " 200", "hi"},
    {"a path matches whole", REQUEST("GET /hello/x", ""), " 404", "not found\n"},
    {"POST is refused", REQUEST("POST /hello", "Content-Length: 2\r\n") "{}", " 405",
     "method not allowed\n"},
    {"a refusal says what is allowed", REQUEST("DELETE /hello", ""), "allow: GET, HEAD",
     "method not allowed\n"},
    {"a connection carries one request", REQUEST("GET /hello", "") REQUEST("GET /hello", ""),
     "connection: close", "hi"},
    {"an offer of HTTP/2 is passed over",
     REQUEST("GET /hello", "Connection: Upgrade\r\nUpgrade: h2c\r\n"), " 200", "hi"},
};

static void check_exchange(void **state)
{
    const struct exchange *row = *state;
    struct server *server = start("127.0.0.1:0", NULL);
    g_autofree char *reply = ask(server, row->request);
    server_stop(server);
    assert_contains(reply, row->header);
    assert_string_equal(body_of(reply), row->body);
}

static const struct bad_address {
    const char *name;
    const char *address;
} bad_addresses[] = {
    {"an address needs a port", "127.0.0.1"},      {"a port alone needs its colon", "8080"},
    {"a port has 16 bits", "127.0.0.1:65536"},     {"IPv6 needs brackets", "::1:0"},
    {"a URL is no address", "http://127.0.0.1:0"},
};

static void check_bad_address(void **state)
{
    const struct bad_address *row = *state;
    g_autoptr(GError) error = NULL;
    assert_null(start(row->address, &error));
    assert_contains(error->message, "expected HOST:PORT");
}

static void localhost_binds_loopback_and_a_free_port(void **state G_GNUC_UNUSED)
{
    struct server *server = start("localhost:0", NULL);
    assert_true(g_regex_match_simple("^127\\.0\\.0\\.1:[1-9]", server_address(server), 0, 0));
    server_stop(server);
}

static void a_port_is_taken_until_its_server_stops(void **state G_GNUC_UNUSED)
{
    struct server *server = start("127.0.0.1:0", NULL);
    g_autofree char *address = g_strdup(server_address(server));
    g_autoptr(GError) error = NULL;
    assert_null(start(address, &error));
    assert_contains(error->message, "Address already in use");

    g_free(ask(server, REQUEST("GET /hello", "")));
    server_stop(server);
    server = start(address, NULL);
    assert_non_null(server);
    server_stop(server);
}

static void a_body_larger_than_the_socket_arrives_whole(void **state G_GNUC_UNUSED)
{
    struct server *server = start("127.0.0.1:0", NULL);
    g_autofree char *reply = ask(server, REQUEST("GET /large", ""));
    server_stop(server);
    assert_int_equal(strlen(body_of(reply)), LARGE_BYTES);
}

static void idle_connections_give_way_to_a_new_one(void **state G_GNUC_UNUSED)
{
    struct server *server = start("127.0.0.1:0", NULL);
    int idle[2 * SERVER_MAX_CONNECTIONS];
    for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
        idle[i] = connect_to(server);
    g_autofree char *reply = ask(server, REQUEST("GET /hello", ""));
    assert_string_equal(body_of(reply), "hi");
    g_autofree char *farewell = read_to_end(idle[0]);
    assert_string_equal(farewell, "");

    server_stop(server);
    for (size_t i = 1; i < G_N_ELEMENTS(idle); i++)
        close(idle[i]);
}

static void discard_log(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                        const char *message G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(localhost_binds_loopback_and_a_free_port),
        cmocka_unit_test(a_port_is_taken_until_its_server_stops),
        cmocka_unit_test(a_body_larger_than_the_socket_arrives_whole),
        cmocka_unit_test(idle_connections_give_way_to_a_new_one),
    };
    g_log_set_handler(NULL, G_LOG_LEVEL_MESSAGE, discard_log, NULL);
    return RUN_TABLE(check_exchange, exchanges) + RUN_TABLE(check_bad_address, bad_addresses) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

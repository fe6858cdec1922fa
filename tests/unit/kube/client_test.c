/* The client's requests, replies, streams and time-outs. */
#include "kube/client.h"

#include "loopback.h"
#include "scratch.h"

static const struct kube_request get = {.method = "GET", .path = "/a"};
static const struct kube_request post = {.method = "POST", .path = "/a", .body = "{}"};

struct world {
    struct loopback server;
    GString *seen; /* [data] and (status body retry_after) */
    int replies;
};

static int set_up(void **state)
{
    struct world *world = *state = g_new0(struct world, 1);
    scratch_write("token", "first");
    loopback_open(&world->server, &(struct user){.token.file = g_strdup("token")});
    world->seen = g_string_new(NULL);
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    loopback_close(&world->server);
    g_string_free(world->seen, true);
    g_free(world);
    return 0;
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct world *world = context;
    assert_true(reply->status != 0 || *reply->body);
    g_string_append_printf(world->seen, "(%d %s %d)", reply->status,
                           reply->status ? reply->body : "-", (int)reply->retry_after);
    world->replies++;
}

/* Wants no more after a full stop. */
static bool on_data(void *context, const char *bytes, size_t length)
{
    struct world *world = context;
    g_string_append_printf(world->seen, "[%.*s]", (int)length, bytes);
    return !memchr(bytes, '.', length);
}

static void expect_replies(struct world *world, int count, const char *seen)
{
    while (world->replies < count)
        loopback_step(&world->server);
    assert_string_equal(world->seen->str, seen);
}

static void offers_protobuf_on_request_and_gives_its_refusal_as_json(void **state)
{
    static const char refusal[] = "HTTP/1.1 403 No\r\n\r\nk8s\000\022\007\032\002no\060\223\003";
    struct world *world = *state;
    struct kube_request list = {.method = "GET", .path = "/a", .takes_protobuf = true};
    kube_client_stream(world->server.client, &list, on_data, on_reply, world);
    int connection = loopback_expect(
        &world->server,
        "*Accept: application/vnd.kubernetes.protobuf, application/json\r\n*\r\n\r\n");
    assert_int_equal(write(connection, refusal, sizeof refusal - 1), sizeof refusal - 1);
    close(connection);
    expect_replies(world, 1, "(403 {\"message\":\"no\"} 0)");

    kube_client_send(world->server.client, &get, on_reply, world);
    close(loopback_expect(&world->server, "*Accept: application/json\r\n*"));
}

static void sends_a_request_and_returns_its_reply(void **state)
{
    struct world *world = *state;
    struct kube_request patch = {.method = "PATCH",
                                 .path = "/a?b=1",
                                 .content_type = "application/merge-patch+json",
                                 .body = "{}"};
    kube_client_send(world->server.client, &patch, on_reply, world);
    loopback_serve(&world->server,
                   "PATCH /k8s/a?b=1 *merge-patch+json\r\n*Authorization: Bearer first\r\n*\r\n{}",
                   "HTTP/1.1 429 No\r\nRetry-After: 2\r\n\r\nlater");
    expect_replies(world, 1, "(429 later 2000)");
}

static void carries_nothing_over_to_the_next_request(void **state)
{
    struct world *world = *state;
    sends_a_request_and_returns_its_reply(state);
    kube_client_send(world->server.client, &get, on_reply, world);
    loopback_serve(&world->server,
                   "GET /k8s/a *Content-Type: application/json\r\n*Bearer first\r\n\r\n",
                   "HTTP/1.1 200 OK\r\n\r\nok");
    expect_replies(world, 2, "(429 later 2000)(200 ok 0)");
}

static void a_named_proxy_is_used_whatever_the_environment_says(void **state)
{
    struct world *world = *state;
    struct endpoint *endpoint = &world->server.config->endpoint;
    g_free(endpoint->proxy);
    endpoint->proxy = g_strdup(endpoint->url);
    g_setenv("no_proxy", "*", true);
    kube_client_send(world->server.client, &get, on_reply, world);
    loopback_serve(&world->server, "GET http://127.0.0.1:*\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nok");
    expect_replies(world, 1, "(200 ok 0)");
}

static void a_refusal_of_libcurls_own_repeat_is_no_answer(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &get, on_reply, world);
    int connection = loopback_expect(&world->server, "GET *\r\n\r\n");
    loopback_say(connection, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
    expect_replies(world, 1, "(200 ok 0)");

    kube_client_send(world->server.client, &post, on_reply, world);
    assert_true(loopback_read(&world->server, connection, "POST *{}"));
    close(connection);
    loopback_serve(&world->server, "POST *{}", "HTTP/1.1 403 No\r\n\r\nno");
    expect_replies(world, 2, "(200 ok 0)(0 - 0)");
}

static void repeats_a_rejected_request_once_with_a_new_token(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &post, on_reply, world);
    scratch_write("token", "second");
    loopback_serve(&world->server, "POST *Bearer first*{}", "HTTP/1.1 401 No\r\n\r\none");
    int connection = loopback_expect(&world->server, "POST *Bearer second*{}");
    scratch_write("token", "third");
    loopback_say(connection, "HTTP/1.1 401 No\r\n\r\ntwo");
    close(connection);
    expect_replies(world, 1, "(401 two 0)");
}

static void does_not_repeat_a_request_with_the_same_token(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &get, on_reply, world);
    loopback_serve(&world->server, "*\r\n\r\n", "HTTP/1.1 401 No\r\n\r\nno");
    expect_replies(world, 1, "(401 no 0)");
}

static void a_reply_that_breaks_off_is_no_answer(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &get, on_reply, world);
    loopback_serve(&world->server, "*\r\n\r\n", "HTTP/1.1 201 OK\r\nContent-Length: 9\r\n\r\nhalf");
    expect_replies(world, 1, "(0 - 0)");
}

static void streams_a_body_until_it_is_declined(void **state)
{
    struct world *world = *state;
    kube_client_stream(world->server.client, &get, on_data, on_reply, world);
    int connection = loopback_expect(&world->server, "*\r\n\r\n");
    loopback_say(connection, "HTTP/1.1 200 OK\r\n\r\none");
    while (world->seen->len == 0)
        loopback_step(&world->server);
    loopback_say(connection, "two.");
    expect_replies(world, 1, "[one][two.](200  0)");
    close(connection);
}

static void does_not_stream_the_body_of_an_error(void **state)
{
    struct world *world = *state;
    kube_client_stream(world->server.client, &get, on_data, on_reply, world);
    loopback_serve(&world->server, "*\r\n\r\n", "HTTP/1.1 410 Gone\r\n\r\nold");
    expect_replies(world, 1, "(410 old 0)");
}

static void a_time_out_ends_every_request_and_the_client_goes_on(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &get, on_reply, world);
    int silent = loopback_expect(&world->server, "*\r\n\r\n");
    kube_client_send(world->server.client,
                     &(struct kube_request){.method = "GET", .path = "/b", .timeout = 1}, on_reply,
                     world);
    expect_replies(world, 2, "(0 - 0)(0 - 0)");
    assert_false(loopback_read(&world->server, silent, "?*"));
    close(silent);

    kube_client_send(world->server.client, &get, on_reply, world);
    loopback_serve(&world->server, "GET /k8s/a *\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nok");
    expect_replies(world, 3, "(0 - 0)(0 - 0)(200 ok 0)");
}

static void a_wake_before_the_poll_is_not_lost(void **state)
{
    struct world *world = *state;
    kube_client_wake(world->server.client);
    kube_client_poll(world->server.client, 2 * MINUTE);
    assert_true(g_get_monotonic_time() < world->server.deadline);
}

static void freeing_drops_open_requests_silently(void **state)
{
    struct world *world = *state;
    kube_client_send(world->server.client, &get, on_reply, world);
    int connection = loopback_expect(&world->server, "*\r\n\r\n");
    g_clear_pointer(&world->server.client, kube_client_free);
    assert_int_equal(world->replies, 0);
    close(connection);
}

static const struct message {
    const char *name;
    const char *body;
    const char *message;
} messages[] = {
    {"the message of a Status", "{\"kind\":\"Status\",\"message\":\"no room\"}", "no room"},
    {"plain text", "404 page not found\n", "404 page not found"},
    {"a message is one line", "{\"message\":\"a\\nb\\u001b\"}", "a b"},
    {"a message is valid UTF-8", "a\xff", "a\uFFFD"},
};

static void check_message(void **state)
{
    const struct message *row = *state;
    g_autofree char *message = kube_reply_message(&(struct kube_reply){.body = row->body});
    assert_string_equal(message, row->message);
}

static void a_long_message_is_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) body = g_string_new("a");
    while (body->len < 5000)
        g_string_append(body, "é");
    g_autofree char *message = kube_reply_message(&(struct kube_reply){.body = body->str});
    assert_true(g_utf8_validate(message, -1, NULL));
    assert_int_equal(g_utf8_strlen(message, -1), 500);
}

#define CLIENT_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CLIENT_TEST(sends_a_request_and_returns_its_reply),
        CLIENT_TEST(offers_protobuf_on_request_and_gives_its_refusal_as_json),
        CLIENT_TEST(carries_nothing_over_to_the_next_request),
        CLIENT_TEST(a_named_proxy_is_used_whatever_the_environment_says),
        CLIENT_TEST(a_refusal_of_libcurls_own_repeat_is_no_answer),
        CLIENT_TEST(repeats_a_rejected_request_once_with_a_new_token),
        CLIENT_TEST(does_not_repeat_a_request_with_the_same_token),
        CLIENT_TEST(a_reply_that_breaks_off_is_no_answer),
        CLIENT_TEST(streams_a_body_until_it_is_declined),
        CLIENT_TEST(does_not_stream_the_body_of_an_error),
        CLIENT_TEST(a_time_out_ends_every_request_and_the_client_goes_on),
        CLIENT_TEST(a_wake_before_the_poll_is_not_lost),
        CLIENT_TEST(freeing_drops_open_requests_silently),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
    };
    char *scratch = scratch_enter();
    int failures = cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(check_message, messages);
    scratch_leave(scratch);
    return failures;
}

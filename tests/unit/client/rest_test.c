/* The writers on the wire: how a write ends, and where status goes. */
#include "client/rest.h"

#include "../codec/decoding.h"
#include "kube/loopback.h"

#define REPLY(status, body) "HTTP/1.1 " #status " X\r\n\r\n" body
#define VERSION(version) "{\"metadata\":{\"resourceVersion\":\"" version "\"}}"
#define TO_STATUS "PATCH */namespaces/ns/podgroups/x/status *merge-patch+json*\"7\"*}}"
#define TO_MAIN "PATCH */namespaces/ns/podgroups/x *merge-patch+json*\"7\"*}}"

/* These two stand in for the dispatcher's. */
struct write {
    int finishes;
    enum outcome outcome;
    char message[64];
    millis retry_after;
};

void write_finish(struct write *write, enum outcome outcome, const char *message,
                  millis retry_after)
{
    write->finishes++;
    write->outcome = outcome;
    g_strlcpy(write->message, message ?: "", sizeof write->message);
    write->retry_after = retry_after;
}

struct world {
    struct arena arena;
    struct loopback server;
    struct rest *rest;
    struct write write;
};

static int set_up(void **state)
{
    struct world *world = *state = g_new0(struct world, 1);
    loopback_open(&world->server, &(struct user){0});
    world->rest = rest_new(world->server.client, "muster");
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    rest_free(world->rest);
    loopback_close(&world->server);
    arena_clear(&world->arena);
    g_free(world);
    return 0;
}

static void expect_outcome(struct world *world, enum outcome outcome)
{
    while (world->write.finishes == 0)
        loopback_step(&world->server);
    assert_int_equal(world->write.finishes, 1);
    assert_int_equal(world->write.outcome, outcome);
    world->write.finishes = 0;
}

static void start_bind(struct world *world)
{
    struct binder *binder = rest_writers(world->rest).binder;
    binder->bind(binder, &world->write,
                 our_pod(&world->arena, (struct parts){.spec = "'nodeName':'n'"}));
}

/* Of a group that is Pending. */
static void start_report(struct world *world, enum dialect dialect, enum phase phase)
{
    struct reporter *reporter = rest_writers(world->rest).reporter;
    struct parts parts = {.status = "'phase':'Pending'"};
    reporter->report_group(reporter, &world->write,
                           decode_parts(&world->arena, &group_type, dialect, parts).group,
                           KEEP(&world->arena, INTERN(&(struct group_status){.phase = phase})));
}

static void a_write_ends_with_the_servers_words_and_delay(void **state)
{
    struct world *world = *state;
    start_bind(world);
    loopback_serve(&world->server, "POST /k8s/api/v1/namespaces/ns/pods/x/binding *}}",
                   "HTTP/1.1 429 X\r\nRetry-After: 3\r\n\r\nbusy");
    expect_outcome(world, OUTCOME_THROTTLED);
    assert_string_equal(world->write.message, "busy");
    assert_int_equal(world->write.retry_after, 3 * SECOND);
}

static void a_bind_whose_answer_is_lost_is_unknown(void **state)
{
    struct world *world = *state;
    start_bind(world);
    loopback_serve(&world->server, "POST *}}", "");
    expect_outcome(world, OUTCOME_UNKNOWN);
}

static void an_open_write_is_freed_unfinished(void **state)
{
    struct world *world = *state;
    start_bind(world);
    g_clear_pointer(&world->rest, rest_free);
    assert_int_equal(world->write.finishes, 0);
}

static void a_status_that_shows_already_is_not_sent(void **state)
{
    struct world *world = *state;
    start_report(world, DIALECT_MUSTER, PHASE_ADMITTED);
    assert_int_equal(world->write.finishes, 1);
    assert_int_equal(world->write.outcome, OUTCOME_STALE);
}

static void status_follows_a_crd_that_gains_the_subresource(void **state)
{
    struct world *world = *state;
    start_report(world, DIALECT_VOLCANO, PHASE_RUNNING);
    loopback_serve(&world->server, TO_STATUS, REPLY(404, ""));
    loopback_serve(&world->server, TO_MAIN, REPLY(200, VERSION("8")));
    expect_outcome(world, OUTCOME_DONE);

    start_report(world, DIALECT_VOLCANO, PHASE_RUNNING);
    loopback_serve(&world->server, TO_MAIN, REPLY(200, VERSION("7")));
    loopback_serve(&world->server, TO_STATUS, REPLY(200, VERSION("8")));
    expect_outcome(world, OUTCOME_DONE);

    start_report(world, DIALECT_VOLCANO, PHASE_RUNNING);
    loopback_serve(&world->server, TO_STATUS, REPLY(409, ""));
    expect_outcome(world, OUTCOME_STALE);
}

static void a_deleted_group_teaches_nothing_about_its_crd(void **state)
{
    struct world *world = *state;
    for (int i = 0; i < 2; i++) {
        start_report(world, DIALECT_KUBE_BATCH, PHASE_RUNNING);
        loopback_serve(&world->server, TO_STATUS, REPLY(404, ""));
        loopback_serve(&world->server, TO_MAIN, REPLY(404, ""));
        expect_outcome(world, OUTCOME_STALE);
    }
}

static void our_own_status_goes_only_to_the_subresource(void **state)
{
    struct world *world = *state;
    start_report(world, DIALECT_MUSTER, PHASE_RUNNING);
    loopback_serve(&world->server, TO_STATUS, REPLY(404, ""));
    expect_outcome(world, OUTCOME_STALE);
}

#define REST_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        REST_TEST(a_write_ends_with_the_servers_words_and_delay),
        REST_TEST(a_bind_whose_answer_is_lost_is_unknown),
        REST_TEST(an_open_write_is_freed_unfinished),
        REST_TEST(a_status_that_shows_already_is_not_sent),
        REST_TEST(status_follows_a_crd_that_gains_the_subresource),
        REST_TEST(a_deleted_group_teaches_nothing_about_its_crd),
        REST_TEST(our_own_status_goes_only_to_the_subresource),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

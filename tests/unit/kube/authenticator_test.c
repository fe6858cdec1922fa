/* Renewal of credentials, from files and from plugins, on a virtual clock. */
#include "kube/authenticator.h"

#include "scratch.h"

#define API_VERSION "client.authentication.k8s.io/v1"
#define PRINT(status)                                                                           \
    "echo '{\"apiVersion\":\"" API_VERSION "\",\"kind\":\"ExecCredential\",\"status\":{" status \
    "}}'"
#define TOKEN_FROM_FILE "\"token\":\"'$(cat token)'\""

static struct authenticator *from_file(const char *fallback, GError **error)
{
    struct user user = {.token = {g_strdup(fallback), g_strdup("token")}};
    return authenticator_new(&user, 0, error);
}

static struct authenticator *from_plugin(const char *script, millis timeout, GError **error)
{
    struct user user = {.exec = g_new(struct exec_plugin, 1)};
    *user.exec = (struct exec_plugin){
        .argv = g_strdupv((char *[]){"sh", "-c", (char *)script, NULL}),
        .environment = g_get_environ(),
        .api_version = g_strdup(API_VERSION),
        .timeout = timeout,
    };
    return authenticator_new(&user, 0, error);
}

/* Returns the credentials, which last until the authenticator replaces them. */
static const struct credentials *expect_token(struct authenticator *authenticator,
                                              const struct credentials *rejected, millis now,
                                              const char *token)
{
    struct credentials *credentials = authenticator_get(authenticator, rejected, now);
    assert_string_equal(credentials->token, token);
    credentials_release(credentials);
    return credentials;
}

static void rereads_a_file_after_fifty_seconds(void **state G_GNUC_UNUSED)
{
    scratch_write("token", " old\n");
    struct authenticator *authenticator = from_file(NULL, NULL);
    scratch_write("token", "new");
    expect_token(authenticator, NULL, 49 * SECOND, "old");
    const struct credentials *new = expect_token(authenticator, NULL, 50 * SECOND, "new");
    assert_ptr_equal(expect_token(authenticator, NULL, 10 * MINUTE, "new"), new);
    authenticator_free(authenticator);
}

static void rereads_a_file_once_for_many_rejections(void **state G_GNUC_UNUSED)
{
    scratch_write("token", "first");
    struct authenticator *authenticator = from_file(NULL, NULL);
    struct credentials *first = authenticator_get(authenticator, NULL, 0);
    scratch_write("token", "second");
    expect_token(authenticator, first, 0, "second");
    scratch_write("token", "third");
    expect_token(authenticator, first, 0, "second");
    credentials_release(first);
    authenticator_free(authenticator);
}

static void keeps_the_old_token_while_the_file_is_bad(void **state G_GNUC_UNUSED)
{
    scratch_write("token", "old");
    struct authenticator *authenticator = from_file("fallback", NULL);
    g_test_expect_message(NULL, G_LOG_LEVEL_WARNING, "*keeping the old ones: token is empty");
    scratch_write("token", "\n");
    expect_token(authenticator, NULL, MINUTE, "old");
    g_test_assert_expected_messages();
    scratch_write("token", "two\r\nlines");
    expect_token(authenticator, NULL, 2 * MINUTE, "old");
    g_remove("token");
    expect_token(authenticator, NULL, 3 * MINUTE, "old");
    scratch_write("token", "new");
    expect_token(authenticator, NULL, 4 * MINUTE, "new");
    authenticator_free(authenticator);
}

static void starts_without_the_file_only_if_a_token_is_given_too(void **state G_GNUC_UNUSED)
{
    g_remove("token");
    g_autoptr(GError) error = NULL;
    assert_null(from_file(NULL, &error));
    assert_contains(error->message, "No such file");

    struct authenticator *authenticator = from_file("given", NULL);
    expect_token(authenticator, NULL, 0, "given");
    authenticator_free(authenticator);
}

static void reruns_a_plugin_when_its_token_expires(void **state G_GNUC_UNUSED)
{
    scratch_write("token", "old");
    struct authenticator *authenticator = from_plugin(
        PRINT(TOKEN_FROM_FILE ",\"expirationTimestamp\":\"1970-01-01T00:10:00Z\""), MINUTE, NULL);
    scratch_write("token", "new");
    expect_token(authenticator, NULL, 10 * MINUTE - 1, "old");
    expect_token(authenticator, NULL, 10 * MINUTE, "new");
    authenticator_free(authenticator);
}

static void reruns_a_rejected_plugin_at_most_once_a_second(void **state G_GNUC_UNUSED)
{
    scratch_write("token", "first");
    struct authenticator *authenticator = from_plugin(PRINT(TOKEN_FROM_FILE), MINUTE, NULL);
    scratch_write("token", "second");
    const millis later = 600 * MINUTE;
    const struct credentials *first = expect_token(authenticator, NULL, later, "first");
    const struct credentials *second = expect_token(authenticator, first, later, "second");
    scratch_write("token", "third");
    expect_token(authenticator, second, later + SECOND - 1, "second");
    expect_token(authenticator, second, later + SECOND, "third");
    authenticator_free(authenticator);
}

/* Counts its runs, and does not answer while the file "hold" exists. */
#define SLOW_PLUGIN                                                 \
    "echo >> runs; while [ -e hold ]; do sleep 0.01; done; " PRINT( \
        TOKEN_FROM_FILE ",\"expirationTimestamp\":\"1970-01-01T00:10:00Z\"")

static size_t count_runs(void)
{
    GStatBuf status;
    return g_stat("runs", &status) == 0 ? (size_t)status.st_size : 0;
}

static void await_runs(size_t count)
{
    gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE; /* turns a hang into a failure */
    while (count_runs() < count && g_get_monotonic_time() < deadline)
        g_usleep(1000);
    assert_int_equal(count_runs(), count);
}

/* It has the token "old", and its plugin's next run is held before it gives "new". */
static struct authenticator *from_slow_plugin(void)
{
    g_remove("runs");
    g_remove("hold");
    scratch_write("token", "old");
    struct authenticator *authenticator = from_plugin(SLOW_PLUGIN, NEVER, NULL);
    scratch_write("token", "new");
    scratch_write("hold", "");
    return authenticator;
}

static void renews_ahead_of_expiry_while_callers_go_on(void **state G_GNUC_UNUSED)
{
    struct authenticator *authenticator = from_slow_plugin();
    expect_token(authenticator, NULL, 5 * MINUTE, "old");
    await_runs(2);
    for (millis now = 5 * MINUTE; now < 10 * MINUTE; now += SECOND)
        expect_token(authenticator, NULL, now, "old");
    assert_int_equal(count_runs(), 2);
    g_remove("hold");
    expect_token(authenticator, NULL, 10 * MINUTE, "new");
    authenticator_free(authenticator);
}

struct rejection {
    struct authenticator *authenticator;
    struct credentials *credentials;
};

static gpointer report_rejection(gpointer data)
{
    const struct rejection *rejection = data;
    return authenticator_get(rejection->authenticator, rejection->credentials, MINUTE);
}

static void only_the_rejected_wait_and_they_share_one_run(void **state G_GNUC_UNUSED)
{
    struct authenticator *authenticator = from_slow_plugin();
    struct rejection rejection = {authenticator, authenticator_get(authenticator, NULL, 0)};
    GThread *callers[4];
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
        callers[i] = g_thread_new("caller", report_rejection, &rejection);
    await_runs(2);
    expect_token(authenticator, NULL, 2 * MINUTE, "old");
    g_remove("hold");
    for (size_t i = 0; i < G_N_ELEMENTS(callers); i++) {
        struct credentials *fresh = g_thread_join(callers[i]);
        assert_string_equal(fresh->token, "new");
        credentials_release(fresh);
    }
    assert_int_equal(count_runs(), 2);
    credentials_release(rejection.credentials);
    authenticator_free(authenticator);
}

static void a_plugin_that_hangs_does_not_hold_up_the_exit(void **state G_GNUC_UNUSED)
{
    struct authenticator *authenticator = from_slow_plugin();
    expect_token(authenticator, NULL, 5 * MINUTE, "old");
    await_runs(2);
    authenticator_free(authenticator);
}

static const struct bad_plugin {
    const char *name;
    const char *script;
    millis timeout;
    const char *error;
} bad_plugins[] = {
    {"a plugin that fails", PRINT("\"token\":\"SECRET\"") "; exit 3", MINUTE, "exited with code 3"},
    {"a plugin that prints no JSON", "echo SECRET", MINUTE, "printed no ExecCredential"},
    {"a plugin of another version", PRINT("\"token\":\"SECRET\"") "| sed s/v1/v2/", MINUTE,
     "of version " API_VERSION},
    {"a plugin that prints no credentials", PRINT(""), MINUTE, "neither a token nor"},
    {"a plugin with a bad expiry", PRINT("\"token\":\"SECRET\",\"expirationTimestamp\":\"soon\""),
     MINUTE, "expirationTimestamp"},
    {"a plugin that prints half a pair", PRINT("\"clientCertificateData\":\"SECRET\""), MINUTE,
     "must be given together"},
    {"a plugin that never stops printing", "exec yes SECRET", MINUTE, "printed more than"},
    {"a plugin that hangs", "exec tail -f /dev/null", 0, "did not finish in time"},
};

static void check_bad_plugin(void **state)
{
    const struct bad_plugin *plugin = *state;
    g_autoptr(GError) error = NULL;
    assert_null(from_plugin(plugin->script, plugin->timeout, &error));
    assert_contains(error->message, "exec plugin sh: ");
    assert_contains(error->message, plugin->error);
    assert_null(strstr(error->message, "SECRET"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rereads_a_file_after_fifty_seconds),
        cmocka_unit_test(rereads_a_file_once_for_many_rejections),
        cmocka_unit_test(keeps_the_old_token_while_the_file_is_bad),
        cmocka_unit_test(starts_without_the_file_only_if_a_token_is_given_too),
        cmocka_unit_test(reruns_a_plugin_when_its_token_expires),
        cmocka_unit_test(reruns_a_rejected_plugin_at_most_once_a_second),
        cmocka_unit_test(renews_ahead_of_expiry_while_callers_go_on),
        cmocka_unit_test(only_the_rejected_wait_and_they_share_one_run),
        cmocka_unit_test(a_plugin_that_hangs_does_not_hold_up_the_exit),
    };
    char *scratch = scratch_enter();
    int failures =
        cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(check_bad_plugin, bad_plugins);
    scratch_leave(scratch);
    return failures;
}

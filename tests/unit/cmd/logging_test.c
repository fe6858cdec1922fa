/* Log lines: their form, their escapes, and which levels reach standard error. */
#include "../../../cmd/muster/logging.h"
#include "support/test.h"

#include <sys/mman.h>
#include <unistd.h>

static const struct line {
    const char *name;
    GLogLevelFlags level;
    const char *message;
    const char *expected;
} lines[] = {
    {"a message is INFO", G_LOG_LEVEL_MESSAGE, "bound", "INFO bound"},
    {"a warning is WARN", G_LOG_LEVEL_WARNING, "slow", "WARN slow"},
    {"a fatal error is ERROR", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, "bug", "ERROR bug"},
    {"a newline starts no line", G_LOG_LEVEL_INFO, "a\r\nb", "INFO a\\u000d\\nb"},
    {"nor does Unicode's", G_LOG_LEVEL_INFO, "\xc2\x85\u2028", "INFO \\u0085\\u2028"},
    {"a terminal gets no commands", G_LOG_LEVEL_INFO, "\x1b[2J", "INFO \\u001b[2J"},
    {"letters pass, and bad bytes do not", G_LOG_LEVEL_INFO, "\u00e9\xff", "INFO \u00e9\ufffd"},
};

static void check_line(void **state)
{
    const struct line *row = *state;
    g_autofree char *line =
        logging_format(LOG_TEXT, 1700000000 * SECOND + 7, row->level, row->message);
    g_autofree char *expected = g_strdup_printf("2023-11-14T22:13:20.007Z %s\n", row->expected);
    assert_string_equal(line, expected);
}

static void json_is_one_object_on_one_line(void **state G_GNUC_UNUSED)
{
    g_autofree char *line = logging_format(LOG_JSON, 7, G_LOG_LEVEL_WARNING, "\"}\n\u2028\xff");
    assert_string_equal(line, "{\"ts\":\"1970-01-01T00:00:00.007Z\",\"level\":\"WARN\","
                              "\"msg\":\"\\\"}\\n\\u2028\\uFFFD\"}\n");
}

static void debug_is_written_only_when_asked_for(void **state G_GNUC_UNUSED)
{
    int original = dup(STDERR_FILENO);
    int capture = memfd_create("stderr", 0);
    dup2(capture, STDERR_FILENO);
    logging_start(LOGGING_DEBUG_VERBOSITY - 1, LOG_TEXT);
    g_debug("hidden");
    g_info("always");
    g_log_set_debug_enabled(true);
    g_debug("shown");
    dup2(original, STDERR_FILENO);

    char written[256] = "";
    assert_true(pread(capture, written, sizeof written - 1, 0) > 0);
    close(capture);
    close(original);
    assert_true(g_regex_match_simple("^\\S+Z INFO always\n\\S+Z DEBUG shown\n$", written, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(json_is_one_object_on_one_line),
                                       cmocka_unit_test(debug_is_written_only_when_asked_for)};
    return RUN_TABLE(check_line, lines) + cmocka_run_group_tests(tests, NULL, NULL);
}

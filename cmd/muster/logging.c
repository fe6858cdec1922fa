/* Writes each log record as exactly one line: `2026-01-02T15:04:05.678Z INFO message`. */
#include "logging.h"

#include <stdio.h>

#include "base/clock.h"

static const char *level_name(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        return "ERROR";
    if (level & G_LOG_LEVEL_WARNING)
        return "WARN";
    return level & G_LOG_LEVEL_DEBUG ? "DEBUG" : "INFO";
}

/* Messages quote what tenants wrote, which must not start a line or drive a terminal. */
static void append_escaped(GString *line, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    for (const char *cursor = valid; *cursor; cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);
        GUnicodeType type = g_unichar_type(character);
        if (character == '\n')
            g_string_append(line, "\\n");
        else if (type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
                 type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR)
            g_string_append_printf(line, "\\u%04x", character);
        else
            g_string_append_unichar(line, character);
    }
}

char *logging_format(millis now, GLogLevelFlags level, const char *message)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(now / SECOND);
    g_autofree char *stamp = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    GString *line = g_string_new(stamp);
    g_string_append_printf(line, ".%03dZ %s ", (int)(now % SECOND), level_name(level));
    append_escaped(line, message);
    g_string_append_c(line, '\n');
    return g_string_free(line, false);
}

static GLogWriterOutput write_record(GLogLevelFlags level, const GLogField *fields, gsize count,
                                     gpointer unused G_GNUC_UNUSED)
{
    if ((level & G_LOG_LEVEL_DEBUG) && !g_log_get_debug_enabled())
        return G_LOG_WRITER_HANDLED;
    for (gsize i = 0; i < count; i++) {
        if (!g_str_equal(fields[i].key, "MESSAGE") || fields[i].length >= 0)
            continue;
        g_autofree char *line = logging_format(wall_now(), level, fields[i].value);
        fputs(line, stderr); /* in one call, so that threads do not mix their lines */
    }
    return G_LOG_WRITER_HANDLED;
}

void logging_start(int verbosity)
{
    g_log_set_debug_enabled(verbosity >= LOGGING_DEBUG_VERBOSITY);
    g_log_set_writer_func(write_record, NULL, NULL);
}

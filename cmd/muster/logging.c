/* Writes each log record as exactly one line: `2026-01-02T15:04:05.678Z INFO message`, or those
 * three as the members "ts", "level" and "msg" of a JSON object. */
#include "logging.h"

#include <jansson.h>
#include <stdio.h>

#include "base/clock.h"

static const char *level_name(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | LOGGING_LEVEL_FAILURE))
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

static void append_json(GString *line, const char *stamp, const char *level, const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    json_auto_t *record = json_pack("{s:s, s:s, s:s}", "ts", stamp, "level", level, "msg", valid);
    g_autofree char *text = json_dumps(record, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_string_append(line, text);
}

char *logging_format(enum log_format format, millis now, GLogLevelFlags level, const char *message)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(now / SECOND);
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    g_autofree char *stamp = g_strdup_printf("%s.%03dZ", seconds, (int)(now % SECOND));
    GString *line = g_string_new(NULL);
    if (format == LOG_JSON) {
        append_json(line, stamp, level_name(level), message);
    } else {
        g_string_printf(line, "%s %s ", stamp, level_name(level));
        append_escaped(line, message);
    }
    g_string_append_c(line, '\n');
    return g_string_free(line, false);
}

static GLogWriterOutput write_record(GLogLevelFlags level, const GLogField *fields, gsize count,
                                     gpointer format)
{
    if ((level & G_LOG_LEVEL_DEBUG) && !g_log_get_debug_enabled())
        return G_LOG_WRITER_HANDLED;
    for (gsize i = 0; i < count; i++) {
        if (!g_str_equal(fields[i].key, "MESSAGE") || fields[i].length >= 0)
            continue;
        g_autofree char *line =
            logging_format(*(enum log_format *)format, wall_now(), level, fields[i].value);
        fputs(line, stderr); /* in one call, so that threads do not mix their lines */
    }
    return G_LOG_WRITER_HANDLED;
}

void logging_start(int verbosity, enum log_format format)
{
    static enum log_format chosen;
    chosen = format;
    g_log_set_debug_enabled(verbosity >= LOGGING_DEBUG_VERBOSITY);
    g_log_set_writer_func(write_record, &chosen, NULL);
}

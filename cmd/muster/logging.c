/* Writes each log record as exactly one line: `2026-01-02T15:04:05.678Z INFO message`, or those
 * three as the members "ts", "level" and "msg" of a JSON object. */
#include "logging.h"

#include <jansson.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/timestamp.h"

static const char *level_name(GLogLevelFlags level)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL | LOGGING_LEVEL_FAILURE))
        return "ERROR";
    if (level & G_LOG_LEVEL_WARNING)
        return "WARN";
    return level & G_LOG_LEVEL_DEBUG ? "DEBUG" : "INFO";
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
    g_autofree char *stamp = timestamp_format(now, 3);
    GString *line = g_string_new(NULL);
    if (format == LOG_JSON) {
        append_json(line, stamp, level_name(level), message);
    } else {
        g_autofree char *defused = text_defused(message);
        g_string_printf(line, "%s %s %s", stamp, level_name(level), defused);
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

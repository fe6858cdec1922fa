/* Sends GLib's log (g_debug, g_info, g_message, g_warning, ...) to standard error. */
#pragma once

#include "base/base.h"

/* The least --v at which g_debug() is written. Every other level always is. */
enum {
    LOGGING_DEBUG_VERBOSITY = 4
};

/* Why the program cannot start. GLib's own levels for errors stand for bugs, and may abort. */
#define LOGGING_LEVEL_FAILURE ((GLogLevelFlags)(1 << G_LOG_LEVEL_USER_SHIFT))

enum log_format {
    LOG_TEXT,
    LOG_JSON,
};

/* Call it once, before any thread starts. g_log_get_debug_enabled() then tells whether a costly
 * debug message is worth building. */
void logging_start(int verbosity, enum log_format format);

/* One record as one line, with its newline. The caller frees the result. */
char *logging_format(enum log_format format, millis now, GLogLevelFlags level, const char *message);

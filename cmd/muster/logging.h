/* Sends GLib's log (g_debug, g_info, g_message, g_warning, ...) to standard error. */
#pragma once

#include "base/base.h"

/* The least --v at which g_debug() is written. Every other level always is. */
enum {
    LOGGING_DEBUG_VERBOSITY = 4
};

/* Call it once, before any thread starts. g_log_get_debug_enabled() then tells whether a costly
 * debug message is worth building. */
void logging_start(int verbosity);

/* One record as one line, with its newline. The caller frees the result. */
char *logging_format(millis now, GLogLevelFlags level, const char *message);

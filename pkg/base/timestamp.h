/* Instants as RFC 3339 writes them, in UTC. */
#pragma once

#include "base/base.h"

/* The last second of the year 9999. */
#define LATEST_TIME (INT64_C(253402300799) * SECOND)

/* With 0 to 6 digits after the second. The caller frees the result. */
static inline char *timestamp_format(millis time, int digits)
{
    time = CLAMP(time, 0, LATEST_TIME);
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time / SECOND);
    g_autofree char *seconds = g_date_time_format(utc, "%Y-%m-%dT%H:%M:%S");
    g_autofree char *fraction = g_strdup_printf(".%03d000", (int)(time % SECOND));
    return g_strdup_printf("%s%.*sZ", seconds, digits > 0 ? digits + 1 : 0, fraction);
}

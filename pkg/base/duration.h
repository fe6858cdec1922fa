/* Durations as Go writes them, which is how Kubernetes users know them: 500ms, 1m30s, 2h. */
#pragma once

#include "base/base.h"

/* Rounds up to a whole millisecond. Refuses a negative duration, and one above 100 years, so that
 * adding the result to an instant cannot overflow. */
MUST_USE bool duration_parse(const char *text, millis *duration, GError **error);

/* The inverse. The caller frees the result. */
char *duration_format(millis duration);

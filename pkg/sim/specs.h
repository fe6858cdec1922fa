/* Reads the three kinds of file that Armada's simulator takes. An error names the file, line and
 * field, and a setting that has no effect is logged as a warning, once. */
#pragma once

#include "sim/scenario.h"

MUST_USE bool cluster_spec_read(struct scenario *scenario, const char *path, GError **error);

/* Either of these comes before the workload. The second gives the classes of Armada's tests. */
MUST_USE bool scheduling_spec_read(struct scenario *scenario, const char *path, GError **error);
void scheduling_spec_default(struct scenario *scenario);

MUST_USE bool workload_spec_read(struct scenario *scenario, const char *path, GError **error);

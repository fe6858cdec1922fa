/* One page of HTML that needs no script and loads nothing. */
#pragma once

#include "sim/digest.h"

/* The caller frees the result. */
char *report_html(const struct summary *summary, const struct digest *digest);

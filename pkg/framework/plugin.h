/* Policy: a plugin is a constant table of hooks. */
#pragma once

#include "framework/policy.h"

struct plugin {
    const char *name;
    const struct plugin_argument *arguments; /* ended by an empty entry; NULL for none */
};

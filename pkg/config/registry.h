/* The actions and plugins that a configuration may name. */
#pragma once

#include "framework/plugin.h"

/* Each list is ended by NULL. */
struct registry {
    const struct action *const *actions;
    const struct plugin *const *plugins;
    const char *default_configuration; /* YAML tiers: what runs when no file is given */
};

extern const struct registry builtin_registry;

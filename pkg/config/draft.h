/* A policy that is being read: what both configuration forms build. Private to this package. */
#pragma once

#include "config/registry.h"

struct draft {
    const struct registry *registry;
    struct policy policy;
};

/* The switches as the YAML form spells them after `enable` or `disable`. */
extern const char *const switch_names[SWITCH_COUNT];

/* Splits at commas, trims, and drops empty names. The caller frees the result. */
GStrv split_names(const char *list);

/* Errors list the names that the registry knows. The caller adds the place. */
MUST_USE bool draft_add_actions(struct draft *draft, const char *list, GError **error);

/* The new choice has every switch on and default arguments. It belongs to `draft`. */
struct plugin_choice *draft_add_plugin(struct draft *draft, const char *name, GError **error);

/* NULL unless the plugin has been added. */
struct plugin_choice *draft_find_plugin(struct draft *draft, const char *name);

/* For a switch that the user has set, as `key`. Warns if it is off and that changes nothing. */
void draft_check_switch(const struct plugin_choice *choice, enum hook_switch hook, const char *key);

size_t plugin_argument_count(const struct plugin *plugin);

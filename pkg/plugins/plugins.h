/* The built-in plugins. config/registry.c lists those that a configuration may name. */
#pragma once

#include "framework/plugin.h"

extern const struct plugin binpack_plugin;
extern const struct plugin conformance_plugin;
extern const struct plugin drf_plugin;
extern const struct plugin gang_plugin;
extern const struct plugin nodeorder_plugin;
extern const struct plugin predicates_plugin;
extern const struct plugin priority_plugin;
extern const struct plugin proportion_plugin;

/* Parts of predicates. */
extern const struct plugin layout_plugin;
extern const struct plugin volumes_plugin;
extern const struct plugin pod_affinity_plugin;
extern const struct plugin spread_plugin;

/* Parts of nodeorder. */
extern const struct plugin pod_preference_plugin;
extern const struct plugin soft_spread_plugin;

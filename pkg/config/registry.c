/* Every action and plugin that a configuration may name, and what runs without one. */
#include "config/registry.h"

#include "plugins/plugins.h"
#include "scheduler/cycle/cycle.h"

static const struct action *const actions[] = {
    &enqueue_action,
    &allocate_action,
    &reclaim_action,
    &preempt_action,
    &reserve_action,
    &best_effort_action,
    NULL,
};

#define ADDRESS_OF(name) &name##_plugin,
static const struct plugin *const plugins[] = {BUILTIN_PLUGINS(ADDRESS_OF) NULL};

const struct registry builtin_registry = {
    .actions = actions,
    .plugins = plugins,
    .default_configuration =
        "actions: enqueue, allocate, reclaim, preempt, reserve, backfill\n"
        "tiers:\n"
        "- plugins:\n"
        "  - name: priority\n"
        "  - name: gang\n"
        "  - name: conformance\n"
        "- plugins:\n"
        "  - name: drf\n"
        "    enablePreemptable: false\n"
        "  - name: predicates\n"
        "  - name: proportion\n"
        "  - name: nodeorder\n"
        "    arguments:\n"
        "      nodeaffinity.weight: 30\n"
        "      podaffinity.weight: 30\n"
        "      tainttoleration.weight: 30\n"
        "      podtopologyspread.weight: 30\n"
        "  - name: binpack\n"
        "    arguments: {binpack.weight: 20, binpack.cpu: 0, binpack.memory: 0}\n",
};

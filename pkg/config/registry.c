/* Every action and plugin that a configuration may name, and what runs without one. */
#include "config/registry.h"

#include "actions/actions.h"
#include "plugins/plugins.h"

static const struct action *const actions[] = {
    &enqueue_action, &allocate_action, &reclaim_action, &preempt_action, &backfill_action, NULL,
};

static const struct plugin *const plugins[] = {
    &conformance_plugin, &drf_plugin,        &gang_plugin, &predicates_plugin,
    &priority_plugin,    &proportion_plugin, NULL,
};

const struct registry builtin_registry = {
    .actions = actions,
    .plugins = plugins,
    .default_configuration = "actions: enqueue, allocate, reclaim, preempt, backfill\n"
                             "tiers:\n"
                             "- plugins:\n"
                             "  - name: priority\n"
                             "  - name: gang\n"
                             "  - name: conformance\n"
                             "- plugins:\n"
                             "  - name: drf\n"
                             "    enablePreemptable: false\n"
                             "  - name: predicates\n"
                             "  - name: proportion\n",
};

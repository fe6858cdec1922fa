/* The plugin that the contributor's page adds. */
#include "config/config.h"
#include "plugins/plugins.h"
#include "support/scenario.h"

#include "shortest_first.c" /* NOLINT(bugprone-suspicious-include): it is in no package */

SCENARIO(the_page_shows_the_plugin_as_it_is_built_here)
{
    (void)cluster;
    g_autofree char *page = NULL;
    g_autofree char *source = NULL;
    assert_true(g_file_get_contents("docs/contributing.md", &page, NULL, NULL));
    assert_true(g_file_get_contents("tests/unit/plugins/shortest_first.c", &source, NULL, NULL));
    assert_non_null(strstr(page, source));
}

SCENARIO(the_shortest_job_goes_first)
{
    static const struct plugin *const plugins[] = {&shortest_first_plugin, &gang_plugin,
                                                   &predicates_plugin, NULL};
    const struct registry registry = {.actions = builtin_registry.actions,
                                      .plugins = plugins,
                                      .default_configuration =
                                          "{actions: allocate, tiers: [plugins: "
                                          "[name: shortest-first, name: gang, name: predicates]]}"};
    config_load_default(&registry, &cluster->policy);
    ADD_NODE(cluster, "n", "cpu=1");
    ADD_POD(cluster, "unknown", "cpu=1", .age = 2 * MINUTE);
    ADD_POD(cluster, "long", "cpu=1", .age = MINUTE, .spec.max_runtime = 60 * MINUTE);
    ADD_POD(cluster, "short", "cpu=1", .spec.max_runtime = MINUTE);
    settle(cluster);
    assert_bound(cluster, "short", 1);
}

int main(void)
{
    return run_scenarios();
}

/* Selectors, tolerations and the node table. */
#include "state/node_table.h"
#include "support/notation.h"
#include "support/test.h"

static const struct selector_case {
    const char *name;
    const char *selector;
    const char *labels;
    bool matches;
} selectors[] = {
    {"no selector matches nothing", NULL, "a=1", false},
    {"an empty selector matches everything", "", NULL, true},
    {"In, with one of the values", "zone=a,b", "zone=b", true},
    {"In, with another value", "zone=a,b", "zone=c", false},
    {"In, without the label", "zone=a", NULL, false},
    {"NotIn, with one of the values", "zone!=a,b", "zone=b", false},
    {"NotIn, without the label", "zone!=a", NULL, true},
    {"Exists, with an empty value", "gpu", "gpu=", true},
    {"DoesNotExist", "!gpu", "gpu=1", false},
    {"Gt compares numbers, not texts", "cores>9", "cores=10", true},
    {"Gt is strict", "cores>9", "cores=9", false},
    {"Lt, with a value that is no number", "cores<9", "cores=few", false},
    {"Lt, without the label", "cores<9", NULL, false},
    {"every requirement must hold", "zone=a gpu", "zone=a", false},
};

static void check_selector(void **state)
{
    const struct selector_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    assert_int_equal(selector_matches(selector_from(&arena, row->selector),
                                      labels_from(&arena, row->labels), NULL),
                     row->matches);
}

static const struct taint_case {
    const char *name;
    const char *taints;
    const char *tolerations;
    bool tolerated;
} taints[] = {
    {"NoSchedule repels", "spot", NULL, false},
    {"NoExecute repels", "spot:NoExecute", NULL, false},
    {"PreferNoSchedule does not", "spot:PreferNoSchedule", NULL, true},
    {"Exists takes any value and effect", "team=a:NoExecute", "team", true},
    {"Equal needs the value", "team=a", "team=b", false},
    {"a named effect must be the taint's", "team=a:NoExecute", "team=a:NoSchedule", false},
    {"every taint needs a toleration", "team=a spot", "team=a", false},
    {"each may have its own", "team=a spot", "spot team=a:NoSchedule", true},
};

static void check_taints(void **state)
{
    const struct taint_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    const struct node node = {.taints = taints_from(&arena, row->taints)};
    const struct node_rules rules = {.tolerations = tolerations_from(&arena, row->tolerations)};
    assert_int_equal(node_rules_tolerate_node(&rules, &node), row->tolerated);
}

static void the_selector_and_one_required_term_must_hold(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct node_term terms[] = {{.selector = selector_from(&arena, "zone=a")},
                                      {.selector = selector_from(&arena, "zone=b")}};
    const struct node_rules rules = {.node_selector = selector_from(&arena, "gpu"),
                                     .required = KEEP(&arena, SHARE_LIST(terms, 2))};
    struct node node = {.labels = labels_from(&arena, "gpu=1 zone=b")};
    assert_true(node_rules_select(&rules, &node));
    node.labels = labels_from(&arena, "gpu=1 zone=c");
    assert_false(node_rules_select(&rules, &node));
    node.labels = labels_from(&arena, "zone=a");
    assert_false(node_rules_select(&rules, &node));
}

static const struct node *node_new(struct arena *arena, const char *name, const char *offers,
                                   const char *node_taints)
{
    const struct node node = {.name = atom_from(arena, name),
                              .taints = taints_from(arena, node_taints),
                              .allocatable = resources_from(arena, offers)};
    return KEEP(arena, INTERN(&node));
}

static void a_table_numbers_nodes_and_resources_by_name(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct node *nodes[] = {
        node_new(&arena, "c", "gpu=9223372036854775807", "spot"),
        node_new(&arena, "a", "cpu=2", NULL),
        node_new(&arena, "b", "cpu=4 gpu=1", "node.kubernetes.io/unreachable:NoExecute"),
    };
    SHARED_AUTO const struct node_table *table = node_table_new(nodes, 3);
    const int64_t capacity[] = {2000, 4000, 0, 0, 1, COLUMN_LIMIT};
    assert_int_equal(node_table_cell_count(table), G_N_ELEMENTS(capacity));
    assert_memory_equal(table->capacity, capacity, sizeof capacity);
    assert_int_equal(node_table_find(table, atom_from(&arena, "c")), 2);
    assert_int_equal(node_table_find(table, atom_from(&arena, "d")), NOWHERE);
    assert_int_equal(node_table_column(table, "gpu"), 1);
    assert_int_equal(node_table_column(table, "memory"), NOWHERE);
    assert_false(table->rows[1].in_service);
    assert_true(table->rows[2].in_service);
}

static void a_table_may_be_empty(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("a");
    SHARED_AUTO const struct node_table *table = node_table_new(NULL, 0);
    assert_int_equal(node_table_cell_count(table), 0);
    assert_int_equal(node_table_find(table, name), NOWHERE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_selector_and_one_required_term_must_hold),
        cmocka_unit_test(a_table_numbers_nodes_and_resources_by_name),
        cmocka_unit_test(a_table_may_be_empty),
    };
    return RUN_TABLE(check_selector, selectors) + RUN_TABLE(check_taints, taints) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

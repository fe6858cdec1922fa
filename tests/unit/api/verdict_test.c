/* When two verdicts count as the same news. */
#include "status/condition.h"
#include "support/test.h"

static const struct agreement_case {
    const char *name;
    const char *first;
    const char *second;
    bool agree;
} agreements[] = {
    {"other numbers", "3 of 8 fit", "12 of 8 fit", true},
    {"other units", "needs 500m more, has 2Gi", "needs 2 more, has 1536Mi", true},
    {"other words", "3 Insufficient cpu", "3 Insufficient memory", false},
    {"a number in a quoted name", "budget \"db-1\" allows 0", "budget \"db-2\" allows 0", false},
    {"a digit within a word", "no a100 is free", "no a10 is free", false},
    {"a number in a resource's name", "lacks mig-1g.5gb", "lacks mig-2g.10gb", false},
    {"an amount after its name", "has cpu=2 (0/3 nodes)", "has cpu=16 (0/4 nodes)", true},
};

static void check_agreement(void **state)
{
    const struct agreement_case *row = *state;
    SHARED_AUTO const struct verdict *first = verdict_new(REASON_UNSCHEDULABLE, "%s", row->first);
    SHARED_AUTO const struct verdict *second = verdict_new(REASON_UNSCHEDULABLE, "%s", row->second);
    assert_int_equal(verdicts_agree(first, second), row->agree);
}

static void another_reason_is_news(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO const struct verdict *first = verdict_new(REASON_UNSCHEDULABLE, "waits");
    SHARED_AUTO const struct verdict *second = verdict_new(REASON_QUEUE_LIMIT, "waits");
    assert_false(verdicts_agree(first, second));
    assert_false(verdicts_agree(first, NULL));
    assert_true(verdicts_agree(NULL, NULL));
}

static void a_long_message_is_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autofree char *padding = g_strnfill(999, 'x');
    SHARED_AUTO const struct verdict *verdict = verdict_new(REASON_INVALID_SPEC, "%sé.", padding);
    assert_string_equal(verdict->message, padding);
}

static void reasons_are_read_back_by_name(void **state G_GNUC_UNUSED)
{
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        assert_int_equal(reason_named(reason_name(reason)), reason);
    assert_int_equal(reason_named("SchedulingGated"), REASON_COUNT);
    assert_int_equal(reason_named(NULL), REASON_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_reason_is_news),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(reasons_are_read_back_by_name),
    };
    return RUN_TABLE(check_agreement, agreements) + cmocka_run_group_tests(tests, NULL, NULL);
}

/* How reasons are worded, and when two count as the same news. */
#include "base/arena.h"
#include "status/message.h"
#include "status/sentences.h"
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
    SHARED_AUTO const struct condition *first = condition_new(CONDITION_UNSCHEDULABLE, row->first);
    SHARED_AUTO const struct condition *second =
        condition_new(CONDITION_UNSCHEDULABLE, row->second);
    assert_int_equal(conditions_agree(first, second), row->agree);
}

static void another_reason_is_news(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO const struct condition *first = condition_new(CONDITION_UNSCHEDULABLE, "waits");
    SHARED_AUTO const struct condition *second = condition_new(CONDITION_QUEUE_LIMIT, "waits");
    assert_false(conditions_agree(first, second));
    assert_false(conditions_agree(first, NULL));
    assert_true(conditions_agree(NULL, NULL));
}

static void a_long_message_is_cut_between_characters(void **state G_GNUC_UNUSED)
{
    g_autofree char *padding = g_strnfill(999, 'x');
    SHARED_AUTO const struct reason *reason = reason_printf(REASON_INVALID_SPEC, "%sé.", padding);
    SHARED_AUTO const struct condition *condition = reason_condition(reason);
    assert_string_equal(condition->message, padding);
}

static void reasons_are_read_back_by_name(void **state G_GNUC_UNUSED)
{
    for (enum condition_reason reason = 0; reason < CONDITION_COUNT; reason++)
        assert_int_equal(condition_reason_named(condition_reason_name(reason)), reason);
    assert_int_equal(condition_reason_named("SchedulingGated"), CONDITION_COUNT);
    assert_int_equal(condition_reason_named(NULL), CONDITION_COUNT);
}

static void every_code_has_a_sentence_whose_arguments_exist(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRegex) stray = g_regex_new(
        "\\{(?!(namespace|job|queue|resource|name|text|refusals|cause|have|want|limit|duration)})",
        0, 0, NULL);
    for (enum reason_code code = REASON_NONE + 1; code < REASON_CODE_COUNT; code++) {
        assert_non_null(sentences[code].text);
        assert_false(g_regex_match(stray, sentences[code].text, 0, NULL));
    }
}

static const struct reason *lacking(struct arena *arena, const char *resource, int64_t nodes)
{
    const struct node_refusals refusals = {.resource = KEEP(arena, atom_new(resource)),
                                           .count = nodes};
    return KEEP(arena, REASON(REASON_NO_NODE_FITS, .have = nodes,
                              .refusals = KEEP(arena, INTERN(&refusals))));
}

static void reasons_agree_but_for_numbers_and_details(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    struct reason detailed = *lacking(&arena, "cpu", 12);
    detailed.detail = KEEP(&arena, REASON(REASON_NEVER_PREEMPTS));
    assert_true(reasons_agree(lacking(&arena, "cpu", 3), &detailed));
    assert_false(reasons_agree(lacking(&arena, "memory", 12), &detailed));

    SHARED_AUTO const struct reason *noted =
        reason_with_note(&detailed, REASON(REASON_HAS_RESERVED_NODES, .have = 2));
    assert_false(reasons_agree(noted, &detailed));
    assert_string_equal(
        KEEP(&arena, reason_message(noted)),
        "0/12 nodes are available: 12 Insufficient cpu; room is reserved for it on 2 "
        "node(s); nothing is reclaimed: the job has preemptionPolicy: Never");
}

static void braces_in_a_name_stay_text(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("{cause}%s");
    SHARED_AUTO const struct reason *reason = REASON(REASON_QUEUE_NOT_FOUND, .queue = name);
    SHARED_AUTO atom message = reason_message(reason);
    assert_string_equal(message, "queue \"{cause}%s\" does not exist");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_has_a_sentence_whose_arguments_exist),
        cmocka_unit_test(reasons_agree_but_for_numbers_and_details),
        cmocka_unit_test(braces_in_a_name_stay_text),
        cmocka_unit_test(another_reason_is_news),
        cmocka_unit_test(a_long_message_is_cut_between_characters),
        cmocka_unit_test(reasons_are_read_back_by_name),
    };
    return RUN_TABLE(check_agreement, agreements) + cmocka_run_group_tests(tests, NULL, NULL);
}

/* Arithmetic on lists of resources, and how they are written. */
#include "api/resources.h"
#include "support/notation.h"
#include "support/test.h"

static const struct sum_case {
    const char *name;
    const char *start;
    int times;
    const char *term;
    const char *sum;
} sums[] = {
    {"nothing plus something", NULL, 1, "cpu=1", "cpu=1"},
    {"something plus nothing", "cpu=1", 1, NULL, "cpu=1"},
    {"names merge in order", "cpu=1 pods=1", 1, "memory=1Gi a=2", "a=2 cpu=1 memory=1Gi pods=1"},
    {"a multiple", "cpu=500m", 3, "cpu=1 gpu=2", "cpu=3500m gpu=6"},
    {"a zero is dropped", "cpu=2 gpu=1", -1, "cpu=1 gpu=1", "cpu=1"},
    {"nothing may be left", "cpu=2", -1, "cpu=2", ""},
    {"a difference may be negative", NULL, -1, "cpu=2", "cpu=-2"},
    {"bytes take the largest exact unit", "memory=1Gi hugepages-2Mi=4Mi ephemeral-storage=1000", 1,
     "memory=1Mi", "ephemeral-storage=1000 hugepages-2Mi=4Mi memory=1025Mi"},
    {"devices take no unit", "gpu=1023", 1, "gpu=1", "gpu=1024"},
};

static void check_sum(void **state)
{
    const struct sum_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    SHARED_AUTO const struct amount *sum = REF(resources_from(&arena, row->start));
    resources_add(&sum, resources_from(&arena, row->term), row->times);
    assert_string_equal(resources_text(&arena, sum), row->sum);
}

static const struct cover_case {
    const char *name;
    const char *have;
    const char *want;
    bool covers;
} covers[] = {
    {"nothing covers nothing", NULL, NULL, true},
    {"equal amounts", "cpu=1 memory=1G", "cpu=1 memory=1G", true},
    {"more kinds than are wanted", "cpu=1 memory=1G", "cpu=1", true},
    {"one larger dimension", "cpu=4 memory=1G", "cpu=1 memory=2G", false},
    {"a kind that is absent", "cpu=4", "gpu=1", false},
    {"no amount is too small to count", NULL, "cpu=4m memory=4000", false},
};

static void check_cover(void **state)
{
    const struct cover_case *row = *state;
    ARENA_AUTO struct arena arena = {0};
    assert_int_equal(
        resources_cover(resources_from(&arena, row->have), resources_from(&arena, row->want)),
        row->covers);
}

static void sums_beyond_64_bits_come_back_exactly(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const struct amount *huge = resources_from(&arena, "gpu=9223372036854775807");
    SHARED_AUTO const struct amount *sum = REF(resources_from(&arena, "gpu=1"));
    resources_add(&sum, huge, 1000);
    assert_true(resources_cover(sum, huge));
    assert_false(resources_cover(huge, sum));
    resources_add(&sum, huge, -1000);
    assert_string_equal(resources_text(&arena, sum), "gpu=1");
}

static void the_order_of_writing_does_not_matter(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    assert_ptr_equal(resources_from(&arena, "memory=1Gi cpu=1"),
                     resources_from(&arena, "cpu=1000m memory=1024Mi"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_beyond_64_bits_come_back_exactly),
        cmocka_unit_test(the_order_of_writing_does_not_matter),
    };
    return RUN_TABLE(check_sum, sums) + RUN_TABLE(check_cover, covers) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

/* A packager may build with G_DISABLE_ASSERT, which drops the conditions of ASSERT() unevaluated.
 */
#define G_DISABLE_ASSERT
#pragma GCC diagnostic ignored "-Wunused-variable"
#include "base/arena.c" /* NOLINT(bugprone-suspicious-include) */

#include "support/test.h"

static void an_arena_allocates_without_its_assertions(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    const char *first = ARENA_NEW(&arena, char, 64);
    const char *second = ARENA_NEW(&arena, char, 64);
    assert_int_equal(first - second, 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_arena_allocates_without_its_assertions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Arenas and their vectors. */
#include "base/arena.h"
#include "support/test.h"

static void allocations_are_zeroed_aligned_and_apart(void **state G_GNUC_UNUSED)
{
    static const size_t sizes[] = {1, 0, 17, 959, 3, 200000, 8, 65536, 5};
    ARENA_AUTO struct arena arena = {0};
    unsigned char *blocks[G_N_ELEMENTS(sizes)];
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        blocks[i] = ARENA_NEW(&arena, unsigned char, sizes[i]);
        assert_non_null(blocks[i]);
        assert_int_equal((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
        for (size_t at = 0; at < sizes[i]; at++)
            assert_int_equal(blocks[i][at], 0);
        memset(blocks[i], (int)i + 1, sizes[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        for (size_t at = 0; at < sizes[i]; at++)
            assert_int_equal(blocks[i][at], i + 1);
}

static void a_vector_keeps_its_items_as_it_grows(void **state G_GNUC_UNUSED)
{
    ARENA_AUTO struct arena arena = {0};
    VECTOR(size_t) counts = {0};
    FOR_EACH_IN_VECTOR (count, counts)
        fail();
    for (size_t i = 0; i < 1000; i++)
        PUSH(&arena, counts, counts.count);
    size_t expected = 0;
    FOR_EACH_IN_VECTOR (count, counts)
        assert_int_equal(*count, expected++);
    assert_int_equal(expected, 1000);
}

static void clearing_gives_up_references_and_allows_reuse(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("kept");
    struct arena arena = {0};
    for (int round = 0; round < 2; round++) {
        assert_ptr_equal(KEEP(&arena, REF(name)), name);
        assert_null(KEEP(&arena, atom_new(NULL)));
        assert_int_equal((*ARENA_NEW(&arena, int, 1))++, 0);
        assert_false(shared_is_unique(name));
        arena_clear(&arena);
        assert_true(shared_is_unique(name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(a_vector_keeps_its_items_as_it_grows),
        cmocka_unit_test(clearing_gives_up_references_and_allows_reuse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Persistent sets, against plain arrays. */
#include "base/set.h"
#include "support/seeds.h"
#include "support/test.h"

struct item {
    PLAIN_DATA;
    int key;
    int value;
};

static int item_compare(const struct item *a, const struct item *b)
{
    return COMPARE(a->key, b->key);
}

DEFINE_SET(item_set, struct item, item_compare);

static void put(struct item_set *set, int key, int value)
{
    SHARED_AUTO const struct item *item = SHARE(&(struct item){.key = key, .value = value});
    item_set_put(set, item);
}

static size_t height_of(struct item_set set)
{
    struct set_cursor cursor;
    set_next(set_start(&cursor, set.root));
    return cursor.depth;
}

/* Every leaf is at one depth, and every node below the root has from 4 to 16 entries. */
static void check_balance(struct item_set set)
{
    struct set_cursor cursor;
    for (set_start(&cursor, set.root); set_next(&cursor);) {
        assert_int_equal(cursor.depth, height_of(set));
        for (size_t depth = 0; depth < cursor.depth; depth++)
            assert_in_range(list_length(cursor.path[depth].node), depth > 0 ? 4 : 1, 16);
    }
}

enum {
    KEYS = 400,
    VERSIONS = 4
};

/* A set, and the value of each key in it, with 0 for none. */
struct version {
    struct item_set set;
    int values[KEYS];
};

static int first_key_from(const struct version *version, int key)
{
    while (key < KEYS && !version->values[key])
        key++;
    return key;
}

static int key_of(const struct item *item)
{
    return item ? item->key : KEYS;
}

static void check_version(const struct version *version)
{
    int expected = first_key_from(version, 0);
    uint32_t count = 0;
    assert_int_equal(key_of(SET_FIRST(version->set)), expected);
    FOR_EACH_IN_SET (item, version->set) {
        assert_int_equal(item->key, expected);
        expected = first_key_from(version, expected + 1);
        count++;
    }
    assert_int_equal(expected, KEYS);
    assert_int_equal(SET_SIZE(version->set), count);
    check_balance(version->set);

    for (int key = 0; key < KEYS; key++) {
        const struct item probe = {.key = key};
        const struct item *found = item_set_find(version->set, &probe);
        assert_int_equal(found ? found->value : 0, version->values[key]);
        assert_int_equal(key_of(item_set_seek(version->set, &probe, false)),
                         first_key_from(version, key));
        assert_int_equal(key_of(item_set_seek(version->set, &probe, true)),
                         first_key_from(version, key + 1));
    }
}

static void check_late_starts(const struct version *version)
{
    struct set_cursor cursor;
    uint32_t skipped = 0;
    FOR_EACH_IN_SET (item, version->set) {
        set_start_at(&cursor, version->set.root, skipped++);
        assert_ptr_equal(set_next(&cursor), item);
        assert_ptr_equal(set_next(&cursor), item_set_seek(version->set, item, true));
    }
    assert_null(set_next(set_start_at(&cursor, version->set.root, skipped)));
}

static void edit_at_random(GRand *dice, struct version *versions, int value, int removals_in_20)
{
    struct version *version = &versions[g_rand_int_range(dice, 0, VERSIONS)];
    int key = g_rand_int_range(dice, 0, KEYS);
    int choice = g_rand_int_range(dice, 0, 20);
    if (choice == 0) {
        struct version other = versions[g_rand_int_range(dice, 0, VERSIONS)];
        ASSIGN(version->set.root, other.set.root);
        *version = other;
    } else if (choice <= removals_in_20) {
        item_set_remove(&version->set, &(struct item){.key = key});
        version->values[key] = 0;
    } else {
        put(&version->set, key, value);
        version->values[key] = value;
    }
}

static void edits_change_one_version_and_no_other(void **state G_GNUC_UNUSED)
{
    struct seeds seeds = seeds_chosen(3);
    for (uint32_t seed = seeds.first; seed < seeds.end; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct version versions[VERSIONS] = {0};
        for (int edit = 1; edit <= 300; edit++) {
            /* The sets grow to three levels, and then shrink to nearly nothing. */
            for (int repeat = 0; repeat < 30; repeat++)
                edit_at_random(dice, versions, edit, edit <= 150 ? 3 : 19);
            for (size_t i = 0; i < VERSIONS; i++)
                check_version(&versions[i]);
            check_late_starts(&versions[0]);
        }
        for (size_t i = 0; i < VERSIONS; i++)
            SET_CLEAR(versions[i].set);
    }
}

static void sorted_input_stays_shallow(void **state G_GNUC_UNUSED)
{
    struct item_set set = {0};
    for (int key = 0; key < 1 << 14; key++)
        put(&set, key, 1);
    assert_in_range(height_of(set), 4, 5);
    for (int key = 0; key < (1 << 14) - 100; key++)
        item_set_remove(&set, &(struct item){.key = key});
    assert_in_range(height_of(set), 2, 3);
    SET_CLEAR(set);
}

static size_t count_unshared(struct item_set set, struct item_set other)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    struct set_cursor cursor;
    for (set_start(&cursor, set.root); set_next(&cursor);)
        for (size_t depth = 0; depth < cursor.depth; depth++)
            g_hash_table_add(nodes, (gpointer)cursor.path[depth].node);
    for (set_start(&cursor, other.root); set_next(&cursor);)
        for (size_t depth = 0; depth < cursor.depth; depth++)
            g_hash_table_remove(nodes, cursor.path[depth].node);
    return g_hash_table_size(nodes);
}

static void an_edit_copies_only_its_path(void **state G_GNUC_UNUSED)
{
    struct item_set set = {0};
    for (int key = 0; key < 1000; key++)
        put(&set, key, 1);
    const struct set_node *root = set.root;
    put(&set, 0, 2);
    assert_ptr_equal(set.root, root);

    struct item_set copy = {.root = REF(set.root)};
    put(&copy, 0, 3);
    assert_int_equal(count_unshared(copy, set), height_of(copy));
    SET_CLEAR(copy);
    SET_CLEAR(set);
}

static void an_item_is_edited_in_place_unless_another_version_has_it(void **state G_GNUC_UNUSED)
{
    const int sizes[] = {1, 3, 300};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        struct item_set set = {0};
        for (int key = 0; key < sizes[i]; key++)
            put(&set, key, 1);
        const struct item probe = {.key = sizes[i] / 2};
        const struct item *original = item_set_find(set, &probe);
        assert_ptr_equal(item_set_edit(&set, &probe), original);

        struct item_set earlier = {.root = REF(set.root)};
        item_set_edit(&set, &probe)->value = 2;
        assert_int_equal(item_set_find(set, &probe)->value, 2);
        assert_int_equal(item_set_find(earlier, &probe)->value, 1);

        assert_int_equal(item_set_edit(&set, &(struct item){.key = -1, .value = 3})->value, 3);
        assert_int_equal(SET_SIZE(set), SET_SIZE(earlier) + 1);
        SET_CLEAR(earlier);
        SET_CLEAR(set);
    }
}

static void an_item_may_be_its_own_probe(void **state G_GNUC_UNUSED)
{
    struct item_set set = {0};
    for (int key = 0; key < 20; key++)
        put(&set, key, 1);
    for (uint32_t size = 20; size > 0; size--) {
        assert_int_equal(SET_SIZE(set), size);
        item_set_remove(&set, SET_FIRST(set));
    }
    assert_null(set.root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_change_one_version_and_no_other),
        cmocka_unit_test(sorted_input_stays_shallow),
        cmocka_unit_test(an_edit_copies_only_its_path),
        cmocka_unit_test(an_item_is_edited_in_place_unless_another_version_has_it),
        cmocka_unit_test(an_item_may_be_its_own_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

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

/* Checks sizes and balance on the way. */
static uint32_t height_of(const struct set_node *node)
{
    if (!node)
        return 0;
    uint32_t left = node->child[0] ? node->child[0]->size + 1 : 1;
    uint32_t right = node->child[1] ? node->child[1]->size + 1 : 1;
    assert_int_equal(node->size + 1, left + right);
    assert_true(left <= 3 * right && right <= 3 * left);
    uint32_t heights[] = {height_of(node->child[0]), height_of(node->child[1])};
    return 1 + MAX(heights[0], heights[1]);
}

enum {
    KEYS = 64,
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
    height_of(version->set.root);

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

static void edit_at_random(GRand *dice, struct version *versions, int value)
{
    struct version *version = &versions[g_rand_int_range(dice, 0, VERSIONS)];
    int key = g_rand_int_range(dice, 0, KEYS);
    int choice = g_rand_int_range(dice, 0, 20);
    if (choice == 0) {
        struct version other = versions[g_rand_int_range(dice, 0, VERSIONS)];
        ASSIGN(version->set.root, other.set.root);
        *version = other;
    } else if (choice < 9) {
        item_set_remove(&version->set, &(struct item){.key = key});
        version->values[key] = 0;
    } else {
        put(&version->set, key, value);
        version->values[key] = value;
    }
}

static void edits_change_one_version_and_no_other(void **state G_GNUC_UNUSED)
{
    struct seeds seeds = seeds_chosen(10);
    for (uint32_t seed = seeds.first; seed < seeds.end; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        struct version versions[VERSIONS] = {0};
        for (int edit = 1; edit <= 500; edit++) {
            edit_at_random(dice, versions, edit);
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
    assert_in_range(height_of(set.root), 15, 30);
    for (int key = 0; key < (1 << 14) - 100; key++)
        item_set_remove(&set, &(struct item){.key = key});
    assert_in_range(height_of(set.root), 7, 14);
    SET_CLEAR(set);
}

static size_t count_unshared(const struct set_node *node)
{
    if (!node || !shared_is_unique(node))
        return 0;
    return 1 + count_unshared(node->child[0]) + count_unshared(node->child[1]);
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
    assert_in_range(count_unshared(copy.root), 1, height_of(copy.root));
    SET_CLEAR(copy);
    SET_CLEAR(set);
}

static void an_item_may_be_its_own_probe(void **state G_GNUC_UNUSED)
{
    struct item_set set = {0};
    for (int key = 0; key < 20; key++)
        put(&set, key, 1);
    for (uint32_t size = 20; size > 0; size--) {
        assert_int_equal(SET_SIZE(set), size);
        item_set_remove(&set, set.root->item);
    }
    assert_null(set.root);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_change_one_version_and_no_other),
        cmocka_unit_test(sorted_input_stays_shallow),
        cmocka_unit_test(an_edit_copies_only_its_path),
        cmocka_unit_test(an_item_may_be_its_own_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

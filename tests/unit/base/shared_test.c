/* Shared values and interning. AddressSanitizer judges the counts: too few references free a value
 * early, and too many leak it. */
#include "base/shared.h"
#include "support/test.h"

struct entry {
    atom name;
    const struct entry *children;
    PLAIN_DATA;
    int64_t number;
};

static void a_copy_holds_what_it_points_to(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("held");
    assert_true(shared_is_unique(name));
    const struct entry *entry = SHARE(&(struct entry){.name = name, .number = 7});
    assert_false(shared_is_unique(name));
    assert_int_equal(entry->number, 7);
    shared_unref(entry);
    assert_true(shared_is_unique(name));
}

static void editing_a_copy_leaves_the_original(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO struct entry *original = SHARE(&(struct entry){.number = 1});
    HAND_OVER(original->name, atom_new("before"));
    SHARED_AUTO struct entry *copy = SHARE(original);
    HAND_OVER(copy->name, atom_new("after"));
    assert_string_equal(original->name, "before");
    assert_true(shared_is_unique(original->name));
}

static void a_field_may_be_assigned_its_own_value(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("only");
    atom borrowed = name;
    ASSIGN(name, borrowed);
    assert_string_equal(name, "only");
    assert_true(shared_is_unique(name));
}

static void a_list_knows_its_length_and_holds_every_item(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom last = atom_new("last");
    const struct entry items[] = {{.number = 1}, {.number = 2}, {.name = last, .number = 4}};
    SHARED_AUTO const struct entry *list = SHARE_LIST(items, 3);
    int64_t sum = 0;
    FOR_EACH (item, list)
        sum += item->number;
    assert_int_equal(sum, 7);
    assert_int_equal(list_length(list), 3);
    assert_false(shared_is_unique(last));
}

static void the_empty_list_is_null(void **state G_GNUC_UNUSED)
{
    const struct entry items[] = {{.number = 1}};
    assert_null(SHARE_LIST(items, 0));
    assert_null(INTERN_LIST(items, 0));
    assert_null(atom_new(NULL));
    assert_int_equal(list_length(NULL), 0);
}

static void equal_values_are_interned_once(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom name = atom_new("a1");
    SHARED_AUTO atom printed = atom_printf("a%d", 1);
    SHARED_AUTO const struct entry *first = INTERN(&(struct entry){.name = name});
    SHARED_AUTO const struct entry *same = INTERN(&(struct entry){.name = printed});
    SHARED_AUTO const struct entry *other = INTERN(&(struct entry){.name = name, .number = 1});
    assert_ptr_equal(name, printed);
    assert_ptr_equal(first, same);
    assert_ptr_not_equal(first, other);
}

static void equal_bytes_of_another_layout_stay_apart(void **state G_GNUC_UNUSED)
{
    const atom nothing[3] = {0};
    SHARED_AUTO const atom *atoms = atom_list_new(nothing, 3);
    SHARED_AUTO const struct entry *entry = INTERN(&(struct entry){0});
    assert_int_equal(sizeof nothing, sizeof *entry);
    assert_int_equal(list_length(atoms), 3);
    assert_int_equal(list_length(entry), 1);
}

static void atoms_are_ordered_by_their_bytes(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO atom later = atom_new("b");
    SHARED_AUTO atom earlier = atom_new("a");
    SHARED_AUTO const atom *list = atom_list_new(&earlier, 1);
    assert_true(atom_compare(earlier, later) < 0);
    assert_true(atom_compare(NULL, earlier) < 0);
    assert_int_equal(atom_compare(later, later), 0);
    assert_true(atom_list_contains(list, earlier));
    assert_false(atom_list_contains(list, later));
}

/* Returns NULL if two references to one text ever differed. */
static gpointer churn(gpointer success)
{
    for (int i = 0; i < 20000; i++) {
        SHARED_AUTO atom first = atom_printf("%d", i % 3);
        SHARED_AUTO atom second = atom_new(first);
        if (first != second)
            return NULL;
    }
    return success;
}

static void threads_may_intern_and_release_the_same_values(void **state)
{
    GThread *threads[3];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("churn", churn, state);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_non_null(g_thread_join(threads[i]));
    SHARED_AUTO atom afterwards = atom_new("1");
    assert_true(shared_is_unique(afterwards));
}

BEGIN_INTERNED
struct section {
    atom name;
    PLAIN_DATA;
    int64_t number;
};
END_INTERNED

static void sealed_sections_are_one_if_equal_and_blank_if_zero(void **state G_GNUC_UNUSED)
{
    SHARED_AUTO const struct section *first = BLANK_SECTION;
    SHARED_AUTO const struct section *second = BLANK_SECTION;
    EDIT(first)->name = atom_new("same");
    EDIT(second)->name = atom_new("same");
    assert_ptr_not_equal(first, second);
    SEAL(first);
    SEAL(second);
    assert_ptr_equal(first, second);

    HAND_OVER(EDIT(second)->name, NULL);
    assert_string_equal(first->name, "same");
    SEAL(second);
    assert_ptr_equal(second, BLANK_SECTION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_holds_what_it_points_to),
        cmocka_unit_test(editing_a_copy_leaves_the_original),
        cmocka_unit_test(a_field_may_be_assigned_its_own_value),
        cmocka_unit_test(a_list_knows_its_length_and_holds_every_item),
        cmocka_unit_test(the_empty_list_is_null),
        cmocka_unit_test(equal_values_are_interned_once),
        cmocka_unit_test(equal_bytes_of_another_layout_stay_apart),
        cmocka_unit_test(atoms_are_ordered_by_their_bytes),
        cmocka_unit_test(sealed_sections_are_one_if_equal_and_blank_if_zero),
        cmocka_unit_test(threads_may_intern_and_release_the_same_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

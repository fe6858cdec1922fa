/* The YAML reader: the forms that it takes, its limits, and where its errors point. */
#include "base/yaml.h"
#include "support/test.h"

#include <glib/gstdio.h>

struct sample {
    const char *name;
    bool on;
    int64_t size;
    size_t item_count;
};

/* Reads `text` as a small schema would. The name is interned, to outlive the file. */
static bool read_sample(const char *text, size_t size, struct sample *sample, GError **error)
{
    static const char *const keys[] = {"name", "on", "size", "items", "extra", NULL};
    g_autoptr(yaml_file) file = yaml_file_parse("f", text, size, error);
    if (!file)
        return false;
    const struct yaml_value *root = yaml_root(file);
    const struct yaml_value *items = NULL;
    *sample = (struct sample){.name = "default", .size = 7};
    bool read = yaml_get_string(root, "name", &sample->name, error) &&
                yaml_get_bool(root, "on", &sample->on, error) &&
                yaml_get_integer(root, "size", 0, 99, &sample->size, error) &&
                yaml_get_sequence(root, "items", &items, error) &&
                yaml_check_keys(root, keys, error);
    sample->name = g_intern_string(sample->name);
    sample->item_count = yaml_count(items);
    return read;
}

static const struct accepted {
    const char *name;
    const char *text;
    struct sample sample;
} accepted[] = {
    {"each type is read", "name: a\non: yes\nsize: 15\nitems: [x, y]", {"a", true, 15, 2}},
    {"an empty file keeps the defaults", "# nothing\n", {"default", false, 7, 0}},
    {"null is absent", "name: null\non: ~\nsize:\nitems:", {"default", false, 7, 0}},
    {"a quoted null is a string", "name: 'null'", {"null", false, 7, 0}},
    {"JSON is YAML", "{\"name\":\"a\",\"on\":true,\"size\":1}", {"a", true, 1, 0}},
    {"a BOM and CRLF are no part of a value",
     "\xef\xbb\xbfname: a\r\nsize: 1\r\n",
     {"a", false, 1, 0}},
    {"an alias stands for its anchor", "extra: &x [1, 2, 3]\nitems: *x", {"default", false, 7, 3}},
    {"empty documents are skipped", "---\n---\nname: a\n---\n", {"a", false, 7, 0}},
};

static void check_accepted(void **state)
{
    const struct accepted *row = *state;
    struct sample sample = {0};
    assert_true(read_sample(row->text, strlen(row->text), &sample, NULL));
    assert_string_equal(sample.name, row->sample.name);
    assert_int_equal(sample.on, row->sample.on);
    assert_int_equal(sample.size, row->sample.size);
    assert_int_equal(sample.item_count, row->sample.item_count);
}

static const struct refused {
    const char *name;
    const char *text;
    const char *message;
} refused[] = {
    {"bad syntax names its line", "name: a\n\tsize: 1", "f:2: found a tab"},
    {"a tab is named", "items:\n\t- a", "indent with spaces, not tabs"},
    {"a no-break space is named", "name:\u00a0a\nsize: 1", "no-break spaces"},
    {"a bad encoding names its line", "on: 1\nname: caf\xe9 au lait",
     "f:2: invalid trailing UTF-8"},
    {"a duplicate key names both lines", "name: a\non: 1\nname: b",
     "f:3: duplicate key \"name\", first on line 1"},
    {"an unknown key lists the known", "name: a\nsise: 1",
     "f:2: unknown key \"sise\"; known keys: name, on"},
    {"a key is a string", "[a]: b", "f:1: a key must be a string"},
    {"a merge key is not ignored", "extra: &x {name: a}\n<<: *x", "f:2: merge keys"},
    {"a second document is not ignored", "name: a\n---\nname: b", "f:3: a second document"},
    {"a NUL does not cut a string short", "name: \"a\\0b\"", "f:1: a string holds a NUL"},
    {"an alias cannot form a cycle", "items: &x [*x]", "f:1: alias *x follows no value"},
    {"a list is no mapping", "- a", "f:1: expected a mapping"},
    {"a list is no string", "name: [a]", "f:1: name must be a single value, not a list"},
    {"a string is no list", "items: a", "f:1: items must be a list, not a single value"},
    {"a boolean is one of few words", "on: maybe", "f:1: on must be true or false, not \"maybe\""},
    {"an integer stays in its range", "size: 100", "f:1: size must be a whole number from 0 to 99"},
    {"an integer has no fraction", "size: 1.5", "not \"1.5\""},
};

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    struct sample sample = {0};
    assert_false(read_sample(text, strlen(text), &sample, &error));
    assert_contains(error->message, message);
}

static void check_refused(void **state)
{
    const struct refused *row = *state;
    assert_refused(row->text, row->message);
}

static void size_and_nesting_are_limited(void **state G_GNUC_UNUSED)
{
    g_autofree char *large = g_strnfill(YAML_MAX_BYTES + 1, '#');
    assert_refused(large, "f: larger than 4 MiB");
    g_autofree char *deep = g_strnfill(YAML_MAX_BYTES, '[');
    assert_refused(deep, "f:1: nested more than 32 deep");
}

static void aliases_cannot_multiply_a_file(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new("- &a0 x\n");
    for (int i = 0; i < 64; i++)
        g_string_append_printf(text, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_refused(text->str, "more than 200000 values");
}

static void anchors_are_limited(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i <= YAML_MAX_ANCHORS; i++)
        g_string_append_printf(text, "- &a%d x\n", i);
    assert_refused(text->str, "f:1001: more than 1000 anchors");
}

static void a_file_is_read_or_its_cause_is_named(void **state G_GNUC_UNUSED)
{
    static const char utf16[] = "\xff\xfek\0:\0 \0v\0";
    g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(directory, "f.yaml", NULL);
    g_autoptr(GError) missing = NULL;
    g_autoptr(GError) unreadable = NULL;
    assert_null(yaml_file_read(path, &missing));
    assert_contains(missing->message, "f.yaml: No such file");
    assert_null(yaml_file_read(directory, &unreadable));
    assert_contains(unreadable->message, "Is a directory");

    assert_true(g_file_set_contents(path, utf16, sizeof utf16 - 1, NULL));
    g_autoptr(yaml_file) file = yaml_file_read(path, NULL);
    assert_int_equal(g_remove(path), 0);
    assert_int_equal(g_rmdir(directory), 0);
    assert_string_equal(yaml_text(yaml_get(yaml_root(file), "k")), "v");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(size_and_nesting_are_limited),
        cmocka_unit_test(aliases_cannot_multiply_a_file),
        cmocka_unit_test(anchors_are_limited),
        cmocka_unit_test(a_file_is_read_or_its_cause_is_named),
    };
    return RUN_TABLE(check_accepted, accepted) + RUN_TABLE(check_refused, refused) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

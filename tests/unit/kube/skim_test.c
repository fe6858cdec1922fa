/* The pruning decoder: examples, and agreement with jansson on random and damaged documents. */
#include "kube/skim.h"

#include "support/test.h"

#define RANDOM_DOCUMENTS 3000

static const struct skim_field inner[] = {WHOLE("a"), WHOLE("pre*"), {0}};
static const struct skim_field fields[] = {
    WHOLE("a"), {.key = "b", .within = inner}, WHOLE("é"), {0}};

/* From an exact copy, so that the sanitizer sees any read beyond the text. */
static json_t *decode(const char *text, size_t length, const struct skim_field *wanted)
{
    g_autofree char *copy = g_memdup2(text, MAX(length, 1));
    return skim_decode(&(struct skim){copy, copy + length}, wanted);
}

static const struct example {
    const char *name;
    const char *text;
    const char *kept; /* NULL if the text is refused */
} examples[] = {
    {"drops unlisted keys", "{\"x\":1,\"a\":2,\"aa\":3,\"\":4}", "{\"a\":2}"},
    {"keeps a listed value whole", "{\"a\":{\"x\":[1.5,null]}}", "{\"a\":{\"x\":[1.5,null]}}"},
    {"prunes each element of an array", "{\"b\":[{\"a\":1,\"x\":2},{}]}", "{\"b\":[{\"a\":1},{}]}"},
    {"matches a prefix", "{\"b\":{\"pr\":1,\"pre\":2,\"pre/x\":3}}",
     "{\"b\":{\"pre\":2,\"pre/x\":3}}"},
    {"keeps a scalar where an object was expected", "{\"b\":true}", "{\"b\":true}"},
    {"matches an escaped key", "{\"\\u0061\":1,\"\\u00e9\":2}", "{\"a\":1,\"é\":2}"},
    {"ignores brackets and quotes in skipped strings", "{\"x\":[\"]\\\"}\\\\\"],\"a\":1}",
     "{\"a\":1}"},
    {"allows white space", " {\n\"x\" : [ ] ,\t\"a\" : [ 1 , 2 ] } ", "{\"a\":[1,2]}"},
    {"replaces a NUL in a value", "{\"a\":\"x\\u0000\"}", "{\"a\":\"x\\ufffd\"}"},
    {"replaces a NUL in a key", "{\"a\":{\"\\u0000\":1}}", "{\"a\":{\"\\ufffd\":1}}"},
    {"leaves an escaped backslash before u0000", "{\"a\":\"\\\\u0000\"}", "{\"a\":\"\\\\u0000\"}"},
    {"reads a huge integer as a real", "{\"a\":100000000000000000000}", "{\"a\":1e20}"},
    {"does not validate what it skips", "{\"x\":[\"\xff\",1e999],\"a\":1}", "{\"a\":1}"},
    {"refuses bad UTF-8 that it would keep", "{\"a\":\"\xff\"}", NULL},
    {"refuses a bad word that it would keep", "{\"a\":nope}", NULL},
    {"refuses a trailing comma", "{\"a\":[1,]}", NULL},
    {"refuses an unfinished string", "{\"x\":\"\\\"", NULL},
    {"refuses an unfinished object", "{\"a\":1", NULL},
    {"refuses an empty text", "", NULL},
};

static void check_example(void **state)
{
    const struct example *example = *state;
    json_auto_t *kept = decode(example->text, strlen(example->text), fields);
    json_auto_t *expected = example->kept ? json_loads(example->kept, 0, NULL) : NULL;
    assert_true(example->kept ? json_equal(kept, expected) : !kept);
}

static bool decodes_nested(const char *key, size_t depth)
{
    g_autofree char *open = g_strnfill(depth, '['), *close = g_strnfill(depth, ']');
    g_autofree char *text = g_strdup_printf("{\"%s\":%s%s}", key, open, close);
    json_auto_t *kept = decode(text, strlen(text), fields);
    return kept != NULL;
}

static void bounds_only_the_nesting_that_it_keeps(void **state G_GNUC_UNUSED)
{
    assert_true(decodes_nested("a", SKIM_MAX_DEPTH - 1));
    assert_false(decodes_nested("a", SKIM_MAX_DEPTH));
    assert_true(decodes_nested("x", 1000000));
}

static void finds_a_member_of_the_outer_object_only(void **state G_GNUC_UNUSED)
{
    const char *json = "{\"x\":{\"k\":1},\"kk\":\"k\",\"k\":2}";
    struct skim text = {json, json + strlen(json)}, again = text;
    assert_true(skim_find(&text, "k"));
    assert_string_equal(text.at, "2}");
    assert_false(skim_find(&again, "y"));
}

static const char *random_string(GRand *random)
{
    static const char *const strings[] = {"a", "b",  "b",    "pre", "pre*", "prefix", "é",
                                          "",  "\\", "\\\"", "}]{", "\n",   "😀",      "\\u0000"};
    return strings[g_rand_int_range(random, 0, G_N_ELEMENTS(strings))];
}

static json_t *random_value(GRand *random, int depth)
{
    int kind = g_rand_int_range(random, depth == 0 ? 5 : 0, depth < 5 ? 9 : 5);
    switch (kind) {
    case 0:
        return json_integer((int32_t)g_rand_int(random));
    case 1:
        return json_real(g_rand_double_range(random, -1e30, 1e30));
    case 2:
        return g_rand_boolean(random) ? json_null() : json_boolean(g_rand_boolean(random));
    case 3:
    case 4:
        return json_string(random_string(random));
    default:
        break;
    }
    json_t *container = kind == 5 ? json_array() : json_object();
    for (int left = g_rand_int_range(random, 0, 6); left > 0; left--) {
        json_t *value = random_value(random, depth + 1);
        if (json_is_array(container))
            json_array_append_new(container, value);
        else
            json_object_set_new(container, random_string(random), value);
    }
    return container;
}

static char *random_document(GRand *random)
{
    static const size_t styles[] = {JSON_COMPACT, JSON_INDENT(1), JSON_ENSURE_ASCII};
    json_auto_t *value = random_value(random, 0);
    return json_dumps(value, styles[g_rand_int_range(random, 0, G_N_ELEMENTS(styles))]);
}

/* The same rules, applied the slow and obvious way. */
static void prune(json_t *value, const struct skim_field *wanted)
{
    if (!wanted)
        return;
    for (size_t i = 0; i < json_array_size(value); i++)
        prune(json_array_get(value, i), wanted);
    json_auto_t *members = json_copy(value);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (members, key, member) {
        const struct skim_field *field = wanted;
        while (field->key && !g_pattern_match_simple(field->key, key))
            field++;
        if (field->key)
            prune(member, field->within);
        else
            json_object_del(value, key);
    }
}

/* Returns whether jansson accepts the text. */
static bool check_against_jansson(const char *text, size_t length)
{
    json_auto_t *whole = decode(text, length, NULL);
    json_auto_t *kept = decode(text, length, fields);
    json_auto_t *expected = json_loadb(text, length, JSON_DISABLE_EOF_CHECK, NULL);
    if (!expected)
        return false;
    bool agrees = json_equal(whole, expected);
    prune(expected, fields);
    if (!agrees || !json_equal(kept, expected))
        fail_msg("disagreement on %.*s", (int)length, text);
    return true;
}

static void agrees_with_jansson_on_random_documents(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < RANDOM_DOCUMENTS; i++) {
        g_autofree char *text = random_document(random);
        struct skim whole = {text, text + strlen(text)};
        assert_true(check_against_jansson(text, strlen(text)));
        assert_true(skim_skip(&whole) && whole.at == whole.end);
    }
}

static void refuses_every_document_that_is_cut_short(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int i = 0; i < RANDOM_DOCUMENTS; i++) {
        g_autofree char *text = random_document(random);
        size_t length = g_rand_int(random) % strlen(text);
        assert_null(decode(text, length, fields));
        assert_false(skim_skip(&(struct skim){text, text + length}));
    }
}

static void agrees_with_jansson_on_damaged_documents(void **state G_GNUC_UNUSED)
{
    static const char damage[] = "\"\\{}[],:0e \x01\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int still_valid = 0;
    for (int i = 0; i < RANDOM_DOCUMENTS; i++) {
        g_autofree char *text = random_document(random);
        size_t length = strlen(text), place = g_rand_int(random) % length;
        text[place] = damage[g_rand_int(random) % strlen(damage)];
        still_valid += check_against_jansson(text, length);
    }
    assert_in_range(still_valid, RANDOM_DOCUMENTS / 20, RANDOM_DOCUMENTS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_only_the_nesting_that_it_keeps),
        cmocka_unit_test(finds_a_member_of_the_outer_object_only),
        cmocka_unit_test(agrees_with_jansson_on_random_documents),
        cmocka_unit_test(refuses_every_document_that_is_cut_short),
        cmocka_unit_test(agrees_with_jansson_on_damaged_documents),
    };
    return RUN_TABLE(check_example, examples) + cmocka_run_group_tests(tests, NULL, NULL);
}

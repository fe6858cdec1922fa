/* Framing: the same values come out however the network cuts the bytes. */
#include "kube/framer.h"

#include "kube/protobuf.h"
#include "support/test.h"

static const struct skim_field fields[] = {INTEGER(1, "n"), {0}};

/* Writes the value's `n`, or `?` if it has none. */
static void record(void *context, json_t *value, struct skim text G_GNUC_UNUSED)
{
    const json_t *n = json_object_get(value, "n");
    if (n)
        g_string_append_printf(context, "%d ", (int)json_integer_value(n));
    else
        g_string_append(context, "? ");
}

/* The values in order, and after a whole list its token. */
static char *frame(enum framing framing, const char *body, size_t length, size_t chunk)
{
    GString *seen = g_string_new(NULL);
    struct framer *framer = framer_new(framing, fields, record, seen);
    for (size_t at = 0; at < length; at += chunk)
        assert_true(framer_feed(framer, body + at, MIN(chunk, length - at)));
    json_auto_t *metadata = framing == FRAMING_LIST ? framer_finish_list(framer) : NULL;
    if (metadata)
        g_string_append(seen, json_string_value(json_object_get(metadata, "continue")));
    framer_free(framer);
    return g_strchomp(g_string_free(seen, false));
}

static const struct body {
    const char *name;
    enum framing framing;
    const char *text; /* with ' for " */
    const char *seen;
} bodies[] = {
    {"a list with its metadata first", FRAMING_LIST,
     "{'metadata':{'continue':'v1'},'items':[{'n':1},{'n':2,'x':'],'}]}\n", "1 2 v1"},
    {"a list with its metadata last", FRAMING_LIST,
     "{ 'items': [ {'n':1} , {'n':2} ], 'metadata': {'continue':'v1'} }", "1 2 v1"},
    {"an empty list", FRAMING_LIST, "{'metadata':{'continue':'v1'},'items':[]}", "v1"},
    {"a list with null for items", FRAMING_LIST, "{'metadata':{'continue':'v1'},'items':null}",
     "v1"},
    {"bad items do not block the rest", FRAMING_LIST,
     "{'metadata':{'continue':'v1'},'items':[{'n':bad},1234,{'n':3}]}", "? ? 3 v1"},
    {"a list that is cut short is no list", FRAMING_LIST,
     "{'metadata':{'continue':'v1'},'items':[{'n':1},{'n'", "1"},
    {"an object without items is no list", FRAMING_LIST, "{'metadata':{'continue':'v1'}}", ""},
    {"a web page is no list", FRAMING_LIST, "<html>", ""},
    {"a watch", FRAMING_WATCH, "{'n':1}\n\n{'n':2,'x':'\\n'}\n", "1 2"},
    {"a bad line does not block the rest", FRAMING_WATCH, "{'n':\n{'n':2}\n", "? 2"},
    {"an unfinished line is dropped", FRAMING_WATCH, "{'n':1}\n{'n':2}", "1"},
};

static void check_body(void **state)
{
    const struct body *body = *state;
    g_autofree char *text = g_strdelimit(g_strdup(body->text), "'", '"');
    for (size_t chunk = 1; chunk <= strlen(text); chunk++) {
        g_autofree char *seen = frame(body->framing, text, strlen(text), chunk);
        assert_string_equal(seen, body->seen);
    }
}

/* Bytes are written in octal, which shows a tag's number and its type. */
#define BYTES(literal) literal, sizeof(literal) - 1
#define LIST(length) "k8s\000\012\001x\022" length "\012\004\032\002v1"

static const struct protobuf_body {
    const char *name;
    enum framing framing;
    const char *bytes;
    size_t length;
    const char *seen;
} protobuf_bodies[] = {
    {"a list, and not what follows it", FRAMING_LIST,
     BYTES(LIST("\016") "\022\002\010\001\022\002\010\002\022\002\010\003"), "1 2 v1"},
    {"an empty list", FRAMING_LIST, BYTES(LIST("\006")), "v1"},
    {"a bad item does not block the rest", FRAMING_LIST,
     BYTES(LIST("\015") "\022\001\010\022\002\010\002"), "? 2 v1"},
    {"a list that ends between items is no list", FRAMING_LIST,
     BYTES(LIST("\016") "\022\002\010\001"), "1"},
    {"nor is one without metadata", FRAMING_LIST, BYTES("k8s\000\022\000"), ""},
    {"nor other text", FRAMING_LIST, BYTES("kept out"), ""},
    {"a watch", FRAMING_WATCH, BYTES("\0\0\0\002\010\012\0\0\0\001\010\0\0\0\002\010\003"),
     "10 ? 3"},
    {"an unfinished frame is dropped", FRAMING_WATCH, BYTES("\0\0\0\002\010\001\0\0\0\003\010\002"),
     "1"},
};

static void check_protobuf_body(void **state)
{
    const struct protobuf_body *body = *state;
    for (size_t chunk = 1; chunk <= body->length; chunk++) {
        g_autofree char *seen = frame(body->framing, body->bytes, body->length, chunk);
        assert_string_equal(seen, body->seen);
    }
}

static void a_list_may_be_larger_than_what_is_ever_held(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) body = g_string_new("{\"items\":[");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int n = 0; body->len < FRAMER_MAX_BYTES + (1 << 20); n++) {
        g_autofree char *padding = g_strnfill((size_t)(n * 7919 % 400000), '}');
        g_string_append_printf(body, "%s{\"x\":\"%s\",\"n\":%d}", n ? "," : "", padding, n);
        g_string_append_printf(expected, "%d ", n);
    }
    g_string_append(body, "],\"metadata\":{\"continue\":\"v1\"}}");
    g_string_append(expected, "v1");
    g_autofree char *seen = frame(FRAMING_LIST, body->str, body->len, 16381);
    assert_string_equal(seen, expected->str);
}

static void an_endless_value_is_refused(void **state G_GNUC_UNUSED)
{
    g_autofree char *filler = g_strnfill(FRAMER_MAX_BYTES, 'x');
    for (enum framing framing = FRAMING_LIST; framing <= FRAMING_WATCH; framing++) {
        const char *start = "{\"items\":[\"";
        struct framer *framer = framer_new(framing, fields, record, NULL);
        assert_true(framer_feed(framer, start, strlen(start)));
        assert_false(framer_feed(framer, filler, FRAMER_MAX_BYTES));
        framer_free(framer);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_may_be_larger_than_what_is_ever_held),
        cmocka_unit_test(an_endless_value_is_refused),
    };
    return RUN_TABLE(check_body, bodies) + RUN_TABLE(check_protobuf_body, protobuf_bodies) +
           cmocka_run_group_tests(tests, NULL, NULL);
}

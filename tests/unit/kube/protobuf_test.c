/* The wire format, byte by byte. codec/formats_test.c reads what a real server sent. */
#include "kube/protobuf.h"

#include "support/test.h"

static const struct skim_field inner[] = {TEXT(1, "a"), {0}};
static const struct skim_field fields[] = {
    TEXT(1, "text"),
    INTEGER(2, "integer"),
    FLAG(3, "flag"),
    TIME(4, "time"),
    TEXTS(5, "texts"),
    TEXT_MAP(6, "map", FIELDS(WHOLE("k*"))),
    QUANTITY_MAP(7, "amounts"),
    MESSAGE(8, "message", inner),
    INLINE(9, inner),
    EMBEDDED(10, "embedded", inner),
    PRESENCE(43, "any"),
    {0},
};

/* Bytes are written in octal, which shows a tag's number and its type. */
#define BYTES(literal) literal, sizeof(literal) - 1

static const struct message {
    const char *name;
    const char *bytes;
    size_t length;
    const char *json; /* with ' for "; NULL if it is malformed */
} messages[] = {
    {"nothing", BYTES(""), "{}"},
    {"scalars", BYTES("\012\002hi\020\254\002\030\001"), "{'text':'hi','integer':300,'flag':true}"},
    {"a negative integer", BYTES("\020\377\377\377\377\377\377\377\377\377\001"), "{'integer':-1}"},
    {"an empty text or time is unset", BYTES("\012\000\042\000"), "{}"},
    {"but not in an array", BYTES("\052\000\052\001x"), "{'texts':['','x']}"},
    {"bad text is bent", BYTES("\012\003\000x\377"), "{'text':'\\ufffdx\\ufffd'}"},
    {"a time", BYTES("\042\004\010\075\020\005"), "{'time':'1970-01-01T00:01:01Z'}"},
    {"a time beyond the calendar", BYTES("\042\012\010\377\377\377\377\377\377\377\377\177"),
     "{'time':null}"},
    {"a map keeps the keys that are wanted",
     BYTES("\062\007\012\002k1\022\001v\062\003\012\001x\062\003\012\001k"),
     "{'map':{'k1':'v','k':''}}"},
    {"quantities", BYTES("\072\012\012\001c\022\005\012\0031Gi"), "{'amounts':{'c':'1Gi'}}"},
    {"an empty message is there", BYTES("\102\000"), "{'message':{}}"},
    {"an inline message", BYTES("\112\003\012\001x"), "{'a':'x'}"},
    {"an embedded reply", BYTES("\122\015\012\013k8s\000\012\000\022\003\012\001x"),
     "{'embedded':{'a':'x'}}"},
    {"presence", BYTES("\332\002\002\170\001"), "{'any':true}"},
    {"presence of nothing", BYTES("\332\002\000"), "{'any':false}"},
    {"unknown fields of each type", BYTES("\170\001\171abcdefgh\172\001x\175abcd\030\000"),
     "{'flag':false}"},
    {"a length beyond the end", BYTES("\012\003hi"), NULL},
    {"a length that would wrap", BYTES("\012\377\377\377\377\377\377\377\377\377\001"), NULL},
    {"an unfinished varint", BYTES("\020\200"), NULL},
    {"an endless varint", BYTES("\020\200\200\200\200\200\200\200\200\200\200\001"), NULL},
    {"field zero", BYTES("\000\000"), NULL},
    {"a group", BYTES("\173\174"), NULL},
    {"an integer for a text", BYTES("\010\001"), NULL},
    {"a text for an integer", BYTES("\022\000"), NULL},
    {"a fault within a message", BYTES("\102\001\012"), NULL},
    {"a key that is not UTF-8", BYTES("\062\004\012\002k\377"), NULL},
    {"a reply without its magic", BYTES("\122\010\012\006k9s\000\022\000"), NULL},
    {"a reply that is cut short", BYTES("\122\010\012\006k8s\000\022\001"), NULL},
};

static void check_message(void **state)
{
    const struct message *message = *state;
    /* Without a NUL behind it, so that the sanitiser sees a read past the end. */
    g_autofree char *bytes =
        memcpy(g_malloc(MAX(message->length, 1)), message->bytes, message->length);
    json_auto_t *decoded = protobuf_decode((struct skim){bytes, bytes + message->length}, fields);
    if (!message->json) {
        assert_null(decoded);
        return;
    }
    g_autofree char *text = g_strdelimit(g_strdup(message->json), "'", '"');
    json_auto_t *expected = json_loads(text, 0, NULL);
    if (!json_equal(decoded, expected))
        fail_msg("got %s", json_dumps(decoded, 0));
}

int main(void)
{
    return RUN_TABLE(check_message, messages);
}

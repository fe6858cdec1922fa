/* The input is the body of a list, and then of a watch. What a reflector makes of it must not
 * depend on where the network cut it, and whatever jansson accepts must be skimmed to the same. */
#include "codec/decode.h"
#include "fuzz.h"
#include "kube/reflector.h"

static const struct skim_field fields[] = {
    PARTS("metadata", IDENTITY_FIELDS, PARTS("annotations", WHOLE("kept/*"))),
    WHOLE("spec"),
    {0},
};

static void on_changed(void *context, json_t *object)
{
    g_autofree char *text = value_to_text(object);
    g_string_append_printf(context, "changed %s\n", text);
}

static void on_removed(void *context, const struct kube_identity *object)
{
    g_string_append_printf(context, "removed %s %s\n", object->name, object->uid);
}

static void serve(struct reflector *reflector, struct skim body, size_t piece)
{
    reflector_start(reflector, 0);
    for (bool wanted = true; wanted && body.at < body.end;) {
        size_t length = MIN(piece, (size_t)(body.end - body.at));
        wanted = reflector_receive(reflector, body.at, length);
        body.at += length;
    }
    reflector_finish(reflector, &(struct kube_reply){.status = 200, .body = ""}, 0);
}

/* What was delivered. The caller frees the result. */
static char *reflect(struct skim body, size_t piece)
{
    static const char empty[] = "{\"metadata\":{\"resourceVersion\":\"1\"},\"items\":[]}";
    GString *story = g_string_new(NULL);
    struct reflector *reflector = reflector_new(&(struct kube_collection){.path = "/things",
                                                                          .fields = fields,
                                                                          .changed = on_changed,
                                                                          .removed = on_removed,
                                                                          .context = story});
    serve(reflector, body, piece);
    if (!reflector_synced(reflector))
        serve(reflector, (struct skim){empty, empty + strlen(empty)}, piece);
    serve(reflector, body, piece);
    reflector_free(reflector);
    return g_string_free(story, false);
}

static size_t count_openings(struct skim text)
{
    size_t count = 0;
    for (; text.at < text.end; text.at++)
        count += *text.at == '{' || *text.at == '[';
    return count;
}

static void compare_with_jansson(struct skim text)
{
    size_t size = (size_t)(text.end - text.at);
    json_auto_t *theirs = json_loadb(text.at, size, 0, NULL);
    /* jansson overlooks a NUL that follows a number or a word. */
    if (!theirs || memchr(text.at, '\0', size) || count_openings(text) > SKIM_MAX_DEPTH)
        return;
    struct skim decoded = text;
    json_auto_t *ours = skim_decode(&decoded, NULL);
    ASSERT(json_equal(ours, theirs));
    ASSERT(skim_skip(&text) && text.at == decoded.at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct skim body = {(const char *)data, (const char *)data + size};
    compare_with_jansson(body);
    g_autofree char *at_once = reflect(body, size + 1);
    g_autofree char *in_pieces = reflect(body, 1 + size % 13);
    ASSERT(g_str_equal(at_once, in_pieces));
    return 0;
}

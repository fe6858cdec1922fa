/* Serves the input to a reflector, as the body of a list and then of a watch. */
#pragma once

#include "codec/json.h"
#include "kube/reflector.h"

static inline void on_changed(void *context, json_t *object)
{
    g_autofree char *text = value_to_text(object);
    g_string_append_printf(context, "changed %s\n", text);
}

static inline void on_removed(void *context, const struct kube_identity *object)
{
    g_string_append_printf(context, "removed %s %s\n", object->name, object->uid);
}

static inline void serve(struct reflector *reflector, struct skim body, size_t piece)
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
static inline char *reflect(struct skim body, const struct skim_field *fields, size_t piece)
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

/* What is delivered must not depend on where the network cut the body. */
static inline void check_reflection(struct skim body, const struct skim_field *fields)
{
    size_t size = (size_t)(body.end - body.at);
    g_autofree char *at_once = reflect(body, fields, size + 1);
    g_autofree char *in_pieces = reflect(body, fields, 1 + size % 13);
    ASSERT(g_str_equal(at_once, in_pieces));
}

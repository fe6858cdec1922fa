/* Decodes objects as the watch does, so that a field which is not skimmed is not seen either.
 * JSON is written with ' for ". */
#pragma once

#include "status/message.h"

#define assert_problem(arena, problem, shown_as, part)               \
    do {                                                             \
        assert_int_equal(reason_shown_as(problem), shown_as);        \
        assert_contains(KEEP(arena, reason_message(problem)), part); \
    } while (0)

#include "codec/decode.h"
#include "support/test.h"

/* Rows leave out the members that are empty. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define IDENTITY "'namespace':'ns','name':'x','uid':'u1','resourceVersion':'7'"

static inline char *requote(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

/* Returns a new reference. `fields` may be NULL. */
static inline json_t *parse(const char *text, const struct skim_field *fields)
{
    g_autofree char *json = requote(text);
    json_t *value = skim_decode(&(struct skim){json, json + strlen(json)}, fields);
    if (!value)
        fail_msg("not JSON: %s", json);
    return value;
}

static inline struct change decode_json(struct arena *arena, const struct object_type *type,
                                        enum dialect dialect, json_t *object)
{
    static const char *const names[] = {"muster", "kube-batch", NULL};
    return decode(&(struct decoder){arena, names}, type, dialect, object);
}

static inline struct change decode_text(struct arena *arena, const struct object_type *type,
                                        enum dialect dialect, const char *text)
{
    json_auto_t *object = parse(text, type->fields);
    return decode_json(arena, type, dialect, object);
}

/* The members of an object's three parts, without braces. NULL stands for none. */
struct parts {
    const char *metadata;
    const char *spec;
    const char *status;
};

static inline struct change decode_parts(struct arena *arena, const struct object_type *type,
                                         enum dialect dialect, struct parts parts)
{
    g_autofree char *text = g_strdup_printf(
        "{'metadata':{" IDENTITY "%s%s},'spec':{%s},'status':{%s}}", parts.metadata ? "," : "",
        parts.metadata ?: "", parts.spec ?: "", parts.status ?: "");
    return decode_text(arena, type, dialect, text);
}

static inline const struct task *our_pod(struct arena *arena, struct parts parts)
{
    g_autofree char *spec = g_strjoin(",", "'schedulerName':'muster'", parts.spec, NULL);
    parts.spec = spec;
    return decode_parts(arena, &pod_type, DIALECT_MUSTER, parts).task;
}

/* Either may be NULL. */
#define assert_text(actual, expected) assert_string_equal((actual) ?: "-", (expected) ?: "-")

#define assert_resources(resources, expected)          \
    do {                                               \
        g_autoptr(GString) text_ = g_string_new(NULL); \
        resources_format(text_, resources);            \
        assert_string_equal(text_->str, expected);     \
    } while (0)

/* The order of keys does not matter. */
static inline void assert_json(json_t *actual, const char *expected)
{
    json_auto_t *wanted = parse(expected, NULL);
    g_autofree char *text = actual ? value_to_text(actual) : NULL;
    if (!json_equal(actual, wanted))
        fail_msg("%s is not %s", text ?: "nothing", expected);
}

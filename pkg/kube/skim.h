/* Decodes only the wanted fields of a JSON text, so that the others cost no more than a scan.
 *
 * What is skipped is not validated: only its quotes and brackets are counted. Any bytes are safe.
 */
#pragma once

#include <jansson.h>

#include "base/base.h"

/* How deeply the arrays and objects that are kept may nest. Skipped ones have no limit. */
#define SKIM_MAX_DEPTH 64

/* What a field holds. JSON shows that by itself, and protobuf has to be told. */
enum skim_form {
    FORM_MESSAGE,
    FORM_INLINE,   /* a message whose fields JSON puts among those of its parent */
    FORM_EMBEDDED, /* a runtime.RawExtension, which holds a whole reply */
    FORM_TEXT,
    FORM_INTEGER,
    FORM_FLAG,
    FORM_TIME,
    FORM_PRESENCE, /* anything; protobuf gives only whether it is not empty */
    FORM_TEXT_MAP,
    FORM_QUANTITY_MAP,
};

/* A list of the keys to keep in an object, ended by an empty entry. Applied to an array, it
 * applies to each element. A key that ends in `*` matches as a prefix. The first match counts. */
struct skim_field {
    const char *key;
    const struct skim_field *within; /* NULL keeps the whole value */
    /* For protobuf, which kube/protobuf.h has the macros for. */
    uint32_t number;
    enum skim_form form;
    bool repeated;
};

/* For the lists of fields: one that is kept whole, one of which only some are kept, and a list. */
#define WHOLE(name)   \
    {                 \
        .key = (name) \
    }
#define PARTS(name, ...)                             \
    {                                                \
        .key = (name), .within = FIELDS(__VA_ARGS__) \
    }
#define FIELDS(...) ((const struct skim_field[]){__VA_ARGS__, {0}})

/* The unread part of a borrowed text. The functions below advance it past what they read; after
 * a failure, it is somewhere within the text. */
struct skim {
    const char *at;
    const char *end;
};

/* The next value, cut down to `fields` (NULL keeps all), or NULL if it is malformed, unfinished or
 * too deep. What jansson would refuse is bent: \u0000 becomes U+FFFD, and an integer beyond 64 bits
 * a real. The caller releases the result. */
json_t *skim_decode(struct skim *text, const struct skim_field *fields);

/* Whether `fields` (NULL keeps all) keeps this key, which has no escapes. */
bool skim_keeps(const struct skim_field *fields, struct skim key);

/* Passes over the next value. False if the text ends first. */
bool skim_skip(struct skim *text);

/* Passes over white space, and over `punctuation` if that comes next. */
bool skim_take(struct skim *text, char punctuation);

/* Enters the object that comes next, and stops before the value of its member `key`. */
bool skim_find(struct skim *text, const char *key);

/* Cuts the body of a list into its items, or that of a watch into its events, as the bytes arrive.
 * Memory therefore follows the largest object, not the page, and decoding overlaps the transfer.
 * Its first byte tells whether a body is JSON or protobuf, since a proxy may drop the header. */
#pragma once

#include "kube/skim.h"

/* Well above the 3 MiB that the API server accepts, even if every byte needs a six-byte escape. */
#define FRAMER_MAX_BYTES ((size_t)32 << 20)

struct framer;

enum framing {
    FRAMING_LIST,
    FRAMING_WATCH,
};

/* `value` is NULL if `text` could not be decoded. Both are borrowed only for the call. */
typedef void framer_fn(void *context, json_t *value, struct skim text);

/* For one body. `fields` applies to each item or event, and must outlive the framer. */
struct framer *framer_new(enum framing framing, const struct skim_field *fields,
                          framer_fn *on_value, void *context);

/* Drops an unfinished value. Accepts NULL. */
void framer_free(struct framer *framer);

/* Delivers every finished event at once; items may be held back for a later call. False if a
 * value has outgrown FRAMER_MAX_BYTES. */
MUST_USE bool framer_feed(struct framer *framer, const char *bytes, size_t length);

/* Decodes the `text` of a callback again, with other fields. The caller releases the result. */
json_t *framer_decode(const struct framer *framer, struct skim text,
                      const struct skim_field *fields);

/* Delivers the last items, and returns the list's metadata, or NULL if the body was no whole list.
 * The caller releases the result. */
json_t *framer_finish_list(struct framer *framer);

/* Framing of list and watch bodies.
 *
 * In JSON, a watch has one event a line. A list has no such marks, so an item is simply tried: if
 * the text ends inside it, it is tried again later. Delivered items are cut out of the buffer,
 * which leaves
 * `{"metadata":{...},"items":[]}` at the end, whichever member came first.
 *
 * In protobuf, each event and each item follows its length.
 */
#include "kube/framer.h"

#include "kube/protobuf.h"

/* Each try wastes the work on one unfinished item, so let many gather first. */
#define LIST_BATCH_BYTES ((size_t)128 << 10)

enum format {
    FORMAT_UNSEEN,
    FORMAT_JSON,
    FORMAT_PROTOBUF,
};

enum {
    LIST_METADATA = 1,
    LIST_ITEM = 2,
};

static const struct skim_field list_metadata_fields[] = {
    TEXT(2, "resourceVersion"), TEXT(3, "continue"), {0}};

struct framer {
    enum framing framing;
    enum format format;
    const struct skim_field *fields;
    framer_fn *on_value;
    void *context;
    GString *pending;
    size_t next_try; /* the length of `pending` at which to look for items again */

    /* A list in protobuf. */
    bool has_entered;
    uint64_t bytes_left; /* once it has been entered */
    json_t *metadata;
};

struct framer *framer_new(enum framing framing, const struct skim_field *fields,
                          framer_fn *on_value, void *context)
{
    struct framer *framer = g_new(struct framer, 1);
    *framer = (struct framer){
        .framing = framing,
        .fields = fields,
        .on_value = on_value,
        .context = context,
        .pending = g_string_new(NULL),
    };
    return framer;
}

void framer_free(struct framer *framer)
{
    if (!framer)
        return;
    g_string_free(framer->pending, true);
    json_decref(framer->metadata);
    g_free(framer);
}

static struct skim pending_text(const struct framer *framer)
{
    return (struct skim){framer->pending->str, framer->pending->str + framer->pending->len};
}

/* Forgets what comes before `rest`. */
static void consume(struct framer *framer, struct skim rest)
{
    if (rest.at > framer->pending->str)
        g_string_erase(framer->pending, 0, rest.at - framer->pending->str);
}

json_t *framer_decode(const struct framer *framer, struct skim text,
                      const struct skim_field *fields)
{
    return framer->format == FORMAT_PROTOBUF ? protobuf_decode(text, fields)
                                             : skim_decode(&text, fields);
}

static void deliver(const struct framer *framer, struct skim text)
{
    json_auto_t *value = framer_decode(framer, text, framer->fields);
    framer->on_value(framer->context, value, text);
}

/* Only the last `fresh` bytes can hold a newline. */
static void deliver_lines(struct framer *framer, size_t fresh)
{
    struct skim rest = pending_text(framer);
    const char *newline = memchr(rest.end - fresh, '\n', fresh);
    for (; newline; newline = memchr(rest.at, '\n', (size_t)(rest.end - rest.at))) {
        if (rest.at < newline)
            deliver(framer, (struct skim){rest.at, newline});
        rest.at = newline + 1;
    }
    consume(framer, rest);
}

static void deliver_frames(struct framer *framer)
{
    struct skim rest = pending_text(framer);
    for (uint32_t length; (size_t)(rest.end - rest.at) >= sizeof length;) {
        memcpy(&length, rest.at, sizeof length);
        length = GUINT32_FROM_BE(length);
        const char *frame = rest.at + sizeof length;
        if (length > (size_t)(rest.end - frame))
            break;
        rest.at = frame + length;
        deliver(framer, (struct skim){frame, rest.at});
    }
    consume(framer, rest);
}

static void deliver_fields(struct framer *framer)
{
    struct skim rest = pending_text(framer);
    framer->has_entered = framer->has_entered || protobuf_enter(&rest, &framer->bytes_left);
    if (!framer->has_entered)
        return;
    const char *first = rest.at;
    rest.end = first + MIN(framer->bytes_left, (size_t)(rest.end - first));
    for (struct protobuf_field field; protobuf_take(&rest, &field);) {
        if (field.number == LIST_ITEM)
            deliver(framer, field.bytes);
        else if (field.number == LIST_METADATA && !framer->metadata)
            framer->metadata = protobuf_decode(field.bytes, list_metadata_fields);
    }
    framer->bytes_left -= (size_t)(rest.at - first);
    consume(framer, rest);
}

/* Advances `rest` past one item and its comma, unless the items or the text end first. */
static bool deliver_item(struct framer *framer, struct skim *rest)
{
    struct skim cursor = *rest;
    json_auto_t *item = skim_decode(&cursor, framer->fields);
    if (!item) {
        cursor = *rest;
        if (!skim_skip(&cursor))
            return false;
    }

    /* Only what follows an item proves that it is whole. */
    struct skim text = {rest->at, cursor.at}, lookahead = cursor;
    if (!skim_take(&cursor, ',') && !skim_take(&lookahead, ']'))
        return false;
    framer->on_value(framer->context, item, text);
    *rest = cursor;
    return true;
}

static void deliver_items(struct framer *framer)
{
    struct skim rest = pending_text(framer);
    if (skim_find(&rest, "items") && skim_take(&rest, '[')) {
        const char *first = rest.at;
        while (deliver_item(framer, &rest))
            continue;
        g_string_erase(framer->pending, first - framer->pending->str, rest.at - first);
    }
    /* Doubling keeps the tries on one huge item linear in its size. */
    framer->next_try = CLAMP(2 * framer->pending->len, LIST_BATCH_BYTES, FRAMER_MAX_BYTES);
}

/* In protobuf, a list starts with "k8s", and a watch with the high byte of a length. */
static enum format format_of(enum framing framing, uint8_t first)
{
    bool is_protobuf = framing == FRAMING_LIST ? first == 'k' : first <= FRAMER_MAX_BYTES >> 24;
    return is_protobuf ? FORMAT_PROTOBUF : FORMAT_JSON;
}

bool framer_feed(struct framer *framer, const char *bytes, size_t length)
{
    if (framer->format == FORMAT_UNSEEN && length > 0)
        framer->format = format_of(framer->framing, (uint8_t)*bytes);
    g_string_append_len(framer->pending, bytes, (gssize)length);
    if (framer->format == FORMAT_PROTOBUF && framer->framing == FRAMING_WATCH)
        deliver_frames(framer);
    else if (framer->format == FORMAT_PROTOBUF)
        deliver_fields(framer);
    else if (framer->framing == FRAMING_WATCH)
        deliver_lines(framer, length);
    else if (framer->pending->len >= framer->next_try)
        deliver_items(framer);
    return framer->pending->len <= FRAMER_MAX_BYTES;
}

json_t *framer_finish_list(struct framer *framer)
{
    if (framer->format == FORMAT_PROTOBUF)
        return framer->bytes_left == 0 ? json_incref(framer->metadata) : NULL;
    deliver_items(framer);
    struct skim text = pending_text(framer);
    json_auto_t *list = skim_decode(&text, NULL);
    json_t *items = json_object_get(list, "items");
    if (!json_is_array(items) && !json_is_null(items))
        return NULL;
    return json_incref(json_object_get(list, "metadata"));
}

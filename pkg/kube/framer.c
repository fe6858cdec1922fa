/* Framing of list and watch bodies.
 *
 * A watch has one event a line. A list has no such marks, so an item is simply tried: if the text
 * ends inside it, it is tried again later. Delivered items are cut out of the buffer, which leaves
 * `{"metadata":{...},"items":[]}` at the end, whichever member came first.
 */
#include "kube/framer.h"

/* Each try wastes the work on one unfinished item, so let many gather first. */
#define LIST_BATCH_BYTES ((size_t)128 << 10)

struct framer {
    enum framing framing;
    const struct skim_field *fields;
    framer_fn *on_value;
    void *context;
    GString *pending;
    size_t next_try; /* the length of `pending` at which to look for items again */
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
    g_free(framer);
}

static struct skim pending_text(const struct framer *framer)
{
    return (struct skim){framer->pending->str, framer->pending->str + framer->pending->len};
}

/* Only the last `fresh` bytes can hold a newline. */
static void deliver_lines(struct framer *framer, size_t fresh)
{
    struct skim rest = pending_text(framer);
    const char *newline = memchr(rest.end - fresh, '\n', fresh);
    for (; newline; newline = memchr(rest.at, '\n', (size_t)(rest.end - rest.at))) {
        struct skim line = {rest.at, newline}, cursor = line;
        rest.at = newline + 1;
        if (line.at == line.end)
            continue;
        json_auto_t *event = skim_decode(&cursor, framer->fields);
        framer->on_value(framer->context, event, line);
    }
    if (rest.at > framer->pending->str)
        g_string_erase(framer->pending, 0, rest.at - framer->pending->str);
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

bool framer_feed(struct framer *framer, const char *bytes, size_t length)
{
    g_string_append_len(framer->pending, bytes, (gssize)length);
    if (framer->framing == FRAMING_WATCH)
        deliver_lines(framer, length);
    else if (framer->pending->len >= framer->next_try)
        deliver_items(framer);
    return framer->pending->len <= FRAMER_MAX_BYTES;
}

json_t *framer_finish_list(struct framer *framer)
{
    deliver_items(framer);
    struct skim text = pending_text(framer);
    json_auto_t *list = skim_decode(&text, NULL);
    json_t *items = json_object_get(list, "items");
    if (!json_is_array(items) && !json_is_null(items))
        return NULL;
    return json_incref(json_object_get(list, "metadata"));
}

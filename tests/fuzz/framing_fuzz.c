/* The input is the body of a list, and then of a watch. What a reflector makes of it must not
 * depend on where the network cut it, and whatever jansson accepts must be skimmed to the same. */
#include "codec/decode.h"
#include "fuzz.h"
#include "reflecting.h"

static const struct skim_field fields[] = {
    PARTS("metadata", IDENTITY_FIELDS, PARTS("annotations", WHOLE("kept/*"))),
    WHOLE("spec"),
    {0},
};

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
    check_reflection(body, fields);
    return 0;
}

/* A JSON reader that walks the structure itself and builds only what is wanted. Plain ASCII
 * strings are copied straight out; escapes, UTF-8 and numbers are left to jansson. */
#include "kube/skim.h"

/* The text of a string, between its quotes. */
struct span {
    const char *start;
    size_t length;
};

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* The next byte after white space, or NUL at the end. */
static char peek(struct skim *text)
{
    for (; text->at < text->end; text->at++)
        if (!is_space(*text->at))
            return *text->at;
    return '\0';
}

bool skim_take(struct skim *text, char punctuation)
{
    if (peek(text) != punctuation)
        return false;
    text->at++;
    return true;
}

/* `start` follows an opening quote, which also stops the search back for backslashes. */
static const char *closing_quote(const char *start, const char *end)
{
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *backslashes = at;
        while (backslashes[-1] == '\\')
            backslashes--;
        if ((at - backslashes) % 2 == 0)
            return at;
    }
    return NULL;
}

static bool take_string(struct skim *text, struct span *string)
{
    const char *quote = skim_take(text, '"') ? closing_quote(text->at, text->end) : NULL;
    if (!quote)
        return false;
    *string = (struct span){text->at, (size_t)(quote - text->at)};
    text->at = quote + 1;
    return true;
}

/* A number, true, false or null. */
static struct span take_word(struct skim *text)
{
    const char *start = text->at;
    while (text->at < text->end &&
           (g_ascii_isalnum(*text->at) || *text->at == '-' || *text->at == '+' || *text->at == '.'))
        text->at++;
    return (struct span){start, (size_t)(text->at - start)};
}

static bool skip_container(struct skim *text)
{
    size_t depth = 0;
    for (const char *at = text->at; at < text->end; at++) {
        if (*at == '"') {
            at = closing_quote(at + 1, text->end);
            if (!at)
                return false;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if ((*at == '}' || *at == ']') && --depth == 0) {
            text->at = at + 1;
            return true;
        }
    }
    return false;
}

bool skim_skip(struct skim *text)
{
    struct span string;
    switch (peek(text)) {
    case '{':
    case '[':
        return skip_container(text);
    case '"':
        return take_string(text, &string);
    default:
        return take_word(text).length > 0;
    }
}

/* Whether the text of a string is also its value. */
static bool is_plain(struct span string)
{
    for (size_t i = 0; i < string.length; i++)
        if (string.start[i] < ' ' || string.start[i] > '~' || string.start[i] == '\\')
            return false;
    return true;
}

static json_t *decode_string(struct span string)
{
    static const char nul[] = "\\u0000", replacement[] = "\\ufffd";
    if (is_plain(string))
        return json_stringn_nocheck(string.start, string.length);

    size_t length = string.length + 2;
    g_autofree char *quoted = g_memdup2(string.start - 1, length);
    for (size_t i = 0; i + strlen(nul) < length; i++) {
        if (quoted[i] != '\\')
            continue;
        if (memcmp(&quoted[i], nul, sizeof nul - 1) == 0)
            memcpy(&quoted[i], replacement, sizeof replacement - 1);
        i++; /* what is escaped may be another backslash */
    }
    return json_loadb(quoted, length, JSON_DECODE_ANY, NULL);
}

static json_t *decode_word(struct span word)
{
    json_t *value = json_loadb(word.start, word.length, JSON_DECODE_ANY, NULL);
    if (value)
        return value;
    return json_loadb(word.start, word.length, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
}

static bool matches(const char *pattern, struct span key)
{
    size_t same = 0;
    while (same < key.length && pattern[same] && pattern[same] == key.start[same])
        same++;
    if (pattern[same] == '*' && !pattern[same + 1])
        return true;
    return same == key.length && !pattern[same];
}

/* The entry that keeps `key`, or NULL. */
static const struct skim_field *find_field(const struct skim_field *fields, struct span key)
{
    static const struct skim_field everything = WHOLE("*");
    if (!fields)
        return &everything;
    const struct skim_field *found = NULL;
    for (; fields->key && !found; fields++)
        if (fields->form == FORM_INLINE)
            found = find_field(fields->within, key);
        else if (matches(fields->key, key))
            found = fields;
    return found;
}

bool skim_keeps(const struct skim_field *fields, struct skim key)
{
    return find_field(fields, (struct span){key.at, (size_t)(key.end - key.at)}) != NULL;
}

static json_t *decode(struct skim *text, const struct skim_field *fields, int depth);

static bool decode_member(struct skim *text, const struct skim_field *fields, int depth,
                          json_t *object)
{
    struct span key;
    if (!take_string(text, &key) || !skim_take(text, ':'))
        return false;

    json_auto_t *unescaped = NULL;
    if (!is_plain(key)) {
        unescaped = decode_string(key);
        if (!unescaped)
            return false;
        key = (struct span){json_string_value(unescaped), json_string_length(unescaped)};
    }

    const struct skim_field *field = find_field(fields, key);
    if (!field)
        return skim_skip(text);
    json_t *value = decode(text, field->within, depth);
    return value && json_object_setn_new_nocheck(object, key.start, key.length, value) == 0;
}

static json_t *decode_object(struct skim *text, const struct skim_field *fields, int depth)
{
    json_auto_t *object = json_object();
    if (peek(text) != '}') {
        do {
            if (!decode_member(text, fields, depth, object))
                return NULL;
        } while (skim_take(text, ','));
    }
    return skim_take(text, '}') ? g_steal_pointer(&object) : NULL;
}

static json_t *decode_array(struct skim *text, const struct skim_field *fields, int depth)
{
    json_auto_t *array = json_array();
    if (peek(text) != ']') {
        do {
            if (json_array_append_new(array, decode(text, fields, depth)) != 0)
                return NULL;
        } while (skim_take(text, ','));
    }
    return skim_take(text, ']') ? g_steal_pointer(&array) : NULL;
}

/* `depth` counts the containers around the value. */
static json_t *decode(struct skim *text, const struct skim_field *fields, int depth)
{
    if (skim_take(text, '{'))
        return depth < SKIM_MAX_DEPTH ? decode_object(text, fields, depth + 1) : NULL;
    if (skim_take(text, '['))
        return depth < SKIM_MAX_DEPTH ? decode_array(text, fields, depth + 1) : NULL;
    if (peek(text) != '"')
        return decode_word(take_word(text));
    struct span string;
    return take_string(text, &string) ? decode_string(string) : NULL;
}

json_t *skim_decode(struct skim *text, const struct skim_field *fields)
{
    return decode(text, fields, 0);
}

bool skim_find(struct skim *text, const char *key)
{
    if (!skim_take(text, '{'))
        return false;
    struct span found;
    while (take_string(text, &found) && skim_take(text, ':')) {
        if (matches(key, found))
            return true;
        if (!skim_skip(text) || !skim_take(text, ','))
            break;
    }
    return false;
}

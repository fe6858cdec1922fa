/* Field headers, zigzag integers and lists. */
#include "sink/thrift.h"

/* The most that fits in the half byte beside a type. */
enum {
    MAX_NIBBLE = 15
};

void varint_append(GString *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(bytes, (char)(value | 0x80));
    g_string_append_c(bytes, (char)value);
}

static void append_nibbles(struct thrift *thrift, size_t high, enum thrift_type type)
{
    g_string_append_c(thrift->bytes, (char)(high << 4 | type));
}

static void open_field(struct thrift *thrift, int field, enum thrift_type type)
{
    if (field == THRIFT_ELEMENT)
        return;
    int *last = &thrift->last_field[thrift->depth];
    ASSERT(field > *last && field - *last <= MAX_NIBBLE);
    append_nibbles(thrift, (size_t)(field - *last), type);
    *last = field;
}

static void append_zigzag(struct thrift *thrift, int64_t value)
{
    varint_append(thrift->bytes, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}

void thrift_begin(struct thrift *thrift, int field)
{
    open_field(thrift, field, THRIFT_STRUCT);
    ASSERT(thrift->depth + 1 < THRIFT_MAX_DEPTH);
    thrift->last_field[++thrift->depth] = 0;
}

void thrift_end(struct thrift *thrift)
{
    g_string_append_c(thrift->bytes, 0);
    thrift->depth--;
}

void thrift_i32(struct thrift *thrift, int field, int32_t value)
{
    open_field(thrift, field, THRIFT_I32);
    append_zigzag(thrift, value);
}

void thrift_i64(struct thrift *thrift, int field, int64_t value)
{
    open_field(thrift, field, THRIFT_I64);
    append_zigzag(thrift, value);
}

void thrift_binary(struct thrift *thrift, int field, const char *bytes, size_t size)
{
    open_field(thrift, field, THRIFT_BINARY);
    varint_append(thrift->bytes, size);
    g_string_append_len(thrift->bytes, bytes, (gssize)size);
}

void thrift_string(struct thrift *thrift, int field, const char *text)
{
    thrift_binary(thrift, field, text, strlen(text));
}

void thrift_list(struct thrift *thrift, int field, enum thrift_type element, size_t count)
{
    open_field(thrift, field, THRIFT_LIST);
    append_nibbles(thrift, MIN(count, MAX_NIBBLE), element);
    if (count >= MAX_NIBBLE)
        varint_append(thrift->bytes, count);
}

/* Parquet's plain and dictionary encodings, and the bounds of a column. */
#include "sink/column.h"

#include <math.h>

#include "sink/thrift.h"

static bool holds_text(const struct column *column)
{
    return column->declared->type == PARQUET_STRING || column->declared->type == PARQUET_DICTIONARY;
}

void column_init(struct column *column, const struct parquet_column *declared)
{
    *column = (struct column){.declared = declared, .plain = g_string_new(NULL)};
    if (declared->type == PARQUET_DICTIONARY) {
        column->dictionary = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        column->indexes = g_array_new(false, false, sizeof(uint32_t));
    }
}

void column_clear(struct column *column)
{
    g_string_free(column->plain, true);
    g_clear_pointer(&column->dictionary, g_hash_table_unref);
    g_clear_pointer(&column->indexes, g_array_unref);
    if (holds_text(column)) {
        g_free((char *)column->least.text);
        g_free((char *)column->greatest.text);
    }
}

static void append_little_endian(GString *bytes, uint64_t value, size_t size)
{
    value = GUINT64_TO_LE(value);
    g_string_append_len(bytes, (const char *)&value, (gssize)size);
}

/* A double is written as the bits that it shares with the integer. */
static void append_number(const struct column *column, union cell cell, GString *bytes)
{
    size_t size = column->declared->type == PARQUET_INT32 ? sizeof(int32_t) : sizeof(int64_t);
    append_little_endian(bytes, (uint64_t)cell.integer, size);
}

static int compare(const struct column *column, union cell a, union cell b)
{
    if (holds_text(column))
        return strcmp(a.text, b.text);
    return column->declared->type == PARQUET_DOUBLE ? COMPARE(a.real, b.real)
                                                    : COMPARE(a.integer, b.integer);
}

static void move_bound(const struct column *column, union cell *bound, union cell cell)
{
    if (holds_text(column)) {
        g_free((char *)bound->text);
        cell.text = g_strdup(cell.text);
    }
    *bound = cell;
}

static void add_plain(struct column *column, union cell cell)
{
    if (holds_text(column)) {
        append_little_endian(column->plain, strlen(cell.text), sizeof(uint32_t));
        g_string_append(column->plain, cell.text);
    } else {
        append_number(column, cell, column->plain);
    }
    column->has_nan |= column->declared->type == PARQUET_DOUBLE && isnan(cell.real);
    if (column->count == 0 || compare(column, cell, column->least) < 0)
        move_bound(column, &column->least, cell);
    if (column->count == 0 || compare(column, cell, column->greatest) > 0)
        move_bound(column, &column->greatest, cell);
}

static void add_index(struct column *column, union cell cell)
{
    uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(column->dictionary, cell.text));
    if (!place) {
        place = g_hash_table_size(column->dictionary) + 1;
        g_hash_table_insert(column->dictionary, g_strdup(cell.text), GUINT_TO_POINTER(place));
        add_plain(column, cell);
    }
    uint32_t index = place - 1;
    g_array_append_val(column->indexes, index);
}

void column_add(struct column *column, union cell cell)
{
    if (holds_text(column) && !cell.text)
        cell.text = "";
    (column->dictionary ? add_index : add_plain)(column, cell);
    column->count++;
}

/* One bit-packed run, in groups of eight. Repeats are left to the compressor. */
void column_encode_indexes(const struct column *column, GString *page)
{
    unsigned width = g_bit_storage(g_hash_table_size(column->dictionary) - 1);
    size_t groups = (column->count + 7) / 8;
    g_string_append_c(page, (char)width);
    varint_append(page, groups << 1 | 1);
    uint64_t bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < groups * 8; i++) {
        uint64_t index = i < column->count ? g_array_index(column->indexes, uint32_t, i) : 0;
        bits |= index << bit_count;
        for (bit_count += width; bit_count >= 8; bit_count -= 8, bits >>= 8)
            g_string_append_c(page, (char)bits);
    }
}

bool column_encode_bound(const struct column *column, bool greatest, GString *bytes)
{
    union cell bound = greatest ? column->greatest : column->least;
    /* The two zeros compare equal, so the format asks for the one that takes in both. */
    if (column->declared->type == PARQUET_DOUBLE && bound.real == 0)
        bound.real = greatest ? 0.0 : -0.0;
    if (holds_text(column))
        g_string_append(bytes, bound.text);
    else
        append_number(column, bound, bytes);
    return !column->has_nan;
}

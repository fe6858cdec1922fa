/* Writes a flat Parquet table without nulls, a row group at a time, with zstd and statistics.
 * The file appears under its name only when it is whole. */
#pragma once

#include "base/base.h"

enum parquet_type {
    PARQUET_INT32,
    PARQUET_INT64,
    PARQUET_DOUBLE,
    PARQUET_STRING,
    PARQUET_DICTIONARY, /* a string with few distinct values */
};

struct parquet_column {
    const char *name;
    enum parquet_type type;
};

union cell {
    int64_t integer;
    double real;
    const char *text; /* UTF-8; NULL stands for "" */
};

/* A row group ends at either limit, which bounds the writer's memory. */
enum {
    PARQUET_GROUP_ROWS = 1 << 16,
    PARQUET_GROUP_BYTES = 16 << 20,
};

struct parquet_writer;

/* Borrows `columns` until the writer is closed or discarded. */
struct parquet_writer *parquet_open(const char *path, const struct parquet_column *columns,
                                    size_t column_count, GError **error);

/* The same without a file. It never fails, and is discarded instead of closed. */
struct parquet_writer *parquet_open_in_memory(const struct parquet_column *columns,
                                              size_t column_count);

/* Ends the row group of a writer in memory, and returns a whole file of the rows so far. Later
 * contents have the same pages at the same offsets. The caller releases the result. */
GBytes *parquet_contents(struct parquet_writer *writer);

/* `row` has one cell for each column. After a failure, the writer can only be discarded. */
MUST_USE bool parquet_add_row(struct parquet_writer *writer, const union cell *row, GError **error);

/* Replaces any file at the path. Frees the writer, even if it fails. */
MUST_USE bool parquet_close(struct parquet_writer *writer, GError **error);

/* Frees the writer, and leaves nothing on disk. Accepts NULL. */
void parquet_discard(struct parquet_writer *writer);

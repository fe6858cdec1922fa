/* One column of one row group, as it is gathered and encoded. Internal to the Parquet writer. */
#pragma once

#include "sink/parquet.h"

struct column {
    const struct parquet_column *declared;
    GString *plain;         /* the values; for a dictionary, each distinct one once */
    GHashTable *dictionary; /* text to index + 1; NULL for other types */
    GArray *indexes;        /* of uint32_t */
    union cell least;       /* these own their text */
    union cell greatest;
    size_t count;
    bool has_nan;
};

void column_init(struct column *column, const struct parquet_column *declared);
void column_clear(struct column *column);

void column_add(struct column *column, union cell cell);

/* Appends a dictionary column's data page. */
void column_encode_indexes(const struct column *column, GString *page);

/* Appends a bound as statistics hold it. False if the column's values have no order. */
bool column_encode_bound(const struct column *column, bool greatest, GString *bytes);

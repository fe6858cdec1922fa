/* Reads chosen columns of a CSV file as people save it: with a byte-order mark, CRLF, commas,
 * semicolons or tabs, empty rows, titles above the header, and names in any case. */
#pragma once

#include "base/base.h"

enum {
    SHEET_MAX_BYTES = 1 << 30,
    SHEET_MAX_ROW_BYTES = 64 << 10,
    SHEET_MAX_TITLE_ROWS = 50,
};

struct sheet_column {
    const char *name; /* NULL if it is not wanted */
    const char *flag; /* with which a user names another */
    bool is_optional;
};

struct sheet_reader {
    /* `cells` is parallel to the columns, with NULL for one that the file lacks. */
    bool (*take_row)(struct sheet_reader *self, const char *const *cells, GError **error);
    const struct sheet_column *columns;
    size_t column_count;
    char delimiter; /* set before the first row */
};

/* Every error reads `FILE:LINE: cause`, or `FILE: cause`. */
MUST_USE bool sheet_read(const char *path, struct sheet_reader *reader, GError **error);

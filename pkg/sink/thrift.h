/* Writes Thrift's compact protocol, in which Parquet keeps its metadata. */
#pragma once

#include "base/base.h"

enum thrift_type {
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

/* Field ids start at 1, so this one stands for an element of a list, which has none. */
enum {
    THRIFT_ELEMENT = 0,
    THRIFT_MAX_DEPTH = 8
};

/* Starts zeroed but for `bytes`, which it borrows. */
struct thrift {
    GString *bytes;
    size_t depth;
    int last_field[THRIFT_MAX_DEPTH];
};

/* The outermost struct is written like an element. A struct's fields must come in order of id. */
void thrift_begin(struct thrift *thrift, int field);
void thrift_end(struct thrift *thrift);

void thrift_i32(struct thrift *thrift, int field, int32_t value);
void thrift_i64(struct thrift *thrift, int field, int64_t value);
void thrift_binary(struct thrift *thrift, int field, const char *bytes, size_t size);
void thrift_string(struct thrift *thrift, int field, const char *text);

/* Exactly `count` elements must follow. */
void thrift_list(struct thrift *thrift, int field, enum thrift_type element, size_t count);

/* ULEB128, which Parquet's pages use too. */
void varint_append(GString *bytes, uint64_t value);

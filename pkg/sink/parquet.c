/* The file's layout: a magic number, row groups of pages, and a footer that describes them.
 * Field ids and enumerations are those of parquet.thrift. */
#include "sink/parquet.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>
#include <zstd.h>

#include "sink/column.h"
#include "sink/thrift.h"

#define MAGIC "PAR1"

enum {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    PAGE_DATA = 0,
    PAGE_DICTIONARY = 2,
    CODEC_ZSTD = 6,
    REPETITION_REQUIRED = 0,
    CONVERTED_UTF8 = 0,
    BYTE_ARRAY = 6,
};

static const int32_t physical_types[] = {[PARQUET_INT32] = 1,
                                         [PARQUET_INT64] = 2,
                                         [PARQUET_DOUBLE] = 5,
                                         [PARQUET_STRING] = BYTE_ARRAY,
                                         [PARQUET_DICTIONARY] = BYTE_ARRAY};

struct parquet_writer {
    char *path;
    char *draft_path; /* NULL while there is no such file */
    int file;         /* -1 if it writes to memory */
    int64_t written;
    GString *unwritten;
    ZSTD_CCtx *compressor;

    struct column *columns;
    size_t column_count;
    int64_t row_count;
    GString *groups; /* the footer's entry for each row group so far */
    size_t group_count;
};

/* Where a column's pages lie in the file. */
struct chunk {
    int64_t start;
    int64_t data_start;
    int64_t uncompressed_size;
};

static bool fail_with_errno(const struct parquet_writer *writer, GError **error)
{
    return FAIL(error, "%s: %s", writer->path, g_strerror(errno));
}

static int64_t offset(const struct parquet_writer *writer)
{
    return writer->written + (int64_t)writer->unwritten->len;
}

static bool flush(struct parquet_writer *writer, GError **error)
{
    GString *bytes = writer->unwritten;
    for (size_t done = 0; done < bytes->len;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(writer->file, bytes->str + done, bytes->len - done));
        if (count < 0)
            return fail_with_errno(writer, error);
        done += (size_t)count;
    }
    writer->written = offset(writer);
    g_string_truncate(bytes, 0);
    return true;
}

struct parquet_writer *parquet_open_in_memory(const struct parquet_column *columns,
                                              size_t column_count)
{
    struct parquet_writer *writer = g_new(struct parquet_writer, 1);
    *writer = (struct parquet_writer){
        .file = -1,
        .unwritten = g_string_new(MAGIC),
        .compressor = ZSTD_createCCtx(),
        .columns = g_new(struct column, column_count),
        .column_count = column_count,
        .groups = g_string_new(NULL),
    };
    ASSERT(writer->compressor);
    for (size_t i = 0; i < column_count; i++)
        column_init(&writer->columns[i], &columns[i]);
    return writer;
}

struct parquet_writer *parquet_open(const char *path, const struct parquet_column *columns,
                                    size_t column_count, GError **error)
{
    g_autofree char *draft_path = g_strconcat(path, ".part-XXXXXX", NULL);
    int file = g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, 0666);
    if (file < 0) {
        g_set_error(error, MUSTER_ERROR, 0, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    struct parquet_writer *writer = parquet_open_in_memory(columns, column_count);
    writer->path = g_strdup(path);
    writer->draft_path = g_steal_pointer(&draft_path);
    writer->file = file;
    return writer;
}

void parquet_discard(struct parquet_writer *writer)
{
    if (!writer)
        return;
    if (writer->file >= 0)
        close(writer->file);
    if (writer->draft_path)
        g_unlink(writer->draft_path);
    for (size_t i = 0; i < writer->column_count; i++)
        column_clear(&writer->columns[i]);
    ZSTD_freeCCtx(writer->compressor);
    g_string_free(writer->unwritten, true);
    g_string_free(writer->groups, true);
    g_free(writer->columns);
    g_free(writer->draft_path);
    g_free(writer->path);
    g_free(writer);
}

/* Returns the size that the page would have without compression. */
static int64_t add_page(struct parquet_writer *writer, int32_t type, int32_t encoding, size_t count,
                        const GString *body)
{
    size_t room = ZSTD_compressBound(body->len);
    g_autofree char *packed = g_malloc(room);
    size_t size = ZSTD_compressCCtx(writer->compressor, packed, room, body->str, body->len,
                                    ZSTD_CLEVEL_DEFAULT);
    ASSERT(!ZSTD_isError(size));

    int64_t start = offset(writer);
    struct thrift header = {.bytes = writer->unwritten};
    thrift_begin(&header, THRIFT_ELEMENT);
    thrift_i32(&header, 1, type);
    thrift_i32(&header, 2, (int32_t)body->len);
    thrift_i32(&header, 3, (int32_t)size);
    thrift_begin(&header, type == PAGE_DATA ? 5 : 7);
    thrift_i32(&header, 1, (int32_t)count);
    thrift_i32(&header, 2, encoding);
    if (type == PAGE_DATA) {
        /* Of definition and repetition levels, which a required column does without. */
        thrift_i32(&header, 3, ENCODING_RLE);
        thrift_i32(&header, 4, ENCODING_RLE);
    }
    thrift_end(&header);
    thrift_end(&header);
    int64_t header_size = offset(writer) - start;
    g_string_append_len(writer->unwritten, packed, (gssize)size);
    return header_size + (int64_t)body->len;
}

static struct chunk add_chunk(struct parquet_writer *writer, const struct column *column)
{
    struct chunk chunk = {.start = offset(writer), .data_start = offset(writer)};
    if (!column->dictionary) {
        chunk.uncompressed_size =
            add_page(writer, PAGE_DATA, ENCODING_PLAIN, column->count, column->plain);
        return chunk;
    }
    chunk.uncompressed_size = add_page(writer, PAGE_DICTIONARY, ENCODING_PLAIN_DICTIONARY,
                                       g_hash_table_size(column->dictionary), column->plain);
    chunk.data_start = offset(writer);
    g_autoptr(GString) indexes = g_string_new(NULL);
    column_encode_indexes(column, indexes);
    chunk.uncompressed_size +=
        add_page(writer, PAGE_DATA, ENCODING_PLAIN_DICTIONARY, column->count, indexes);
    return chunk;
}

static void describe_statistics(struct thrift *thrift, int field, const struct column *column)
{
    g_autoptr(GString) least = g_string_new(NULL);
    g_autoptr(GString) greatest = g_string_new(NULL);
    thrift_begin(thrift, field);
    thrift_i64(thrift, 3, 0); /* nulls */
    if (column_encode_bound(column, false, least) && column_encode_bound(column, true, greatest)) {
        thrift_binary(thrift, 5, greatest->str, greatest->len);
        thrift_binary(thrift, 6, least->str, least->len);
    }
    thrift_end(thrift);
}

static void describe_chunk(struct thrift *thrift, const struct column *column, struct chunk chunk,
                           int64_t end)
{
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_i64(thrift, 2, 0); /* an offset that is required, and deprecated */
    thrift_begin(thrift, 3);
    thrift_i32(thrift, 1, physical_types[column->declared->type]);
    thrift_list(thrift, 2, THRIFT_I32, 1);
    thrift_i32(thrift, THRIFT_ELEMENT,
               column->dictionary ? ENCODING_PLAIN_DICTIONARY : ENCODING_PLAIN);
    thrift_list(thrift, 3, THRIFT_BINARY, 1);
    thrift_string(thrift, THRIFT_ELEMENT, column->declared->name);
    thrift_i32(thrift, 4, CODEC_ZSTD);
    thrift_i64(thrift, 5, (int64_t)column->count);
    thrift_i64(thrift, 6, chunk.uncompressed_size);
    thrift_i64(thrift, 7, end - chunk.start);
    thrift_i64(thrift, 9, chunk.data_start);
    if (column->dictionary)
        thrift_i64(thrift, 11, chunk.start);
    describe_statistics(thrift, 12, column);
    thrift_end(thrift);
    thrift_end(thrift);
}

static void end_group(struct parquet_writer *writer)
{
    int64_t rows = (int64_t)writer->columns[0].count;
    int64_t uncompressed_size = 0;
    struct thrift group = {.bytes = writer->groups};
    thrift_begin(&group, THRIFT_ELEMENT);
    thrift_list(&group, 1, THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++) {
        struct column *column = &writer->columns[i];
        struct chunk chunk = add_chunk(writer, column);
        describe_chunk(&group, column, chunk, offset(writer));
        uncompressed_size += chunk.uncompressed_size;
        column_clear(column);
        column_init(column, column->declared);
    }
    thrift_i64(&group, 2, uncompressed_size);
    thrift_i64(&group, 3, rows);
    thrift_end(&group);
    writer->row_count += rows;
    writer->group_count++;
}

bool parquet_add_row(struct parquet_writer *writer, const union cell *row, GError **error)
{
    size_t bytes = 0;
    for (size_t i = 0; i < writer->column_count; i++) {
        column_add(&writer->columns[i], row[i]);
        bytes += writer->columns[i].plain->len;
    }
    if (writer->columns[0].count < PARQUET_GROUP_ROWS && bytes < PARQUET_GROUP_BYTES)
        return true;
    end_group(writer);
    return writer->file < 0 || flush(writer, error);
}

/* A union whose first member, an empty struct, is the one chosen. */
static void describe_first_choice(struct thrift *thrift, int field)
{
    thrift_begin(thrift, field);
    thrift_begin(thrift, 1);
    thrift_end(thrift);
    thrift_end(thrift);
}

static void describe_schema(struct thrift *thrift, int field, const struct parquet_writer *writer)
{
    thrift_list(thrift, field, THRIFT_STRUCT, writer->column_count + 1);
    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_string(thrift, 4, "schema");
    thrift_i32(thrift, 5, (int32_t)writer->column_count);
    thrift_end(thrift);
    for (size_t i = 0; i < writer->column_count; i++) {
        const struct parquet_column *column = writer->columns[i].declared;
        thrift_begin(thrift, THRIFT_ELEMENT);
        thrift_i32(thrift, 1, physical_types[column->type]);
        thrift_i32(thrift, 3, REPETITION_REQUIRED);
        thrift_string(thrift, 4, column->name);
        if (physical_types[column->type] == BYTE_ARRAY) {
            thrift_i32(thrift, 6, CONVERTED_UTF8);
            describe_first_choice(thrift, 10); /* the logical type STRING */
        }
        thrift_end(thrift);
    }
}

static void add_footer(struct parquet_writer *writer)
{
    int64_t start = offset(writer);
    struct thrift footer = {.bytes = writer->unwritten};
    thrift_begin(&footer, THRIFT_ELEMENT);
    thrift_i32(&footer, 1, 1); /* the version */
    describe_schema(&footer, 2, writer);
    thrift_i64(&footer, 3, writer->row_count);
    thrift_list(&footer, 4, THRIFT_STRUCT, writer->group_count);
    g_string_append_len(footer.bytes, writer->groups->str, (gssize)writer->groups->len);
    thrift_string(&footer, 6, "muster version " MUSTER_VERSION);
    /* Readers trust the bounds only if each column is said to have its type's own order. */
    thrift_list(&footer, 7, THRIFT_STRUCT, writer->column_count);
    for (size_t i = 0; i < writer->column_count; i++)
        describe_first_choice(&footer, THRIFT_ELEMENT);
    thrift_end(&footer);

    uint32_t size = GUINT32_TO_LE((uint32_t)(offset(writer) - start));
    g_string_append_len(writer->unwritten, (const char *)&size, sizeof size);
    g_string_append(writer->unwritten, MAGIC);
}

GBytes *parquet_contents(struct parquet_writer *writer)
{
    ASSERT(writer->file < 0);
    if (writer->columns[0].count > 0)
        end_group(writer);
    size_t pages_size = writer->unwritten->len;
    add_footer(writer);
    GBytes *contents = g_bytes_new(writer->unwritten->str, writer->unwritten->len);
    g_string_truncate(writer->unwritten, pages_size);
    return contents;
}

static bool publish(struct parquet_writer *writer, GError **error)
{
    if (fsync(writer->file) != 0 || g_rename(writer->draft_path, writer->path) != 0)
        return fail_with_errno(writer, error);
    g_clear_pointer(&writer->draft_path, g_free);
    return true;
}

bool parquet_close(struct parquet_writer *writer, GError **error)
{
    if (writer->columns[0].count > 0)
        end_group(writer);
    add_footer(writer);
    bool is_whole = flush(writer, error) && publish(writer, error);
    parquet_discard(writer);
    return is_whole;
}

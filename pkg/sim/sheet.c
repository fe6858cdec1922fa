/* Finds the header and its delimiter, and has libcsv split the rest. */
#include "sim/sheet.h"

#include <csv.h>
#include <errno.h>
#include <stdio.h>

#define DELIMITERS ",;\t"
#define UTF8_MARK "\xef\xbb\xbf"

struct sheet {
    struct sheet_reader *reader;
    FILE *stream;
    size_t size;
    GString *line;
    size_t line_number;
    size_t row_line; /* where the unfinished row began */
    size_t row_size;
    struct csv_parser parser;
    GPtrArray *cells; /* of that row */
    size_t width;
    size_t *places; /* of each column; SIZE_MAX if it is absent */
    GError *error;
};

/* False at the end of the file, and on an error. A line ends with LF, CRLF or CR. */
static bool read_line(struct sheet *sheet)
{
    g_string_truncate(sheet->line, 0);
    sheet->line_number++;
    int c;
    while ((c = getc_unlocked(sheet->stream)) != EOF && c != '\n' && c != '\r') {
        if (c == '\0')
            return FAIL(&sheet->error, "this is not UTF-8 text; save it as \"CSV UTF-8\"");
        if (sheet->row_size + sheet->line->len > SHEET_MAX_ROW_BYTES)
            return FAIL(&sheet->error, "a row may have at most %d KiB; is a quote left open?",
                        SHEET_MAX_ROW_BYTES >> 10);
        g_string_append_c(sheet->line, (char)c);
    }
    if (c == '\r' && (c = getc_unlocked(sheet->stream)) != '\n')
        ungetc(c, sheet->stream);
    if (ferror(sheet->stream))
        return FAIL(&sheet->error, "%s", g_strerror(errno));
    sheet->size += sheet->line->len + 1;
    if (sheet->size > SHEET_MAX_BYTES)
        return FAIL(&sheet->error, "a trace may have at most %d GiB", SHEET_MAX_BYTES >> 30);
    if (sheet->line_number == 1 && g_str_has_prefix(sheet->line->str, UTF8_MARK))
        g_string_erase(sheet->line, 0, strlen(UTF8_MARK));
    return c != EOF || sheet->line->len > 0;
}

static void on_cell(void *text, size_t size, void *data)
{
    const struct sheet *sheet = data;
    g_ptr_array_add(sheet->cells, g_strstrip(g_strndup(text ?: "", size)));
}

/* "Submit Time" is submit_time. */
static bool names_match(const char *a, const char *b)
{
    g_autofree char *left = g_strdelimit(g_strstrip(g_strdup(a)), " -", '_');
    g_autofree char *right = g_strdelimit(g_strstrip(g_strdup(b)), " -", '_');
    return g_ascii_strcasecmp(left, right) == 0;
}

/* Takes the cells for a header, and returns how many of the columns they name. */
static size_t match_header(struct sheet *sheet)
{
    size_t found = 0;
    for (size_t i = 0; i < sheet->reader->column_count; i++) {
        const char *name = sheet->reader->columns[i].name;
        sheet->places[i] = SIZE_MAX;
        for (guint place = 0; name && place < sheet->cells->len; place++) {
            if (!names_match(sheet->cells->pdata[place], name))
                continue;
            if (sheet->places[i] != SIZE_MAX && !sheet->error)
                g_set_error(&sheet->error, MUSTER_ERROR, 0, "two columns are called \"%s\"", name);
            sheet->places[i] = place;
        }
        found += sheet->places[i] != SIZE_MAX;
    }
    return found;
}

/* NULL if the cells that were last matched lack none. */
static const struct sheet_column *missing_column(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->reader->column_count; i++) {
        const struct sheet_column *column = &sheet->reader->columns[i];
        if (column->name && !column->is_optional && sheet->places[i] == SIZE_MAX)
            return column;
    }
    return NULL;
}

static void split_line(struct sheet *sheet, char delimiter)
{
    g_ptr_array_set_size(sheet->cells, 0);
    csv_set_delim(&sheet->parser, (unsigned char)delimiter);
    csv_parse(&sheet->parser, sheet->line->str, sheet->line->len, on_cell, NULL, sheet);
    csv_fini(&sheet->parser, on_cell, NULL, sheet);
}

static bool find_header(struct sheet *sheet)
{
    g_autoptr(GError) closest = g_error_new(MUSTER_ERROR, 0, "the file is empty");
    size_t best = 0;
    size_t best_line = 1;
    while (!sheet->error && sheet->line_number <= SHEET_MAX_TITLE_ROWS && read_line(sheet))
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            split_line(sheet, *delimiter);
            size_t found = match_header(sheet);
            const struct sheet_column *missing = missing_column(sheet);
            if (!missing)
                return !sheet->error;
            if (sheet->line->len == 0 || found + 1 <= best)
                continue;
            best = found + 1;
            best_line = sheet->line_number;
            g_clear_error(&closest);
            g_set_error(&closest, MUSTER_ERROR, 0,
                        "the header has no column \"%s\"; name the right one with %s",
                        missing->name, missing->flag);
        }
    if (!sheet->error) {
        sheet->error = g_steal_pointer(&closest);
        sheet->line_number = best_line;
    }
    return false;
}

static bool take_row(struct sheet *sheet, size_t filled)
{
    struct sheet_reader *reader = sheet->reader;
    if (filled > sheet->width)
        return FAIL(&sheet->error, "the row has %zu cells, and the header only %zu", filled,
                    sheet->width);
    g_autofree const char **cells = g_new(const char *, reader->column_count);
    for (size_t i = 0; i < reader->column_count; i++) {
        size_t place = sheet->places[i];
        cells[i] = place == SIZE_MAX ? NULL : place < filled ? sheet->cells->pdata[place] : "";
    }
    return reader->take_row(reader, cells, &sheet->error);
}

static void on_row(int terminator G_GNUC_UNUSED, void *data)
{
    struct sheet *sheet = data;
    size_t filled = sheet->cells->len;
    while (filled > 0 && !*(const char *)sheet->cells->pdata[filled - 1])
        filled--;
    if (filled > 0 && !sheet->error)
        take_row(sheet, filled);
    g_ptr_array_set_size(sheet->cells, 0);
    sheet->row_size = 0;
}

static void read_rows(struct sheet *sheet)
{
    sheet->width = sheet->cells->len;
    sheet->reader->delimiter = (char)csv_get_delim(&sheet->parser);
    g_ptr_array_set_size(sheet->cells, 0);
    csv_set_opts(&sheet->parser, CSV_REPALL_NL);
    while (!sheet->error && read_line(sheet)) {
        if (sheet->row_size == 0)
            sheet->row_line = sheet->line_number;
        g_string_append_c(sheet->line, '\n');
        sheet->row_size += sheet->line->len;
        csv_parse(&sheet->parser, sheet->line->str, sheet->line->len, on_cell, on_row, sheet);
    }
    if (sheet->row_size == 0)
        return;
    sheet->line_number = sheet->row_line;
    if (!sheet->error)
        g_set_error(&sheet->error, MUSTER_ERROR, 0, "a quote is never closed");
}

bool sheet_read(const char *path, struct sheet_reader *reader, GError **error)
{
    FILE *stream = fopen(path, "re");
    if (!stream)
        return FAIL(error, "%s: %s", path, g_strerror(errno));
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree size_t *places = g_new(size_t, reader->column_count);
    struct sheet sheet = {
        .reader = reader, .stream = stream, .line = line, .cells = cells, .places = places};
    csv_init(&sheet.parser, 0);
    if (find_header(&sheet))
        read_rows(&sheet);
    csv_free(&sheet.parser);
    fclose(stream);
    if (sheet.error)
        g_propagate_prefixed_error(error, sheet.error, "%s:%zu: ", path, sheet.line_number);
    return !sheet.error;
}

/* Everything that the plugin prints. Tenants write much of it, so what a terminal would obey is
 * shown escaped. Colour is used only on a terminal, and not with NO_COLOR. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "api/resources.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_NOTICE,
    STYLE_BAD,
};

/* Columns, aligned as kubectl's are. */
struct table;

struct table *table_new(void);
void table_cell(struct table *table, enum style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void table_end_row(struct table *table);

/* A cell for each of the words, which spaces separate. */
void table_headings(struct table *table, const char *words);

/* Frees the table. */
void table_print(struct table *table, FILE *stream);

/* One line on standard error. */
void remark(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Takes over the reference. */
void print_json(json_t *value);

/* The caller frees these. The first is like kubectl's ages: 45s, 3m20s, 5h, 12d. */
char *span_text(millis span);
char *amount_text(const char *resource, total value);

static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

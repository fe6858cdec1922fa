/* How jobs and explanations read on a terminal. */
#pragma once

#include "cli/terminal.h"
#include "explain/explanation.h"

enum style outlook_style(enum outlook outlook);

/* The caller frees these three. A job's size is what it has and asks for, of an accelerator or else
 * of CPU. A long list of names is cut short. */
char *size_text(const struct job *job);
char *estimate_text(millis estimate, millis now);
char *names_text(const char *const *names, size_t count);

/* Adds rows of a label and a text. `snapshot` is the one that was explained. */
void describe_explanation(struct table *table, const struct explanation *explanation,
                          const struct snapshot *snapshot);

/* One such row. The label is left out unless `is_first`. */
void add_fact(struct table *table, const char *label, bool is_first, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Builds and compares reasons. */
#include "api/reason.h"

const struct reason *reason_printf(enum reason_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    SHARED_AUTO atom text = atom_new(words);
    return REASON(code, .text = text);
}

const struct reason *reason_with_note(const struct reason *reason, const struct reason *note)
{
    SHARED_AUTO const struct reason *notes =
        reason->note ? reason_with_note(reason->note, note) : note;
    struct reason extended = *reason;
    extended.note = notes;
    return INTERN(&extended);
}

static bool refusals_agree(const struct node_refusals *a, const struct node_refusals *b)
{
    if (list_length(a) != list_length(b))
        return false;
    for (size_t i = 0; i < list_length(a); i++)
        if (a[i].resource != b[i].resource || a[i].filter_reason != b[i].filter_reason)
            return false;
    return true;
}

bool reasons_agree(const struct reason *a, const struct reason *b)
{
    if (a == b || !a || !b)
        return a == b;
    return a->code == b->code && a->namespace == b->namespace && a->job == b->job &&
           a->queue == b->queue && a->resource == b->resource && a->name == b->name &&
           a->text == b->text && refusals_agree(a->refusals, b->refusals) &&
           reasons_agree(a->cause, b->cause) && reasons_agree(a->note, b->note);
}

/* Joins the warnings of one job. */
#include "status/warnings.h"

G_GNUC_PRINTF(2, 3)
static void add(GString **text, const char *format, ...)
{
    *text = *text ? g_string_append(*text, "; ") : g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(*text, format, arguments);
    va_end(arguments);
}

static void check_names(struct unknown_names unknown, GString **text)
{
    if (unknown.priority_class)
        add(text, "PriorityClass \"%s\" does not exist, so the job has its pods' priority",
            unknown.priority_class);
    for (size_t i = 0; i < G_N_ELEMENTS(unknown.labels); i++)
        if (unknown.labels[i])
            add(text, "no node has the label \"%s\" that its topology names", unknown.labels[i]);
}

static void check_edits(const struct job *job, GString **text)
{
    if (job->state != JOB_RUNNING)
        return;
    if (job->spec->queue && job->spec->queue != job->queue)
        add(text, "this run stays in queue \"%s\", where it started", job->queue);
    if (job->spec->min_member > job->minimum)
        add(text, "this run keeps its minimum of %u", job->minimum);
}

atom job_warnings(const struct job *job, struct unknown_names unknown)
{
    GString *text = NULL;
    if (job->spec->ignored)
        add(&text, IGNORED_FIELDS "%s", job->spec->ignored);
    if (!job_is_finished(job))
        check_names(unknown, &text);
    check_edits(job, &text);
    g_autofree char *note = text ? g_string_free(text, false) : NULL;
    return atom_new(note);
}

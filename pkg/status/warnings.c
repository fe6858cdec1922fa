/* Words the settings of a job that can have no effect, for one Event. */
#include "cache/state.h"

G_GNUC_PRINTF(2, 3)
static void add(GString **text, const char *format, ...)
{
    *text = *text ? g_string_append(*text, "; ") : g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(*text, format, arguments);
    va_end(arguments);
}

static void check_names(const struct cache *cache, const struct job_spec *spec, GString **text)
{
    if (spec->priority_class && !cache->settings.ignore_priorities &&
        !objects_priority_class(cache, spec->priority_class))
        add(text, "PriorityClass \"%s\" does not exist, so the job has its pods' priority",
            spec->priority_class);
    const atom keys[] = {spec->required_topology, spec->preferred_topology};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i] && nodes_lack_label(cache, keys[i]))
            add(text, "no node has the label \"%s\" that its topology names", keys[i]);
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

atom warnings_of(const struct cache *cache, const struct job *job)
{
    GString *text = NULL;
    if (job->spec->ignored)
        add(&text, IGNORED_FIELDS "%s", job->spec->ignored);
    if (!job_is_finished(job))
        check_names(cache, job->spec, &text);
    check_edits(job, &text);
    g_autofree char *note = text ? g_string_free(text, false) : NULL;
    return atom_new(note);
}

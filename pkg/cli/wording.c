/* An explanation, top to bottom: the job, why it waits, who is in its way, and what would help. */
#include "cli/wording.h"

#include "base/timestamp.h"
#include "explain/tenure.h"

enum {
    MOST_NAMES_SHOWN = 6,
    MOST_HOLDERS_SHOWN = 5,
};

enum style outlook_style(enum outlook outlook)
{
    static const enum style styles[] = {
        [OUTLOOK_WAITING] = STYLE_NOTICE,  [OUTLOOK_CLEARING] = STYLE_NOTICE,
        [OUTLOOK_STARTING] = STYLE_GOOD,   [OUTLOOK_RUNNING] = STYLE_GOOD,
        [OUTLOOK_SUCCEEDED] = STYLE_FAINT, [OUTLOOK_FAILED] = STYLE_BAD,
        [OUTLOOK_CANCELLED] = STYLE_FAINT,
    };
    return styles[outlook];
}

const struct amount *chief_amount(const struct amount *resources)
{
    const struct amount *chief = NULL;
    FOR_EACH (amount, resources)
        if (resource_is_accelerator(amount->name) ||
            (!chief && g_str_equal(amount->name, RESOURCE_CPU)))
            chief = amount;
    return chief;
}

static int accelerators_first(gconstpointer left, gconstpointer right)
{
    atom a = *(const atom *)left;
    atom b = *(const atom *)right;
    return COMPARE(resource_is_accelerator(b), resource_is_accelerator(a)) ?: atom_compare(a, b);
}

void columns_add(GPtrArray *columns, atom resource)
{
    if (g_ptr_array_find(columns, resource, NULL) || g_str_equal(resource, RESOURCE_PODS))
        return;
    g_ptr_array_add(columns, (gpointer)resource);
    g_ptr_array_sort(columns, accelerators_first);
}

char *size_text(const struct job *job)
{
    SHARED_AUTO const struct amount *sum = REF(job->usage->allocated);
    resources_add(&sum, job->requested, 1);
    const struct amount *shown = chief_amount(sum);
    if (!shown)
        return g_strdup("-");
    g_autofree char *value = amount_text(shown->name, shown->value);
    return g_strjoin(" ", value, shown->name, NULL);
}

char *estimate_text(millis estimate, millis now)
{
    if (estimate <= now)
        return g_strdup(estimate ? "due" : "-");
    g_autofree char *span = span_text(estimate - now);
    return g_strconcat("in ", span, NULL);
}

char *time_left_text(const struct job *job, millis now)
{
    millis end = job_run_end(job);
    if (end == NEVER)
        return NULL;
    return end < now ? g_strdup("overdue") : span_text(end - now);
}

char *moment_text(millis time, millis now)
{
    g_autofree char *span = span_text(ABS(time - now));
    g_autofree char *stamp = timestamp_format(time, 0);
    return g_strdup_printf(time > now ? "in %s, at %s" : "%s ago, at %s", span, stamp);
}

char *names_text(const char *const *names, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MOST_NAMES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", names[i]);
    if (count > MOST_NAMES_SHOWN)
        g_string_append_printf(text, " and %zu more", count - MOST_NAMES_SHOWN);
    return g_string_free(text, false);
}

void add_fact(struct table *table, const char *label, bool is_first, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_cell(table, STYLE_STRONG, "%s%s", is_first ? label : "", is_first ? ":" : "");
    table_cell(table, STYLE_PLAIN, "%s", text);
    table_end_row(table);
}

static void describe_run(struct table *table, const struct job *job, millis now)
{
    ARENA_AUTO struct arena arena = {0};
    const atom *nodes = job_run_nodes(job, &arena);
    g_autofree char *names = names_text(nodes, list_length(nodes));
    g_autofree char *started = moment_text(job_run_start(job), now);
    add_fact(table, "Nodes", true, "%s", names);
    add_fact(table, "Started", true, "%s", started);
    g_autofree char *left = time_left_text(job, now);
    g_autofree char *end = timestamp_format(job_run_end(job), 0);
    if (left)
        add_fact(table, "Time left", true, "%s; it is declared to end by %s", left, end);
    else
        add_fact(table, "Time left", true, "unknown, as it declares no maxRuntime");
    /* A pod starts on a whole second, so a run that lasts until its stop may seem to end first. */
    if (job_deadline(job) == NEVER || job_deadline(job) - SECOND > job_run_end(job))
        return;
    g_autofree char *stop = moment_text(job_deadline(job), now);
    add_fact(table, "Stop", true, "%s, by its queue's maxRuntime", stop);
}

static void describe_start(struct table *table, const struct explanation *explanation, millis now)
{
    const struct job_summary *summary = &explanation->summary;
    const struct job *endless = explanation->unknown_end;
    g_autofree char *start = moment_text(summary->estimate, now);
    if (summary->estimate > now)
        add_fact(table, "Start", true, "%s, by declared run times", start);
    else if (summary->estimate)
        add_fact(table, "Start", true, "due now, by declared run times");
    else if (explanation->impossibility && !explanation->closures.nodes)
        add_fact(table, "Start", true, "never as things stand: %s", explanation->impossibility);
    else if (endless)
        add_fact(table, "Start", true, "unknown: %s/%s is in its way, and declares no maxRuntime",
                 endless->namespace, endless->name);
    g_autofree char *nodes =
        names_text(summary->reserved_nodes, list_length(summary->reserved_nodes));
    if (summary->reserved_nodes)
        add_fact(table, "Reserved", true, "%s", nodes);
}

static void describe_closures(struct table *table, const struct closures *closures, millis now)
{
    g_autofree char *nodes = names_text(closures->nodes, list_length(closures->nodes));
    g_autofree char *start = timestamp_format(closures->first_start, 0);
    g_autofree char *end = timestamp_format(closures->last_end, 0);
    add_fact(table, "Maintenance", true, "keeps it off %s, between %s and %s", nodes, start, end);
    millis lead = closures->first_start - now;
    g_autofree char *span = span_text(lead);
    g_autofree char *slack = span_text(lead - closures->runtime);
    if (lead > closures->runtime)
        add_fact(table, "", false, "to end in time, it would have to start within %s", slack);
    else if (lead > 0)
        add_fact(table, "", false, "%sif it started now, a maxRuntime under %s would end in time",
                 closures->assumes_runtime ? "without a maxRuntime it is taken to need a day; "
                                           : "",
                 span);
}

static void describe_state(struct table *table, const struct job_summary *summary, millis now)
{
    static const char *const glosses[OUTLOOK_CANCELLED + 1] = {
        [OUTLOOK_CLEARING] = "; it starts once other pods have left the room that is held for it",
        [OUTLOOK_STARTING] = "; it fits now, so a running scheduler is about to bind it",
    };
    const struct job *job = summary->job;
    g_autofree char *age = span_text(now - job->created);
    add_fact(table, job->history->owner_kind ?: "Job", true,
             "%s/%s, in queue \"%s\", created %s ago", job->namespace, job->name, job->queue, age);
    table_cell(table, STYLE_STRONG, "State:");
    table_cell(table, outlook_style(summary->outlook), "%s%s", outlook_name(summary->outlook),
               glosses[summary->outlook] ?: "");
    table_end_row(table);
    add_fact(table, "Pods", true, "%u bound, %u waiting, of a minimum of %u", job_bound_count(job),
             job_unbound_count(job), job->minimum);
    if (job->usage->placeholder_count > 0)
        add_fact(table, "To come", true, "%u, which its operator creates once others run",
                 job->usage->placeholder_count);
    if (summary->condition)
        add_fact(table, "Reason", true, "%s: %s", job_summary_reason(summary) ?: "Unknown",
                 summary->condition->message);
    if (job->is_held && summary->outlook == OUTLOOK_RUNNING)
        add_fact(table, "Hold", true,
                 "it runs on, but will not grow or start again until it is released");
    if (job->user && job->user != job->namespace)
        add_fact(table, "User", true, "%s", job->user);
    if (job_run_start(job))
        describe_run(table, job, now);
}

static void describe_holders(struct table *table, const struct explanation *explanation)
{
    atom resource = explanation->resource;
    total rest = 0;
    FOR_EACH_IN_VECTOR (holder, explanation->holders) {
        ptrdiff_t rank = holder - explanation->holders.items;
        if (rank >= MOST_HOLDERS_SHOWN) {
            rest += holder->amount;
            continue;
        }
        g_autofree char *amount = amount_text(resource, holder->amount);
        const struct job *job = holder->job;
        if (job)
            add_fact(table, "Held by", rank == 0, "%s/%s (queue \"%s\"): %s %s%s", job->namespace,
                     job->name, job->queue, amount, resource,
                     holder->is_waiting ? ", kept free for it" : "");
        else
            add_fact(table, "Held by", rank == 0, "other schedulers' pods: %s %s", amount,
                     resource);
    }
    g_autofree char *amount = rest > 0 ? amount_text(resource, rest) : NULL;
    if (amount)
        add_fact(table, "", false, "%zu more: %s %s",
                 explanation->holders.count - MOST_HOLDERS_SHOWN, amount, resource);
}

static void describe_remedies(struct table *table, const struct explanation *explanation)
{
    FOR_EACH_IN_VECTOR (remedy, explanation->remedies) {
        bool is_first = remedy == explanation->remedies.items;
        g_autofree char *cost = g_strdup_printf(", which evicts %u pod%s", remedy->evictions,
                                                plural(remedy->evictions));
        add_fact(table, "Starts with", is_first, "%s%s%s", is_first ? "" : "or ", remedy->text,
                 remedy->evictions > 0 ? cost : "");
    }
    if (explanation->remedies.count == 0 && explanation->is_stuck && explanation->summary.place > 0)
        add_fact(table, "Starts with", true, "no single change that was tried");
}

void describe_explanation(struct table *table, const struct explanation *explanation,
                          const struct snapshot *snapshot)
{
    const struct job_summary *summary = &explanation->summary;
    describe_state(table, summary, snapshot->now);
    describe_start(table, explanation, snapshot->now);
    if (explanation->closures.nodes)
        describe_closures(table, &explanation->closures, snapshot->now);
    if (explanation->constraint)
        add_fact(table, "Constraint", true, "%s", explanation->constraint);
    if (summary->place > 0)
        add_fact(table, "Place", true, "%u of %u in line, and %u of %u in its queue",
                 summary->place, explanation->line_length, summary->place_in_queue,
                 explanation->queue_length);
    describe_holders(table, explanation);
    describe_remedies(table, explanation);
}

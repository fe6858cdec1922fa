/* Sorts a job's pods into parts, by role, labels and rank. */
#include "api/parts.h"

static const enum task_state member_states[] = {TASK_ACTIVE, TASK_SUCCEEDED, TASK_PENDING};

/* A part while the tree is built. */
struct draft {
    struct job_part part;
    atom role; /* these three tell it from the other parts of its rule and parent */
    const atom *values;
    int64_t number;
    int64_t pods;
    int64_t active;
    int64_t last_rank;
    bool has_leader;
    bool has_children;
};

/* The Jobs of one role. */
struct span {
    int32_t first_job;
    int32_t stride; /* how many pods each has */
};

struct builder {
    struct arena *arena;
    const struct job *job;
    struct parts *parts;
    GHashTable *drafts;
    GHashTable *spans; /* by role */
};

static guint hash_draft(gconstpointer key)
{
    const struct draft *draft = key;
    guint rule = g_direct_hash(draft->part.rule) ^ g_direct_hash(draft->part.parent);
    return (rule ^ g_direct_hash(draft->values)) * 31 + g_direct_hash(draft->role) +
           (guint)draft->number;
}

static gboolean are_one_part(gconstpointer left, gconstpointer right)
{
    const struct draft *a = left;
    const struct draft *b = right;
    return a->part.parent == b->part.parent && a->part.rule == b->part.rule && a->role == b->role &&
           a->values == b->values && a->number == b->number;
}

static struct draft *draft_of(struct job_part *part)
{
    return CONTAINER_OF(part, struct draft, part);
}

static struct draft *add_draft(struct builder *builder, struct draft model)
{
    struct draft *draft = ARENA_NEW(builder->arena, struct draft, 1);
    *draft = model;
    draft->part.index = (uint32_t)builder->parts->list.count;
    PUSH(builder->arena, builder->parts->list, &draft->part);
    g_hash_table_add(builder->drafts, draft);
    return draft;
}

static void measure_spans(struct builder *builder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(member_states); i++)
        FOR_EACH_IN_SET (task, builder->job->tasks[member_states[i]]) {
            struct span *span = g_hash_table_lookup(builder->spans, task->role);
            if (!span) {
                span = ARENA_NEW(builder->arena, struct span, 1);
                span->first_job = INT32_MAX;
                g_hash_table_insert(builder->spans, (gpointer)task->role, span);
            }
            span->first_job = MIN(span->first_job, task->rank / RANKS_PER_JOB);
            span->stride = MAX(span->stride, task->rank % RANKS_PER_JOB + 1);
        }
}

/* From the role's first Job on, and without the gaps between one Job's ranks and the next's. */
static int64_t dense_rank(const struct builder *builder, const struct task *task)
{
    const struct span *span = g_hash_table_lookup(builder->spans, task->role);
    return (int64_t)(task->rank / RANKS_PER_JOB - span->first_job) * span->stride +
           task->rank % RANKS_PER_JOB;
}

static const atom *values_of(struct arena *arena, const atom *keys, const struct task *task)
{
    g_autofree atom *values = g_new(atom, list_length(keys));
    for (size_t i = 0; i < list_length(keys); i++)
        values[i] = labels_get(task->labels, keys[i]);
    return KEEP(arena, atom_list_new(values, list_length(keys)));
}

static bool takes_in(const struct sub_group *rule, const struct task *task)
{
    FOR_EACH (key, rule->label_keys)
        if (!labels_get(task->labels, *key))
            return false;
    return (!rule->roles || atom_list_contains(rule->roles, task->role)) &&
           (!rule->groups ||
            atom_list_contains(rule->groups, task->membership->scheduling_group)) &&
           (!rule->selector || selector_matches(rule->selector, task->labels, NULL));
}

static void enter(struct builder *builder, const struct task *task)
{
    struct job_part *part = builder->parts->list.items[0];
    int64_t rank = dense_rank(builder, task);
    FOR_EACH (rule, builder->job->spec->sub_groups) {
        if (!takes_in(rule, task))
            continue;
        const struct draft probe = {
            .part = {.parent = part, .rule = rule, .first = task},
            .role = rule->size ? task->role : NULL,
            .values = rule->label_keys ? values_of(builder->arena, rule->label_keys, task) : NULL,
            .number = rule->size ? rank / rule->size : 0};
        struct draft *draft =
            g_hash_table_lookup(builder->drafts, &probe) ?: add_draft(builder, probe);
        draft_of(part)->has_children = true;
        draft->pods++;
        draft->active += task_state(task) == TASK_ACTIVE;
        draft->last_rank = MAX(draft->last_rank, rank);
        draft->has_leader |= task->is_leader;
        part = &draft->part;
    }
    PUSH(builder->arena, builder->parts->entries, (struct part_entry){task->uid, part});
}

static int64_t role_minimum_of(const struct job *job, atom role)
{
    FOR_EACH (entry, job->roles)
        if (entry->role == role)
            return entry->count;
    return 0;
}

/* The pods need not come out even. The last part of a role may be short if the job could not start
 * without it, and is otherwise taken to be waiting for the rest. */
static bool may_be_short(const struct builder *builder, const struct draft *draft)
{
    int64_t size = draft->part.rule->size;
    struct draft next = *draft;
    next.number++;
    if (draft->last_rank + 1 != draft->number * size + draft->pods ||
        g_hash_table_contains(builder->drafts, &next))
        return false;
    const struct job *job = builder->job;
    return draft->has_leader || draft->number * size < role_minimum_of(job, draft->role) ||
           job_member_count(job) + job_count(job, TASK_PENDING) - draft->pods < job->minimum;
}

static int64_t minimum_of(const struct builder *builder, const struct draft *draft)
{
    const struct job *job = builder->job;
    const struct sub_group *rule = draft->part.rule;
    int64_t minimum = rule->minimum ?: rule->size ?: draft->has_children ? 1 : draft->pods;
    if (rule->size && draft->pods < minimum && may_be_short(builder, draft))
        minimum = draft->pods;
    if (draft->active == 0)
        return minimum;

    /* A part without a size does not break by getting more pods. */
    if (!rule->minimum && !rule->size)
        minimum = MIN(minimum, draft->part.counts[PARTS_RUNNING].all);
    /* Pods that have succeeded and are gone may have been this part's. */
    minimum -= MAX((int64_t)job->history->succeeded - job_count(job, TASK_SUCCEEDED), 0);
    /* An edit must not make a run harder to evict. */
    return CLAMP(minimum, 1,
                 job->history->grant ? MAX(job->history->grant->largest_part, 1) : INT32_MAX);
}

static void add_to_all(struct job_part *part, enum part_view view, int sign)
{
    for (; part; part = part->parent)
        part->counts[view].all += sign;
}

static void add_to_ready(struct job_part *part, enum part_view view, int sign)
{
    struct part_count change = {.pods = sign};
    for (; part; part = part->parent) {
        struct part_count *count = &part->counts[view];
        bool was_ready = part_is_ready(part, view);
        int64_t before = was_ready ? count->pods : 0;
        count->pods += change.pods;
        count->children += change.children;
        count->required += change.required;
        bool is_ready = part_is_ready(part, view);
        change.pods = (is_ready ? count->pods : 0) - before;
        change.children = is_ready - was_ready;
        change.required += part->rule && part->rule->is_required ? change.children : 0;
    }
}

void part_add(struct job_part *part, enum part_view view, int sign)
{
    add_to_all(part, view, sign);
    add_to_ready(part, view, sign);
}

static void count_members(const struct builder *builder,
                          void (*add)(struct job_part *, enum part_view, int))
{
    const struct part_entry *entry = builder->parts->entries.items;
    for (size_t i = 0; i < G_N_ELEMENTS(member_states); i++)
        for (uint32_t left = job_count(builder->job, member_states[i]); left > 0; left--, entry++)
            for (enum part_view view = member_states[i] == TASK_PENDING ? PARTS_EXISTING : 0;
                 view < PART_VIEW_COUNT; view++)
                add(entry->part, view, 1);
}

static int by_uid(const void *a, const void *b)
{
    return COMPARE((uintptr_t)((const struct part_entry *)a)->uid,
                   (uintptr_t)((const struct part_entry *)b)->uid);
}

struct parts *parts_new(struct arena *arena, const struct job *job)
{
    g_autoptr(GHashTable) drafts = g_hash_table_new(hash_draft, are_one_part);
    g_autoptr(GHashTable) spans = g_hash_table_new(NULL, NULL);
    struct builder builder = {arena, job, ARENA_NEW(arena, struct parts, 1), drafts, spans};
    struct job_part *root = &add_draft(&builder, (struct draft){0})->part;
    measure_spans(&builder);
    for (size_t i = 0; i < G_N_ELEMENTS(member_states); i++)
        FOR_EACH_IN_SET (task, job->tasks[member_states[i]])
            enter(&builder, task);
    count_members(&builder, add_to_all);

    /* Whole parts may have succeeded and be gone. */
    int64_t gone = MAX((int64_t)job->history->succeeded - job_count(job, TASK_SUCCEEDED), 0);
    root->minimum = MAX(job->minimum - gone, 0);
    /* A minimum includes the parts that it needs. If an edit has raised it, the run keeps its own,
     * and is bound by no number of parts either. */
    bool counts_parts = gone == 0 && !(job->history->grant && job->minimum < job->spec->min_member);
    FOR_EACH (rule, job->spec->sub_groups)
        root->min_required += rule->is_required && counts_parts;
    for (size_t index = 1; index < builder.parts->list.count; index++) {
        struct job_part *part = builder.parts->list.items[index];
        part->minimum = minimum_of(&builder, draft_of(part));
        part->min_children = counts_parts ? part->rule->min_children : 0;
    }
    count_members(&builder, add_to_ready);
    SORT(builder.parts->entries, by_uid);
    return builder.parts;
}

struct job_part *parts_find(const struct parts *parts, const struct task *task)
{
    const struct part_entry probe = {.uid = task->uid};
    const struct part_entry *entry =
        parts->entries.count > 0
            ? bsearch(&probe, parts->entries.items, parts->entries.count, sizeof probe, by_uid)
            : NULL;
    return entry ? entry->part : parts->list.items[0];
}

const struct job_part *part_incomplete(const struct job_part *part)
{
    while (part->parent && part_is_ready(part, PARTS_EXISTING))
        part = part->parent;
    return part->parent ? part : NULL;
}

const struct reason *part_explain_incomplete(const struct job_part *part, const struct job *job)
{
    const struct part_count *count = &part->counts[PARTS_EXISTING];
    if (count->children < part->min_children || !part->parent)
        return REASON(REASON_TOO_FEW_PARTS, .job = job->name,
                      .have = part->parent ? count->children : count->required,
                      .want = part->parent ? part->min_children : part->min_required);
    return REASON(REASON_TOO_FEW_IN_PART, .job = job->name, .name = part->first->name,
                  .have = count->pods, .want = part->minimum);
}

const struct reason *parts_objection(const struct parts *parts, const struct job *job)
{
    const struct job_part *incomplete = parts->list.items[0];
    FOR_EACH_IN_VECTOR (entry, parts->list) {
        const struct job_part *part = *entry;
        const struct part_count *count = &part->counts[PARTS_EXISTING];
        /* A pod that has succeeded may have been started again under its rank. */
        if (part->parent && part->rule->size && job->history->succeeded == 0 &&
            count->all > part->rule->size)
            return REASON(REASON_RANKS_REPEAT, .job = job->name, .have = count->all,
                          .want = part->rule->size);
        if (!part_is_ready(part, PARTS_EXISTING) && part_is_within(part, incomplete))
            incomplete = part;
    }
    return part_is_ready(parts->list.items[0], PARTS_EXISTING)
               ? NULL
               : part_explain_incomplete(incomplete, job);
}

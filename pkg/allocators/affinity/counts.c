/* Fills tallies, and routes each move to the few that it may concern. */
#include "allocators/affinity/counts.h"

/* An array is much quicker than the table, but thousands of rules by host would need gigabytes. */
enum {
    MOST_CELLS_IN_ARRAYS = 1 << 16
};

struct cell {
    int32_t pods[LENS_COUNT];
};

/* A list of the tallies that wait for pods with one trait, or with marks of one value. */
struct follower {
    struct tally *tally;
    atom key; /* of the mark */
    const struct follower *next;
    size_t length;
};

static const bool is_seen[PRESENCE_COUNT][LENS_COUNT] = {
    [PRESENCE_STAYING] = {[LENS_PRESENT] = true, [LENS_EXPECTED] = true, [LENS_FUTURE] = true},
    [PRESENCE_PIPELINED] = {[LENS_EXPECTED] = true, [LENS_FUTURE] = true},
    [PRESENCE_VICTIM] = {[LENS_PRESENT] = true, [LENS_EXPECTED] = true},
    [PRESENCE_TERMINATING] = {[LENS_PRESENT] = true, [LENS_EXPECTED] = true},
    [PRESENCE_STUCK] = {[LENS_PRESENT] = true, [LENS_EXPECTED] = true, [LENS_FUTURE] = true},
};

static guint hash_criterion(gconstpointer key)
{
    const struct criterion *criterion = key;
    uint64_t sum = (uintptr_t)criterion->query + 3 * (uintptr_t)criterion->all_of +
                   5 * (uintptr_t)criterion->bearers + 7 * (uintptr_t)criterion->topology +
                   11 * (uintptr_t)criterion->field;
    return (guint)(sum >> 3);
}

static gboolean criteria_are_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct criterion)) == 0;
}

void tallies_clear(struct tallies *tallies)
{
    g_clear_pointer(&tallies->by_criterion, g_hash_table_unref);
    g_clear_pointer(&tallies->followers, g_hash_table_unref);
    g_clear_pointer(&tallies->cells, g_hash_table_unref);
}

static bool matches(const struct tally *tally, atom namespace, const struct label *labels)
{
    struct namespace_set namespaces = tally->owner->state->namespaces;
    FOR_EACH (term, tally->criterion.all_of)
        if (pod_term_is_required(term, false) &&
            !pod_query_matches(term->query, namespace, labels, namespaces))
            return false;
    return pod_query_matches(tally->criterion.query, namespace, labels, namespaces);
}

bool tally_matches(const struct tally *tally, const struct task *task)
{
    return matches(tally, task->namespace, task->labels);
}

static gpointer cell_key(const struct tally *tally, uint32_t node)
{
    return GSIZE_TO_POINTER(tally->first_cell + tally_domain(tally, node));
}

/* NULL if the domain has had no pod. */
static struct cell *find_cell(const struct tally *tally, uint32_t node)
{
    return tally->cells ? &tally->cells[tally_domain(tally, node)]
                        : g_hash_table_lookup(tally->owner->cells, cell_key(tally, node));
}

int32_t tally_count(const struct tally *tally, uint32_t node, enum lens lens)
{
    if (tally->sum[lens] == 0 || tally_domain(tally, node) == NOWHERE)
        return 0;
    const struct cell *cell = find_cell(tally, node);
    return cell ? cell->pods[lens] : 0;
}

static void change_level(struct arena *arena, struct levels *levels, int32_t from, int32_t to)
{
    while (levels->domains.count <= (size_t)to)
        PUSH(arena, levels->domains, 0);
    levels->domains.items[from]--;
    levels->domains.items[to]++;
    levels->lowest = MIN(levels->lowest, to);
    while (levels->domains.items[levels->lowest] == 0)
        levels->lowest++;
}

static void add(struct tally *tally, uint32_t node, enum presence presence, int32_t pods)
{
    const struct field *field = tally->criterion.field;
    bool is_terminating = presence == PRESENCE_TERMINATING || presence == PRESENCE_STUCK;
    if (pods == 0 || node == NOWHERE || tally_domain(tally, node) == NOWHERE ||
        (field && (is_terminating || !field->includes[node])))
        return;
    struct arena *arena = &tally->owner->state->arena;
    struct cell *cell = find_cell(tally, node);
    if (!cell) {
        cell = ARENA_NEW(arena, struct cell, 1);
        g_hash_table_insert(tally->owner->cells, cell_key(tally, node), cell);
    }
    for (enum lens lens = 0; lens < LENS_COUNT; lens++) {
        if (!is_seen[presence][lens])
            continue;
        if (field)
            change_level(arena, &tally->levels[lens], cell->pods[lens], cell->pods[lens] + pods);
        cell->pods[lens] += pods;
        tally->sum[lens] += pods;
    }
}

static void add_affinity_group(struct tally *tally, const struct trait *trait)
{
    const struct state *state = tally->owner->state;
    FOR_EACH_IN_SET (headcount, affinity_groups_nodes(tally->owner->affinity_groups, trait)) {
        uint32_t node = node_table_find(state->nodes, headcount->node);
        for (enum presence presence = 0; presence < PRESENCE_COUNT; presence++)
            add(tally, node, presence, headcount->pods[presence]);
    }
}

static const struct follower *followers_of(const struct tallies *tallies, gconstpointer subject)
{
    return g_hash_table_lookup(tallies->followers, subject);
}

static void subscribe(struct tally *tally, atom key, gconstpointer subject)
{
    const struct follower *next = followers_of(tally->owner, subject);
    struct follower *follower = ARENA_NEW(&tally->owner->state->arena, struct follower, 1);
    *follower = (struct follower){tally, key, next, next ? next->length + 1 : 1};
    g_hash_table_insert(tally->owner->followers, (gpointer)subject, follower);
}

static struct mark least_followed_mark(const struct tally *tally)
{
    struct mark best = {0};
    size_t fewest = SIZE_MAX;
    struct mark mark;
    for (size_t at = 0; pod_query_next_mark(tally->criterion.query, &at, &mark);) {
        const struct follower *first = followers_of(tally->owner, mark.value);
        size_t length = first ? first->length : 0;
        if (length < fewest) {
            fewest = length;
            best = mark;
        }
    }
    return best;
}

static void start_counting(struct tally *tally)
{
    struct state *state = tally->owner->state;
    const struct criterion *criterion = &tally->criterion;
    if (tally->first_cell + criterion->topology->domain_count <= MOST_CELLS_IN_ARRAYS)
        tally->cells = ARENA_NEW(&state->arena, struct cell, criterion->topology->domain_count);
    for (enum lens lens = 0; criterion->field && lens < LENS_COUNT; lens++)
        PUSH(&state->arena, tally->levels[lens].domains, criterion->field->domain_count);
    if (criterion->bearers) {
        /* The trait's address is the key, so keep it alive. If its last pod left and it were freed,
         * another trait could get the same address. */
        subscribe(tally, NULL, KEEP(&state->arena, REF(criterion->bearers)));
        add_affinity_group(tally, criterion->bearers);
        return;
    }
    if (!criterion->query->selector)
        return;
    struct mark mark = least_followed_mark(tally);
    subscribe(tally, mark.key, mark.value);
    struct trait_index index = tally->owner->affinity_groups->by_label;
    FOR_EACH_IN_SET (trait, trait_index_get(index, trait_index_rarest(index, criterion->query)))
        if (matches(tally, trait->namespace, trait->labels))
            add_affinity_group(tally, trait);
}

const struct tally *tallies_get(struct tallies *tallies, struct criterion criterion)
{
    if (!tallies->by_criterion) {
        tallies->by_criterion = g_hash_table_new(hash_criterion, criteria_are_equal);
        tallies->followers = g_hash_table_new(NULL, NULL);
        tallies->cells = g_hash_table_new(NULL, NULL);
    }
    struct tally *tally = g_hash_table_lookup(tallies->by_criterion, &criterion);
    if (tally)
        return tally;
    size_t number = g_hash_table_size(tallies->by_criterion);
    tally = ARENA_NEW(&tallies->state->arena, struct tally, 1);
    *tally = (struct tally){.criterion = criterion,
                            .owner = tallies,
                            .first_cell = number * tallies->state->nodes->node_count};
    g_hash_table_insert(tallies->by_criterion, &tally->criterion, tally);
    start_counting(tally);
    return tally;
}

void tallies_follow(struct tallies *tallies, const struct allocation *allocation, int sign)
{
    if (!tallies->followers)
        return;
    const struct task *task = allocation->task;
    struct mark mark;
    for (size_t at = 0; pod_next_mark(task->namespace, task->labels, &at, &mark);)
        for (const struct follower *it = followers_of(tallies, mark.value); it; it = it->next)
            if (it->key == mark.key && tally_matches(it->tally, task))
                add(it->tally, allocation->node, presence_of(allocation), sign);
    FOR_EACH (term, task->shape->pod_terms) {
        SHARED_AUTO const struct trait *trait = trait_of_term(term);
        for (const struct follower *it = followers_of(tallies, trait); it; it = it->next)
            add(it->tally, allocation->node, presence_of(allocation), sign);
    }
}

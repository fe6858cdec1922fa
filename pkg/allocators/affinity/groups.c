/* Keeps cohorts and their indexes. An index changes only when a cohort begins or ends. */
#include "allocators/affinity/groups.h"

/* Each new key means counting every pod again. With this many, cohorts keep all their labels. */
enum {
    MAX_LABEL_KEYS = 32
};

enum presence presence_of(const struct allocation *allocation)
{
    bool is_releasing = allocation->status == STATUS_RELEASING;
    if (allocation->task->deletion_began)
        return is_releasing ? PRESENCE_TERMINATING : PRESENCE_STUCK;
    if (is_releasing)
        return PRESENCE_CONDEMNED;
    return allocation->status == STATUS_PIPELINED ? PRESENCE_HELD : PRESENCE_STAYING;
}

const struct trait *trait_of_term(const struct pod_term *term)
{
    SHARED_AUTO const struct pod_term *alone = INTERN(term);
    return INTERN(&(struct trait){.term = alone});
}

struct headcount_set cohorts_nodes(const struct cohorts *cohorts, const struct trait *trait)
{
    const struct cohort *cohort = cohort_set_find(cohorts->all, &(struct cohort){.trait = trait});
    return cohort ? cohort->nodes : (struct headcount_set){0};
}

struct trait_set trait_index_get(struct trait_index index, struct mark mark)
{
    const struct posting *posting =
        trait_index_find(index, &(struct posting){.key = mark.key, .value = mark.value});
    return posting ? posting->traits : (struct trait_set){0};
}

struct mark trait_index_rarest(struct trait_index index, const struct pod_query *query)
{
    struct mark rarest = {0};
    uint32_t fewest = UINT32_MAX;
    struct mark mark;
    for (size_t at = 0; pod_query_next_mark(query, &at, &mark);) {
        struct trait_set traits = trait_index_get(index, mark);
        if (SET_SIZE(traits) < fewest) {
            fewest = SET_SIZE(traits);
            rarest = mark;
        }
    }
    return rarest;
}

static void post(struct trait_index *index, struct mark mark, const struct trait *trait,
                 bool present)
{
    SHARED_AUTO struct posting *posting = SHARE(&(struct posting){
        .key = mark.key, .value = mark.value, .traits = trait_index_get(*index, mark)});
    (present ? trait_set_put : trait_set_remove)(&posting->traits, trait);
    (SET_SIZE(posting->traits) > 0 ? trait_index_put : trait_index_remove)(index, posting);
}

/* A term goes under its rarest mark, so that a label which many jobs' terms name, such as a role,
 * does not make each pod that has it look at them all. */
static void index_trait(struct cohorts *cohorts, const struct trait *trait, bool present)
{
    struct mark mark;
    if (!trait->term)
        for (size_t at = 0; pod_next_mark(trait->namespace, trait->labels, &at, &mark);)
            post(&cohorts->by_label, mark, trait, present);
    else if (present)
        post(&cohorts->by_term, trait_index_rarest(cohorts->by_term, trait->term->query), trait,
             true);
    else
        for (size_t at = 0; pod_query_next_mark(trait->term->query, &at, &mark);)
            post(&cohorts->by_term, mark, trait, false);
}

static void count_on_node(struct headcount_set *nodes, atom node, enum presence presence, int sign)
{
    const struct headcount none = {.node = node};
    SHARED_AUTO struct headcount *headcount = SHARE(headcount_set_find(*nodes, &none) ?: &none);
    headcount->pods[presence] += sign;
    bool is_empty = memcmp(headcount->pods, none.pods, sizeof none.pods) == 0;
    (is_empty ? headcount_set_remove : headcount_set_put)(nodes, headcount);
}

static void count(struct cohorts *cohorts, const struct trait *trait, atom node,
                  enum presence presence, int sign)
{
    SHARED_AUTO struct cohort *cohort =
        SHARE(&(struct cohort){.trait = trait, .nodes = cohorts_nodes(cohorts, trait)});
    bool existed = SET_SIZE(cohort->nodes) > 0;
    count_on_node(&cohort->nodes, node, presence, sign);
    bool exists = SET_SIZE(cohort->nodes) > 0;
    (exists ? cohort_set_put : cohort_set_remove)(&cohorts->all, cohort);
    if (exists != existed)
        index_trait(cohorts, trait, exists);
}

static bool keeps_all_labels(const struct cohorts *cohorts)
{
    return list_length(cohorts->label_keys) == MAX_LABEL_KEYS;
}

/* Returns a new reference. */
static const struct label *telling_labels(const struct cohorts *cohorts, const struct label *labels)
{
    if (keeps_all_labels(cohorts))
        return REF(labels);
    struct label kept[MAX_LABEL_KEYS];
    size_t length = 0;
    FOR_EACH (label, labels)
        if (atom_list_contains(cohorts->label_keys, label->key))
            kept[length++] = *label;
    return INTERN_LIST(kept, length);
}

void cohorts_update(struct cohorts *cohorts, const struct allocation *allocation, atom node,
                    int sign)
{
    const struct task *task = allocation->task;
    FOR_EACH (term, task->shape->pod_terms) {
        SHARED_AUTO const struct trait *trait = trait_of_term(term);
        count(cohorts, trait, node, presence_of(allocation), sign);
    }
    if (!cohorts->has_every_pod)
        return;
    SHARED_AUTO const struct label *labels = telling_labels(cohorts, task->labels);
    SHARED_AUTO const struct trait *trait =
        INTERN(&(struct trait){.namespace = task->namespace, .labels = labels});
    count(cohorts, trait, node, presence_of(allocation), sign);
}

static void add_keys_of(struct cohorts *cohorts, const struct pod_query *query)
{
    cohorts->has_every_pod = true;
    FOR_EACH (requirement, query->selector ? query->selector->requirements : NULL) {
        size_t length = list_length(cohorts->label_keys);
        if (!requirement->key || keeps_all_labels(cohorts) ||
            atom_list_contains(cohorts->label_keys, requirement->key))
            continue;
        atom keys[MAX_LABEL_KEYS];
        for (size_t i = 0; i < length; i++)
            keys[i] = cohorts->label_keys[i];
        keys[length] = requirement->key;
        HAND_OVER(cohorts->label_keys, atom_list_new(keys, length + 1));
    }
}

bool cohorts_prepare_for(struct cohorts *cohorts, const struct shape *shape)
{
    bool had_every_pod = cohorts->has_every_pod;
    size_t key_count = list_length(cohorts->label_keys);
    FOR_EACH (term, shape->pod_terms)
        add_keys_of(cohorts, term->query);
    FOR_EACH (spread, shape->spreads)
        add_keys_of(cohorts, spread->query);
    if (cohorts->has_every_pod == had_every_pod && list_length(cohorts->label_keys) == key_count)
        return false;
    SET_CLEAR(cohorts->all);
    SET_CLEAR(cohorts->by_label);
    SET_CLEAR(cohorts->by_term);
    return true;
}

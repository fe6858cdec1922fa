/* Keeps the affinity groups and their indexes, which change only when a group begins or ends. */
#include "allocators/affinity/groups.h"

/* Groups keep only the labels that rules read, and each new key means counting every pod again. To
 * bound that work, they keep all labels once there are this many keys. */
enum {
    MAX_LABEL_KEYS = 32
};

enum presence presence_of(const struct allocation *allocation)
{
    bool is_releasing = allocation->status == STATUS_RELEASING;
    if (allocation->task->life->deletion_began)
        return is_releasing ? PRESENCE_TERMINATING : PRESENCE_STUCK;
    if (is_releasing)
        return PRESENCE_VICTIM;
    return allocation->status == STATUS_PIPELINED ? PRESENCE_PIPELINED : PRESENCE_STAYING;
}

const struct trait *trait_of_term(const struct pod_term *term)
{
    SHARED_AUTO const struct pod_term *alone = INTERN(term);
    return INTERN(&(struct trait){.term = alone});
}

struct headcount_set affinity_groups_nodes(const struct affinity_groups *affinity_groups,
                                           const struct trait *trait)
{
    const struct affinity_group *affinity_group =
        affinity_group_set_find(affinity_groups->all, &(struct affinity_group){.trait = trait});
    return affinity_group ? affinity_group->nodes : (struct headcount_set){0};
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
static void index_trait(struct affinity_groups *affinity_groups, const struct trait *trait,
                        bool present)
{
    struct mark mark;
    if (!trait->term)
        for (size_t at = 0; pod_next_mark(trait->namespace, trait->labels, &at, &mark);)
            post(&affinity_groups->by_label, mark, trait, present);
    else if (present)
        post(&affinity_groups->by_term,
             trait_index_rarest(affinity_groups->by_term, trait->term->query), trait, true);
    else
        for (size_t at = 0; pod_query_next_mark(trait->term->query, &at, &mark);)
            post(&affinity_groups->by_term, mark, trait, false);
}

static void count_on_node(struct headcount_set *nodes, atom node, enum presence presence, int sign)
{
    const struct headcount none = {.node = node};
    SHARED_AUTO struct headcount *headcount = SHARE(headcount_set_find(*nodes, &none) ?: &none);
    headcount->pods[presence] += sign;
    bool is_empty = memcmp(headcount->pods, none.pods, sizeof none.pods) == 0;
    (is_empty ? headcount_set_remove : headcount_set_put)(nodes, headcount);
}

static void count(struct affinity_groups *affinity_groups, const struct trait *trait, atom node,
                  enum presence presence, int sign)
{
    SHARED_AUTO struct affinity_group *affinity_group = SHARE(&(struct affinity_group){
        .trait = trait, .nodes = affinity_groups_nodes(affinity_groups, trait)});
    bool existed = SET_SIZE(affinity_group->nodes) > 0;
    count_on_node(&affinity_group->nodes, node, presence, sign);
    bool exists = SET_SIZE(affinity_group->nodes) > 0;
    (exists ? affinity_group_set_put : affinity_group_set_remove)(&affinity_groups->all,
                                                                  affinity_group);
    if (exists != existed)
        index_trait(affinity_groups, trait, exists);
}

static bool keeps_all_labels(const struct affinity_groups *affinity_groups)
{
    return list_length(affinity_groups->label_keys) == MAX_LABEL_KEYS;
}

/* Returns a new reference. */
static const struct label *telling_labels(const struct affinity_groups *affinity_groups,
                                          const struct label *labels)
{
    if (keeps_all_labels(affinity_groups))
        return REF(labels);
    struct label kept[MAX_LABEL_KEYS];
    size_t length = 0;
    FOR_EACH (label, labels)
        if (atom_list_contains(affinity_groups->label_keys, label->key))
            kept[length++] = *label;
    return INTERN_LIST(kept, length);
}

void affinity_groups_update(struct affinity_groups *affinity_groups,
                            const struct allocation *allocation, atom node, int sign)
{
    const struct task *task = allocation->task;
    FOR_EACH (term, task->shape->pod_terms) {
        SHARED_AUTO const struct trait *trait = trait_of_term(term);
        count(affinity_groups, trait, node, presence_of(allocation), sign);
    }
    if (!affinity_groups->has_every_pod)
        return;
    SHARED_AUTO const struct label *labels = telling_labels(affinity_groups, task->labels);
    SHARED_AUTO const struct trait *trait =
        INTERN(&(struct trait){.namespace = task->namespace, .labels = labels});
    count(affinity_groups, trait, node, presence_of(allocation), sign);
}

static void add_keys_of(struct affinity_groups *affinity_groups, const struct pod_query *query)
{
    affinity_groups->has_every_pod = true;
    FOR_EACH (requirement, query->selector ? query->selector->requirements : NULL) {
        size_t length = list_length(affinity_groups->label_keys);
        if (!requirement->key || keeps_all_labels(affinity_groups) ||
            atom_list_contains(affinity_groups->label_keys, requirement->key))
            continue;
        atom keys[MAX_LABEL_KEYS];
        for (size_t i = 0; i < length; i++)
            keys[i] = affinity_groups->label_keys[i];
        keys[length] = requirement->key;
        HAND_OVER(affinity_groups->label_keys, atom_list_new(keys, length + 1));
    }
}

bool affinity_groups_prepare_for(struct affinity_groups *affinity_groups, const struct shape *shape)
{
    bool had_every_pod = affinity_groups->has_every_pod;
    size_t key_count = list_length(affinity_groups->label_keys);
    FOR_EACH (term, shape->pod_terms)
        add_keys_of(affinity_groups, term->query);
    FOR_EACH (spread, shape->spreads)
        add_keys_of(affinity_groups, spread->query);
    if (affinity_groups->has_every_pod == had_every_pod &&
        list_length(affinity_groups->label_keys) == key_count)
        return false;
    SET_CLEAR(affinity_groups->all);
    SET_CLEAR(affinity_groups->by_label);
    SET_CLEAR(affinity_groups->by_term);
    return true;
}

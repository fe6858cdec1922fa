/* Keeps cohorts and their indexes. An index changes only when a cohort begins or ends. */
#include "allocators/affinity/groups.h"

enum presence task_presence(const struct task *task)
{
    if (task->deletion_began)
        return task->stuck ? PRESENCE_STUCK : PRESENCE_TERMINATING;
    if (task->evicted_at)
        return PRESENCE_CONDEMNED;
    return task->held ? PRESENCE_HELD : PRESENCE_STAYING;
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

static void count_on_node(struct headcount_set *nodes, const struct task *task, int sign)
{
    const struct headcount none = {.node = task->node};
    SHARED_AUTO struct headcount *headcount = SHARE(headcount_set_find(*nodes, &none) ?: &none);
    headcount->pods[task_presence(task)] += sign;
    bool is_empty = memcmp(headcount->pods, none.pods, sizeof none.pods) == 0;
    (is_empty ? headcount_set_remove : headcount_set_put)(nodes, headcount);
}

void cohorts_count(struct cohorts *cohorts, const struct trait *trait, const struct task *task,
                   int sign)
{
    SHARED_AUTO struct cohort *cohort =
        SHARE(&(struct cohort){.trait = trait, .nodes = cohorts_nodes(cohorts, trait)});
    bool existed = SET_SIZE(cohort->nodes) > 0;
    count_on_node(&cohort->nodes, task, sign);
    bool exists = SET_SIZE(cohort->nodes) > 0;
    (exists ? cohort_set_put : cohort_set_remove)(&cohorts->all, cohort);
    if (exists != existed)
        index_trait(cohorts, trait, exists);
}

void cohorts_clear(struct cohorts *cohorts)
{
    SET_CLEAR(cohorts->all);
    SET_CLEAR(cohorts->by_label);
    SET_CLEAR(cohorts->by_term);
}

/* Keeps the indexes of a census. */
#include "model/census.h"

/* Each key costs memory for every pod that has it. Queries on further keys scan a namespace. */
enum {
    MAX_LABEL_KEYS = 32
};

static void edit_index(struct task_index *index, struct bucket key, const struct task *task,
                       bool present)
{
    const struct bucket *known = task_index_find(*index, &key);
    SHARED_AUTO struct bucket *bucket = SHARE(known ?: &key);
    if (present)
        task_set_put(&bucket->tasks, task);
    else
        task_set_remove(&bucket->tasks, task);
    if (SET_SIZE(bucket->tasks) > 0)
        task_index_put(index, bucket);
    else
        task_index_remove(index, bucket);
}

const struct requirement *pod_query_anchor(const struct pod_query *query)
{
    const struct requirement *anchor = NULL;
    if (query->selector)
        FOR_EACH (requirement, query->selector->requirements)
            if (requirement_is_equality(requirement))
                anchor = requirement;
    return anchor;
}

static void edit(struct census *census, const struct task *task, bool present)
{
    FOR_EACH (port, task->shape->ports)
        edit_index(&census->by_port, (struct bucket){.key = port->port, .value = task->node}, task,
                   present);
    FOR_EACH (term, task->shape->pod_terms) {
        const struct requirement *anchor = pod_query_anchor(term->query);
        struct bucket key = {.key = anchor ? anchor->key : NULL,
                             .value = anchor ? anchor->values[0] : NULL,
                             .query = term->query};
        edit_index(&census->by_term, key, task, present);
    }
    if (!census->knows_everyone)
        return;
    edit_index(&census->by_namespace, (struct bucket){.key = task->namespace}, task, present);
    FOR_EACH (label, task->labels)
        if (atom_list_contains(census->label_keys, label->key))
            edit_index(&census->by_label, (struct bucket){.key = label->key, .value = label->value},
                       task, present);
}

bool census_concerns(const struct census *census, const struct task *task)
{
    return census->knows_everyone || task->shape->ports || task->shape->pod_terms;
}

void census_add(struct census *census, const struct task *task)
{
    edit(census, task, true);
}

void census_remove(struct census *census, const struct task *task)
{
    edit(census, task, false);
}

static void index_keys_of(struct census *census, const struct pod_query *query)
{
    census->knows_everyone = true;
    if (!query->selector)
        return;
    FOR_EACH (requirement, query->selector->requirements) {
        size_t count = list_length(census->label_keys);
        if (requirement->match != MATCH_IN || count == MAX_LABEL_KEYS ||
            atom_list_contains(census->label_keys, requirement->key))
            continue;
        atom keys[MAX_LABEL_KEYS];
        for (size_t i = 0; i < count; i++)
            keys[i] = census->label_keys[i];
        keys[count] = requirement->key;
        HAND_OVER(census->label_keys, atom_list_new(keys, count + 1));
    }
}

bool census_prepare_for(struct census *census, const struct shape *shape)
{
    bool knew_everyone = census->knows_everyone;
    size_t key_count = list_length(census->label_keys);
    FOR_EACH (term, shape->pod_terms)
        index_keys_of(census, term->query);
    FOR_EACH (spread, shape->spreads)
        index_keys_of(census, spread->query);
    return census->knows_everyone != knew_everyone || list_length(census->label_keys) != key_count;
}

struct task_set task_index_get(struct task_index index, atom key, atom value)
{
    const struct bucket *bucket =
        task_index_find(index, &(struct bucket){.key = key, .value = value});
    return bucket ? bucket->tasks : (struct task_set){0};
}

static bool uses_port(const struct task *task, const struct host_port *wanted)
{
    FOR_EACH (port, task->shape->ports)
        if (host_ports_clash(port, wanted))
            return true;
    return false;
}

bool census_port_is_taken(const struct census *census, const struct shape *shape, atom node,
                          bool leaving_counts)
{
    FOR_EACH (wanted, shape->ports)
        FOR_EACH_IN_SET (task, task_index_get(census->by_port, wanted->port, node))
            if ((leaving_counts || !task_is_releasing(task)) && uses_port(task, wanted))
                return true;
    return false;
}

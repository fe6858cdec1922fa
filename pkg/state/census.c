/* Keeps the indexes of a census. */
#include "state/census.h"

/* Each new key means counting every pod again. With this many, cohorts keep all their labels. */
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

static bool keeps_all_labels(const struct census *census)
{
    return list_length(census->label_keys) == MAX_LABEL_KEYS;
}

/* Returns a new reference. */
static const struct label *telling_labels(const struct census *census, const struct label *labels)
{
    if (keeps_all_labels(census))
        return REF(labels);
    struct label kept[MAX_LABEL_KEYS];
    size_t count = 0;
    FOR_EACH (label, labels)
        if (atom_list_contains(census->label_keys, label->key))
            kept[count++] = *label;
    return INTERN_LIST(kept, count);
}

static void count_task(struct census *census, const struct task *task, int sign)
{
    FOR_EACH (term, task->shape->pod_terms) {
        SHARED_AUTO const struct trait *trait = trait_of_term(term);
        cohorts_count(&census->cohorts, trait, task, sign);
    }
    if (!census->knows_everyone)
        return;
    SHARED_AUTO const struct label *labels = telling_labels(census, task->labels);
    SHARED_AUTO const struct trait *trait =
        INTERN(&(struct trait){.namespace = task->namespace, .labels = labels});
    cohorts_count(&census->cohorts, trait, task, sign);
}

static void edit(struct census *census, const struct task *task, bool present)
{
    FOR_EACH (port, task->shape->ports)
        edit_index(&census->by_port, (struct bucket){.key = port->port, .value = task->node}, task,
                   present);
    if (census->knows_pins && task->shape->pins)
        edit_index(&census->by_pin, (struct bucket){.value = task->node}, task, present);
    if (task->mounts)
        edit_index(&census->by_mount, (struct bucket){.value = task->node}, task, present);
    FOR_EACH (mount, task->mounts)
        if (mount->claim)
            edit_index(&census->by_mount, (struct bucket){.key = mount->id}, task, present);
    if (!census->knows_everyone && !task->shape->pod_terms)
        return;
    const struct task *old = task_set_find(census->counted, task);
    if (present)
        count_task(census, task, 1);
    if (old)
        count_task(census, old, -1);
    (present ? task_set_put : task_set_remove)(&census->counted, task);
}

bool census_concerns(const struct census *census, const struct task *task)
{
    return census->knows_everyone || task->shape->ports || task->shape->pod_terms || task->mounts ||
           (census->knows_pins && task->shape->pins);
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
        if (!requirement->key || keeps_all_labels(census) ||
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
    if (census->knows_everyone == knew_everyone && list_length(census->label_keys) == key_count)
        return false;
    SET_CLEAR(census->counted);
    cohorts_clear(&census->cohorts);
    return true;
}

const struct amount *census_appetite(const struct census *census, atom accelerator)
{
    const struct appetite *appetite =
        appetite_set_find(census->appetites, &(struct appetite){.accelerator = accelerator});
    return appetite ? appetite->requests : NULL;
}

void census_weigh(struct census *census, const struct amount *request, int sign)
{
    /* The work is quadratic, and a pod that names its own node gets round the limit. */
    if (list_length(request) > SHAPE_MAX_ENTRIES)
        return;
    FOR_EACH (amount, request) {
        if (!resource_is_accelerator(amount->name))
            continue;
        SHARED_AUTO struct appetite *appetite = SHARE(&(struct appetite){
            .accelerator = amount->name, .requests = census_appetite(census, amount->name)});
        resources_add(&appetite->requests, request, sign);
        (appetite->requests ? appetite_set_put : appetite_set_remove)(&census->appetites, appetite);
    }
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

/* Matches pod queries. */
#include "allocators/affinity/terms.h"

bool pod_query_matches(const struct pod_query *query, atom namespace, const struct label *labels,
                       struct namespace_set namespaces)
{
    if (!selector_matches(query->selector, labels, NULL))
        return false;
    if (atom_list_contains(query->namespaces, namespace))
        return true;
    if (!query->namespace_selector)
        return false;
    const struct namespace *known =
        namespace_set_find(namespaces, &(struct namespace){.name = namespace});
    return selector_matches(query->namespace_selector, known ? known->labels : NULL, NULL);
}

bool pod_next_mark(atom namespace, const struct label *labels, size_t *at, struct mark *mark)
{
    size_t count = list_length(labels);
    size_t index = (*at)++;
    if (index < count)
        *mark = (struct mark){labels[index].key, labels[index].value};
    else
        *mark = (struct mark){.value = index == count ? namespace : NULL};
    return index <= count + 1;
}

bool pod_query_next_mark(const struct pod_query *query, size_t *at, struct mark *mark)
{
    const struct requirement *requirements = query->selector ? query->selector->requirements : NULL;
    size_t count = list_length(requirements);
    while (*at < count) {
        const struct requirement *requirement = &requirements[(*at)++];
        if (requirement_is_equality(requirement)) {
            *mark = (struct mark){requirement->key, requirement->values[0]};
            return true;
        }
    }
    bool has_one_namespace = list_length(query->namespaces) == 1 && !query->namespace_selector;
    *mark = (struct mark){.value = has_one_namespace ? query->namespaces[0] : NULL};
    return (*at)++ == count;
}

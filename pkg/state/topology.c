/* Groups the nodes by domain. */
#include "state/topology.h"

static void number_domains(const struct node_table *nodes, struct topology *topology)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *domain_of = g_new(uint32_t, nodes->node_count);
    for (uint32_t node = 0; node < nodes->node_count; node++) {
        atom value = labels_get(nodes->rows[node].node->labels, topology->key);
        if (value && !g_hash_table_contains(numbers, value))
            g_hash_table_insert(numbers, (gpointer)value,
                                GUINT_TO_POINTER(topology->domain_count++));
        domain_of[node] = value ? GPOINTER_TO_UINT(g_hash_table_lookup(numbers, value)) : NOWHERE;
    }
    topology->domain_of = SHARE_NUMBERS(domain_of, nodes->node_count);
}

/* A counting sort. */
static void group_nodes(uint32_t node_count, struct topology *topology)
{
    g_autofree uint32_t *starts = g_new0(uint32_t, topology->domain_count + 1);
    for (uint32_t node = 0; node < node_count; node++)
        if (topology->domain_of[node] != NOWHERE)
            starts[topology->domain_of[node] + 1]++;
    for (uint32_t domain = 0; domain < topology->domain_count; domain++)
        starts[domain + 1] += starts[domain];
    topology->starts = SHARE_NUMBERS(starts, topology->domain_count + 1);

    g_autofree uint32_t *grouped = g_new0(uint32_t, node_count);
    for (uint32_t node = 0; node < node_count; node++)
        if (topology->domain_of[node] != NOWHERE)
            grouped[starts[topology->domain_of[node]]++] = node;
    topology->nodes = SHARE_NUMBERS(grouped, node_count);
}

const struct topology *topology_new(const struct node_table *nodes, atom key)
{
    struct topology *topology = SHARE(&(struct topology){.key = key});
    number_domains(nodes, topology);
    group_nodes(nodes->node_count, topology);
    return topology;
}

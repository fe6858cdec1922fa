/* Turns rule recipes into what the decoder would make of the same fields. */
#include "support/rules.h"

#include "allocators/affinity/terms.h"
#include "support/notation.h"

static const struct pod_query *query_of(struct arena *arena, const struct rule_recipe *rule)
{
    const char *fallback = rule->namespace_selector ? NULL : "default";
    struct pod_query query = {
        .selector = selector_from(arena, rule->selector),
        .namespaces = atoms_from(arena, rule->namespaces ?: fallback),
        .namespace_selector = selector_from(arena, rule->namespace_selector),
    };
    return KEEP(arena, INTERN(&query));
}

const struct shape *cluster_rules(struct cluster *cluster, const struct rule_recipe *rules,
                                  size_t count)
{
    struct arena *arena = &cluster->arena;
    VECTOR(struct pod_term) terms = {0};
    VECTOR(struct spread) spreads = {0};
    for (const struct rule_recipe *rule = rules; rule < rules + count; rule++) {
        const struct pod_query *query = query_of(arena, rule);
        atom key = atom_from(arena, rule->topology_key);
        if (rule->kind == RULE_SPREAD)
            PUSH(arena, spreads,
                 (struct spread){.query = query,
                                 .topology_key = key,
                                 .max_skew = rule->max_skew ?: 1,
                                 .min_domains = rule->min_domains ?: 1,
                                 .required = rule->weight == 0,
                                 .honours_affinity = rule->ignores_affinity ? 0 : 1,
                                 .honours_taints = rule->honours_taints});
        else
            PUSH(arena, terms,
                 (struct pod_term){.query = query,
                                   .topology_key = key,
                                   .repels = rule->kind == RULE_APART,
                                   .weight = rule->weight});
    }
    struct shape *shape = ARENA_NEW(arena, struct shape, 1);
    shape->pod_terms = KEEP(arena, INTERN_LIST(terms.items, terms.count));
    shape->spreads = KEEP(arena, INTERN_LIST(spreads.items, spreads.count));
    return shape;
}

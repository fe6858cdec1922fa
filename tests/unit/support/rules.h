/* Pod affinity terms and spread constraints, for the `shape` of a recipe:
 *
 *     .shape = RULES(cluster, APART(HOSTNAME, "app=web"), SPREAD("zone", "app=web", .max_skew = 2))
 */
#pragma once

#include "support/cluster.h"

enum rule_kind {
    RULE_NEAR,
    RULE_APART,
    RULE_SPREAD,
};

struct rule_recipe {
    enum rule_kind kind;
    const char *topology_key;
    const char *selector;
    const char *namespaces; /* "default", unless there is a namespace selector */
    const char *namespace_selector;
    int32_t weight; /* makes a term preferred, and a constraint ScheduleAnyway */
    int32_t max_skew;
    int32_t min_domains;
    bool ignores_affinity;
    bool honours_taints;
};

/* Has only terms and constraints. The cluster's arena keeps it. */
const struct shape *cluster_rules(struct cluster *cluster, const struct rule_recipe *rules,
                                  size_t count);

#define RULE(kind_, key, ...) \
    ((struct rule_recipe){.kind = (kind_), .topology_key = (key), .selector = __VA_ARGS__})
#define NEAR(...) RULE(RULE_NEAR, __VA_ARGS__)
#define APART(...) RULE(RULE_APART, __VA_ARGS__)
#define SPREAD(...) RULE(RULE_SPREAD, __VA_ARGS__)

#define RULES(cluster, ...)                                     \
    cluster_rules(cluster, (struct rule_recipe[]){__VA_ARGS__}, \
                  G_N_ELEMENTS(((struct rule_recipe[]){__VA_ARGS__})))

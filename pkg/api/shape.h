/* A shape is what a pod needs and where it may go. Shapes are interned, so a shape's address is
 * the scheduling key: whatever is worked out for one pod holds for all that share it. */
#pragma once

#include "api/node.h"

BEGIN_INTERNED

struct host_port {
    atom port;    /* with its protocol, as in "8080/TCP" */
    atom address; /* NULL for 0.0.0.0 */
    PLAIN_DATA;
};

/* Which pods a rule is about. A term that names no namespace has its own pod's filled in. */
struct pod_query {
    const struct selector *selector;
    const atom *namespaces;
    const struct selector *namespace_selector; /* NULL if it has none */
    PLAIN_DATA;
};

struct pod_term {
    const struct pod_query *query;
    atom topology_key;
    PLAIN_DATA;
    int32_t repels; /* anti-affinity */
    int32_t weight; /* 0 if it is required */
};

struct spread {
    const struct pod_query *query; /* with the pod's matchLabelKeys folded in */
    atom topology_key;
    PLAIN_DATA;
    int32_t max_skew;
    int32_t min_domains;
    int32_t required; /* DoNotSchedule */
    int16_t honours_affinity;
    int16_t honours_taints;
};

/* What one container, or a run of them, must get from one NUMA zone on a node that aligns pods. */
struct pin {
    const struct amount *peak;
    const struct amount *lasting; /* once the init containers have ended */
    PLAIN_DATA;
};

/* A pod that is already bound keeps no spreads. Another scheduler's keeps no node rules either. */
struct shape {
    const struct amount *request; /* has no zeros, and always one of "pods" */
    const struct pin *pins;
    const struct node_rules *node_rules;
    const struct host_port *ports;
    const struct pod_term *pod_terms;
    const struct spread *spreads;
    PLAIN_DATA;
};

END_INTERNED

/* A waiting pod with more resources, pod terms or spreads than this is refused. */
enum {
    SHAPE_MAX_ENTRIES = 64
};

/* Whether it asks for nothing but a pod slot. */
static inline bool shape_is_best_effort(const struct shape *shape)
{
    return list_length(shape->request) <= 1;
}

static inline bool host_ports_clash(const struct host_port *a, const struct host_port *b)
{
    return a->port == b->port && (!a->address || !b->address || a->address == b->address);
}

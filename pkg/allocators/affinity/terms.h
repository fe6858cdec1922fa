/* What pod affinity terms and spread constraints say about two pods. */
#pragma once

#include "api/objects.h"
#include "api/shape.h"

BEGIN_INTERNED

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

END_INTERNED

/* Whether the query is about a pod with this namespace and these labels. */
bool pod_query_matches(const struct pod_query *query, atom namespace, const struct label *labels,
                       struct namespace_set namespaces);

static inline bool pod_term_is_required(const struct pod_term *term, bool repels)
{
    return term->weight == 0 && (term->repels != 0) == repels;
}

/* What pods are looked up by: a label, a namespace (no key), or being a pod (neither). */
struct mark {
    atom key;
    atom value;
};

/* Each of these yields the marks in turn, and is false after the last. `at` starts at 0. Every pod
 * that a query matches has all of the query's marks, of which there is at least one. */
bool pod_next_mark(atom namespace, const struct label *labels, size_t *at, struct mark *mark);
bool pod_query_next_mark(const struct pod_query *query, size_t *at, struct mark *mark);

/* What pod affinity terms and spread constraints say about two pods. */
#pragma once

#include "api/objects.h"
#include "api/shape.h"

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

/* A pod on a node. */
struct resident {
    atom namespace;
    const struct label *labels;
    const struct shape *shape;
    const struct node *node;
};

/* Whether a hard rule that let `pod` onto its node might refuse it, now that `other` has come. */
bool resident_is_disturbed(const struct resident *pod, const struct resident *other,
                           struct namespace_set namespaces);

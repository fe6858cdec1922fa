/* Counts of pods by topology domain, for affinity and spread rules. A tally is filled from the
 * affinity groups when it is first asked for, and from then on follows the session's moves. */
#pragma once

#include "allocators/affinity/groups.h"
#include "state/state.h"

/* Which pods a count includes. */
enum lens {
    LENS_PRESENT,  /* those that are on a node, leaving or not */
    LENS_EXPECTED, /* also the pipelined ones */
    LENS_FUTURE,   /* the same, without those that are leaving */
    LENS_COUNT,
};

/* The lens that shows every pod that could be in the way. */
static inline enum lens lens_of(enum view view)
{
    return view == VIEW_NOW ? LENS_EXPECTED : LENS_FUTURE;
}

/* A spread constraint's eligible nodes: those whose pods it counts. */
struct field {
    const bool *includes; /* by node */
    uint32_t domain_count;
};

/* What to count: the pods that match `query`, or else those that have `bearers`' term. */
struct criterion {
    const struct pod_query *query;
    const struct pod_term *all_of; /* a list, whose required affinity terms must match too */
    const struct trait *bearers;
    const struct topology *topology;
    const struct field *field; /* for a spread constraint, which ignores terminating pods */
};

/* How many of a field's domains have each count, so that the least is known without a scan. */
struct levels {
    VECTOR(uint32_t) domains;
    int32_t lowest;
};

struct tally {
    struct criterion criterion;
    struct tallies *owner;
    struct cell *cells; /* by domain; if it is NULL, they are in the owner's table */
    size_t first_cell;
    int32_t sum[LENS_COUNT];
    struct levels levels[LENS_COUNT]; /* with a field */
};

/* With the first two fields set, it is empty and ready. */
struct tallies {
    struct state *state;
    const struct affinity_groups *affinity_groups;
    GHashTable *by_criterion;
    GHashTable *followers; /* by a term's trait, or by the value of a mark */
    GHashTable *cells;     /* only of domains that have had a pod */
};

void tallies_clear(struct tallies *tallies);

/* Lives as long as the session. */
const struct tally *tallies_get(struct tallies *tallies, struct criterion criterion);

void tallies_follow(struct tallies *tallies, const struct allocation *allocation, int sign);

/* Nodes that have passed the filters, and their scores, to which a rule adds up to `weight` times
 * `most`. */
struct scoring {
    const uint32_t *nodes;
    size_t count;
    int64_t *scores;
    int64_t weight;
    int64_t most;
};

/* Whether the criterion's query, and `all_of`, match the task. */
bool tally_matches(const struct tally *tally, const struct task *task);

static inline uint32_t tally_domain(const struct tally *tally, uint32_t node)
{
    return tally->criterion.topology->domain_of[node];
}

/* The pods in the node's domain; 0 if it is in none. */
int32_t tally_count(const struct tally *tally, uint32_t node, enum lens lens);

/* What is on each node: the free resources, and every allocator's data.
 *
 * The cache owns one state, which follows the cluster. A session, the recheck at commit and a
 * what-if each work on a fork of it, and all of them put a pod on a node with state_add(). A state
 * belongs to one thread at a time. state/rules.h asks the allocators about it.
 */
#pragma once

#include "state/allocator.h"
#include "state/node_store.h"
#include "state/topology.h"
#include "state/usage.h"

enum {
    MAX_ALLOCATORS = 8
};

struct state {
    struct arena arena;
    millis now;
    const struct node_table *nodes; /* in the cache's state, NULL until state_refresh() */
    struct idle idle;
    struct namespace_set namespaces;
    struct usage_index usage;      /* these three follow the cluster, and not a session's moves */
    struct usage_index pool_usage; /* empty unless `nodes` has several pools */
    struct appetite_set appetites;
    struct {
        struct allocator_context items[MAX_ALLOCATORS];
        size_t count;
    } allocators;

    /* Only in a fork. */
    GHashTable *topologies; /* by label key; may be shared with earlier forks of the same nodes */
    millis changes_at;      /* when time alone will change an allocator's answer, or NEVER */
    bool has_releasing;     /* an allocator has more in VIEW_FUTURE than in VIEW_NOW */
    bool can_roll_back;     /* so a pod that has just been removed may come back */

    /* Only in the cache's state. */
    struct node_store store;
    GHashTable *tasks; /* borrowed */
    bool is_synced;
};

/* For the cache. `allocators` is ended by NULL, and `tasks` has every pod that is known. */
struct state *state_new(const struct allocator *const *allocators, GHashTable *tasks);

/* Copies the columns, and shares the rest. */
struct state *state_fork(const struct state *state);

/* A fork of the cache's state that is ready for a session. See the allocators' hook `snapshot`. */
struct state *state_snapshot(struct state *state, struct choices unwritten);

/* Accepts NULL. */
void state_free(struct state *state);

/* Makes the cache's `nodes` and `idle` valid, until a node next changes. */
void state_refresh(struct state *state);

/* For any object but a pod. */
enum relevance state_observe(struct state *state, const struct change *change);

/* Has the allocators amend every node of the cache's state again. */
void state_amend_nodes(struct state *state);

/* A pod has changed in the cluster, or in a what-if. Either may be NULL. True if an allocator says
 * that this could alter a plan. */
bool state_update_task(struct state *state, const struct task *old, const struct task *task);

/* For an estimate, once a pod has been taken out: frees what controllers would. */
void state_vacate(struct state *state, const struct task *task);

/* Adds nodes to a fork, each like the model with only other schedulers' pods on it. */
void state_add_nodes(struct state *state, const struct node *model, const struct node **nodes,
                     uint32_t count);

/* Puts a pod on its node with 1, and takes it off with -1. It checks nothing. */
void state_add(struct state *state, const struct allocation *allocation, int sign);

/* For a pod that holds room on a node. */
struct allocation state_allocation_of(const struct state *state, const struct task *task);

/* Calls one allocator's `update` for every pod on a node, for an index that it starts only once
 * some pod needs it. */
void state_replay(struct allocator_context *allocator);

/* Both are borrowed. The first is NULL if there is no such node. */
const struct node *state_find_node(const struct state *state, atom name);
const struct topology *state_topology(struct state *state, atom key);

static inline const struct node *state_node(const struct state *state, uint32_t node)
{
    return state->nodes->rows[node].node;
}

static inline atom state_node_name(const struct state *state, const struct allocation *allocation)
{
    return allocation->task->node ?: state_node(state, allocation->node)->name;
}

/* May be negative. */
static inline int64_t state_idle(const struct state *state, enum view view, uint32_t column,
                                 uint32_t node)
{
    size_t cell = node_table_cell(state->nodes, column, node);
    int64_t room = state->idle.cells[view][cell];
    return view == VIEW_NOW ? MIN(room, state->idle.cells[VIEW_FUTURE][cell]) : room;
}

/* By node. For VIEW_NOW, state_idle() may be less. */
static inline const int64_t *state_idle_cells(const struct state *state, enum view view,
                                              uint32_t column)
{
    return state->idle.cells[view] + node_table_cell(state->nodes, column, 0);
}

/* Whether the node lacks some resource that the task asks for, now that the task is on it. */
bool state_is_overdrawn(const struct state *state, const struct allocation *allocation,
                        enum view view);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names. */
/* Points `self` at the context of each allocator that has the hook. */
#define FOR_EACH_ALLOCATOR(self, state_, hook)                                   \
    for (struct allocator_context *self = (state_)->allocators.items;            \
         self < (state_)->allocators.items + (state_)->allocators.count; self++) \
        if (!self->allocator->hook) {                                            \
        } else
/* NOLINTEND(bugprone-macro-parentheses) */

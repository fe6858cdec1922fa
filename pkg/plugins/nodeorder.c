/* kube-batch's node scores: even load, and what a pod says that it prefers. */

#include "allocators/affinity/affinity.h"
#include "plugins/load.h"
#include "plugins/plugins.h"

#include <stdlib.h>

enum {
    WEIGHT_LEAST_REQUESTED,
    WEIGHT_MOST_REQUESTED,
    WEIGHT_BALANCED_RESOURCE,
    WEIGHT_NODE_AFFINITY,
    WEIGHT_POD_AFFINITY,
    WEIGHT_TAINT_TOLERATION,
    WEIGHT_TOPOLOGY_SPREAD,
    NODEORDER_ARGUMENT_COUNT,
};

struct plugin_state {
    struct staples columns;
};

static void open_nodeorder(struct plugin_context *self)
{
    self->state = ARENA_NEW(session_arena(self->session), struct plugin_state, 1);
    self->state->columns = staples_of(session_nodes(self->session));
}

static int64_t score(struct plugin_context *self, const struct shape_info *shape_info,
                     uint32_t node, enum view view)
{
    const struct staples *columns = &self->state->columns;
    int64_t fullness;
    int64_t imbalance = 0;
    if (shape_is_best_effort(shape_info->shape)) {
        /* Such pods move no other column, so by any other they would all go to one node. */
        fullness = load_fullness(load_of(self->session, shape_info, columns->pods, node, view));
    } else {
        struct load cpu = load_of(self->session, shape_info, columns->cpu, node, view);
        struct load memory = load_of(self->session, shape_info, columns->memory, node, view);
        int64_t by_cpu = load_fullness(cpu.capacity ? cpu : memory);
        int64_t by_memory = load_fullness(memory.capacity ? memory : cpu);
        fullness = (by_cpu + by_memory) / 2;
        imbalance = llabs(by_cpu - by_memory);
    }
    return self->arguments[WEIGHT_LEAST_REQUESTED] * (SCORE_MAX - fullness) +
           self->arguments[WEIGHT_MOST_REQUESTED] * fullness +
           self->arguments[WEIGHT_BALANCED_RESOURCE] * (SCORE_MAX - imbalance);
}

static int64_t attraction(const struct node_rules *rules, const struct node *node)
{
    int64_t sum = 0;
    FOR_EACH (term, rules->preferred)
        sum += selector_matches(term->selector, node->labels, node->name) ? term->weight : 0;
    return sum;
}

static int64_t aversion(const struct node_rules *rules, const struct node *node)
{
    int64_t count = 0;
    FOR_EACH (taint, node->taints)
        count += taint->effect == EFFECT_PREFER_NO_SCHEDULE && !node_rules_tolerate(rules, taint);
    return count;
}

/* Each measure is scaled by its greatest value on a node that the pod's rules allow. */
static void prefer(const struct plugin_context *self, const struct shape *shape, int64_t *scores)
{
    const struct node_rules *rules = shape->node_rules;
    uint32_t count = session_node_count(self->session);
    int64_t most_attraction = 1;
    int64_t most_aversion = 1;
    for (uint32_t index = 0; index < count; index++) {
        const struct node *node = session_node(self->session, index);
        if (node_rules_select(rules, node) && node_rules_tolerate_node(rules, node)) {
            int64_t weights = attraction(rules, node);
            int64_t taints = aversion(rules, node);
            most_attraction = MAX(most_attraction, weights);
            most_aversion = MAX(most_aversion, taints);
        }
    }
    for (uint32_t index = 0; index < count; index++) {
        const struct node *node = session_node(self->session, index);
        int64_t liking = SCORE_MAX * attraction(rules, node) / most_attraction;
        int64_t dislike = SCORE_MAX * aversion(rules, node) / most_aversion;
        scores[index] += self->arguments[WEIGHT_NODE_AFFINITY] * MIN(liking, SCORE_MAX) +
                         self->arguments[WEIGHT_TAINT_TOLERATION] * MAX(SCORE_MAX - dislike, 0);
    }
}

static unsigned pre_filter(struct plugin_context *self, const struct task_info *member,
                           enum view view)
{
    const struct affinity_weights weights = {self->arguments[WEIGHT_POD_AFFINITY],
                                             self->arguments[WEIGHT_TOPOLOGY_SPREAD], SCORE_MAX};
    return affinity_pre_score(session_state(self->session), member->task, view, weights)
               ? WILL_SCORE
               : 0;
}

static void score_nodes(struct plugin_context *self, const struct task_info *member G_GNUC_UNUSED,
                        const uint32_t *nodes, size_t count, int64_t *scores)
{
    affinity_score(session_state(self->session), nodes, count, scores);
}

static const struct plugin_argument arguments[NODEORDER_ARGUMENT_COUNT + 1] = {
    [WEIGHT_LEAST_REQUESTED] = {"leastrequested.weight", .fallback = 1},
    [WEIGHT_MOST_REQUESTED] = {"mostrequested.weight", .fallback = 0},
    [WEIGHT_BALANCED_RESOURCE] = {"balancedresource.weight", .fallback = 1},
    [WEIGHT_NODE_AFFINITY] = {"nodeaffinity.weight", .fallback = 1},
    [WEIGHT_POD_AFFINITY] = {"podaffinity.weight", .fallback = 1},
    [WEIGHT_TAINT_TOLERATION] = {"tainttoleration.weight", .fallback = 3},
    [WEIGHT_TOPOLOGY_SPREAD] = {"podtopologyspread.weight", .fallback = 2},
};

const struct plugin nodeorder_plugin = {
    .name = "nodeorder",
    .arguments = arguments,
    .open = open_nodeorder,
    .prefer = prefer,
    .score = score,
    .pre_filter = pre_filter,
    .score_nodes = score_nodes,
};

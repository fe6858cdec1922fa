/* The allocator's hooks, over the groups of pods and the counts that are made from them. */
#include "allocators/affinity/affinity.h"

#include "allocators/affinity/inter_pod.h"
#include "allocators/affinity/spread.h"

struct allocator_data {
    struct affinity_groups
        affinity_groups; /* a shared value itself, which gives this one its layout */
};

struct allocator_scratch {
    struct tallies tallies;
    struct inter_pod required_terms;
    struct inter_pod preferred_terms;
    struct spreading required_spreads;
    struct spreading preferred_spreads;
    bool has_required_terms;
    struct affinity_weights weights; /* 0 for a score that is skipped */
};

static struct allocator_data *new_data(void)
{
    return (struct allocator_data *)SHARE(&(struct affinity_groups){});
}

static struct allocator_scratch *scratch_of(struct allocator_context *self)
{
    if (self->scratch)
        return self->scratch;
    struct allocator_scratch *scratch = ARENA_NEW(&self->state->arena, struct allocator_scratch, 1);
    struct tallies *tallies = &scratch->tallies;
    *scratch = (struct allocator_scratch){
        .tallies = {.state = self->state, .affinity_groups = &self->data->affinity_groups},
        .required_terms = {.tallies = tallies, .is_required = true},
        .preferred_terms = {.tallies = tallies},
        .required_spreads = {.tallies = tallies, .is_required = true},
        .preferred_spreads = {.tallies = tallies}};
    return self->scratch = scratch;
}

static void close_scratch(struct allocator_context *self)
{
    if (!self->scratch)
        return;
    tallies_clear(&self->scratch->tallies);
    spreading_clear(&self->scratch->required_spreads);
    spreading_clear(&self->scratch->preferred_spreads);
}

static void update(struct allocator_context *self, const struct allocation *allocation, int sign)
{
    if (!self->data->affinity_groups.has_every_pod && !allocation->task->shape->pod_terms)
        return;
    affinity_groups_update(&self->data->affinity_groups, allocation,
                           state_node_name(self->state, allocation), sign);
    if (self->scratch) {
        tallies_follow(&self->scratch->tallies, allocation, sign);
        inter_pod_follow(&self->scratch->required_terms, allocation, sign);
    }
}

static bool observe_task(struct allocator_context *self, const struct task *old G_GNUC_UNUSED,
                         const struct task *task)
{
    if (task && task->job && !task->node &&
        affinity_groups_prepare_for(&self->data->affinity_groups, task->shape))
        state_replay(self);
    return false;
}

/* False if neither the task nor any placed pod has a rule, which spares most clusters the work. */
static bool may_concern(const struct allocator_context *self, const struct task *task)
{
    return self->scratch || self->data->affinity_groups.by_term.root || task->shape->pod_terms ||
           task->shape->spreads;
}

static bool pre_filter(struct allocator_context *self, const struct task *task,
                       enum view view G_GNUC_UNUSED)
{
    if (!may_concern(self, task))
        return false;
    struct allocator_scratch *scratch = scratch_of(self);
    scratch->has_required_terms = inter_pod_pre_filter(&scratch->required_terms, task);
    return spreading_pre_filter(&scratch->required_spreads, task) || scratch->has_required_terms;
}

static const char *filter(struct allocator_context *self, const struct task *task, uint32_t node,
                          enum view view)
{
    struct allocator_scratch *scratch = self->scratch;
    const char *reason = spreading_filter(&scratch->required_spreads, node, view);
    return reason || !scratch->has_required_terms
               ? reason
               : inter_pod_filter(&scratch->required_terms, task, node, view);
}

static unsigned traits(const struct shape *shape)
{
    if (shape->pod_terms)
        return SHAPE_MAY_COMPETE | SHAPE_NEEDS_WHOLE_NODE | SHAPE_DEPENDS_ON_OTHERS;
    return shape->spreads ? SHAPE_DEPENDS_ON_OTHERS : 0;
}

static const atom *domain_keys(struct allocator_context *self, const struct task *task,
                               const struct task *other, bool repels)
{
    atom keys[SHAPE_MAX_ENTRIES];
    size_t count = 0;
    FOR_EACH (term, task->shape->pod_terms)
        if (count < SHAPE_MAX_ENTRIES && pod_term_is_required(term, repels) &&
            pod_query_matches(term->query, other->namespace, other->labels,
                              self->state->namespaces))
            keys[count++] = term->topology_key;
    return atom_list_new(keys, count);
}

static enum rivalry rivalry(struct allocator_context *self, const struct task *task,
                            const struct task *other)
{
    SHARED_AUTO const atom *keys = domain_keys(self, task, other, true);
    return keys ? RIVALRY_POSSIBLE : RIVALRY_NONE;
}

static bool reaches(const struct state *state, const struct allocation *pod,
                    const struct pod_query *query, atom key, const struct allocation *other)
{
    atom domain = labels_get(state_node(state, pod->node)->labels, key);
    return domain && domain == labels_get(state_node(state, other->node)->labels, key) &&
           pod_query_matches(query, other->task->namespace, other->task->labels, state->namespaces);
}

static bool repels(const struct state *state, const struct allocation *pod,
                   const struct allocation *other)
{
    FOR_EACH (term, pod->task->shape->pod_terms)
        if (pod_term_is_required(term, true) &&
            reaches(state, pod, term->query, term->topology_key, other))
            return true;
    return false;
}

static bool conflicts(struct allocator_context *self, const struct allocation *placed,
                      const struct allocation *other)
{
    FOR_EACH (spread, placed->task->shape->spreads)
        if (spread->required &&
            reaches(self->state, placed, spread->query, spread->topology_key, other))
            return true;
    return repels(self->state, placed, other) || repels(self->state, other, placed);
}

const struct allocator affinity_allocator = {
    .new_data = new_data,
    .reads_labels = true,
    .close = close_scratch,
    .update = update,
    .observe_task = observe_task,
    .pre_filter = pre_filter,
    .filter = filter,
    .traits = traits,
    .rivalry = rivalry,
    .conflicts = conflicts,
    .domain_keys = domain_keys,
};

static struct allocator_context *context_in(struct state *state)
{
    struct allocator_context *self = state->allocators.items;
    while (self->allocator != &affinity_allocator)
        self++;
    return self;
}

bool affinity_pre_score(struct state *state, const struct task *task, enum view view,
                        struct affinity_weights weights)
{
    struct allocator_context *self = context_in(state);
    if (!may_concern(self, task))
        return false;
    struct allocator_scratch *scratch = scratch_of(self);
    if (weights.pod_affinity && !inter_pod_pre_score(&scratch->preferred_terms, task, view))
        weights.pod_affinity = 0;
    if (weights.topology_spread && !spreading_pre_score(&scratch->preferred_spreads, task, view))
        weights.topology_spread = 0;
    scratch->weights = weights;
    return weights.pod_affinity || weights.topology_spread;
}

void affinity_score(struct state *state, const uint32_t *nodes, size_t count, int64_t *scores)
{
    struct allocator_scratch *scratch = context_in(state)->scratch;
    struct affinity_weights weights = scratch->weights;
    struct scoring scoring = {nodes, count, scores, weights.pod_affinity, weights.score_max};
    if (scoring.weight)
        inter_pod_score(&scratch->preferred_terms, scoring);
    scoring.weight = weights.topology_spread;
    if (scoring.weight)
        spreading_score(&scratch->preferred_spreads, scoring);
}

/* Pod affinity and anti-affinity, by kube-scheduler's rules: the required terms as a filter and the
 * preferred ones as a score. Both look at the pod's own terms, and at the terms of other pods that
 * match it. */
#include "allocators/affinity/counts.h"
#include "plugins/nodeorder.h"
#include "plugins/plugins.h"

/* What kube-scheduler gives a pod for being what another requires beside it. */
enum {
    REQUIRED_AFFINITY_WEIGHT = 1
};

/* A term, and the pods at its other end. */
struct tie {
    const struct pod_term *term;
    const struct tally *tally;
};

struct plugin_state {
    struct tallies tallies;
    bool (*concerns)(const struct pod_term *term, bool is_own);
    bool repeller_may_return; /* one has been unplaced, and that can still be rolled back */
    int64_t *sums;            /* scratch space, by candidate */

    /* Of the prepared member. */
    VECTOR(struct tie) ties;
    bool ties_are_stale;
    bool attracts_itself;
    enum lens lens;
};

static bool is_hard(const struct pod_term *term, bool is_own)
{
    return term->weight == 0 && (is_own || term->repels);
}

static bool is_soft(const struct pod_term *term, bool is_own)
{
    return !is_hard(term, is_own);
}

static void open_with(struct plugin_context *self, bool (*concerns)(const struct pod_term *, bool))
{
    self->state = ARENA_NEW(&self->session->arena, struct plugin_state, 1);
    *self->state = (struct plugin_state){.tallies.session = self->session, .concerns = concerns};
}

static void open_hard(struct plugin_context *self)
{
    open_with(self, is_hard);
}

static void open_soft(struct plugin_context *self)
{
    open_with(self, is_soft);
}

static void close_tallies(struct plugin_context *self)
{
    tallies_clear(&self->state->tallies);
}

static void moved(struct plugin_context *self, const struct member *member, int sign)
{
    struct plugin_state *state = self->state;
    tallies_follow(&state->tallies, member, sign);
    FOR_EACH (term, member->task->shape->pod_terms)
        if (sign < 0 && pod_term_is_required(term, true)) {
            state->repeller_may_return |=
                member->standing != STANDING_WAITING && !member->task->node;
            state->ties_are_stale |= member->standing == STANDING_WAITING;
        }
}

static void tie_to(struct plugin_context *self, const struct pod_term *term,
                   struct criterion criterion)
{
    criterion.topology = memo_topology(self->session, term->topology_key);
    const struct tally *tally = tallies_get(&self->state->tallies, criterion);
    PUSH(&self->session->arena, self->state->ties, (struct tie){term, tally});
}

static void tie_own_terms(struct plugin_context *self, const struct task *task)
{
    const struct pod_term *terms = task->shape->pod_terms;
    FOR_EACH (term, terms) {
        if (!self->state->concerns(term, true))
            continue;
        bool is_joint = pod_term_is_required(term, false);
        tie_to(self, term,
               (struct criterion){.query = term->query, .all_of = is_joint ? terms : NULL});
        if (is_joint)
            self->state->attracts_itself =
                tally_matches(self->state->ties.items[self->state->ties.count - 1].tally, task);
    }
}

static void tie_others_terms(struct plugin_context *self, const struct task *task)
{
    struct trait_index index = self->session->census->cohorts.by_term;
    struct mark mark;
    for (size_t at = 0; index.root && pod_next_mark(task->namespace, task->labels, &at, &mark);)
        FOR_EACH_IN_SET (trait, trait_index_get(index, mark))
            if (self->state->concerns(trait->term, false) &&
                pod_query_matches(trait->term->query, task->namespace, task->labels,
                                  self->session->snapshot->namespaces))
                tie_to(self, trait->term, (struct criterion){.bearers = trait});
}

static void find_ties(struct plugin_context *self, const struct task *task)
{
    self->state->ties.count = 0;
    self->state->ties_are_stale = false;
    tie_own_terms(self, task);
    tie_others_terms(self, task);
}

static unsigned prepare_hard(struct plugin_context *self, const struct member *member,
                             enum view view G_GNUC_UNUSED)
{
    struct plugin_state *state = self->state;
    find_ties(self, member->task);
    state->repeller_may_return &= self->session->log.count > 0;
    return state->ties.count > 0 || state->repeller_may_return ? WILL_FILTER : 0;
}

/* The first of a group that attracts itself may go wherever the labels are. */
static bool affinity_holds(const struct plugin_state *state, uint32_t node, enum lens lens)
{
    bool is_beside = true;
    bool is_first = state->attracts_itself;
    FOR_EACH_IN_VECTOR (tie, state->ties) {
        if (tie->term->repels)
            continue;
        if (tally_domain(tie->tally, node) == NOWHERE)
            return false;
        is_beside &= tally_count(tie->tally, node, lens) > 0;
        is_first &= tie->tally->sum[lens] == 0;
    }
    return is_beside || is_first;
}

static const char *filter(struct plugin_context *self, const struct member *member, uint32_t node,
                          enum view view)
{
    const struct plugin_state *state = self->state;
    if (state->ties_are_stale)
        find_ties(self, member->task);
    if (!affinity_holds(state, node, lens_of(view)) ||
        (view == VIEW_NOW && !affinity_holds(state, node, LENS_PRESENT)))
        return "node(s) didn't match pod affinity rules";
    FOR_EACH_IN_VECTOR (tie, state->ties)
        if (tie->term->repels && tally_count(tie->tally, node, lens_of(view)) > 0)
            return tie->tally->criterion.bearers
                       ? "node(s) didn't satisfy existing pods anti-affinity rules"
                       : "node(s) didn't match pod anti-affinity rules";
    return NULL;
}

static unsigned prepare_soft(struct plugin_context *self, const struct member *member,
                             enum view view)
{
    if (self->arguments[WEIGHT_POD_AFFINITY] == 0)
        return 0;
    find_ties(self, member->task);
    self->state->lens = lens_of(view);
    FOR_EACH_IN_VECTOR (tie, self->state->ties)
        if (tie->tally->sum[self->state->lens] > 0)
            return WILL_RATE;
    return 0;
}

static int64_t pull_toward(const struct plugin_state *state, uint32_t node)
{
    int64_t sum = 0;
    FOR_EACH_IN_VECTOR (tie, state->ties) {
        int64_t weight = tie->term->weight ?: REQUIRED_AFFINITY_WEIGHT;
        sum += (tie->term->repels ? -weight : weight) * tally_count(tie->tally, node, state->lens);
    }
    return sum;
}

static void rate(struct plugin_context *self, const struct member *member G_GNUC_UNUSED,
                 const uint32_t *nodes, size_t count, int64_t *scores)
{
    struct plugin_state *state = self->state;
    if (!state->sums)
        state->sums = ARENA_NEW(&self->session->arena, int64_t, self->session->nodes->node_count);
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        state->sums[i] = pull_toward(state, nodes[i]);
        least = MIN(least, state->sums[i]);
        most = MAX(most, state->sums[i]);
    }
    for (size_t i = 0; i < count && most > least; i++)
        scores[i] += self->arguments[WEIGHT_POD_AFFINITY] *
                     (SCORE_MAX * (state->sums[i] - least) / (most - least));
}

const struct plugin pod_affinity_plugin = {
    .name = "pod-affinity",
    .open = open_hard,
    .close = close_tallies,
    .moved = moved,
    .prepare = prepare_hard,
    .filter = filter,
};

const struct plugin pod_preference_plugin = {
    .name = "pod-preference",
    .open = open_soft,
    .close = close_tallies,
    .moved = moved,
    .prepare = prepare_soft,
    .rate = rate,
};

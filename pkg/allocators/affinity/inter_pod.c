/* Finds the terms that tie a pod to others, and judges nodes by their counts. */
#include "allocators/affinity/inter_pod.h"

/* kube-scheduler's default hardPodAffinityWeight. */
enum {
    REQUIRED_AFFINITY_WEIGHT = 1
};

/* Another pod's required affinity is no bar to this one, and counts as a preference. */
static bool concerns(const struct inter_pod *rule, const struct pod_term *term, bool is_own)
{
    return rule->is_required == (term->weight == 0 && (is_own || term->repels));
}

void inter_pod_follow(struct inter_pod *rule, const struct allocation *allocation, int sign)
{
    FOR_EACH (term, allocation->task->node ? NULL : allocation->task->shape->pod_terms)
        if (pod_term_is_required(term, true)) {
            rule->repeller_may_return |= sign < 0;
            rule->ties_are_stale |= sign > 0;
        }
}

static void tie_to(struct inter_pod *rule, const struct pod_term *term, struct criterion criterion)
{
    criterion.topology = state_topology(rule->tallies->state, term->topology_key);
    const struct tally *tally = tallies_get(rule->tallies, criterion);
    PUSH(&rule->tallies->state->arena, rule->ties, (struct tie){term, tally});
}

static void tie_own_terms(struct inter_pod *rule, const struct task *task)
{
    const struct pod_term *terms = task->shape->pod_terms;
    FOR_EACH (term, terms) {
        if (!concerns(rule, term, true))
            continue;
        bool is_joint = pod_term_is_required(term, false);
        tie_to(rule, term,
               (struct criterion){.query = term->query, .all_of = is_joint ? terms : NULL});
        if (is_joint)
            rule->attracts_itself =
                tally_matches(rule->ties.items[rule->ties.count - 1].tally, task);
    }
}

static void tie_others_terms(struct inter_pod *rule, const struct task *task)
{
    struct trait_index index = rule->tallies->affinity_groups->by_term;
    struct mark mark;
    for (size_t at = 0; index.root && pod_next_mark(task->namespace, task->labels, &at, &mark);)
        FOR_EACH_IN_SET (trait, trait_index_get(index, mark))
            if (concerns(rule, trait->term, false) &&
                pod_query_matches(trait->term->query, task->namespace, task->labels,
                                  rule->tallies->state->namespaces))
                tie_to(rule, trait->term, (struct criterion){.bearers = trait});
}

static void find_ties(struct inter_pod *rule, const struct task *task)
{
    rule->ties.count = 0;
    rule->ties_are_stale = false;
    tie_own_terms(rule, task);
    tie_others_terms(rule, task);
    rule->is_attracted = false;
    FOR_EACH_IN_VECTOR (tie, rule->ties)
        rule->is_attracted |= !tie->term->repels;
}

bool inter_pod_pre_filter(struct inter_pod *rule, const struct task *task)
{
    find_ties(rule, task);
    rule->repeller_may_return &= rule->tallies->state->can_roll_back;
    return rule->ties.count > 0 || rule->repeller_may_return;
}

/* If no pod matches yet and the pod matches its own terms, any node with the topology keys will do.
 * Otherwise the first pod of such a group could never be placed. */
static bool affinity_holds(const struct inter_pod *rule, uint32_t node, enum lens lens)
{
    bool is_beside = true;
    bool is_first = rule->attracts_itself;
    FOR_EACH_IN_VECTOR (tie, rule->ties) {
        if (tie->term->repels)
            continue;
        if (tally_domain(tie->tally, node) == NOWHERE)
            return false;
        is_beside &= tally_count(tie->tally, node, lens) > 0;
        is_first &= tie->tally->sum[lens] == 0;
    }
    return is_beside || is_first;
}

const char *inter_pod_filter(struct inter_pod *rule, const struct task *task, uint32_t node,
                             enum view view)
{
    if (rule->ties_are_stale)
        find_ties(rule, task);
    if (rule->is_attracted && (!affinity_holds(rule, node, lens_of(view)) ||
                               (view == VIEW_NOW && !affinity_holds(rule, node, LENS_PRESENT))))
        return "node(s) didn't match pod affinity rules";
    FOR_EACH_IN_VECTOR (tie, rule->ties)
        if (tie->term->repels && tally_count(tie->tally, node, lens_of(view)) > 0)
            return tie->tally->criterion.bearers
                       ? "node(s) didn't satisfy existing pods anti-affinity rules"
                       : "node(s) didn't match pod anti-affinity rules";
    return NULL;
}

bool inter_pod_pre_score(struct inter_pod *rule, const struct task *task, enum view view)
{

    find_ties(rule, task);
    rule->lens = lens_of(view);
    FOR_EACH_IN_VECTOR (tie, rule->ties)
        if (tie->tally->sum[rule->lens] > 0)
            return true;
    return false;
}

static int64_t pull_toward(const struct inter_pod *rule, uint32_t node)
{
    int64_t sum = 0;
    FOR_EACH_IN_VECTOR (tie, rule->ties) {
        int64_t weight = tie->term->weight ?: REQUIRED_AFFINITY_WEIGHT;
        sum += (tie->term->repels ? -weight : weight) * tally_count(tie->tally, node, rule->lens);
    }
    return sum;
}

void inter_pod_score(struct inter_pod *rule, struct scoring scoring)
{
    if (!rule->sums)
        rule->sums = ARENA_NEW(&rule->tallies->state->arena, int64_t,
                               rule->tallies->state->nodes->node_count);
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (size_t i = 0; i < scoring.count; i++) {
        rule->sums[i] = pull_toward(rule, scoring.nodes[i]);
        least = MIN(least, rule->sums[i]);
        most = MAX(most, rule->sums[i]);
    }
    for (size_t i = 0; i < scoring.count && most > least; i++)
        scoring.scores[i] +=
            scoring.weight * (scoring.most * (rule->sums[i] - least) / (most - least));
}

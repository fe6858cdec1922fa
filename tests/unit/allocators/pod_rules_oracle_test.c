/* Compares the filters and scores of pod affinity and spread with a naive reading of
 * kube-scheduler's rules, which looks at every pod for every question. Clusters and moves are
 * random, and the cluster changes between sessions. */
#include "allocators/affinity/affinity.h"
#include "allocators/affinity/terms.h"
#include "framework/fit.h"
#include "framework/job_info.h"
#include "framework/queue_info.h"
#include "framework/statement.h"
#include "scheduler/cycle/cycle.h"
#include "support/rules.h"
#include "support/scenario.h"

#include <math.h>

enum {
    SEEDS = 40,
    SESSIONS = 3,
    QUESTIONS = 25,
    NODES = 7,
    MAX_PODS = 128,
};

/* Where a pod is, according to the API server and the session's members. */
struct sighting {
    const struct task *task;
    const struct node *node;
    bool is_held;
    bool is_leaving;
};

struct world {
    struct sighting pods[MAX_PODS];
    size_t count;
};

/* An action takes no argument but its session. */
static struct {
    struct cluster *cluster;
    GRand *dice;
    struct session *session;
    struct task_info *members[MAX_PODS];
    size_t member_count;
    size_t refusals;
    size_t passes;
    size_t uneven_ratings;
} trial;

static int roll(int sides)
{
    return g_rand_int_range(trial.dice, 0, sides);
}

#define PICK(...)                               \
    ({                                          \
        const char *choices_[] = {__VA_ARGS__}; \
        choices_[roll(G_N_ELEMENTS(choices_))]; \
    })

/* The oracle. */

static bool is_about(const struct pod_query *query, const struct task *task)
{
    const struct change *found = cluster_find(trial.cluster, KIND_NAMESPACE, task->namespace);
    const struct label *labels = found ? found->namespace_object->labels : NULL;
    return selector_matches(query->selector, task->labels, NULL) &&
           (atom_list_contains(query->namespaces, task->namespace) ||
            selector_matches(query->namespace_selector, labels, NULL));
}

static bool share_domain(const struct node *a, const struct node *b, atom key)
{
    return labels_get(a->labels, key) && labels_get(a->labels, key) == labels_get(b->labels, key);
}

static void look(struct world *world, enum view view, bool with_held)
{
    world->count = 0;
    FOR_EACH_IN_VECTOR (pod, trial.cluster->pods) {
        const struct task *task = (*pod)->task;
        uint32_t node =
            task->node ? node_table_find(session_nodes(trial.session), task->node) : NOWHERE;
        struct sighting seen = {.task = task, .is_leaving = task->life->deletion_began != 0};
        for (size_t i = 0; i < trial.member_count; i++)
            if (trial.members[i]->task->uid == task->uid) {
                node = trial.members[i]->node;
                seen.is_held = trial.members[i]->status == STATUS_PIPELINED;
                seen.is_leaving = trial.members[i]->status == STATUS_RELEASING;
            }
        if ((*pod)->gone || node == NOWHERE || (seen.is_held && !with_held) ||
            (seen.is_leaving && view == VIEW_FUTURE))
            continue;
        seen.node = session_node(trial.session, node);
        world->pods[world->count++] = seen;
    }
}

#define FOR_EACH_SIGHTING(other, world)                                                         \
    for (const struct sighting *other = (world)->pods; /* NOLINT(bugprone-macro-parentheses) */ \
         (other) < (world)->pods + (world)->count; (other)++)

static bool attracts(const struct task *task, const struct task *other)
{
    FOR_EACH (term, task->shape->pod_terms)
        if (!term->weight && !term->repels && !is_about(term->query, other))
            return false;
    return true;
}

static bool affinity_allows(const struct world *world, const struct task *task,
                            const struct node *node)
{
    bool has_company = true;
    bool is_first = attracts(task, task);
    FOR_EACH (term, task->shape->pod_terms) {
        if (term->weight || term->repels)
            continue;
        if (!labels_get(node->labels, term->topology_key))
            return false;
        bool found = false;
        FOR_EACH_SIGHTING(other, world)
        if (attracts(task, other->task)) {
            found |= share_domain(node, other->node, term->topology_key);
            is_first &= !labels_get(other->node->labels, term->topology_key);
        }
        has_company &= found;
    }
    return has_company || is_first;
}

static bool keeps_away(const struct sighting *pod, const struct sighting *other)
{
    FOR_EACH (term, pod->task->shape->pod_terms)
        if (!term->weight && term->repels && is_about(term->query, other->task) &&
            share_domain(pod->node, other->node, term->topology_key))
            return true;
    return false;
}

static bool is_counted(const struct shape *shape, const struct spread *spread,
                       const struct node *node)
{
    FOR_EACH (each, shape->spreads)
        if (each->required == spread->required && !labels_get(node->labels, each->topology_key))
            return false;
    return (!spread->honours_affinity || node_rules_select(shape->node_rules, node)) &&
           (!spread->honours_taints || node_rules_tolerate_node(shape->node_rules, node));
}

static int crowd(const struct world *world, const struct shape *shape, const struct spread *spread,
                 const struct node *node)
{
    int count = 0;
    FOR_EACH_SIGHTING(other, world)
    count += !other->task->life->deletion_began && is_about(spread->query, other->task) &&
             is_counted(shape, spread, other->node) &&
             share_domain(node, other->node, spread->topology_key);
    return count;
}

static bool spread_allows(const struct world *world, const struct task *task,
                          const struct spread *spread, const struct node *node)
{
    g_autoptr(GHashTable) domains = g_hash_table_new(NULL, NULL);
    int least = INT_MAX;
    FOR_EACH (row, session_nodes(trial.session)->rows)
        if (is_counted(task->shape, spread, row->node)) {
            g_hash_table_add(domains,
                             (gpointer)labels_get(row->node->labels, spread->topology_key));
            least = MIN(least, crowd(world, task->shape, spread, row->node));
        }
    if ((int)g_hash_table_size(domains) < spread->min_domains)
        least = 0;
    int skew = crowd(world, task->shape, spread, node) + is_about(spread->query, task) - least;
    return labels_get(node->labels, spread->topology_key) && skew <= spread->max_skew;
}

static bool oracle_allows(const struct world *world, const struct task *task,
                          const struct node *node)
{
    const struct sighting pod = {.task = task, .node = node};
    FOR_EACH_SIGHTING(other, world)
    if (keeps_away(&pod, other) || keeps_away(other, &pod))
        return false;
    FOR_EACH (spread, task->shape->spreads)
        if (spread->required && !spread_allows(world, task, spread, node))
            return false;
    return affinity_allows(world, task, node);
}

static int liking(const struct sighting *pod, const struct sighting *other, int if_required)
{
    int sum = 0;
    FOR_EACH (term, pod->task->shape->pod_terms)
        if (is_about(term->query, other->task) &&
            share_domain(pod->node, other->node, term->topology_key))
            sum += term->repels ? -term->weight : term->weight ?: if_required;
    return sum;
}

static void oracle_rate_affinity(const struct world *world, const struct task *task,
                                 int64_t *scores)
{
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    for (uint32_t node = 0; node < NODES; node++) {
        const struct sighting pod = {.task = task, .node = session_node(trial.session, node)};
        FOR_EACH_SIGHTING(other, world)
        scores[node] += liking(&pod, other, 0) + liking(other, &pod, 1);
        least = MIN(least, scores[node]);
        most = MAX(most, scores[node]);
    }
    for (uint32_t node = 0; node < NODES; node++)
        scores[node] = most > least ? SCORE_MAX * (scores[node] - least) / (most - least) : 0;
}

static bool has_soft_keys(const struct shape *shape, const struct node *node)
{
    return is_counted(shape, &(struct spread){0}, node);
}

static int64_t crowding(const struct world *world, const struct shape *shape,
                        const struct node *node)
{
    double sum = 0;
    FOR_EACH (spread, shape->spreads) {
        g_autoptr(GHashTable) domains = g_hash_table_new(NULL, NULL);
        FOR_EACH (row, session_nodes(trial.session)->rows)
            if (has_soft_keys(shape, row->node))
                g_hash_table_add(domains,
                                 (gpointer)labels_get(row->node->labels, spread->topology_key));
        if (!spread->required)
            sum += crowd(world, shape, spread, node) * log(g_hash_table_size(domains) + 2) +
                   spread->max_skew - 1;
    }
    return llround(sum);
}

static void oracle_rate_spread(const struct world *world, const struct task *task, int64_t *scores)
{
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (uint32_t node = 0; node < NODES; node++)
        if (has_soft_keys(task->shape, session_node(trial.session, node))) {
            scores[node] = crowding(world, task->shape, session_node(trial.session, node));
            least = MIN(least, scores[node]);
            most = MAX(most, scores[node]);
        }
    for (uint32_t node = 0; node < NODES; node++)
        if (has_soft_keys(task->shape, session_node(trial.session, node)))
            scores[node] = most ? SCORE_MAX * (most + least - scores[node]) / most : SCORE_MAX;
}

/* The comparison. */

static void compare_filters(const struct pre_filter *pre_filter)
{
    struct world with_held;
    struct world certain;
    look(&with_held, pre_filter->view, true);
    look(&certain, pre_filter->view, pre_filter->view == VIEW_FUTURE);
    for (uint32_t index = 0; index < NODES; index++) {
        const struct node *node = session_node(trial.session, index);
        bool allowed = oracle_allows(&with_held, pre_filter->member->task, node) &&
                       oracle_allows(&certain, pre_filter->member->task, node);
        const char *refusal = filter_node(pre_filter, index);
        if (allowed == (refusal != NULL))
            fail_msg("%s on %s: %s", pre_filter->member->task->name, node->name,
                     refusal ?: "passed");
        trial.passes += allowed;
        trial.refusals += !allowed;
    }
}

/* Only differences between nodes matter. */
static void compare_ratings(const struct pre_filter *pre_filter, struct affinity_weights weights,
                            void (*oracle)(const struct world *, const struct task *, int64_t *))
{
    struct world world;
    look(&world, pre_filter->view, true);
    int64_t wanted[NODES] = {0};
    oracle(&world, pre_filter->member->task, wanted);

    const uint32_t nodes[NODES] = {0, 1, 2, 3, 4, 5, 6};
    int64_t scores[NODES] = {0};
    if (affinity_pre_score(session_state(trial.session), pre_filter->member->task, pre_filter->view,
                           weights))
        affinity_score(session_state(trial.session), nodes, NODES, scores);
    for (uint32_t node = 1; node < NODES; node++) {
        assert_int_equal(scores[node] - scores[0], wanted[node] - wanted[0]);
        trial.uneven_ratings += scores[node] != scores[0];
    }
}

static struct task_info *any_member(void)
{
    return trial.members[roll((int)trial.member_count)];
}

/* Evicts, puts back or unplaces. With `may_place`, it also places or holds. */
static void move_somebody(bool may_place)
{
    struct task_info *member = any_member();
    if (member->task->node)
        statement_move(trial.session, member, roll(2) ? STATUS_RELEASING : STATUS_BOUND,
                       member->node);
    else if (may_place && roll(3))
        statement_move(trial.session, member, roll(2) ? STATUS_ALLOCATED : STATUS_PIPELINED,
                       (uint32_t)roll(NODES));
    else
        statement_unplace(trial.session, member);
}

static void list_members(struct session *session)
{
    FOR_EACH_IN_VECTOR (queue, session_queues(session))
        if ((*queue)->jobs)
            FOR_EACH_IN_SET (job, (*queue)->jobs->running)
                gang_list_active(session, job_info_of(session, *queue, job));
    trial.session = session;
    trial.member_count = 0;
    FOR_EACH_IN_VECTOR (gang, session_gangs(session)) {
        FOR_EACH_IN_VECTOR (member, (*gang)->pending)
            trial.members[trial.member_count++] = member;
        FOR_EACH_IN_VECTOR (member, (*gang)->active)
            trial.members[trial.member_count++] = member;
    }
}

static void interrogate(struct cycle *cycle)
{
    struct session *session = cycle->session;
    list_members(session);
    for (int question = 0; question < QUESTIONS; question++) {
        move_somebody(true);
        struct task_info *member = any_member();
        if (member->status != STATUS_PENDING)
            continue;
        size_t mark = statement_mark(session);
        while (roll(3))
            move_somebody(false);
        struct pre_filter pre_filter =
            pre_filter_run(session, member, roll(2) ? VIEW_NOW : VIEW_FUTURE);
        compare_filters(&pre_filter);
        compare_ratings(&pre_filter, (struct affinity_weights){1, 0, SCORE_MAX},
                        oracle_rate_affinity);
        compare_ratings(&pre_filter, (struct affinity_weights){0, 1, SCORE_MAX},
                        oracle_rate_spread);
        move_somebody(false);
        compare_filters(&pre_filter);
        statement_roll_back(session, mark);
        compare_filters(&pre_filter);
    }
    statement_roll_back(session, 0);
}

/* Random clusters. */

static struct rule_recipe any_rule(enum rule_kind kind, const char *namespace)
{
    struct rule_recipe rule = {
        .kind = kind,
        .topology_key = PICK(HOSTNAME, "zone", "rack"),
        .selector = PICK("app=a", "app=b", "app=a,c", "app!=b", "tier", "app=a tier=a", "!tier"),
        .namespaces = namespace,
        .weight = roll(2) * (1 + roll(100)),
        .max_skew = 1 + roll(2),
        .min_domains = 1 + roll(2) * roll(4),
        .ignores_affinity = roll(3) == 0,
        .honours_taints = roll(3) == 0,
    };
    if (kind != RULE_SPREAD && roll(3) == 0) {
        rule.selector = roll(3) ? rule.selector : PICK("", NULL);
        rule.namespaces = PICK("default other", "other", NULL);
        rule.namespace_selector = rule.namespaces && roll(2) ? NULL : PICK("", "team=x", "!team");
    }
    return rule;
}

static const char *any_labels(void)
{
    return PICK("app=a", "app=b", "app=c", "app=a tier=a", "app=b tier=b", NULL);
}

static void add_any_pods(struct cluster *cluster, bool is_bound)
{
    const char *namespace = PICK("default", "default", "other", "unlisted");
    struct rule_recipe rules[3];
    size_t count = (size_t)roll(is_bound ? 2 : 4);
    for (size_t i = 0; i < count; i++)
        rules[i] = any_rule((enum rule_kind)roll(is_bound ? 2 : 3), namespace);
    g_autofree char *node = g_strdup_printf("n-%d", roll(NODES + 1));
    ADD_PODS(cluster, "pod", (uint32_t)(1 + roll(2)), "cpu=1", .namespace = namespace,
             .labels = any_labels(), .shape = cluster_rules(cluster, rules, count),
             .selector = PICK(NULL, NULL, "zone=a,b"), .tolerations = PICK(NULL, "busy"),
             .node = is_bound ? node : NULL, .foreign = is_bound && roll(2),
             .conduct.grace = MINUTE);
}

static void disturb_any_pod(struct cluster *cluster)
{
    struct pod *pod = cluster->pods.items[roll((int)cluster->pods.count)];
    if (pod->gone)
        return;
    if (roll(2)) {
        (roll(2) ? cluster_delete_pods : cluster_remove_pods)(cluster, pod->task->name);
        return;
    }
    struct task *draft = SHARE(pod->task);
    ASSIGN(draft->labels, labels_from(&cluster->arena, any_labels()));
    cluster_update_pod(cluster, pod, draft);
}

static void change_cluster(struct cluster *cluster)
{
    for (int node = 0; node < NODES; node++) {
        g_autofree char *name = g_strdup_printf("n-%d", node);
        ADD_NODE(cluster, name, "cpu=1000", .taints = PICK(NULL, NULL, NULL, "busy"),
                 .labels = PICK("zone=a rack=1", "zone=a rack=2", "zone=b rack=3", "zone=b",
                                "zone=c rack=1", "rack=2"));
    }
    cluster_add_namespace(cluster, "default", PICK("team=x", "team=y"));
    cluster_add_namespace(cluster, "other", PICK("team=x", NULL));
    for (int i = 0; i < 10; i++)
        add_any_pods(cluster, i < 4);
    for (int i = 0; i < 4; i++)
        disturb_any_pod(cluster);
}

static void play(guint32 seed)
{
    static const struct action interrogation = {"interrogate", interrogate, ACTION_ALLOCATE};
    g_autoptr(cluster_auto) cluster = trial.cluster = cluster_new();
    g_autoptr(GRand) dice = trial.dice = g_rand_new_with_seed(seed);
    cluster_configure(cluster, "{actions: allocate, tiers: [plugins: [name: gang, name: predicates,"
                               " {name: nodeorder, arguments: {podtopologyspread.weight: 1}}]]}");
    cluster->policy.actions[0] = &interrogation;
    for (int session = 0; session < SESSIONS; session++) {
        change_cluster(cluster);
        cluster_deliver(cluster);
        assert_non_null(cluster_decide(cluster));
        cluster_commit(cluster);
    }
}

static void rules_agree_with_the_oracle(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++)
        play(seed);
    assert_true(trial.passes > 5000);
    assert_true(trial.refusals > 5000);
    assert_true(trial.uneven_ratings > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_agree_with_the_oracle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

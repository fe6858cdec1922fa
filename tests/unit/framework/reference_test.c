/* The engine's short cuts change no plan. Every session of a random world is decided twice: as
 * shipped, and by a plain path that remembers nothing and looks at every node each time.
 *
 * The linker sends calls of the wrapped functions here; see the Makefile.
 */
#include <stdio.h>

#include "framework/pools.h"
#include "framework/shares.h"
#include "scheduler/cycle/conclusion.h"
#include "scheduler/cycle/cycle.h"
#include "scheduler/cycle/unschedulable.h"
#include "scheduler/placement/fit_error.h"
#include "scheduler/preemption/preemption.h"
#include "status/message.h"
#include "support/seeds.h"
#include "support/test.h"
#include "support/world.h"

static bool is_plain;
static size_t most_renewals; /* in some worlds, so few that a session leaves jobs to the next */

WRAP(ranking_best);
WRAP(ranking_has_room);
WRAP(fit_error_is_certain);
WRAP(fit_error_explain);
WRAP(evictions_begin);
WRAP(engine_decide);
WRAP(session_conclude);
WRAP(reason_renewal_due);
WRAP(follower_inherits_reason);
WRAP(share_may_reclaim);
WRAP(session_evictable);
WRAP(victim_job_is_current);
WRAP(candidates_least_cost);
WRAP(set_start_at);
WRAP(session_open);
WRAP(renewals_add_unexplained);
WRAP(reason_renewal_advance);

/* The plain path. */

static int64_t plain_score(const struct pre_filter *pre_filter, uint32_t node)
{
    struct shape_info *shape_info = pre_filter->member->shape_info;
    const int64_t *preferences =
        shape_info_static_filter(pre_filter->session, shape_info)->preferences;
    int64_t score = preferences ? preferences[node] : 0;
    FOR_EACH_HOOK (plugin, pre_filter->session, score)
        score += plugin->hooks.score(&plugin->context, shape_info, node, pre_filter->view);
    return score;
}

uint32_t __wrap_ranking_best(const struct pre_filter *pre_filter, struct scope scope)
{
    if (!is_plain)
        return __real_ranking_best(pre_filter, scope);
    struct session *session = pre_filter->session;
    uint32_t nodes[WORLD_MAX_NODES];
    int64_t scores[WORLD_MAX_NODES];
    size_t count = 0;
    for (uint32_t i = 0; i < scope_size(session, scope); i++)
        if (fits_node(pre_filter, scope_node(scope, i))) {
            nodes[count] = scope_node(scope, i);
            scores[count++] = plain_score(pre_filter, scope_node(scope, i));
        }
    FOR_EACH_HOOK (plugin, session, score_nodes)
        if (count > 0 && (pre_filter->scorers >> plugin->index) & 1)
            plugin->hooks.score_nodes(&plugin->context, pre_filter->member, nodes, count, scores);
    enum standing standings[WORLD_MAX_NODES] = {0};
    if (!scope.nodes && !pre_filter->scorers && member_has_standings(session, pre_filter->member))
        for (size_t i = 0; i < count; i++)
            standings[i] = pools_standing(session, pre_filter->member, 1,
                                          node_table_pool_of(session_nodes(session), nodes[i]),
                                          pre_filter->view);
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if ((COMPARE(standings[i], standings[best]) ?: COMPARE(scores[best], scores[i]) ?: COMPARE(nodes[i], nodes[best])) < 0)
            best = i;
    return count > 0 ? nodes[best] : NOWHERE;
}

bool __wrap_ranking_has_room(const struct pre_filter *pre_filter, struct scope scope)
{
    if (!is_plain)
        return __real_ranking_has_room(pre_filter, scope);
    for (uint32_t i = 0; i < scope_size(pre_filter->session, scope); i++)
        if ((!pre_filter->pin ||
             pre_filter->pin ==
                 node_table_pool_of(session_nodes(pre_filter->session), scope_node(scope, i))) &&
            shape_info_fits(pre_filter->session, pre_filter->member->shape_info,
                            scope_node(scope, i), pre_filter->view))
            return true;
    return false;
}

bool __wrap_fit_error_is_certain(const struct request *request)
{
    return !is_plain && __real_fit_error_is_certain(request);
}

const struct reason *__wrap_fit_error_explain(struct request *request)
{
    if (is_plain)
        request_lead(request)->shortfall = (struct shortfall){0};
    return __real_fit_error_explain(request);
}

bool __wrap_evictions_begin(struct evictions *evictions, struct request *request,
                            struct refusal **refusal)
{
    if (is_plain && evictions->failures)
        g_hash_table_remove_all(evictions->failures);
    return __real_evictions_begin(evictions, request, refusal);
}

bool __wrap_follower_inherits_reason(struct session *session, struct job_info *follower,
                                     const struct job_info *failed)
{
    return !is_plain && __real_follower_inherits_reason(session, follower, failed);
}

struct obstacle __wrap_share_may_reclaim(struct session *session,
                                         const struct share_request *request,
                                         const struct queue_info *victim_queue)
{
    return is_plain && !victim_queue ? (struct obstacle){0}
                                     : __real_share_may_reclaim(session, request, victim_queue);
}

struct obstacle __wrap_session_evictable(struct session *session,
                                         const struct eviction_case *eviction)
{
    struct obstacle obstacle = __real_session_evictable(session, eviction);
    obstacle.holds_for_queue &= !is_plain;
    return obstacle;
}

bool __wrap_victim_job_is_current(const struct victim_search *search,
                                  const struct victim_job *victim_job)
{
    return !is_plain && __real_victim_job_is_current(search, victim_job);
}

/* Without a bound, every node has its trial. */
struct cost __wrap_candidates_least_cost(struct candidate *const *candidates, size_t count)
{
    return is_plain ? (struct cost){0} : __real_candidates_least_cost(candidates, count);
}

/* The victim search skips the jobs that it has evicted already. */
struct set_cursor *__wrap_set_start_at(struct set_cursor *cursor, const struct set_node *root,
                                       uint32_t skipped)
{
    return __real_set_start_at(cursor, root, is_plain ? 0 : skipped);
}

/* These worlds have lines too short to be left out for long, so whole sessions are made rare. */
millis __wrap_reason_renewal_due(const struct reason_renewal *renewal,
                                 const struct snapshot *snapshot)
{
    return MAX(__real_reason_renewal_due(renewal, snapshot), renewal->at + 30 * MINUTE);
}

struct session *__wrap_session_open(const struct policy *policy, struct memo *memo,
                                    struct snapshot *snapshot, const struct renewals *renewals)
{
    return __real_session_open(policy, memo, snapshot, is_plain ? NULL : renewals);
}

bool __wrap_renewals_add_unexplained(struct renewals *renewals, struct arena *arena,
                                     const struct snapshot *snapshot, size_t limit)
{
    return __real_renewals_add_unexplained(renewals, arena, snapshot, MIN(limit, most_renewals));
}

void __wrap_reason_renewal_advance(struct reason_renewal *renewal, struct renewals *renewals,
                                   struct arena *arena, const struct snapshot *snapshot,
                                   size_t limit)
{
    __real_reason_renewal_advance(renewal, renewals, arena, snapshot, MIN(limit, most_renewals));
}

/* The comparison. */

static struct {
    struct cluster *cluster;
    uint32_t seed;
    GHashTable *active; /* the jobs of the last session, if it may have left some out */
    size_t sessions;
    size_t brief_sessions;
    size_t differences;
} tally;

void __wrap_session_conclude(struct session *session, struct plan *plan)
{
    __real_session_conclude(session, plan);
    if (is_plain || (!session_is_brief(session) && most_renewals == SIZE_MAX))
        return;
    tally.active = g_hash_table_new(NULL, NULL);
    FOR_EACH_IN_VECTOR (gang, session_gangs(session))
        g_hash_table_add(tally.active, (gpointer)(*gang)->job);
    bool leaves_out = false;
    FOR_EACH_IN_SET (queue, session_snapshot(session)->jobs->queues)
        FOR_EACH_IN_SET (job, queue->waiting)
            leaves_out |= !g_hash_table_contains(tally.active, job);
    tally.brief_sessions += leaves_out;
}

static void describe_decision(GString *text, GPtrArray *unordered, const struct decision *decision)
{
    size_t start = text->len;
    FOR_EACH_IN_VECTOR (bind, decision->binds)
        g_string_append_printf(text, "bind %s to %s, ", bind->task->name, bind->node->name);
    FOR_EACH_IN_VECTOR (hold, decision->nominations)
        if (decision->renominate)
            g_string_append_printf(text, "hold %s for %s, ", hold->node->name, hold->task->name);
    FOR_EACH_IN_VECTOR (victim, decision->victims)
        g_string_append_printf(text, "evict %s, ", victim->task->name);
    if (decision->admit && job_needs_admission(decision->job))
        g_string_append(text, "admit, ");
    if (decision->reservation != decision->job->wait->reservation)
        FOR_EACH (node, decision->reservation ? decision->reservation->nodes : NULL)
            g_string_append_printf(text, "reserve %s, ", *node);
    const struct reason *before = decision->job->reason;
    bool hears_later = tally.active && !g_hash_table_contains(tally.active, decision->job);
    if (!hears_later && decision->reason &&
        (!before || reason_shown_as(before) != reason_shown_as(decision->reason)))
        g_ptr_array_add(unordered,
                        g_strdup_printf("%s is %s\n", decision->job->name,
                                        condition_reason_name(reason_shown_as(decision->reason))));
    if (text->len > start)
        g_string_append_printf(text, "for %s\n", decision->job->name);
    /* Decisions that only hold room are listed as their jobs were opened, which means nothing. */
    if (text->len > start && decision->binds.count + decision->victims.count == 0) {
        g_ptr_array_add(unordered, g_strdup(text->str + start));
        g_string_truncate(text, start);
    }
}

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Leaves out the words of a message, since a recalled one has the numbers of an earlier turn. */
static char *describe(const struct plan *plan)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) unordered = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_IN_VECTOR (decision, plan->decisions)
        describe_decision(text, unordered, decision);
    g_ptr_array_sort(unordered, by_text);
    for (guint i = 0; i < unordered->len; i++)
        g_string_append(text, unordered->pdata[i]);
    return g_string_free(text, false);
}

/* The cluster's engine is the shipped one. The plain one is new, so it remembers nothing. */
void __wrap_engine_decide(struct engine *engine, struct snapshot *snapshot, struct plan *plan)
{
    struct snapshot twin = {0};
    struct plan plain = {0};
    assert_true(cache_peek(tally.cluster->cache, &twin));
    struct engine *fresh = engine_new(&tally.cluster->policy);
    is_plain = true;
    __real_engine_decide(fresh, &twin, &plain);
    is_plain = false;
    __real_engine_decide(engine, snapshot, plan);

    g_autofree char *expected = describe(&plain);
    g_autofree char *found = describe(plan);
    tally.sessions++;
    if (!g_str_equal(found, expected)) {
        tally.differences++;
        printf("SEED=%u at %" G_GINT64_FORMAT " ms. Plain:\n%sShipped:\n%s", tally.seed,
               snapshot->now - CLUSTER_EPOCH, expected, found);
    }
    g_clear_pointer(&tally.active, g_hash_table_unref);
    engine_free(fresh);
    plan_clear(&plain);
    snapshot_clear(&twin);
}

static void the_tuned_path_gives_the_plain_paths_plans(void **state G_GNUC_UNUSED)
{
    struct seeds seeds = seeds_chosen(60);
    for (tally.seed = seeds.first; tally.seed < seeds.end; tally.seed++) {
        g_autoptr(cluster_auto) cluster = tally.cluster = cluster_new();
        most_renewals = tally.seed % 4 == 1 ? 2 : SIZE_MAX;
        cluster->settings.check_invariants = false;
        /* With an observer, the model decides and commits in separate calls. */
        cluster->observer = &(struct observer){0};
        g_autoptr(world_auto) world =
            world_new(cluster, tally.seed, 1 + (int)(tally.seed % WORLD_MAX_SCALE));
        world->has_volcano_groups = cluster->answers_to_volcano = tally.seed % 5 == 2;
        if (tally.seed % 3 > 0)
            world_add_twins(world);
        bool rests = world_play(world, cluster);
        /* The memo must not outlive the nodes that it was made from. */
        cluster_delete(cluster, KIND_NODE, world->nodes[0].name);
        if (!rests || !cluster_run_for(cluster, 10 * MINUTE))
            fail_msg("SEED=%u is busy without end", tally.seed);
    }
    printf("%zu sessions, %zu of them brief, and %zu differences\n", tally.sessions,
           tally.brief_sessions, tally.differences);
    assert_true(tally.brief_sessions > 0 || !seeds_are_usual());
    assert_int_equal(tally.differences, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tuned_path_gives_the_plain_paths_plans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

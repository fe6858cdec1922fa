/* Tries each action, each number of candidates and each domain in turn. */
#include "scheduler/preemption/preemption.h"

#include "framework/feasibility.h"
#include "framework/pools.h"
#include "framework/shares.h"
#include "framework/users.h"
#include "scheduler/placement/part_search.h"
#include "scheduler/placement/placement.h"
#include "scheduler/placement/pool_choice.h"
#include "scheduler/preemption/degraded.h"
#include "scheduler/preemption/moves.h"
#include "scheduler/preemption/node_victims.h"
#include "scheduler/preemption/reprieve.h"

enum {
    FIRST_CANDIDATES = 256,
    CANDIDATES_PER_POD = 16,
    WIDENING = 8,
    SESSION_EFFORT = 1 << 23,
    MAX_SWEEP = 1 << 20,  /* candidates times members */
    MAX_MOVE_TRIES = 8,   /* for one request */
    MAX_FAILED_MOVES = 4, /* requests, in one pass */
    YIELDS_WITHOUT_PAUSE = 2,
    MAX_PAUSE_DOUBLINGS = 24,
};

static bool relieves(const struct session *session, const struct candidate *candidate,
                     struct shortage shortage)
{
    const struct job_info *gang = candidate->member->gang;
    bool requests = shape_info_charge(candidate->member->shape_info, shortage.column) > 0;
    bool keeps = gang_unused_min_resources(gang, shortage.column) > 0;
    if (shortage.user && (!gang->user || gang->user->name != shortage.user->name))
        return false;
    if (shortage.pool &&
        shortage.pool != node_table_pool_of(session_nodes(session), candidate->node))
        return false;
    if (!shortage.scope)
        return (requests || keeps || shortage.counts_jobs) &&
               queue_is_below(gang->queue, shortage.queue);
    return (requests && node_set_has(shortage.scope->nodes, candidate->node)) ||
           (keeps && node_set_includes(shortage.scope->nodes, gang->nodes));
}

/* Evicts, wherever the pods are, until no queue's capability and no minResources is in the way. */
static bool clear_limits(struct victim_search *search)
{
    const struct request *request = search->request;
    g_autofree bool *lacks = g_new0(bool, session_column_count(request->session));
    struct shortage previous = {0};
    size_t next = 0;
    for (;;) {
        struct shortage shortage =
            limits_check(request->session, request->gang, request->amounts, VIEW_FUTURE);
        if (!shortage.exists)
            return true;
        if (shortage.column != previous.column || shortage.queue != previous.queue ||
            shortage.scope != previous.scope || shortage.pool != previous.pool ||
            shortage.user != previous.user || shortage.counts_jobs != previous.counts_jobs)
            next = 0;
        if (next == search->candidates.count)
            return false;
        lacks[previous.column] = false;
        lacks[shortage.column] = true;
        previous = shortage;
        struct candidate *candidate = search->candidates.items[next++];
        if (candidate_is_present(candidate) && relieves(request->session, candidate, shortage))
            search_take(search, candidate, NULL, lacks, false);
    }
}

static void undo(struct victim_search *search, size_t mark)
{
    statement_roll_back(search->request->session, mark);
    search->taken.count = 0;
}

/* Clearing node by node cannot see a victim that is in the way from another node, or that unequal
 * members need arranging. Evicting everything and then reprieving finds those plans. */
static bool sweep(struct victim_search *search, struct node_victims *node_victims,
                  struct scope scope, size_t mark)
{
    struct request *request = search->request;
    if ((request->is_uniform && !request->met_filter) ||
        search->candidates.count * request->needed > MAX_SWEEP)
        return false;
    undo(search, mark);
    clear_limits(search);
    node_victims_clear_all(node_victims, scope);
    return place_anyhow(request, scope);
}

/* All or nothing. */
static bool attempt(struct victim_search *search, struct node_victims *node_victims,
                    struct scope scope)
{
    size_t mark = statement_mark(search->request->session);
    bool is_met =
        (clear_limits(search) || !request_is_rigid(search->request)) &&
        ((request_has_part_topology(search->request) ? node_victims_clear_for_parts
                                                     : node_victims_clear)(node_victims, scope) ||
         sweep(search, node_victims, scope, mark));
    if (is_met)
        reprieve_victims(search, scope);
    else
        undo(search, mark);
    return is_met;
}

/* The cheapest of several attempts, each of which is undone. Zeroed, there is none. */
struct cheapest {
    bool exists;
    uint32_t index;
    struct cost cost;
};

static void weigh_attempt(struct victim_search *search, size_t mark, uint32_t index,
                          struct cheapest *cheapest)
{
    struct cost cost = {0};
    FOR_EACH_IN_VECTOR (victim, search->taken)
        cost_add(&cost, (*victim)->cost);
    undo(search, mark);
    if (!cheapest->exists || cost_compare(cost, cheapest->cost) < 0)
        *cheapest = (struct cheapest){true, index, cost};
}

static bool attempt_cheapest_domain(struct victim_search *search, struct node_victims *node_victims,
                                    const struct topology *topology)
{
    const struct request *request = search->request;
    size_t mark = statement_mark(request->session);
    bool is_limited =
        limits_check(request->session, request->gang, request->amounts, VIEW_FUTURE).exists;
    struct cheapest cheapest = {0};
    for (uint32_t domain = 0; domain < topology->domain_count; domain++) {
        struct scope scope = scope_of_domain(topology, domain);
        if ((is_limited || node_victims_exist_in(node_victims, scope)) &&
            attempt(search, node_victims, scope))
            weigh_attempt(search, mark, domain, &cheapest);
    }
    return cheapest.exists &&
           attempt(search, node_victims, scope_of_domain(topology, cheapest.index));
}

static bool attempt_anywhere(struct victim_search *search, struct node_victims *node_victims)
{
    const struct topology *topology = domains_to_choose_from(search->request, true);
    return (topology && attempt_cheapest_domain(search, node_victims, topology)) ||
           (!domains_to_choose_from(search->request, false) &&
            attempt(search, node_victims, (struct scope){0}));
}

/* Victims that were taken only to keep the members in one pool are spared again. */
static bool attempt_cheapest_pool(struct victim_search *search, struct node_victims *node_victims)
{
    struct request *request = search->request;
    const struct pool *pools = session_nodes(request->session)->pools;
    size_t mark = statement_mark(request->session);
    struct cheapest cheapest = {0};
    FOR_EACH (pool, pools) {
        request_pin(request, pool);
        if (shape_may_use_pool(request->session, request_lead(request), pool) &&
            attempt_anywhere(search, node_victims))
            weigh_attempt(search, mark, pool->index, &cheapest);
    }
    request_pin(request, &pools[cheapest.index]);
    bool is_met = cheapest.exists && attempt_anywhere(search, node_victims);
    request_pin(request, NULL);
    if (is_met)
        reprieve_victims(search, (struct scope){0});
    return is_met;
}

static bool widen(struct victim_search *search,
                  bool (*attempt_with)(struct victim_search *, struct node_victims *))
{
    struct request *request = search->request;
    size_t limit = MAX(FIRST_CANDIDATES, CANDIDATES_PER_POD * request->needed);
    for (bool has_more = true; has_more; limit *= WIDENING) {
        has_more =
            search_gather(search, limit) && session_effort(request->session) < SESSION_EFFORT;
        if (search->candidates.count > 0 && attempt_with(search, node_victims_new(search)))
            return true;
    }
    return false;
}

static bool search_widely(struct victim_search *search)
{
    bool has_choice = request_has_choice_of_pool(search->request);
    return (has_choice && widen(search, attempt_cheapest_pool)) ||
           ((!has_choice || search->request->members.count > 1) && widen(search, attempt_anywhere));
}

/* A tenant's disruption budget only delays another queue. A plan that keeps to it comes first. */
static bool find_victims(struct victim_search *search)
{
    struct session *session = search->request->session;
    search->met_pdb = search->overrides_pdbs = false;
    if (search_widely(search))
        return true;
    search->overrides_pdbs =
        search->met_pdb &&
        session_has_reached(session, search->share.since + session_policy(session)->reclaim_grace);
    return search->overrides_pdbs && search_widely(search);
}

/* Fails unless the queue ends within its share, and the job needs every victim's room. A victim
 * that went for the share's sake alone would be rescheduled at once, and put the queue over it
 * again. */
static bool search_within_share(struct victim_search *search)
{
    struct session *session = search->request->session;
    size_t mark = statement_mark(session);
    total *ceiling = session_new_amounts(session);
    share_ceiling(session, &search->share, ceiling);
    search->request->gang->ceiling = search->ceiling = ceiling;
    bool is_met = find_victims(search);
    search->request->gang->ceiling = search->ceiling = NULL;
    if (!is_met)
        return false;
    size_t victim_count = search->taken.count;
    reprieve_victims(search, (struct scope){0});
    if (search->taken.count == victim_count)
        return true;
    undo(search, mark);
    return false;
}

/* A queue may reclaim only while it stays within its share. So a job may first preempt in its own
 * queue, then reclaim the rest. */
static bool search_by_both(struct victim_search *search)
{
    if (!search_begin(search, ACTION_RECLAIM | ACTION_PREEMPT) ||
        search->victim_queues.count == 1 || !search_within_share(search))
        return false;
    search->request->gang->has_shed = true;
    return true;
}

static bool keeps_losing_nominations(const struct job *job)
{
    return job->wait->yields > YIELDS_WITHOUT_PAUSE;
}

/* A job that preempts and is pipelined beyond its queue's share can lose its nodes to reclaim at
 * once, and its victim may then get them back. So one that keeps losing its nominations preempts
 * only within that share. */
static bool search_by_preemption(struct victim_search *search)
{
    if (!keeps_losing_nominations(search->request->gang->job))
        return find_victims(search);
    search->share = *request_share(search->request);
    return search_within_share(search);
}

/* Every victim under an overdrawn budget is deleted, since the order of the writes is not known. */
static bool overrides_pdb(const struct candidate *victim)
{
    const struct pdb_info *pdb_info = victim->member->pdb_info;
    enum cause cause = victim->victim_job->cause;
    return cause == CAUSE_RELEASE || cause == CAUSE_RELEASE_PART || cause == CAUSE_OVERRUN ||
           (cause == CAUSE_RECLAIM && pdb_info && pdb_info->disruptions_allowed < 0);
}

/* A victim gang's pods that are not in the way go first. If the evictions are cut short, the job
 * then still needs the rest of that gang gone, and leaves no part of it running. */
static void record_victims(struct victim_search *search)
{
    struct session *session = search->request->session;
    struct job_info *preemptor = search->request->gang;
    bool *is_used = ARENA_NEW(&search->arena, bool, session_node_count(session));
    FOR_EACH_IN_VECTOR (member, search->request->members)
        if ((*member)->node != NOWHERE)
            is_used[(*member)->node] = true;
    struct candidate *const *taken = search->taken.items;
    for (size_t end = search->taken.count, first = end; end > 0; end = first) {
        while (first > 0 && taken[first - 1]->victim_job == taken[end - 1]->victim_job)
            first--;
        for (int in_the_way = 0; in_the_way <= 1; in_the_way++)
            for (size_t i = end; i-- > first;) {
                const struct candidate *victim = taken[i];
                if (victim->status == STATUS_BOUND &&
                    (victim->node != NOWHERE && is_used[victim->node]) == in_the_way)
                    PUSH(session_arena(session), preemptor->victims,
                         (struct victim){victim->member->task, victim->member->gang->job,
                                         victim->victim_job->cause, overrides_pdb(victim)});
            }
    }
}

/* All that a search depends on, for a plain gang that has not started. */
struct failure {
    const struct queue_info *queue;
    const struct shape_info *shape_info;
    size_t needed;
    uint64_t generation;
    int32_t priority;
    bool never_preempts;
    /* These two are no part of the key. A job that has waited less fares no better. */
    millis since;
    struct refusal refusal;
};

static guint failure_hash(gconstpointer data)
{
    const struct failure *failure = data;
    return ((failure->queue->index * 8191U + failure->shape_info->index) * 8191U +
            (guint)failure->needed) *
               31U +
           (guint)failure->priority;
}

static gboolean failure_equal(gconstpointer left, gconstpointer right)
{
    const struct failure *a = left;
    const struct failure *b = right;
    return a->queue == b->queue && a->shape_info == b->shape_info && a->needed == b->needed &&
           a->generation == b->generation && a->priority == b->priority &&
           a->never_preempts == b->never_preempts;
}

static bool is_plain(const struct request *request)
{
    const struct job_info *gang = request->gang;
    return request->is_uniform && !gang->parts && gang->present == 0 && !gang->min_resources &&
           !request->met_filter && !gang->is_unevictable &&
           !users_check_start(gang, VIEW_FUTURE).exists &&
           !(gang->user && (gang->user->capability || gang->user->parent)) && !gang->is_repairing &&
           !keeps_losing_nominations(gang->job) &&
           !pre_filter_run(request->session, request->members.items[0], VIEW_FUTURE).filters;
}

void evictions_init(struct evictions *evictions, struct session *session)
{
    *evictions = (struct evictions){
        .failures = g_hash_table_new(failure_hash, failure_equal),
        .search = {.queues = ARENA_NEW(session_arena(session), struct queue_victims,
                                       session_queues(session).count),
                   .goal = session_new_amounts(session),
                   .pods_goal = session_new_amounts(session),
                   .rest = session_new_amounts(session),
                   .freed = session_new_amounts(session)},
    };
    FOR_EACH_IN_VECTOR (scheduled, session_scheduled(session))
        evictions->has_victims |= (*scheduled)->victims.count > 0;
}

void evictions_note_pipelined(struct evictions *evictions, struct session *session,
                              struct job_info *gang)
{
    struct queue_victims *queue = &evictions->search.queues[gang->queue->index];
    if (queue->pipelined.count == 0 || gang->job->priority < queue->lowest_pipelined)
        queue->lowest_pipelined = gang->job->priority;
    PUSH(session_arena(session), queue->pipelined, gang);
}

static void prepare_search(struct evictions *evictions, struct request *request)
{
    evictions->search.request = request;
    evictions->search.obstacle = (struct obstacle){0};
}

/* Shares count pipelined pods, so three jobs can each have a right to the next one's nodes. A job
 * that keeps losing its nominations pauses before it evicts again, which lets one of them bind. The
 * pause doubles, so that evictions that come to nothing grow ever rarer. */
static bool is_pausing(struct session *session, const struct job *job)
{
    if (!keeps_losing_nominations(job))
        return false;
    millis end = job->wait->yielded_at +
                 (SECOND << MIN(job->wait->yields - YIELDS_WITHOUT_PAUSE, MAX_PAUSE_DOUBLINGS));
    return !session_has_reached(session, end);
}

bool evictions_may_preempt(const struct evictions *evictions, const struct request *request)
{
    return session_has_actions(request->session, ACTION_PREEMPT) &&
           !request->gang->job->never_preempts &&
           search_may_preempt(request, evictions->search.queues);
}

static struct failure failure_of(struct request *request)
{
    const struct job *job = request->gang->job;
    return (struct failure){
        .queue = request->gang->queue,
        .shape_info = request_lead(request),
        .needed = request->needed,
        .generation = session_generation(request->session),
        .priority = job->priority,
        .never_preempts = job->never_preempts,
        .since = request_share(request)->since,
    };
}

bool evictions_begin(struct evictions *evictions, struct request *request, struct refusal **refusal)
{
    if (is_pausing(request->session, request->gang->job))
        return false;
    prepare_search(evictions, request);
    struct failure failure = failure_of(request);
    struct failure *known = g_hash_table_lookup(evictions->failures, &failure);
    if (known && known->since <= failure.since && is_plain(request)) {
        *refusal = &known->refusal;
        return false;
    }
    request->view = VIEW_FUTURE;
    return true;
}

bool evict_by_release(struct evictions *evictions)
{
    return degraded_release_for(evictions->search.request);
}

static bool succeed(struct evictions *evictions)
{
    record_victims(&evictions->search);
    return true;
}

bool evict_by_reclaim(struct evictions *evictions)
{
    struct victim_search *search = &evictions->search;
    const struct request *request = search->request;
    if (!gang_could_run(request->session, request->gang) || !search_begin(search, ACTION_RECLAIM))
        return false;
    if (!request->gang->job->never_preempts)
        return find_victims(search) && succeed(evictions);
    search->obstacle = (struct obstacle){.code = REASON_NEVER_PREEMPTS};
    return false;
}

static bool search_by_moving(struct victim_search *search)
{
    struct session *session = search->request->session;
    size_t mark = statement_mark(session);
    for (int tries = 0; tries < MAX_MOVE_TRIES && search_widely(search); tries++) {
        struct job_info *stuck = moves_find_places(search);
        if (!stuck)
            return true;
        undo(search, mark);
        search->request->gang->moves.count = 0;
        PUSH(session_arena(session), search->immovable, stuck);
    }
    return false;
}

bool evict_by_moving(struct evictions *evictions, struct request *request)
{
    if (evictions->failed_moves >= MAX_FAILED_MOVES ||
        is_pausing(request->session, request->gang->job) ||
        !gang_could_run(request->session, request->gang))
        return false;
    struct victim_search *search = &evictions->search;
    struct obstacle obstacle = search->obstacle;
    search->request = request;
    search->is_move = true;
    request->view = VIEW_FUTURE;
    bool is_met = search_begin_moving(search) && search_by_moving(search) && succeed(evictions);
    search->is_move = false;
    search->obstacle = obstacle;
    evictions->failed_moves += !is_met;
    return is_met;
}

static bool may_preempt(const struct evictions *evictions)
{
    const struct request *request = evictions->search.request;
    return evictions_may_preempt(evictions, request) &&
           gang_could_run(request->session, request->gang);
}

bool evict_by_preemption(struct evictions *evictions)
{
    return may_preempt(evictions) && search_begin(&evictions->search, ACTION_PREEMPT) &&
           search_by_preemption(&evictions->search) && succeed(evictions);
}

bool evict_by_both(struct evictions *evictions)
{
    return may_preempt(evictions) && search_by_both(&evictions->search) && succeed(evictions);
}

struct refusal *evictions_fail(struct evictions *evictions)
{
    struct request *request = evictions->search.request;
    struct failure *failure = ARENA_NEW(session_arena(request->session), struct failure, 1);
    *failure = failure_of(request);
    failure->refusal.obstacle = evictions->search.obstacle;
    if (is_plain(request))
        g_hash_table_add(evictions->failures, failure);
    return &failure->refusal;
}

static bool reclaims(const struct job_info *preemptor)
{
    FOR_EACH_IN_VECTOR (victim, preemptor->victims)
        if (victim->cause == CAUSE_RECLAIM)
            return true;
    return false;
}

static void review(struct victim_search *search, struct job_info *preemptor)
{
    bool did_reclaim = reclaims(preemptor);
    request_pipelined(search->request, preemptor);
    review_victims(search);
    preemptor->victims.count = 0;
    record_victims(search);
    statement_commit(search->request->session, preemptor);
    if (preemptor->has_shed && did_reclaim && !reclaims(preemptor)) {
        preemptor->has_shed = false;
        review(search, preemptor);
    }
}

void evictions_review(struct evictions *evictions, struct request *scratch)
{
    struct victim_search *search = &evictions->search;
    if (!evictions->has_victims)
        return;
    prepare_search(evictions, scratch);
    review_prepare(search, scratch->session);
    FOR_EACH_IN_VECTOR (preemptor, session_scheduled(scratch->session))
        if ((*preemptor)->victims.count > 0 && (*preemptor)->pipelined_count > 0)
            review(search, *preemptor);
}

void evictions_clear(struct evictions *evictions)
{
    arena_clear(&evictions->search.arena);
    g_clear_pointer(&evictions->failures, g_hash_table_unref);
}

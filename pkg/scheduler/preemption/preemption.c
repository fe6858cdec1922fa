/* Tries each means, each number of candidates and each domain in turn. */
#include "scheduler/preemption/preemption.h"

#include "framework/feasibility.h"
#include "framework/shares.h"
#include "scheduler/placement/domains.h"
#include "scheduler/placement/placement.h"
#include "scheduler/preemption/degraded.h"
#include "scheduler/preemption/node_victims.h"
#include "scheduler/preemption/reprieve.h"

enum {
    FIRST_CANDIDATES = 256,
    CANDIDATES_PER_POD = 16,
    WIDENING = 8,
    SESSION_EFFORT = 1 << 23,
    MAX_SWEEP = 1 << 20, /* candidates times members */
    YIELDS_WITHOUT_PAUSE = 2,
    MAX_PAUSE_DOUBLINGS = 24,
};

static bool relieves(const struct candidate *candidate, struct shortage shortage)
{
    const struct gang *gang = candidate->member->gang;
    bool holds = footprint_charge(candidate->member->footprint, shortage.column) > 0;
    bool claims = gang_claim(gang, shortage.column) > 0;
    if (!shortage.scope)
        return (holds || claims) && account_is_below(gang->account, shortage.account);
    return (holds && node_set_has(shortage.scope->nodes, candidate->node)) ||
           (claims && node_set_includes(shortage.scope->nodes, gang->nodes));
}

/* Evicts, wherever the pods are, until no queue's capability and no minResources is in the way. */
static bool clear_limits(struct hunt *hunt)
{
    const struct request *request = hunt->request;
    g_autofree bool *lacks = g_new0(bool, session_column_count(request->session));
    struct shortage previous = {0};
    size_t next = 0;
    for (;;) {
        struct shortage shortage =
            limits_check(request->session, request->gang, request->amounts, VIEW_FUTURE);
        if (!shortage.exists)
            return true;
        if (shortage.column != previous.column || shortage.account != previous.account ||
            shortage.scope != previous.scope)
            next = 0;
        if (next == hunt->candidates.count)
            return false;
        lacks[previous.column] = false;
        lacks[shortage.column] = true;
        previous = shortage;
        struct candidate *candidate = hunt->candidates.items[next++];
        if (candidate_is_present(candidate) && relieves(candidate, shortage))
            hunt_take(hunt, candidate, NULL, lacks, false);
    }
}

static void undo(struct hunt *hunt, size_t mark)
{
    statement_roll_back(hunt->request->session, mark);
    hunt->taken.count = 0;
}

/* Node by node cannot see a victim that is in the way from another node, or that unequal members
 * need arranging. Evicting everything and sparing what can be spared finds those plans. */
static bool sweep(struct hunt *hunt, struct sites *sites, struct scope scope, size_t mark)
{
    struct request *request = hunt->request;
    if ((request->is_uniform && !request->met_filter) ||
        hunt->candidates.count * request->needed > MAX_SWEEP)
        return false;
    undo(hunt, mark);
    clear_limits(hunt);
    sites_clear_all(sites, scope);
    return place_whole(request, scope);
}

/* All or nothing. */
static bool attempt(struct hunt *hunt, struct sites *sites, struct scope scope)
{
    size_t mark = statement_mark(hunt->request->session);
    bool is_met = (clear_limits(hunt) || !request_is_rigid(hunt->request)) &&
                  (sites_clear(sites, scope) || sweep(hunt, sites, scope, mark));
    if (is_met)
        spare_victims(hunt, scope);
    else
        undo(hunt, mark);
    return is_met;
}

static bool attempt_cheapest_domain(struct hunt *hunt, struct sites *sites,
                                    const struct topology *topology)
{
    const struct request *request = hunt->request;
    size_t mark = statement_mark(request->session);
    bool is_limited =
        limits_check(request->session, request->gang, request->amounts, VIEW_FUTURE).exists;
    uint32_t best = NOWHERE;
    struct price best_price = {0};
    for (uint32_t domain = 0; domain < topology->domain_count; domain++) {
        struct scope scope = scope_of_domain(topology, domain);
        if (!(is_limited || sites_exist_in(sites, scope)) || !attempt(hunt, sites, scope))
            continue;
        struct price price = {0};
        FOR_EACH_IN_VECTOR (victim, hunt->taken)
            price_add(&price, (*victim)->price);
        undo(hunt, mark);
        if (best == NOWHERE || price_compare(price, best_price) < 0) {
            best = domain;
            best_price = price;
        }
    }
    return best != NOWHERE && attempt(hunt, sites, scope_of_domain(topology, best));
}

static bool search_widely(struct hunt *hunt)
{
    struct request *request = hunt->request;
    const struct topology *required = domains_to_choose_from(request, false);
    const struct topology *topology = domains_to_choose_from(request, true);
    size_t limit = MAX(FIRST_CANDIDATES, CANDIDATES_PER_POD * request->needed);
    for (bool has_more = true; has_more; limit *= WIDENING) {
        has_more = hunt_gather(hunt, limit) && session_effort(request->session) < SESSION_EFFORT;
        if (hunt->candidates.count == 0)
            continue;
        struct sites *sites = sites_new(hunt);
        if ((topology && attempt_cheapest_domain(hunt, sites, topology)) ||
            (!required && attempt(hunt, sites, (struct scope){0})))
            return true;
    }
    return false;
}

/* A tenant's disruption budget only delays another queue. A plan that keeps to it comes first. */
static bool search(struct hunt *hunt)
{
    struct session *session = hunt->request->session;
    hunt->met_budget = hunt->overrides_budgets = false;
    if (search_widely(hunt))
        return true;
    hunt->overrides_budgets =
        hunt->met_budget &&
        session_has_reached(session, hunt->share.since + session_policy(session)->reclaim_grace);
    return hunt->overrides_budgets && search_widely(hunt);
}

/* Fails unless the queue ends within its share, and the job needs every victim's room. A victim
 * that went for the share's sake alone would be rescheduled at once, and put the queue over it
 * again. */
static bool search_within_share(struct hunt *hunt)
{
    struct session *session = hunt->request->session;
    size_t mark = statement_mark(session);
    total *ceiling = session_new_amounts(session);
    share_ceiling(session, &hunt->share, ceiling);
    hunt->request->gang->ceiling = hunt->ceiling = ceiling;
    bool is_met = search(hunt);
    hunt->request->gang->ceiling = hunt->ceiling = NULL;
    if (!is_met)
        return false;
    size_t victim_count = hunt->taken.count;
    spare_victims(hunt, (struct scope){0});
    if (hunt->taken.count == victim_count)
        return true;
    undo(hunt, mark);
    return false;
}

/* A queue may reclaim only while it stays within its share. So a job may first preempt in its own
 * queue, then reclaim the rest. */
static bool search_by_both_means(struct hunt *hunt)
{
    if (!hunt_begin(hunt, MEANS_RECLAIM | MEANS_PREEMPT) || hunt->donors.count == 1 ||
        !search_within_share(hunt))
        return false;
    hunt->request->gang->has_shed = true;
    return true;
}

static bool keeps_losing_room(const struct job *job)
{
    return job->yields > YIELDS_WITHOUT_PAUSE;
}

/* Room that is held beyond a share can be reclaimed at once, and may then come back to the victim.
 * So a job that keeps losing its room preempts only within its queue's share. */
static bool search_by_preemption(struct hunt *hunt)
{
    if (!keeps_losing_room(hunt->request->gang->job))
        return search(hunt);
    hunt->share = *request_share(hunt->request);
    return search_within_share(hunt);
}

/* Every victim under an overdrawn budget is deleted, since the order of the writes is not known. */
static bool overrides_budget(const struct candidate *victim)
{
    const struct allowance *allowance = victim->member->allowance;
    enum cause cause = victim->target->cause;
    return cause == CAUSE_RELEASE || cause == CAUSE_OVERSTAY ||
           (cause == CAUSE_RECLAIM && allowance && allowance->left < 0);
}

/* A victim gang's pods that are not in the way go first. If the evictions are cut short, the job
 * then still needs the rest of that gang gone, and leaves no part of it running. */
static void record_victims(struct hunt *hunt)
{
    struct session *session = hunt->request->session;
    struct gang *gainer = hunt->request->gang;
    bool *is_used = ARENA_NEW(&hunt->arena, bool, session_node_count(session));
    FOR_EACH_IN_VECTOR (member, hunt->request->members)
        if ((*member)->node != NOWHERE)
            is_used[(*member)->node] = true;
    struct candidate *const *taken = hunt->taken.items;
    for (size_t end = hunt->taken.count, first = end; end > 0; end = first) {
        while (first > 0 && taken[first - 1]->target == taken[end - 1]->target)
            first--;
        for (int in_the_way = 0; in_the_way <= 1; in_the_way++)
            for (size_t i = end; i-- > first;) {
                const struct candidate *victim = taken[i];
                if (victim->standing == STATUS_BOUND &&
                    (victim->node != NOWHERE && is_used[victim->node]) == in_the_way)
                    PUSH(session_arena(session), gainer->victims,
                         (struct victim){victim->member->task, victim->member->gang->job,
                                         victim->target->cause, overrides_budget(victim)});
            }
    }
}

/* All that a search depends on, for a plain gang that has not started. */
struct failure {
    const struct account *account;
    const struct footprint *footprint;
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
    return ((failure->account->index * 8191U + failure->footprint->index) * 8191U +
            (guint)failure->needed) *
               31U +
           (guint)failure->priority;
}

static gboolean failure_equal(gconstpointer left, gconstpointer right)
{
    const struct failure *a = left;
    const struct failure *b = right;
    return a->account == b->account && a->footprint == b->footprint && a->needed == b->needed &&
           a->generation == b->generation && a->priority == b->priority &&
           a->never_preempts == b->never_preempts;
}

static bool is_plain(const struct request *request)
{
    const struct gang *gang = request->gang;
    return request->is_uniform && gang->present == 0 && !gang->floor && !request->met_filter &&
           !gang->is_unevictable && !gang->is_repairing && !keeps_losing_room(gang->job) &&
           !probe_new(request->session, request->members.items[0], VIEW_FUTURE).filters;
}

static void prepare_hunt(struct evictions *evictions, struct request *request)
{
    struct session *session = request->session;
    struct hunt *hunt = &evictions->hunt;
    if (!evictions->failures) {
        evictions->failures = g_hash_table_new(failure_hash, failure_equal);
        hunt->holders = &evictions->holders;
        hunt->goal = session_new_amounts(session);
        hunt->unclaimed_goal = session_new_amounts(session);
        hunt->rest = session_new_amounts(session);
        hunt->freed = session_new_amounts(session);
    }
    hunt->request = request;
    hunt->obstacle = (struct obstacle){0};
}

/* Shares count held room, so three jobs can each have a right to the next one's. A job that keeps
 * losing its own pauses before it takes another's, which lets the room come free for somebody. The
 * pause doubles, so that a job which evicts only to lose the room does so ever more rarely. */
static bool is_pausing(struct session *session, const struct job *job)
{
    if (!keeps_losing_room(job))
        return false;
    millis end =
        job->yielded_at + (SECOND << MIN(job->yields - YIELDS_WITHOUT_PAUSE, MAX_PAUSE_DOUBLINGS));
    return !session_has_reached(session, end);
}

bool evictions_may_preempt(const struct evictions *evictions, const struct request *request)
{
    return session_has_actions(request->session, MEANS_PREEMPT) &&
           !request->gang->job->never_preempts && hunt_may_preempt(request, &evictions->holders);
}

static struct failure failure_of(struct request *request)
{
    const struct job *job = request->gang->job;
    return (struct failure){
        .account = request->gang->account,
        .footprint = request_lead(request),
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
    prepare_hunt(evictions, request);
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
    bool is_met = degraded_release_for(evictions->hunt.request);
    evictions->successes += is_met;
    return is_met;
}

static bool succeed(struct evictions *evictions)
{
    record_victims(&evictions->hunt);
    evictions->successes++;
    return true;
}

bool evict_by_reclaim(struct evictions *evictions)
{
    struct hunt *hunt = &evictions->hunt;
    const struct request *request = hunt->request;
    if (!gang_could_run(request->session, request->gang) || !hunt_begin(hunt, MEANS_RECLAIM))
        return false;
    if (!request->gang->job->never_preempts)
        return search(hunt) && succeed(evictions);
    hunt->obstacle = (struct obstacle){.code = REASON_NEVER_PREEMPTS};
    return false;
}

static bool may_preempt(const struct evictions *evictions)
{
    const struct request *request = evictions->hunt.request;
    return evictions_may_preempt(evictions, request) &&
           gang_could_run(request->session, request->gang);
}

bool evict_by_preemption(struct evictions *evictions)
{
    return may_preempt(evictions) && hunt_begin(&evictions->hunt, MEANS_PREEMPT) &&
           search_by_preemption(&evictions->hunt) && succeed(evictions);
}

bool evict_by_both(struct evictions *evictions)
{
    return may_preempt(evictions) && search_by_both_means(&evictions->hunt) && succeed(evictions);
}

struct refusal *evictions_fail(struct evictions *evictions)
{
    struct request *request = evictions->hunt.request;
    struct failure *failure = ARENA_NEW(session_arena(request->session), struct failure, 1);
    *failure = failure_of(request);
    failure->refusal.obstacle = evictions->hunt.obstacle;
    if (is_plain(request))
        g_hash_table_add(evictions->failures, failure);
    return &failure->refusal;
}

static bool reclaims(const struct gang *gainer)
{
    FOR_EACH_IN_VECTOR (victim, gainer->victims)
        if (victim->cause == CAUSE_RECLAIM)
            return true;
    return false;
}

static void review(struct hunt *hunt, struct gang *gainer)
{
    bool did_reclaim = reclaims(gainer);
    request_held(hunt->request, gainer);
    review_victims(hunt);
    gainer->victims.count = 0;
    record_victims(hunt);
    statement_commit(hunt->request->session, gainer);
    if (gainer->has_shed && did_reclaim && !reclaims(gainer)) {
        gainer->has_shed = false;
        review(hunt, gainer);
    }
}

void evictions_review(struct evictions *evictions)
{
    struct hunt *hunt = &evictions->hunt;
    if (evictions->successes + evictions->has_earlier_victims < 2)
        return;
    FOR_EACH_IN_VECTOR (gainer, session_gainers(hunt->request->session))
        if ((*gainer)->victims.count > 0 && (*gainer)->held > 0)
            review(hunt, *gainer);
}

void evictions_clear(struct evictions *evictions)
{
    arena_clear(&evictions->hunt.arena);
    g_clear_pointer(&evictions->failures, g_hash_table_unref);
}

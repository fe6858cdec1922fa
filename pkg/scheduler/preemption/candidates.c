/* Lists the gangs and pods that a request may take from, cheapest first. */
#include "framework/queue_info.h"
#include "framework/shares.h"
#include "framework/timeline.h"
#include "scheduler/preemption/victims.h"

/* What a pod is taken to lose by a restart, however young it is. */
#define START_UP_TIME MINUTE

enum grade {
    GRADE_HELD,
    GRADE_DEGRADED,
    GRADE_SOUND,
    GRADE_OPTED_OUT,
};

int price_compare(struct price a, struct price b)
{
    return COMPARE(a.level, b.level) ?: COMPARE(a.surcharge + a.work, b.surcharge + b.work) ?: COMPARE(a.pods, b.pods);
}

void price_add(struct price *sum, struct price term)
{
    *sum = (struct price){MAX(sum->level, term.level), MAX(sum->surcharge, term.surcharge),
                          sum->work + term.work, sum->pods + term.pods};
}

static struct price price_of(const struct session *session, const struct member *member)
{
    const struct job *job = member->gang->job;
    if (member->standing == STATUS_PIPELINED)
        return (struct price){.level = GRADE_HELD, .work = 1};
    enum grade grade = job_opts_out(job, member->task) ? GRADE_OPTED_OUT : GRADE_SOUND;
    if (job_is_broken(job) || member->gang->is_lingering)
        grade = GRADE_DEGRADED;
    millis age = MAX(session_now(session) - (member->task->started ?: session_now(session)), 0) +
                 START_UP_TIME;
    return (struct price){
        .level = grade, .work = (total)member->footprint->size * (age / SECOND), .pods = 1};
}

/* The highest priority that the request may take from in that queue. */
static int64_t reach_in(const struct request *request, const struct account *account)
{
    if (account != request->gang->account)
        return INT64_MAX;
    return (int64_t)request->gang->job->priority - !SESSION_HAS_HOOK(request->session, rebalances);
}

bool hunt_may_preempt(const struct request *request, const struct gangs *holders)
{
    const struct account *account = request->gang->account;
    int64_t lowest = account_lowest_priority(account);
    FOR_EACH_IN_VECTOR (holder, *holders)
        if ((*holder)->account == account)
            lowest = MIN(lowest, (*holder)->job->priority);
    return lowest <= reach_in(request, account);
}

static void find_donors(struct hunt *hunt, bool may_shed)
{
    struct request *request = hunt->request;
    struct session *session = request->session;
    hunt->share = *request_share(request);
    /* Any pod under a limit frees it, wherever it runs. */
    if (limits_check(session, request->gang, request->amounts, VIEW_FUTURE).exists)
        hunt->share.nodes = ARENA_NEW(session_arena(session), const struct node_set *,
                                      session_column_count(session));
    FOR_EACH_IN_VECTOR (entry, session_accounts(session)) {
        struct account *donor = *entry;
        if (!account_may_hold_room(session, donor) || donor == request->gang->account)
            continue;
        struct obstacle obstacle = share_may_reclaim(session, &hunt->share, donor);
        if (may_shed && obstacle.code == REASON_ABOVE_DESERVED &&
            !account_shield(donor, hunt->share.account))
            obstacle.code = REASON_NONE;
        if (hunt_is_clear(hunt, obstacle))
            PUSH(session_arena(session), hunt->donors, donor);
    }
}

bool hunt_begin(struct hunt *hunt, unsigned means)
{
    struct request *request = hunt->request;
    struct session *session = request->session;
    hunt->donors.count = 0;
    if ((means & MEANS_RECLAIM) && SESSION_HAS_HOOK(session, may_reclaim))
        find_donors(hunt, means & MEANS_PREEMPT);
    if ((means & MEANS_PREEMPT) && hunt_may_preempt(request, hunt->holders))
        PUSH(session_arena(session), hunt->donors, request->gang->account);
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        const struct gang *gang = request->gang;
        total goal = hunt->unclaimed_goal[column] =
            gang->allocated[column] + request->amounts[column];
        hunt->goal[column] = MAX(goal, gang->floor ? gang->floor[column] : 0);
    }
    return hunt->donors.count > 0;
}

static enum cause cause_in(const struct hunt *hunt, const struct account *account)
{
    return account == hunt->request->gang->account ? CAUSE_PREEMPT : CAUSE_RECLAIM;
}

static bool is_in_the_way(const struct hunt *hunt, const struct task *task)
{
    const struct session *session = hunt->request->session;
    uint32_t node = node_table_find(session_nodes(session), task->node);
    FOR_EACH (amount, node == NOWHERE ? NULL : task->shape->request) {
        uint32_t column = node_table_column(session_nodes(session), amount->name);
        if (column != NOWHERE && !session_column(session, column)->is_slots &&
            hunt->share.amounts[column] > 0 && node_set_has(hunt->share.nodes[column], node))
            return true;
    }
    return false;
}

/* Users are told only of what keeps a job from reclaiming room that it could use. */
static void note_protection(struct hunt *hunt, const struct eviction_case *eviction,
                            struct obstacle obstacle)
{
    if (obstacle.until)
        session_wake_at(hunt->request->session, obstacle.until);
    const struct task *task = eviction->task ?: SET_FIRST(eviction->job->tasks[TASK_ACTIVE]);
    if (eviction->request && obstacle.code > hunt->obstacle.code && task && task->node &&
        is_in_the_way(hunt, task))
        hunt->obstacle = obstacle;
}

/* `member` may be NULL, to ask about the whole job. */
static struct obstacle protection_of(struct hunt *hunt, const struct account *account,
                                     const struct job *job, const struct member *member)
{
    struct session *session = hunt->request->session;
    enum cause cause = cause_in(hunt, account);
    const struct eviction_case eviction = {cause,
                                           cause == CAUSE_RECLAIM ? &hunt->share : NULL,
                                           account,
                                           job,
                                           member ? member->task : NULL,
                                           session_now(session)};
    struct obstacle obstacle = session_evictable(session, &eviction);
    /* The holder of a reservation counts on the room that is given up on its nodes. */
    if (!obstacle.code && member && timeline_reserves(session, member->node))
        obstacle = (struct obstacle){REASON_VICTIM_ON_RESERVED_NODE, .job = job};
    if (obstacle.code)
        note_protection(hunt, &eviction, obstacle);
    return obstacle;
}

static struct candidate *enrol(struct hunt *hunt, struct target *target, struct member *member,
                               enum task_status standing)
{
    struct candidate *candidate = &target->candidates.items[target->candidates.count++];
    *candidate = (struct candidate){member, target, standing, member->node,
                                    .price = price_of(hunt->request->session, member)};
    price_add(&target->price, candidate->price);
    return candidate;
}

static void add_candidate(struct hunt *hunt, struct target *target, struct member *member)
{
    if (member->standing != STATUS_BOUND && member->standing != STATUS_PIPELINED)
        return;
    const struct gang *gang = member->gang;
    struct obstacle protection = protection_of(hunt, gang->account, gang->job, member);
    if (gang->job->priority > reach_in(hunt->request, gang->account))
        protection = (struct obstacle){REASON_VICTIM_NOT_PREEMPTIBLE, .job = gang->job};
    if (protection.code) {
        obstacle_note(&target->protection, protection);
        return;
    }
    struct candidate *candidate = enrol(hunt, target, member, member->standing);
    target->size += member->footprint->size;
    target->has_budget |= member->allowance != NULL;
    if (member->node != NOWHERE)
        PUSH(&hunt->arena, hunt->candidates, candidate);
}

static struct target *target_new(struct hunt *hunt, struct gang *gang, size_t most_candidates)
{
    const struct gang *gainer = hunt->request->gang;
    bool is_neighbour = gang->account == gainer->account;
    struct target *target = ARENA_NEW(&hunt->arena, struct target, 1);
    *target = (struct target){
        .index = (uint32_t)hunt->targets.count,
        .gang = gang,
        .cause = cause_in(hunt, gang->account),
        .candidates.items = ARENA_NEW(&hunt->arena, struct candidate, most_candidates),
        .is_equal = is_neighbour && gang->job->priority == gainer->job->priority,
    };
    PUSH(&hunt->arena, hunt->targets, target);
    return target;
}

/* Beyond its retries, a Job can only lose all its pods at once. */
static void add_kin(struct hunt *hunt, struct member *first)
{
    struct session *session = hunt->request->session;
    if (!kin_visit(session, first))
        return;
    struct gangs kin = member_kin(session, &hunt->arena, first);
    struct target *target = target_new(hunt, first->gang, kin.count);
    target->spans_jobs = true;
    for (size_t i = kin.count; i-- > 0;)
        add_candidate(hunt, target, kin.items[i]->active.items);
}

static void add_target(struct hunt *hunt, struct gang *gang)
{
    if (gang == hunt->request->gang || gang->has_gained || gang->present == 0)
        return;
    gang_list_active(hunt->request->session, gang);
    if (gang->active.count == 1 && member_has_kin(gang->active.items)) {
        add_kin(hunt, gang->active.items);
        return;
    }
    struct target *target = target_new(hunt, gang, gang->present + gang->lost.count);
    FOR_EACH_IN_VECTOR (member, gang->lost)
        add_candidate(hunt, target, member);
    for (size_t i = gang->held > 0 ? gang->pending.count : 0; i > 0; i--)
        add_candidate(hunt, target, &gang->pending.items[i - 1]);
    FOR_EACH_IN_VECTOR (member, gang->active)
        add_candidate(hunt, target, member);
}

static void gather_lingering(struct hunt *hunt, struct account *donor)
{
    FOR_EACH_IN_SET (job, donor->jobs->lingering)
        FOR_EACH_IN_SET (task, job->tasks[TASK_LEAVING])
            if (task_lingers(task))
                add_target(hunt, gang_of_lingering(hunt->request->session, donor, job, task));
}

/* True if it stopped at the limit. */
static bool gather_from(struct hunt *hunt, struct account *donor, size_t limit)
{
    struct session *session = hunt->request->session;
    int64_t reach = reach_in(hunt->request, donor);
    FOR_EACH_IN_VECTOR (holder, *hunt->holders)
        if ((*holder)->account == donor && (*holder)->job->priority <= reach)
            add_target(hunt, *holder);
    if (cause_in(hunt, donor) == CAUSE_RECLAIM)
        gather_lingering(hunt, donor);

    size_t end = hunt->candidates.count + limit;
    FOR_EACH_IN_SET (job, donor->jobs->running) {
        bool is_out_of_reach = job->priority > reach;
        if (is_out_of_reach && !job_is_degraded(job))
            return false;
        if (hunt->candidates.count >= end)
            return true;
        session_add_effort(session, 1);
        if (!is_out_of_reach && !protection_of(hunt, donor, job, NULL).code)
            add_target(hunt, gang_of(session, donor, job));
    }
    return false;
}

static int by_victim_order(const void *left, const void *right, void *session)
{
    const struct target *a = *(const struct target *const *)left;
    const struct target *b = *(const struct target *const *)right;
    return session_compare_victims(session, a->gang->job, b->gang->job)
               ?: COMPARE(a->index, b->index);
}

/* For the targets of one queue, from `first` on. */
static void add_surcharges(struct hunt *hunt, size_t first)
{
    struct session *session = hunt->request->session;
    size_t count = hunt->targets.count - first;
    if (count < 2)
        return;
    struct target **targets = hunt->targets.items + first;
    qsort_r(targets, count, sizeof *targets, by_victim_order, session);
    total surcharge = 0;
    total work = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 &&
            session_compare_victims(session, targets[i - 1]->gang->job, targets[i]->gang->job)) {
            surcharge += work + 1;
            work = 0;
        }
        work += targets[i]->price.work;
        targets[i]->price.surcharge = surcharge;
        FOR_EACH_IN_VECTOR (candidate, targets[i]->candidates)
            candidate->price.surcharge = surcharge;
    }
}

static int cheapest_first(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    return price_compare(a->toll, b->toll) ?: COMPARE(a->target->index, b->target->index) ?: COMPARE(a, b);
}

static void start_afresh(struct hunt *hunt)
{
    arena_clear(&hunt->arena);
    hunt->targets = (typeof(hunt->targets)){0};
    hunt->candidates = (typeof(hunt->candidates)){0};
    hunt->taken = (typeof(hunt->taken)){0};
}

bool hunt_gather(struct hunt *hunt, size_t limit)
{
    start_afresh(hunt);
    kin_forget_visits(hunt->request->session);
    bool has_more = false;
    FOR_EACH_IN_VECTOR (donor, hunt->donors) {
        size_t first = hunt->targets.count;
        has_more |= gather_from(hunt, *donor, limit / hunt->donors.count + 1);
        add_surcharges(hunt, first);
    }
    FOR_EACH_IN_VECTOR (candidate, hunt->candidates)
        (*candidate)->toll = candidate_toll(*candidate);
    SORT(hunt->candidates, cheapest_first);
    for (uint32_t order = 0; order < hunt->candidates.count; order++)
        hunt->candidates.items[order]->order = order;
    session_add_effort(hunt->request->session, (int64_t)hunt->candidates.count);
    return has_more;
}

void hunt_recall(struct hunt *hunt)
{
    const struct gang *gainer = hunt->request->gang;
    g_autoptr(GHashTable) unlisted = g_hash_table_new(NULL, NULL);
    start_afresh(hunt);
    FOR_EACH_IN_VECTOR (victim, gainer->victims)
        g_hash_table_add(unlisted, (gpointer)victim->task);
    FOR_EACH_IN_VECTOR (victim, gainer->victims) {
        if (!g_hash_table_contains(unlisted, victim->task))
            continue;
        struct gang *gang = gang_find(hunt->request->session, victim->job, victim->task);
        struct target *target =
            target_new(hunt, gang, MIN(gang->active.count, g_hash_table_size(unlisted)));
        target->cause = victim->cause;
        FOR_EACH_IN_VECTOR (member, gang->active)
            if (g_hash_table_remove(unlisted, member->task))
                PUSH(&hunt->arena, hunt->taken, enrol(hunt, target, member, STATUS_BOUND));
    }
}

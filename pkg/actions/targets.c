/* Lists the gangs and pods that a request may take from, cheapest first. */
#include "actions/victims.h"
#include "framework/accounts.h"

/* What a pod is taken to lose by a restart, however young it is. */
#define START_UP_TIME MINUTE

enum grade {
    GRADE_HELD,
    GRADE_DEGRADED,
    GRADE_SOUND,
};

int price_compare(struct price a, struct price b)
{
    return COMPARE(a.level, b.level) ?: COMPARE(a.work, b.work) ?: COMPARE(a.pods, b.pods);
}

void price_add(struct price *sum, struct price term)
{
    *sum =
        (struct price){MAX(sum->level, term.level), sum->work + term.work, sum->pods + term.pods};
}

static struct price price_of(const struct session *session, const struct member *member)
{
    const struct job *job = member->gang->job;
    if (member->standing == STANDING_HELD)
        return (struct price){.level = GRADE_HELD, .work = 1};
    int64_t grade = job_is_broken(job) ? GRADE_DEGRADED : GRADE_SOUND;
    millis age = MAX(session->now - (member->task->started ?: session->now), 0) + START_UP_TIME;
    return (struct price){.level = (grade << 32) + job->priority,
                          .work = (total)member->footprint->size * (age / SECOND),
                          .pods = 1};
}

/* With `may_shed`, the queue's other jobs are taken to be preempted as far as need be. */
static bool may_reclaim(struct hunt *hunt, bool may_shed)
{
    const struct request *request = hunt->request;
    const struct gang *gang = request->gang;
    const struct node_table *nodes = request->session->nodes;
    if (!gang->account->deserved)
        return false;
    hunt->excess = NOWHERE;
    for (uint32_t column = 0; column < nodes->column_count; column++) {
        total rise = limits_rise(gang, column, request->amounts[column]);
        /* Every pod takes a slot, so that share matters only where slots are what is lacking. */
        bool matters = rise > 0 && !g_str_equal(nodes->columns[column], RESOURCE_PODS);
        total used = may_shed && matters ? gang->allocated[column]
                                         : gang->account->used[VIEW_FUTURE][column];
        total deserved = gang->account->deserved[column];
        hunt->stays_within[column] = rise > 0 && used + rise <= deserved;
        hunt->ceiling[column] = matters ? deserved : account_limit(gang->account, column);
        if (rise <= 0 || hunt->stays_within[column])
            continue;
        if (matters)
            return false;
        hunt->excess = column;
    }
    return true;
}

static bool is_donor(const struct hunt *hunt, const struct account *account)
{
    const struct gang *gang = hunt->request->gang;
    if (!account->jobs || account == gang->account)
        return false;
    for (uint32_t column = 0; column < hunt->request->session->nodes->column_count; column++)
        if (hunt_may_reclaim(hunt, account, column))
            return account_is_reclaimable_by(account, gang->account);
    return false;
}

/* Of the jobs that run or hold room there. */
static int64_t lowest_priority(const struct hunt *hunt, const struct account *account)
{
    int64_t lowest = account_lowest_priority(account);
    FOR_EACH_IN_VECTOR (holder, *hunt->holders)
        if ((*holder)->account == account)
            lowest = MIN(lowest, (*holder)->job->priority);
    return lowest;
}

/* The highest priority that the request may take from in that queue. */
static int64_t reach_in(const struct hunt *hunt, const struct account *account)
{
    const struct request *request = hunt->request;
    if (account != request->gang->account)
        return INT64_MAX;
    return (int64_t)request->gang->job->priority - !SESSION_HAS_HOOK(request->session, rebalances);
}

static bool may_preempt(const struct hunt *hunt)
{
    const struct account *account = hunt->request->gang->account;
    return lowest_priority(hunt, account) <= reach_in(hunt, account);
}

bool hunt_begin(struct hunt *hunt, unsigned means)
{
    struct request *request = hunt->request;
    struct session *session = request->session;
    hunt->donors.count = 0;
    if ((means & MEANS_RECLAIM) && may_reclaim(hunt, means & MEANS_PREEMPT))
        FOR_EACH_IN_VECTOR (account, session->accounts)
            if (is_donor(hunt, *account))
                PUSH(&session->arena, hunt->donors, *account);
    if ((means & MEANS_PREEMPT) && may_preempt(hunt))
        PUSH(&session->arena, hunt->donors, request->gang->account);
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        const struct gang *gang = request->gang;
        total goal = gang->allocated[column] + request->amounts[column];
        hunt->goal[column] = MAX(goal, gang->floor ? gang->floor[column] : 0);
    }
    return hunt->donors.count > 0;
}

static bool is_shielded(const struct session *session, const struct task *task, enum cause cause)
{
    FOR_EACH_IN_VECTOR (plugin, session->plugins) {
        bool (*shields)(const struct task *) = cause == CAUSE_PREEMPT
                                                   ? plugin->hooks.shields_from_preempt
                                                   : plugin->hooks.shields_from_reclaim;
        if (shields && shields(task))
            return true;
    }
    return task_is_shielded(session, task);
}

static struct candidate *enrol(struct hunt *hunt, struct target *target, struct member *member,
                               enum standing standing)
{
    struct candidate *candidate = &target->candidates.items[target->candidates.count++];
    *candidate = (struct candidate){
        member, target, standing, member->node, price_of(hunt->request->session, member), 0};
    price_add(&target->price, candidate->price);
    return candidate;
}

static void add_candidate(struct hunt *hunt, struct target *target, struct member *member)
{
    struct session *session = hunt->request->session;
    if (member->standing != STANDING_RUNNING && member->standing != STANDING_HELD)
        return;
    /* The holder of a reservation counts on the room that is given up on its nodes. */
    bool is_reserved =
        session->is_reserving && member->node != NOWHERE && session->reserved[member->node];
    if (is_reserved || is_shielded(session, member->task, target->cause)) {
        target->may_go_whole = false;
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
        .cause = is_neighbour ? CAUSE_PREEMPT : CAUSE_RECLAIM,
        .candidates.items = ARENA_NEW(&hunt->arena, struct candidate, most_candidates),
        .is_equal = is_neighbour && gang->job->priority == gainer->job->priority,
        .may_go_whole = true,
    };
    PUSH(&hunt->arena, hunt->targets, target);
    return target;
}

static void add_target(struct hunt *hunt, struct gang *gang)
{
    if (gang == hunt->request->gang || gang->has_gained || gang->job->unevictable ||
        gang->present == 0)
        return;
    struct target *target = target_new(hunt, gang, gang->present);
    gang_list_active(hunt->request->session, gang);
    for (size_t i = gang->held > 0 ? gang->pending.count : 0; i > 0; i--)
        add_candidate(hunt, target, &gang->pending.items[i - 1]);
    FOR_EACH_IN_VECTOR (member, gang->active)
        add_candidate(hunt, target, member);
}

static millis min_runtime_of(const struct account *account)
{
    millis longest = 0;
    for (; account; account = account->parent)
        longest = MAX(longest, account->spec->min_runtime);
    return longest;
}

/* True if it stopped at the limit. */
static bool gather_from(struct hunt *hunt, struct account *donor, size_t limit)
{
    struct session *session = hunt->request->session;
    int64_t reach = reach_in(hunt, donor);
    FOR_EACH_IN_VECTOR (holder, *hunt->holders)
        if ((*holder)->account == donor && (*holder)->job->priority <= reach)
            add_target(hunt, *holder);

    millis min_runtime = min_runtime_of(donor);
    size_t end = hunt->candidates.count + limit;
    FOR_EACH_IN_SET (job, donor->jobs->running) {
        bool is_out_of_reach = job->priority > reach;
        if (is_out_of_reach && !job_is_degraded(job))
            return false;
        if (hunt->candidates.count >= end)
            return true;
        if (min_runtime > 0 && job->run->started + min_runtime > session->now)
            session_wake_at(session, job->run->started + min_runtime);
        else if (!is_out_of_reach)
            add_target(hunt, gang_of(session, donor, job));
    }
    return false;
}

static struct price toll_of(const struct candidate *candidate)
{
    const struct target *target = candidate->target;
    return gang_can_spare(target->gang, candidate->member) ? candidate->price : target->price;
}

static int cheapest_first(const void *left, const void *right)
{
    const struct candidate *a = *(const struct candidate *const *)left;
    const struct candidate *b = *(const struct candidate *const *)right;
    return price_compare(toll_of(a), toll_of(b)) ?: COMPARE(a->target->index, b->target->index) ?: COMPARE(a, b);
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
    bool has_more = false;
    FOR_EACH_IN_VECTOR (donor, hunt->donors)
        has_more |= gather_from(hunt, *donor, limit / hunt->donors.count + 1);
    SORT(hunt->candidates, cheapest_first);
    for (uint32_t order = 0; order < hunt->candidates.count; order++)
        hunt->candidates.items[order]->order = order;
    hunt->request->session->effort += (int64_t)hunt->candidates.count;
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
        struct gang *gang = g_hash_table_lookup(hunt->request->session->gangs_by_job, victim->job);
        struct target *target =
            target_new(hunt, gang, MIN(gang->active.count, g_hash_table_size(unlisted)));
        target->cause = victim->cause;
        FOR_EACH_IN_VECTOR (member, gang->active)
            if (g_hash_table_remove(unlisted, member->task))
                PUSH(&hunt->arena, hunt->taken, enrol(hunt, target, member, STANDING_RUNNING));
    }
}

/* Chooses the members of a request, and places them where they are told. */
#include "scheduler/placement/request.h"

#include "framework/pools.h"
#include "framework/usable.h"
#include "scheduler/placement/part_choice.h"

static void begin(struct request *request, struct job_info *gang, bool is_elastic)
{
    struct session *session = request->session;
    request->gang = gang;
    request->is_elastic = is_elastic;
    request->met_filter = false;
    request->wanted = 0;
    request->part_misfit = (struct part_misfit){0};
    request->share.queue = NULL;
    request->members.count = 0;
    request->amounts = request->amounts ?: session_new_amounts(session);
    memset(request->amounts, 0, session_column_count(session) * sizeof *request->amounts);
}

static void measure(struct request *request)
{
    request->is_uniform = true;
    request->lead_count = 0;
    for (size_t i = 0; i < request->members.count; i++) {
        const struct shape_info *shape_info = request->members.items[i]->shape_info;
        request->is_uniform &= shape_info == request_lead(request);
        if (i < request->needed) {
            shape_info_add(shape_info, request->amounts);
            request->lead_count += shape_info == request_lead(request);
        }
    }
}

/* Members lie in task order in their gang's array. */
static int largest_first(const void *left, const void *right)
{
    const struct task_info *a = *(const struct task_info *const *)left;
    const struct task_info *b = *(const struct task_info *const *)right;
    return COMPARE(b->shape_info->size, a->shape_info->size)
               ?: COMPARE(a->kind, b->kind) ?: COMPARE(a, b);
}

/* For members of which none is a stand-in. */
static void want_all(struct request *request)
{
    SORT(request->members, largest_first);
    request->needed = request->members.count;
    request->wanted =
        request->gang->allocated_count + request->gang->pipelined_count + (uint32_t)request->needed;
    measure(request);
}

struct request request_subset(const struct request *whole, struct task_list members, total *amounts)
{
    struct request subset = {.session = whole->session,
                             .gang = whole->gang,
                             .members = members,
                             .amounts = amounts,
                             .view = whole->view};
    memset(amounts, 0, session_column_count(whole->session) * sizeof *amounts);
    want_all(&subset);
    return subset;
}

void request_minimum(struct request *request, struct job_info *gang)
{
    struct arena *arena = session_arena(request->session);
    begin(request, gang, false);
    if (gang->parts) {
        choose_minimum_parts(arena, gang, &request->members);
        want_all(request);
        return;
    }
    g_autofree bool *is_chosen = g_new0(bool, gang->pending.count);
    for (size_t i = 0; i < gang->pending.count; i++) {
        struct task_info *member = &gang->pending.items[i];
        if (!sub_job_wants(member->sub_job))
            continue;
        sub_job_add(member->sub_job, 1, false);
        is_chosen[i] = true;
        PUSH(arena, request->members, member);
    }
    FOR_EACH_IN_VECTOR (member, request->members)
        sub_job_add((*member)->sub_job, -1, false);
    request->needed = request->members.count;
    SORT(request->members, largest_first);
    for (size_t i = 0; i < gang->pending.count; i++)
        if (!is_chosen[i])
            PUSH(arena, request->members, &gang->pending.items[i]);
    measure(request);
}

void request_elastic(struct request *request, struct task_info *member)
{
    begin(request, member->gang, true);
    choose_with_part(session_arena(request->session), member, &request->members);
    want_all(request);
}

void request_pipelined(struct request *request, struct job_info *gang)
{
    begin(request, gang, true);
    FOR_EACH_IN_VECTOR (member, gang->pending)
        if (member->status == STATUS_PIPELINED)
            PUSH(session_arena(request->session), request->members, member);
    SORT(request->members, largest_first);
    request->needed = gang->pipelined_count;
    request->wanted = gang->allocated_count + gang->pipelined_count;
    request->view = VIEW_FUTURE;
    measure(request);
}

bool request_is_repair(struct session *session, struct job_info *gang)
{
    const struct job *job = gang->job;
    if (!job_is_broken(job))
        return false;
    struct request request = {.session = session};
    request_minimum(&request, gang);
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (request.amounts[column] > 0 &&
            resources_get(job->usage->allocated, session_nodes(session)->columns[column]) +
                    request.amounts[column] >
                resources_get(job->history->grant->resources,
                              session_nodes(session)->columns[column]))
            return false;
    return true;
}

static struct share_request share_request_new(struct session *session)
{
    return (struct share_request){.amounts = session_new_amounts(session),
                                  .nodes =
                                      ARENA_NEW(session_arena(session), const struct node_set *,
                                                session_column_count(session))};
}

/* A resource that only minResources names may be used anywhere. Among equal pods, the first one's
 * volumes stand for all. */
static void find_usable_nodes(struct request *request)
{
    struct session *session = request->session;
    const struct node_set **sets = request->share.nodes;
    g_autofree bool *is_first = g_new(bool, session_column_count(session));
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        sets[column] = NULL;
        is_first[column] = true;
    }
    for (size_t i = 0; i < request->members.count; i++) {
        struct task_info *const *member = &request->members.items[i];
        if (i > 0 && member[0]->shape_info == member[-1]->shape_info)
            continue;
        const struct node_set *nodes = member_usable_nodes(session, *member);
        FOR_EACH_IN_VECTOR (charge, (*member)->shape_info->charges) {
            const struct node_set **set = &sets[charge->column];
            *set = is_first[charge->column]
                       ? nodes
                       : KEEP(session_arena(session), node_set_union(*set, nodes));
            is_first[charge->column] = false;
        }
    }
}

const struct share_request *request_share(struct request *request)
{
    struct session *session = request->session;
    struct share_request *share = &request->share;
    if (share->queue)
        return share;
    if (!share->amounts)
        *share = share_request_new(session);
    share->gang = request->gang;
    share->queue = request->gang->queue;
    share->since = 0;
    for (size_t i = 0; i < request->needed; i++)
        share->since = MAX(share->since,
                           job_waiting_since(request->gang->job, request->members.items[i]->task));
    for (uint32_t column = 0; column < session_column_count(session); column++)
        share->amounts[column] = limits_rise(request->gang, column, request->amounts[column]);
    find_usable_nodes(request);
    return share;
}

void request_keep_share(struct request *request)
{
    const struct share_request *share = request_share(request);
    struct share_request *kept = &request->gang->asked;
    uint32_t columns = session_column_count(request->session);
    *kept = share_request_new(request->session);
    kept->gang = share->gang;
    kept->queue = share->queue;
    kept->since = share->since;
    memcpy(kept->amounts, share->amounts, columns * sizeof *kept->amounts);
    memcpy(kept->nodes, share->nodes, columns * sizeof *kept->nodes);
}

total request_excess(const struct request *request, const struct queue_info *queue,
                     const struct pool *pool, uint32_t column)
{
    const struct quota *quota = queue_quota(queue, pool);
    total rise = limits_rise(request->gang, column, request->amounts[column]);
    total excess = quota->used[VIEW_FUTURE][column] + rise - quota_limit(quota, column);
    return rise > 0 ? MAX(excess, 0) : 0;
}

const struct pool *request_pool_in_the_way(const struct request *request, uint32_t column)
{
    total rise = limits_rise(request->gang, column, request->amounts[column]);
    return pools_check(request->session, request->gang, column, rise, VIEW_FUTURE).pool;
}

bool request_exceeds(const struct request *request, const struct queue_info *queue)
{
    bool has_limit = queue->quota.capability || queue->has_pool_limits;
    for (uint32_t column = 0; has_limit && column < session_column_count(request->session);
         column++)
        if (request_excess(request, queue, NULL, column) > 0 ||
            request_excess(request, queue, request_pool_in_the_way(request, column), column) > 0)
            return true;
    return false;
}

struct queue_info *quota_in_the_way(const struct request *request)
{
    struct queue_info *highest = NULL;
    for (struct queue_info *queue = request->gang->queue; queue; queue = queue->parent)
        highest = request_exceeds(request, queue) ? queue : highest;
    return highest;
}

bool request_wants(const struct request *request, const struct task_info *member)
{
    return member->status == STATUS_PENDING && (request->wanted || sub_job_wants(member->sub_job));
}

bool request_try_place(const struct request *request, struct task_info *member, uint32_t node)
{
    if (node == NOWHERE || limits_check_member(request->session, member, request->view).exists)
        return false;
    struct pre_filter pre_filter = pre_filter_run(request->session, member, request->view);
    if (!fits_node(&pre_filter, node))
        return false;
    request_place(request, member, node);
    return true;
}

void request_unplace(const struct request *request)
{
    FOR_EACH_IN_VECTOR (member, request->members)
        if ((*member)->status != STATUS_PENDING)
            statement_unplace(request->session, *member);
}

bool request_place_again(const struct request *request, const uint32_t *nodes)
{
    size_t mark = statement_mark(request->session);
    request_unplace(request);
    /* One member may fit only beside another that comes later. */
    for (bool has_progress = true; has_progress && !request_is_met(request);) {
        has_progress = false;
        for (size_t i = 0; i < request->members.count; i++) {
            struct task_info *member = request->members.items[i];
            has_progress |=
                request_wants(request, member) && request_try_place(request, member, nodes[i]);
        }
    }
    if (request_is_met(request))
        return true;
    statement_roll_back(request->session, mark);
    return false;
}

uint32_t *request_nodes(const struct request *request)
{
    uint32_t *nodes = g_new(uint32_t, request->members.count);
    for (size_t i = 0; i < request->members.count; i++)
        nodes[i] = request->members.items[i]->node;
    return nodes;
}

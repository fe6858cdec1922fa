/* Replays a placement up to the member that does not fit, and asks each node about that one. */
#include "scheduler/placement/fit_error.h"

#include "framework/guarantees.h"
#include "framework/pools.h"
#include "framework/surcharge.h"
#include "scheduler/placement/domains.h"
#include "scheduler/placement/part_search.h"
#include "scheduler/placement/placement.h"
#include "status/message.h"

static bool is_remembered(const struct request *request)
{
    const struct shortfall *known = &request_lead(request)->shortfall;
    return known->generation == session_generation(request->session) && request_is_rigid(request) &&
           request->lead_count > known->fitted;
}

bool fit_error_is_certain(const struct request *request)
{
    return is_remembered(request) ||
           (request_is_rigid(request) &&
            shape_info_exceeds_most_idle(request->session, request_lead(request)));
}

/* These three return a new reference. */

static const struct reason *word(const struct request *request, uint32_t fitted,
                                 const struct reason *why)
{
    if (request->needed == 1)
        return REF(why);
    atom key =
        domains_to_choose_from(request, false) ? request->gang->job->spec->required_topology : NULL;
    return REASON(key ? REASON_NO_DOMAIN_FITS : REASON_GANG_DOES_NOT_FIT, .name = key,
                  .have = fitted, .want = request->needed, .cause = why);
}

static const struct reason *recall(const struct request *request)
{
    struct shortfall *known = &request_lead(request)->shortfall;
    if (known->needed != request->needed) {
        known->needed = request->needed;
        known->reason =
            KEEP(session_arena(request->session), word(request, known->fitted, known->why));
    }
    return REF(known->reason);
}

/* The shortage, if it alone keeps the member off a node that has the room. */
static struct shortage shortage_in_the_way(const struct request *request,
                                           const struct task_info *member)
{
    struct session *session = request->session;
    struct fence fence = guarantees_check_nodes(session, member);
    for (uint32_t node = 0; fence.shortage.exists && node < session_node_count(session); node++)
        if (fence_closes(session, &fence, node) &&
            shape_info_fits(session, member->shape_info, node, request->view))
            return fence.shortage;
    struct pre_filter pre_filter = pre_filter_run(session, member, request->view);
    FOR_EACH (pool,
              gang_has_pool_limits(session, member->gang) ? session_nodes(session)->pools : NULL) {
        struct shortage shortage = pools_check_members(session, member, 1, pool, request->view);
        if (shortage.exists && ranking_has_room(&pre_filter, scope_of_pool(session, pool)))
            return shortage;
    }
    bool may_cost_more = member->shape_info->traits & SHAPE_MAY_COST_MORE;
    for (uint32_t node = 0; may_cost_more && node < session_node_count(session); node++) {
        if (!shape_info_fits(session, member->shape_info, node, request->view))
            continue;
        struct shortage shortage = surcharge_check(session, member, node, request->view);
        if (shortage.exists)
            return shortage;
    }
    return (struct shortage){0};
}

/* A reservation may hide the room that a remembered fit error found. */
static bool may_meet_pool_limit(const struct request *request, const struct task_info *member)
{
    if (!gang_has_pool_limits(request->session, member->gang))
        return false;
    struct pre_filter pre_filter = pre_filter_run(request->session, member, request->view);
    return (is_remembered(request) && request_lead(request)->shortfall.fitted > 0) ||
           ranking_has_room(&pre_filter, (struct scope){0});
}

/* A limit in a pool or another queue's guarantee may close nodes to it, which no remembered fit
 * error covers. */
static bool may_be_fenced(const struct request *request)
{
    const struct shape_info *last = NULL;
    FOR_EACH_IN_VECTOR (member, request->members) {
        if ((*member)->shape_info != last &&
            (guarantees_check_nodes(request->session, *member).applies ||
             may_meet_pool_limit(request, *member)))
            return true;
        last = (*member)->shape_info;
    }
    return false;
}

static bool keeps_message(const struct request *request)
{
    const struct job_info *gang = request->gang;
    return gang_keeps_message(request->session, gang) && fit_error_is_certain(request) &&
           reason_shown_as(gang->job->reason) == CONDITION_UNSCHEDULABLE;
}

bool fit_error_is_known(const struct request *request)
{
    return (keeps_message(request) ||
            (is_remembered(request) && !domains_to_choose_from(request, false))) &&
           !may_be_fenced(request);
}

/* If the nodes have the room for a request, and its parts find no domains; else NULL. */
static const struct reason *blame_part(struct request *request)
{
    struct session *session = request->session;
    int64_t slots = 0;
    for (uint32_t node = 0; node < session_node_count(session); node++)
        slots += request_slots(request, node);
    size_t mark = statement_mark(session);
    request->part_misfit = (struct part_misfit){0};
    bool is_for_parts = slots >= (int64_t)request->lead_count && !place_in_domains(request);
    statement_roll_back(session, mark);
    struct part_misfit misfit = request->part_misfit;
    if (!is_for_parts || !misfit.part)
        return NULL;
    return REASON(misfit.part->counts[PARTS_PIPELINED].all > 0 ? REASON_OWN_DOMAIN_IS_FULL
                                                               : REASON_NO_DOMAIN_FITS_PART,
                  .name = misfit.part->rule->required_topology, .have = misfit.placed,
                  .want = misfit.needed);
}

static const struct reason *replay(struct request *request)
{
    struct session *session = request->session;
    struct scope everywhere = {0};
    size_t mark = statement_mark(session);
    struct misfit misfit = {0};
    place_greedily(request, everywhere, &misfit);
    uint32_t fitted = (uint32_t)(statement_mark(session) - mark);
    const struct reason *why = KEEP(session_arena(session), REASON(REASON_NO_ARRANGEMENT));
    if (misfit.member && !misfit.shortage.exists)
        misfit.shortage = shortage_in_the_way(request, misfit.member);
    if (misfit.member && !misfit.shortage.exists) {
        struct pre_filter pre_filter = pre_filter_run(session, misfit.member, request->view);
        why = filters_explain(&pre_filter);
        if (misfit.member->shape_info == request_lead(request) && request_is_rigid(request) &&
            (!pre_filter.filters || !ranking_has_room(&pre_filter, everywhere)))
            request_lead(request)->shortfall = (struct shortfall){
                .generation = session_generation(session), .fitted = fitted, .why = why};
    }
    statement_roll_back(session, mark);
    shapes_note_most_idle(session);
    return misfit.shortage.exists ? shortage_explain(session, request->gang, misfit.shortage)
                                  : word(request, fitted, why);
}

const struct reason *fit_error_explain(struct request *request)
{
    struct session *session = request->session;
    request->view = session_has_releasing(session) ? VIEW_FUTURE : VIEW_NOW;
    struct shortage shortage =
        limits_check(session, request->gang, request->amounts, request->view);
    const struct reason *reason;
    if (shortage.exists)
        reason = shortage_explain(session, request->gang, shortage);
    else if (fit_error_is_known(request))
        reason = keeps_message(request) ? REF(request->gang->job->reason) : recall(request);
    else
        reason =
            (request_has_part_topology(request) ? blame_part(request) : NULL) ?: replay(request);
    return KEEP(session_arena(session), reason);
}

/* A lower bound on what the members that it needs next ask for, whichever are chosen. */
static total least_need(const struct job_info *gang, atom resource)
{
    total sum = 0;
    total least = gang->pending.count > 0 ? UNLIMITED : 0;
    FOR_EACH_IN_VECTOR (member, gang->pending) {
        total amount = resources_get(member->task->shape->request, resource);
        sum += amount;
        least = MIN(least, amount);
    }
    uint32_t deficit = gang_deficit(gang);
    total need = deficit == gang->pending.count ? sum : least * MAX(deficit, 1);
    total min_resources =
        gang->present == 0 ? resources_get(gang->job->spec->min_resources, resource) : 0;
    return MAX(need, min_resources);
}

/* A resource without a column escapes the usual limits, and an autoscaler that starts from no such
 * node would buy some for a job that may never use them. */
const struct reason *fit_error_beyond_capability(const struct session *session,
                                                 const struct job_info *gang)
{
    for (const struct queue_info *queue = gang->queue; queue; queue = queue->parent)
        FOR_EACH (limit, queue->spec->capability)
            if (node_table_column(session_nodes(session), limit->name) == NOWHERE &&
                least_need(gang, limit->name) > limit->value)
                return REASON(REASON_CAPABILITY_UNOFFERED, .job = gang->job->name,
                              .resource = limit->name, .queue = queue->name);
    return NULL;
}

const struct reason *fit_error_unoffered(struct session *session, const struct job_info *gang)
{
    const struct reason *limit = fit_error_beyond_capability(session, gang);
    if (limit)
        return KEEP(session_arena(session), limit);
    FOR_EACH (amount,
              gang->min_resources && gang->present == 0 ? gang->job->spec->min_resources : NULL)
        if (node_table_column(session_nodes(session), amount->name) == NOWHERE)
            return KEEP(session_arena(session),
                        REASON(REASON_MIN_RESOURCES_UNOFFERED, .job = gang->job->name,
                               .resource = amount->name));
    return NULL;
}

/* Keeps and checks the sums over queues and over the cluster. */
#include "framework/limits.h"

#include "framework/guarantees.h"
#include "framework/internal.h"
#include "framework/pools.h"
#include "framework/users.h"

static void book_min_resources(struct session *session, const struct job_info *gang, int sign)
{
    if (gang->min_resources)
        min_resources_book_gang(session, gang, sign);
    for (uint32_t column = 0; gang->min_resources && column < session->nodes->column_count;
         column++) {
        total unused = sign * gang_unused_min_resources(gang, column);
        for (struct queue_info *queue = gang->queue; queue; queue = queue->parent)
            queue->quota.used[VIEW_FUTURE][column] += unused;
    }
}

void limits_book_gang(struct session *session, const struct job_info *gang, int sign)
{
    book_min_resources(session, gang, sign);
    users_book_gang(session, gang, sign);
    for (uint32_t column = 0;
         gang_counts_as_unevictable(gang) && column < session->nodes->column_count; column++)
        gang->queue->quota.unevictable[column] += sign * gang_usage(gang, column);
}

void limits_set_min_resources(struct session *session, struct job_info *gang)
{
    limits_book_gang(session, gang, -1);
    gang->min_resources = session_new_amounts(session);
    const struct job *job = gang->job;
    session_add_resources(session, gang->min_resources, job->spec->min_resources, 1);
    for (uint32_t column = 0; job->state == JOB_RUNNING && column < session->nodes->column_count;
         column++)
        gang->min_resources[column] =
            MIN(gang->min_resources[column],
                resources_get(job->history->grant->resources, session->nodes->columns[column]));
    min_resources_open_scope(session, gang);
    limits_book_gang(session, gang, 1);
}

total limits_rise(const struct job_info *gang, uint32_t column, total more)
{
    total grown =
        MAX(gang->allocated[column] + more, gang->min_resources ? gang->min_resources[column] : 0);
    return grown - gang->allocated[column] - gang_unused_min_resources(gang, column);
}

static bool is_unbounded(const struct session *session, const struct job_info *gang)
{
    return !gang->queue->has_limits && !gang->ceiling && !gang->user &&
           session->min_resources_scopes.count == 0 && !gang_is_unreclaimable(gang);
}

/* `member` is NULL unless the gang grows by that one. */
static struct shortage check_column(struct session *session, struct job_info *gang, uint32_t column,
                                    total more, enum view view, const struct task_info *member)
{
    total rise = limits_rise(gang, column, more);

    struct shortage own = shortage_of_capability(gang, NULL, column, more, rise, view);
    if (!own.exists && gang->user && rise > 0)
        own = users_check(gang, column, rise);
    if (!own.exists && gang->user && view == VIEW_NOW && more > 0)
        own = users_check_now(gang, column, more);
    if (!own.exists && !member && gang->queue->has_pool_limits)
        own = pools_check(session, gang, column, rise, view);
    if (own.exists)
        return own;
    struct shortage pledged = guarantees_check(session, gang, NULL, column, rise);
    if (pledged.exists && !(member && guarantees_were_passed(member)))
        return pledged;
    FOR_EACH_IN_VECTOR (scope, session->min_resources_scopes) {
        total left = min_resources_left(scope, view, column);
        if (rise > 0 && (scope->kept[column] > 0 || rise > more) && rise > left &&
            node_set_includes(scope->nodes, gang_nodes(session, gang)))
            return (struct shortage){true, NULL, column, rise, left, .scope = scope};
    }
    return (struct shortage){0};
}

struct shortage limits_check(struct session *session, struct job_info *gang, const total *more,
                             enum view view)
{
    if (is_unbounded(session, gang))
        return (struct shortage){0};
    struct shortage first = users_check_start(gang, view);
    for (uint32_t column = 0; !first.queue && column < session->nodes->column_count; column++) {
        struct shortage shortage = check_column(session, gang, column, more[column], view, NULL);
        /* A queue's limit comes first, because more nodes would not lift it. */
        if (shortage.queue)
            return shortage;
        first = first.exists ? first : shortage;
    }
    return first;
}

struct shortage limits_check_member(struct session *session, const struct task_info *member,
                                    enum view view)
{
    struct job_info *gang = member->gang;
    if (is_unbounded(session, gang))
        return (struct shortage){0};
    struct shortage shortage = users_check_start(gang, view);
    FOR_EACH_IN_VECTOR (charge, member->shape_info->charges)
        if (!shortage.exists)
            shortage = check_column(session, gang, charge->column, charge->amount, view, member);
    bool has_more_at_stake =
        gang->min_resources || (gang->is_unevictable && !gang_counts_as_unevictable(gang));
    for (uint32_t column = 0; has_more_at_stake && column < session->nodes->column_count; column++)
        if (!shortage.exists)
            shortage = check_column(session, gang, column, 0, view, member);
    return shortage;
}

struct shortage limits_check_column(struct session *session, const struct task_info *member,
                                    uint32_t column, total more, enum view view)
{
    return check_column(session, member->gang, column, more, view, member);
}

bool limits_are_met(struct session *session, struct job_info *gang, const total *more)
{
    for (uint32_t column = 0; column < session->nodes->column_count; column++) {
        if (more[column] == 0 && gang_unused_min_resources(gang, column) == 0)
            continue;
        if (shortage_of_capability(gang, NULL, column, 0, 1, VIEW_FUTURE).left < 0 ||
            users_check(gang, column, 0).exists)
            return false;
        if (guarantees_are_breached(session, gang, column, more[column]))
            return false;
        FOR_EACH_IN_VECTOR (scope, session->min_resources_scopes)
            if (min_resources_left(scope, VIEW_FUTURE, column) < 0 &&
                node_set_includes(scope->nodes, gang_nodes(session, gang)))
                return false;
    }
    return users_allow_start(gang);
}

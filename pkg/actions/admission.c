/* Admits jobs in each queue's order. */
#include "actions/admission.h"

#include "framework/gangs.h"
#include "framework/limits.h"

/* By account, then column: the minResources of admitted jobs that have not started. */
struct promises {
    struct session *session;
    total *amounts;
};

static bool is_unstarted(const struct gang *gang)
{
    return job_needs_admission(gang->job) && gang->job->state == JOB_QUEUED;
}

static total *promised(const struct promises *promises, const struct account *account)
{
    return &promises->amounts[(size_t)account->index * promises->session->nodes->column_count];
}

static void promise(struct promises *promises, const struct gang *gang)
{
    struct session *session = promises->session;
    if (!gang->floor)
        return;
    if (!promises->amounts)
        promises->amounts = ARENA_NEW(&session->arena, total,
                                      session->accounts.count * session->nodes->column_count);
    for (const struct account *account = gang->account; account; account = account->parent)
        for (uint32_t column = 0; column < session->nodes->column_count; column++)
            promised(promises, account)[column] += gang->floor[column];
}

static struct shortage find_shortage(const struct promises *promises, const struct gang *gang)
{
    for (const struct account *account = gang->account; gang->floor && account;
         account = account->parent)
        for (uint32_t column = 0; column < promises->session->nodes->column_count; column++) {
            total left = account_limit(account, column) - account->used[VIEW_FUTURE][column];
            left -= promises->amounts ? promised(promises, account)[column] : 0;
            if (gang->floor[column] > MAX(left, 0))
                return (struct shortage){true, account, column, gang->floor[column], left};
        }
    return (struct shortage){0};
}

static void consider(struct promises *promises, struct gang *gang)
{
    struct shortage shortage = find_shortage(promises, gang);
    gang->is_admitted = !shortage.exists;
    if (gang->is_admitted)
        promise(promises, gang);
    else if (gang->pending.count == 0)
        gang_explain(promises->session, gang, limits_explain(promises->session, gang, shortage));
}

void admit_jobs(struct session *session)
{
    struct promises promises = {.session = session};
    FOR_EACH_IN_VECTOR (gang, session->gangs)
        if ((*gang)->is_valid && is_unstarted(*gang) && (*gang)->is_admitted)
            promise(&promises, *gang);
    FOR_EACH_IN_VECTOR (gang, session->gangs)
        if ((*gang)->is_valid && is_unstarted(*gang) && !(*gang)->is_admitted)
            consider(&promises, *gang);
}

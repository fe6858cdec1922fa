/* Plays the declared ends of a queue's pods forward, until its capability holds the request. */
#include "scheduler/reservation/quota.h"

#include "base/heap.h"
#include "framework/pools.h"

struct release {
    millis at;
    const struct amount *request;
};

static int release_compare(struct release a, struct release b)
{
    return COMPARE(a.at, b.at);
}

DEFINE_HEAP(releases, struct release, release_compare);

/* Of one queue and those below it. */
struct outlook {
    struct arena arena;
    struct session *session;
    const struct job *job;   /* whose own pods will not end while it waits */
    const struct pool *pool; /* NULL for all */
    total *lasting;          /* by column */
    struct releases releases;
};

static void list_releases(struct outlook *outlook, const struct job *job)
{
    if (job == outlook->job || job_first_end(job) == NEVER)
        return;
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE]) {
        millis end = forecast_end_of(outlook->session, task, job_task_end(job, task));
        const struct node *node =
            outlook->pool ? state_find_node(session_state(outlook->session), task->node) : NULL;
        if (end != NEVER && (!outlook->pool || (node && node->pool == outlook->pool->name)))
            releases_push(&outlook->arena, &outlook->releases,
                          (struct release){end, task->shape->request});
    }
}

static void survey(struct outlook *outlook, const struct queue_info *queue)
{
    FOR_EACH_IN_VECTOR (child, queue->children)
        survey(outlook, *child);
    if (!queue->jobs)
        return;
    session_add_resources(outlook->session, outlook->lasting, queue->jobs->lasting, 1);
    if (SET_SIZE(session_snapshot(outlook->session)->jobs->ending) > 0)
        FOR_EACH_IN_SET (job, queue->jobs->running)
            list_releases(outlook, job);
}

static bool is_covered(const struct session *session, const total *excess)
{
    for (uint32_t column = 0; column < session_column_count(session); column++)
        if (excess[column] > 0)
            return false;
    return true;
}

/* When the excess will have ended; NEVER if nobody has said. */
static millis play(struct outlook *outlook, total *excess)
{
    struct session *session = outlook->session;
    millis time = session_now(session);
    while (!is_covered(session, excess)) {
        if (outlook->releases.count == 0)
            return NEVER;
        struct release release = releases_pop(&outlook->releases);
        forecast_count_on(session, release.at);
        time = release.at;
        session_add_resources(session, excess, release.request, -1);
    }
    return time;
}

static bool forecast_in(const struct request *request, const struct queue_info *queue,
                        const struct pool *pool, struct forecast *forecast)
{
    struct session *session = request->session;
    struct outlook outlook = {.session = session, .job = request->gang->job, .pool = pool};
    outlook.lasting = ARENA_NEW(&outlook.arena, total, session_column_count(session));
    total *excess = ARENA_NEW(&outlook.arena, total, session_column_count(session));
    survey(&outlook, queue);
    session_add_resources(session, outlook.lasting, outlook.job->usage->allocated, 1);
    session_add_resources(session, outlook.lasting, outlook.job->usage->lasting, -1);
    bool will_fit = true;
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        if (!pool || pool == request_pool_in_the_way(request, column))
            excess[column] = request_excess(request, queue, pool, column);
        total ending = MIN(queue->quota.used[VIEW_FUTURE][column] - outlook.lasting[column],
                           queue_quota(queue, pool)->used[VIEW_FUTURE][column]);
        will_fit &= excess[column] == 0 || excess[column] <= ending;
        total wanted = MAX(request->amounts[column], excess[column]);
        forecast->lack += (int64_t)fraction_of(excess[column], wanted);
    }
    millis start = play(&outlook, excess);
    forecast->start = MAX(forecast->start, start);
    arena_clear(&outlook.arena);
    return will_fit;
}

bool quota_forecast(const struct request *request, struct forecast *forecast)
{
    struct session *session = request->session;
    *forecast = (struct forecast){0};
    for (uint32_t column = 0; column < session_column_count(session); column++) {
        const struct pool *pool = pools_limiting(session, request->gang, column);
        if (pool)
            forecast_amounts_in(session, forecast, pool)[column] =
                limits_rise(request->gang, column, request->amounts[column]);
    }
    for (const struct queue_info *queue = request->gang->queue; queue; queue = queue->parent) {
        if (!request_exceeds(request, queue))
            continue;
        bool will_fit = forecast_in(request, queue, NULL, forecast);
        FOR_EACH_IN_VECTOR (taken, forecast->pools)
            will_fit = will_fit && forecast_in(request, queue, taken->pool, forecast);
        if (!will_fit)
            return false;
    }
    if (forecast->start == NEVER)
        forecast->start = 0;
    return true;
}

/* The store's invariants, recomputed from scratch. Tests run this after every transaction. */
#include "jobdb/jobdb.h"

#define REQUIRE(condition, subject)                                           \
    do {                                                                      \
        if (!(condition))                                                     \
            return FAIL(error, "%s breaks the rule %s", subject, #condition); \
    } while (0)

static bool same_resources(const struct amount *a, const struct amount *b)
{
    return resources_cover(a, b) && resources_cover(b, a);
}

static bool check_state(const struct job *job, GError **error)
{
    const struct run *run = job->run;
    bool run_is_live = run && run->state <= RUN_WHOLE;
    bool last_was_lease = job->history->queued_version == 2 * job->history->run_count - 1;
    REQUIRE(job->queue && job->name && job->spec && job->minimum > 0, job->id);
    REQUIRE((run != NULL) == (job->history->run_count > 0), job->id);
    REQUIRE(run_is_live == (job->state == JOB_RUNNING), job->id);
    REQUIRE((job_count(job, TASK_ACTIVE) > 0) == (job->state == JOB_RUNNING), job->id);
    REQUIRE(last_was_lease || job->history->queued_version == 2 * job->history->run_count, job->id);
    REQUIRE(job->state != JOB_QUEUED || !last_was_lease, job->id);
    REQUIRE(job->state != JOB_RUNNING || last_was_lease, job->id);
    REQUIRE(job->state != JOB_SUCCEEDED || (last_was_lease && run && run->state == RUN_SUCCEEDED),
            job->id);
    REQUIRE(job->state != JOB_CANCELLED || job->shut, job->id);
    REQUIRE(!job->shut || job_is_finished(job), job->id);
    return true;
}

static bool check_tasks(const struct job *job, GError **error)
{
    SHARED_AUTO struct job *recount = SHARE(&(struct job){BLANK_JOB});
    for (enum task_state state = 0; state < TASK_GONE; state++)
        FOR_EACH_IN_SET (task, job->tasks[state]) {
            REQUIRE(task_state(task) == state && task->job == job->id, task->name);
            REQUIRE(!task->wait->nomination || state == TASK_PENDING, task->name);
            REQUIRE(!task->life->grant || !task_holds_room(task) ||
                        task->life->grant->queue == job->queue,
                    task->name);
            REQUIRE(state != TASK_ACTIVE || job_first_end(job) <= job_task_end(job, task),
                    task->name);
            job_add_task(recount, task);
        }
    REQUIRE(same_resources(recount->requested, job->requested), job->id);
    REQUIRE(same_resources(recount->usage->allocated, job->usage->allocated), job->id);
    REQUIRE(same_resources(recount->usage->releasing, job->usage->releasing), job->id);
    REQUIRE(same_resources(recount->usage->active_roles, job->usage->active_roles), job->id);
    REQUIRE(same_resources(recount->usage->lasting, job->usage->lasting), job->id);
    REQUIRE(recount->usage->unevictable_count == job->usage->unevictable_count, job->id);
    REQUIRE(recount->usage->ungranted_count == job->usage->ungranted_count, job->id);
    REQUIRE(recount->usage->lingering_count == job->usage->lingering_count, job->id);
    REQUIRE(recount->usage->running_count == job->usage->running_count, job->id);
    REQUIRE(recount->usage->placed_count == job->usage->placed_count, job->id);
    REQUIRE(job->usage->placed_count == 0 || job_bound_count(job) > 0, job->id);
    REQUIRE(recount->usage->assumed_count == job->usage->assumed_count, job->id);
    REQUIRE(recount->usage->released_count == job->usage->released_count, job->id);
    REQUIRE(recount->usage->borrowed_count == job->usage->borrowed_count, job->id);
    REQUIRE(recount->usage->nominated_count == job->usage->nominated_count, job->id);
    return true;
}

static bool same_nodes(const struct set_node *a, const struct set_node *b)
{
    struct set_cursor left;
    struct set_cursor right;
    set_start(&left, a);
    set_start(&right, b);
    for (;;) {
        const struct job *job = set_next(&left);
        if (job != set_next(&right))
            return false;
        if (!job)
            return true;
    }
}

static bool check_queue(const struct queue_jobs *queue, const struct queue_jobs *fresh,
                        GError **error)
{
    REQUIRE(fresh && fresh->job_count == queue->job_count, queue->name);
    REQUIRE(fresh->queued_count == queue->queued_count, queue->name);
    REQUIRE(same_nodes(fresh->waiting.root, queue->waiting.root), queue->name);
    REQUIRE(same_nodes(fresh->active.root, queue->active.root), queue->name);
    REQUIRE(fresh->classed_count == queue->classed_count, queue->name);
    REQUIRE(SET_SIZE(fresh->classes) == SET_SIZE(queue->classes), queue->name);
    FOR_EACH_IN_SET (class, queue->classes) {
        const struct job_class *again = job_class_set_find(fresh->classes, class);
        REQUIRE(again && same_nodes(again->jobs.root, class->jobs.root), queue->name);
        REQUIRE(same_nodes(again->by_wait.root, class->by_wait.root), queue->name);
    }
    REQUIRE(same_nodes(fresh->running.root, queue->running.root), queue->name);
    REQUIRE(fresh->last_created <= queue->last_created, queue->name);
    REQUIRE(fresh->growing_count == queue->growing_count, queue->name);
    REQUIRE(same_resources(fresh->allocated, queue->allocated), queue->name);
    REQUIRE(same_resources(fresh->releasing, queue->releasing), queue->name);
    REQUIRE(same_resources(fresh->lasting, queue->lasting), queue->name);
    REQUIRE(same_resources(fresh->unevictable, queue->unevictable), queue->name);
    REQUIRE(SET_SIZE(fresh->users) == SET_SIZE(queue->users), queue->name);
    FOR_EACH_IN_SET (user, queue->users) {
        const struct user_jobs *again = user_jobs_set_find(fresh->users, user);
        REQUIRE(again && again->running_count == user->running_count, user->name);
        REQUIRE(again->leaving_count == user->leaving_count, user->name);
        REQUIRE(same_resources(again->allocated, user->allocated), user->name);
        REQUIRE(same_resources(again->releasing, user->releasing), user->name);
    }
    REQUIRE(same_nodes(fresh->lingering.root, queue->lingering.root), queue->name);
    return true;
}

bool jobdb_check(const struct job_view *view, GError **error)
{
    SHARED_AUTO struct job_view *fresh = SHARE(&(struct job_view){});
    FOR_EACH_IN_SET (job, view->jobs) {
        if (!check_state(job, error) || !check_tasks(job, error))
            return false;
        jobdb_upsert(fresh, job);
    }
    REQUIRE(same_nodes(fresh->timers.root, view->timers.root), "the store");
    REQUIRE(same_nodes(fresh->with_min_resources.root, view->with_min_resources.root), "the store");
    REQUIRE(same_nodes(fresh->estimated.root, view->estimated.root), "the store");
    REQUIRE(same_nodes(fresh->ending.root, view->ending.root), "the store");
    REQUIRE(same_nodes(fresh->borrowers.root, view->borrowers.root), "the store");
    REQUIRE(SET_SIZE(fresh->queues) == SET_SIZE(view->queues), "the store");
    FOR_EACH_IN_SET (queue, view->queues)
        if (!check_queue(queue, jobdb_find_queue(fresh, queue->name), error))
            return false;
    return true;
}

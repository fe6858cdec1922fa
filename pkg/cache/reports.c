/* Works out what an object should show, when its turn comes to be written. */
#include "cache/orders.h"

#include "cache/internal.h"
#include "status/group_status.h"
#include "store/composites.h"

/* How many objects are weighed while the mutex is held and binds cannot be sent. */
enum {
    MAX_WEIGHED = 1000
};

/* These four return a draft, or NULL if the object is up to date. */

static struct report *grant_report(struct cache *cache, atom uid)
{
    return SHARE(&(struct report){.task = tasks_find(&cache->tasks, uid)});
}

static struct report *task_report(struct cache *cache, atom uid)
{
    const struct task *task = tasks_find(&cache->tasks, uid);
    const struct job *job = jobdb_find(cache->jobs.view, task->job);
    const struct condition *condition =
        condition_memo_get(&cache->condition_memo, job ? job_task_reason(job, task) : NULL);
    if (!condition ||
        (condition == task->reported && task->wait->nomination == task->wait->reported_nomination))
        return NULL;
    return SHARE(&(struct report){.task = task, .condition = condition});
}

static bool runs_within(const struct cache *cache, const struct job *job, atom id)
{
    FOR_EACH_IN_SET (task, job->tasks[TASK_ACTIVE])
        if (composites_is_within(&cache->objects, task->membership->scheduling_group, id))
            return true;
    return false;
}

/* What a group shows of the job that it is a part of. Returns a new reference. */
static const struct group_status *status_within(const struct cache *cache, const struct job *job,
                                                atom id)
{
    SHARED_AUTO const struct group_status *whole = job_status(job);
    SHARED_AUTO const struct condition *waiting = reason_condition(job->reason);
    struct group_status status = {.waiting = waiting, .disruption = whole->disruption};
    status.phase = whole->phase == PHASE_RUNNING && runs_within(cache, job, id) ? PHASE_RUNNING
                                                                                : PHASE_PENDING;
    return INTERN(&status);
}

static struct report *group_report(struct cache *cache, atom id)
{
    const struct job *job = jobdb_find(cache->jobs.view, id);
    const struct group *fault;
    const struct group *root = objects_root_group(&cache->objects, job->group, &fault);
    const struct job *whole = jobdb_find(cache->jobs.view, root->job);
    if (!whole->ours)
        return NULL;
    SHARED_AUTO const struct group_status *status =
        whole == job ? job_status(job) : status_within(cache, whole, id);
    if (status == job->group->status)
        return NULL;
    return SHARE(&(struct report){.group = job->group, .group_status = status});
}

static struct report *queue_report(struct cache *cache, atom name)
{
    const struct queue *queue =
        queue_set_find(cache->objects.queues, &(struct queue){.name = name});
    const struct queue_finding *finding =
        queue_finding_set_find(cache->findings, &(struct queue_finding){.name = name});
    if (!queue || !finding || queue->is_read_only)
        return NULL;
    SHARED_AUTO const struct past_usage *past_usage = usage_history_of(&cache->history, name);
    struct queue_status draft = *finding->status;
    draft.past_usage = past_usage;
    SHARED_AUTO const struct queue_status *status = INTERN(&draft);
    return status == queue->status
               ? NULL
               : SHARE(&(struct report){.queue = queue, .queue_status = status});
}

const struct report *cache_take_report(struct cache *cache, millis *due)
{
    static struct report *(*const authors[SUBJECT_COUNT])(struct cache *, atom) = {
        [SUBJECT_TASK] = task_report,
        [SUBJECT_GRANT] = grant_report,
        [SUBJECT_JOB] = group_report,
        [SUBJECT_QUEUE] = queue_report,
    };
    cache_lock(cache);
    struct report *report = NULL;
    struct report_key key;
    for (int weighed = 0;
         !report && reports_next(cache->reports, cache->decided_version, &key, due); weighed++) {
        if (weighed == MAX_WEIGHED) {
            *due = cache->transaction.now;
            break;
        }
        report = authors[key.subject](cache, key.name);
        if (!report)
            reports_forget(cache->reports, key.subject, key.name);
        else if (!reports_offer(cache->reports, key, report))
            HAND_OVER(report, NULL);
    }
    cache_unlock(cache);
    return report;
}

static struct report_key key_of(const struct report *report)
{
    if (report->task)
        return (struct report_key){report->condition ? SUBJECT_TASK : SUBJECT_GRANT,
                                   report->task->uid};
    if (report->group)
        return (struct report_key){SUBJECT_JOB, report->group->job};
    return (struct report_key){SUBJECT_QUEUE, report->queue->name};
}

void cache_end_report(struct cache *cache, const struct report *report, bool retry)
{
    cache_lock(cache);
    reports_end(cache->reports, key_of(report), report, retry);
    cache_unlock(cache);
}

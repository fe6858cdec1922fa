/* Transactions, and the upkeep of the indexes. */
#include "jobdb/jobdb.h"

struct jobdb {
    GMutex writer;
    GMutex root; /* guards only the pointer below */
    const struct job_view *view;
};

int job_compare_dispensability(const struct job *a, const struct job *b)
{
    int order = COMPARE(job_is_degraded(b), job_is_degraded(a));
    order = order ?: COMPARE(a->spec->opts_out, b->spec->opts_out);
    order = order ?: COMPARE(a->priority, b->priority);
    order = order ?: COMPARE(b->run->started, a->run->started);
    return order ?: job_compare_seniority(b, a);
}

int job_compare_id(const struct job *a, const struct job *b)
{
    return atom_compare(a->id, b->id);
}

int job_compare_due(const struct job *a, const struct job *b)
{
    return COMPARE(a->due, b->due) ?: job_compare_id(a, b);
}

int job_compare_end(const struct job *a, const struct job *b)
{
    return COMPARE(job_first_end(a), job_first_end(b)) ?: job_compare_id(a, b);
}

struct jobdb *jobdb_new(void)
{
    struct jobdb *db = g_new0(struct jobdb, 1);
    g_mutex_init(&db->writer);
    g_mutex_init(&db->root);
    db->view = SHARE(&(struct job_view){});
    return db;
}

void jobdb_free(struct jobdb *db)
{
    if (!db)
        return;
    shared_unref(db->view);
    g_mutex_clear(&db->writer);
    g_mutex_clear(&db->root);
    g_free(db);
}

const struct job_view *jobdb_read(struct jobdb *db)
{
    g_mutex_lock(&db->root);
    const struct job_view *view = REF(db->view);
    g_mutex_unlock(&db->root);
    return view;
}

struct job_view *jobdb_write(struct jobdb *db)
{
    g_mutex_lock(&db->writer);
    return SHARE(db->view);
}

void jobdb_commit(struct jobdb *db, struct job_view *transaction)
{
    g_mutex_lock(&db->root);
    const struct job_view *old = db->view;
    db->view = transaction;
    g_mutex_unlock(&db->root);
    g_mutex_unlock(&db->writer);
    shared_unref(old);
}

bool job_is_waiting(const struct job *job)
{
    /* An admitted job holds quota, also while none of its pods can be scheduled yet. */
    bool holds_quota =
        job->state == JOB_QUEUED && job->ours && job->admitted && job_needs_admission(job);
    return !job_is_finished(job) &&
           (job_count(job, TASK_PENDING) > 0 || job_awaits_pods(job) || holds_quota);
}

static void index_by_user(struct user_jobs_set *users, const struct job *job, int sign)
{
    struct user_jobs *user = user_jobs_set_edit(users, &(struct user_jobs){.name = job->user});
    resources_add(&user->allocated, job->usage->allocated, sign);
    resources_add(&user->releasing, job->usage->releasing, sign);
    resources_add(&user->lasting, job->usage->lasting, sign);
    user->running_count += job->usage->allocated ? (uint32_t)sign : 0;
    user->leaving_count += job->usage->allocated ? 0 : (uint32_t)sign;
    if (!user->allocated && !user->releasing)
        user_jobs_set_remove(users, user);
}

static void index_in_queue(struct job_view *view, const struct job *job, bool present)
{
    struct queue_jobs *queue =
        queue_jobs_set_edit(&view->queues, &(struct queue_jobs){.name = job->queue});

    int sign = present ? 1 : -1;
    queue->job_count += (uint32_t)sign;
    if (job->state == JOB_QUEUED && (job->group || job_unbound_count(job) > 0))
        queue->queued_count += (uint32_t)sign;
    resources_add(&queue->allocated, job->usage->allocated, sign);
    resources_add(&queue->releasing, job->usage->releasing, sign);
    resources_add(&queue->lasting, job->usage->lasting, sign);
    if (job_is_unevictable(job))
        resources_add(&queue->unevictable, job->usage->allocated, sign);
    if (job->usage->allocated || job->usage->releasing)
        index_by_user(&queue->users, job, sign);
    if (job->usage->lingering_count > 0)
        (present ? jobs_by_id_put : jobs_by_id_remove)(&queue->lingering, job);
    if (job_is_waiting(job)) {
        (present ? jobs_in_order_put : jobs_in_order_remove)(&queue->waiting, job);
        job_classes_index(&queue->classes, &queue->active, job, present);
        queue->classed_count += job->key && job->key->has_reason ? (uint32_t)sign : 0;
    }
    if (job->state == JOB_RUNNING) {
        (present ? jobs_by_dispensability_put : jobs_by_dispensability_remove)(&queue->running,
                                                                               job);
        queue->last_created = MAX(queue->last_created, job->usage->last_created);
        queue->growing_count += job->usage->nominated_count > 0 ? (uint32_t)sign : 0;
    }
    if (queue->job_count == 0)
        queue_jobs_set_remove(&view->queues, queue);
}

static void index_job(struct job_view *view, const struct job *job, bool present)
{
    if (job->due != NEVER)
        (present ? jobs_by_due_put : jobs_by_due_remove)(&view->timers, job);
    if (job->wait->estimate)
        (present ? jobs_by_id_put : jobs_by_id_remove)(&view->estimated, job);
    if (job->run && job->state == JOB_RUNNING && job->run->hold_until)
        (present ? jobs_by_id_put : jobs_by_id_remove)(&view->with_min_resources, job);
    if (job_first_end(job) != NEVER)
        (present ? jobs_by_end_put : jobs_by_end_remove)(&view->ending, job);
    if (job_first_end(job) != NEVER && job->usage->borrowed_count > 0)
        (present ? jobs_by_end_put : jobs_by_end_remove)(&view->borrowers, job);
    if (job->ours)
        index_in_queue(view, job, present);
}

void jobdb_upsert(struct job_view *transaction, const struct job *job)
{
    const struct job *old = jobdb_find(transaction, job->id);
    if (old)
        index_job(transaction, old, false);
    index_job(transaction, job, true);
    jobs_by_id_put(&transaction->jobs, job);
    if (job->state == JOB_RUNNING)
        transaction->newest_started = MAX(transaction->newest_started, job->created);
}

void jobdb_delete(struct job_view *transaction, atom id)
{
    SHARED_AUTO const struct job *old = REF(jobdb_find(transaction, id));
    if (!old)
        return;
    index_job(transaction, old, false);
    jobs_by_id_remove(&transaction->jobs, old);
}

const struct job *jobdb_find(const struct job_view *view, atom id)
{
    return jobs_by_id_find(view->jobs, &(struct job){.id = id});
}

const struct queue_jobs *jobdb_find_queue(const struct job_view *view, atom name)
{
    return queue_jobs_set_find(view->queues, &(struct queue_jobs){.name = name});
}

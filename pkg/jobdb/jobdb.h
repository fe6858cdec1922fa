/* The job store: any number of readers and one writer, over persistent sets.
 *
 * A view is the whole store at one moment. A read transaction is a reference to one, and costs
 * O(1). A write transaction edits a private copy, which its commit publishes.
 */
#pragma once

#include "api/job.h"
#include "jobdb/job_class.h"

/* The most dispensable first: degraded, not opted out, the lowest priority, the youngest run. */
int job_compare_dispensability(const struct job *a, const struct job *b);

int job_compare_id(const struct job *a, const struct job *b);
int job_compare_due(const struct job *a, const struct job *b);
int job_compare_end(const struct job *a, const struct job *b);

DEFINE_SET(jobs_by_dispensability, struct job, job_compare_dispensability);
DEFINE_SET(jobs_by_id, struct job, job_compare_id);
DEFINE_SET(jobs_by_due, struct job, job_compare_due);
DEFINE_SET(jobs_by_end, struct job, job_compare_end);

/* What one user's jobs hold in one queue. */
struct user_jobs {
    atom name;
    const struct amount *allocated; /* this or the next is not empty */
    const struct amount *releasing;
    const struct amount *lasting;
    PLAIN_DATA;
    uint32_t running_count; /* jobs with something `allocated`, if only to pods that linger */
    uint32_t leaving_count; /* jobs that have only terminating pods */
};

/* By address, so take no order from a set of these. */
static inline int user_jobs_compare(const struct user_jobs *a, const struct user_jobs *b)
{
    return COMPARE((uintptr_t)a->name, (uintptr_t)b->name);
}

DEFINE_SET(user_jobs_set, struct user_jobs, user_jobs_compare);

/* The jobs that name one queue, whether or not it exists. */
struct queue_jobs {
    atom name;
    struct jobs_in_order waiting; /* those that a session has something to decide about */
    struct jobs_in_order active;  /* those of them that every session opens */
    struct job_class_set classes;
    struct user_jobs_set users;
    struct jobs_by_dispensability running;
    struct jobs_by_id lingering; /* those with a task for which task_lingers() */
    const struct amount *allocated;
    const struct amount *releasing;
    const struct amount *lasting;
    const struct amount *unevictable; /* allocated to unevictable jobs */
    PLAIN_DATA;
    millis last_created;    /* no running job has a later `usage->last_created` */
    uint32_t growing_count; /* running jobs with a nominated task */
    uint32_t job_count;
    uint32_t queued_count;
    uint32_t classed_count; /* of the waiting jobs that have a class and a reason */
};

static inline int queue_jobs_compare(const struct queue_jobs *a, const struct queue_jobs *b)
{
    return atom_compare(a->name, b->name);
}

DEFINE_SET(queue_jobs_set, struct queue_jobs, queue_jobs_compare);

struct job_view {
    struct jobs_by_id jobs;
    struct jobs_by_due timers; /* the TTL index, which serves a job's other deadlines too */
    struct jobs_by_id with_min_resources; /* running jobs with unused minResources */
    struct jobs_by_id estimated;          /* those that show an estimate */
    struct jobs_by_end ending;            /* running jobs with a declared run time */
    struct jobs_by_end borrowers;         /* those of them that were backfilled */
    struct queue_jobs_set queues;
    PLAIN_DATA;
    millis newest_started; /* when the youngest job that has run was created */
};

struct jobdb;

struct jobdb *jobdb_new(void);

/* Views that are still held stay valid. Accepts NULL. */
void jobdb_free(struct jobdb *db);

/* Returns a new reference. Never waits for the writer. */
const struct job_view *jobdb_read(struct jobdb *db);

/* Waits for any other writer. Ends in exactly one commit, on the same thread. */
struct job_view *jobdb_write(struct jobdb *db);
void jobdb_commit(struct jobdb *db, struct job_view *transaction);

/* From then on the job is immutable. */
void jobdb_upsert(struct job_view *transaction, const struct job *job);

/* Ignores an unknown id. */
void jobdb_delete(struct job_view *transaction, atom id);

/* These are borrowed from the view, and NULL if there is none. */
const struct job *jobdb_find(const struct job_view *view, atom id);
const struct queue_jobs *jobdb_find_queue(const struct job_view *view, atom name);

bool job_is_waiting(const struct job *job);

/* Checks every invariant of every job and index, in O(n). The error names the first fault. */
MUST_USE bool jobdb_check(const struct job_view *view, GError **error);

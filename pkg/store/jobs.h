/* The job store, and the drafts of the jobs that a transaction has touched. cache/settle.h turns
 * the drafts into the store's next view. */
#pragma once

#include "jobdb/jobdb.h"

struct job_store {
    struct jobdb *db;
    const struct job_view *view; /* as last committed, so without the drafts */
    GQueue drafts;
    GHashTable *drafts_by_id;
    GHashTable *foreign_members; /* by job id: how many other schedulers' pods name its group */
};

void jobs_init(struct job_store *jobs);
void jobs_clear(struct job_store *jobs);

/* Valid until the drafts are settled. */
struct job *jobs_draft(struct job_store *jobs, atom id);

/* For a draft that has been taken from the queue. */
void jobs_drop_draft(struct job_store *jobs, struct job *draft);

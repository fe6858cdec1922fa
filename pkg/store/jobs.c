/* Keeps the drafts. */
#include "store/jobs.h"

#include "base/table.h"

void jobs_init(struct job_store *jobs)
{
    *jobs = (struct job_store){.db = jobdb_new(),
                               .drafts_by_id = g_hash_table_new(NULL, NULL),
                               .foreign_members = shared_table_new()};
    jobs->view = jobdb_read(jobs->db);
}

void jobs_clear(struct job_store *jobs)
{
    g_queue_clear_full(&jobs->drafts, shared_table_release);
    g_hash_table_unref(jobs->drafts_by_id);
    g_hash_table_unref(jobs->foreign_members);
    shared_unref(jobs->view);
    jobdb_free(jobs->db);
}

struct job *jobs_draft(struct job_store *jobs, atom id)
{
    struct job *draft = g_hash_table_lookup(jobs->drafts_by_id, id);
    if (!draft) {
        draft = SHARE(jobdb_find(jobs->view, id) ?: &(struct job){BLANK_JOB, .id = id});
        draft->transitions = 0;
        g_hash_table_insert(jobs->drafts_by_id, (gpointer)id, draft);
        g_queue_push_tail(&jobs->drafts, draft);
    }
    return draft;
}

void jobs_drop_draft(struct job_store *jobs, struct job *draft)
{
    g_hash_table_remove(jobs->drafts_by_id, draft->id);
    shared_unref(draft);
}

/* Where each job stands: its place in line, and what a session makes of it. */
#pragma once

#include "api/estimate.h"
#include "framework/job_info.h"

enum outlook {
    OUTLOOK_WAITING,
    OUTLOOK_CLEARING, /* it is pipelined, and waits for pods to leave */
    OUTLOOK_STARTING, /* the session binds it */
    OUTLOOK_RUNNING,  /* it has its minimum; elastic pods may still wait */
    OUTLOOK_SUCCEEDED,
    OUTLOOK_FAILED,
    OUTLOOK_CANCELLED,
};

const char *outlook_name(enum outlook outlook);

struct job_summary {
    const struct job *job;
    const struct condition
        *condition;             /* why pods of it wait; NULL if none does, or nobody has said */
    const atom *reserved_nodes; /* NULL if it has no reservation, or that is not known */
    millis estimate;            /* of its start; 0 for none */
    enum outlook outlook;
    uint32_t place; /* in the whole line, from 1; 0 if it is not in line */
    uint32_t place_in_queue;
};

/* NULL if it has no condition, or one that somebody else wrote. */
static inline const char *job_summary_reason(const struct job_summary *summary)
{
    const struct condition *condition = summary->condition;
    return condition && condition->reason < CONDITION_COUNT
               ? condition_reason_name(condition->reason)
               : NULL;
}

static inline bool job_summary_awaits_estimate(const struct job_summary *summary)
{
    return summary->outlook <= OUTLOOK_CLEARING && job_awaits_start(summary->job);
}

/* Where the set has none for it, the one that the scheduler last showed stands. */
static inline void job_summary_take_estimate(struct job_summary *summary, struct estimate_set set)
{
    if (job_summary_awaits_estimate(summary))
        summary->estimate = estimate_of(set, summary->job->id) ?: summary->job->wait->estimate;
}

struct job_summaries {
    struct job_summary *items;
    size_t count;
    size_t capacity;
};

/* Runs the actions of a session that has just been opened. Returns every job of ours: those in line
 * in the order of their turns, then those that wait outside it, then the rest. The arena keeps the
 * list and what it points to, but the jobs are the snapshot's. */
struct job_summaries job_summaries_by_session(struct session *session, struct arena *arena);

/* The same without an engine or places, from what a scheduler wrote on pods and PodGroups. */
struct job_summaries job_summaries_as_reported(const struct job_view *jobs, struct arena *arena);

/* NULL if the job is not among them. */
const struct job_summary *job_summaries_find(struct job_summaries summaries, atom job_id);

/* After the actions: whether the gang has been given what it waited for, which is its minimum, or
 * else one more pod. Accepts NULL. */
static inline bool gang_has_room(const struct job_info *gang)
{
    return gang && gang->allocated_count + gang->pipelined_count > 0 && gang->is_started;
}

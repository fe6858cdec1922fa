/* A session's jobs and their members. */
#pragma once

#include "framework/session.h"

struct gangs {
    struct gang **items;
    size_t count;
    size_t capacity;
};

/* By session_compare_jobs(). */
void gangs_sort(struct session *session, struct gangs gangs);

/* Opens and checks every waiting job, and books the claims of running ones. */
void gangs_open(struct session *session);

/* The one gang of a job in that leaf. */
struct gang *gang_of(struct session *session, struct account *account, const struct job *job);

/* A gang with its pending members, for a job that is only supposed. No plan speaks of it. */
struct gang *gang_on_trial(struct session *session, struct account *account, const struct job *job);

/* Fills `active`, once. */
void gang_list_active(struct session *session, struct gang *gang);

/* A gang of one for a task that lingers, so that it can be a victim once more. */
struct gang *gang_of_lingering(struct session *session, struct account *account,
                               const struct job *job, const struct task *task);

/* How many more members it needs, in all and for its roles. */
uint32_t gang_deficit(const struct gang *gang);
uint32_t gang_role_deficit(const struct gang *gang);

/* Whether the member's role is below its minimum. */
bool gang_lacks_role_of(const struct gang *gang, const struct member *member);

/* Whether it has its minimum without its held members, and without one more if that is not NULL.
 * A pod stands in only for one that is like it, so the gang also needs one of each kind. */
bool gang_stands(const struct gang *gang, const struct member *without);

/* Whether it would still have its minimum without that member, which is present. A held member
 * cannot stand in for one that runs. */
bool gang_can_spare(const struct gang *gang, const struct member *member);

static inline int64_t member_retry_cost(const struct member *member)
{
    return owner_retries_for(member->retries->info->owner, member->task);
}

/* Whether its Job could bear its eviction, short of being suspended. */
static inline bool member_has_retry(const struct member *member)
{
    return !member->retries || member_retry_cost(member) <= member->retries->retries.left;
}

/* Whether its Job has lost more pods than it can bear, and so must lose them all. */
static inline bool member_needs_suspension(const struct member *member)
{
    return member->retries && member->retries->retries.left < 0;
}

/* Whether it is one of several pods of a Job that are each a job of their own. */
static inline bool member_has_kin(const struct member *member)
{
    return member->retries && member->retries->retries.spans_jobs;
}

/* The gangs of all the active pods of such a member's Job, with those listed. In the arena. */
struct gangs member_kin(struct session *session, struct arena *arena, const struct member *member);

/* Takes over the reference to `verdict`. */
static inline void gang_explain(struct session *session, struct gang *gang,
                                const struct reason *verdict)
{
    gang->verdict = KEEP(&session->arena, verdict);
}

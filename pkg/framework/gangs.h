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

/* Whether it has its minimum without its held members, and without one more if that is not NULL. */
bool gang_stands(const struct gang *gang, const struct member *without);

/* Whether it would still have its minimum without that member, which is present. A held member
 * cannot stand in for one that runs. */
bool gang_can_spare(const struct gang *gang, const struct member *member);

/* Takes over the reference to `verdict`. */
static inline void gang_explain(struct session *session, struct gang *gang,
                                const struct verdict *verdict)
{
    gang->verdict = KEEP(&session->arena, verdict);
}

/* A session's jobs and their members. */
#pragma once

#include "api/parts.h"
#include "framework/queue_info.h"
#include "framework/shape_info.h"
#include "framework/sub_job.h"

/* How many more evictions a disruption budget permits. */
struct pdb_info {
    const struct pdb *pdb;
    int64_t disruptions_allowed;
};

/* The pod failures that a Job can still bear, less this session's evictions. */
struct job_retries {
    const struct owner_info *info;
    struct retries retries;
    uint64_t visited_in; /* see siblings_visit() */
};

/* A pending or active task. Only statement_move() changes its status. */
struct task_info {
    const struct task *task;
    struct job_info *gang;
    struct shape_info *shape_info;
    struct sub_job *sub_job;
    struct job_part *part; /* the innermost; NULL if its job has no parts */
    enum task_status status;
    uint32_t node;                /* NOWHERE if it waits, or its node is unknown */
    uint32_t kind;                /* if it is pending: its place in its gang's `like_pending` */
    const struct choice *choices; /* while it is allocated or pipelined */
    struct pdb_info *pdb_info;    /* what evicting it draws on, or NULL */
    struct job_retries *retries;  /* the same, if its Job would count the eviction */
    uint32_t *like_members;       /* if it is active: how many of its kind run, itself included */
    bool is_lost; /* a placeholder for a lost pod, which keeps its place for the replacement */
    bool has_moved;
    bool has_asked; /* it has had its turn as an elastic member */
};

static inline struct allocation member_allocation(const struct task_info *member)
{
    return (struct allocation){member->task, member->status, member->node, member->choices};
}

/* Whether it counts in its node's and its queue's future. */
static inline bool member_is_present(const struct task_info *member)
{
    return member->status != STATUS_PENDING && member->status != STATUS_RELEASING;
}

struct task_list {
    struct task_info **items;
    size_t count;
    size_t capacity;
};

/* A part, as a session knows it. */
struct part_info {
    struct task_list members; /* of those within it too; the active ones once they are listed */
    int64_t evicted;          /* of those */

    bool is_passed_over; /* in the choice of the minimum */
};

/* The pending members of one gang that have one shape. */
struct like_pending {
    struct task_info *first;
    uint32_t count;
    const struct pool *pin; /* the only pool that they may go to in the attempt at hand, or NULL */
};

struct job_list {
    struct job_info **items;
    size_t count;
    size_t capacity;
};

/* A job that waits, or that may be a victim. */
struct job_info {
    uint32_t index;
    const struct job *job;
    struct queue_info *queue;
    struct user_info *user;        /* NULL unless its queue's users take turns */
    const struct job_class *class; /* NULL unless it waits, and is in one */
    struct job_info *leader; /* the first of that class, unless this is. A follower has its turn
                                only after the job before it */
    struct job_list renewed; /* of a leader: the followers whose reasons this session renews */
    VECTOR(struct task_info) pending; /* in task order */
    VECTOR(struct task_info) active;  /* the first to lose first; empty until gang_list_active() */
    VECTOR(struct task_info) lost;
    VECTOR(struct like_pending) like_pending;

    /* These count running, allocated and pipelined members. */
    uint32_t present;
    struct sub_job tree;
    struct parts *parts;          /* NULL if it has none */
    struct part_info *part_infos; /* by part */
    total *allocated;
    total *min_resources;         /* its minResources, while they are kept for it; else NULL */
    const total *ceiling;         /* during one search, a limit on its queue's use; else NULL */
    const struct node_set *nodes; /* see gang_nodes() */
    uint32_t allocated_count;
    uint32_t pipelined_count;
    uint32_t strayed_count; /* those placed in another pool than that of their nomination */
    uint32_t kinds_evicted; /* kinds of which it has lost every member */

    bool is_valid;   /* it may be tried */
    bool is_started; /* it had its minimum, or has been given it */
    bool is_held;    /* it or its queue, so it may only be repaired */
    bool is_futile;  /* its turn is sure to fail, and only renews its reason */
    bool is_admitted;
    bool is_unevictable; /* it has or will have a pod that no eviction can take */
    bool is_lingering;   /* it stands for one deleted pod, and not for its job */
    bool is_overdue;     /* it is degraded or has a broken part, and its replacement has waited
                            --degraded-timeout */
    bool has_nodes;
    bool is_repairing;          /* it is broken, and asks for no more than its run had */
    bool is_beyond_share;       /* a reservation has started it, larger than its queue's share */
    bool has_gained;            /* an allocation or a victim, so it is no victim itself */
    bool has_lost;              /* a pod or a nomination, so it gets no more turns */
    bool has_shed;              /* it has preempted to bring its queue within its share */
    bool is_backfill;           /* it was allocated within another job's reservation */
    struct share_request asked; /* by its minimum, if it owns a reservation */
    VECTOR(struct victim) victims;
    VECTOR(const struct held_place *) moves; /* for the victims that it moves */
    const struct held_place *place; /* set if it only stands for a job that is being moved */
    struct reservation_info *reservation_info; /* see timeline_find() */
    const struct reservation *reservation;     /* inactive unless this session grants it */
    const struct reason *reason; /* why its pending members wait; NULL if nobody has said */
    struct excess excess;
};

static inline const struct pool *member_pin(const struct task_info *member)
{
    return member->task->node || member->is_lost
               ? NULL
               : member->gang->like_pending.items[member->kind].pin;
}

/* Each of these lists is borrowed until it grows. */

/* The waiting jobs, and the running ones that have been looked at, in the order of `index`. */
struct job_list session_gangs(const struct session *session);
/* Those that are degraded or have a broken part, with a lost member or a replacement. */
struct job_list session_degraded(const struct session *session);
/* Those that stand for the jobs which are being moved. They are in no other list. */
struct job_list session_moving(const struct session *session);
/* Those with `has_gained`, in the order in which they got it. */
struct job_list session_scheduled(const struct session *session);
/* The members that have moved at any time, even if that was rolled back. */
struct task_list session_moved(const struct session *session);

/* Whether any gang `is_overdue`. */
bool session_has_overdue(const struct session *session);

/* By the plugins, then by their users' turns, then by seniority. What a job declares counts only
 * within its queue, so jobs of two queues are in the order of those. */
int session_compare_jobs(struct session *session, const struct job_info *a,
                         const struct job_info *b);

/* In that order. */
void gangs_sort(struct session *session, struct job_list gangs);

/* Opens and checks the waiting jobs that the session needs, and books the minResources of running
 * ones. */
void gangs_open(struct session *session);

/* The one gang of a job in that leaf. */
struct job_info *job_info_of(struct session *session, struct queue_info *queue,
                             const struct job *job);

/* The gang that stands for the task, which may be NULL, or else for the job. NULL if none does. */
struct job_info *job_info_find(const struct session *session, const struct job *job,
                               const struct task *task);

/* A gang with its pending members, for a job that is only simulated. No plan speaks of it. */
struct job_info *job_info_for_simulation(struct session *session, struct queue_info *queue,
                                         const struct job *job);

/* The next job of a valid gang's class, which this opens if need be. NULL if there is none. */
struct job_info *gang_follower(struct session *session, const struct job_info *gang);

/* Whether its message may stay as it is, for as long as its condition's reason does. */
static inline bool gang_keeps_message(const struct session *session, const struct job_info *gang)
{
    return gang->class && gang->job->reason && session_is_brief(session);
}

/* 1 for a job that is in none. */
static inline uint32_t gang_class_size(const struct job_info *gang)
{
    return gang->class ? SET_SIZE(gang->class->jobs) : 1;
}

/* Fills `active`, once. */
void gang_list_active(struct session *session, struct job_info *gang);

/* A gang of one for a task that lingers, so that it can be a victim once more. */
struct job_info *job_info_of_lingering(struct session *session, struct queue_info *queue,
                                       const struct job *job, const struct task *task);

static inline struct job_part *gang_root_part(const struct job_info *gang)
{
    return gang->parts->list.items[0];
}

static inline struct part_info *gang_part_info(const struct job_info *gang,
                                               const struct job_part *part)
{
    return &gang->part_infos[part->index];
}

/* How many more members it needs at least, in all, for its roles and for its parts. */
static inline uint32_t gang_deficit(const struct job_info *gang)
{
    uint32_t deficit = sub_job_deficit(&gang->tree);
    return deficit ?: gang->parts && !part_is_ready(gang_root_part(gang), PARTS_PIPELINED);
}

/* Whether its queue's `unevictable` includes it. */
static inline bool gang_counts_as_unevictable(const struct job_info *gang)
{
    return gang->is_unevictable &&
           (job_is_unevictable(gang->job) || gang->allocated_count + gang->pipelined_count > 0);
}

static inline int64_t member_retry_cost(const struct task_info *member)
{
    return owner_retries_for(member->retries->info->owner, member->task);
}

/* Whether its Job could bear its eviction, short of being suspended. */
static inline bool member_has_retry(const struct task_info *member)
{
    return !member->retries || member_retry_cost(member) <= member->retries->retries.left;
}

/* Whether its Job has lost more pods than it can bear, and so must lose them all. */
static inline bool member_needs_suspension(const struct task_info *member)
{
    return member->retries && member->retries->retries.left < 0;
}

/* Whether it is one of several pods of a Job that are each a job of their own. */
static inline bool member_has_siblings(const struct task_info *member)
{
    return member->retries && member->retries->retries.spans_jobs;
}

/* The gangs of all the active pods of such a member's Job, with those listed. In the arena. */
struct job_list member_siblings(struct session *session, struct arena *arena,
                                const struct task_info *member);

/* True for the first member of a Job to be visited since the visits were last forgotten. */
bool siblings_visit(const struct session *session, const struct task_info *member);
void siblings_forget_visits(struct session *session);

/* Takes over the reference to `reason`. */
static inline void gang_explain(struct session *session, struct job_info *gang,
                                const struct reason *reason)
{
    gang->reason = KEEP(session_arena(session), reason);
}

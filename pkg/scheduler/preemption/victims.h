/* Who may be evicted for a request, at what cost, and the evictions themselves. A pipelined pod
 * yields by the same rules as a running one, and costs the least. */
#pragma once

#include "framework/surplus.h"
#include "scheduler/placement/request.h"

/* Compared by level, then by `priority_cost` plus `work`, then by pods. Priorities of different
 * queues cannot be compared, so `priority_cost` is the work of all the lower priorities in the
 * victim's queue. Otherwise a tenant could shield its pods by naming a high number. */
struct cost {
    int64_t level;       /* the dearest victim's: pipelined, degraded, sound or opted out */
    total priority_cost; /* the dearest victim's */
    total work;          /* size times age */
    uint32_t pods;
};

int cost_compare(struct cost a, struct cost b);

static inline void cost_add(struct cost *sum, struct cost term)
{
    *sum = (struct cost){MAX(sum->level, term.level), MAX(sum->priority_cost, term.priority_cost),
                         sum->work + term.work, sum->pods + term.pods};
}

struct candidate_list {
    struct candidate **items;
    size_t count;
    size_t capacity;
};

/* A gang that the request may take from, or all the lone pods of one Job. */
struct victim_job {
    uint32_t index;
    struct job_info *gang; /* of those pods, the first */
    enum cause cause;
    VECTOR(struct candidate) candidates; /* the first to lose first */
    struct candidate_list *by_part;      /* NULL if it has no parts */
    struct cost cost;                    /* of all of them */
    total size;
    struct obstacle protection; /* of a member, which keeps the gang from going whole */
    bool is_equal;              /* in the same queue and priority, so it yields only to rebalance */
    bool spans_jobs;
    bool has_pdb;
    bool is_beyond_review; /* others may rely on its eviction */
    uint64_t doomed_in;    /* the trial in which it was last evicted whole */
    uint64_t costed_in;
};

struct candidate {
    struct task_info *member;
    struct victim_job *victim_job;
    enum task_status status; /* these two are where it was found */
    uint32_t node;
    struct cost cost;
    struct cost marginal_cost;    /* when found: what would go with it, itself included */
    uint32_t order;               /* among all candidates, the cheapest first */
    bool is_victim;               /* while a reprieve looks at its job */
    struct candidate *next_taken; /* of a part that went for the first of them; NULL at the end */
};

/* What the searches of one pass know of a queue. */
struct queue_victims {
    struct job_list pipelined; /* its queued jobs that have pipelined members */
    int32_t lowest_pipelined;  /* the priority of the lowest of them */
    uint32_t spent;            /* so many of its first running jobs have nothing left to lose */
};

/* One request's search. Everything that it points to is in its arena, or the session's. */
struct victim_search {
    struct arena arena;
    struct request *request;
    struct queue_victims *queues; /* by queue */
    struct share_request share;
    total *goal;      /* all that the gang will have */
    total *pods_goal; /* the same, without its minResources */
    total *rest;      /* these two are scratch space, as in struct reclaim */
    total *freed;
    total *ceiling; /* the most that the queue may hold afterwards, or NULL */
    VECTOR(struct queue_info *) victim_queues; /* the leaves that it may take from */
    VECTOR(struct victim_job *) victim_jobs;
    VECTOR(struct victim_job *) preemptible; /* by gang, or NULL: those kept for later searches */
    VECTOR(struct candidate *) candidates;   /* by `order` */
    VECTOR(struct candidate *) taken;        /* may list some that have been put back */
    struct task_list with_rules; /* for a review: the moved members that member_minds_others() */
    uint64_t trial;
    bool is_move;              /* its victims are to start again elsewhere */
    struct job_list immovable; /* those that have been found to have nowhere to go */
    bool is_review;            /* later turns may have been given the room of its victims */
    bool met_pdb;              /* one has shielded a victim from reclaim */
    bool overrides_pdbs;
    struct obstacle obstacle; /* the one that came closest to an eviction */
};

/* Finds the queues that `actions` can take from. False if there is none. With both reclaim and
 * preempt, the request's queue may be above its share, which preempting can mend. */
bool search_begin(struct victim_search *search, unsigned actions);

/* The same for a search that moves its victims. */
bool search_begin_moving(struct victim_search *search);

/* Whether the request outranks anything that runs or is pipelined in its queue. */
bool search_may_preempt(const struct request *request, const struct queue_victims *queues);

/* Notes the obstacle, if there is one, and asks for a session for when it lifts. */
bool search_is_clear(struct victim_search *search, struct obstacle obstacle);

/* Lists about `limit` candidates, each victim queue's most dispensable. False if that was all. */
bool search_gather(struct victim_search *search, size_t limit);

/* Lists as taken the victims that the request's gang has had in all its turns. */
void search_recall(struct victim_search *search);

static inline bool candidate_is_present(const struct candidate *candidate)
{
    return candidate->member->status == candidate->status;
}

/* What the eviction of the candidate, which is present, would cost: itself, its part or its whole
 * victim job. */
struct cost candidate_marginal_cost(const struct candidate *candidate);

/* Of one or more. */
struct cost candidates_least_cost(struct candidate *const *candidates, size_t count);

/* Whether a victim job from an earlier search would be listed for this one just as it is. */
bool victim_job_is_current(const struct victim_search *search, const struct victim_job *victim_job);

/* Whether the rest of its victim job can stay, now that the candidate has gone. */
bool candidate_leaves_rest(const struct candidate *candidate);

/* Evicts the candidate if the rules allow it now, and with it its part, or its whole gang unless
 * that can spare them. `preemptor` and `lacks` are as in struct reclaim. As a trial, the rest of
 * the gang is only taken to be gone, until `search->trial` changes. */
bool search_take(struct victim_search *search, struct candidate *candidate,
                 const struct task_info *preemptor, const bool *lacks, bool is_trial);

/* These two move one candidate, without a check. */
void candidate_remove(struct session *session, const struct candidate *candidate);
void candidate_restore(struct session *session, const struct candidate *candidate);

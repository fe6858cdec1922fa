/* Who may be evicted for a request, at what price, and the evictions themselves. Room that is held
 * for a job yields by the same rules as its running pods would, and costs nothing. */
#pragma once

#include "scheduler/placement/request.h"

/* Compared by level, then by all the work, then by pods. Priority counts only within a queue, so a
 * victim costs more by the work of its queue's lower priorities, and not by any number that it
 * names. */
struct price {
    int64_t level;   /* the dearest victim's: held, degraded, sound or opted out */
    total surcharge; /* the dearest victim's */
    total work;      /* size times age */
    uint32_t pods;
};

int price_compare(struct price a, struct price b);
void price_add(struct price *sum, struct price term);

/* A gang that the request may take from, or all the lone pods of one Job. */
struct target {
    uint32_t index;
    struct gang *gang; /* of those pods, the first */
    enum cause cause;
    VECTOR(struct candidate) candidates; /* the first to lose first */
    struct price price;                  /* of all of them */
    total size;
    struct obstacle protection; /* of a member, which keeps the gang from going whole */
    bool is_equal;              /* in the same queue and priority, so it yields only to rebalance */
    bool spans_jobs;
    bool has_budget;
    bool is_beyond_review; /* others may rely on its eviction */
    uint64_t doomed_in;    /* the trial in which it was last evicted whole */
    uint64_t priced_in;
};

struct candidate {
    struct member *member;
    struct target *target;
    enum task_status standing; /* these two are where it was found */
    uint32_t node;
    struct price price;
    struct price toll; /* when it was found: its price if it was elastic, else its target's */
    uint32_t order;    /* among all candidates, the cheapest first */
};

/* One request's search. Everything that it points to is in its arena, or the session's. */
struct hunt {
    struct arena arena;
    struct request *request;
    const struct gangs *holders; /* the jobs that hold room and have no pod running */
    struct share_request share;
    total *goal;           /* all that the gang will have */
    total *unclaimed_goal; /* the same, without its minResources */
    total *rest;           /* these two are scratch space, as in struct reclaim */
    total *freed;
    total *ceiling;                  /* the most that the queue may hold afterwards, or NULL */
    VECTOR(struct account *) donors; /* the leaves that it may take from */
    VECTOR(struct target *) targets;
    VECTOR(struct candidate *) candidates; /* by `order` */
    VECTOR(struct candidate *) taken;      /* may list some that have been put back */
    uint64_t trial;
    bool is_review;  /* later turns may have been given the room of its victims */
    bool met_budget; /* one has shielded a victim from reclaim */
    bool overrides_budgets;
    struct obstacle obstacle; /* the one that came closest to an eviction */
};

/* Finds the queues that `means` can take from. False if there is none. With both means, the
 * request's queue is taken to shed its other jobs as far as need be. */
bool hunt_begin(struct hunt *hunt, unsigned means);

/* Whether the request outranks anything that runs or holds room in its queue. */
bool hunt_may_preempt(const struct request *request, const struct gangs *holders);

/* Notes the obstacle, if there is one, and asks for a session for when it lifts. */
bool hunt_is_clear(struct hunt *hunt, struct obstacle obstacle);

/* Lists about `limit` candidates: the most dispensable of each donor. False if that was all. */
bool hunt_gather(struct hunt *hunt, size_t limit);

/* Lists as taken the victims that the request's gang has had in all its turns. */
void hunt_recall(struct hunt *hunt);

static inline bool candidate_is_present(const struct candidate *candidate)
{
    return candidate->member->standing == candidate->standing;
}

/* Whether the candidate, which is present, could go without the rest of its target. */
bool candidate_is_elastic(const struct candidate *candidate);

static inline struct price candidate_toll(const struct candidate *candidate)
{
    return candidate_is_elastic(candidate) ? candidate->price : candidate->target->price;
}

/* Whether the rest of its target can stay, now that the candidate has gone. */
bool candidate_leaves_rest(const struct candidate *candidate);

/* Evicts the candidate if the rules allow it now, and with it its whole gang unless that can spare
 * it. `preemptor` and `lacks` are as in struct reclaim. As a trial, the rest of the gang is only
 * taken to be gone, until `hunt->trial` changes. */
bool hunt_take(struct hunt *hunt, struct candidate *candidate, const struct member *preemptor,
               const bool *lacks, bool is_trial);

/* These two move one candidate, without a check. */
void candidate_remove(struct session *session, const struct candidate *candidate);
void candidate_restore(struct session *session, const struct candidate *candidate);

/* The checker's own model of shares and guarantees. It calls nothing of the scheduler.
 *
 * Whether some jobs count as demand is the scheduler's choice, so a deserved is known only between
 * two bounds. A finding needs a promise to be broken at both.
 */
#pragma once

#include "support/chart.h"

/* The pods that wait, by job. */
struct backlog {
    struct crew
        certain[WORLD_MAX_ENTRIES]; /* of jobs that could surely start on an empty cluster */
    struct crew possible[WORLD_MAX_ENTRIES];
};

/* One decision's reclaim from one queue. */
struct reclaiming {
    const struct chart *before;
    const struct backlog *backlog;
    const struct chart *fullest;  /* with all that the plan gives, and nothing taken */
    const struct chart *emptiest; /* with all that it takes, and nothing given */
    const struct chart *lost;     /* only the victims */
    const struct world_job *preemptor;
    struct crew gained;
    int victim_queue;
};

/* Each of these returns the promise that is broken, or NULL. */

const char *shares_judge_reclaim(const struct reclaiming *reclaiming);

/* For one more pod of that part. */
const char *shares_judge_start(const struct chart *chart, const struct part *part);

/* For a job that waits when every delay has run out. */
const char *shares_judge_wait(const struct chart *chart, const struct backlog *backlog,
                              const struct world_job *entry);

/* Whether the job's work could not be taken back, and some other queue has a guarantee. */
bool shares_may_hold_back(const struct world *world, const struct world_job *entry);

/* Whether other queues' guarantees leave room for these pods, even if they can never be evicted. */
bool shares_surely_allow(const struct chart *chart, const struct world_job *job, struct crew crew);

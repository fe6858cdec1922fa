/* Lets a session leave out the jobs whose turns would fail, so that it costs what can start and not
 * what waits.
 *
 * When a job's turn fails, the jobs behind it in its class (jobdb/job_class.h) would fail too. So a
 * session opens them only to give them reasons: a brief one to those that have none, and a whole
 * one to the next whose reasons are due for renewal. The plan is the same but for those reasons,
 * and nothing here predicts what a plugin or a strategy would do. */
#pragma once

#include "framework/framework.h"
#include "framework/job_info.h"

/* For a gang whose turn for its minimum has just failed, and given no resources back. */
bool followers_would_fail(struct session *session, const struct job_info *gang);

/* A failed gang's reason, without a word of the reservation that it may own. */
const struct reason *reason_for_followers(const struct job_info *failed);

/* Gives the follower a reason of the failed gang's, in its own name. */
void follower_take_reason(struct session *session, struct job_info *follower,
                          const struct job_info *failed, const struct reason *reason);

/* The same for its present reason. False if that speaks of the gang as another job, so that the
 * follower needs a turn to get its own. */
bool follower_inherits_reason(struct session *session, struct job_info *follower,
                              const struct job_info *failed);

/* One session renews the reasons of so many followers at most, and the next goes on after the
 * pause. That bounds its memory, and is still faster than the API server can take them. */
enum {
    MAX_RENEWALS = 20000
};
#define RENEWAL_PAUSE SECOND

/* Adds the followers that have no reason yet. False if there are more than `limit`. */
bool renewals_add_unexplained(struct renewals *renewals, struct arena *arena,
                              const struct snapshot *snapshot, size_t limit);

/* How far the renewal of all other reasons has got. Zeroed, it is due. */
struct reason_renewal {
    millis at;
    const struct job *reached;      /* one reference; NULL unless it is under way */
    const struct node_table *nodes; /* one reference, or NULL */
    uint64_t cluster; /* while it is under way: a digest of all that the last session saw */
    bool is_behind; /* some of the reasons that it has renewed are old again, so another must follow
                     */
    uint64_t queues; /* a digest of their specs */
};

void reason_renewal_clear(struct reason_renewal *renewal);

/* When the next whole session is due. The more jobs a brief one leaves out, the later that is. */
millis reason_renewal_due(const struct reason_renewal *renewal, const struct snapshot *snapshot);

/* For a whole session: adds the next followers that have a reason, up to `limit` of them. */
void reason_renewal_advance(struct reason_renewal *renewal, struct renewals *renewals,
                            struct arena *arena, const struct snapshot *snapshot, size_t limit);

/* Lets a session leave out the jobs whose turns would fail, so that it costs what can start and not
 * what waits.
 *
 * When a job's turn fails, the jobs behind it in its class (jobdb/job_class.h) would fail too. A
 * whole session still renews the reason of each. A brief session never opens
 * them. Both give the same plan but for those reasons, and nothing here predicts what a plugin or a
 * strategy would do. */
#pragma once

#include "framework/job_info.h"

/* For a gang whose turn for its minimum has just failed, and given no resources back. */
bool followers_would_fail(struct session *session, const struct job_info *gang);

/* A failed gang's reason, without a word of the reservation that it may own. */
const struct reason *reason_for_followers(const struct job_info *failed);

/* Gives the follower the failed gang's reason. False if that speaks of the gang itself, so that the
 * follower needs a turn to get its own. */
bool follower_inherits_reason(struct job_info *follower, const struct job_info *failed);

/* When the reasons of all jobs were last renewed. Zeroed, they are due. */
struct reason_renewal {
    millis at;
    const struct node_table *nodes; /* one reference, or NULL */
    uint64_t queues;                /* a digest of their specs */
};

/* When the next whole session is due. The more jobs a brief one leaves out, the later that is. */
millis reason_renewal_due(const struct reason_renewal *renewal, const struct snapshot *snapshot);

void reason_renewal_note(struct reason_renewal *renewal, const struct snapshot *snapshot);

/* The limits that belong to no one node: a queue's capability, other queues' guarantees, and room
 * that minResources claims. */
#pragma once

#include "framework/job_info.h"
#include "framework/min_resources.h"

struct shortage {
    bool exists;
    const struct account *account; /* NULL if it is the cluster that is short */
    uint32_t column;
    total wanted;
    total left;
    const struct account *claimant;  /* if the rest is not a capability, but its guarantee */
    const struct claim_scope *scope; /* without an account: the nodes that are short */
};

static inline bool shortage_is_capability(struct shortage shortage)
{
    return shortage.account && !shortage.claimant;
}

/* Makes a new gang claim its minResources for as long as it has a member present. */
void limits_set_floor(struct session *session, struct gang *gang);

/* Books or unbooks what follows from the gang as a whole: its claim beyond its members' requests,
 * and whether those can be evicted. */
void limits_book_gang(struct session *session, const struct gang *gang, int sign);

/* By how much its queue's use would rise if the gang grew by `more`. */
total limits_rise(const struct gang *gang, uint32_t column, total more);

/* What would stop the gang from growing by `more`, or by one more member. */
struct shortage limits_check(struct session *session, struct gang *gang, const total *more,
                             enum view view);
struct shortage limits_check_member(struct session *session, const struct member *member,
                                    enum view view);

/* Whether the gang, having grown by `more`, is still within every limit that this touches. */
bool limits_hold(struct session *session, struct gang *gang, const total *more);

/* Returns a new reference. */
const struct reason *limits_explain(const struct session *session, const struct gang *gang,
                                    struct shortage shortage);

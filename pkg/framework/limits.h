/* The limits that belong to no one node: a queue's capability, other queues' guarantees, and the
 * room that is kept for minResources. */
#pragma once

#include "framework/job_info.h"
#include "framework/min_resources.h"

struct shortage {
    bool exists;
    const struct queue_info *queue; /* NULL if it is the cluster that is short */
    uint32_t column;
    total wanted;
    total left;
    const struct queue_info *guaranteed_queue; /* set if its guarantee is the limit */
    const struct min_resources_scope *scope;   /* without a queue: the nodes that are short */
};

static inline bool shortage_is_capability(struct shortage shortage)
{
    return shortage.queue && !shortage.guaranteed_queue;
}

/* From now on, a new gang uses at least its minResources whenever it has a member present. */
void limits_set_min_resources(struct session *session, struct job_info *gang);

/* Books or unbooks what follows from the gang as a whole: its unused minResources, and its part in
 * its queue's `unevictable`. */
void limits_book_gang(struct session *session, const struct job_info *gang, int sign);

/* By how much its queue's use would rise if the gang grew by `more`. */
total limits_rise(const struct job_info *gang, uint32_t column, total more);

/* What would stop the gang from growing by `more`, or by one more member. */
struct shortage limits_check(struct session *session, struct job_info *gang, const total *more,
                             enum view view);
struct shortage limits_check_member(struct session *session, const struct task_info *member,
                                    enum view view);

/* Whether the gang, having grown by `more`, is still within every limit that this touches. */
bool limits_are_met(struct session *session, struct job_info *gang, const total *more);

/* Returns a new reference. */
const struct reason *limits_explain(const struct session *session, const struct job_info *gang,
                                    struct shortage shortage);

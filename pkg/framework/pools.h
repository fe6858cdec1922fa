/* A queue's limits and guarantees within pools of nodes. A pod counts in the pool of its node, so
 * these are asked about a place, and not only about an amount. */
#pragma once

#include "framework/limits.h"

/* By column: what the pool has for our pods. */
const total *session_pool_supply(const struct session *session, const struct pool *pool);

/* Whether some node of the pool admits the shape, and the pool has all that it asks for. */
bool shape_may_use_pool(struct session *session, struct shape_info *shape_info,
                        const struct pool *pool);

/* Those pools, in order. */
struct pool_list shape_pools(struct session *session, struct shape_info *shape_info);

/* The pools that are worth asking about for the gang: it may use no others. */
struct pool_list gang_pools(struct session *session, const struct job_info *gang);

/* Like shape_may_use_pool(), for the gang's pending members that ask for that resource, within
 * their pins. */
bool gang_may_use_pool(struct session *session, const struct job_info *gang,
                       const struct pool *pool, uint32_t column);

/* By pool: whether it has any of the nodes. The session keeps the result. */
const bool *pools_reached(struct session *session, const struct node_set *nodes);

/* Whether any pool could refuse the gang room that is free. */
bool gang_has_pool_limits(const struct session *session, const struct job_info *gang);

/* Books a member's change of status in the pool of its node; see statement.c. */
void pools_book(struct session *session, const struct task_info *member, struct charges charges,
                int now, int later);

/* Like guarantees_were_passed(), for the pool of its nomination. That holds only until a sibling is
 * placed outside the pool of its own, where it may have taken this member's allowance. */
bool pools_were_passed(const struct session *session, const struct task_info *member,
                       const struct pool *pool);

/* What would keep so many such members out of the pool. */
struct shortage pools_check_members(struct session *session, const struct task_info *member,
                                    int64_t count, const struct pool *pool, enum view view);

/* What would keep the gang from growing by `rise` in all the pools that it may use, together. */
struct shortage pools_check(struct session *session, const struct job_info *gang, uint32_t column,
                            total rise, enum view view);

/* The most that the gang's queue may ever hold in those pools. */
total pools_ceiling(struct session *session, const struct job_info *gang, uint32_t column);

/* How many such members its limits in the pools could ever hold, or `enough` if that is fewer. */
int64_t pools_slots(struct session *session, const struct task_info *member, int64_t enough);

/* If all those pools limit the resource, the one in which the gang waits for quota: that with the
 * highest limit. Else NULL. */
const struct pool *pools_limiting(struct session *session, const struct job_info *gang,
                                  uint32_t column);

/* How safe from reclaim members would be in a pool. The best comes first. */
enum standing {
    STANDING_GUARANTEED,
    STANDING_PLAIN,
    STANDING_BORROWED, /* in another queue's guarantee, or with a weight of 0 */
    STANDING_CLOSED,
};

/* Whether pools can differ in standing for that member. */
bool member_has_standings(struct session *session, const struct task_info *member);

enum standing pools_standing(struct session *session, const struct task_info *member, int64_t count,
                             const struct pool *pool, enum view view);

/* A plugin calls this once it has set a queue's guarantee in a pool, parents before children. */
void pools_note_guarantee(struct session *session, struct queue_info *queue,
                          const struct pool *pool);

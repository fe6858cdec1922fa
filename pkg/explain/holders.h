/* Who has the room that a waiting gang lacks. */
#pragma once

#include "explain/bottleneck.h"

struct holder {
    const struct job *job; /* NULL for the pods of other schedulers */
    total amount;
    bool is_waiting; /* it is pipelined there, or has a reservation */
};

struct holders {
    struct holder *items;
    size_t count;
    size_t capacity;
};

/* Of the bottleneck's resource: within the queue that is at its limit, or else on the nodes that
 * the pod may use. The largest first. The arena keeps the list. */
struct holders holders_find(struct session *session, const struct job_info *gang,
                            const struct bottleneck *bottleneck, struct arena *arena);

/* The running jobs among them, those first whose end would bring the gang furthest. */
struct holders holders_in_the_way(struct session *session, const struct job_info *gang,
                                  const struct bottleneck *bottleneck, struct holders holders,
                                  struct arena *arena);

/* The order of turns: down the tree of queues by the plugins' queue order, then by job order. */
#pragma once

#include "framework/job_info.h"

struct job_queue;

/* Lives in the session's arena. */
struct job_queue *job_queue_new(struct session *session);

/* Only before the first job_queue_front(). */
void job_queue_join(struct job_queue *job_queue, struct job_info *gang);

/* The gang whose turn it is, or NULL. Each turn ends in one job_queue_advance(), by which a later
 * gang of the same queue may join. */
struct job_info *job_queue_front(struct job_queue *job_queue);
void job_queue_advance(struct job_queue *job_queue, bool goes_again, struct job_info *follower);

/* The questions about shares and victims. Actions ask each of them here, and plugins answer. */
#pragma once

#include "framework/job_info.h"

/* Each needs only one plugin to say so. With no plugin that divides shares, every request is
 * within its share and nothing is reclaimed. */
enum share share_after(struct session *session, const struct share_request *request);
bool share_has_precedence(struct session *session, const struct share_request *request,
                          const struct share_request *owner);
struct obstacle share_may_reclaim(struct session *session, const struct share_request *request,
                                  const struct queue_info *victim_queue);
struct obstacle share_reclaimable(struct session *session, const struct reclaim *reclaim);

/* Fills `ceiling`, by column, with the most that the queue may hold for the request to reclaim. */
void share_ceiling(struct session *session, const struct share_request *request, total *ceiling);

/* The one answer to "may this pod be evicted?", for every cause. What depends on the other victims
 * is asked later, by share_reclaimable() and of the budgets. */
struct obstacle session_evictable(struct session *session, const struct eviction_case *eviction);

/* For jobs of one queue. Those that come first are all taken before the others. */
int session_compare_victims(struct session *session, const struct job *a, const struct job *b);

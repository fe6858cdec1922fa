/* Says why a request was not met, and remembers that for others of its shape. */
#pragma once

#include "scheduler/placement/request.h"

/* Whether an earlier fit error shows that there is no room for the request without an eviction. */
bool fit_error_is_certain(const struct request *request);

/* Whether another queue's guarantee may close nodes to it, which no remembered fit error covers. */
bool fit_error_may_be_fenced(const struct request *request);

/* Whether it is a minimum that cannot be met until room comes back, to a node or to a queue. */
bool fit_error_will_last(const struct request *request);

/* The request's members must all be waiting. The reason is the session's. */
const struct reason *fit_error_explain(struct request *request);

/* For a job that needs more than its queue may use of a resource that no node has. Returns a new
 * reference, or NULL. */
const struct reason *fit_error_beyond_capability(const struct session *session,
                                                 const struct job_info *gang);

/* For a job whose minResources names a resource that no node has, or that needs more of such a
 * resource than its queue may use; else NULL. */
const struct reason *fit_error_unoffered(struct session *session, const struct job_info *gang);

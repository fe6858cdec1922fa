/* Says why a request was not met, and remembers that for others of its shape. */
#pragma once

#include "scheduler/placement/request.h"

/* Whether an earlier fit error shows that there is no room for the request without an eviction. */
bool fit_error_is_certain(const struct request *request);

/* Whether fit_error_explain() has the answer at hand. If not, it looks at the nodes, and must find
 * nothing reserved or kept for lost members there. */
bool fit_error_is_known(const struct request *request);

/* The request's members must all be waiting. The reason is the session's. */
const struct reason *fit_error_explain(struct request *request);

/* For a job that needs more than its queue may use of a resource that no node has. Returns a new
 * reference, or NULL. */
const struct reason *fit_error_beyond_capability(const struct session *session,
                                                 const struct job_info *gang);

/* For a job whose minResources names a resource that no node has, or that needs more of such a
 * resource than its queue may use; else NULL. */
const struct reason *fit_error_unoffered(struct session *session, const struct job_info *gang);

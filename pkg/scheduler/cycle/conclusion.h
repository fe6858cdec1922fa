/* Writes down where a session ended up. */
#pragma once

#include "framework/job_info.h"

/* Fills a zeroed plan with what differs from the snapshot. */
void session_conclude(struct session *session, struct plan *plan);

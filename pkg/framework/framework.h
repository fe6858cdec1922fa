/* Opens and closes sessions. */
#pragma once

#include "framework/session.h"

/* Borrows all three, and uses up the snapshot's state. The session has its queues, and no jobs
 * until session_open_jobs(), which also opens the plugins. */
struct session *session_open(const struct policy *policy, struct memo *memo,
                             struct snapshot *snapshot);
void session_open_jobs(struct session *session);

void session_close(struct session *session);

/* Opens and closes sessions. */
#pragma once

#include "framework/session.h"

/* Borrows all three, and uses up the snapshot's state. A brief session opens only the first
 * job of each class, and the others as it comes to them. */
struct session *session_open(const struct policy *policy, struct memo *memo,
                             struct snapshot *snapshot, bool is_brief);

void session_close(struct session *session);

/* The tree of queues. A queue that cannot be placed in it hangs from the root, with a problem. */
#pragma once

#include "framework/session.h"

void accounts_open(struct session *session);

/* Why the job's queue does not take it, as a new reference, or NULL. */
const struct verdict *account_refusal(const struct session *session, const struct account *account,
                                      const struct job *job);

/* Reports each queue as the snapshot shows it. */
void accounts_report(struct session *session, struct plan *plan);

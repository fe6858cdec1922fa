/* Runs an election on a thread and a connection of its own, so that no other work delays it. */
#pragma once

#include "kube/election.h"

struct elector;

/* Borrows `config`. `on_term` runs on the elector's thread whenever a term begins or ends. */
struct elector *elector_start(struct kube_config *config, const char *namespace, const char *name,
                              void (*on_term)(void));

/* For any thread. The time is that of monotonic_now(). */
struct tenure elector_tenure(struct elector *elector);

/* Frees the elector. With `hand_over`, which promises that none of our writes can still land, it
 * first tries briefly to release the Lease. Accepts NULL. */
void elector_stop(struct elector *elector, bool hand_over);

/* Leader election over one Lease, by client-go's rules. It does no I/O and reads no clock: its
 * owner asks for a request, makes it, and reports the reply. One request is open at a time.
 *
 * `now` may come from any clock that never goes back. The wall clock is only ever written down, so
 * the candidates' clocks need not agree.
 */
#pragma once

#include "kube/client.h"

#define ELECTION_LEASE_DURATION (15 * SECOND)
/* A leader whose last renewal is this old stops, well before another may start. */
#define ELECTION_RENEW_DEADLINE (10 * SECOND)
#define ELECTION_RENEW_PERIOD (2 * SECOND)

/* A term is an unbroken time for which the Lease names us. It outlasts an outage in which nobody
 * took over. */
struct tenure {
    uint64_t term; /* counts from 1; 0 outside a term */
    millis until;  /* nothing may be written after this */
};

struct election;

/* Copies its arguments. No other process may ever have used `identity`. */
struct election *election_new(const char *namespace, const char *name, const char *identity);
void election_free(struct election *election);

/* When the next request should start; NEVER while one is open, and once we have resigned. */
millis election_due(const struct election *election);

/* Opens the next request, whose strings are borrowed until the one after it. */
struct kube_request election_start(struct election *election, millis now, millis wall_time);
void election_finish(struct election *election, const struct kube_reply *reply, millis now);

struct tenure election_tenure(const struct election *election);

/* Ends the term. If the Lease names us, one more request empties it for a successor. */
void election_resign(struct election *election);
bool election_is_over(const struct election *election);
